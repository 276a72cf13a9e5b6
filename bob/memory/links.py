"""Following the links that people made between notes and skills."""

from collections.abc import Sequence

from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Item, Link
from bob.memory import reading
from bob.workspace.audience import Audience

MOST_FOLLOWED = 20
_REFERENCES = select(Link.from_id, Link.to_id).where(Link.relation == "refers", col(Link.from_id).in_(reading.IDS))


async def targets(session: Session, audience: Audience, ids: Sequence[int]) -> list[Item]:
    """What these items link to and the audience may see, one step away, in the order of the items."""
    links = await session.all(_REFERENCES, ids=ids) if ids else ()
    found = sorted(links, key=lambda link: (ids.index(link[0]), link[1]))
    return (await reading.read(session, audience, [*dict.fromkeys(to_id for _, to_id in found)]))[:MOST_FOLLOWED]
