"""A statement as the words that carry its meaning, in order, so that two wordings can be compared."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from bob.learning import cues, dates
from bob.memory.phrases import compiled, fold

Kind = Literal["word", "name", "figure", "date", "negation", "someone", "glue"]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])++"
_WHOLE = r"(?:(?<=')|(?![-@/]\w|\.\w))"
_GLUE = {name: compiled(phrase.pattern) for name, phrase in cues.GLUE.items()}
_ANY_GLUE = "|".join(pattern.pattern for pattern in _GLUE.values())
_TOKEN = compiled(
    rf"(?P<skip>:[a-z_+1]{{2,40}}:|[👍🙂😊🙏🎉✅]|(?<=\w)'(?:s|m|re|ve)\b|{cues.FILLER.pattern}{_WHOLE})"
    rf"|(?P<negation>{cues.NEGATION.pattern}{_WHOLE})|(?P<join>{cues.JOINS.pattern}{_WHOLE}|;|\s[—–-]\s|—|[.!。]++(?!\w))"
    rf"|(?P<pause>[,:()，、\n]|{cues.BUT.pattern})"
    rf"|(?P<speaker>{cues.SPEAKER.pattern}{_WHOLE})|(?P<someone>{cues.SOMEONE.pattern}{_WHOLE})"
    rf"|(?P<empty>{cues.EMPTY.pattern}{_WHOLE})|(?P<glue>(?:{_ANY_GLUE}){_WHOLE})"
    rf"|(?P<word>[{_UNSPACED}]|(?:(?<!\w)[-.](?=\d))?{_LETTERS}(?:(?:[-_.@/]|(?<=\d)[,:](?=\d)){_LETTERS})*+[+#]*+"
    r"|[^\w\s\"'`*“”„«»@#.•?¡¿\[\]\ufe0f-])"
)
_SAME_AS = {
    word: str(number)
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1)
} | {"percent": "%", "ll": "will", "were": "was", "each": "every", "goes": "go"}
_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})+")
_PLURAL = re.compile(r"(?<=\w{2}[^s\d])s$")
_VERB_ENDING = re.compile(r"(?<=\w{3})(?:et|ie|[aeoy])$")
_LIMITS = compiled(rf"\s*+(?:{cues.LIMITS.pattern}|(?:in|on|at)\b)")
_NEW_CLAUSE = re.compile(r"\s++(?:i|we|he|she|they|it|the|our|my|every|all|@?[A-Z]\w*|\w+s)[\s']")


@dataclass(frozen=True)
class Term:
    text: str
    kind: Kind = "word"
    readings: frozenset[str] = frozenset()

    @property
    def is_value(self) -> bool:
        return self.kind in ("figure", "date")

    def bears_out(self, other: "Term") -> bool:
        """Whether a note may say `other` where the speaker said this."""
        if other.text == self.text or other.text in self.readings:
            return True
        # "I manage" becomes "Ana manages", but Maria must not become Mario.
        return "word" in (self.kind, other.kind) and _VERB_ENDING.sub("", self.text) == _VERB_ENDING.sub("", other.text)


@dataclass(frozen=True)
class Clause:
    terms: tuple[Term, ...]
    is_separate: bool
    """It follows "and" or the like and limits nothing, so it and the words before it each hold without the other."""


@dataclass(frozen=True)
class Voice:
    """Who says the words, when, and among whom."""

    name: str = ""
    day: date = date(2000, 1, 1)
    others: Sequence[str] = ()

    @property
    def term(self) -> Term:
        return Term(next((_term(word).text for word in fold(self.name).split()), "i"), "name")


def clauses(text: str, voice: Voice) -> list[Clause]:
    found: list[Clause] = []
    current: list[Term] = []
    is_separate = not _LIMITS.match(fold(text))
    for token in [*_tokens(_with_first_names(text, voice), voice), False]:
        if isinstance(token, Term):
            # "I like my tea" becomes "Ana likes her tea", so only the first mention of a person counts.
            if not (current and token.kind == "someone") and not (token == voice.term and token in current):
                current.append(token)
        elif current:
            found.append(Clause(_date_last(current), is_separate))
            current, is_separate = [], token
        else:
            is_separate = is_separate or (token and bool(found))
    return found


def terms(text: str, voice: Voice) -> list[Term]:
    return [term for clause in clauses(text, voice) for term in clause.terms]


def bear_out(said: Sequence[Term], note: Sequence[Term]) -> bool:
    return len(said) == len(note) and all(word.bears_out(term) for word, term in zip(said, note, strict=True))


def topic_words(text: str) -> set[str]:
    return {_term(match[0]).text for match in _TOKEN.finditer(fold(text)) if match.lastgroup == "word"}


def _date_last(clause: list[Term]) -> tuple[Term, ...]:
    """With one date in a clause, its place and the word "will" add nothing."""
    if sum(term.kind == "date" for term in clause) != 1:
        return tuple(clause)
    return tuple(sorted((term for term in clause if term.text != "will"), key=lambda term: term.kind == "date"))


def _with_first_names(text: str, voice: Voice) -> str:
    """Shortens each full name that its first name alone would also identify."""
    people = {name: name.split()[0] for name in (voice.name, *voice.others) if name.strip()}
    for name, first in people.items():
        if name == voice.name or list(people.values()).count(first) == 1:
            text = text.replace(name, first)
    return text


def _tokens(text: str, voice: Voice) -> Iterator[Term | bool]:
    """Terms, and between clauses whether the break is one that separates them."""
    folded = fold(text)
    position = 0
    for mention in dates.mentions(text, voice.day):
        yield from _words(folded, position, mention.start, voice)
        yield Term(mention.written, "date", mention.readings)
        position = mention.end
    yield from _words(folded, position, len(folded), voice)


def _words(text: str, start: int, end: int, voice: Voice) -> Iterator[Term | bool]:
    for match in _TOKEN.finditer(text, start, end):
        word, kind = match[0], match.lastgroup
        is_label = word.isupper() and word != "I" and (match.start() > 0 or len(word) > 1) and not text.isupper()
        if kind == "word" or (is_label and kind in ("empty", "glue", "someone", "speaker", "join")):  # IT, US, plan A
            yield _term(word)
        elif kind in ("join", "pause"):
            yield kind == "join" and _separates(text, match)
        elif kind == "glue":
            yield Term(next(name for name, pattern in _GLUE.items() if pattern.fullmatch(word)), "glue")
        elif kind == "speaker":
            yield voice.term
        elif kind == "someone":
            yield Term(word.lower(), "someone")
        elif kind == "negation":
            yield from [Term("not", "negation"), *_modal_of(word.lower())]


def _separates(text: str, join: re.Match[str]) -> bool:
    """A bare "and" may only continue a list, as in "a receipt and manager approval"."""
    is_bare_and = join[0].lower() == "and" and not text.endswith(", ", 0, join.start())
    return not _LIMITS.match(text, join.end()) and (not is_bare_and or bool(_NEW_CLAUSE.match(text, join.end())))


def _modal_of(negation: str) -> list[Term]:
    """The verb inside a contraction, where it carries tense or permission."""
    verb = {"can't": "can", "cannot": "can", "won't": "will"}.get(negation, negation.removesuffix("n't"))
    return [_term(verb)] if verb in ("can", "will", "was", "were", "did", "should", "must", "could") else []


def _term(word: str) -> Term:
    plain = _SAME_AS.get(word.casefold(), word.casefold())
    if _GROUPED.fullmatch(plain):
        plain = plain.replace(",", "")
    elif plain[:-1].isdigit() and plain[-1] == "k":
        plain = plain[:-1] + "000"
    if any(character.isdigit() for character in plain):
        return Term(plain, "figure")
    term = Term(_PLURAL.sub("", plain))
    return replace(term, kind="name") if word[0].isupper() else term
