"""Turns a statement that is built once into SQL, and converts its values and rows as SQLAlchemy would.

SQLAlchemy takes ten times as long to run a small statement as the database does, and a reply waits for some thirty.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from sqlalchemy import Dialect, Select, make_url
from sqlalchemy.sql.compiler import SQLCompiler

from bob.db.tables.columns import Row

DRIVERS = {"sqlite": "sqlite+aiosqlite", "postgresql": "postgresql+asyncpg"}
_LONGEST_PADDED = 2048

_Convert = Callable[[Any], Any]


@dataclass(frozen=True)
class _Variant:
    sql: str
    slots: Sequence[tuple[str, _Convert | None]]


class Compiled:
    def __init__(self, statement: Any, dialect: Dialect) -> None:
        self._compiled: SQLCompiler = statement.compile(dialect=dialect)
        self._dialect = dialect
        self._binds = {name: bind for bind, name in self._compiled.bind_names.items()}
        self._fixed = {name: bind.effective_value for name, bind in self._binds.items() if not bind.required}
        self._lists = [name for name, bind in self._binds.items() if bind.expanding]
        self._variant = lru_cache(64)(self._expand)

        is_select = isinstance(statement, Select)
        columns = list(statement.selected_columns if is_select else statement.exported_columns)
        converters = (column.type.dialect_impl(dialect).result_processor(dialect, None) for column in columns)
        self._converters = [(position, convert) for position, convert in enumerate(converters) if convert]
        first = (statement.column_descriptions if is_select else statement.returning_column_descriptions)[:1]
        self.table: type[Row] | None = first[0]["expr"] if first and isinstance(first[0]["expr"], type) else None
        """Set if each row is a whole row of this table."""
        self.names = [column.key for column in columns]

    def bound(self, values: Mapping[str, Any]) -> tuple[str, tuple[Any, ...]]:
        flat = {**self._fixed, **values}
        lengths = []
        for name in self._lists:
            members = _padded(flat[name])
            lengths.append(len(members))
            flat |= zip(_numbered(name, len(members)), members, strict=True)
        variant = self._variant(tuple(lengths))
        return variant.sql, tuple([convert(flat[name]) if convert else flat[name] for name, convert in variant.slots])

    def converted(self, row: Iterable[Any]) -> list[Any]:
        values = list(row)
        for position, convert in self._converters:
            values[position] = convert(values[position])
        return values

    def _expand(self, lengths: tuple[int, ...]) -> _Variant:
        shapes = {name: [None] * length for name, length in zip(self._lists, lengths, strict=True)}
        state = self._compiled.construct_expanded_state(dict.fromkeys(self._binds) | shapes)
        origins = {member: name for name, members in state.parameter_expansion.items() for member in members}
        types = {name: self._binds[origins.get(name, name)].type for name in state.positiontup or ()}
        converters = {
            name: its.dialect_impl(self._dialect).bind_processor(self._dialect) for name, its in types.items()
        }
        return _Variant(state.statement, [(name, converters[name]) for name in state.positiontup or ()])


@lru_cache(1024)
def compiled(statement: Any, backend: str) -> Compiled:
    return Compiled(statement, _dialect(backend))


@cache
def _dialect(backend: str) -> Dialect:
    return make_url(f"{DRIVERS[backend]}://").get_dialect()()


def _padded(members: Iterable[Any]) -> list[Any]:
    """Each length of an IN list is SQL of its own, so the last member is repeated up to a power of two."""
    listed = list(members)
    if 2 < len(listed) < _LONGEST_PADDED:
        listed += listed[-1:] * (2 ** (len(listed) - 1).bit_length() - len(listed))
    return listed


@lru_cache(256)
def _numbered(name: str, count: int) -> list[str]:
    return [f"{name}_{number}" for number in range(1, count + 1)]
