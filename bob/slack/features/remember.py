"""`/bob remember`, the *Remember this* shortcut, and the buttons of a confirmation."""

from bob.operations import notes, remembering, review
from bob.slack import blocks
from bob.slack.visit import Form, Screen, Visit, action, command, submission

NEVER = "(?!)"


@command("remember …", "Save a note", in_message=NEVER, button="Add a note")
async def remember(visit: Visit, text: str) -> Screen | Form:
    if not text:
        hint = "Start with “for everyone” or “just for me” to choose who it is for."
        field = blocks.field("text", "What shall I remember?", blocks.text_box(multiline=True), hint=hint)
        return Form("Add a note", "note.add", [field])
    return Screen.of(await remembering.from_command(visit.services, visit.viewer, text, visit.said))


@submission("note.add")
async def add(visit: Visit, _: str) -> Screen:
    return Screen.of(await remembering.from_command(visit.services, visit.viewer, visit.fields["text"], visit.said))


@action("remember_this")
async def remember_this(visit: Visit, _: str) -> Screen:
    return Screen.of(await remembering.from_shortcut(visit.services, visit.viewer, visit.fields["message"]))


@action("note.undo")
async def undo(visit: Visit, value: str) -> Screen:
    item_id, version = map(int, value.split())
    await notes.undo(visit.services, visit.viewer, item_id, version)
    done = "Undone. I've forgotten that." if version == 1 else "Undone. The note says what it said before."
    return Screen.of(done, public_note=done)


@action("note.split")
async def keep_both(visit: Visit, value: str) -> Screen:
    item_id, version = map(int, value.split())
    await review.keep_both(visit.services, visit.viewer, item_id, version)
    done = "Saved. I've kept both, as two notes."
    return Screen.of(done, public_note=done)
