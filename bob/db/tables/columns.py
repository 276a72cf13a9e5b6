"""Column shapes that the tables share."""

from functools import cache
from typing import Any

from sqlalchemy import JSON, BigInteger, CheckConstraint, Index, Integer, String, text
from sqlmodel import Field, SQLModel

from bob import clock

SQLModel.metadata.naming_convention = {
    "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    "uq": "uq_%(table_name)s_%(column_0_N_name)s",
    "fk": "fk_%(table_name)s_%(column_0_name)s",
    "pk": "pk_%(table_name)s",
}

# Without AUTOINCREMENT, SQLite gives a deleted row's id to the next row, and an old button would hit it.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}

_ID: Any = BigInteger().with_variant(Integer(), "sqlite")


class Row(SQLModel):
    # Rows are not validated, so building each table's validator would only slow the start.
    model_config = {"defer_build": True}

    def __init__(self, **values: Any) -> None:
        # SQLModel's own sets each field through two layers of hooks, which takes longer than storing the row.
        self.__dict__.update(self.with_defaults(values))

    @classmethod
    def with_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        fixed, made = _defaults(cls)
        return fixed | {name: make() for name, make in made.items() if name not in values} | values


@cache
def _defaults(table: type[Row]) -> tuple[dict[str, Any], dict[str, Any]]:
    fields = table.model_fields
    made = {name: field.default_factory for name, field in fields.items() if field.default_factory}
    fixed = {name: None if field.is_required() else field.default for name, field in fields.items() if name not in made}
    return fixed, made


def serial() -> Any:
    return Field(default=None, primary_key=True, sa_type=_ID)


def part_of(table: str, **options: Any) -> Any:
    """Declare a reference to a row that this one is deleted with."""
    return Field(foreign_key=f"{table}.id", ondelete="CASCADE", index=True, sa_type=_ID, **options)


def points_to(table: str) -> Any:
    """Declare a reference to a row that this one outlives."""
    return Field(default=None, foreign_key=f"{table}.id", ondelete="SET NULL", index=True, sa_type=_ID)


def big(**options: Any) -> Any:
    return Field(sa_type=_ID, **options)


def word(**options: Any) -> Any:
    """Declare a column that holds one of a closed set of values."""
    return Field(sa_type=String, **options)


def json(factory: Any) -> Any:
    return Field(default_factory=factory, sa_type=JSON)


def now(**options: Any) -> Any:
    return Field(default_factory=clock.now, **options)


def rule(name: str, condition: str) -> CheckConstraint:
    return CheckConstraint(condition, name=name)


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))
