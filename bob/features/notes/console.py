"""The Memory page, the note editor and the list of retired items."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated, Literal, cast

from fastapi import Query, Response
from fastapi.responses import JSONResponse

from bob.console import render
from bob.console.navigation import Pages
from bob.console.visit import Id, Skip, Visit, Visitor, Words, number, status_of, wants_json
from bob.db.tables.memory import Category, Item
from bob.errors import EditConflict, InvalidInput, NotFound, Refused
from bob.features.notes import browse, editor, oversight, service
from bob.features.notes.browse import Wanted
from bob.features.notes.editor import Typed
from bob.features.notes.oversight import Covered
from bob.memory import captions, drafts, policy
from bob.memory.lists import Filter, Position
from bob.text import shortened
from bob.workspace.audience import Viewer

pages = Pages()
pages.link("Memory", "/memory", 10, "M5 4h11a3 3 0 0 1 3 3v13H8a3 3 0 0 1-3-3zM5 17a3 3 0 0 1 3-3h11M9 8.5h6")
PAGE_LENGTH = 30
SUGGESTIONS = 6

list_router = pages.router()


@list_router.get("/")
async def home(visit: Visit) -> Response:
    return visit.go("/memory")


@list_router.get("/memory")
async def memory(
    visit: Visit,
    q: Words = "",
    scope: Words = "",
    label: Words = "",
    kind: Category | Literal["", "system", "skill", "file"] = "",
    sort: Literal["", "newest", "oldest"] = "",
    teammate: Words = "",
    after: Words = "",
) -> Response:
    which = Filter(label=" ".join(label.lower().split()), teammate_id=number(teammate) if teammate else None)
    match kind:
        case "skill" | "file":
            which = replace(which, kind=kind)
        case "" | "system":
            which = replace(which, system=bool(kind))
        case category:
            which = replace(which, category=category)
    # A search goes on from a number of matches, and a list from a note.
    skip = int(after) if q.strip() and after.isdecimal() and len(after) < 10 else 0
    wanted = Wanted(q.strip(), scope, which, sort, None if skip else _position(after), skip)
    listing = await browse.listing(visit.services, visit.viewer, wanted, PAGE_LENGTH)
    last = listing.rows[-1] if listing.has_more else None
    return await visit.page(
        "memory.html",
        listing=listing,
        channels=listing.channels,
        wanted=wanted,
        kind=kind,
        is_narrowed=bool(wanted.words or scope or which != Filter()),
        following=last and (skip + PAGE_LENGTH if wanted.words else f"{last.at.isoformat()} {last.id}"),
    )


@list_router.get("/memory/suggestions")
async def suggestions(visit: Visit, q: Words = "") -> list[dict[str, object]]:
    """Return what the editor offers after an `@`."""
    listing = await browse.listing(visit.services, visit.viewer, Wanted(q.strip()), SUGGESTIONS)
    named = await editor.skills_starting_with(visit.services, visit.viewer, q.strip(), SUGGESTIONS // 2)
    return [
        {
            "id": note.id,
            "name": f"Skill: {note.title}" if note.kind == "skill" else shortened(note.title or note.text, 80),
            "place": render.place_name(note.scope, listing.channels),
        }
        for note in [*named, *listing.rows][:SUGGESTIONS]
        if isinstance(note, Item) and visit.viewer.here.has_grant_for(note)
    ]


def _position(typed: str) -> Position | None:
    if not typed:
        return None
    moment, _, id_ = typed.rpartition(" ")
    try:
        return datetime.fromisoformat(moment).astimezone(UTC), number(id_)
    except (ValueError, OverflowError):
        raise InvalidInput("That is not a page of this list. Start again from Memory.") from None


CATEGORIES = ("fact", "preference", "lesson")
VERSIONS_A_PAGE = 10

note_router = pages.router("/memory/notes")


@note_router.get("/new")
async def blank(visit: Visit) -> Response:
    return await _new_page(visit, Typed())


@note_router.post("/new")
async def add(visit: Visit) -> Response:
    typed, (scope, wider) = _typed(visit), policy.read_choice(visit.text("place"))
    if (category := visit.text("category") or "fact") not in CATEGORIES:
        raise InvalidInput("A note is a fact, a preference or a lesson. Choose one of those.")
    try:
        saved = await editor.add(visit.services, visit.viewer, typed, scope, cast(Category, category), wider=wider)
    except Refused as refusal:
        return await _new_page(visit, typed, refusal)
    whom = captions.audience_phrase(saved.item)
    if saved.outcome == "created":
        return visit.go(_path(saved.item.id), f"Saved, {whom}.")
    added = " It now has your details too." if typed != Typed(typed.text, labels=[], links=[]) else ""
    return visit.go(_path(saved.item.id), f"I already have that, {whom}.{added}")


@note_router.get("/{note_id}")
async def show(visit: Visit, note_id: Id) -> Response:
    viewer = await oversight.approach(visit.services, visit.viewer, note_id)
    if isinstance(viewer, Covered):
        channels = await oversight.channels(visit.services, visit.viewer)
        minutes = oversight.REVEALED_FOR.seconds // 60
        return await visit.page("note_covered.html", note=viewer, channels=channels, minutes=minutes)
    # Links, and the routes that skills share with notes, all lead here.
    if (await service.get(visit.services, viewer, note_id)).kind == "skill":
        return visit.go(f"/skills/{note_id}")
    return await _editor(visit, viewer, note_id)


@note_router.post("/{note_id}")
async def save(visit: Visit, note_id: Id) -> Response:
    """Save the editor's form. Autosave asks for JSON. Without scripts, the same form is sent with its button."""
    viewer, typed = await viewer_for(visit, note_id), _typed(visit)
    try:
        opened = await editor.save(
            visit.services, viewer, note_id, typed, stamp=visit.text("stamp"), goes_on=bool(visit.text("goes_on"))
        )
    except NotFound:
        raise
    except Refused as refusal:
        if not wants_json(visit.request):
            return await _editor(visit, viewer, note_id, typed, refusal)
        if isinstance(refusal, editor.SecretTyped) and (left := refusal.opened):
            present = {"stamp": left.stamp, "version": left.note.version}
            return JSONResponse({"error": str(refusal), **present}, status_of(refusal))
        if not isinstance(refusal, EditConflict):
            raise
        theirs = await editor.open_note(visit.services, viewer, note_id)
        present = {"theirs": theirs.note.text, "stamp": theirs.stamp, "version": theirs.note.version}
        return JSONResponse({"error": str(refusal), **present}, 409)
    if wants_json(visit.request):
        return JSONResponse({"stamp": opened.stamp, "version": opened.note.version})
    return visit.go(_path(note_id), "Saved.")


@note_router.get("/{note_id}/history")
async def history(visit: Visit, note_id: Id, skip: Annotated[int, Query(ge=0, le=1000)] = 0) -> Response:
    viewer = await viewer_for(visit, note_id)
    note = await service.get(visit.services, viewer, note_id)
    if note.kind != "skill":
        note = (await editor.open_note(visit.services, viewer, note_id)).note
    versions = await service.history(visit.services, viewer, note_id)
    with_earlier = list(zip(versions, [*versions[1:], None], strict=False))
    return await visit.page(
        "note_history.html",
        note=note,
        titles=[] if skip else await editor.title_changes(visit.services, viewer, note),
        versions=with_earlier[skip : skip + VERSIONS_A_PAGE],
        following=skip + VERSIONS_A_PAGE if len(versions) > skip + VERSIONS_A_PAGE else None,
    )


@note_router.post("/{note_id}/restore")
async def restore(visit: Visit, note_id: Id) -> Response:
    viewer = await viewer_for(visit, note_id)
    note = await service.restore(visit.services, viewer, note_id, visit.number("number"), visit.number("version"))
    return visit.go(_page_of(note), "Restored.")


@note_router.post("/{note_id}/lock")
async def lock(visit: Visit, note_id: Id) -> Response:
    viewer, locked = await viewer_for(visit, note_id), bool(visit.text("locked"))
    await service.set_lock(visit.services, viewer, note_id, locked=locked)
    page = _page_of(await service.get(visit.services, viewer, note_id))
    return visit.go(page, "Locked. Nobody can change it until it is unlocked." if locked else "Unlocked.")


@note_router.post("/{note_id}/scope")
async def move(visit: Visit, note_id: Id) -> Response:
    viewer, (scope, wider) = await viewer_for(visit, note_id), policy.read_choice(visit.text("place"))
    note = await service.get(visit.services, viewer, note_id)
    editor.check_place(viewer, scope)
    if question := await before_move(visit, note, _path(note_id)):
        return question
    note = await service.move(visit.services, viewer, note_id, scope, wider=wider, version=confirmed(visit))
    return visit.go(_path(note_id), f"That {note.kind} is now {captions.audience_phrase(note)}.")


@note_router.post("/{note_id}/reveal")
async def reveal(visit: Visit, note_id: Id) -> Response:
    await oversight.reveal(visit.services, visit.viewer, note_id)
    return visit.go(_path(note_id))


async def before_move(visit: Visitor, item: Item, back: str) -> Response | None:
    """Return the page that asks first, unless the move takes nothing from anyone or has been confirmed."""
    scope, wider = policy.read_choice(visit.text("place"))
    question = await service.question_before_move(visit.services, visit.viewer, item, scope, wider=wider)
    if not question or item.locked or confirmed(visit):
        return None
    fields = {name: visit.text(name) for name in ("place", "name", "folder")}
    return await visit.page("move.html", item=item, question=question, fields=fields, back=back)


def confirmed(visit: Visitor) -> int | None:
    """Return the version of the item whose move was confirmed."""
    return visit.number("confirmed") if visit.text("confirmed") else None


async def viewer_for(visit: Visitor, note_id: int) -> Viewer:
    """Return the viewer with whom to open a note. One that needs a Reveal counts as missing."""
    viewer = await oversight.approach(visit.services, visit.viewer, note_id)
    return visit.viewer if isinstance(viewer, Covered) else viewer


async def _new_page(visit: Visitor, typed: Typed, refusal: Refused | None = None) -> Response:
    channels = await oversight.channels(visit.services, visit.viewer)
    return await visit.page(
        "note_new.html",
        typed=typed,
        links=await editor.visible_notes(visit.services, visit.viewer, typed.links),
        places=render.place_choices(visit.viewer, channels),
        chosen=visit.text("place"),
        categories=CATEGORIES,
        category=visit.text("category"),
        refusal=refusal,
        longest=drafts.MAX_LENGTH["note"],
    )


async def _editor(
    visit: Visitor, viewer: Viewer, note_id: int, typed: Typed | None = None, refusal: Refused | None = None
) -> Response:
    """Render the editor. After a refusal it shows what was typed, so that nothing is lost."""
    opened = await editor.open_note(visit.services, viewer, note_id)
    note, channels = opened.note, await oversight.channels(visit.services, viewer)
    return await visit.page(
        "note.html",
        note=note,
        stamp=opened.stamp,
        typed=typed or note,
        links=await editor.visible_notes(visit.services, viewer, typed.links) if typed else opened.links,
        around=await editor.surroundings(visit.services, viewer, note),
        channels=channels,
        places=render.place_choices(viewer, channels),
        chosen=policy.choice_of(note),
        refusal=refusal,
        is_conflict=isinstance(refusal, EditConflict),
        longest=drafts.MAX_LENGTH["note"],
    )


def _typed(visit: Visitor) -> Typed:
    labels = [label for label in visit.text("labels").split(",") if label.strip()]
    return Typed(visit.text("text"), visit.text("title"), visit.text("subject"), labels, visit.numbers("link"))


def _page_of(item: Item) -> str:
    return "/instructions" if item.origin == "system" else _path(item.id)


def _path(note_id: int) -> str:
    return f"{note_router.prefix}/{note_id}"


retired_router = pages.router("/memory/retired")


@retired_router.get("")
async def show_retired(visit: Visit, q: Words = "", skip: Skip = 0) -> Response:
    items, total = await service.list_retired(visit.services, visit.viewer, q, skip, PAGE_LENGTH)
    return await visit.page(
        "retired.html",
        items=items,
        words=q.strip(),
        channels=await oversight.channels(visit.services, visit.viewer),
        following=skip + PAGE_LENGTH if total > skip + PAGE_LENGTH else None,
    )


@retired_router.post("/{item_id}")
async def restore_retired(visit: Visit, item_id: Id) -> Response:
    item = await service.restore_retired(visit.services, visit.viewer, item_id)
    return visit.go(f"/files/{item.id}" if item.kind == "file" else f"/memory/notes/{item.id}", "Restored.")
