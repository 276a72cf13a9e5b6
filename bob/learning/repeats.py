"""Finds the notes of one scope that have expired or that say what another says."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from bob.db.tables.curating import Clutter
from bob.db.tables.memory import Item
from bob.learning.findings import Relation
from bob.learning.reconciling import as_near
from bob.learning.relation import relate
from bob.recall.words import is_filler, stem, words

# A note meets only the last few that share one of its rarest words, so the work grows in step with the notes.
_RAREST_WORDS = 3
_COMPARED_A_WORD = 4


def find(notes: Sequence[Item], now: datetime) -> list[Clutter]:
    """Of two that say the same, the locked one stays, or else the earlier one in `notes`."""
    found = [
        Clutter(item_id=note.id, version=note.version) for note in notes if note.expires_at and note.expires_at <= now
    ]
    expired = {one.item_id for one in found}
    current = sorted((note for note in notes if note.id not in expired), key=lambda note: not note.locked)
    stems = {note.id: {stem(word) for word in words(note.text) if not is_filler(word)} for note in current}
    frequency = Counter(one for of_note in stems.values() for one in of_note)
    shelves: defaultdict[object, deque[Item]] = defaultdict(lambda: deque(maxlen=_COMPARED_A_WORD))
    for note in current:
        own = stems[note.id]
        rarest = sorted((frequency[one], one) for one in own if frequency[one] > 1)[:_RAREST_WORDS]
        # A merge must not change who sees a fact, which client it is about, or when it ends.
        kin = (note.teammate_id, note.staff_only, note.in_channels, note.channel_name, note.expires_at)
        keys = [(kin, frozenset(own)), *((kin, one) for _, one in rarest)]
        near = {other.id: other for key in keys for other in shelves[key]}.values()
        # The close look is slow, and finds a repeat only where the words are the same but for "I" and a name.
        alike = (other for other in near if own ^ stems[other.id] <= _names(note.author_name, other.author_name))
        keeper = next(
            (other for other in alike if relate(note.text, note.author_name, as_near(other)) is Relation.REPEAT), None
        )
        if keeper:
            found.append(
                Clutter(item_id=note.id, version=note.version, keeper_id=keeper.id, keeper_version=keeper.version)
            )
        else:
            for key in keys:
                shelves[key].append(note)
    return found


@lru_cache(1000)
def _names(*authors: str) -> frozenset[str]:
    return frozenset(stem(word) for author in authors for word in words(author))
