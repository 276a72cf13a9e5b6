"""Keeps what every job reads and hardly anything writes, such as people, settings and rules.

A transaction that changes a topic's tables gives it a new revision, so a change by any process is seen at once.
"""

import secrets
from collections.abc import Awaitable, Callable, Collection, Hashable
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar, TypeVarTuple

from sqlalchemy import Executable, bindparam
from sqlmodel import col, select

from bob.db.changes import Topic
from bob.db.session import Session, insert_for
from bob.db.tables.service import CacheRevision

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_MOST_VALUES = 500
_REVISION = select(CacheRevision.token).where(col(CacheRevision.topic) == bindparam("topic"))


@dataclass(frozen=True)
class CachedReads:
    """Reads of one topic, which are no older than this object."""

    _session: Session
    _values: dict[Hashable, Any]

    async def get(self, load: Callable[[Session, *Arguments], Awaitable[T]], *arguments: *Arguments) -> T:
        """Return what `load` returns. It may read only the topic's tables, and nobody may change its result."""
        key = (load, *arguments)
        if key in self._values:
            value: T = self._values[key]
            return value
        value = await load(self._session, *arguments)
        if len(self._values) >= _MOST_VALUES:
            del self._values[next(iter(self._values))]
        self._values[key] = value
        return value


class Cache:
    def __init__(self) -> None:
        self._topics: dict[Topic, tuple[int | None, dict[Hashable, Any]]] = {}

    async def of(self, session: Session, topic: Topic) -> CachedReads:
        """Return the reads of a topic, at the cost of one statement. The session must be one for reading."""
        revision = await session.first(_REVISION, topic=topic)
        if topic not in self._topics or self._topics[topic][0] != revision:
            self._topics[topic] = revision, {}
        return CachedReads(session, self._topics[topic][1])

    async def invalidate(self, session: Session, topics: Collection[Topic]) -> None:
        """Give these topics new revisions. They are random, as a restored database would count from one again."""
        for topic in topics:
            self._topics.pop(topic, None)
            await session.send(_revising(session.backend), {"name": topic, "new": secrets.randbits(63)})


async def reads_of(session: Session, topic: Topic) -> CachedReads:
    """Return the reads of a topic, for code that has only a session. Nothing is kept of a transaction's."""
    kept: Cache | None = session.info.get("cache")
    return await kept.of(session, topic) if kept else CachedReads(session, {})


@cache
def _revising(backend: str) -> Executable:
    statement = insert_for(backend, CacheRevision).values(topic=bindparam("name"), token=bindparam("new"))
    return statement.on_conflict_do_update(index_elements=["topic"], set_={"token": statement.excluded.token})
