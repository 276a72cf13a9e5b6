"""Fills an empty table with many rows, as quickly as each database allows."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import Any

from pydantic_core import from_json
from sqlalchemy import JSON, Boolean, Column, DateTime, Table, text
from sqlalchemy.exc import DBAPIError, IntegrityError
from sqlalchemy.ext.asyncio import AsyncConnection

from bob.db.session import in_batches

_ROWS_A_STATEMENT = 500

# Each gives the statements that drop and make again a table's indexes and, on PostgreSQL, its foreign keys.
_INDEXES = {
    "sqlite": text("""
        SELECT 'DROP INDEX "' || name || '"', sql FROM sqlite_master
        WHERE type = 'index' AND tbl_name = :table AND sql IS NOT NULL ORDER BY rowid
    """),
    "postgresql": text("""
        SELECT format('DROP INDEX %s', indexrelid::regclass), pg_get_indexdef(indexrelid) FROM pg_index
        WHERE indrelid = to_regclass(quote_ident(:table)) AND indexrelid NOT IN (SELECT conindid FROM pg_constraint)
        UNION ALL
        SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname),
            format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid))
        FROM pg_constraint WHERE conrelid = to_regclass(quote_ident(:table)) AND contype = 'f'
    """),
}


def holds(column: Column[Any], *kinds: type) -> bool:
    return isinstance(getattr(column.type, "impl_instance", column.type), kinds)


def to_datetime(value: Any) -> datetime:
    """Return a time from either database or from a backup. SQLite keeps UTC without saying so."""
    moment = value if isinstance(value, datetime) else datetime.fromisoformat(value)
    return moment.astimezone(UTC) if moment.tzinfo else datetime.combine(moment, moment.time(), UTC)


@asynccontextmanager
async def without_indexes(connection: AsyncConnection, table: Table) -> AsyncIterator[None]:
    """Build a table's indexes once at the end, instead of row by row. On failure the rollback brings them back."""
    statements = (await connection.execute(_INDEXES[connection.dialect.name], {"table": table.name})).all()
    for drop, _ in statements:
        await connection.exec_driver_sql(drop)
    yield
    for _, create in statements:
        await connection.exec_driver_sql(create)


def insert(
    connection: AsyncConnection, table: Table, columns: dict[str, Sequence[Any]]
) -> Callable[[], Awaitable[None]]:
    """Return a call that inserts these rows. They come by column, with values as either driver or a backup has them."""
    is_sqlite = connection.dialect.name == "sqlite"
    # sqlite3 is slow to bind None, so a column that holds nothing else is not bound.
    empty = {name for name, values in columns.items() if is_sqlite and values.count(None) == len(values)}
    filled = (_converted(table.c[name], values, is_sqlite) for name, values in columns.items() if name not in empty)
    rows = list(zip(*filled, strict=True))
    if not is_sqlite:
        return partial(_copy, connection, table, list(columns), rows)
    quote = connection.dialect.identifier_preparer.quote
    start = f"INSERT INTO {quote(table.name)} ({', '.join(map(quote, columns))}) VALUES "
    marks = f"({', '.join('NULL' if name in empty else '?' for name in columns)})"
    whole = len(rows) - len(rows) % _ROWS_A_STATEMENT
    groups = [[*chain.from_iterable(group)] for group in in_batches(rows[:whole], _ROWS_A_STATEMENT)]

    async def run() -> None:
        driver: Any = (await connection.get_raw_connection()).driver_connection
        # Python's lock is free while a statement runs, so with many rows in each the next batch is read meanwhile.
        for count, values in ((_ROWS_A_STATEMENT, groups), (1, rows[whole:])):
            if values:
                await driver.executemany(start + ", ".join([marks] * count), values)

    return run


async def _copy(connection: AsyncConnection, table: Table, names: list[str], rows: list[tuple[Any, ...]]) -> None:
    """Run PostgreSQL's COPY, and raise what SQLAlchemy would for an INSERT."""
    import asyncpg

    driver: Any = (await connection.get_raw_connection()).driver_connection
    try:
        await driver.copy_records_to_table(table.name, records=rows, columns=names)
    except asyncpg.IntegrityConstraintViolationError as error:
        raise IntegrityError(None, None, error) from None
    except (TypeError, ValueError, OverflowError):
        raise DBAPIError(None, None, asyncpg.DataError("A value does not fit its column.")) from None
    except (asyncpg.PostgresError, asyncpg.InterfaceError, OSError) as error:
        raise DBAPIError(None, None, error) from None


def _converted(column: Column[Any], values: Sequence[Any], is_sqlite: bool) -> Iterable[Any]:
    """Return a column's values as the driver takes them. Each distinct value is converted once."""
    convert: Callable[[Any], Any]
    if holds(column, DateTime):
        convert = _sqlite_time if is_sqlite else to_datetime
    elif holds(column, Boolean):
        convert = ({0: 0, 1: 1} if is_sqlite else {0: False, 1: True}).get
    elif holds(column, JSON):
        convert = _checked_json
    else:
        return values
    return map({value: convert(value) for value in set(values) - {None}}.get, values)


def _sqlite_time(value: Any) -> str:
    """Return a time in the form that SQLAlchemy stores."""
    if isinstance(value, str) and len(value) == 26 and value[10] == " " and not datetime.fromisoformat(value).tzinfo:
        return value
    return to_datetime(value).isoformat(" ", "microseconds")[:26]


def _checked_json(value: str) -> str:
    from_json(value)
    return value
