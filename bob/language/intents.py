"""Reads a message with the table of phrases: what the person asks of Bob's memory, with no model call."""

import re
from collections.abc import Iterator

from bob.language import phrases, remembering
from bob.language.phrases import compiled, fold
from bob.language.remembering import DECORATION, OPT_OUT, PAUSE, REACH, RememberRequest, respelled, without_courtesy
from bob.language.style import LANGUAGES

_FIRST_PERSON = compiled(rf"{phrases.FIRST_PERSON.pattern}|\b(?:я|меня|мо[йяи])\b|私|僕|我(?!们)")
_LOOSE_OPT_OUT = [compiled(phrase.pattern) for phrase in (phrases.KEEPING, phrases.REFUSAL, phrases.THIS_TALK)]
_TELLS_OF_OTHERS = compiled(phrases.TELLS_OF_OTHERS.pattern)
# In "note that Mei is off", the refusal belongs to what is to be kept.
_CLAUSE_BREAK = re.compile(r"[,.;:!?()—–\n]| - | but |(?i:(?<=note that)|(?<=remember that)) ")
_LONGEST_LOOSE_CLAUSE = 12
_SUBJECT = compiled(rf"{phrases.SUBJECT.pattern}(?:[ \t]++{phrases.ADVERB.pattern}){{0,3}}[ \t]++$")
_NEEDS_NO_SUBJECT = compiled("off|you|to|forget|between|not|keep|no\\b|entre|unter|en\\b|em\\b")
_CLAUSE_START = compiled(
    rf"(?:^|[,.:;!?(—–\n-]|\bbut\b)(?:\s|{DECORATION.pattern}|{phrases.LEAD_IN.pattern}|{phrases.PLEASE.pattern}"
    rf"|{phrases.words('(?:this|that|it)(?: is|.s)|can|could|oops|sorry|wait|keep (?:this|that|it)')}){{0,40}}+$"
)
_CLAUSE_END = compiled(rf"(?:\s++(?:{phrases.PLEASE.pattern}|bob|though|tho))*+[ \t]*+(?:$|[,.:;!)—–\n-]|\?\s*+$)")
_NAMED_TOPIC = compiled(r"\s{1,4}+about\s++(?P<topic>[^,.;:!?\n]{1,100})[.!\s]*+$")
_UNDO = compiled(phrases.UNDO.pattern)
_HINTS = {name: compiled(phrase.pattern) for name, phrase in phrases.HINTS.items()}
_OPT_OUT_FILLER = compiled(
    "|".join(p.pattern for p in (phrases.THIS, phrases.PLEASE, phrases.THANKS, phrases.ACKNOWLEDGEMENT))
    + f"|{phrases.LEAD_IN.pattern}|{phrases.COULD_YOU.pattern}|"
    + phrases.words(
        "sorry|oops|whoops|wait|no|nvm|never ?mind|is|was|s|all|of|keep|can|could|conversation|chat"
        "|what|i|said|told|you|last|bit"
    )
)
_THANKS = compiled(phrases.THANKS.pattern)
_COURTESY = compiled(f"{phrases.THANKS.pattern}|{phrases.ACKNOWLEDGEMENT.pattern}")
_SMALL_TALK = compiled(
    "|".join([phrases.words("no (?:problem|worries)"), _COURTESY.pattern, phrases.SMALL_TALK.pattern])
)
_YES_OR_NO = compiled(phrases.YES_OR_NO.pattern)
_LIST_REQUEST = compiled(phrases.WHAT_DO_YOU_REMEMBER.pattern)
_POLITENESS = compiled(f"{phrases.LEAD_IN.pattern}|{phrases.PLEASE.pattern}|{phrases.COULD_YOU.pattern}")
_ASKING = compiled(f"{phrases.PLEASE.pattern}|{phrases.COULD_YOU.pattern}")
_WHO_ARE_YOU = compiled(phrases.WHO_ARE_YOU.pattern)
_POLITE_OPENING = compiled(rf"(?:{PAUSE}|{_POLITENESS.pattern})*+")
_THE_PAST = compiled(phrases.THE_PAST.pattern)
_ASKS = compiled(phrases.ASKS.pattern)
_STATES = compiled(rf"(?:\S++\s++){{1,6}}?{phrases.STATES.pattern}\s++\S")
_LETTER = re.compile(r"[^\W_]")


def remember_request(text: str) -> RememberRequest | None:
    """Return what the message asks Bob to remember, if the table accounts for all of it."""
    wish = remembering.parse(text)
    return None if wish and clearly_opts_out(f"{wish.text}\n{wish.rest}") else wish


def is_first_person(text: str) -> bool:
    """Return whether the text has an "I" or "my", and so says something else from each speaker."""
    return bool(_FIRST_PERSON.search(fold(text)))


def opts_out(text: str) -> bool:
    """Return whether the message may ask not to be remembered. This only ever stops things, so it is generous."""
    folded = fold(respelled(text))
    return (any(_opt_outs(folded)) or _refuses_keeping(folded)) and not remember_request(text)


def _refuses_keeping(folded: str) -> bool:
    """Return whether a short clause has the words of an opt-out in any order, as "no saving pls" has."""
    return any(
        len(clause.split()) <= _LONGEST_LOOSE_CLAUSE
        and all(words.search(clause) for words in _LOOSE_OPT_OUT)
        and not _TELLS_OF_OTHERS.search(clause)
        for clause in (_CLAUSE_BREAK.split(folded) if _LOOSE_OPT_OUT[0].search(folded) else ())
    )


def clearly_opts_out(text: str) -> bool:
    """Return whether an opt-out is a whole clause of the message, as it must be to take anything back."""
    folded = fold(respelled(text))
    return any(
        _CLAUSE_START.search(folded, max(0, found.start() - REACH), found.start())
        and (_CLAUSE_END.match(folded, found.end()) or _NAMED_TOPIC.match(folded, found.end()))
        for found in _opt_outs(folded)
    )


def is_only_opt_out(text: str) -> bool:
    """Return whether the message holds an opt-out and nothing else, and so points back at what came before."""
    return opts_out(text) and _holds_only(respelled(text), OPT_OUT, _OPT_OUT_FILLER)


def opt_out_topic(text: str) -> str:
    """Return "Lumen" for "don't remember what I said about Lumen", if that is all that the message says."""
    about = _NAMED_TOPIC.search(fold(text), max(0, len(text) - 2 * REACH))
    return text[slice(*about.span("topic"))] if about and is_only_opt_out(text[: about.start()]) else ""


def _opt_outs(folded: str) -> Iterator[re.Match[str]]:
    for found in OPT_OUT.finditer(folded):
        if _NEEDS_NO_SUBJECT.match(found[0]) or not _SUBJECT.search(
            folded, max(0, found.start() - REACH), found.start()
        ):
            yield found


def is_undo(text: str) -> bool:
    """Return whether the message says "forget that" and nothing else."""
    return bool(_UNDO.search(fold(text))) and _holds_only(text, _UNDO, _OPT_OUT_FILLER)


def hinted_request(text: str) -> str | None:
    """Return "remind", "forget" or "remember" if the message has a word for that. It only ever offers a button."""
    folded = fold(respelled(text))
    return next((name for name, pattern in _HINTS.items() if pattern.search(folded) and not opts_out(text)), None)


def is_reply(text: str) -> bool:
    """Return whether small talk has a yes or a no in it, which can settle a question."""
    return bool(_YES_OR_NO.search(fold(text)))


def is_thanks(text: str) -> bool:
    return "?" not in text and bool(_THANKS.search(fold(text))) and _holds_only(text, _COURTESY)


def is_small_talk(text: str) -> bool:
    return _holds_only(text, _SMALL_TALK)


def asks_what_bob_remembers(text: str) -> bool:
    return bool(_LIST_REQUEST.search(fold(text))) and _holds_only(text, _LIST_REQUEST, _POLITENESS)


def asks_who_bob_is(text: str) -> bool:
    return bool(_WHO_ARE_YOU.search(fold(text))) and _holds_only(text, _WHO_ARE_YOU, _SMALL_TALK)


def is_statement(text: str) -> bool:
    """Return whether the text is a plain English statement. Anything else may be a question, or words to search for."""
    text = DECORATION.sub(" ", fold(text)).strip()
    return "?" not in text and bool(_STATES.match(text)) and not _ASKS.search(text)


def as_order(text: str) -> str:
    """Strip the politeness from a request.

    "Hey, could you forget Acme, please?" is "forget Acme". "Actually, forget the intro" stays as it is.
    """
    opening = _POLITE_OPENING.match(fold(text))
    start = opening.end() if opening else 0
    return without_courtesy(text[start:].rstrip("? ") if _ASKING.search(fold(text[:start])) else text)


def refers_to_past(text: str) -> bool:
    return bool(_THE_PAST.search(fold(text)))


def _holds_only(text: str, *patterns: re.Pattern[str]) -> bool:
    left = DECORATION.sub(" ", fold(text)).strip()
    for pattern in patterns:
        left = pattern.sub(" ", left)
    return not _LETTER.search(left)


_STYLES = [(key, phrase.pattern) for key, phrase in phrases.STYLES.items()] + [
    (("language", name), phrases.words("|".join(filter(None, [name, *phrases.LANGUAGE_NAMES.get(name, ())]))))
    for name in LANGUAGES
]
_OPPOSITES = {a: b for a in phrases.STYLES for b in phrases.STYLES if a[0] == b[0] and a != b}
_STYLE_WORD = compiled(
    "|".join(f"(?P<style{number}>{pattern})" for number, (_, pattern) in enumerate(_STYLES))
    + rf"|(?P<negation>{phrases.NEGATION.pattern})|(?P<answers>{phrases.ANSWERS.pattern})"
    + rf"|(?P<stop>[,.;:!\n]|{phrases.CONTRAST.pattern})|(?P<also>{phrases.AND.pattern})"
    + rf"|(?P<filler>{phrases.STYLE_FILLER.pattern}|{_POLITENESS.pattern})|(?P<other>\w+)"
)


def answer_style(text: str) -> dict[str, str]:
    """Return the closed values that a preference about Bob's answers sets. A wish about anything else sets none."""
    clauses = list(_clauses(text))
    about_answers = all("other" not in kinds for kinds, _ in clauses)
    wanted: dict[str, str] = {}
    implied: dict[str, str] = {}
    for kinds, negated in clauses:
        about_answers = "other" not in kinds and (about_answers or "answers" in kinds)
        for kind in kinds if about_answers else ():
            negated = negated or kind == "negation"
            if not kind.startswith("style"):
                continue
            style = _STYLES[int(kind.removeprefix("style"))][0]
            if not negated:
                wanted.setdefault(*style)
            elif style in _OPPOSITES:
                implied.setdefault(*_OPPOSITES[style])
    return implied | wanted


def _clauses(text: str) -> Iterator[tuple[list[str], bool]]:
    """Yield the kinds of word in each clause, and whether a negation covers it from its start."""
    kinds: list[str] = []
    carried = False
    for word in _STYLE_WORD.finditer(fold(text) + "."):
        kind = word.lastgroup or "other"
        if kind not in ("stop", "also"):
            kinds.append(kind)
            continue
        # "Not long or formal" carries over, "not long, and use bullets" does not, and German negates at the end.
        carried = carried and kinds[:1] != ["filler"]
        yield kinds, carried or kinds[-1:] == ["negation"]
        carried = kind == "also" and (carried or "negation" in kinds)
        kinds = []
