"""What Bob says when he has saved, replaced or proposed a note."""

from bob.db.tables.memory import Item
from bob.language import intents, style
from bob.learning.reconcile import Reconciled
from bob.memory import captions
from bob.ports import Button, Footer, Post
from bob.text import day
from bob.workspace import scopes
from bob.workspace.audience import Room


def confirmation(saved: Reconciled, room: Room | None, timezone: str, *, is_second: bool = False) -> Post:
    """Return the post that confirms a note. `is_second` is for news about one that was confirmed already."""
    note, id_ = saved.item, str(saved.item.id)
    whom, stamp = captions.audience_phrase(note), f"{id_} {note.version}"
    if note.status == "proposed":
        return _proposal(saved)
    quotes, buttons = [(note.text, "")], [Button("Undo", "note.undo", stamp)]
    match saved.outcome:
        case "replaced":
            text = f"Updated, {whom}."
            buttons.append(Button("Keep both", "note.split", stamp))
        case "created" if not is_second:
            whose = " It is one teammate's own: /bob teammates can share it with all." if note.teammate_id else ""
            text = f"Saved, {whom}.{whose}"
            buttons.insert(0, Button("Change scope", "saved.scope", id_))
        case "created":
            text, buttons = "That differs from a note that I have.", []
        case "reinforced" if len(saved.overruled) == 1:
            text, buttons = f"Settled, {whom}.", [Button("Undo", "dispute.reopen", f"{id_} {saved.overruled[0].id}")]
        case _:
            text, quotes = f"I already have that, {whom}.", [(note.text, captions.caption(note, timezone))]
            buttons = [Button("Keep both", "retired.restore", str(saved.merged_id))] if saved.merged_id else []
    quotes += [(old, "It replaces this, which I no longer use.") for old in saved.replaced]
    if saved.rival:
        quotes.append((saved.rival.text, f"This note disagrees. {origin(saved.rival, timezone)}"))
        buttons.insert(0, Button("Which holds?", "dispute.open", id_, style="primary"))
    if saved.wider:
        readers = captions.audience_phrase(saved.wider)
        quotes.append((saved.wider.text, f"The note {readers} still says this. {origin(saved.wider, timezone)}"))
        buttons.insert(0, updating_for_all(note))
    return Post(text, quotes=quotes, footer=Footer("" if is_second else small_print(note, room), buttons))


def updating_for_all(note: Item) -> Button:
    warning = "Everyone who can see the other note will read this one in its place."
    return Button("Update it for everyone", "note.widen", f"{note.id} {note.version}", "primary", warning)


def origin(note: Item, timezone: str) -> str:
    credit = captions.credit(note)
    return f"{credit[0].upper()}{credit[1:]}, {day(note.at, timezone)}."


def small_print(note: Item, room: Room | None) -> str:
    if scopes.kind_of(note.scope) == "private":
        preferred = style.describe(intents.answer_style(note.text)) if note.category == "preference" else ""
        return f"You'll get {preferred}, in every channel." if preferred else ""
    is_closed = room and room.channel.kind != "public" and not room.channel.sealed
    if is_closed and scopes.kind_of(note.scope) == "channel":
        return "Admins can reveal this channel's notes in the console, and that is logged."
    return ""


def _proposal(saved: Reconciled) -> Post:
    note, id_ = saved.item, str(saved.item.id)
    buttons = [
        Button("Save", "proposal.keep", f"{id_} {note.version}", style="primary"),
        Button("Edit", "note.edit", id_),
        Button("Change scope", "note.scope", id_),
        Button("Discard", "proposal.discard", id_),
    ]
    quotes = [(note.text, ""), *((old, "It would replace this.") for old in saved.replaced)]
    why = f"Why I ask: {note.doubt}." if note.doubt else ""
    return Post(f"Shall I save this, {captions.audience_phrase(note)}?", quotes=quotes, footer=Footer(why, buttons))
