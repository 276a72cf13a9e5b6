"""Finds values that only the words around them give away: "the wifi password is …", "API_KEY=…", a table's column.

The plainer a value is, the more directly the words must point at it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from bob.language import secret_phrases, secret_values
from bob.language.phrases import compiled
from bob.language.secret_values import Found

_NEARBY = 120
_LONGEST_VALUE = 200
_LONGEST_HEADER = 500
_DELIMITERS = "|\t;,"

_NAME = compiled(
    # Tried only where a word starts, or a capital does inside one ("dbPassword").
    r"(?:(?<![^\W_])(?=\w)|(?=(?-i:[PTS])))"
    rf"(?:(?P<password>{secret_phrases.PASSWORD.pattern}|(?:pg)?password\b|(?<=_)pass\b)|(?P<pin>{secret_phrases.PIN.pattern})"
    rf"|(?P<key>{secret_phrases.KEY.pattern}|(?:token|secret)\b)|(?P<bare>key\b)"
    rf"|(?P<lock>{secret_phrases.LOCK.pattern})|(?P<login>{secret_phrases.LOGIN.pattern})|(?P<account>{secret_phrases.ACCOUNT.pattern}))"
)
_VALUE = (
    r"(?:```(?:[a-z]{1,10}\n(?!```))?\s{0,4}|(?<=\n)[>•-]\s(?=\S{1,200}+\s{0,4}(?:\n|$)))?"
    rf"""(?:["'`“„«]\s?(?P<quoted>[^\n"'`“”»]{{1,200}})["'`“”»]|(?P<value>\S{{1,{_LONGEST_VALUE}}}+))"""
)
_SIGN = r"(?:=>|:=|[:=→：]|->|[-–—](?=\s))"
_OWNER = rf"\s{{1,4}}{secret_phrases.OF.pattern}(?:\s{{1,4}}[^\s,;:=]{{1,60}}+(?<![.!?])){{0,7}}?"
_GIVEN = compiled(
    rf"""["'*_`\]]{{0,2}}(?P<owner>{_OWNER}|\s\([^)\n]{{1,40}}\))??"""
    rf"(?:,?\s{{1,4}}{secret_phrases.IS.pattern}(?!-\w)(?:(?:\s{secret_phrases.SPELLING.pattern})?\s?:|\.\.\.|…)?|'s(?:\s(?:just|still|now))?|\?\s{{1,4}}it(?:'s|\sis)"
    rf"|\s{{0,16}}+(?P<sign>{_SIGN})[*_]{{0,2}})\s{{0,16}}+{_VALUE}"
)
# "The password, for when you get in: …". What follows the aside has to end its line.
_AFTER_ASIDE = compiled(
    r"[^\n.?:`]{1,80}+(?::\s{1,4}(?:[-•]\s)?|(?=`))[`\"“]?(?P<value>[^\n`\"”,]{4,100}+)[`\"”]?(?=\n|$)"
)
_ADJACENT = compiled(rf"\s{{1,4}}{_VALUE}")
_SET_TO = compiled(rf"(?:{_OWNER})??\s{{1,4}}to\s{{1,4}}{_VALUE}")
_IN_MARKUP = compiled(
    r"""(?:>(?=[^<\n]{1,200}</)|["']\s{1,4}value=["']|["'],\s?["'](?=[^\s"']{1,100}["']\s?\);))([^<"'\n]{1,200})"""
)
_GIVEN_BEFORE = compiled(
    r"(?<!\S)(?P<value>\S{4,100}+)\s(?:(?:is|as|ist|est|es|e)\s(?:the|our|my|your|das|le|la|a)|<-|←)\s"
    r"(?:[\w-]{1,30}\s){0,3}$"
)
_NAMED_AFTER = compiled(r"(?<!\S)(?P<value>[^\s,]{8,60}+)(?:,\s|\s\(|\s-\s)(?:that's\s|that\sis\s)?the\s$")
_IN_FOURS = re.compile(r"(?=[A-Z ]{0,20}\d)[A-Z2-7]{4}(?: [A-Z2-7]{4}){3,12}\b")
_PAIR = compiled(
    r"(?<![^\s(`])(?P<user>[\w.+@\\-]{2,80}+)`?(?:\s?[/|]\s?|:|(?P<loose>,\s|\s(?:and|with|-)\s))(?P<value>\S{6,100}+)"
)
_AFTER_MAIL = compiled(r"@[\w-]{1,60}+(?:\.[\w-]{1,30}+){1,4}(?:\s?[/|,:–—]\s?|\s(?:and\s|-\s)?)(?P<value>\S{6,100}+)")
_WITH_SIGN = re.compile(
    r"(?<![^\s\"'`(])(?P<value>[A-Za-z\d_-]{1,30}+[!$#@&][A-Za-z\d!$%#@&*_-]{1,30}+)(?=[.,;\"'`)]{0,3}(?:\s|$))"
)
_SIGN_IN_WORD = re.compile(r"[!$#@&]\S")
_WORD = re.compile(r"(?P<value>\S++)")
_SPACED_WORD = re.compile(r"(?<!\S)(?P<value>\S++)")
_SENTENCE_END = re.compile(r"\.\s|\n\s{0,20}\n|(?<=[^\w\s:?])\r?\n")
_CLAUSE = re.compile(r"[^\n,.;!?]{0,100}")
_DIGITS = re.compile(r"[#*]?\d(?:[ -]?\d){2,18}[#*]?(?![\w%/]|[.,:-]\d)")
_MORE_CODES = re.compile(r"(?:[,;\s]{1,4}(?=[a-z-]{0,9}\d)[a-z\d-]{6,20}\b){0,15}", re.IGNORECASE)
_KEYPAD = re.compile(r"(?=.{5,8}$)\d{0,6}[AB]\d{0,6}$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d-\d\d-\d{4}")
_NEXT_VARIABLE = re.compile(r"[A-Z][A-Z_]{2,60}=")
_CELL_END = re.compile(r'[ *_`"]{0,40}(?:([|\t;,])|\r?\n)')
_ROW = re.compile(r"[^\n]++\n?")

# These look at the few words before a name or a value.
_CHANGED = compiled(
    r"\b(?:chang(?:ed?|ing)|set(?:ting)?|reset(?:ting)?|updated?|rotated?|switched)\s(?:[\w'-]{1,30}\s){0,4}$"
)
_USED = compiled(r"\b(?:use|try|enter|type)\s$")
_TIME_SET = compiled(r"alarm\s(?:is\s)?set\sto\s$")
_ANY = compiled(rf"{secret_phrases.ANY.pattern}\s(?:[\w-]{{1,30}}\s)?{secret_phrases.PASSWORD.pattern}$")
_OPEN_KEY = compiled(rf"{secret_phrases.OPEN_KEYS.pattern}[\s_-]?$")
_IS_STATED = compiled(rf"(?:{secret_phrases.IS.pattern}|\bit'?s|[:=→|>])[\s*_`\"'“]{{0,5}}$")
_LEADS_TO_VALUE = compiled(
    rf"(?:{secret_phrases.IS.pattern}|{secret_phrases.GIVES.pattern}|[:=→|>🔑🔒]|\s[/+])[\s*_`\"'“]{{0,5}}$"
)
_LEADS_TO_ID = compiled(
    rf"(?:{secret_phrases.IDS.pattern}[\s:=#]{{0,3}}(?:{secret_phrases.IS.pattern}\s)?"
    rf"|(?<!type\s)(?<!put\s)(?<!punch\s){secret_phrases.PLACES.pattern}\s)$"
)

_HEADING = compiled(
    rf'({secret_phrases.PASSWORD.pattern}|{secret_phrases.PIN.pattern}|{secret_phrases.KEY.pattern})[\s*_`"]{{0,40}}$'
)
_DESCRIBES = compiled(secret_phrases.DESCRIBES.pattern)
_STATUS = compiled(secret_phrases.STATUS.pattern)
_POINTS_ELSEWHERE = compiled(secret_phrases.POINTS_ELSEWHERE.pattern)
_GOES_ON = compiled(rf"\s{{0,4}}(?:{secret_phrases.AFTER_VALUE.pattern}|[^\w\s]|$)")
_NEXT_WORD = re.compile(r" ([^\W\d_]{2,30}+)(?![\w'])")
_NO_NOUN = compiled(
    "|".join(
        one.pattern
        for one in (
            secret_phrases.POINTS_ELSEWHERE,
            secret_phrases.OF,
            secret_phrases.IS,
            secret_phrases.GIVES,
            secret_phrases.AFTER_NAME,
        )
    )
)
_OTHER_CODES = compiled(secret_phrases.OTHER_CODES.pattern)
_UNIT = compiled(rf"[\s-]{secret_phrases.UNITS.pattern}")


class _Value(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)


class _Table(NamedTuple):
    header: list[str]
    delimiter: str
    start: int
    end: int


def find(text: str) -> Iterator[Found]:
    """Yield the secrets in folded text that a name such as "password" points to."""
    table_end = 0
    for name in _NAME.finditer(text):
        yield from _named_by(text, name)
        if name.start() >= table_end and (table := _table_at(text, name)):
            table_end = table.end
            yield from _in_columns(text, table)
    for value in map(_value_of, _AFTER_MAIL.finditer(text)):
        if secret_values.is_plainly_password(value.text) and secret_values.has_sign(value.text):
            yield Found(value.start, value.end, "a password")
    for value in map(_value_of, _WITH_SIGN.finditer(text) if _SIGN_IN_WORD.search(text) else ()):
        is_led_to = _follows(_LEADS_TO_VALUE, text, value.start) and not _follows(_LEADS_TO_ID, text, value.start)
        if (is_led_to or value.text == text) and secret_values.is_unmistakable(value.text):
            yield Found(value.start, value.end, "a password")


def _named_by(text: str, name: re.Match[str]) -> Iterator[Found]:
    match name.lastgroup:
        case "password":
            what, found = "a password", [*_stated_passwords(text, name), *_nearby_passwords(text, name)]
            found += _password_after_aside(text, name)
        case "login" | "account":
            what, found = "a password", [*_nearby_passwords(text, name)]
        case "pin" | "lock":
            what, found = "a PIN or access code", [*_codes(text, name)]
        case _:
            what, found = "a key or token", [*_keys(text, name)]
    return (Found(value.start, value.end, what) for value in found)


def _stated_passwords(text: str, name: re.Match[str]) -> Iterator[_Value]:
    given = _GIVEN.match(text, name.end())
    set_to = _SET_TO.match(text, name.end()) if _follows(_CHANGED, text, name.start(), 160) else None
    before = _GIVEN_BEFORE.search(text, max(0, name.start() - 160), name.start())
    for match in filter(None, (given, set_to, _ADJACENT.match(text, name.end()), before)):
        value, is_stated = _value_of(match), match in (given, set_to)
        if _NEXT_VARIABLE.match(value.text) and "\n" in match[0]:
            continue
        if secret_values.is_ordinary(value.text) or (name[0].lower() == "pwd" and value.text[0] == "/"):
            continue
        rest = _CLAUSE.findall(text, value.end, value.end + 100)[0]
        if match.groupdict().get("quoted"):
            if not (_STATUS if is_stated else _DESCRIBES).fullmatch(value.text):
                yield value
        elif (secret_values.is_reference(value.text) and not (is_stated and secret_values.is_dotted(value.text))) or (
            value.text.isdigit() and _UNIT.match(rest)
        ):
            continue
        elif secret_values.is_made_up(value.text) or (
            match is before and " as " in match[0] and _follows(_USED, text, value.start) and _is_word(value.text)
        ):
            yield value
        elif is_stated and not _follows(_ANY, text, name.end(), 60) and _are_the_password(value.text, rest):
            # Plain words may be the start of a passphrase, so the rest of the clause goes with them.
            yield _Value(value.start, value.text + rest)
    if (marked := _IN_MARKUP.match(text, name.end())) and not secret_values.is_ordinary(marked[1].strip()):
        yield _Value(marked.start(1), marked[1])


def _password_after_aside(text: str, name: re.Match[str]) -> Iterator[_Value]:
    after = _AFTER_ASIDE.match(text, name.end())
    if after and not (_is_modifier(text, name) or _follows(_ANY, text, name.end(), 60)):
        value = _value_of(after)
        words = value.text.split()
        is_familiar = any(secret_values.is_ordinary(word) or secret_values.is_reference(word) for word in words)
        if words and not is_familiar and value.text.islower() and all(map(_is_word, words)):
            yield from [] if _STATUS.search(value.text) else [value]


def _is_word(value: str) -> bool:
    return not (_POINTS_ELSEWHERE.fullmatch(value) or _DESCRIBES.fullmatch(value))


def _is_list_of_words(text: str) -> bool:
    """Return whether the text may be a recovery phrase.

    A wallet's recovery phrase is long, and has hardly any of the small words that prose has.
    """
    return len(text.split()) > max(9, 4 * len(_POINTS_ELSEWHERE.findall(text)))


def _are_the_password(word: str, rest: str) -> bool:
    """Tell "is sunshine" and a passphrase from "is forbidden" and "is held by Mei"."""
    if len(word) < 3 or _POINTS_ELSEWHERE.fullmatch(word) or word.endswith("'s") or _UNIT.match(rest):
        return False
    is_prose = " " in rest and (_POINTS_ELSEWHERE.search(rest) or _STATUS.search(rest))
    if len(rest.split()) >= 3 and (not is_prose or _is_list_of_words(rest)):
        return True
    if _DESCRIBES.fullmatch(word) or _STATUS.fullmatch(word):
        return word.istitle() and not rest.strip() and not _STATUS.fullmatch(word)
    return bool(_GOES_ON.match(rest)) or not is_prose


def _nearby_passwords(text: str, name: re.Match[str]) -> Iterator[_Value]:
    for value in _nearby(text, name):
        is_candidate = secret_values.is_likely_password(value.text) and not _follows(_LEADS_TO_ID, text, value.start)
        is_passphrase = name.lastgroup == "password" and _is_offered_passphrase(text, name, value)
        if is_passphrase or (is_candidate and _points_at(text, name, value)):
            yield value
    if name.lastgroup == "password" and (
        afterthought := _NAMED_AFTER.search(text, max(0, name.start() - 80), name.start())
    ):
        yield from (value for value in [_value_of(afterthought)] if secret_values.is_plainly_password(value.text))
    yield from _in_pairs(text, name)


def _is_offered_passphrase(text: str, name: re.Match[str], value: _Value) -> bool:
    is_shaped = secret_values.is_passphrase(value.text) and not secret_values.is_reference(value.text)
    is_offered = _follows(_LEADS_TO_VALUE, text, value.start) and not _follows(_LEADS_TO_ID, text, value.start)
    return is_shaped and is_offered and not _is_modifier(text, name) and _is_word(re.split("[-._]", value.text)[-1])


def _points_at(text: str, name: re.Match[str], value: _Value) -> bool:
    """Return whether the name says enough to make a password of a value that could be one."""
    is_plain = secret_values.is_plainly_password(value.text)
    if is_plain and (name.lastgroup == "password" or secret_values.has_sign(value.text)):
        return True
    if name.lastgroup == "account" or (_is_modifier(text, name) and not is_plain):
        return False
    is_offered = (is_plain or secret_values.is_chosen(value.text)) and _follows(_LEADS_TO_VALUE, text, value.start)
    if name.lastgroup == "login":
        return is_offered and not _is_user(text, name, value)
    return is_offered or _follows(_IS_STATED, text, value.start) or secret_values.is_capitalised(value.text)


def _in_pairs(text: str, name: re.Match[str]) -> Iterator[_Value]:
    """Yield what follows a user's name, as in "the login is ana / tulip4ever"."""
    is_named = name.lastgroup == "password"
    position = name.start() if name[0].lower() in ("admin", "root") else name.end()
    end = _reach(text, name)
    while pair := _PAIR.search(text, position, end):
        position, value = pair.end("user"), _value_of(pair)
        if pair["loose"] and pair["user"].isalpha() and not is_named and pair["user"].lower() != "admin":
            continue
        if (secret_values.is_plainly_password if pair["loose"] else secret_values.is_likely_password)(value.text):
            yield value


def _is_modifier(text: str, name: re.Match[str]) -> bool:
    """Return whether the name only says what another noun is about, as in "password strength" and "lock timeout"."""
    word = _NEXT_WORD.match(text, name.end())
    return word is not None and not _NO_NOUN.match(text, word.start(1))


def _is_user(text: str, name: re.Match[str], value: _Value) -> bool:
    """Return whether the value is a name, as in "the login is Ana2026" and "log in to Server2019"."""
    given = _GIVEN.match(text, name.end()) or (_SET_TO.match(text, name.end()) if "set" not in name[0] else None)
    return name[0].lower() not in ("p", "pass", "clave", "temp") and given is not None and _value_of(given) == value


def _codes(text: str, name: re.Match[str]) -> Iterator[_Value]:
    """Yield the codes that a name leads to.

    A PIN's name makes a code of any number that it leads to. A door or a phone needs a word such as "with".
    """
    is_named = name.lastgroup == "pin"
    given, adjacent = _GIVEN.match(text, name.end()), _ADJACENT.match(text, name.end())
    # In India, a "PIN code" is part of an address.
    if (not is_named or name[0].lower() == "pin code") and _OTHER_CODES.search(text, name.start(), _reach(text, name)):
        return
    stated = [_value_of(match) for match in (given, adjacent) if match and (is_named or match is given)]
    led_to = [
        value
        for value in _nearby(text, name)
        if _follows(_LEADS_TO_VALUE, text, value.start) and not _follows(_LEADS_TO_ID, text, value.start)
    ]
    led_to = [] if _is_modifier(text, name) else led_to
    if is_named and not _is_modifier(text, name) and (after := _AFTER_ASIDE.match(text, name.end())):
        stated += [value for value in [_value_of(after)] if name[0].lower().endswith("codes") and " " not in value.text]
    if is_named and (before := _GIVEN_BEFORE.search(text, max(0, name.start() - 160), name.start())):
        led_to.append(_value_of(before))
    for value in (*stated, *led_to):
        if digits := _DIGITS.match(text, value.start):
            number = re.sub(r"\D", "", digits[0])
            is_long = (
                secret_values.is_made_up(number) and len(number) <= 8 and not _follows(_TIME_SET, text, value.start)
            )
            # "Pin 123" could be an order to pin something.
            is_stated = is_named and value in stated and (bool(given) or name[0] != "pin")
            if (is_long or is_stated) and not (_UNIT.match(text, digits.end()) or _DATE.match(digits[0])):
                yield _with_more_codes(text, name, _Value(value.start, digits[0]))
        elif secret_values.is_plainly_password(value.text) or (
            secret_values.is_code(value.text)
            and ((is_named and value in stated and name[0] != "pin") or _KEYPAD.match(value.text))
        ):
            yield _with_more_codes(text, name, value)


def _with_more_codes(text: str, name: re.Match[str], first: _Value) -> _Value:
    more = _MORE_CODES.match(text, first.end) if name[0].lower().endswith(("codes", "backup")) else None
    return _Value(first.start, first.text + more[0]) if more else first


def _keys(text: str, name: re.Match[str]) -> Iterator[_Value]:
    if _follows(_OPEN_KEY, text, name.start()):
        return
    is_named, is_one_word = name.lastgroup == "key", name[0].isalpha()
    if given := _GIVEN.match(text, name.end()):
        value = _value_of(given)
        if is_named and (spaced := _IN_FOURS.match(text, value.start)):
            yield _Value(value.start, spaced[0])
        is_variable = given["sign"] in ("=", ":") and text[name.start() - 1] == "_" and (is_named or name[0] == "KEY")
        if (
            secret_values.is_key(value.text, bare=not is_named)
            or secret_values.is_chosen(value.text)
            or (is_named and secret_values.is_plainly_password(value.text))
            or (is_variable and secret_values.is_key(value.text, bare=False))
            or (is_variable and is_named and secret_values.is_literal(value.text))
        ):
            yield _whole(text, value)
    if adjacent := _ADJACENT.match(text, name.end()):
        value = _value_of(adjacent)
        if secret_values.is_key(value.text, bare=is_one_word and not (is_named and len(value.text) >= 32)) or (
            is_named and secret_values.is_plainly_password(value.text)
        ):
            yield _whole(text, value)
    for value in _nearby(text, name):
        if secret_values.is_key(value.text, bare=False) and not _follows(_LEADS_TO_ID, text, value.start):
            is_led_to = is_named and len(value.text) >= 16 and _follows(_LEADS_TO_VALUE, text, value.start)
            if (
                is_led_to
                or secret_values.is_key(value.text, bare=True)
                or (is_named and secret_values.is_jumbled(value.text))
            ):
                yield _whole(text, value)


def _whole(text: str, value: _Value) -> _Value:
    """Extend the value to its real end. A key may be longer than is worth judging."""
    word = _WORD.match(text, value.start, value.start + 4000) if len(value.text) > _LONGEST_VALUE // 2 else None
    return _value_of(word) if word else value


def _nearby(text: str, name: re.Match[str]) -> Iterator[_Value]:
    """Yield what is not a plain word in the rest of the sentence."""
    words = _SPACED_WORD.finditer(text, name.end(), _reach(text, name))
    return (_value_of(word) for word in words if not word[0].isalpha())


def _reach(text: str, name: re.Match[str]) -> int:
    """Return where the name stops mattering: at the end of its sentence, or where it comes again."""
    start = name.end()
    again = text.find(name[0], start, start + _NEARBY)
    furthest = again if again >= 0 else start + _NEARBY
    if end := _SENTENCE_END.search(text, start, furthest):
        return end.start()
    last_word = _WORD.match(text, furthest, furthest + (_NEARBY if again < 0 else 30))
    return last_word.end() if last_word else furthest


def _follows(words: re.Pattern[str], text: str, position: int, within: int = 40) -> bool:
    return bool(words.search(text, max(0, position - within), position))


def _table_at(text: str, name: re.Match[str]) -> _Table | None:
    """Return the table, if the name ends a cell of its first row."""
    if name.lastgroup not in ("password", "pin", "key") or not (end := _CELL_END.match(text, name.end())):
        return None
    start = text.rfind("\n", max(0, name.start() - _LONGEST_HEADER), name.start()) + 1
    header = text[start : max(start, text.find("\n", name.end(), start + _LONGEST_HEADER))]
    delimiter = end[1] or next((one for one in _DELIMITERS if one in header), None)
    if not (header and delimiter and _HEADING.match(name[0])):
        return None
    # Prose has commas too, with a space after them.
    if (delimiter in ",;" and f"{delimiter} " in header) or any(
        len(cell.split()) > 4 for cell in header.split(delimiter)
    ):
        return None
    position = first = start + len(header) + 1
    while (row := _ROW.match(text, position)) and delimiter in row[0]:
        position = row.end()
    return _Table(header.split(delimiter), delimiter, first, position)


def _in_columns(text: str, table: _Table) -> Iterator[Found]:
    """Yield the cells of a table whose heading says that they are passwords."""
    headings = {column: found[1] for column, cell in enumerate(table.header) if (found := _HEADING.search(cell))}
    for row in _ROW.finditer(text, table.start, table.end):
        start = row.start()
        for column, cell in enumerate(row[0].split(table.delimiter)):
            labelled = f"{headings.get(column)}: {cell.strip()}"
            if column in headings and (name := _NAME.match(labelled)):
                for secret in _named_by(labelled, name):
                    yield Found(start + len(cell) - len(cell.lstrip()), start + len(cell.rstrip()), secret.what)
            start += len(cell) + 1


def _value_of(match: re.Match[str]) -> _Value:
    if match.groupdict().get("quoted"):
        return _Value(match.start("quoted"), match["quoted"])
    value = match["value"].lstrip("*_(\"'`“")
    return _Value(match.end("value") - len(value), value.rstrip(".,;:?)}*_\"'`”"))
