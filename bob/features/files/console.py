"""Files: their folders, and one file's text and what can be done to it."""

from collections.abc import Sequence
from itertools import groupby
from typing import Annotated
from urllib.parse import quote, urlencode

from fastapi import Query, Response
from pydantic import Field
from starlette.datastructures import UploadFile

from bob.console import render
from bob.console.navigation import Pages
from bob.console.visit import LARGEST_ID, Id, Visit, Visitor, Words, status_of
from bob.errors import BobError, InvalidInput, Refused
from bob.features.files import service
from bob.features.forget import console as forget_console
from bob.features.notes import console as notes_console
from bob.features.notes import editor, oversight
from bob.features.notes import service as notes
from bob.memory import captions, paths, policy
from bob.memory.documents import formats
from bob.text import counted

pages = Pages()
pages.link("Files", "/files", 14, "M4 6h6l2 2.5h8V19H4z")
FILES_A_PAGE = 50
PASSAGES_A_PAGE = 40
MOST_AT_ONCE = 50

Count = Annotated[int, Query(ge=0, le=10**6)]
Asked = Annotated[Sequence[Annotated[int, Field(ge=0, le=LARGEST_ID)]], Query(max_length=MOST_AT_ONCE)]

router = pages.router("/files")


@router.get("")
async def browse(visit: Visit, folder: Words = "", q: Words = "", skip: Count = 0, ask: Asked = ()) -> Response:
    return await _folder_page(visit, folder, q.strip(), skip, asked=ask)


@router.post("")
async def upload(visit: Visit) -> Response:
    """Save the uploaded files. One file that is refused does not hold up the others."""
    (scope, wider), folder = policy.read_choice(visit.text("place")), visit.text("folder")
    editor.check_place(visit.viewer, scope)
    chosen = [one for one in visit.form.getlist("file") if isinstance(one, UploadFile) and one.filename]
    if not 0 < len(chosen) <= MOST_AT_ONCE:
        raise InvalidInput(f"Choose between 1 and {MOST_AT_ONCE} files, then upload again.")
    folder = paths.checked_folder(folder)
    outcomes: list[str] = []
    renamed: list[int] = []
    refusals: list[BobError] = []
    for one in chosen:
        try:
            path, content = paths.join_path(folder, one.filename or ""), await one.read()
            saved = await service.add(
                visit.services.db, visit.viewer.actor, scope, path, content, wider=wider, readers=visit.services.readers
            )
            outcomes.append(saved.outcome)
            renamed += [saved.item.id] if saved.item.title != paths.checked_path(path) else []
        except (Refused, InvalidInput) as refusal:
            refusals.append(refusal)
    await visit.form.close()
    await visit.services.search.take_in(scope)
    if refusals:
        return await _folder_page(visit, folder, refusals=refusals, done=_uploaded(outcomes), asked=renamed)
    return visit.go(_folder_address(folder, renamed), _uploaded(outcomes))


@router.get("/{file_id}")
async def show(visit: Visit, file_id: Id, skip: Count = 0, page: Count = 0) -> Response:
    return await _file_page(visit, file_id, skip, page)


@router.get("/{file_id}/download")
async def download(visit: Visit, file_id: Id) -> Response:
    """Send the file as a download, never with its own type, so that a browser saves it whatever is inside."""
    item, content = await service.download(visit.services, visit.viewer, file_id)
    disposition = f"attachment; filename*=UTF-8''{quote(paths.name_of(item.title), safe='')}"
    return Response(content, media_type="application/octet-stream", headers={"Content-Disposition": disposition})


@router.post("/{file_id}/move")
async def move(visit: Visit, file_id: Id) -> Response:
    scope, wider = policy.read_choice(visit.text("place"))
    editor.check_place(visit.viewer, scope)
    item, version = await service.get(visit.services, visit.viewer, file_id), notes_console.confirmed(visit)
    try:
        path = paths.join_path(visit.text("folder"), visit.text("name"))
        if question := await notes_console.before_move(visit, item, f"/files/{file_id}"):
            return question
        item = await notes.move_file(
            visit.services, visit.viewer, file_id, scope=scope, wider=wider, path=path, version=version
        )
    except (Refused, InvalidInput) as refusal:
        return await _file_page(visit, file_id, refusal=refusal)
    return visit.go(f"/files/{file_id}", f"Saved. That file is {captions.audience_phrase(item)}.")


@router.post("/{file_id}/lock")
async def lock(visit: Visit, file_id: Id) -> Response:
    locked = bool(visit.text("locked"))
    await notes.set_lock(visit.services, visit.viewer, file_id, locked=locked)
    return visit.go(f"/files/{file_id}", "Locked." if locked else "Unlocked.")


@router.post("/{file_id}/delete")
async def delete(visit: Visit, file_id: Id) -> Response:
    item = await service.get(visit.services, visit.viewer, file_id)
    return await forget_console.delete(
        visit, file_id, visit.number("version"), _folder_address(paths.folder_of(item.title))
    )


@router.post("/{file_id}/replace")
async def replace(visit: Visit, file_id: Id) -> Response:
    """Answer the question about one pair of files with the same name, and go on to the other pairs."""
    item, done = await service.get(visit.services, visit.viewer, file_id), "Kept both."
    if visit.text("then") == "replace":
        await service.replace_with(visit.services, visit.viewer, file_id, visit.number("with"), visit.number("version"))
        done = "Replaced. You can restore the earlier version on the file's page."
    return visit.go(_folder_address(paths.folder_of(item.title), visit.numbers("ask")), done)


@router.post("/{file_id}/restore")
async def restore(visit: Visit, file_id: Id) -> Response:
    await notes.restore_file(visit.services, visit.viewer, file_id, visit.number("number"), visit.number("version"))
    return visit.go(f"/files/{file_id}", "Restored.")


async def _folder_page(
    visit: Visitor,
    path: str,
    words: str = "",
    skip: int = 0,
    refusals: list[BobError] | None = None,
    done: str = "",
    asked: Sequence[int] = (),
) -> Response:
    services, viewer = visit.services, visit.viewer
    folder = await service.folder(services, viewer, path, skip, FILES_A_PAGE)
    channels = await oversight.channels(services, viewer)
    hits, remark = await service.search(services, viewer, words) if words else ([], "")
    return await visit.page(
        "files.html",
        status_of(refusals[0]) if refusals else 200,
        folder=folder,
        words=words,
        hits=hits,
        remark=remark,
        following=skip + FILES_A_PAGE if folder.total > skip + FILES_A_PAGE and not words else None,
        is_on=await service.are_switched_on(services),
        channels=channels,
        places=({} if _usual_place(folder) is not None else {"": "Choose…"}) | render.place_choices(viewer, channels),
        chosen=visit.text("place") or _usual_place(folder) or "",
        refusals=refusals or [],
        done=done,
        namesakes=await service.namesakes(services, viewer, asked),
        question=service.question,
        folder_address=_folder_address,
    )


async def _file_page(
    visit: Visitor, file_id: int, skip: int = 0, page: int = 0, refusal: BobError | None = None
) -> Response:
    item, pieces, total = await service.preview(visit.services, visit.viewer, file_id, skip, PASSAGES_A_PAGE, page)
    channels = await oversight.channels(visit.services, visit.viewer)
    return await visit.page(
        "file.html",
        file=item,
        earlier=await service.earlier_versions(visit.services, visit.viewer, item),
        pages=[(number, [one.text for one in group]) for number, group in groupby(pieces, lambda one: one.page)],
        following=skip + PASSAGES_A_PAGE if total > skip + PASSAGES_A_PAGE else None,
        has_pages=formats.kind_of(item.title) in ("PDF", "PowerPoint"),
        from_page=page,
        typed_name=visit.text("name") if refusal else paths.name_of(item.title),
        typed_folder=visit.text("folder") if refusal else paths.folder_of(item.title),
        channels=channels,
        places=render.place_choices(visit.viewer, channels),
        chosen=visit.text("place") or policy.choice_of(item),
        refusal=refusal,
        folder_address=_folder_address,
    )


def _usual_place(folder: service.Folder) -> str | None:
    """Return whom a folder's files are for, or None if they differ and the person has to choose."""
    if not folder.path or not (folder.files or folder.folders):
        return ""
    used = {policy.choice_of(file) for file in folder.files}
    return used.pop() if len(used) == 1 else None


def _uploaded(outcomes: list[str]) -> str:
    phrases = {"created": "Saved {}.", "reinforced": "Already had {}."}
    return " ".join(
        phrase.format(counted(outcomes.count(name), "file")) for name, phrase in phrases.items() if name in outcomes
    )


def _folder_address(folder: str, asked: Sequence[int] = ()) -> str:
    query = urlencode({"folder": [folder] if folder else [], "ask": asked}, doseq=True)
    return f"/files?{query}".rstrip("?")
