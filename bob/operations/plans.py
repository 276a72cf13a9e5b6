"""A "will go / will stay" preview. It is kept as ids and versions, so confirming acts on exactly what was shown."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Self

from sqlalchemy import delete, func, insert, update
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, in_batches
from bob.db.tables.acting import Schedule
from bob.db.tables.curating import Plan, PlanLine, Purpose
from bob.db.tables.memory import Item
from bob.errors import NotFound
from bob.memory import captions, reading, traces
from bob.text import day
from bob.workspace.audience import OPERATOR, Actor, Audience, Viewer

LIFE = timedelta(hours=1)

_KINDS = {"note": "Note", "message": "Stored chat", "skill": "Skill", "file": "File"}
_WHY = {"words": "", "meaning": "close in meaning", "repeat": "", "expired": "expired"}


@dataclass(frozen=True)
class Planner:
    """Who plans, and all that they may both see and change."""

    actor: Actor
    audience: Audience
    timezone: str = "UTC"

    @classmethod
    def of(cls, viewer: Viewer) -> Self:
        return cls(viewer.actor, replace(viewer.reach, teammate_id=None), viewer.person.timezone)

    @classmethod
    def operator(cls, scopes: Iterable[str]) -> Self:
        return cls(OPERATOR, Audience.of_members(scopes))

    @property
    def scopes(self) -> list[str]:
        return [grant.scope for grant in self.audience.grants]


@dataclass(frozen=True)
class Row:
    number: int
    text: str
    caption: str
    goes: bool
    is_fixed: bool
    """It stays whatever is ticked."""


@dataclass(frozen=True)
class Preview:
    id: int
    purpose: Purpose
    going: int
    staying: int
    rows: list[Row]
    """One page."""


async def create(
    session: Session, planner: Planner, purpose: Purpose, lines: Sequence[PlanLine], hashes: Collection[int] = ()
) -> int:
    await purge(session)
    plan = Plan(person_id=planner.actor.person_id, purpose=purpose, hashes=sorted(hashes))
    session.add(plan)
    await session.flush()
    ordered = enumerate(sorted(lines, key=lambda line: not line.goes))
    if rows := [line.model_dump() | {"plan_id": plan.id, "number": number} for number, line in ordered]:
        await session.exec(insert(PlanLine), params=rows)
    return plan.id


async def show(db: Database, planner: Planner, plan_id: int, offset: int, limit: int) -> Preview:
    """The texts are read again through the gate, with the rights of this moment."""
    async with db.read() as session:
        plan = await _own(session, planner, plan_id)
        of_plan = col(PlanLine.plan_id) == plan.id
        by_fate = select(PlanLine.goes, func.count()).where(of_plan).group_by(col(PlanLine.goes))
        counts = dict((await session.exec(by_fate)).all())
        on_page = select(PlanLine).where(of_plan, col(PlanLine.number).between(offset, offset + limit - 1))
        lines = (await session.exec(on_page.order_by(col(PlanLine.number)))).all()
        items = await items_of(session, planner, lines)
        rows = [await _row(session, planner, line, items) for line in lines]
    return Preview(plan.id, plan.purpose, counts.get(True, 0), counts.get(False, 0), rows)


async def tick(db: Database, planner: Planner, plan_id: int, shown: Collection[int], ticked: Collection[int]) -> None:
    """Of the rows with the numbers in `shown`, those in `ticked` will go and the others will stay."""
    async with db.write() as session:
        plan = await _own(session, planner, plan_id)
        for batch in in_batches(shown):
            these = (col(PlanLine.plan_id) == plan.id, col(PlanLine.number).in_(batch))
            await session.exec(
                update(PlanLine).where(*these).values(goes=col(PlanLine.number).in_({*ticked} & {*batch}))
            )


async def cancel(db: Database, planner: Planner, plan_id: int) -> None:
    async with db.write() as session:
        await session.delete(await _own(session, planner, plan_id))


async def take(session: Session, planner: Planner, plan_id: int, purpose: Purpose) -> tuple[Plan, Sequence[PlanLine]]:
    """For the transaction that carries it out. A plan is carried out once."""
    plan = await _own(session, planner, plan_id, purpose)
    lines = (await session.exec(select(PlanLine).where(PlanLine.plan_id == plan.id))).all()
    await session.delete(plan)
    return plan, lines


async def purge(session: Session) -> None:
    await session.exec(delete(Plan).where(col(Plan.at) < clock.now() - LIFE))


async def items_of(session: Session, planner: Planner, lines: Iterable[PlanLine]) -> dict[int, Item]:
    ids = {id_ for line in lines if line.target in ("item", "version") for id_ in (line.target_id, line.keeper_id)}
    items: dict[int, Item] = {}
    for batch in in_batches(ids):
        items |= {item.id: item for item in await reading.read(session, planner.audience, batch, reading.ANY_STATUS)}
    return items


def is_fixed(item: Item) -> bool:
    return item.locked or item.origin == "system"


async def _own(session: Session, planner: Planner, plan_id: int, purpose: Purpose | None = None) -> Plan:
    plan = await session.get(Plan, plan_id)
    is_live = plan and plan.at >= clock.now() - LIFE and purpose in (None, plan.purpose)
    if not (plan and is_live and plan.person_id == planner.actor.person_id):
        raise NotFound("That preview was used already, or is more than an hour old. Ask for a new one.")
    return plan


async def _row(session: Session, planner: Planner, line: PlanLine, items: dict[int, Item]) -> Row:
    gone = Row(line.number, "Something that has changed or gone since", "It is left as it is", False, True)
    if line.target == "job":
        for job in await traces.jobs(session, planner.audience, [line.target_id]):
            what = "A job that waits for approval" if job.state == "waiting" else "The details of a job's timeline"
            return Row(line.number, what, f"Job {job.id} · {day(job.started_at, planner.timezone)}", line.goes, False)
        return gone
    if line.target == "schedule":
        theirs = select(Schedule.text).where(traces.schedules_of(planner.actor, planner.audience))
        text = (await session.exec(theirs.where(Schedule.id == line.target_id))).first()
        return Row(line.number, text, "Schedule", line.goes, False) if text else gone
    if (item := items.get(line.target_id)) is None:
        return gone
    if line.target == "version":
        kind, text = "Earlier version", await traces.old_text(session, planner.audience, item.id, line.version)
    else:
        kind = {"proposed": "Proposal", "retired": "Retired"}.get(item.status, _KINDS[item.kind])
        text = ": ".join(filter(None, (item.title, item.text))) if item.version == line.version else None
    if text is None:
        return gone
    why = f"repeats “{keeper.text}”" if (keeper := items.get(line.keeper_id)) else _WHY[line.why]
    kind = "System note, which an admin can edit" if item.origin == "system" else kind
    caption = " · ".join(filter(None, (kind, why, captions.caption(item, planner.timezone))))
    return Row(line.number, text, caption, line.goes and not is_fixed(item), is_fixed(item))
