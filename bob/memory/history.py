"""Channel history: what people said to each other, kept as items in a scope of each channel's own."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import bindparam, text, update
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, in_batches
from bob.db.tables.history import ChannelHistory
from bob.db.tables.memory import IS_HISTORY, Item, Scope, Source
from bob.db.tables.work import Conversation
from bob.db.tables.workspace import Person
from bob.language import intents, secrets
from bob.memory import chats, delete, journal, read, tombstones, write
from bob.memory.drafts import MAX_FIELD_LENGTH, MAX_LENGTH, Draft, Said
from bob.ports import Message, Place, time_of
from bob.workspace import history_channels, scopes, settings
from bob.workspace.audience import OPERATOR, Audience, Grant
from bob.workspace.directory import Directory

GUEST, BOT = "guest", "bot"
"""The labels of a message that no member wrote."""

_WANTED: Any = bindparam("wanted", expanding=True)
_PEOPLE = select(Person).where(col(Person.id).in_(_WANTED))
_IN_USE = select(ChannelHistory.channel_id, ChannelHistory.is_open).where(col(ChannelHistory.is_on))
_STORED = (
    select(Source.ts)
    .join(Item, col(Item.id) == Source.item_id)
    .where(col(Source.channel_id) == bindparam("channel_id"), col(Source.ts).in_(_WANTED))
    .where(col(Item.kind).concat("") == "message")
)
_OFF_THE_RECORD = select(Conversation.thread).where(
    col(Conversation.channel_id) == bindparam("channel_id"),
    col(Conversation.thread).in_(_WANTED),
    col(Conversation.barrier) == "opted_out",
)


@dataclass(frozen=True)
class Batch:
    """Messages of one channel, with their authors' names, and the threads in which someone opts out."""

    channel_id: str
    messages: Sequence[Message]
    opted_out: Collection[str]
    guests: Collection[str] = ()
    """Authors who are outsiders, though Bob's own records may not say so."""

    @classmethod
    async def of(cls, channel_id: str, messages: Sequence[Message]) -> "Batch":
        """Look for opt-outs. That takes a while, so it comes before the transaction."""
        opting_out = (thread_of(one) for one in messages if not one.from_bot and intents.opts_out(one.typed))
        return cls(channel_id, messages, await asyncio.to_thread(set, opting_out))

    def without_messages(self) -> "Batch":
        return replace(self, messages=())

    def parts(self, size: int) -> list["Batch"]:
        """Return it in parts for a transaction each. The opt-outs come first."""
        first = [self.without_messages()] if self.opted_out else []
        return [*first, *(replace(self, messages=part, opted_out=()) for part in in_batches(self.messages, size))]


@dataclass(frozen=True)
class Span:
    """The threads of a channel that began from `oldest` up to `newest`, as they were stored at a revision."""

    channel_id: str
    oldest: str
    newest: str
    revision: int


def thread_of(message: Message) -> str:
    """Return the timestamp of the message's thread. One that is in no thread could start one."""
    return message.thread or message.ts


def position_of(ts: str) -> int:
    seconds, _, fraction = ts.partition(".")
    return int(seconds) * 10**6 + int(fraction.ljust(6, "0")[:6])


def ts_at(position: int) -> str:
    return f"{position // 10**6:010}.{position % 10**6:06}"


def whereabouts(item: Item) -> tuple[Place, str]:
    """Return the place and the timestamp that a link to a history message needs."""
    ts = ts_at(item.position)
    return Place(scopes.owner_of(item.scope), "" if item.thread == ts else item.thread), ts


channel = history_channels.record_of


async def confirmed(db: Database, directory: Directory, audience: Audience) -> Audience:
    """Return the audience, once it is certain which history it may have. If Slack cannot say, it gets less."""
    if audience.sees_public_history and not await directory.list_history_channels(if_stale=True):
        return replace(audience, sees_public_history=False)
    for channel_id in (scopes.owner_of(grant.scope) for grant in audience.grants if grant.only == "released"):
        async with db.read() as session:
            record = await session.get(ChannelHistory, channel_id)
        if record and record.outsiders:
            room = await directory.room(channel_id)
            if not room.outsiders <= set(record.outsiders):
                # A durable one would count as the effect of a click under way. If this is lost, it is done again.
                async with db.write(is_durable=False) as session:
                    await admit(session, channel_id, room.outsiders)
    return audience


async def admit(session: Session, channel_id: str, outsiders: Collection[str]) -> None:
    """Note who is in the channel now. A new outsider did not see the earlier messages being said."""
    record = await session.get(ChannelHistory, channel_id)
    if not (record and outsiders) or set(outsiders) == set(record.outsiders):
        return
    if record.outsiders and not set(outsiders) <= set(record.outsiders):
        revision = await journal.bump(session, record.scope, removes=True)
        released = update(Item).where(col(Item.scope) == record.scope, ~col(Item.staff_only))
        await session.exec(released.values(staff_only=True, revision=revision))
    record.outsiders = sorted(outsiders)


async def grants(session: Session, audience: Audience) -> list[Grant]:
    """Return the history scopes that the audience may search."""
    granted = set(audience.grants)
    found = []
    for channel_id, is_open in await session.all(_IN_USE):
        here = scopes.channel(channel_id)
        if (is_open and audience.sees_public_history) or Grant(here) in granted:
            found.append(Grant(scopes.history(channel_id)))
        elif Grant(here, "released") in granted:
            found.append(Grant(scopes.history(channel_id), "released"))
    return found


async def thread(session: Session, audience: Audience, place: Place, limit: int = 1000) -> list[Item]:
    """Return the first messages of a thread, oldest first."""
    in_order = _in_threads(place.channel_id, [place.thread]).order_by(col(Item.position)).limit(limit)
    return await read.read(session, audience, (await session.exec(in_order)).all())


async def store(session: Session, batch: Batch, *, overheard: bool = False, while_growing: bool = False) -> int:
    """Store those of the messages that may be kept and are not stored yet, and return how many that were.

    `overheard` says that the channel's outsiders saw them being said. `while_growing` is for what comes from Slack,
    which is not stored once the channel has turned private or is shared.
    """
    record, chosen = await session.together(session.get(ChannelHistory, batch.channel_id), settings.load(session))
    if not (record and record.is_on):
        return 0
    await tombstones.add(session, [(batch.channel_id, _marker(one)) for one in batch.opted_out])
    await drop_threads(session, batch.channel_id, batch.opted_out)
    if while_growing and not record.is_growing:
        return 0
    oldest = clock.now() - timedelta(days=chosen.history_days)
    said = {one.ts: one for one in batch.messages if not one.from_bob and one.at > oldest}
    stored = 0
    for messages in in_batches(said.values()):
        authors = await session.all(_PEOPLE, wanted=list({one.author_id for one in messages}))
        people = {person.id: person for person in authors}
        kept = await _to_keep(session, batch.channel_id, messages, people)
        new = [_draft(record, one, people.get(one.author_id), batch.guests, overheard) for one in kept]
        stored += sum(isinstance(one, write.Saved) for one in await write.save_many(session, OPERATOR, new))
    return stored


async def drop_threads(session: Session, channel_id: str, threads: Iterable[str]) -> None:
    for batch in in_batches(threads):
        if stored := (await session.exec(_in_threads(channel_id, batch))).all():
            await delete.remove(session, stored)


async def follow_edit(session: Session, message: Message, *, unless_changed_since: int | None = None) -> None:
    """Put the new wording in place of the old. If its author is not in full mode, neither is kept."""
    is_it = col(Item.position) == position_of(message.ts)
    item_id = (await session.exec(_in_threads(message.channel_id, [thread_of(message)]).where(is_it))).first()
    item = await session.get(Item, item_id) if item_id else None
    if item is None or (unless_changed_since is not None and item.revision > unless_changed_since):
        return
    author = await session.get(Person, message.author_id)
    if author and author.mode != "full" and item.text != secrets.mask(message.text).strip():
        await delete.remove(session, [item.id])
    else:
        await chats.follow_edit(session, Said(message.channel_id, message.ts, thread_of(message)), message.text)


follow_deletion = chats.follow_deletion


async def message_ids(session: Session, channel_id: str) -> Sequence[int]:
    return (await session.exec(select(Item.id).where(text(IS_HISTORY), Item.scope == scopes.history(channel_id)))).all()


async def follow_rename(session: Session, channel_id: str, item_ids: Collection[int]) -> None:
    name = select(ChannelHistory.name).where(ChannelHistory.channel_id == channel_id).scalar_subquery()
    await session.exec(update(Item).where(col(Item.id).in_(item_ids)).values(channel_name=name))


async def revision(session: Session, channel_id: str) -> int:
    found = await session.get(Scope, scopes.history(channel_id))
    return found.revision if found else 0


async def threads_before(session: Session, channel_id: str, ts: str) -> Sequence[str]:
    older = select(Item.thread).where(text(IS_HISTORY), Item.scope == scopes.history(channel_id), Item.thread < ts)
    return (await session.exec(older.distinct())).all()


async def differences(
    session: Session, span: Span, in_slack: Sequence[Message], said_by: datetime
) -> tuple[list[Message], list[Said]]:
    """Return the messages that Slack has in other words, and those said by that time that it no longer has."""
    here = (text(IS_HISTORY), Item.scope == scopes.history(span.channel_id), Item.revision <= span.revision)
    query = select(Item.position, Item.thread, Item.text)
    rows = await session.exec(query.where(*here, Item.thread >= span.oldest, Item.thread < span.newest))
    stored = {ts_at(position): (thread, words) for position, thread, words in rows}
    # Most are told by their text as it is, and masking takes a while.
    differing = [one for one in in_slack if one.ts in stored and stored[one.ts][1] != one.text]
    edited = (one for one in differing if stored[one.ts][1] != secrets.mask(one.text[: MAX_LENGTH["message"]]).strip())
    missing = sorted(stored.keys() - {one.ts for one in in_slack})
    deleted = [Said(span.channel_id, ts, stored[ts][0]) for ts in missing if time_of(ts) <= said_by]
    return await asyncio.to_thread(list, edited), deleted


def _in_threads(channel_id: str, threads: Collection[str]) -> SelectOfScalar[int]:
    here = (text(IS_HISTORY), Item.scope == scopes.history(channel_id))
    return select(Item.id).where(*here, col(Item.thread).in_(threads))


def _marker(thread: str) -> str:
    return f"thread:{thread}"


async def _to_keep(
    session: Session, channel_id: str, messages: Sequence[Message], people: Mapping[str, Person]
) -> list[Message]:
    threads = list({thread_of(one) for one in messages})
    stored, off_the_record, marked = await session.together(
        session.all(_STORED, channel_id=channel_id, wanted=[one.ts for one in messages]),
        session.all(_OFF_THE_RECORD, channel_id=channel_id, wanted=threads),
        tombstones.among(session, [(channel_id, _marker(one)) for one in threads]),
    )
    known, closed = set(stored), {*map(_marker, off_the_record), *(marker for _, marker in marked)}
    new = [
        one
        for one in messages
        if one.ts not in known and _marker(thread_of(one)) not in closed and _was_in_full_mode(people, one)
    ]
    here = scopes.channel(channel_id)
    sayings = [tombstones.Statement([here, scopes.private(one.author_id)], one.ts, one.text) for one in new]
    forgotten = await tombstones.on_forgotten_topics(session, sayings)
    return [one for position, one in enumerate(new) if position not in forgotten]


def _was_in_full_mode(people: Mapping[str, Person], message: Message) -> bool:
    """Return whether the message's author was in full mode.

    Only the present mode is on record, so what someone said before they chose it is left out.
    """
    author = people.get(message.author_id)
    return author is None or (author.mode == "full" and message.ts > author.mode_from)


def _draft(
    record: ChannelHistory, message: Message, author: Person | None, guests: Collection[str], overheard: bool
) -> Draft:
    is_bot = message.from_bot or bool(author and author.is_bot)
    is_guest = message.author_id in guests or bool(author and author.checked_at and author.is_outsider)
    return Draft(
        kind="message",
        origin="history",
        scope=record.scope,
        text=message.text[: MAX_LENGTH["message"]],
        said=Said(record.channel_id, message.ts, thread_of(message)),
        at=message.at,
        overheard=overheard,
        author_id=message.author_id or None,
        author_name=message.author_name[:MAX_FIELD_LENGTH],
        labels=[BOT] if is_bot else [GUEST] if is_guest else [],
        channel_name=record.name,
        thread=thread_of(message),
        position=position_of(message.ts),
    )
