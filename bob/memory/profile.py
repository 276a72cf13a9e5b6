"""Finds the notes that make up a person's profile, and those that their own computer sent."""

from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Item, Source
from bob.memory import drafts, reading
from bob.memory.drafts import Said
from bob.workspace import scopes
from bob.workspace.audience import Audience

REF = "profile:"


async def answers(session: Session, person_id: str) -> dict[str, Item]:
    """By the question's name."""
    own = reading.items(Audience.of_scopes([scopes.private(person_id)])).where(col(Item.ref).startswith(REF))
    return {str(note.ref).removeprefix(REF): note for note in await session.exec(own.order_by(col(Item.id)))}


def collected(person_id: str, collector: str, text: str = "") -> Said:
    """The same fact has the same source each time, so one that the person deleted does not come back."""
    return Said(f"command:{person_id}", f"portrait:{collector}:{text and drafts.digest(text)}")


async def given_by(session: Session, audience: Audience, person_id: str, collector: str) -> list[Item]:
    start = collected(person_id, collector)
    given = select(Source.item_id).where(Source.channel_id == start.channel_id, col(Source.ts).startswith(start.ts))
    query = select(Item).where(col(Item.id).in_(given), Item.origin == "reported", reading.visible(audience))
    return list(await session.exec(query))
