"""Takes records through the write gate in batches, short enough for a running Bob to get his turn between them."""

import asyncio
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from bob.db.engine import Database
from bob.db.session import in_batches
from bob.errors import BobError, InvalidInput
from bob.exchange.records import Line, Record
from bob.exchange.vectors import Meanings, Vectors, packed
from bob.memory import importing
from bob.memory.drafts import Draft
from bob.memory.importing import Importer
from bob.workspace import activity
from bob.workspace.activity import Event

BATCH = 200
# So that the model has work while a batch is written.
_BATCHES_AHEAD = 2


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def refused(self) -> int:
        return self.counts["refused"]

    def __str__(self) -> str:
        return ", ".join(f"{self.counts[name]:,} {name}" for name in ("added", "updated", "unchanged", "refused")) + "."


class Tally:
    def __init__(self, complain: Callable[[str], None], advance: Callable[[int], None]) -> None:
        self.summary = Summary()
        self._complain, self._advance = complain, advance

    def add(self, where: str, result: str | BobError) -> None:
        if isinstance(result, BobError):
            self._complain(f"{where}: {result}")
        self.summary.counts[result if isinstance(result, str) else "refused"] += 1
        self._advance(1)

    async def finish(self, db: Database) -> Summary:
        async with db.write() as session:
            activity.record(session, Event.IMPORTED, None, detail=str(self.summary))
        if self.summary.counts["updated"]:
            await db.scrub()
        return self.summary


@dataclass(frozen=True)
class _Batch:
    lines: list[tuple[str, Draft | BobError]]
    vectors: asyncio.Future[Meanings] | None


async def import_records(
    db: Database,
    lines: Iterable[Line],
    complain: Callable[[str], None],
    advance: Callable[[int], None] = lambda _: None,
    vectors: Vectors | None = None,
) -> Summary:
    """A bad line is reported and the rest go on, so importing the mended file adds just what was missing."""
    tally, importer = Tally(complain, advance), Importer()
    waiting: deque[_Batch] = deque()

    async def write(batch: _Batch) -> None:
        made = await packed(batch.vectors) if batch.vectors else {}
        async with db.write() as session:
            newest = await importing.newest_passage(session)
            results = iter(await importer.take(session, _drafts(batch.lines)))
            if vectors and made:
                await vectors.store(session, newest, made, BATCH)
        for where, content in batch.lines:
            tally.add(where, next(results) if isinstance(content, Draft) else content)

    for some in in_batches(_drafted(lines), BATCH):
        waiting.append(_Batch(some, await vectors.begin(_drafts(some)) if vectors else None))
        if len(waiting) > _BATCHES_AHEAD:
            await write(waiting.popleft())
    while waiting:
        await write(waiting.popleft())
    return await tally.finish(db)


def _drafted(lines: Iterable[Line]) -> Iterator[tuple[str, Draft | BobError]]:
    """A file that breaks halfway still gets a summary of what came before."""
    last = None
    try:
        for last in lines:
            yield last.where, _draft(last.content) if isinstance(last.content, Record) else last.content
    except InvalidInput as error:
        if last is None:
            raise
        yield f"After {last.where.lower()}", error


def _drafts(lines: list[tuple[str, Draft | BobError]]) -> list[Draft]:
    return [content for _, content in lines if isinstance(content, Draft)]


def _draft(record: Record) -> Draft:
    is_message = record.kind == "message"
    content = f"{record.thread}|{record.at}|{record.author}|{record.text}" if is_message else record.text
    return Draft(
        kind="message" if is_message else "note",
        category="fact" if record.kind == "note" or record.kind == "message" else record.kind,
        scope=record.scope,
        text=record.text,
        origin="imported",
        said=importing.said_in_import("message" if is_message else "note", record.scope, record.ref, content),
        at=record.at,
        author_name=record.author,
        ref=record.ref,
        thread=record.thread,
        channel_name=record.channel.removeprefix("#"),
        title=record.title,
        subject=record.subject,
        labels=record.labels,
    )
