"""SQLite's connections, and the care that its files need."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Self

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


class Connection(aiosqlite.Connection):
    """aiosqlite goes to its thread four times for a query, which costs more than the query. This goes once."""

    def __init__(self, file: Path) -> None:
        super().__init__(partial(_connect, file), iter_chunk_size=64)
        self._thread.daemon = True

    def cursor(self) -> Any:
        return _Cursor(self)

    async def rollback(self) -> None:
        if self.in_transaction:
            await super().rollback()

    async def run(self, method: str, *arguments: Any) -> Any:
        def to_the_end() -> tuple[Any, ...]:
            with closing(getattr(self._conn, method)(*arguments)) as cursor:
                return cursor.fetchall(), cursor.description, cursor.rowcount, cursor.lastrowid

        return await self._execute(to_the_end)  # type: ignore[no-untyped-call]


class _Cursor:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rows: list[Any] = []
        self.description: Any = None

    async def __aenter__(self) -> Self:
        return self

    async def execute(self, *arguments: Any, method: str = "execute") -> None:
        self._rows, self.description, self.rowcount, self.lastrowid = await self._connection.run(method, *arguments)

    async def executemany(self, *arguments: Any) -> None:
        await self.execute(*arguments, method="executemany")

    async def fetchall(self) -> list[Any]:
        return self._rows

    async def close(self) -> None:
        self._rows = []
