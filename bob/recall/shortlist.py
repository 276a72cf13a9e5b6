"""The first pass: keywords and meaning over every visible passage of one kind, to pick a few for a closer look."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bob.recall import meaning, words
from bob.recall.meaning import Floats, Ints
from bob.recall.postings import ADDRESSEE, AUTHOR, CHANNEL, as_role
from bob.recall.question import Question, Term
from bob.recall.shelf import Shelf

# How a passage holds a word, as bits.
EXACTLY, LOOSELY, AS_AUTHOR, AS_CHANNEL, AS_ADDRESSEE = 1, 2, 4, 8, 16

_BEST = 80
_BEST_OF_A_SMALL_SCOPE = 3
_WITH_NEIGHBOURS = 40
_DAY = 86400


@dataclass(frozen=True)
class Shortlist:
    """Each array has a column for each passage that was picked."""

    facts: NDArray[np.void]
    signs: NDArray[np.object_]
    vectors: Floats
    holds: NDArray[np.uint8]
    """A row for each term."""
    matches: Floats
    """A row for each term, from 0 to 1."""
    rarity: Floats
    """How much each term tells, by how few of the visible passages hold it."""
    weights: Floats
    """Each term's share of the question."""
    cosines: Floats
    is_embedded: NDArray[np.bool_]
    around: dict[int, Ints]
    """The column of the passage so many places away in the thread, or -1."""
    sittings: Ints
    turns: Ints
    is_in_order: bool
    """Whether a passage follows on from the one before it, as messages do and notes do not."""
    scopes: Ints
    scope_sizes: Ints
    searched: int
    spread: float
    """How far below one this model puts the cosine of unrelated texts."""


class _Pool:
    """Several shelves, with their rows numbered straight through."""

    def __init__(self, shelves: Sequence[Shelf]) -> None:
        self.shelves = shelves
        self.starts = np.cumsum([0, *map(len, shelves)])
        self.size = int(self.starts[-1])
        self.is_in_order = shelves[0].label.kind == "message"

    def whole(self, name: str) -> NDArray[Any]:
        return _joined([getattr(shelf, name) for shelf in self.shelves])

    def split(self, rows: Ints) -> list[tuple[Shelf, Ints]]:
        """The rows must be sorted."""
        if len(self.shelves) == 1:
            return [(self.shelves[0], rows)]
        cuts = rows.searchsorted(self.starts).tolist()
        spans = zip(self.shelves, self.starts, cuts, cuts[1:], strict=False)
        return [(shelf, rows[first:end] - start) for shelf, start, first, end in spans if end > first]

    def take(self, name: str, rows: Ints) -> NDArray[Any]:
        return _joined([getattr(shelf, name).take(its_rows) for shelf, its_rows in self.split(rows)])


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _worth(bits: int, loosely: float) -> float:
    if bits & (AS_AUTHOR | AS_CHANNEL):
        return 1
    if bits & EXACTLY:
        return 0.2 if bits & AS_ADDRESSEE else 1
    return loosely if bits & LOOSELY else 0


# "Maple" should find "Maplemark" far more readily if nothing says "Maple".
_WORTH = np.array([[_worth(bits, loosely) for bits in range(32)] for loosely in (0.8, 0.3)], np.float32)


def shortlist(question: Question, shelves: Sequence[Shelf], at_least: int) -> Shortlist:
    pool = _Pool(shelves)
    holds, holders = _look_up(question.terms, pool)
    exact = [int(any(bit != LOOSELY for bit, _ in found)) for found in holders]
    counts = np.array(
        [np.count_nonzero(row & (31 - LOOSELY * is_exact)) for row, is_exact in zip(holds, exact, strict=True)]
    )
    rarity = np.log(1 + (pool.size + 10 - counts + 0.5) / (counts + 0.5)).astype(np.float32)
    weights = _weights(question, rarity, counts)

    keywords = np.zeros(pool.size, np.float32)
    for row, found, is_exact, weight in zip(holds, holders, exact, weights, strict=True):
        if sum(len(rows) for _, rows in found) > pool.size / 8:
            keywords += (weight * _WORTH[is_exact]).take(row)
        elif found:
            rows = _joined([its_rows for _, its_rows in found])
            keywords[rows] += (weight * _WORTH[is_exact]).take(row[rows])
    cosines, is_embedded = _cosines(question, pool, keywords)
    rough = keywords + 1.5 * cosines + 0.08 * pool.whole("newness")
    for term, row in zip(question.terms, holds, strict=True):
        if term.is_person:
            rough += np.multiply(row & AS_AUTHOR, 0.05, dtype=np.float32)
    if question.periods:
        # Worked out once a half day, not once a passage.
        half_days = pool.whole("half_days")
        first = half_days.min()
        during, near = timeliness(question, (np.arange(first, half_days.max() + 1) + 0.5) * _DAY / 2)
        rough += (0.4 * during + 0.3 * near).take(half_days - first)

    sizes = Counter[str]()
    for shelf in shelves:
        sizes[shelf.label.scope] += len(shelf)
    numbers = {scope: number for number, scope in enumerate(sizes)}
    scope_sizes = np.array([sizes[shelf.label.scope] for shelf in shelves])
    rows = _pick(pool, rough, scope_sizes, max(_BEST, 2 * at_least))
    layout, shelf_numbers = pool.take("layout", rows), pool.starts.searchsorted(rows, "right") - 1
    holds = holds[:, rows]
    return Shortlist(
        facts=pool.take("facts", rows),
        signs=pool.take("signs", rows),
        vectors=_unit_vectors(pool, rows),
        holds=holds,
        matches=_WORTH[np.array(exact, np.intp)[:, None], holds],
        rarity=rarity,
        weights=weights,
        cosines=cosines[rows],
        is_embedded=is_embedded[rows],
        around=_around(rows, layout) if pool.is_in_order else {},
        sittings=_renumbered(pool.starts[shelf_numbers] + layout["sitting"]),
        turns=layout["turn"],
        is_in_order=pool.is_in_order,
        scopes=_renumbered(np.array([numbers[shelf.label.scope] for shelf in shelves])[shelf_numbers]),
        scope_sizes=scope_sizes[shelf_numbers],
        spread=1 - question.baseline,
        searched=pool.size,
    )


def timeliness(question: Question, at: NDArray[np.float64]) -> tuple[Floats, Floats]:
    """Whether each time is in a period that the question names, and if not, how near. News is told afterwards."""
    during, near = np.zeros((2, len(at)), np.float32)
    assert question.now.tzinfo
    for period in question.periods[:4]:
        start, end = period.seconds(question.now.tzinfo)
        days, length = ((at - start) / _DAY).astype(np.float32), (end - start) / _DAY
        nearest_year = np.rint((days - length / 2) / 365.25) * period.yearly
        days -= nearest_year * 365.25
        worth = np.where(nearest_year == 0, np.float32(1), np.float32(0.8))
        early, late = days < 0, days >= length
        during = np.maximum(during, worth * ~(early | late))
        closeness = late / (1 + np.square((days - length) / 5)) + early / (2 + np.square(days / 2))
        near = np.maximum(near, worth * closeness)
    return during, near * (during == 0)


def _spans(term: Term) -> list[tuple[int, int, int]]:
    """The ranges of keys that a term matches, and how."""
    roles = ((AUTHOR, AS_AUTHOR), (CHANNEL, AS_CHANNEL), (ADDRESSEE, AS_ADDRESSEE if term.is_person else 0))
    single = [(term.key, EXACTLY), *((as_role(role, term.key), bit) for role, bit in roles if bit)]
    if len(term.stem) < 4 or not term.stem.isalpha() or term.is_person:
        return [(key, key, bit) for key, bit in single]
    # Endings and compounds in languages that the stemmer does not know: "Häuser" and "Haus", "Urlaubsantrag".
    single += [(words.key(term.stem[:-cut]), LOOSELY) for cut in (1, 2) if len(term.stem) - cut >= 4]
    first, last = words.keys_that_start_with(term.stem)
    return [*((key, key, bit) for key, bit in single), (first, term.key - 1, LOOSELY), (term.key + 1, last, LOOSELY)]


def _look_up(terms: Sequence[Term], pool: _Pool) -> tuple[NDArray[np.uint8], list[list[tuple[int, Ints]]]]:
    holds = np.zeros((len(terms), pool.size), np.uint8)
    holders: list[list[tuple[int, Ints]]] = [[] for _ in terms]
    spans = [(first, last, bit, number) for number, term in enumerate(terms) for first, last, bit in _spans(term)]
    firsts, lasts = np.array(spans, np.int64).reshape(-1, 4).T[:2]
    for shelf, start in zip(pool.shelves, pool.starts, strict=False):
        begins, ends = shelf.keys.searchsorted(firsts), shelf.keys.searchsorted(lasts, "right")
        for span in np.flatnonzero(ends > begins).tolist():
            _, _, bit, number = spans[span]
            rows = shelf.holders[begins[span] : ends[span]] + start
            holds[number][rows] |= bit
            holders[number].append((bit, rows))
    return holds, holders


def _weights(question: Question, rarity: Floats, counts: Ints) -> Floats:
    from_thread = np.array([term.from_thread for term in question.terms], bool)
    weights = rarity * np.array([term.weight for term in question.terms], np.float32)
    own, thread = weights * ~from_thread, weights * (from_thread & (counts > 0))
    share = question.thread_share if thread.any() else 0
    mixed: Floats = own * (1 - share) / max(own.sum(), 1e-6) + thread * share / max(thread.sum(), 1e-6)
    return mixed


def _cosines(question: Question, pool: _Pool, keywords: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    """Where there is no vector to compare, the cosine is what such keywords usually come with."""
    if question.vector is None:
        return 0.05 + 0.5 * keywords, np.zeros(pool.size, bool)
    is_embedded = pool.whole("scales") > 0
    vector = meaning.small(question.vector)
    cosines = _joined([shelf.cosines(vector) for shelf in pool.shelves])
    cosines *= 1 / (max(float(np.linalg.norm(vector)), 1) * (1 - question.baseline))
    cosines -= question.baseline / (1 - question.baseline)
    return (cosines if is_embedded.all() else np.where(is_embedded, cosines, 0.05 + 0.5 * keywords)), is_embedded


def _top(scores: Floats, count: int) -> Ints:
    """Best first."""
    # The best of a sample set a floor that spares sorting most of a large scope.
    sample = scores[:: max(len(scores) // (64 * count), 1)]
    rows = np.flatnonzero(scores >= (np.partition(sample, -count)[-count] if len(sample) > count else -np.inf))
    return rows[np.argsort(-scores[rows])[:count]]


def _pick(pool: _Pool, rough: Floats, scope_sizes: Ints, count: int) -> Ints:
    best = _top(rough, count)
    picked = [best]
    # A person's few notes get a hearing however many the workspace has.
    small = [
        start + _top(rough[start : start + len(shelf)], _BEST_OF_A_SMALL_SCOPE)
        for shelf, start, size in zip(pool.shelves, pool.starts, scope_sizes, strict=False)
        if size < pool.size / 2
    ]
    if small:
        rows = np.concatenate(small)
        picked.append(rows[_top(rough[rows], count)])
    if pool.is_in_order:
        for side in ("before", "after"):
            rows = np.sort(best[:_WITH_NEIGHBOURS])
            for _ in range(2):
                rows = np.sort(rows + pool.take("layout", rows)[side])
                picked.append(rows)
    return np.array(sorted(set(np.concatenate(picked).tolist())))


def _renumbered(groups: Ints) -> Ints:
    """From zero, without gaps."""
    return np.array(sorted(set(groups.tolist()))).searchsorted(groups)


def _around(rows: Ints, layout: NDArray[np.void]) -> dict[int, Ints]:
    around = {}
    for step, side in ((-1, "before"), (1, "after")):
        wanted = rows + layout[side]
        columns = np.minimum(rows.searchsorted(wanted), len(rows) - 1)
        around[step] = np.where((rows[columns] == wanted) & (layout[side] != 0), columns, -1)
        for distance in (2, 3):
            around[step * distance] = np.append(around[step], -1)[around[step * (distance - 1)]]
    return around


def _unit_vectors(pool: _Pool, rows: Ints) -> Floats:
    parts = [(shelf.vectors[its_rows], shelf.scales[its_rows]) for shelf, its_rows in pool.split(rows)]
    width = max(vectors.shape[1] for vectors, _ in parts)
    blocks = [v * s[:, None] if v.shape[1] == width else np.zeros((len(v), width), np.float32) for v, s in parts]
    return _joined(blocks)
