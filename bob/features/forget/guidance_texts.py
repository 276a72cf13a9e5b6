"""Briefs, guidance and the instructions: texts that are never deleted whole, and lose only some sentences."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from zlib import crc32

from bob.db.session import Session
from bob.db.tables.plans import Target
from bob.db.tables.teammates import Teammate
from bob.memory import deleted_words, guidance, topic_search
from bob.work import scrubbing
from bob.workspace import activity, earlier_texts, scopes, settings, teammates
from bob.workspace.activity import Event
from bob.workspace.audience import Actor, Audience, Grant

TARGETS: tuple[Target, ...] = ("brief", "guidance", "instructions", "earlier")
_GUIDANCE = [name for name, about in settings.ABOUT.items() if about.group == "Guidance"]


@dataclass(frozen=True)
class Direction:
    target: Target
    id: int
    name: str
    text: str
    refusal: str = ""
    """Why this person cannot change it."""

    @property
    def checksum(self) -> int:
        return crc32(self.text.encode()) >> 1

    def split(self, goes: Callable[[str], bool]) -> tuple[str, str]:
        """Return the sentences that go, and the text without them."""
        taken, rest = [], ""
        for sentence in deleted_words.sentences(self.text):
            if not goes(sentence):
                rest += sentence
                continue
            taken.append(sentence.strip())
            if sentence.endswith("\n") and not rest.endswith("\n"):
                rest = rest.rstrip() + "\n"
        return " ".join(taken), rest.strip()


async def visible(session: Session, actor: Actor, audience: Audience) -> list[Direction]:
    if Grant(scopes.WORKSPACE) not in audience.grants:
        return []
    is_admin, present = actor.is_admin or actor.kind == "operator", dict[int | str, Direction]()
    for one in await teammates.everyone(session, archived_too=True):
        may_change = is_admin or one.created_by == actor.person_id
        refusal = "" if may_change else "only whoever added the teammate, or an admin, can change it"
        present[one.id] = Direction("brief", one.id, f"The brief of {one.name}", one.brief, refusal)
    if note := await guidance.get_instructions(session, audience):
        refusal = "locked" if note.locked else "" if is_admin else "only an admin can change them"
        present["instructions"] = Direction("instructions", note.id, "The instructions", note.text, refusal)
    chosen = await settings.load(session)
    for number, name in enumerate(_GUIDANCE if is_admin else ()):
        label = f"The guidance “{settings.ABOUT[name].label}”"
        present[name] = Direction("guidance", number, label, getattr(chosen, name))
    found = [*present.values()]
    for old in await earlier_texts.every(session):
        if now := present.get(old.teammate_id or old.setting):
            name = f"An earlier version of t{now.name[1:]}"
            found.append(Direction("earlier", old.id, name, old.text, now.refusal))
    return found


async def rewrite(session: Session, actor: Actor, direction: Direction, text: str) -> None:
    """Give it this text, and keep no copy of the present one."""
    if direction.target == "brief":
        teammate = await session.get_one(Teammate, direction.id)
        teammate.brief, teammate.version = text, teammate.version + 1
        activity.record(session, Event.TEAMMATE_CHANGED, actor.person_id, detail=f"teammate {teammate.id}: edited")
    elif direction.target == "guidance":
        await settings.change(session, actor, {_GUIDANCE[direction.id]: text}, keeps_earlier=False)
    elif direction.target == "earlier":
        earlier = await earlier_texts.get(session, direction.id)
        earlier.text = text
        if not text:
            await session.delete(earlier)
    elif note := await guidance.get_instructions(session, Audience.of_scopes([scopes.WORKSPACE])):
        version = note.version
        # Deleting works in every mode.
        await guidance.save_instructions(session, replace(actor, may_write=True), text, version=version)
        await topic_search.drop_version(session, actor, note, version)
    await scrubbing.request(session)
