"""What admins see of Bob's activity and usage."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from sqlalchemy import Integer, case, column, func, values
from sqlmodel import col, select
from sqlmodel.sql.sqltypes import UTCDateTime

from bob import clock
from bob.db.tables.workspace import Activity, Person, Usage
from bob.errors import NotAllowed
from bob.services import Services
from bob.text import zone
from bob.workspace import settings
from bob.workspace.audience import Viewer

KINDS = ("job", "learning", "look")
MOST_SPENDERS = 15

_TOKENS = col(Usage.input_tokens) + col(Usage.output_tokens)


@dataclass(frozen=True)
class Spending:
    days: dict[date, list[int]]
    """Each day's tokens, in the order of `KINDS`."""
    people: list[tuple[str | None, int]]
    this_month: int
    budget: int | None


async def people(services: Services, viewer: Viewer) -> dict[str, str]:
    check_admin(viewer)
    query = select(Person.id, Person.name).where(~col(Person.is_bot)).order_by(col(Person.name))
    async with services.db.read() as session:
        return dict((await session.exec(query)).all())


async def activity(
    services: Services, viewer: Viewer, before: int | None, limit: int, *, event: str = "", person_id: str = ""
) -> list[Activity]:
    check_admin(viewer)
    equal = {name: value for name, value in (("event", event), ("person_id", person_id)) if value}
    query = select(Activity).filter_by(**equal).order_by(col(Activity.id).desc()).limit(limit)
    async with services.db.read() as session:
        return list(await session.exec(query.where(Activity.id < before) if before else query))


async def spending(services: Services, viewer: Viewer, day_count: int) -> Spending:
    """Return the tokens used in the last days.

    Days are the viewer's. The budget's month is in UTC, as it is the same for everyone.
    """
    check_admin(viewer)
    timezone = zone(viewer.person.timezone)
    today = clock.now().astimezone(timezone).date()
    days = [today - timedelta(days=back) for back in range(day_count - 1, -2, -1)]
    edges = [datetime.combine(day, time(), timezone) for day in days]
    month = clock.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    # Grouped by the bare column, SQLite would walk that column's index through all of history.
    spender = col(Usage.person_id).concat("").label("spender")
    by_person = select(spender, func.sum(_TOKENS)).where(Usage.at >= edges[0]).group_by("spender")
    async with services.db.read() as session:
        sums = {number: [int(spent) for spent in rest] for number, *rest in await session.exec(_by_day(edges))}
        spenders = await session.exec(by_person.order_by(func.sum(_TOKENS).desc()).limit(MOST_SPENDERS))
        return Spending(
            {day: sums.get(number, [0] * len(KINDS)) for number, day in enumerate(days[:-1])},
            [(person_id, int(spent)) for person_id, spent in spenders],
            int((await session.exec(select(func.sum(_TOKENS)).where(Usage.at >= month))).one() or 0),
            (await settings.load(session)).monthly_token_budget,
        )


def check_admin(viewer: Viewer) -> None:
    if not viewer.actor.is_admin:
        raise NotAllowed("Only admins can see that. Ask a Slack admin.")


def _by_day(edges: list[datetime]) -> Any:
    moment = UTCDateTime()
    rows = [(number, edge, edges[number + 1]) for number, edge in enumerate(edges[:-1])]
    days = values(column("number", Integer), column("start", moment), column("stop", moment)).data(rows).cte("days")
    sums = [func.sum(case((col(Usage.kind) == kind, _TOKENS), else_=0)) for kind in KINDS]
    within = (col(Usage.at) >= days.c.start) & (col(Usage.at) < days.c.stop)
    return select(days.c.number, *sums).select_from(days).outerjoin(Usage, within).group_by(days.c.number)
