"""Timelines, receipts and stored chats go before they are older than the workspace's setting."""

from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from sqlalchemy import update
from sqlmodel import col

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session
from bob.db.tables.work import Work
from bob.memory import expiry
from bob.work.queue import Lease
from bob.workspace import settings

KIND = "retention"
LONGEST_PAUSE = timedelta(hours=1)
# A sweep starts a little before a row is due, so that it is never late.
HEAD_START = timedelta(minutes=1)
# It also takes what is due soon, so that a busy Bob does not sweep for each row.
TAKEN_EARLY = timedelta(minutes=15)

Batch = Callable[[Session, datetime], Awaitable[bool]]


async def sweep(db: Database) -> None:
    async with db.read() as session:
        days = (await settings.load(session)).retention_days
    await _sweep(db, cut_off(days))


def cut_off(days: int) -> datetime:
    """Return the time up to which a sweep takes what was stored."""
    return clock.now() - timedelta(days=days) + TAKEN_EARLY


async def run(lease: Lease) -> None:
    await sweep(lease.db)
    async with lease.write() as session:
        kept_for = timedelta(days=(await settings.load(session)).retention_days)
        stored_at, expires_at = await expiry.earliest(session)
        due = [clock.now() + LONGEST_PAUSE, expires_at, stored_at and stored_at + kept_for - HEAD_START]
        await lease.postpone(session, min(filter(None, due)))


async def apply_change(lease: Lease) -> None:
    """Delete what is due now that an admin has shortened the time, or switched stored chats off."""
    changed_at = datetime.fromisoformat(lease.work.ids["at"])
    if lease.work.ids["all_chats"]:
        await _drain(lease.db, expiry.drop_chats, changed_at)
    await _sweep(lease.db, changed_at - timedelta(days=lease.work.ids["days"]))
    async with lease.write() as session:
        # The next sweep was timed by the old setting.
        resting = (col(Work.kind) == KIND, col(Work.state) == "waiting")
        await session.exec(update(Work).where(*resting).values(due_at=clock.now()))


async def _sweep(db: Database, stored_by: datetime) -> None:
    for batch in (expiry.drop_jobs, expiry.drop_chats, expiry.drop_conversations):
        await _drain(db, batch, stored_by)
    async with db.write() as session:
        await expiry.drop_idle_stand_ins(session)


async def _drain(db: Database, batch: Batch, stored_by: datetime) -> None:
    """Run batches until none is left. Each batch has a transaction of its own, so that other writers get their turn."""
    has_more = True
    while has_more:
        async with db.write() as session:
            has_more = await batch(session, stored_by)
