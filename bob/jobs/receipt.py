"""A job's receipt: the line under its reply, and its timeline. The line holds counts and ids, never a note's text."""

from collections import Counter
from collections.abc import Sequence
from uuid import uuid4

from sqlmodel import col, select

from bob.db.session import Session, add_rows
from bob.db.tables.memory import Item, Kind
from bob.db.tables.work import Conversation, Job, Step
from bob.errors import SlackError
from bob.language import secrets
from bob.memory import learning_log, provenance, read
from bob.ports import Button, Footer, Place, Post, Slack
from bob.text import counted
from bob.work import queue
from bob.workspace import conversations
from bob.workspace.audience import Audience
from bob.workspace.directory import Directory

_NOUNS: dict[Kind, str] = {"note": "note", "message": "earlier message", "file": "file"}


def footer(
    job: Job,
    conversation: Conversation,
    given: Sequence[Item],
    learned: Sequence[Item] = (),
    skills: Sequence[str] = (),
    *,
    learned_from_part: bool = False,
) -> Footer:
    """`given` and `learned` are what the reply's audience may see."""
    kinds = Counter(item.kind for item in given)
    used = [counted(kinds[kind], noun) for kind, noun in _NOUNS.items() if kinds[kind]]
    listed = " and ".join(filter(None, [", ".join(used[:-1]), *used[-1:]]))
    facts = [f"Used {listed}" if used else "Memory off" if job.mode in ("off", "incognito") else "No notes used"]
    if job.cited:
        facts.append(f"Cited {counted(len(job.cited), 'source')}")
    if job.is_condensed:
        facts.append("Long text was condensed")
    if job.is_partial:
        facts.append("Read only part")
    facts += [f"Skill: {name}" for name in sorted(skills)]
    if job.mode == "incognito":
        facts.insert(0, "Incognito")
    if conversation.barrier == "opted_out":
        facts.append("Off the record")
    if job.failed_calls:
        facts.append(f"{counted(job.failed_calls, 'tool')} failed")
    buttons = [Button("Receipt", "receipt.open", str(job.id))]
    buttons += [Button("👍", "feedback.up", str(job.id)), Button("👎", "feedback.down", str(job.id))]
    report = _report(conversation, learned, learned_from_part, "Undo")
    return Footer(" · ".join(filter(None, [*facts, report.text])), [*buttons, *report.buttons])


def _report(conversation: Conversation, learned: Sequence[Item], learned_from_part: bool, undo_label: str) -> Footer:
    """Return the part of a receipt that says what Bob picked up."""
    facts, buttons = list[str](), list[Button]()
    statuses = Counter(item.status for item in learned)
    updated = sum(item.status == "active" and item.version > 1 for item in learned)
    if new := statuses["active"] - updated:
        facts.append(f"Picked up {counted(new, 'note')}")
    if updated:
        facts.append(f"Updated {counted(updated, 'note')}")
    if statuses["proposed"]:
        facts.append(f"{counted(statuses['proposed'], 'suggestion')} to review")
    facts += ["Learned from only part of this"] if learned_from_part else []
    if learned:
        buttons.append(Button("See what I learned", "learned.open", str(conversation.id)))
    if statuses["active"]:
        buttons.append(Button(undo_label, "learned.undo", str(conversation.id)))
    return Footer(" · ".join(facts), buttons)


DETAIL_LENGTH = 2000


async def add_step(session: Session, job_id: int, summary: str, detail: str = "") -> None:
    """`summary` is in Bob's fixed words. Only `detail` may hold anyone else's, and it is kept only where allowed."""
    job = await session.get(Job, job_id)
    if job is None or job.mode == "incognito":
        return
    if detail:
        conversation = await session.get_one(Conversation, job.conversation_id)
        may_keep = job.mode == "full" and not job.withdrawn and conversation.barrier != "opted_out"
        detail = secrets.mask(detail[: 2 * DETAIL_LENGTH])[:DETAIL_LENGTH] if may_keep else ""
    await add_rows(session, Step, [{"job_id": job_id, "summary": summary, "detail": detail}])


async def steps(session: Session, job: Job) -> list[Step]:
    return list(await session.exec(select(Step).where(Step.job_id == job.id).order_by(col(Step.id))))


UPDATING = "receipt"


async def request_update(session: Session, conversation: Conversation, *, is_news: bool = False) -> None:
    """`is_news` says that Bob has picked something up, which he reports even if he has no reply to put it under."""
    lane = conversations.lane_of(conversations.place_of(conversation))
    ids = {"conversation": conversation.id, "is_news": is_news}
    await queue.enqueue(session, UPDATING, uuid4().hex, ids, lane=lane)


async def run_update(slack: Slack, directory: Directory, lease: queue.Lease) -> None:
    async with lease.db.read() as session:
        conversation = await session.get(Conversation, lease.work.ids["conversation"])
        has_reply = col(Job.reply_ts) != ""
        was_silent = (col(Job.state) == "done") & ~col(Job.is_private) & col(Job.key).startswith("message:")
        jobs = select(Job).where(Job.conversation_id == lease.work.ids["conversation"], has_reply | was_silent)
        job = (await session.exec(jobs.order_by(has_reply.desc(), col(Job.id).desc()).limit(1))).first()
    if conversation is None or job is None:
        return
    room, person = await directory.room(job.channel_id), await directory.person(job.person_id)
    if room.is_dm:
        audience = Audience.of_person(person, await directory.channels_of(person))
    else:
        audience = Audience.of_room(room, person.id)
    async with lease.db.read() as session:
        given = await provenance.given_to(session, audience, job.id)
        learned = await read.picked_up_in(session, audience.through(None), conversation.id)
        skills = [
            *await provenance.built_in_skills(session, job.id),
            *(one.title for one in given if one.kind == "skill"),
        ]
        is_partial = await learning_log.was_partly_read(session, conversation.id)
    place = conversations.place_of(conversation)
    try:
        if job.reply_ts:
            line = footer(job, conversation, given, learned, skills, learned_from_part=is_partial)
            await slack.replace_footer(place, job.reply_ts, line)
            return
        report = _report(conversation, learned, is_partial, "Undo what I learned")
        for message in reversed(await slack.read(place, since=job.ts)):
            is_confirmation = message.from_bob and message.mark and message.mark.key.startswith(f"{job.key}:")
            if is_confirmation and await slack.set_second_footer(place, message.ts, report):
                return
        if learned and lease.work.ids.get("is_news"):
            # Nothing that Bob said here can be updated, so only the person who asked is told.
            aside = Place(place.channel_id) if place.thread == job.ts else place
            await slack.post_ephemeral(
                aside, person.id, Post("I picked up something from your message.", footer=report)
            )
    except SlackError as error:
        if not error.is_place_gone:
            raise
