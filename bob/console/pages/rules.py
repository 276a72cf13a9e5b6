"""Rules: proposing, approving, and turning on and off. A rule is edited like any note."""

from fastapi import APIRouter, Response

from bob.console.navigation import Entry
from bob.console.visit import Id, Visit, Visitor, status_of
from bob.errors import Refused
from bob.operations import rules

ENTRY = Entry("Rules", "/rules", 14, "M12 3l7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6zM9 12l2 2 4-4", for_members=True)

router = APIRouter(prefix="/rules")


@router.get("")
async def listing(visit: Visit) -> Response:
    return await _page(visit)


@router.post("")
async def propose(visit: Visit) -> Response:
    try:
        await rules.propose(visit.services, visit.viewer, visit.text("text"))
    except Refused as refusal:
        return await _page(visit, refusal)
    return visit.go("/rules", "Proposed. Ask others to approve it here, or with /bob rules in Slack.")


@router.post("/{rule_id}")
async def take_step(visit: Visit, rule_id: Id) -> Response:
    done = await rules.take_step(visit.services, visit.viewer, visit.text("step"), rule_id, visit.number("version"))
    return visit.go("/rules", done)


async def _page(visit: Visitor, refusal: Refused | None = None) -> Response:
    every = await rules.listing(visit.services, visit.viewer)
    return await visit.page(
        "rules.html",
        status_of(refusal) if refusal else 200,
        rules=every,
        steps={rule.item.id: rules.steps_for(rule, visit.viewer.person.id) for rule in every},
        typed=visit.text("text"),
        refusal=refusal,
    )
