"""Every Slack command, console page, tool and command-line verb, with few notes and with many.

Each list comes from Bob's own registry, so a new entry is timed, or stops the run until it has its arguments here.
"""

import json
import os
import shutil
import statistics
import sys
import time
from functools import partial
from itertools import zip_longest

from sqlalchemy import delete
from typer.main import get_command

from benchmarks import console
from benchmarks.service import model_tools, postgres
from benchmarks.service.corpus import facts
from benchmarks.service.rig import copy_of
from benchmarks.service.workspaces import Size, workspace
from bob import cli
from bob.config import Config
from bob.db.engine import open_database
from bob.db.tables.work import Work
from bob.slack.interactions import NOT_YET
from tests.console.client import address
from tests.mcp.support import agent, token_for
from tests.support import process
from tests.support.model_server import ModelServer
from tests.support.office import Office

SIZES = (Size(1000, 1000), Size(100_000, 1_000_000))
ROUNDS = 5
ENOUGH_SECONDS = 1
NOTE, QUESTION = next(facts(1))
CLIENT = NOTE.split()[0]
WORDS = {"forget": CLIENT, "remember": "the lift is slow", "export": "me", "erase": "me"}
TOOLS = {
    "search_memory": {"query": QUESTION},
    "read_item": {"item_id": 5},
    "load_skill": {"name": "send-quote-0"},
    "propose_note": {"text": "The stairs are quicker."},
}
ENDLESS = {"run", "demo"}
# They run in the order of the registry, where `backup` comes before `restore`.
VERBS = {
    "search": [QUESTION],
    "import": ["{folder}/new.jsonl"],
    "export": ["{folder}/export"],
    "sync": ["{folder}/project"],
    "forget": [CLIENT, "--scope", "workspace"],
    "backup": ["{folder}/backup.zip"],
    "restore": ["{folder}/backup.zip"],
    "eval": ["--local", "--limit", "5"],
    "teammates launch": ["Scout 0"],
    "portrait grant": ["git"],
    "portrait revoke": ["git"],
}


async def measure(cache, sizes=SIZES, without=()):
    """Prints its own table, and so returns no figures."""
    by_size = {}
    for size in sizes:
        print(f"Timing with {size}…", file=sys.stderr)
        with copy_of(await workspace(cache, size)) as folder:
            by_size[size] = await _at_one_size(folder, without)
    print(_table(by_size))
    return {}


def _table(by_size):
    """In two halves, side by side. The ratio is that of the last size to the first."""
    rows = [["What", *(f"{size}, ms" for size in by_size), "Ratio"], ["---", *["--:"] * (len(by_size) + 1)]]
    cells = []
    first, *others = by_size.values()
    for name in (name for name in first if all(name in figures for figures in others)):
        times = [figures[name] for figures in by_size.values()]
        cells.append([name, *(f"{ms:,.0f}" for ms in times), f"{times[-1] / times[0]:.1f}"])
    half = (len(cells) + 1) // 2
    pairs = [*zip(rows, rows, strict=True), *zip_longest(cells[:half], cells[half:], fillvalue=[""] * len(rows[0]))]
    return "\n".join(f"| {' | '.join(left + right)} |" for left, right in pairs)


async def _at_one_size(folder, without):
    config = Config(data_dir=folder, http_port=0, database_url=None)
    async with open_database(config) as db, db.write() as session:
        # A cache that a Bob has run on holds work for a Slack that is gone.
        await session.exec(delete(Work))
    async with ModelServer() as model:
        office = Office(config, model)
        await office.open()
        try:
            await office.start()
            pages = await console.every_page(office, await console.furnish(office))
            figures = await _commands(office)
            figures |= {f"Page `{name}`": ms for name, ms in (await console.measure(office, pages, ROUNDS)).items()}
            figures |= await _tools(office) | await model_tools.measure(office, CLIENT, QUESTION, ROUNDS)
            print(", ".join(f"{name} {ms:,.0f}" for name, ms in figures.items()), file=sys.stderr)
            return figures | await _verbs(office, folder, without)
        finally:
            await office.stop()
            await office.slack.stop()


async def _commands(office):
    """Each until its result shows, which may be after its ack."""
    ana, slack, acks = office.ana, office.slack, []
    office.bob.connection.on_ack.append(lambda _, seconds: acks.append(1000 * seconds))

    async def run(text):
        before = office.whisper(ana, office.general)

        def is_answered():
            latest = office.whisper(ana, office.general)
            return slack.modal(ana) or (latest is not before and NOT_YET not in latest.visible_text)

        await office.command(ana, office.general, text)
        await slack.until(is_answered, 120)
        if slack.modal(ana):
            await slack.close_modal(ana)

    texts = {name: f"{name} {WORDS.get(name, '')}" for name in office.bob.registry.slack.commands} | {
        "memory WORDS": f"memory {CLIENT}",
        "files WORDS": "files terms",
    }
    figures = {f"`/bob {name}`": await _timed(partial(run, texts[name])) for name in sorted(texts)}
    return figures | {"Their slowest ack": max(acks)}


async def _tools(office):
    async with agent(office, office.ana) as client:

        async def run(name):
            if (result := await client.call_tool(name, TOOLS.get(name, {}))).is_error:
                raise SystemExit(f"The tool {name} failed: {result.content[0].text}")

        return {f"MCP `{one.name}`": await _timed(partial(run, one.name)) for one in (await client.list_tools()).tools}


async def _verbs(office, folder, without):
    """Beside the running Bob, but for `db copy`. `import` adds 100 notes, and `restore` fills an empty folder."""
    (folder / "new.jsonl").write_text("".join(json.dumps({"text": f"Desk {n} is free."}) + "\n" for n in range(100)))
    (folder / "home").mkdir()
    (folder / "home/claude").symlink_to(shutil.which("true"))
    # These verbs act on a person's own computer, so they get an empty one.
    remote = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "PATH"), str(folder / "home"))
    remote |= {"BOB_URL": address(office), "BOB_TOKEN": await token_for(office, office.ana)}
    variables = {"teammates": remote, "portrait": remote, "restore": {"BOB_DATA_DIR": str(folder / "restored")}}

    async def timed(name, *more):
        words = [*name.split(), *(word.format(folder=folder) for word in VERBS.get(name, ())), *more]
        own = {"BOB_DATA_DIR": str(folder), "BOB_URL": ""} | variables.get(words[0], {})
        started, before = time.perf_counter(), os.times()
        running = await process.spawn(*words, env=process.environment(office, **own))
        said = b"".join(await running.communicate(b""))
        if running.returncode:
            raise SystemExit(f"bob {name} failed: {said.decode()}")
        seconds, used = time.perf_counter() - started, sum(os.times()[2:4]) - sum(before[2:4])
        print(f"bob {name}: {seconds:.1f} s, and {used:.1f} s of processor time", file=sys.stderr)
        return {f"`bob {name}`": 1000 * seconds}

    figures = await timed("--help")
    for name in _verbs_of(get_command(cli.app)):
        if name not in {*ENDLESS, *without, "db copy"}:
            figures |= await timed(name)
    figures |= await timed("settings memory_budget 8000")
    figures |= await timed("search --kind message", QUESTION)
    await office.stop()
    if "db copy" in without:
        return figures
    if not postgres.programs():
        print("bob db copy is left out, as PostgreSQL's server programs are not installed.", file=sys.stderr)
        return figures
    async with postgres.throwaway() as server:
        return figures | await timed("db copy", server.url)


def _verbs_of(group):
    for name, command in group.commands.items():
        yield from (f"{name} {verb}" for verb in _verbs_of(command)) if hasattr(command, "commands") else [name]


async def _timed(run):
    """The median, in milliseconds. What is slow runs once."""
    seconds = []
    while len(seconds) < ROUNDS and sum(seconds) < ENOUGH_SECONDS:
        started = time.perf_counter()
        await run()
        seconds.append(time.perf_counter() - started)
    return 1000 * statistics.median(seconds)
