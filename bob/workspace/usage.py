"""Counts the model's tokens."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

from sqlalchemy import bindparam, func, literal_column
from sqlalchemy import select as select_columns
from sqlmodel import col, select

from bob import clock
from bob.db import cache
from bob.db.session import Session
from bob.db.tables.workspace import Usage
from bob.workspace.settings import Settings

_SPENT = select(func.sum(col(Usage.input_tokens) + col(Usage.output_tokens))).where(
    col(Usage.at) >= bindparam("start"), col(Usage.at) < bindparam("end")
)


@dataclass(frozen=True)
class Total:
    day: date
    person_id: str | None
    kind: str
    input_tokens: int
    output_tokens: int


def record(
    session: Session, kind: Literal["job", "learning", "look"], person_id: str | None, spent_in: int, spent_out: int
) -> None:
    if spent_in or spent_out:
        session.append(Usage, kind=kind, person_id=person_id, input_tokens=spent_in, output_tokens=spent_out)


async def totals(session: Session, since: datetime) -> list[Total]:
    """Return the tokens used by day (in UTC), person and kind, oldest first."""
    is_postgres = session.get_bind().dialect.name == "postgresql"
    day = func.date(func.timezone(literal_column("'UTC'"), Usage.at) if is_postgres else Usage.at)
    groups = (day, col(Usage.person_id), col(Usage.kind))
    query = select_columns(*groups, func.sum(Usage.input_tokens), func.sum(Usage.output_tokens))
    query = query.where(col(Usage.at) >= since).group_by(*groups).order_by(*groups)
    rows = await (await session.connection()).execute(query)
    return [Total(date.fromisoformat(str(on)), who, kind, read, written) for on, who, kind, read, written in rows]


async def spent_this_month(session: Session) -> int:
    """Count the tokens used in this calendar month, in UTC."""
    hour = clock.now().replace(minute=0, second=0, microsecond=0)
    month = hour.replace(day=1, hour=0)
    # No more rows can come for that time, even from a Bob whose clock is behind, so it is summed once an hour.
    settled = max(hour - timedelta(hours=1), month)
    earlier = await (await cache.reads_of(session, "usage")).get(_spent_between, month, settled)
    return earlier + await _spent_between(session, settled, month + timedelta(days=32))


async def _spent_between(session: Session, start: datetime, end: datetime) -> int:
    return int(await session.first(_SPENT, start=start, end=end) or 0)


async def is_budget_spent(session: Session, settings: Settings) -> bool:
    budget = settings.monthly_token_budget
    return budget is not None and await spent_this_month(session) >= budget
