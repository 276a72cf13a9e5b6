"""`/bob acquaint` and `/bob about me`."""

from collections.abc import Iterable

from bob.operations import acquainting
from bob.operations.acquainting import ANSWER_LENGTH, FIRST_MEETING, QUESTIONS, STYLES
from bob.operations.notes import Entry
from bob.operations.teammates import FieldRefused
from bob.ports import Button
from bob.slack import blocks
from bob.slack.features import rows
from bob.slack.visit import FieldsRefused, Form, Screen, Visit, action, command, submission
from bob.workspace import style

OTHERS_SHOWN = 10
_ANY = "any"
_PRIVACY = "These are private notes. Only your answer style follows you into channels."


@command("acquaint", "Six optional questions, so that I know how to help you", button="Get acquainted")
async def acquaint(visit: Visit, _: str) -> Form:
    return await _form(visit, "Let's get acquainted", FIRST_MEETING)


@action("about.edit")
async def edit(visit: Visit, _: str) -> Form:
    return await _form(visit, "About you", [*QUESTIONS, *STYLES])


@action("about")
@command("about me", "Read and edit your profile and answer style", in_message="me", button="About you")
async def about(visit: Visit, _: str) -> Screen:
    found = await acquainting.about(visit.services, visit.viewer)
    lines = [opening + found.values[name] for name, (_, opening) in QUESTIONS.items() if found.values[name]]
    content = [
        blocks.heading("About you"),
        blocks.section("\n".join(lines) or "You haven't told me about yourself yet."),
        blocks.section(f"Answer style: {style.describe(found.values) or 'no preference'}."),
        blocks.context(_PRIVACY),
        blocks.actions(Button("Edit profile", "about.edit", style="primary"), Button("All notes", "command", "memory")),
    ]
    if found.others:
        content += [blocks.divider(), blocks.context("Your other preferences, newest first")]
        content += [block for note in found.others[:OTHERS_SHOWN] for block in rows.row(Entry(note), visit.viewer)]
    return Screen("About you", content, again="about")


@submission("about")
async def save(visit: Visit, _: str) -> Screen:
    entered = {name: visit.fields[name] or "" for name in (*QUESTIONS, *STYLES) if name in visit.fields}
    entered |= {name: "" for name in STYLES if entered.get(name) == _ANY}
    try:
        still = await acquainting.save(visit.services, visit.viewer, entered)
    except FieldRefused as refusal:
        raise FieldsRefused({refusal.field: str(refusal)}) from None
    notice = f"Saved. Another note of yours still asks for {still}: edit or delete it below." if still else "Saved."
    screen = await about(visit, "")
    return Screen(screen.title, [blocks.context(notice), *screen.blocks], screen.again)


async def _form(visit: Visit, title: str, names: Iterable[str]) -> Form:
    values = (await acquainting.about(visit.services, visit.viewer)).values
    content = [blocks.context(f"Skip whatever you like. {_PRIVACY}")]
    for name in names:
        if name in QUESTIONS:
            # The note may have been made longer where notes are edited.
            control = blocks.text_box(values[name], length=max(ANSWER_LENGTH, len(values[name])))
        else:
            options = [blocks.option(value.capitalize(), value) for value in STYLES[name][1]]
            options.insert(0, blocks.option("No preference", _ANY))
            control = blocks.choice(options, values[name] or _ANY, "static_select")
        content.append(blocks.field(name, (QUESTIONS.get(name) or STYLES[name])[0], control, optional=True))
    return Form(title, "about", content)
