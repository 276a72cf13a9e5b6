"""Every row out of one database and into another, in flat memory. Backups, restores and copies all go through here."""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import (
    JSON,
    Column,
    DateTime,
    LargeBinary,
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
from bob.db.engine import Database
from bob.db.session import Session

Row = Sequence[Any]
"""In the order of the table's columns, and as the driver gives them: converting them would double a backup's time."""

BATCH_ROWS = 2000
BATCH_BYTES = 4_000_000


@dataclass(frozen=True)
class Contents:
    revision: str
    last_ids: dict[str, int]
    """The highest id that each table has given out. Its row may be gone."""
    batches: Callable[[Table], AsyncIterator[list[Row]]]


def tables() -> list[Table]:
    """Each comes after those that it refers to."""
    return [table for table in SQLModel.metadata.sorted_tables if not table.info.get("transient")]


def holds(column: Column[Any], *kinds: type) -> bool:
    return isinstance(getattr(column.type, "impl_instance", column.type), kinds)


@asynccontextmanager
async def snapshot(db: Database) -> AsyncIterator[Contents]:
    """The database as it was at one moment. Writers do not wait for it."""
    async with db.read() as session:
        connection = await session.connection()
        await connection.exec_driver_sql("BEGIN" if db.file else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            yield Contents(await revision(session), await _last_ids(connection), lambda t: _batches(connection, t))
        finally:
            if not connection.invalidated:
                await connection.exec_driver_sql("ROLLBACK")


async def revision(session: Session) -> str:
    return str(await (await session.connection()).scalar(text("SELECT version_num FROM alembic_version")))


async def is_empty(session: Session) -> bool:
    connection = await session.connection()
    return not any([await connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in tables()])


async def replace_all(session: Session, contents: Contents, *, skip_ids: int = 0) -> int:
    """Returns the number of rows. No id that either side has given out is given out again, nor the next `skip_ids`."""
    connection = await session.connection()
    own_ids = await _last_ids(connection)
    if connection.dialect.name == "sqlite":
        # With the usual 2 MB, the pages of the indexes would be written out and read back again and again.
        await connection.exec_driver_sql("PRAGMA cache_size = -64000")
    for table in reversed(tables()):
        await connection.execute(table.delete())
    count = sum([await _fill(connection, table, contents.batches(table)) for table in tables()])
    # Last, as PostgreSQL does not roll a sequence back.
    for table in tables():
        if (column := table.autoincrement_column) is not None:
            highest = await connection.scalar(select(func.max(column))) or 0
            last = max(highest, own_ids.get(table.name, 0), contents.last_ids.get(table.name, 0) + skip_ids)
            await _set_last_id(connection, table, column, last)
    return count


async def _batches(connection: AsyncConnection, table: Table) -> AsyncIterator[list[Row]]:
    """By key, as Bob's SQLite driver fetches a result whole. Lengths come first, as one row can hold a file."""
    key = list(table.primary_key)
    lengths = [func.coalesce(func.length(column), 0) for column in table.c if holds(column, String, LargeBinary)]
    sizing = select(sum(lengths, literal(0))).select_from(table).order_by(*key)
    plain = select(*(cast(one, String) if holds(one, JSON) else type_coerce(one, NullType()) for one in table.c))
    rest: list[Any] = []
    while sizes := (await connection.scalars(sizing.where(*rest).limit(BATCH_ROWS))).all():
        for count in _counts(sizes):
            found = await connection.execute(plain.where(*rest).order_by(*key).limit(count))
            rows: list[Row] = [row[:] for row in found.all()]
            [last] = _converted(table, rows[-1:])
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


def _converted(table: Table, batch: Sequence[Row]) -> list[dict[str, Any]]:
    names = table.c.keys()
    rows = [dict(zip(names, row, strict=True)) for row in batch]
    for column in table.c:
        if holds(column, DateTime, JSON):
            name, convert = column.name, _moment if holds(column, DateTime) else from_json
            for row in rows:
                row[name] = row[name] and convert(row[name])
    return rows


def _moment(value: Any) -> datetime:
    """SQLite keeps UTC without saying so."""
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


async def _fill(connection: AsyncConnection, table: Table, batches: AsyncIterator[list[Row]]) -> int:
    inward = [(key.parent.name, key.column) for key in table.foreign_keys if key.column.table is table]
    count, links = 0, []
    async for batch in batches:
        rows = _converted(table, batch)
        # A row may refer to a later one of its own table.
        for name, target in inward:
            for row in rows:
                if row[name] is not None and row[name] > row[target.name]:
                    links.append((target, row[target.name], {name: row[name]}))
                    row[name] = None
        await connection.execute(table.insert(), rows)
        count += len(rows)
    for target, row_id, link in links:
        await connection.execute(table.update().where(target == row_id).values(link))
    return count


async def _last_ids(connection: AsyncConnection) -> dict[str, int]:
    if connection.dialect.name == "sqlite":
        return {row.name: row.seq for row in await connection.execute(text("SELECT name, seq FROM sqlite_sequence"))}
    return {
        table.name: await connection.scalar(select(func.pg_sequence_last_value(_sequence(table, column)))) or 0
        for table in tables()
        if (column := table.autoincrement_column) is not None
    }


async def _set_last_id(connection: AsyncConnection, table: Table, column: Column[int], last: int) -> None:
    if connection.dialect.name != "sqlite":
        await connection.execute(select(func.setval(_sequence(table, column), max(last, 1), bool(last))))
    elif table.dialect_options["sqlite"]["autoincrement"]:
        values = {"name": table.name, "last": last}
        await connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        await connection.execute(text("INSERT INTO sqlite_sequence (name, seq) VALUES (:name, :last)"), values)


def _sequence(table: Table, column: Column[int]) -> Any:
    return func.pg_get_serial_sequence(f'"{table.name}"', column.name)
