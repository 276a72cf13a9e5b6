"""What follows from each state of an approval. Every change of state is a conditional update, so it happens once."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from sqlalchemy import exists, update
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.tools import Approval, ApprovalState, PausedRun
from bob.db.tables.work import Conversation, Job
from bob.db.tables.workspace import Person
from bob.errors import Outdated, SlackError
from bob.jobs import answer, pause, readings, receipt, tool_calls, tool_notes
from bob.jobs.context import Stopped
from bob.jobs.outbox import Delivery, send_once
from bob.jobs.pause import Saved
from bob.jobs.prompt import label
from bob.jobs.run import Run
from bob.jobs.tool import Effect, Result, ToolFailed
from bob.memory import provenance
from bob.ports import Button, Footer, Place, Post
from bob.services import Services
from bob.work.queue import Lease
from bob.workspace import activity
from bob.workspace.activity import Event
from bob.workspace.audience import Audience, Room

Ending = Literal["denied", "expired", "cancelled", "unknown"]

QUOTE_LENGTH = 2500
MAY_ASK_AGAIN = ("expired", "cancelled")

_ENDINGS: dict[Ending, str] = {
    "denied": "Denied, so I didn't do it.",
    "expired": "Nobody approved this within 24 hours, so I didn't do it.",
    "cancelled": "I didn't do it: the job was stopped, or who can see it or what it drew on changed while I waited.",
    "unknown": "I was cut off while doing that, so the outcome is unknown. I won't repeat it. Please check.",
}
_EVENTS = {"denied": Event.APPROVAL_DENIED, "expired": Event.APPROVAL_EXPIRED}


async def claim(session: Session, approval: Approval, old: ApprovalState, new: ApprovalState) -> bool:
    change = update(Approval).where(col(Approval.id) == approval.id, col(Approval.state) == old).values(state=new)
    is_claimed = (await session.exec(change.returning(col(Approval.id)))).first() is not None
    if is_claimed:
        approval.state = new
    return is_claimed


async def end(session: Session, approval: Approval, old: ApprovalState, ending: Ending) -> bool:
    if not await claim(session, approval, old, ending):
        return False
    job = await session.get_one(Job, approval.job_id)
    job.state = "failed" if ending == "unknown" else "stopped"
    await pause.drop(session, job.id)
    if event := _EVENTS.get(ending):
        conversation = await session.get_one(Conversation, job.conversation_id)
        conversation.barrier = conversation.barrier or "denied"
        activity.record(session, event, job.person_id, job.channel_id)
    await receipt.add_step(session, job.id, _ENDINGS[ending])
    await pause.follow_up(session, approval, job)
    return True


async def end_lapsed(session: Session) -> None:
    """Ends the waits that have run out, and those whose job was withdrawn."""
    is_saved = exists().where(col(PausedRun.job_id) == Approval.job_id)
    waiting = select(Approval).where(Approval.state == "waiting")
    for approval in (await session.exec(waiting.where(Approval.expires_at <= clock.now()))).all():
        await end(session, approval, "waiting", "expired")
    for approval in (await session.exec(waiting.where(~is_saved))).all():
        await end(session, approval, "waiting", "cancelled")


async def follow_up(services: Services, lease: Lease) -> None:
    async with services.db.read() as session:
        approval = await session.get(Approval, lease.work.ids["approval"])
        if approval is None:
            return
        job = await session.get_one(Job, approval.job_id)
        saved = await pause.load(session, job.id)
    match lease.work.ids["state"], approval.state:
        case "waiting", "waiting" if saved:
            await _ask(services, lease, approval, job, saved)
        case "approved", "approved" | "acting" | "acted":
            await _resume(services, lease, approval, job, saved)
        case asked_for, "denied" | "expired" | "cancelled" | "unknown" as ending if asked_for == ending:
            await _announce(services, lease, approval, job, ending)


async def _ask(services: Services, lease: Lease, approval: Approval, job: Job, saved: Saved) -> None:
    asker, effect = await services.directory.person(job.person_id), saved.effect
    pieces = [effect.body[start : start + QUOTE_LENGTH] for start in range(0, len(effect.body), QUOTE_LENGTH)]
    buttons = [
        Button("Approve", "approval.approve", str(approval.id), style="primary"),
        Button("Deny", "approval.deny", str(approval.id), style="danger"),
    ]
    card = Post(
        f"{effect.heading}\n{effect.warning}".strip(),
        quotes=[(piece, "") for piece in pieces],
        footer=Footer(f"Only {asker.name} can decide, within 24 hours.", buttons),
    )
    try:
        # The card is a send like any other, and may come late after a restart.
        run = await pause.restore(services, lease, approval, job, saved)
    except (Outdated, Stopped):
        async with lease.write() as session:
            await end(session, approval, "waiting", "cancelled")
        return
    card = replace(card, speaker=run.briefing.request.speaker)
    ts = await send_once(services.slack, lease, Place(job.channel_id, job.thread), card, job.ts)
    async with lease.write() as session:
        await session.exec(update(Approval).where(col(Approval.id) == approval.id).values(card_ts=ts))


async def _resume(services: Services, lease: Lease, approval: Approval, job: Job, saved: Saved | None) -> None:
    if approval.state == "acting":
        async with lease.write() as session:
            await end(session, approval, "acting", "unknown")
        return
    place = Place(job.channel_id, job.thread)
    delivery = Delivery(services.slack, place, job.key, since=job.ts)
    try:
        if saved is None:
            raise Outdated("Something that the job drew on was deleted.")
        run = await pause.restore(services, lease, approval, job, saved)
        if approval.state == "approved" and not await _act(run, approval, saved.effect):
            return
        await _mark_card(services, approval, job, Footer("Approved."))
        if not (lease.is_retry and await answer.close_if_sent(services, lease, run.briefing.request, delivery)):
            await answer.carry_on(run, delivery)
    except (Outdated, Stopped):
        # Starting again, as other jobs do, would ask for the same thing twice.
        if approval.state == "acted":
            words = "I made the call that you approved, then stopped: what it drew on, or who is here, changed."
            await send_once(services.slack, lease, place, Post(words), job.ts)
        async with lease.write() as session:
            if not await end(session, approval, "approved", "cancelled"):
                await session.exec(update(Job).where(col(Job.id) == job.id).values(state="stopped"))
                await pause.drop(session, job.id)
            await lease.finish(session)


async def _act(run: Run, approval: Approval, approved: Effect) -> bool:
    """Returns whether the job goes on."""
    call = run.dialogue.unanswered
    try:
        if call is None or await tool_calls.preview(run, call) != approved:
            raise Outdated("It would no longer be what was approved.")
    except ToolFailed:
        raise Outdated("It can no longer be done.") from None
    async with run.lease.write() as session:
        if not await session.get(PausedRun, approval.job_id):
            raise Outdated("Something that the job drew on was deleted.")
        if not await claim(session, approval, "approved", "acting"):
            return False
    outcome = await tool_calls.make_approved(run, call)
    async with run.lease.write() as session:
        if not await session.get(Job, approval.job_id):
            return False
        await tool_calls.record(session, run, call, outcome)
        if isinstance(outcome, ToolFailed) and outcome.trouble in ("timed out", "broke off"):
            await end(session, approval, "acting", "unknown")
            return False
        await claim(session, approval, "acting", "acted")
        run.done.append(f"{outcome.summary}." if isinstance(outcome, Result) else "What you approved failed.")
        if await session.get(PausedRun, approval.job_id):
            await pause.save(session, run, approved)
    return True


async def _announce(services: Services, lease: Lease, approval: Approval, job: Job, ending: Ending) -> None:
    again = [Button("Ask again", "approval.again", str(approval.id))] if ending in MAY_ASK_AGAIN else []
    buttons = [*again, Button("Receipt", "receipt.open", str(job.id))]
    if ending in ("denied", "expired") and approval.card_ts:
        await _mark_card(services, approval, job, Footer(_ENDINGS[ending], buttons))
        return
    # Someone who clicked Approve is waiting to hear, and an edit would not notify them.
    await _mark_card(services, approval, job, Footer("Outcome unknown." if ending == "unknown" else "Not done."))
    post = Post(_ENDINGS[ending], footer=Footer(buttons=buttons))
    await send_once(services.slack, lease, Place(job.channel_id, job.thread), post, job.ts)


async def _mark_card(services: Services, approval: Approval, job: Job, footer: Footer) -> None:
    """If this fails the old buttons stay, and a click on them says how things stand."""
    if approval.card_ts:
        with suppress(SlackError):
            await services.slack.replace_footer(Place(job.channel_id, job.thread), approval.card_ts, footer)


async def expire(session: Session) -> None:
    """End what has run out of time: approvals, tool notes, and jobs that read something since forgotten."""
    await readings.withdraw_forgotten(session)
    await end_lapsed(session)
    await tool_notes.expire(session)


async def room_named(run: Run, name: str) -> Room:
    """One of the asker's channels. The refusal is the same for all others, so it tells nothing about them."""
    request, directory = run.briefing.request, run.services.directory
    name = name.strip().removeprefix("#").casefold()
    if not name:
        return await directory.room(request.room.id)
    said = [message for message in (*run.briefing.recent, request.message) if not message.from_bob]
    for channel_id, channel_name in (await directory.channels_of(request.person)).items():
        if name in (channel_id.casefold(), channel_name.casefold()):
            room = await directory.room(channel_id)
            is_named = any(channel_id in message.channels or name in message.text.casefold() for message in said)
            is_known = is_named or room.channel.kind == "public" or room.id == request.room.id
            if is_known and room.channel.has_bob and await directory.is_in(request.person.id, room):
                return room
    raise ToolFailed("I know no such channel that we are both in. Name it with #, and add me to it.", "refused")


async def effect_in(run: Run, room: Room, heading: str, body: str, reader: Person | None = None) -> Effect:
    """Say plainly when the words may carry something that not everyone in `room`, or its one `reader`, may see."""
    briefing, here = run.briefing, run.briefing.request.room
    warnings = []
    if room.has_outsiders:
        warnings.append(f"People from outside the company can read {label(room)}.")
    if room.id != here.id:
        there = (
            await run.services.directory.alone(reader) if reader else Audience.of_room(room, briefing.request.person.id)
        )
        who_may = f"{reader.name} may not" if reader else f"not everyone in {label(room)} may"
        who_can = f"{reader.name} can't" if reader else f"not everyone in {label(room)} can"
        async with run.services.db.read() as session:
            at_hand = await provenance.behind_job(session, briefing.job.id) if there.sees_public_history else []
            public = await provenance.posted_in_public(session, at_hand)
            sees_all = await provenance.visible_uses(session, there, [briefing.job.id], besides=public)
        if not sees_all:
            warnings.append(f"I had notes or chats at hand that {who_may} see.")
        sources = [await run.services.directory.room(id_) for id_ in sorted({here.id, *briefing.read_channels})]
        if not all(readings.may_read(there, source, room) for source in sources):
            warnings.append(f"It draws on a conversation that {who_can} read.")
    warning = " ".join([*warnings, "Approve only if all of it may be shared there."]) if warnings else ""
    return Effect(heading, body, warning, terms=f"{room.id} {room.channel.kind} {room.outsiders_digest}")
