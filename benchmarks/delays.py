"""Whether long work holds up other people's replies: a 20 MB file, imports, and erasing a person.

    python -m benchmarks.delays [STEP ...]

Someone asks Bob a question ten times a second while each step runs. Each has a new Bob, but steps that are named
share one, who may still be indexing the last step's file. Holds are by the clock and, in brackets, by the processor
time of the process or of the event loop's thread, which says more on a busy machine.
"""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from functools import partial
from itertools import chain, count, cycle
from pathlib import Path

from benchmarks.files import as_csv, ask, sheet
from benchmarks.service.corpus import facts
from benchmarks.service.rig import Rig
from bob.exchange.export import DETAILS

SELF = (sys.executable, "-m", "benchmarks.delays", "bob")
NOTES, MESSAGES = 2000, 10_000
# The index takes in a change after it is made. Only an import ends before its file can be found.
REPLIES_WHILE_INDEXING = {"import_export": 200}
HOLDS = ("write lock", "event loop")


class Steps:
    """`erase` needs `import_slack` before it."""

    RUNS = (("store",), ("replace",), ("import_export",), ("import_slack", "erase"))
    NAMES = tuple(chain(*RUNS))

    def __init__(self, rig, folder):
        self.rig, self.folder, self.person = rig, folder, rig.people[1]
        table = as_csv(sheet(950_000))[: 20 * 2**20].rpartition(b"\n")[0]
        self.tables = [table.replace(b"Order", heading, 1) for heading in (b"First", b"Again", b"Third")]
        self._write_export(folder / "export")
        self._write_slack_export(folder / "slack")

    async def store(self):
        file = self.rig.slack.attach("orders.csv", self.tables.pop())
        slack, dm = self.rig.slack, self.rig.slack.dm(self.person)
        asked = await slack.say(self.person, dm, "save this for everyone", files=[file])
        await slack.until(lambda: slack.messages(dm)[-1].ts > asked.ts, 300)
        assert "Saved" in (answer := slack.messages(dm)[-1].visible_text), answer

    async def replace(self):
        if len(self.tables) > 1:
            await self.store()
        await self.store()
        slack, dm = self.rig.slack, self.rig.slack.dm(self.person)
        await slack.click(self.person, slack.messages(dm)[-1], "Replace it")
        await self._shown("Replaced")

    async def import_export(self):
        await self._bob("import", "export")

    async def import_slack(self):
        await self._bob("settings", "history", "all")
        await self._bob("import", "slack")

    async def erase(self):
        """They wrote every message of Slack's export."""
        slack, dm = self.rig.slack, self.rig.slack.dm(self.person)
        await slack.command(self.person, dm, "/bob erase me")
        await slack.click(self.person, await self._shown("Erasing deletes"), "Erase")
        await self._shown("Erased")

    async def _shown(self, words):
        """Wait for the message in the person's DM that has these words."""
        slack = self.rig.slack
        messages = partial(slack.messages, slack.dm(self.person), viewer=self.person)
        return await slack.until(lambda: next((one for one in messages() if words in one.visible_text), None), 300)

    async def _bob(self, *arguments):
        options = {"cwd": self.folder, "env": self.rig.environment(self.folder), "stdout": sys.stderr}
        assert not await (await asyncio.create_subprocess_exec(*SELF, *arguments, **options)).wait()

    def _write_export(self, folder):
        for part in ("facts", "files"):
            (folder / part).mkdir(parents=True)
        (folder / DETAILS).touch()
        (folder / "facts/facts.md").write_text("".join(f"- {note}\n" for note, _ in facts(NOTES)))
        (folder / "files/ledger.csv").write_bytes(self.tables.pop())

    def _write_slack_export(self, folder):
        (folder / "general").mkdir(parents=True)
        times = (f"{second}.000100" for second in count(int(time.time()) - 86_400))
        said = [{"user": self.person.id, "text": note, "ts": next(times)} for note, _ in facts(MESSAGES)]
        (folder / "general/2027-01-01.json").write_text(json.dumps(said))
        (folder / "users.json").write_text(json.dumps([{"id": self.person.id, "name": "person", "profile": {}}]))
        (folder / "channels.json").write_text(json.dumps([{"id": self.rig.general.id, "name": "general"}]))


async def main(names, folder):
    async with Rig(people=200) as rig:
        steps, turns, spans = Steps(rig, folder), cycle(rig.people[2:]), {}

        async def reply():
            await asyncio.sleep(0.1)
            started = time.perf_counter()
            asked = await rig.slack.say(next(turns), rig.general, "@Bob when is lunch?", wait=False)
            await rig.slack.until(lambda: rig.has_answered(asked), 60)
            return time.perf_counter() - started

        async with rig.running((*SELF, "run"), folder):
            await ask(rig, rig.people[0], "remember for everyone that lunch is at noon")
            for _ in range(10):
                await reply()
            for name in ("nothing", *names):
                started, replies = time.time(), []
                step = asyncio.create_task(asyncio.sleep(3) if name == "nothing" else getattr(steps, name)())
                while not step.done():
                    replies.append(await reply())
                step.result()
                replies += [await reply() for _ in range(REPLIES_WHILE_INDEXING.get(name, 15))]
                spans[name] = started, time.time(), replies
    _report(spans, [json.loads(file.read_text()) for file in folder.glob("holds-*.json")])


def _report(spans, recorded):
    print("| Step | s | Median reply, ms | Slowest reply, ms | Write lock, ms | Event loop, ms |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (started, ended, replies) in spans.items():
        cells = [f"{ended - started:.0f}", *(f"{1000 * of(replies):.0f}" for of in (statistics.median, max))]
        for kind in HOLDS:
            held = [one for holds in recorded for one in holds[kind] if started < one[0] < ended]
            cells.append("{:.0f} ({:.0f})".format(*(1000 * max(one[place] for one in held) for place in (1, 2))))
        print(f"| {name} | {' | '.join(cells)} |")


def bob():
    """The `bob` command, which also records how long the write lock and a running Bob's event loop were held."""
    from bob import app, cli
    from bob.db.engine import Database

    holds, write, running = {kind: [] for kind in HOLDS}, Database.write, app.running

    @asynccontextmanager
    async def timed_write(*arguments, **options):
        async with write(*arguments, **options) as session:
            wall, cpu = time.perf_counter(), time.process_time()
            yield session
        holds["write lock"].append((time.time(), time.perf_counter() - wall, time.process_time() - cpu))

    async def watch():
        while True:
            wall, cpu = time.perf_counter(), time.thread_time()
            await asyncio.sleep(0.005)
            holds["event loop"].append((time.time(), time.perf_counter() - wall - 0.005, time.thread_time() - cpu))

    @asynccontextmanager
    async def watched(config):
        async with running(config) as started:
            await started.services.search.settle()
            watcher = asyncio.create_task(watch())
            try:
                yield started
            finally:
                watcher.cancel()

    Database.write, app.running = timed_write, watched
    del sys.argv[1]
    try:
        cli.main()
    finally:
        Path(f"holds-{time.time()}.json").write_text(json.dumps(holds))


if __name__ == "__main__":
    if sys.argv[1:2] == ["bob"]:
        bob()
    elif unknown := {*sys.argv[1:]} - {*Steps.NAMES}:
        sys.exit(f"{min(unknown)} is not a step. Use {', '.join(Steps.NAMES)}.")
    else:
        for names in [sys.argv[1:]] if sys.argv[1:] else Steps.RUNS:
            with tempfile.TemporaryDirectory() as temporary:
                asyncio.run(main(names, Path(temporary)))
