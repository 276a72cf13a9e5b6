"""The read gate: no item leaves the database without an audience that may see it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, and_, exists, false, func, or_
from sqlalchemy.orm import aliased
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from bob.db.engine import Session
from bob.db.tables.memory import Item, Kind, Link, Source, Status, Use, Version
from bob.errors import NotFound
from bob.workspace.audience import Audience, Grant

_ingredient = aliased(Item)
_use = aliased(Use)


def visible(audience: Audience) -> ColumnElement[bool]:
    """What Bob derived is visible only where everything that went into it is."""
    hidden_ingredient = exists().where(
        col(_use.derived_id) == Item.id, col(_use.item_id) == _ingredient.id, ~_granted(audience, _ingredient)
    )
    return and_(_granted(audience, Item), ~hidden_ingredient)


def items(audience: Audience, *, kind: Kind = "note", status: Status = "active") -> SelectOfScalar[Item]:
    """A query for other modules of this package to narrow."""
    return select(Item).where(Item.kind == kind, Item.status == status, visible(audience))


async def read(
    session: Session, audience: Audience, ids: Sequence[int], statuses: Collection[Status] = ("active",)
) -> list[Item]:
    """Those of the ids that the audience may see, in the order given."""
    if not ids:
        return []
    rows = await session.exec(select(Item).where(col(Item.id).in_(ids), visible(audience)))
    found = {item.id: item for item in rows if item.status in statuses}
    return [found[id_] for id_ in ids if id_ in found]


async def get(session: Session, audience: Audience, item_id: int, statuses: Collection[Status] = ("active",)) -> Item:
    found = await read(session, audience, [item_id], statuses)
    if not found:
        raise NotFound("That note is gone, or is not one that you can see. Open /bob memory for the current list.")
    return found[0]


async def page(
    session: Session, audience: Audience, offset: int, limit: int, *, kind: Kind = "note", status: Status = "active"
) -> tuple[list[Item], int]:
    """Newest first, and how many there are in all."""
    query = items(audience, kind=kind, status=status).where(Item.origin != "system")
    total = (await session.exec(select(func.count()).select_from(query.subquery()))).one()
    return list(await session.exec(query.order_by(col(Item.id).desc()).offset(offset).limit(limit))), total


async def preferences(session: Session, audience: Audience, limit: int = 50) -> list[Item]:
    """Newest first."""
    query = items(audience).where(Item.category == "preference")
    return list(await session.exec(query.order_by(col(Item.at).desc()).limit(limit)))


async def versions(session: Session, audience: Audience, item_id: int) -> list[Version]:
    """Newest first. Outsiders get the present one alone, as an earlier one may never have been released."""
    item = await get(session, audience, item_id)
    query = select(Version).where(Version.item_id == item.id).order_by(col(Version.number).desc())
    is_released_to_them = audience.has_outsiders and Grant(item.scope) not in audience.grants
    return list(await session.exec(query.limit(1) if is_released_to_them else query))


async def sources(session: Session, audience: Audience, ids: Sequence[int]) -> dict[int, list[Source]]:
    query = select(Source).join(Item).where(col(Source.item_id).in_(ids), visible(audience)).order_by(col(Source.id))
    found = defaultdict(list)
    for source in await session.exec(query):
        found[source.item_id].append(source)
    return found


async def rivals(session: Session, audience: Audience, ids: Sequence[int]) -> dict[int, list[Item]]:
    """For each of these notes that is disputed, the notes on the other side."""
    if not ids:
        return {}
    either_end = col(Link.from_id).in_(ids) | col(Link.to_id).in_(ids)
    links = (await session.exec(select(Link).where(Link.relation == "disputes", either_end))).all()
    ends = [id_ for link in links for id_ in (link.from_id, link.to_id)]
    notes = {note.id: note for note in await read(session, audience, ends)}
    found = defaultdict(list)
    for link in links:
        if link.from_id in notes and link.to_id in notes:
            found[link.from_id].append(notes[link.to_id])
            found[link.to_id].append(notes[link.from_id])
    return {id_: found[id_] for id_ in ids if id_ in found}


def _granted(audience: Audience, item: Any) -> ColumnElement[bool]:
    limits = {None: [], "released": [~item.staff_only], "in_channels": [item.in_channels]}
    keys = defaultdict(list)
    for grant in audience.grants:
        keys[grant.only].append(grant.scope)
    in_scope = or_(false(), *(and_(item.scope.in_(keys[only]), *limits[only]) for only in keys))
    if audience.teammate_id is None:
        return in_scope
    return and_(in_scope, item.teammate_id.in_({0, audience.teammate_id}))
