"""Keeps a forgotten topic out, also where Bob has no record of the message that it was said in.

A fence holds hashes of the topic's words and stops only what was said before it, so anyone can teach the topic afresh.
"""

import asyncio
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import bindparam
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session
from bob.db.tables.curating import Fence
from bob.db.tables.work import Job
from bob.errors import Forgotten
from bob.memory import tombstones, topics
from bob.memory.drafts import Draft
from bob.ports import ts_of

_SINCE = select(Fence).where(
    col(Fence.scope).in_(bindparam("scopes", expanding=True)), col(Fence.ts) >= bindparam("ts")
)


class Saying(NamedTuple):
    scopes: Collection[str]
    ts: str
    text: str


def put_up(session: Session, scopes: Collection[str], hashes: Collection[int]) -> None:
    """With no hashes, it stops all that was said until now."""
    session.add_all(Fence(scope=scope, ts=ts_of(clock.now()), hashes=sorted(hashes)) for scope in scopes)


async def stopped(session: Session, sayings: Sequence[Saying]) -> set[int]:
    """The positions of those that a fence stops. One with no timestamp is being said now."""
    dated = [one for one in sayings if one.ts]
    if not dated:
        return set()
    since = {"scopes": list({scope for one in dated for scope in one.scopes}), "ts": min(one.ts for one in dated)}
    fences = await session.all(_SINCE, **since)
    return await asyncio.to_thread(_stopped, fences, sayings) if fences else set()


async def check(session: Session, saying: Saying) -> None:
    if await stopped(session, [saying]):
        raise Forgotten(tombstones.REFUSAL)


async def saying_of(session: Session, draft: Draft) -> Saying:
    """What a job writes is as old as the request that started it."""
    job = await session.get(Job, draft.job_id) if draft.job_id else None
    ts = job.ts if job else ts_of(draft.at) if draft.at and draft.said else ""
    return Saying([draft.scope], ts, " ".join([draft.text, draft.title, draft.subject, *draft.labels]))


def _stopped(fences: Sequence[Fence], sayings: Sequence[Saying]) -> set[int]:
    found = set()
    for position, one in enumerate(sayings):
        if later := [fence for fence in fences if one.ts and one.ts <= fence.ts and fence.scope in one.scopes]:
            hashes = topics.hashes_of(one.text)
            if any(hashes.issuperset(fence.hashes) for fence in later):
                found.add(position)
    return found
