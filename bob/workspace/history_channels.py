"""Which channels have history, and whom it serves. It follows the settings, the members' choice and Slack."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from sqlalchemy import ColumnElement, false, true, update
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.history import ChannelHistory
from bob.db.tables.work import Work
from bob.db.tables.workspace import Channel
from bob.ports import ChannelInfo, ts_of
from bob.work import queue
from bob.workspace import scopes

if TYPE_CHECKING:
    from bob.workspace.settings import Settings

UPKEEP, READING, NOTICE = "history.upkeep", "history.reading", "history.notice"
"""The kinds of work that delete what is due and check the channels, read their past, and tell a channel."""
RENAMED = "history.renamed"
"""The kind of work that gives stored messages their channel's new name."""

IS_GROWING = (
    col(ChannelHistory.is_on)
    & col(ChannelHistory.has_bob)
    & (col(ChannelHistory.is_open) | col(ChannelHistory.members_chose))
)
_NOTICES_AT_ONCE = 20
"""Slack limits how much Bob may post in all, so any more go out at one a second."""


async def record_of(session: Session, channel_id: str) -> ChannelHistory:
    """Return the channel's record, which a transaction adds if there is none."""
    if (found := await session.get(ChannelHistory, channel_id)) is None:
        session.add(found := ChannelHistory(channel_id=channel_id, scope=scopes.history(channel_id)))
    return found


def covers(chosen: "Settings", channel_id: str) -> bool:
    """Return whether the settings ask for the history of this public channel."""
    return chosen.history == "all" or (chosen.history == "chosen" and channel_id in chosen.history_channels)


def left_out_by(chosen: "Settings") -> ColumnElement[bool]:
    if chosen.history != "chosen":
        return true() if chosen.history == "off" else false()
    return col(ChannelHistory.channel_id).not_in(chosen.history_channels) & ~col(ChannelHistory.members_chose)


async def follow_settings(session: Session, old: "Settings", new: "Settings") -> None:
    await _update(session, left_out_by(new), is_on=False, members_chose=False)
    await _update(session, col(ChannelHistory.read_days) > new.history_days, read_days=new.history_days)
    if new.history_days > old.history_days:
        await read_again(session)
    await request_upkeep(session, new.history_days)


async def follow_listing(
    session: Session, chosen: "Settings", channels: Sequence[ChannelInfo], team_id: str, listed_at: datetime
) -> None:
    """Bring the records in line with Slack's list. An event that came while it was being fetched wins."""
    listed = {one.id: one for one in channels if one.kind in ("public", "private")}
    records = {one.channel_id: one for one in await session.exec(select(ChannelHistory))}
    for info in listed.values():
        if info.id not in records and info.has_bob and info.kind == "public" and covers(chosen, info.id):
            records[info.id] = ChannelHistory(channel_id=info.id, scope=scopes.history(info.id), known_at=listed_at)
            session.add(records[info.id])
    started = []
    for record in records.values():
        if record.known_at > listed_at:
            continue
        was_on, was_growing, old_name = record.is_on, record.is_growing, record.name
        for name, value in _state(record, listed.get(record.channel_id), chosen, team_id).items():
            if getattr(record, name) != value:
                setattr(record, name, value)
                record.known_at = listed_at
        if record.is_growing and not was_growing:
            started.append(record)
        if was_on and not record.is_on:
            await request_upkeep(session)
        elif was_on and record.name != old_name:
            await queue.enqueue(session, RENAMED, uuid4().hex, {"channel": record.channel_id}, lane=RENAMED)
    await _start(session, started)


def _state(record: ChannelHistory, info: ChannelInfo | None, chosen: "Settings", team_id: str) -> Mapping[str, Any]:
    gone = {"is_on": False, "is_open": False, "has_bob": False, "members_chose": False}
    if info is None:
        # Slack knows nothing of a channel that was imported from another workspace.
        return gone if record.team_id == team_id else {"is_open": record.is_open or bool(record.team_id)}
    if record.has_bob and not info.has_bob:
        return gone
    is_open = info.kind == "public" and not info.is_external
    members_chose = record.members_chose and info.kind == "private" and not info.is_external
    # A channel that has turned private or shared keeps what it had, for itself.
    is_on = members_chose or (covers(chosen, info.id) and (record.is_on or (is_open and info.has_bob)))
    state = {"is_on": is_on, "is_open": is_open, "has_bob": info.has_bob, "members_chose": members_chose}
    return state | {"name": info.name, "team_id": team_id}


async def choose(session: Session, channel: Channel, team_id: str) -> None:
    """Turn history on in a private channel, for its members."""
    record = await record_of(session, channel.id)
    if not record.is_growing or record.is_open:
        state = {"is_on": True, "is_open": False, "has_bob": True, "members_chose": True}
        record.sqlmodel_update(state | {"name": channel.name, "team_id": team_id, "known_at": clock.now()})
        await _start(session, [record])


async def close(session: Session, channel_id: str, *, is_shared: bool) -> None:
    """Stop a channel's history from serving others, as it has turned private or is shared."""
    values = {"is_open": False, "known_at": clock.now()} | ({"members_chose": False} if is_shared else {})
    await _update(session, col(ChannelHistory.channel_id) == channel_id, **values)


async def turn_off(session: Session, channel_id: str) -> None:
    """Stop using a channel's history at once, and have it deleted."""
    values = {"is_on": False, "is_open": False, "members_chose": False, "known_at": clock.now()}
    if await _update(session, col(ChannelHistory.channel_id) == channel_id, **values):
        await request_upkeep(session)


async def read_again(session: Session) -> None:
    """Have every channel read now, and not at its usual time."""
    if await _update(session, IS_GROWING, due_at=clock.now()):
        await request_reading(session)


async def request_upkeep(session: Session, days: int | None = None) -> None:
    """Queue the deletion of expired history.

    The work carries a shorter time, so that it holds even if an admin changes it back a moment later.
    """
    oldest = {"oldest": (clock.now() - timedelta(days=days)).isoformat()} if days else {}
    await queue.enqueue(session, UPKEEP, uuid4().hex, oldest)


async def request_reading(session: Session) -> None:
    await queue.enqueue(session, READING, "all")
    await session.exec(update(Work).filter_by(kind=READING, state="waiting").values(due_at=clock.now()))


async def _start(session: Session, records: Collection[ChannelHistory]) -> None:
    now = clock.now()
    for number, record in enumerate(records):
        record.sqlmodel_update({"read_from": "", "read_days": 0, "due_at": now})
        ids, wait = {"channel": record.channel_id, "ts": ts_of(now)}, max(number - _NOTICES_AT_ONCE, 0)
        await queue.enqueue(session, NOTICE, record.channel_id, ids, due_at=now + timedelta(seconds=wait))
    if records:
        await request_reading(session)


async def _update(session: Session, which: ColumnElement[bool], **values: Any) -> int:
    return (await session.exec(update(ChannelHistory).where(which).values(values))).rowcount
