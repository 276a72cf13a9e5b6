"""`/bob settings`."""

import json
from collections.abc import Mapping

from bob.features.admin import settings
from bob.features.admin.settings import Entered, Saved, SettingRow, SettingsRefused
from bob.ports import Button, Footer, Post
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.handlers import Context, FieldsRefused, Form, Router, Screen
from bob.workspace.settings import GUIDANCE_LENGTH

router = Router()

LONGEST_NUMBER = 24


@router.command(
    "settings", "For admins: how I learn, what I keep and what I may spend", button="Settings", offered_to="admins"
)
async def open_settings(ctx: Context, _: str) -> Form:
    sheet = await settings.sheet(ctx.services.db, ctx.viewer.actor)
    content = [blocks.context("These apply to the whole workspace. Each change is recorded in the activity log.")]
    for group in sheet.groups:
        content += [blocks.heading(group.title), blocks.context(f"{group.introduction} {group.state}".strip())]
        content += [
            blocks.field(row.name, row.about.label, _control(row), hint=row.about.help, optional=row.is_optional)
            for row in group.rows
        ]
    return Form("Bob's settings", "settings", content, sheet.seen)


@router.submission("settings")
async def save_settings(ctx: Context, seen: str) -> Screen | Form:
    try:
        saved = await settings.save(ctx.services.db, ctx.services.slack, ctx.viewer.actor, ctx.fields, seen)
    except SettingsRefused as refusal:
        raise FieldsRefused(refusal.errors) from None
    if not (held := saved.held):
        undo = Button("Undo the new guidance", "settings.undo", " ".join(map(str, saved.earlier_ids)))
        return Screen.of(Post(_said(saved), footer=Footer(buttons=[undo])) if saved.earlier_ids else _said(saved))
    content = [blocks.section(line) for line in (*held.lines, held.footnote)]
    content.append(blocks.context("Nothing is deleted, and this stays as it was, unless you confirm."))
    content += [blocks.divider(), blocks.section(_said(saved))] if saved.labels else []
    data = json.dumps([held.entered, held.seen])
    return Form("Delete these for good?", "settings.confirm", content, data, submit="Save and delete")


@router.submission("settings.confirm")
async def confirm(ctx: Context, data: str) -> Screen:
    entered: Mapping[str, Entered]
    entered, seen = json.loads(data)
    saved = await settings.save(ctx.services.db, ctx.services.slack, ctx.viewer.actor, entered, seen, confirmed=True)
    return Screen.of(_said(saved))


@router.action("settings.undo")
async def restore_guidance(ctx: Context, earlier_ids: str) -> Screen:
    await settings.restore_guidance(ctx.services.db, ctx.viewer.actor, [*map(int, earlier_ids.split())])
    return Screen.of("The earlier guidance is back.")


def _said(saved: Saved) -> str:
    lines = ["Saved. You changed:", *(f"• {label}" for label in saved.labels), saved.remark]
    return "\n".join(lines).strip() if saved.labels else "Nothing changed."


def _control(row: SettingRow) -> Block:
    if isinstance(row.value, list):
        picker = {"type": "multi_channels_select", "placeholder": blocks.plain("Choose channels")}
        return picker | ({"initial_channels": row.value} if row.value else {})
    if row.about.choices:
        return blocks.choice([blocks.option(label, value) for value, label in row.about.choices.items()], row.value)
    is_text = row.about.control == "text"
    return blocks.text_box(row.value, multiline=is_text, length=GUIDANCE_LENGTH if is_text else LONGEST_NUMBER)
