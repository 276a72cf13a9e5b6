"""Counts the model's tokens."""

from typing import Literal

from sqlalchemy import func
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Session
from bob.db.tables.workspace import Usage
from bob.workspace.settings import Settings


def record(
    session: Session, kind: Literal["job", "learning", "look"], person_id: str | None, spent_in: int, spent_out: int
) -> None:
    if spent_in or spent_out:
        session.add(Usage(kind=kind, person_id=person_id, input_tokens=spent_in, output_tokens=spent_out))


async def is_budget_spent(session: Session, settings: Settings) -> bool:
    """For this calendar month, in UTC."""
    if settings.monthly_token_budget is None:
        return False
    month = clock.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    spent = select(func.sum(col(Usage.input_tokens) + col(Usage.output_tokens))).where(Usage.at >= month)
    return ((await session.exec(spent)).one() or 0) >= settings.monthly_token_budget
