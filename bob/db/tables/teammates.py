"""The teammates that members add beside Bob, where they work, and their mail."""

from datetime import datetime
from typing import Literal

from sqlmodel import Field

from bob.db.tables.columns import NEVER_REUSE_IDS, Row, big, json, now, part_of, partial_index, points_to, serial, word

Learning = Literal["auto", "ask", "off"]


class Teammate(Row, table=True):
    """Bob has the id zero and no row."""

    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    name: str
    icon: str = ""
    """The name of a Slack emoji."""
    brief: str = ""
    model: str = ""
    memory_budget: int | None = None
    learning: Learning = word(default="auto")
    archived: bool = False
    version: int = 1
    created_by: str | None = None


class EarlierText(Row, table=True):
    """A teammate's brief, or the guidance in a setting, as it was before someone replaced it."""

    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    teammate_id: int | None = part_of("teammate", default=None)
    setting: str = ""
    text: str
    replaced_by: str | None = None
    at: datetime = now()


class Seat(Row, table=True):
    """One of a channel's teammates."""

    __table_args__ = (partial_index("one_default_a_channel", "channel_id", where="is_default", unique=True),)

    channel_id: str = Field(primary_key=True)
    teammate_id: int = part_of("teammate", primary_key=True)
    is_default: bool = False


class Handover(Row, table=True):
    """From this message on, the conversation is with this teammate."""

    conversation_id: int = part_of("conversation", primary_key=True)
    ts: str = Field(primary_key=True)
    teammate_id: int = big()


class Mail(Row, table=True):
    """Its words are a hidden item that the job wrote, so they go whenever a stored reply would."""

    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    job_id: int = part_of("job")
    item_id: int | None = points_to("item")
    teammate_id: int = big()
    """Whom it is for."""
    named_channels: list[str] = json(list)
    """Those whose items the sender could use."""
    read_channels: list[str] = json(list)
    is_to_keep: bool = False
    """The sender suggests it as a note."""
    is_held: bool = Field(default=False, index=True)
