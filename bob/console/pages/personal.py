"""A copy of your data, and erasing it. Admins can erase someone who has left."""

from fastapi import APIRouter, Response

from bob.console.navigation import Entry
from bob.console.visit import Visit, Visitor
from bob.errors import InvalidInput, NotFound
from bob.operations import forgetting, personal

ENTRY = Entry("Your data", "/me", 90, "M12 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7zM5 20a7 6 0 0 1 14 0")

router = APIRouter(prefix="/me")


@router.get("")
async def choices(visit: Visit) -> Response:
    return await visit.page("personal.html", refusal=None, who="")


@router.post("/export")
async def export(visit: Visit) -> Response:
    form: personal.Format = "md" if visit.text("format") == "md" else "json"
    content = await personal.export(visit.services, visit.viewer, form)
    headers = {"Content-Disposition": f'attachment; filename="my-data.{form}"'}
    return Response(content, media_type="application/json" if form == "json" else "text/markdown", headers=headers)


@router.get("/erase")
async def preview(visit: Visit) -> Response:
    return await _preview(visit, visit.viewer.person.id)


@router.post("/someone-who-left")
async def preview_for_leaver(visit: Visit) -> Response:
    try:
        person_id = await personal.who_left(visit.services, visit.viewer, visit.text("who"))
    except (NotFound, InvalidInput) as refusal:
        return await visit.page("personal.html", 422, refusal=refusal, who=visit.text("who"))
    return await _preview(visit, person_id)


@router.post("/erase")
async def erase(visit: Visit) -> Response:
    if not visit.text("understood"):
        raise InvalidInput("Nothing was erased. Go back and tick the box to confirm.")
    person_id = visit.text("person")
    await personal.erase(visit.services, visit.viewer, person_id, shared_too=bool(visit.text("shared_too")))
    if person_id == visit.viewer.person.id:
        return visit.go("/sign-in?erased=1")
    return visit.go(router.prefix, f"Erased. {forgetting.WHAT_REMAINS}")


async def _preview(visit: Visitor, person_id: str) -> Response:
    erasure = await personal.preview_erasure(visit.services, visit.viewer, person_id)
    return await visit.page("erase.html", erasure=erasure, what_remains=forgetting.WHAT_REMAINS)
