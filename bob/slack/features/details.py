"""The form for a note's or skill's title, subject, labels and links."""

from bob.db.tables.memory import Item
from bob.memory import captions, drafts
from bob.operations import describing
from bob.operations.describing import Details
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.features import memory
from bob.slack.visit import Form, Screen, Visit, action, submission

SUGGESTED_OF_A_KIND = 5
_BOXES_A_FIELD = 10


@action("note.details")
async def details_form(visit: Visit, item_id: str) -> Form:
    item = await memory.changeable(visit, item_id)
    linked, near = await describing.link_choices(visit.services, visit.viewer, item, SUGGESTED_OF_A_KIND)
    fields = [_box("title", "Title", item.title)] if item.kind == "note" else []
    fields.append(_box("subject", "Subject", item.subject, "The person or account that it is about."))
    labels = blocks.text_box(", ".join(item.labels))
    fields.append(blocks.field("labels", "Labels", labels, hint="With commas between them.", optional=True))
    options = [_option(one) for one in (*linked, *near)]
    for start in range(0, len(options), _BOXES_A_FIELD):
        boxes = blocks.tick_boxes(options[start : start + _BOXES_A_FIELD], [str(one.id) for one in linked])
        hint = "When I use this, I get what it links to as well."
        fields.append(blocks.field(f"links{start or ''}", "Links to", boxes, hint=hint, optional=True))
    return Form("Labels and links", "note.details", fields, data=str(item.id))


@submission("note.details")
async def describe(visit: Visit, item_id: str) -> Screen:
    fields = visit.fields
    links = [int(id_) for name, ticked in fields.items() if name.startswith("links") for id_ in ticked or ()]
    details = Details(fields.get("title", ""), fields["subject"], fields["labels"].split(","), links)
    await describing.describe(visit.services, visit.viewer, int(item_id), details)
    return await visit.again("Saved.")


def _box(name: str, label: str, value: str, hint: str = "") -> Block:
    return blocks.field(name, label, blocks.text_box(value, length=drafts.MAX_FIELD_LENGTH), hint=hint, optional=True)


def _option(item: Item) -> Block:
    return blocks.option(captions.name(item), str(item.id), f"{item.kind.title()} · {captions.scope_name(item)}")
