"""Every row out of one database and into another, in flat memory. Backups, restores and copies all go through here."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    DateTime,
    LargeBinary,
    MetaData,
    String,
    Table,
    cast,
    func,
    literal,
    select,
    text,
    tuple_,
    type_coerce,
)
from sqlalchemy.ext.asyncio import AsyncConnection
from sqlalchemy.types import NullType
from sqlmodel import SQLModel

import bob.db.tables  # noqa: F401
from bob.db import loading, schema
from bob.db.engine import Database
from bob.db.loading import holds
from bob.db.session import Session
from bob.errors import StorageError

Row = Sequence[Any]
"""In the order of `Contents.columns`, and as the driver gives them: converting them would double a backup's time."""

Progress = Callable[[int, int], None]
"""Called with the rows done and the rows in all."""
C = TypeVar("C", bound="Contents")

BATCH_ROWS = 2000
BATCH_BYTES = 4_000_000

_COUNTS_ITS_IDS = text("SELECT 1 FROM sqlite_master WHERE name = :name AND sql LIKE '%AUTOINCREMENT%'")


@dataclass(frozen=True)
class Contents:
    revision: str
    columns: dict[str, list[str]]
    """The names of each table's columns at that revision."""
    rows: dict[str, int]
    """The number of rows in each table."""
    last_ids: dict[str, int]
    """The highest id that each table has given out. Its row may be gone."""
    batches: Callable[[Table], AsyncIterator[list[Row]]]


@dataclass(frozen=True)
class Snapshot(Contents):
    tables: list[Table]


def tables() -> list[Table]:
    """Return the tables to copy, each after those that it refers to."""
    return [table for table in SQLModel.metadata.sorted_tables if not table.info.get("transient")]


def with_progress(contents: C, report: Progress | None) -> C:
    """Return the same contents, which report how far they have been read."""
    done = 0

    async def batches(table: Table) -> AsyncIterator[list[Row]]:
        nonlocal done
        async for batch in contents.batches(table):
            yield batch
            done += len(batch)
            if report:
                report(done, sum(contents.rows.values()))

    return replace(contents, batches=batches)


@asynccontextmanager
async def snapshot(db: Database) -> AsyncIterator[Snapshot]:
    """Read the database as it was at one moment. Writers do not wait for it."""
    async with db.read() as session:
        connection = await session.connection()
        await connection.exec_driver_sql("BEGIN" if db.file else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            revision = str(await connection.scalar(text("SELECT version_num FROM alembic_version")))
            if revision not in schema.revisions():
                raise StorageError(schema.TOO_NEW)
            found = {table.name: table for table in await connection.run_sync(_tables_at, revision)}
            counting = select(func.count())
            yield Snapshot(
                revision,
                {name: table.c.keys() for name, table in found.items()},
                {name: await connection.scalar(counting.select_from(table)) or 0 for name, table in found.items()},
                await _last_ids(connection, list(found.values())),
                lambda table: _batches(connection, found[table.name]),
                list(found.values()),
            )
        finally:
            if not connection.invalidated:
                await connection.exec_driver_sql("ROLLBACK")


async def is_empty(session: Session) -> bool:
    connection = await session.connection()
    return not any([await connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in tables()])


async def replace_all(session: Session, contents: Contents, *, skip_ids: int = 0, is_in_use: bool = False) -> int:
    """Load the contents at their own revision, migrate them, and return the number of rows.

    No id that either side has given out is given out again, nor the next `skip_ids`.
    Raises `ValueError` if their columns are not those of their revision.
    """
    connection = await session.connection()
    own_ids = await _last_ids(connection, tables())
    if connection.dialect.name == "sqlite":
        # With the usual 2 MB, the pages of the indexes would be written out and read back again and again.
        await connection.exec_driver_sql("PRAGMA cache_size = -64000")
    for table in reversed(tables()):
        await connection.execute(table.delete())
    is_older = contents.revision != schema.revisions()[-1]
    if is_older:
        await connection.run_sync(_start_over_at, contents.revision)
    to_fill = await connection.run_sync(_tables_at, contents.revision)
    if any(sorted(contents.columns.get(table.name, ())) != sorted(table.c.keys()) for table in to_fill):
        raise ValueError("The columns are not those of the revision.")
    count = sum([await _fill(connection, table, contents, is_in_use=is_in_use) for table in to_fill])

    async def reserve_ids(filled: list[Table]) -> None:
        for table in filled:
            if (column := table.autoincrement_column) is not None:
                highest = await connection.scalar(select(func.max(column))) or 0
                last = max(highest, own_ids.get(table.name, 0), contents.last_ids.get(table.name, 0) + skip_ids)
                await _set_last_id(connection, table, column, last)

    if is_older:
        # A migration may add rows. These sequences are new, and go if the transaction is rolled back.
        await reserve_ids(to_fill)
        await connection.run_sync(schema.migrate)
    # Last, as PostgreSQL does not roll a sequence back.
    await reserve_ids(tables())
    return count


def _start_over_at(connection: Connection, revision: str) -> None:
    """Replace the schema with an empty one at this revision.

    Both databases roll changes of the schema back with the transaction.
    """
    SQLModel.metadata.drop_all(connection)
    connection.execute(text("DELETE FROM alembic_version"))
    schema.migrate(connection, revision)


def _tables_at(connection: Connection, revision: str) -> list[Table]:
    """Return the tables to copy, in a database at this revision. An older one says itself what they were."""
    if revision == schema.revisions()[-1]:
        return tables()
    left_out = {"alembic_version", *SQLModel.metadata.tables} - {table.name for table in tables()}
    found = MetaData()
    # Another program's tables may share the database, so only those that the migrations make count.
    found.reflect(connection, only=sorted(schema.table_names(revision) - left_out))
    return found.sorted_tables


async def _batches(connection: AsyncConnection, table: Table) -> AsyncIterator[list[Row]]:
    """Read a table in batches, by key. Lengths come first, as one row can hold a file."""
    key = list(table.primary_key)
    lengths = [func.coalesce(func.length(column), 0) for column in table.c if holds(column, String, LargeBinary)]
    sizing = select(sum(lengths, literal(0))).select_from(table).order_by(*key)
    plain = select(*(cast(one, String) if holds(one, JSON) else type_coerce(one, NullType()) for one in table.c))
    rest: list[Any] = []
    while sizes := (await connection.scalars(sizing.where(*rest).limit(BATCH_ROWS))).all():
        for count in _counts(sizes):
            found = await connection.execute(plain.where(*rest).order_by(*key).limit(count))
            rows: list[Row] = [row[:] for row in found.all()]
            last = dict(zip(table.c.keys(), rows[-1], strict=True))
            last |= {column.name: loading.to_datetime(last[column.name]) for column in key if holds(column, DateTime)}
            rest = [tuple_(*key) > tuple_(*(literal(last[column.name], column.type) for column in key))]
            yield rows


def _counts(sizes: Sequence[int]) -> Iterator[int]:
    count = total = 0
    for size in sizes:
        if count and total + size > BATCH_BYTES:
            yield count
            count = total = 0
        count, total = count + 1, total + size
    yield count


async def _fill(connection: AsyncConnection, table: Table, contents: Contents, *, is_in_use: bool) -> int:
    inward = [(key.parent.name, key.column) for key in table.foreign_keys if key.column.table is table]
    count, links = 0, []
    # Dropping an index locks out PostgreSQL's readers, who could then deadlock with this.
    is_large = contents.rows.get(table.name, 0) > BATCH_ROWS and not is_in_use
    async with loading.without_indexes(connection, table) if is_large else nullcontext(), _overlapping() as start:
        async for batch in contents.batches(table):
            columns: dict[str, Any] = dict(zip(contents.columns[table.name], zip(*batch, strict=True), strict=True))
            # A row may refer to a later one of its own table.
            for name, target in inward:
                columns[name] = values = list(columns[name])
                for position, (value, row_id) in enumerate(zip(values, columns[target.name], strict=True)):
                    if value is not None and value > row_id:
                        links.append((target, row_id, {name: value}))
                        values[position] = None
            await start(loading.insert(connection, table, columns))
            count += len(batch)
    for target, row_id, link in links:
        await connection.execute(table.update().where(target == row_id).values(link))
    return count


@asynccontextmanager
async def _overlapping() -> AsyncIterator[Callable[[Callable[[], Awaitable[None]]], Awaitable[None]]]:
    """Yield a function that starts a write once the last has ended, so that the next batch is read during it."""
    running: list[asyncio.Future[None]] = []

    async def start(write: Callable[[], Awaitable[None]]) -> None:
        if running:
            await running.pop()
        running.append(asyncio.ensure_future(write()))
        await asyncio.sleep(0)

    try:
        yield start
    finally:
        await asyncio.gather(*running)


async def _last_ids(connection: AsyncConnection, of: list[Table]) -> dict[str, int]:
    if connection.dialect.name == "sqlite":
        return {row.name: row.seq for row in await connection.execute(text("SELECT name, seq FROM sqlite_sequence"))}
    return {
        table.name: await connection.scalar(select(func.pg_sequence_last_value(_sequence(table, column)))) or 0
        for table in of
        if (column := table.autoincrement_column) is not None
    }


async def _set_last_id(connection: AsyncConnection, table: Table, column: Column[int], last: int) -> None:
    if connection.dialect.name != "sqlite":
        await connection.execute(select(func.setval(_sequence(table, column), max(last, 1), bool(last))))
    elif await connection.scalar(_COUNTS_ITS_IDS, values := {"name": table.name, "last": last}):
        await connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        await connection.execute(text("INSERT INTO sqlite_sequence (name, seq) VALUES (:name, :last)"), values)


def _sequence(table: Table, column: Column[int]) -> Any:
    return func.pg_get_serial_sequence(f'"{table.name}"', column.name)
