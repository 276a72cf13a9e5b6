"""Times the console's pages with 1,000 notes and log entries, then with 100,000 notes and 1,000,000 entries.

    python -m benchmarks.console [--database-url postgresql://…]

The PostgreSQL database must be empty. It exits with 1 if a page takes more than three times as long, or over 300 ms.
"""

import argparse
import asyncio
import os
import random
import re
import statistics
import sys
import tempfile
import time
from datetime import timedelta
from itertools import product
from pathlib import Path
from urllib.parse import quote

from pydantic import SecretStr
from sqlalchemy import Integer, String, cast, insert, literal, select, true, update

from bob import clock
from bob.config import Config
from bob.db.engine import open_database
from bob.db.tables.memory import Change, Item, Link, Passage, Scope, Use, Version
from bob.db.tables.plans import PlanLine
from bob.db.tables.work import Conversation, Job, Step
from bob.db.tables.workspace import Activity, Usage
from bob.features.forget import personal, plans, tidy
from bob.features.forget import service as forget
from bob.features.forget.planner import Planner
from bob.gateway import site
from bob.memory import files, write
from bob.memory.documents import Extracted, Piece
from bob.memory.drafts import Draft
from bob.memory.files import Upload
from bob.workspace import scopes
from tests.console.client import Client, actor, link_for, teach
from tests.mcp.support import add_skill
from tests.support.model_server import ModelServer
from tests.support.office import Office
from tests.support.teammates import hire

SEED = 1000
SPAN = 2 * SEED
"""Room for the ids of the first items and jobs, with those that `furnish` adds."""
MOST_TIMES, MOST_MS = 3, 300
ROUNDS = 9

_SIGNING_IN = {"/", "/link/{secret}", "/sign-in", "/sign-in/slack", "/sign-in/slack/callback"}
_FOR_ADMINS = {"/activity", "/service", "/settings", "/usage"}
_QUERIES = {
    "/memory/suggestions": "?q=Zan",
    "/skills/built-in": "?name=summarise-thread",
    "/skills/{skill_id}/file": "?path=prices.md",
}
_CLIENTS = "Acme Globex Initech Umbrella Hooli Vandelay Wonka Stark Wayne Tyrell".split()  # noqa: SIM905
_THINGS = "invoice launch contract workshop budget website audit campaign renewal prototype".split()  # noqa: SIM905
_SAYINGS = [
    *(f"is owned by {name}" for name in ("Ana", "Raj", "Mei")),
    *(f"is due in {month}" for month in ("March", "June", "October")),
    "needs a second approval",
    "was moved to the Lisbon office",
    "is billed in dollars",
    "is reviewed every Tuesday",
]


async def furnish(office):
    """Something for every page to show. Returns the values of the routes' parameters, as Raj may open them."""
    services, raj = office.services, office.raj
    note = await teach(office, raj, "The Zanzibar workshop is in May.")
    for n in range(20):
        skill = await add_skill(office, raj, f"send-quote-{n}", {"prices.md": b"Five euros."})
        upload = Upload(f"terms/{n}.txt", b"Net 45.", f"file:{n}", Extracted([Piece(f"Client {n} pays net 45.")]))
        async with services.db.write() as session:
            file = (await files.save(session, actor(office, raj), upload, upload.draft(scopes.WORKSPACE))).item
        teammate = await hire(office, f"Scout {n}")
    await office.ask(raj, office.general, "when is the Zanzibar workshop?")
    [entry, *_] = await office.rows(Change, item_id=note.id)
    return {
        "note_id": note.id,
        "skill_id": skill.id,
        "file_id": file.id,
        "teammate_id": teammate.id,
        "job_id": (await office.rows(Job, person_id=raj.id))[-1].id,
        "entry_id": entry.id,
    }


async def every_page(office, values):
    """For each route that a signed-in person can open: who opens it, and at which address."""
    viewer = await office.services.directory.viewer(office.raj.id)
    db, planner = office.services.db, Planner.of(viewer)
    async with db.write() as session:
        line = PlanLine(target="item", target_id=values["note_id"], version=1, why="chosen", goes=True)
        deletion = await plans.create(session, planner, "delete", [line])
    plan_ids = {
        "/memory/delete/{plan_id}": deletion,
        "/me/erase/{plan_id}": await personal.plan_erasure(office.services, viewer, office.raj.id),
        "/memory/forget/{plan_id}": await forget.preview(db, office.services.search, planner, "Zanzibar"),
        "/review/tidy/{plan_id}": await tidy.preview(db, planner),
    }
    routers = [router for pages in site.pages_of(office.bob.registry.consoles) for router in pages.routers]
    routes = [one.path for router in routers for one in router.routes if "GET" in one.methods]
    found = {office.raj: {}, office.ana: {}}
    for route in sorted({*routes} - _SIGNING_IN):
        address = route.format(**values, plan_id=plan_ids.get(route)) + _QUERIES.get(route, "")
        found[office.ana if route in _FOR_ADMINS else office.raj][re.sub(r"{\w+}", "ID", route)] = address
    return found


def harder_pages(office):
    """The filters and searches that could be slow."""
    halfway = quote(f"{(clock.now() - timedelta(days=45)).isoformat()} 0")
    for_a_member = {
        "Memory, halfway down": f"/memory?after={halfway}",
        "Memory, oldest first": "/memory?sort=oldest",
        "Memory, one channel": f"/memory?scope=channel:{office.sales.id}",
        "Memory, a kind that no note has": "/memory?kind=rule",
        "Memory, a label": "/memory?label=acme",
        "Memory, a label that no note has": "/memory?label=none",
        "Memory, system notes": "/memory?kind=system",
        "Memory, search": "/memory?q=when+is+the+Globex+invoice+due",
        "Memory, half a word": "/memory?q=wor",
        "Learning log, filtered": "/log?outcome=conflict",
        "Learning log, search": "/log?q=Globex+invoice",
    }
    for_an_admin = {
        "Memory, as an admin": "/memory",
        "Activity, filtered": f"/activity?event=tool.used&person={office.mei.id}",
        "Usage, 90 days": "/usage?days=90",
    }
    return {office.raj: for_a_member, office.ana: for_an_admin, office.gus: {"Memory, as a guest": "/memory"}}


async def seed(office):
    """A thousand each of notes, log entries, jobs and so on. One note in ten has a label, one in twenty waits."""
    chance, now = random.Random(1), clock.now()
    people, channels = [office.raj, office.mei, office.ana], [office.general, office.sales, office.leads]
    places = [scopes.WORKSPACE] * 6 + [scopes.channel(one.id) for one in channels] + [scopes.private(office.raj.id)]
    sentences = list(product(_CLIENTS, _THINGS, _SAYINGS))
    chance.shuffle(sentences)
    drafts = [
        Draft(
            scope=places[n % 10],
            text=f"The {client} {thing} {saying}.",
            at=now - timedelta(days=90 * (1 - n / SEED)),
            labels=[client] if chance.random() < 0.1 else [],
            status="proposed" if n % 20 == 13 else "active",
        )
        for n, (client, thing, saying) in enumerate(sentences)
    ]
    async with office.services.db.write() as session:
        await write.save_many(session, actor(office, office.raj), drafts)
        session.add_all(Link(from_id=n + 10, to_id=n, relation="disputes") for n in range(1, SEED, 20))
        session.add(conversation := Conversation(channel_id=office.general.id, thread="", first_ts="", last_ts=""))
        await session.flush()
        for n in range(1, SEED + 1):
            who = {"person_id": chance.choice(people).id}
            where = {"channel_id": chance.choice(channels).id}
            stamps = dict.fromkeys(("thread", "ts", "read_from", "read_until"), f"{n}.000001")
            session.add(Job(key=f"job {n}", conversation_id=conversation.id, state="done", **who, **where, **stamps))
            session.add(Activity(event="job.started", **who, **where))
            at, kind = now - timedelta(days=365 * (1 - n / SEED)), chance.choice(["job", "learning"])
            session.add(Usage(at=at, kind=kind, input_tokens=1500, output_tokens=200, **who))
        await session.flush()
        session.add_all(Use(job_id=n, item_id=n) for n in range(1, SEED + 1))
        session.add_all(Step(job_id=n, summary="Searched memory") for n in range(1, SEED + 1))
    await office.services.search.settle()


async def copy(session, model, times, changed):
    """Adds `times - 1` copies of the table's rows. `changed` gives the columns that differ in copy number `n`."""
    table = model.__table__
    copies = select(cast(literal(1), Integer).label("n")).cte("copies", recursive=True)
    copies = copies.union_all(select(copies.c.n + 1).where(copies.c.n < times - 1))
    columns = {one.name: one for one in table.c if one.name != "id"} | changed(table.c, copies.c.n)
    connection = await session.connection()
    for index in table.indexes:
        await connection.run_sync(index.drop)
    rows = select(*columns.values()).select_from(copies.join(table, true()))
    await session.exec(insert(table).from_select([*columns], rows))
    for index in table.indexes:
        await connection.run_sync(index.create)


async def grow(config):
    """Each note becomes 100, with its vector. Disputes stay at 50. Both logs get 1,000 times as long."""

    def numbered(column, n):
        return column + " " + cast(n, String)

    def of_item(c, n):
        return {"item_id": c.item_id + n % 100 * SPAN}

    async with open_database(config) as db, db.write() as session:
        await copy(
            session,
            Item,
            100,
            lambda c, n: {"id": c.id + n * SPAN, "text": numbered(c.text, n), "digest": numbered(c.digest, n)},
        )
        await copy(session, Passage, 100, lambda c, n: of_item(c, n) | {"text": numbered(c.text, n)})
        await copy(session, Version, 100, of_item)
        await copy(session, Job, 100, lambda c, n: {"id": c.id + n * SPAN, "key": numbered(c.key, n)})
        await copy(session, Use, 100, lambda c, n: of_item(c, n) | {"job_id": c.job_id + n * SPAN})
        await copy(session, Step, 100, lambda c, n: {"job_id": c.job_id + n * SPAN})
        await copy(session, Usage, 100, lambda c, n: {})
        await copy(session, Change, 1000, of_item)
        await copy(session, Activity, 1000, lambda c, n: {})
        await session.exec(update(Scope).values(revision=Scope.revision + 1))
    await analyse(config)


async def analyse(config):
    """What PostgreSQL does by itself a minute after a load."""
    async with open_database(config) as db, db.read() as session:
        if not db.file:
            await (await session.connection()).exec_driver_sql("VACUUM ANALYZE")


async def measure(office, pages, rounds=ROUNDS):
    """The median of each page, in milliseconds."""
    medians = {}
    for person, paths in pages.items():
        async with Client(office) as client:
            await client.enter(await link_for(office, person))
            taken = {name: [] for name in paths}
            for _, (name, path) in product(range(1 + rounds), paths.items()):
                started = time.perf_counter()
                (await client.get(path)).raise_for_status()
                taken[name].append(1000 * (time.perf_counter() - started))
        medians |= {name: statistics.median(times[1:]) for name, times in taken.items()}
    return medians


async def measure_all(office, values):
    return await measure(office, await every_page(office, values)) | await measure(office, harder_pages(office))


async def main(database_url):
    with tempfile.TemporaryDirectory() as folder:
        url = database_url and SecretStr(database_url)
        async with ModelServer() as model:
            office = Office(Config.model_construct(data_dir=Path(folder), http_port=0, database_url=url), model)
            await office.open()
            try:
                await office.start()
                await seed(office)
                values = await furnish(office)
                await analyse(office.config)
                small = await measure_all(office, values)
                await office.stop()
                print("Loading the large set…", file=sys.stderr)
                await grow(office.config)
                await office.start()
                large = await measure_all(office, values)
            finally:
                await office.stop()
                await office.slack.stop()
    print(f"{os.cpu_count()} cores\n\n| Page | Small, ms | Large, ms | Ratio |\n|---|---|---|---|")
    for name, before in small.items():
        print(f"| {name} | {before:.0f} | {large[name]:.0f} | {large[name] / before:.1f} |")
    slow = [name for name in small if large[name] > min(MOST_TIMES * small[name], MOST_MS)]
    print(f"\nToo slow: {'; '.join(slow)}" if slow else f"\nNo page is over {MOST_TIMES} times or {MOST_MS} ms.")
    return bool(slow)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    sys.exit(asyncio.run(main(parser.parse_args().database_url)))
