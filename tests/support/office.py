"""A small company in the sandbox, with a real Bob and a scripted model."""

import asyncio
from contextlib import AsyncExitStack
from copy import deepcopy
from datetime import timedelta

import yaml
from pydantic import SecretStr
from sqlmodel import SQLModel, select

from bob import clock
from bob.app import running
from bob.config import shipped
from bob.db.tables.memory import Item
from bob.db.tables.work import Work
from bob.sandbox import Sandbox
from bob.work import scrubbing
from bob.workspace import settings
from bob.workspace.audience import OPERATOR

MANIFEST = yaml.safe_load(shipped("manifest.yml").read_bytes())


class Office:
    """Ana is an admin, Raj and Mei are members, Gus is a guest, and Eve is from another organisation."""

    def __init__(self, config, model):
        self.model = model
        self.config = config
        self.slack = slack = Sandbox(deepcopy(MANIFEST), now=clock.now)
        self.ana = slack.add_person("Ana Ruiz", "admin", "Europe/Madrid")
        self.raj = slack.add_person("Raj Patel", "member", "America/Los_Angeles")
        self.mei = slack.add_person("Mei Chen")
        self.gus = slack.add_person("Gus Berg", "guest")
        self.eve = slack.add_person("Eve Okafor", "external")
        self.general = slack.add_channel("general", [self.ana, self.raj, self.mei])
        self.sales = slack.add_channel("sales", [self.ana, self.raj])
        self.leads = slack.add_channel("leads", [self.raj, self.mei], "private")
        self.project = slack.add_channel("project", [self.ana, self.raj, self.gus])
        self.acme = slack.add_channel("acme", [self.ana, self.raj, self.eve], "private")
        self.bob = None
        self._stack = AsyncExitStack()

    async def open(self):
        await self.slack.start()
        self.config = self.config.model_copy(
            update={
                "slack_bot_token": SecretStr(self.slack.bot_token),
                "slack_app_token": SecretStr(self.slack.app_token),
                "slack_api_url": self.slack.api_url,
                "openai_base_url": self.model.url,
            }
        )

    async def start(self, **changes):
        self.config = self.config.model_copy(update=changes)
        self.bob = await self._stack.enter_async_context(running(self.config))
        await self.bob.services.search.settle()
        await self.settle()

    async def stop(self):
        await self._stack.aclose()
        self.bob = None

    async def restart(self, **changes):
        await self.stop()
        await self.start(**changes)

    @property
    def services(self):
        return self.bob.services

    async def settle(self):
        """Until Bob has nothing left to do."""
        await self.slack.until(lambda: all(envelope.settled.is_set() for envelope in self.slack.unacked))
        await self.bob.worker.settle()

    async def later(self, **time):
        clock.advance(timedelta(**time))
        await self.settle()

    async def go_quiet(self):
        await self.later(seconds=self.config.quiet_seconds + 1)

    async def say(self, person, channel, text, thread=None, **fields):
        message = await self.slack.say(person, channel, text, thread, **fields)
        await self.settle()
        return message

    async def ask(self, person, channel, text, thread=None, **fields):
        """Say it to Bob. Returns the last thing that he posted for all to see in answer, or None."""
        mention = "" if channel.kind == "dm" else "@Bob "
        asked = await self.say(person, channel, mention + text, thread, **fields)
        return next((reply for reply in reversed(self.replies(channel)) if reply.ts > asked.ts), None)

    async def dm(self, person, text, **fields):
        return await self.ask(person, self.slack.dm(person), text, **fields)

    async def command(self, person, channel, text):
        """Run `/bob text`, in their DM if `channel` is None. Returns what only they then see."""
        channel = channel or self.slack.dm(person)
        await self.slack.command(person, channel, f"/bob {text}")
        await self.settle()
        return self.whisper(person, channel)

    async def click(self, person, target, label, **options):
        await self.slack.click(person, target, label, **options)
        await self.settle()

    async def submit(self, person, values=None):
        answer = await self.slack.submit(person, values)
        await self.settle()
        return answer

    def replies(self, channel, thread=None):
        return [message for message in self.slack.messages(channel, thread=thread) if message.from_bot]

    def whispers(self, person, channel=None):
        found = self.slack.messages(channel or self.slack.dm(person), viewer=person)
        return [message for message in found if message.ephemeral_to]

    def whisper(self, person, channel=None):
        return next(reversed(self.whispers(person, channel)), None)

    @property
    def last_prompt(self):
        return next(request.text for request in reversed(self.model.requests) if not request.is_extraction)

    @property
    def extractions(self):
        return [request for request in self.model.requests if request.is_extraction]

    async def configure(self, **values):
        async with self.services.db.write() as session:
            await settings.change(session, OPERATOR, values)

    async def rows(self, table, **equal):
        """Straight from the database, past every gate."""
        async with self.services.db.read() as session:
            return list(await session.exec(select(table).filter_by(**equal).order_by(*table.__table__.primary_key)))

    async def notes(self, status="active"):
        return await self.rows(Item, kind="note", status=status)

    async def note_texts(self, status="active"):
        return [note.text for note in await self.notes(status)]

    async def stored_chats(self):
        return [item.text for item in await self.rows(Item, kind="message") if item.origin != "system"]

    async def places_holding(self, word):
        """The tables and, on SQLite, the files in which this word still occurs, in any case."""
        await self.settle()
        # A scrub that found a reader in its way tries again in five seconds.
        for _ in range(3):
            if await self.rows(Work, kind=scrubbing.KIND, state="waiting"):
                await self.later(seconds=5)
        places = []
        async with self.services.db.read() as session:
            for table in SQLModel.metadata.tables.values():
                if word.lower() in repr((await session.exec(table.select())).all()).lower():
                    places.append(table.name)
        return places + await files_holding(self.config.data_dir, word)


async def files_holding(folder, word):
    # In another process: closing a file here would release this process's SQLite locks on it.
    if not folder.exists():
        return []
    search = await asyncio.create_subprocess_exec("grep", "-rilF", "--", word, folder, stdout=asyncio.subprocess.PIPE)
    return (await search.communicate())[0].decode().split()
