"""Works out what a plan would do at this moment. The preview shows these steps, and confirming carries them out."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqlmodel import col, select

from bob.db.session import Session, in_batches
from bob.db.tables.memory import Item
from bob.db.tables.plans import Plan, PlanLine
from bob.db.tables.tools import Schedule
from bob.db.tables.work import Job
from bob.errors import Refused
from bob.features.forget import guidance_texts
from bob.features.forget.guidance_texts import Direction
from bob.features.forget.planner import Planner
from bob.language import topics
from bob.memory import captions, deleted_words, edit, read, rule_approvals, topic_search
from bob.memory import delete as deleting
from bob.memory.delete import Deletion, Spared
from bob.memory.deleted_words import DeletedWords
from bob.text import day, shortened
from bob.workspace.audience import Actor

_KINDS = {"note": "Note", "message": "Stored chat", "skill": "Skill", "file": "File"}
_WHY = {"meaning": "a guess, close in meaning", "expired": "expired"}


@dataclass(frozen=True)
class Row:
    number: int
    text: str
    caption: str
    goes: bool
    is_fixed: bool
    """It has no tick box."""
    name: str = ""
    """What to call it if it stays, though it has the words that go."""
    is_guess: bool = False
    """It is only close in meaning, and the person may tick it."""


@dataclass(frozen=True)
class Result:
    gone: int
    left: int
    """Ticked, but changed, locked or out of reach since the preview."""
    copies: int = 0
    remaining: Sequence[str] = ()
    """The names of what stays and has the words that went."""
    unticked: int = 0


@dataclass
class Steps:
    plan: Plan
    lines: Sequence[PlanLine]
    rows: list[Row] = field(default_factory=list)
    items: list[tuple[Item, Item | None]] = field(default_factory=list)
    """Each with the item that it repeats."""
    versions: list[tuple[Item, int, str]] = field(default_factory=list)
    job_ids: list[int] = field(default_factory=list)
    schedule_ids: list[int] = field(default_factory=list)
    rewrites: list[tuple[Direction, str]] = field(default_factory=list)
    deletion: Deletion | None = None
    copies: int = 0

    @property
    def result(self) -> Result:
        left = sum(line.goes and not row.goes for line, row in zip(self.lines, self.rows, strict=True))
        remaining = [row.name for row in self.rows if row.name and not row.goes]
        gone = sum(row.goes for row in self.rows)
        return Result(gone, left, self.copies, remaining, len(self.rows) - gone - left)


@dataclass(frozen=True)
class _Found:
    """What a plan's lines point to, read through the gate."""

    items: dict[int, Item]
    versions: dict[tuple[int, int], str]
    jobs: dict[int, Job]
    schedules: dict[int, str]
    directions: dict[tuple[str, int], Direction]
    guarded: dict[int, str]
    """Why the planner may not delete a rule, by its id."""


async def steps_of(session: Session, planner: Planner, plan: Plan, lines: Sequence[PlanLine]) -> Steps:
    steps, found = Steps(plan, lines), await _find(session, planner, lines)
    steps.rows = await asyncio.to_thread(list, (_step(steps, planner, line, found) for line in lines))
    if plan.purpose == "tidy":
        return steps
    ids = {item.id for item, _ in steps.items}
    for position, line in enumerate(lines):
        if line.target == "version" and line.target_id in ids:
            # No version outlives its item, whatever its own tick says.
            steps.rows[position] = replace(steps.rows[position], goes=True, is_fixed=True)
    staying = [line for line, row in zip(lines, steps.rows, strict=True) if not row.goes]
    spared = Spared(frozenset(_ids(staying, "item")), frozenset(_ids(staying, "job")))
    items = [item for item, _ in steps.items]
    words = await deleted_words.of_items(session, items, [text for *_, text in steps.versions])
    messages = await deleting.said_of(session, ids)
    messages += await topic_search.said_in_versions(session, {(item.id, number) for item, number, _ in steps.versions})
    jobs = {*steps.job_ids, *(item.job_id for item in items if item.job_id and item.kind == "message")}
    steps.deletion = await deleting.with_copies(session, Deletion(words, ids, jobs, messages, spared))
    steps.copies = len(await read_items(session, planner, steps.deletion.items - ids))
    return steps


async def read_items(session: Session, planner: Planner, ids: Iterable[int]) -> dict[int, Item]:
    items: dict[int, Item] = {}
    for batch in in_batches(ids):
        items |= {item.id: item for item in await read.read(session, planner.audience, batch, read.ANY_STATUS)}
    return items


def _ids(lines: Iterable[PlanLine], *targets: str) -> set[int]:
    return {line.target_id for line in lines if line.target in targets}


async def _find(session: Session, planner: Planner, lines: Sequence[PlanLine]) -> _Found:
    actor, audience, schedules = planner.actor, planner.audience, dict[int, str]()
    for batch in in_batches(_ids(lines, "schedule")):
        theirs = select(Schedule.id, Schedule.text).where(topic_search.schedules_of(actor, audience))
        schedules |= dict((await session.exec(theirs.where(col(Schedule.id).in_(batch)))).all())
    texts = await guidance_texts.visible(session, actor, audience) if _ids(lines, *guidance_texts.TARGETS) else []
    items = await read_items(session, planner, _ids(lines, "item", "version") | {line.keeper_id for line in lines})
    guarded = {}
    for item in items.values():
        try:
            await rule_approvals.check_may_delete(session, actor, item)
        except Refused as refusal:
            guarded[item.id] = str(refusal)
    return _Found(
        items,
        await topic_search.old_texts(session, audience, _ids(lines, "version")),
        {job.id: job for job in await topic_search.jobs(session, audience, _ids(lines, "job"))},
        schedules,
        {(one.target, one.id): one for one in texts},
        guarded,
    )


def _step(steps: Steps, planner: Planner, line: PlanLine, found: _Found) -> Row:
    """Add what the line asks for to the steps, if it still can be done as shown, and return its row."""
    id_, row = line.target_id, None
    if line.target == "job" and (job := found.jobs.get(id_)):
        what = "A job that waits for approval" if job.state == "waiting" else "The details of a job's timeline"
        row = Row(line.number, what, f"Job {job.id} · {day(job.started_at, planner.timezone)}", line.goes, False)
        steps.job_ids += [id_] if row.goes else []
    elif line.target == "schedule" and id_ in found.schedules:
        row = Row(line.number, found.schedules[id_], "Schedule", line.goes, False, "a schedule")
        steps.schedule_ids += [id_] if row.goes else []
    elif direction := found.directions.get((line.target, id_)):
        row = _direction_step(steps, line, direction, found.items.get(line.keeper_id))
    elif line.target in ("item", "version") and id_ in found.items:
        row = _item_step(steps, planner, line, found)
    return row or Row(line.number, "Something that has changed or gone since", "It is left as it is", False, True)


def _direction_step(steps: Steps, line: PlanLine, direction: Direction, repeated: Item | None) -> Row | None:
    if direction.checksum != line.version:
        return None
    goes: Callable[[str], bool] = DeletedWords.of([repeated.text] if repeated else []).are_in
    if not line.keeper_id:
        goes = lambda sentence: topics.hashes_of(sentence).issuperset(steps.plan.hashes)  # noqa: E731
    taken, rest = direction.split(goes)
    refusal = direction.refusal if taken else "the words are in different sentences, so edit it by hand"
    caption = f"{direction.name} · {refusal or 'only these sentences'}"
    name = direction.name[0].lower() + direction.name[1:]
    row = Row(line.number, taken or direction.text, caption, line.goes and not refusal, bool(refusal), name)
    steps.rewrites += [(direction, rest)] if row.goes else []
    return row


def _item_step(steps: Steps, planner: Planner, line: PlanLine, found: _Found) -> Row | None:
    item, keeper = found.items[line.target_id], found.items.get(line.keeper_id)
    if line.target == "version":
        kind, text = "Earlier version", found.versions.get((item.id, line.version))
    else:
        kind = {"proposed": "Proposal", "retired": "Retired"}.get(item.status, _KINDS[item.kind])
        kind = "Channel history" if item.origin == "history" else kind
        text = ": ".join(filter(None, (item.title, item.text))) if item.version == line.version else None
    if text is None or (steps.plan.purpose == "tidy" and not _is_still_clutter(line, item, keeper)):
        return None
    why = f"repeats “{shortened(keeper.title or keeper.text, 200)}”" if keeper else _WHY.get(line.why, "")
    refusal = "" if line.why == "private" else _refusal(planner.actor, item, line) or found.guarded.get(item.id, "")
    # The item's author and date are those of its present text.
    about = captions.scope_name(item) if line.target == "version" else captions.caption(item, planner.timezone)
    caption = " · ".join(filter(None, (kind, why, about, refusal)))
    goes = line.why == "private" or (line.goes and not refusal)
    name = f"an earlier version of “{captions.name(item)}”" if line.target == "version" else f"“{captions.name(item)}”"
    if goes and line.target == "version":
        steps.versions.append((item, line.version, text))
    elif goes:
        steps.items.append((item, keeper))
    is_fixed = bool(refusal) or line.why == "private"
    name = name if line.why in ("words", "repeat") else ""
    return Row(line.number, text, caption, goes, is_fixed, name, is_guess=line.why == "meaning" and not is_fixed)


def _is_still_clutter(line: PlanLine, item: Item, keeper: Item | None) -> bool:
    if not line.keeper_id or not keeper:
        return item.status == "active" and not line.keeper_id
    is_same = keeper.version == line.keeper_version and edit.has_same_readers(keeper, item)
    return is_same and item.status == keeper.status == "active"


def _refusal(actor: Actor, item: Item, line: PlanLine) -> str:
    try:
        deleting.check_may_delete(actor, item, only_a_version=line.target == "version")
    except Refused as refusal:
        return str(refusal)
    return ""
