"""How Bob is running, and the work that was set aside."""

from fastapi import APIRouter, Response

from bob.console.navigation import Entry
from bob.console.visit import Before, Id, Visit
from bob.operations import audit, health, set_aside

ENTRY = Entry("Service", "/service", 115, "M4 5h16v6H4zM4 13h16v6H4zM7.5 8v.1M7.5 16v.1", for_admins=True)
PAGE_LENGTH = 50

router = APIRouter(prefix="/service")


@router.get("")
async def show(visit: Visit, before: Before = None) -> Response:
    audit.check_admin(visit.viewer)
    found = await set_aside.listed(visit.services.db, PAGE_LENGTH + 1, before)
    return await visit.page(
        "service.html",
        figures=await health.figures(visit.services.db),
        failures=found[:PAGE_LENGTH],
        following=found[PAGE_LENGTH - 1].id if len(found) > PAGE_LENGTH else None,
    )


@router.post("/work/{work_id}/retry")
async def retry(visit: Visit, work_id: Id) -> Response:
    audit.check_admin(visit.viewer)
    await set_aside.retry(visit.services.db, work_id)
    return visit.go("/service", "Bob is trying again.")


@router.post("/work/{work_id}/dismiss")
async def dismiss(visit: Visit, work_id: Id) -> Response:
    audit.check_admin(visit.viewer)
    await set_aside.dismiss(visit.services.db, work_id)
    return visit.go("/service", "Dismissed.")
