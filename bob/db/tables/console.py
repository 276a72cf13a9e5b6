"""Who may open the console, and what its lists need."""

from datetime import datetime
from typing import Literal

from sqlalchemy import Index
from sqlmodel import Field, col

from bob.db.tables.columns import Row, word
from bob.db.tables.work import Job

PassKind = Literal["link", "session"]


class ConsolePass(Row, table=True):
    """A one-time link or a session. Only the hash of its secret is kept, so a backup signs nobody in."""

    digest: str = Field(primary_key=True)
    kind: PassKind = word()
    person_id: str = Field(index=True)
    expires_at: datetime = Field(index=True)


Index("ix_job_listing", col(Job.channel_id), col(Job.is_private), col(Job.id))
