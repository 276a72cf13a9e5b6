"""What forgetting and tidying keep. None of it holds anyone's words."""

from datetime import datetime
from typing import Literal

from sqlalchemy import Index
from sqlmodel import Field, col

from bob.db.tables.columns import NEVER_REUSE_IDS, Row, big, json, now, part_of, serial, word
from bob.db.tables.memory import Change

Purpose = Literal["forget", "tidy", "delete", "erase"]
Target = Literal["item", "version", "job", "schedule", "brief", "guidance", "instructions", "earlier"]
Why = Literal["words", "meaning", "repeat", "expired", "chosen", "private"]


class ForgottenTopic(Row, table=True):
    """Nothing that was said up to `ts` and has all these words gets into the scope again."""

    __tablename__ = "fence"
    __table_args__ = (Index("ix_fence_scope", "scope", "ts"),)

    id: int = serial()
    scope: str
    ts: str
    hashes: list[int] = json(list)


class Plan(Row, table=True):
    """A "will go / will stay" preview that waits for its confirmation."""

    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    person_id: str | None = Field(default=None, index=True)
    purpose: Purpose = word()
    at: datetime = now()
    hashes: list[int] = json(list)
    erases: str = ""
    """The id of the person whose data it erases."""


class PlanLine(Row, table=True):
    plan_id: int = part_of("plan", primary_key=True)
    number: int = Field(default=0, primary_key=True)
    target: Target = word()
    target_id: int = big()
    version: int = 0
    """The item's when it was previewed or, for an old version, that version's number."""
    why: Why = word()
    goes: bool
    keeper_id: int = big(default=0)
    keeper_version: int = 0


class Clutter(Row, table=True):
    """A note that tidying found: it repeats `keeper_id` or, with none, has expired."""

    item_id: int = part_of("item", primary_key=True)
    version: int
    keeper_id: int | None = part_of("item", default=None)
    keeper_version: int = 0
    declined: bool = False


class Ruling(Row, table=True):
    """What the chat model said when tidying asked whether a note repeats another or, with none, has expired."""

    item_id: int = part_of("item", primary_key=True)
    keeper_id: int = big(default=0, primary_key=True)
    mark: int = big()
    """A checksum of the notes' versions and the guidance. When it changes, the model is asked again."""
    goes: bool


# With these, a page of the learning log costs the same however rare the outcome or reason that is asked for.
Index("ix_change_outcome", col(Change.scope), col(Change.outcome), col(Change.id))
Index("ix_change_reason", col(Change.reason), col(Change.id))
