"""Bob's copy of who is who and who is where, kept from Slack's lists and events."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from datetime import datetime

from sqlalchemy import ColumnElement, case, delete, exists, update
from sqlmodel import SQLModel, col, select

from bob import clock
from bob.db.session import Session, in_batches, upsert
from bob.db.tables.workspace import Channel, Membership, Person
from bob.ports import ChannelInfo, Profile, ts_of
from bob.work import queue

RENAMED = "renamed"
"""The kind of work that follows a change of a person's name."""
MOVED = "moved"
"""The kind of work that follows a change of their time zone."""


async def store_profiles(session: Session, profiles: Sequence[Profile], known_at: datetime) -> None:
    rows = [asdict(profile) | {"checked_at": known_at} for profile in profiles]
    if not rows:
        return
    await _enqueue_changes(session, profiles, known_at)
    insert = upsert(session, Person)
    await session.exec(
        insert.on_conflict_do_update(
            index_elements=["id"],
            set_={name: insert.excluded[name] for name in rows[0]},
            where=col(Person.checked_at).is_(None) | (col(Person.checked_at) <= known_at),
        ),
        params=rows,
    )
    for batch in in_batches(profile.id for profile in profiles):
        await _mark_staff(session, col(Membership.person_id).in_(batch))


async def store_channel(session: Session, info: ChannelInfo) -> Channel:
    channel = await session.get(Channel, info.id) or Channel(id=info.id)
    channel.sqlmodel_update(asdict(info))
    session.add(channel)
    return channel


async def set_membership(session: Session, channel_id: str, person_id: str, *, present: bool) -> None:
    await _store(session, [(channel_id, person_id)], present, clock.now())
    await _mark_staff(session, col(Membership.person_id) == person_id)


async def replace_members(session: Session, channel_id: str, person_ids: Iterable[str], known_at: datetime) -> None:
    pairs = [(channel_id, person_id) for person_id in person_ids]
    await _replace(session, col(Membership.channel_id) == channel_id, pairs, known_at)


async def replace_channels(session: Session, person_id: str, channel_ids: Iterable[str], known_at: datetime) -> None:
    pairs = [(channel_id, person_id) for channel_id in channel_ids]
    await _replace(session, col(Membership.person_id) == person_id, pairs, known_at)
    await session.exec(update(Person).where(col(Person.id) == person_id).values(channels_checked_at=known_at))


async def expire_channel(session: Session, channel_id: str) -> None:
    """Ask Slack again before this channel is next used."""
    await session.exec(update(Channel).where(col(Channel.id) == channel_id).values(checked_at=None))


async def expire_memberships(session: Session) -> None:
    """Mark the lists of channel members as stale, after a time without events."""
    await session.exec(update(Channel).values(checked_at=None))
    await session.exec(update(Person).values(channels_checked_at=None))


async def change_channel_id(session: Session, old: str, new: str) -> None:
    """Replace a channel's id in every table that names a channel, so that one added later is not left behind."""
    if await session.get(Channel, old):
        await session.exec(delete(Channel).where(col(Channel.id) == new))
        await session.exec(update(Channel).where(col(Channel.id) == old).values(id=new, checked_at=None))
    for table in SQLModel.metadata.tables.values():
        if (column := table.c.get("channel_id")) is None:
            continue
        if column.primary_key:
            # What Bob noted under the new id before he heard of the change makes way.
            older = table.alias()
            same_key = [older.c[key.name] == key for key in table.primary_key if key is not column]
            await session.exec(delete(table).where(column == new, exists().where(older.c.channel_id == old, *same_key)))
        await session.exec(update(table).where(column == old).values(channel_id=new))


async def _enqueue_changes(session: Session, profiles: Sequence[Profile], known_at: datetime) -> None:
    """Queue the work that changed profiles call for.

    One query, however many there are. A profile that is older than Bob's copy changes nothing.
    """
    stored = select(Person.id, Person.name, Person.timezone).where(col(Person.checked_at) <= known_at)
    if len(profiles) == 1:
        stored = stored.where(Person.id == profiles[0].id)
    by_id = {profile.id: profile for profile in profiles}
    for id_, name, timezone in (await session.exec(stored)).all():
        if (profile := by_id.get(id_)) is None:
            continue
        # Work for an earlier change may be running, so each change has a key of its own.
        if profile.name != name:
            await queue.enqueue(session, RENAMED, f"{id_}:{ts_of(known_at)}", {"person": id_}, lane=f"{RENAMED}:{id_}")
        if profile.timezone != timezone:
            ids = {"person": id_, "from": timezone, "to": profile.timezone}
            await queue.enqueue(session, MOVED, f"{id_}:{ts_of(known_at)}", ids, lane=f"{MOVED}:{id_}")


async def _replace(
    session: Session, whose: ColumnElement[bool], pairs: list[tuple[str, str]], known_at: datetime
) -> None:
    """Replace memberships with a fetched list.

    An event that came while the list was being fetched is newer than the list, and wins.
    """
    await session.exec(
        update(Membership).where(whose, col(Membership.known_at) < known_at).values(present=False, known_at=known_at)
    )
    await _store(session, pairs, True, known_at)
    await _mark_staff(session, whose)


async def _mark_staff(session: Session, whose: ColumnElement[bool]) -> None:
    is_staff = exists().where(
        col(Person.id) == Membership.person_id, col(Person.checked_at).is_not(None), ~col(Person.is_outsider)
    )
    is_wrong = case((is_staff, ~col(Membership.is_staff)), else_=col(Membership.is_staff))
    marking = update(Membership).where(whose, is_wrong).values(is_staff=is_staff)
    await session.exec(marking.execution_options(synchronize_session=False))


async def _store(session: Session, pairs: list[tuple[str, str]], present: bool, known_at: datetime) -> None:
    if not pairs:
        return
    state = {"present": present, "known_at": known_at}
    await session.exec(
        upsert(session, Membership).on_conflict_do_update(
            index_elements=["channel_id", "person_id"], set_=state, where=col(Membership.known_at) <= known_at
        ),
        params=[{"channel_id": channel_id, "person_id": person_id, **state} for channel_id, person_id in pairs],
    )


async def people(session: Session, channel_id: str | None = None) -> list[Person]:
    """Return the people of the workspace or of one channel, by name, without bots and those who left."""
    query = select(Person).where(~col(Person.is_bot), ~col(Person.is_deactivated), Person.name != "")
    if channel_id:
        present = select(Membership.person_id).filter_by(channel_id=channel_id, present=True)
        query = query.where(col(Person.id).in_(present))
    return list(await session.exec(query.order_by(col(Person.name), col(Person.id))))
