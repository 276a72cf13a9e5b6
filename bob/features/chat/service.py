"""What people do from a reply: approve, stop, open its receipt, ask again in private, and share that answer."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.tools import Approval, ApprovalState
from bob.db.tables.work import Conversation, Job, Step
from bob.errors import NotAllowed, NotFound
from bob.features.chat import inbox
from bob.features.notes import service as notes
from bob.features.notes.browse import Wanted, find
from bob.features.notes.service import Entry
from bob.jobs import approvals, pause, readings, sources
from bob.jobs import receipt as timeline
from bob.jobs.answer import answer_privately
from bob.jobs.outbox import send_once
from bob.memory import delete, guidance, learning_log, lists, provenance, read, tombstones, undo
from bob.memory.deleted_words import DeletedWords
from bob.memory.lists import Filter
from bob.ports import Footer, Place, Post
from bob.services import Services
from bob.text import counted
from bob.work import queue
from bob.workspace import activity, conversations
from bob.workspace.activity import Event
from bob.workspace.audience import Viewer

MOST_MATCHES = 200


PRIVATE_ANSWER = "private_answer"
SHARING = "sharing"


@dataclass(frozen=True)
class Receipt:
    job: Job
    given: list[Entry]
    steps: list[Step]

    @property
    def cited(self) -> list[Entry]:
        ids = sources.item_ids(self.job.cited)
        return [entry for entry in self.given if entry.item.id in ids]

    @property
    def uncited(self) -> list[Entry]:
        ids = sources.item_ids(self.job.cited)
        return [entry for entry in self.given if entry.item.id not in ids]


async def receipt(services: Services, viewer: Viewer, job_id: int) -> Receipt:
    async with services.db.read() as session:
        job = await _job(session, viewer, job_id)
        given = await notes.entries(services, session, viewer, await provenance.given_to(session, viewer.reach, job.id))
        # The timeline counts and quotes what the job used.
        sees_all = await provenance.visible_uses(session, viewer.reach, [job.id])
        came_later = job.staff_only and viewer.person.is_outsider and job.person_id != viewer.person.id
        return Receipt(job, given, await timeline.steps(session, job) if sees_all and not came_later else [])


async def learned(services: Services, viewer: Viewer, conversation_id: int) -> list[Entry]:
    async with services.db.read() as session:
        found = await read.picked_up_in(session, viewer.reach, conversation_id)
        return await notes.entries(services, session, viewer, found)


async def undo_learning(services: Services, viewer: Viewer, conversation_id: int) -> tuple[int, list[str]]:
    """Take back what Bob picked up in a conversation. Return how many notes that was, and those fit to show here."""
    async with services.db.write() as session:
        conversation = await session.get(Conversation, conversation_id)
        visible = {item.id for item in await read.picked_up_in(session, viewer.reach, conversation_id)}
        if conversation is None or not visible:
            raise NotFound("There is nothing left to undo here.")
        here = {item.id for item in await read.picked_up_in(session, viewer.here, conversation_id)}
        taught = await undo.picked_up_in(session, conversation_id, kept_too=True)
        await timeline.request_update(session, conversation)
        taken = await undo.take_back(session, viewer.actor, [one for one in taught if one.item_id in visible])
        return len(taken), [one.note.text for one in reversed(taken) if one.note.id in here]


async def ask_privately(services: Services, viewer: Viewer, job_id: int) -> None:
    async with services.db.write() as session:
        job = await _job(session, viewer, job_id)
        if job.person_id != viewer.person.id:
            raise NotAllowed("That was someone else's question. Ask me yourself, here or in a DM.")
        ids = {"conversation": job.conversation_id, "ts": job.ts}
        lane = conversations.lane_of(Place(job.channel_id, job.thread))
        await queue.enqueue(session, PRIVATE_ANSWER, str(job.id), ids, lane=lane, asker=viewer.person.id, once=True)


async def run_private_answer(services: Services, lease: queue.Lease) -> None:
    if request := await inbox.open_request(services, lease.work.ids["conversation"], lease.work.ids["ts"]):
        await answer_privately(services, lease, replace(request, privately=True))


async def share(services: Services, viewer: Viewer, item_id: int) -> None:
    async with services.db.write() as session:
        _, job = await _held_answer(session, viewer, item_id)
        ids = {"item": item_id, "job": job.id, "since": job.ts}
        lane = conversations.lane_of(Place(job.channel_id, job.thread))
        if await queue.enqueue_once(session, SHARING, str(item_id), ids, lane=lane, asker=viewer.person.id):
            activity.record(session, Event.ANSWER_SHARED, viewer.person.id, job.channel_id)


async def run_sharing(services: Services, lease: queue.Lease) -> None:
    async with services.db.read() as session:
        job = await session.get(Job, lease.work.ids["job"])
    if job is None:
        return
    viewer = await services.directory.viewer(job.person_id, job.channel_id)
    async with services.db.read() as session:
        held, _ = await _held_answer(session, viewer, lease.work.ids["item"])
    post = Post(markdown=held.text, footer=Footer(f"A private answer, shared by {viewer.person.name}"))
    await send_once(services.slack, lease, Place(job.channel_id, job.thread), post, lease.work.ids["since"])


async def _held_answer(session: Session, viewer: Viewer, item_id: int) -> tuple[Item, Job]:
    for item in await read.read(session, viewer.reach, [item_id], ("active", "retired")):
        job = await session.get(Job, item.job_id) if item.job_id else None
        is_live = item.expires_at is None or item.expires_at > clock.now()
        if job and job.is_private and is_live and job.channel_id in viewer.actor.channel_ids:
            return item, job
    raise NotFound("I no longer have that answer. Ask me again.")


async def _job(session: Session, viewer: Viewer, job_id: int) -> Job:
    """Return a job, if the viewer could see its reply."""
    job = await session.get(Job, job_id)
    if job and (
        job.person_id == viewer.person.id or (not job.is_private and job.channel_id in viewer.actor.channel_ids)
    ):
        return job
    raise NotFound("That receipt has expired, or is from a place that you are not in.")


async def decide_approval(
    services: Services, viewer: Viewer, approval_id: int, *, approves: bool
) -> ApprovalState | None:
    """Approve or deny. Return None if this click decided it, or else the state that it was already in."""
    # People click again when Bob is busy, and those clicks must not lengthen the line of writers.
    async with services.db.read() as session:
        if (state := (await _theirs(session, viewer, approval_id))[0].state) != "waiting":
            return state
    async with services.db.write() as session:
        await approvals.end_lapsed(session)
        approval, job = await _theirs(session, viewer, approval_id)
        if not approves:
            return None if await approvals.end(session, approval, "waiting", "denied") else approval.state
        if not await approvals.claim(session, approval, "waiting", "approved"):
            return approval.state
        job.state = "running"
        activity.record(session, Event.APPROVAL_GIVEN, job.person_id, job.channel_id)
        await timeline.add_step(session, job.id, "Approved by the person who asked")
        await pause.follow_up(session, approval, job)
        return None


async def ask_again(services: Services, viewer: Viewer, approval_id: int) -> bool:
    """Run the request as a new job. Return False if that was done before."""
    async with services.db.write() as session:
        approval, job = await _theirs(session, viewer, approval_id)
        if approval.state not in approvals.MAY_ASK_AGAIN or await tombstones.among(session, [(job.channel_id, job.ts)]):
            raise NotFound("I no longer have that request. Ask me in a new message.")
        kind, ids = approval.origin["kind"], approval.origin["ids"]
        lane = conversations.lane_of(Place(job.channel_id, job.thread))
        is_new = not approval.origin.get("asked_again")
        approval.origin = approval.origin | {"asked_again": True}
        key = f"again:{approval.id}"
        return is_new and await queue.enqueue_once(session, kind, key, ids, lane=lane, asker=job.person_id)


async def stop(services: Services, person_id: str, place: Place) -> None:
    async with services.db.write() as session:
        theirs = select(Job).filter_by(channel_id=place.channel_id, person_id=person_id)
        theirs = theirs.where((col(Job.thread) == place.thread) | (col(Job.ts) == place.thread))
        for job in (await session.exec(theirs.where(col(Job.state).in_(("running", "waiting"))))).all():
            job.state = "stopped"
            for approval in (await session.exec(select(Approval).filter_by(job_id=job.id, state="waiting"))).all():
                await approvals.end(session, approval, "waiting", "cancelled")


async def withdraw_readers(services: Services, channel_id: str, ts: str, words: DeletedWords) -> None:
    """Drop what jobs elsewhere made from a message that was edited or deleted in Slack."""
    async with services.db.write() as session:
        await delete.withdraw_jobs(session, await readings.readers_of(session, channel_id, ts), words)


async def _theirs(session: Session, viewer: Viewer, approval_id: int) -> tuple[Approval, Job]:
    approval = await session.get(Approval, approval_id)
    if approval is None:
        raise NotFound("I no longer have that request. Ask me in a new message.")
    job = await session.get_one(Job, approval.job_id)
    if job.person_id != viewer.person.id:
        raise NotAllowed("Only the person who asked can decide this.")
    return approval, job


@dataclass(frozen=True)
class Since:
    """What became of the things that a job was given."""

    changed: set[int]
    retired: list[Item]
    deleted: int

    @property
    def gone(self) -> str:
        return f"{counted(self.deleted, 'note')} that went into the answer, deleted since." if self.deleted else ""


async def jobs(
    services: Services, viewer: Viewer, before: int | None, limit: int, *, only_own: bool, words: str = ""
) -> list[Job]:
    """List the jobs whose reply the viewer could see, newest first. `words` are sought in stored chats."""
    newest = select(Job).order_by(col(Job.id).desc()).limit(limit)
    newest = newest.where(Job.id < before) if before else newest
    if words:
        chats = await find(services, viewer, viewer.reach, Wanted(words, which=Filter(kind="message")), MOST_MATCHES)
        async with services.db.read() as session:
            newest = newest.where(col(Job.id).in_(await lists.jobs_of(session, chats)))
    async with services.db.read() as session:
        found = list(await session.exec(newest.where(Job.person_id == viewer.person.id)))
        if not only_own:
            seen = col(Job.channel_id).in_(viewer.actor.channel_ids), ~col(Job.is_private)
            found += await session.exec(newest.where(*seen, Job.person_id != viewer.person.id))
    return sorted(found, key=lambda job: -job.id)[:limit]


async def given_counts(services: Services, viewer: Viewer, jobs: Collection[Job]) -> dict[int, int]:
    async with services.db.read() as session:
        seen = await lists.job_use_counts(session, viewer.reach, [job.id for job in jobs])
        return {id_: seen.get(id_, 0) + gone for id_, gone in (await provenance.deleted_counts(session, jobs)).items()}


async def questions(services: Services, viewer: Viewer, jobs: Collection[Job]) -> dict[int, str]:
    async with services.db.read() as session:
        return await lists.job_requests(session, viewer.reach, [job.id for job in jobs])


async def since(services: Services, viewer: Viewer, job: Job, given: Collection[Item]) -> Since:
    async with services.db.read() as session:
        return Since(
            await learning_log.reworded_since(session, viewer.reach, [item.id for item in given], job.started_at),
            await provenance.retired_since(session, viewer.reach, job.id),
            (await provenance.deleted_counts(session, [job]))[job.id],
        )


async def verdicts(services: Services, job: Job) -> str:
    """Describe how people rated a job whose receipt the viewer has opened. Empty if nobody did."""
    async with services.db.read() as session:
        up, down = await guidance.count_feedback(session, job.id)
    return f"Feedback: {up} 👍, {down} 👎" if up or down else ""
