"""Reads channels' past from Slack: first to store it, and then slowly, again and again, for lost events."""

import asyncio
import logging
import time
from collections.abc import Sequence
from datetime import timedelta

from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.history import ChannelHistory
from bob.db.tables.work import Work
from bob.errors import SlackError
from bob.memory import history
from bob.ports import Message, Page, Place, ts_of
from bob.services import Services
from bob.work import queue
from bob.work.queue import Lease
from bob.workspace import settings
from bob.workspace.history_channels import IS_GROWING

log = logging.getLogger(__name__)

THREAD = "history.thread"
"""The kind of work that reads one thread, which the reading of its channel has not come to, or never will."""

# Slack allows 50 calls a minute for a channel's messages, and as many for threads. The rest is left for replies.
FIRST_PACE, THREAD_PACE, SECOND_PACE = 30, 35, 10
READ_AGAIN_AFTER = timedelta(days=1)
RETRIED_AFTER = timedelta(hours=1)
STORED_AT_ONCE = 50
TURN_SECONDS = 2
# Slack's free plan hides what is older, which is not the same as deleting it.
ALWAYS_SHOWN = timedelta(days=89)
# A message can reach Bob as an event before Slack lists it.
LISTED_WITHIN = timedelta(minutes=1)
_GIVING_WAY_SECONDS, _MOST_TIMES_GIVING_WAY = 0.1, 10
_SOMEONE_WAITS = select(Work.id).where(Work.state == "running", Work.asker != "").limit(1)


async def run(services: Services, lease: Lease) -> None:
    """Read for a short while, always in the channel that is least far back, so that the newest talk comes first."""
    until = time.monotonic() + TURN_SECONDS
    while True:
        async with lease.write(is_durable=False) as session:
            days, now = (await settings.load(session)).history_days, clock.now()
            growing = select(ChannelHistory).where(IS_GROWING).limit(1)
            read_from = col(ChannelHistory.read_from)
            order = (col(ChannelHistory.read_days) >= days, read_from != "", read_from.desc())
            record = (await session.exec(growing.where(ChannelHistory.due_at <= now).order_by(*order))).first()
            if record is None or time.monotonic() > until:
                soonest = (await session.exec(growing.order_by(col(ChannelHistory.due_at)))).first()
                await (lease.postpone(session, max(soonest.due_at, now)) if soonest else lease.finish(session))
                return
        reading = _Reading(services, lease, record, days)
        try:
            await reading.read_page(until)
        except SlackError as error:
            if error.is_passing:
                async with lease.write() as session:
                    await lease.postpone(session, clock.now() + timedelta(seconds=error.retry_after or 30))
                return
            log.log(logging.DEBUG if error.is_place_gone else logging.WARNING, "History was not read. %s", error)
            await reading.note(due_at=clock.now() + RETRIED_AFTER)


async def run_thread(services: Services, lease: Lease) -> None:
    async with services.db.read() as session:
        record = await session.get(ChannelHistory, lease.work.ids["channel"])
        days = (await settings.load(session)).history_days
    if record and record.is_growing:
        reading = _Reading(services, lease, record, days)
        await reading.take_thread(lease.work.ids["thread"])


async def request_thread(session: Session, place: Place, key: str) -> None:
    ids = {"channel": place.channel_id, "thread": place.thread}
    await queue.enqueue(session, THREAD, f"{place.channel_id}:{key}", ids, lane=THREAD)


async def with_names(services: Services, messages: Sequence[Message]) -> list[Message]:
    """Return the messages with names in place of ids. History can serve all members, so it names no private channel."""
    return await services.directory.with_names(messages, only_public=True)


class _Reading:
    """One step in one channel. Storing twice does no harm, so a step that is cut short is simply taken again."""

    def __init__(self, services: Services, lease: Lease, record: ChannelHistory, days: int) -> None:
        self._services = services
        self._lease = lease
        self._record = record
        self._days = days
        self._oldest = ts_of(clock.now() - timedelta(days=days))
        self._is_first = record.read_days < days
        self._pace = FIRST_PACE if self._is_first else SECOND_PACE
        self._revision = 0

    async def read_page(self, deadline: float) -> None:
        record, services = self._record, self._services
        newest = record.read_from or self._start()
        async with services.db.read() as session:
            self._revision = await history.revision(session, record.channel_id)
        page = await services.slack.page(Place(record.channel_id), self._oldest, newest, pace=self._pace)
        if self._is_first and not record.read_from:
            # From here on, events keep Bob's copy of who is in the channel current.
            await services.directory.room(record.channel_id)
        waiting: list[Message] = []
        reached, refusal = newest, None
        for opener in page.openers:
            thread = opener.message.thread if opener.message else ""
            try:
                # A reply that was also sent to the channel is the only sign of a thread that began too long ago.
                if opener.latest_reply or "" < thread < self._oldest:
                    waiting += await self._read_thread(thread or opener.ts, self._pace)
                elif opener.message and thread in ("", opener.ts):
                    waiting.append(opener.message)
            except SlackError as error:
                refusal = error
                break
            reached = opener.ts
            if opener.latest_reply and time.monotonic() > deadline:
                break
        else:
            if not page.has_more:
                await self._take(waiting, self._end_of(page), newest)
                await self._finish()
                return
        await self._take(waiting, reached, newest)
        await self.note(read_from=reached)
        if refusal:
            raise refusal

    async def take_thread(self, thread: str) -> None:
        async with self._services.db.read() as session:
            self._revision = await history.revision(session, self._record.channel_id)
        if messages := await self._read_thread(thread, THREAD_PACE):
            await self._take(messages, thread, history.ts_at(history.position_of(thread) + 1), follows_edits=True)

    async def _finish(self) -> None:
        async with self._lease.write() as session:
            channel_id = self._record.channel_id
            for thread in () if self._is_first else await history.threads_before(session, channel_id, self._oldest):
                await request_thread(session, Place(channel_id, thread), thread)
        await self.note(read_from="", read_days=self._days, due_at=clock.now() + READ_AGAIN_AFTER)

    async def _read_thread(self, thread: str, pace: int | None) -> list[Message]:
        place, messages, since = Place(self._record.channel_id, thread), dict[str, Message](), ""
        while True:
            try:
                page = await self._services.slack.page(place, since, "", pace=pace)
            except SlackError as error:
                if error.code != "thread_not_found":
                    raise
                return []
            messages |= {one.ts: one.message for one in page.openers if one.message}
            if not page.has_more:
                return [*messages.values()]
            # An opt-out may stand anywhere in a thread, so none is put aside half read.
            since, pace = max(one.ts for one in page.openers), None

    async def _store(self, messages: Sequence[Message]) -> list[Message]:
        """Return them as they would be stored."""
        services = self._services
        whole = await history.Batch.of(self._record.channel_id, await with_names(services, messages))
        for part in whole.parts(STORED_AT_ONCE):
            await self._give_way()
            async with self._lease.write(is_durable=False) as session:
                await history.store(session, part, while_growing=True)
        return list(whole.messages)

    async def note(self, **progress: object) -> None:
        """Record how far the reading has come, unless it was started afresh meanwhile."""
        async with self._lease.write() as session:
            record = await session.get(ChannelHistory, self._record.channel_id)
            if record and (record.read_from, record.due_at) == (self._record.read_from, self._record.due_at):
                self._record = record.sqlmodel_update(progress)

    def _start(self) -> str:
        """Return the timestamp at which to start reading.

        When more days are to be kept, the reading goes on from where the last one ended.
        """
        days_read = self._record.read_days if self._is_first else 0
        return ts_of(clock.now() + timedelta(days=1 - days_read))

    def _end_of(self, last: Page) -> str:
        """Return the timestamp down to which a message that Slack did not list has been deleted."""
        shown = min([ts_of(clock.now() - ALWAYS_SHOWN), *(opener.ts for opener in last.openers)])
        return max(shown, self._oldest)

    async def _take(
        self, messages: Sequence[Message], oldest: str, newest: str, *, follows_edits: bool = False
    ) -> None:
        """Store all that Slack has in the threads that began in this span."""
        named = await self._store(messages)
        if follows_edits or not self._is_first:
            span = history.Span(self._record.channel_id, oldest, newest, self._revision)
            async with self._services.db.read() as session:
                edited, deleted = await history.differences(session, span, named, clock.now() - LISTED_WITHIN)
            for message in edited:
                async with self._lease.write() as session:
                    await history.follow_edit(session, message, unless_changed_since=self._revision)
            for said in () if self._is_first else deleted:
                async with self._lease.write() as session:
                    await history.follow_deletion(session, said)

    async def _give_way(self) -> None:
        """Wait while someone is being answered, though not so long that a busy Bob would never finish."""
        for _ in range(_MOST_TIMES_GIVING_WAY):
            async with self._services.db.read() as session:
                if not await session.first(_SOMEONE_WAITS):
                    return
            await asyncio.sleep(_GIVING_WAY_SECONDS)
