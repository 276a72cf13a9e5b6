"""Tells "save this file" from a question about a file, with no model call."""

from dataclasses import dataclass, field

from bob.language import intents, phrases
from bob.language.phrases import FOLDER, INTO, SAVE, THE_FILE, compiled, fold
from bob.language.remembering import ScopeName

_NAME = r"""(?:["“„«`](?P<quoted{0}>[^"“”»`\n]{{1,200}})["“”»`]|(?P<bare{0}>[^\s,;!?]{{0,200}}[^\s,.;!?]))"""
_IN_FOLDER = compiled(
    rf"\s{INTO.pattern}\s++(?:{FOLDER.pattern}\s++{_NAME.format(1)}|{_NAME.format(2)}\s++{FOLDER.pattern})"
)
# "this price list", at the very end of the message.
_NAMED_THING = (
    r"(?:this|these)(?:\s++(?!(?:and|then|as|for|is|are|just|only|please|pls|staff|private|between)\b)"
    r"[\w-]++){1,3}(?=[\s.!]*+$)"
)
_ORDER = compiled(
    rf"(?:{SAVE.pattern}|{phrases.REMEMBER.pattern}|recuerd[ae]|retiens|lembr[ae])"
    rf"(?:\s++(?:{THE_FILE.pattern}|{_NAMED_THING}|{phrases.THIS.pattern}))?(?:\s++for\s++(?:later|me(?!\s++only)|us|reference)\b)?"
)
_AND = compiled(rf"(?:,?\s++{phrases.AND.pattern}|,\s++then\b)")
_ENDS_ORDER = compiled(r"\s*+(?:$|[,.:;!?(—–\n]|-\s)")
_SCOPE = compiled(
    "|".join(
        phrase.pattern for phrase in (phrases.FOR_ME, phrases.FOR_STAFF, phrases.FOR_CHANNEL, phrases.FOR_EVERYONE)
    )
)
_TRAILING = compiled(rf"(?:\s++(?:{_SCOPE.pattern}|{phrases.PLEASE.pattern}))*+")
_LONGEST = 2000


@dataclass(frozen=True)
class FileRequest:
    scope: ScopeName | None = None
    folder: str | None = None
    asks_more: bool = False
    """The message goes on to a task or a question."""
    is_bare: bool = field(default=False, compare=False)
    """It says nothing but where to keep the file, so with none attached it points at an earlier one."""


def file_request(typed: str) -> FileRequest | None:
    """Return the request to keep what is attached, if there is one.

    "Remember that …" and "save this as a skill" are not.
    """
    text = typed[:_LONGEST]
    named = _IN_FOLDER.search(fold(text))
    folder = text[slice(*named.span(named.lastgroup or 0))] if named else None
    text = text[: named.start()] + text[named.end() :] if named else text
    order = _ORDER.search(fold(text))
    trailing = order and _TRAILING.match(fold(text), order.end())
    if not (order and trailing):
        return None
    rest = text[trailing.end() :]
    goes_on = bool(_AND.match(fold(rest)))
    wish = intents.remember_request(f"{text[: order.start()]}remember this{text[order.end() : trailing.end()]}")
    names_no_file = " " not in order[0] and rest.strip(" .!?")
    if not wish or names_no_file or not (goes_on or _ENDS_ORDER.match(rest)) or intents.opts_out(typed):
        return None
    later = intents.remember_request(f"remember this: {rest}")
    # Further on, a phrase such as "for everyone" may be about something else, so it can only narrow.
    narrower = later.scope if later and (later.scope != "workspace" or not later.text) else None
    asks_more = goes_on or "?" in rest.lstrip(" ?")
    return FileRequest(wish.scope or narrower, folder, asks_more, is_bare=not (asks_more or (later and later.text)))
