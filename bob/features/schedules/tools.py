"""The model's tools for schedules and reminders."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Literal
from zoneinfo import available_timezones

from pydantic import BaseModel, Field

from bob.errors import InvalidInput, NotAllowed, SlackError
from bob.features.schedules import reminders, runner
from bob.features.schedules.service import Listed, change
from bob.jobs.approvals import effect_in, room_named
from bob.jobs.outbox import send_once
from bob.jobs.prompt import label
from bob.jobs.request import Request
from bob.jobs.run import Run
from bob.jobs.tool import Effect, Result, get_live_job, tool
from bob.jobs.tool_calls import shown
from bob.language import times, words
from bob.memory import chats
from bob.ports import Button, Footer, Post

_CANNOT_REPEAT = (
    "I set nothing, as I can't repeat a reminder in that way. I can do every day, chosen days of every week, one date "
    "or the last day of every month, or every year, each until it is cancelled."
)


class Scheduling(BaseModel):
    """Schedule a job for yourself, or a reminder for a whole channel. The person is shown it and asked to approve.
    For a reminder that is only for them, use set_reminder. If cron cannot say when exactly, tell them so."""

    kind: Literal["reminder", "job"] = Field(
        description="A reminder posts the text. A job gives it to you as a request."
    )
    text: str = Field(min_length=1, max_length=3000)
    at: str = Field(default="", description="For once: the person's local time, as 2027-03-05 14:30.")
    cron: str = Field(default="", description="For repeats: five cron fields, in the person's local time.")
    channel: str = Field(default="", description="Where it posts. Leave it out for here.")


async def _schedule_timing(run: Run, wanted: Scheduling) -> times.Timing:
    timezone = run.briefing.request.person.timezone
    reader, written = (times.of_cron, wanted.cron) if wanted.cron else (times.of_words, wanted.at)
    return await asyncio.to_thread(reader, written, timezone)


async def _preview(run: Run, wanted: Scheduling) -> Effect:
    person = run.briefing.request.person
    timing, room = await _schedule_timing(run, wanted), await room_named(run, wanted.channel)
    async with run.services.db.read() as session:
        await runner.check_room_for_one(session, person.id)
    when = times.describe(timing.cron, timing.first_at, person.timezone)
    if not timing.cron and wanted.at.lower().startswith("in "):
        when = f"{wanted.at}, counted from your approval"
    what = "post this reminder" if wanted.kind == "reminder" else "do this, and post the result"
    return await effect_in(run, room, f"Shall I {what} in {label(room)} {when}?", wanted.text)


async def _schedule(run: Run, wanted: Scheduling) -> Result:
    timing, room = await _schedule_timing(run, wanted), await room_named(run, wanted.channel)
    async with run.lease.write() as session:
        await runner.create(session, run.briefing.request.person.id, room, wanted.kind, wanted.text, timing)
    return Result("It is set. /bob schedules lists, pauses and deletes it.", f"Scheduled the {wanted.kind}")


class Setting(BaseModel):
    """Remind the person who asks, by DM. Needs no approval, and they are shown the exact time. Give either `at` or
    `in_minutes`. For a day with no time, take 09:00. If their words could mean two times, ask them first. Never choose
    a time or repeat that is only near to what they asked for."""

    text: str = Field(default="", max_length=3000, description="What to remind them of, in their words.")
    moves: int | None = Field(
        default=None,
        ge=0,
        lt=2**31,
        description="In place of `text`, to give a reminder this time and repeat: its id, or 0 for their latest.",
    )
    at: str = Field(default="", description="The first time, as 2027-03-05 14:30.")
    in_minutes: int | None = Field(default=None, ge=1, le=100_000, description="Counted from their message.")
    timezone: str = Field(default="", description="Only if they name one for `at`, as America/New_York.")
    repeat: times.Repeat | Literal["other"] = Field(
        default="once", description="`other` for all else, such as every other week, or a repeat with an end."
    )
    weekdays: list[Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]] = Field(
        default=[], description="For weekly, if it is more than the day of `at`."
    )

    # An argument such as `every: 2` must not be dropped in silence.
    model_config = {"extra": "forbid"}


class Listing(BaseModel):
    """Show the person their reminders and schedules, with buttons to change them. You are not told their texts."""


class Cancelling(BaseModel):
    """Stop a reminder that the person asks you to cancel. They are shown it, and can undo that or delete it. Name it
    in one of the three ways. It also finds a scheduled job."""

    about: str = Field(default="", max_length=200, description="A word or two that its text has.")
    latest: bool = Field(default=False, description="The one that they set last.")
    id: int | None = Field(default=None, description="From list_reminders.")


async def _set(run: Run, wanted: Setting) -> Result:
    request = run.briefing.request
    person = request.person
    timing = await asyncio.to_thread(_reminder_timing, wanted, request)
    dm = await reminders.dm_of(run.services, person, request.room)
    async with run.lease.write() as session:
        await get_live_job(session, run)
        if wanted.moves is None:
            schedule, was = await reminders.store(session, person, dm, wanted.text, timing), ""
        else:
            schedule, was = await reminders.move(session, person, dm, wanted.moves, timing)
    run.done.append("I set the reminder.")
    post = reminders.confirmation(schedule, person, request.room, was)
    told = f"It is set: {times.describe(schedule.cron, schedule.next_at, person.timezone)}."
    return await _show(
        run, post, f"{chats.REMINDER}{schedule.id}", told, "Moved a reminder" if was else "Set a reminder"
    )


def _reminder_timing(wanted: Setting, request: Request) -> times.Timing:
    own = request.person.timezone
    if bool(wanted.text.strip()) == (wanted.moves is not None):
        raise InvalidInput("Give `text` for a new reminder, or `moves` for one that they have, but not both.")
    if wanted.repeat == "other":
        raise NotAllowed(_CANNOT_REPEAT)
    if wanted.weekdays and wanted.repeat != "weekly":
        raise InvalidInput("`weekdays` goes only with a weekly repeat.")
    if wanted.in_minutes and not wanted.at and wanted.repeat == "once":
        return times.Timing(request.message.at + timedelta(minutes=wanted.in_minutes))
    if wanted.in_minutes or not wanted.at:
        raise InvalidInput("Give `at` or, for a reminder that does not repeat, `in_minutes`, but not both.")
    if wanted.timezone not in ("", own):
        if wanted.timezone not in available_timezones():
            raise InvalidInput("I know no such time zone. Name it as in America/New_York.")
        if wanted.repeat != "once":
            raise NotAllowed(f"I set nothing, as a repeating reminder follows their own time zone, {own}.")
    try:
        wall = datetime.fromisoformat(wanted.at)
    except ValueError:
        wall = None
    # A date alone would pass for midnight.
    if wall is None or wall.tzinfo or ":" not in wanted.at:
        raise InvalidInput("Write `at` as 2027-03-05 14:30, with no offset.")
    return times.of_local(wall, wanted.timezone or own, wanted.repeat, wanted.weekdays)


async def _list(run: Run, _: Listing) -> Result:
    request = run.briefing.request
    _viewer, theirs = await reminders.own_schedules(run.services, request)
    await run.services.slack.post_ephemeral(request.ephemeral_place, request.person.id, reminders.list_of(theirs))
    lines = ["Their reminders are listed, in a message that only they can see."]
    if request.room.is_dm:
        lines.append(f"They have {len(theirs)}.")
        for schedule in (listed.schedule for listed in theirs):
            when = times.describe(schedule.cron, schedule.next_at, request.person.timezone)
            lines.append(f"id {schedule.id}: a {schedule.kind} {when}{', stopped' if schedule.paused else ''}")
    return shown(run, "\n".join(lines), "Showed the reminders")


async def _cancel(run: Run, wanted: Cancelling) -> Result:
    """Pause a schedule, as only a person deletes."""
    services, request = run.services, run.briefing.request
    viewer, theirs = await reminders.own_schedules(services, request)
    dm = await reminders.dm_of(services, request.person, request.room)
    meant = _meant(wanted, theirs)
    # One that posts in a channel is not theirs alone, so it takes their click.
    if len(meant) != 1 or meant[0].schedule.channel_id != dm.id:
        post = reminders.list_of(meant or theirs, "I have stopped nothing yet. You can pause or delete these:")
        await services.slack.post_ephemeral(request.ephemeral_place, request.person.id, post)
        return shown(run, "Nothing was stopped. They can choose from a list.", "Showed the reminders")
    [listed] = meant
    schedule = listed.schedule
    if not schedule.paused:
        await change(services, viewer, schedule.id, "pause")
    run.done.append("I stopped the reminder.")
    buttons = [
        Button("Undo", "schedule.change", f"resume {schedule.id}"),
        Button("Delete", "schedule.change", f"delete {schedule.id}"),
    ]
    post = Post("I stopped this reminder.", quotes=[(schedule.text, listed.caption)], footer=Footer(buttons=buttons))
    told = "It is stopped, and they can undo that or delete it."
    return await _show(run, post, f"stopped-{schedule.id}", told, "Stopped a reminder")


def _meant(wanted: Cancelling, theirs: Sequence[Listed]) -> list[Listed]:
    stems = _stems(wanted.about)
    found = [one for one in theirs if wanted.id in (None, one.schedule.id) and stems <= _stems(one.schedule.text)]
    if wanted.latest:
        return sorted(found, key=lambda one: one.schedule.id)[-1:]
    return [one for one in found if not one.schedule.paused] or found


def _stems(text: str) -> set[str]:
    return {words.stem(word) for word in words.words(text) if not words.is_filler(word)}


async def _show(run: Run, post: Post, name: str, told: str, summary: str) -> Result:
    """Show it to the asker alone: in their DM, as a message that lasts."""
    request, slack = run.briefing.request, run.services.slack
    # The change is made, and the model must not be told that it failed.
    with suppress(SlackError):
        if request.room.is_dm and not request.place.thread:
            await send_once(slack, run.lease, request.place, post, request.message.ts, name)
        else:
            await slack.post_ephemeral(request.ephemeral_place, request.person.id, post)
        return shown(run, told, summary)
    return Result(told, summary)


SET_REMINDER = tool("set_reminder", Setting, _set, "members", "asker")

LIST_REMINDERS = tool("list_reminders", Listing, _list, "members", "asker")

CANCEL_REMINDER = tool("cancel_reminder", Cancelling, _cancel, "members", "asker")


SCHEDULE = tool("create_schedule", Scheduling, _schedule, "members", preview=_preview)
