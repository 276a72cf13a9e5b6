"""SQLite's connections, and the care that its files need."""

import asyncio
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import aiosqlite

_PRAGMAS = ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON")


def _connect(file: Path, wait_seconds: float = 30) -> sqlite3.Connection:
    # With no isolation level the driver starts no transaction of its own, so Bob can say BEGIN IMMEDIATE.
    connection = sqlite3.connect(
        file, timeout=wait_seconds, isolation_level=None, check_same_thread=False, cached_statements=512
    )
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    return connection


def empty_log(file: Path) -> bool:
    """False while an open reader holds on to the old pages."""
    with closing(_connect(file, wait_seconds=0.2)) as connection:
        busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy


def rebuild(file: Path) -> None:
    """`secure_delete` misses the copies that a row leaves behind when SQLite moves it to another page."""
    with closing(_connect(file)) as connection:
        connection.execute("VACUUM")


class Outcome(NamedTuple):
    rows: list[Any]
    description: Any
    rowcount: int
    lastrowid: int | None


class Connection(aiosqlite.Connection):
    """aiosqlite goes to its thread four times for a query, which costs more than the query.

    This goes once, for all the statements that were asked for in one turn of the event loop.
    """

    def __init__(self, file: Path) -> None:
        super().__init__(partial(_connect, file), iter_chunk_size=64)
        self._thread.daemon = True
        self._put_off: list[tuple[str, Sequence[Any] | None]] = []
        self._trip: list[tuple[Callable[[], Outcome], asyncio.Future[Outcome]]] = []
        self._failure: Exception | None = None

    def cursor(self) -> Any:
        return _Cursor(self)

    async def rollback(self) -> None:
        if self.in_transaction:
            await super().rollback()

    def put_off(self, sql: str, rows: Sequence[Any] | None = None) -> None:
        """Run this ahead of the next statement, on the same trip."""
        self._put_off.append((sql, rows))

    async def run(self, sql: str, values: Sequence[Any] = (), *, many: bool = False) -> Outcome:
        earlier, self._put_off = self._put_off, []

        connection = self._conn

        def to_the_end() -> Outcome:
            if self._failure:
                raise self._failure
            is_in_transaction = bool(earlier) or connection.in_transaction
            try:
                for change, rows in earlier:
                    connection.execute(change) if rows is None else connection.executemany(change, rows)
                with closing((connection.executemany if many else connection.execute)(sql, values)) as cursor:
                    return Outcome(cursor.fetchall(), cursor.description, cursor.rowcount, cursor.lastrowid)
            except Exception as error:
                # What was put off may be lost, or SQLite may have rolled back, so the rest must not go on without it.
                self._failure = error if is_in_transaction else None
                raise

        loop = asyncio.get_running_loop()
        if not self._trip:
            loop.call_soon(self._set_out, loop)
        self._trip.append((to_the_end, done := loop.create_future()))
        return await done  # type: ignore[no-any-return]

    def _set_out(self, loop: asyncio.AbstractEventLoop) -> None:
        trip, self._trip = self._trip, []

        def travel() -> None:
            loop.call_soon_threadsafe(_deliver, [(done, _attempt(work)) for work, done in trip])

        if trip:
            self._tx.put_nowait((None, travel))


def _attempt(work: Callable[[], Outcome]) -> Outcome | Exception:
    try:
        return work()
    except Exception as error:
        return error


def _deliver(results: list[tuple[asyncio.Future[Outcome], Outcome | Exception]]) -> None:
    for done, result in results:
        if not done.cancelled():
            done.set_exception(result) if isinstance(result, Exception) else done.set_result(result)


class Shared(Connection):
    """Stays open for all of Bob. SQLAlchemy borrows it in the middle of transactions, and may end neither."""

    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self._opening = asyncio.Lock()

    def __await__(self) -> Any:
        return self._opened().__await__()

    async def _opened(self) -> Self:
        if not self._connection:
            async with self._opening:
                if not self._thread.is_alive():
                    self._thread.start()
                await self._connect()
        return self

    def abandon(self) -> None:
        """Roll back. The thread works in order, so nobody need wait for it, even after a cancelled statement."""
        self._put_off = []
        self._set_out(asyncio.get_running_loop())
        self._tx.put_nowait((None, self._start_afresh))

    def _start_afresh(self) -> None:
        self._failure = None
        self._conn.rollback()

    async def shut(self) -> None:
        if self._thread.is_alive() and (stopped := super().stop()):
            await stopped

    async def close(self) -> None:
        pass

    commit = rollback = close

    def stop(self) -> None:
        pass


class _Cursor:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rows: list[Any] = []
        self.description: Any = None

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, sql: str, values: Sequence[Any] = (), *, many: bool = False) -> None:
        self._rows, self.description, self.rowcount, self.lastrowid = await self._connection.run(sql, values, many=many)

    async def executemany(self, sql: str, rows: Sequence[Any]) -> None:
        await self.execute(sql, rows, many=True)

    async def fetchall(self) -> list[Any]:
        return self._rows

    async def close(self) -> None:
        self._rows = []
