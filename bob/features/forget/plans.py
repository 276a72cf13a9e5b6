"""A "will go / will stay" preview. It is kept as ids and versions, so confirming acts on exactly what was shown."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, insert, update
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, in_batches
from bob.db.tables.memory import Item
from bob.db.tables.plans import Plan, PlanLine, Purpose
from bob.db.tables.tools import Schedule
from bob.errors import NotAllowed, NotFound
from bob.features.forget import guidance_texts
from bob.features.forget.planner import Planner
from bob.features.forget.steps import Row, Steps, steps_of
from bob.memory import delete as deleting
from bob.memory import journal, topic_search
from bob.work import scrubbing
from bob.workspace import scopes
from bob.workspace.audience import Actor

LIFE = timedelta(hours=1)
MOST_OF_OTHERS = 10


@dataclass(frozen=True)
class Preview:
    id: int
    purpose: Purpose
    going: int
    staying: int
    rows: list[Row]
    """One page."""
    copies: int = 0
    """How many stored messages that the person may see go besides, because they taught or used what goes."""
    erases: str = ""
    guesses: int = 0
    """How many of those that stay are only close in meaning, and could be ticked."""


async def create(
    session: Session,
    planner: Planner,
    purpose: Purpose,
    lines: Sequence[PlanLine],
    hashes: Collection[int] = (),
    erases: str = "",
) -> int:
    await purge(session)
    plan = Plan(person_id=planner.actor.person_id, purpose=purpose, hashes=sorted(hashes), erases=erases)
    session.add(plan)
    await session.flush()
    ordered = enumerate(sorted(lines, key=lambda line: not line.goes))
    if rows := [line.model_dump() | {"plan_id": plan.id, "number": number} for number, line in ordered]:
        await session.exec(insert(PlanLine), params=rows)
    return plan.id


async def show(db: Database, planner: Planner, plan_id: int, offset: int = 0, limit: int | None = None) -> Preview:
    """Return one page. The texts are read again through the gate, with the rights of this moment."""
    async with db.read() as session:
        steps = await _stored_steps(session, planner, await _own(session, planner, plan_id))
    plan, going = steps.plan, sum(row.goes for row in steps.rows)
    rows = steps.rows[offset:][:limit]
    guesses = sum(row.is_guess and not row.goes for row in steps.rows)
    return Preview(plan.id, plan.purpose, going, len(steps.rows) - going, rows, steps.copies, plan.erases, guesses)


async def tick(db: Database, planner: Planner, plan_id: int, shown: Collection[int], ticked: Collection[int]) -> None:
    """Store the ticks: of the rows numbered in `shown`, those in `ticked` will go and the others will stay."""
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


async def tick_all(db: Database, planner: Planner, plan_id: int) -> None:
    tickable = [row.number for row in (await show(db, planner, plan_id)).rows if not row.is_fixed]
    await tick(db, planner, plan_id, tickable, tickable)


async def take(session: Session, planner: Planner, plan_id: int, *purposes: Purpose) -> Steps:
    """Use the plan up, in the transaction that carries it out."""
    steps = await steps_for(session, planner, plan_id, *purposes)
    await session.delete(steps.plan)
    return steps


async def steps_for(session: Session, planner: Planner, plan_id: int, *purposes: Purpose) -> Steps:
    return await _stored_steps(session, planner, await _own(session, planner, plan_id, purposes))


async def carry_out(session: Session, planner: Planner, steps: Steps) -> None:
    """Delete what the steps of any plan but a tidying say."""
    actor, items = planner.actor, [item for item, _ in steps.items]
    _check_share_of_others(actor, [*items, *(item for item, *_ in steps.versions)], steps.plan)
    for item, number, _ in steps.versions:
        await topic_search.drop_version(session, actor, item, number)
    for item in items:
        if item.kind != "message":
            journal.log(session, "deleted", actor, item)
    await session.flush()
    assert steps.deletion
    await deleting.carry_out(session, steps.deletion)
    for batch in in_batches(steps.schedule_ids):
        await session.exec(delete(Schedule).where(col(Schedule.id).in_(batch)))
    for direction, text in steps.rewrites:
        await guidance_texts.rewrite(session, actor, direction, text)
    await scrubbing.request(session)


async def purge(session: Session) -> None:
    await session.exec(delete(Plan).where(col(Plan.at) < clock.now() - LIFE))


async def _own(session: Session, planner: Planner, plan_id: int, purposes: Collection[Purpose] = ()) -> Plan:
    plan = await session.get(Plan, plan_id)
    is_live = plan and plan.at >= clock.now() - LIFE and (not purposes or plan.purpose in purposes)
    if not (plan and is_live and plan.person_id == planner.actor.person_id):
        raise NotFound("That preview was used already, or is more than an hour old. Ask for a new one.")
    return plan


async def _stored_steps(session: Session, planner: Planner, plan: Plan) -> Steps:
    lines = await session.exec(select(PlanLine).where(PlanLine.plan_id == plan.id).order_by(col(PlanLine.number)))
    return await steps_of(session, planner, plan, lines.all())


def _check_share_of_others(actor: Actor, items: Sequence[Item], plan: Plan) -> None:
    own = scopes.private(actor.person_id or "")
    others = {it.id for it in items if it.kind != "message" and it.author_id != actor.person_id and it.scope != own}
    if len(others) > MOST_OF_OTHERS and not (actor.is_admin or actor.kind == "operator" or plan.erases):
        raise NotAllowed(
            f"That would delete {len(others):,} of other people's notes, and more than {MOST_OF_OTHERS} need an admin. "
            "Nothing was deleted. Untick some, or ask an admin to forget it."
        )
