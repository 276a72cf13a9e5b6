"""Reads when something is due, in a person's time zone. What could mean two things is refused, not guessed."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice, pairwise

from cronsim import CronSim, CronSimError

from bob import clock
from bob.errors import InvalidInput
from bob.text import zone

SHORTEST_GAP = timedelta(hours=1)
FURTHEST = timedelta(days=5 * 366)
USUAL_TIME = time(9)
EXAMPLES = "“tomorrow at 9”, “in 2 hours”, “on 5 March at 14:30” or “every Monday at 9”"

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = "|".join(_WEEKDAYS)
_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = rf"\d{{4}}-\d\d-\d\d|(?:{_NTH} (?:of )?{_MONTH}|{_MONTH} {_NTH})(?:,? \d{{4}})?"
_PARTS = {"morning": 9, "noon": 12, "afternoon": 15, "evening": 18, "tonight": 20}
_SPAN = re.compile(r"in (?P<count>\d{1,4}|an?) (?P<unit>min|hour|day|week)(?:ute)?s?")
_DAY = re.compile(
    rf"\b(?:(?:every|each) (?P<every>day|weekday|(?:{_WEEKDAY})(?:(?:, | and |, and )(?:{_WEEKDAY})){{0,6}})"
    rf"|(?P<near>today|tomorrow|next week)|(?:on |this |next )?(?P<weekday>{_WEEKDAY})|(?:on )?(?P<date>{_DATE})"
    r"|in (?P<count>\d{1,3}|a) (?P<unit>day|week)s?)\b"
)
_TIME = re.compile(
    r"(?:at |(?=\d{1,2}(?::| ?[ap]m)))(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d)(?::00)?)?"
    r" ?(?P<half>[ap]m)?(?: ?o'clock)?"
)
_PART = re.compile(rf"(?:at |this |in the )?\b(?P<part>{'|'.join(_PARTS)})\b")


@dataclass(frozen=True)
class Timing:
    first_at: datetime
    cron: str = ""


def of_cron(cron: str, timezone: str) -> Timing:
    cron = " ".join(cron.split())
    try:
        if len(cron) > 100 or len(cron.split()) != 5:
            raise CronSimError
        # In UTC, where no hour is shorter than another.
        runs = list(islice(CronSim(cron, clock.now()), 50))
    except CronSimError:
        runs = []
    if not runs:
        raise InvalidInput("I can't read that as a schedule. A cron line has five fields, as in “0 9 * * 1”.")
    if any(later - earlier < SHORTEST_GAP for earlier, later in pairwise(runs)):
        raise InvalidInput("A schedule can run once an hour at most. Choose a longer gap.")
    return Timing(next_run(cron, timezone), cron)


def next_run(cron: str, timezone: str) -> datetime:
    """Counted from now, so runs that were missed are not made up for."""
    now = clock.now()
    runs = (run.astimezone(UTC) for run in CronSim(cron, now.astimezone(zone(timezone))))
    # In the hour that repeats when the clocks go back, cronsim's next run can be one that has passed.
    return next(run for run in runs if run > now)


def of_words(words: str, timezone: str) -> Timing:
    if not (timing := read(words, timezone)):
        raise InvalidInput(f"I can't tell when that is. Say it like {EXAMPLES}.")
    return timing


def read(words: str, timezone: str) -> Timing | None:
    """None unless all of `words` is a time. Raises `InvalidInput` for a time that is past or too far off."""
    words = re.sub(r"(?<=\d)t(?=\d)", " ", " ".join(words[:100].lower().split())).strip(" .,!?")
    now = clock.now().astimezone(zone(timezone))
    if (span := _SPAN.fullmatch(words)) and span["unit"] in ("min", "hour"):
        return Timing(clock.now() + timedelta(minutes=_count(span) * (60 if span["unit"] == "hour" else 1)))
    day, words = _take(_DAY, words)
    hour, words = _take(_TIME, words)
    part, words = _take(_PART, words)
    if words.strip(" ,") or not (day or hour or part):
        return None
    try:
        at = _time(hour, part)
        if day and day["every"]:
            named = ",".join(name[:3] for name in re.findall(_WEEKDAY, day["every"]))
            days = named or ("1-5" if day["every"] == "weekday" else "*")
            return of_cron(f"{at.minute} {at.hour} * * {days}", timezone)
        moment = datetime.combine(_date(day, now) if day else now.date(), at, now.tzinfo)
    except ValueError:
        return None
    if not day and moment <= now:
        moment += timedelta(days=1)
    if not now < moment < now + FURTHEST:
        raise InvalidInput("That time has passed, or is more than five years off. Choose another.")
    return Timing(moment.astimezone(UTC))


def described(cron: str, next_at: datetime | None, timezone: str) -> str:
    if cron:
        explained = CronSim(cron, clock.now()).explain()
        return f"{explained[0].lower()}{explained[1:]} ({timezone})"
    return f"on {next_at.astimezone(zone(timezone)):%A %-d %B %Y at %H:%M} ({timezone})" if next_at else "now"


def _take(pattern: re.Pattern[str], words: str) -> tuple[re.Match[str] | None, str]:
    return pattern.search(words), pattern.sub("", words, count=1)


def _count(match: re.Match[str]) -> int:
    return int(match["count"]) if match["count"].isdigit() else 1


def _time(hour: re.Match[str] | None, part: re.Match[str] | None) -> time:
    if not hour:
        return time(_PARTS[part["part"]]) if part else USUAL_TIME
    number = int(hour["hour"])
    if hour["half"] or part:
        is_late = hour["half"] == "pm" if hour["half"] else bool(part and part["part"] != "morning")
        number = number if number > 12 else number % 12 + 12 * is_late
    elif len(hour["hour"]) == 1 and 1 <= number <= 6:
        number += 12  # At work, "at 3" is in the afternoon.
    return time(number, int(hour["minute"] or 0))


def _date(day: re.Match[str], now: datetime) -> date:
    if day["date"]:
        import dateparser  # Slow to import, and seldom needed.

        relative_to = datetime.combine(now.date(), time()) - timedelta(seconds=1)
        found = dateparser.parse(
            day["date"], languages=["en"], settings={"PREFER_DATES_FROM": "future", "RELATIVE_BASE": relative_to}
        )
        if found is None:
            raise ValueError("No such day.")
        return found.date()
    if day["unit"]:
        ahead = _count(day) * (7 if day["unit"] == "week" else 1)
    elif day["weekday"]:
        ahead = (_WEEKDAYS.index(day["weekday"]) - now.weekday()) % 7 or 7
    else:
        ahead = {"today": 0, "tomorrow": 1, "next week": 7 - now.weekday()}[day["near"]]
    return now.date() + timedelta(days=ahead)
