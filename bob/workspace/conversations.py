"""A conversation is a thread or, in a DM, the messages up to a quiet spell."""

from datetime import timedelta

from sqlalchemy import bindparam
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.work import Conversation
from bob.ports import Place, time_of

_AROUND = (
    select(Conversation)
    .where(col(Conversation.channel_id) == bindparam("channel_id"), col(Conversation.thread) == bindparam("thread"))
    .where(col(Conversation.first_ts) <= bindparam("ts"))
    .order_by(col(Conversation.first_ts).desc())
    .limit(1)
)


def place_of(conversation: Conversation) -> Place:
    return Place(conversation.channel_id, conversation.thread)


def lane_of(place: Place) -> str:
    return f"{place.channel_id}:{place.thread}"


async def around(session: Session, place: Place, ts: str) -> Conversation | None:
    """Return the last conversation in this place that had begun by `ts`."""
    return await session.first(_AROUND, channel_id=place.channel_id, thread=place.thread, ts=ts)


async def has_any(session: Session, channel_id: str) -> bool:
    return bool((await session.exec(select(Conversation.id).filter_by(channel_id=channel_id).limit(1))).first())


def is_over(conversation: Conversation, ts: str, quiet: timedelta) -> bool:
    """Return whether a message at `ts` comes too late to belong to it. A thread is never over."""
    return not conversation.thread and time_of(ts) - time_of(conversation.last_ts) >= quiet


async def begin(session: Session, place: Place, ts: str, starter_id: str | None) -> Conversation:
    first_ts = place.thread or ts
    conversation = Conversation(
        channel_id=place.channel_id, thread=place.thread, starter_id=starter_id, first_ts=first_ts, last_ts=ts
    )
    await session.insert(conversation)
    return conversation
