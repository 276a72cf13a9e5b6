"""Imports records with their vectors, in batches that are short enough for a running Bob to write between them."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, create_engine, literal, tuple_
from sqlmodel import SQLModel

from bob.config import Config
from bob.db.engine import Database, open_database
from bob.db.session import Session, in_batches
from bob.errors import BobError, InvalidInput, Refused
from bob.exchange.records import Line, Record
from bob.memory import drafts, imports, index_feed
from bob.memory.drafts import Draft
from bob.memory.imports import Importer
from bob.recall.embedder import Embedder
from bob.recall.embedding import Embedding
from bob.workspace import activity
from bob.workspace.activity import Event

Embeddings = dict[str, Embedding]

BATCH = 200
# So that the model has work while a batch is written.
_BATCHES_AHEAD = 2
_EMBEDDED_AT_ONCE = 64


class Vectors:
    def __init__(self, db: Database, embedder: Embedder, thread: ThreadPoolExecutor) -> None:
        self._db, self._embedder, self._thread = db, embedder, thread

    async def begin(self, batch: Sequence[Draft]) -> asyncio.Future[Embeddings]:
        """Start embedding a batch's new notes, so that they are stored with their vectors."""
        async with self._db.read() as session:
            new = await imports.likely_new(session, batch)
        texts = []
        for draft in new:
            # A secret must not reach an embedding endpoint either.
            with suppress(Refused):
                texts.append(drafts.checked_text(draft.kind, draft.text))
        return await self._embed(texts)

    async def store(self, session: Session, after: int, made: dict[str, bytes], limit: int) -> None:
        """Save the vectors of the passages that are newer than `after`."""
        bare = await imports.passages_without_vectors(session, after, limit)
        if vectors := {id_: made[text] for id_, text in bare.items() if text in made}:
            await index_feed.store_vectors(session, vectors, self._embedder.name)

    async def catch_up(self, after: int) -> None:
        """Embed what was not known beforehand: changed notes, skills and the passages of files."""
        while True:
            async with self._db.read() as session:
                bare = await imports.passages_without_vectors(session, after, _EMBEDDED_AT_ONCE)
            if not (made := await packed(await self._embed([*bare.values()]))):
                return
            async with self._db.write() as session:
                await self.store(session, after, made, _EMBEDDED_AT_ONCE)
            after = max(bare)

    async def _embed(self, texts: list[str]) -> asyncio.Future[Embeddings]:
        """Start embedding these texts. Without a model the import goes on, and Bob embeds them once he can."""
        if texts:
            await self._embedder.load()
        return asyncio.wrap_future(self._thread.submit(self._encode, texts))

    def _encode(self, texts: list[str]) -> Embeddings:
        made: Embeddings = {}
        for start in range(0, len(texts), _EMBEDDED_AT_ONCE):
            some = texts[start : start + _EMBEDDED_AT_ONCE]
            made |= dict(zip(some, self._embedder.encode(some) or (), strict=False))
        return made


async def packed(embeddings: asyncio.Future[Embeddings]) -> dict[str, bytes]:
    """Pack the embeddings for storage, here and not in the model's thread, which sets the pace."""
    return {text: one.pack() for text, one in (await embeddings).items()}


@asynccontextmanager
async def embedding(db: Database, config: Config) -> AsyncIterator[Vectors]:
    """Yield the `Vectors` for an import. All that is written inside has its vector at the end, or a Bob makes it."""
    async with db.read() as session:
        newest = await imports.newest_passage(session)
    thread = ThreadPoolExecutor(1, "bob-import")
    try:
        yield (vectors := Vectors(db, Embedder(config), thread))
        # A running Bob embeds the rest by himself, and doing it twice would take the processor from his replies.
        if not db.gives_way:
            await vectors.catch_up(newest)
    finally:
        thread.shutdown(wait=False, cancel_futures=True)


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def refused(self) -> int:
        return self.counts["refused"]

    def __str__(self) -> str:
        return ", ".join(f"{self.counts[name]:,} {name}" for name in ("added", "updated", "unchanged", "refused")) + "."


class Tally:
    def __init__(self, complain: Callable[[str], None], advance: Callable[[int], None] = lambda _: None) -> None:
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
    vectors: asyncio.Future[Embeddings] | None


async def import_records(
    db: Database,
    lines: Iterable[Line],
    complain: Callable[[str], None],
    advance: Callable[[int], None] = lambda _: None,
    vectors: Vectors | None = None,
) -> Summary:
    """Import the records. A bad line is reported and the rest go on, so a mended file adds what was missing."""
    tally, importer = Tally(complain, advance), Importer()
    waiting: deque[_Batch] = deque()

    async def write(batch: _Batch) -> None:
        made = await packed(batch.vectors) if batch.vectors else {}
        async with db.write() as session:
            newest = await imports.newest_passage(session)
            results = iter(await importer.take(session, _drafts(batch.lines)))
            if vectors and made:
                await vectors.store(session, newest, made, BATCH)
        for where, content in batch.lines:
            tally.add(where, next(results) if isinstance(content, Draft) else content)

    for some in in_batches(_drafted(lines), db.batch_size(BATCH)):
        waiting.append(_Batch(some, await vectors.begin(_drafts(some)) if vectors else None))
        if len(waiting) > _BATCHES_AHEAD:
            await write(waiting.popleft())
    while waiting:
        await write(waiting.popleft())
    return await tally.finish(db)


def _drafted(lines: Iterable[Line]) -> Iterator[tuple[str, Draft | BobError]]:
    """Yield each line as a draft or an error. A file that breaks halfway still gives what came before."""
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
        said=imports.said_in_import("message" if is_message else "note", record.scope, record.ref, content),
        at=record.at,
        author_name=record.author,
        ref=record.ref,
        thread=record.thread,
        channel_name=record.channel.removeprefix("#"),
        title=record.title,
        subject=record.subject,
        labels=record.labels,
    )


# The largest tables, and no import's result depends on them.
_NOT_NEEDED = ("passage", "change", "activity", "step", "work")
_ROWS_AT_ONCE = 2000
_BLOBS_AT_ONCE = 10


@asynccontextmanager
async def throwaway_copy(config: Config) -> AsyncIterator[Database]:
    with TemporaryDirectory(prefix="bob-dry-run-") as folder:
        scratch = config.model_copy(update={"data_dir": Path(folder), "database_url": None})
        async with open_database(scratch) as copy:
            if (file := Database(config).file) is None or file.exists():
                async with open_database(config) as real:
                    await _fill(real, copy)
            yield copy


async def _fill(real: Database, copy: Database) -> None:
    # This connection checks no foreign keys, as Bob may be writing while the tables are read one by one.
    engine = create_engine(copy.url.set(drivername="sqlite"), hide_parameters=True)
    try:
        with engine.begin() as target:
            for table in SQLModel.metadata.tables.values():
                if table.name not in _NOT_NEEDED:
                    await _copy_rows(real, target, table)
    finally:
        engine.dispose()


async def _copy_rows(real: Database, target: Connection, table: Table) -> None:
    key = [*table.primary_key]
    query = first = table.select().order_by(*key).limit(_BLOBS_AT_ONCE if table.name == "blob" else _ROWS_AT_ONCE)
    while True:
        async with real.read() as session:
            rows = [dict(row) for row in (await (await session.connection()).execute(query)).mappings()]
        if not rows:
            return
        target.execute(table.insert().prefix_with("OR IGNORE"), rows)
        query = first.where(tuple_(*key) > tuple_(*(literal(rows[-1][one.name], one.type) for one in key)))
