"""What people do with schedules and reminders: list, pause, resume, take over and delete."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import update
from sqlmodel import col, select

from bob import clock
from bob.db.tables.tools import Reading, Schedule
from bob.errors import NotAllowed, NotFound
from bob.features.schedules import runner
from bob.jobs.prompt import label
from bob.language import times
from bob.services import Services
from bob.work import scrubbing
from bob.workspace import activity
from bob.workspace.activity import Event
from bob.workspace.audience import Viewer

Change = Literal["pause", "resume", "take_over", "delete"]


@dataclass(frozen=True)
class Listed:
    schedule: Schedule
    caption: str
    """When and where it runs, whose it is, and why it is paused."""
    changes: list[Change]
    """What the viewer may do with it."""


async def listing(services: Services, viewer: Viewer) -> list[Listed]:
    """List the person's schedules, then the others in this channel or, outside one, in all of theirs. Soonest first."""
    here = {viewer.room.id} if viewer.room and not viewer.room.is_dm else viewer.actor.channel_ids
    shown = (col(Schedule.owner_id) == viewer.person.id) | col(Schedule.channel_id).in_(here)
    async with services.db.read() as session:
        found = (await session.exec(select(Schedule).where(shown).order_by(col(Schedule.next_at)))).all()
    theirs_first = sorted(found, key=lambda schedule: schedule.owner_id != viewer.person.id)
    return [listed for schedule in theirs_first if (listed := await _listed(services, viewer, schedule))]


async def change(services: Services, viewer: Viewer, schedule_id: int, wanted: Change) -> None:
    async with services.db.read() as session:
        seen = await session.get(Schedule, schedule_id)
    gone = NotFound("That schedule is gone, or is not one that you can see.")
    if not seen or not (listed := await _listed(services, viewer, seen)):
        raise gone
    if wanted not in listed.changes:
        raise NotAllowed("That schedule has changed, or is not yours to change. Its owner or an admin can.")
    room = await services.directory.room(seen.channel_id)
    async with services.db.write() as session:
        schedule = await session.get(Schedule, schedule_id)
        if schedule is None or schedule.owner_id != seen.owner_id:
            raise gone
        activity.record(session, Event.SCHEDULE_CHANGED, viewer.person.id, room.id, f"{schedule.id} {wanted}")
        if wanted == "delete":
            await session.delete(schedule)
            await scrubbing.request(session)
        elif wanted == "pause":
            schedule.paused = "by_hand"
        else:
            if wanted == "take_over":
                await runner.check_room_for_one(session, viewer.person.id)
            schedule.owner_id, schedule.paused, schedule.outsiders = viewer.person.id, None, sorted(room.outsiders)
            if schedule.cron:
                start = schedule.next_at if wanted == "resume" else None
                schedule.next_at = times.next_run(schedule.cron, viewer.person.timezone, start)
            else:
                schedule.next_at = max(schedule.next_at or clock.now(), clock.now())
            await runner.arm(session, schedule)


async def follow_channel_id(services: Services, old: str, new: str) -> None:
    async with services.db.write() as session:
        for table in (Schedule, Reading):
            await session.exec(update(table).where(col(table.channel_id) == old).values(channel_id=new))


async def _listed(services: Services, viewer: Viewer, schedule: Schedule) -> Listed | None:
    is_owner, is_there = schedule.owner_id == viewer.person.id, schedule.channel_id in viewer.actor.channel_ids
    room = await services.directory.room(schedule.channel_id)
    if viewer.person.is_outsider or not (is_owner or is_there):
        return None
    owner = await services.directory.person(schedule.owner_id)
    is_orphan = await runner.has_owner_left(services, schedule, room)
    changes: list[Change] = []
    if is_orphan:
        changes += ["take_over"] if is_there else []
    elif not schedule.paused and (is_owner or viewer.person.is_admin):
        changes.append("pause")
    elif schedule.paused and is_owner:
        changes.append("resume")
    if is_owner or is_orphan or viewer.person.is_admin:
        changes.append("delete")
    pause = "owner_left" if is_orphan else schedule.paused
    facts = [
        f"{schedule.kind.title()} in {label(room)} {times.describe(schedule.cron, schedule.next_at, owner.timezone)}",
        "" if is_owner else f"Set by {owner.name}",
        runner.WHY_PAUSED[pause] if pause else "",
    ]
    return Listed(schedule, " · ".join(filter(None, facts)), changes)
