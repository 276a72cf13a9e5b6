"""`/bob files`, the *Remember this* shortcut on a message with a file, and the buttons of a file's confirmation."""

from math import ceil

from bob.features.files import attachments, service
from bob.features.forget import slack as forget_slack
from bob.features.notes import rows
from bob.features.notes import service as notes
from bob.features.notes import slack as notes_slack
from bob.features.notes.service import Entry
from bob.memory import captions
from bob.ports import Button, Message
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.handlers import Context, Form, Outcome, Router, Screen
from bob.text import counted

router = Router()

PAGE_SIZE = 8


@router.command("files [words]", "See, search and delete my files", button="Files")
async def list_files(ctx: Context, words: str) -> Screen:
    return await page(ctx, f"1 {words}")


@router.action("files.page")
async def page(ctx: Context, value: str) -> Screen:
    number, _, words = value.partition(" ")
    words, current = rows.search_words(words), int(number)
    offset = (current - 1) * PAGE_SIZE
    entries, total, remark = await service.listing(ctx.services, ctx.viewer, words, offset, PAGE_SIZE)
    if current > (last := max(ceil(total / PAGE_SIZE), 1)):
        return await page(ctx, f"{last} {words}")
    content = [blocks.section(_heading(total, words, f", page {current} of {last}" if last > 1 else ""))]
    content += [blocks.context(remark)] if remark else []
    if not await service.are_switched_on(ctx.services):
        content.append(blocks.context("Files are switched off, so I neither take nor use them. You can still delete."))
    for entry in entries:
        content += [blocks.divider(), *_row(entry, ctx.viewer.person.timezone)]
    if buttons := rows.turning("files.page", current, 1, last + 1, words, first=1):
        content += [blocks.divider(), blocks.actions(*buttons)]
    return Screen("My files", content, again=f"files.page {current} {words}")


def _heading(total: int, words: str, pages: str) -> str:
    if words:
        return f"{counted(total, 'file')} on “{words}”{pages}."
    if not total:
        return "I have no files here yet. Attach one and tell me “save this”."
    return f"I have {counted(total, 'file')} that you can see here{pages}."


def _row(entry: Entry, timezone: str) -> list[Block]:
    file, id_ = entry.item, str(entry.item.id)
    source = [blocks.own_markup(f"<{entry.link}|Source>")] if entry.link else []
    delete = Button("Delete", "file.delete", f"{id_} {file.version}", "danger", attachments.DELETE_WARNING)
    history = [Button("History", "note.history", id_)] if file.version > 1 else []
    more = blocks.menu([*history, Button("Lock", "note.lock", id_), Button("Change scope", "file.scope", id_)])
    return [
        blocks.section(file.title),
        blocks.context(f"{file.text} · {captions.caption(file, timezone, teammate=entry.teammate)}", *source),
        blocks.actions(Button("Unlock", "note.unlock", id_)) if file.locked else blocks.actions(delete, more),
    ]


@router.action("remember_this.file")
async def remember_file(ctx: Context, _: str) -> Outcome:
    """Handle *Remember this* on a message with files.

    Beside a picture, or with files switched off, it is the words that are meant.
    """
    message: Message = ctx.fields["message"]
    if message.typed and not (attachments.has_readable(message) and await service.are_switched_on(ctx.services)):
        return await ctx.router.actions["remember_this"](ctx, "")
    return Screen.of(await attachments.save_later(ctx.services, ctx.viewer, message))


@router.action("file.save")
async def save(ctx: Context, value: str) -> Screen:
    ts, _, scope = value.partition(" ")
    message = await attachments.message_at(ctx.services, ctx.viewer, ctx.origin.thread, ts)
    return Screen.of(await attachments.save_later(ctx.services, ctx.viewer, message, scope or None))


@router.action("file.delete")
async def delete(ctx: Context, value: str) -> Screen:
    return await forget_slack.delete_item(ctx, value)


@router.action("file.undo")
async def undo(ctx: Context, value: str) -> Screen:
    """Take back the saving that gave a file this version."""
    item_id, version = map(int, value.split())
    if version > 1:
        await notes.restore_file(ctx.services, ctx.viewer, item_id, version - 1, version)
        done = "Done. The earlier file is back, and the newer one is in its history."
    elif preview := await forget_slack.delete(ctx, item_id, version):
        return preview
    else:
        done = "Done. I no longer have that file."
    return Screen.of(done, public_note=done)


@router.action("file.replace")
async def replace_file(ctx: Context, value: str) -> Screen:
    old_id, new_id, version = map(int, value.split())
    await service.replace_with(ctx.services, ctx.viewer, old_id, new_id, version)
    done = "Replaced. The earlier file is under History in /bob files, where you can restore it."
    return Screen.of(done, public_note=done)


@router.action("file.keep_both")
async def keep_both(ctx: Context, item_id: str) -> Screen:
    await service.get(ctx.services, ctx.viewer, int(item_id))
    done = "I've kept both. /bob files lists them."
    return Screen.of(done, public_note=done)


@router.action("file.scope")
async def scope_form(ctx: Context, item_id: str) -> Form:
    return await notes_slack.scope_form(ctx, item_id)
