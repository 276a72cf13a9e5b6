"""Forgetting a topic: name it, go through what will go and what will stay, and confirm."""

from fastapi import APIRouter, Response

from bob.console import previews
from bob.console.previews import Skip
from bob.console.visit import Id, Visit
from bob.errors import InvalidInput, NotAllowed, Refused
from bob.memory.topics import LONGEST_TOPIC
from bob.operations import forgetting
from bob.operations.plans import Planner
from bob.text import counted

_WARNING = f"{forgetting.GOES_WITH_IT} {forgetting.WHAT_REMAINS}"

router = APIRouter(prefix="/memory/forget")


@router.get("")
async def ask(visit: Visit) -> Response:
    return await visit.page("forget.html", topic="", refusal=None, longest=LONGEST_TOPIC)


@router.post("")
async def search(visit: Visit) -> Response:
    """The topic is posted, so that it stays out of the browser's history."""
    services, topic = visit.services, visit.text("topic")
    try:
        plan_id = await forgetting.preview(services.db, services.search, Planner.of(visit.viewer), topic)
    except (InvalidInput, Refused) as refusal:
        return await visit.page("forget.html", 422, topic=topic, refusal=refusal, longest=LONGEST_TOPIC)
    return visit.go(f"{router.prefix}/{plan_id}")


@router.get("/{plan_id}")
async def preview(visit: Visit, plan_id: Id, skip: Skip = 0) -> Response:
    return await previews.page(visit, "forget_preview.html", "forget", plan_id, skip, warning=_WARNING)


@router.post("/{plan_id}")
async def decide(visit: Visit, plan_id: Id) -> Response:
    if elsewhere := await previews.unless_confirmed(visit, plan_id):
        return elsewhere
    try:
        result = await forgetting.confirm(visit.services.db, Planner.of(visit.viewer), plan_id)
    except NotAllowed as refusal:
        return await previews.page(visit, "forget_preview.html", "forget", plan_id, 0, refusal, warning=_WARNING)
    left = previews.what_was_left(result)
    return visit.go("/memory", f"Forgot {counted(result.gone, 'thing')}.{left} {forgetting.WHAT_REMAINS}")
