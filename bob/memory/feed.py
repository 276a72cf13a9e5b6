"""What the search index reads and writes. Only what `visible_items` returns, and its passages, may be shown."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Executable, bindparam, case, select, update
from sqlmodel import col

from bob.db.engine import Session
from bob.db.tables.memory import Item, Kind, Passage, Scope
from bob.memory import reading
from bob.workspace.audience import Audience


class Revision(NamedTuple):
    latest: int
    removed: int


class Entry(NamedTuple):
    """One passage of an active item."""

    scope: str
    kind: Kind
    teammate_id: int
    staff_only: bool
    in_channels: bool
    item_id: int
    passage_id: int
    text: str
    title: str
    subject: str
    labels: list[str]
    author_name: str
    channel_name: str
    thread: str
    position: int
    at: datetime
    vector: bytes | None


class Text(NamedTuple):
    text: str
    page: int | None
    vector: bytes | None


# These run in every search or for every item, so they are built once.
_WANTED: Any = bindparam("wanted", expanding=True)
_CURRENT_VECTOR = case((col(Passage.model) == bindparam("model"), col(Passage.vector)))
_ALL_REVISIONS = select(col(Scope.key), col(Scope.revision), col(Scope.removed_revision))
_REVISIONS = _ALL_REVISIONS.where(col(Scope.key).in_(_WANTED))
_IDS = select(col(Item.id)).where(col(Item.scope).in_(_WANTED))
_CHANGED = _IDS.where(col(Item.revision) > bindparam("since"))
_ACTIVE = _IDS.where(col(Item.status) == "active")
_FROM_PASSAGE: dict[str, Any] = {
    "item_id": Passage.item_id,
    "passage_id": Passage.id,
    "text": Passage.text,
    "vector": _CURRENT_VECTOR,
}
_ENTRIES = (
    select(*(_FROM_PASSAGE[name] if name in _FROM_PASSAGE else getattr(Item, name) for name in Entry._fields))
    .join_from(Item, Passage)
    # Every job gets the system notes anyway.
    .where(col(Item.id).in_(_WANTED), col(Item.status) == "active", col(Item.origin) != "system")
)
_TEXTS = select(col(Passage.id), col(Passage.text), col(Passage.page), _CURRENT_VECTOR).where(
    col(Passage.id).in_(_WANTED)
)


async def revisions(session: Session, scopes: Collection[str] | None) -> dict[str, Revision]:
    """Of these scopes, or of all. A scope that was never written to is left out."""
    rows = await (_rows(session, _ALL_REVISIONS) if scopes is None else _rows(session, _REVISIONS, wanted=[*scopes]))
    return {key: Revision(latest, removed) for key, latest, removed in rows}


async def changed_ids(session: Session, scopes: Sequence[str], since: int) -> list[int]:
    return [id_ for (id_,) in await _rows(session, _CHANGED, wanted=scopes, since=since)]


async def active_ids(session: Session, scope: str) -> list[int]:
    return [id_ for (id_,) in await _rows(session, _ACTIVE, wanted=[scope])]


async def entries(session: Session, item_ids: Sequence[int], model: str) -> list[Entry]:
    """A vector from another model counts as none."""
    return [Entry(*row) for row in await _rows(session, _ENTRIES, wanted=item_ids, model=model)]


async def texts(session: Session, passage_ids: Sequence[int], model: str) -> dict[int, Text]:
    rows = await _rows(session, _TEXTS, wanted=passage_ids, model=model) if passage_ids else []
    return {id_: Text(*rest) for id_, *rest in rows}


async def visible_items(session: Session, audience: Audience, ids: Sequence[int]) -> dict[int, Item]:
    """Those of the ids that are active and pass the read gate."""
    return {item.id: item for item in await reading.read(session, audience, ids)}


async def store_vectors(session: Session, vectors: Mapping[int, bytes], model: str) -> None:
    """An edit makes a new passage and ids are never reused, so a late vector cannot land on other text."""
    statement = update(Passage).where(col(Passage.id) == bindparam("passage")).values(model=model)
    rows = [{"passage": id_, "vector": vector} for id_, vector in vectors.items()]
    await (await session.connection()).execute(statement, rows)


async def _rows(session: Session, statement: Executable, **values: object) -> Sequence[Any]:
    return (await (await session.connection()).execute(statement, values)).all()
