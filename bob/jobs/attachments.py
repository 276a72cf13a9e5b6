"""A file attached to a message. It is read for one job, as data, and is not stored."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from bob.errors import InvalidInput
from bob.jobs.sources import Sources
from bob.language import secrets
from bob.llm import Picture
from bob.memory import documents, paths
from bob.memory.documents import Extracted, Piece, formats, matching
from bob.ports import Attachment, Message, Slack
from bob.services import Services
from bob.text import counted

MOST_CONTEXTS = 5
"""Text of up to this many times the model's context goes with its request whole, to be condensed."""
TABLE_LENGTH = 100_000
"""A longer spreadsheet is better queried than read."""
EXCERPT_LENGTH = 24_000
_UNNAMED = "Untitled"


@dataclass
class Opened:
    """An attachment with its text, secrets masked, or its picture, or the reason why it has neither."""

    name: str
    message: Message
    content: bytes = b""
    extracted: Extracted = field(default_factory=lambda: Extracted([]))
    picture: Picture | None = None
    problem: str = ""
    shown: Sequence[int] = ()
    """The positions of the passages that go into the first prompt, where they may be condensed."""
    best: Sequence[int] = ()
    """Those that go there as they are."""

    @property
    def key(self) -> str:
        return f"{self.message.channel_id} {self.message.ts} {self.name}"

    @property
    def gaps(self) -> list[str]:
        blank = self.extracted.pages_without_text
        return [*self.extracted.gaps, *[f"{counted(blank, 'page')} without text, perhaps scans"] * bool(blank)]

    def row(self, piece: Piece, sources: Sources) -> dict[str, Any]:
        label = f"{self.name}, page {piece.page}" if piece.page else self.name
        return passage_row(self.name, *piece) | {"ref": sources.message(self.message, label)}


def by_name(message: Message) -> dict[str, Attachment]:
    """Return a message's files. Those that share a name, as pasted screenshots do, are numbered."""
    named: dict[str, Attachment] = {}
    for file in message.attachments:
        names = (paths.numbered(secrets.mask(file.name) or _UNNAMED, number) for number in range(1, len(named) + 2))
        named[next(name for name in names if name not in named)] = file
    return named


async def fetch(slack: Slack, file: Attachment) -> tuple[Attachment, bytes]:
    """Raises `InvalidInput` with the reason, before the download where the name or size gives one."""
    file = file if file.url else await slack.attachment(file)
    file = replace(file, name=file.name or _UNNAMED)
    formats.check(file.name, file.size)
    return file, await slack.download(file)


async def read(services: Services, message: Message, name: str) -> Opened:
    file = by_name(message)[name]
    try:
        found, content = await fetch(services.slack, file)
        if not file.name and found.name != _UNNAMED:
            name = paths.numbered(secrets.mask(found.name), message.attachments.index(file) + 1)
        if formats.kind_of(name) != formats.PICTURE:
            return Opened(
                name, message, content, await documents.extract(name, content, services.readers, mask_secrets=True)
            )
        media_type, data, gaps = await documents.picture(name, content, services.readers)
        return Opened(name, message, b"", Extracted([], gaps=gaps), Picture(name, media_type, data))
    except InvalidInput as error:
        return Opened(name, message, problem=secrets.mask(str(error)))


async def choose_shown(opened: Sequence[Opened], question: str, room: int) -> None:
    """Give each file its share of a model's `room`: all of it, or else what bears most on the question."""
    with_text = [file for file in opened if file.extracted.pieces]
    for file in with_text:
        await asyncio.to_thread(_choose, file, question, room // len(with_text), EXCERPT_LENGTH // len(with_text))


def _choose(file: Opened, question: str, room: int, excerpt: int) -> None:
    pieces, excerpt = file.extracted.pieces, min(excerpt, room // 4)
    size = sum(len(piece.text.encode()) for piece in pieces)
    is_table = formats.kind_of(file.name) in formats.SPREADSHEETS
    if size <= (min(TABLE_LENGTH, room // 2) if is_table else MOST_CONTEXTS * room):
        file.shown = range(len(pieces))
        if size > room // 2:
            file.best = fitting(pieces, matching.positions(matching.find(pieces, question)), excerpt // 3)
    else:
        best = matching.positions(matching.find(pieces, question))
        file.shown = sorted(fitting(pieces, dict.fromkeys([*best[:1], 0, *best, *range(len(pieces))]), excerpt))


def fitting(pieces: Sequence[Piece], positions: Iterable[int], size: int) -> list[int]:
    """Return the first of these positions whose passages fit into so many bytes, and at least one."""
    chosen: list[int] = []
    for position in positions:
        if (size := size - len(pieces[position].text.encode())) < 0 and chosen:
            break
        chosen.append(position)
    return chosen


def about(file: Opened) -> dict[str, Any]:
    """Return what the model must know of a file besides its text."""
    told = {
        "problem": file.problem,
        "not_read": file.gaps,
        "tables_for_query_table": file.extracted.tables,
    }
    return {name: value for name, value in told.items() if value}


def notices(opened: Iterable[Opened], sources: Sources) -> list[dict[str, Any]]:
    """Return the rows of the first prompt that must not be condensed."""
    found = []
    for file in opened:
        told, pieces = about(file), file.extracted.pieces
        if len(file.shown) < len(pieces):
            tools = "query_table or read_attachment" if file.extracted.tables else "read_attachment"
            told["only_part"] = f"You have {len(file.shown):,} of its {len(pieces):,} passages. Use {tools}."
        found += [{"file": file.name, **told}] if told else []
        found += [file.row(pieces[position], sources) for position in file.best]
    return found


def rows(opened: Iterable[Opened], sources: Sources) -> list[dict[str, Any]]:
    return [file.row(file.extracted.pieces[position], sources) for file in opened for position in file.shown]


def passage_row(name: str, text: str, page: int | None) -> dict[str, Any]:
    return {"file": name, **({"page": page} if page else {}), "text": text}
