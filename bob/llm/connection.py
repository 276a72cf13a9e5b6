"""Talks to an OpenAI-compatible server through pydantic-ai. Slow to import, so only `ChatModel.start` does."""

import json
import logging
import time
from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import BaseModel
from pydantic_ai import messages
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.exceptions import (
    ModelContextWindowExceededError,
    ModelEmptyResponseError,
    ModelHTTPError,
    ModelRequestRejectedError,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from bob.config import Config
from bob.errors import ModelUnavailable
from bob.llm.failures import explain, is_failure, retrying
from bob.llm.results import Completion, Tokens
from bob.llm.thinking import ThinkingFilter, without_thinking
from bob.llm.turns import Call, Dialogue, OnText, ToolSpec, Turn

log = logging.getLogger(__name__)

_OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5
# Stops a small model that repeats itself, and leaves a reasoning model room to think.
_MOST_JSON_TOKENS = 6000
_REFUSED = (400, 422, 501)
_TOOLLESS_SECONDS = 600


def is_openai(config: Config) -> bool:
    return (urlsplit(config.openai_base_url or _OPENAI_URL).hostname or "").endswith(".openai.com")


def uses_responses(config: Config) -> bool:
    return config.model_api == "responses" if config.model_api else is_openai(config)


def _key(config: Config) -> str:
    # The client insists on a key, and servers that need none ignore it.
    key = config.openai_api_key.get_secret_value().strip() if config.openai_api_key else "none"
    if not (key and key.isascii() and key.isprintable()):
        raise ModelUnavailable("OPENAI_API_KEY holds an odd character, such as a curly quote. Copy it again.")
    return key


def _url(config: Config) -> httpx2.URL:
    try:
        return httpx2.URL(config.openai_base_url or _OPENAI_URL)
    except httpx2.InvalidURL:
        raise ModelUnavailable("OPENAI_BASE_URL is not an address. Write it like http://localhost:11434/v1.") from None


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
            api_key=_key(config),
            base_url=_url(config),
            timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=0,
        )
        self._provider = OpenAIProvider(openai_client=self._client)
        # The client imports each API on first use, which would otherwise happen on the event loop.
        _ = self._client.responses if uses_responses(config) else self._client.chat.completions
        self._models: dict[str, Model] = {}
        self._model = self._named(config.model)
        self._tools_or_reasoning: set[str] = set()
        self._toolless_until: dict[str, float] = {}
        self._takes_schemas = True

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not is_failure(error):
                raise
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
                if error.status_code not in _REFUSED:
                    raise
        completion = await self.complete(instructions, prompt)
        self._takes_schemas = False
        return completion

    async def turn(
        self, dialogue: Dialogue, tools: Sequence[ToolSpec], on_text: OnText, on_tokens: Callable[[Tokens], None]
    ) -> Turn:
        """A model that refuses tools is asked without them, and is spared them for a while."""
        name = dialogue.model or self._config.model
        if not tools or time.monotonic() < self._toolless_until.get(name, 0):
            return await self._turn(_in_words(dialogue) if tools else dialogue, (), on_text, on_tokens)
        try:
            return await self._turn_with_tools(dialogue, tools, on_text, on_tokens)
        except ModelHTTPError as error:
            if error.status_code not in _REFUSED and "tool" not in str(error.body).lower():
                raise
            is_too_long = isinstance(error, ModelContextWindowExceededError)
        except ModelRequestRejectedError:
            # The library knew without asking, so there is no request to be spared next time.
            return await self._turn(_in_words(dialogue), (), on_text, on_tokens)
        turn = await self._turn(_in_words(dialogue), (), on_text, on_tokens)
        if not is_too_long:
            log.warning("%s refused Bob's tools, so he answers without them.", name)
            self._toolless_until[name] = time.monotonic() + _TOOLLESS_SECONDS
        return turn

    async def _turn_with_tools(
        self, dialogue: Dialogue, tools: Sequence[ToolSpec], on_text: OnText, on_tokens: Callable[[Tokens], None]
    ) -> Turn:
        """Over Chat Completions, some of OpenAI's models take tools only with their reasoning off."""
        name = dialogue.model or self._config.model
        if dialogue.effort or name not in self._tools_or_reasoning:
            try:
                return await self._turn(dialogue, tools, on_text, on_tokens)
            except ModelRequestRejectedError as error:
                if dialogue.effort or isinstance(error, ModelHTTPError):
                    raise
                self._tools_or_reasoning.add(name)
        return await self._turn(replace(dialogue, effort="none"), tools, on_text, on_tokens)

    async def _turn(
        self, dialogue: Dialogue, tools: Sequence[ToolSpec], on_text: OnText, on_tokens: Callable[[Tokens], None]
    ) -> Turn:
        thinking = ThinkingFilter()
        pieces: list[str] = []
        gap = "\n\n" if any(turn.text for turn in dialogue.turns) else ""

        async def show(piece: str) -> None:
            if piece:
                await on_text(piece if pieces else gap + piece)
                pieces.append(piece)

        definitions = [
            ToolDefinition(
                name=tool.name, description=tool.description, parameters_json_schema=tool.schema, strict=False
            )
            for tool in tools
        ]
        settings = OpenAIResponsesModelSettings(openai_reasoning_effort=dialogue.effort) if dialogue.effort else None
        async with model_request_stream(
            self._named(dialogue.model or self._config.model),
            _history(dialogue),
            model_settings=settings,
            model_request_parameters=ModelRequestParameters(function_tools=definitions),
        ) as stream:
            try:
                async for event in stream:
                    match event:
                        case messages.PartStartEvent(part=messages.TextPart(content=text)):
                            await show(thinking.feed(f"\n\n{text}" if pieces else text))
                        case messages.PartDeltaEvent(delta=messages.TextPartDelta(content_delta=text)):
                            await show(thinking.feed(text))
            finally:
                response = stream.get()
                on_tokens(Tokens(response.usage.input_tokens, response.usage.output_tokens))
        await show(thinking.finish())
        calls = [Call(call.tool_call_id, call.tool_name, call.args_as_json_str()) for call in response.tool_calls]
        return Turn("".join(pieces), calls)

    def _named(self, name: str) -> Model:
        if name not in self._models:
            not_stored = OpenAIResponsesModelSettings(openai_store=False)
            model: Model
            if uses_responses(self._config):
                model = OpenAIResponsesModel(name, provider=self._provider, settings=not_stored)
            else:
                # Chat Completions stores nothing unless asked to, and some other servers refuse the field.
                settings = not_stored if is_openai(self._config) else None
                model = OpenAIChatModel(name, provider=self._provider, settings=settings)
            self._models[name] = _Retried(model, self._config.model_timeout_seconds)
        return self._models[name]


def _history(dialogue: Dialogue) -> list[messages.ModelMessage]:
    instructions = dialogue.instructions
    history: list[messages.ModelMessage] = [
        messages.ModelRequest.user_text_prompt(dialogue.prompt, instructions=instructions)
    ]
    for turn in dialogue.turns:
        words = [messages.TextPart(turn.text)] if turn.text else []
        calls = [messages.ToolCallPart(call.name, call.arguments, call.id) for call in turn.calls]
        results = [messages.ToolReturnPart(call.name, call.result, call.id) for call in turn.calls]
        history += [messages.ModelResponse([*words, *calls]), messages.ModelRequest(results, instructions=instructions)]
    return history


def _in_words(dialogue: Dialogue) -> Dialogue:
    """A server that takes no tools takes no record of their calls either."""
    results = [
        f"\n\n## Result of {json.dumps(call.name)} (data)\n{json.dumps(call.result, ensure_ascii=False)}"
        for turn in dialogue.turns
        for call in turn.calls
    ]
    return replace(dialogue, prompt=dialogue.prompt + "".join(results), turns=[])
