"""Connections and transactions, the same on SQLite and PostgreSQL."""

import asyncio
import sqlite3
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError
from sqlalchemy.ext.asyncio import AsyncEngine, create_async_engine
from sqlmodel import SQLModel
from sqlmodel.ext.asyncio.session import AsyncSession

from bob.config import Config
from bob.db.schema import migrate
from bob.errors import ConfigError, StorageError

Session = AsyncSession
T = TypeVar("T")

_DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgres": "postgresql+asyncpg", "postgresql": "postgresql+asyncpg"}
_PRAGMAS = ("busy_timeout = 30000", "journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON")
_WRITER_LOCK = 0xB0B


class Database:
    """Writers take turns on both databases, so a check and the write that it allows cannot be split by another."""

    def __init__(self, config: Config) -> None:
        self.url = _url(config)
        self.file = Path(self.url.database or "") if self.url.get_backend_name() == "sqlite" else None
        self._engine = _sqlite_engine(self.url) if self.file else _postgres_engine(self.url)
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

    def listen(self, topic: str, listener: Callable[[], None]) -> None:
        self._listeners[topic].append(listener)

    async def scrub(self) -> bool:
        """Remove deleted text from SQLite's files. False if it has to be tried again later."""
        if not self.file:
            return True
        with self._explained():
            async with self._turn:
                if not await asyncio.to_thread(_empty_log, self.file) or time.monotonic() < self._rebuild_after:
                    return False
                started = time.monotonic()
                await asyncio.to_thread(_rebuild, self.file)
                if (took := time.monotonic() - started) > 1:
                    # Writers wait during a rebuild, so a large file spends at most a hundredth of its time on them.
                    self._rebuild_after = time.monotonic() + 100 * took
                return await asyncio.to_thread(_empty_log, self.file)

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
    return sqlite.insert(table) if session.get_bind().dialect.name == "sqlite" else postgresql.insert(table)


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


def _sqlite_engine(url: URL) -> AsyncEngine:
    # With no isolation level the driver starts no transaction of its own, and `write` says BEGIN IMMEDIATE.
    engine = create_async_engine(url, hide_parameters=True, connect_args={"isolation_level": None}, pool_size=10)

    @event.listens_for(engine.sync_engine, "connect")
    def configure(connection: Any, _: Any) -> None:
        with closing(connection.cursor()) as cursor:
            for pragma in _PRAGMAS:
                cursor.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> AsyncEngine:
    # A frozen Bob must not keep the others from their turn.
    options: dict[str, Any] = {"server_settings": {"idle_in_transaction_session_timeout": "60s"}}
    if "sslmode" in url.query:
        options["ssl"] = url.query["sslmode"]
    try:
        return create_async_engine(
            url.difference_update_query(["sslmode"]), hide_parameters=True, connect_args=options, pool_size=10
        )
    except ImportError:
        raise ConfigError("PostgreSQL needs an extra package. Install Bob as bob-slack[postgres].") from None


def _empty_log(file: Path) -> bool:
    """False while an open reader holds on to the old pages."""
    with closing(sqlite3.connect(file, timeout=0.2, isolation_level=None)) as connection:
        busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not busy


def _rebuild(file: Path) -> None:
    """`secure_delete` misses the copies that a row leaves behind when SQLite moves it to another page."""
    with closing(sqlite3.connect(file, timeout=30, isolation_level=None)) as connection:
        connection.execute("VACUUM")
