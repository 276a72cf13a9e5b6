"""Personal tokens, with which a person's other assistants reach Bob."""

from datetime import datetime
from typing import Literal

from sqlmodel import Field

from bob.db.tables.columns import NEVER_REUSE_IDS, Row, now, serial, word

Purpose = Literal["claude", "codex", "cursor", "cli", "other"]


class PersonalToken(Row, table=True):
    """Only the hash of its secret is kept, so a backup lets nobody in."""

    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    digest: str = Field(unique=True)
    person_id: str = Field(index=True)
    purpose: Purpose = word()
    created_at: datetime = now()
    used_at: datetime | None = None
