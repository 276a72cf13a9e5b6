"""The read gate of the learning log."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, func, union_all
from sqlmodel import col, select

from bob.db.session import Session, in_batches
from bob.db.tables.memory import Change, Outcome
from bob.workspace.audience import Audience, Grant

RETITLED = "new title"
PARTLY_READ = "part of the conversation, as it was too much for one reading"
# SQLite joins at most 500 queries in one.
_QUERIES_AT_ONCE = 200


@dataclass(frozen=True)
class Mentions:
    """What a search came down to: entries about these items, or with these words in their reason."""

    item_ids: Collection[int]
    words: str


async def entries(
    session: Session,
    audience: Audience,
    *,
    before: int | None,
    limit: int,
    first: int = 0,
    outcome: Outcome | None = None,
    actor_id: str | None = None,
    mentions: Mentions | None = None,
) -> list[Change]:
    """Return log entries, newest first. Each part is one short walk down an index, whatever the log's size."""
    shared = [col(Change.id) < before] if before else []
    shared += [col(Change.id) >= first] if first else []
    shared += [col(Change.outcome) == outcome] if outcome else []
    shared += [col(Change.actor_id) == actor_id] if actor_id else []
    if mentions:
        narrow: list[ColumnElement[bool]] = [col(Change.item_id).in_(mentions.item_ids)]
        narrow += [col(Change.reason) == reason for reason in await _reasons_with(session, mentions.words)]
        parts: list[ColumnElement[bool]] = [one & _visible(audience) for one in narrow]
    elif actor_id:
        parts = [_visible(audience)]
    else:
        parts = [_granted(grant) for grant in audience.grants if grant.only != "in_channels"]
    ids: set[int] = set()
    for batch in in_batches(parts, _QUERIES_AT_ONCE):
        newest = (select(Change.id).where(part, *shared).order_by(col(Change.id).desc()).limit(limit) for part in batch)
        joined: Any = union_all(*(select(one.subquery().c.id) for one in newest))
        ids.update((await session.exec(joined)).scalars())
    page = select(Change).where(col(Change.id).in_(sorted(ids)[-limit:])).order_by(col(Change.id).desc())
    return list(await session.exec(page))


async def first_id_from(session: Session, moment: datetime) -> int:
    """Return the id of the first entry from this time on. Ids grow with time, so bisecting needs no index."""
    low, high = 1, ((await session.exec(select(func.max(Change.id)))).one() or 0) + 1
    while low < high:
        middle = (low + high) // 2
        following = select(Change.at).where(Change.id >= middle).order_by(col(Change.id)).limit(1)
        at = (await session.exec(following)).first()
        low, high = (middle + 1, high) if at and at < moment else (low, middle)
    return low


async def entry(session: Session, audience: Audience, change_id: int) -> Change | None:
    return (await session.exec(select(Change).where(Change.id == change_id, _visible(audience)))).first()


async def about(
    session: Session, audience: Audience, item_ids: Collection[int], *conditions: ColumnElement[bool]
) -> list[Change]:
    """Return the entries about these items, newest first."""
    query = select(Change).where(col(Change.item_id).in_(item_ids), *conditions, _visible(audience))
    return list(await session.exec(query.order_by(col(Change.id).desc())))


async def reworded_since(session: Session, audience: Audience, item_ids: Collection[int], at: datetime) -> set[int]:
    rewording = col(Change.outcome).in_(("edited", "replaced", "restored", "undone")), col(Change.reason) != RETITLED
    changes = await about(session, audience, item_ids, col(Change.at) >= at, *rewording)
    return {change.item_id for change in changes if change.item_id}


async def title_changes(session: Session, audience: Audience, item_id: int) -> list[Change]:
    return await about(session, audience, [item_id], col(Change.reason) == RETITLED)


async def was_partly_read(session: Session, conversation_id: int) -> bool:
    entries = select(Change.id).filter_by(conversation_id=conversation_id, reason=PARTLY_READ)
    return (await session.exec(entries.limit(1))).first() is not None


def _granted(grant: Grant) -> ColumnElement[bool]:
    in_scope = col(Change.scope) == grant.scope
    return in_scope & ~col(Change.staff_only) if grant.only else in_scope


def _visible(audience: Audience) -> ColumnElement[bool]:
    # As an expression, the scope cannot tempt the planner away from the narrower index.
    scope = col(Change.scope) + ""
    whole, released = ([g.scope for g in audience.grants if g.only == only] for only in (None, "released"))
    return scope.in_(whole) | (scope.in_(released) & ~col(Change.staff_only))


async def _reasons_with(session: Session, words: str) -> list[str]:
    """Return the log's reasons that hold these words.

    Reasons are a few fixed phrases, so this hops from each to the next in their index.
    """
    found, reason = [], ""
    while reason := (await session.exec(select(func.min(Change.reason)).where(Change.reason > reason))).one():
        if all(word in reason.casefold() for word in words.casefold().split()):
            found.append(reason)
    return found
