"""The activity log: who did what and when, never in their words."""

from enum import StrEnum

from bob.db.engine import Session
from bob.db.tables.workspace import Activity


class Event(StrEnum):
    JOB_STARTED = "job.started"
    SETTING_CHANGED = "setting.changed"
    CHANNEL_CHANGED = "channel.changed"
    ANSWER_SHARED = "answer.shared"
    IMPORTED = "memory.imported"


def record(session: Session, event: Event, person_id: str | None, channel_id: str = "", detail: str = "") -> None:
    session.add(Activity(event=event, person_id=person_id, channel_id=channel_id, detail=detail))
