"""What the index of channel history reads and writes. An item may be shown only once it has passed the read gate."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Executable, LargeBinary, bindparam, cast, func, literal
from sqlmodel import col, select

from bob.db.session import Session, insert_for
from bob.db.tables.history import ChannelHistory, HistoryDigest
from bob.db.tables.memory import Item, Passage, Scope
from bob.memory import history
from bob.memory.index_feed import Revision
from bob.workspace.audience import Audience

_CHANNELS = select(ChannelHistory)
_REVISIONS = select(col(Scope.key), col(Scope.revision), col(Scope.removed_revision)).join(
    ChannelHistory, col(ChannelHistory.scope) == Scope.key
)


_WANTED: Any = bindparam("wanted", expanding=True)
_PASSAGES = select(Passage.id).where(col(Passage.id).in_(_WANTED))


class Saved(NamedTuple):
    """A scope's saved digests, end to end."""

    facts: bytes
    words: bytes
    messages: int
    """How many the scope has, with a digest or without."""


async def revisions(session: Session) -> dict[str, Revision]:
    """Return the revision of each channel's history."""
    return {key: Revision(latest, removed) for key, latest, removed in await session.all(_REVISIONS)}


async def channel_names(session: Session, audience: Audience) -> dict[str, str]:
    """Return the names, by id, of the channels whose history the audience may search."""
    granted = {grant.scope for grant in await history.grants(session, audience)}
    return {one.channel_id: one.name for one in await session.all(_CHANNELS) if one.scope in granted}


async def staff_only_ids(session: Session, scopes: Collection[str]) -> list[int]:
    if not scopes:
        return []
    query = select(col(Item.id)).where(col(Item.scope).in_(scopes), col(Item.staff_only))
    return [*(await (await session.connection()).execute(query)).scalars()]


async def saved_digests(session: Session, scopes: Collection[str], made_by: str) -> dict[str, Saved]:
    rows = await (await session.connection()).execute(_saved(session.backend), {"wanted": [*scopes], "by": made_by})
    return {scope: Saved(*rest) for scope, *rest in rows}


async def save_digests(session: Session, scope: str, made_by: str, digests: Mapping[int, tuple[bytes, bytes]]) -> None:
    """Save the facts and words of those passages that are still there."""
    rows = (
        {"passage_id": id_, "scope": scope, "made_by": made_by, "facts": digests[id_][0], "words": digests[id_][1]}
        for id_ in await session.all(_PASSAGES, wanted=[*digests])
    )
    await session.send(_saving(session.backend), *rows)


@cache
def _saved(backend: str) -> Executable:
    """Select the saved digests. The database joins the rows, as Python would take seconds to go through them."""

    def joined(column: Any) -> Any:
        if backend == "sqlite":
            return cast(func.group_concat(column, ""), LargeBinary)
        return func.string_agg(column, literal(b"", LargeBinary))

    is_here = (Item.scope == HistoryDigest.scope, Item.kind == "message", Item.status == "active")
    messages = select(func.count()).select_from(Item).where(*is_here).scalar_subquery()
    return (
        select(HistoryDigest.scope, joined(HistoryDigest.facts), joined(HistoryDigest.words), messages)
        .where(col(HistoryDigest.scope).in_(_WANTED), col(HistoryDigest.made_by) == bindparam("by"))
        .group_by(col(HistoryDigest.scope))
    )


@cache
def _saving(backend: str) -> Executable:
    names = [*HistoryDigest.model_fields]
    insert = insert_for(backend, HistoryDigest).values({name: bindparam(name) for name in names})
    return insert.on_conflict_do_update(
        index_elements=names[:1], set_={name: insert.excluded[name] for name in names[1:]}
    )
