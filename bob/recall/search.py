"""Search, as the rest of Bob uses it."""

import asyncio
import logging
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from bob import clock
from bob.config import Config
from bob.db.engine import Database
from bob.db.tables.memory import Item, Kind
from bob.errors import StorageError
from bob.memory import feed
from bob.recall.embedder import Embedder
from bob.recall.excerpt import excerpt
from bob.recall.index import Index
from bob.recall.meaning import Floats
from bob.recall.question import Question, parse
from bob.recall.ranker import Ranked, rank
from bob.recall.shelf import Shelf
from bob.text import zone
from bob.workspace.audience import Audience

log = logging.getLogger(__name__)

MAX_LIMIT = 1000
_BATCH = 64
_EMBEDDED_IN_A_SEARCH = 16
_POLL_SECONDS = 30
"""How soon the index drops what another process deleted, if nobody searches."""
_GATHER_SECONDS = 0.1
"""What a job stores is indexed after its reply and not beside it, together with what other jobs stored."""
_PATIENCE_SECONDS = 3
"""How long a search waits for the model before it goes by keywords."""
_PASSAGES_A_FILE = 3
_LONGEST_MESSAGE = 1500
_RANKINGS = 3


@dataclass(frozen=True)
class Query:
    text: str
    kinds: Sequence[Kind] = ("note",)
    context: str = ""
    """The earlier turns of the thread, oldest first."""
    timezone: str = "UTC"
    limit: int = 10
    cutoff: bool = True
    """Leave out what does not bear on the question, even if nothing is left."""
    budget: int | None = None
    """The most characters that the hits' texts may add up to."""


@dataclass(frozen=True)
class Hit:
    item: Item
    text: str
    score: float
    page: int | None = None


class Search:
    def __init__(self, db: Database, config: Config) -> None:
        self._db = db
        self._embedder = Embedder(config)
        self._index = Index(db, self._embedder.name)
        self._unsaved: dict[int, bytes] = {}
        self._woken = asyncio.Event()
        self._embedding = asyncio.Lock()
        self._keeper: asyncio.Task[None] | None = None
        self._loader: asyncio.Task[None] | None = None
        self._patient_until = 0.0
        self._is_stopping = False

    async def start(self) -> None:
        """Returns at once. The model loads and the index warms in the background."""
        self._is_stopping = False
        self._load_model()
        self._keeper = self._keeper or asyncio.create_task(self._keep_up())

    async def stop(self) -> None:
        # The keeper is asked and not cancelled: a statement that is cut off leaves its connection open.
        self._is_stopping = True
        self.wake()
        if self._loader:
            self._loader.cancel()
        await asyncio.gather(*filter(None, (self._keeper, self._loader)), return_exceptions=True)
        self._keeper = self._loader = None
        await self._index.close()

    def wake(self) -> None:
        """Something was written."""
        self._woken.set()

    async def settle(self, audience: Audience | None = None) -> None:
        """Wait until the model has loaded or failed, and all that this audience, or any, can see is embedded."""
        loader = self._load_model()
        keys = {grant.scope for grant in audience.grants} if audience else None
        await self._index.catch_up(keys)
        await asyncio.wait([loader])
        await self._catch_up(keys)

    @property
    def health(self) -> str:
        if self._embedder.problem:
            return f"Search goes by keywords only: {self._embedder.problem}"
        if not self._embedder.is_ready:
            return "Search goes by keywords until the embedding model has loaded."
        if any(shelf.unembedded(1) for shelf in self._index):
            return "Search is working. Some items are found by keywords only until they have been embedded."
        return "Search is working, by keywords and meaning."

    async def embed(self, texts: Sequence[str]) -> Floats | None:
        """A vector of length one for each text, or None while the model is unavailable."""
        await self._wait_for_model()
        if not texts:
            return np.zeros((0, 0), np.float32) if self._embedder.is_ready else None
        encode = self._embedder.encode_question if len(texts) == 1 else self._embedder.encode
        meanings = await self._embedder.run(encode, [*texts])
        return np.stack([meaning.vector for meaning in meanings]) if meanings else None

    async def find(self, audience: Audience, query: Query) -> list[Hit]:
        """Best first."""
        await self._index.catch_up({grant.scope for grant in audience.grants})
        shelves = self._index.shelves(audience, query.kinds)
        limit = min(query.limit, MAX_LIMIT)
        if not shelves or limit < 1 or not query.text.strip():
            return []
        await self._wait_for_model()
        question, ranked = await self._rank(query, shelves, limit)
        async with self._db.read() as session:
            for _ in range(_RANKINGS):
                best = _best(ranked, limit)
                items = await feed.visible_items(session, audience, [row.item_id for row in best])
                if all(row.item_id in items for row in best):
                    break
                # Only the gate knows what a stored reply was made from. What it hides must not take others' places.
                ids = [row.item_id for row in ranked]
                hidden = [*set(ids) - (await feed.visible_items(session, audience, ids)).keys()]
                shelves, ranked = await asyncio.to_thread(_rank_without, hidden, question, shelves, query)
            found = [(row, items[row.item_id]) for row in best if row.item_id in items]
            parts = [row.passage_id for row, item in found if not _is_whole(row, item)]
            passages = await feed.texts(session, parts, self._embedder.name)
        hits = [
            Hit(item, passage.text, row.score, passage.page) if passage else Hit(item, item.text, row.score)
            for row, item in found
            if (passage := passages.get(row.passage_id)) or _is_whole(row, item)
        ]
        return hits if query.budget is None else await asyncio.to_thread(_within, query.budget, hits, question)

    async def _rank(self, query: Query, shelves: list[Shelf], limit: int) -> tuple[Question, list[Ranked]]:
        def work(embedder: Embedder | None) -> tuple[Question, list[Ranked]]:
            question = parse(query.text, query.context, clock.now().astimezone(zone(query.timezone)), shelves)
            if embedder and (meanings := embedder.encode_question(question.texts)):
                question.understand(meanings, embedder.baseline)
            return question, rank(question, shelves, limit, cutoff=query.cutoff)

        try:
            async with asyncio.timeout(None if self._embedder.is_local else _PATIENCE_SECONDS):
                if await self._embed_newest(shelves, _EMBEDDED_IN_A_SEARCH):
                    self.wake()
                return await self._embedder.run(work, self._embedder)
        except TimeoutError:
            return await asyncio.to_thread(work, None)

    def _load_model(self) -> asyncio.Task[None]:
        if self._loader is None:
            self._patient_until = asyncio.get_running_loop().time() + _PATIENCE_SECONDS
        if self._loader is None or (self._loader.done() and not self._embedder.is_ready):
            self._loader = asyncio.create_task(self._embedder.load())
            self._loader.add_done_callback(lambda _: self.wake() if self._embedder.is_ready else None)
        return self._loader

    async def _wait_for_model(self) -> None:
        if not self._embedder.is_ready:
            loader = self._load_model()
            await asyncio.wait([loader], timeout=max(self._patient_until - asyncio.get_running_loop().time(), 0))

    async def _keep_up(self) -> None:
        while not self._is_stopping:
            self._woken.clear()
            self._load_model()
            try:
                await self._catch_up()
            except StorageError as error:
                log.warning("The search index is behind. %s", error)
            except Exception:
                log.exception("The search index is behind.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _POLL_SECONDS)
            if not self._is_stopping:
                await asyncio.sleep(_GATHER_SECONDS)

    async def _catch_up(self, keys: Collection[str] | None = None) -> None:
        async with self._embedding:
            while not self._is_stopping:
                await self._index.catch_up(keys)
                found_any = await self._embed_newest([*self._index], _BATCH)
                if vectors := dict(self._unsaved):
                    async with self._db.write() as session:
                        await feed.store_vectors(session, vectors, self._embedder.name)
                    self._unsaved = {id_: vector for id_, vector in self._unsaved.items() if id_ not in vectors}
                if not found_any:
                    return

    async def _embed_newest(self, shelves: Sequence[Shelf], most: int) -> bool:
        """Give vectors to the newest passages that lack one. False if there was nothing that could be done."""
        if not self._embedder.is_ready:
            return False
        waiting = {id_: shelf for shelf in shelves for id_ in shelf.unembedded(most)}
        if not (ids := sorted(waiting)[-most:]):
            return False
        async with self._db.read() as session:
            passages = await feed.texts(session, ids, self._embedder.name)
        # Another Bob may have done the work already.
        vectors = {id_: v for id_, passage in passages.items() if (v := passage.vector or self._unsaved.get(id_))}
        if texts := {id_: passage.text for id_, passage in passages.items() if id_ not in vectors}:
            meanings = await self._embedder.run(self._embedder.encode, [*texts.values()])
            made = {id_: meaning.pack() for id_, meaning in zip(texts, meanings or (), strict=False)}
            self._unsaved |= made
            vectors |= made
        for shelf in {waiting[id_] for id_ in vectors}:
            shelf.fill(vectors)
        return bool(vectors)


def _rank_without(
    item_ids: list[int], question: Question, shelves: list[Shelf], query: Query
) -> tuple[list[Shelf], list[Ranked]]:
    shelves = [rest for shelf in shelves if (rest := shelf.without(item_ids))]
    return shelves, rank(question, shelves, min(query.limit, MAX_LIMIT), cutoff=query.cutoff)


def _best(ranked: Sequence[Ranked], limit: int) -> list[Ranked]:
    taken = Counter[int]()
    best = []
    for row in ranked:
        taken[row.item_id] += 1
        if taken[row.item_id] <= _PASSAGES_A_FILE:
            best.append(row)
        if len(best) == limit:
            break
    return best


def _is_whole(row: Ranked, item: Item) -> bool:
    return item.kind != "file" and row.length == len(item.text)


def _within(budget: int, hits: Sequence[Hit], question: Question) -> list[Hit]:
    """What does not fit is skipped. Only long messages are cut, and the best hit if it alone is over the budget."""
    stems = {term.stem for term in question.terms}
    kept: list[Hit] = []
    for hit in hits:
        longest = _LONGEST_MESSAGE if hit.item.kind == "message" else len(hit.text)
        if budget > 0 and (not kept or min(len(hit.text), longest) <= budget):
            kept.append(Hit(hit.item, excerpt(hit.text, stems, min(longest, budget)), hit.score, hit.page))
            budget -= len(kept[-1].text)
    return kept
