"""Stored chats: people's messages to Bob and his replies, and which messages in Slack he may read again."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, bindparam, exists, update
from sqlmodel import col, select

from bob.db.session import Session, in_batches
from bob.db.tables.memory import Item, Source, Status
from bob.db.tables.tools import Reading
from bob.db.tables.work import Conversation, Job, Step
from bob.errors import Refused
from bob.language import secrets
from bob.memory import delete, edit, journal, policy, provenance, tombstones, write
from bob.memory.drafts import MAX_LENGTH, Draft, Said
from bob.ports import Message, Place, time_of
from bob.work import scrubbing
from bob.workspace import scopes
from bob.workspace.audience import Actor, Audience, Room

_STORED = (
    select(Item)
    .join(Source)
    .where(col(Source.channel_id) == bindparam("channel_id"), col(Source.ts) == bindparam("ts"), Item.kind == "message")
)


def draft(room: Room, person_id: str, said: Said, text: str) -> Draft:
    at = time_of(said.ts)
    return Draft(
        kind="message",
        scope=policy.scope_of_room(person_id, room),
        text=text[: MAX_LENGTH["message"]],
        said=said,
        at=at,
        overheard=room.is_overheard,
        thread=f"conversation:{said.conversation_id}",
        position=int(at.timestamp() * 1e6),
        channel_name=room.channel.public_name,
    )


async def store(session: Session, actor: Actor, *messages: Draft) -> list[Item]:
    """Store chat messages and return them, without those that the gate refuses, as in a mode other than full."""
    found = [await _find(session, message.said) if message.said else None for message in messages]
    if copies := [item.id for item in found if item and item.origin == "history"]:
        # The reading of the channel's history came first.
        await delete.drop(session, copies)
        found = [item if item and item.id not in copies else None for item in found]
    new = [message for message, stored in zip(messages, found, strict=True) if not stored]
    saved = await write.save_many(session, actor, new)
    return [*filter(None, found), *(one.item for one in saved if not isinstance(one, Refused))]


async def follow_edit(session: Session, said: Said, text: str) -> None:
    """Follow an edit in Slack: the old wording goes, with the replies that read it."""
    stored = await _find(session, said)
    if stored and stored.text == secrets.mask(text).strip():
        return
    await delete.withdraw_readers(session, [said])
    if stored and not stored.job_id:
        author = Actor("operator", stored.author_id, stored.author_name)
        try:
            await edit.replace_text(session, author, stored, text[: MAX_LENGTH["message"]], at=stored.at)
        except Refused:
            await delete.remove(session, [stored.id])


async def follow_deletion(session: Session, said: Said) -> None:
    """Forget a message that was deleted in Slack, which does not always say what thread it was in."""
    stored = await _find(session, said)
    known = await delete.said_of(session, [stored.id]) if stored else []
    await delete.forget_messages(session, [said, replace(said, thread=""), *known])


async def drop_conversation(session: Session, conversation: Conversation) -> None:
    """Take a conversation out of stored chats, and its words out of timelines."""
    stored = select(Item.id).join(Source).where(Source.conversation_id == conversation.id, Item.kind == "message")
    await delete.remove(session, await session.exec(stored))
    jobs = select(Job.id).where(Job.conversation_id == conversation.id)
    await session.exec(update(Step).where(col(Step.job_id).in_(jobs)).values(detail=""))
    await scrubbing.request(session)


async def _find(session: Session, said: Said) -> Item | None:
    return await session.first(_STORED, channel_id=said.channel_id, ts=said.ts)


MANY = 50
"""Work on more messages than this leaves the event loop."""
LEFT_OUT = "[This reply is left out, as it may repeat something that was deleted since.]"
REMINDER = "reminder-"
"""With its id, this ends the key of the message that confirms a reminder. A job is told its time, and not its text."""

_JOBS = select(Job).where(col(Job.key).in_(bindparam("keys", expanding=True)))
_OPTED_OUT = select(Conversation.first_ts, Conversation.last_ts).where(
    col(Conversation.channel_id) == bindparam("channel_id"),
    col(Conversation.thread) == "",
    col(Conversation.id) != bindparam("id"),
    col(Conversation.barrier) == "opted_out",
    col(Conversation.last_ts) >= bindparam("since"),
)


@dataclass(frozen=True)
class Transcript:
    messages: list[Message]
    used_ids: set[int]
    """What went into Bob's replies among them."""
    read_from: str
    """The oldest message behind any of them."""


async def masked(messages: Sequence[Message]) -> list[Message]:
    """Return the messages with their secrets masked."""
    clean = (replace(message, text=secrets.mask(message.text)) for message in messages)
    return await asyncio.to_thread(list, clean) if len(messages) > MANY else list(clean)


async def readable(
    session: Session,
    audience: Audience,
    conversation: Conversation,
    messages: Sequence[Message],
    *,
    are_masked: bool = False,
) -> Transcript:
    """Return the messages that Bob may read again. One of his own needs a job whose sources may be used here."""
    if not messages:
        return Transcript([], set(), "")
    forgotten = await tombstones.among(session, [(conversation.channel_id, message.ts) for message in messages])
    hidden_spans = await _off_the_record(session, conversation, messages)
    # What one person forgets in the workspace does not reach into other people's DMs and channels.
    own = [grant.scope for grant in audience.grants if not grant.only and scopes.kind_of(grant.scope) == "private"]
    here = [scopes.channel(conversation.channel_id), *own]
    on_topics = await tombstones.on_forgotten_topics(
        session, [tombstones.Statement(here, message.ts, message.text) for message in messages]
    )
    candidates = [message for message in messages if not _is_within(message.ts, hidden_spans)]
    gone = {ts for _, ts in forgotten} | {messages[position].ts for position in on_topics}
    keys = {message.mark.key for message in candidates if message.mark}
    jobs = await session.all(_JOBS, keys=keys) if keys else []
    jobs = [job for job in jobs if not _is_within(job.ts, hidden_spans)]
    hidden = {job.key for job in jobs if job.withdrawn and not job.reply_stands}
    shown_keys = {one.mark.key for one in candidates if one.mark and one.ts not in gone} - hidden
    used = await provenance.visible_uses(session, audience, [job.id for job in jobs if job.key in shown_keys])
    usable = {job.key: job for job in jobs if job.id in used}
    kept = []
    for message in candidates:
        key = message.mark.key if message.mark else None
        if message.ts not in gone and (not message.from_bob or key in usable):
            kept.append(message)
        elif message.from_bob and message.mark and message.mark.is_last and key in hidden:
            kept.append(replace(message, text=LEFT_OUT, typed="", attachments=(), mark=None))
        elif message.ts not in gone and key and (name := key.rpartition(":")[2]).startswith(REMINDER):
            when = message.text.partition("\n")[0]
            text = f"{when} [This is reminder {name.removeprefix(REMINDER)}. Its text is left out.]"
            kept.append(replace(message, text=text, typed="", attachments=(), mark=None))
    read = [message.ts for message in kept if message.text is not LEFT_OUT]
    read_from = min([*read, *(job.read_from for job in usable.values())], default="")
    kept = kept if are_masked else await masked(kept)
    return Transcript(kept, {id_ for job in usable.values() for id_ in used[job.id]}, read_from)


def _is_within(ts: str, spans: Sequence[tuple[str, str]]) -> bool:
    return any(first <= ts <= last for first, last in spans)


async def _off_the_record(
    session: Session, conversation: Conversation, messages: Sequence[Message]
) -> Sequence[tuple[str, str]]:
    """Return the spans of earlier conversations in this DM that were not to be remembered."""
    if conversation.thread:
        return ()
    return await session.all(_OPTED_OUT, channel_id=conversation.channel_id, id=conversation.id, since=messages[0].ts)


async def stored_timestamps(session: Session, place: Place, since: str) -> set[str]:
    """Return the timestamps of the messages that Bob keeps from here, without the made-up ones of schedules."""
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


async def withhold_channel(session: Session, channel_id: str) -> None:
    """Stop using a channel's stored chats until `release` says that their thread has been read again."""
    await _set_status(session, channel_id, col(Item.status) == "active", "retired")
    # Nothing tells which of the messages that jobs elsewhere read here are still in Slack.
    readers = select(Reading.job_id).where(Reading.channel_id == channel_id)
    await delete.withdraw_jobs(session, set(await session.exec(readers)))


async def release_thread(session: Session, place: Place) -> None:
    # Mail between teammates is stored like a reply, and stays hidden.
    was_sent = exists().where(col(Job.id) == Item.job_id, col(Job.reply_ts) == Source.ts)
    is_withheld = (col(Item.status) == "retired") & ((col(Item.origin) != "bob") | was_sent)
    await _set_status(session, place.channel_id, is_withheld & (col(Source.thread) == place.thread), "active")


async def _set_status(session: Session, channel_id: str, which: ColumnElement[bool], status: Status) -> None:
    scope = scopes.channel(channel_id)
    chats = select(Item.id).join(Source).where(Source.channel_id == channel_id, Item.kind == "message")
    for batch in in_batches(await session.exec(chats.where(Item.scope == scope, which))):
        revision = await journal.bump(session, scope, removes=True)
        await session.exec(update(Item).where(col(Item.id).in_(batch)).values(status=status, revision=revision))


def _within_conversation(ts: str) -> ColumnElement[bool]:
    return col(ts).between(Conversation.first_ts, Conversation.last_ts)
