"""`/bob files`, the *Remember this* shortcut on a message with a file, and the buttons of a file's confirmation."""

from dataclasses import replace
from math import ceil

from bob.memory import captions, placing
from bob.operations import attachments, files
from bob.operations.notes import Entry
from bob.ports import Button, Message
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.features import memory, rows
from bob.slack.visit import ACTIONS, Form, Outcome, Screen, Visit, action, command, submission
from bob.text import counted

PAGE_SIZE = 8


@command("files [words]", "See, search and delete my files", button="Files")
async def list_files(visit: Visit, words: str) -> Screen:
    return await page(visit, f"1 {words}")


@action("files.page")
async def page(visit: Visit, value: str) -> Screen:
    number, _, words = value.partition(" ")
    words, current = rows.search_words(words), int(number)
    entries, total = await files.listing(visit.services, visit.viewer, words, (current - 1) * PAGE_SIZE, PAGE_SIZE)
    if current > (last := max(ceil(total / PAGE_SIZE), 1)):
        return await page(visit, f"{last} {words}")
    content = [blocks.section(_heading(total, words, f", page {current} of {last}" if last > 1 else ""))]
    if not await files.are_switched_on(visit.services):
        content.append(blocks.context("Files are switched off, so I neither take nor use them. You can still delete."))
    for entry in entries:
        content += [blocks.divider(), *_row(entry, visit.viewer.person.timezone)]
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
    more = blocks.menu([Button("Lock", "note.lock", id_), Button("Change scope", "file.scope", id_)])
    return [
        blocks.section(file.title),
        blocks.context(f"{file.text} · {captions.caption(file, timezone, teammate=entry.teammate)}", *source),
        blocks.actions(Button("Unlock", "note.unlock", id_)) if file.locked else blocks.actions(delete, more),
    ]


@action("remember_this.file")
async def remember_file(visit: Visit, _: str) -> Outcome:
    """Beside a picture, or with files switched off, it is the words that are meant."""
    message: Message = visit.fields["message"]
    if message.typed and not (attachments.has_readable(message) and await files.are_switched_on(visit.services)):
        return await ACTIONS["remember_this"](visit, "")
    return Screen.of(await attachments.save_later(visit.services, visit.viewer, message))


@action("file.save")
async def save(visit: Visit, value: str) -> Screen:
    ts, _, scope = value.partition(" ")
    message = await attachments.message_at(visit.services, visit.viewer, visit.origin.thread, ts)
    return Screen.of(await attachments.save_later(visit.services, visit.viewer, message, scope or None))


@action("file.delete")
async def delete(visit: Visit, value: str) -> Screen:
    await files.delete(visit.services, visit.viewer, *map(int, value.split()))
    return await visit.again("Deleted. It's gone from my memory.")


@action("file.undo")
async def undo(visit: Visit, value: str) -> Screen:
    await files.delete(visit.services, visit.viewer, *map(int, value.split()))
    done = "Done. I no longer have that file."
    return Screen.of(done, public_note=done)


@action("file.scope")
async def scope_form(visit: Visit, item_id: str) -> Form:
    return replace(await memory.scope_form(visit, item_id), submission="file.scope")


@submission("file.scope")
async def change_scope(visit: Visit, item_id: str) -> Screen:
    scope, wider = placing.read(visit.fields["scope"])
    file = await files.move(visit.services, visit.viewer, int(item_id), scope=scope, wider=wider)
    public = "Saved. Who it is for was changed since: /bob files shows what you can see."
    return await visit.again(f"That file is now {captions.audience_phrase(file)}.", public)
