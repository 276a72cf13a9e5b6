"""Work that keeps failing: Bob apologises to whoever waits, and an admin retries or dismisses it."""

from datetime import timedelta
from typing import Any

from sqlalchemy import update
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, announce
from bob.db.tables.teammates import Mail
from bob.db.tables.tools import Approval, Schedule
from bob.db.tables.work import Conversation, Job, Work
from bob.errors import NotFound
from bob.features.admin.health import APOLOGY, IS_SET_ASIDE
from bob.features.chat import inbox
from bob.features.chat import service as chat
from bob.features.files import attachments
from bob.features.forget import personal
from bob.features.lookaround import service as lookaround
from bob.features.schedules import runner
from bob.features.teammates import mail
from bob.jobs import pause
from bob.jobs.outbox import Delivery
from bob.ports import Message, Place, Post, ts_of
from bob.services import Services
from bob.work import queue
from bob.workspace import conversations

SWEEP = "set-aside"
SWEPT_EVERY = timedelta(minutes=1)

_SORRY = "Sorry, something went wrong on my side, and I couldn't {}. Ask again, or tell whoever runs me."
_WAITED_FOR = {
    queue.MESSAGE: "finish with that message",
    pause.KIND: "finish the job that needed your approval",
    mail.KIND: "get the teammate's answer",
    lookaround.HELPING: "help with your question",
    chat.PRIVATE_ANSWER: "answer just for you",
    chat.SHARING: "share that answer",
    runner.RUN: "run one of your schedules",
    personal.EXPORT: "send your data",
    attachments.SAVING: "finish saving your files",
}
SORRY = _SORRY.format(_WAITED_FOR[queue.MESSAGE])


async def retry(db: Database, work_id: int) -> None:
    async with db.write() as session:
        work = await _one(session, work_id)
        work.state, work.failures, work.error, work.due_at = "waiting", 0, "", clock.now()
        # What an earlier attempt sent is marked with the key that it had then.
        former = work.ids.get("former_key")
        if former and not (await session.exec(select(Work.id).where(Work.key == former))).first():
            work.key = former
        work.ids = {name: value for name, value in work.ids.items() if name not in ("told", "former_key")}
        await session.exec(update(Job).filter_by(key=work.key, state="failed", reply_ts="").values(state="running"))
        announce(session, "work")


async def dismiss(db: Database, work_id: int) -> None:
    async with db.write() as session:
        work = await _one(session, work_id)
        await _apologise_later(session, work)
        # The row stays until the queue is purged, so that a redelivery finds its key taken.
        work.state, work.due_at = "done", clock.now()


async def apologise(services: Services, lease: queue.Lease) -> None:
    """Tell whoever waits for this work that it has failed for good."""
    if lease.work.kind in _WAITED_FOR:
        await _say_sorry(services, lease.work)
        async with lease.write() as session:
            lease.work.ids = await _close(session, await session.get_one(Work, lease.work.id))


async def apologise_for_message(services: Services, message: Message, *, is_dm: bool) -> None:
    """Tell the author of a message that failed before it became work."""
    delivery = Delivery(services.slack, inbox.place_of(message, is_dm=is_dm), f"{APOLOGY}:{message.ts}", message.ts)
    # Not `recover`: this holds no lane, and would take down an answer that is being streamed.
    if not await delivery.was_sent():
        await delivery.send(Post(SORRY))


async def sweep(lease: queue.Lease) -> None:
    """Find the work whose apology Slack did not take at the time."""
    untold = select(Work).where(IS_SET_ASIDE, col(Work.ids)["told"].as_string().is_(None))
    async with lease.write() as session:
        for work in (await session.exec(untold.where(col(Work.kind).in_(_WAITED_FOR)))).all():
            await _apologise_later(session, work)


async def apologise_late(services: Services, lease: queue.Lease) -> None:
    async with services.db.read() as session:
        work = await session.get(Work, lease.work.ids["work"])
    # An admin may have had it tried again meanwhile.
    if work and work.attempts == lease.work.ids["attempts"]:
        await _say_sorry(services, work)


async def _apologise_later(session: Session, work: Work) -> None:
    if work.kind in _WAITED_FOR and "told" not in work.ids:
        about = {"work": work.id, "attempts": work.attempts}
        await queue.enqueue(session, APOLOGY, f"{work.id}:{work.attempts}", about, lane=work.lane)
        await _close(session, work)


async def _close(session: Session, work: Work) -> dict[str, Any]:
    """Mark the work's job as failed and the work as told. Returns its new ids."""
    await session.exec(
        update(Job).filter_by(key=await _reply_key(session, work), state="running").values(state="failed")
    )
    work.ids = work.ids | {"told": "yes"}
    return work.ids


async def _say_sorry(services: Services, work: Work) -> None:
    """Apologise in the conversation that the work belongs to, or else in the person's DM."""
    async with services.db.read() as session:
        place, since = await _place_of(session, work)
        person_id, reply_key = await _person_of(session, work), await _reply_key(session, work)
    if place:
        # This also takes down half an answer. After a whole one, nobody is waiting.
        if await Delivery(services.slack, place, reply_key, since).recover():
            return
    elif person_id:
        place = Place(await services.slack.open_dm(person_id))
    else:
        return
    delivery = Delivery(services.slack, place, f"{APOLOGY}:{work.id}", since)
    if not await delivery.recover():
        await delivery.send(Post(_SORRY.format(_WAITED_FOR[work.kind])))


async def _place_of(session: Session, work: Work) -> tuple[Place | None, str]:
    """Return where everyone is waiting for the work, if anywhere, and a timestamp from before it failed."""
    if work.kind == queue.MESSAGE and (conversation := await session.get(Conversation, work.ids["conversation"])):
        return conversations.place_of(conversation), work.ids["ts"]
    if job := await _job_behind(session, work):
        return Place(job.channel_id, job.thread), job.ts
    return None, ts_of(work.due_at)


async def _person_of(session: Session, work: Work) -> str:
    if work.kind == runner.RUN and (schedule := await session.get(Schedule, work.ids["schedule"])):
        return schedule.owner_id
    return work.asker or work.ids.get("person", "")


async def _reply_key(session: Session, work: Work) -> str:
    job = await _job_behind(session, work) if work.kind == pause.KIND else None
    return job.key if job else work.ids.get("former_key", work.key)


async def _job_behind(session: Session, work: Work) -> Job | None:
    """Return the job that asked for this approval, or sent this mail."""
    part: Approval | Mail | None = None
    if work.kind == pause.KIND:
        part = await session.get(Approval, work.ids["approval"])
    elif work.kind == mail.KIND:
        part = await session.get(Mail, work.ids["mail"])
    return await session.get(Job, part.job_id) if part else None


async def _one(session: Session, work_id: int) -> Work:
    if not (work := (await session.exec(select(Work).where(Work.id == work_id, IS_SET_ASIDE))).first()):
        raise NotFound("That work is not set aside. Someone may have dealt with it, so look at the list again.")
    return work
