"""The words for dates, and the past periods that a question names with them.

No library searches the text, as those that can take longer than a whole search of memory may.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from bob.language.phrases import Phrase, compiled, fold

_MONTHS = (
    Phrase("january|jan", "januar", "janvier", "enero", "janeiro"),
    Phrase("february|feb", "februar", "février", "febrero", "fevereiro"),
    Phrase("march|mar", "märz", "mars", "marzo", "março"),
    Phrase("april|apr", "april", "avril", "abril", "abril"),
    Phrase("may", "mai", "mai", "mayo", "maio"),
    Phrase("june|jun", "juni", "juin", "junio", "junho"),
    Phrase("july|jul", "juli", "juillet", "julio", "julho"),
    Phrase("august|aug", "august", "août", "agosto", "agosto"),
    Phrase("september|sept|sep", "september", "septembre", "septiembre", "setembro"),
    Phrase("october|oct", "oktober", "octobre", "octubre", "outubro"),
    Phrase("november|nov", "november", "novembre", "noviembre", "novembro"),
    Phrase("december|dec", "dezember", "décembre", "diciembre", "dezembro"),
)
WEEKDAYS = (
    Phrase("monday", "montag", "lundi", "lunes", "segunda-feira"),
    Phrase("tuesday", "dienstag", "mardi", "martes", "terça-feira"),
    Phrase("wednesday", "mittwoch", "mercredi", "miércoles", "quarta-feira"),
    Phrase("thursday", "donnerstag", "jeudi", "jueves", "quinta-feira"),
    Phrase("friday", "freitag", "vendredi", "viernes", "sexta-feira"),
    Phrase("saturday", "samstag", "samedi", "sábado", "sábado"),
    Phrase("sunday", "sonntag", "dimanche", "domingo", "domingo"),
)
MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in fold("|".join(names)).split("|")}
ENGLISH_MONTH = "|".join(names.english for names in _MONTHS)
ENGLISH_WEEKDAYS = tuple(names.english for names in WEEKDAYS)
WEEKDAY_NUMBERS = {fold(name): number for number, names in enumerate(WEEKDAYS) for name in names}
# "Morgen" and "mañana" also mean "morning".
_MORGEN = r"(?<!guten\s)(?<!jeden\s)(?<!am\s)(?<!heute\s)(?<!tag\s)morgen(?![,!])"
_MANANA = r"(?<!la\s)(?<!cada\s)(?<!esta\s)mañana"
RELATIVE = {
    ("day", 2): Phrase(
        "(?:the )?day after tomorrow", "übermorgen", "après-demain", "pasado mañana", "depois de amanhã"
    ),
    ("day", -2): Phrase("(?:the )?day before yesterday", "vorgestern", "avant-hier", "anteayer", "anteontem"),
    ("day", 1): Phrase("tomorrow|tmrw", _MORGEN, "demain", _MANANA, "amanhã"),
    ("day", 0): Phrase("today|tonight|this (?:morning|afternoon|evening)", "heute", "aujourd'hui", "hoy", "hoje"),
    # French "hier" is left out, as it is German for "here".
    ("day", -1): Phrase("yesterday|last night", "gestern", "", "ayer", "ontem"),
    ("week", 1): Phrase(
        "next week",
        "nächste woche",
        "la semaine prochaine",
        "la (?:próxima semana|semana que viene)",
        "na próxima semana",
    ),
    ("week", 0): Phrase("this week", "diese woche", "cette semaine", "esta semana", "nesta semana"),
    ("week", -1): Phrase("last week", "letzte woche", "la semaine dernière", "la semana pasada", "na semana passada"),
    ("month", 1): Phrase(
        "next month", "nächsten monat", "le mois prochain", "el (?:próximo mes|mes que viene)", "no próximo mês"
    ),
    ("month", 0): Phrase("this month", "diesen monat", "ce mois-ci", "este mes", "neste mês"),
    ("month", -1): Phrase("last month", "letzten monat", "le mois dernier", "el mes pasado", "no mês passado"),
    ("year", 1): Phrase(
        "next year", "nächstes jahr", "l'année prochaine", "el (?:próximo año|año que viene)", "no próximo ano"
    ),
    ("year", 0): Phrase("this year", "dieses jahr", "cette année", "este año", "neste ano"),
    ("year", -1): Phrase("last year", "letztes jahr", "l'année dernière", "el año pasado", "no ano passado"),
}
WEEK_OF = Phrase("week of", "Woche vom", "semaine du", "semana del", "semana de")

WEEKDAY = "|".join(WEEKDAY_NUMBERS)
MONTH = rf"(?P<month>{'|'.join(MONTH_NUMBERS)})"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_ABBREVIATION_DOT = r"(?:(?<=\b\w{3})(?<!may)\.|(?<=sept)\.)?"
_WRITTEN_FORMS = (
    rf"{_YEAR}-(?P<month>\d\d)-(?P<day>\d\d)",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    rf"{_DAY}\s?(?:of\s|de\s)?{MONTH}(?:,?\s?(?:de\s)?{_YEAR})?",
    rf"{MONTH}{_ABBREVIATION_DOT}\s{_DAY}(?:(?:,\s?|\s){_YEAR})?(?!:\d|%)",
    rf"{MONTH},?\s(?:of\s|de\s)?{_YEAR}",
    rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])",
)
_COUNTS = {"a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_VAGUE_COUNTS = {"a couple of": 2, "a few": 3}
_UNIT = r"\s(?P<unit>day|week|month|year)s?"
COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}){_UNIT}"


def count_in(match: re.Match[str]) -> int:
    """Return the number in a match's group `count`, whether it is in digits or in words."""
    return (_COUNTS | _VAGUE_COUNTS).get(match["count"].lower()) or int(match["count"])


def is_calendar_word(word: str) -> bool:
    return word.removesuffix("s") in WEEKDAY_NUMBERS or word in WEEKDAY_NUMBERS or word in MONTH_NUMBERS


def next_written_day(text: str, today: date) -> date:
    """Return the first day from today on that "5 March" can mean, or the day that "5 March 2027" is."""
    for match in filter(None, (pattern.fullmatch(text) for pattern in WRITTEN)):
        for year in range(today.year, today.year + 5):
            with suppress(ValueError):  # Most years have no 29 February.
                if (day := first_day(match, year)) >= today or match["year"]:
                    return day
    raise ValueError("No such day.")


def first_day(match: re.Match[str], default_year: int) -> date:
    """Return the first day of a written day, month or year. Raises `ValueError` for 31 February."""
    parts = match.groupdict()
    month = parts.get("month", "1").lower()
    return date(
        int(parts.get("year") or default_year), MONTH_NUMBERS.get(month) or int(month), int(parts.get("day", 1))
    )


def _shifted(day: date, unit: str, count: int) -> date:
    return day + relativedelta(**{f"{unit}s": count})  # type: ignore[arg-type]


def first_and_last_day(day: date, unit: str, offset: int = 0) -> tuple[date, date]:
    """Return the first and last day of the day, week, month or year that is `offset` of them away from `day`."""
    days_in = {"day": 0, "week": day.weekday(), "month": day.day - 1, "year": day.timetuple().tm_yday - 1}[unit]
    first = _shifted(day - timedelta(days_in), unit, offset)
    return first, _shifted(first, unit, 1) - timedelta(1)


WRITTEN = [
    compiled(rf"\b(?:(?P<week>{WEEK_OF.pattern})\s)?(?:(?P<weekday>{WEEKDAY}),?\s(?:the\s)?)?{pattern}\b")
    for pattern in _WRITTEN_FORMS
]


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    said: str
    """The words that named it, in lower case."""
    yearly: bool = False
    """No year was given, so the same days of any year are meant."""

    def seconds(self, zone: tzinfo) -> tuple[float, float]:
        start, end = (datetime.combine(day, time(), zone) for day in (self.first, self.last + timedelta(days=1)))
        return start.timestamp(), end.timestamp()

    def spellings(self) -> list[str]:
        """Return other ways in which a note may write this day."""
        day = self.first
        return [f"{day}", f"{day:%d.%m.%Y}", f"{day:%m/%d/%Y}", f"{day.day} {day:%B}"] if day == self.last else []


def periods(text: str, today: date) -> list[Period]:
    found: list[Period] = []
    text = " ".join(fold(text).lower().split())
    for pattern, read in _PERIODS:
        for match in pattern.finditer(text):
            with suppress(ValueError):
                found += read(match, today)
            text = text.replace(match[0], "|", 1)
    return found


def _written_period(match: re.Match[str], today: date) -> Iterator[Period]:
    parts = match.groupdict()
    in_a_leap_year = first_day(match, 2000)
    day = first_day(match, today.year - (f"{in_a_leap_year:%m%d}" > f"{today:%m%d}"))
    unit = next(unit for unit in ("day", "month", "year") if unit in parts)
    yield Period(*first_and_last_day(day, unit), match[0], yearly=not parts.get("year"))


def _slashed(match: re.Match[str], today: date) -> Iterator[Period]:
    """Read a date with slashes. 03/04/2026 is March in Boston and April in London, so both count."""
    one, other = int(match["one"]), int(match["other"])
    for month, day in dict.fromkeys([(one, other), (other, one)]):
        if month <= 12:
            yield Period(*first_and_last_day(date(int(match["year"]), month, day), "day"), match[0])


def _quarter(match: re.Match[str], today: date) -> Iterator[Period]:
    first = date(int(match["year"] or today.year), int(match["quarter"]) * 3 - 2, 1)
    yield Period(first, first_and_last_day(first, "month", 2)[1], match[0], yearly=not match["year"])


def _ago(match: re.Match[str], today: date) -> Iterator[Period]:
    yield Period(*first_and_last_day(today, match["unit"], -count_in(match)), match[0])


def _past(match: re.Match[str], today: date) -> Iterator[Period]:
    yield Period(_shifted(today, match["unit"], -count_in(match)), today, match[0])


def _last_weekday(match: re.Match[str], today: date) -> Iterator[Period]:
    ahead = (WEEKDAY_NUMBERS[match["weekday"]] - today.weekday()) % 7
    yield Period(*first_and_last_day(today, "day", ahead - 7), match[0])


def _saying(match: re.Match[str], today: date) -> Iterator[Period]:
    unit, offset = next(meaning for meaning, saying in _PAST_SAYINGS if re.fullmatch(saying, match[0]))
    yield Period(*first_and_last_day(today, unit, offset), match[0])


# In a question the article may be another, as in "del mes pasado".
_ARTICLE = re.compile(r"^(?:la |le |l'|el |n[ao] |n(?=est))")
_PAST_SAYINGS = [
    (meaning, "|".join(_ARTICLE.sub("", fold(cell)) for cell in phrase if cell))
    for meaning, phrase in RELATIVE.items()
    if meaning[1] <= 0
] + [(("week", -1), "last weekend"), (("month", 0), "ce mois")]
_VAGUE_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS | _VAGUE_COUNTS)}){_UNIT}"
_PERIODS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date], Iterator[Period]]]] = [
    (compiled(rf"\b(?:{pattern})\b", re.NOFLAG), read)
    for pattern, read in (
        (rf"(?P<one>\d\d?)/(?P<other>\d\d?)/{_YEAR}", _slashed),
        *((form, _written_period) for form in _WRITTEN_FORMS),
        # "May" and "march" are verbs too, so a bare month needs a word before it.
        (rf"(?:in|im|en|em|of|during|last|this|since|from|early|mid|late)[ -]{MONTH}", _written_period),
        (rf"q(?P<quarter>[1-4])(?: {_YEAR})?", _quarter),
        (rf"(?:in|im|en|em|of|during) {_YEAR}", _written_period),
        (rf"{_VAGUE_COUNT} ago", _ago),
        (rf"(?:last|past) {_VAGUE_COUNT}", _past),
        (rf"(?:last|on) (?P<weekday>{'|'.join(ENGLISH_WEEKDAYS)})", _last_weekday),
        ("|".join(saying for _, saying in _PAST_SAYINGS), _saying),
    )
]
