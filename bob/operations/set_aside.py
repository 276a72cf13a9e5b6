"""Work that kept failing: who is told, and what an admin can do about it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, update
from sqlmodel import col, select

from bob import clock
from bob.db import queue
from bob.db.engine import Database
from bob.db.session import Session, announce
from bob.db.tables.work import Conversation, Job, Work
from bob.errors import NotFound
from bob.operations import inbox
from bob.outbox.delivery import send_once
from bob.ports import Post
from bob.services import Services
from bob.workspace import conversations

SWEEP = "set-aside"
SWEPT_EVERY = timedelta(minutes=1)
APOLOGY = "apology"

SORRY = (
    "Sorry, I kept failing at this message, so I've set it aside. An admin can have me try again, or you can ask anew."
)
_NAMES = {inbox.MESSAGE: "Answering a message", APOLOGY: "Saying that a message was set aside"}
_CAUSES = {
    "SlackError": "Slack refused a call, or could not be reached.",
    "StorageError": "The database could not be used.",
    "ModelUnavailable": "The chat model was unavailable.",
    "Outdated": "What it drew on kept changing.",
}
_IS_SET_ASIDE = col(Work.state) == "failed"


@dataclass(frozen=True)
class Failure:
    """Not who asked or where: admins do not see other people's DMs."""

    id: int
    what: str
    cause: str
    tries: int
    at: datetime


async def count(session: Session) -> int:
    return (await session.exec(select(func.count()).select_from(Work).where(_IS_SET_ASIDE))).one()


async def listed(db: Database, limit: int, before: int | None = None) -> list[Failure]:
    newest = select(Work).where(_IS_SET_ASIDE).order_by(col(Work.id).desc()).limit(limit)
    async with db.read() as session:
        found = await session.exec(newest.where(Work.id < before) if before else newest)
        return [
            Failure(
                work.id,
                _NAMES.get(work.kind, f"Background work ({work.kind})"),
                _CAUSES.get(work.error, f"An unexpected {work.error}. Bob's log says where."),
                work.failures,
                work.due_at,
            )
            for work in found
        ]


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
        await _close_message(session, work)
        # The row stays until the queue is purged, so that a redelivery finds its key taken.
        work.state, work.due_at = "done", clock.now()


async def sweep(lease: queue.Lease) -> None:
    untold = select(Work).where(_IS_SET_ASIDE, Work.kind == inbox.MESSAGE, col(Work.ids)["told"].as_string().is_(None))
    async with lease.write() as session:
        for work in (await session.exec(untold)).all():
            await _close_message(session, work)


async def apologise(services: Services, lease: queue.Lease) -> None:
    ids = lease.work.ids
    async with services.db.read() as session:
        conversation = await session.get(Conversation, ids["conversation"])
        work = await session.get(Work, ids["work"])
    # An admin may have had it tried again meanwhile.
    if conversation and work and work.attempts == ids["attempts"]:
        await send_once(services.slack, lease, conversations.place_of(conversation), Post(SORRY), ids["ts"])


async def _close_message(session: Session, work: Work) -> None:
    if work.kind != inbox.MESSAGE or "told" in work.ids:
        return
    about = {"conversation": work.ids["conversation"], "ts": work.ids["ts"], "work": work.id, "attempts": work.attempts}
    await queue.enqueue(session, APOLOGY, f"{work.id}:{work.attempts}", about, lane=work.lane)
    await session.exec(update(Job).filter_by(key=work.key, state="running").values(state="failed"))
    work.ids = work.ids | {"told": "yes"}


async def _one(session: Session, work_id: int) -> Work:
    if not (work := (await session.exec(select(Work).where(Work.id == work_id, _IS_SET_ASIDE))).first()):
        raise NotFound("That work is not set aside. Someone may have dealt with it, so look at the list again.")
    return work
