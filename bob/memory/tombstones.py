"""The messages and refs that may never be learned, quoted or imported again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sqlalchemy import ColumnElement, and_, bindparam, delete
from sqlmodel import col, select

from bob.db.session import Session, add_rows, in_batches
from bob.db.tables.acting import Reading
from bob.db.tables.memory import Source, Tombstone
from bob.errors import Forgotten
from bob.memory.drafts import Said

Stamp = tuple[str, str]
"""A channel's id and a message's timestamp."""

REFUSAL = "That was deleted from my memory, so I won't learn it from there again. Tell me afresh if it should be back."
_AMONG = select(Tombstone.ts).where(
    col(Tombstone.channel_id) == bindparam("channel_id"), col(Tombstone.ts).in_(bindparam("times", expanding=True))
)


def matching(table: type[Source | Reading], stamps: Iterable[Stamp]) -> Iterator[ColumnElement[bool]]:
    """Conditions that between them select the rows with these stamps, each able to use the index."""
    for channel_id, times in _by_channel(stamps):
        yield and_(col(table.channel_id) == channel_id, col(table.ts).in_(times))


async def among(session: Session, stamps: Iterable[Stamp]) -> set[Stamp]:
    return {
        (channel_id, ts)
        for channel_id, times in _by_channel(stamps)
        for ts in await session.all(_AMONG, channel_id=channel_id, times=times)
    }


async def check(session: Session, said: Said | None) -> None:
    if said and await among(session, [said.stamp]):
        raise Forgotten(REFUSAL)


async def drop_commands_of(session: Session, person_id: str) -> None:
    """These name the person, and a command cannot be read again anyway."""
    await session.exec(delete(Tombstone).where(col(Tombstone.channel_id) == f"command:{person_id}"))


async def add(session: Session, stamps: Iterable[Stamp]) -> None:
    rows = [{"channel_id": channel_id, "ts": ts} for channel_id, ts in stamps]
    await add_rows(session, Tombstone, rows, unless_there=True)


def _by_channel(stamps: Iterable[Stamp]) -> list[tuple[str, list[str]]]:
    times = defaultdict(list)
    for channel_id, ts in stamps:
        times[channel_id].append(ts)
    return [(channel_id, batch) for channel_id in times for batch in in_batches(times[channel_id])]
