"""The "will go / will stay" page, which forgetting and tidying share."""

from typing import Annotated

from fastapi import Query, Response

from bob.console.visit import Visitor, status_of
from bob.db.tables.curating import Purpose
from bob.errors import InvalidInput, NotFound, Refused
from bob.operations import plans
from bob.operations.forgetting import Result
from bob.operations.plans import Planner

PAGE_LENGTH = 100
MOST_LINES = 10**9

Skip = Annotated[int, Query(ge=0, le=MOST_LINES)]


async def page(
    visit: Visitor,
    template: str,
    purpose: Purpose,
    plan_id: int,
    skip: int,
    refusal: Refused | None = None,
    **values: object,
) -> Response:
    preview = await plans.show(visit.services.db, Planner.of(visit.viewer), plan_id, skip, PAGE_LENGTH)
    if preview.purpose != purpose:
        raise NotFound("That preview is for something else. Ask for a new one.")
    status = status_of(refusal) if refusal else 200
    return await visit.page(template, status, preview=preview, skip=skip, step=PAGE_LENGTH, refusal=refusal, **values)


async def unless_confirmed(visit: Visitor, plan_id: int) -> Response | None:
    """Stores the page's ticks. Returns where to go next, or None if the plan is to be carried out."""
    db, planner, shown = visit.services.db, Planner.of(visit.viewer), visit.numbers("shown")
    if visit.text("then") == "cancel":
        await plans.cancel(db, planner, plan_id)
        return visit.go("/memory", "Nothing changed.")
    if max(shown, default=0) > MOST_LINES:
        raise InvalidInput("That is not a line of this preview. Reload the page.")
    await plans.tick(db, planner, plan_id, shown, visit.numbers("goes"))
    return None if visit.text("then") == "confirm" else visit.go(visit.address(skip=visit.number("then")))


def what_was_left(result: Result) -> str:
    return f" I left {result.left:,} that had changed since the preview." if result.left else ""
