"""Says in plain words who can see what in a place, what Bob may learn there, and whether he is healthy."""

from bob.db.tables.workspace import Mode
from bob.services import Services
from bob.workspace import settings
from bob.workspace.audience import Viewer
from bob.workspace.settings import Settings

MODES: dict[Mode, str] = {
    "full": "You are in full mode: I use my memory for you, and may add to it.",
    "read-only": "You are in read-only mode: I use my memory for you, and add nothing to it.",
    "off": "Your memory is off: I neither use it for you nor add to it.",
    "incognito": "You are incognito: I use no memory for you, add nothing, and keep no timeline.",
}


async def report(services: Services, viewer: Viewer) -> dict[str, str]:
    async with services.db.read() as session:
        chosen = await settings.load(session)
    return {
        "Who can see what here": _visibility(viewer),
        "Your mode": MODES[viewer.person.mode],
        "What I may learn from": _learning(services, viewer, chosen),
        "Health": f"Model: {services.model.health}\nSearch: {services.search.health}",
    }


def _visibility(viewer: Viewer) -> str:
    room = viewer.room
    if room is None or room.is_dm:
        used = "your private notes" if viewer.actor.is_outsider else "your private notes and the workspace's"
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


def _learning(services: Services, viewer: Viewer, chosen: Settings) -> str:
    asked_only = "Only what you ask me to remember."
    if viewer.person.mode != "full":
        return "Nothing that you say, in your present mode."
    chats = " I keep our chats for a while, to look things up." if chosen.store_chats else ""
    if viewer.actor.is_outsider or chosen.learning == "off" or (viewer.room and viewer.room.channel.sealed):
        return asked_only + chats
    how = "I save them, with Undo" if chosen.learning == "auto" and services.model.configured else "I propose them"
    return (
        f"Members' own words in conversations with me. When one goes quiet I pick out lasting facts, and {how}. "
        f"Say “don't remember this” to stop that.{chats}"
    )
