"""`/bob schedules`."""

from bob.errors import InvalidInput
from bob.operations import reminding, schedules
from bob.operations.schedules import Change, Listed
from bob.ports import Button
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.visit import Screen, Visit, action, command

# Three blocks each, and a message holds 50.
PAGE = 14

_CHANGES: dict[Change, tuple[str, str]] = {
    "pause": ("Pause", "Paused."),
    "resume": ("Resume", "It's running again."),
    "take_over": ("Take over", "It's yours now, and runs in your time zone."),
    "delete": ("Delete", "Deleted. It won't run again."),
}


@action("schedules.list")
@command("schedules", "See, pause and delete schedules and reminders", button="Schedules", offered_to="members")
async def list_schedules(visit: Visit, start: str) -> Screen:
    found = await schedules.listing(visit.services, visit.viewer)
    first = int(start) if start.isdecimal() and int(start) < len(found) else 0
    content = [block for listed in found[first : first + PAGE] for block in row(listed)]
    if first + PAGE < len(found):
        content.append(blocks.actions(Button("More", "schedules.list", str(first + PAGE))))
    invitation = "No schedules yet. Try “remind me to call Acme tomorrow at 9”."
    nothing = blocks.section(reminding.MEMBERS_ONLY if visit.viewer.actor.is_outsider else invitation)
    return Screen("Schedules", content or [nothing], again=f"schedules.list {first}")


@action("schedule.change")
async def change(visit: Visit, value: str) -> Screen:
    name, _, schedule_id = value.partition(" ")
    wanted = next((one for one in _CHANGES if one == name), None)
    if wanted is None:
        raise InvalidInput("That button is out of date. Open /bob schedules again.")
    await schedules.change(visit.services, visit.viewer, int(schedule_id), wanted)
    return await visit.again(_CHANGES[wanted][1], public_note="Cancelled. I won't remind you of that.")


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
