"""Talks to an OpenAI-compatible server. Its client is slow to import, so only `ChatModel.start` imports this."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from ssl import SSLContext
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import BaseModel

from bob.config import Config
from bob.errors import ContextExceeded, ModelUnavailable
from bob.llm import failures, schemas
from bob.llm.apis import Answer, ChatCompletions, Responses
from bob.llm.failures import FAILURES, TooLong, Unreadable
from bob.llm.limits import CUT_OFF, SHORTENED, KnownLimits, Limits, Request, fitted, too_small
from bob.llm.output import ThinkingFilter, without_thinking
from bob.llm.schemas import Json
from bob.llm.turns import Completion, Dialogue, OnText, Tokens, ToolSpec, Turn

OnTokens = Callable[[Tokens], None]

_OPENAI_URL = "https://api.openai.com/v1"
_CONNECT_SECONDS = 5
# Stops a small model that repeats itself, and leaves a reasoning model room to think.
_MAX_JSON_TOKENS = 6000
_MOST_ADJUSTMENTS = 8
_USUAL_CONTEXTS = (2048, 4096, 8192, 16384, 32768)
_ANSWER_CUT = "An answer was cut off. Raise the server's limit on output or context, or check what lies between."
_ABOUT_TOOLS = re.compile("tool|function|schema|grammar|reasoning")
_ABOUT_PICTURES = re.compile("image|vision|multi-?modal")
_TAKES_NO_TOOLS = re.compile("support tool|tools? (?:param|choice) requires")
_PLAIN_TOOL = ToolSpec("ping", "Does nothing.", {})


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


@cache
def _tls_context() -> SSLContext:
    """Load the trusted certificates once, as that takes 70 ms."""
    return httpx2.create_ssl_context()


class Connection:
    def __init__(self, config: Config, limits: KnownLimits) -> None:
        self._limits = limits
        self._config = config
        timeout = config.model_timeout_seconds
        self._client = client = openai.AsyncOpenAI(
            api_key=_key(config),
            base_url=_url(config),
            timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=0,
            http_client=openai.DefaultAioHttpClient(verify=_tls_context()),
        )
        self._api = (
            Responses(client) if uses_responses(config) else ChatCompletions(client, is_openai=is_openai(config))
        )
        self._most_tokens_read = 0
        self._takes_schemas = True

    async def close(self) -> None:
        await self._client.close()

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except FAILURES as error:
            if not failures.is_too_long(error):
                raise ModelUnavailable(failures.explain(error, self._config)) from None
            self._limits.warn(too_small(self._limits.of(None)))
            raise ContextExceeded(failures.explain(error, self._config)) from None

    async def complete(self, instructions: str, prompt: str, schema: Json | None = None) -> Completion:
        """Ask for a whole answer. The prompt is never shortened, as the caller would not know."""
        request = Request(Dialogue(instructions, prompt, model=self._config.model), schema=schema)
        limits = self._limits.of(None)
        # Some servers would cut it without a word.
        if limits.context_tokens and request.size > 1.5 * limits.capacity:
            raise TooLong
        # vLLM refuses a limit that is larger than what the prompt leaves of the context.
        if schema and limits.room(request.dialogue, ()) > _MAX_JSON_TOKENS * limits.bytes_per_token:
            request.max_tokens = _MAX_JSON_TOKENS
        try:
            answer = await self._ask(request)
        except FAILURES as error:
            if tokens := failures.context_size_in(error):
                self._limits.learn(None, replace(limits, context_tokens=tokens))
            if not (request.max_tokens and failures.is_too_long(error)):
                raise
            answer = await self._ask(replace(request, max_tokens=None))
        if self._was_prompt_cut(request, answer):
            raise TooLong
        is_cut = answer.is_whole is False and answer.text and not schema
        return Completion(answer.text + "\n[Cut off here.]" * bool(is_cut), answer.tokens)

    async def complete_json(self, instructions: str, prompt: str, shape: type[BaseModel]) -> Completion:
        """Ask for JSON that follows a schema. A server that refuses schemas is asked without one from then on."""
        if self._takes_schemas:
            try:
                return await self.complete(instructions, prompt, _strict_schema(shape))
            except FAILURES as error:
                if not failures.is_refusal(error):
                    raise
        completion = await self.complete(instructions, prompt)
        self._takes_schemas = False
        return completion

    async def turn(self, dialogue: Dialogue, tools: Sequence[ToolSpec], on_text: OnText, on_tokens: OnTokens) -> Turn:
        """Stream the next turn. What the server refuses is left out, and the dialogue gets a notice of that."""
        named = replace(dialogue, model=dialogue.model or self._config.model)
        limits, has_shown = self._limits.of(named.model), False
        gap = "\n\n" if any(turn.text for turn in dialogue.turns) else ""
        stated_context = limits.context_tokens

        async def show(piece: str) -> None:
            nonlocal has_shown
            piece, has_shown = piece if has_shown else gap + piece, True
            await on_text(piece)

        request = fitted(named, tools, limits)
        for tries_left in range(_MOST_ADJUSTMENTS, -1, -1):
            try:
                answer = await self._stream(request, show, on_tokens)
                break
            except FAILURES as error:
                if has_shown or not tries_left:
                    raise
                stated_context = failures.context_size_in(error) or stated_context
                limits = await self._narrowed(limits, error, request, on_tokens)
                refused, request = request, fitted(named, tools, limits)
                if request == refused:
                    raise
        self._remember(named, limits, stated_context)
        if self._was_prompt_cut(request, answer):
            request.losses[SHORTENED] = too_small(limits)
        # Over Responses, llama.cpp calls an answer complete that ran into the end of the context.
        if stated_context and answer.tokens.input + answer.tokens.output in (stated_context - 1, stated_context):
            answer.is_whole = False
        turn = answer.as_turn()
        if not answer.is_whole and turn.text and not turn.calls:
            request.losses[CUT_OFF] = _ANSWER_CUT
        elif answer.is_whole is False and not turn.calls:
            raise ModelUnavailable(_ANSWER_CUT)
        for notice, warning in request.losses.items():
            dialogue.notify(notice)
            if warning:
                self._limits.warn(warning if named.model == self._config.model else f"{named.model}: {warning}")
        return turn

    async def _narrowed(self, limits: Limits, error: Exception, request: Request, on_tokens: OnTokens) -> Limits:
        """Return the limits under which a refused request may pass, giving up as little as possible."""
        dialogue, words = request.dialogue, failures.words_of(error)
        if failures.is_too_long(error):
            return limits.below(request.size, failures.context_size_in(error))
        if not failures.is_refusal(error):
            return limits
        if dialogue.all_pictures and (_ABOUT_PICTURES.search(words) or not _ABOUT_TOOLS.search(words)):
            return replace(limits, takes_pictures=False)
        if "effort" in words or ("reasoning" in words and not dialogue.turns):
            # Over Chat Completions, some of OpenAI's models take tools only with their reasoning off.
            if request.tools and limits.reasons_with_tools and dialogue.effort != "none":
                return replace(limits, reasons_with_tools=False)
            if dialogue.effort:
                return replace(limits, takes_effort=False)
        if named := {tool.name for tool in request.tools if "schema" in words and _quotes(words, tool.name)}:
            return replace(limits, refused_tools=limits.refused_tools | named)
        if any(turn.provider_fields for turn in dialogue.turns):
            return replace(limits, takes_provider_fields=False)
        if dialogue.effort and limits.reasons_with_tools:
            return replace(limits, takes_effort=False)
        is_toolless = not request.tools or _TAKES_NO_TOOLS.search(words)
        if is_toolless or await self._refused_among([_PLAIN_TOOL], dialogue.model, on_tokens):
            return replace(limits, takes_tools=False)
        found = await self._refused_among(request.tools, dialogue.model, on_tokens)
        return replace(limits, refused_tools=limits.refused_tools | found, takes_tools_here=bool(found))

    async def _refused_among(self, tools: Sequence[ToolSpec], model: str | None, on_tokens: OnTokens) -> set[str]:
        """Return the names of the tools that the server refuses, found by halving the list in tiny requests."""
        try:
            probe = Request(Dialogue("This is a test.", "Say OK.", model=model), tools, max_tokens=16)
            await self._stream(probe, _ignore, on_tokens)
        except FAILURES as error:
            if not (failures.is_refusal(error) or failures.is_too_long(error)):
                raise
            if len(tools) == 1:
                return {tools[0].name}
            first, second = tools[: len(tools) // 2], tools[len(tools) // 2 :]
            return await self._refused_among(first, model, on_tokens) | await self._refused_among(
                second, model, on_tokens
            )
        return set()

    def _remember(self, dialogue: Dialogue, limits: Limits, stated_context: int | None) -> None:
        """Keep for later jobs what holds of the model, and not what may hold of this dialogue alone."""
        known = replace(self._limits.of(dialogue.model), context_tokens=stated_context)
        known = replace(known, refused_tools=known.refused_tools | limits.refused_tools)
        if not (dialogue.effort or dialogue.turns or dialogue.pictures):
            known = replace(known, takes_tools=limits.takes_tools)
            if limits.takes_effort:
                known = replace(known, reasons_with_tools=limits.reasons_with_tools)
        self._limits.learn(dialogue.model, known)

    def _was_prompt_cut(self, request: Request, answer: Answer) -> bool:
        """Return whether the server read exactly a usual context's worth of a longer prompt, as Ollama does unasked."""
        read, model = answer.tokens.input, request.dialogue.model
        self._most_tokens_read = max(self._most_tokens_read, read)
        context = next((size for size in _USUAL_CONTEXTS if size in (read, read + 1)), 0)
        if not context or self._most_tokens_read > context or request.size < 4 * read or is_openai(self._config):
            return False
        self._limits.learn(model, replace(self._limits.of(model), context_tokens=context))
        return True

    async def _ask(self, request: Request) -> Answer:
        async def attempt() -> Answer:
            answer = Answer()
            answer.text = without_thinking(self._read(await self._api.send(request, stream=False), answer))
            if answer.failure:
                raise answer.failure
            return answer

        return await failures.retried(attempt, self._config.model_timeout_seconds, lambda: True)

    async def _stream(self, request: Request, on_text: OnText, on_tokens: OnTokens) -> Answer:
        pieces: list[str] = []

        async def show(piece: str) -> None:
            if piece:
                pieces.append(piece)
                await on_text(piece)

        async def attempt() -> Answer:
            answer, thinking = Answer(), ThinkingFilter()
            async with await self._api.send(request, stream=True) as events:
                try:
                    async for event in events:
                        await show(thinking.feed(self._read(event, answer)))
                finally:
                    on_tokens(answer.tokens)
            if answer.failure:
                raise answer.failure
            await show(thinking.finish())
            answer.text = "".join(pieces)
            return answer

        # Once text has been shown, another try would show it twice.
        return await failures.retried(attempt, self._config.model_timeout_seconds, lambda: not pieces)

    def _read(self, event: Any, answer: Answer) -> str:
        try:
            return self._api.read(event, answer)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise Unreadable from None


async def _ignore(_: str) -> None:
    pass


def _quotes(words: str, name: str) -> bool:
    return bool(re.search(rf"""['"`]{re.escape(name.lower())}\\?['"`]""", words))


@cache
def _strict_schema(shape: type[BaseModel]) -> Json:
    """Return the schema without defaults, which OpenAI's strict mode refuses, or titles, which only cost tokens."""
    schema = schemas.portable(openai.pydantic_function_tool(shape)["function"]["parameters"])
    return schemas.without(schema, "default", "title")
