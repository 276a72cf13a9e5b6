"""What the search index reads and writes. An item may be shown only once it has passed the read gate."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Executable, bindparam, case, func, select, union_all, update
from sqlmodel import col

from bob.db.session import Session, in_batches
from bob.db.tables.memory import IS_PRESENT, Item, Kind, Passage, Scope


class Revision(NamedTuple):
    latest: int
    removed: int


class IndexedPassage(NamedTuple):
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
    people: dict[str, str]
    author_name: str
    channel_name: str
    thread: str
    position: int
    at: datetime
    origin: str
    vector: bytes | None


class PassageText(NamedTuple):
    text: str
    page: int | None
    vector: bytes | None


# These run in every search or for every item, so they are built once.
_WANTED: Any = bindparam("wanted", expanding=True)
_CURRENT_VECTOR = case((col(Passage.model) == bindparam("model"), col(Passage.vector)))
_ALL_REVISIONS = select(col(Scope.key), col(Scope.revision), col(Scope.removed_revision))
_REVISIONS = _ALL_REVISIONS.where(col(Scope.key).in_(_WANTED))
_IDS = select(col(Item.id)).where(col(Item.scope).in_(_WANTED), col(Item.kind).in_(bindparam("kinds", expanding=True)))
# The expression keeps SQLite to the index of revisions, and off those that begin with the scope and the kind.
_CHANGED = select(col(Item.id)).where(
    col(Item.scope).in_(_WANTED),
    col(Item.revision) > bindparam("since"),
    col(Item.kind).concat("").in_(bindparam("kinds", expanding=True)),
)
# Without the order, PostgreSQL hopes for an early match and reads the whole table when there is none.
_ANY_CHANGED = _CHANGED.order_by(col(Item.revision)).limit(1)
_ACTIVE = _IDS.where(col(Item.status) == "active")
_FROM_PASSAGE: dict[str, Any] = {
    "item_id": Passage.item_id,
    "passage_id": Passage.id,
    "text": Passage.text,
    "vector": _CURRENT_VECTOR,
}
_ENTRIES = (
    select(*(_FROM_PASSAGE[name] if name in _FROM_PASSAGE else getattr(Item, name) for name in IndexedPassage._fields))
    .join_from(Item, Passage, IS_PRESENT)
    # Every job gets the system notes anyway.
    .where(col(Item.id).in_(_WANTED), col(Item.status) == "active", col(Item.origin) != "system")
)
_ENTRIES_AFTER = _ENTRIES.where(col(Passage.id) > bindparam("after")).order_by(col(Passage.id)).limit(bindparam("most"))
_LONG_FILES = select(col(Item.id), col(Item.scope), col(Item.revision)).where(
    col(Item.id).in_(_WANTED),
    col(Item.kind).concat("") == "file",
    col(Item.status).concat("") == "active",
    select(func.count()).where(IS_PRESENT).scalar_subquery() > bindparam("most"),
)
_TEXTS = select(col(Passage.id), col(Passage.text), col(Passage.page), _CURRENT_VECTOR).where(
    col(Passage.id).in_(_WANTED)
)
_CHATS = (
    select(col(Passage.id))
    .join_from(Passage, Item)
    .where(col(Item.kind).concat("") == "message", col(Item.status).concat("") == "active")
    .limit(bindparam("most"))
)
_MODEL = col(Passage.model)
_STORE_VECTOR = (
    update(Passage)
    .where(col(Passage.id) == bindparam("passage"))
    .values(model=bindparam("made_by"), vector=bindparam("made"))
)


async def revisions(session: Session, scopes: Collection[str] | None) -> dict[str, Revision]:
    """Return the revisions of these scopes, or of all. A scope that was never written to is left out."""
    rows = await (_rows(session, _ALL_REVISIONS) if scopes is None else session.all(_REVISIONS, wanted=scopes))
    return {key: Revision(latest, removed) for key, latest, removed in rows}


async def has_changed(session: Session, scope: str, kinds: Sequence[Kind], since: int) -> bool:
    return bool(await session.all(_ANY_CHANGED, wanted=[scope], kinds=kinds, since=since))


async def changed_ids(session: Session, scopes: Sequence[str], kinds: Sequence[Kind], since: int) -> list[int]:
    """Return the items that changed since a revision. Since before the first, only those that are active."""
    if since < 0:
        # By their revisions, a few chats would be looked for among all of a scope's notes.
        return await active_ids(session, scopes, kinds)
    return [id_ for (id_,) in await _rows(session, _CHANGED, wanted=scopes, kinds=kinds, since=since)]


async def active_ids(session: Session, scopes: Sequence[str], kinds: Sequence[Kind]) -> list[int]:
    return [id_ for (id_,) in await _rows(session, _ACTIVE, wanted=scopes, kinds=kinds)]


async def unembedded_chats(session: Session, scopes: Collection[str] | None, model: str, most: int) -> list[int]:
    """Return the ids of chat passages that have no vector yet, in these scopes or in any."""
    query = _unembedded_chats(everywhere=scopes is None)
    return [id_ for (id_,) in await _rows(session, query, wanted=list(scopes or ()), model=model, most=most)][:most]


@cache
def _unembedded_chats(*, everywhere: bool) -> Executable:
    """Select the chats without a vector, in three parts, so that each keeps to the index of models."""
    chats = _CHATS if everywhere else _CHATS.where(col(Item.scope).concat("").in_(_WANTED))
    parts = (
        chats.where(_MODEL.is_(None)).order_by(_MODEL, col(Passage.id).desc()),
        chats.where(bindparam("model") > _MODEL).order_by(_MODEL),
        chats.where(bindparam("model") < _MODEL).order_by(_MODEL),
    )
    return union_all(*(select(part.subquery()) for part in parts))


async def entries(session: Session, item_ids: Sequence[int], model: str) -> Iterator[IndexedPassage]:
    """Load these items' passages. Another model's vector counts as none. Go through them off the event loop."""
    rows = await (await session.connection()).execute(_ENTRIES, {"wanted": item_ids, "model": model})
    return map(IndexedPassage._make, rows)


async def long_files(session: Session, item_ids: Sequence[int], passages: int) -> dict[int, tuple[str, int]]:
    """Return the scope and revision of each of these items that is an active file of more than so many passages."""
    found: dict[int, tuple[str, int]] = {}
    for batch in in_batches(item_ids):
        rows = await session.all(_LONG_FILES, wanted=batch, most=passages)
        found |= {id_: (scope, revision) for id_, scope, revision in rows}
    return found


async def entries_after(session: Session, item_id: int, passage_id: int, model: str, most: int) -> list[IndexedPassage]:
    """Load the next passages of one item."""
    rows = await _rows(session, _ENTRIES_AFTER, wanted=[item_id], after=passage_id, model=model, most=most)
    return [*map(IndexedPassage._make, rows)]


async def texts(session: Session, passage_ids: Sequence[int], model: str) -> dict[int, PassageText]:
    rows = await session.all(_TEXTS, wanted=passage_ids, model=model) if passage_ids else []
    return {id_: PassageText(*rest) for id_, *rest in rows}


async def store_vectors(session: Session, vectors: Mapping[int, bytes], model: str) -> None:
    """Save vectors. An edit makes a new passage and ids are never reused, so none lands on other text."""
    await session.send(
        _STORE_VECTOR, *({"passage": id_, "made": made, "made_by": model} for id_, made in vectors.items())
    )


async def _rows(session: Session, statement: Executable, **values: object) -> Sequence[Any]:
    """Run a long query, away from the connection that the small reads share."""
    return (await (await session.connection()).execute(statement, values)).all()
