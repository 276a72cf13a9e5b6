"""`AGENTS.md`: the system note that goes with every job for members. It exists from an admin's first save on."""

from sqlalchemy import literal_column
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.memory import editing, reading, writing
from bob.memory.drafts import Draft
from bob.workspace import scopes
from bob.workspace.audience import Actor, Audience

TITLE = "AGENTS.md"
EMPTY = "No instructions."
"""A note cannot be blank, and this one cannot be deleted."""

# A partial index is used only if the query spells its condition out.
_IS_SYSTEM = col(Item.origin) == literal_column("'system'")
_IN_USE = select(Item).filter_by(scope=scopes.WORKSPACE, kind="note", status="active", title=TITLE).where(_IS_SYSTEM)
_THE_NOTE = reading.Gated[Item](_IN_USE.where)


async def get(session: Session, audience: Audience) -> Item | None:
    return next(iter(await _THE_NOTE.all(session, audience)), None)


def text_of(note: Item | None) -> str:
    return note.text if note and note.text != EMPTY else ""


async def save(session: Session, actor: Actor, text: str, *, version: int) -> Item:
    """`version` is the one that was opened, or zero if there was none."""
    text = text.strip() or EMPTY
    if note := await get(session, Audience.of_scopes([scopes.WORKSPACE])):
        await editing.edit(session, actor, note, text, version=version)
        return note
    draft = Draft(scope=scopes.WORKSPACE, text=text, origin="system", title=TITLE)
    return (await writing.save(session, actor, draft)).item
