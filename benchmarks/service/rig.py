"""A sandbox and an instant model in this process, and the bot under test in one of its own."""

import asyncio
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import yaml

from benchmarks.service.corpus import facts
from bob.config import shipped
from bob.sandbox import Sandbox
from tests.support.model_server import ModelServer

BOB = (sys.executable, "-m", "bob")
ANSWER = "Here is a short answer."


class Rig:
    def __init__(self, people=5, channels=2, **options):
        self.slack = Sandbox(yaml.safe_load(shipped("manifest.yml").read_bytes()), **options)
        self.people = [self.slack.add_person(f"Person {number}") for number in range(people)]
        self.general = self.slack.add_channel("general", self.people)
        self.channels = [self.general]
        for number in range(1, channels):
            members = [self.people[(number * 7 + step) % people] for step in range(min(people, 20))]
            self.channels.append(self.slack.add_channel(f"team-{number}", members))
        self.model = ModelServer()
        self.model.answer = ANSWER

    async def __aenter__(self):
        await self.slack.start()
        await self.model.start()
        return self

    async def __aexit__(self, *_):
        await self.slack.stop()
        await self.model.stop()

    def environment(self, folder, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("BOB_", "OPENAI_"))}
        return inherited | {
            "SLACK_BOT_TOKEN": self.slack.bot_token,
            "SLACK_APP_TOKEN": self.slack.app_token,
            "BOB_SLACK_API_URL": self.slack.api_url,
            "OPENAI_BASE_URL": self.model.url,
            "OPENAI_API_KEY": "unused",
            "BOB_DATA_DIR": str(folder),
            "BOB_HTTP_PORT": "0",
            "MEM0_DIR": str(folder),
            "MEM0_TELEMETRY": "False",
            "ORT_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "PYTHONPATH": str(Path(__file__).parents[2]),
            **variables,
        }

    async def start(self, command, folder, **variables):
        """The bot's process, once it says that it is running."""
        process = await asyncio.create_subprocess_exec(
            *command, env=self.environment(folder, **variables), cwd=folder, stdout=asyncio.subprocess.PIPE
        )
        while b"is running" not in (line := await process.stdout.readline()):
            if not line:
                raise SystemExit(f"{command[-1]} did not start.")
        return process

    @asynccontextmanager
    async def running(self, command, folder, **variables):
        process = self._process = await self.start(command, folder, **variables)
        try:
            yield process
        finally:
            process.terminate()
            await process.wait()

    async def verb(self, folder, *arguments):
        """Run one of Bob's commands beside the running Bob."""
        process = await asyncio.create_subprocess_exec(
            *BOB, *arguments, env=self.environment(folder), cwd=folder, stdout=sys.stderr
        )
        if await process.wait():
            raise SystemExit(f"bob {arguments[0]} failed.")

    async def until_idle(self):
        """Wait until the running bot has used next to no processor time for three seconds."""
        before = -1
        while (used := processor_seconds(self._process.pid)) - before > 0.1:
            before = used
            await asyncio.sleep(3)

    def has_answered(self, asked):
        """Whether one of the latest calls posted in this message's thread."""
        posts = (call for call in self.slack.calls[-200:] if call.method == "chat.postMessage" and not call.error)
        return any(call.arguments.get("thread_ts") == asked.ts for call in posts)

    async def reply_seconds(self, person, channel, question):
        """From the mention to the answer."""
        seen = len(self.slack.calls)
        started = time.perf_counter()
        await self.slack.say(person, channel, f"@Bob {question}", wait=False)
        await self.slack.until(lambda: any(call.method == "chat.postMessage" for call in self.slack.calls[seen:]), 60)
        return time.perf_counter() - started


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def import_notes(folder, count, **variables):
    """Through `bob import`, once a folder, as embedding many notes takes minutes."""
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "notes.jsonl"
    if not file.exists():
        draft = file.with_suffix(".new")
        draft.write_text("".join(json.dumps({"text": note, "author": "Ana Ruiz"}) + "\n" for note, _ in facts(count)))
        environment = os.environ | {"BOB_DATA_DIR": str(folder), "BOB_DATABASE_URL": ""} | variables
        process = await asyncio.create_subprocess_exec(*BOB, "import", draft, env=environment, stdout=sys.stderr)
        if await process.wait():
            raise SystemExit("The import failed.")
        draft.rename(file)
    return folder


@asynccontextmanager
async def with_notes(cache, count):
    """A data folder of its own, with this many notes."""
    with copy_of(await import_notes(cache / str(count), count)) as folder:
        yield folder


@contextmanager
def copy_of(original):
    with tempfile.TemporaryDirectory() as folder:
        yield Path(shutil.copytree(original, folder, dirs_exist_ok=True))
