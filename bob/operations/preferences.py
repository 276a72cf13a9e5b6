"""A person's mode, and what a channel has chosen for itself."""

from collections.abc import Collection

from bob import clock
from bob.db.tables.workspace import Channel, Mode, Person
from bob.errors import NotAllowed
from bob.ports import ts_of
from bob.services import Services
from bob.workspace import activity
from bob.workspace.activity import Event
from bob.workspace.audience import Room, Viewer


async def set_mode(services: Services, viewer: Viewer, mode: Mode) -> None:
    """A change of mode also starts the DM afresh, so that what was said in one mode is not read in another."""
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
        activity.record(session, Event.CHANNEL_CHANGED, viewer.person.id, room.id, detail)


def _room(viewer: Viewer) -> Room:
    if viewer.room is None or viewer.room.is_dm:
        raise NotAllowed("That only works in a channel that we are both in. Try it there.")
    return viewer.room
