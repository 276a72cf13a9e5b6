"""Deletes the history that is switched off or too old, and asks Slack what has become of the channels."""

from datetime import datetime, timedelta

from bob import clock
from bob.db.engine import Database
from bob.db.session import in_batches
from bob.memory import history, history_expiry
from bob.services import Services
from bob.work import queue
from bob.work.queue import Lease
from bob.workspace import history_channels, settings
from bob.workspace.history_channels import UPKEEP

# More often than Slack's word is trusted for, so that a job seldom has to wait for it.
PAUSE = timedelta(seconds=100)
# A sweep also takes what is due soon, so that a busy workspace is not swept for each message.
TAKEN_EARLY = timedelta(hours=1)
_REGULAR = "regular"


async def resume(db: Database) -> None:
    """Delete what fell due while Bob was stopped, before anyone can ask for it."""
    await _expire(db)
    async with db.write() as session:
        if (await settings.load(session)).history != "off" or await history_expiry.has_unwanted(session):
            await queue.enqueue(session, UPKEEP, _REGULAR)
            await history_channels.request_reading(session)


async def run(services: Services, lease: Lease) -> None:
    oldest = lease.work.ids.get("oldest")
    await sweep(services.db, datetime.fromisoformat(oldest) if oldest else None)
    is_listed = await services.directory.list_history_channels()
    async with lease.write() as session:
        is_on = (await settings.load(session)).history != "off"
        if is_on and lease.work.key.endswith(_REGULAR):
            await lease.postpone(session, clock.now() + (PAUSE if is_listed else PAUSE / 4))
        elif is_on:
            await queue.enqueue(session, UPKEEP, _REGULAR, due_at=clock.now() + PAUSE)


async def follow_rename(lease: Lease) -> None:
    channel_id = lease.work.ids["channel"]
    async with lease.db.read() as session:
        item_ids = await history.message_ids(session, channel_id)
    for batch in in_batches(item_ids, history_expiry.BATCH):
        async with lease.write(is_durable=False) as session:
            await history.follow_rename(session, channel_id, batch)


async def sweep(db: Database, oldest: datetime | None = None) -> None:
    """Delete expired history. Each batch has a transaction of its own, so that other writers get their turn."""
    await _expire(db)
    if oldest:
        await _drop_until(db, oldest)
    async with db.read() as session:
        has_more = await history_expiry.has_unwanted(session)
    while has_more:
        async with db.write() as session:
            has_more = await history_expiry.drop_unwanted(session)


async def _expire(db: Database) -> None:
    async with db.read() as session:
        oldest = clock.now() - timedelta(days=(await settings.load(session)).history_days)
        is_due = await history_expiry.has_older(session, oldest + 2 * PAUSE)
    if is_due:
        await _drop_until(db, oldest + TAKEN_EARLY)


async def _drop_until(db: Database, oldest: datetime) -> None:
    has_more = True
    while has_more:
        async with db.write() as session:
            has_more = await history_expiry.drop_older(session, oldest)
