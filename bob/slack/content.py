"""Turns a message's text, blocks, attachments and mail into the plain text that a person would read."""

import html
import re
from collections.abc import Iterator
from itertools import groupby
from string import ascii_lowercase
from typing import Any, NamedTuple

Json = dict[str, Any]

_SCHEMES = ("http://", "https://", "mailto:", "tel:")
_TOKEN = re.compile(r"<([^<>|\s]+|!date\^[^<>|]+)(?:\|([^<>]*))?>")
_MENTION = re.compile(r"<(?:[@#]|!subteam\^)([A-Z0-9]+)")
_ENTITY = re.compile("&(?:amp|lt|gt);")
_BORROWED = re.compile(r"```.*?(?:```|\Z)|^>>>.*|^>[^\n]*", re.DOTALL | re.MULTILINE)
# `without_struck` looks no further than 1,500 characters for the closing mark.
_STRETCH = re.compile(r"\S(?:.{0,1400}\S)?")
_NO_PREVIEW = "[no preview available]"
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
# Slack keeps adding kinds of block. They hold their words under these names, in the order that they are shown.
_SHOWN_KEYS = (
    *("title", "rich_text_title", "subtitle", "name", "label", "text", "body", "description", "details", "output"),
    *("fields", "elements", "child_blocks", "tasks", "chart", "series", "segments", "data", "sources", "subtext"),
    *("hero_image", "element", "initial_option", "initial_options", "accessory", "actions"),
)


class Piece(NamedTuple):
    text: str
    is_typed: bool = False


def plain_text(markup: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _TOKEN.sub(_token, markup))


def body(blocks: list[Json], markup: str) -> list[Piece]:
    """Return a message's own part. Its `text` is shown only if it has no blocks."""
    pieces = [
        piece
        for block in blocks
        for piece in (_rich_text(block) if block.get("type") == "rich_text" else map(Piece, _lines(block)))
    ]
    return pieces or _pieces_of(plain_text(markup))


def attached(raw: Json) -> Iterator[str]:
    """Yield what is shown below a message's own part, each with a label."""
    for attachment in raw.get("attachments") or ():
        if attachment.get("is_share") or attachment.get("is_msg_unfurl"):
            yield f"[Forwarded from {attachment.get('author_name') or 'elsewhere'}] {_forward(attachment)}".strip()
        elif not _is_preview(attachment) and (text := _attachment(attachment) or _fallback(attachment)):
            yield f"[Attachment]\n{text}"
    for file in raw.get("files") or ():
        yield _mail(file) if is_mail(file) else f"[Attached file: {file.get('name') or 'unnamed'}]"


def mentioned_ids(node: Any) -> Iterator[str]:
    """Yield the people, groups and channels that are mentioned in markup, blocks or attachments."""
    match node:
        case str():
            yield from _MENTION.findall(node)
        case list():
            yield from (id_ for child in node for id_ in mentioned_ids(child))
        case {"type": "user" | "usergroup" | "channel" as kind}:
            yield node.get(f"{kind}_id", "")
        case dict() if node.get("type") not in ("text", "plain_text", "raw_text"):
            yield from mentioned_ids([child for key, child in node.items() if key != "files"])


def is_mail(file: Json) -> bool:
    """Return whether it is a mail that Slack received, rather than an uploaded .eml file."""
    return file.get("mode") == "email"


def _is_preview(attachment: Json) -> bool:
    """Return whether the attachment is a link preview.

    A link preview is Slack's addition, and arrives later as an edit.
    """
    return any(map(attachment.get, ("from_url", "original_url", "app_unfurl_url")))


def _forward(attachment: Json) -> str:
    originals = [wrapper.get("message") or {} for wrapper in attachment.get("message_blocks") or ()]
    blocks = [block for original in (*originals, attachment) for block in original.get("blocks") or ()]
    lines = [piece.text for piece in body(blocks, attachment.get("text") or "")]
    below = dict.fromkeys(text for original in (*originals, attachment) for text in attached(original))
    rest = _attachment({key: attachment.get(key) for key in ("pretext", "title", "title_link", "fields")})
    return "\n".join(filter(None, [*lines, rest, *below])) or _fallback(attachment)


def _attachment(attachment: Json) -> str:
    def shown(holder: Json, key: str) -> str:
        return "" if holder.get(key) is None else plain_text(str(holder[key]))

    title, link = shown(attachment, "title"), attachment.get("title_link")
    fields = [[shown(field, "title"), shown(field, "value")] for field in attachment.get("fields") or ()]
    lines = [
        shown(attachment, "pretext"),
        shown(attachment, "author_name"),
        _link(link, title) if link and title else title,
        shown(attachment, "text"),
        *(": ".join(filter(None, field)) for field in fields),
        *_lines([attachment.get("blocks"), attachment.get("actions")]),
        shown(attachment, "footer"),
    ]
    return "\n".join(filter(None, lines))


def _fallback(attachment: Json) -> str:
    return plain_text(attachment.get("fallback") or "").replace(_NO_PREVIEW, "")


def _mail(file: Json) -> str:
    def people(key: str) -> str:
        return ", ".join(f"{one.get('name') or ''} {one.get('address') or ''}".strip() for one in file.get(key) or ())

    headers = {key.title(): people(key) for key in ("from", "to", "cc")} | {
        "Date": (file.get("headers") or {}).get("date"),
        "Subject": file.get("subject") or file.get("title"),
        "Files": ", ".join(one.get("filename") or "unnamed" for one in file.get("attachments") or ()),
    }
    text = (file.get("plain_text") or file.get("preview_plain_text") or "").strip()
    is_whole = file.get("plain_text") and not file.get("has_more")
    lines = [f"{name}: {value}" for name, value in headers.items() if value]
    return "\n".join(filter(None, ["[Mail]", *lines, text, "" if is_whole else "[The whole mail is an attached file]"]))


def _lines(node: Any) -> Iterator[str]:
    """Yield the lines of any block, or of any part of one."""
    match node:
        case str() if node.strip():
            yield node
        case list():
            yield from (line for child in node for line in _lines(child))
        case dict():
            yield from _object_lines(node)


def _object_lines(node: Json) -> Iterator[str]:
    match node:
        case {"type": "rich_text"}:
            yield from (piece.text for piece in _rich_text(node))
        case {"type": "mrkdwn", "text": str(markup)}:
            yield plain_text(markup)
        case {"type": "raw_number"}:
            yield str(node.get("text") or node.get("value", ""))
        case {"type": "button" | "workflow_button"}:
            label = " ".join(_lines(node.get("text")))
            yield f"[Button: {_link(node['url'], label) if node.get('url') else label}]"
        case {"type": "image"}:
            yield f"[Image: {', '.join(dict.fromkeys(_lines([node.get('title'), node.get('alt_text')])))}]"
        case {"type": "url", "url": str(url)}:
            yield _link(url, node.get("text"))
        case {"task_id": _, "status": str(status)}:
            yield from _lines([*map(node.get, _SHOWN_KEYS), f"Status: {status}"])
        case {"type": "checkboxes" | "radio_buttons", "options": list(options)}:
            chosen = [node.get("initial_option"), *(node.get("initial_options") or ())]
            yield from (f"[{'x' if one in chosen else ' '}] {' '.join(_lines(one))}" for one in options)
        case {"rows": list(rows)}:
            yield from _lines([node.get("caption"), node.get("label")])
            yield from (" | ".join(map(_cell, row if isinstance(row, list) else [row])) for row in rows)
        case {"label": str(label), "value": int(value) | float(value)}:
            yield f"{label}: {value}"
        case _:
            yield from _lines([*map(node.get, _SHOWN_KEYS)])


def _cell(cell: Any) -> str:
    """Return it on one line, and without a bar that would read as the next column."""
    return " ".join(" ".join(_lines(cell)).split()).replace("|", "\\|")


def _rich_text(block: Json) -> Iterator[Piece]:
    for node in block.get("elements") or ():
        match node.get("type"):
            case "rich_text_section":
                yield from _pieces_of(_inline(node))
            case "rich_text_list":
                depth, is_quoted = node.get("indent") or 0, bool(node.get("border"))
                for number, entry in enumerate(node.get("elements") or (), (node.get("offset") or 0) + 1):
                    bullet = f"{_numeral(number, depth)}." if node.get("style") == "ordered" else "-"
                    yield Piece(f"{'> ' * is_quoted}{'  ' * depth}{bullet} {_inline(entry)}", not is_quoted)
            case "rich_text_quote":
                yield Piece("> " + _inline(node).replace("\n", "\n> "))
            case "rich_text_preformatted":
                yield Piece(f"```\n{_inline(node)}\n```")
            case _:
                yield from map(Piece, _lines(node))


def _numeral(number: int, depth: int) -> str:
    """Return an entry's number as Slack shows it, so that "point 2b" can be found."""
    if depth % 3 == 1 and 0 < number <= len(ascii_lowercase):
        return ascii_lowercase[number - 1]
    return "x" * (number // 10) + _ROMAN_UNITS[number % 10] if depth % 3 == 2 and 0 < number < 40 else str(number)


def _pieces_of(text: str) -> list[Piece]:
    pieces, start = [], 0
    for borrowed in _BORROWED.finditer(text):
        pieces += [Piece(text[start : borrowed.start()].strip("\n"), is_typed=True), Piece(borrowed[0])]
        start = borrowed.end()
    return [piece for piece in [*pieces, Piece(text[start:].strip("\n"), is_typed=True)] if piece.text]


def _inline(node: Json) -> str:
    """Return its text, with what is struck out between tildes. They count only at the edge of a word."""
    parts: list[str] = []
    for is_struck, run in groupby(node.get("elements") or (), lambda one: bool(_style(one).get("strike"))):
        text = "".join(map(_element, run))
        if is_struck:
            text = _STRETCH.sub(r"~\g<0>~", text.replace("~", "")).replace("~~", "~ ~")
        if text:
            is_joined = parts and re.fullmatch(r"[\w~]~|~\w", parts[-1][-1] + text[0])
            parts.append(f" {text}" if is_joined else text)
    return "".join(parts)


def _style(element: Json) -> Json:
    return style if isinstance(style := element.get("style"), dict) else {}


def _element(element: Json) -> str:
    match element:
        case {"type": "user" | "canvas_user_mention", "user_id": id_} | {"type": "usergroup", "usergroup_id": id_}:
            return f"@{id_}"
        case {"type": "channel", "channel_id": id_}:
            return f"#{id_}"
        case {"type": "broadcast", "range": everyone}:
            return f"@{everyone}"
        case {"type": "color", "value": value}:
            return str(value)
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"url": str(url)} if url and element.get("type") != "date":
            return _link(url, element.get("text") or element.get("label"))
    text = str(next(filter(None, map(element.get, ("text", "label", "fallback", "salesforce_field_label"))), ""))
    return f"`{text}`" if _style(element).get("code") else text


def _token(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    match target[0]:
        case "@":
            return target
        case "#":
            return f"#{label}" if label else target
        case "!":
            return label or f"@{target[1:].removeprefix('subteam^')}"
        case _:
            return _link(target, label)


def _link(url: str, label: str | None) -> str:
    """Return a link as text.

    Slack labels a typed address with what was typed. Any other label would lose the address.
    """
    if not label or (label.endswith("…") and label[:-1] in url):
        return url
    return label if url in (label, *(scheme + label for scheme in _SCHEMES)) else f"{label} ({url})"
