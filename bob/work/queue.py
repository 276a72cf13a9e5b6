"""Due work is rows: whatever Bob has promised to do survives a crash."""

from collections import Counter
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, and_, bindparam, delete, exists, func, null, or_, update
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, add_rows, announce
from bob.db.tables.work import Work
from bob.errors import LeaseLost

MESSAGE = "message"
"""The kind of work that answers a message."""
LEASE = timedelta(seconds=9)
# Slack may redeliver an event for a day.
KEEP_DONE = timedelta(days=2)
RUNNING_AT_ONCE = 64
RUNNING_A_PERSON = 8
RUNNING_CHORES = 16
CLAIMED_AT_ONCE = 2
"""Claims wait their turn among the writers, so new work starts only as fast as messages are being acked."""

_other = aliased(Work)
_lane_is_free = ~exists().where(
    col(_other.lane) == Work.lane,
    or_(col(_other.state) == "running", and_(col(_other.state) == "waiting", col(_other.id) < Work.id)),
)
_CLAIMABLE = (
    select(Work)
    .where(
        or_(
            and_(col(Work.state) == "waiting", col(Work.due_at) <= bindparam("now"), _lane_is_free),
            and_(col(Work.state) == "running", col(Work.leased_until) < bindparam("real_now")),
        ),
        col(Work.id).not_in(bindparam("held", expanding=True)),
        col(Work.asker).not_in(bindparam("at_limit", expanding=True)),
    )
    .order_by(col(Work.due_at), col(Work.id))
    .limit(bindparam("room"))
)
_IS_MINE = and_(col(Work.id) == bindparam("work"), col(Work.attempts) == bindparam("attempt"))
_START = update(Work).where(_IS_MINE).values(state="running", attempts=Work.attempts + 1, leased_until=bindparam("end"))
_UNSTART = update(Work).where(_IS_MINE, col(Work.leased_until) == bindparam("end")).values(state="waiting")
_DONE = update(Work).where(_IS_MINE).values(state="done", due_at=bindparam("now"), leased_until=null())
_DELETE = delete(Work).where(_IS_MINE)
_BY_KEY = select(Work.id).where(col(Work.key) == bindparam("key"))
_ATTEMPTS = select(Work.attempts).where(col(Work.id) == bindparam("id"))
_ASKED_SINCE = select(func.count()).where(col(Work.asker) == bindparam("asker"), col(Work.due_at) > bindparam("since"))


async def enqueue(
    session: Session,
    kind: str,
    key: str,
    ids: dict[str, Any] | None = None,
    *,
    lane: str | None = None,
    asker: str = "",
    due_at: datetime | None = None,
    once: bool = False,
) -> None:
    """Add work, unless some with this kind and key is there already."""
    key = f"{kind}:{key}"
    row = {"kind": kind, "key": key, "lane": lane or key, "asker": asker, "ids": ids or {}, "once": once}
    await add_rows(session, Work, [row | {"due_at": due_at or clock.now()}], unless_there=True)
    if due_at is None:
        session.info["has_new_work"] = True


async def enqueue_once(
    session: Session, kind: str, key: str, ids: dict[str, Any], *, lane: str, asker: str = ""
) -> bool:
    """Add work that may only ever happen once. Return whether it is new."""
    is_new = not await is_known(session, kind, key)
    await enqueue(session, kind, key, ids, lane=lane, asker=asker, once=True)
    return is_new


async def is_known(session: Session, kind: str, key: str) -> bool:
    """Whether there is work with this kind and key, in any state."""
    return await session.first(_BY_KEY, key=f"{kind}:{key}") is not None


async def mark_done(session: Session, kind: str, key: str) -> None:
    """Take the key for something that was done outside the queue. It stays taken for `KEEP_DONE`."""
    key = f"{kind}:{key}"
    await add_rows(session, Work, [{"kind": kind, "key": key, "lane": key, "state": "done", "once": True}])


async def unmark_done(session: Session, kind: str, key: str) -> None:
    await session.exec(delete(Work).filter_by(key=f"{kind}:{key}", state="done"))


async def asked_since(session: Session, asker: str, since: datetime) -> int:
    return await session.first(_ASKED_SINCE, asker=asker, since=since) or 0


class Lease:
    """The right to do one piece of work. A worker that stalled and was replaced can no longer write."""

    def __init__(self, db: Database, work: Work) -> None:
        self.db = db
        self.work = work
        self.is_settled = False
        self._mine = {"work": work.id, "attempt": work.attempts}

    @property
    def is_retry(self) -> bool:
        """Whether an earlier attempt may have done part of the work."""
        return self.work.attempts > 1

    @asynccontextmanager
    async def write(self, *, is_durable: bool = True) -> AsyncIterator[Session]:
        async with self.db.write(is_durable=is_durable) as session:
            await self.check(session)
            yield session
        self.is_settled = self.is_settled or session.info.get("settled") is self

    async def check(self, session: Session) -> None:
        if await session.first(_ATTEMPTS, id=self.work.id) != self.work.attempts:
            raise LeaseLost("Another worker took this work over.")

    async def finish(self, session: Session) -> None:
        if self.work.once:
            await session.send(_DONE, self._mine | {"now": clock.now()})
        else:
            await session.send(_DELETE, self._mine)
        session.info["settled"] = self

    async def postpone(self, session: Session, until: datetime) -> None:
        await self._settle(session, state="waiting", due_at=until, failures=0, error="")

    async def fail(self, session: Session, error: str, retry_at: datetime | None) -> None:
        """Record a failure. Without `retry_at` the work is set aside, and its key is freed unless it is once-only."""
        outcome: dict[str, Any] = {"state": "waiting", "due_at": retry_at} if retry_at else {"state": "failed"}
        if not retry_at and not self.work.once:
            outcome |= {"key": f"failed:{self.work.id}", "ids": self.work.ids | {"former_key": self.work.key}}
        await self._settle(session, failures=self.work.failures + 1, error=error, **outcome)

    async def _settle(self, session: Session, **values: Any) -> None:
        await session.exec(update(Work).where(self._is_mine()).values(leased_until=None, **values))
        session.info["settled"] = self

    def _is_mine(self) -> ColumnElement[bool]:
        return and_(col(Work.id) == self.work.id, col(Work.attempts) == self.work.attempts)


async def begin(db: Database, session: Session, kind: str, key: str, ids: dict[str, Any], *, asker: str) -> Lease:
    """Add work that the caller is running already. A worker takes it over unless the caller renews the lease."""
    key, end = f"{kind}:{key}", datetime.now(UTC) + LEASE
    work = Work(kind=kind, key=key, lane=key, asker=asker, ids=ids, state="running", attempts=1, leased_until=end)
    await session.insert(work)
    session.expunge(work)
    return Lease(db, work)


async def is_busy(session: Session, lane: str) -> bool:
    unfinished = select(Work.id).where(Work.lane == lane, col(Work.state).in_(("waiting", "running")))
    return (await session.exec(unfinished.limit(1))).first() is not None


async def claim(
    db: Database, session: Session, held: Collection[Lease], extra: Mapping[str, int] | None = None
) -> list[Lease]:
    """Lease as much due work as this process may run beside the leases that it holds.

    `extra` is how much more some askers may run, which takes no room from the others.
    """
    running, extra = Counter(lease.work.asker for lease in held), extra or {}
    counted = len(held) - sum(max(running[asker] - RUNNING_A_PERSON, 0) for asker in extra)

    def is_at_limit(asker: str) -> bool:
        return running[asker] >= (RUNNING_A_PERSON if asker else RUNNING_CHORES) + extra.get(asker, 0)

    # Leases measure whether a process is alive, so they go by the real time and not by Bob's clock.
    real_now = datetime.now(UTC)
    limits = {
        "room": min(max(RUNNING_AT_ONCE - counted, 0), CLAIMED_AT_ONCE),
        "held": [lease.work.id for lease in held],
        "at_limit": list(filter(is_at_limit, running)),
    }
    due = await session.all(_CLAIMABLE, now=clock.now(), real_now=real_now, **limits)
    if len(due) == CLAIMED_AT_ONCE:
        announce(session, "work")
    claimed = []
    for work in due:
        session.expunge(work)
        if not is_at_limit(work.asker):
            running[work.asker] += 1
            work.leased_until = real_now + LEASE
            await session.send(_START, {"work": work.id, "attempt": work.attempts, "end": work.leased_until})
            work.attempts += 1
            claimed.append(Lease(db, work))
    return claimed


async def unclaim(session: Session, leases: Collection[Lease]) -> None:
    """Undo claims that may never have committed. A lease's end tells them from another process's same attempt."""
    await session.send(_UNSTART, *(lease._mine | {"end": lease.work.leased_until} for lease in leases))


async def renew(db: Database, leases: Collection[Lease]) -> None:
    mine = or_(*(lease._is_mine() for lease in leases))
    async with db.write_out_of_turn() as session:
        until = datetime.now(UTC) + LEASE
        await session.exec(update(Work).where(mine, col(Work.state) == "running").values(leased_until=until))


async def release(session: Session, leases: Collection[Lease] | None) -> None:
    """Make running work claimable at once: these leases or, given None, everyone's."""
    whose = [or_(*(lease._is_mine() for lease in leases))] if leases is not None else []
    await session.exec(update(Work).where(col(Work.state) == "running", *whose).values(state="waiting"))


async def purge(session: Session) -> None:
    await session.exec(delete(Work).where(col(Work.state) == "done", col(Work.due_at) < clock.now() - KEEP_DONE))
