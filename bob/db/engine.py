"""Connections and transactions, the same on SQLite and PostgreSQL."""

import asyncio
import sqlite3
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError

from bob.config import Config
from bob.db import changes, scrubber
from bob.db.cache import Cache
from bob.db.postgres import Postgres, fix_for
from bob.db.schema import migrate
from bob.db.session import Session, announce
from bob.db.sqlite import Sqlite
from bob.errors import ConfigError, InvalidInput, StorageError

_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+asyncpg", "postgres": "postgresql+asyncpg"}
_ROWS_WHEN_GIVING_WAY = 25
_DISK_FIX = "Check that the folder is writable and its disk has room, or set BOB_DATA_DIR."
_UNSTORABLE = "The database cannot hold a value in that. Shorten it, or take out control characters."


class Database:
    """Writers take turns on both databases, so a check and the write that it allows cannot be split by another."""

    def __init__(self, config: Config) -> None:
        self.url = _url(config)
        self.file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self._driver = Sqlite(self.url) if self.file else Postgres(self.url)
        self._turn = asyncio.Lock()
        self.cache = Cache()
        self.writers = 0
        """How many of this process's transactions are open or wait for their turn."""
        self.gives_way = False
        """After each transaction, leave the lock free for as long again. SQLite keeps no line of other processes."""
        self.take_work: Callable[[Session], Awaitable[None]] | None = None
        """Called last in a transaction that added work, which saves the worker one of his own."""
        self._guards: dict[object, Callable[[Session], Awaitable[None]]] = {}
        self._listeners: defaultdict[str, list[Callable[[], None]]] = defaultdict(list)

    async def open(self) -> None:
        if self.file:
            with self._explained(OSError):
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.file.touch(mode=0o600)
        async with self.write() as session:
            await (await session.connection()).run_sync(migrate)

    async def close(self) -> None:
        await self._driver.close()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Session]:
        """Open a session for reading. Each statement sees what is committed when it runs."""
        with self._explained():
            session = await self._driver.reading()
            session.info["cache"] = self.cache
            try:
                yield session
            finally:
                await session.release()

    @asynccontextmanager
    async def write(self, *, is_durable: bool = True) -> AsyncIterator[Session]:
        """Open a transaction. Never call Slack or a model, or open another, inside it.

        One that is not durable does not wait for the disk. A power cut may undo it, if nothing durable came after.
        """
        self.writers += 1
        try:
            with self._explained(), changes.collected() as changed:
                async with self._turn, self._driver.writing(is_durable) as session:
                    began = time.monotonic()
                    if is_durable and (guard := self._guards.get(asyncio.current_task())):
                        await guard(session)
                    yield session
                    await session.flush_changes()
                    await self.cache.invalidate(session, changed)
                    if self.take_work and session.info.get("has_new_work"):
                        # Work whose claim a power cut undid would not know that it had run before.
                        if is_durable:
                            await self.take_work(session)
                        else:
                            announce(session, "work")
        finally:
            self.writers -= 1
        for call in session.info.get("calls", ()):
            call()
        for topic in session.info.get("topics", ()):
            for listener in self._listeners[topic]:
                listener()
        if self.gives_way:
            await asyncio.sleep(time.monotonic() - began)

    @asynccontextmanager
    async def write_in_steps(self) -> AsyncIterator[Session]:
        """Open one of the many transactions of a long task. It is not durable."""
        async with self.write(is_durable=False) as session:
            began = time.monotonic()
            yield session
        # A reply takes several transactions, and should not queue behind a step for each.
        await asyncio.sleep(max(0.02, time.monotonic() - began))

    def batch_size(self, usual: int) -> int:
        """Return how many rows to write in one transaction of many."""
        return min(usual, _ROWS_WHEN_GIVING_WAY) if self.gives_way else usual

    @contextmanager
    def guarded_by(self, guard: Callable[[Session], Awaitable[None]]) -> Iterator[None]:
        """Call `guard` first in each durable transaction of the current task. It may write, or stop it by raising."""
        self._guards[task := asyncio.current_task()] = guard
        try:
            yield
        finally:
            del self._guards[task]

    def write_out_of_turn(self) -> AbstractAsyncContextManager[Session]:
        """Open a session for one independent statement, which on PostgreSQL does not wait for other writers."""
        return self.write() if self.file else self.read()

    def listen(self, topic: str, listener: Callable[[], None]) -> None:
        self._listeners[topic].append(listener)

    async def scrub(self) -> bool:
        """Remove deleted text from SQLite's files. Return False if it has to be tried again later."""
        if not self.file:
            return True
        command = [sys.executable, "-I", "-S", scrubber.__file__, str(self.file)]
        with self._explained(OSError):
            done = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
            if done.returncode not in (0, scrubber.BUSY):
                raise OSError(done.stderr or "clearing deleted text was interrupted")
        return done.returncode == 0

    @contextmanager
    def _explained(self, *also: type[Exception]) -> Iterator[None]:
        """Turn the drivers' errors into Bob's own."""
        faults: tuple[type[Exception], ...] = (DBAPIError, sqlite3.Error, *also)
        try:
            yield
        except faults as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            reason = getattr(cause, "strerror", None) or str(cause).partition("\n")[0] or type(cause).__name__
            # The driver's own error is left out: on PostgreSQL its detail quotes the row.
            if isinstance(error, IntegrityError | sqlite3.IntegrityError):
                raise AssertionError(f"A write broke a rule of the database: {reason}") from None
            # PostgreSQL's classes 22 and 54 are values that it cannot hold. No disk is at fault, so waiting is no use.
            if isinstance(cause, sqlite3.DataError) or str(getattr(cause, "sqlstate", "")).startswith(("22", "54")):
                raise InvalidInput(_UNSTORABLE) from None
            fix = _DISK_FIX if self.file else fix_for(reason)
            raise StorageError(f"Cannot use the database {self.url.database} ({reason}). {fix}") from None


@asynccontextmanager
async def open_database(config: Config) -> AsyncIterator[Database]:
    db = Database(config)
    try:
        await db.open()
        yield db
    finally:
        await db.close()


def _url(config: Config) -> URL:
    if not config.database_url:
        return URL.create(_DRIVERS["sqlite"], database=str(config.data_dir / "bob.db"))
    try:
        url = make_url(config.database_url.get_secret_value())
        return url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise ConfigError(
            "BOB_DATABASE_URL is not a database address. Use postgresql://user:password@host/name, or leave it empty."
        ) from None
