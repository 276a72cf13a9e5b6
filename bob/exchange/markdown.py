"""Reads people's own Markdown: each paragraph and each item of a list is a note, titled by the headings above it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bob.errors import InvalidInput
from bob.exchange import mirror, pages
from bob.exchange.records import Line, field_name, record, text_of, with_unix_ends
from bob.language.file_dates import Order
from bob.memory.drafts import MAX_FIELD_LENGTH, MAX_LENGTH
from bob.memory.imports import HEADING_SEPARATOR
from bob.memory.skill_format import MAIN_FILE

SUFFIXES = (".md", ".markdown", ".txt")
LONGEST_FILE = 5_000_000
_FRONT_MATTER = re.compile(
    r"\s{0,20}---[ \t]*\n((?:[ \t]*+(?:#[^\n]*+)?\n){0,20}+ *+[\w\"'][^\n:]{0,200}:.{0,20000}?\n)(?:---|\.\.\.)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_FOR_EVERY_NOTE = ("kind", "scope", "author", "at", "subject", "labels", "channel", "title")
_BULLET = re.compile(r"\s*(?:[-+*]|[0-9]+[.)])\s*(?:\[[ xX]\]\s+)?")
_EMPHASISED = re.compile(r"(\*{1,3}|_{1,3})(?P<words>[^*_\n]++)\1:?")
_SENTENCE_ENDS = tuple(".!?。！？")
_BELOW_HEADINGS = 7
_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")


@dataclass
class _Passage:
    line: int
    title: str
    text: str


def files_in(path: Path) -> list[Path]:
    """Return the Markdown files below a folder, without skills, hidden folders and links."""
    found = []
    for parent, folders, names in os.walk(path):
        if MAIN_FILE in names:
            folders.clear()
            continue
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in ("node_modules", "__MACOSX")
        )
        files = (Path(parent, name) for name in sorted(names) if name.lower().endswith(SUFFIXES[:2]))
        found += [file for file in files if file.is_file() and not file.is_symlink() and file.name[0] != "."]
    return found


def read(path: Path, default_scope: str, order: Order | None = None) -> Iterator[Line]:
    if not (files := files_in(path) if path.is_dir() else [path]):
        raise InvalidInput(f"There are no Markdown files in {path.name}. Give a folder of .md files, or one file.")
    for file in files:
        name = file.relative_to(path).as_posix() if file != path else file.name
        try:
            shared, text = _front_matter(_text_of(file))
        except InvalidInput as error:
            yield Line(name, error)
            continue
        for passage in _passages(text):
            fields = shared | {"text": passage.text} | ({"title": passage.title} if passage.title else {})
            yield Line(f"{name}, line {passage.line}", record(fields, default_scope, order))


def _text_of(file: Path) -> str:
    text = with_unix_ends(text_of(file, most_bytes=4 * LONGEST_FILE))
    if len(text) > LONGEST_FILE:
        raise InvalidInput(f"It is over {LONGEST_FILE:,} characters. Split it up.")
    if f"\n{pages.OPENING}" in text:
        raise InvalidInput("It is part of an export. Import the export's whole folder, which keeps authors and scopes.")
    # What `bob sync` wrote may have been deleted since.
    if file.name != mirror.PLAIN_COPY:
        return mirror.blank_section(text)
    raise InvalidInput("bob sync wrote it. Use bob export to move memory to another Bob.")


def _front_matter(text: str) -> tuple[dict[str, Any], str]:
    """Return the front matter's fields, and the rest of the text with its lines where they were."""
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        # This loader builds only text, so 01/02/2026 reaches the check for dates as it was typed.
        fields = yaml.load(match[1], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        fields = None
    if not isinstance(fields, dict) or re.search(r"[\s\[,]\*\w", match[1]):
        raise InvalidInput("Its front matter is not plain YAML. Write lines such as author: Ana Ruiz, or remove it.")
    shared = {name: value for name, value in fields.items() if field_name(name) in _FOR_EVERY_NOTE}
    return shared, "\n" * match[0].count("\n") + text[match.end() :]


def _passages(text: str) -> list[_Passage]:
    # In text copied from a web page, these would hide that a line is a heading or an item.
    text = text.replace("\xa0", " ")
    lines = [line.rstrip() for line in text.split("\n")]
    found: list[_Passage] = []
    headings: dict[int, str] = {}
    lead = None
    for node in SyntaxTreeNode(_PARSER.parse(text)).children:
        whole = _source(lines, node)
        if whole.startswith("<!--") and whole.endswith("-->"):
            continue
        if node.type == "heading":
            level = int(node.tag[1])
            headings = {above: words for above, words in headings.items() if above < level}
            headings[level], lead = node.children[0].content, None
        elif node.type == "hr":
            headings.pop(_BELOW_HEADINGS, None)
            lead = None
        elif lead and _goes_with(lead, node) and len(lead.text) + len(whole) < MAX_LENGTH["note"]:
            if _EMPHASISED.fullmatch(lead.text):
                # It led in to this, and is no heading for what comes after.
                headings.pop(_BELOW_HEADINGS, None)
            lead.text, lead = f"{lead.text}\n{whole}", None
        elif node.type.endswith("_list"):
            # The sentence above a list may turn its meaning round, so the items take it along.
            is_heading = lead and _BELOW_HEADINGS in headings and _EMPHASISED.fullmatch(lead.text)
            title = _title([*headings.values(), *([lead.text] if lead and not is_heading else [])])
            items = [_Passage(_span(item)[0] + 1, title, _item_text(_source(lines, item))) for item in node.children]
            found += [item for item in items if item.text]
            lead = None
        else:
            # A line in bold serves as a heading. It may also be a statement, so it stays a note.
            if label := _EMPHASISED.fullmatch(whole):
                headings.pop(_BELOW_HEADINGS, None)
            found.append(lead := _Passage(_span(node)[0] + 1, _title([*headings.values()]), whole))
            if label and not _is_sentence(whole):
                headings[_BELOW_HEADINGS] = label["words"].rstrip(":")
    return found


def _title(parts: list[str]) -> str:
    """Join headings into a title. One that is too long loses the middle of its longest parts."""
    parts = [" ".join(part.split()) for part in parts if part.strip()]
    for most in range(MAX_FIELD_LENGTH, 0, -10):
        cut = (part if len(part) <= most else f"{part[: most // 2 - 1]}…{part[-most // 2 :]}" for part in parts)
        if len(title := HEADING_SEPARATOR.join(cut)) <= MAX_FIELD_LENGTH:
            break
    return title


def _goes_with(lead: _Passage, node: SyntaxTreeNode) -> bool:
    """Return whether the two mean nothing apart, as "We never ship on" and the list under it."""
    return node.type in ("fence", "code_block") or (node.type != "paragraph" and not _is_sentence(lead.text))


def _is_sentence(text: str) -> bool:
    return text.rstrip('*_)"”').endswith(_SENTENCE_ENDS)


def _item_text(source: str) -> str:
    first, _, rest = (source[bullet.end() :] if (bullet := _BULLET.match(source)) else source).partition("\n")
    return f"{first}\n{dedent(rest)}".strip()


def _source(lines: list[str], node: SyntaxTreeNode) -> str:
    return "\n".join(lines[slice(*_span(node))]).strip()


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    assert node.map
    return node.map
