"""What a read or a transaction is given. Beside SQLModel's own methods, it runs statements that were built once."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar, overload

from sqlalchemy import Executable, Table, bindparam, event, inspect, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import NoResultFound
from sqlalchemy.ext.asyncio import AsyncEngine
from sqlalchemy.orm import ClassManager, class_mapper, make_transient_to_detached
from sqlalchemy.orm.attributes import instance_state, set_committed_value
from sqlmodel import SQLModel, select
from sqlmodel.ext.asyncio.session import AsyncSession
from sqlmodel.sql.expression import SelectOfScalar

from bob.db import sqlite_file
from bob.db.compiling import compiled
from bob.db.tables.columns import Row

T = TypeVar("T")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
Read = Coroutine[Any, Any, T]
R = TypeVar("R", bound=Row)

_INSERTED_ONE_BY_ONE = 4


class Session(AsyncSession):
    """`exec` is for a statement that is built on the spot. `all`, `first` and `send` are for a module's constants.

    Either way, an object that was read in a transaction is saved if it is changed.
    """

    def __init__(self, engine: AsyncEngine, file: sqlite_file.Connection | None, *, is_writing: bool) -> None:
        super().__init__(engine, expire_on_commit=False)
        self.backend = engine.dialect.name
        self._file = file
        self._is_writing = is_writing

    @overload
    async def all(self, statement: SelectOfScalar[T], /, **values: Any) -> list[T]: ...
    @overload
    async def all(self, statement: Executable, /, **values: Any) -> list[Any]: ...
    async def all(self, statement: Executable, /, **values: Any) -> list[Any]:
        form = compiled(statement, self.backend)
        rows = [form.converted(row) for row in await self._fetch(*form.bound(values))]
        if table := form.table:
            return [self._object(table, dict(zip(form.names, row, strict=True))) for row in rows]
        return [row[0] for row in rows] if isinstance(statement, SelectOfScalar) else [*map(tuple, rows)]

    @overload
    async def first(self, statement: SelectOfScalar[T], /, **values: Any) -> T | None: ...
    @overload
    async def first(self, statement: Executable, /, **values: Any) -> Any: ...
    async def first(self, statement: Executable, /, **values: Any) -> Any:
        return next(iter(await self.all(statement, **values)), None)

    async def send(self, statement: Executable, *rows: dict[str, Any]) -> None:
        """Run a change once for each row. On SQLite it travels with the next statement, which reports its failure."""
        self._check_writing()
        if not rows:
            return
        form = compiled(statement, self.backend)
        (sql, *_), values = zip(*map(form.bound, rows), strict=True)
        await self.flush_changes()
        if self._file:
            self._file.put_off(sql, values)
        else:
            await (await self.connection()).exec_driver_sql(sql, list(values))

    async def get(self, table: type[R], key: Any) -> R | None:  # type: ignore[override]
        key = key if isinstance(key, tuple) else (key,)
        known = self.identity_map.get((table, key, None))
        if known is not None and not instance_state(known).expired_attributes:
            return known
        return await self.first(_by_key(table), **{f"key{n}": part for n, part in enumerate(key)})  # type: ignore[no-any-return]

    async def get_one(self, table: type[R], key: Any) -> R:  # type: ignore[override]
        if (found := await self.get(table, key)) is None:
            raise NoResultFound(f"No {table.__name__} has that key.")
        return found

    async def insert(self, *objects: Any) -> None:
        """Store new objects, and give each its id."""
        for new in objects if len(objects) <= _INSERTED_ONE_BY_ONE else ():
            [new.id] = await self.first(_insert(self.backend, new.__class__, returning=True), **vars(new))
            make_transient_to_detached(new)
        self.add_all(objects)
        await self.flush_changes()

    async def change(self, row: Row, **values: Any) -> None:
        """As setting its attributes would, but sooner done."""
        new = {f"new_{name}": value for name, value in values.items()}
        await self.send(_update(type(row), *values), new | {"row": vars(row)["id"]})
        for name, value in values.items():
            set_committed_value(row, name, value)

    def append(self, table: type[Row], **row: Any) -> None:
        """Add a row that refers to no other."""
        self._check_writing()
        if self._file:
            sql, values = compiled(_insert(self.backend, table), self.backend).bound(table.with_defaults(row))
            self._file.put_off(sql, [values])
        else:
            self.add(table(**row))

    @overload
    async def together(self, a: Read[A], b: Read[B], /) -> tuple[A, B]: ...
    @overload
    async def together(self, a: Read[A], b: Read[B], c: Read[C], /) -> tuple[A, B, C]: ...
    @overload
    async def together(self, a: Read[A], b: Read[B], c: Read[C], d: Read[D], /) -> tuple[A, B, C, D]: ...
    async def together(self, *reads: Read[Any]) -> tuple[Any, ...]:
        """Reads that use only `all`, `first` and `get`. On SQLite they share their trips to its thread."""
        try:
            await self.flush_changes()
            if not self._file:
                return tuple([await read for read in reads])
            # None may go on after the transaction has ended, so a failure waits for the others.
            results = await asyncio.gather(*reads, return_exceptions=True)
        finally:
            for read in reads:
                read.close()
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return tuple(results)

    async def flush_changes(self) -> None:
        if self._is_writing and (self.new or self.deleted or self.identity_map.check_modified()):
            await self.flush()

    async def release(self) -> None:
        was_writing, self._is_writing = self._is_writing, False
        if self.info.get("is_connected"):
            await self.__aexit__(None, None, None)
        elif was_writing:
            self.sync_session.close()

    def _check_writing(self) -> None:
        """SQLite's connections are shared, so the change would travel with someone else's statement."""
        if not self._is_writing:
            raise AssertionError("A write needs an open transaction.")

    async def _fetch(self, sql: str, values: tuple[Any, ...]) -> Sequence[Any]:
        await self.flush_changes()
        if self._file:
            return (await self._file.run(sql, values)).rows
        return (await (await self.connection()).exec_driver_sql(sql, values)).all()

    def _object(self, table: type[R], values: dict[str, Any]) -> R:
        key_names, manager = _mapping(table)
        key = (table, tuple([values[name] for name in key_names]), None)
        if (found := self.identity_map.get(key)) is not None:
            for name in list(instance_state(found).expired_attributes):
                set_committed_value(found, name, values[name])
            return found
        made: R = manager.new_instance()
        made.__dict__.update(values)
        instance_state(made).key = key
        if self._is_writing:
            self.add(made)
        return made


@event.listens_for(Session.sync_session_class, "after_begin")
def _note_connection(session: Any, *_: object) -> None:
    session.info["is_connected"] = True


def after_commit(session: Session, call: Callable[[], None]) -> None:
    session.info.setdefault("calls", []).append(call)


def announce(session: Session, topic: str) -> None:
    """Call this topic's listeners once the transaction has committed."""
    session.info.setdefault("topics", set()).add(topic)


def upsert(session: Session, table: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
    """An INSERT that takes `on_conflict_…`, which both databases spell alike."""
    return insert_for(session.backend, table)


def insert_for(backend: str, table: Any) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if backend == "sqlite" else postgresql.insert(table)


async def add_rows(
    session: Session, table: type[Row], rows: Sequence[dict[str, Any]], *, unless_there: bool = False
) -> None:
    """Insert without making objects. The database gives each its id."""
    await session.send(_insert(session.backend, table, unless_there=unless_there), *map(table.with_defaults, rows))


def in_batches(values: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Both databases limit how many values one statement can hold."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


@cache
def _mapping(table: type[Row]) -> tuple[list[str], ClassManager[Any]]:
    mapper = class_mapper(table)
    return [column.name for column in mapper.primary_key], mapper.class_manager


@cache
def _insert(backend: str, model: Any, *, unless_there: bool = False, returning: bool = False) -> Executable:
    table: Table = model.__table__
    names = [column.name for column in table.columns if column is not table.autoincrement_column]
    statement = insert_for(backend, table).inline().values({name: bindparam(name) for name in names})
    statement = statement.on_conflict_do_nothing() if unless_there else statement
    return statement.returning(table.c.id) if returning else statement


@cache
def _update(model: Any, *names: str) -> Executable:
    return update(model).where(model.id == bindparam("row")).values({name: bindparam(f"new_{name}") for name in names})


@cache
def _by_key(table: Any) -> Executable:
    return select(table).where(*(column == bindparam(f"key{n}") for n, column in enumerate(inspect(table).primary_key)))
