"""`AGENTS.md`. It has no autosave, as each save goes with the very next job."""

from fastapi import APIRouter, Response

from bob.console.navigation import Entry
from bob.console.visit import Visit, Visitor, status_of
from bob.errors import EditConflict, Refused
from bob.memory import drafts
from bob.operations import instructions

ENTRY = Entry(
    "Instructions", "/instructions", 15, "M9 4h6v3H9zM9 5.5H6V21h12V5.5h-3M9.5 12h5M9.5 16h5", for_members=True
)

router = APIRouter(prefix="/instructions")


@router.get("")
async def show(visit: Visit) -> Response:
    return await _page(visit)


@router.post("")
async def save(visit: Visit) -> Response:
    try:
        await instructions.save(visit.services, visit.viewer, visit.text("text"), version=visit.number("version"))
    except Refused as refusal:
        return await _page(visit, refusal)
    return visit.go("/instructions", "Saved. That holds from the next request on.")


async def _page(visit: Visitor, refusal: Refused | None = None) -> Response:
    current = await instructions.read(visit.services, visit.viewer)
    return await visit.page(
        "instructions.html",
        status_of(refusal) if refusal else 200,
        current=current,
        text=visit.text("text") if refusal else current.text,
        refusal=refusal,
        has_changed=isinstance(refusal, EditConflict),
        longest=drafts.SYSTEM_NOTE_LENGTH,
    )
