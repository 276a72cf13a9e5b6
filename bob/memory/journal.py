"""Writes the records that go with every change, in its transaction: revision, version and log entry."""

from functools import cache
from typing import Any

from sqlalchemy import BigInteger, Executable, bindparam, delete, insert, literal
from sqlmodel import col, select

from bob.db import changes
from bob.db.session import Session, announce, insert_for
from bob.db.tables.memory import Blob, Change, EarlierFile, Item, Outcome, Passage, Scope, Use, Version
from bob.memory.drafts import Said
from bob.workspace.audience import Actor


async def bump(session: Session, scope: str, *, removes: bool = False, only_chats: bool = False) -> int:
    """Tell the search indexes that this scope has changed, and return its new revision."""
    [revision] = await session.first(_bumping(session.backend, removes), key=scope)
    announce(session, "chats" if only_chats else "memory")
    if not only_chats:
        changes.mark("guidance")
    return int(revision)


@cache
def _bumping(dialect: str, removes: bool) -> Executable:
    following = col(Scope.revision) + 1
    new = {"revision": following, "removed_revision": following} if removes else {"revision": following}
    statement = insert_for(dialect, Scope).values(key=bindparam("key"), revision=1, removed_revision=0)
    return statement.on_conflict_do_update(index_elements=["key"], set_=new).returning(col(Scope.revision))


def version_row(item: Item, actor: Actor, reason: Outcome, said: Said | None) -> dict[str, Any]:
    return {
        "item_id": item.id,
        "number": item.version,
        "text": item.text,
        "actor_kind": actor.kind,
        "author_id": item.author_id,
        "author_name": item.author_name,
        "reason": reason,
        "at": item.at,
        "conversation_id": said.conversation_id if said else None,
    }


def source_row(item: Item, actor: Actor, said: Said) -> dict[str, Any]:
    return {**vars(said), "item_id": item.id, "author_id": actor.person_id, "version": item.version}


def entry_row(
    outcome: Outcome, actor: Actor, about: Item | str, said: Said | None = None, reason: str = ""
) -> dict[str, Any]:
    """Return a log entry's row. `about` is the item or, where there is none, the scope."""
    item = about if isinstance(about, Item) else None
    return {
        "outcome": outcome,
        "reason": reason,
        "scope": item.scope if item else about,
        "staff_only": item.staff_only if item else True,
        "item_id": item.id if item else None,
        "actor_kind": actor.kind,
        "actor_id": actor.person_id,
        "channel_id": said.channel_id if said else "",
        "thread": said.thread if said else "",
        "ts": said.ts if said else "",
        "conversation_id": said.conversation_id if said else None,
    }


def log(
    session: Session, outcome: Outcome, actor: Actor, about: Item | str, said: Said | None = None, reason: str = ""
) -> None:
    session.add(Change(**entry_row(outcome, actor, about, said, reason)))


async def retired_copy(session: Session, item: Item) -> Item:
    """Return a new item with this one's text, files, history and readers."""
    await session.flush()
    copy = Item(**_values(item, status="retired", ref=None, job_id=None))
    await session.insert(copy)
    for column in (Passage.item_id, Blob.item_id, Use.derived_id):
        await _copy_rows(session, column, item.id, copy.id)
    await session.exec(delete(Passage).where(col(Passage.item_id) == copy.id, col(Passage.edition) != copy.edition))
    for version in (await session.exec(select(Version).filter_by(item_id=item.id).order_by(col(Version.id)))).all():
        same = Version(**_values(version, item_id=copy.id))
        await session.insert(same)
        if item.kind == "file":
            await _copy_rows(session, EarlierFile.version_id, version.id, same.id)
    return copy


def _values(row: Item | Version, **new: Any) -> dict[str, Any]:
    return {name: getattr(row, name) for name in type(row).model_fields if name != "id"} | new


async def _copy_rows(session: Session, owner: Any, old_id: int, new_id: int) -> None:
    table = owner.table
    others = [one for one in table.c if one.name not in ("id", owner.name)]
    rows = table.select().with_only_columns(literal(new_id, BigInteger), *others).where(owner == old_id)
    names = [owner.name, *(one.name for one in others)]
    await session.exec(insert(table).from_select(names, rows.order_by(*table.primary_key)))
