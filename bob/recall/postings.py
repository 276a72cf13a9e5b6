"""The hashes under which a passage can be found, and the few traits of its wording that ranking uses."""

import re
from enum import IntFlag
from functools import reduce
from operator import or_

from bob.language import words
from bob.language.dates import ENGLISH_WEEKDAYS, MONTH_NUMBERS
from bob.memory.index_feed import IndexedPassage

AUTHOR, CHANNEL, ADDRESSEE = 1 << 35, 1 << 34, 1 << 33


class Trait(IntFlag):
    ASKS = 1
    ENDS_ASKING = 2
    TIME = 4
    FIGURE = 8
    NAME = 16
    FIRST_PERSON = 32
    SECOND_PERSON = 64
    CHANGE = 128
    TELLS_NOTHING = 256
    """A reply of Bob's, or a message that is one bare question."""


_ENDS_ASKING, _HAS_NAME = int(Trait.ENDS_ASKING), int(Trait.NAME)
_WORD_TRAITS = {
    word: int(trait)
    for trait, listed in {
        Trait.TIME: "yesterday today tonight tomorrow ago last next recently since night week weeks weekend month "
        f"months year years {' '.join([*ENGLISH_WEEKDAYS, *MONTH_NUMBERS.keys() - {'may'}])}",
        Trait.FIRST_PERSON: "i me my we our",
        Trait.SECOND_PERSON: "you your",
        Trait.CHANGE: "now moved moves changed updated instead replaces replaced longer anymore switched new",
    }.items()
    for word in listed.split()
}
TIME_WORDS = [word for word, trait in _WORD_TRAITS.items() if trait == Trait.TIME]
_BREAK = re.compile(r"[.!,;:]\s|[\n。，]")
_NAME = re.compile(r"[a-z] [\"“]?[A-Z]\w\w")
_ADDRESSEE = re.compile(r"(?:^|, |[.!?] |(?:[Hh]ey|[Hh]i|[Hh]ello|[Tt]hanks|[Cc]ongrats) )@?([A-Z]\w+)[,!.?]")
_MOST_KNOWN = 50_000
_known: dict[int, tuple[list[int], int]] = {}
"""The keys and traits of each spelling, by its hash. Every search of history reads 400 messages again."""


def as_role(role: int, key: int) -> int:
    """Return a word's key as the name of an author, a channel or an addressee. Only these keys are negative."""
    return -1 - (key ^ role)


class Analyzer:
    """Turns passages into keys and traits. Use one a batch, as it keeps titles, which may be deleted."""

    def __init__(self) -> None:
        self._about: dict[tuple[str, ...], set[int]] = {}

    def read(self, entry: IndexedPassage) -> tuple[set[int], int]:
        keys, traits = self._read(entry.text)
        described = " ".join([entry.title, entry.subject, entry.channel_name, *entry.labels, *entry.people.values()])
        addressees = " ".join(_ADDRESSEE.findall(entry.text)) if entry.kind == "message" else ""
        about = (described, entry.author_name, entry.channel_name, addressees)
        keys |= self._about.get(about) or self._learn_about(*about)
        if entry.text.endswith(("?", "？")):
            traits |= _ENDS_ASKING
        if entry.kind == "message" and (
            entry.origin == "bob" or (traits & _ENDS_ASKING and not _BREAK.search(entry.text))
        ):
            traits |= Trait.TELLS_NOTHING.value
        return keys, (traits | _HAS_NAME if _NAME.search(entry.text) else traits)

    def _read(self, text: str) -> tuple[set[int], int]:
        keys: set[int] = set()
        traits = 0
        for spelling in text.split():
            its_keys, its_traits = _known.get(hash(spelling)) or _learn(spelling)
            keys.update(its_keys)
            traits |= its_traits
        return keys, traits

    def _learn_about(self, described: str, *names: str) -> set[int]:
        keys = self._read(described)[0]
        for role, name in zip((AUTHOR, CHANNEL, ADDRESSEE), names, strict=True):
            keys.update(as_role(role, key) for key in self._read(name)[0])
        self._about[described, *names] = keys
        return keys


def _learn(spelling: str) -> tuple[list[int], int]:
    found = words.words(spelling)
    traits = reduce(or_, (_WORD_TRAITS.get(words.unaccented(word), 0) for word in found), 0)
    if "?" in spelling or "？" in spelling:
        traits |= Trait.ASKS.value
    if any(map(str.isdigit, spelling)):
        traits |= Trait.FIGURE.value
    if len(_known) >= _MOST_KNOWN:
        _known.clear()
    learned = _known[hash(spelling)] = [words.key(words.stem(word)) for word in found], traits
    return learned
