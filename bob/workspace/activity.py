"""The activity log: who did what and when, never in their words."""

from enum import StrEnum

from bob.db.session import Session
from bob.db.tables.workspace import Activity


class Event(StrEnum):
    JOB_STARTED = "job.started"
    SETTING_CHANGED = "setting.changed"
    CHANNEL_CHANGED = "channel.changed"
    ANSWER_SHARED = "answer.shared"
    TEAMMATE_CHANGED = "teammate.changed"
    TOOL_USED = "tool.used"
    APPROVAL_GIVEN = "approval.given"
    APPROVAL_DENIED = "approval.denied"
    APPROVAL_EXPIRED = "approval.expired"
    SCHEDULE_CREATED = "schedule.created"
    SCHEDULE_CHANGED = "schedule.changed"
    SCHEDULE_RAN = "schedule.ran"
    LOOKED_AROUND = "look.made"
    OFFER_SENT = "look.offered"
    TOPIC_FORGOTTEN = "memory.forgotten"
    TIDIED = "memory.tidied"
    NOTE_REVEALED = "memory.revealed"
    PERSON_EXPORTED = "person.exported"
    PERSON_ERASED = "person.erased"
    SIGNED_IN = "console.signed_in"
    TOKEN_CREATED = "token.created"
    TOKEN_REVOKED = "token.revoked"
    EXPORTED = "memory.exported"
    IMPORTED = "memory.imported"


def record(session: Session, event: Event, person_id: str | None, channel_id: str = "", detail: str = "") -> None:
    session.append(Activity, event=event.value, person_id=person_id, channel_id=channel_id, detail=detail)
