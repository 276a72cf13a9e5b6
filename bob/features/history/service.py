"""Follows what is said in channels with history, and reports and changes whether a channel has it."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import uuid4

from sqlalchemy import ColumnElement
from sqlmodel import col

from bob import clock
from bob.db.session import Session
from bob.db.tables.history import ChannelHistory
from bob.errors import NotAllowed
from bob.features.history import progress, reading
from bob.memory import history, history_expiry
from bob.memory.drafts import Said
from bob.ports import Message, Place, ts_of
from bob.services import Services
from bob.text import counted
from bob.work import queue
from bob.workspace import activity, history_channels, settings
from bob.workspace.activity import Event
from bob.workspace.audience import Room, Viewer
from bob.workspace.settings import Settings


async def follow_channels(session: Session) -> None:
    """Have the channels listed again, as Bob has joined one or one has changed."""
    if (await settings.load(session)).history != "off":
        await history_channels.request_upkeep(session)


async def hear(services: Services, message: Message, *, mentions_bob: bool, is_private: bool) -> None:
    """Store a new message. One that starts a job is left to be stored as a chat."""
    async with services.db.read() as session:
        record = await session.get(ChannelHistory, message.channel_id)
        if not (record and record.is_on):
            return
        starts_job = queue.is_known(session, queue.MESSAGE, f"{message.channel_id}:{message.ts}")
        is_chat, chosen = await session.together(starts_job, settings.load(session))
    if is_private and record.is_open:
        # The event that said so was lost.
        async with services.db.write() as session:
            await history_channels.close(session, record.channel_id, is_shared=False)
    batch = await history.Batch.of(record.channel_id, await reading.with_names(services, [message]))
    if is_chat or (mentions_bob and not message.from_bot):
        batch = batch.without_messages()
    if not (batch.messages or batch.opted_out):
        return
    outsiders = await services.directory.known_outsiders(record.channel_id)
    async with services.db.write() as session:
        if batch.messages and await _awaits_thread(session, record, chosen, message, message.ts):
            batch = batch.without_messages()
        await history.admit(session, record.channel_id, outsiders)
        await history.store(session, batch, overheard=bool(outsiders), while_growing=True)


async def _awaits_thread(
    session: Session, record: ChannelHistory, chosen: Settings, message: Message, key: str
) -> bool:
    """Have the message's thread read if Bob has not seen it, as someone may have opted out earlier in it."""
    if is_unread := record.is_growing and not _has_read(record, chosen, message.thread):
        await reading.request_thread(session, Place(record.channel_id, message.thread), key)
    return is_unread


def _has_read(record: ChannelHistory, chosen: Settings, thread: str) -> bool:
    """Return whether Bob has seen a thread from its start."""
    days = min(record.read_days, chosen.history_days)
    read_from = ts_of(clock.now() - timedelta(days=days)) if days else record.read_from
    return not thread or "" < read_from <= thread


async def follow_edit(services: Services, message: Message) -> None:
    if await _is_on(services, message.channel_id):
        batch = await history.Batch.of(message.channel_id, await reading.with_names(services, [message]))
        async with services.db.write() as session:
            record, chosen = await history.channel(session, message.channel_id), await settings.load(session)
            waits = await _awaits_thread(session, record, chosen, message, uuid4().hex)
            # Stored now, it cannot be stored in its old wording by a reading that is under way.
            await history.store(session, batch.without_messages() if waits else batch, while_growing=True)
            await history.follow_edit(session, batch.messages[0])


async def follow_deletion(services: Services, said: Said) -> None:
    if await _is_on(services, said.channel_id):
        async with services.db.write() as session:
            await history.follow_deletion(session, said)


async def _is_on(services: Services, channel_id: str) -> bool:
    async with services.db.read() as session:
        record = await session.get(ChannelHistory, channel_id)
    return bool(record and record.is_on)


@dataclass(frozen=True)
class HistoryState:
    """How history stands for one person in one place."""

    text: str
    stored: int | None = None
    """How many messages this channel has stored, if its history is on."""
    may_turn_on: bool = False
    may_turn_off: bool = False


async def get_state(services: Services, viewer: Viewer) -> HistoryState:
    room = viewer.room if viewer.room and not viewer.room.is_dm else None
    async with services.db.read() as session:
        chosen = await settings.load(session)
        record = await session.get(ChannelHistory, room.id) if room else None
        reading_so_far = await progress.describe(session) if viewer.actor.is_admin else ""
        is_on = record and record.is_on
        stored = await history_expiry.count(session, _is_channel(room.id)) if room and is_on else None
    if chosen.history == "off":
        return HistoryState("It is off: I keep nothing of what people say to each other.")
    text = _describe(chosen, room, record if is_on else None)
    is_theirs = bool(room and room.channel.kind == "private" and not viewer.actor.is_outsider)
    may_turn_on = bool(is_theirs and room and _may_have(room) and not (record and record.is_growing))
    # A guest is not told how much was said before they came.
    count = f" I have {counted(stored, 'message')} from here." if stored and not viewer.actor.is_outsider else ""
    return HistoryState(f"{text}{count} {reading_so_far}".strip(), stored, may_turn_on, is_theirs and bool(is_on))


def _describe(chosen: Settings, room: Room | None, record: ChannelHistory | None) -> str:
    days = counted(chosen.history_days, "day")
    if room is None:
        where = "the public channels that I am in" if chosen.history == "all" else "some channels"
        return f"I keep {days} of what is said in {where}, to answer from. Never DMs or group DMs."
    if record is None:
        offer = " Its members can turn that on." if room.channel.kind == "private" and _may_have(room) else ""
        return f"I don't keep what people say to each other here.{offer}"
    if not record.is_growing:
        return "I keep nothing new here. What I kept before this channel turned private or was shared serves only it."
    return f"I keep {days} of what is said here, to answer {readers_of(record)}. It teaches me nothing."


def readers_of(record: ChannelHistory) -> str:
    return "any member of the workspace" if record.is_open else "only this channel and its members"


async def turn_on_everywhere(services: Services, viewer: Viewer) -> None:
    """Turn history on in all public channels, unless another admin has made a choice meanwhile."""
    settings.check_may_change(viewer.actor)
    async with services.db.write() as session:
        if (await settings.load(session)).history == "off":
            await settings.change(session, viewer.actor, {"history": "all"})
    await services.directory.list_history_channels()


async def switch(services: Services, viewer: Viewer, *, on: bool) -> None:
    """Turn history on or off in the private channel that this member is in."""
    room = viewer.room
    if room is None or room.channel.kind != "private" or viewer.actor.is_outsider:
        raise NotAllowed("Only a private channel's own members can do that, from inside it.")
    if on and not _may_have(room):
        raise NotAllowed("I never keep the history of a channel that is sealed, or shared with another organisation.")
    async with services.db.write() as session:
        if on and (await settings.load(session)).history == "off":
            raise NotAllowed("Channel history is off in this workspace. An admin can turn it on in /bob settings.")
        if on:
            await history_channels.choose(session, room.channel, services.slack.team_id)
        else:
            await history_channels.turn_off(session, room.id)
        activity.record(session, Event.CHANNEL_CHANGED, viewer.person.id, room.id, f"history: {on}")


def _may_have(room: Room) -> bool:
    return room.channel.has_bob and not (room.channel.sealed or room.channel.is_external)


def _is_channel(channel_id: str) -> ColumnElement[bool]:
    return col(ChannelHistory.channel_id) == channel_id
