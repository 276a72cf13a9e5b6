"""Cuts text into passages that one vector can stand for and a job's budget can hold."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

PASSAGE_LENGTH = 900

# The best place to cut comes first. A PDF ends its lines in mid-sentence, so a line's end ranks below a sentence's.
_BREAKS = [
    re.compile(pattern)
    for pattern in (r"\n(?=#{1,6} )", r"\n\n", r"\n(?=[ \t])", r"[.!?][\"”’)]?\s|[。！？]", r"\n", r"\s")
]


class Piece(NamedTuple):
    text: str
    page: int | None = None


@dataclass(frozen=True)
class Extracted:
    pieces: list[Piece]
    pages: int = 0
    """Zero for a format that has none."""
    tables: list[dict[str, Any]] = field(default_factory=list)
    """The name, title, number of rows and header of the first few."""
    gaps: list[str] = field(default_factory=list)
    """What people see in the file and Bob cannot."""

    @property
    def pages_without_text(self) -> int:
        return self.pages and self.pages - len({piece.page for piece in self.pieces})


@dataclass(frozen=True)
class Grid:
    """A table without its empty rows and columns."""

    name: str
    rows: list[list[str]]
    numbers: list[int]
    """Of each row, as a spreadsheet counts them."""
    header: int
    """Its position in `rows`. What stands above it is a title."""
    fractions: frozenset[str]


@dataclass(frozen=True)
class TableQuery:
    sql: str = ""
    header_row: int | None = None
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    seconds: float = 10


def of_prose(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= PASSAGE_LENGTH else _cut(text, start)
        piece = text[start:end].rstrip()
        # In code, the indentation of a line has a meaning.
        if piece := piece.lstrip("\n") if text[start - 1 : start] == "\n" else piece.lstrip():
            yield piece
        start = end


def of_table(header: str, rows: Iterable[str]) -> Iterator[str]:
    """Yield passages of whole rows under a copy of the header, without which their figures would mean nothing."""
    if len(header) > PASSAGE_LENGTH:
        yield from of_prose("\n".join([header, *rows]))
        return
    lines, length = [header], len(header)
    for row in rows:
        for line in of_prose(row):
            if len(lines) > 1 and length + len(line) >= PASSAGE_LENGTH:
                yield "\n".join(lines)
                lines, length = [header], len(header)
            lines.append(line)
            length += len(line) + 1
    yield "\n".join(lines)


def as_table(passage: str) -> tuple[str, list[str]] | None:
    """Return the header and the rows of a passage that `of_table` made."""
    lines = passage.split("\n")
    start = 2 if lines[0].startswith("[") and " | " not in lines[0] else 1
    is_table = len(lines) > start and "| " in lines[start - 1]
    return ("\n".join(lines[:start]), lines[start:]) if is_table else None


def _cut(text: str, start: int) -> int:
    for pattern in _BREAKS:
        if ends := [
            found.end() for found in pattern.finditer(text, start + PASSAGE_LENGTH // 3, start + PASSAGE_LENGTH)
        ]:
            return ends[-1]
    return start + PASSAGE_LENGTH
