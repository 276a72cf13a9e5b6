"""Forgetting a topic: `preview` makes a plan, `show` and `plans.tick` page through it, and `confirm` acts."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import uuid4

from sqlalchemy import delete
from sqlmodel import col, select

from bob.db import queue, scrubbing
from bob.db.engine import Database
from bob.db.session import Session, in_batches
from bob.db.tables.acting import PausedRun, Schedule
from bob.db.tables.curating import Plan, PlanLine
from bob.db.tables.memory import Item
from bob.db.tables.teammates import Teammate
from bob.db.tables.work import Job, Step
from bob.errors import NotAllowed
from bob.memory import deleting, fences, traces
from bob.memory.topics import Topic, hashes_of
from bob.operations import plans
from bob.operations.plans import Planner, Preview, Row
from bob.ports import Place
from bob.recall.search import Query, Search
from bob.workspace import activity, conversations, scopes, teammates
from bob.workspace.activity import Event

SWEEP = "sweep"
MOST_OF_OTHERS = 10
GOES_WITH_IT = "With each goes its history, the stored message that it came from, and whatever I wrote from it."
WHAT_REMAINS = "Slack's own messages and earlier backups remain."

_EDIT_THE_BRIEF = "Whoever added the teammate, or an admin, can edit it with /bob teammates."
_MOST_BY_MEANING = 30
_UNINDEXED_COMPARED = 100
_LENGTH_COMPARED = 500
# Cosines between the topic and a text: enough to be offered, and to be ticked as well.
_RELATED, _SAME_TOPIC = 0.4, 0.6


@dataclass(frozen=True)
class Result:
    gone: int
    left: int
    """Ticked, but changed, locked or out of reach since the preview."""
    briefed: Sequence[str] = ()
    """The teammates whose briefs still name the topic."""

    @property
    def what_remains(self) -> str:
        named = (
            f"The brief of {' and of '.join(self.briefed)} still names it. {_EDIT_THE_BRIEF} " if self.briefed else ""
        )
        return named + WHAT_REMAINS


async def preview(db: Database, search: Search, planner: Planner, typed: str) -> int:
    """Returns the plan's id. Nothing is deleted, and the topic's words are not stored."""
    topic, audience = Topic.of(typed), planner.audience
    async with db.read() as session:
        items = await traces.items_with(session, audience, topic)
        versions = await traces.versions_with(session, audience, topic)
        lines = [PlanLine(target="item", target_id=id_, version=n, why="words", goes=True) for id_, n in items.items()]
        lines += [
            PlanLine(target="version", target_id=id_, version=number, why="words", goes=True)
            for id_, number in versions
            if id_ not in items
        ]
        for id_ in await traces.jobs_with(session, audience, topic):
            lines.append(PlanLine(target="job", target_id=id_, why="words", goes=True))
        for id_ in await traces.schedules_with(session, planner.actor, audience, topic):
            lines.append(PlanLine(target="schedule", target_id=id_, why="words", goes=True))
    listed = set(versions)
    related = await _by_meaning(db, search, planner, typed)
    lines += [line for line in related if line.target_id not in items and (line.target_id, line.version) not in listed]
    async with db.read() as session:
        found = await plans.items_of(session, planner, lines)
    for line in lines:
        if line.target in ("item", "version") and (item := found.get(line.target_id)) and plans.is_fixed(item):
            line.goes = False
    async with db.write() as session:
        return await plans.create(session, planner, "forget", lines, topic.hashes)


async def show(db: Database, planner: Planner, plan_id: int, offset: int, limit: int) -> Preview:
    """A page of any plan. After its lines come the briefs that name its topic: only a person can rewrite those."""
    shown = await plans.show(db, planner, plan_id, offset, limit)
    async with db.read() as session:
        briefed = await _briefed(session, planner, await session.get(Plan, plan_id))
    briefs = [
        Row(number, f"{one.name}: {one.brief}", f"A teammate's brief · {_EDIT_THE_BRIEF}", goes=False, is_fixed=True)
        for number, one in enumerate(briefed, shown.going + shown.staying)
        if offset <= number < offset + limit
    ]
    return replace(shown, staying=shown.staying + len(briefed), rows=shown.rows + briefs)


async def confirm(db: Database, planner: Planner, plan_id: int) -> Result:
    actor, audience = planner.actor, planner.audience
    async with db.write() as session:
        plan, lines = await plans.take(session, planner, plan_id, "forget")
        ticked = [line for line in lines if line.goes]
        found = {
            id_: it for id_, it in (await plans.items_of(session, planner, ticked)).items() if not plans.is_fixed(it)
        }
        pairs = [(found[line.target_id], line) for line in ticked if line.target_id in found]
        items = [item for item, line in pairs if line.target == "item" and item.version == line.version]
        versions = [(it, line.version) for it, line in pairs if line.target == "version" and it.version != line.version]
        _check_share_of_others(planner, [*items, *(item for item, _ in versions)])
        jobs = await traces.jobs(session, audience, [line.target_id for line in ticked if line.target == "job"])

        await deleting.delete_items(session, actor, items)
        for item, number in versions:
            # It may have gone a moment ago, with something that it was made from.
            if await traces.old_text(session, audience, item.id, number) is not None:
                await traces.drop_version(session, actor, item, number)
        await deleting.withdraw_jobs(session, [job.id for job in jobs])
        gone = len(items) + len(versions) + len(jobs) + await _drop_schedules(session, planner, ticked)
        fences.put_up(session, planner.scopes, plan.hashes)
        await _sweep_after_running_jobs(session)
        activity.record(session, Event.TOPIC_FORGOTTEN, actor.person_id, detail=f"{gone} deleted")
        await scrubbing.request(session)
    async with db.read() as session:
        return Result(gone, len(ticked) - gone, [one.name for one in await _briefed(session, planner, plan)])


async def sweep(lease: queue.Lease) -> None:
    """Runs after a job that was under way. The gate stopped its writes to memory, but not to its own records."""
    async with lease.write() as session:
        job = (await session.exec(select(Job).where(Job.key == lease.work.ids["job"]))).first()
        if job is None:
            return
        details = await session.exec(select(Step.detail).where(Step.job_id == job.id, Step.detail != ""))
        paused = await session.exec(select(PausedRun.saved).where(PausedRun.job_id == job.id))
        its_scopes = (scopes.channel(job.channel_id), scopes.private(job.person_id))
        sayings = [fences.Saying(its_scopes, job.ts, traces.as_text(text)) for text in (*details, *paused)]
        if await fences.stopped(session, sayings):
            await deleting.withdraw_jobs(session, [job.id])


async def _briefed(session: Session, planner: Planner, plan: Plan | None) -> list[Teammate]:
    if not plan or plan.purpose != "forget" or planner.actor.is_outsider:
        return []
    team = await teammates.everyone(session, archived_too=True)
    return await asyncio.to_thread(list, (one for one in team if hashes_of(one.brief).issuperset(plan.hashes)))


async def _by_meaning(db: Database, search: Search, planner: Planner, typed: str) -> list[PlanLine]:
    """A guess is ticked only when search and the vectors agree on it. The rest is offered."""
    hits = await search.find(
        planner.audience, Query(typed, ("note", "message", "skill", "file"), limit=_MOST_BY_MEANING)
    )
    candidates = [(False, hit.item.id, hit.item.version, hit.text) for hit in hits]
    async with db.read() as session:
        candidates += await traces.out_of_index(session, planner.audience, _UNINDEXED_COMPARED)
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


def _check_share_of_others(planner: Planner, items: Sequence[Item]) -> None:
    actor = planner.actor
    own = scopes.private(actor.person_id or "")
    others = {it.id for it in items if it.kind != "message" and it.author_id != actor.person_id and it.scope != own}
    if len(others) > MOST_OF_OTHERS and not (actor.is_admin or actor.kind == "operator"):
        raise NotAllowed(
            f"That would delete {len(others):,} of other people's notes, and more than {MOST_OF_OTHERS} need an admin. "
            "Nothing was deleted. Untick some, or ask an admin to forget it."
        )


async def _drop_schedules(session: Session, planner: Planner, lines: Sequence[PlanLine]) -> int:
    dropped = 0
    for batch in in_batches(line.target_id for line in lines if line.target == "schedule"):
        these = delete(Schedule).where(
            col(Schedule.id).in_(batch), traces.schedules_of(planner.actor, planner.audience)
        )
        dropped += len((await session.exec(these.returning(col(Schedule.id)))).all())
    return dropped


async def _sweep_after_running_jobs(session: Session) -> None:
    for job in (await session.exec(select(Job).where(Job.state == "running"))).all():
        lane = conversations.lane_of(Place(job.channel_id, job.thread))
        await queue.enqueue(session, SWEEP, uuid4().hex, {"job": job.key}, lane=lane)
