"""The pages for forgetting, deleting, tidying and erasing, and the "will go / will stay" preview that they share."""

from collections.abc import Awaitable, Callable
from functools import partial

from fastapi import APIRouter, Response

from bob.console.navigation import Pages
from bob.console.visit import MOST_LINES, Id, Skip, Visit, Visitor
from bob.db.tables.plans import Purpose
from bob.errors import InvalidInput, NotAllowed, NotFound, Refused
from bob.features.forget import personal, plans, service, tidy
from bob.features.forget.planner import Planner
from bob.features.forget.steps import Result
from bob.features.notes import console as notes_console
from bob.features.notes import service as notes
from bob.language.topics import LONGEST_TOPIC
from bob.text import counted

pages = Pages()
PAGE_LENGTH = 100

Confirm = Callable[[Visitor, int], Awaitable[Response]]


async def planner_of(visit: Visitor) -> Planner:
    return await Planner.widest(visit.services, visit.viewer)


async def preview_page(
    visit: Visitor, purpose: Purpose, plan_id: int, skip: int, refusal: Refused | None = None
) -> Response:
    preview = await plans.show(visit.services.db, await planner_of(visit), plan_id, skip, PAGE_LENGTH)
    if preview.purpose != purpose:
        raise NotFound("That preview is for something else. Ask for a new one.")
    warning = service.small_print(preview, visit.services.search)
    if preview.erases:
        described = await personal.describe_erasure(visit.services, visit.viewer, preview.erases)
        warning = f"{described} {service.WHAT_REMAINS}"
    template = "erase.html" if preview.erases else f"{purpose}_preview.html"
    values = {"preview": preview, "skip": skip, "step": PAGE_LENGTH, "refusal": refusal, "warning": warning}
    return await visit.page(template, **values)


async def unless_confirmed(visit: Visitor, plan_id: int) -> Response | None:
    """Store the page's ticks. Return where to go next, or None if the plan is to be carried out."""
    db, planner, shown = visit.services.db, Planner.of(visit.viewer), visit.numbers("shown")
    if visit.text("then") == "cancel":
        await plans.cancel(db, planner, plan_id)
        return visit.go("/memory", "Nothing changed.")
    if visit.text("then") == "all":
        await plans.tick_all(db, await planner_of(visit), plan_id)
        return visit.go(visit.address(skip=0))
    if max(shown, default=0) > MOST_LINES:
        raise InvalidInput("That is not a line of this preview. Reload the page.")
    await plans.tick(db, planner, plan_id, shown, visit.numbers("goes"))
    return None if visit.text("then") == "confirm" else visit.go(visit.address(skip=visit.number("then")))


async def delete(visit: Visitor, item_id: int, version: int | None, then: str) -> Response:
    """Delete an item and go to `then` or, if kept work repeats it, go to a preview that names that work."""
    plan_id = await service.delete(visit.services.db, await planner_of(visit), item_id, version)
    return visit.go(f"/memory/delete/{plan_id}") if plan_id else visit.go(then, "Deleted. It's gone from my memory.")


def what_was_left(result: Result) -> str:
    return f" I left {result.left:,} that had changed since the preview." if result.left else ""


forget_router = pages.router("/memory")


@forget_router.post("/notes/{note_id}/delete")
async def delete_note(visit: Visit, note_id: Id) -> Response:
    viewer = await notes_console.viewer_for(visit, note_id)
    version = visit.number("version") if visit.text("version") else None
    if (await planner_of(visit)).audience.covers(viewer.reach):
        return await delete(visit, note_id, version, "/memory")
    # A reveal opens one note, so nothing else in its channel can be named.
    await notes.delete(visit.services, viewer, note_id, version)
    return visit.go("/memory", "Deleted. It's gone from my memory.")


@forget_router.get("/forget")
async def ask(visit: Visit) -> Response:
    return await visit.page("forget.html", topic="", refusal=None, longest=LONGEST_TOPIC)


@forget_router.post("/forget")
async def search(visit: Visit) -> Response:
    """Start a preview of forgetting a topic. The topic is posted, so that it stays out of the browser's history."""
    services, topic = visit.services, visit.text("topic")
    try:
        plan_id = await service.preview(services.db, services.search, await planner_of(visit), topic)
    except (InvalidInput, Refused) as refusal:
        return await visit.page("forget.html", 422, topic=topic, refusal=refusal, longest=LONGEST_TOPIC)
    return visit.go(f"/memory/forget/{plan_id}")


def add_preview(router: APIRouter, path: str, purpose: Purpose, confirm: Confirm) -> None:
    """Add the page that shows a plan, and the route that takes its ticks and calls `confirm` on confirmation."""

    @router.get(f"{path}/{{plan_id}}")
    async def show(visit: Visit, plan_id: Id, skip: Skip = 0) -> Response:
        return await preview_page(visit, purpose, plan_id, skip)

    @router.post(f"{path}/{{plan_id}}")
    async def decide(visit: Visit, plan_id: Id) -> Response:
        if elsewhere := await unless_confirmed(visit, plan_id):
            return elsewhere
        try:
            return await confirm(visit, plan_id)
        except NotAllowed as refusal:
            return await preview_page(visit, purpose, plan_id, 0, refusal)


async def _confirm_deletion(verb: str, visit: Visitor, plan_id: int) -> Response:
    result = await service.confirm(visit.services.db, await planner_of(visit), plan_id)
    aftermath = service.aftermath(result, with_names=False)
    return visit.go("/memory", f"{verb} {counted(result.gone, 'thing')}. {aftermath}")


add_preview(forget_router, "/forget", "forget", partial(_confirm_deletion, "Forgot"))
add_preview(forget_router, "/delete", "delete", partial(_confirm_deletion, "Deleted"))


tidy_router = pages.router("/review/tidy")


@tidy_router.post("")
async def start_tidying(visit: Visit) -> Response:
    remark = await tidy.consult(visit.services, planner := Planner.of(visit.viewer))
    return visit.go(f"{tidy_router.prefix}/{await tidy.preview(visit.services.db, planner)}", remark)


async def _confirm_tidying(visit: Visitor, plan_id: int) -> Response:
    result = await tidy.confirm(visit.services.db, Planner.of(visit.viewer), plan_id)
    return visit.go("/review", f"Retired {counted(result.gone, 'note')}.{what_was_left(result)}")


add_preview(tidy_router, "", "tidy", _confirm_tidying)


pages.link("Your data", "/me", 90, "M12 11a3.5 3.5 0 1 0 0-7 3.5 3.5 0 0 0 0 7zM5 20a7 6 0 0 1 14 0")

personal_router = pages.router("/me")


@personal_router.get("")
async def choices(visit: Visit) -> Response:
    return await visit.page("personal.html", refusal=None, who="")


@personal_router.post("/export")
async def export(visit: Visit) -> Response:
    form: personal.Format = "md" if visit.text("format") == "md" else "json"
    content = await personal.export(visit.services, visit.viewer, form)
    headers = {"Content-Disposition": f'attachment; filename="my-data.{form}"'}
    return Response(content, media_type="application/json" if form == "json" else "text/markdown", headers=headers)


@personal_router.post("/erase")
async def preview_own(visit: Visit) -> Response:
    return await _plan(visit, visit.viewer.person.id)


@personal_router.post("/someone-who-left")
async def preview_for_leaver(visit: Visit) -> Response:
    try:
        person_id = await personal.who_left(visit.services, visit.viewer, visit.text("who"))
    except (NotFound, InvalidInput) as refusal:
        return await visit.page("personal.html", 422, refusal=refusal, who=visit.text("who"))
    return await _plan(visit, person_id)


async def _confirm_erasure(visit: Visitor, plan_id: int) -> Response:
    if not visit.text("understood"):
        refusal = Refused("Nothing was erased. Tick the box beside Erase to confirm.")
        return await preview_page(visit, "erase", plan_id, 0, refusal)
    if await personal.erase(visit.services, visit.viewer, plan_id) == visit.viewer.person.id:
        return visit.go("/sign-in?erased=1")
    return visit.go(personal_router.prefix, f"Erased. {service.WHAT_REMAINS}")


add_preview(personal_router, "/erase", "erase", _confirm_erasure)


async def _plan(visit: Visitor, person_id: str) -> Response:
    return visit.go(f"/me/erase/{await personal.plan_erasure(visit.services, visit.viewer, person_id)}")
