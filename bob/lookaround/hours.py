"""Working hours. Slack has no such setting, so they are the same for everyone, in their own time zone."""

from datetime import UTC, datetime, time, timedelta

from bob.text import zone

OPENS, CLOSES = time(9), time(17)
WORKDAYS = range(5)


def next_working_moment(moment: datetime, timezone: str) -> datetime:
    """The moment itself, if it is in working hours."""
    local = moment.astimezone(zone(timezone))
    if local.weekday() in WORKDAYS and OPENS <= local.time() < CLOSES:
        return moment
    day = local.date() + timedelta(days=local.time() >= OPENS)
    while day.weekday() not in WORKDAYS:
        day += timedelta(days=1)
    return datetime.combine(day, OPENS, local.tzinfo).astimezone(UTC)
