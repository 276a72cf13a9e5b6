"""The closer look: what is measured about each shortlisted passage. `weights.json` says what each measure is worth."""

import numkong
import numpy as np

from bob.recall.meaning import WORD_BYTES, Floats, Ints
from bob.recall.postings import Trait
from bob.recall.question import Question
from bob.recall.shortlist import AS_ADDRESSEE, AS_AUTHOR, AS_CHANNEL, EXACTLY, Shortlist, timeliness

Features = dict[str, Floats]

_UNLIKE = 0.15
"""How far the signs of two unrelated words agree by chance."""


def likeness(question: Question, found: Shortlist) -> Floats:
    """For each term and passage, how near the passage's nearest word comes in meaning, from 0 to 1."""
    alike = found.matches * 0.7
    numbers = [n for n, term in enumerate(question.terms) if term.stem in question.word_vectors and not term.is_person]
    counts = np.fromiter(map(len, found.signs), np.intp) // WORD_BYTES
    if not numbers or not counts.any():
        return alike
    asked = np.packbits(np.stack([question.word_vectors[question.terms[n].stem] for n in numbers]) > 0, axis=1)
    signs = np.frombuffer(b"".join(found.signs), np.uint8).reshape(-1, WORD_BYTES)
    distances = np.asarray(numkong.cdist(asked, signs, metric="hamming", dtype="uint1", out_dtype="float32"))
    columns = np.flatnonzero(counts)
    nearest = np.minimum.reduceat(distances.reshape(len(asked), -1), (np.cumsum(counts) - counts)[columns], axis=1)
    agreement = (1 - nearest / (4 * WORD_BYTES) - _UNLIKE) / (0.8 - _UNLIKE)
    cells = np.ix_(np.array(numbers), columns)
    alike[cells] = np.maximum(agreement.clip(0, 1), found.matches[cells] * 0.4)
    return alike


def measure(question: Question, found: Shortlist, alike: Floats) -> Features:
    traits = {trait: (found.facts["traits"] & trait.value != 0).astype(np.float32) for trait in Trait}
    signals = {"meaning": found.cosines, "keywords": found.weights @ found.matches, "likeness": found.weights @ alike}
    return {
        **signals,
        **_thread(found, signals, alike, traits[Trait.ASKS]),
        **_people(question, found),
        **_wording(question, found, traits, signals),
        **_time(question, found, alike, traits),
    }


def _at(values: Floats, columns: Ints) -> Floats:
    """Zero where the column is -1."""
    return values[..., columns] * (columns >= 0)


def _best_of_sitting(values: Floats, sittings: Ints) -> Floats:
    order = np.argsort(sittings)
    starts = sittings[order].searchsorted(np.arange(sittings[order[-1]] + 1))
    best: Floats = np.maximum.reduceat(values[..., order], starts, axis=-1)
    return best[..., sittings]


def _thread(found: Shortlist, signals: Features, alike: Floats, asks: Floats) -> Features:
    """An answer often shares no word with the question, but the messages around it do."""
    stacked = np.stack([*signals.values()])
    places = {
        "before": _at(stacked, found.around[-1]),
        "two before": _at(stacked, found.around[-2]),
        "after": _at(stacked, found.around[1]),
        "two after": _at(stacked, found.around[2]),
        "asked before": _at(stacked * asks, found.around[-1]),
        "of sitting": _best_of_sitting(stacked, found.sittings),
    }
    features = {f"{name} {place}": rows[n] for place, rows in places.items() for n, name in enumerate(signals)}
    so_far = np.maximum.reduce([alike, *(_at(alike, found.around[step]) for step in (-1, -2))])
    nearby = np.maximum.reduce([so_far, *(_at(alike, found.around[step]) for step in (1, 2))])
    wide = np.maximum.reduce([nearby, *(_at(alike, found.around[step]) for step in (3, -3))])
    return features | {
        "covered so far": found.weights @ so_far,
        "covered nearby": found.weights @ nearby,
        "x covered wide": found.weights @ wide,
        "covered in sitting": found.weights @ _best_of_sitting(alike, found.sittings),
        "x keywords covered in sitting": found.weights @ _best_of_sitting(found.matches, found.sittings),
        "opens sitting": (3 / (3 + found.turns)).astype(np.float32),
    }


def _people(question: Question, found: Shortlist) -> Features:
    named = found.holds[[number for number, term in enumerate(question.terms) if term.is_person]]
    wrote = named & AS_AUTHOR != 0
    is_about = named & (EXACTLY | AS_ADDRESSEE) == EXACTLY
    return {
        "by someone named": wrote.any(axis=0).astype(np.float32),
        "by or about someone named": (wrote | is_about).any(axis=0).astype(np.float32),
        "by or about the first named": (wrote | is_about)[:1].any(axis=0).astype(np.float32),
        "from channel named": found.weights @ (found.holds & AS_CHANNEL != 0),
    }


def _wording(question: Question, found: Shortlist, traits: dict[Trait, Floats], signals: Features) -> Features:
    length = np.log(found.facts["length"].clip(20, 600) / 120).astype(np.float32)
    plain = np.array([not t.is_person for t in question.terms], bool)
    w = found.weights * plain
    return {
        "length": length,
        "keywords in a long text": signals["keywords"] * length,
        "x likeness in a long text": signals["likeness"] * length,
        "x meaning in a long text": signals["meaning"] * length,
        "x meaning sq": signals["meaning"] ** 2,
        "x likeness sq": signals["likeness"] ** 2,
        "x keywords sq": signals["keywords"] ** 2,
        "x best word": (found.matches * w[:, None]).max(axis=0, initial=0),
        "x rarity": (found.rarity * plain) @ found.matches / 10,
        "x asks": traits[Trait.ASKS],
        "x after a question": _at(traits[Trait.ASKS], found.around[-1]),
        "ends asking": traits[Trait.ENDS_ASKING],
        "first person": traits[Trait.FIRST_PERSON],
        "second person": traits[Trait.SECOND_PERSON],
        "has a time": traits[Trait.TIME],
        "has a name": traits[Trait.NAME],
        "has a figure": traits[Trait.FIGURE],
        "has the time wanted": traits[Trait.TIME] * ("time" in question.wants),
        "has the name wanted": traits[Trait.NAME] * ("name" in question.wants),
        "has the figure wanted": traits[Trait.FIGURE] * ("figure" in question.wants),
    }


def _time(question: Question, found: Shortlist, alike: Floats, traits: dict[Trait, Floats]) -> Features:
    during, near = timeliness(question, found.facts["at"])
    order = np.lexsort((found.facts["item"], found.facts["at"]))
    rank = np.argsort(order)
    newness = (rank / max(len(rank) - 1, 10)).astype(np.float32)
    # How well a later passage speaks to the question, if it is much the same statement.
    covers = found.weights @ alike
    similar = (found.vectors @ found.vectors.T - question.baseline) / (1 - question.baseline)
    restated = ((similar - 0.5).clip(0) * 2 * (rank[None, :] > rank[:, None])) * np.minimum(
        covers[None, :] / (covers[:, None] + 1e-3), 1
    )
    latest = "latest" in question.wants
    present = not ("past" in question.wants or question.periods) or latest
    figure = traits[Trait.FIGURE]
    features = {
        "newness": newness,
        "restated later": restated.max(axis=1),
        "figure restated later": (restated * figure).max(axis=1) * figure,
        "tells of a change": traits[Trait.CHANGE],
    }
    return {
        "said in the period": during,
        "said near the period": near,
        **{"x " + k: v for k, v in features.items()},
        **{f"{name}, asked about the present": value * present for name, value in features.items()},
        **{f"{name}, asked for the latest": value * latest for name, value in features.items()},
        "x figure latest": figure * latest,
    }
