"""SQLModel's session, with quicker methods for statements that are built once."""

import asyncio
import sqlite3
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar, overload

import aiosqlite
from sqlalchemy import URL, Executable, Table, bindparam, inspect, update
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import NoResultFound
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine
from sqlalchemy.orm import class_mapper, make_transient_to_detached
from sqlalchemy.orm.attributes import instance_state, set_committed_value
from sqlmodel import SQLModel, select
from sqlmodel.ext.asyncio.session import AsyncSession
from sqlmodel.sql.expression import SelectOfScalar

from bob.db import changes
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

    def __init__(
        self, bind: AsyncEngine | AsyncConnection, driver: aiosqlite.Connection | None, *, is_writing: bool
    ) -> None:
        super().__init__(bind, expire_on_commit=False)
        self.backend = bind.dialect.name
        self._driver = driver
        self._is_writing = is_writing
        self._appended: list[Row] = []

    @overload
    async def all(self, statement: SelectOfScalar[T], /, **values: Any) -> list[T]: ...
    @overload
    async def all(self, statement: Executable, /, **values: Any) -> list[Any]: ...
    async def all(self, statement: Executable, /, **values: Any) -> list[Any]:
        form = compiled(statement, self.backend)
        changes.notice(statement)
        rows = [form.convert(row) for row in await self._run(*form.bind(values))]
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
        """Run a change once for each row of parameters."""
        self._check_writing()
        if rows:
            changes.notice(statement)
            (sql, *_), values = zip(*map(compiled(statement, self.backend).bind, rows), strict=True)
            await self._run(sql, list(values))

    async def get(self, table: type[R], key: Any) -> R | None:  # type: ignore[override]
        key = key if isinstance(key, tuple) else (key,)
        known = self._known(table, *key)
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
        """Update a row and its object, without the cost of a flush."""
        new = {f"new_{name}": value for name, value in values.items()}
        await self.send(_update(type(row), *values), new | {"row": vars(row)["id"]})
        for name, value in values.items():
            set_committed_value(row, name, value)

    def append(self, table: type[Row], **row: Any) -> None:
        """Add a row that refers to no other. It is inserted before the next statement."""
        self._check_writing()
        self.add(new := table(**row))
        self._appended.append(new)

    @overload
    async def together(self, a: Read[A], b: Read[B], /) -> tuple[A, B]: ...
    @overload
    async def together(self, a: Read[A], b: Read[B], c: Read[C], /) -> tuple[A, B, C]: ...
    @overload
    async def together(self, a: Read[A], b: Read[B], c: Read[C], d: Read[D], /) -> tuple[A, B, C, D]: ...
    async def together(self, *reads: Read[Any]) -> tuple[Any, ...]:
        """Run reads that use only `all`, `first` and `get`. On SQLite they are queued all at once."""
        try:
            await self.flush_changes()
            if not self._driver:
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
        """Like `flush`, but quicker where there is little or nothing to write."""
        if appended := [row for row in self._appended if row in self.new]:
            self._appended = []
            for row in appended:
                self.expunge(row)
            for row in appended:
                await self.send(_insert(self.backend, type(row)), vars(row))
        if self._is_writing and (self.new or self.deleted or self.identity_map.check_modified()):
            await self.flush()

    async def release(self) -> None:
        """Close the session, and refuse any later write."""
        self._is_writing = False
        if self.in_transaction():
            await self.__aexit__(None, None, None)
        else:
            self.expunge_all()

    def _check_writing(self) -> None:
        # SQLite's connections are shared, so the change would join someone else's transaction.
        if not self._is_writing:
            raise AssertionError("A write needs an open transaction.")

    async def _run(self, sql: str, values: tuple[Any, ...] | list[tuple[Any, ...]]) -> Iterable[Any]:
        """Run SQL and return its rows. Given a list of parameters, run it for each and return none."""
        await self.flush_changes()
        if not self._driver:
            result = await (await self.connection()).exec_driver_sql(sql, values)
            return result.all() if result.returns_rows else ()
        try:
            if isinstance(values, tuple):
                return await self._driver.execute_fetchall(sql, values)
            await self._driver.executemany(sql, values)
            return ()
        except sqlite3.Error as error:
            self.info["failure"] = error
            raise

    def _known(self, table: type[R], *key: Any) -> R | None:
        return self.identity_map.get(self.identity_key(table, key))

    def _object(self, table: type[R], values: dict[str, Any]) -> R:
        """Return the session's own object for this row, or else a new one."""
        if self.identity_map and (found := self._known(table, *(values[name] for name in _key_names(table)))):
            for name in list(instance_state(found).expired_attributes):
                set_committed_value(found, name, values[name])
            return found
        make_transient_to_detached(made := table(**values))
        if self._is_writing:
            self.add(made)
        return made


def create_engine(url: URL, **driver_options: Any) -> AsyncEngine:
    # Without `hide_parameters`, an error would log the text of a note.
    return create_async_engine(url, connect_args=driver_options, hide_parameters=True, pool_size=10, pool_use_lifo=True)


def after_commit(session: Session, call: Callable[[], None]) -> None:
    session.info.setdefault("calls", []).append(call)


def announce(session: Session, topic: str) -> None:
    """Call this topic's listeners once the transaction has committed."""
    session.info.setdefault("topics", set()).add(topic)


def upsert(session: Session, table: type[SQLModel]) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT that takes `on_conflict_…`, which both databases spell alike."""
    return insert_for(session.backend, table)


def insert_for(backend: str, table: Any) -> sqlite.Insert | postgresql.Insert:
    return sqlite.insert(table) if backend == "sqlite" else postgresql.insert(table)


async def add_rows(
    session: Session, table: type[Row], rows: Sequence[dict[str, Any]], *, unless_there: bool = False
) -> None:
    """Insert without making objects. The database gives each its id."""
    await session.send(_insert(session.backend, table, unless_there=unless_there), *map(table.with_defaults, rows))


def in_batches(values: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Split values into lists, as both databases limit how many one statement can hold."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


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
def _key_names(table: Any) -> list[str]:
    return [column.name for column in class_mapper(table).primary_key]


@cache
def _by_key(table: Any) -> Executable:
    return select(table).where(*(column == bindparam(f"key{n}") for n, column in enumerate(inspect(table).primary_key)))
