"""The model's tokens, by day, kind and person."""

from typing import Literal

from fastapi import APIRouter, Response

from bob.console import charts
from bob.console.navigation import Entry
from bob.console.visit import Visit
from bob.operations import audit

ENTRY = Entry("Usage", "/usage", 110, "M5 20v-8M12 20V4M19 20V9", for_admins=True)

_KIND_NAMES = {"job": "Answering", "learning": "Learning", "look": "Looking around"}

router = APIRouter()


@router.get("/usage")
async def usage(visit: Visit, days: Literal["7", "30", "90"] = "30") -> Response:
    spending = await audit.spending(visit.services, visit.viewer, int(days))
    totals = [sum(column) for column in zip(*spending.days.values(), strict=True)]
    return await visit.page(
        "usage.html",
        spending=spending,
        chart=charts.stacked(spending.days),
        kinds={_KIND_NAMES[kind]: total for kind, total in zip(audit.KINDS, totals, strict=True)},
        total=sum(totals),
        names=await audit.names(visit.services, [person_id for person_id, _ in spending.people]),
        days=days,
    )
