"""Every Slack command, MCP tool and command-line verb that reads memory, with few notes and with many.

The console's pages have a benchmark of their own.
"""

import statistics
import time
from functools import partial

from benchmarks.service.corpus import facts
from benchmarks.service.rig import with_notes
from bob.config import Config
from bob.slack.visit import COMMANDS
from tests.mcp.support import agent, call
from tests.support import process
from tests.support.model_server import ModelServer
from tests.support.office import Office

SIZES = (1000, 100_000)
NOTE, QUESTION = next(facts(1))
CLIENT = NOTE.split()[0]
WORDS = {"forget": CLIENT, "remember": "the lift is slow", "export": "me", "erase": "me"}
TOOLS = {
    "search_memory": {"query": QUESTION},
    "read_item": {"item_id": 5},
    "get_guidance": {},
    "list_skills": {},
    "load_skill": {"name": "summarise-thread"},
    "propose_note": {"text": "The stairs are quicker."},
}
VERBS = [
    ["--help"],
    ["status"],
    ["search", QUESTION],
    ["forget", CLIENT, "--scope", "workspace"],
    ["export", "{folder}/export"],
    ["sync", "{folder}/project"],
    ["backup", "{folder}/backup.zip"],
]


async def measure(cache):
    figures = {}
    for size in SIZES:
        async with with_notes(cache, size) as folder:
            for name, seconds in (await _at_one_size(folder)).items():
                figures[f"{name}, {size:,} notes, ms"] = 1000 * seconds
    return dict(sorted(figures.items()))


async def _at_one_size(folder):
    seconds = {}
    async with ModelServer() as model:
        office = Office(Config(data_dir=folder, http_port=0, database_url=None), model)
        await office.open()
        await office.start()
        office.slack.sockets.ack_seconds = 60
        for text in [*(f"{name} {WORDS.get(name, '')}".strip() for name in COMMANDS), f"memory {CLIENT}"]:
            seconds[f"/bob {text}"] = await _timed(partial(_command, office, text))
        async with agent(office, office.ana) as client:
            for name, arguments in TOOLS.items():
                seconds[f"MCP {name}"] = await _timed(partial(call, client, name, **arguments))
        (folder / "project").mkdir()
        environment = process.environment(BOB_DATA_DIR=str(folder), BOB_DATABASE_URL="")
        for verb in VERBS:
            run = partial(_verb, [word.format(folder=folder) for word in verb], environment)
            seconds[f"bob {verb[0]}"] = await _timed(run, times=1)
        await office.stop()
        await office.slack.stop()
    return seconds


async def _command(office, text):
    await office.command(office.ana, office.general, text)
    if office.slack.modal(office.ana):
        await office.slack.close_modal(office.ana)


async def _verb(words, environment):
    if (finished := await process.bob(*words, env=environment)).code:
        raise SystemExit(f"bob {words[0]} failed: {finished.err}")


async def _timed(run, times=3):
    seconds = []
    for _ in range(times):
        started = time.perf_counter()
        await run()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds)
