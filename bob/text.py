"""Formats small pieces of text for Slack, the console and the terminal."""

import sys
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

NOT_SAVED = (
    "I can't write to my database right now, so that was not saved and nothing changed. "
    "Ask whoever runs me to check its disk, then try again."
)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC


def day(moment: datetime, timezone: str) -> str:
    local = moment.astimezone(zone(timezone))
    return f"{local.day} {local:%b %Y}"


def is_interactive() -> bool:
    return sys.stdin.isatty()


def printable(line: str) -> str:
    """Make a line safe to print, so that what people wrote cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)
