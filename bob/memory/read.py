"""The read gate: no item leaves the database without an audience that may see it."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any, Generic, Literal, TypeVar

from sqlalchemy import (
    ColumnElement,
    Executable,
    Text,
    and_,
    bindparam,
    case,
    cast,
    exists,
    false,
    func,
    literal,
    or_,
    text,
)
from sqlalchemy.orm import aliased
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from bob.db.session import Session
from bob.db.tables.history import ChannelHistory
from bob.db.tables.memory import HAS_SUBJECT, IS_GUIDANCE, Item, Kind, Link, Source, Status, Use, Version
from bob.errors import EditConflict, NotFound
from bob.memory import drafts
from bob.memory.drafts import Said
from bob.workspace import scopes
from bob.workspace.audience import Audience, Grant

T = TypeVar("T")

ACTIVE: tuple[Status, ...] = ("active",)
PROPOSED: tuple[Status, ...] = ("proposed",)
ANY_STATUS: tuple[Status, ...] = ("active", "proposed", "retired")

IDS: Any = bindparam("ids", expanding=True)

_ingredient = aliased(Item)
_rival = aliased(Item)
_use = aliased(Use)
_DISPUTES = select(Link).where(Link.relation == "disputes", col(Link.from_id).in_(IDS) | col(Link.to_id).in_(IDS))


def visible(audience: Audience, *, with_history: bool = False) -> ColumnElement[bool]:
    """Return the condition for the items that the audience may see.

    No index serves the condition for history, so a query that asks for it must narrow the items by itself.
    """
    return _gate(_terms(audience), with_history=with_history)


def _terms(audience: Audience) -> dict[str, Collection[Any]]:
    """Return what the gate needs to know of an audience. The keys decide the shape of its SQL."""
    terms: dict[str, Any] = {}
    for grant in audience.grants:
        terms.setdefault(grant.only or "whole", []).append(grant.scope)
    if len(terms) > 1:
        terms["any"] = [grant.scope for grant in audience.grants]
    if audience.knows_workspace:
        terms["known"] = [scopes.WORKSPACE]
    if audience.sees_public_history:
        terms["public"] = [True]
    if audience.teammate_id is not None:
        terms["teammates"] = sorted({0, audience.teammate_id})
    return terms


def _gate(terms: Mapping[str, Any], *, with_history: bool) -> ColumnElement[bool]:
    """Return the condition for a visible item. What Bob derived is visible only where all its sources are."""
    is_known = _in_scope(terms, _ingredient, "known") | _in_history(terms, _ingredient, "known")
    # As a join, PostgreSQL would read every item to find the ingredients.
    is_granted = select(is_known).where(col(_ingredient.id) == _use.item_id)
    hidden_ingredient = exists().where(col(_use.derived_id) == Item.id, ~is_granted.scalar_subquery())
    granted = _granted(terms, Item) | _in_history(terms, Item) if with_history else _granted(terms, Item)
    return and_(granted, ~hidden_ingredient)


def _in_history(terms: Mapping[str, Any], item: Any, *also: str) -> ColumnElement[bool]:
    kept = ChannelHistory
    channel = literal(scopes.channel("")).concat(col(kept.channel_id))
    ways: list[Any] = [col(kept.is_open)] if any(name in terms for name in ("public", *also)) else []
    ways += [channel.in_(terms["whole"])] if "whole" in terms else []
    ways += [channel.in_(terms["released"]) & ~item.staff_only] if "released" in terms else []
    return exists().where(col(kept.scope) == item.scope, col(kept.is_on), or_(false(), *ways)).correlate_except(kept)


def _granted(terms: Mapping[str, Any], item: Any) -> ColumnElement[bool]:
    # "any" repeats what the OR says, in a form that an index can serve.
    columns = {"any": item.scope, "teammates": item.teammate_id}
    return and_(_in_scope(terms, item), *(columns[name].in_(terms[name]) for name in columns if name in terms))


def _in_scope(terms: Mapping[str, Any], item: Any, *also: str) -> ColumnElement[bool]:
    limits = {"released": [~item.staff_only], "in_channels": [item.in_channels]}
    names = [name for name in ("whole", *limits, *also) if name in terms]
    return or_(false(), *(and_(item.scope.in_(terms[name]), *limits.get(name, ())) for name in names))


class Gated(Generic[T]):
    """A query that every job needs. Building it takes longer than running it, so it is built once for each shape."""

    def __init__(
        self, build: Callable[[ColumnElement[bool]], SelectOfScalar[T] | Executable], *, with_history: bool = False
    ) -> None:
        def shaped(names: frozenset[str]) -> SelectOfScalar[T] | Executable:
            return build(_gate({name: bindparam(name, expanding=True) for name in names}, with_history=with_history))

        self._shaped = cache(shaped)

    async def all(self, session: Session, audience: Audience, **values: Any) -> list[T]:
        terms = _terms(audience)
        return await session.all(self._shaped(frozenset(terms)), **terms, **values)


def items(audience: Audience, *, kind: Kind = "note", status: Status = "active") -> SelectOfScalar[Item]:
    """Return a query of visible items, for other modules of this package to narrow."""
    return select(Item).where(Item.kind == kind, Item.status == status, visible(audience))


def guidance_query(kind: Kind, narrow: Callable[[SelectOfScalar[Item]], SelectOfScalar[Item]]) -> Gated[Item]:
    """Return a gated query of the skills, or of the notes other than facts, that are in use."""
    in_use = select(Item).where(Item.kind == kind, Item.status == "active", text(IS_GUIDANCE))
    return Gated(lambda gate: narrow(in_use.where(gate)))


def by_id(gate: ColumnElement[bool]) -> ColumnElement[bool]:
    """Select the visible items among `ids`. The CASE keeps SQLite from scanning a whole scope for ten ids."""
    return and_(col(Item.id).in_(IDS), case((gate, True), else_=False))


_BY_ID = Gated[Item](lambda gate: select(Item).where(by_id(gate)), with_history=True)
_TEXTS = Gated[tuple[int, str, Status]](
    lambda gate: select(Item.id, Item.text, Item.status).where(by_id(gate)), with_history=True
)
_ABOUT_ONESELF = Gated[Item](
    lambda gate: (
        select(Item)
        .where(text(HAS_SUBJECT), col(Item.subject_id) == bindparam("person"))
        .where(
            case((and_(col(Item.author_id) == Item.subject_id, col(Item.status) == "active", gate), True), else_=False)
        )
        .order_by(col(Item.id).desc())
        .limit(30)
    )
)
_PREFERENCES = guidance_query(
    "note", lambda notes: notes.where(Item.category == "preference").order_by(col(Item.at).desc()).limit(50)
)


async def read(
    session: Session, audience: Audience, ids: Sequence[int], statuses: Collection[Status] = ACTIVE
) -> list[Item]:
    """Return those of the items that the audience may see, in the order given."""
    if not ids:
        return []
    rows = await _BY_ID.all(session, audience, ids=ids)
    found = {item.id: item for item in rows if item.status in statuses}
    return [found[id_] for id_ in ids if id_ in found]


async def are_unchanged(session: Session, audience: Audience, known: Sequence[Item]) -> bool:
    """Return whether all of these are still in use, visible, and worded as they were."""
    rows = await _TEXTS.all(session, audience, ids=[item.id for item in known]) if known else []
    return set(rows) == {(item.id, item.text, "active") for item in known}


async def get(session: Session, audience: Audience, item_id: int, statuses: Collection[Status] = ACTIVE) -> Item:
    """Return one visible item, or raise `NotFound`. A rule counts whether or not it is in force."""
    found = await read(session, audience, [item_id], {*statuses, *PROPOSED})
    if not found or not (found[0].status in statuses or found[0].category == "rule"):
        raise NotFound("That note is gone, or is not one that you can see. Open /bob memory for the current list.")
    return found[0]


async def get_as_seen(session: Session, audience: Audience, item_id: int, version: int) -> Item:
    item = await get(session, audience, item_id)
    if item.version != version:
        raise EditConflict("That note has changed since. Look at it in /bob memory.")
    return item


async def page(
    session: Session, audience: Audience, offset: int, limit: int, *, kind: Kind = "note", status: Status = "active"
) -> tuple[list[Item], int]:
    """Return one page of items, newest first, and how many there are in all."""
    return await paged(session, items(audience, kind=kind, status=status).where(Item.origin != "system"), offset, limit)


async def proposals(session: Session, audience: Audience, person_id: str, limit: int) -> tuple[list[Item], int]:
    """Return the proposals that wait for this person: their own and nobody's. Rules have a list of their own."""
    theirs = (col(Item.author_id) == person_id) | col(Item.author_id).is_(None)
    query = select(Item).where(Item.status == "proposed", Item.category != "rule", theirs, visible(audience))
    return await paged(session, query, 0, limit)


async def disputed(session: Session, audience: Audience, person_id: str, limit: int) -> tuple[list[Item], int]:
    """Return the later note of each open dispute in which this person wrote either side."""
    rival_stands = exists().where(
        col(Link.from_id) == Item.id,
        col(Link.relation) == "disputes",
        col(Link.to_id) == _rival.id,
        col(_rival.status) == "active",
        _granted(_terms(audience), _rival),
        (col(Item.author_id) == person_id) | (col(_rival.author_id) == person_id),
    )
    # It starts from the disputes, which are few.
    disputing = col(Item.id).in_(select(Link.from_id).where(Link.relation == "disputes"))
    is_open = case((and_(col(Item.status) == "active", visible(audience), rival_stands), True), else_=False)
    return await paged(session, select(Item).where(disputing, is_open), 0, limit)


async def paged(session: Session, query: SelectOfScalar[Item], offset: int, limit: int) -> tuple[list[Item], int]:
    total = (await session.exec(select(func.count()).select_from(query.subquery()))).one()
    return list(await session.exec(query.order_by(col(Item.id).desc()).offset(offset).limit(limit))), total


async def preferences(session: Session, audience: Audience) -> list[Item]:
    """Return the newest preferences."""
    return await _PREFERENCES.all(session, audience)


async def about_oneself(session: Session, audience: Audience, person_id: str) -> list[Item]:
    """Return the newest notes in which a person tells of themself."""
    return await _ABOUT_ONESELF.all(session, audience, person=person_id)


async def versions(session: Session, audience: Audience, item_id: int) -> list[Version]:
    """Return an item's versions, newest first. Outsiders get the present one alone, as only it was released."""
    item = await get(session, audience, item_id)
    query = select(Version).where(Version.item_id == item.id).order_by(col(Version.number).desc())
    is_released_to_them = audience.has_outsiders and Grant(item.scope) not in audience.grants
    return list(await session.exec(query.limit(1) if is_released_to_them else query))


async def sources(session: Session, audience: Audience, ids: Sequence[int]) -> dict[int, list[Source]]:
    seen = visible(audience, with_history=True)
    query = select(Source).join(Item).where(col(Source.item_id).in_(ids), seen).order_by(col(Source.id))
    found = defaultdict(list)
    for source in await session.exec(query):
        found[source.item_id].append(source)
    return found


async def _taught_by(session: Session, audience: Audience, *conditions: ColumnElement[bool]) -> list[Item]:
    """Return the notes and proposals with a source that meets the conditions."""
    taught = select(Source.item_id).where(*conditions)
    query = select(Item).where(
        col(Item.id).in_(taught), Item.kind == "note", Item.status != "retired", visible(audience)
    )
    return list(await session.exec(query.order_by(col(Item.id))))


async def from_message(session: Session, audience: Audience, channel_id: str, ts: str) -> list[Item]:
    return await _taught_by(session, audience, col(Source.channel_id) == channel_id, col(Source.ts) == ts)


async def picked_up_in(session: Session, audience: Audience, conversation_id: int) -> list[Item]:
    """Return the notes that the conversation created, changed or proposed, and not those that it repeated."""
    changed = select(Version.item_id).where(Version.conversation_id == conversation_id)
    in_it = col(Source.conversation_id) == conversation_id
    return await _taught_by(session, audience, in_it, col(Source.picked_up).is_(True), col(Source.item_id).in_(changed))


async def rivals(session: Session, audience: Audience, ids: Sequence[int]) -> dict[int, list[Item]]:
    """Return, for each of these notes that is disputed, the notes on the other side."""
    if not ids:
        return {}
    links = await session.all(_DISPUTES, ids=ids)
    ends = [id_ for link in links for id_ in (link.from_id, link.to_id)]
    notes = {note.id: note for note in await read(session, audience, ends)}
    found = defaultdict(list)
    for link in links:
        if link.from_id in notes and link.to_id in notes:
            found[link.from_id].append(notes[link.to_id])
            found[link.to_id].append(notes[link.from_id])
    return {id_: found[id_] for id_ in ids if id_ in found}


MOST_FOLLOWED = 20
_REFERENCES = select(Link.from_id, Link.to_id).where(Link.relation == "refers", col(Link.from_id).in_(IDS))


async def link_targets(session: Session, audience: Audience, ids: Sequence[int]) -> list[Item]:
    """Return the visible items that these link to directly, in the order of the items."""
    links = await session.all(_REFERENCES, ids=ids) if ids else ()
    found = sorted(links, key=lambda link: (ids.index(link[0]), link[1]))
    return (await read(session, audience, [*dict.fromkeys(to_id for _, to_id in found)]))[:MOST_FOLLOWED]


Facet = Literal["label", "subject", "kind"]
FACETS: dict[str, Facet] = {"label": "label", "subject": "subject", "kind": "kind"}


async def page_by_facet(
    session: Session, audience: Audience, facet: Facet, value: str, offset: int, limit: int
) -> tuple[list[Item], int]:
    """Return one page of the notes with this label, subject or kind, newest first, and their number."""
    conditions = {
        "label": cast(col(Item.labels), Text).contains(json.dumps(value.lower()), autoescape=True),
        "subject": func.lower(col(Item.subject)) == func.lower(value),
        "kind": col(Item.category) == value.lower().removesuffix("s"),
    }
    query = items(audience).where(Item.origin != "system", conditions[facet])
    return await paged(session, query, offset, limit)


PROFILE_REF = "profile:"


async def profile_answers(session: Session, person_id: str) -> dict[str, Item]:
    """Return a person's answers to the profile's questions, by the question's name."""
    own = items(Audience.of_scopes([scopes.private(person_id)])).where(col(Item.ref).startswith(PROFILE_REF))
    return {str(note.ref).removeprefix(PROFILE_REF): note for note in await session.exec(own.order_by(col(Item.id)))}


def collector_source(person_id: str, collector: str, text: str = "") -> Said:
    """Return the source of a collected fact. It is the same each time, so a deleted fact does not come back."""
    return Said(f"command:{person_id}", f"portrait:{collector}:{text and drafts.digest(text)}")


async def from_collector(session: Session, audience: Audience, person_id: str, collector: str) -> list[Item]:
    start = collector_source(person_id, collector)
    given = select(Source.item_id).where(Source.channel_id == start.channel_id, col(Source.ts).startswith(start.ts))
    query = select(Item).where(col(Item.id).in_(given), Item.origin == "reported", visible(audience))
    return list(await session.exec(query))
