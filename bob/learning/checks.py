"""The exact checks on a note that a model wrote: who typed its quotes, and where its figures and names come from.

Nothing here judges what a sentence means. That is left to `bob.learning.judge`.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from rapidfuzz import fuzz, process

from bob.language import date_mentions, dates, secrets, words
from bob.language.phrases import compiled, fold
from bob.learning import lines
from bob.learning.findings import ChatTurn, Criteria, Evidence, Finding, Reason

LONGEST_NOTE = 1000
"""For what Bob picks up. A person who wants more can ask him to remember it."""
MOST_QUOTES = 8

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w.-]+\w|https?://\S*[^\s.,;)]")
_NUMBER = compiled(
    r"(?P<digits>\d++(?:[.,]\d++|[ '\u202f\xa0]\d{3}(?!\d))*+)(?: ?(?P<unit>(?:k|mio|million|m|pm)\b|万))?"
)
_UNITS = {"k": 1000, "万": 10_000, "m": 10**6, "mio": 10**6, "million": 10**6}
_NUMBER_WORDS = {
    fold(word): number
    for language in (
        "one two three four five six seven eight nine ten eleven twelve",
        "eins zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
        "un deux trois quatre cinq six sept huit neuf dix onze douze",
        "uno dos tres cuatro cinco seis siete ocho nueve diez once doce",
        "um dois três quatro cinco seis sete oito nove dez onze doze",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for number, word in enumerate(language.split(), 1)
}
_WORD = re.compile(r"[^\W\d_]++")
_INSIDE_A_SENTENCE = re.compile(r"(?<=[\w,;] )[A-ZА-Я][^\W\d_]++")
# German writes every noun with a capital, so there a capital does not mark a name.
_GERMAN = compiled(r"\b(?:der|das|den|dem|und|ist|sind|wird|werden|nicht|fur|mit|bei|beim|vom|von|zum|zur|im|nur)\b")
_TYPO = 75


def check(
    text: str,
    quotes: Sequence[str],
    turns: Sequence[ChatTurn],
    criteria: Criteria,
    corrected: str = "",
    longest: int = LONGEST_NOTE,
) -> Finding:
    """Return the note as a finding with its evidence. It may take words over from the `corrected` note."""
    text, turns = text.strip(), lines.within_limit(turns)
    if secrets.find_secret(text[: 2 * longest]):
        return Finding("", reason=Reason.SECRET)
    if len(text) > longest or len(quotes) > MOST_QUOTES:
        return Finding("", reason=Reason.TOO_LONG)
    found = [locate(quote, turns) for quote in quotes]
    if not (all(found) and any(one and one.turn.teaches for one in found)):
        return Finding(text, reason=Reason.UNSUPPORTED)
    usable = sorted((one for one in found if one and _may_bear_out(one)), key=lambda one: one.turn.message.ts)
    finding = Finding(text, tuple(dict.fromkeys(one for one in usable if not one.turn.message.from_bob)))
    if any(secrets.find_secret(one.words) or one.words not in one.turn.message.typed for one in finding.evidence):
        return Finding("", reason=Reason.SECRET)

    said = "\n".join([*(one.words for one in usable), corrected])
    known = [
        said,
        criteria.channel,
        *(f"{turn.name} {turn.message.typed}" for turn in turns if not turn.message.from_bob),
    ]
    undated, has_sure_dates = _without_dates(text, usable, said)
    faults = {
        Reason.UNSUPPORTED: not _shares_a_word(text, said),
        Reason.MISQUOTED: not _has_only_figures_from(undated, said, finding.turn),
        Reason.UNCLEAR_DATE: not has_sure_dates,
        Reason.UNKNOWN_NAME: not _has_only_names_from(undated, " ".join(known)),
    }
    reason = next((reason for reason, is_at_fault in faults.items() if is_at_fault), None)
    return Finding(date_mentions.made_absolute(text, finding.turn.day), finding.evidence, reason)


def locate(quote: str, turns: Sequence[ChatTurn]) -> Evidence | None:
    """Return the newest place where these words stand, whatever their case, accents and spacing."""
    parts = fold(quote[: lines.LONGEST_MESSAGE]).strip().strip('"“”').rstrip(".").split()
    if not parts:
        return None
    # "ok" is not in "book", nor "40" in "400".
    start, end = (edge.isascii() and edge.isalnum() for edge in (parts[0][0], parts[-1][-1]))
    pattern = compiled("(?<![a-z0-9])" * start + r"\s++".join(map(re.escape, parts)) + "(?![a-z0-9])" * end)
    for turn in sorted(turns, key=lambda turn: (turn.teaches, turn.message.ts), reverse=True):
        for text in (said := lines.words_of(turn), secrets.mask(said)):
            if match := pattern.search(fold(text)):
                return Evidence(turn, text[match.start() : match.end()])
    return None


def _may_bear_out(one: Evidence) -> bool:
    """Return whether a quote counts as evidence. Of Bob's words only a question does, and of an outsider's nothing."""
    if one.turn.message.from_bob:
        from_there = one.turn.message.text.partition(one.words)[2]
        end = re.search(r"[?？]|[.!。](?!\w)|\n", one.words + from_there)
        return bool(end and end[0] in "?？")
    return one.turn.teaches or one.turn.has_taught


def _shares_a_word(text: str, said: str) -> bool:
    theirs = words.content_stems(said)
    return any(
        process.extractOne(word, theirs, scorer=fuzz.ratio, score_cutoff=_TYPO) for word in words.content_stems(text)
    )


def _without_dates(text: str, evidence: Sequence[Evidence], said: str) -> tuple[str, bool]:
    """Return the note with its dates blanked, and whether code arrives at each of them from the evidence."""
    resolved, is_sure = set[str](), True
    for turn, quoted in evidence:
        resolved |= {f"{turn.day}", f"{turn.day:%m-%d}", f"{turn.day:%Y-%m}"}
        resolved |= date_mentions.days_without_a_month(quoted, turn.day)
        for mention in date_mentions.find(quoted, turn.day):
            resolved |= {mention.written, *mention.readings}
            is_sure &= not mention.is_ambiguous
    today = evidence[-1].turn
    for mention in reversed(date_mentions.find(text, today.day)):
        written = text[mention.start : mention.end]
        is_resolved = mention.written in resolved or not resolved.isdisjoint(mention.readings)
        is_sure &= is_resolved or _is_pieced_together(written, said, today)
        text = text[: mention.start] + text[mention.end :]
    return text, is_sure


def _is_pieced_together(written: str, said: str, turn: ChatTurn) -> bool:
    """Return whether each part of a date was typed, as those of "1 February" are in "1-3 feb" and in "1/2"."""
    if not any(map(str.isdigit, written)):
        return True  # Alone, April and June are also people.
    typed = {*_WORD.findall(fold(said).lower())}
    months = {number for name, number in dates.MONTH_NUMBERS.items() for word in typed if _abridges(word, name)}
    named = [dates.MONTH_NUMBERS[word] for word in _WORD.findall(fold(written).lower()) if word in dates.MONTH_NUMBERS]
    if iso := re.fullmatch(r"(\d{4})-(\d\d)(-\d\d)?", written):
        written, named = f"{iso[1]} {iso[3] or ''}", [int(iso[2])]
    figures = "; ".join([written, *(str(number) for number in named if number not in months)])
    return _has_only_figures_from(figures, said, turn)


def _abridges(word: str, name: str) -> bool:
    return len(word) >= 3 and name.startswith(word)


def _has_only_figures_from(text: str, said: str, turn: ChatTurn) -> bool:
    if any(address.casefold() not in said.casefold() for address in _ADDRESS.findall(text)):
        return False
    allowed = {Decimal(0), Decimal(turn.day.year), Decimal(turn.day.year + 1)}
    allowed |= {Decimal(_NUMBER_WORDS[word]) for word in _WORD.findall(fold(said).lower()) if word in _NUMBER_WORDS}
    for match in _NUMBER.finditer(said):
        allowed |= {*_values(match), *map(Decimal, re.findall(r"\d+", match["digits"]))}
    # In "down from 12k to 8", the unit goes for both.
    units = {_UNITS.get((match["unit"] or "").lower(), 1) for match in _NUMBER.finditer(said)}
    allowed |= {value * unit for value in allowed for unit in units}
    return all(not allowed.isdisjoint(_values(match)) for match in _NUMBER.finditer(text))


def _values(number: re.Match[str]) -> Iterator[Decimal]:
    """Yield what a figure can stand for: "1,500" is one and a half in Berlin, and "3pm" is also 15."""
    *groups, last = re.findall(r"\d+", number["digits"][:30])
    whole = [Decimal("".join([*groups, last]))] if not groups or len(last) == 3 else []
    unit = (number["unit"] or "").lower()
    for value in [*whole, *([Decimal(f"{''.join(groups)}.{last}")] if groups else [])]:
        yield value * _UNITS.get(unit, 1)
        if unit in ("m", "pm"):
            yield value + 12 if unit == "pm" else value


def _has_only_names_from(text: str, known: str) -> bool:
    """Return whether all of the text's names are known ones.

    A name may mend a typo or spell out what was cut short, as "Postgres" does "psotgres" and "Canadian" "canada".
    """
    typed, is_german = set(_WORD.findall(fold(known).casefold())), _GERMAN.search(text := fold(text))
    starts = {word[:3] for word in typed}
    names = [name.casefold() for name in _INSIDE_A_SENTENCE.findall(text) if not (is_german and name.istitle())]
    return all(
        name == "bob" or name[:3] in starts or dates.is_calendar_word(name)
        or process.extractOne(name, typed, scorer=fuzz.ratio, score_cutoff=_TYPO)
        for name in names
    )  # fmt: skip
