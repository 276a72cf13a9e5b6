"""Reads a conversation that has gone quiet, has the model extract and judge, and hands the findings to the commit."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, zip_longest

from sqlmodel import select

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.teammates import Teammate
from bob.db.tables.work import Conversation, Job
from bob.errors import ModelUnavailable, SlackError
from bob.language import words
from bob.learning import commit, eligibility, exam, extraction, judge, lines, local
from bob.learning.commit import LearningResult
from bob.learning.findings import MOST_FINDINGS, ChatTurn, Criteria, Findings, Reason
from bob.learning.pacing import Pace
from bob.learning.reading import PAUSE, Reader
from bob.llm import Tokens, UnreadableOutput
from bob.memory import chats, source_changes, undo
from bob.ports import Message
from bob.recall.search import Query
from bob.services import Services
from bob.work import queue
from bob.workspace import conversations, settings, teammates, usage
from bob.workspace.audience import Audience, Room
from bob.workspace.settings import Settings

log = logging.getLogger(__name__)

MESSAGES_SEARCHED = 20
NOTES_A_MESSAGE = 6
NOTES_SHOWN = 20
SKILLS_SHOWN = 5
# With the worker's pauses, about a quarter of an hour.
TRIES_FOR_THE_MODEL = 5
_MOST_WAITING = 1000
_NOTHING_TO_READ = "only small talk, requests to remember, or words that may not teach"


class Pipeline:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._reader = Reader(services)
        self.pace = Pace()
        self._waiting: dict[int, tuple[Sequence[ChatTurn], Findings]] = {}
        """By conversation: findings whose judgement failed. They are not stored, so a restart extracts them again."""

    async def run(self, lease: queue.Lease) -> None:
        services = self._services
        async with lease.write() as session:
            conversation = await session.get(Conversation, lease.work.ids["conversation"])
            if conversation is None:
                return
            if until := await _held_until(session, conversation, services.quiet):
                await lease.postpone(session, until)
                return
            chosen = await settings.load(session)
        room = await services.directory.room(conversation.channel_id)
        try:
            learned = await self._read(lease, conversation, room, chosen)
        except SlackError as error:
            if not error.retry_after:
                raise
            async with lease.write() as session:
                await lease.postpone(session, clock.now() + max(timedelta(seconds=error.retry_after), PAUSE))
            return
        except UnreadableOutput as error:
            log.warning("Learning from a conversation failed. %s", error)
            await self._count(conversation, error.tokens)
            learned = LearningResult(conversation, Findings(), "the model's answer was unreadable", has_failed=True)
        self._waiting.pop(conversation.id, None)
        await commit.commit(services, lease, learned)

    async def _read(
        self, lease: queue.Lease, conversation: Conversation, room: Room, chosen: Settings
    ) -> LearningResult:
        services = self._services
        if objection := eligibility.reason_to_skip(conversation, room, chosen):
            return LearningResult(conversation, Findings(), objection)
        messages = await self._reader.messages(conversation)
        if any(undo.has_opt_out(conversation, message) for message in messages):
            return LearningResult(conversation, Findings(opted_out=True))
        audience = await commit.audience_of(services, conversation, room)
        turns = await _turns(services, conversation, room, audience, messages)
        if not lines.worth_reading(turns):
            return LearningResult(conversation, Findings(), _NOTHING_TO_READ)
        found = await self._find(lease, conversation, room, audience, turns, chosen)
        is_partial = lines.is_cut(turns) or len(found.findings) >= MOST_FINDINGS
        return LearningResult(conversation, found, is_partial=is_partial)

    async def _find(
        self,
        lease: queue.Lease,
        conversation: Conversation,
        room: Room,
        audience: Audience,
        turns: Sequence[ChatTurn],
        chosen: Settings,
    ) -> Findings:
        services = self._services
        async with services.db.read() as session:
            is_listening = conversation.starter_id is None and not audience.has_outsiders
            criteria = criteria_for(room, chosen, await teammates.seated_in(session, room.id) if is_listening else [])
            is_spent = await usage.is_budget_spent(session, chosen)
        is_last_try = lease.work.failures >= TRIES_FOR_THE_MODEL
        if services.model.configured and not is_spent:
            try:
                is_trusted = await exam.has_passed(services)
                found = await self._extract(conversation, turns, audience, criteria, chosen.guidance_related)
                if not is_trusted:
                    return judge.as_proposals(found, Reason.UNTRUSTED)
                return await self._judge(conversation, found, turns, criteria)
            except ModelUnavailable:
                if not is_last_try:
                    raise
                if waiting := self._waiting.get(conversation.id):
                    return judge.as_proposals(waiting[1], Reason.UNCHECKED)
        return await local.learn(turns, criteria)

    async def _extract(
        self,
        conversation: Conversation,
        turns: Sequence[ChatTurn],
        audience: Audience,
        criteria: Criteria,
        guidance: str,
    ) -> Findings:
        waiting = self._waiting.pop(conversation.id, None)
        if waiting and _as_read(waiting[0]) == _as_read(turns):
            return waiting[1]
        search = self._services.search
        queries = _queries(turns, guidance)
        if guidance:
            skills = await search.find(audience, Query(" ".join(queries), ("skill",), limit=SKILLS_SHOWN, cutoff=False))
            criteria = replace(criteria, skills=tuple((hit.item.id, hit.text) for hit in skills))
        notes = await _nearest(self._services, audience.through(None), queries)
        with self.pace.timing():
            found = await extraction.extract(self._services.model, turns, notes, criteria)
        await self._count(conversation, found.tokens)
        return found

    async def _judge(
        self, conversation: Conversation, found: Findings, turns: Sequence[ChatTurn], criteria: Criteria
    ) -> Findings:
        try:
            judged = await judge.judge(self._services.model, found, turns, criteria)
        except (ModelUnavailable, UnreadableOutput) as error:
            if len(self._waiting) < _MOST_WAITING:
                self._waiting[conversation.id] = turns, found
            await self._count(conversation, error.tokens if isinstance(error, UnreadableOutput) else Tokens())
            raise ModelUnavailable(str(error)) from None
        await self._count(conversation, judged.tokens)
        return judged

    async def _count(self, conversation: Conversation, tokens: Tokens) -> None:
        """Record the tokens used, which are billed whether or not anything is committed."""
        if tokens != Tokens():
            async with self._services.db.write() as session:
                usage.record(session, "learning", conversation.starter_id, tokens.input, tokens.output)


def criteria_for(room: Room, chosen: Settings, seated: Sequence[Teammate] = ()) -> Criteria:
    guidance = {
        "": chosen.guidance_remember,
        "On which saved notes and skills are related: ": chosen.guidance_related,
        "On what repeats or replaces a note, and when one expires: ": chosen.guidance_curate,
        "On which teammates a note concerns: ": chosen.guidance_teammates if seated else "",
    }
    return Criteria(
        shared=not room.is_dm,
        channel=room.channel.name if room.channel.kind in ("public", "private") else "",
        threshold=chosen.usefulness_threshold,
        guidance="\n".join(label + text for label, text in guidance.items() if text),
        teammates=tuple((one.id, one.name, teammates.role(one)) for one in seated),
    )


async def _held_until(session: Session, conversation: Conversation, quiet: timedelta) -> datetime | None:
    if (quiet_at := eligibility.quiet_at(conversation, quiet)) > clock.now():
        return quiet_at
    # A waiting approval may yet be denied.
    waiting = select(Job.id).where(Job.conversation_id == conversation.id, Job.state == "waiting")
    if (await session.exec(waiting)).first():
        return clock.now() + quiet
    if await queue.is_busy(session, conversations.lane_of(conversations.place_of(conversation))):
        return clock.now() + min(quiet, timedelta(seconds=30))
    return None


async def _turns(
    services: Services, conversation: Conversation, room: Room, audience: Audience, messages: Sequence[Message]
) -> list[ChatTurn]:
    async with services.db.read() as session:
        messages = (await chats.readable(session, audience, conversation, messages)).messages
        team = await teammates.everyone(session, archived_too=True)
        # As it was understood when it was said, or "Scout, remember just for me …" would be picked up again.
        messages = [teammates.addressed(message, team)[1] for message in messages]
        holders = {one.ts: await teammates.holding(session, conversation.id, one.ts) for one in messages if team}
        saved = await source_changes.asked_for_in(session, conversation.id, room)
    authors = {message.author_id for message in messages if not message.from_bot}
    turns = eligibility.turns(conversation, messages, {id_: await services.directory.person(id_) for id_ in authors})
    # What someone had kept to fewer readers must not be picked up for the usual ones.
    mute = saved | {ts for ts, holder in holders.items() if holder.learning == "off"}
    return [replace(turn, may_teach=False, has_taught=False) if turn.message.ts in mute else turn for turn in turns]


def _as_read(turns: Sequence[ChatTurn]) -> list[tuple[str, str, bool]]:
    return [(turn.message.ts, turn.message.typed, turn.teaches) for turn in turns]


def _queries(turns: Sequence[ChatTurn], guidance: str) -> list[str]:
    """Return one search for each message. A short one, such as "make that 30", is searched with what it answers."""
    people = [turn for turn in turns if not turn.message.from_bob]
    queries = [
        f"{before.message.typed[-300:] if before and len(turn.message.typed) < 80 else ''} {turn.message.typed[:2000]}"
        for before, turn in zip([None, *people], people, strict=False)
        if turn.teaches
    ][-MESSAGES_SEARCHED:]
    # With "Acme is ACME Corp" as guidance, talk of one finds the notes on the other.
    topic = words.content_stems(" ".join(queries))
    return queries + [line for line in re.split(r"\n|\. ", guidance) if topic & words.content_stems(line)]


async def _nearest(services: Services, audience: Audience, queries: Sequence[str]) -> list[Item]:
    """Return each query's best note, then each one's second best, and so on."""
    limit = max(NOTES_A_MESSAGE, NOTES_SHOWN // (2 * len(queries)))
    found = [await services.search.find(audience, Query(text, limit=limit, cutoff=False)) for text in reversed(queries)]
    notes = {hit.item.id: hit.item for hit in chain.from_iterable(zip_longest(*found)) if hit}
    return [*notes.values()][:NOTES_SHOWN]
