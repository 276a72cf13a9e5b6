"""Bob as a service: who is running, and what a crash or an outage left to do."""

from datetime import datetime
from typing import Any

from sqlalchemy import Index
from sqlmodel import Field

from bob.db.tables.columns import Row, big, json, now, serial

# True only of the processes that are running now, so backups and copies leave it out.
TRANSIENT = {"info": {"transient": True}}


class Process(Row, table=True):
    """A running Bob."""

    __table_args__ = (TRANSIENT,)

    id: str = Field(primary_key=True)
    seen_at: datetime
    """By the real time, like a lease."""
    is_connected: bool


class SlackPause(Row, table=True):
    """A `Retry-After` that one Bob got, for the others to keep to."""

    __table_args__ = (TRANSIENT,)

    key: str = Field(primary_key=True)
    until: datetime


class CacheRevision(Row, table=True):
    """Changes with the tables of one topic, which tells each process to drop what it has cached of them."""

    __table_args__ = (TRANSIENT,)

    topic: str = Field(primary_key=True)
    token: int = big()


class HeldInteraction(Row, table=True):
    """A command, click or form that outlasts its ack, until it takes effect. Never one that holds a secret."""

    __table_args__ = (TRANSIENT,)

    key: str = Field(primary_key=True)
    """Of its work."""
    person_id: str
    channel_id: str
    words: str
    """All in `saved` that a person may have written."""
    saved: dict[str, Any] = json(dict)


class Heartbeat(Row, table=True):
    """One row: the last moment at which some Bob was hearing Slack and could write."""

    id: int = serial()
    at: datetime


class Unread(Row, table=True):
    """A place that has yet to be read after an outage. With no channel, the list of Bob's channels."""

    __table_args__ = (
        Index("ix_unread_place", "channel_id", "thread", unique=True),
        Index("ix_unread_turn", "rank", "id"),
    )

    id: int = serial()
    channel_id: str
    thread: str
    rank: int
    since: str
    until: str


class Exam(Row, table=True):
    """How a chat model did in the exam that it must pass before its finds become notes."""

    key: str = Field(primary_key=True)
    """A hash of the model's name and address, and of the exam."""
    fault: str = ""
    """Why it failed, in Bob's fixed words. Empty if it passed."""
    at: datetime = now()
