"""Fit the ranker's weights on the tuning data, and write them to bob/recall/weights.json.

    python -m benchmarks.recall.fit DATA

It prints cross-validated figures, and never reads the scoring part of any data set.
"""

import json
import random
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.recall import data
from benchmarks.recall.data import Ask, Corpus, Kind
from bob.memory.feed import Entry
from bob.recall import embedder, ranker
from bob.recall.features import Evidence
from bob.recall.index import shelve
from bob.recall.meaning import Meaning
from bob.recall.postings import Reader
from bob.recall.question import parse
from bob.recall.ranker import Weights
from bob.recall.shelf import Shelf
from bob.recall.shortlist import shortlist

FOLDS = 5
IMPORTANCE = {"LoCoMo": 1, "LoCoMo in bursts": 0.5, "LoCoMo without authors": 0.5, "GateMem": 2, "examples": 3}
SHRINKAGE = 5
UNRELATED_REFUSED = 0.96
TODAY = datetime(2026, 6, 1, tzinfo=UTC)


@dataclass
class Case:
    source: str
    fold: int
    ask: Ask
    evidence: Evidence

    @property
    def items(self) -> np.ndarray:
        return self.evidence.found.facts["item"]


@cache
def meaning(text: str) -> Meaning:
    return embedder.local("english")[0]([text])[0]


def shelves(corpus: Corpus, count: int) -> list[Shelf]:
    label = (corpus.scope, corpus.kind, 0, False, False)
    entries = [
        Entry(*label, n, n, r.text, "", "", [], r.author, r.channel, r.thread, n, r.at, meaning(r.text).pack())
        for n, r in enumerate(corpus.records[:count])
    ]
    return shelve(entries, Reader())


def cases(source: str, corpora: Sequence[Corpus], *, word_vectors: bool = True) -> Iterator[Case]:
    for number, corpus in enumerate(corpora):
        stored = {count: shelves(corpus, count) for count in {ask.after for ask in corpus.asks}}
        for position, ask in enumerate(corpus.asks):
            question = parse(ask.text, "", TODAY, stored[ask.after])
            meanings = [meaning(text) if word_vectors else Meaning(meaning(text).vector) for text in question.texts]
            question.understand(meanings, embedder.local("english")[1])
            evidence = Evidence(question, shortlist(question, stored[ask.after], 10))
            yield Case(source, (number if len(corpora) > 1 else position) % FOLDS, ask, evidence)


def tuning_sets(folder: Path, kind: Kind) -> dict[str, list[Corpus]]:
    locomo = data.locomo(folder, kind, "tuning")
    halves = [replace(corpus, asks=corpus.asks[::2]) for corpus in locomo]
    sets = {"LoCoMo": locomo, "GateMem": data.gatemem(folder, kind, "tuning"), "examples": [data.examples(kind)]}
    if kind == "message":
        return sets | {"LoCoMo in bursts": [*map(data.in_bursts, halves)]}
    unsigned = [replace(c, records=[r.model_copy(update={"author": ""}) for r in c.records]) for c in halves]
    return sets | {"LoCoMo without authors": unsigned}


def fit_ranking(taught: Iterable[Case]) -> Weights:
    """Maximise the chance that a softmax over the shortlist picks each piece of evidence. No weight is negative."""
    blocks, picks, pick_weights, importance, start = [], [], [], [], 0
    for case in taught:
        if needs := [rows for need in case.ask.needs if len(rows := np.flatnonzero(np.isin(case.items, [*need])))]:
            features = case.evidence.for_ranking()
            block = np.stack([*features.values()], axis=1)
            blocks.append(block - block.mean(axis=0))
            picks += [start + rows for rows in needs]
            pick_weights += [IMPORTANCE[case.source] / len(needs)] * len(needs)
            importance.append(IMPORTANCE[case.source])
            start += len(block)
    table, picked = np.concatenate(blocks), np.concatenate(picks)
    spread = table.std(axis=0) + 0.05
    table /= spread
    case_of, pick_of = (np.repeat(np.arange(len(parts)), [*map(len, parts)]) for parts in (blocks, picks))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((table @ weights.astype(np.float32)).clip(-60, 60), dtype=float)
        total, right = np.bincount(case_of, odds), np.bincount(pick_of, odds[picked])
        slope = odds * (importance / total)[case_of]
        slope -= np.bincount(picked, odds[picked] * (pick_weights / right)[pick_of], len(odds))
        value = np.log(total) @ importance - np.log(right) @ pick_weights + SHRINKAGE * weights @ weights
        return value, slope.astype(np.float32) @ table + 2 * SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(spread))
    return _named(features, best.x / spread)


def cutoff_cases(folder: Path, *, word_vectors: bool) -> tuple[list[Case], list[Case]]:
    """Questions that a scope answers, and questions that have nothing to do with it."""
    related, unrelated = [], []
    general = data.unrelated("tuning")
    for kind in ("note", "message"):
        sets = tuning_sets(folder, kind)
        sets["examples"] += _handfuls(sets["examples"][0])
        personal, office = ([a.text for c in sets[name] for a in c.asks] for name in ("LoCoMo", "GateMem"))
        for name in ("LoCoMo", "GateMem", "examples"):
            related += cases(name, sets[name], word_vectors=word_vectors)
            texts = general + (office[::4] if name == "LoCoMo" else personal[::40])
            strangers = [replace(c, asks=[Ask(text, [], len(c.records)) for text in texts]) for c in sets[name][:5]]
            unrelated += cases(name, strangers, word_vectors=word_vectors)
    return related, unrelated


def _handfuls(corpus: Corpus) -> Iterator[Corpus]:
    """A new Bob knows only a few things."""
    shuffled = random.Random(0).sample(range(len(corpus.records)), len(corpus.records))
    for start in range(0, len(shuffled) * (corpus.kind == "note"), 8):
        kept = shuffled[start : start + 8]
        asks = [Ask(a.text, [{kept.index(n)}], len(kept)) for a in corpus.asks for n in a.needs[0] if n in kept]
        yield replace(corpus, records=[corpus.records[n] for n in kept], asks=asks)


def fit_cutoff(related: Sequence[Case], unrelated: Sequence[Case]) -> Weights:
    """Logistic regression, with the line then moved to where most unrelated questions get nothing."""
    everything = [*related, *unrelated]
    measured = [ranker.relatedness(case.evidence)[1] for case in everything]
    table = np.array([[values[0] for values in features.values()] for features in measured], float)
    sign = np.repeat([1, -1], [len(related), len(unrelated)])
    importance = np.array([IMPORTANCE[case.source] for case in everything])

    def loss(weights: np.ndarray) -> float:
        return importance @ np.logaddexp(0, -sign * (table @ weights)) + 0.05 * weights[:-1] @ weights[:-1]

    bounds = [(0, None)] * (table.shape[1] - 1) + [(None, None)]
    weights = minimize(loss, np.zeros(table.shape[1]), method="L-BFGS-B", bounds=bounds).x
    weights[-1] -= np.quantile(table[sign < 0] @ weights, UNRELATED_REFUSED)
    return _named(measured[0], weights)


def _named(names: Iterable[str], values: np.ndarray) -> Weights:
    return {name: round(value, 3) for name, value in zip(names, values.tolist(), strict=True) if abs(value) >= 0.01}


def cross_validate(known: Sequence[Case]) -> dict[str, float]:
    scores = defaultdict(list)
    for fold in range(FOLDS):
        weights = fit_ranking(case for case in known if case.fold != fold)
        for case in (case for case in known if case.fold == fold):
            order = case.items[np.argsort(-ranker.standing(case.evidence, weights))].tolist()
            found = case.ask.found(order[: 3 if case.source == "examples" else 10])
            scores[case.source].append(found == 1 if case.source == "GateMem" else found)
    return {source: round(float(np.mean(values)), 3) for source, values in scores.items()}


def main(folder: Path) -> None:
    weights = {}
    for kind in ("note", "message"):
        known = [case for name, corpora in tuning_sets(folder, kind).items() for case in cases(name, corpora)]
        print(kind, cross_validate(known))
        weights[kind] = fit_ranking(known)
    for word_vectors in (True, False):
        related, unrelated = cutoff_cases(folder, word_vectors=word_vectors)
        weights[ranker.cutoff_name(related[0].evidence.question)] = fit_cutoff(related, unrelated)
    Path(ranker.__file__).with_name("weights.json").write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
