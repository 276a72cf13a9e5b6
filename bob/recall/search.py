"""Searches memory for an audience. This is what the rest of Bob calls."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from bob import clock
from bob.config import Config
from bob.db.engine import Database
from bob.db.tables.memory import Item, Kind
from bob.language.words import content_stems, excerpt, key
from bob.memory import drafts, history, history_feed, index_feed, read
from bob.recall import conversations
from bob.recall.conversations import LONGEST_MESSAGE, Judged, Narrowing, Picked, View
from bob.recall.embedder import Embedder
from bob.recall.embedding import Floats
from bob.recall.indexer import MODEL_WAIT_SECONDS, Indexer
from bob.recall.postings import AUTHOR, as_role
from bob.recall.question import Question, Searched, parse
from bob.recall.ranker import Ranked, rank
from bob.recall.segment import Segment
from bob.recent import Recent
from bob.text import zone
from bob.workspace import scopes
from bob.workspace.audience import Audience

T = TypeVar("T")

MAX_LIMIT = 1000
_HISTORY_WAIT_SECONDS = 3
_EMBEDDED_IN_A_SEARCH = 16
_PASSAGES_A_FILE = 3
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
    with_history: bool = True
    """Messages are also looked for in channel history, and not only in stored chats."""
    messages_last: bool = False
    """Messages get only the room that the other kinds leave, and only those in which a person tells something."""


@dataclass(frozen=True)
class Hit:
    item: Item
    text: str
    score: float
    page: int | None = None


@dataclass(frozen=True)
class Discussion:
    """A thread, or a stretch of talk in a channel."""

    messages: list[Hit]
    """Oldest first."""
    is_whole: bool


@dataclass(frozen=True)
class Discussions:
    best: Sequence[Discussion] = ()
    is_partial: bool = False
    """Some of the history was still being loaded, and so was not searched."""

    @property
    def hits(self) -> list[Hit]:
        return [hit for discussion in self.best for hit in discussion.messages]


class Search(Indexer):
    def __init__(self, db: Database, config: Config) -> None:
        super().__init__(db, config)
        self._descriptions = Recent[Floats]()
        """Vectors by their text's fingerprint, so that no deleted text is kept."""

    def anticipate(self, text: str) -> None:
        """Embed what will soon be searched for, while the caller does other things."""
        self._embedder.anticipate(text)

    async def embed(self, texts: Sequence[str]) -> Floats | None:
        """Return a vector of length one for each text, or None while the model is unavailable."""
        await self._wait_for_model()
        if not texts:
            return np.zeros((0, 0), np.float32) if self._embedder.is_ready else None
        encode = self._embedder.encode_question if len(texts) == 1 else self._embedder.encode
        embeddings = self._embedder.known(texts) or await self._embedder.run(encode, [*texts])
        return np.stack([one.vector for one in embeddings]) if embeddings else None

    async def likeness(self, text: str, descriptions: Sequence[str]) -> list[float] | None:
        """Return the text's cosine with each description, or None while the model is unavailable."""
        keys = [*map(drafts.fingerprint, descriptions)]
        vectors = {its: vector for its in keys if (vector := self._descriptions.get(its, None)) is not None}
        new = {its: one for its, one in zip(keys, descriptions, strict=True) if its not in vectors}
        if (embedded := await self.embed([text, *new.values()])) is None:
            return None
        for its, vector in zip(new, embedded[1:], strict=True):
            self._descriptions.put(its, vectors.setdefault(its, vector))
        return [float(vectors[its] @ embedded[0]) for its in keys]

    async def find(self, audience: Audience, query: Query) -> list[Hit]:
        """Return the hits that the audience may see, best first."""
        if not (query.with_history and "message" in query.kinds and query.text.strip()):
            return await self._find_indexed(audience, query)
        hits, (view, _) = await asyncio.gather(
            self._find_indexed(audience, query), self._view(audience, Narrowing(), patience=None)
        )
        if not (view and (judged := await self._judge(query, view))):
            return hits
        limit = min(query.limit, MAX_LIMIT)
        scores = conversations.matches(judged, limit, cutoff=query.cutoff)
        async with self._db.read() as session:
            said = [Hit(item, item.text, scores[item.id]) for item in await read.read(session, audience, [*scores])]
        hits = sorted([*hits, *said], key=lambda hit: -hit.score)[:limit]
        return hits if query.budget is None else await asyncio.to_thread(_within, query.budget, hits, judged.question)

    async def discussions(self, audience: Audience, query: Query, narrowing: Narrowing) -> Discussions:
        """Return the best conversations in channel history that fit the budget. With no words, the newest."""
        assert query.budget is not None
        view, is_partial = await self._view(audience, narrowing, patience=_HISTORY_WAIT_SECONDS)
        picked, stems = list[Picked](), set[str]()
        if view and not query.text.strip():
            picked = await asyncio.to_thread(view.nearest, query.budget)
        elif view and (judged := await self._judge(query, view)):
            picked = conversations.pick(judged, query.budget, cutoff=query.cutoff)
            stems = {term.stem for term in judged.question.terms}
        if not picked:
            return Discussions((), is_partial)
        async with self._db.read() as session:
            items = await read.read(session, audience, [id_ for one in picked for id_ in one.scores])
        return Discussions(await asyncio.to_thread(_discussions, picked, items, stems, query.budget), is_partial)

    async def _view(self, audience: Audience, narrowing: Narrowing, patience: float | None) -> tuple[View | None, bool]:
        """Return the history that the audience may search, if any, and whether some is yet to be loaded."""
        async with self._db.read() as session:
            grants = await history.grants(session, audience)
            if narrowing.channel_ids:
                grants = [grant for grant in grants if scopes.owner_of(grant.scope) in narrowing.channel_ids]
            hidden = await history_feed.staff_only_ids(session, [grant.scope for grant in grants if grant.only])
        if not (keys := [grant.scope for grant in grants]):
            return None, False
        is_partial = True
        with suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await self._history.catch_up(keys)
            is_partial = False
        return View(self._history.table, keys, hidden, narrowing), is_partial

    async def _judge(self, query: Query, view: View) -> Judged | None:
        await self._wait_for_model()
        question, (places, census) = await self._ask(query, [view], [], view.shortlist)
        async with self._db.read() as session:
            entries = await index_feed.entries(session, [*places], self._embedder.name)
        if not (segment := await asyncio.to_thread(conversations.segment_of, entries, places)):
            return None
        with suppress(TimeoutError):
            async with asyncio.timeout(self._patience):
                await self._embed_newest([segment], _EMBEDDED_IN_A_SEARCH)
        return await asyncio.to_thread(conversations.judge, question, segment, places, census)

    async def _find_indexed(self, audience: Audience, query: Query) -> list[Hit]:
        segments = await self._segments(audience, query.kinds)
        limit = min(query.limit, MAX_LIMIT)
        if not segments or limit < 1 or not query.text.strip():
            return []
        await self._wait_for_model()
        question, ranked = await self._ask(
            query, segments, segments, lambda question: rank(question, segments, limit, cutoff=query.cutoff)
        )
        async with self._db.read() as session:
            for _ in range(_RANKINGS):
                best = _best(ranked, limit, messages_last=query.messages_last)
                items = {one.id: one for one in await read.read(session, audience, [row.item_id for row in best])}
                if all(row.item_id in items for row in best):
                    break
                # Only the gate knows what a stored reply was made from. What it hides must not take others' places.
                ids = [row.item_id for row in ranked]
                hidden = [*set(ids) - {one.id for one in await read.read(session, audience, ids)}]
                segments, ranked = await asyncio.to_thread(_rank_without, hidden, question, segments, query)
            found = [(row, items[row.item_id]) for row in best if row.item_id in items]
            parts = [row.passage_id for row, item in found if not _is_whole(row, item)]
            passages = await index_feed.texts(session, parts, self._embedder.name)
        hits = [
            Hit(item, passage.text, row.score, passage.page) if passage else Hit(item, item.text, row.score)
            for row, item in found
            if (passage := passages.get(row.passage_id)) or _is_whole(row, item)
        ]
        if query.budget is None or sum(len(hit.text) for hit in hits) <= min(query.budget, LONGEST_MESSAGE):
            return hits
        hits.sort(key=lambda hit: query.messages_last and hit.item.kind == "message")
        return sorted(await asyncio.to_thread(_within, query.budget, hits, question), key=lambda hit: -hit.score)

    async def holding(self, audience: Audience, text: str, kind: Kind) -> set[int]:
        """Return the ids of all items that have each telling word, in their text or as author, subject or channel.

        The index may be ahead of the audience's rights, so they still have to be read through the gate.
        """
        keys = [key(stem) for stem in content_stems(text)]
        return await asyncio.to_thread(_holding, keys, await self._segments(audience, [kind])) if keys else set()

    @property
    def _patience(self) -> float | None:
        return None if self._embedder.is_local else MODEL_WAIT_SECONDS

    async def _ask(
        self, query: Query, searched: Sequence[Searched], segments: Sequence[Segment], use: Callable[[Question], T]
    ) -> tuple[Question, T]:
        """Parse and embed the question, and use it off the event loop. The segments' newest rows are embedded first."""

        def work(embedder: Embedder | None) -> tuple[Question, T]:
            question = parse(query.text, query.context, clock.now().astimezone(zone(query.timezone)), searched)
            question.only_statements = query.messages_last
            if embedder and (embeddings := embedder.encode_question(question.texts)):
                question.set_embeddings(embeddings, embedder.baseline)
            return question, use(question)

        try:
            async with asyncio.timeout(self._patience):
                # A long file takes minutes to embed, and its share would slow every search until then.
                pressing = [one for one in segments if one.partition.kind != "file" or _is_nearly_embedded(one)]
                if await self._embed_newest(pressing, _EMBEDDED_IN_A_SEARCH):
                    self.wake()
                return await self._embedder.run(work, self._embedder)
        except TimeoutError:
            return await asyncio.to_thread(work, None)


def _discussions(picked: Sequence[Picked], items: Sequence[Item], stems: set[str], budget: int) -> list[Discussion]:
    """Return what passed the gate. A message that has grown since it was indexed must not break the budget."""
    by_id, found = {item.id: item for item in items}, []
    for one in picked:
        said = (by_id[id_] for id_ in one.scores if id_ in by_id)
        hits = (Hit(item, excerpt(item.text, stems, LONGEST_MESSAGE), one.scores[item.id]) for item in said)
        if kept := [hit for hit in hits if (budget := budget - len(hit.text)) >= 0]:
            is_whole = one.is_whole and len(kept) == len(one.scores)
            found.append(Discussion(sorted(kept, key=lambda hit: hit.item.position), is_whole))
    return found


def _is_nearly_embedded(segment: Segment) -> bool:
    return len(segment.unembedded(_EMBEDDED_IN_A_SEARCH + 1)) <= _EMBEDDED_IN_A_SEARCH


def _rank_without(
    item_ids: list[int], question: Question, segments: list[Segment], query: Query
) -> tuple[list[Segment], list[Ranked]]:
    segments = [rest for segment in segments if (rest := segment.without(item_ids))]
    return segments, rank(question, segments, min(query.limit, MAX_LIMIT), cutoff=query.cutoff)


def _holding(keys: Sequence[int], segments: Sequence[Segment]) -> set[int]:
    def holders(segment: Segment, its_key: int) -> list[int]:
        span = slice(segment.keys.searchsorted(its_key), segment.keys.searchsorted(its_key, "right"))
        return [*segment.facts["item"][segment.holders[span]].tolist()]

    return set.intersection(
        *(
            {id_ for one in segments for form in (word, as_role(AUTHOR, word)) for id_ in holders(one, form)}
            for word in keys
        )
    )


def _best(ranked: Sequence[Ranked], limit: int, *, messages_last: bool = False) -> list[Ranked]:
    if messages_last:
        ranked = sorted(ranked, key=lambda row: row.kind == "message")
    taken = Counter[int]()
    best = []
    for row in ranked:
        taken[row.item_id] += 1
        if taken[row.item_id] <= _PASSAGES_A_FILE:
            best.append(row)
        if len(best) == limit:
            break
    return sorted(best, reverse=True)


def _is_whole(row: Ranked, item: Item) -> bool:
    return item.kind != "file" and row.length == len(item.text)


def _within(budget: int, hits: Sequence[Hit], question: Question) -> list[Hit]:
    """Return the hits that fit the budget. Only long messages are cut, and the best hit if it alone is over."""
    stems = {term.stem for term in question.terms}
    kept: list[Hit] = []
    for hit in hits:
        longest = LONGEST_MESSAGE if hit.item.kind == "message" else len(hit.text)
        if budget > 0 and (not kept or min(len(hit.text), longest) <= budget):
            kept.append(Hit(hit.item, excerpt(hit.text, stems, min(longest, budget)), hit.score, hit.page))
            budget -= len(kept[-1].text)
    return kept
