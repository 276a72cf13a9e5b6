"""Takes out stored chats and receipts whose time is up. Unlike a deletion, it spares what was made from them."""

from datetime import datetime

from sqlalchemy import and_, delete, exists, func, text, update
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import IS_CHAT, Item, Source, Use
from bob.db.tables.work import Conversation, Job
from bob.memory import delete as deleting
from bob.memory import provenance
from bob.ports import ts_of
from bob.work import scrubbing

BATCH = 500

_IS_CHAT = and_(text(IS_CHAT), col(Item.origin) != "system")


async def drop_chats(session: Session, stored_by: datetime) -> bool:
    """Delete one batch of expired chats. Like the next two, it returns whether there may be more."""
    is_due = (col(Item.stored_at) <= stored_by) | (col(Item.expires_at) <= clock.now())
    due = (await session.exec(select(Item.id).where(_IS_CHAT, is_due).limit(BATCH))).all()
    await deleting.drop(session, due)
    return len(due) == BATCH


async def drop_jobs(session: Session, started_by: datetime) -> bool:
    due = (await session.exec(select(Job.id).where(Job.started_at <= started_by).limit(BATCH))).all()
    if not due:
        return False
    # An approval that goes with its job has expired, and that keeps its conversation from teaching.
    unapproved = select(Job.conversation_id).where(col(Job.id).in_(due), Job.state == "waiting")
    still_open = (col(Conversation.id).in_(unapproved), col(Conversation.barrier).is_(None))
    await session.exec(update(Conversation).where(*still_open).values(barrier="denied"))
    # A deletion finds a stored reply by way of its job, so the reply cannot stay behind.
    replies = (await session.exec(select(Item.id).where(_IS_CHAT, col(Item.job_id).in_(due)))).all()
    await session.exec(delete(Job).where(col(Job.id).in_(due)))
    await deleting.drop(session, replies)
    await scrubbing.request(session)
    return len(due) == BATCH


async def drop_conversations(session: Session, ended_by: datetime) -> bool:
    """Delete those that left nothing behind. A thread can go on, and its row says what must not teach again."""
    is_spell_of_a_dm = and_(
        col(Conversation.thread) == "",
        col(Conversation.learned_ts) >= Conversation.last_ts,
        col(Conversation.barrier).is_(None),
    )
    # A scheduled run or an accepted offer has its work's key where a thread has a timestamp.
    was_never_typed = col(Conversation.thread).contains(":")
    spent = select(Conversation.id).where(
        is_spell_of_a_dm | was_never_typed,
        Conversation.last_ts <= ts_of(ended_by),
        ~exists().where(col(Job.conversation_id) == Conversation.id),
        ~exists().where(col(Source.conversation_id) == Conversation.id),
    )
    due = (await session.exec(spent.limit(BATCH))).all()
    if due:
        await session.exec(delete(Conversation).where(col(Conversation.id).in_(due)))
    return len(due) == BATCH


async def drop_idle_stand_ins(session: Session) -> None:
    idle = select(Item.id).filter_by(**provenance.STAND_IN_COLUMNS).where(~exists().where(col(Use.item_id) == Item.id))
    await deleting.drop(session, await session.exec(idle))


async def count(session: Session, stored_by: datetime, *, all_chats: bool) -> tuple[int, int]:
    """Return how many stored messages and jobs would go."""
    jobs = select(Job.id).where(Job.started_at <= stored_by)
    chats = select(func.count()).select_from(Item).where(_IS_CHAT)
    if not all_chats:
        chats = chats.where((col(Item.stored_at) <= stored_by) | col(Item.job_id).in_(jobs))
    job_count = select(func.count()).select_from(jobs.subquery())
    return (await session.exec(chats)).one(), (await session.exec(job_count)).one()


async def earliest(session: Session) -> tuple[datetime | None, datetime | None]:
    """Return when the oldest chat or job was stored, and when the first chat with an end of its own expires."""
    chats = select(func.min(Item.stored_at), func.min(Item.expires_at)).where(_IS_CHAT)
    stored_at, expires_at = (await session.exec(chats)).one()
    started_at = (await session.exec(select(func.min(Job.started_at)))).one()
    return min(filter(None, (stored_at, started_at)), default=None), expires_at
