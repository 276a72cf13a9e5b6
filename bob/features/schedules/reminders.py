"""A person's own reminders: set from a plain request, a form or the model's tool, listed, and stopped.

The model is never given a stored reminder's text, so none can reach a prompt or a reply. Bob shows them himself.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.tools import Schedule
from bob.db.tables.workspace import Person
from bob.errors import InvalidInput, NotAllowed, NotFound, Refused, SlackError
from bob.features.schedules import runner
from bob.features.schedules.service import Listed, listing
from bob.jobs.outbox import send_once
from bob.jobs.request import Request, dismiss
from bob.language import reminder_intents, times
from bob.memory import chats
from bob.ports import Button, Footer, Place, Post
from bob.services import Services
from bob.text import counted, shortened, zone
from bob.work.queue import Lease
from bob.workspace import activity, settings, usage
from bob.workspace.activity import Event
from bob.workspace.audience import Room, Viewer

MEMBERS_ONLY = "I keep reminders and schedules only for full members of the workspace. Try Slack's own /remind."
MOST_SHOWN = 15
_SHOWN_LENGTH = 300


async def from_message(services: Services, lease: Lease, request: Request) -> bool:
    """Act on a message about reminders. False if it is none, or is one that the chat model should read."""
    message = request.message
    if message.text != message.typed or message.via_app:
        return False
    try:
        if not await _act_on(services, lease, request):
            return False
    except (InvalidInput, Refused) as refusal:
        await send_once(services.slack, lease, request.place, Post(str(refusal)), message.ts)
    await dismiss(lease, request)
    return True


async def text_for_form(services: Services, person: Person, place: Place, ts: str) -> str:
    """Return what they asked to be reminded of. Empty if the message is gone, or is someone else's."""
    _check_member(person)
    with suppress(SlackError):
        for message in await services.slack.read(place, since=ts, until=ts) if place.channel_id else ():
            if message.ts == ts and message.author_id == person.id:
                [named] = await services.directory.with_names([message], known=[person])
                return reminder_intents.without_opening(named.typed)
    return ""


async def from_form(services: Services, viewer: Viewer, text: str, timing: times.Timing) -> Post:
    dm = await dm_of(services, viewer.person, viewer.room)
    async with services.db.write() as session:
        schedule = await store(session, viewer.person, dm, text, timing)
    return confirmation(schedule, viewer.person, viewer.room)


async def _act_on(services: Services, lease: Lease, request: Request) -> bool:
    message, person = request.message, request.person
    wants_list = reminder_intents.asks_for_list(message.typed)
    may_want_one = reminder_intents.may_want_one(message.typed)
    may_want_a_change = reminder_intents.may_want_a_change(message.typed)
    if not (wants_list or may_want_one or may_want_a_change):
        return False
    if found := await asyncio.to_thread(reminder_intents.read, message.typed, person.timezone, message.at):
        dm = await dm_of(services, person, request.room)
        async with lease.write() as session:
            schedule = await store(session, person, dm, *found)
        post, name = confirmation(schedule, person, request.room), f"{chats.REMINDER}{schedule.id}"
    elif not wants_list and await _has_model(services):
        return False
    elif wants_list or (may_want_a_change and not may_want_one):
        _, theirs = await own_schedules(services, request)
        await services.slack.post_ephemeral(request.ephemeral_place, person.id, list_of(theirs))
        return True
    else:
        _check_member(person)
        form = Button("Pick a time", "reminder.form", message.ts, style="primary")
        post, name = (
            Post("I can't tell when you mean, so I have set nothing yet.", footer=Footer(buttons=[form])),
            "form",
        )
    await send_once(services.slack, lease, request.place, post, message.ts, name)
    return True


async def store(session: Session, person: Person, dm: Room, text: str, timing: times.Timing) -> Schedule:
    """Store a reminder. Asking again, as after a crash or a second click, adds nothing."""
    same = select(Schedule).filter_by(owner_id=person.id, channel_id=dm.id, kind="reminder", text=text.strip())
    same = same.filter_by(cron=timing.cron, next_at=timing.first_at).where(col(Schedule.paused).is_(None))
    found = (await session.exec(same)).first()
    return found or await runner.create(session, person.id, dm, "reminder", text, timing)


async def move(
    session: Session, person: Person, dm: Room, schedule_id: int, timing: times.Timing
) -> tuple[Schedule, str]:
    """Give one of their own reminders another time, or for 0 their latest. Return it, and when it was due before."""
    own = select(Schedule).filter_by(owner_id=person.id, channel_id=dm.id, kind="reminder")
    meant = own.filter_by(id=schedule_id) if schedule_id else own.order_by(col(Schedule.id).desc())
    if not (schedule := (await session.exec(meant)).first()):
        raise NotFound("They have no reminder of their own with that id.")
    was = times.describe(schedule.cron, schedule.next_at, person.timezone)
    schedule.cron, schedule.next_at, schedule.paused = timing.cron, timing.first_at, None
    await runner.arm(session, schedule)
    activity.record(session, Event.SCHEDULE_CHANGED, person.id, dm.id, f"{schedule.id} move")
    return schedule, was


def confirmation(schedule: Schedule, person: Person, room: Room | None, was: str = "") -> Post:
    when = times.describe(schedule.cron, schedule.next_at, person.timezone)
    if schedule.cron and schedule.next_at:
        when += f", starting on {schedule.next_at.astimezone(zone(person.timezone)):%A %-d %B %Y}"
    cancel = Button("Cancel it", "schedule.change", f"delete {schedule.id}")
    where = "" if room and room.is_dm else " in a DM"
    quote = (schedule.text, f"Before, it was {was}." if was else "")
    return Post(f"I'll remind you{where} {when}.", quotes=[quote], footer=Footer(buttons=[cancel]))


async def own_schedules(services: Services, request: Request) -> tuple[Viewer, list[Listed]]:
    _check_member(request.person)
    viewer = await services.directory.viewer(request.person.id, request.room.id)
    return viewer, [one for one in await listing(services, viewer) if one.schedule.owner_id == viewer.person.id]


def list_of(theirs: Sequence[Listed], heading: str = "Your reminders:") -> Post:
    if not theirs:
        return Post("You have no reminders. Try “remind me to call Acme tomorrow at 9”.")
    more = f"And {counted(len(theirs) - MOST_SHOWN, 'other')}." if len(theirs) > MOST_SHOWN else ""
    quotes = [(shortened(one.schedule.text, _SHOWN_LENGTH), one.caption) for one in theirs[:MOST_SHOWN]]
    return Post(heading, quotes=quotes, footer=Footer(more, [Button("Pause or delete", "schedules.list")]))


async def dm_of(services: Services, person: Person, here: Room | None) -> Room:
    _check_member(person)
    return here if here and here.is_dm else await services.directory.room(await services.slack.open_dm(person.id))


def _check_member(person: Person) -> None:
    if person.is_outsider:
        raise NotAllowed(MEMBERS_ONLY)


async def _has_model(services: Services) -> bool:
    async with services.db.read() as session:
        return services.model.configured and not await usage.is_budget_spent(session, await settings.load(session))
