"""Keeps schedules and reminders, and runs them when they are due."""

from typing import Literal

from sqlalchemy import func
from sqlmodel import select

from bob import clock
from bob.db.session import Session
from bob.db.tables.tools import Pause, Schedule
from bob.errors import Outdated, Refused, SlackError
from bob.jobs.answer import answer
from bob.jobs.outbox import send_once
from bob.jobs.request import Request, conversation_apart
from bob.language import times
from bob.memory import drafts
from bob.ports import Button, Footer, Message, Place, Post, ts_of
from bob.services import Services
from bob.work import queue, scrubbing
from bob.workspace import activity
from bob.workspace.activity import Event
from bob.workspace.audience import Room

DUE = "schedule"
RUN = "scheduled"
MOST_A_PERSON = 50

WHY_PAUSED: dict[Pause, str] = {
    "by_hand": "Paused",
    "owner_left": "Paused, as its owner left",
    "place_gone": "Paused, as I can't post there",
    "outsiders_joined": "Paused, as someone from outside the company joined",
}


async def check_room_for_one(session: Session, owner_id: str) -> None:
    theirs = select(func.count()).select_from(Schedule).where(Schedule.owner_id == owner_id)
    if (await session.exec(theirs)).one() >= MOST_A_PERSON:
        raise Refused(
            f"You have {MOST_A_PERSON} schedules and reminders, the most I keep. Delete one in /bob schedules."
        )


async def create(
    session: Session, owner_id: str, room: Room, kind: Literal["reminder", "job"], text: str, timing: times.Timing
) -> Schedule:
    await check_room_for_one(session, owner_id)
    schedule = Schedule(
        owner_id=owner_id,
        channel_id=room.id,
        kind=kind,
        text=drafts.checked_text("note", text),
        cron=timing.cron,
        next_at=timing.first_at,
        outsiders=sorted(room.outsiders),
    )
    session.add(schedule)
    await session.flush()
    await arm(session, schedule)
    activity.record(session, Event.SCHEDULE_CREATED, owner_id, room.id, str(schedule.id))
    return schedule


async def arm(session: Session, schedule: Schedule) -> None:
    """Work for an earlier `next_at` may still be in the queue. It finds that it is stale, and does nothing."""
    assert schedule.next_at
    ids = {"schedule": schedule.id, "due": ts_of(schedule.next_at)}
    await queue.enqueue(session, DUE, f"{schedule.id}:{ids['due']}", ids, due_at=schedule.next_at)


async def follow_timezone(lease: queue.Lease) -> None:
    """Move a person's repeating schedules to their new time zone. One that runs once keeps its moment."""
    ids = lease.work.ids
    async with lease.write() as session:
        await lease.finish(session)
        theirs = select(Schedule).where(Schedule.owner_id == ids["person"], Schedule.cron != "")
        for schedule in (await session.exec(theirs)).all():
            if schedule.next_at and schedule.next_at > clock.now():
                schedule.next_at = times.in_new_zone(schedule.cron, schedule.next_at, ids["from"], ids["to"])
                await arm(session, schedule)


async def has_owner_left(services: Services, schedule: Schedule, room: Room) -> bool:
    owner = await services.directory.person(schedule.owner_id)
    is_absent = room.is_certain and not room.is_dm and not await services.directory.is_in(owner.id, room)
    return owner.is_deactivated or owner.is_outsider or is_absent


async def fall_due(services: Services, lease: queue.Lease) -> None:
    """Run a schedule that is due.

    The next run is set before this one starts, so a run that fails does not end the schedule.
    """
    async with services.db.read() as session:
        schedule = await session.get(Schedule, lease.work.ids["schedule"])
    if schedule is None:
        return
    owner = await services.directory.person(schedule.owner_id)
    async with lease.write() as session:
        await lease.finish(session)
        schedule = await session.get(Schedule, schedule.id)
        if not (schedule and schedule.next_at) or schedule.paused or ts_of(schedule.next_at) != lease.work.ids["due"]:
            return
        if schedule.cron:
            schedule.next_at = times.next_run(schedule.cron, owner.timezone)
            await arm(session, schedule)
        ids = {"schedule": schedule.id, "ts": ts_of(clock.now())}
        key = f"{schedule.id}:{ids['ts']}"
        if not await queue.is_busy(session, lane := f"{RUN}:{schedule.id}"):
            await queue.enqueue(session, RUN, key, ids, lane=lane)


async def run(services: Services, lease: queue.Lease) -> None:
    async with services.db.read() as session:
        schedule = await session.get(Schedule, lease.work.ids["schedule"])
    if schedule is None or schedule.paused:
        return
    room = await services.directory.room(schedule.channel_id)
    try:
        pause = await _obstacle(services, schedule, room)
        await (_say_paused(services, lease, schedule, room, pause) if pause else _post(services, lease, schedule, room))
    except SlackError as error:
        if not error.is_place_gone:
            raise
        pause = "place_gone"
    # A job has finished the lease by now.
    async with services.db.write() as session:
        if schedule := await session.get(Schedule, schedule.id):
            event = Event.SCHEDULE_CHANGED if pause else Event.SCHEDULE_RAN
            activity.record(
                session, event, schedule.owner_id, schedule.channel_id, f"{schedule.id} {pause or ''}".strip()
            )
            schedule.paused = pause or schedule.paused
            if not (schedule.cron or pause):
                await session.delete(schedule)
                await scrubbing.request(session)


async def _obstacle(services: Services, schedule: Schedule, room: Room) -> Pause | None:
    if not (room.is_certain and room.channel.has_bob):
        # Says whether the place is gone, or Slack only cannot answer just now.
        await services.slack.read(Place(room.id), limit=1)
        raise Outdated("Slack could not say who is in the channel.")
    if await has_owner_left(services, schedule, room):
        return "owner_left"
    # A job's audience narrows by itself, but a reminder's words are fixed.
    has_new_readers = room.outsiders - set(schedule.outsiders) and not room.is_trusted
    return "outsiders_joined" if schedule.kind == "reminder" and has_new_readers else None


async def _say_paused(services: Services, lease: queue.Lease, schedule: Schedule, room: Room, why: Pause) -> None:
    if not room.is_dm:
        buttons = [Button("See schedules", "schedules.list")]
        post = Post(
            f"A schedule was due here. {WHY_PAUSED[why]}. A member can pick it up.", footer=Footer(buttons=buttons)
        )
        await send_once(services.slack, lease, Place(room.id), post, lease.work.ids["ts"], "paused")


async def _post(services: Services, lease: queue.Lease, schedule: Schedule, room: Room) -> None:
    owner, ts = await services.directory.person(schedule.owner_id), lease.work.ids["ts"]
    if schedule.kind == "reminder":
        post = Post("Reminder:" if room.is_dm else f"A reminder from {owner.name}:", quotes=[(schedule.text, "")])
        await send_once(services.slack, lease, Place(room.id), post, ts)
        return
    named = [id_ for id_, name in (await services.directory.channels_of(owner)).items() if f"#{name}" in schedule.text]
    message = Message(room.id, ts, owner.id, schedule.text, "", author_name=owner.name, channels=tuple(named))
    async with lease.write() as session:
        conversation = await conversation_apart(session, message, lease.work.key, "automation")
    await answer(services, lease, Request(conversation, message, owner, room, source="schedule"))
