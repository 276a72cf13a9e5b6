import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from bob import clock
from bob.db.engine import open_database
from bob.db.tables.work import Work
from bob.errors import LeaseLost, SlackError, StorageError
from bob.work import queue
from bob.work.worker import BUSY_WRITERS, RETRY_SECONDS, Worker

pytestmark = pytest.mark.both_databases


async def add(db, key, **options):
    async with db.write() as session:
        await queue.enqueue(session, "test", key, **options)


async def claimed(db, held=()):
    async with db.write() as session:
        return await queue.claim(db, session, held)


async def finish(lease):
    async with lease.write() as session:
        await lease.finish(session)


async def test_one_lane_runs_one_at_a_time_and_in_order_also_while_its_first_waits_for_a_retry(db):
    for key, lane in (("a1", "a"), ("a2", "a"), ("b1", "b")):
        await add(db, key, lane=lane)
    first, other = await claimed(db)
    assert (first.work.key, other.work.key, await claimed(db)) == ("test:a1", "test:b1", [])

    async with first.write() as session:
        await first.fail(session, "Oops", clock.now() + timedelta(minutes=1))
    assert await claimed(db) == []

    clock.advance(timedelta(minutes=1))
    [again] = await claimed(db)
    await finish(again)
    assert [lease.work.key for lease in (again, *await claimed(db))] == ["test:a1", "test:a2"]


async def test_work_that_may_happen_once_is_not_added_again_after_it_is_done(db):
    await add(db, "once", once=True)
    await add(db, "timer")
    for lease in await claimed(db):
        await finish(lease)

    await add(db, "once", once=True)
    await add(db, "timer")

    assert [lease.work.key for lease in await claimed(db)] == ["test:timer"]


async def test_a_worker_whose_lease_was_taken_over_cannot_write(db, monkeypatch):
    monkeypatch.setattr(queue, "LEASE", timedelta(seconds=-1))
    await add(db, "slow")
    [stalled] = await claimed(db)
    [successor] = await claimed(db)

    with pytest.raises(LeaseLost):
        await finish(stalled)
    assert successor.is_retry
    await finish(successor)


async def test_two_processes_never_claim_the_same_work(db, config):
    for number in range(40):
        await add(db, str(number))
    async with open_database(config) as other:
        batches = await asyncio.gather(*(claimed(one) for one in (db, other) * 12))

    assert sorted(lease.work.key for batch in batches for lease in batch) == sorted(f"test:{n}" for n in range(40))


async def test_neither_one_person_nor_bobs_own_chores_take_all_the_workers(db):
    for number in range(100):
        await add(db, f"flood{number}", asker="U1")
        await add(db, f"chore{number}")
    await add(db, "patient", asker="U2")
    held = []
    while more := await claimed(db, held):
        held += more

    askers = Counter(lease.work.asker for lease in held)
    assert askers == {"U1": queue.RUNNING_A_PERSON, "": queue.RUNNING_CHORES, "U2": 1}


async def test_an_askers_extra_room_takes_none_from_the_others(db, monkeypatch):
    monkeypatch.setattr(queue, "RUNNING_AT_ONCE", 12)
    for number in range(30):
        await add(db, f"work{number}", asker="learn" if number < 20 else "U1")
    held = []
    for _ in range(15):
        async with db.write() as session:
            held += await queue.claim(db, session, held, {"learn": 6})

    assert Counter(lease.work.asker for lease in held) == {"learn": 14, "U1": 4}


async def test_work_that_keeps_failing_is_set_aside_and_frees_its_lane(db):
    ran = []

    async def handle(lease):
        ran.append(lease.work.key)
        if lease.work.key == "test:broken":
            raise StorageError("It broke.")

    worker = Worker(db)
    worker.handle("test", handle)
    await add(db, "broken", lane="a")
    await add(db, "fine", lane="a")
    await worker.start()
    for seconds in (0, *RETRY_SECONDS, 3600):
        clock.advance(timedelta(seconds=seconds))
        await worker.settle()
    await worker.stop()

    assert ran == ["test:broken"] * (len(RETRY_SECONDS) + 1) + ["test:fine"]


@pytest.fixture
async def worker(db):
    async def handle(lease):
        worker.ran.append(lease.work.key)

    worker = Worker(db)
    worker.ran = []
    worker.handle("test", handle)
    await worker.start()
    await worker.settle()
    yield worker
    await worker.stop()


def after_claiming(db, call):
    """Once, while the transaction that claimed is committing."""
    take = db.take_work

    async def take_and_call(session):
        db.take_work = take
        await take(session)
        asyncio.get_running_loop().call_soon(call)

    db.take_work = take_and_call


async def test_work_that_a_cancelled_transaction_claimed_does_not_wait_for_its_lease_to_end(db, worker):
    await add(db, "due", due_at=clock.now())
    after_claiming(db, lambda: task.cancel())
    await asyncio.wait([task := asyncio.create_task(add(db, "new"))])
    await worker.settle()
    assert worker.ran.count("test:due") == 1


async def test_work_that_is_claimed_as_the_worker_stops_is_handed_back(db, worker):
    stopping = []
    after_claiming(db, lambda: stopping.append(asyncio.create_task(worker.stop())))
    await add(db, "late")
    await stopping[0]
    assert not worker._running
    assert len(worker.ran) + len(await claimed(db)) == 1


async def test_a_claim_is_never_left_to_a_transaction_that_a_power_cut_may_undo(db, worker):
    async with db.write(is_durable=False) as session:
        await queue.enqueue(session, "test", "chore")
    assert not worker._running
    await worker.settle()
    assert worker.ran == ["test:chore"]


async def test_work_starts_even_if_the_line_of_writers_never_shortens(db, worker):
    async def write():
        while not worker.ran:
            async with db.write() as session:
                await session.get(Work, 0)

    async with asyncio.timeout(10):
        await asyncio.gather(*(write() for _ in range(2 * BUSY_WRITERS)), add(db, "patient"))


async def test_work_that_slack_keeps_limiting_is_never_set_aside(db):
    refusals = len(RETRY_SECONDS) + 2
    attempts = []

    async def handler(lease):
        attempts.append(lease.work.attempts)
        if len(attempts) <= refusals:
            raise SlackError("Slack is limiting calls.", "ratelimited", 30)

    worker = Worker(db)
    worker.handle("test", handler)
    await worker.start()
    await add(db, "limited")
    for _ in range(refusals + 2):
        await worker.settle()
        clock.advance(timedelta(hours=1))
    await worker.stop()
    assert attempts == [*range(1, refusals + 2)]


async def test_stopping_as_a_tick_falls_due_logs_no_error(db, caplog):
    for turns_ahead in range(4):
        await (worker := Worker(db)).start()
        await worker.settle()
        stopping = asyncio.create_task(worker.stop())
        for _ in range(turns_ahead):
            await asyncio.sleep(0)
        for job in worker._scheduler.get_jobs():
            job.modify(next_run_time=datetime.now(UTC))
        await stopping
        await asyncio.sleep(0.01)

    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []
