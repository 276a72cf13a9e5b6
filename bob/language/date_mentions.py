"""Finds the dates in a statement, and puts calendar dates in place of words such as "tomorrow"."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta

from bob.language.dates import (
    COUNT,
    MONTH,
    MONTH_NUMBERS,
    RELATIVE,
    WEEK_OF,
    WEEKDAY,
    WEEKDAY_NUMBERS,
    WEEKDAYS,
    WRITTEN,
    count_in,
    first_and_last_day,
    first_day,
)
from bob.language.phrases import Phrase, compiled, fold, words

_NEXT = Phrase("next {}", "(?:am )?(?:nächsten|kommenden) {}", "{} prochain", "el próximo {}", "n[ao] próxim[ao] {}")
_THIS = Phrase("this (?:coming )?{}", "diesen {}", "ce {}", "este {}", "nest[ae] {}")
_LAST = Phrase("last {}", "letzten {}", "{} dernier", "el {} pasado", "n[ao] {} passad[ao]")
# The word that leads a date in, and the words that lead a week's first day in.
_ON = {"day": Phrase("on", "am", "le", "el", "em"), "week": Phrase("in the", "in der", "la", "la", "na")}
_IN = Phrase("in", "in", "en", "en", "em")
_PREPOSITION = compiled(
    r"\b(?:on|by|from|until|till|since|of|for|to|before|after|through|starting|ab|bis|seit|des|de|desde|hasta|ate)\s$"
)
_COUNTED = compiled(rf"\b(?:{COUNT}\s(?:(?P<ago>ago)|from\s(?:now|today))\b)")
_IN_A_WHILE = compiled(rf"\bin\s{COUNT}\b")
# "The last Friday of the month" and "the next week" count from something other than today.
_NOT_FROM_TODAY = r"(?<!the\s)(?<!every\s)"
_SAYINGS = [
    (compiled(_NOT_FROM_TODAY + words(cell)), unit, offset, language)
    for (unit, offset), phrase in RELATIVE.items()
    for language, cell in enumerate(phrase)
    if cell
]
_NAMED_DAYS = [
    (compiled(_NOT_FROM_TODAY + words(cell.format(f"(?P<weekday>{WEEKDAY})"))), direction, language)
    for direction, phrase in ((1, _NEXT), (0, _THIS), (-1, _LAST))
    for language, cell in enumerate(phrase)
]
_ORDINAL = compiled(r"\bthe\s(\d\d?)(?:st|nd|rd|th)\b")
_HINT_OF_A_DAY = compiled(rf"\d[-./]\d|\b{MONTH}\b")
_BARE = compiled(rf"(?<!every\s)(?<!each\s)\b(?:(?P<weekday>{WEEKDAY})|(?-i:(?=[A-Z])){MONTH})\b")


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    written: str
    """What the words themselves fix: `2027-03-04`, or only `03-04` or `friday`."""
    readings: frozenset[str] = frozenset()
    """What else a note may say for it, given the day on which it was said."""
    absolute: str = ""
    """For words such as "tomorrow", which go stale: the words to put in their place."""
    is_ambiguous: bool = False


def find(text: str, today: date) -> list[Mention]:
    folded = fold(text)
    taken: set[int] = set()
    found = []
    for mention in (*_written(folded, today), *_relative(folded, today), *_open_ended(folded, today)):
        if taken.isdisjoint(span := range(mention.start, mention.end)):
            taken.update(span)
            found.append(mention)
    return sorted(found, key=lambda mention: mention.start)


def days_without_a_month(text: str, today: date) -> set[str]:
    """Return what a note may say for "the 12th": the last such day, or the next.

    These are not among what `find` gives, as "the 12th" is as often a floor or a customer.
    """
    folded = fold(text)
    dated = {position for one in _written(folded, today) for position in range(one.start, one.end)}
    numbers = {int(match[1]) for match in _ORDINAL.finditer(folded) if match.start(1) not in dated}
    days = (today + timedelta(days=offset) for offset in range(-30, 31))
    return {spelling for day in days if day.day in numbers for spelling in _spellings(day)}


def may_name_a_day(text: str) -> bool:
    """Return whether the text could hold a written date. It takes a fraction of the time of `find`."""
    return bool(re.search(r"\d", text) and _HINT_OF_A_DAY.search(fold(text)))


def made_absolute(text: str, today: date) -> str:
    """Return the text with dates in place of words such as "tomorrow"."""
    for mention in reversed(find(text, today)):
        if mention.absolute:
            text = _with_date(text, mention)
    return text


def _with_date(text: str, old: Mention) -> str:
    before, new, after = text[: old.start], old.absolute, text[old.end :]
    # A model often gives the date itself, as in "tomorrow (4 March 2027)".
    after = after.removeprefix(f" ({new})").removeprefix(f" ({new.partition(' ')[2]})")
    if _PREPOSITION.search(fold(before[-12:])) or fold(after).startswith("'s"):
        new = new.split(" ", 1)[1]
    return before + (new if before else new[0].upper() + new[1:]) + after


def _written(text: str, today: date) -> Iterator[Mention]:
    for match in (match for pattern in WRITTEN for match in pattern.finditer(text)):
        with suppress(ValueError):
            day = first_day(match, today.year)
            if "day" not in match.groupdict():
                yield Mention(*match.span(), f"{day:%Y-%m}")
                continue
            if not match["year"] and day < today - timedelta(days=90):
                day = day.replace(year=today.year + 1)
            prefix = "week " if match["week"] else ""
            if prefix and not match["weekday"]:
                day = first_and_last_day(day, "week")[0]
            if match["weekday"] and WEEKDAY_NUMBERS[match["weekday"].lower()] != day.weekday():
                prefix += match["weekday"].lower()
            written = f"{day}" if match["year"] else f"{day:%m-%d}"
            readings = _spellings(day) if abs(day - today).days < 275 else {f"{day}"}
            yield Mention(*match.span(), prefix + written, frozenset(prefix + reading for reading in readings))


def _relative(text: str, today: date) -> Iterator[Mention]:
    for match in _COUNTED.finditer(text):
        yield _counted_from(today, match, match["unit"].lower(), count_in(match) * (-1 if match["ago"] else 1), 0)
    for pattern, unit, offset, language in _SAYINGS:
        for match in pattern.finditer(text):
            yield _counted_from(today, match, unit, offset, language)
    for pattern, direction, language in _NAMED_DAYS:
        for match in pattern.finditer(text):
            ahead = (WEEKDAY_NUMBERS[match["weekday"].lower()] - today.weekday()) % 7
            offset = {1: ahead or 7, 0: ahead, -1: ahead - 7}[direction]
            mention = _counted_from(today, match, "day", offset, language)
            # Said on a Monday, "next Friday" is this week's to some people and next week's to others.
            if direction == 1 and today.weekday() + offset < 7:
                readings = mention.readings | _spellings(today + timedelta(days=offset + 7))
                mention = replace(mention, readings=readings, is_ambiguous=True)
            yield mention


def _open_ended(text: str, today: date) -> Iterator[Mention]:
    """Find "on Friday" and "in 30 days", which may be a lasting rule, and so are checked but never rewritten."""
    for match in _IN_A_WHILE.finditer(text):
        unit, count = match["unit"].lower(), count_in(match)
        meant = _counted_from(today, match, *(("day", 7 * count) if unit == "week" else (unit, count)), 0)
        yield Mention(*match.span(), f"{count} {unit}", meant.readings)
    for match in _BARE.finditer(text):
        if match["weekday"]:
            number = WEEKDAY_NUMBERS[match["weekday"].lower()]
            day = today + timedelta(days=(number - today.weekday()) % 7)
            # "It ended Friday" is the last one, and "it ends Friday" the next.
            readings = _spellings(day) | _spellings(day - timedelta(days=7))
            yield Mention(*match.span(), WEEKDAYS[number].english, readings)
        elif len(match[0]) > 3 and match.start():  # Jan, May and Mai are also people.
            month = MONTH_NUMBERS[match[0].lower()]
            yield Mention(
                *match.span(), f"month {month}", frozenset({f"{today.year + (month < today.month)}-{month:02}"})
            )


def _counted_from(today: date, match: re.Match[str], unit: str, offset: int, language: int) -> Mention:
    is_english, (day, _) = language == 0, first_and_last_day(today, unit, offset)
    if unit in _ON:
        prefix, week_of = ("week ", f"{WEEK_OF[language]} ") if unit == "week" else ("", "")
        absolute = f"{_ON[unit][language]} {week_of}" + (f"{day.day} {day:%B %Y}" if is_english else f"{day}")
        return Mention(*match.span(), f"{prefix}{day}", frozenset(prefix + s for s in _spellings(day)), absolute)
    written = f"{day.year}" if unit == "year" else f"{day:%Y-%m}"
    shown = f"{day:%B %Y}" if is_english and unit == "month" else written
    return Mention(*match.span(), written, frozenset({written}), f"{_IN[language]} {shown}")


def _spellings(day: date) -> frozenset[str]:
    return frozenset({f"{day}", f"{day:%m-%d}"})
