"""A note as a row of a list, with what can be done to it."""

from bob.memory import captions
from bob.operations.notes import Entry
from bob.ports import Button
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.text import shortened
from bob.workspace.audience import Viewer

ROW_LENGTH = 600
DELETE_WARNING = "It goes for good, with its history and my stored replies that used it. Slack's own messages stay."


def row(entry: Entry, viewer: Viewer) -> list[Block]:
    item = entry.item
    caption: list[str | Block] = [captions.caption(item, viewer.person.timezone, is_disputed=bool(entry.rivals))]
    if item.status == "proposed":
        caption.append("Not in use until someone keeps it")
    if entry.link:
        caption.append(blocks.own_markup(f"<{entry.link}|Source>"))
    text = f"{item.title}\n{item.text}" if item.title else item.text
    # A person must be able to read all that they keep.
    length = blocks.SECTION_LENGTH if item.status == "proposed" else ROW_LENGTH
    return [blocks.section(shortened(text, length)), blocks.context(*caption), blocks.actions(*_controls(entry))]


def _controls(entry: Entry) -> list[Button | Block]:
    item, id_ = entry.item, str(entry.item.id)
    edit = Button("Edit", "note.edit", id_)
    delete = Button("Delete", "note.delete", id_, style="danger", confirm=DELETE_WARNING)
    history = Button("History", "note.history", id_)
    scope = Button("Change scope", "note.scope", id_)
    if item.status == "proposed":
        keep = Button("Keep", "proposal.keep", f"{id_} {item.version}", style="primary")
        return [keep, edit, Button("Discard", "proposal.discard", id_), blocks.menu([scope])]
    if item.kind != "note":
        return [delete]
    if item.locked:
        return [Button("Unlock", "note.unlock", id_), history]
    settle = [Button("Which holds?", "dispute.open", id_)] if entry.rivals else []
    return [edit, delete, *settle, blocks.menu([history, Button("Lock", "note.lock", id_), scope])]
