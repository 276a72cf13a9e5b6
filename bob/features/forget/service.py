"""Plans for forgetting a topic and for deleting one item. `plans` shows and ticks them, and `confirm` acts."""

import asyncio
from collections.abc import Collection, Sequence
from typing import Any
from uuid import uuid4

from sqlmodel import select

from bob.db.engine import Database
from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.plans import Plan, PlanLine
from bob.db.tables.tools import PausedRun
from bob.db.tables.work import Job, Step
from bob.errors import NotFound
from bob.features.forget import guidance_texts, plans
from bob.features.forget.guidance_texts import Direction
from bob.features.forget.planner import Planner
from bob.features.forget.plans import Preview
from bob.features.forget.steps import Result, read_items, steps_of
from bob.features.notes import service as notes
from bob.language.topics import Topic
from bob.memory import delete as deleting
from bob.memory import held, read, tombstones, topic_search
from bob.memory.deleted_words import DeletedWords
from bob.ports import Place
from bob.recall.search import Query, Search
from bob.text import counted
from bob.work import queue
from bob.workspace import activity, conversations, scopes
from bob.workspace.activity import Event

SWEEP = "sweep"
WHAT_REMAINS = "Slack's own messages and earlier backups remain."

_NOT_SEARCHED = "I didn't search private channels that you are not in, or that I was removed from. "
_MOST_NAMED = 10
_MOST_BY_MEANING = 30
_UNINDEXED_COMPARED = 100
_BY_MEANING = (
    f"I list all that has the words, but only the {_MOST_BY_MEANING} closest of what merely means the same. Of "
    f"earlier versions, and of retired or proposed things, I compare only the newest {_UNINDEXED_COMPARED} by meaning. "
)
_ONLY_BY_WORDS = "I can't search by meaning just now, so this is only what has the words. Check again later. "
_LENGTH_COMPARED = 500
# Cosines between the topic and a text: enough to be offered, and to be ticked as well.
_RELATED, _SAME_TOPIC = 0.4, 0.6


def small_print(preview: Preview, search: Search, *, is_operator: bool = False) -> str:
    """Return what else goes with a deletion, and where Bob did not look."""
    here = f" ({preview.copies:,} more that you can see)" if preview.copies else ""
    limit = ""
    if preview.purpose == "forget":
        limit = ("" if is_operator else _NOT_SEARCHED) + (_BY_MEANING if search.goes_by_meaning else _ONLY_BY_WORDS)
    return (
        f"With each goes its history, and my stored messages that taught or used it{here}, unless they are listed "
        f"as staying. Nothing else that a person made or kept goes. {limit}{WHAT_REMAINS}"
    )


def aftermath(result: Result, *, with_names: bool = True) -> str:
    """Return what follows "Deleted." The console's notices may not hold people's words, and so name nothing."""
    parts = [f"{counted(result.copies, 'stored message')} went too."] if result.copies else []
    parts += [f"I left {counted(result.left, 'thing')} that changed since the preview."] if result.left else []
    if result.remaining and with_names:
        more = f" and {rest:,} more" if (rest := len(result.remaining) - _MOST_NAMED) > 0 else ""
        parts.append(f"The words are still in {', '.join(result.remaining[:_MOST_NAMED])}{more}.")
    elif result.remaining:
        parts.append(f"The words are still in {counted(len(result.remaining), 'thing')} listed as staying.")
    return " ".join([*parts, WHAT_REMAINS])


async def preview(db: Database, search: Search, planner: Planner, typed: str) -> int:
    """Return the id of a plan for the topic. Nothing is deleted, and the topic's words are not stored."""
    topic, audience = Topic.of(typed), planner.audience
    async with db.read() as session:
        items = await topic_search.items_with(session, audience, topic)
        versions = await topic_search.versions_with(session, audience, topic)
        lines = [PlanLine(target="item", target_id=id_, version=n, why="words", goes=True) for id_, n in items.items()]
        lines += [
            PlanLine(target="version", target_id=id_, version=number, why="words", goes=True)
            for id_, number in versions
            if id_ not in items
        ]
        for id_ in await topic_search.jobs_with(session, audience, topic):
            lines.append(PlanLine(target="job", target_id=id_, why="words", goes=True))
        for id_ in await topic_search.schedules_with(session, planner.actor, audience, topic):
            lines.append(PlanLine(target="schedule", target_id=id_, why="words", goes=True))
        texts = await guidance_texts.visible(session, planner.actor, audience)
    lines += await asyncio.to_thread(list, (_line_for(one, goes=True) for one in texts if topic.is_in(one.text)))
    listed = set(versions)
    related = await _by_meaning(db, search, planner, typed, items.keys())
    related = [line for line in related if line.target_id not in items and (line.target_id, line.version) not in listed]
    async with db.read() as session:
        found = await read_items(session, planner, {line.target_id for line in related} | items.keys())
        related = [line for line in related if line.target_id in found and found[line.target_id].origin != "system"]
        certain = [*lines, *(line for line in related if line.goes)]
        steps = await steps_of(session, planner, Plan(purpose="forget", hashes=sorted(topic.hashes)), certain)
        for line, row in zip(certain, steps.rows, strict=True):
            line.goes = row.goes
        assert steps.deletion
        for line in related:
            # A copy of something that goes is no mere guess.
            line.goes |= line.target == "item" and line.target_id in steps.deletion.items
        lines += related
        sources = [found[line.target_id] for line in lines if line.target == "item" and line.target_id in found]
        repeats = await topic_search.kept_work_from(session, audience, sources)
        lines += await _lines_for_repeats(session, planner, repeats, [item for item, _ in steps.items])
    async with db.write() as session:
        return await plans.create(session, planner, "forget", lines, topic.hashes)


async def delete(db: Database, planner: Planner, item_id: int, version: int | None = None) -> int | None:
    """Delete an item that the person has confirmed, as they saw it at `version`.

    If kept work repeats it, nothing is deleted yet, and this returns the id of a plan that names that work.
    """
    async with db.read() as session:
        item = await _deletable(session, planner, item_id, version)
        repeats = dict.fromkeys(await topic_search.kept_work_with(session, planner.audience, item), item.id)
        repeats |= await topic_search.kept_work_from(session, planner.audience, [item])
        lines = await _lines_for_repeats(session, planner, repeats, [item])
        texts = await guidance_texts.visible(session, planner.actor, planner.audience) if item.kind == "note" else []
    words = DeletedWords.of([item.text] if texts else [])
    repeating = await asyncio.to_thread(list, (one for one in texts if one.split(words.are_in)[0]))
    lines += [_line_for(one, goes=False, repeated_id=item.id) for one in repeating]
    async with db.write() as session:
        item = await _deletable(session, planner, item_id, item.version)
        if not lines:
            await deleting.delete_items(session, planner.actor, [item])
            return None
        chosen = PlanLine(target="item", target_id=item.id, version=item.version, why="chosen", goes=True)
        return await plans.create(session, planner, "delete", [chosen, *lines])


async def confirm(db: Database, planner: Planner, plan_id: int) -> Result:
    async with db.write() as session:
        steps = await plans.take(session, planner, plan_id, "forget", "delete")
        await plans.carry_out(session, planner, steps)
        if steps.plan.purpose == "forget":
            tombstones.add_topic(session, planner.scopes, steps.plan.hashes)
            await held.forget(session, planner.scopes, steps.plan.hashes)
            await _sweep_after_running_jobs(session)
            detail = f"{steps.result.gone} deleted"
            activity.record(session, Event.TOPIC_FORGOTTEN, planner.actor.person_id, detail=detail)
    return steps.result


async def sweep(lease: queue.Lease) -> None:
    """Clear a forgotten topic from the records of a job that was under way.

    The gate stopped only its writes to memory.
    """
    async with lease.write() as session:
        job = (await session.exec(select(Job).where(Job.key == lease.work.ids["job"]))).first()
        if job is None:
            return
        details = await session.exec(select(Step.detail).where(Step.job_id == job.id, Step.detail != ""))
        paused = await session.exec(select(PausedRun.saved).where(PausedRun.job_id == job.id))
        its_scopes = (scopes.channel(job.channel_id), scopes.private(job.person_id))
        sayings = [tombstones.Statement(its_scopes, job.ts, topic_search.as_text(text)) for text in (*details, *paused)]
        if await tombstones.on_forgotten_topics(session, sayings):
            await deleting.withdraw_jobs(session, [job.id])


async def _deletable(session: Session, planner: Planner, item_id: int, version: int | None) -> Item:
    found = await read.read(session, planner.audience, [item_id], read.ANY_STATUS)
    if not found or (found[0].kind == "message" and found[0].status != "active"):
        raise NotFound("That note is gone, or is not one that you can see. Open /bob memory for the current list.")
    deleting.check_may_delete(planner.actor, item := found[0])
    notes.check_unchanged(item, version)
    return item


async def _lines_for_repeats(
    session: Session, planner: Planner, repeats: dict[int, int], going: Sequence[Item]
) -> list[PlanLine]:
    """Return the plan's lines for items that repeat what goes.

    `repeats` has the id of what each one repeats. Only Bob's own drafts are ticked.
    """
    going_ids = {item.id for item in going}
    return [
        PlanLine(
            target="item",
            target_id=id_,
            version=item.version,
            why="repeat",
            goes=deleting.is_untouched_draft(item) and repeats[id_] in going_ids,
            keeper_id=repeats[id_],
        )
        for id_, item in (await read_items(session, planner, sorted(repeats))).items()
    ]


def _line_for(direction: Direction, *, goes: bool, repeated_id: int = 0) -> PlanLine:
    where: dict[str, Any] = {"target": direction.target, "target_id": direction.id, "version": direction.checksum}
    return PlanLine(**where, why="repeat" if repeated_id else "words", goes=goes, keeper_id=repeated_id)


async def _by_meaning(
    db: Database, search: Search, planner: Planner, typed: str, listed: Collection[int]
) -> list[PlanLine]:
    """Return the plan's lines for items that are close in meaning.

    A guess is ticked only when search and the vectors agree on it. The rest is offered.
    """
    # What has the words ranks first, and must not take the places of what has not.
    query = Query(typed, ("note", "message", "skill", "file"), limit=_MOST_BY_MEANING + len(listed))
    hits = [hit for hit in await search.find(planner.audience, query) if hit.item.id not in listed][:_MOST_BY_MEANING]
    candidates = [(False, hit.item.id, hit.item.version, hit.text) for hit in hits]
    async with db.read() as session:
        candidates += await topic_search.out_of_index(session, planner.audience, _UNINDEXED_COMPARED)
    vectors = await search.embed([typed, *(text[:_LENGTH_COMPARED] for *_, text in candidates)])
    lines: dict[tuple[int, int], PlanLine] = {}
    for position, (is_old, id_, version, _) in enumerate(candidates):
        closeness = float(vectors[0] @ vectors[position + 1]) if vectors is not None else 0
        is_hit = position < len(hits)
        if is_hit or closeness >= _RELATED:
            goes = is_hit and closeness >= _SAME_TOPIC
            line = PlanLine(
                target="version" if is_old else "item", target_id=id_, version=version, why="meaning", goes=goes
            )
            lines.setdefault((id_, version), line)
    return list(lines.values())


async def _sweep_after_running_jobs(session: Session) -> None:
    for job in (await session.exec(select(Job).where(Job.state == "running"))).all():
        lane = conversations.lane_of(Place(job.channel_id, job.thread))
        await queue.enqueue(session, SWEEP, uuid4().hex, {"job": job.key}, lane=lane)
