from datetime import timedelta

from bob import clock


def skip_to_monday(hour):
    """In UTC, which is Mei's time zone."""
    now = clock.now()
    monday = (now + timedelta(days=7 - now.weekday())).replace(hour=hour, minute=0, second=0, microsecond=0)
    clock.advance(monday - now)
