"""A teammate's own items."""

from sqlalchemy import text
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import IS_REPLY, Item
from bob.errors import NotAllowed, Refused
from bob.memory import journal, policy, reading
from bob.workspace.audience import Actor, Audience


async def own(session: Session, audience: Audience, teammate_id: int, offset: int, limit: int) -> list[Item]:
    """Its notes, skills and files, newest first."""
    query = select(Item).where(Item.teammate_id == teammate_id, Item.kind != "message", Item.status == "active")
    newest = query.where(reading.visible(audience)).order_by(col(Item.id).desc())
    return list(await session.exec(newest.offset(offset).limit(limit)))


async def last_reply(session: Session, audience: Audience, teammate_id: int) -> Item | None:
    replies = reading.items(audience, kind="message").where(Item.teammate_id == teammate_id, text(IS_REPLY))
    return (await session.exec(replies.order_by(col(Item.id).desc()).limit(1))).first()


def may_belong(item: Item) -> bool:
    return item.kind != "message" and item.origin != "system" and item.category != "rule"


async def give(session: Session, actor: Actor, item: Item, teammate_id: int) -> None:
    """Zero shares it with all teammates. Its scope stays as it is."""
    policy.check_may_write(actor, item.scope)
    policy.check_unlocked(item)
    if not may_belong(item):
        raise NotAllowed("That holds for every teammate, so it can't be given to one.")
    same = {name: getattr(item, name) for name in ("scope", "kind", "digest" if item.kind == "note" else "title")}
    twins = select(Item.id).filter_by(**same, teammate_id=teammate_id, status="active").where(Item.id != item.id)
    if (await session.exec(twins.limit(1))).first():
        raise Refused(f"The same {item.kind} is there already. Delete one of the two instead.")
    item.revision = await journal.bump(session, item.scope, removes=True)
    item.teammate_id = teammate_id
    journal.log(session, "moved", actor, item)
