"""What Bob does beyond answering: jobs that wait for approval, and schedules."""

from sqlmodel import Field, SQLModel

from bob.db.tables.columns import NEVER_REUSE_IDS, part_of, serial


class PausedRun(SQLModel, table=True):
    """All the words of a job that waits. Withdrawing the job deletes this row, which cancels it."""

    job_id: int = part_of("job", primary_key=True)
    saved: str


class Schedule(SQLModel, table=True):
    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    owner_id: str = Field(index=True)
    channel_id: str
    text: str
