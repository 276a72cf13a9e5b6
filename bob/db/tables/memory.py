"""What Bob remembers. Only `bob.memory` queries these tables."""

from datetime import datetime
from typing import Literal

from sqlalchemy import Index, text
from sqlmodel import Field, col

from bob.db.tables.columns import (
    NEVER_REUSE_IDS,
    Row,
    big,
    json,
    now,
    part_of,
    partial_index,
    points_to,
    rule,
    serial,
    word,
)

Kind = Literal["note", "message", "skill", "file"]
Category = Literal["fact", "preference", "lesson", "rule"]
Status = Literal["proposed", "active", "retired"]
Origin = Literal["taught", "picked_up", "imported", "reported", "bob", "system", "history"]
ActorKind = Literal["person", "bob", "curator", "operator", "agent"]
Outcome = Literal[
    "created", "reinforced", "replaced", "merged", "proposed", "conflict", "ignored", "failed",
    "kept", "edited", "restored", "moved", "locked", "unlocked", "retired", "deleted", "undone",
]  # fmt: skip

# Said as an equality, which PostgreSQL expects few rows to meet. With "<> '[]'" it would read the whole table.
IS_LABELLED = """substr(CAST(labels AS TEXT), 2, 1) = '"'"""
IS_GUIDANCE = "(kind = 'skill' OR category <> 'fact')"
HAS_SUBJECT = "subject_id <> ''"
IS_REPLY = "kind = 'message' AND origin = 'bob'"
IS_HISTORY = "origin = 'history'"
IS_CHAT = "kind = 'message' AND origin <> 'history'"


class Scope(Row, table=True):
    key: str = Field(primary_key=True)
    revision: int = 0
    removed_revision: int = 0
    """The revision at which an item last left this scope or stopped being active."""


class Item(Row, table=True):
    __table_args__ = (
        rule("item_kind_is_known", "kind IN ('note', 'message', 'skill', 'file')"),
        rule("item_status_is_known", "status IN ('proposed', 'active', 'retired')"),
        rule("note_fits_a_modal", "kind <> 'note' OR origin = 'system' OR length(text) <= 3000"),
        rule("only_channel_items_are_staff_only", "NOT staff_only OR scope LIKE 'channel:%'"),
        rule("only_private_items_follow_their_owner", "NOT in_channels OR scope LIKE 'private:%'"),
        # A staff-only note has a released twin of its own, or saying a sentence would reveal whether staff had.
        partial_index(
            "active_notes_are_unique", "scope", "teammate_id", "digest", "staff_only", "channel_name", "subject_id",
            where="kind = 'note' AND status = 'active'", unique=True,
        ),
        Index("ix_item_revision", "scope", "revision"),
        Index("ix_item_listing", "scope", "kind", "status", "id"),
        # The console's lists. Each finds a page without reading the rest of a scope.
        Index("ix_item_dated", "scope", "kind", "status", "at", "id"),
        # SQLite stops early in each of several scopes. PostgreSQL cannot, and needs one order across them.
        Index("ix_item_newest", "at", "id", postgresql_where=text("kind = 'note'"), sqlite_where=text("0")),
        Index("ix_item_category", "scope", "kind", "status", "category", "at", "id"),
        partial_index("ix_item_labelled", "scope", "kind", "status", "at", "id", where=IS_LABELLED),
        partial_index("ix_item_system", "scope", "kind", "status", "origin", "at", "id", where="origin = 'system'"),
        # Where nearly all notes are facts, SQLite's statistics say that the index of categories is no use.
        partial_index("ix_item_guidance", "scope", "kind", "status", "category", "at", "id", where=IS_GUIDANCE),
        partial_index("ix_item_replies", "teammate_id", "id", where=IS_REPLY),
        partial_index("ix_item_history", "scope", "thread", "position", where=IS_HISTORY),
        partial_index("ix_item_chats", "stored_at", where=IS_CHAT),
        partial_index("ix_item_subject", "subject_id", "id", where=HAS_SUBJECT),
        partial_index("ix_item_proposed", "scope", "status", "id", where="status = 'proposed'"),
        NEVER_REUSE_IDS,
    )  # fmt: skip

    id: int = serial()
    scope: str = Field(foreign_key="scope.key")
    teammate_id: int = 0
    """Zero for what all teammates share: a NULL would slip past the unique index."""
    kind: Kind = word(default="note")
    category: Category = word(default="fact")
    status: Status = word(default="active")
    origin: Origin = word(default="taught")
    text: str
    digest: str = Field(default="", index=True)
    title: str = ""
    subject: str = ""
    labels: list[str] = json(list)
    ref: str | None = None
    author_id: str | None = Field(default=None, index=True)
    author_name: str = ""
    channel_name: str = ""
    """The public channel that it was said in, which tells one client's "budget" from another's."""
    thread: str = ""
    position: int = big(default=0)
    at: datetime = now()
    """When the present text was said."""
    stored_at: datetime = now()
    expires_at: datetime | None = None
    staff_only: bool = False
    in_channels: bool = False
    locked: bool = False
    version: int = 1
    revision: int = 0
    replaces_id: int | None = points_to("item")
    """The note that this one corrects, once a person keeps this proposal or updates that note for everyone."""
    job_id: int | None = points_to("job")
    """For what Bob wrote: the job that wrote it."""
    subject_id: str = ""
    """The person whom its "I" means, or whom it is known to be about."""
    people: dict[str, str] = json(dict)
    """The present name, by id, of each colleague in it."""
    doubt: str = ""
    """For a proposal: why it is not a note yet, in Bob's fixed words."""
    edition: int = big(default=0)
    """Only its passages of this edition count. A file has others for a moment, while it is being replaced."""


class Version(Row, table=True):
    """Each text that an item has had, the present one included."""

    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    item_id: int = part_of("item")
    number: int
    text: str
    actor_kind: ActorKind = word()
    author_id: str | None = Field(default=None, index=True)
    author_name: str = ""
    reason: Outcome = word()
    at: datetime = now()
    conversation_id: int | None = points_to("conversation")


class Passage(Row, table=True):
    __table_args__ = (NEVER_REUSE_IDS,)

    id: int = serial()
    item_id: int = part_of("item")
    page: int | None = None
    text: str
    model: str | None = Field(default=None, index=True)
    vector: bytes | None = None
    edition: int = big(default=0)


IS_PRESENT = (col(Passage.item_id) == Item.id) & (col(Passage.edition) == Item.edition)
"""Joins an item to its passages."""


class Source(Row, table=True):
    """A message that supports an item. For an import or a command, `channel_id` names that and `ts` is its id."""

    __table_args__ = (
        Index("ix_source_message", "channel_id", "ts", "item_id", unique=True),
        partial_index("ix_source_moved", "moved_from", where="moved_from IS NOT NULL"),
    )

    id: int = serial()
    item_id: int = part_of("item")
    channel_id: str
    thread: str = ""
    ts: str
    author_id: str | None = Field(default=None, index=True)
    version: int = 1
    picked_up: bool = False
    conversation_id: int | None = points_to("conversation")
    quote: str = ""
    """The evidence: the words of the message that bear this version out."""
    kept: bool = False
    """A person's click made it a note, so it no longer follows the message."""
    moved_from: int | None = big(default=None)
    """The note that it first supported, which was then folded into this one. Old buttons still name that note."""


class Use(Row, table=True):
    """An item that went into a job, or into something that Bob derived. Forgetting follows these rows."""

    __table_args__ = (rule("use_has_one_user", "(job_id IS NULL) <> (derived_id IS NULL)"),)

    id: int = serial()
    item_id: int = part_of("item")
    job_id: int | None = part_of("job", default=None)
    derived_id: int | None = part_of("item", default=None)
    inherited: bool = False
    """It came by way of an earlier reply, so the receipt does not count it."""


class Tombstone(Row, table=True):
    """A message or ref that may never be learned, quoted or imported again."""

    channel_id: str = Field(primary_key=True)
    ts: str = Field(primary_key=True)


class Link(Row, table=True):
    from_id: int = part_of("item", primary_key=True)
    to_id: int = part_of("item", primary_key=True)
    relation: Literal["refers", "disputes", "overrules", "corrects", "repeats"] = word(primary_key=True, index=True)
    ts: str = ""
    """For "overrules": the message that did it. A click has none."""
    rests: dict[str, list[tuple[int, int]]] = json(dict)
    """By the id of either note: the spans of its text that hold whichever of the two is right."""
    to_version: int = 0
    """The version that an overruled note was left with, or the one that "corrects" is about."""


class Vote(Row, table=True):
    """A person's approval of one exact text of a rule."""

    item_id: int = part_of("item", primary_key=True)
    person_id: str = Field(primary_key=True)
    version: int


class Blob(Row, table=True):
    """The bytes of a file, or of one file in a skill's folder."""

    item_id: int = part_of("item", primary_key=True)
    path: str = Field(primary_key=True)
    content: bytes


class EarlierFile(Row, table=True):
    """The bytes of a file that was replaced, and the text that was read from them."""

    version_id: int = part_of("version", primary_key=True)
    content: bytes
    text: str


class Change(Row, table=True):
    """One entry of the learning log. It holds no one's words."""

    __table_args__ = (Index("ix_change_listing", "scope", "id"), NEVER_REUSE_IDS)

    id: int = serial()
    at: datetime = now()
    outcome: Outcome = word()
    reason: str = ""
    scope: str
    staff_only: bool = False
    actor_kind: ActorKind = word()
    actor_id: str | None = Field(default=None, index=True)
    channel_id: str = ""
    thread: str = ""
    ts: str = ""
    item_id: int | None = points_to("item")
    conversation_id: int | None = points_to("conversation")


class Installation(Row, table=True):
    """A random name, made at the first export, by which this Bob knows his own items when they come back."""

    name: str = Field(primary_key=True)
    exported_at: datetime | None = None
    """An item stored before this that is missing was deleted. A later one was lost by going back to a backup."""


class ImportedStretch(Row, table=True):
    """Some messages of a Slack export that have been through learning."""

    channel_id: str = Field(primary_key=True)
    first_ts: str = Field(primary_key=True)
    last_ts: str
