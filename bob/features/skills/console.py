"""Skills: the list, and one skill with its files. History, locks, scopes and deleting go through the note's routes."""

from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import quote

from fastapi import Query, Response
from starlette.datastructures import UploadFile

from bob.console import render
from bob.console.navigation import Pages
from bob.console.visit import LARGEST_ID, Id, Visit, Visitor, Words
from bob.errors import InvalidInput, NotFound, Refused
from bob.features.notes import editor, oversight
from bob.features.notes.editor import Details
from bob.features.review import service as review
from bob.features.skills import service
from bob.memory import captions, policy, skill_format
from bob.workspace import scopes

pages = Pages()
pages.link("Skills", "/skills", 12, "M13 3L5 13.5h6L10.5 21 19 10h-6z")
PAGE_LENGTH = 30
EXAMPLE = skill_format.compose("send-quote", "What it does, and when to use it.", "1. The first step.\n2. The second.")

router = pages.router("/skills")


@router.get("")
async def listing(visit: Visit, q: Words = "", skip: Annotated[int, Query(ge=0, le=LARGEST_ID)] = 0) -> Response:
    found = await service.listing(visit.services, visit.viewer, q.strip(), skip, PAGE_LENGTH)
    return await visit.page(
        "skills.html",
        found=found,
        words=q.strip(),
        channels=await oversight.channels(visit.services, visit.viewer),
        following=skip + PAGE_LENGTH if found.total > skip + PAGE_LENGTH else None,
    )


@router.get("/new")
async def blank(visit: Visit, copy: Words = "") -> Response:
    return await _new_page(visit, service.open_built_in(visit.viewer, copy).known.text if copy else EXAMPLE)


@router.post("/new")
async def add(visit: Visit) -> Response:
    text = _typed_text(visit)
    try:
        item = await service.add(visit.services, visit.viewer, text, scopes.parse(visit.text("place")))
    except Refused as refusal:
        return await _new_page(visit, text, refusal)
    return visit.go(f"/skills/{item.id}", f"Saved, {captions.audience_phrase(item)}.")


@router.get("/built-in")
async def built_in(visit: Visit, name: Words = "") -> Response:
    return await visit.page("skill_built_in.html", known=service.open_built_in(visit.viewer, name).known)


@router.get("/{skill_id}")
async def show(visit: Visit, skill_id: Id) -> Response:
    return await _editor(visit, skill_id)


@router.post("/{skill_id}")
async def save(visit: Visit, skill_id: Id) -> Response:
    """*Keep* sends the same form, so that what is kept is what the person had before them."""
    services, viewer, text = visit.services, visit.viewer, _typed_text(visit)
    try:
        item = await service.edit(services, viewer, skill_id, text, version=visit.number("version"))
        if not visit.text("keep"):
            return visit.go(f"/skills/{skill_id}", "Saved.")
        item = await service.keep(
            services, viewer, skill_id, version=item.version, replaces_version=visit.number("keep")
        )
    except NotFound:
        raise
    except Refused as refusal:
        return await _editor(visit, skill_id, text, refusal)
    return visit.go(f"/skills/{item.id}", f"Kept, {captions.audience_phrase(item)}.")


@router.post("/{skill_id}/discard")
async def discard(visit: Visit, skill_id: Id) -> Response:
    await review.discard(visit.services, visit.viewer, [skill_id])
    return visit.go("/skills", "Discarded.")


@router.post("/{skill_id}/details")
async def describe(visit: Visit, skill_id: Id) -> Response:
    await service.open_skill(visit.services, visit.viewer, skill_id)
    details = Details("", visit.text("subject"), visit.text("labels").split(","), visit.numbers("link"))
    await editor.describe(visit.services, visit.viewer, skill_id, details)
    return visit.go(f"/skills/{skill_id}", "Saved the labels and links.")


@router.get("/{skill_id}/file")
async def download(visit: Visit, skill_id: Id, path: Words = skill_format.MAIN_FILE) -> Response:
    content = await service.file(visit.services, visit.viewer, skill_id, path)
    saving = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(PurePosixPath(path).name, safe='')}"}
    return Response(content, headers=saving, media_type="application/octet-stream")


@router.post("/{skill_id}/file")
async def change_file(visit: Visit, skill_id: Id) -> Response:
    if path := visit.text("remove"):
        await service.change_file(visit.services, visit.viewer, skill_id, path, None)
        return visit.go(f"/skills/{skill_id}", "Removed.")
    upload = visit.form.get("file")
    if not (isinstance(upload, UploadFile) and upload.filename):
        raise InvalidInput("Choose a file first.")
    await service.change_file(visit.services, visit.viewer, skill_id, upload.filename, await upload.read())
    return visit.go(f"/skills/{skill_id}", "Added. Name it in the steps, so that Bob knows when to read it.")


def _typed_text(visit: Visitor) -> str:
    return visit.text("text").replace("\r\n", "\n")


async def _new_page(visit: Visitor, text: str, refusal: Refused | None = None) -> Response:
    channels = await oversight.channels(visit.services, visit.viewer)
    return await visit.page(
        "skill_new.html",
        text=text,
        places=render.place_names(visit.viewer, channels),
        chosen=visit.text("place"),
        refusal=refusal,
    )


async def _editor(visit: Visitor, skill_id: int, typed: str | None = None, refusal: Refused | None = None) -> Response:
    """Render the editor. After a refusal it shows what was typed, so that nothing is lost."""
    opened = await service.open_skill(visit.services, visit.viewer, skill_id)
    item, channels = opened.known.item, await oversight.channels(visit.services, visit.viewer)
    assert item
    _, near = await editor.link_choices(visit.services, visit.viewer, item, 3)
    return await visit.page(
        "skill.html",
        opened=opened,
        item=item,
        text=item.text if typed is None else typed,
        has_changed=typed is not None and visit.number("version") != item.version,
        near=near,
        whom=captions.audience_phrase(opened.replaces or item),
        channels=channels,
        places=render.place_choices(visit.viewer, channels),
        chosen=policy.choice_of(item),
        refusal=refusal,
    )
