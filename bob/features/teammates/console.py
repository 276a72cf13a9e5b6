"""Teammates: finding, adding and changing them, and what is their own."""

from collections.abc import Mapping

from fastapi import Response

from bob.console.navigation import Pages
from bob.console.visit import Before, Id, Visit, Visitor, Words
from bob.errors import BobError, EditConflict, ModelError, NotAllowed, Refused
from bob.features.notes import oversight
from bob.features.teammates import deletion, service
from bob.features.teammates.service import FieldRefused
from bob.workspace.teammates import role

pages = Pages()
pages.link(
    "Teammates",
    "/teammates",
    50,
    "M9 11a3 3 0 1 0 0-6 3 3 0 0 0 0 6zM3 19a6 5 0 0 1 12 0M16 5.2a3 3 0 0 1 0 5.6M18 14.7a5 5 0 0 1 3 4.3",
    for_members=True,
)
PAGE_LENGTH = 30

router = pages.router("/teammates")


@router.get("")
async def listing(visit: Visit, q: Words = "") -> Response:
    cards = await service.find(visit.services, visit.viewer, q)
    return await visit.page("teammates.html", cards=cards, words=q, role=role)


@router.get("/new")
async def new(visit: Visit) -> Response:
    service.check_member(visit.viewer.person)
    return await _form(visit, {})


@router.post("/new")
async def create(visit: Visit) -> Response:
    try:
        teammate = await service.create(visit.services, visit.viewer, _entered(visit))
    except FieldRefused as refusal:
        return await _form(visit, _entered(visit), refusal)
    return visit.go(f"/teammates/{teammate.id}", "Added. Ask for it by name in Slack.")


@router.post("/draft")
async def draft(visit: Visit) -> Response:
    try:
        return await _form(visit, await service.sketch(visit.services, visit.viewer, visit.text("description")))
    except NotAllowed:
        raise
    except Refused as refusal:
        return await _form(visit, {}, refusal)
    except ModelError:
        problem = Refused("Bob can't use his chat model now, so here are your own words. Add a name, and save.")
        return await _form(visit, {"brief": visit.text("description")}, problem)


@router.post("/briefs")
async def restore_brief(visit: Visit) -> Response:
    teammate_id = await service.restore_brief(visit.services, visit.viewer, visit.number("earlier"))
    return visit.go(f"/teammates/{teammate_id}", "The earlier brief is back.")


@router.get("/{teammate_id}")
async def show(visit: Visit, teammate_id: Id, q: Words = "", skip: Before = None) -> Response:
    return await _page(visit, teammate_id, q.strip(), skip or 0)


@router.post("/{teammate_id}")
async def edit(visit: Visit, teammate_id: Id) -> Response:
    try:
        await service.edit(visit.services, visit.viewer, teammate_id, _entered(visit), visit.number("version"))
    except (FieldRefused, EditConflict) as refusal:
        return await _page(visit, teammate_id, refusal=refusal)
    return visit.go(f"/teammates/{teammate_id}", "Saved.")


@router.post("/{teammate_id}/archive")
async def archive(visit: Visit, teammate_id: Id) -> Response:
    archived = not visit.text("restore")
    await service.archive(visit.services, visit.viewer, teammate_id, archived=archived)
    return visit.go(f"/teammates/{teammate_id}", "Archived. Bob takes over its threads." if archived else "Restored.")


@router.get("/{teammate_id}/delete")
async def preview_deletion(visit: Visit, teammate_id: Id) -> Response:
    return await _deletion_page(visit, teammate_id)


@router.post("/{teammate_id}/delete")
async def delete(visit: Visit, teammate_id: Id) -> Response:
    stamp, own_too = visit.text("stamp"), bool(visit.text("own_too"))
    try:
        done = await deletion.confirm(visit.services, visit.viewer, teammate_id, stamp, own_too=own_too)
    except EditConflict as refusal:
        return await _deletion_page(visit, teammate_id, refusal)
    return visit.go("/teammates", done)


@router.post("/{teammate_id}/items")
async def give(visit: Visit, teammate_id: Id) -> Response:
    is_shared = bool(visit.text("share"))
    await service.give(visit.services, visit.viewer, visit.number("item"), 0 if is_shared else teammate_id)
    done = "Every teammate uses that now." if is_shared else "Only this teammate uses that now."
    return visit.go(f"/teammates/{teammate_id}", done)


async def _deletion_page(visit: Visitor, teammate_id: int, refusal: Refused | None = None) -> Response:
    return await visit.page(
        "teammate_delete.html",
        preview=await deletion.preview(visit.services, visit.viewer, teammate_id),
        channels=await oversight.channels(visit.services, visit.viewer),
        refusal=refusal,
    )


def _entered(visit: Visitor) -> dict[str, str]:
    return {name: visit.text(name) for name in (*service.FIELDS, "version")}


async def _page(
    visit: Visitor, teammate_id: int, words: str = "", skip: int = 0, refusal: BobError | None = None
) -> Response:
    services, viewer = visit.services, visit.viewer
    card = await service.card(services, viewer, teammate_id)
    own = await service.own_items(services, viewer, teammate_id, skip, PAGE_LENGTH + 1)
    return await _form(
        visit,
        _entered(visit) if refusal else service.as_entered(card.teammate) | {"version": str(card.teammate.version)},
        refusal,
        card=card,
        earlier=await service.earlier_briefs(services, viewer, teammate_id),
        own=own[:PAGE_LENGTH],
        following=len(own) > PAGE_LENGTH and skip + PAGE_LENGTH,
        words=words,
        shared=await service.shared_items(services, viewer, words) if words else [],
        channels=await oversight.channels(services, viewer),
    )


async def _form(visit: Visitor, values: Mapping[str, str], refusal: BobError | None = None, **rest: object) -> Response:
    return await visit.page(
        "teammate.html",
        **{"card": None} | rest,
        entered=dict.fromkeys((*service.FIELDS, "version"), "") | dict(values),
        description=visit.text("description"),
        refusal=refusal,
        budgets=service.BUDGETS,
        learning=service.LEARNING,
        may_draft=visit.services.model.configured,
    )
