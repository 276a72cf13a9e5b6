"""One order for passages of every kind, and the line below which they are not worth a prompt's space."""

import json
from collections import defaultdict
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

import numpy as np

from bob.db.tables.memory import Kind
from bob.recall import features
from bob.recall.meaning import Floats
from bob.recall.question import Question
from bob.recall.shelf import Shelf
from bob.recall.shortlist import shortlist

WEIGHTS: dict[str, dict[str, float]] = json.loads(resources.files(__package__).joinpath("weights.json").read_text())


class Ranked(NamedTuple):
    score: float
    item_id: int
    passage_id: int
    length: int


def rank(question: Question, shelves: Sequence[Shelf], limit: int, *, cutoff: bool) -> list[Ranked]:
    """Best first, and usually more than `limit`."""
    by_kind: defaultdict[Kind, list[Shelf]] = defaultdict(list)
    for shelf in shelves:
        by_kind[shelf.label.kind].append(shelf)
    ranked: list[Ranked] = []
    for kind, its_shelves in by_kind.items():
        found = shortlist(question, its_shelves, limit)
        alike = features.likeness(question, found)
        odds = _weigh(features.measure(question, found, alike), WEIGHTS["message" if kind == "message" else "note"])
        keep = (found.cosines > 0.3) | (found.weights @ found.matches > 0.3) if cutoff else slice(None)
        columns = (1 / (1 + np.exp(-odds)), found.facts["item"], found.facts["passage"], found.facts["length"])
        ranked += map(Ranked, *(column[keep].tolist() for column in columns))
    return sorted(ranked, reverse=True)


def _weigh(measured: features.Features, weights: dict[str, float]) -> Floats:
    names = [name for name in weights if name != "bias"]
    return np.array([weights[name] for name in names]) @ np.stack([measured[name] for name in names]) + weights["bias"]
