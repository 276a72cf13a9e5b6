from datetime import timedelta

import pytest
from sqlalchemy import bindparam, delete, update
from sqlmodel import col

from bob import clock
from bob.db.engine import open_database
from bob.db.session import Session, upsert
from bob.db.tables.workspace import Person
from bob.memory import guidance
from bob.workspace import settings, usage
from bob.workspace.audience import OPERATOR

pytestmark = pytest.mark.both_databases

RENAME = update(Person).where(col(Person.id) == "U1").values(name=bindparam("new"))


async def test_every_way_of_writing_is_seen_by_another_process_and_nothing_else_is_read_again(db, config):
    loads = []

    async def load(session):
        loads.append(person := await session.get(Person, "U1"))
        return person and person.name

    async def name():
        async with db.read() as session:
            return await (await db.cache.of(session, "people")).get(load)

    async def added(session):
        session.add(Person(id="U1", name="added"))

    async def assigned(session):
        (await session.get_one(Person, "U1")).name = "assigned"

    async def upserted(session):
        statement = upsert(session, Person).values(Person.with_defaults({"id": "U1", "name": "upserted"}))
        await session.exec(statement.on_conflict_do_update(index_elements=["id"], set_={"name": "upserted"}))

    async def by_connection(session):
        await (await session.connection()).execute(RENAME, {"new": "by connection"})

    ways = {
        "added": added,
        "assigned": assigned,
        "upserted": upserted,
        "by connection": by_connection,
        "sent": lambda session: session.send(RENAME, {"new": "sent"}),
        None: lambda session: session.exec(delete(Person)),
    }
    assert await name() is None
    async with open_database(config) as other:
        for expected, write in ways.items():
            async with other.write() as session:
                await write(session)
            assert await name() == await name() == expected
        async with other.write() as session:
            await settings.change(session, OPERATOR, {"files": False})
    assert await name() is None
    assert len(loads) == 1 + len(ways)


async def test_a_second_job_reads_no_guidance_again_until_another_process_changes_it(office, monkeypatch):
    tables, run = [], Session.all

    async def recording(session, statement, **values):
        tables.extend(name for name in ("workingnote", "membership") if f"FROM {name}" in str(statement))
        return await run(session, statement, **values)

    await office.ask(office.ana, office.general, "when is payday?")
    await office.ask(office.ana, office.general, "when is the offsite?")
    monkeypatch.setattr(Session, "all", recording)
    await office.ask(office.ana, office.general, "when is lunch?")
    assert tables == []

    async with open_database(office.services.config) as other, other.write() as session:
        await guidance.save_instructions(session, OPERATOR, "Sign off with a haiku.", version=0)
    await office.ask(office.ana, office.general, "when is dinner?")
    assert "haiku" in office.last_prompt


async def test_a_budget_holds_across_processes_without_summing_the_month_for_each_job(office, monkeypatch):
    async def spend(tokens):
        async with open_database(office.services.config) as other, other.write() as session:
            usage.record(session, "job", None, tokens, 0)

    async def recording(session, start, end):
        sums.append(spent := await summed(session, start, end))
        return spent

    sums, summed = [], usage._spent_between
    monkeypatch.setattr(usage, "_spent_between", recording)
    await office.configure(monthly_token_budget=1_000_000, learning="off")
    # To half past midnight on the first of a month.
    first = (clock.now().replace(day=1) + timedelta(days=32)).replace(day=1, hour=0, minute=30)
    await spend(5_000_000)
    clock.advance(first - clock.now())
    await spend(900_000)
    assert "used up" not in (await office.dm(office.ana, "when is payday?")).visible_text
    await office.later(hours=3)
    sums.clear()
    for _ in range(2):
        assert "used up" not in (await office.dm(office.ana, "when is lunch?")).visible_text
    await spend(100_000)
    assert "used up" in (await office.dm(office.ana, "when is dinner?")).visible_text
    assert sum(spent >= 900_000 for spent in sums) == 1
