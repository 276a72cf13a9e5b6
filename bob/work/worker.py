"""Runs due work."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from datetime import UTC, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, after_commit
from bob.errors import (
    BobError,
    EmbeddingUnavailable,
    LeaseLost,
    ModelUnavailable,
    Outdated,
    Refused,
    SlackError,
    StorageError,
)
from bob.work import queue
from bob.work.queue import Lease

log = logging.getLogger(__name__)

Handler = Callable[[Lease], Awaitable[None]]

BUSY_WRITERS = 8
MOST_FRESH_STARTS = 10
RETRY_SECONDS = (1, 5, 30, 120, 600, 1800)
"""For trouble that passes. Waiting mends no bug, so any other error gets one retry, at once."""


class Worker:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._handlers: dict[str, Handler] = {}
        self._intervals: dict[str, timedelta] = {}
        self._running: dict[asyncio.Task[None], Lease] = {}
        self._unstarted: list[Lease] = []
        """Claimed by a transaction that is still open, or that was cut off and may have committed all the same."""
        self._is_claim_overdue = False
        self._woken = asyncio.Event()
        self._idle = asyncio.Event()
        self._renewing = asyncio.Lock()
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._loop: asyncio.Task[None] | None = None
        self._is_stopping = False
        self.before_setting_aside: Handler | None = None
        """Called while the failed work still holds its lane, so that an apology comes before the next answer."""
        self.extra_room: dict[str, Callable[[], int]] = {}
        """By asker: how much may run just now beyond the usual limits."""
        db.listen("work", self.wake)

    def handle(self, kind: str, handler: Handler, *, every: timedelta | None = None) -> None:
        """Register the handler of a kind of work. Unless it finishes or postpones its lease, the worker finishes it."""
        self._handlers[kind] = handler
        if every:
            self._intervals[kind] = every

    def repeat(self, kind: str, chore: Callable[[Session], Awaitable[object]], *, every: timedelta) -> None:
        """Register regular work that is one transaction."""

        async def run(lease: Lease) -> None:
            async with lease.write() as session:
                await chore(session)

        self.handle(kind, run, every=every)

    async def start(self) -> None:
        async with self._db.write() as session:
            if self._db.file:
                # One Bob has a SQLite file to himself, so any lease in it is from his last run.
                await queue.release(session, None)
            for kind in self._intervals:
                await queue.enqueue(session, kind, "regular")
        self._scheduler.add_job(self._tick, "interval", seconds=1)
        self._scheduler.add_job(self._renew, "interval", seconds=queue.LEASE.total_seconds() / 3)
        self._scheduler.start()
        self._db.take_work = self._take
        self._loop = asyncio.create_task(self._claim_until_stopped())
        self.wake()

    async def stop(self, grace_seconds: float = 10) -> None:
        """Let running work finish for a while, and hand the rest back."""
        if not self._loop or self._is_stopping:
            return
        self._is_stopping = True
        self.wake()
        await self._loop
        if self._running:
            await asyncio.wait(self._running, timeout=grace_seconds)
        self._scheduler.pause()
        unfinished = dict(self._running)
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        # The scheduler logs an error for each job that it cuts off, so those that were due start and end first.
        await asyncio.sleep(0)
        async with self._renewing:
            self._scheduler.shutdown(wait=False)
        if unfinished or self._unstarted:
            async with self._db.write() as session:
                await queue.unclaim(session, self._unstarted)
                if unfinished:
                    await queue.release(session, unfinished.values())

    def wake(self) -> None:
        self._idle.clear()
        self._woken.set()

    async def settle(self) -> None:
        """Wait until nothing is running and nothing is due."""
        self.wake()
        await self._idle.wait()

    async def _tick(self) -> None:
        self._is_claim_overdue = True
        self.wake()

    async def _renew(self) -> None:
        if self._running:
            try:
                async with self._renewing:
                    await queue.renew(self._db, list(self._running.values()))
            except StorageError as error:
                log.warning("%s", error)

    async def _claim_until_stopped(self) -> None:
        while await self._woken.wait() and not self._is_stopping:
            self._woken.clear()
            try:
                async with self._db.write() as session:
                    await self._take(session)
            except Exception as error:
                _report("Cannot take new work", error)
            if not self._running and not self._woken.is_set():
                self._idle.set()

    async def _take(self, session: Session) -> None:
        if self._db.writers > BUSY_WRITERS and not self._is_claim_overdue:
            # Acks wait in that line, and more jobs would make it longer. One claim a second goes ahead regardless.
            self.wake()
        elif not self._is_stopping:
            self._is_claim_overdue = False
            await queue.unclaim(session, self._unstarted)
            extra = {asker: room() for asker, room in self.extra_room.items()}
            self._unstarted = await queue.claim(self._db, session, self._running.values(), extra)
            after_commit(session, self._start)

    def _start(self) -> None:
        while self._unstarted and not self._is_stopping:
            self._idle.clear()
            task = asyncio.create_task(self._run(lease := self._unstarted.pop(0)))
            self._running[task] = lease
            task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self.wake()

    async def _run(self, lease: Lease) -> None:
        try:
            failure = await self._attempt(lease)
            if not lease.is_settled:
                await self._settle(lease, failure)
        except LeaseLost:
            log.warning("Work %s was taken over by another worker.", lease.work.key)
        except Exception as error:
            _report(f"Work {lease.work.key} runs again when its lease ends", error)

    async def _attempt(self, lease: Lease) -> Exception | None:
        """Run the work's handler. Return the error if another attempt could end differently."""
        try:
            await self._handlers[lease.work.kind](lease)
        except Outdated as error:
            return error
        except LeaseLost:
            raise
        except Exception as error:
            _report(f"Work {lease.work.key} failed", error)
            is_final = isinstance(error, Refused) or (isinstance(error, SlackError) and error.is_place_gone)
            return None if is_final else error
        return None

    async def _settle(self, lease: Lease, failure: Exception | None) -> None:
        interval = self._intervals.get(lease.work.kind)
        if isinstance(failure, Outdated) and lease.work.attempts < MOST_FRESH_STARTS:
            interval = timedelta()
        elif isinstance(failure, SlackError) and failure.retry_after:
            # Being told to wait is no failure, or a long backlog would be set aside.
            interval = timedelta(seconds=failure.retry_after)
        elif failure:
            pause = _pause_after(lease, failure)
            await self._fail(lease, failure, interval if pause is None else pause)
            return
        async with lease.write() as session:
            await (lease.finish(session) if interval is None else lease.postpone(session, clock.now() + interval))

    async def _fail(self, lease: Lease, failure: Exception, pause: timedelta | None) -> None:
        if pause is None and self.before_setting_aside:
            try:
                await self.before_setting_aside(lease)
            except Exception as error:
                _report(f"Nobody could be told yet that work {lease.work.key} is set aside", error)
        async with lease.write() as session:
            await lease.fail(session, type(failure).__name__, None if pause is None else clock.now() + pause)


def _pause_after(lease: Lease, failure: Exception) -> timedelta | None:
    """Return how long to wait before the next try, or None if there is to be none."""
    if lease.work.failures >= len(RETRY_SECONDS):
        return None
    if _is_passing(failure):
        return timedelta(seconds=RETRY_SECONDS[lease.work.failures])
    return None if lease.work.error == type(failure).__name__ else timedelta()


def _is_passing(error: Exception) -> bool:
    if isinstance(error, SlackError):
        return error.is_passing
    return isinstance(error, StorageError | ModelUnavailable | EmbeddingUnavailable | Outdated)


def _report(what: str, error: Exception) -> None:
    if isinstance(error, BobError):
        log.warning("%s: %s", what, error)
    else:
        log.error("%s.", what, exc_info=error)
