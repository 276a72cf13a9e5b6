"""What admins see of channels that they are not in: a public one's notes, and a private one's behind Reveal."""

import asyncio
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from sqlmodel import col, select

from bob import clock
from bob.db.tables.memory import Item
from bob.db.tables.workspace import Activity, Channel
from bob.errors import NotAllowed
from bob.memory import lists, read
from bob.services import Services
from bob.workspace import activity, scopes
from bob.workspace.activity import Event
from bob.workspace.audience import Audience, Grant, Viewer
from bob.workspace.directory import PROFILE_TRUSTED_FOR

REVEALED_FOR = timedelta(minutes=15)


@dataclass(frozen=True)
class Covered:
    """All that is told of a note before it is revealed."""

    id: int
    scope: str
    at: datetime
    is_sealed: bool


async def channels(services: Services, viewer: Viewer) -> dict[str, Channel]:
    """Return, by scope, the channels that the viewer is in and, for an admin, all the others."""
    query = select(Channel).where(Channel.kind != "dm").order_by(col(Channel.name))
    if not viewer.actor.is_admin:
        query = query.where(col(Channel.id).in_(viewer.actor.channel_ids))
    async with services.db.read() as session:
        known = {scopes.channel(channel.id): channel for channel in await session.exec(query)}
        # An import can fill a channel that Bob has not come across yet.
        filled = await lists.channel_scopes(session) if viewer.actor.is_admin else ()
    return known | {key: Channel(id=scopes.owner_of(key)) for key in filled if key not in known}


def widened(audience: Audience, keys: Iterable[str]) -> Audience:
    return replace(audience, grants=tuple(dict.fromkeys([*audience.grants, *map(Grant, keys)])))


async def closed_among(services: Services, known: dict[str, Channel], keys: Collection[str]) -> set[str]:
    """Return the scopes among `keys` whose channel may not be public, and bring `known` up to date for them."""

    async def is_public(key: str) -> bool:
        channel = known[key]
        is_fresh = channel.checked_at and clock.now() - channel.checked_at < PROFILE_TRUSTED_FOR
        if is_fresh or channel.kind in ("private", "group"):
            return channel.kind == "public"
        # It may have gone private unnoticed.
        room = await services.directory.room(channel.id)
        known[key] = room.channel
        return room.is_certain and room.channel.kind == "public"

    answers = await asyncio.gather(*map(is_public, keys))
    return {key for key, answer in zip(keys, answers, strict=True) if not answer}


def cover(note: Item, known: dict[str, Channel]) -> Covered:
    return Covered(note.id, note.scope, note.at, known[note.scope].sealed)


async def approach(services: Services, viewer: Viewer, item_id: int) -> Viewer | Covered:
    """Return the viewer with whom to open or change this one note, or its cover."""
    if not viewer.actor.is_admin:
        return viewer
    known = await channels(services, viewer)
    async with services.db.read() as session:
        found = await read.read(session, widened(viewer.reach, known), [item_id])
    if not found or found[0].kind != "note" or viewer.reach.has_grant_for(found[0]):
        return viewer
    [note] = found
    is_closed = await closed_among(services, known, [note.scope])
    if is_closed and (known[note.scope].sealed or not await _was_revealed(services, viewer, item_id)):
        return cover(note, known)
    return replace(viewer, reach=widened(viewer.reach, [note.scope]))


async def reveal(services: Services, viewer: Viewer, item_id: int) -> None:
    covered = await approach(services, viewer, item_id)
    async with services.db.write() as session:
        if isinstance(covered, Viewer):
            await read.get(session, covered.reach, item_id)
            return
        channel = await session.get(Channel, channel_id := scopes.owner_of(covered.scope))
        if channel and channel.sealed:
            raise NotAllowed("That channel is sealed, so its notes cannot be revealed. Ask one of its members.")
        activity.record(session, Event.NOTE_REVEALED, viewer.person.id, channel_id, f"note {item_id}")


async def _was_revealed(services: Services, viewer: Viewer, item_id: int) -> bool:
    """Return whether the viewer has revealed the note.

    The log entry is the permission, so there is no way to the text that leaves none.
    """
    entry = select(Activity.id).filter_by(
        person_id=viewer.person.id, event=Event.NOTE_REVEALED, detail=f"note {item_id}"
    )
    async with services.db.read() as session:
        return bool((await session.exec(entry.where(Activity.at > clock.now() - REVEALED_FOR))).first())
