"""Reads when something is due, in a person's time zone. What could mean two things is refused, not guessed."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import islice, pairwise
from typing import Literal

from cronsim import CronSim, CronSimError

from bob import clock
from bob.errors import InvalidInput
from bob.language.dates import ENGLISH_MONTH, ENGLISH_WEEKDAYS, count_in, next_written_day
from bob.text import zone

SHORTEST_GAP = timedelta(hours=1)
FURTHEST = timedelta(days=5 * 366)
USUAL_TIME = time(9)
EXAMPLES = "“tomorrow at 9”, “in 2 hours”, “on 5 March at 14:30” or “every Monday at 9”"

Repeat = Literal["once", "daily", "weekdays", "weekly", "monthly", "month_end", "yearly"]

_WEEKDAY = "|".join(ENGLISH_WEEKDAYS)
_MONTH = f"(?:{ENGLISH_MONTH})"
_NTH = r"\d{1,2}(?:st|nd|rd|th)?"
_DATE = rf"\d{{4}}-\d\d-\d\d|(?:{_NTH} (?:of )?{_MONTH}|{_MONTH} {_NTH})(?:,? \d{{4}})?"
# The usual hour of each part of the day, and the hours that it has.
_PARTS = {
    "morning": (9, range(4, 12)),
    "noon": (12, range(12, 13)),
    "afternoon": (15, range(12, 19)),
    "evening": (18, range(16, 24)),
    "tonight": (20, range(17, 24)),
}
_SPAN = re.compile(r"in (?P<count>\d{1,4}|an?) (?P<unit>min|hour|day|week)(?:ute)?s?")
_DAY = re.compile(
    rf"\b(?:(?:every|each) (?P<every>day|weekday|(?:{_WEEKDAY})(?:(?:, | and |, and )(?:{_WEEKDAY})){{0,6}})"
    rf"|(?P<near>today|tomorrow|next week)|(?:(?P<which>on|this|next) )?(?P<weekday>{_WEEKDAY})"
    rf"|(?:on )?(?P<date>{_DATE})|in (?P<count>\d{{1,3}}|a) (?P<unit>day|week)s?)\b"
)
_TIME = re.compile(
    r"(?:at |(?=\d{1,2}(?::| ?[ap]m)))(?P<hour>\d{1,2})(?:[:.](?P<minute>\d\d)(?::00)?)?"
    r" ?(?P<half>[ap]m)?(?: ?o'clock)?"
)
_PART = re.compile(rf"(?:at |(?P<this>this) |in the )?\b(?P<part>{'|'.join(_PARTS)})\b")
_TIME_WORD = re.compile(
    rf"\b(?:(?:{_WEEKDAY}|{_MONTH}|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun|{'|'.join(_PARTS)}|night|midnight|midday"
    r"|today|tomorrow|tmrw?|yesterday|min|minute|hr|hour|day|weekday|week|weekend|fortnight|month|quarter|year)s?"
    r"|(?:bi-?)?(?:hour|dai|night|week|fortnight|month|quarter|year|annual)ly|every\w*day|every|each|twice|until|till"
    r"|after|before|during|when|whenever|once|later|soon|asap|first thing|\w*time"
    r"|(?:at|by|around|over) (?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|half|lunch|dinner)"
    r"|o'clock|eo[dwm]|utc|gmt|[ecmp][sd]?t|[cew]es?t|[bij]st"
    r"|\d{1,2}(?!\d)\w*|at \d+|(?:19|20)\d\d)\b",
    re.IGNORECASE,
)
_TICK = timedelta(seconds=1)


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


def of_local(wall: datetime, timezone: str, repeat: Repeat = "once", weekdays: Collection[str] = ()) -> Timing:
    """Return the timing that starts when the clocks in `timezone` show `wall`."""
    if repeat == "once":
        return _once(wall, timezone, clock.now())
    if repeat == "monthly" and wall.day > 28:
        raise InvalidInput(f"Not every month has a day {wall.day}. Choose one up to 28, or the month's last day.")
    if repeat == "yearly" and (wall.month, wall.day) == (2, 29):
        raise InvalidInput("Not every year has a 29 February. Choose another day.")
    if wall.year > (clock.now() + FURTHEST).year:
        raise InvalidInput("That is more than five years off. Choose an earlier start.")
    named = [name[:3] for name in ENGLISH_WEEKDAYS if name[:3] in weekdays]
    days = {
        "daily": "* * *",
        "weekdays": "* * 1-5",
        "weekly": f"* * {','.join(named) or ENGLISH_WEEKDAYS[wall.weekday()][:3]}",
        "monthly": f"{wall.day} * *",
        "month_end": "L * *",
        "yearly": f"{wall.day} {wall.month} *",
    }
    cron = f"{wall.minute} {wall.hour} {days[repeat]}"
    return Timing(next_run(cron, timezone, wall.replace(second=0, microsecond=0, tzinfo=zone(timezone))), cron)


def next_run(cron: str, timezone: str, not_before: datetime | None = None) -> datetime:
    """Return the first run from now on, so runs that were missed are not made up for."""
    after = clock.now()
    if not_before and not_before > after:
        after = not_before.astimezone(UTC) - _TICK
    runs = (run.astimezone(UTC) for run in CronSim(cron, after.astimezone(zone(timezone))))
    # In the hour that repeats when the clocks go back, cronsim's next run can be one that has passed.
    return next(run for run in runs if run > after)


def in_new_zone(cron: str, next_at: datetime, old_timezone: str, timezone: str) -> datetime:
    """Return when the run that was due at `next_at` is due in the owner's new time zone."""
    if next_run(cron, timezone, next_at) == next_at:
        return next_at
    same_day = next_at.astimezone(zone(old_timezone)).replace(tzinfo=zone(timezone))
    following = next_run(cron, timezone, same_day)
    # Its hour may have passed there already. Better late than not for a week or a month.
    return next_at if following - next_at > timedelta(days=2) else following


def has_time_word(text: str) -> bool:
    """Return whether anything in `text` could say when. It errs towards yes."""
    return bool(_TIME_WORD.search(text))


def of_words(words: str, timezone: str) -> Timing:
    if not (timing := read(words, timezone)):
        raise InvalidInput(f"I can't tell when that is. Say it like {EXAMPLES}.")
    return timing


def read(words: str, timezone: str, said_at: datetime | None = None) -> Timing | None:
    """Return None unless all of `words` is one time. Raises `InvalidInput` for a time that is past or too far off."""
    words = re.sub(r"(?<=\d)t(?=\d)", " ", " ".join(words.lower().split())).strip(" .,!?")
    said_at = said_at or clock.now()
    now = said_at.astimezone(zone(timezone))
    if (span := _SPAN.fullmatch(words)) and span["unit"] in ("min", "hour"):
        return Timing(said_at + timedelta(minutes=count_in(span) * (60 if span["unit"] == "hour" else 1)))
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
        wall = datetime.combine(_date(day, now) if day else now.date(), at)
    except ValueError:
        return None
    if wall.date() == now.date() and at <= now.time():
        # In the afternoon, "at 8" is this evening or tomorrow morning, and "today" gives no hour.
        if not (hour or part) or (hour and not (hour["half"] or part) and now.hour < at.hour + 12 < 24):
            return None
        if not (day or (part and (part["this"] or part["part"] == "tonight"))):
            wall += timedelta(days=1)
    return _once(wall, timezone, said_at)


def describe(cron: str, next_at: datetime | None, timezone: str) -> str:
    if not cron:
        return f"on {next_at.astimezone(zone(timezone)):%A %-d %B %Y at %H:%M} ({timezone})" if next_at else "now"
    explained = CronSim(cron, clock.now()).explain().replace("At", "at", 1).replace("the month", "every month")
    _, _, day, month, weekday = cron.split()
    if (day, month) == ("*", "*") and weekday != "*" and "every month" not in explained:
        hours, _, days = explained.partition(" on ")
        explained = f"every {days.replace('Monday through Friday', 'weekday')} {hours}"
    elif "every" not in explained:
        explained = f"every year {explained}"
    return f"{explained} ({timezone})"


def _once(wall: datetime, timezone: str, since: datetime) -> Timing:
    moment = wall.replace(tzinfo=zone(timezone))
    if not since < moment < since + FURTHEST:
        raise InvalidInput("That time has passed, or is more than five years off. Choose another.")
    if moment.astimezone(UTC).astimezone(moment.tzinfo).replace(tzinfo=None) != wall:
        raise InvalidInput(f"The clocks go forward that night, so there is no {wall:%H:%M}. Choose another time.")
    return Timing(moment.astimezone(UTC))


def _take(pattern: re.Pattern[str], words: str) -> tuple[re.Match[str] | None, str]:
    return pattern.search(words), pattern.sub("", words, count=1)


def _time(hour: re.Match[str] | None, part: re.Match[str] | None) -> time:
    """Return the time of day. Raises `ValueError` if the words do not agree on one."""
    usual, hours = _PARTS[part["part"]] if part else (USUAL_TIME.hour, range(24))
    if not hour:
        return time(usual)
    number = int(hour["hour"])
    if hour["half"]:
        meant = [number % 12 + 12 * (hour["half"] == "pm")] if 1 <= number <= 12 else []
    elif part:
        meant = [number, number + 12]
    else:
        # At work, "at 3" is in the afternoon.
        meant = [number + 12 * (len(hour["hour"]) == 1 and 1 <= number <= 6)]
    [number] = [one for one in meant if one in hours]
    return time(number, int(hour["minute"] or 0))


def _date(day: re.Match[str], now: datetime) -> date:
    """Return the day. Raises `ValueError` if there is none, or people would disagree about which it is."""
    if day["date"]:
        return next_written_day(day["date"], now.date())
    if day["unit"]:
        ahead = count_in(day) * (7 if day["unit"] == "week" else 1)
    elif day["weekday"]:
        weekday = ENGLISH_WEEKDAYS.index(day["weekday"])
        ahead = (weekday - now.weekday()) % 7 or (0 if day["which"] == "this" else 7)
        is_clearly_next = weekday <= now.weekday() and ahead > 2
        if not is_clearly_next if day["which"] == "next" else ahead == 7:
            raise ValueError("This week's, or the next?")
    else:
        ahead = {"today": 0, "tomorrow": 1, "next week": 7 - now.weekday()}[day["near"]]
    return now.date() + timedelta(days=ahead)
