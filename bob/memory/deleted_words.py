"""Tells whether a text repeats words that are being deleted."""

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import Self

from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import IS_PRESENT, Item, Passage
from bob.language import topics

MOST_CHARACTERS = 500_000
_MOST_PASSAGES = 500
_SENTENCE_END = re.compile(r"(?<=[.!?]\s)|(?<=[\n。])")
_FIGURE_OR_NAME = re.compile(r"\d+|\b[A-ZÀ-ÞА-Я]\w+")


def sentences(text: str) -> list[str]:
    """Split a text into pieces that join up to it again."""
    return _SENTENCE_END.split(text)


@dataclass(frozen=True)
class DeletedWords:
    """Hashes of the telling words, sentence by sentence. They are never stored."""

    statements: Collection[frozenset[int]] = ()
    specifics: frozenset[int] = frozenset()
    """The figures and names among them. A sentence's first word may be a name, so it counts too."""
    is_known: bool = True
    """False if Bob lacks some of the text, or it is too long to compare. Anything made from it may then repeat it."""

    @classmethod
    def of(cls, texts: Sequence[str], *, but_for: str = "") -> Self:
        """Collect the words of these texts. `but_for` is the new wording of an edit, whose words are not deleted."""
        if sum(map(len, texts)) > MOST_CHARACTERS:
            return cls(is_known=False)
        kept = topics.hashes_of(but_for)
        statements = {frozenset(topics.content_hashes(one) - kept) for text in texts for one in sentences(text)}
        specifics = topics.content_hashes(" ".join(one for text in texts for one in _FIGURE_OR_NAME.findall(text)))
        return cls(statements - {frozenset()}, frozenset(specifics - kept))

    def are_in_reply(self, reply: AbstractSet[int], request: AbstractSet[int]) -> bool:
        """Return whether a reply repeats them, beyond what its request said.

        Little is enough, as replies can be terse.
        """
        new = reply - request
        if not self.is_known or not self.specifics.isdisjoint(new):
            return True
        shared = ((len(statement & new), len(statement - request)) for statement in self.statements)
        return any(count and 2 * count >= min(length, len(new)) for count, length in shared)

    def are_mostly_in(self, text: str) -> bool:
        """Return whether a text that was made from them has half of one sentence."""
        words = topics.hashes_of(text)
        return not self.is_known or any(len(one & words) >= max(len(one) / 2, self._fewest) for one in self.statements)

    def are_in(self, text: str) -> bool:
        """Return whether any text has the whole of one sentence."""
        words = topics.hashes_of(text)
        return any(len(statement) >= self._fewest and statement <= words for statement in self.statements)

    @property
    def _fewest(self) -> int:
        """Return how many words make a repeat. One does only where it is all that was said."""
        return min(len(self.statements), 2)


UNKNOWN = DeletedWords(is_known=False)


async def of_items(session: Session, items: Iterable[Item], also: Iterable[str] = ()) -> DeletedWords:
    texts, file_ids = list(also), []
    for item in items:
        texts += [item.title, item.text] if item.kind == "note" else [] if item.kind == "file" else [item.text]
        file_ids += [item.id] if item.kind == "file" else []
    if file_ids:
        of_files = select(Passage.text).join(Item, IS_PRESENT).where(col(Item.id).in_(file_ids[: _MOST_PASSAGES + 1]))
        passages = (await session.exec(of_files.limit(_MOST_PASSAGES + 1))).all()
        if len(passages) > _MOST_PASSAGES:
            return UNKNOWN
        texts += passages
    return await asyncio.to_thread(DeletedWords.of, texts)
