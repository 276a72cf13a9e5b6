"""What tidying has found. Recording it changes no note."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from zlib import crc32

from sqlalchemy import ColumnElement, Select, and_, bindparam, case, delete, func, update
from sqlmodel import col, select

from bob.db.session import Session, in_batches
from bob.db.tables.memory import Item, Link, Passage, Scope
from bob.db.tables.plans import Clutter, Ruling
from bob.memory import read
from bob.workspace import scopes
from bob.workspace.audience import Audience

_NOTES_AT_ONCE = 5000


class NoteSummary(NamedTuple):
    """What tidying compares. Whole items would take several times as long to read."""

    id: int
    version: int
    text: str
    subject_id: str
    channel_name: str
    teammate_id: int
    staff_only: bool
    in_channels: bool
    locked: bool
    expires_at: datetime | None
    at: datetime

    @property
    def kin(self) -> object:
        """Return a merge must not change who sees a fact, whom or which client it is about, or when it ends."""
        return self.teammate_id, self.staff_only, self.in_channels, self.channel_name, self.subject_id, self.expires_at


async def all_scopes(session: Session) -> list[str]:
    return [key for key in await session.exec(select(Scope.key)) if not scopes.is_history(key)]


_DISPUTED = (
    select(Link.from_id).where(Link.relation == "disputes").union(select(Link.to_id).where(Link.relation == "disputes"))
)
_IS_TIDIED = (
    col(Item.kind) == "note",
    col(Item.status) == "active",
    col(Item.origin) != "system",
    col(Item.category) != "rule",
    col(Item.id).not_in(_DISPUTED),
)
_TEXTS = read.Gated[tuple[int, str, int]](
    lambda gate: (
        select(Item.id, Item.text, case((col(Item.expires_at) <= bindparam("now"), 1), else_=0))
        .where(gate, *_IS_TIDIED, col(Item.id) > bindparam("after"))
        .order_by(col(Item.id))
        .limit(_NOTES_AT_ONCE)
    )
)
_SUMMARIES = read.Gated[Any](
    lambda gate: (
        Select(*(getattr(Item, name) for name in NoteSummary._fields))
        .where(read.by_id(and_(gate, *_IS_TIDIED)))
        .order_by(col(Item.id))
    )
)


async def texts_in(session: Session, scope: str, now: datetime) -> list[tuple[int, str, int]]:
    """Return each note's id, its text and whether it has expired. Rules, system and disputed notes are left out."""
    audience, texts = Audience.of_scopes([scope]), list[tuple[int, str, int]]()
    while batch := await _TEXTS.all(session, audience, now=now, after=texts[-1][0] if texts else 0):
        texts += batch
    return texts


async def summaries(session: Session, scope: str, ids: Collection[int]) -> list[NoteSummary]:
    """Return these notes of a scope, oldest first."""
    audience, notes = Audience.of_scopes([scope]), list[NoteSummary]()
    for batch in in_batches(sorted(ids)):
        notes += map(NoteSummary._make, await _SUMMARIES.all(session, audience, ids=batch))
    return notes


async def newest(session: Session, scope: str, model: str, limit: int) -> list[tuple[NoteSummary, bytes | None]]:
    """Return a scope's newest notes, each with the vector that this embedding model gave it."""
    vector = select(Passage.vector).where(Passage.item_id == Item.id, Passage.model == model).limit(1)
    query: Any = Select(vector.scalar_subquery(), *(getattr(Item, name) for name in NoteSummary._fields))
    query = query.where(read.visible(Audience.of_scopes([scope])), *_IS_TIDIED).order_by(col(Item.id).desc())
    return [(NoteSummary._make(note), stored) for stored, *note in await session.exec(query.limit(limit))]


def mark(notes: Sequence[NoteSummary], guidance: str) -> int:
    return crc32(repr((sorted((note.id, note.version) for note in notes), guidance)).encode())


async def rulings(session: Session, scope: str) -> list[Ruling]:
    query = (
        select(Ruling).join(Item, col(Item.id) == Ruling.item_id).where(Item.scope == scope, Item.status == "active")
    )
    return list(await session.exec(query.order_by(col(Ruling.item_id), col(Ruling.keeper_id))))


async def store_rulings(session: Session, given: Sequence[Ruling]) -> None:
    present = set(await session.exec(select(Item.id).where(col(Item.id).in_([one.item_id for one in given]))))
    for ruling in given:
        if ruling.item_id in present:
            await session.merge(ruling)


async def record(session: Session, scope: str, found: Sequence[Clutter]) -> None:
    """Replace what tidying found in the scope before, remembering what a person has turned down."""
    in_scope = select(Item.id).where(Item.scope == scope)
    earlier = delete(Clutter).where(col(Clutter.item_id).in_(in_scope))
    rows = await session.exec(earlier.returning(col(Clutter.item_id), col(Clutter.version), col(Clutter.declined)))
    declined = {(id_, version) for id_, version, is_declined in rows if is_declined}
    present: set[int | None] = {None}
    for batch in in_batches({id_ for one in found for id_ in (one.item_id, one.keeper_id)}):
        present.update(await session.exec(select(Item.id).where(col(Item.id).in_(batch), Item.scope == scope)))
    for one in found:
        if {one.item_id, one.keeper_id} <= present:
            one.declined = (one.item_id, one.version) in declined
            session.add(one)


async def waiting(session: Session, audience: Audience) -> list[Clutter]:
    return list(await session.exec(select(Clutter).where(_is_open(audience))))


async def count(session: Session, audience: Audience) -> int:
    query = select(func.count()).select_from(Clutter)
    return (await session.exec(query.where(_is_open(audience), ~col(Clutter.declined)))).one()


async def decline(session: Session, item_ids: Collection[int]) -> None:
    for batch in in_batches(item_ids):
        await session.exec(update(Clutter).where(col(Clutter.item_id).in_(batch)).values(declined=True))


def _is_open(audience: Audience) -> ColumnElement[bool]:
    """Return the condition for a find that still holds. As a join, SQLite would start from all of the notes."""
    is_as_found = col(Item.version) == Clutter.version
    holds = and_(is_as_found, col(Item.status) == "active", ~col(Item.locked), read.visible(audience))
    return select(Item.id).where(Item.id == Clutter.item_id, holds).exists()
