"""`/bob status`, `/bob mode` and `/bob new`."""

from typing import cast, get_args

from bob.db.tables.workspace import Mode
from bob.errors import EditConflict, InvalidInput
from bob.operations import preferences, status
from bob.ports import Button
from bob.slack import blocks
from bob.slack.visit import Screen, Visit, action, command
from bob.text import counted
from bob.workspace.audience import Viewer


@command("status", "Who can see what here, and whether I am healthy", button="Status")
@action("status")
async def show_status(visit: Visit, _: str) -> Screen:
    report = await status.report(visit.services, visit.viewer)
    content = [
        block
        for title, text in report.items()
        for block in (blocks.section(blocks.own_markup(f"*{title}*")), blocks.section(text))
    ]
    if switches := _channel_switches(visit.viewer):
        content.append(blocks.actions(*switches))
    return Screen("Status", content, again="status")


def _channel_switches(viewer: Viewer) -> list[Button]:
    room = viewer.room
    if room is None or room.is_dm or viewer.actor.is_outsider:
        return []
    switches = []
    if room.is_public:
        label = "Save notes for everyone" if room.channel.keeps_own_notes else "Keep notes in this channel"
        switches.append(Button(label, "channel.keep", str(not room.channel.keeps_own_notes)))
    if room.channel.kind != "public":
        switches.append(
            Button("Unseal" if room.channel.sealed else "Seal", "channel.seal", str(not room.channel.sealed))
        )
    if viewer.actor.is_admin and room.is_trusted:
        switches.append(Button("Stop trusting guests", "channel.trust", "nobody"))
    elif viewer.actor.is_admin and room.is_overheard:
        warning = "I'll use workspace and staff-only notes here, until another outsider joins."
        label = f"Trust {counted(len(room.outsiders), 'outsider')}"
        switches.append(Button(label, "channel.trust", room.outsiders_digest, confirm=warning))
    return switches


@action("channel.keep")
async def keep_notes(visit: Visit, keep: str) -> Screen:
    await preferences.keep_notes_in_channel(visit.services, visit.viewer, keep=keep == "True")
    return await visit.again("Changed.")


@action("channel.seal")
async def seal(visit: Visit, sealed: str) -> Screen:
    await preferences.seal(visit.services, visit.viewer, sealed=sealed == "True")
    return await visit.again("Sealed." if sealed == "True" else "Unsealed.")


@action("channel.trust")
async def trust(visit: Visit, whom: str) -> Screen:
    room = visit.viewer.room
    if room and whom not in ("nobody", room.outsiders_digest):
        raise EditConflict("Who is in this channel has changed since you looked. Check again.")
    await preferences.trust(visit.services, visit.viewer, room.outsiders if room and whom != "nobody" else ())
    return await visit.again("Changed.")


@command(
    "mode full|read-only|off|incognito",
    "Whether I use and keep memory for you",
    in_message="(full|read[ -]?only|off|incognito)?",
    button="Mode",
)
@action("mode")
async def mode(visit: Visit, typed: str) -> Screen:
    if chosen := typed.lower().replace(" ", "-").replace("readonly", "read-only"):
        if chosen not in get_args(Mode):
            raise InvalidInput("The modes are full, read-only, off and incognito. Try /bob mode read-only.")
        await preferences.set_mode(visit.services, visit.viewer, cast(Mode, chosen))
    current = cast(Mode, chosen or visit.viewer.person.mode)
    others = [Button(other.capitalize(), "mode", other) for other in get_args(Mode) if other != current]
    return Screen("Your mode", [blocks.section(status.MODES[current]), blocks.actions(*others)], again="mode")


@command("new", "Start our DM afresh", button="Start afresh")
async def new(visit: Visit, _: str) -> Screen:
    await preferences.start_afresh(visit.services, visit.viewer)
    return Screen.of("Fresh start: I won't read our earlier DMs. Your notes are still there.")
