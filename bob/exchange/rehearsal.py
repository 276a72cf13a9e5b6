"""A throwaway copy of the database. A dry run is the real import into it, so the two cannot disagree."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, create_engine, literal, tuple_
from sqlmodel import SQLModel

from bob.config import Config
from bob.db.engine import Database, open_database

# The largest tables, and no import's result depends on them.
_NOT_NEEDED = ("passage", "change", "activity", "step", "work")
_ROWS_AT_ONCE = 2000
_BLOBS_AT_ONCE = 10


@asynccontextmanager
async def copy_of(config: Config) -> AsyncIterator[Database]:
    with TemporaryDirectory(prefix="bob-dry-run-") as folder:
        scratch = config.model_copy(update={"data_dir": Path(folder), "database_url": None})
        async with open_database(scratch) as copy:
            if (file := Database(config).file) is None or file.exists():
                async with open_database(config) as real:
                    await _fill(real, copy)
            yield copy


async def _fill(real: Database, copy: Database) -> None:
    # This connection checks no foreign keys, as Bob may be writing while the tables are read one by one.
    engine = create_engine(copy.url.set(drivername="sqlite"), hide_parameters=True)
    try:
        with engine.begin() as target:
            for table in SQLModel.metadata.tables.values():
                if table.name not in _NOT_NEEDED:
                    await _copy_rows(real, target, table)
    finally:
        engine.dispose()


async def _copy_rows(real: Database, target: Connection, table: Table) -> None:
    key = [*table.primary_key]
    query = first = table.select().order_by(*key).limit(_BLOBS_AT_ONCE if table.name == "blob" else _ROWS_AT_ONCE)
    while True:
        async with real.read() as session:
            rows = [dict(row) for row in (await (await session.connection()).execute(query)).mappings()]
        if not rows:
            return
        target.execute(table.insert().prefix_with("OR IGNORE"), rows)
        query = first.where(tuple_(*key) > tuple_(*(literal(rows[-1][one.name], one.type) for one in key)))
