"""`/bob schedules`, and the form for a reminder."""

from datetime import datetime, timedelta

from bob import clock
from bob.errors import InvalidInput
from bob.features.schedules import reminders, service
from bob.features.schedules.service import Change, Listed
from bob.language import times
from bob.ports import Button, Place
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.handlers import Context, FieldsRefused, Form, Router, Screen
from bob.text import shortened, zone

router = Router()

# Three blocks each, and a message holds 50.
PAGE = 14

_CHANGES: dict[Change, tuple[str, str]] = {
    "pause": ("Pause", "Paused."),
    "resume": ("Resume", "It's running again."),
    "take_over": ("Take over", "It's yours now, and runs in your time zone."),
    "delete": ("Delete", "Deleted. It won't run again."),
}
_REPEATS: dict[times.Repeat, str] = {
    "once": "Only once",
    "daily": "Every day",
    "weekdays": "Every weekday",
    "weekly": "Every week",
    "monthly": "Every month",
    "month_end": "Every month, on its last day",
    "yearly": "Every year",
}


@router.action("schedules.list")
@router.command("schedules", "See, pause and delete schedules and reminders", button="Schedules", offered_to="members")
async def list_schedules(ctx: Context, start: str) -> Screen:
    found = await service.listing(ctx.services, ctx.viewer)
    first = int(start) if start.isdecimal() and int(start) < len(found) else 0
    content = [block for listed in found[first : first + PAGE] for block in row(listed)]
    if first + PAGE < len(found):
        content.append(blocks.actions(Button("More", "schedules.list", str(first + PAGE))))
    invitation = "No schedules yet. Try “remind me to call Acme tomorrow at 9”."
    nothing = blocks.section(reminders.MEMBERS_ONLY if ctx.viewer.actor.is_outsider else invitation)
    return Screen("Schedules", content or [nothing], again=f"schedules.list {first}")


@router.action("schedule.change")
async def change(ctx: Context, value: str) -> Screen:
    name, _, schedule_id = value.partition(" ")
    wanted = next((one for one in _CHANGES if one == name), None)
    if wanted is None:
        raise InvalidInput("That button is out of date. Open /bob schedules again.")
    await service.change(ctx.services, ctx.viewer, int(schedule_id), wanted)
    notice = _CHANGES[wanted][1]
    return await ctx.again(notice, "Cancelled. I won't remind you of that." if wanted == "delete" else notice)


@router.action("reminder.form")
async def reminder_form(ctx: Context, ts: str) -> Form:
    """Return the form for a reminder. `ts` is the message in which they asked for it."""
    person, origin = ctx.viewer.person, ctx.origin
    text = await reminders.text_for_form(ctx.services, person, Place(origin.channel_id or "", origin.thread), ts)
    tomorrow = clock.now().astimezone(zone(person.timezone)) + timedelta(days=1)
    repeats = [blocks.option(label, value) for value, label in _REPEATS.items()]
    hour = {"type": "timepicker", "initial_time": f"{times.USUAL_TIME:%H:%M}"}
    fields = [
        blocks.field("text", "Remind me to", blocks.text_box(shortened(text, blocks.SECTION_LENGTH), multiline=True)),
        blocks.field("date", "Date", {"type": "datepicker", "initial_date": f"{tomorrow:%Y-%m-%d}"}),
        blocks.field("time", "Time", hour, hint=f"In your time zone, {person.timezone}."),
        blocks.field("repeat", "Repeat", blocks.choice(repeats, "once", "static_select")),
    ]
    return Form("Set a reminder", "reminder.set", fields, submit="Set it")


@router.submission("reminder.set")
async def set_reminder(ctx: Context, _: str) -> Screen:
    fields, person = ctx.fields, ctx.viewer.person
    repeat = next(one for one in _REPEATS if one == fields["repeat"])
    try:
        wall = datetime.fromisoformat(f"{fields['date']}T{fields['time']}")
        timing = times.of_local(wall, person.timezone, repeat)
    except ValueError:
        raise FieldsRefused({"date": "Choose a date and a time."}) from None
    except InvalidInput as error:
        raise FieldsRefused({"date": str(error)}) from None
    confirmation = await reminders.from_form(ctx.services, ctx.viewer, fields["text"], timing)
    return Screen.of(confirmation)


def row(listed: Listed) -> list[Block]:
    buttons = [
        Button(
            _CHANGES[one][0],
            "schedule.change",
            f"{one} {listed.schedule.id}",
            confirm="It won't run again." if one == "delete" else None,
        )
        for one in listed.changes
    ]
    content = [blocks.section(listed.schedule.text), blocks.context(listed.caption)]
    return [*content, blocks.actions(*buttons)] if buttons else content
