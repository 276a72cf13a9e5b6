"""Deleting a teammate: a preview, and then exactly what it showed."""

from dataclasses import dataclass

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.teammates import Teammate
from bob.errors import EditConflict, NotAllowed
from bob.features.teammates import service
from bob.memory import delete, drafts, lists
from bob.services import Services
from bob.text import counted
from bob.work import scrubbing
from bob.workspace.audience import Viewer

MOST_LISTED = 100
MOST_OF_OTHERS = 10
"""Deleting more of other people's items at once takes an admin, as forgetting them does."""


@dataclass(frozen=True)
class Preview:
    teammate: Teammate
    own: list[Item]
    """Its notes, skills and files that the viewer can see and that are not locked."""
    may_delete_own: bool

    @property
    def goes(self) -> str:
        return f"{self.teammate.name}'s name, briefs and settings go for good, and so does its place in any channel."

    @property
    def stays(self) -> str:
        return (
            "Anything else of its own stays for the same readers, and every teammate then uses it: what is locked, "
            "what you can't see, and what is not listed here. One that repeats a shared note, or has the name of a "
            "shared skill or file, is retired and can be restored. Its replies in Slack stay."
        )

    @property
    def stamp(self) -> str:
        """Return a value that changes with all that the preview shows."""
        return drafts.fingerprint(repr((self.teammate.version, [(one.id, one.version) for one in self.own])))


async def preview(services: Services, viewer: Viewer, teammate_id: int) -> Preview:
    async with services.db.read() as session:
        return await _preview(session, viewer, teammate_id)


async def confirm(services: Services, viewer: Viewer, teammate_id: int, stamp: str, *, own_too: bool) -> str:
    """Delete the teammate, and with `own_too` the items that the preview listed. Returns what to tell the person."""
    async with services.db.write() as session:
        shown = await _preview(session, viewer, teammate_id)
        if stamp != shown.stamp:
            raise EditConflict(
                "That teammate or its items changed since the preview, so I deleted nothing. Look again."
            )
        if own_too and not shown.may_delete_own:
            raise NotAllowed(f"More than {MOST_OF_OTHERS} of those are other people's. Keep them, or ask an admin.")
        if own_too:
            await delete.delete_items(session, viewer.actor, shown.own)
        await lists.share_teammates_items(session, viewer.actor, teammate_id)
        service.record(session, viewer, shown.teammate, "deleted")
        await session.delete(shown.teammate)
        await scrubbing.request(session)
    if not shown.own:
        return "The teammate is deleted."
    items = counted(len(shown.own), "item")
    return f"The teammate is deleted, with its {items}." if own_too else f"The teammate is deleted. I kept its {items}."


async def _preview(session: Session, viewer: Viewer, teammate_id: int) -> Preview:
    teammate = await service.changeable(session, viewer, teammate_id)
    found = await lists.owned_by_teammate(session, viewer.here.through(None), teammate.id, 0, MOST_LISTED)
    own = [item for item in found if not item.locked]
    of_others = sum(item.author_id != viewer.person.id for item in own)
    return Preview(teammate, own, viewer.actor.is_admin or of_others <= MOST_OF_OTHERS)
