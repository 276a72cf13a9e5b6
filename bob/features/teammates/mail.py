"""Mail between teammates. It starts a job for the same person, in the same place, and so with the same audience."""

from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from pydantic import BaseModel, Field
from sqlalchemy import func, update
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.teammates import Mail
from bob.db.tables.work import Conversation, Job
from bob.errors import Refused, SlackError
from bob.jobs import answer, readings, receipt
from bob.jobs.outbox import Delivery
from bob.jobs.request import Letter, Request, audience_of
from bob.jobs.run import Run
from bob.jobs.tool import Result, ToolFailed, get_live_job, tool
from bob.memory import chats, drafts, policy, read, write
from bob.memory.drafts import Draft
from bob.ports import Message, Place, Post, ts_of
from bob.services import Services
from bob.work import queue
from bob.workspace import conversations, scopes, settings, teammates
from bob.workspace.audience import Audience

KIND = "mail"
RELEASE = "held_mail"
MOST_HOPS = 4
"""For one request, however its mails branch."""
KEPT_WITHOUT_STORED_CHATS = timedelta(days=7)

_UNDELIVERED = "A mail was not delivered: its teammate, what it drew on or who is here has changed"


class Mailing(BaseModel):
    """Pass a question or a task to a teammate whose role it is, or whom the person names with @. They see only this
    text, and answer here after you, so do not wait for them."""

    to: str = Field(description="The teammate's name.")
    text: str = Field(min_length=1, max_length=drafts.MAX_LENGTH["note"])
    to_keep: bool = Field(default=False, description="It is one lasting fact, to be suggested as a note of theirs.")


async def _send(run: Run, wanted: Mailing) -> Result:
    briefing, request = run.briefing, run.briefing.request
    if not (recipient := teammates.named(wanted.to, briefing.colleagues)):
        raise ToolFailed("You have no teammate of that name.", "wrong arguments")
    draft = replace(
        chats.draft(request.room, request.person.id, replace(request.said, ts=ts_of(clock.now())), wanted.text),
        status="retired",
        origin="bob",
        author_name=request.teammate.name,
        teammate_id=recipient.id,
        job_id=briefing.job.id,
        overheard=False,
        expires_at=None if briefing.settings.store_chats else clock.now() + KEPT_WITHOUT_STORED_CHATS,
    )
    async with run.lease.write() as session:
        job = await get_live_job(session, run)
        if (await session.get_one(Conversation, job.conversation_id)).barrier:
            raise ToolFailed("Nothing may be passed on from this conversation.", "refused")
        sent = select(func.count()).select_from(Mail).join(Job)
        if (
            await session.exec(sent.where(Job.conversation_id == job.conversation_id, Job.ts == job.ts))
        ).one() >= MOST_HOPS:
            raise ToolFailed(
                f"This request has reached its limit of {MOST_HOPS} mails. Answer with what you have.", "refused"
            )
        item = (await write.save(session, replace(request.actor, kind="bob"), draft)).item
        mail = Mail(
            job_id=job.id,
            item_id=item.id,
            teammate_id=recipient.id,
            named_channels=[
                scopes.owner_of(one.scope) for one in briefing.audience.grants if scopes.kind_of(one.scope) == "channel"
            ],
            read_channels=sorted(briefing.read_channels),
            is_to_keep=wanted.to_keep,
        )
        session.add(mail)
        await session.flush()
        await _enqueue(session, mail, job)
        await receipt.add_step(session, job.id, f"Wrote to {recipient.name}", item.text)
        if (await settings.load(session)).mail_paused:
            return Result("An admin has paused mail, so it is held until they resume it.", "The mail is held")
    return Result(f"Sent. {recipient.name} will answer here after you.", "Sent the mail")


async def deliver(services: Services, lease: queue.Lease) -> None:
    async with lease.write() as session:
        if not (mail := await session.get(Mail, lease.work.ids["mail"])):
            return
        # Work that waited in the lane would hold up the whole conversation.
        if (await settings.load(session)).mail_paused and not await _has_begun(session, lease):
            mail.is_held = True
            await lease.finish(session)
            return
        sender = await session.get_one(Job, mail.job_id)
    if request := await _as_request(services, mail, sender):
        async with lease.write() as session:
            about = await readings.behind(session, [sender.key])
            # The mail may have been deleted since it was read, and must not come back as a proposal.
            if mail.is_to_keep and (await session.exec(select(Mail.item_id).filter_by(id=mail.id))).first():
                await _propose(session, request, sender)
        await answer.answer(services, lease, request, about)
    else:
        await _give_up(services, lease, sender)


async def release_held(lease: queue.Lease) -> None:
    async with lease.write() as session:
        if not (await settings.load(session)).mail_paused:
            held = select(Mail, Job).join(Job).where(Mail.is_held).order_by(col(Mail.id))
            for mail, sender in (await session.exec(held)).all():
                mail.is_held = False
                await _enqueue(session, mail, sender)


async def _enqueue(session: Session, mail: Mail, sender: Job) -> None:
    lane = conversations.lane_of(Place(sender.channel_id, sender.thread))
    await queue.enqueue(session, KIND, str(mail.id), {"mail": mail.id}, lane=lane)


async def _has_begun(session: Session, lease: queue.Lease) -> bool:
    return (await session.exec(select(Job.id).where(Job.key == lease.work.key))).first() is not None


async def _as_request(services: Services, mail: Mail, sender: Job) -> Request | None:
    """Return the mail as a request, or None unless everyone there now may see it and all that went into it."""
    directory = services.directory
    person, room = await directory.person(sender.person_id), await directory.room(sender.channel_id)
    async with services.db.read() as session:
        conversation = await session.get_one(Conversation, sender.conversation_id)
        recipient = await teammates.get(session, mail.teammate_id)
    is_present = (room.is_dm or await directory.is_in(person.id, room)) and not person.is_deactivated
    is_wanted = person.mode == "full" and sender.state != "stopped" and not conversation.barrier
    if not (mail.item_id and is_present and is_wanted) or recipient.id != mail.teammate_id:
        return None
    message = Message(room.id, sender.ts, person.id, "", typed="", channels=tuple(mail.named_channels), via_app=True)
    request = Request(conversation, message, person, room, source="mail", teammate=recipient)
    audience = await audience_of(services, request)
    async with services.db.read() as session:
        found = await read.read(session, audience, [mail.item_id], read.ANY_STATUS)
    if audience.has_outsiders or not found or not await _may_read_all(services, audience, mail, request):
        return None
    letter = Letter(found[0].id, found[0].author_name, mail.read_channels)
    return replace(request, message=replace(message, text=found[0].text), letter=letter)


async def _may_read_all(services: Services, audience: Audience, mail: Mail, request: Request) -> bool:
    rooms = [await services.directory.room(id_) for id_ in mail.read_channels]
    return all(readings.may_read(audience, room, request.room) for room in rooms)


async def _propose(session: Session, request: Request, sender: Job) -> None:
    assert request.letter
    if (
        teammates.settings_for(request.teammate, await settings.load(session)).learning == "off"
        or request.room.channel.sealed
    ):
        return
    draft = Draft(
        scope=policy.scope_of_room(request.person.id, request.room),
        text=request.message.text,
        origin="reported",
        author_name=f"{request.letter.sender}, a teammate",
        said=replace(request.said, picked_up=True),
        channel_name=request.room.channel.public_name,
        job_id=sender.id,
    )
    with suppress(Refused):
        await write.save(session, replace(request.actor, kind="agent"), draft)
        await receipt.request_update(session, request.conversation)


async def _give_up(services: Services, lease: queue.Lease, sender: Job) -> None:
    place = Place(sender.channel_id, sender.thread)
    # An earlier attempt may have answered, or left half an answer.
    sent = await Delivery(services.slack, place, lease.work.key, sender.ts).recover() if lease.is_retry else []
    async with lease.write() as session:
        await session.exec(
            update(Job).where(col(Job.key) == lease.work.key).values(state="done" if sent else "stopped")
        )
        if not sent:
            await receipt.add_step(session, sender.id, _UNDELIVERED)
        await lease.finish(session)
    is_there = (await services.directory.viewer(sender.person_id, place.channel_id)).room is not None
    if is_there and not sent and sender.state != "stopped":
        with suppress(SlackError):
            await services.slack.post_ephemeral(
                place, sender.person_id, Post(f"{_UNDELIVERED}. Ask again if you still need it.")
            )


SEND = tool("mail_teammate", Mailing, _send, "members", "colleagues")
