"""Notices that no Bob was listening for a while, and keeps the list of what is left to read."""

import asyncio
import logging
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from enum import IntEnum
from uuid import uuid4

from sqlalchemy import case, delete, func
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, upsert
from bob.db.tables.service import Heartbeat, Unread
from bob.db.tables.work import Conversation
from bob.errors import StorageError
from bob.memory import chats
from bob.ports import ChannelInfo, Place, time_of, ts_of
from bob.work import processes, queue
from bob.workspace import history_channels, roster

KIND = "catch-up"
# Slack's own retries cover five minutes.
SHORTEST_OUTAGE = timedelta(minutes=2)
# A dead socket takes a while to notice, and an event takes a while to arrive.
MARGIN = timedelta(minutes=1)
# As long as a stored chat can be kept.
TRACKED_FOR = timedelta(days=90)
MOST_TRACKED_THREADS = 1000


class Rank(IntEnum):
    LIST = 0
    ACTIVE_DM = 1
    ACTIVE_CHANNEL = 2
    OTHER_DM = 3
    OTHER_CHANNEL = 4
    TRACKED_THREAD = 5
    REJOINED_THREAD = 6
    """Bob was out of its channel. He follows edits and deletions, and owes no answers."""


async def beat(session: Session, *, is_unbroken: bool) -> bool:
    """Record a heartbeat, and return whether it ends an outage. `is_unbroken`: this Bob never stopped listening."""
    now = clock.now()
    last = (await session.exec(select(Heartbeat))).first() or Heartbeat(at=now)
    was_out = not is_unbroken and now - last.at > SHORTEST_OUTAGE
    if was_out:
        await roster.expire_memberships(session)
        await history_channels.read_again(session)
        await add(session, [(Place(""), Rank.LIST)], ts_of(last.at - MARGIN), ts_of(now))
        await queue.enqueue(session, KIND, "all")
    last.at = now
    session.add(last)
    return was_out


async def rejoin(session: Session, channel_id: str) -> None:
    """Read Bob's threads in a channel again, as Slack sent no events while he was out of it."""
    threads = select(Conversation.thread, Conversation.last_ts).where(Conversation.channel_id == channel_id)
    # A scheduled run has its work's key where a thread has a timestamp.
    threads = threads.where(Conversation.thread != "", ~col(Conversation.thread).contains(":"))
    found = (await session.exec(threads.order_by(col(Conversation.last_ts).desc()))).all()
    await chats.withhold_channel(session, channel_id)
    for thread, last_ts in found:
        await add(session, [(Place(channel_id, thread), Rank.REJOINED_THREAD)], last_ts, ts_of(clock.now()))
    if found:
        await queue.enqueue(session, KIND, "all")


def tracked_since(unread: Unread) -> str:
    return ts_of(time_of(unread.since) - TRACKED_FOR)


async def plan(session: Session, unread: Unread, channels: Sequence[ChannelInfo]) -> None:
    recent = (col(Conversation.last_ts) >= tracked_since(unread),)
    by_channel = select(Conversation.channel_id, func.max(Conversation.last_ts)).group_by(col(Conversation.channel_id))
    active: Mapping[str, str] = dict((await session.exec(by_channel.where(*recent))).all())
    ranks = {
        (True, True): Rank.ACTIVE_DM,
        (True, False): Rank.ACTIVE_CHANNEL,
        (False, True): Rank.OTHER_DM,
        (False, False): Rank.OTHER_CHANNEL,
    }
    newest_first = sorted(channels, key=lambda channel: active.get(channel.id, ""), reverse=True)
    places = [(Place(one.id), ranks[one.id in active, one.kind == "dm"]) for one in newest_first]
    threads = select(Conversation.channel_id, Conversation.thread).where(*recent, Conversation.thread != "")
    found = await session.exec(threads.order_by(col(Conversation.last_ts).desc()).limit(MOST_TRACKED_THREADS))
    joined = {channel.id for channel in channels}
    places += [(Place(channel_id, thread), Rank.TRACKED_THREAD) for channel_id, thread in found if channel_id in joined]
    await add(session, places, unread.since, unread.until)


async def add(session: Session, places: Sequence[tuple[Place, int]], since: str, until: str) -> None:
    """List places to read. One that is listed already is read once, over both spans."""
    if not places:
        return
    insert = upsert(session, Unread)
    old, new = insert.table.c, insert.excluded
    merged = {
        "rank": case((new.rank < old.rank, new.rank), else_=old.rank),
        "since": case((new.since < old.since, new.since), else_=old.since),
        "until": case((new.until > old.until, new.until), else_=old.until),
    }
    rows = [
        {"channel_id": place.channel_id, "thread": place.thread, "rank": int(rank), "since": since, "until": until}
        for place, rank in dict(places).items()
    ]
    await session.exec(insert.on_conflict_do_update(index_elements=["channel_id", "thread"], set_=merged), params=rows)


async def next_unread(session: Session) -> Unread | None:
    return (await session.exec(select(Unread).order_by(col(Unread.rank), col(Unread.id)).limit(1))).first()


async def mark_read(session: Session, unread: Unread) -> None:
    """Take a place off the list, unless another outage has widened its span meanwhile."""
    await session.exec(delete(Unread).filter_by(id=unread.id, since=unread.since, until=unread.until))


log = logging.getLogger(__name__)


class HeartbeatWriter:
    def __init__(self, db: Database) -> None:
        self.can_write = True
        self._db = db
        self._id = uuid4().hex
        self._heard_at = 0.0
        self._turn = asyncio.Lock()

    async def beat(self, *, is_connected: bool, is_new_connection: bool = False, is_last: bool = False) -> None:
        async with self._turn:
            if is_new_connection:
                self._heard_at = 0.0
            # By the wall clock, which also runs while a machine sleeps.
            is_unbroken = time.time() - self._heard_at < SHORTEST_OUTAGE.total_seconds()
            try:
                async with self._db.write() as session:
                    await processes.check_in(
                        session, self._id, is_connected=is_connected, is_only_bob=bool(self._db.file)
                    )
                    was_out = is_connected and await beat(session, is_unbroken=is_unbroken)
                    if is_last:
                        await processes.check_out(session, self._id)
            except StorageError as error:
                if self.can_write:
                    log.warning("%s", error)
                self.can_write = False
                return
            self.can_write, self._heard_at = True, time.time() if is_connected else 0.0
            if was_out:
                log.info("No Bob was listening for a while. Reading what was missed.")
