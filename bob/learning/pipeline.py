"""Reads a conversation that has gone quiet, and hands what it finds to the commit."""

import asyncio
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from sqlmodel import select

from bob import clock
from bob.db import queue
from bob.db.session import Session
from bob.db.tables.teammates import Teammate
from bob.db.tables.work import Conversation, Job
from bob.errors import ModelUnavailable
from bob.learning import committing, corrections, eligibility, extraction, local, reconciling, timer
from bob.learning.committing import Lesson
from bob.learning.findings import Criteria, Harvest, Turn
from bob.learning.terms import topic_words
from bob.llm import UnreadableOutput
from bob.memory import opting_out, transcript
from bob.ports import Message
from bob.recall.search import Query
from bob.services import Services
from bob.workspace import conversations, scopes, settings, teammates, usage
from bob.workspace.audience import Audience, Room
from bob.workspace.settings import Settings

log = logging.getLogger(__name__)

MESSAGES_READ = 1000
NOTES_SHOWN = 12
SKILLS_SHOWN = 5
# With the worker's pauses, about a quarter of an hour.
TRIES_FOR_THE_MODEL = 5
_NOTHING_TO_READ = "only small talk, requests to remember, or words that may not teach"


async def run(services: Services, lease: queue.Lease) -> None:
    async with lease.write() as session:
        conversation = await session.get(Conversation, lease.work.ids["conversation"])
        if conversation is None:
            return
        if until := await _held_until(session, conversation, services.quiet):
            await lease.postpone(session, until)
            return
        chosen = await settings.load(session)
    room = await services.directory.room(conversation.channel_id)
    if objection := eligibility.objection(conversation, room, chosen):
        await committing.commit(services, lease, Lesson(conversation, Harvest(), objection))
        return

    messages = await _read(services, conversation)
    if any(opting_out.is_said_in(conversation, message) for message in messages):
        await committing.commit(services, lease, Lesson(conversation, Harvest(opted_out=True)))
        return
    audience = await _audience(services, conversation, room)
    async with services.db.read() as session:
        messages = (await transcript.readable(session, audience, conversation, messages)).messages
        team = await teammates.everyone(session, archived_too=True)
        # As it was understood when it was said, or "Scout, remember just for me …" would be picked up again.
        messages = [teammates.addressed(message, team)[1] for message in messages]
        holders = {one.ts: await teammates.holding(session, conversation.id, one.ts) for one in messages if team}
        is_listening = conversation.starter_id is None and not audience.has_outsiders
        seated = await teammates.seated_in(session, room.id) if is_listening else []
    authors = {message.author_id for message in messages if not message.from_bot}
    turns = eligibility.turns(conversation, messages, {id_: await services.directory.person(id_) for id_ in authors})
    deaf = {ts for ts, holder in holders.items() if holder.learning == "off"}
    turns = [replace(turn, may_teach=False) if turn.message.ts in deaf else turn for turn in turns]
    if not extraction.worth_reading(turns):
        await committing.commit(services, lease, Lesson(conversation, Harvest(), _NOTHING_TO_READ))
        return
    try:
        harvest = await _harvest(services, lease, turns, audience, room, chosen, seated)
        if conversation.starter_id and not harvest.opted_out:
            harvest = await asyncio.to_thread(corrections.added_to, harvest, turns, Criteria(shared=not room.is_dm))
        lesson = Lesson(conversation, harvest)
    except UnreadableOutput as error:
        log.warning("Learning from a conversation failed. %s", error)
        lesson = Lesson(
            conversation, Harvest(tokens=error.tokens), "the model's answer was unreadable", has_failed=True
        )
    await committing.commit(services, lease, lesson)


async def _held_until(session: Session, conversation: Conversation, quiet: timedelta) -> datetime | None:
    if (quiet_at := timer.quiet_at(conversation, quiet)) > clock.now():
        return quiet_at
    # A waiting approval may yet be denied.
    waiting = select(Job.id).where(Job.conversation_id == conversation.id, Job.state == "waiting")
    if (await session.exec(waiting)).first():
        return clock.now() + quiet
    if await queue.is_busy(session, conversations.lane_of(conversations.place_of(conversation))):
        return clock.now() + min(quiet, timedelta(seconds=30))
    return None


async def _read(services: Services, conversation: Conversation) -> list[Message]:
    place = conversations.place_of(conversation)
    messages = await services.slack.read(place, since=conversation.first_ts, limit=MESSAGES_READ)
    # In a DM, what people say after the quiet spell is the next conversation.
    own = [message for message in messages if place.thread or message.ts <= conversation.last_ts]
    return await services.directory.with_names(own)


async def _audience(services: Services, conversation: Conversation, room: Room) -> Audience:
    if room.is_dm and conversation.starter_id:
        return Audience.of_person(await services.directory.person(conversation.starter_id))
    return Audience.of_room(room, None)


async def _harvest(
    services: Services,
    lease: queue.Lease,
    turns: Sequence[Turn],
    audience: Audience,
    room: Room,
    chosen: Settings,
    seated: Sequence[Teammate],
) -> Harvest:
    criteria = Criteria(
        shared=not room.is_dm,
        threshold=chosen.usefulness_threshold,
        guidance=_guidance(chosen, seated),
        teammates=tuple((one.id, one.name, teammates.role(one)) for one in seated),
        may_keep_apart=bool(chosen.guidance_curate),
    )
    async with services.db.read() as session:
        is_spent = await usage.is_budget_spent(session, chosen)
    if services.model.configured and not is_spent:
        # Only notes that a find could repeat or replace: what is said in a DM changes nothing that is shared.
        grants = tuple(grant for grant in audience.grants if room.is_public or grant.scope != scopes.WORKSPACE)
        words = _search_words(turns, chosen.guidance_related)
        hits = await services.search.find(
            Audience(grants, teammate_id=None), Query(words, limit=NOTES_SHOWN, cutoff=False)
        )
        if chosen.guidance_related:
            skills = await services.search.find(audience, Query(words, ("skill",), limit=SKILLS_SHOWN, cutoff=False))
            criteria = replace(criteria, skills=tuple((hit.item.id, hit.text) for hit in skills))
        try:
            return await extraction.extract(
                services.model, turns, [reconciling.as_near(hit.item) for hit in hits], criteria
            )
        except ModelUnavailable:
            if lease.work.failures < TRIES_FOR_THE_MODEL:
                raise
    return await local.learn(turns, criteria)


def _search_words(turns: Sequence[Turn], guidance: str) -> str:
    """With "Acme is ACME Corp" as guidance, talk of one finds the notes on the other."""
    said = " ".join(turn.message.typed for turn in turns if turn.teaches)[-2000:]
    topic = topic_words(said)
    return " ".join([said, *(line for line in re.split(r"\n|\. ", guidance) if topic & topic_words(line))])


def _guidance(chosen: Settings, seated: Sequence[Teammate]) -> str:
    pieces = {
        "": chosen.guidance_remember,
        "On which saved notes and skills are related: ": chosen.guidance_related,
        "On what repeats or replaces a note, and when one expires: ": chosen.guidance_curate,
        "On which teammates a note concerns: ": chosen.guidance_teammates if seated else "",
    }
    return "\n".join(label + text for label, text in pieces.items() if text)
