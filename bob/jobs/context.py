"""Gathers what a job may know, and records it before the model sees any of it."""

import asyncio
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from sqlalchemy import delete
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import Item, Kind
from bob.db.tables.teammates import Teammate
from bob.db.tables.tools import WorkingNote
from bob.db.tables.work import Conversation, Job
from bob.errors import BobError, Outdated
from bob.jobs import history, readings, recall, receipt, team_guidance, tool_notes
from bob.jobs.readings import Excerpt, Linked
from bob.jobs.recall import Background, Recalled
from bob.jobs.request import Request, audience_of, refreshed
from bob.jobs.sources import Sources
from bob.jobs.team_guidance import Guidance
from bob.language import intents
from bob.memory import captions, chats, provenance, read, tombstones, undo
from bob.memory.tombstones import Stamp
from bob.ports import Message, ts_of
from bob.recall.search import Query
from bob.services import Services
from bob.text import counted
from bob.work.queue import Lease
from bob.workspace import activity, scopes, settings, teammates, usage
from bob.workspace.activity import Event
from bob.workspace.audience import Audience
from bob.workspace.settings import Settings

DM_MESSAGES = 20
DM_RECENT = timedelta(hours=12)
MOST_ITEMS = 20
_READ_AS = {"note": "notes", "message": "chats", "file": "files"}


class Stopped(BobError):
    """The person who asked pressed Stop."""


@dataclass(frozen=True)
class Briefing:
    request: Request
    job: Job
    audience: Audience
    settings: Settings
    recent: list[Message]
    recalled: Recalled
    query: Query
    is_over_budget: bool = False
    working_notes: Sequence[WorkingNote] = ()
    read: set[Stamp] = field(default_factory=set)
    """The messages from elsewhere that went into the job. Tools add to it, and to `read_channels`."""
    read_channels: set[str] = field(default_factory=set)
    guidance: Guidance = field(default_factory=Guidance)
    colleagues: Sequence[Teammate] = ()
    archived: Teammate | None = None
    """The archived teammate whom the request calls."""
    sources: Sources = field(default_factory=Sources)
    linked: Sequence[Linked] = ()
    has_earlier: bool = False
    """The conversation goes further back than `recent`."""


async def brief(services: Services, lease: Lease, request: Request, about: Collection[Stamp] = ()) -> Briefing:
    """Gather a job's context, and record the job. `about` is the messages from elsewhere behind the request."""
    (in_slack, has_earlier), audience = await asyncio.gather(
        _read_recent(services, request), audience_of(services, request)
    )
    async with services.db.read() as session:
        cached = await services.db.cache.of(session, "guidance")
        chosen, team, advice = await cached.get(_load_setup)
        background = await cached.get(recall.load_background, audience, request.person.id)
        chosen = teammates.settings_for(request.teammate, chosen)
        others = [one for one in (teammates.BOB, *team) if not one.archived and one.id != request.teammate.id]
        called, _ = teammates.addressed(request.message, team)
        colleagues = [] if audience.has_outsiders else others
        recent = (await chats.readable(session, audience, request.conversation, in_slack, are_masked=True)).messages
        is_over_budget = await usage.is_budget_spent(session, chosen)
    uses_memory = request.person.uses_memory
    has_model = services.model.configured and not is_over_budget
    # Without a model Bob's replies are quoted notes, which would only find themselves again.
    query = query_for(request, [one for one in recent if has_model or not one.from_bob], chosen)
    guidance, recalled = await _from_memory(services, request, audience, query, recent, background, has_model=has_model)
    if uses_memory and chosen.history != "off" and guidance.may_read("channels"):
        recalled.history = await history.recall(services, request, audience, query, recent)
    given = [*recalled.items, *guidance.given]
    linked = []
    if has_model and guidance.may_read("channels"):
        linked = await readings.open_links(services, audience, request.room, request.message.text, request.place)
    opened = [link.thread for link in linked if link.thread]
    elsewhere = {stamp for thread in opened for stamp in thread.stamps}
    opt_outs = (undo.has_opt_out(request.conversation, message) for message in in_slack)
    has_opt_out = await asyncio.to_thread(any, opt_outs) if len(in_slack) > chats.MANY else any(opt_outs)

    # If a power cut undoes this, the work runs again, and a reply with no job on record is never read back.
    async with lease.write(is_durable=False) as session:
        # From here on a deletion finds this job. What was deleted since it was read must not get in.
        _, conversation = await session.together(
            check_unchanged(session, audience, [*given, *guidance.in_prompt], [request.said.stamp, *elsewhere]),
            session.get_one(Conversation, request.conversation.id),
        )
        request = replace(request, conversation=conversation)
        earlier, read = await _earlier(session, audience, conversation, in_slack)
        read.update(about, elsewhere)
        if has_opt_out:
            await undo.opt_out(session, conversation)
        job = await _start_job(session, lease, request, earlier)
        behind = {*earlier.used_ids, *(item.id for item in guidance.in_prompt)}
        behind.update(*(thread.used_ids for thread in opened))
        if colleagues:
            # Briefs are no items, but a reply that may repeat one is no more for outsiders than they are.
            behind.add((await provenance.get_stand_in(session, scopes.WORKSPACE)).id)
        await provenance.record(session, job.id, [item.id for item in given], behind)
        await readings.record(session, job.id, read)
        await _open_letter(session, audience, request, job)
        for step in _steps(request, earlier.messages, opened, recalled):
            await receipt.add_step(session, job.id, *step)
        await team_guidance.record(session, job.id, guidance)
    sources = Sources(request.person.timezone)
    if (has_earlier and request.place.thread) or any(thread.is_partial for thread in opened):
        sources.unfinished.add("thread")
    sources.unfinished.update(link.url for link in linked if link.problem)
    return Briefing(
        request,
        job,
        audience,
        settings=chosen,
        recent=earlier.messages,
        recalled=recalled,
        query=query,
        is_over_budget=is_over_budget,
        working_notes=tool_notes.unexpired(advice),
        read=read,
        read_channels={*(request.letter.read_channels if request.letter else ()), *(one.room.id for one in opened)},
        guidance=guidance,
        colleagues=colleagues,
        archived=called if called and called.archived else None,
        sources=sources,
        linked=linked,
        has_earlier=has_earlier,
    )


async def check_current(services: Services, lease: Lease, briefing: Briefing) -> Audience:
    """Before each send: everyone who will see it may still see all that went into it."""
    request = await refreshed(services, briefing.request)
    audience = await audience_of(services, request)
    async with services.db.read() as session:
        # Its uses are read before the job, as a deletion that takes one away marks the job in the same step.
        _, is_visible, job, forgotten = await session.together(
            lease.check(session),
            provenance.visible_uses(session, audience, [briefing.job.id]),
            session.get(Job, briefing.job.id),
            tombstones.among(session, briefing.read),
        )
    is_intact = bool(job and not job.withdrawn and is_visible and not forgotten)
    if job and job.state == "stopped":
        raise Stopped("Stopped.")
    for channel_id in tuple(briefing.read_channels):
        is_intact = is_intact and readings.may_read(audience, await services.directory.room(channel_id), request.room)
    if not is_intact or audience.has_outsiders > briefing.audience.has_outsiders:
        raise Outdated("Who can see this, or what it drew on, changed while I was working.")
    return audience


async def _load_setup(session: Session) -> tuple[Settings, list[Teammate], list[WorkingNote]]:
    return await session.together(
        settings.load(session), teammates.everyone(session, archived_too=True), tool_notes.newest(session)
    )


def _steps(
    request: Request, recent: Sequence[Message], opened: Sequence[Excerpt], recalled: Recalled
) -> Iterator[tuple[str, str]]:
    """Yield the summary and the detail of each step that the job's timeline shows for what was gathered."""
    if recent:
        yield f"Read {counted(len(recent), 'message')} of the conversation", ""
    for thread in opened:
        yield f"Opened a link and read {counted(len(thread.messages), 'message')}", ""
    if request.person.uses_memory:
        yield f"Searched memory and found {counted(len(recalled.matches), 'item')}", ""
    if recalled.history.best:
        yield history.summary(recalled.history), ""
    if cited := dict.fromkeys(captions.cited(hit.item, hit.page) for hit in recalled.hits if hit.item.kind == "file"):
        yield "Read passages of files", "; ".join(cited)


async def _open_letter(session: Session, audience: Audience, request: Request, job: Job) -> None:
    """All that went into the mail goes into this job."""
    if letter := request.letter:
        if not await read.read(session, audience, [letter.item_id], read.ANY_STATUS):
            raise Outdated("The mail was deleted while I was reading it.")
        await provenance.record(session, job.id, [letter.item_id])
        await receipt.add_step(session, job.id, f"Read mail from {letter.sender}", request.message.text)


async def _earlier(
    session: Session, audience: Audience, conversation: Conversation, in_slack: Sequence[Message]
) -> tuple[chats.Transcript, set[Stamp]]:
    """The conversation so far, and the messages from elsewhere behind Bob's replies in it."""
    earlier = await chats.readable(session, audience, conversation, in_slack, are_masked=True)
    read = await readings.behind(session, [message.mark.key for message in earlier.messages if message.mark])
    if await tombstones.among(session, read):
        await readings.withdraw_forgotten(session)
        return await _earlier(session, audience, conversation, in_slack)
    return earlier, read


async def _read_recent(services: Services, request: Request) -> tuple[list[Message], bool]:
    """Return the conversation so far, and whether there is more before it."""
    place, ts = request.place, request.message.ts
    if place.thread == ts or request.source != "message":
        return [], False
    limit = readings.LONGEST_THREAD if place.thread else DM_MESSAGES
    since = "" if place.thread else max(request.person.fresh_from, ts_of(request.message.at - DM_RECENT))
    messages = await services.slack.read(place, since=since, limit=limit + 1)
    # Bob's answer to an earlier request can come after this one. People's later messages get jobs of their own.
    before = [m for m in messages[-limit:] if m.ts < ts or (m.from_bob and not request.privately)]
    return await readings.named(services, before), len(messages) > limit


def query_for(request: Request, recent: Sequence[Message], chosen: Settings) -> Query:
    text = request.message.text
    kinds: tuple[Kind, ...] = ("note", "message") if chosen.store_chats else ("note",)
    context = "\n".join(message.text[:500] for message in recent[-4:])
    return Query(
        text,
        kinds=(*kinds, "file") if chosen.files else kinds,
        context=context,
        timezone=request.person.timezone,
        limit=MOST_ITEMS,
        budget=chosen.memory_budget,
        with_history=False,
        messages_last=not intents.refers_to_past(text),
    )


async def _from_memory(
    services: Services,
    request: Request,
    audience: Audience,
    query: Query,
    recent: Sequence[Message],
    background: Background,
    *,
    has_model: bool,
) -> tuple[Guidance, Recalled]:
    """Instructions and rules hold in every mode. A skill that is loaded at once limits what else is read."""
    uses_memory = request.person.uses_memory
    guidance = Guidance()
    if has_model:
        guidance = Guidance(background.instructions, background.rules)
    if has_model and uses_memory:
        await team_guidance.add_skills(services, audience, query, guidance, only_built_in=not background.has_skills)
    if not uses_memory:
        return guidance, Recalled()
    query = replace(query, kinds=[kind for kind in query.kinds if guidance.may_read(_READ_AS[kind])])
    background = background if has_model else replace(background, lessons=[])
    recalled = await recall.recall(services, request, audience, query, recent, guidance.given, background)
    if has_model:
        guidance.offer(recalled.linked_skills)
    return guidance, recalled


async def check_unchanged(session: Session, audience: Audience, items: Sequence[Item], stamps: Sequence[Stamp]) -> None:
    is_same, forgotten = await session.together(
        read.are_unchanged(session, audience, items), tombstones.among(session, stamps)
    )
    if forgotten or not is_same:
        raise Outdated("Memory changed while I was reading it.")


async def _start_job(session: Session, lease: Lease, request: Request, earlier: chats.Transcript) -> Job:
    key, ts = lease.work.key, request.message.ts
    before = (await session.exec(select(Job).where(Job.key == key))).first() if lease.is_retry else None
    if before:
        await session.exec(delete(Job).where(col(Job.key) == key))
    else:
        activity.record(session, Event.JOB_STARTED, request.person.id, request.room.id)
    job = Job(
        key=key,
        conversation_id=request.conversation.id,
        person_id=request.person.id,
        channel_id=request.room.id,
        thread=request.place.thread,
        ts=ts,
        read_from=min(earlier.read_from or ts, ts),
        read_until=max([ts, *(message.ts for message in earlier.messages)]),
        mode=request.person.mode,
        is_private=request.privately,
        staff_only=not request.room.is_overheard,
        state="stopped" if before and before.state == "stopped" else "running",
        input_tokens=before.input_tokens if before else 0,
        output_tokens=before.output_tokens if before else 0,
        started_at=clock.now(),
    )
    await session.insert(job)
    if before:
        await receipt.add_step(session, job.id, "Started again, after an interruption or a change to what it drew on")
    return job
