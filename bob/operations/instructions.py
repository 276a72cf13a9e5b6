"""Reading and changing `AGENTS.md`."""

from dataclasses import dataclass

from bob.db.tables.memory import Item
from bob.errors import NotAllowed
from bob.memory import instructions
from bob.services import Services
from bob.workspace.audience import Viewer


@dataclass(frozen=True)
class Instructions:
    note: Item | None

    @property
    def text(self) -> str:
        return instructions.text_of(self.note)

    @property
    def version(self) -> int:
        return self.note.version if self.note else 0


async def read(services: Services, viewer: Viewer) -> Instructions:
    if viewer.actor.is_outsider:
        raise NotAllowed("My instructions are for full members of the workspace.")
    async with services.db.read() as session:
        return Instructions(await instructions.get(session, viewer.reach))


async def save(services: Services, viewer: Viewer, text: str, *, version: int) -> None:
    async with services.db.write() as session:
        await instructions.save(session, viewer.actor, text, version=version)
