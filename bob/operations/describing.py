"""What describes a note or skill: its title, subject, labels and links."""

from collections.abc import Sequence
from dataclasses import dataclass

from bob.db.tables.memory import Item
from bob.memory import browsing, editing, labels, reading
from bob.memory.labels import Facet
from bob.operations import notes
from bob.operations.notes import Entry
from bob.recall.search import Query
from bob.services import Services
from bob.workspace.audience import Viewer


@dataclass(frozen=True)
class Details:
    title: str
    subject: str
    labels: Sequence[str]
    links: Sequence[int]


async def listing(
    services: Services, viewer: Viewer, facet: Facet, value: str, offset: int, limit: int
) -> tuple[list[Entry], int]:
    async with services.db.read() as session:
        found, total = await labels.page(session, viewer.here, facet, value, offset, limit)
        return await notes.entries(services, session, viewer, found), total


async def link_choices(services: Services, viewer: Viewer, item: Item, each: int) -> tuple[list[Item], list[Item]]:
    """What it links to now, and the nearest notes and skills that it does not."""
    async with services.db.read() as session:
        linked = await browsing.linked(session, viewer.reach, item.id)
    taken = {item.id, *(one.id for one in linked)}
    near: list[Item] = []
    for query in (
        Query(item.text[:1000], (kind,), limit=each + len(taken), cutoff=False) for kind in ("skill", "note")
    ):
        near += [hit.item for hit in await services.search.find(viewer.here, query) if hit.item.id not in taken][:each]
    return linked, near


async def describe(services: Services, viewer: Viewer, item_id: int, details: Details) -> None:
    async with services.db.write() as session:
        item = await reading.get(session, viewer.reach, item_id, notes.IN_USE_OR_PROPOSED)
        await editing.describe(
            session, viewer.actor, item, title=details.title, subject=details.subject, labels=details.labels
        )
        await browsing.set_links(session, viewer.actor, viewer.reach, item, details.links)
