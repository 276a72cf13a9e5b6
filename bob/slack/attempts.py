"""Makes a command, click or form take effect exactly once, also when it outlasts Slack's three seconds for an ack."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any, Self, TypeVar
from uuid import uuid4

from pydantic import TypeAdapter, ValidationError

from bob.db.engine import Database
from bob.db.session import Session, after_commit
from bob.db.tables.service import HeldInteraction
from bob.errors import BobError, Forgotten, StorageError
from bob.language import secrets
from bob.memory import held
from bob.slack.payloads import Interaction
from bob.work import queue
from bob.work.queue import Lease

log = logging.getLogger(__name__)

T = TypeVar("T")

# The third second is for the network, and for opening a modal to wait in.
WITHIN_SECONDS = 2.0
GRACE_SECONDS = 5


class Deadline:
    """The time left to ack one command, click or form. What it starts is kept in `tasks` until it ends."""

    def __init__(self, tasks: set[asyncio.Task[Any]]) -> None:
        self._tasks = tasks
        self._at = time.monotonic() + WITHIN_SECONDS

    @property
    def has_passed(self) -> bool:
        return time.monotonic() > self._at

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._forget)
        return task

    async def is_met_by(self, task: asyncio.Task[Any]) -> bool:
        await asyncio.wait([task], timeout=max(self._at - time.monotonic(), 0))
        return task.done()

    async def is_quick(self, task: asyncio.Task[Any]) -> bool:
        """Return whether it ends while there is still time to store it before the ack."""
        await asyncio.wait([task], timeout=max(self._at - WITHIN_SECONDS / 4 - time.monotonic(), 0))
        return task.done()

    async def allow(self, work: Coroutine[Any, Any, object]) -> None:
        """Start the work, and wait for it until the ack is due."""
        if await self.is_met_by(task := self.start(work)):
            task.result()

    async def let_ack_arrive(self) -> None:
        """Pause, so that an ack that says "still working" does not land after the result."""
        await asyncio.sleep(WITHIN_SECONDS / 4)

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        # Until the ack, an error reaches the caller.
        if not task.cancelled() and task.exception() and self.has_passed:
            log.error("A command or click failed.", exc_info=task.exception())


async def either(task: asyncio.Task[Any], event: asyncio.Event) -> None:
    """Wait until the task is done or the event is set."""
    waiting = asyncio.create_task(event.wait())
    try:
        await asyncio.wait([task, waiting], return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()


KIND = "interaction"
_EFFECT = "effect"
_FORGOTTEN = "I didn't do that, as what it was about was forgotten or erased meanwhile. Ask again if you still want it."


class AlreadyDone(BobError):
    """The same click or form has taken effect before."""


_STORED = TypeAdapter(Interaction)


class Attempt:
    """One try at an interaction, by the process that received it or by a worker."""

    def __init__(self, db: Database, interaction: Interaction, lease: Lease | None = None) -> None:
        self.interaction = interaction
        self.lease = lease
        self.has_written = False
        self.is_left_to_worker = False
        self.is_stored = asyncio.Event()
        self._db = db
        self._has_words_stored = lease is not None
        self._is_storing = False
        self._is_over = asyncio.Event()

    @classmethod
    async def taken_up(cls, lease: Lease) -> Self | None:
        """Load a stored interaction. Return None if it has taken effect, held a secret, or was forgotten."""
        async with lease.db.read() as session:
            stored = await session.get(HeldInteraction, lease.work.key)
        # Another version of Bob may have stored it.
        with suppress(ValidationError):
            return cls(lease.db, _STORED.validate_python(stored.saved), lease) if stored else None
        return None

    def guarding(self) -> AbstractContextManager[None]:
        """Return a context in which the first transaction counts as the interaction's one effect."""
        return self._db.guarded_by(self._guard)

    async def hold(self) -> None:
        """Store it as running work, and renew the lease until `close`."""
        try:
            await self._store()
        except BobError as error:
            log.warning("A command or click could not be stored, so its ack waits. %s", error)
        if not (lease := self.lease):
            return
        self.is_stored.set()
        try:
            while not self._is_over.is_set():
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._is_over.wait(), queue.LEASE.total_seconds() / 3)
                    return
                with suppress(StorageError):
                    await queue.renew(self._db, [lease])
        except asyncio.CancelledError:
            with suppress(StorageError):
                async with self._db.write() as session:
                    await queue.release(session, [lease])
            raise

    async def close(self) -> None:
        """Finish the stored work, if there is any."""
        self._is_over.set()
        if self._is_storing and not self.is_left_to_worker:
            # This transaction comes after the one that stores it.
            async with self._db.write() as session:
                if self.lease:
                    await self.lease.finish(session)
                    await held.drop(session, self.lease.work.key)

    async def free_button(self) -> None:
        """Let the same click take effect again, as its button is still there to be used."""
        if self.has_written:
            async with self._db.write() as session:
                await queue.unmark_done(session, _EFFECT, self.interaction.identity)

    async def _store(self) -> None:
        interaction, origin = self.interaction, self.interaction.origin
        words = interaction.words
        has_secret = any(
            [await asyncio.to_thread(secrets.find_secret, text) for text in {words, str(interaction.value)}]
        )
        ids = {
            "person": interaction.person_id,
            "channel": origin.channel_id,
            "thread": origin.thread,
            "view": interaction.view_id,
            "identity": interaction.identity,
            "has_secret": has_secret,
        }
        self._is_storing = True
        async with self._db.write() as session:
            if self._is_over.is_set():
                return
            lease = await queue.begin(self._db, session, KIND, uuid4().hex, ids, asker=interaction.person_id)
            if needs_words := not (has_secret or self.has_written):
                # The address for answers is a credential.
                saved = _STORED.dump_python(replace(interaction, origin=replace(origin, response_url="")), mode="json")
                where = {"person_id": interaction.person_id, "channel_id": origin.channel_id or ""}
                session.add(HeldInteraction(key=lease.work.key, words=words, saved=saved, **where))

            def note() -> None:
                self.lease, self._has_words_stored = lease, needs_words

            after_commit(session, note)

    async def _guard(self, session: Session) -> None:
        if self.has_written:
            return
        if self.lease:
            await self.lease.check(session)
            if self._has_words_stored and not await held.drop(session, self.lease.work.key):
                raise Forgotten(_FORGOTTEN)
        if await queue.is_known(session, _EFFECT, self.interaction.identity):
            raise AlreadyDone
        await queue.mark_done(session, _EFFECT, self.interaction.identity)
        after_commit(session, self._note_written)

    def _note_written(self) -> None:
        self.has_written = True


async def has_taken_effect(db: Database, identity: str) -> bool:
    async with db.read() as session:
        return await queue.is_known(session, _EFFECT, identity)
