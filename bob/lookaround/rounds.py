"""Which channels a look reads. However many Bob is in, it reads a fixed number, those with a question first."""

from collections.abc import Sequence
from datetime import datetime

from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, upsert
from bob.db.tables.looking import Lookout
from bob.db.tables.workspace import Channel
from bob.lookaround import questions
from bob.ports import ChannelInfo, Message
from bob.workspace import settings

# Slack allows 50 reads of history a minute, and jobs need some of them.
CHANNELS_A_LOOK = 30


async def notice(db: Database, message: Message) -> None:
    """Put this channel first in line if the message, which Slack sent Bob anyway, is a question."""
    if not questions.is_question(message):
        return
    async with db.read() as session:
        if not (await settings.load(session)).look_around:
            return
    async with db.write() as session:
        asked = {"asked_at": message.at}
        row = upsert(session, Lookout).values(channel_id=message.channel_id, **asked)
        await session.exec(row.on_conflict_do_update(index_elements=["channel_id"], set_=asked))


async def choose(session: Session, channels: Sequence[ChannelInfo]) -> list[str]:
    known = {lookout.channel_id: lookout for lookout in await session.exec(select(Lookout))}
    sealed = set(await session.exec(select(Channel.id).where(col(Channel.sealed))))
    fresh_since = clock.now() - questions.TOO_OLD_AFTER

    def turn(channel_id: str) -> tuple[bool, float]:
        lookout = known.get(channel_id)
        has_question = bool(lookout and lookout.asked_at and lookout.asked_at > fresh_since)
        return not has_question, lookout.read_at.timestamp() if lookout and lookout.read_at else 0

    ids = [channel.id for channel in channels if questions.is_open_to_looking(channel) and channel.id not in sealed]
    return sorted(ids, key=turn)[:CHANNELS_A_LOOK]


async def mark_read(session: Session, read_at: datetime, still_open: dict[str, list[Message]]) -> None:
    rows = await session.exec(select(Lookout).where(col(Lookout.channel_id).in_(still_open)))
    known = {lookout.channel_id: lookout for lookout in rows}
    for channel_id, found in still_open.items():
        lookout = known.get(channel_id) or Lookout(channel_id=channel_id)
        lookout.read_at = read_at
        if lookout.asked_at is None or lookout.asked_at < read_at:
            lookout.asked_at = max((question.at for question in found), default=None)
        session.add(lookout)
