"""The write gate for imports, where a ref that comes again updates its item."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from sqlalchemy import delete, func
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import Item, Passage, Source, Version
from bob.errors import Refused
from bob.memory import drafts, edit, journal, policy, tombstones, write
from bob.memory.drafts import Draft, Said
from bob.memory.tombstones import Stamp
from bob.workspace.audience import OPERATOR

Result = Literal["added", "updated", "unchanged"] | Refused

HEADING_SEPARATOR = " › "

# Room between two messages of a thread for those that a later import puts there.
_GAP = 1024
_DETAILS = ("title", "subject", "labels", "author_name", "channel_name", "thread")


class _SameText(Refused):
    """A note about something else has this very text."""


class Importer:
    """One run of an import. It remembers where each thread has got to."""

    def __init__(self) -> None:
        self._start = int(clock.now().timestamp() * 1e6) * _GAP
        self._threads: dict[tuple[str, str], tuple[int, int]] = {}

    async def take(self, session: Session, batch: Sequence[Draft]) -> list[Result]:
        results = await self._take(session, batch)
        again = {n: _with_its_topic(batch[n]) for n, result in enumerate(results) if isinstance(result, _SameText)}
        for position, result in zip(again, await self._take(session, [*again.values()]) if again else (), strict=True):
            results[position] = result
        return results

    async def _take(self, session: Session, batch: Sequence[Draft]) -> list[Result]:
        stamps = [_stamp(draft) for draft in batch]
        if len(set(stamps)) < len(stamps):
            # A ref that comes twice updates what its first line added, so that has to be stored first.
            half = len(batch) // 2
            return await self._take(session, batch[:half]) + await self._take(session, batch[half:])
        known = await imported_before(session, stamps)
        results: dict[Stamp, Result] = {}
        new = []
        for stamp, draft in zip(stamps, batch, strict=True):
            draft = self._placed(draft, known.get(stamp))
            if stamp in known and (result := await _update(session, known[stamp], draft)):
                results[stamp] = result
            else:
                new.append(draft)
        for draft, saved in zip(new, await write.save_many(session, OPERATOR, new), strict=True):
            results[_stamp(draft)] = result_of(draft, saved)
        return [results[stamp] for stamp in stamps]

    def _placed(self, draft: Draft, known: Item | None) -> Draft:
        if draft.kind != "message" and not draft.thread:
            return draft
        last, step = self._threads.get((draft.scope, draft.thread), (self._start, _GAP))
        position, step = (known.position, 1) if known else (last + step, step)
        self._threads[draft.scope, draft.thread] = position, step
        return replace(draft, position=position)


def said_in_import(kind: str, scope: str, ref: str | None, content: str) -> Said:
    """Return the source of an imported line: its ref or else its text, so that importing twice adds nothing."""
    return Said(f"{drafts.IMPORT}{kind}:{scope}", drafts.digest(content) if ref is None else drafts.fingerprint(ref))


async def imported_before(session: Session, stamps: Sequence[Stamp]) -> dict[Stamp, Item]:
    known: dict[Stamp, Item] = {}
    for condition in tombstones.stamp_conditions(Source, stamps):
        query = select(Source.channel_id, Source.ts, Item).join(Item).where(condition).order_by(col(Source.id))
        known |= {(channel_id, ts): item for channel_id, ts, item in await session.exec(query)}
    return known


def result_of(draft: Draft, saved: write.Saved | Refused) -> Result:
    if isinstance(saved, Refused):
        return saved
    return "added" if saved.outcome in ("created", "proposed") else _as_repeat(draft, saved.item)


async def likely_new(session: Session, batch: Sequence[Draft]) -> list[Draft]:
    """Return those that were neither imported nor deleted before. The write gate checks again."""
    stamps = [_stamp(draft) for draft in batch]
    seen = await tombstones.among(session, stamps)
    for condition in tombstones.stamp_conditions(Source, stamps):
        seen.update(
            (row[0], row[1]) for row in await session.exec(select(Source.channel_id, Source.ts).where(condition))
        )
    return [draft for draft in batch if _stamp(draft) not in seen]


async def newest_passage(session: Session) -> int:
    return (await session.exec(select(func.max(Passage.id)))).one() or 0


async def passages_without_vectors(session: Session, after: int, limit: int) -> dict[int, str]:
    query = select(Passage.id, Passage.text).where(Passage.id > after, col(Passage.model).is_(None))
    return dict((await session.exec(query.order_by(col(Passage.id)).limit(limit))).all())


async def reported_for(session: Session, person_id: str) -> int:
    """Count the waiting proposals of this person's assistants."""
    query = select(func.count()).select_from(Item).filter_by(author_id=person_id, status="proposed", origin="reported")
    return (await session.exec(query)).one()


def _as_repeat(draft: Draft, item: Item) -> Result:
    """Record a draft that repeats an item.

    "Pays late" about a second client is news, but a scope holds one note for each text.
    """
    for mine, theirs in ((draft.subject, item.subject), (draft.title, item.title)):
        if mine and theirs and drafts.digest(mine) != drafts.digest(theirs):
            return _SameText(f"A note on “{theirs}” has the very same text. Say in the text what this one is about.")
    return "unchanged"


def _with_its_topic(draft: Draft) -> Draft:
    """Return the same line with its subject and title in its text."""
    text = f"{', '.join(filter(None, (draft.subject, draft.title)))}: {draft.text}"
    said = draft.said if draft.ref else said_in_import(draft.kind, draft.scope, None, text)
    return replace(draft, text=text, said=said)


def _has_more_headings(title: str, item: Item) -> bool:
    """Return whether the item has only a part of this title, as when a heading has been added above it."""
    mine, theirs = title.split(HEADING_SEPARATOR), item.title.split(HEADING_SEPARATOR)
    return item.origin == "imported" and not item.author_id and not item.locked and set(theirs) < set(mine)


def _stamp(draft: Draft) -> Stamp:
    assert draft.said
    return draft.said.stamp


async def _update(session: Session, item: Item, draft: Draft) -> Result | None:
    """Update an imported item. Return None if the ref has parted from it, and needs an item of its own."""
    try:
        wanted = write.as_item(OPERATOR, draft)
        if wanted.ref is None and _has_more_headings(wanted.title, item):
            item.revision = await journal.bump(session, item.scope)
            item.title = wanted.title
            return "updated"
        if wanted.ref is None:
            return _as_repeat(draft, item)
        if item.ref != wanted.ref or item.origin != "imported":
            # This line only repeated a note that came from elsewhere.
            if await has_said(session, item, wanted.text):
                return "unchanged"
            [condition] = tombstones.stamp_conditions(Source, [_stamp(draft)])
            await session.exec(delete(Source).where(condition))
            return None
        if item.author_id and await has_said(session, item, wanted.text):
            # A person has corrected it since, and the file has nothing newer.
            return "unchanged"
        details = {name: getattr(wanted, name) for name in _DETAILS} | {"at": draft.at or item.at}
        if wanted.text == item.text and all(getattr(item, name) == value for name, value in details.items()):
            return "unchanged"
        policy.check_unlocked(item)
        if wanted.text != item.text:
            await edit.replace_text(session, OPERATOR, item, wanted.text, at=draft.at, author_name=wanted.author_name)
        item.revision = await journal.bump(session, item.scope)
        item.sqlmodel_update(details)
    except Refused as refusal:
        return refusal
    return "updated"


async def has_said(session: Session, item: Item, text: str) -> bool:
    texts = await session.exec(select(Version.text).where(col(Version.item_id) == item.id))
    return drafts.digest(text) in map(drafts.digest, texts)
