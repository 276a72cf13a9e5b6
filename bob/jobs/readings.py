"""What a job may read in Slack, and the record of what it read there, which deletions follow."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import and_, bindparam
from sqlmodel import col, select

from bob.db.session import Session, add_rows, in_batches
from bob.db.tables.memory import Tombstone
from bob.db.tables.tools import Reading
from bob.db.tables.work import Conversation, Job
from bob.errors import NotAllowed, NotFound, Refused, SlackError
from bob.jobs.sources import permalinks
from bob.language import intents
from bob.memory import chats, delete, provenance
from bob.memory.tombstones import Stamp
from bob.ports import Message, Place
from bob.services import Services
from bob.work.queue import Lease
from bob.workspace import scopes
from bob.workspace.audience import Audience, Grant, Room

LONGEST_THREAD = 20_000
MOST_LINKS = 5

_NOT_FROM_HERE = (
    "I can't open that from here: I am not in that place, or not everyone here may see it. "
    "Add me there, and ask in that channel or in a DM."
)
_BEHIND = select(Reading.channel_id, Reading.ts).join(Job).where(col(Job.key).in_(bindparam("keys", expanding=True)))


@dataclass(frozen=True)
class Excerpt:
    """What an audience may be given of some messages in one channel."""

    room: Room
    messages: list[Message]
    off_the_record: int = 0
    """How many were left out for that reason."""
    used_ids: set[int] = field(default_factory=set)
    """The items behind Bob's replies among them."""
    stamps: set[Stamp] = field(default_factory=set)
    """Their own, and those of the messages behind Bob's replies."""
    is_cut: bool = False
    withheld: int = 0
    """How many others were left out: forgotten ones, and those of Bob's that may not be used here."""

    @property
    def is_partial(self) -> bool:
        return bool(self.is_cut or self.off_the_record or self.withheld)


@dataclass(frozen=True)
class Linked:
    """A link to a Slack message, with its thread or the reason why it was not opened."""

    url: str
    ts: str
    thread: Excerpt | None = None
    problem: str = ""


def may_read(audience: Audience, room: Room, here: Room) -> bool:
    """Trusted outsiders see their own channel and the workspace's notes, but no other channel."""
    if audience.has_outsiders or not (room.is_certain and room.channel.has_bob):
        return False
    is_open = room.channel.kind == "public" and not here.has_outsiders
    return is_open or (room.is_dm and room.id == here.id) or Grant(scopes.channel(room.id)) in audience.grants


async def named(services: Services, messages: Sequence[Message]) -> list[Message]:
    """Return the messages with people's names in them, and secrets masked."""
    found = [one for batch in in_batches(messages, 500) for one in await services.directory.with_names(batch)]
    # Teammates share Bob's account, so only the name on a message tells them apart.
    return await chats.masked(
        [
            replace(new, author_name=old.author_name) if old.from_bob and old.author_name else new
            for old, new in zip(messages, found, strict=True)
        ]
    )


async def open_links(services: Services, audience: Audience, here: Room, text: str, own: Place) -> list[Linked]:
    """Open the Slack messages that the text links to, except those in the thread `own`, which the job reads anyway."""
    linked: list[Linked] = []
    for url, (place, ts) in permalinks(text).items():
        if Place(place.channel_id, place.thread or ts) == own:
            linked.append(Linked(url, ts))
        elif len(linked) >= MOST_LINKS:
            linked.append(Linked(url, ts, problem=f"Only the first {MOST_LINKS} links of a request are opened."))
        else:
            try:
                linked.append(Linked(url, ts, await read_thread(services, audience, here, place, ts)))
            except (Refused, SlackError) as error:
                linked.append(Linked(url, ts, problem=str(error)))
    return linked


async def read_thread(services: Services, audience: Audience, here: Room, place: Place, ts: str) -> Excerpt:
    """Return the whole thread that a message is in. A place that is closed and one that does not exist look alike."""
    if audience.has_outsiders or not may_read(audience, room := await services.directory.room(place.channel_id), here):
        raise NotAllowed(_NOT_FROM_HERE)
    found = await whole_thread(services, room.id, place.thread or ts)
    if len(found) == 1 and found[0].thread not in ("", found[0].ts, place.thread):
        # Asked for a reply, Slack gives only that.
        found = await whole_thread(services, room.id, found[0].thread)
    is_cut = len(found) > LONGEST_THREAD
    if not (is_cut or any(message.ts == ts for message in found)):
        raise NotFound("That message was deleted, or the link is wrong.")
    excerpt = await screened(services, audience, room, found[-LONGEST_THREAD:])
    if not (is_cut or any(message.ts == ts for message in excerpt.messages)):
        raise NotAllowed("That message is off the record, or is one that I no longer keep in mind.")
    return replace(excerpt, is_cut=is_cut)


async def whole_thread(services: Services, channel_id: str, thread: str) -> list[Message]:
    """Return a thread's messages, or none if it is gone. One more than `LONGEST_THREAD` shows that it is longer."""
    try:
        return await services.slack.read(Place(channel_id, thread), limit=LONGEST_THREAD + 1)
    except SlackError as error:
        if error.code != "thread_not_found":
            raise
        return []


async def screened(services: Services, audience: Audience, room: Room, messages: Sequence[Message]) -> Excerpt:
    """Return these messages without what is off the record, forgotten, or drew on something hidden."""
    if not messages:
        return Excerpt(room, [])
    first = min(message.thread or message.ts for message in messages)
    closed = select(Conversation.thread).filter_by(channel_id=room.id, barrier="opted_out")
    async with services.db.read() as session:
        threads = set(await session.exec(closed.where(col(Conversation.last_ts) >= first)))
    on_record = await named(services, await asyncio.to_thread(_on_the_record, messages, threads))
    whole_channel = Conversation(id=0, channel_id=room.id, thread="", first_ts=first, last_ts=first)
    async with services.db.read() as session:
        found = await chats.readable(session, audience, whole_channel, on_record, are_masked=True)
        stamps = await behind(session, [one.mark.key for one in found.messages if one.mark])
    stamps.update((room.id, message.ts) for message in found.messages)
    used_ids = found.used_ids
    if not room.is_dm:
        # Messages are no items, but what Bob makes of them is for no more readers than they are.
        async with services.db.write() as session:
            if room.channel.kind == "public":
                stand_in = await provenance.get_stand_in(session, scopes.WORKSPACE, public_channel=room.id)
            else:
                stand_in = await provenance.get_stand_in(session, scopes.channel(room.id), staff_only=True)
            used_ids.add(stand_in.id)
    withheld = len(on_record) - len(found.messages)
    return Excerpt(room, found.messages, len(messages) - len(on_record), used_ids, stamps, withheld=withheld)


def _on_the_record(messages: Sequence[Message], closed_threads: Collection[str]) -> list[Message]:
    opt_outs = {one.ts: one for one in messages if not one.from_bot and intents.opts_out(one.typed)}
    closed = {*closed_threads, *(one.thread for one in opt_outs.values() if intents.clearly_opts_out(one.typed))}
    return [one for one in messages if one.ts not in opt_outs and (one.thread or one.ts) not in closed]


async def record(session: Session, job_id: int, stamps: Iterable[Stamp]) -> None:
    rows = [{"job_id": job_id, "channel_id": channel_id, "ts": ts} for channel_id, ts in stamps]
    await add_rows(session, Reading, rows, unless_there=True)


async def behind(session: Session, job_keys: Collection[str]) -> set[Stamp]:
    """What went into these jobs goes into any job that reads their replies."""
    return set(await session.all(_BEHIND, keys=job_keys)) if job_keys else set()


async def readers_of(session: Session, channel_id: str, ts: str) -> list[int]:
    return list(await session.exec(select(Reading.job_id).where(Reading.channel_id == channel_id, Reading.ts == ts)))


async def follow_private_channels(services: Services, _: Lease) -> None:
    """Catch up on channels that turned private without Bob hearing of it, as when he had been removed."""
    async with services.db.read() as session:
        read = await provenance.public_channels_read(session)
    if read and (closed := read - {one.id for one in await services.slack.public_channels(archived_too=True)}):
        async with services.db.write() as session:
            for channel_id in closed:
                await provenance.follow_turned_private(session, channel_id)


async def withdraw_forgotten(session: Session) -> None:
    """Withdraw the jobs that read a message which has been forgotten since."""
    is_same = and_(col(Tombstone.channel_id) == Reading.channel_id, col(Tombstone.ts) == Reading.ts)
    readers = select(Reading.job_id).join(Tombstone, is_same).join(Job, col(Job.id) == Reading.job_id)
    await delete.withdraw_jobs(session, set(await session.exec(readers.where(delete.IS_READ_AGAIN))))
