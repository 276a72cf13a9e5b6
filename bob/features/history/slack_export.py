"""Imports the public channels of Slack's own export. Its private channels and DMs are never opened."""

import asyncio
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Literal

from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session
from bob.db.tables.history import ChannelHistory
from bob.db.tables.memory import ImportedStretch
from bob.db.tables.work import Conversation
from bob.db.tables.workspace import Channel, Person
from bob.errors import InvalidInput, ModelUnavailable, NotAllowed, Refused
from bob.exchange.load import Tally
from bob.exchange.records import text_of
from bob.language import intents
from bob.learning import eligibility, extraction, lines, local
from bob.learning.findings import ChatTurn, Criteria, Finding, Findings, Reason, Verdict
from bob.llm import ChatModel, UnreadableOutput
from bob.memory import chats, history, policy, tombstones, write
from bob.memory.drafts import Draft, Said
from bob.ports import ChannelInfo, Message, Profile
from bob.slack import parsing
from bob.slack.parsing import Identity, Json
from bob.workspace import history_channels, scopes, settings, usage
from bob.workspace.audience import OPERATOR, Audience, Room

QUIET_SPELL = timedelta(hours=1)
"""What is said outside threads counts as one conversation, up to a pause this long."""
AT_ONCE = 4
# Below what learning reads of one conversation, so that the start of a long one is not cut off.
_STRETCH_LENGTH = 20_000
_STRETCH_MESSAGES = 60
_STORED_AT_ONCE = 200


@dataclass(frozen=True)
class History:
    channel: ChannelInfo
    members: Sequence[str]
    messages: Sequence[Message]
    """Oldest first."""


@dataclass(frozen=True)
class Stretch:
    """What one model call reads."""

    room: Room
    done: ImportedStretch
    turns: Sequence[ChatTurn]

    @property
    def where(self) -> str:
        return f"#{self.room.channel.name}, {self.turns[0].message.at:%Y-%m-%d %H:%M} UTC"


async def stretches(db: Database, past: History, profiles: Mapping[str, Profile]) -> list[Stretch]:
    """Return the stretches of conversation that may teach and have not been read yet.

    What Bob knows of a channel or a person comes first.
    """
    async with db.read() as session:
        if (await settings.load(session)).learning == "off":
            raise NotAllowed("Learning is off in this workspace. An admin can switch it on with /bob settings.")
        channel = await session.get(Channel, past.channel.id) or Channel(**asdict(past.channel))
        if past.channel.is_external or not _is_open(channel):
            return []
        speakers = {message.author_id for message in past.messages if not message.from_bot}
        people = {id_: await _person(session, id_, profiles.get(id_)) for id_ in {*speakers, *past.members}}
        outsiders = frozenset(id_ for id_, person in people.items() if person.is_outsider and not person.is_bot)
        public = Channel(id=channel.id, name=past.channel.name, kind="public", keeps_own_notes=channel.keeps_own_notes)
        room = Room(public, outsiders)
        barred = select(Conversation.thread).filter_by(channel_id=room.id).where(col(Conversation.barrier).is_not(None))
        barred_threads = set(await session.exec(barred)) - {""}
        read = select(ImportedStretch.first_ts, ImportedStretch.last_ts).filter_by(channel_id=room.id)
        read_until = dict((await session.exec(read)).all())
        found = []
        for messages in _conversations(past.messages):
            if messages[0].thread in barred_threads or any(intents.opts_out(one.typed) for one in messages):
                continue
            for part in _parts([one for one in messages if not one.from_bot and not people[one.author_id].is_bot]):
                done = ImportedStretch(channel_id=room.id, first_ts=part[0].ts, last_ts=part[-1].ts)
                if (learned := read_until.get(done.first_ts, "")) < done.last_ts:
                    turns = await _turns(session, done, learned, part, people)
                    found += [Stretch(room, done, turns)] if lines.worth_reading(turns) else []
    return found


class Seeder:
    def __init__(self, db: Database, model: ChatModel, tally: Tally) -> None:
        self._db, self._model, self._tally = db, model, tally

    async def learn(self, some: Sequence[Stretch]) -> None:
        """Learn from these stretches.

        Each stretch is marked as read in the transaction that stores its finds, so a new run goes on from there.
        """
        for result in await asyncio.gather(*map(self._learn, some), return_exceptions=True):
            if isinstance(result, ModelUnavailable):
                raise ModelUnavailable(f"{result} Run the import again later, and it goes on from here.")
            if result:
                raise result

    async def _learn(self, stretch: Stretch) -> None:
        try:
            harvest = await self._harvest(stretch)
        except UnreadableOutput as error:
            async with self._db.write() as session:
                usage.record(session, "learning", None, error.tokens.input, error.tokens.output)
            self._tally.add(stretch.where, Refused("The model's answer was unreadable. Import again to retry it."))
            return
        async with self._db.write() as session:
            usage.record(session, "learning", None, harvest.tokens.input, harvest.tokens.output)
            for finding in harvest.findings:
                try:
                    if finding.reason is Reason.SECRET:
                        raise Refused("That looks like it holds a secret, so I didn't save it.")
                    if finding.verdict is not Verdict.DROPPED:
                        self._tally.add(stretch.where, await _propose(session, stretch.room, finding))
                except Refused as refusal:
                    self._tally.add(stretch.where, refusal)
            await session.merge(stretch.done)

    async def _harvest(self, stretch: Stretch) -> Findings:
        async with self._db.read() as session:
            chosen = await settings.load(session)
            is_spent = await usage.is_budget_spent(session, chosen)
        criteria = Criteria(shared=True, threshold=chosen.usefulness_threshold, guidance=chosen.guidance_remember)
        if not self._model.configured:
            return await local.learn(stretch.turns, criteria)
        if is_spent:
            raise ModelUnavailable("This month's budget of tokens is spent. An admin can raise it in /bob settings.")
        return await extraction.extract(self._model, stretch.turns, [], criteria)


async def _person(session: Session, person_id: str, profile: Profile | None) -> Person:
    """Return the person behind a profile of the export. Someone who is an outsider in either record counts as one."""
    listed = Person(**asdict(profile)) if profile else Person(id=person_id)
    if known := await session.get(Person, person_id):
        listed.mode, listed.mode_from = known.mode, known.mode_from
        listed.is_outsider |= bool(known.checked_at) and known.is_outsider
        listed.is_deactivated |= known.is_deactivated
    return listed


def _conversations(messages: Sequence[Message]) -> Iterable[list[Message]]:
    threads: dict[str, list[Message]] = {}
    spell: list[Message] = []
    for message in messages:
        if message.thread:
            threads.setdefault(message.thread, []).append(message)
        elif spell and message.at - spell[-1].at < QUIET_SPELL:
            spell.append(message)
        else:
            spell = threads[f"from {message.ts}"] = [message]
    return threads.values()


def _parts(messages: Sequence[Message]) -> list[list[Message]]:
    parts: list[list[Message]] = []
    length = 0
    for message in messages:
        length += len(message.text)
        if not parts or length > _STRETCH_LENGTH or len(parts[-1]) == _STRETCH_MESSAGES:
            parts.append([])
            length = len(message.text)
        parts[-1].append(message)
    return parts


async def _turns(
    session: Session, done: ImportedStretch, learned: str, messages: list[Message], people: dict[str, Person]
) -> list[ChatTurn]:
    conversation = Conversation(
        channel_id=done.channel_id,
        thread=done.first_ts,
        first_ts=done.first_ts,
        last_ts=done.last_ts,
        learned_ts=learned,
    )
    fenced = await tombstones.on_forgotten_topics(session, [_saying(message, scopes.WORKSPACE) for message in messages])
    allowed = [message for position, message in enumerate(messages) if position not in fenced]
    readable = (await chats.readable(session, Audience(()), conversation, allowed)).messages
    named = [replace(message, author_name=people[message.author_id].name) for message in readable]
    return eligibility.turns(conversation, named, people)


def _saying(message: Message, scope: str) -> tombstones.Statement:
    """Return the message as a statement to check against what was deleted.

    The fence in a person's own scope stops the old words of someone who was erased.
    """
    places = {scope, scopes.channel(message.channel_id), scopes.private(message.author_id)}
    return tombstones.Statement(places, message.ts, message.text)


async def _propose(session: Session, room: Room, finding: Finding) -> Literal["added", "unchanged"]:
    draft = _draft(room, finding)
    for turn, _ in finding.evidence:
        await tombstones.check_topics(session, _saying(turn.message, draft.scope))
    return "added" if (await write.save(session, OPERATOR, draft)).outcome == "proposed" else "unchanged"


def _draft(room: Room, finding: Finding) -> Draft:
    turn, message = finding.turn, finding.turn.message
    return Draft(
        scope=policy.scope_for_request(message.author_id, room, finding.audience, is_preference=False),
        text=finding.text,
        category=finding.category,
        status="proposed",
        origin="imported",
        said=Said(room.id, message.ts, message.thread, picked_up=True),
        at=message.at,
        expires_at=finding.expires_at,
        author_name=turn.name,
        channel_name=room.channel.name,
    )


CHANNELS, USERS = "channels.json", "users.json"
LONGEST_FILE = 200_000_000
# What parsing raises for JSON of another shape than Slack's.
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, RecursionError)


class Archive:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        try:
            users = _objects(folder / USERS)
            # An export does not say whose it is, but most of its people are that workspace's own.
            [(team_id, _)] = Counter(user.get("team_id") for user in users).most_common(1)
            own = next(user for user in users if user.get("team_id") == team_id)
            organisation = (own.get("enterprise_user") or {}).get("enterprise_id")
            self.team_id: str = team_id or "-"
            self._identity = Identity("-", "-", team_id or "", "", organisation)
            profiles = (parsing.profile({"team_id": ""} | user, self._identity) for user in users)
            self.profiles = {profile.id: profile for profile in profiles}
            self._channels = [
                (parsing.channel(raw), list(map(str, raw.get("members") or ()))) for raw in _objects(folder / CHANNELS)
            ]
            self._labels = {f"@{id_}": profile.name for id_, profile in self.profiles.items()}
            self._labels |= {f"#{channel.id}": "#" + channel.name for channel, _ in self._channels}
        except _MISSHAPEN:
            raise InvalidInput(f"{USERS} or {CHANNELS} is not as Slack writes it. Download the export again.") from None

    def histories(self, refuse: Callable[[str, InvalidInput], None]) -> Iterator[History]:
        """Yield the history of one channel at a time. A damaged day is reported, and the rest go on."""
        # A Mac stores a letter and its accent apart.
        inside = (one for one in self._folder.iterdir() if one.is_dir() and not one.is_symlink())
        folders = {unicodedata.normalize("NFC", one.name): one for one in inside}
        has_garbled = not all(map(str.isascii, folders.keys() - {channel.name for channel, _ in self._channels}))
        for channel, members in self._channels:
            if channel.kind != "public":
                continue
            if not (folder := folders.get(unicodedata.normalize("NFC", channel.name)) or folders.get(channel.id)):
                # A channel without messages has no folder either.
                if has_garbled and not channel.name.isascii():
                    refuse(f"#{channel.name}", InvalidInput("No folder has its name. Import Slack's zip as it came."))
                continue
            messages: dict[str, Message] = {}
            for day in sorted(folder.glob("[0-9]*.json")):
                try:
                    messages |= {message.ts: message for message in self._messages(day, channel.id)}
                except InvalidInput as error:
                    refuse(f"{folder.name}/{day.name}", error)
            yield History(channel, members, [messages[ts] for ts in sorted(messages)])

    def _messages(self, day: Path, channel_id: str) -> list[Message]:
        try:
            parsed = [parsing.message(raw, channel_id, self._identity) for raw in _objects(day)]
            if all(re.fullmatch(r"[0-9]{10}\.[0-9]{6}", one.ts) and one.author_id.isascii() for one in parsed if one):
                return [replace(one, text=self._named(one.text), typed=self._named(one.typed)) for one in parsed if one]
        except _MISSHAPEN:
            pass
        raise InvalidInput("Its messages are not as Slack writes them. Download the export again.")

    def _named(self, text: str) -> str:
        return re.sub(r"[@#][A-Z][A-Z0-9]+", lambda mention: self._labels.get(mention[0], mention[0]), text)


async def keep(db: Database, archive: Archive, past: History) -> Counter[str]:
    """Store a channel's messages as history. Return how many were added, were too old, or were passed over."""
    info, counts = past.channel, Counter[str]()
    async with db.write() as session:
        chosen, known = await settings.load(session), await session.get(Channel, info.id)
        record = await session.get(ChannelHistory, info.id)
        is_closed = (known and not _is_open(known)) or (
            record and record.has_bob and record.is_on and not record.is_open
        )
        if is_closed or info.is_external or not history_channels.covers(chosen, info.id):
            return Counter(passed_over=len(past.messages))
        record = await history_channels.record_of(session, info.id)
        if not record.is_on:
            # It serves all members only once Slack has said that the channel is still public.
            state = {"is_on": True, "is_open": False, "has_bob": False, "known_at": clock.now()}
            record.sqlmodel_update(state | {"name": info.name, "team_id": record.team_id or archive.team_id})
            await history_channels.request_upkeep(session)
    whole = await history.Batch.of(info.id, [_signed(message, archive.profiles) for message in past.messages])
    guests = {one.author_id for one in past.messages} - {
        one.id for one in archive.profiles.values() if not one.is_outsider
    }
    for part in replace(whole, guests=guests).parts(db.batch_size(_STORED_AT_ONCE)):
        async with db.write(is_durable=False) as session:
            counts["added"] += await history.store(session, part)
    oldest = clock.now() - timedelta(days=chosen.history_days)
    counts["too_old"] = sum(message.at <= oldest for message in past.messages)
    return counts


def _is_open(channel: Channel) -> bool:
    return channel.kind in ("public", "unknown") and not (channel.sealed or channel.is_external)


def _signed(message: Message, profiles: Mapping[str, Profile]) -> Message:
    if (author := profiles.get(message.author_id)) is None:
        return message
    return replace(message, author_name=author.name, from_bot=message.from_bot or author.is_bot)


def _objects(file: Path) -> list[Json]:
    found: Any = json.loads(text_of(file, most_bytes=LONGEST_FILE))
    if not isinstance(found, list):
        raise TypeError
    return found
