"""Adding, changing and finding teammates."""

import asyncio
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import delete, update
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.teammates import EarlierText, Seat, Teammate
from bob.db.tables.workspace import Person
from bob.errors import EditConflict, ModelUnavailable, NotAllowed, NotFound, Refused
from bob.features.agents.service import Caller
from bob.llm import UnreadableOutput
from bob.memory import drafts, lists, read
from bob.recall.search import Query
from bob.services import Services
from bob.text import shortened
from bob.work import scrubbing
from bob.workspace import activity, earlier_texts, settings, teammates, usage
from bob.workspace.activity import Event
from bob.workspace.audience import Viewer
from bob.workspace.earlier_texts import Replaced

MOST_TEAMMATES = 50
NAME_LENGTH = 30
BRIEF_LENGTH = 8000
DESCRIPTION_LENGTH = 1900
FIELDS = ("name", "icon", "brief", "model", "memory_budget", "learning")
BUDGETS = {"0": "As the workspace"} | {str(size): f"{size:,} characters" for size in (2000, 4000, 8000, 16000)}
LEARNING = {"auto": "As the workspace", "ask": "Ask before keeping anything", "off": "Only when told to remember"}

Seating = Literal["away", "present", "default"]

_DRAFTING = """\
Draft an AI teammate for a company's Slack from the description. Answer with one JSON object and nothing else:
{"name": "one short word that is not a person's name", "icon": "the name of a Slack emoji, such as mag", \
"brief": "under 200 words, addressed to the teammate: first its role in one sentence, then how it works"}"""


class FieldRefused(Refused):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Sketch(BaseModel):
    name: str
    icon: str = ""
    brief: str


@dataclass(frozen=True)
class Card:
    teammate: Teammate
    last_reply: Item | None
    seating: Seating
    """In the channel that the viewer is acting in."""
    may_change: bool


async def find(services: Services, viewer: Viewer, words: str = "") -> list[Card]:
    """Find teammates by name, brief and the last reply that this person may see. Archived ones come last."""
    check_member(viewer.person)
    async with services.db.read() as session:
        cards = [await _card(session, viewer, one) for one in await teammates.everyone(session, archived_too=True)]

    def matches(card: Card) -> bool:
        text = f"{card.teammate.name} {card.teammate.brief} {card.last_reply.text if card.last_reply else ''}"
        return all(word in text.casefold() for word in words.casefold().split())

    return sorted(filter(matches, cards), key=lambda card: card.teammate.archived)


async def card(services: Services, viewer: Viewer, teammate_id: int) -> Card:
    async with services.db.read() as session:
        return await _card(session, viewer, await _get(session, viewer, teammate_id))


def as_entered(teammate: Teammate) -> dict[str, str]:
    return {name: str(getattr(teammate, name) or "") for name in FIELDS} | {
        "memory_budget": str(teammate.memory_budget or 0)
    }


async def create(services: Services, viewer: Viewer, entered: Mapping[str, Any]) -> Teammate:
    check_member(viewer.person)
    teammate = Teammate(**_checked(entered), created_by=viewer.person.id)
    async with services.db.write() as session:
        await _check_place_for(session, teammate)
        session.add(teammate)
        await session.flush()
        record(session, viewer, teammate, "added")
    return teammate


async def edit(
    services: Services, viewer: Viewer, teammate_id: int, entered: Mapping[str, Any], version: int
) -> int | None:
    """Save the form. If that replaced the brief, return the id of the earlier one."""
    async with services.db.write() as session:
        teammate = await changeable(session, viewer, teammate_id)
        if version != teammate.version:
            raise EditConflict("Someone changed this teammate while you were editing. Copy your text and reopen it.")
        old_name, values = teammate.name, _checked(entered)
        earlier_id = await _replace_brief(session, viewer, teammate, values["brief"])
        teammate.sqlmodel_update(values | {"version": version + 1})
        if teammate.name != old_name:
            await _check_place_for(session, teammate)
        record(session, viewer, teammate, "brief replaced" if earlier_id else "edited")
        await scrubbing.request(session)
    return earlier_id


async def earlier_briefs(services: Services, viewer: Viewer, teammate_id: int) -> list[Replaced]:
    async with services.db.read() as session:
        return await earlier_texts.history(session, (await _get(session, viewer, teammate_id)).id)


async def restore_brief(services: Services, viewer: Viewer, earlier_id: int) -> int:
    """Bring an earlier brief back, and return its teammate's id. The present one is kept in turn."""
    async with services.db.write() as session:
        earlier = await earlier_texts.get(session, earlier_id)
        teammate = await changeable(session, viewer, earlier.teammate_id or 0)
        if teammate.brief != earlier.text:
            await _replace_brief(session, viewer, teammate, earlier.text)
            teammate.version += 1
            record(session, viewer, teammate, "brief restored")
    return teammate.id


async def _replace_brief(session: Session, viewer: Viewer, teammate: Teammate, brief: str) -> int | None:
    earlier = EarlierText(teammate_id=teammate.id, text=teammate.brief, replaced_by=viewer.person.id)
    if brief != teammate.brief:
        await earlier_texts.keep(session, earlier)
        teammate.brief = brief
    return earlier.id


async def archive(services: Services, viewer: Viewer, teammate_id: int, *, archived: bool) -> None:
    """Archive or restore a teammate. Its items stay. Bob takes over its threads and channels until it is restored."""
    async with services.db.write() as session:
        teammate = await changeable(session, viewer, teammate_id)
        teammate.archived = archived
        if not archived:
            await _check_place_for(session, teammate)
        record(session, viewer, teammate, "archived" if archived else "restored")


async def seat(services: Services, viewer: Viewer, teammate_id: int, seating: Seating) -> None:
    if viewer.room is None:
        raise NotAllowed("That only works in a channel that we are both in. Try it there.")
    here = col(Seat.channel_id) == viewer.room.id
    async with services.db.write() as session:
        teammate = await _get(session, viewer, teammate_id)
        await session.exec(delete(Seat).where(here, col(Seat.teammate_id) == teammate.id))
        if seating == "default":
            await session.exec(update(Seat).where(here).values(is_default=False))
        if seating != "away":
            session.add(Seat(channel_id=viewer.room.id, teammate_id=teammate.id, is_default=seating == "default"))
        detail = f"teammate {teammate.id}: {seating}"
        activity.record(session, Event.CHANNEL_CHANGED, viewer.person.id, viewer.room.id, detail)


def check_description(viewer: Viewer, description: str) -> None:
    check_member(viewer.person)
    if not 0 < len(description.strip()) <= DESCRIPTION_LENGTH:
        raise Refused(f"Say what the teammate should do, in up to {DESCRIPTION_LENGTH:,} characters.")
    drafts.refuse_secret(description)


async def sketch(services: Services, viewer: Viewer, description: str) -> dict[str, str]:
    """Have the model fill in the form for a teammate. Nothing is stored until a person has read and saved it."""
    check_description(viewer, description)
    async with services.db.read() as session:
        if await usage.is_budget_spent(session, await settings.load(session)):
            raise ModelUnavailable("This month's token budget is used up.")
    try:
        answer = await services.model.structured(_DRAFTING, description, Sketch)
        tokens, drafted = answer.tokens, answer.value
    except UnreadableOutput as error:
        tokens, drafted = error.tokens, Sketch(name="", brief=description)
    async with services.db.write() as session:
        usage.record(session, "job", viewer.person.id, tokens.input, tokens.output)
    return {
        "name": drafted.name[:NAME_LENGTH],
        "icon": drafted.icon[:NAME_LENGTH],
        "brief": drafted.brief[:BRIEF_LENGTH],
    }


async def own_items(services: Services, viewer: Viewer, teammate_id: int, offset: int, limit: int) -> list[Item]:
    async with services.db.read() as session:
        return await lists.owned_by_teammate(
            session, viewer.here, (await _get(session, viewer, teammate_id)).id, offset, limit
        )


async def shared_items(services: Services, viewer: Viewer, words: str) -> list[Item]:
    """List the items that could be given to a teammate."""
    hits = await services.search.find(viewer.here.through(0), Query(words, kinds=("note", "skill", "file"), limit=10))
    return [*{hit.item.id: hit.item for hit in hits if lists.may_belong_to_teammate(hit.item)}.values()]


async def give(services: Services, viewer: Viewer, item_id: int, teammate_id: int) -> None:
    check_member(viewer.person)
    async with services.db.write() as session:
        if teammate_id:
            await _get(session, viewer, teammate_id)
        await lists.give_to_teammate(session, viewer.actor, await read.get(session, viewer.reach, item_id), teammate_id)


async def named(caller: Caller, name: str) -> Teammate:
    check_member(caller.person)
    async with caller.services.db.read() as session:
        team = await teammates.everyone(session)
    if found := teammates.named(name, team):
        return found
    others = f"Choose one of {shortened(', '.join(one.name for one in team), 800)}." if team else ""
    raise NotFound(f"No teammate has that name. {others or 'Add one with /bob teammates in Slack.'}")


def _checked(entered: Mapping[str, Any]) -> dict[str, Any]:
    typed = {name: str(entered.get(name) or "").replace("\r\n", "\n").strip() for name in FIELDS}
    name, icon = " ".join(unicodedata.normalize("NFKC", typed["name"]).split()), typed["icon"].strip(":").lower()
    budget, learning = typed["memory_budget"] or "0", typed["learning"] or "auto"
    scripts = {unicodedata.name(letter, "").partition(" ")[0] for letter in name}
    checks = [
        (
            "name",
            len(name) <= NAME_LENGTH and name[:1].isalpha() and all(c.isalnum() or c in " -" for c in name),
            f"Give it a name of up to {NAME_LENGTH} letters, digits, spaces and hyphens that starts with a letter.",
        ),
        # A Cyrillic letter among Latin ones would pass for a colleague's name.
        ("name", len(scripts & {"LATIN", "CYRILLIC", "GREEK"}) < 2, "Write the name in one alphabet."),
        ("icon", re.fullmatch(r"[a-z0-9_+'-]{0,60}", icon), "Give the name of a Slack emoji, such as mag."),
        ("brief", 0 < len(typed["brief"]) <= BRIEF_LENGTH, f"Write a brief of up to {BRIEF_LENGTH:,} characters."),
        ("model", re.fullmatch(r"[\w./:@-]{0,100}", typed["model"]), "Give a model's name, or leave it empty."),
        ("memory_budget", budget in BUDGETS, "Choose a budget from the list."),
        ("learning", learning in LEARNING, "Choose a learning mode from the list."),
    ]
    for field, holds, problem in checks:
        if not holds:
            raise FieldRefused(field, problem)
    for field in ("name", "icon", "brief", "model"):
        try:
            typed[field] = typed[field] and drafts.checked_text("note", typed[field], "system")
        except Refused as refusal:
            raise FieldRefused(field, str(refusal)) from None
    return typed | {"name": name, "icon": icon, "memory_budget": int(budget) or None, "learning": learning}


async def _check_place_for(session: Session, teammate: Teammate) -> None:
    others = [one for one in await teammates.everyone(session, archived_too=True) if one.id != teammate.id]
    if teammates.named(teammate.name, [teammates.BOB, *others]):
        raise FieldRefused("name", "Another teammate has that name, perhaps an archived one. Choose another.")
    if await asyncio.to_thread(_is_among, teammate.name, (await session.exec(select(Person.name))).all()):
        raise FieldRefused("name", "Someone in this workspace has that name. Choose one that nobody could mistake.")
    if sum(not one.archived for one in others) >= MOST_TEAMMATES:
        raise FieldRefused("name", f"There are {MOST_TEAMMATES} teammates already. Archive one first.")


def _is_among(name: str, people: Sequence[str]) -> bool:
    """Return whether one of these people has this name, or this first name."""
    called = (one for person in people for one in (person, *re.split(r"[\s.]", person)[:1]))
    return teammates.folded(name) in {"slackbot", *map(teammates.folded, called)}


async def _card(session: Session, viewer: Viewer, teammate: Teammate) -> Card:
    found = await session.get(Seat, (viewer.room.id, teammate.id)) if viewer.room else None
    seating: Seating = "away" if found is None else "default" if found.is_default else "present"
    last_reply = await lists.last_reply(session, viewer.reach, teammate.id)
    return Card(teammate, last_reply, seating, _may_change(viewer, teammate))


async def _get(session: Session, viewer: Viewer, teammate_id: int) -> Teammate:
    check_member(viewer.person)
    if teammate := await session.get(Teammate, teammate_id):
        return teammate
    raise NotFound("There is no such teammate. Open /bob teammates for the current list.")


async def changeable(session: Session, viewer: Viewer, teammate_id: int) -> Teammate:
    teammate = await _get(session, viewer, teammate_id)
    if not _may_change(viewer, teammate):
        raise NotAllowed("Only the person who added a teammate, or an admin, can change it. Ask one of them.")
    return teammate


def _may_change(viewer: Viewer, teammate: Teammate) -> bool:
    """Return whether the person may change the teammate.

    A brief steers answers that draw on other people's private notes, so not everyone may rewrite it.
    """
    return viewer.actor.is_admin or teammate.created_by == viewer.person.id


def check_member(person: Person) -> None:
    if person.is_outsider or person.is_deactivated:
        raise NotAllowed("Teammates are for full members of the workspace. You can still ask me.")


def record(session: Session, viewer: Viewer, teammate: Teammate, what: str) -> None:
    activity.record(session, Event.TEAMMATE_CHANGED, viewer.person.id, detail=f"teammate {teammate.id}: {what}")
