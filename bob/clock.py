"""The time that Bob goes by. The demo and the tests move it on instead of waiting."""

from datetime import UTC, datetime, timedelta

_offset = timedelta()


def now() -> datetime:
    return datetime.now(UTC) + _offset


def advance(by: timedelta) -> None:
    global _offset
    _offset += by
