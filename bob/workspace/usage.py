"""Counts the model's tokens."""

from typing import Literal

from bob.db.engine import Session
from bob.db.tables.workspace import Usage


def record(
    session: Session, kind: Literal["job", "learning", "look"], person_id: str | None, spent_in: int, spent_out: int
) -> None:
    if spent_in or spent_out:
        session.add(Usage(kind=kind, person_id=person_id, input_tokens=spent_in, output_tokens=spent_out))
