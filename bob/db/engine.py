"""Connections and transactions, the same on SQLite and PostgreSQL."""

import asyncio
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlmodel import SQLModel
from sqlmodel.ext.asyncio.session import AsyncSession

from bob.config import Config
from bob.db import sqlite_file
from bob.db.schema import migrate
from bob.errors import ConfigError, StorageError

Session = AsyncSession
T = TypeVar("T")

_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgres": "postgresql+asyncpg", "postgresql": "postgresql+asyncpg"}
# Without `hide_parameters`, an error would log the text of a note.
_ENGINE_OPTIONS: dict[str, Any] = {"hide_parameters": True, "pool_size": 10, "pool_use_lifo": True}
_WRITER_LOCK = 0xB0B


class Database:
    """Writers take turns on both databases, so a check and the write that it allows cannot be split by another."""

    def __init__(self, config: Config) -> None:
        self.url = _url(config)
        self.file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self._engine = _sqlite_engine(self.url, self.file) if self.file else _postgres_engine(self.url)
        self._reader = self._engine if self.file else self._engine.execution_options(isolation_level="AUTOCOMMIT")
        self._begin = "BEGIN IMMEDIATE" if self.file else f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})"
        self._turn = asyncio.Lock()
        self._rebuild_after = 0.0
        self._listeners: defaultdict[str, list[Callable[[], None]]] = defaultdict(list)

    async def open(self) -> None:
        if self.file:
            with self._explained():
                self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self.file.touch(mode=0o600)
        async with self.write() as session:
            await (await session.connection()).run_sync(migrate)

    async def close(self) -> None:
        await self._engine.dispose()

    @asynccontextmanager
    async def read(self) -> AsyncIterator[Session]:
        """Each statement sees what is committed when it runs."""
        with self._explained():
            async with Session(self._reader, expire_on_commit=False) as session:
                yield session

    @asynccontextmanager
    async def write(self) -> AsyncIterator[Session]:
        """One transaction. Never call Slack or a model, or open another, inside it."""
        with self._explained():
            async with self._turn, Session(self._engine, expire_on_commit=False) as session:
                await (await session.connection()).exec_driver_sql(self._begin)
                yield session
                await session.commit()
        for topic in session.info.get("topics", ()):
            for listener in self._listeners[topic]:
                listener()

    def write_out_of_turn(self) -> AbstractAsyncContextManager[Session]:
        """For one statement that depends on nothing else, and must not wait behind a queue of writers."""
        return self.write() if self.file else self.read()

    def listen(self, topic: str, listener: Callable[[], None]) -> None:
        self._listeners[topic].append(listener)

    async def scrub(self) -> bool:
        """Remove deleted text from SQLite's files. False if it has to be tried again later."""
        if not self.file:
            return True
        with self._explained():
            async with self._turn:
                if (
                    not await asyncio.to_thread(sqlite_file.empty_log, self.file)
                    or time.monotonic() < self._rebuild_after
                ):
                    return False
                started = time.monotonic()
                await asyncio.to_thread(sqlite_file.rebuild, self.file)
                if (took := time.monotonic() - started) > 1:
                    # Writers wait during a rebuild, so a large file spends at most a hundredth of its time on them.
                    self._rebuild_after = time.monotonic() + 100 * took
                return await asyncio.to_thread(sqlite_file.empty_log, self.file)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error, OSError) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            if self.file:
                where, fix = self.file, "Check that the folder is writable and its disk has room, or set BOB_DATA_DIR."
            else:
                where, fix = Path(self.url.database or ""), "Check that PostgreSQL is up, and BOB_DATABASE_URL."
            reason = getattr(cause, "strerror", None) or str(cause).partition("\n")[0]
            # The driver's own error is left out: on PostgreSQL its detail quotes the row.
            if isinstance(error, IntegrityError):
                raise AssertionError(f"A write broke a rule of the database: {reason}") from None
            raise StorageError(f"Cannot use the database {where} ({reason}). {fix}") from None


@asynccontextmanager
async def open_database(config: Config) -> AsyncIterator[Database]:
    db = Database(config)
    try:
        await db.open()
        yield db
    finally:
        await db.close()


def announce(session: Session, topic: str) -> None:
    """Call this topic's listeners once the transaction has committed."""
    session.info.setdefault("topics", set()).add(topic)


def upsert(session: Session, table: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes `on_conflict_…`, which both databases spell alike."""
    return insert_for(session.get_bind().dialect.name, table)


def insert_for(dialect: str, table: Any) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if dialect == "sqlite" else postgresql.insert(table)


async def add_rows(
    session: Session, table: type[SQLModel], rows: Sequence[dict[str, Any]], *, unless_there: bool = False
) -> int:
    """Insert without making objects. For a single row, returns whether it was added."""
    if not rows:
        return 0
    await session.flush()
    connection = await session.connection()
    return (await connection.execute(_insert(connection.dialect.name, table, unless_there), rows)).rowcount


@cache
def _insert(dialect: str, table: Any, unless_there: bool) -> sqlite.Insert | postgresql.Insert:
    # Inline, as nobody asks for the new id, and built once, as building takes longer than running.
    statement = insert_for(dialect, table.__table__).inline()
    return statement.on_conflict_do_nothing() if unless_there else statement


def in_batches(values: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Both databases limit how many values one statement can hold."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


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


def _sqlite_engine(url: URL, file: Path) -> AsyncEngine:
    return create_async_engine(url, async_creator=lambda: sqlite_file.Connection(file), **_ENGINE_OPTIONS)


def _postgres_engine(url: URL) -> AsyncEngine:
    # A frozen Bob must not keep the others from their turn.
    options: dict[str, Any] = {"server_settings": {"idle_in_transaction_session_timeout": "60s"}}
    if "sslmode" in url.query:
        options["ssl"] = url.query["sslmode"]
    try:
        return create_async_engine(url.difference_update_query(["sslmode"]), connect_args=options, **_ENGINE_OPTIONS)
    except ImportError:
        raise ConfigError("PostgreSQL needs an extra package. Install Bob as bob-slack[postgres].") from None
