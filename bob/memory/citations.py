"""Which of Slack's messages Bob holds something from."""

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Item, Source
from bob.db.tables.work import Conversation, Job
from bob.memory import tombstones
from bob.ports import Place


async def in_place(session: Session, place: Place, since: str) -> set[str]:
    """Their timestamps. Schedules and private answers have made-up ones, which are left out."""
    here = (Conversation.channel_id == place.channel_id, Conversation.thread == place.thread)
    sources = select(Source.ts).join(Conversation, col(Conversation.id) == Source.conversation_id)
    sources = sources.join(Item, col(Item.id) == Source.item_id)
    sources = sources.where(Source.channel_id == place.channel_id, Item.origin != "bob")
    jobs = select(Job.ts).join(Conversation).where(col(Job.key).startswith("message:"))
    found = {
        *await session.exec(sources.where(*here, _within_conversation(Source.ts), Source.ts >= since)),
        *await session.exec(jobs.where(*here, _within_conversation(Job.ts), Job.ts >= since)),
        *await session.exec(select(Job.reply_ts).join(Conversation).where(*here, Job.reply_ts >= since)),
    }
    return found - {ts for _, ts in await tombstones.among(session, [(place.channel_id, ts) for ts in found])}


def _within_conversation(ts: str) -> ColumnElement[bool]:
    return col(ts).between(Conversation.first_ts, Conversation.last_ts)
