"""Reports and changes how Bob treats a person or a channel."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from bob import clock
from bob.db.tables.lookaround import Unasked
from bob.db.tables.memory import Item
from bob.db.tables.workspace import Channel, Mode, Person
from bob.errors import NotAllowed
from bob.features.guidance import service as guidance
from bob.features.lookaround import rules as lookaround_rules
from bob.features.review import service as review
from bob.features.schedules import service as schedules
from bob.learning import eligibility, exam
from bob.memory import read
from bob.ports import ts_of
from bob.services import Services
from bob.text import counted
from bob.workspace import activity, history_channels, scopes, settings, usage
from bob.workspace.activity import Event
from bob.workspace.audience import Audience, Room, Viewer
from bob.workspace.settings import Settings


async def set_mode(services: Services, viewer: Viewer, mode: Mode) -> None:
    """Set the person's mode.

    A change of mode also starts the DM afresh, so that what was said in one mode is not read in another.
    """
    if mode != viewer.person.mode:
        now = ts_of(clock.now())
        await _change_person(services, viewer, mode=mode, mode_from=now, fresh_from=now)


async def start_afresh(services: Services, viewer: Viewer) -> None:
    await _change_person(services, viewer, fresh_from=ts_of(clock.now()))


async def keep_notes_in_channel(services: Services, viewer: Viewer, *, keep: bool) -> None:
    await _change_channel(services, viewer, f"keeps its own notes: {keep}", keeps_own_notes=keep)


async def seal(services: Services, viewer: Viewer, *, sealed: bool) -> None:
    if _room(viewer).channel.kind not in ("private", "group"):
        raise NotAllowed("Only a private channel or a group DM can be sealed.")
    await _change_channel(services, viewer, f"sealed: {sealed}", sealed=sealed)


async def trust(services: Services, viewer: Viewer, outsiders: Collection[str]) -> None:
    """Trust these outsiders, and no others. It holds only while every outsider in the channel is among them."""
    if not viewer.actor.is_admin:
        raise NotAllowed("Only an admin can say whether guests are trusted. Ask one to run /bob status here.")
    await _change_channel(services, viewer, f"trusted outsiders: {len(outsiders)}", trusted=sorted(outsiders))


async def _change_person(services: Services, viewer: Viewer, **values: object) -> None:
    async with services.db.write() as session:
        person = await session.get(Person, viewer.person.id) or Person(id=viewer.person.id)
        session.add(person.sqlmodel_update(values))


async def _change_channel(services: Services, viewer: Viewer, detail: str, **values: object) -> None:
    room = _room(viewer)
    if viewer.actor.is_outsider:
        raise NotAllowed("Only full members can change how I work in a channel. Ask one of them.")
    async with services.db.write() as session:
        (await session.get_one(Channel, room.id)).sqlmodel_update(values)
        if values.get("sealed"):
            await history_channels.turn_off(session, room.id)
        activity.record(session, Event.CHANNEL_CHANGED, viewer.person.id, room.id, detail)


def _room(viewer: Viewer) -> Room:
    if viewer.room is None or viewer.room.is_dm:
        raise NotAllowed("That only works in a channel that we are both in. Try it there.")
    return viewer.room


MODES: dict[Mode, str] = {
    "full": "You are in full mode: I use my memory for you, and may add to it.",
    "read-only": "You are in read-only mode: I use my memory for you, and add nothing to it.",
    "off": "Your memory is off: I neither use it for you nor add to it.",
    "incognito": "You are incognito: I use no memory for you, add nothing, and keep no timeline.",
}
BUDGET_SPENT = (
    "This month's token budget is spent, so I quote notes instead of calling the model until the month ends (UTC). "
    "An admin can raise it in /bob settings."
)


async def report(services: Services, viewer: Viewer, history: str) -> dict[str, str]:
    async with services.db.read() as session:
        chosen = await settings.load(session)
        is_unasked = await session.get(Unasked, viewer.person.id) is not None
        model = BUDGET_SPENT if await usage.is_budget_spent(session, chosen) else services.model.health
    taken = await exam.result(services.db, services.model) if services.model.configured else None
    if services.model.configured:
        model += f"\n{exam.describe(services.model, taken)}"
    tools = "" if viewer.actor.is_outsider else _tools_left_out(services)
    may_save = services.model.configured and not (taken and taken.fault)
    return {
        "Who can see what here": _visibility(viewer),
        "Your mode": MODES[viewer.person.mode],
        "What I may learn from": _learning(viewer, chosen, may_save=may_save),
        "What I do unasked": f"{_listening(viewer, chosen)} {_looking(viewer, chosen, is_unasked=is_unasked)}",
        "What I keep": _keeping(chosen),
        "Channel history": history,
        "Health": f"{model}\n{services.search.health}{tools}",
    }


def _tools_left_out(services: Services) -> str:
    missing = ", ".join(f"{count:,} of {name}" for name, count in services.tools_left_out.items() if count)
    return missing and f"\nI can't use some tools ({missing}), as there are too many or names clash. My log names them."


def _visibility(viewer: Viewer) -> str:
    room = viewer.room
    if room is None or room.is_dm:
        used = (
            "your private notes"
            if viewer.actor.is_outsider
            else "your private notes, the workspace's and your channels'"
        )
        where = "Only you see our DM." if room else "I'm not in this conversation, so I can answer only you."
        return f"{where} I use {used}. What you teach me here is private: not even admins see it."
    if room.has_outsiders and not room.is_trusted:
        used = "Outsiders may read this channel, so I use only its notes that are not staff only."
    else:
        trusted = "An admin trusts the outsiders who are here now. " if room.is_trusted else ""
        used = f"{trusted}I use this channel's notes and the workspace's."
    kept = "for the whole workspace" if room.is_public and not room.channel.keeps_own_notes else "for this channel"
    admins = " It is sealed: admins outside it cannot read its notes." if room.channel.sealed else ""
    return f"{used} Private notes stay out of my answers here. “Remember that …” saves {kept}.{admins}"


def _learning(viewer: Viewer, chosen: Settings, *, may_save: bool) -> str:
    if viewer.person.mode != "full":
        return "Nothing that you say, in your present mode."
    if viewer.actor.is_outsider or chosen.learning == "off" or (viewer.room and viewer.room.channel.sealed):
        return "Only what you ask me to remember."
    how = "I save them, with Undo" if chosen.learning == "auto" and may_save else "I propose them"
    return (
        f"Members' own words in conversations with me. When one goes quiet I pick out lasting facts, and {how}. "
        "Say “don't remember this” to stop that."
    )


def _listening(viewer: Viewer, chosen: Settings) -> str:
    room = viewer.room
    if chosen.listening == "off" or chosen.learning == "off":
        return "I don't listen: I learn only in conversations with me."
    if room is None or room.is_dm:
        where = "the public channels that I am in" if chosen.listening == "all" else "some public channels"
        return f"I listen for lasting facts in {where}, and never in DMs or private channels."
    if eligibility.listens_in(room, chosen):
        return "I listen here: I pick out lasting facts from members' quiet threads, without a mention."
    return "I don't listen here: I learn only in conversations with me."


def _looking(viewer: Viewer, chosen: Settings, *, is_unasked: bool) -> str:
    room = viewer.room
    if not chosen.look_around:
        return "I don't look around for unanswered questions."
    if room and not room.is_dm and not lookaround_rules.is_open_to_looking(room.channel):
        return "I don't look for unanswered questions here."
    where = "here" if room and not room.is_dm else "in my channels"
    you = " You told me never to ask you." if is_unasked else ""
    return f"I look for unanswered questions {where}, and may offer a member help by DM, once a week at most.{you}"


def _keeping(chosen: Settings) -> str:
    days = counted(chosen.retention_days, "day")
    if chosen.store_chats:
        return f"Chats with me, receipts and timelines go after {days}. Notes stay until someone deletes them."
    return f"I store no chats. Receipts and timelines go after {days}. Notes stay until someone deletes them."


NOTES_SHOWN = 3


@dataclass(frozen=True)
class Overview:
    newest_private: list[Item]
    private_count: int
    workspace_count: int
    to_review: int
    """Proposals, disagreements and rules."""
    schedules: list[schedules.Listed]
    looks_around: bool
    is_unasked: bool


async def overview(services: Services, viewer: Viewer) -> Overview:
    def within(scope: str) -> Audience:
        return replace(viewer.here, grants=tuple(grant for grant in viewer.here.grants if grant.scope == scope))

    to_review = (await review.waiting(services, viewer, viewer.reach, 0)).total + await guidance.rules_waiting_for(
        services, viewer
    )
    # Without their channels, the list holds only their own.
    alone = replace(viewer, room=None, actor=replace(viewer.actor, channel_ids=frozenset()))
    own = await schedules.listing(services, alone)
    async with services.db.read() as session:
        newest, private_count = await read.page(session, within(scopes.private(viewer.person.id)), 0, NOTES_SHOWN)
        _, workspace_count = await read.page(session, within(scopes.WORKSPACE), 0, 0)
        looks_around = (await settings.load(session)).look_around and not viewer.actor.is_outsider
        is_unasked = await session.get(Unasked, viewer.person.id) is not None
    return Overview(newest, private_count, workspace_count, to_review, own, looks_around, is_unasked)
