"""Keeps the embedding model loaded, the indexes current, and every passage embedded."""

import asyncio
import logging
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from bob import clock
from bob.config import Config
from bob.db.engine import Database
from bob.db.tables.memory import Kind
from bob.errors import StorageError
from bob.memory import history, index_feed
from bob.recall.embedder import Embedder
from bob.recall.history_index import HistoryIndex
from bob.recall.index import Index
from bob.recall.segment import Segment
from bob.workspace.audience import Audience

log = logging.getLogger(__name__)

MODEL_WAIT_SECONDS = 3
"""How long a search waits for the model before it goes by keywords."""
_BATCH = 64
_POLL_SECONDS = 30
"""How soon the index drops what another process deleted, if nobody searches."""
_GATHER_SECONDS = 0.1
"""What a job stores is indexed after its reply and not beside it, together with what other jobs stored."""
_CHATS_HELD_FOR = timedelta(days=1)
_JOB_STORES_WITHIN = timedelta(minutes=1)


class Indexer:
    def __init__(self, db: Database, config: Config) -> None:
        self._db = db
        self._embedder = Embedder(config)
        self._index = Index(db, self._embedder.name, ("note", "skill", "file"))
        self._chats = Index(db, self._embedder.name, ("message",))
        """Every job adds chats and few search them, so only those of the scopes in `_chats_searched_at` are held."""
        self._chats_searched_at: dict[str, datetime] = {}
        self._history = HistoryIndex(db, self._embedder.name, self.wake_for_chats)
        self._has_changes = True
        self._unsaved: dict[int, bytes] = {}
        self._woken = asyncio.Event()
        self._embedding = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None
        self._loader: asyncio.Task[None] | None = None
        self._wait_until = 0.0
        self._is_stopping = False

    async def start(self) -> None:
        """Start loading the model and warming the index in the background."""
        self._is_stopping = False
        self._load_model()
        self._task = self._task or asyncio.create_task(self._run())

    async def stop(self) -> None:
        # The task is asked and not cancelled: a statement that is cut off leaves its connection open.
        self._is_stopping = True
        self.wake()
        if self._loader:
            self._loader.cancel()
        await asyncio.gather(*filter(None, (self._task, self._loader)), return_exceptions=True)
        self._task = self._loader = None
        await self._index.close()
        await self._chats.close()
        await self._history.close()

    def wake(self) -> None:
        """Have the index take in what was just written."""
        self._has_changes = True
        self._woken.set()

    def wake_for_chats(self) -> None:
        self._woken.set()

    async def take_in(self, scope: str) -> None:
        """Wait until all of a scope is found by its keywords. A search does not wait for a long file."""
        await self._index.catch_up([scope])
        await self._index.wait_for_long_files([scope])
        self.wake()

    async def settle(self, audience: Audience | None = None) -> None:
        """Wait until the model has loaded or failed, and all that this audience, or any, can see is embedded."""
        loader = self._load_model()
        keys = {grant.scope for grant in audience.grants} if audience else None
        await self._index.catch_up(keys)
        await self._index.wait_for_long_files(keys)
        await asyncio.wait([loader])
        await self._catch_up(keys)
        async with self._db.read() as session:
            in_history = [grant.scope for grant in await history.grants(session, audience)] if audience else None
        await self._history.catch_up(in_history)
        while await self._embed_history() or await self._embed_chats(keys):
            pass

    @property
    def goes_by_meaning(self) -> bool:
        """False while the embedding model is loading or unavailable, when only keywords count."""
        return self._embedder.is_ready

    @property
    def health(self) -> str:
        if self._embedder.problem:
            return f"Search goes by keywords only: {self._embedder.problem}"
        if not self._embedder.is_ready:
            return "Search goes by keywords until the embedding model has loaded."
        if any(segment.unembedded(1) for segment in (*self._index, *self._chats)) or self._history.is_behind:
            return "Search is working. Some items are found by keywords only until they have been embedded."
        return "Search is working, by keywords and meaning."

    async def _segments(self, audience: Audience, kinds: Sequence[Kind]) -> list[Segment]:
        keys = {grant.scope for grant in audience.grants}
        if "message" in kinds:
            self._chats_searched_at |= dict.fromkeys(keys, clock.now())
        indexes = [index for index in (self._index, self._chats) if any(kind in index.kinds for kind in kinds)]
        await self._catch_up_on(indexes, keys)
        return [segment for index in indexes for segment in index.segments(audience, kinds)]

    def _load_model(self) -> asyncio.Task[None]:
        if self._loader is None:
            self._wait_until = asyncio.get_running_loop().time() + MODEL_WAIT_SECONDS
        if self._loader is None or (self._loader.done() and not self._embedder.is_ready):
            self._loader = asyncio.create_task(self._embedder.load())
            self._loader.add_done_callback(lambda _: self.wake() if self._embedder.is_ready else None)
        return self._loader

    async def _wait_for_model(self) -> None:
        if not self._embedder.is_ready:
            loader = self._load_model()
            await asyncio.wait([loader], timeout=max(self._wait_until - asyncio.get_running_loop().time(), 0))

    async def _run(self) -> None:
        caught_up_at = 0.0
        while not self._is_stopping:
            self._woken.clear()
            self._load_model()
            try:
                if self._has_changes or time.monotonic() > caught_up_at + _POLL_SECONDS:
                    self._has_changes, caught_up_at = False, time.monotonic()
                    await self._catch_up()
                    await self._history.purge()
                await self._history.catch_up(wait=False)
                # Chats and history give way to anything else that was written.
                while (await self._embed_history() | await self._embed_chats()) and not self._has_changes:
                    pass
                await self._take_in_chats()
            except StorageError as error:
                log.warning("The search index is behind. %s", error)
            except Exception:
                log.exception("The search index is behind.")
            with suppress(TimeoutError):
                await asyncio.wait_for(self._woken.wait(), _POLL_SECONDS)
            if not self._is_stopping:
                await asyncio.sleep(_GATHER_SECONDS)

    async def _catch_up(self, keys: Collection[str] | None = None) -> None:
        searched = self._chats_searched_at
        self._chats_searched_at = {key: at for key, at in searched.items() if clock.now() - at < _CHATS_HELD_FOR}
        self._chats.drop(searched.keys() - self._chats_searched_at.keys())
        async with self._embedding:
            while not self._is_stopping:
                await self._index.catch_up(keys)
                if self._chats_searched_at:
                    await self._chats.catch_up([*self._chats_searched_at])
                found_any = await self._embed_newest([*self._index, *self._chats], _BATCH)
                await self._save_vectors()
                if not found_any:
                    return

    async def _take_in_chats(self) -> None:
        """Index what the latest jobs stored, so that the next job in the same place need not wait for that."""
        since = clock.now() - _JOB_STORES_WITHIN
        if keys := [key for key, at in self._chats_searched_at.items() if at > since and not self._is_stopping]:
            await self._catch_up_on([self._index, self._chats], keys)

    async def _catch_up_on(self, indexes: Sequence[Index], keys: Collection[str]) -> None:
        async with self._db.read() as session:
            revisions = await index_feed.revisions(session, keys)
        for index in indexes:
            if not index.is_at(keys, revisions):
                await index.catch_up(keys)

    async def _embed_chats(self, keys: Collection[str] | None = None) -> bool:
        """Embed one batch of chats, indexed or not. Return whether there may be more."""
        if self._is_stopping or not self._embedder.is_ready:
            return False
        async with self._embedding:
            async with self._db.read() as session:
                ids = await index_feed.unembedded_chats(session, keys, self._embedder.name, _BATCH)
            await self._vectors(ids)
            await self._save_vectors()
        return len(ids) == _BATCH

    async def _embed_history(self) -> bool:
        """Embed one batch of channel history. Return whether there may be more."""
        if self._is_stopping or not self._embedder.is_ready:
            return False
        async with self._embedding:
            waiting = await asyncio.to_thread(self._history.unsaved, _BATCH)
            vectors = await self._vectors([*waiting])
            await self._save_vectors()
            await self._history.save([waiting[id_] for id_ in vectors])
        return len(vectors) == _BATCH

    async def _embed_newest(self, segments: Sequence[Segment], most: int) -> bool:
        """Give vectors to the newest passages that lack one. False if there was nothing that could be done."""
        if not self._embedder.is_ready:
            return False
        waiting = {id_: segment for segment in segments for id_ in segment.unembedded(most)}
        vectors = await self._vectors(sorted(waiting)[-most:])
        for segment in {waiting[id_] for id_ in vectors}:
            segment.fill(vectors)
        return bool(vectors)

    async def _vectors(self, passage_ids: Sequence[int]) -> dict[int, bytes]:
        if not passage_ids:
            return {}
        async with self._db.read() as session:
            passages = await index_feed.texts(session, passage_ids, self._embedder.name)
        # Another Bob may have done the work already.
        vectors = {id_: v for id_, passage in passages.items() if (v := passage.vector or self._unsaved.get(id_))}
        if texts := {id_: passage.text for id_, passage in passages.items() if id_ not in vectors}:
            embeddings = await self._embedder.run(self._embedder.encode, [*texts.values()])
            made = {id_: one.pack() for id_, one in zip(texts, embeddings or (), strict=False)}
            self._unsaved |= made
            vectors |= made
        return vectors

    async def _save_vectors(self) -> None:
        if vectors := dict(self._unsaved):
            async with self._db.write(is_durable=False) as session:
                await index_feed.store_vectors(session, vectors, self._embedder.name)
            self._unsaved = {id_: vector for id_, vector in self._unsaved.items() if id_ not in vectors}
