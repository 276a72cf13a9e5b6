"""The chat model, as the rest of Bob sees it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from bob.config import Config
from bob.errors import ModelUnavailable
from bob.llm.output import Shape, parse
from bob.llm.results import Completion, Parsed, Tokens, UnreadableOutput

if TYPE_CHECKING:
    from bob.llm.connection import Connection

_NOT_CONFIGURED = "No chat model is set up. Set OPENAI_API_KEY, or OPENAI_BASE_URL for a model of your own."
_ASK_AGAIN = (
    "\n\nYour last answer was not one complete JSON object of the form asked for. Send only that, and keep it short."
)


class ChatModel:
    """Every call raises `ModelUnavailable` when it fails, with a line that is safe to show and to log."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._connection: Connection | None = None
        self._starting = asyncio.Lock()
        self.name = config.model
        self.configured = bool(config.openai_api_key or config.openai_base_url)
        self.health = f"{self.name} is set up, and has not been called yet." if self.configured else _NOT_CONFIGURED

    async def start(self) -> None:
        """Load the model libraries, which takes seconds. The first call does it if nobody has."""
        async with self._starting:
            if self.configured and not self._connection:
                self._connection = await asyncio.to_thread(_connect, self._config)

    async def close(self) -> None:
        async with self._starting:
            if self._connection:
                await self._connection.close()
                self._connection = None

    async def complete(self, instructions: str, prompt: str) -> Completion:
        async with self._call() as connection:
            return _not_empty(await connection.complete(instructions, prompt))

    async def reply(self, instructions: str, prompt: str, on_text: Callable[[str], Awaitable[None]]) -> Completion:
        """Hands each new piece of the answer to `on_text`. The pieces add up to the completion's text."""
        async with self._call() as connection:
            return _not_empty(await connection.reply(instructions, prompt, on_text))

    async def structured(self, instructions: str, prompt: str, shape: type[Shape]) -> Parsed[Shape]:
        """The instructions must describe the JSON too, as not every server enforces a schema."""
        tokens = Tokens()
        for reminder in ("", _ASK_AGAIN):
            async with self._call() as connection:
                completion = await connection.complete_json(instructions, prompt + reminder, shape)
            tokens += completion.tokens
            if (value := parse(completion.text, shape)) is not None:
                return Parsed(value, tokens)
        self.health = f"{self.name} twice failed to answer in the JSON asked for. Try a larger model in BOB_MODEL."
        raise UnreadableOutput(self.health, tokens)

    @asynccontextmanager
    async def _call(self) -> AsyncIterator["Connection"]:
        await self.start()
        if not self._connection:
            raise ModelUnavailable(_NOT_CONFIGURED)
        try:
            with self._connection.explaining_failures():
                yield self._connection
        except ModelUnavailable as error:
            self.health = str(error)
            raise
        self.health = f"{self.name} is answering."


def _connect(config: Config) -> "Connection":
    from bob.llm.connection import Connection

    return Connection(config)


def _not_empty(completion: Completion) -> Completion:
    if not completion.text:
        raise ModelUnavailable("The chat model gave an empty answer. Try again, or choose another in BOB_MODEL.")
    return completion
