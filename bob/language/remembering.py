"""Parses "remember that …" into the statement, its scope and any question after it."""

import re
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import DamerauLevenshtein

from bob.language import phrases
from bob.language.phrases import compiled, fold

ScopeName = Literal["private", "staff", "channel", "workspace"]

_MENTION = r"<@\w{1,30}(?:\|[^>]{0,80})?>|@bob\b"
DECORATION = compiled(rf"{_MENTION}|:[\w+'-]{{1,40}}:")
PAUSE = r"[\s,.:;!¡()—–-]"
_SCOPE = (
    f"(?:(?P<private>{phrases.FOR_ME.pattern})|(?P<channel>{phrases.FOR_CHANNEL.pattern})"
    f"|(?P<staff>{phrases.FOR_STAFF.pattern})|(?P<workspace>{phrases.FOR_EVERYONE.pattern}))"
)
_NAME = r"(?:\s++[\w'-]++){1,3}?"
_ANY_SCOPE = "|".join(
    one.pattern for one in (phrases.FOR_ME, phrases.FOR_STAFF, phrases.FOR_CHANNEL, phrases.FOR_EVERYONE)
)
# The scope is tried before the lead-ins, one of which would take the "just" of "just for me".
# Nothing is captured here: inside a possessive repeat, `re` can fail on a group with a SystemError.
# A closed list, as any other opening may be a task of its own: "draft the mail, and remember they pay late".
_OPENING = compiled(
    rf"(?:{PAUSE}|[*_]|/bob\b|{DECORATION.pattern}|{_ANY_SCOPE}|{phrases.LEAD_IN.pattern}|{phrases.PLEASE.pattern}"
    rf"|{phrases.COULD_YOU.pattern}|{phrases.INTRODUCTION.pattern}{_NAME}[,.:;!]|\w++\s++here[,.:;!])*+"
    rf"{phrases.REMEMBER.pattern}[*_]?"
)
_ASIDE = rf"(?:{PAUSE}|{phrases.PLEASE.pattern}|bob(?=\s*+(?:[,.:!]|$)))*+"
_POINTER = compiled(
    rf"{_ASIDE}{phrases.THIS.pattern}"
    rf"(?=[ \t]*+(?:[\n,.:;!?(—–]|-\s|$|{phrases.PLEASE.pattern}|{phrases.FOR_ME.pattern}"
    rf"|{_SCOPE}\s*+(?:[,.:;!?—–-]|$)))"
)
_NAMED_SCOPE = compiled(_SCOPE)
_LEADING_SCOPE = compiled(rf"{_ASIDE}{_SCOPE}(?!\s++{phrases.TIES_TO_LAST.pattern})")
_THAT = compiled(rf"{_ASIDE}{phrases.THAT.pattern}(?!')")
_VERB_LAST = compiled(r"(?:dass|daß)\s")  # German moves the verb to the end of such a clause.
_GAP = compiled(rf"(?:[\s,:;!—–]|(?<!\n)[.)-](?!\w)|{phrases.PLEASE.pattern}(?=\s*+(?:[,.:!?]|$)))*+")
_CLOSING_SCOPE = compiled(rf"(?:(?:and\s++)?(?:remember|save|keep)\s++(?:this|that|it)\s++)?{_SCOPE}[\s.!)]*+$")
_CLOSING_COURTESY = compiled(
    rf"(?:{phrases.PLEASE.pattern}|(?<=[,.!]\s){phrases.THANKS.pattern})(?:,?\s++bob)?[\s.!]*+$"
)
_CLOSING_ORDER = compiled(
    rf"[,.;!—–-]\s++(?:{phrases.PLEASE.pattern}\s++)?"
    r"(?=(?:remember|memori[sz]e|make\s++a\s++note\s++of)\s++(?:that|this|it)\b)"
)
_TIED = compiled(rf"{phrases.TIES_TO_NEXT.pattern}\s*+$")
_NOT_A_STATEMENT = compiled(rf"\s*+{phrases.NOT_A_STATEMENT.pattern}")
_PREFERENCE = compiled(phrases.I_PREFER.pattern)
_QUESTION_MARK = re.compile(r"(?<!\?)\?++(?=\s|$)")
_SENTENCE_END = re.compile(r"[.!](?=\s)|\n")
REACH = 80  # How far from the end, or back from a phrase, its context can lie.

OPT_OUT = compiled(phrases.OPT_OUT.pattern)
_MISTYPED = re.compile(r"\b[rR][a-zA-Z]{6,8}\b")
_COULD_YOU = compiled(phrases.COULD_YOU.pattern)


@dataclass(frozen=True)
class RememberRequest:
    text: str
    """The statement in the person's words. Empty for a bare "remember this"."""
    scope: ScopeName | None = None
    preference: bool = False
    rest: str = ""
    """A question that follows the statement in the same message, and still wants its answer."""

    @property
    def needs_rewording(self) -> bool:
        """Whether the words are a clause that is no sentence by itself, which only a model can make into one."""
        return bool(_VERB_LAST.match(fold(self.text)))


def parse(text: str) -> RememberRequest | None:
    return _opening_request(respelled(text[:REACH]) + text[REACH:]) or _closing_request(text)


def respelled(text: str) -> str:
    """Mend a slip of one key in "remember"."""

    def mended(word: re.Match[str]) -> str:
        is_slip = word[0].lower() != "remembers" and DamerauLevenshtein.distance(word[0].lower(), "remember") == 1
        return "remember" if is_slip else word[0]

    return _MISTYPED.sub(mended, text)


def _closing_request(text: str) -> RememberRequest | None:
    """Read "we bill net 45, please remember that". After several sentences, "that" could mean any of them."""
    order = _CLOSING_ORDER.search(fold(text), max(0, len(text) - REACH))
    pointer = order and _opening_request(text[order.end() :])
    statement = text[: order.start()].strip() if order else ""
    if not pointer or pointer.text or "?" in statement or _SENTENCE_END.search(statement):
        return None
    return RememberRequest(statement, pointer.scope, is_preference(statement))


def is_preference(statement: str) -> bool:
    return bool(_PREFERENCE.match(fold(statement)))


def _opening_request(text: str) -> RememberRequest | None:
    folded = fold(text)
    opening = _OPENING.match(folded)
    if not opening or _NOT_A_STATEMENT.match(folded, opening.end()):
        return None
    # "Merk dir das nicht" opens with the same words.
    if any(one.start() < opening.end() < one.end() for one in OPT_OUT.finditer(folded, 0, opening.end() + REACH)):
        return None
    scope, position = _scope_of(*_NAMED_SCOPE.finditer(opening[0])), opening.end()
    pointer = _POINTER.match(folded, position)
    position = pointer.end() if pointer else position
    if leading := _LEADING_SCOPE.match(folded, position):
        scope, position = _scope_of(leading), leading.end()
    that = None if pointer else _THAT.match(folded, position)
    if that:
        conjunction = that.end() - len(re.split(PAUSE, that[0])[-1])
        position = conjunction if _VERB_LAST.match(folded, conjunction) else that.end()
    gap = _GAP.match(folded, position)
    statement, rest = _split_off_question(text[gap.end() if gap else position :])
    if rest and not statement:
        if not (_COULD_YOU.search(opening[0]) and (that or pointer or leading)):
            return None
        statement, rest = (part.strip() for part in rest.split("?", 1))
    statement, closing_scope = _without_closing(statement)
    return RememberRequest(statement, scope or closing_scope, is_preference(statement), rest)


def _scope_of(*matches: re.Match[str]) -> ScopeName | None:
    narrowest_first: tuple[ScopeName, ...] = ("private", "staff", "channel", "workspace")
    return next((name for name in narrowest_first if any(match[name] for match in matches)), None)


def _split_off_question(text: str) -> tuple[str, str]:
    """Split the text into a statement and a closing question.

    Only a question at the end is for Bob. One that more sentences follow is part of what is to be kept.
    """
    mark = _QUESTION_MARK.search(text)
    if not mark or (
        "?" not in text.rstrip()[-3:] and _SENTENCE_END.search(text, 0, mark.start()) and text.rstrip().endswith(".")
    ):
        return text.strip(), ""
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, mark.start())), default=0)
    return text[:start].strip(), text[start:].strip()


def _without_closing(statement: str) -> tuple[str, ScopeName | None]:
    statement = without_courtesy(statement)
    closing = _CLOSING_SCOPE.search(fold(statement), max(0, len(statement) - REACH))
    if not closing:
        return statement, None
    before = statement[: closing.start()].rstrip(" \t")
    set_apart = not before or before[-1] in ",.;:!(—–-\n"
    # Without a pause the phrase may belong to the fact, so it is trusted only to narrow who sees the note.
    if set_apart or not (closing["workspace"] or _TIED.search(fold(before[-REACH:]))):
        return without_courtesy(before.rstrip(" \n,;:(—–-")), _scope_of(closing)
    return statement, None


def without_courtesy(statement: str) -> str:
    courtesy = _CLOSING_COURTESY.search(fold(statement), max(0, len(statement) - REACH))
    return statement[: courtesy.start()].rstrip(" \n,") if courtesy else statement
