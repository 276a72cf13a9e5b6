"""Block Kit. People's text goes only into `plain_text` or rich text, where Slack finds no markup, links or mentions."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, zip_longest
from typing import Any

from bob.ports import Button, Footer, Mark, Post
from bob.text import shortened

Block = dict[str, Any]

SECTION_LENGTH = 3000
MESSAGE_BLOCKS = 50
VIEW_BLOCKS = 100
_CONTROL = re.compile(r"<(?=[@#][A-Z0-9]|!(?i:channel|here|everyone|group|subteam|date))")
LONGEST_CONTROL = len("<!everyone")
_MARK_EVENT = "bob_message"


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def defuse(markdown: str, mentions: Collection[str] = ()) -> str:
    """Escape mentions in Markdown.

    Only what Slack would take for a mention is escaped, as an entity inside code would be shown as typed.
    """
    allowed = tuple(f"<@{person_id}>" for person_id in mentions)
    return _CONTROL.sub(lambda found: "<" if markdown.startswith(allowed, found.start()) else "&lt;", markdown)


def plain(text: str, length: int = SECTION_LENGTH) -> Block:
    return {"type": "plain_text", "text": shortened(text, length) or " ", "emoji": False}


def own_markup(text: str) -> Block:
    """Return a block with Slack's markup, for Bob's own fixed words and never a person's or the model's."""
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def section(text: str | Block, accessory: Block | None = None) -> Block:
    if isinstance(text, str) and "\n" in text.strip() and not accessory:
        # Slack folds the line breaks of `plain_text`.
        return literal(shortened(text, SECTION_LENGTH))
    block = {"type": "section", "text": plain(text) if isinstance(text, str) else text}
    return block | {"accessory": accessory} if accessory else block


def unfolded(content: Sequence[Block]) -> list[Block]:
    """Return the blocks with the lines kept of each text beside a control, which rich text cannot have."""
    room = (MESSAGE_BLOCKS if len(content) <= MESSAGE_BLOCKS else VIEW_BLOCKS) - len(content)
    shown = []
    for block in content:
        is_plain = "accessory" in block and block["text"]["type"] == "plain_text"
        first, _, rest = block["text"]["text"].strip().partition("\n") if is_plain else ("", "", "")
        if not rest:
            shown.append(block)
        elif (room := room - 1) >= 0:
            shown += [block | {"text": plain(first)}, literal(rest)]
        else:
            shown.append(block | {"text": _one_line(block["text"]["text"])})
    return shown


def heading(text: str) -> Block:
    return {"type": "header", "text": plain(text, 150)}


def context(*texts: str | Block) -> Block:
    return {"type": "context", "elements": [_one_line(text) if isinstance(text, str) else text for text in texts]}


def _one_line(text: str) -> Block:
    """Return `plain_text` that shows where its line breaks were."""
    return plain(text.strip().replace("\n", " ⏎ "))


def divider() -> Block:
    return {"type": "divider"}


def button(what: Button) -> Block:
    element = {"type": "button", "text": plain(what.label, 75), "action_id": what.action, "value": what.value or "-"}
    if what.style:
        element["style"] = what.style
    if what.confirm:
        element["confirm"] = {
            "title": plain(f"{what.label}?", 100),
            "text": plain(what.confirm, 300),
            "confirm": plain(what.label, 30),
            "deny": plain("Cancel"),
            "style": what.style or "primary",
        }
    return element


def menu(choices: Sequence[Button]) -> Block:
    options = [option(choice.label, f"{choice.action} {choice.value}") for choice in choices]
    return {"type": "overflow", "action_id": "menu", "options": options}


def actions(*elements: Button | Block) -> Block:
    built = [button(element) if isinstance(element, Button) else element for element in elements]
    # Slack wants each action_id once in a block.
    return {
        "type": "actions",
        "elements": [one | {"action_id": f"{one['action_id']}#{n}"} for n, one in enumerate(built)],
    }


def option(label: str, value: str, description: str = "") -> Block:
    choice = {"text": plain(label, 75), "value": value}
    return choice | {"description": plain(description, 75)} if description else choice


def field(name: str, label: str, element: Block, *, hint: str = "", optional: bool = False) -> Block:
    block = {"type": "input", "block_id": name, "label": plain(label), "element": element | {"action_id": name}}
    return block | {"optional": optional} | ({"hint": plain(hint, 2000)} if hint else {})


def text_box(value: str = "", *, multiline: bool = False, length: int = SECTION_LENGTH) -> Block:
    element = {"type": "plain_text_input", "multiline": multiline, "max_length": length}
    return element | {"initial_value": value} if value else element


def choice(options: Sequence[Block], chosen: str | None = None, kind: str = "radio_buttons") -> Block:
    element = {"type": kind, "options": list(options)}
    return element | next(({"initial_option": one} for one in options if one["value"] == chosen), {})


def tick_boxes(options: Sequence[Block], ticked: Iterable[str] = ()) -> Block:
    values = set(ticked)
    initial = [one for one in options if one["value"] in values]
    return {"type": "checkboxes", "options": list(options)} | ({"initial_options": initial} if initial else {})


def of_post(post: Post) -> list[Block]:
    body = [section(post.text)] if post.text else []
    if post.markdown:
        body.append({"type": "markdown", "text": defuse(post.markdown, post.mentions)})
    for (text, caption), link in zip_longest(post.quotes, post.quote_links):
        opener: list[Block] = [{"type": "mrkdwn", "text": f"<{escape(link)}|Open in Slack>"}] if link else []
        body += [quotation(text), *([context(caption, *opener)] if caption else [])]
    return body + of_footer(post.footer)


def quotation(text: str) -> Block:
    return literal(text, "quote")


def literal(text: str, kind: str = "section") -> Block:
    """Return the text as rich text, which is also the only thing that Slack lets replace rich text."""
    part = {"type": f"rich_text_{kind}", "elements": [{"type": "text", "text": text}]}
    return {"type": "rich_text", "elements": [part]}


def of_footer(footer: Footer) -> list[Block]:
    line = [context(footer.text) | {"block_id": "footer-line"}] if footer.text else []
    return line + ([actions(*footer.buttons) | {"block_id": "footer-buttons"}] if footer.buttons else [])


def with_second_footer(content: Sequence[Block], footer: Footer, mark: Mark) -> list[Block]:
    own = [block for block in content if not str(block.get("block_id", "")).startswith("footer-second")]
    second = [block | {"block_id": f"footer-second-{block['type']}"} for block in of_footer(footer)]
    return [*own, *marked(second, mark)] if second else own


def is_footer(block: Block) -> bool:
    return str(block.get("block_id", "")).startswith("footer")


def without_footer(content: Sequence[Block]) -> list[Block]:
    body = [block for block in content if not is_footer(block)]
    # Slack may drop the ids of the blocks that end a stream. All before those was Markdown.
    while body and not mark_of(content) and body[-1]["type"] in ("context", "actions"):
        body.pop()
    return body


def marked(blocks: Sequence[Block], mark: Mark) -> list[Block]:
    """Put the mark in the last block's id. Slack drops the id of a Markdown block."""
    *rest, last = blocks if blocks and blocks[-1]["type"] != "markdown" else [*blocks, divider()]
    return [*rest, last | {"block_id": f"{last.get('block_id', 'body')}|{mark.part}|{mark.is_last:d}|{mark.key}"}]


def mark_of(blocks: Sequence[Block]) -> Mark | None:
    found = re.fullmatch(r"[\w-]+\|(\d+)\|([01])\|(.+)", blocks[-1].get("block_id", "")) if blocks else None
    return Mark(found[3], int(found[1]), found[2] == "1") if found else None


def metadata_of(mark: Mark) -> Block:
    """Return metadata that carries the mark, for a message with no blocks or whose ids Slack may drop."""
    return {"event_type": _MARK_EVENT, "event_payload": {"key": mark.key, "part": mark.part, "is_last": mark.is_last}}


def mark_in(metadata: Block) -> Mark | None:
    found = metadata.get("event_payload") if metadata.get("event_type") == _MARK_EVENT else None
    return Mark(found["key"], found["part"], found["is_last"]) if found else None


def simplified(content: Sequence[Block]) -> list[Block]:
    """Return the same words as plain sections, with the buttons and the footer as they are."""
    simple: list[Block] = []
    for is_kept, run in groupby(content, lambda block: block["type"] == "actions" or is_footer(block)):
        if is_kept:
            simple += run
        else:
            text = words_of(list(run))
            simple += [section(text[start : start + SECTION_LENGTH]) for start in range(0, len(text), SECTION_LENGTH)]
    return simple


def words_of(content: Sequence[Block]) -> str:
    """Return what the blocks say, without their controls."""
    lines = []
    for block in content:
        if block["type"] != "actions":
            text = block.get("text", "")
            inner = [text] if isinstance(text, dict) else block.get("elements", ())
            lines.append(words_of(inner) if inner else text)
    return "\n".join(filter(None, lines))


def summary(post: Post) -> str:
    """Return what a notification shows."""
    return escape(shortened(post.text or post.markdown or post.footer.text, 300))
