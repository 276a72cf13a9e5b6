"""Says who someone is and who is in a channel, asking Slack only when Bob's copy is too old."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import bindparam, text
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session
from bob.db.tables.history import ChannelHistory
from bob.db.tables.workspace import NOT_STAFF, Channel, Membership, Person
from bob.errors import SlackError
from bob.ports import Message, Slack
from bob.workspace import history_channels, roster, settings
from bob.workspace.audience import Actor, Audience, Room, Viewer

log = logging.getLogger(__name__)

# Events keep the copy current. These only bound the harm of an event that never came.
MEMBERSHIP_TRUSTED_FOR = timedelta(minutes=2)
PROFILE_TRUSTED_FOR = timedelta(minutes=15)
PROFILES_LISTED_EVERY = timedelta(minutes=10)
MOST_SINGLE_LOOKUPS = 20

_PRESENT_WHO_MAY_BE_OUTSIDERS = (
    select(Membership.person_id, Person.checked_at)
    .outerjoin(Person, col(Person.id) == Membership.person_id)
    .where(
        col(Membership.channel_id) == bindparam("channel_id"),
        text(NOT_STAFF),
        col(Membership.present),
        col(Person.checked_at).is_(None) | (col(Person.is_outsider) & ~col(Person.is_deactivated)),
    )
)
_NAMES = select(Person.id, Person.name).where(col(Person.id).in_(bindparam("ids", expanding=True)))
_PUBLIC_NAMES = select(Channel.id, Channel.name).where(
    col(Channel.id).in_(bindparam("ids", expanding=True)), Channel.kind == "public"
)

_StoredRoom = tuple[Channel, Sequence[tuple[str, datetime | None]]]
"""A channel, and those in it who may be outsiders, each with the time at which their profile was checked."""


class Directory:
    def __init__(self, db: Database, slack: Slack, admins: Collection[str]) -> None:
        self._db = db
        self._slack = slack
        self._admins = admins
        self._fetches: dict[str, asyncio.Task[bool]] = {}
        self._history_listed_at: datetime | None = None

    async def list_profiles(self) -> None:
        started = clock.now()
        profiles = await self._slack.profiles()
        async with self._db.write() as session:
            await roster.store_profiles(session, profiles, started)

    async def person(self, person_id: str) -> Person:
        """Return a person as they are now. One whom Slack cannot vouch for counts as an outsider."""
        async with self._db.read() as session:
            stored = await _load_person(session, person_id)
        return await self._current_person(person_id, stored)

    async def room(self, channel_id: str) -> Room:
        return await self._current_room(await self._stored_room(channel_id))

    async def person_in(self, person_id: str, channel_id: str) -> tuple[Person, Room]:
        """Return `person` and `room`, for less than the two cost apart. Other jobs share them, so change neither."""
        async with self._db.read() as session:
            cached = await self._db.cache.of(session, "people")
            person, room = await cached.get(_load_person, person_id), await cached.get(_load_room, channel_id)
        if _is_current(person):
            return await self._current_person(person_id, person), await self._current_room(room)
        return await asyncio.gather(self._current_person(person_id, person), self._current_room(room))

    async def channels_of(self, person: Person) -> dict[str, str]:
        """Return the names, by id, of the channels and group DMs that this person shares with Bob."""
        is_fresh = _is_fresh(person.channels_checked_at, MEMBERSHIP_TRUSTED_FOR)
        if not is_fresh and not await self._fetch(self._fetch_channels_of, person.id):
            return {}
        async with self._db.read() as session:
            rows = await session.exec(
                select(Channel.id, Channel.name)
                .join(Membership, col(Membership.channel_id) == Channel.id)
                .where(Membership.person_id == person.id, col(Membership.present), Channel.kind != "dm")
            )
            return dict(rows.all())

    async def alone(self, person: Person) -> Audience:
        """Return what may be used in a person's DM. An outsider reads a channel's items only from inside it."""
        return Audience.of_person(person, () if person.is_outsider else sorted(await self.channels_of(person)))

    async def list_history_channels(self, *, if_stale: bool = False) -> bool:
        """Check which channels with history are still public and have Bob. Return whether Slack could say."""
        if if_stale and _is_fresh(self._history_listed_at, MEMBERSHIP_TRUSTED_FOR):
            return True
        return await self._fetch(self._fetch_history_channels, self._slack.bot_user_id)

    async def known_outsiders(self, channel_id: str) -> frozenset[str]:
        """Return the outsiders whom Bob's own copy has in a channel, however old it is."""
        _, doubtful = await self._stored_room(channel_id)
        return frozenset(person_id for person_id, checked_at in doubtful if checked_at)

    async def is_in(self, person_id: str, room: Room) -> bool:
        async with self._db.read() as session:
            membership = await session.get(Membership, (room.id, person_id))
        return room.is_certain and membership is not None and membership.present

    async def viewer(self, person_id: str, channel_id: str | None = None) -> Viewer:
        """Return a person with their present rights. Their membership of `channel_id` is checked here."""
        person = await self.person(person_id)
        joined = set(await self.channels_of(person))
        room = await self.room(channel_id) if channel_id else None
        if room and not room.is_dm and not await self.is_in(person_id, room):
            room = None
        here = [room.id] if room and not room.is_dm else []
        # An outsider reads a channel's items only from inside it.
        channel_ids = set(here) if person.is_outsider else joined.union(here)
        reach = Audience.of_person(person, sorted(channel_ids))
        actor, is_in_unseen_place = Actor.of(person, channel_ids), bool(channel_id) and room is None
        return Viewer(person, actor, Audience.of_person(person, here), reach, room, is_in_unseen_place)

    async def with_bots_known(self, message: Message) -> Message:
        """Mark a bot's message as such. Only its profile tells a bot from a person who posts through an app."""
        if message.via_app and not message.from_bot and (await self.person(message.author_id)).is_bot:
            return replace(message, from_bot=True)
        return message

    async def names(self, person_ids: Collection[str | None]) -> dict[str, str]:
        """Return the stored names of these people, by id."""
        query = select(Person.id, Person.name).where(col(Person.id).in_(person_ids))
        async with self._db.read() as session:
            return dict((await session.exec(query)).all())

    async def with_names(
        self, messages: Sequence[Message], known: Sequence[Person] = (), *, only_public: bool = False
    ) -> list[Message]:
        """Fill in the authors' names, and put names in place of mentions of people and of channels."""
        messages = [await self.with_bots_known(message) for message in messages]
        wanted = {id_ for message in messages for id_ in (message.author_id, *message.mentions) if id_}
        names = {person.id: person.name for person in known}
        if wanted - names.keys():
            async with self._db.read() as session:
                names |= await session.all(_NAMES, ids=wanted)
        for person_id in wanted - names.keys():
            names[person_id] = (await self.person(person_id)).name

        handles = await self._slack.group_handles() if any(message.groups for message in messages) else {}
        named, channel_labels = [], self._public_labels if only_public else self._channel_labels
        for message in messages:
            labels = {f"@{id_}": names[id_] for id_ in message.mentions} | await channel_labels(message)
            labels |= {f"@{id_}": f"@{handles.get(id_, '(a user group)')}" for id_ in message.groups}
            text, typed = _relabelled(message.text, labels), _relabelled(message.typed, labels)
            named.append(
                replace(message, text=text, typed=typed, author_name=names.get(message.author_id, message.author_name))
            )
        return named

    async def _public_labels(self, message: Message) -> dict[str, str]:
        if not message.channels:
            return {}
        async with self._db.read() as session:
            return {f"#{id_}": f"#{name}" for id_, name in await session.all(_PUBLIC_NAMES, ids=message.channels)}

    async def _channel_labels(self, message: Message) -> dict[str, str]:
        """Name the channels that a message mentions. A private one is named only if the author is in it."""
        labels = {}
        for channel_id in message.channels[:MOST_SINGLE_LOOKUPS]:
            if f"#{channel_id}" in message.text:
                room = await self.room(channel_id)
                is_open = room.channel.kind == "public" and not (await self.person(message.author_id)).is_outsider
                is_known = is_open or await self.is_in(message.author_id, room)
                labels[f"#{channel_id}"] = f"#{room.channel.name}" if is_known else "a private channel"
        return labels

    async def _current_person(self, person_id: str, person: Person | None) -> Person:
        if not (person and _is_current(person)):
            is_confirmed = await self._fetch(self._fetch_person, person_id)
            async with self._db.read() as session:
                person = await _load_person(session, person_id) or Person(id=person_id, name="someone")
            person.is_outsider = person.is_outsider or not is_confirmed
        person.is_admin = (person.is_admin or person_id in self._admins) and not person.is_outsider
        return person

    async def _current_room(self, stored: _StoredRoom) -> Room:
        channel, doubtful = stored
        is_certain = _is_fresh(channel.checked_at, MEMBERSHIP_TRUSTED_FOR)
        if not is_certain:
            is_certain = await self._fetch(self._fetch_channel, channel.id)
            channel, doubtful = await self._stored_room(channel.id)
        if sum(checked_at is None for _, checked_at in doubtful) > MOST_SINGLE_LOOKUPS:
            is_certain = is_certain and await self._fetch(lambda _: self.list_profiles(), "everyone")
            channel, doubtful = await self._stored_room(channel.id)
        if unknown := [person_id for person_id, checked_at in doubtful if checked_at is None]:
            for person_id in unknown:
                is_certain = is_certain and await self._fetch(self._fetch_person, person_id)
            channel, doubtful = await self._stored_room(channel.id)
        return Room(channel, frozenset(person_id for person_id, _ in doubtful), is_certain)

    async def _stored_room(self, channel_id: str) -> _StoredRoom:
        async with self._db.read() as session:
            return await _load_room(session, channel_id)

    async def _fetch(self, fetch: Callable[[str], Awaitable[None]], id_: str) -> bool:
        """Ask Slack, and return whether it answered. Jobs that need the same answer share one call."""

        async def attempt() -> bool:
            try:
                await fetch(id_)
            except SlackError as error:
                log.log(logging.DEBUG if error.code.endswith("not_found") else logging.WARNING, "%s", error)
                return False
            finally:
                del self._fetches[key]
            return True

        key = f"{fetch.__name__}:{id_}"
        if key not in self._fetches:
            self._fetches[key] = asyncio.create_task(attempt())
        return await asyncio.shield(self._fetches[key])

    async def _fetch_person(self, person_id: str) -> None:
        started = clock.now()
        profile = await self._slack.profile(person_id)
        async with self._db.write() as session:
            await roster.store_profiles(session, [profile], started)

    async def _fetch_channel(self, channel_id: str) -> None:
        started = clock.now()
        if channel_id.startswith("D"):
            info = await self._slack.channel(channel_id)
            members = [] if info.kind == "dm" else await self._slack.members(channel_id)
        else:
            info, members = await asyncio.gather(self._slack.channel(channel_id), self._slack.members(channel_id))
        async with self._db.write() as session:
            (await roster.store_channel(session, info)).checked_at = started
            await roster.replace_members(session, channel_id, members, started)
            if info.kind == "private" or info.is_external:
                await history_channels.close(session, channel_id, is_shared=info.is_external)

    async def _fetch_history_channels(self, bob_id: str) -> None:
        started, team_id = clock.now(), self._slack.team_id
        async with self._db.read() as session:
            is_on = (await settings.load(session)).history != "off"
            ours = select(ChannelHistory.channel_id).filter_by(is_on=True, team_id=team_id)
            kept = set(await session.exec(ours)) if is_on else set()
        if is_on:
            channels = await self._slack.channels_of(bob_id)
            # An import brings channels that Bob is not in.
            if without_bob := kept - {one.id for one in channels}:
                channels += [
                    one for one in await self._slack.public_channels(archived_too=True) if one.id in without_bob
                ]
            async with self._db.write() as session:
                await history_channels.follow_listing(session, await settings.load(session), channels, team_id, started)
        self._history_listed_at = started

    async def _fetch_channels_of(self, person_id: str) -> None:
        started = clock.now()
        channels = await self._slack.channels_of(person_id)
        async with self._db.write() as session:
            known = set(await session.exec(select(Channel.id)))
            session.add_all(Channel(id=c.id, name=c.name, kind=c.kind) for c in channels if c.id not in known)
            await roster.replace_channels(session, person_id, [channel.id for channel in channels], started)


async def _load_person(session: Session, person_id: str) -> Person | None:
    return await session.get(Person, person_id)


async def _load_room(session: Session, channel_id: str) -> _StoredRoom:
    stored, doubtful = await session.together(
        session.get(Channel, channel_id), session.all(_PRESENT_WHO_MAY_BE_OUTSIDERS, channel_id=channel_id)
    )
    channel = stored or Channel(id=channel_id)
    return channel, () if channel.kind == "dm" else doubtful


def _is_current(person: Person | None) -> bool:
    return person is not None and _is_fresh(person.checked_at, PROFILE_TRUSTED_FOR)


def _relabelled(text: str, labels: dict[str, str]) -> str:
    return re.sub(r"[@#][A-Z][A-Z0-9]+", lambda mention: labels.get(mention[0], mention[0]), text) if labels else text


def _is_fresh(checked_at: datetime | None, limit: timedelta) -> bool:
    return checked_at is not None and clock.now() - checked_at < limit
