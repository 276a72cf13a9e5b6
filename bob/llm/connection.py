"""Talks to an OpenAI-compatible server through pydantic-ai. Slow to import, so only `ChatModel.start` does."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel
from pydantic_ai import Agent, AgentRunResultEvent, RunContext, messages
from pydantic_ai.direct import model_request
from pydantic_ai.exceptions import ModelEmptyResponseError, ModelHTTPError
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings

from bob.config import Config
from bob.errors import ModelUnavailable
from bob.llm.failures import FAILURES, explain, retrying
from bob.llm.results import Completion, Tokens
from bob.llm.thinking import ThinkingFilter, without_thinking

_OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5
# Stops a small model that repeats itself, and leaves a reasoning model room to think.
_MOST_JSON_TOKENS = 6000


def is_openai(config: Config) -> bool:
    return (urlsplit(config.openai_base_url or _OPENAI_URL).hostname or "").endswith(".openai.com")


def uses_responses(config: Config) -> bool:
    return config.model_api == "responses" if config.model_api else is_openai(config)


class _Retried(WrapperModel):
    """Retries each request and never a whole run, so no tool runs twice and no streamed text is repeated."""

    def __init__(self, wrapped: Model, timeout_seconds: float) -> None:
        super().__init__(wrapped)
        self._timeout_seconds = timeout_seconds

    async def request(self, *args: Any, **kwargs: Any) -> messages.ModelResponse:
        return await retrying(self._timeout_seconds)(self.wrapped.request, *args, **kwargs)

    @asynccontextmanager
    async def request_stream(self, *args: Any, **kwargs: Any) -> AsyncGenerator[StreamedResponse]:
        async with AsyncExitStack() as stack:
            async for attempt in retrying(self._timeout_seconds):
                with attempt:
                    stream = await stack.enter_async_context(self.wrapped.request_stream(*args, **kwargs))
            yield stream


class Connection:
    def __init__(self, config: Config) -> None:
        self._config = config
        timeout = config.model_timeout_seconds
        self._client = openai.AsyncOpenAI(
            # The client insists on a key, and servers that need none ignore it.
            api_key=config.openai_api_key.get_secret_value() if config.openai_api_key else "none",
            base_url=config.openai_base_url or _OPENAI_URL,
            timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=0,
        )
        provider = OpenAIProvider(openai_client=self._client)
        not_stored = OpenAIResponsesModelSettings(openai_store=False)
        model: Model
        # The client imports each API on first use, which would otherwise happen on the event loop.
        if uses_responses(config):
            model, _ = (
                OpenAIResponsesModel(config.model, provider=provider, settings=not_stored),
                self._client.responses,
            )
        else:
            # Chat Completions stores nothing unless asked to, and some other servers refuse the field.
            settings = not_stored if is_openai(config) else None
            model, _ = (
                OpenAIChatModel(config.model, provider=provider, settings=settings),
                self._client.chat.completions,
            )
        self._model = _Retried(model, timeout)
        self._agent = Agent(self._model, name="bob", deps_type=str, instructions=_instructions_of_run)
        self._takes_schemas = True

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except FAILURES as error:
            raise ModelUnavailable(explain(error, self._config)) from None

    async def complete(
        self,
        instructions: str,
        prompt: str,
        settings: ModelSettings | None = None,
        parameters: ModelRequestParameters | None = None,
    ) -> Completion:
        request = messages.ModelRequest.user_text_prompt(prompt, instructions=instructions)
        try:
            response = await model_request(
                self._model, [request], model_settings=settings, model_request_parameters=parameters
            )
        except ModelEmptyResponseError:
            return Completion("", Tokens())
        tokens = Tokens(response.usage.input_tokens, response.usage.output_tokens)
        return Completion(without_thinking(response.text or ""), tokens)

    async def complete_json(self, instructions: str, prompt: str, shape: type[BaseModel]) -> Completion:
        """Asks the server to enforce the schema. One that refuses to is asked plainly from then on."""
        if self._takes_schemas:
            schema = OutputObjectDefinition(shape.model_json_schema(mode="serialization"), name="answer", strict=True)
            parameters = ModelRequestParameters(output_mode="native", output_object=schema)
            try:
                return await self.complete(instructions, prompt, {"max_tokens": _MOST_JSON_TOKENS}, parameters)
            except ModelHTTPError as error:
                if error.status_code not in (400, 422, 501):
                    raise
        completion = await self.complete(instructions, prompt)
        self._takes_schemas = False
        return completion

    async def reply(self, instructions: str, prompt: str, on_text: Callable[[str], Awaitable[None]]) -> Completion:
        thinking = ThinkingFilter()
        pieces: list[str] = []
        tokens = Tokens()

        async def show(piece: str) -> None:
            if piece:
                pieces.append(piece)
                await on_text(piece)

        async with self._agent.run_stream_events(prompt, deps=instructions) as events:
            async for event in events:
                match event:
                    case messages.PartStartEvent(part=messages.TextPart(content=text)):
                        # A second part follows a tool call, and would run on from the words before it.
                        await show(thinking.feed(f"\n\n{text}" if pieces else text))
                    case messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text)):
                        await show(thinking.feed(text))
                    case AgentRunResultEvent(result=result):
                        tokens = Tokens(result.usage.input_tokens, result.usage.output_tokens)
        await show(thinking.finish())
        return Completion("".join(pieces), tokens)


def _instructions_of_run(context: RunContext[str]) -> str:
    return context.deps
