"""A note or skill as a row of a list, with what can be done to it."""

from bob.db.tables.memory import Item
from bob.errors import InvalidInput
from bob.features.notes.service import Entry
from bob.learning import confirmations
from bob.memory import captions
from bob.memory.skills import Known
from bob.ports import Button
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.text import shortened
from bob.workspace.audience import Viewer

ROW_LENGTH = 600
QUOTE_LENGTH = 200
MOST_QUOTES = 4
WORDS_LENGTH = 200
DRAFT = "A draft, not in use until someone opens and keeps it"


def row(entry: Entry, viewer: Viewer) -> list[Block]:
    item = entry.item
    if item.kind == "skill":
        return skill_row(Known.of(item), viewer)
    facts = captions.caption(item, viewer.person.timezone, is_disputed=bool(entry.rivals), teammate=entry.teammate)
    caption: list[str | Block] = [facts]
    if described := captions.described(item):
        caption.append(described)
    if item.status == "proposed":
        caption.append(
            "Not in force"
            if item.category == "rule"
            else f"Not in use until someone keeps it: {captions.why_proposed(item)}"
        )
    if entry.link:
        caption.append(blocks.own_markup(f"<{entry.link}|Source>"))
    text = f"{item.title}\n{item.text}" if item.title else item.text
    # A person must be able to read all that they keep.
    length = blocks.SECTION_LENGTH if item.status == "proposed" else ROW_LENGTH
    caption += [f"{quote.name}: “{shortened(quote.words, QUOTE_LENGTH)}”" for quote in entry.quotes[:MOST_QUOTES]]
    if entry.replaces:
        verb = "Would replace" if item.status == "proposed" else "Corrects" if item.replaces_id else "Replaced"
        caption.append(f"{verb}: “{shortened(entry.replaces, ROW_LENGTH)}”")
    return [blocks.section(shortened(text, length)), blocks.context(*caption), blocks.actions(*_controls(entry))]


def skill_row(known: Known, viewer: Viewer) -> list[Block]:
    """Return a skill's row in a list. A draft has no *Keep* here, as a person must open it first."""
    skill, item = known.skill, known.item
    opening = Button("Open", "skill.open", str(item.id)) if item else Button("Open", "skill.built_in", skill.name)
    caption = [captions.caption(item, viewer.person.timezone), captions.described(item)] if item else ["Built in"]
    caption += [DRAFT] if item and item.status == "proposed" else []
    text = shortened(f"{skill.name}\n{skill.description}", ROW_LENGTH)
    return [blocks.section(text, blocks.button(opening)), blocks.context(*filter(None, caption))]


def changes(item: Item, *others: Button) -> list[Button | Block]:
    id_ = str(item.id)
    history = Button("History", "note.history", id_)
    if item.locked:
        return [Button("Unlock", "note.unlock", id_), history]
    rest = [history, Button("Lock", "note.lock", id_), Button("Labels and links", "note.details", id_)]
    rest += [] if item.category == "rule" else [Button("Change scope", "note.scope", id_)]
    rest += (
        [Button("Mark as disputed", "dispute.choose", id_)] if item.kind == "note" and item.category != "rule" else []
    )
    return [Button("Edit", f"{item.kind}.edit", id_), _delete(item), *others, blocks.menu(rest)]


def search_words(typed: str) -> str:
    """Shorten search words, as they ride in the ids of buttons and blocks, which Slack keeps short."""
    if len(words := " ".join(typed.split())) > WORDS_LENGTH:
        raise InvalidInput(f"That search is longer than {WORDS_LENGTH} characters. Try a few words.")
    return words


def turning(action: str, start: int, size: int, total: int, words: str = "", *, first: int = 0) -> list[Button]:
    pages = {"Previous": start - size, "Next": start + size}
    return [Button(label, action, f"{to} {words}".strip()) for label, to in pages.items() if first <= to < total]


def _controls(entry: Entry) -> list[Button | Block]:
    item, id_ = entry.item, str(entry.item.id)
    if item.origin == "system":
        return [Button("Open", "instructions")]
    if item.category == "rule":
        return [Button("All rules", "rules.page", "0"), *changes(item)]
    if item.status == "proposed":
        keep = Button("Keep", "proposal.keep", f"{id_} {item.version}", style="primary")
        others = [Button("Edit", "note.edit", id_), Button("Discard", "proposal.discard", id_)]
        return [keep, *others, blocks.menu([Button("Change scope", "note.scope", id_)])]
    if item.kind != "note":
        return [_delete(item)]
    others = [Button("Which holds?", "dispute.open", id_)] if entry.rivals else []
    return changes(
        item, *others, *([confirmations.updating_for_all(item)] if item.replaces_id and entry.replaces else [])
    )


def _delete(item: Item) -> Button:
    return Button("Delete", "note.delete", f"{item.id} {item.version}", "danger", captions.DELETE_WARNING)
