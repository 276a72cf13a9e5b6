"""Takes in what people say. All that Bob will do about a message is committed here, before Slack gets its ack."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

from bob import clock
from bob.db.session import Session, add_rows
from bob.db.tables.teammates import Handover, Teammate
from bob.db.tables.work import Conversation
from bob.db.tables.workspace import Person
from bob.errors import SlackError, StorageError
from bob.features.lookaround import rules as lookaround_rules
from bob.features.notes import compare, remember
from bob.jobs import receipt
from bob.jobs.request import Request
from bob.learning import eligibility
from bob.learning.reconcile import Reconciled
from bob.memory import chats, source_changes, tombstones, undo
from bob.memory.drafts import Said
from bob.ports import Mark, Message, Place, Post, ts_of
from bob.recent import Recent
from bob.services import Services
from bob.work import queue
from bob.workspace import conversations, settings, teammates

log = logging.getLogger(__name__)

MOST_A_MINUTE = 60
"""How many messages from one person start jobs."""
_KEPT_AT_HAND = 10_000
"""Past this backlog a message is read from Slack again, which allows only 50 such reads a minute."""
_SAY_IT_AGAIN = "Ask whoever runs me to check its disk. If you hear no more from me, say it again."


class Inbox:
    """Queues messages, and hands each to the router as a `Request` when its turn comes."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._at_hand: Recent[Message] = Recent(_KEPT_AT_HAND)
        """The queue holds no text. Keeping the event's saves asking Slack for it."""
        self._receiving: Recent[asyncio.Task[None]] = Recent(1000)
        self._told_not_saved: Recent[bool] = Recent()
        self._open = 0

    async def accept(self, message: Message, *, is_dm: bool, mentions_bob: bool) -> None:
        """Commit a message. A mention comes as two events, and the second only waits for the first."""
        key = f"{message.channel_id}:{message.ts}"
        if is_dm or mentions_bob or message.thread:
            self._at_hand.put(key, message)
        if receiving := self._receiving.take(key):
            with suppress(Exception):
                return await receiving
        receiving = asyncio.create_task(receive(self._services, message, is_dm=is_dm, mentions_bob=mentions_bob))
        # Embed it while it is being committed. Behind a queue, the vector would be dropped before its turn came.
        if (is_dm or mentions_bob) and not self._open:
            self._services.search.anticipate(message.text)
        if mentions_bob:
            self._receiving.put(key, receiving)
        return await receiving

    def drop(self, channel_id: str, ts: str) -> None:
        """Let go of the text of a message that was edited or deleted."""
        self._at_hand.take(f"{channel_id}:{ts}")

    @asynccontextmanager
    async def open(self, lease: queue.Lease) -> AsyncIterator[Request | None]:
        """Yield a queued message's request. If the block cannot write to the database, its author is told."""
        ids, request = lease.work.ids, None
        if from_event := self._at_hand.take(lease.work.key.partition(":")[2]):
            self._services.search.anticipate(from_event.text)
        self._open += 1
        try:
            yield (request := await open_request(self._services, ids["conversation"], ids["ts"], from_event))
        except StorageError:
            if request and not lease.work.failures:
                await self.say_not_saved(request.place, request.message, "I'll try again by myself in a while.")
            raise
        finally:
            self._open -= 1

    async def say_not_saved(self, place: Place, message: Message, next_step: str = _SAY_IT_AGAIN) -> None:
        """Tell the author once, without the outbox, which needs the database too."""
        key = f"not-saved:{place.channel_id}:{message.ts}"
        if not self._told_not_saved.get(key, False):
            self._told_not_saved.put(key, True)
            log.warning("A message could not be stored. Check the database's disk.")
            text = f"I can't write to my database right now, so that was not saved. {next_step}"
            with suppress(SlackError):
                await self._services.slack.post(place, Post(text), Mark(key))


def place_of(message: Message, *, is_dm: bool) -> Place:
    """Return where to answer a message. In a channel, every message is in a thread or could start one."""
    return Place(message.channel_id, message.thread or ("" if is_dm else message.ts))


async def receive(services: Services, message: Message, *, is_dm: bool, mentions_bob: bool) -> None:
    is_addressed = not message.from_bot and (is_dm or mentions_bob or await _calls_a_teammate(services, message))
    if not (is_addressed or is_dm):
        await lookaround_rules.notice_question(services.db, message)
    is_heard = not (is_addressed or is_dm or message.from_bob) and await _listens_in(services, message.channel_id)
    if not (is_addressed or is_heard or (message.thread and not message.from_bot)):
        return
    place = place_of(message, is_dm=is_dm)
    async with services.db.write() as session:
        conversation, team, asked_lately = await session.together(
            _conversation_for(services, session, place, message),
            teammates.everyone(session),
            queue.asked_since(session, message.author_id, clock.now() - timedelta(minutes=1)),
        )
        is_first = conversation is None
        if conversation is None and is_addressed:
            conversation = await conversations.begin(session, place, message.ts, message.author_id)
        if conversation is None and is_heard:
            conversation = await conversations.begin(session, place, message.ts, None)
            # What was said in the thread before Bob listened is only context.
            conversation.learned_ts = ts_of(message.at - timedelta(milliseconds=1))
        if conversation is None or (message.from_bot and conversation.starter_id):
            return
        if is_addressed and conversation.starter_id is None:
            is_first, conversation.starter_id = True, message.author_id
        is_follow_up = conversation.starter_id == message.author_id and not teammates.is_for_others(message, team)
        if message.ts > conversation.last_ts:
            await session.change(conversation, last_ts=message.ts)
        ids: dict[str, object] = {"conversation": conversation.id, "ts": message.ts}
        if undo.has_opt_out(conversation, message):
            await undo.opt_out(session, conversation)
            await receipt.request_update(session, conversation)
        await eligibility.start_timer(session, conversation, services.quiet)
        if is_addressed or is_follow_up:
            await _hand_over(session, conversation, message, team, is_first=is_first)
            key = f"{message.channel_id}:{message.ts}"
            if asked_lately >= MOST_A_MINUTE:
                ids["is_too_fast"] = True
            lane = conversations.lane_of(place)
            await queue.enqueue(session, queue.MESSAGE, key, ids, lane=lane, asker=message.author_id, once=True)


async def open_request(
    services: Services, conversation_id: int, ts: str, from_event: Message | None = None
) -> Request | None:
    """Return the request, or None if its message is gone. After a crash, its text comes from Slack."""
    message = from_event or await _read_again(services, conversation_id, ts)
    if message is None or message.from_bot:
        return None
    (conversation, team, teammate), (person, room), _ = await asyncio.gather(
        _load_conversation(services, conversation_id, message),
        services.directory.person_in(message.author_id, message.channel_id),
        # The job's audience needs this next, and would else wait for Slack a second time.
        services.directory.list_history_channels(if_stale=True),
    )
    if conversation is None:
        return None
    if conversation.channel_id != message.channel_id:
        # The channel has had a new id since the event.
        return await open_request(services, conversation_id, ts)
    [message] = await services.directory.with_names([message], known=[person])
    return Request(conversation, teammates.addressed(message, team)[1], person, room, teammate=teammate)


async def _read_again(services: Services, conversation_id: int, ts: str) -> Message | None:
    async with services.db.read() as session:
        conversation = await session.get(Conversation, conversation_id)
    found = await services.slack.read(conversations.place_of(conversation), since=ts, until=ts) if conversation else []
    return next(iter(found), None)


async def _load_conversation(
    services: Services, conversation_id: int, message: Message
) -> tuple[Conversation | None, Sequence[Teammate], Teammate]:
    """Return a message's conversation unless it was forgotten, the team, and which of them holds it."""
    async with services.db.read() as session:
        conversation, team, is_forgotten = await session.together(
            session.get(Conversation, conversation_id),
            teammates.everyone(session),
            tombstones.among(session, [(message.channel_id, message.ts)]),
        )
        teammate = await teammates.holding(session, conversation_id, message.ts) if team else teammates.BOB
    return None if is_forgotten else conversation, team, teammate


async def follow_edit(services: Services, message: Message, *, is_dm: bool) -> None:
    place = place_of(message, is_dm=is_dm)
    async with services.db.read() as session:
        if await conversations.around(session, place, message.ts) is None:
            return
    [message] = await services.directory.with_names([message])
    async with services.db.write() as session:
        was_evidence = await source_changes.is_evidence(session, place.channel_id, message.ts)
        team = await teammates.everyone(session, archived_too=True)
        await _follow(session, place.channel_id, message.ts, teammates.addressed(message, team)[1])
        await chats.follow_edit(session, Said(place.channel_id, message.ts, place.thread), message.text)
        conversation = await conversations.around(session, place, message.ts)
        if conversation is None:
            return
        conversation.edits += 1
        # In a DM, the message's own conversation may have expired.
        is_in_it = conversation.thread or message.ts <= conversation.last_ts
        if is_in_it and undo.has_opt_out(conversation, message):
            await undo.opt_out(session, conversation)
            await receipt.request_update(session, conversation)
        if is_in_it and message.ts <= conversation.learned_ts and was_evidence:
            conversation.learned_ts = ts_of(message.at - timedelta(milliseconds=1))
            await eligibility.start_timer(session, conversation, services.quiet)


async def follow_deletion(services: Services, channel_id: str, ts: str, thread: str) -> None:
    async with services.db.write() as session:
        if await conversations.has_any(session, channel_id):
            await _follow(session, channel_id, ts, None)
            await chats.follow_deletion(session, Said(channel_id, ts, thread))


async def _follow(session: Session, channel_id: str, ts: str, edited: Message | None) -> None:
    for followed in await source_changes.follow(session, channel_id, ts, edited):
        note, source, fate = followed
        await compare.tell_later(session, followed, is_edit=edited is not None)
        if fate == "followed" and source.author_id:
            await remember.compare_later(session, Reconciled(note, "created"), source.author_id, Place(channel_id))
        if conversation := await session.get(Conversation, source.conversation_id):
            await receipt.request_update(session, conversation)


async def _calls_a_teammate(services: Services, message: Message) -> bool:
    """Return whether the message calls a teammate. Slack knows no teammate, so "@Scout" arrives as plain text."""
    if "@" not in message.typed or message.is_for_someone_else:
        return False
    async with services.db.read() as session:
        return teammates.is_mentioned(message, await teammates.everyone(session))


async def _hand_over(
    session: Session, conversation: Conversation, message: Message, team: Sequence[Teammate], *, is_first: bool
) -> None:
    """Set the conversation's teammate.

    A conversation starts with the channel's default, and stays with whoever was called last.
    """
    if not team:
        return
    called, _ = teammates.addressed(message, team)
    teammate_id = called.id if called else await teammates.default_in(session, message.channel_id) if is_first else None
    if teammate_id is not None:
        row = {"conversation_id": conversation.id, "ts": message.ts, "teammate_id": teammate_id}
        await add_rows(session, Handover, [row], unless_there=True)


async def _listens_in(services: Services, channel_id: str) -> bool:
    async with services.db.read() as session:
        chosen = await settings.load(session)
    if not eligibility.is_chosen_for_listening(channel_id, chosen):
        return False
    return eligibility.listens_in(await services.directory.room(channel_id), chosen)


async def _conversation_for(
    services: Services, session: Session, place: Place, message: Message
) -> Conversation | None:
    conversation = await conversations.around(session, place, message.ts)
    if conversation is None or place.thread:
        return conversation
    person = await session.get(Person, message.author_id)
    has_started_afresh = person and conversation.first_ts < person.fresh_from <= message.ts
    return (
        None if has_started_afresh or conversations.is_over(conversation, message.ts, services.quiet) else conversation
    )
