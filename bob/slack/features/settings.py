"""`/bob settings`."""

from bob.operations import settings
from bob.operations.settings import Row, SettingsRefused
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.visit import FieldsRefused, Form, Screen, Visit, command, submission
from bob.workspace.settings import GUIDANCE_LENGTH

LONGEST_NUMBER = 24


@command(
    "settings", "For admins: how I learn, what I keep and what I may spend", button="Settings", offered_to="admins"
)
async def open_settings(visit: Visit, _: str) -> Form:
    sheet = await settings.sheet(visit.services, visit.viewer)
    content = [blocks.context("These apply to the whole workspace. Each change is recorded in the activity log.")]
    for group in sheet.groups:
        content += [blocks.heading(group.title), blocks.context(group.introduction)]
        content += [
            blocks.field(row.name, row.about.label, _control(row), hint=row.about.help, optional=row.is_optional)
            for row in group.rows
        ]
    return Form("Bob's settings", "settings", content, sheet.seen)


@submission("settings")
async def save_settings(visit: Visit, seen: str) -> Screen:
    try:
        changed = await settings.save(visit.services, visit.viewer, visit.fields, seen)
    except SettingsRefused as refusal:
        raise FieldsRefused(refusal.errors) from None
    listed = "\n".join(f"• {label}" for label in changed)
    return Screen.of(f"Saved. You changed:\n{listed}" if changed else "Nothing changed.")


def _control(row: Row) -> Block:
    if isinstance(row.value, list):
        picker = {"type": "multi_channels_select", "placeholder": blocks.plain("Choose channels")}
        return picker | ({"initial_channels": row.value} if row.value else {})
    if row.about.choices:
        return blocks.choice([blocks.option(label, value) for value, label in row.about.choices.items()], row.value)
    is_text = row.about.control == "text"
    return blocks.text_box(row.value, multiline=is_text, length=GUIDANCE_LENGTH if is_text else LONGEST_NUMBER)
