"""People, channels, and what admins set and audit."""

from datetime import datetime
from typing import Any, Literal

from sqlalchemy import JSON, Index
from sqlmodel import Field

from bob.db.tables.columns import NEVER_REUSE_IDS, Row, json, now, partial_index, serial, word
from bob.ports import ChannelKind

Mode = Literal["full", "read-only", "off", "incognito"]
NOT_STAFF = "NOT is_staff"


class Person(Row, table=True):
    id: str = Field(primary_key=True)
    name: str = ""
    timezone: str = "UTC"
    is_admin: bool = False
    is_outsider: bool = True
    is_bot: bool = False
    is_deactivated: bool = False
    checked_at: datetime | None = None
    channels_checked_at: datetime | None = None
    mode: Mode = word(default="full")
    mode_from: str = ""
    """The timestamp at which they chose that mode."""
    fresh_from: str = ""
    """The timestamp of their last `/bob new`: their DM is not read further back."""

    @property
    def is_member(self) -> bool:
        return not (self.is_outsider or self.is_bot or self.is_deactivated)

    @property
    def uses_memory(self) -> bool:
        """Return whether Bob may read his memory when he answers them."""
        return self.mode in ("full", "read-only")


class Channel(Row, table=True):
    id: str = Field(primary_key=True)
    name: str = ""
    kind: ChannelKind = word(default="unknown")
    is_external: bool = False
    has_bob: bool = True
    checked_at: datetime | None = None
    trusted: list[str] = json(list)
    """The outsiders whom an admin vouched for."""
    keeps_own_notes: bool = False
    sealed: bool = False

    @property
    def public_name(self) -> str:
        """Return the channel's name if it is public. Any other channel's name is itself private."""
        return self.name if self.kind == "public" else ""


class Membership(Row, table=True):
    """Someone who left keeps their row, so that a list fetched before they left cannot bring them back."""

    __table_args__ = (partial_index("ix_membership_not_staff", "channel_id", "person_id", where=NOT_STAFF),)

    channel_id: str = Field(primary_key=True)
    person_id: str = Field(primary_key=True, index=True)
    present: bool = True
    is_staff: bool = False
    """Copied from the person, so that a channel's few outsiders are found without going through its thousands."""
    known_at: datetime = now()


class Setting(Row, table=True):
    name: str = Field(primary_key=True)
    value: Any = Field(sa_type=JSON)


class Activity(Row, table=True):
    """Who did what and when. It holds no one's words, and outlives the jobs and items that it names."""

    __table_args__ = (
        Index("ix_activity_event", "event", "id"),
        Index("ix_activity_person", "person_id", "id"),
        Index("ix_activity_person_event", "person_id", "event", "id"),
        NEVER_REUSE_IDS,
    )

    id: int = serial()
    at: datetime = now()
    event: str
    person_id: str | None = None
    channel_id: str = ""
    detail: str = ""


class Usage(Row, table=True):
    __table_args__ = (Index("ix_usage_sums", "at", "kind", "person_id", "input_tokens", "output_tokens"),)

    id: int = serial()
    at: datetime = now()
    kind: Literal["job", "learning", "look"] = word()
    person_id: str | None = Field(default=None, index=True)
    input_tokens: int
    output_tokens: int
