"""The messages and refs that may never be learned, quoted or imported again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlalchemy import ColumnElement, and_, delete
from sqlmodel import col, select

from bob.db.engine import Session, in_batches, upsert
from bob.db.tables.acting import Reading
from bob.db.tables.memory import Source, Tombstone
from bob.errors import Forgotten
from bob.memory.drafts import Said

Stamp = tuple[str, str]
"""A channel's id and a message's timestamp."""

REFUSAL = "That was deleted from my memory, so I won't learn it from there again. Tell me afresh if it should be back."


def matching(table: type[Source | Tombstone | Reading], stamps: Iterable[Stamp]) -> Iterator[ColumnElement[bool]]:
    """Conditions that between them select the rows with these stamps, each able to use the index."""
    by_channel = defaultdict(list)
    for channel_id, ts in stamps:
        by_channel[channel_id].append(ts)
    for channel_id, times in by_channel.items():
        for batch in in_batches(times):
            yield and_(col(table.channel_id) == channel_id, col(table.ts).in_(batch))


async def among(session: Session, stamps: Iterable[Stamp]) -> set[Stamp]:
    found: set[Stamp] = set()
    for condition in matching(Tombstone, stamps):
        found.update(
            (row[0], row[1]) for row in await session.exec(select(Tombstone.channel_id, Tombstone.ts).where(condition))
        )
    return found


async def check(session: Session, said: Said | None) -> None:
    if said and await among(session, [said.stamp]):
        raise Forgotten(REFUSAL)


async def drop_commands_of(session: Session, person_id: str) -> None:
    """These name the person, and a command cannot be read again anyway."""
    await session.exec(delete(Tombstone).where(col(Tombstone.channel_id) == f"command:{person_id}"))


async def add(session: Session, stamps: Iterable[Stamp]) -> None:
    if rows := [{"channel_id": channel_id, "ts": ts} for channel_id, ts in stamps]:
        await session.exec(upsert(session, Tombstone).on_conflict_do_nothing(), params=rows)
