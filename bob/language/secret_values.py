"""Tells how much a single value looks like a secret, whatever the words around it."""

import re
from typing import NamedTuple

from bob.language.phrases import compiled
from bob.language.secret_phrases import IDS

_PLACEHOLDER = compiled(
    r"[\[{<]|&lt;|\$[{(]|\$env:|(?-i:\$[A-Z_]+$|\$[a-z_]+$|%[A-Z_]+%$|[A-Z]+(?:_[A-Z]+)+$)|%s|%\(|[*x•●.…_?-]+$"
    r"|(?:https?|op|vault)://|arn:|#[a-z-]+$|your[-_ ]?[a-z_ -]*$|(?:redacted|placeholder|tb[acd]|todo|n/a)$"
    # Code that fetches the value.
    r"|(?:os|process|env|self|this|config|settings|secrets|vars?|request|req|args|form|data|user)\.[a-z_]"
    r"|[a-z_][a-z_.]{2,60}(?:\((?:\d*$|[)\"']|[a-z_.]+[,)]?$)|\[[\"'])"
    r"|(?-i:[a-z]+(?:_[a-z]+)+(?:\.[a-z_]+)+$)|(?:str|string|int|bool|bytes|secretstr)\W*$|optional\[|!(?:vault|secret|ref)$|alias/"
)
_MEASURE = compiled(
    r"\d{1,3}(?:\+|%|(?:[-–]\w+)+|st|nd|rd|th|[ap]m|h|d|x|ms|min|[kmgt]b|ghz|chars?|days?|bits?)?$"
    r"|\d{3,4}-(?:bit|byte|char)\w*$|[$€£]\d[\d,.]*[km]?$"
)
_KNOWN_NAME = compiled(
    r"(?:[12]password|[23m]fa|u2f|auth0|k8s|i18n|log4j|route53|[mo]365|(?:office|microsoft|dynamics)365|win(?:dows)?1[01]"
    r"|(?:sha|hs|rs|es|md|aes|rsa|argon|base|oauth|pbkdf|fido|saml|soc|iso|nis|nist|sp|rfc|wpa|tls|ipv|utf|pkcs|ed|x|ec|s"
    r"|python|iphone|ios|android|pixel|node|java|ubuntu|fy|q|h|v)-?\d[\d.]*[a-z]{0,2}|802\.1x)(?:'s|(?:[-/][a-z\d]+)+)?!?$"
)
_TICKET = re.compile(r"[A-Z]{2,10}-\d{1,7}$|(?:INC|REQ|RITM|CHG|CVE-)[\d-]+$|#\d+$")
_ADDRESS = compiled(
    r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}$|[@#][\w.-]+$|:[\w+-]+:$|(?:~|\.{1,2})?/[\w./-]+$|[a-z]:\\|\\\\"
    r"|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,8}(?::\d+)?(?:/\S*)?$|[a-z][\w-]*(?:/[a-z][\w.-]*){2,}$"
    r"|\d{1,4}(?:[-./:]\d{1,4}){2,}(?:t[\d:.]+z?)?$|\d\d?:\d\d(?:[ap]m)?$"
)
_WORD_AND_NUMBER = re.compile(
    r"(?:[A-Z][a-z]{2,}[-_.]?)+\d{2,}$|(?:[A-Z][a-z]{2,}[-_]?){2,}\d$|(?:[a-z]{3,}[-_]){2,}\d{1,4}$"
)
_DIGIT_FOR_LETTER = re.compile(r"[A-Z][a-z]{0,20}[013457][a-z][A-Za-z\d_-]*$")
_COMMON_ENDING = compiled(
    r"\.(?:[a-z]{2}|com|org|net|dev|app|example|local|internal|txt|pdf|env|json|ya?ml|docx?|xlsx?|kdbx)$"
)
# A product key, 128 bits in hexadecimal, or an authenticator's seed.
_KEY_SHAPE = re.compile(r"[a-f\d]{32}$|(?:[A-Z\d]{4,6}-){3,7}[A-Z\d]{4,6}$|(?=[A-Z]*+\d)[A-Z2-7]{16}(?:[A-Z2-7]{16})?$")
_CODE = re.compile(r"[/:()\[\]<>\\]|=[^=]")
_NUMBERED = compiled(rf"(?:{IDS.pattern}|bug|task|run|job|sprint|unit|item|[a-z]+[-_][\w-]+)#\d+|[\w-]+(?:@v?\d\d?|!+)")
_CHOSEN = re.compile(r"[A-Za-z]{5,}\d{2,4}!?$")


class Found(NamedTuple):
    start: int
    end: int
    what: str


def is_placeholder(value: str) -> bool:
    return not value or bool(_PLACEHOLDER.match(value))


def is_ordinary(value: str) -> bool:
    """Return whether it is a placeholder, a quantity, or the name of a product or standard."""
    return is_placeholder(value) or bool(_MEASURE.match(value) or _KNOWN_NAME.match(value))


def is_reference(value: str) -> bool:
    """Return whether it is a ticket, an address, a path or a date."""
    return bool(_TICKET.match(value) or _ADDRESS.match(value))


def is_made_up(value: str) -> bool:
    """Return whether it mixes in digits, signs or capitals, unlike a word or a small number."""
    core = value.rstrip("!")
    if core.isdigit():
        return len(core) >= 4 and not re.fullmatch(r"20[2-3]\d", core)
    return len(core) >= 5 and bool(re.search(r"\d|[$%^*+=#@!]|[a-z][A-Z].*[a-z][A-Z]", core))


def is_likely_password(value: str) -> bool:
    """Return whether it mixes letters with digits or signs, and is nothing familiar."""
    is_mixed = len(value) >= 6 and is_made_up(value) and bool(re.search("[a-z]", value))
    is_hash = re.fullmatch(r"[a-f\d-]{7,}|[\d.]+#.*|[a-z]{2,6}_[A-Za-z\d]{10,}", value)
    return is_mixed and not (is_hash or is_ordinary(value) or is_reference(value) or _CODE.search(value))


def is_plainly_password(value: str) -> bool:
    """Return whether it is written as passwords are and ids are not, such as "Winter2026!" or "Tr0ub4dor"."""
    if len(value) < 8 or not is_likely_password(value):
        return False
    return bool(has_sign(value) or is_jumbled(value) or _WORD_AND_NUMBER.match(value) or _DIGIT_FOR_LETTER.match(value))


def has_sign(value: str) -> bool:
    """Return whether it has a sign of the kind that rules for passwords ask for, and is not just a word that shouts."""
    return bool(re.search(r"[!$%^*#@&]", value) and re.search(r"\d|[a-z][A-Z$@]", value))


def is_unmistakable(value: str) -> bool:
    """Return whether it is a password even where nothing speaks of one, such as "Maple!Tree44"."""
    has_all = all(re.search(kind, value) for kind in (r"[A-Z]", r"[a-z].*[a-z]", r"\d", r"[a-z\d][!$#@&]"))
    return has_all and is_plainly_password(value) and not _NUMBERED.fullmatch(value)


def is_capitalised(value: str) -> bool:
    """Return whether it is a capitalised word with digits in it, as rules for passwords ask for."""
    return bool(re.fullmatch(r"[A-Z][A-Za-z]{4,30}\d{1,4}[A-Za-z]{0,30}!?", value))


def is_jumbled(value: str) -> bool:
    """Return whether it mixes both cases with digits, and does not merely end in a number."""
    return (
        len(value) >= 8
        and is_likely_password(value)
        and bool(re.search("[A-Z]", value))
        and len(re.findall(r"\d[A-Za-z]", value)) >= 2
    )


def is_dotted(value: str) -> bool:
    """Return whether it only looks like an address, as "hunter.two" does."""
    return bool(re.fullmatch(r"[\w@]+(?:\.\w+)+", value)) and not _COMMON_ENDING.search(value)


def is_chosen(value: str) -> bool:
    """Return whether it is what people choose where they are asked for a key, such as "coffeecake22"."""
    return is_likely_password(value) and bool(has_sign(value) or _CHOSEN.match(value))


def is_passphrase(value: str) -> bool:
    """Return whether it is several plain words strung together, such as "velvet-moose-gravel-tundra"."""
    return bool(re.fullmatch(r"[A-Za-z]{3,15}([-._])(?:[A-Za-z]{3,15}\1){1,6}[A-Za-z]{3,15}\d{0,4}", value))


def is_code(value: str) -> bool:
    return len(value) >= 4 and bool(re.search(r"\d", value)) and not (is_ordinary(value) or is_reference(value))


def is_literal(value: str) -> bool:
    """Return whether it is a value, where a program's settings could also have a variable or a switch."""
    is_variable = re.fullmatch(r"[A-Za-z_.]+", value) and not re.fullmatch(r"[a-z]{12,}", value)
    return len(value) >= 8 and not (is_variable or is_ordinary(value) or is_reference(value) or " " in value)


def is_key(value: str, *, bare: bool) -> bool:
    """Return whether the value is a key. `bare` says that the words around it do not make clear that it is a key."""
    if is_ordinary(value) or not re.match(r"[\w+/=.~!@#$%^&*-]{10}", value, re.ASCII) or is_reference(value):
        return False
    if re.fullmatch(r"(?:[a-z]+[-_/])+v?\d{1,2}|[a-z_]{4,}=[^=].*", value) or "://" in value:
        return False
    if _KEY_SHAPE.match(value):
        return True
    if bare:
        # A "key" alone is often a hash or an id, and those come in one case.
        return len(value) >= 20 and all(
            re.search(kind, value) for kind in (r"[a-z][A-Z]", r"[A-Z][a-z]", r"\d[A-Za-z]")
        )
    return bool(re.search(r"\d[A-Za-z]|[A-Za-z]\d|(?:\d-?){10}|(?:[a-z][A-Z][A-Za-z]{0,2}){4}", value))
