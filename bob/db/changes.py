"""Notices when a transaction changes a table whose rows may be cached."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

from sqlalchemy import Delete, Engine, Insert, Table, Update, event

Topic = Literal["people", "guidance", "usage"]

_TOPICS: dict[str, Topic] = {
    "person": "people",
    "channel": "people",
    "membership": "people",
    "setting": "guidance",
    "teammate": "guidance",
    "workingnote": "guidance",
    "item": "guidance",
    # The read gate looks at it.
    "channelhistory": "guidance",
    "usage": "usage",
}
# Every reply adds chats and usage, and nobody caches the new rows. Whoever adds other items marks the topic.
_ADDED_UNNOTICED = ("item", "usage")
_changed: ContextVar[set[Topic]] = ContextVar("changed")


@contextmanager
def collected() -> Iterator[set[Topic]]:
    """Yield a set that receives the topics which the block changes."""
    token = _changed.set(topics := set[Topic]())
    try:
        yield topics
    finally:
        _changed.reset(token)


def mark(topic: Topic) -> None:
    _changed.get(set()).add(topic)


def notice(statement: object) -> None:
    """Mark the topic of the table that a statement writes to, if it has one."""
    if isinstance(statement, Insert | Update | Delete) and isinstance(table := statement.table, Table):
        is_unnoticed = table.name in _ADDED_UNNOTICED and isinstance(statement, Insert)
        if table.name in _TOPICS and not is_unnoticed:
            mark(_TOPICS[table.name])


@event.listens_for(Engine, "after_execute")
def _notice_executed(_: object, statement: object, *__: object) -> None:
    notice(statement)
