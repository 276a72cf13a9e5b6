"""A person's profile and answer style. Both are private notes, so all that holds for notes holds for them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.errors import Forgotten, HoldsSecret, Refused
from bob.features.agents.service import Caller
from bob.features.teammates.service import FieldRefused
from bob.language import intents, style
from bob.memory import delete, drafts, edit, journal, read, write
from bob.memory.drafts import Draft
from bob.services import Services
from bob.workspace import scopes
from bob.workspace.audience import Actor, Audience, Viewer

ANSWER_LENGTH = 300
QUESTIONS = {
    "name": ("What shall I call you?", "Call me: "),
    "role": ("What do you do here?", "My role: "),
    "focus": ("What are you working on?", "I am working on: "),
    "hours": ("When do you usually work?", "My working hours: "),
}
"""Each with the words that its note begins with."""
STYLES = {
    "length": ("How long should my answers be?", ("short", "detailed")),
    "form": ("Bullets or prose?", ("bullets", "prose")),
    "tone": ("In which tone?", ("formal", "casual")),
    "language": ("In which language?", style.LANGUAGES),
}
FIRST_MEETING = ("role", "focus", "hours", "length", "form", "language")


@dataclass(frozen=True)
class About:
    values: dict[str, str]
    """By the names in `QUESTIONS` and `STYLES`. The style is the one in force, whichever note set it."""
    others: list[Item]
    """Their other preferences."""


async def about(services: Services, viewer: Viewer) -> About:
    async with services.db.read() as session:
        return await _about(session, viewer.person.id)


async def save(services: Services, viewer: Viewer, entered: Mapping[str, str]) -> str:
    """Save the entered fields and leave the others. Return, in words, the style that another note still asks for."""
    async with services.db.write() as session:
        shown = (await _about(session, viewer.person.id)).values
        wanted = shown | {name: " ".join(value.split()) for name, value in entered.items()}
        notes = await read.profile_answers(session, viewer.person.id)
        for name in (name for name in wanted if wanted[name] != shown[name]):
            try:
                await _set(session, viewer, name, notes.get(name), _statement(name, wanted[name]))
            except Refused as refusal:
                raise FieldRefused(name, str(refusal)) from None
        await session.flush()
        now = (await _about(session, viewer.person.id)).values
    return style.describe({name: now[name] for name in STYLES if now[name] != wanted[name]})


async def take_portrait(caller: Caller, collector: str, facts: Sequence[str]) -> int:
    """Propose a collector's facts, drop earlier ones that no longer hold, and return how many new proposals wait."""
    person = caller.person
    actor, proposed = Actor.of(person, kind="agent"), 0
    async with caller.services.db.write() as session:
        earlier = await read.from_collector(session, Audience.of_person(person).through(None), person.id, collector)
        holding = set(map(drafts.digest, facts))
        await delete.remove(session, [n.id for n in earlier if n.status == "proposed" and n.digest not in holding])
        batch = [
            Draft(
                scope=scopes.private(person.id),
                text=text,
                origin="reported",
                author_name=f"bob portrait ({collector})",
                said=read.collector_source(person.id, collector, text),
            )
            for text in facts
        ]
        for result in await write.save_many(session, actor, batch):
            if isinstance(result, write.Saved):
                proposed += result.outcome == "proposed"
            elif not isinstance(result, Forgotten | HoldsSecret):
                raise result
    return proposed


async def kept_from_portrait(caller: Caller, collector: str) -> dict[int, str]:
    """Return, by id, the notes that the person kept and that revoking this collector would delete."""
    viewer = await caller.services.directory.viewer(caller.person.id)
    async with caller.services.db.read() as session:
        given = await read.from_collector(session, viewer.reach, viewer.person.id, collector)
    return {note.id: note.text for note in given if note.status != "proposed" and not note.locked}


async def revoke_portrait(caller: Caller, collector: str, shown: Collection[int] | None = None) -> tuple[int, int]:
    """Delete its proposals, and the kept notes that were `shown`. Returns how many went, and how many are locked."""
    viewer = await caller.services.directory.viewer(caller.person.id)
    async with caller.services.db.write() as session:
        given = await read.from_collector(session, viewer.reach, viewer.person.id, collector)
        going = [note for note in given if not note.locked]
        going = [note for note in going if note.status == "proposed" or shown is None or note.id in shown]
        for note in going:
            journal.log(session, "deleted", viewer.actor, note, reason="its collector was revoked")
        await session.flush()
        # Without tombstones, so that the person can grant it again.
        await delete.remove(session, [note.id for note in going])
    return len(going), sum(note.locked for note in given)


async def _about(session: Session, person_id: str) -> About:
    notes = await read.profile_answers(session, person_id)
    preferences = await read.preferences(session, Audience.of_scopes([scopes.private(person_id)]))
    values = {name: notes[name].text.removeprefix(QUESTIONS[name][1]) if name in notes else "" for name in QUESTIONS}
    values |= dict.fromkeys(STYLES, "")
    for note in reversed(preferences):
        values |= intents.answer_style(note.text)
    return About(values, [note for note in preferences if note not in notes.values()])


def _statement(name: str, value: str) -> str:
    if not value:
        return ""
    if name in QUESTIONS:
        return QUESTIONS[name][1] + value
    if value not in STYLES[name][1]:
        raise Refused("Choose one from the list.")
    return f"I prefer {style.describe({name: value})}."


async def _set(session: Session, viewer: Viewer, name: str, note: Item | None, text: str) -> None:
    # The newest preference wins, so a style is saved anew even where its old note said the same.
    if note and text and name in QUESTIONS:
        await edit.edit(session, viewer.actor, note, text, version=note.version)
        return
    if note:
        await delete.delete_items(session, viewer.actor, [note])
    if text:
        scope = scopes.private(viewer.person.id)
        await write.save(
            session, viewer.actor, Draft(scope=scope, text=text, category="preference", ref=read.PROFILE_REF + name)
        )
