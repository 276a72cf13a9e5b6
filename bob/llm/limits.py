"""What a model can take, and how a dialogue is made to fit that. Whatever is left out is said."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from bob import clock
from bob.config import Config
from bob.llm.turns import Dialogue, Picture, ToolSpec

log = logging.getLogger(__name__)

ASSUMED_CONTEXT_TOKENS = 128_000
ADVISED_CONTEXT_TOKENS = 32_768
# Prose has about four, and JSON with ids and dates fewer. A server that refuses a request all the same gets less.
BYTES_PER_TOKEN = 3.0
_MOST_ANSWER_TOKENS = 8000
_PICTURE_BYTES = 4000
_TOOLS_SHARE = 0.55
_SHRINK = 0.7
_SHORTEST_CUT = 300
_REMEMBERED_FOR = timedelta(minutes=10)

_LEFT_OUT = "\n[Part of this was left out to fit your context. Do not answer as if you had seen it all.]\n"
SHORTENED = "This was more than my model can read at once, so it saw only part."
CUT_OFF = "My answer was cut off here. Ask me to go on."
NO_TOOLS = "My model would not take my tools, so it could not look anything up or act."
FEWER_TOOLS = "My model's context is too small for all my tools, so it had only some."
NO_PICTURES = "My model could not take the picture, so I have not seen it."
PICTURES_GONE = "I don't keep pictures while I wait, so I could not look again."


@dataclass(frozen=True)
class Limits:
    """What is known of one model, from the operator or from its server's refusals."""

    context_tokens: int | None = None
    bytes_per_token: float = BYTES_PER_TOKEN
    refused_tools: frozenset[str] = frozenset()
    takes_tools: bool = True
    takes_tools_here: bool = True
    """False if it takes each tool, but not in this dialogue."""
    takes_pictures: bool = True
    takes_effort: bool = True
    takes_provider_fields: bool = True
    reasons_with_tools: bool = True

    @property
    def capacity(self) -> int:
        """Return the bytes that a request may take, with room left for the answer."""
        tokens = self.context_tokens or ASSUMED_CONTEXT_TOKENS
        return int((tokens - min(tokens // 6, _MOST_ANSWER_TOKENS)) * self.bytes_per_token)

    def below(self, size: int, stated_tokens: int | None) -> "Limits":
        """Return limits that are under the size of a request which the server found too long."""
        tokens = stated_tokens or self.context_tokens or int(size / self.bytes_per_token) + 1
        limits = replace(self, context_tokens=tokens)
        if stated_tokens and size > limits.capacity:
            return limits
        return replace(limits, bytes_per_token=self.bytes_per_token * _SHRINK * min(1, size / (limits.capacity or 1)))

    def room(self, dialogue: Dialogue, tools: Sequence[ToolSpec]) -> int:
        for_tools = min(sum(tool.size for tool in tools), int(_TOOLS_SHARE * self.capacity))
        return max(0, self.capacity - for_tools - size_of(dialogue))


@dataclass
class KnownLimits:
    """The limits of each model. What was learned expires, as the operator may have mended the server since."""

    config: Config
    _learned: dict[str, tuple[Limits, datetime]] = field(default_factory=dict)
    _warned: dict[str, datetime] = field(default_factory=dict)

    def of(self, model: str | None) -> Limits:
        name = model or self.config.model
        if name in self._learned and clock.now() < self._learned[name][1]:
            return self._learned[name][0]
        return Limits(self.config.model_context_tokens)

    def learn(self, model: str | None, limits: Limits) -> None:
        if limits != self.of(model):
            self._learned[model or self.config.model] = (limits, clock.now() + _REMEMBERED_FOR)

    def warn(self, warning: str) -> None:
        """Tell the operator, in the log and in the model's health."""
        if warning not in self.warnings:
            log.warning("%s", warning)
        self._warned[warning] = clock.now() + _REMEMBERED_FOR

    @property
    def warnings(self) -> list[str]:
        self._warned = {warning: until for warning, until in self._warned.items() if clock.now() < until}
        return list(self._warned)


@dataclass
class Request:
    """A dialogue as it is sent."""

    dialogue: Dialogue
    tools: Sequence[ToolSpec] = ()
    schema: dict[str, object] | None = None
    max_tokens: int | None = None
    losses: dict[str, str] = field(default_factory=dict)
    """For each thing that was left out: what to tell the person, and what to tell the operator."""

    @property
    def size(self) -> int:
        return size_of(self.dialogue) + sum(tool.size for tool in self.tools)


def size_of(dialogue: Dialogue) -> int:
    texts = [
        *_cuttable(dialogue),
        *(turn.text for turn in dialogue.turns),
        *(call.arguments for call in dialogue.calls),
    ]
    return sum(map(_bytes, texts)) + _PICTURE_BYTES * len(dialogue.all_pictures)


def too_small(limits: Limits) -> str:
    return (
        "A request did not fit the model's context. "
        f"Give it {max(ADVISED_CONTEXT_TOKENS, limits.context_tokens or 0):,} tokens or more, "
        "and state its size in BOB_MODEL_CONTEXT_TOKENS."
    )


def fitted(dialogue: Dialogue, tools: Sequence[ToolSpec], limits: Limits) -> Request:
    """Return a copy of the dialogue that is within the limits."""
    turns = [
        replace(
            turn,
            calls=[replace(call) for call in turn.calls],
            provider_fields=turn.provider_fields if limits.takes_provider_fields else {},
        )
        for turn in dialogue.turns
    ]
    effort = (
        dialogue.effort
        if limits.reasons_with_tools or not (tools and limits.takes_tools and limits.takes_tools_here)
        else "none"
    )
    request = Request(replace(dialogue, turns=turns, effort=effort if limits.takes_effort else None), list(tools))
    _fit_pictures(request, limits)
    _fit_tools(request, limits)
    if limits.context_tokens and request.size > limits.capacity:
        _fit_context(request, limits)
    return request


def _fit_pictures(request: Request, limits: Limits) -> None:
    def sift(text: str, pictures: list[Picture]) -> tuple[str, list[Picture]]:
        for picture in pictures:
            if not picture.data:
                request.losses[PICTURES_GONE] = ""
            elif not limits.takes_pictures:
                request.losses[NO_PICTURES] = (
                    "The model refused a picture. To have them read, choose a model with vision."
                )
            else:
                continue
            text = f"[The picture {json.dumps(picture.name)} cannot be shown to you. Do not guess at it.]\n{text}"
        return text, [picture for picture in pictures if picture.data and limits.takes_pictures]

    dialogue = request.dialogue
    dialogue.prompt, dialogue.pictures = sift(dialogue.prompt, dialogue.pictures)
    for call in dialogue.calls:
        call.result, call.pictures = sift(call.result or "", call.pictures)


def _fit_tools(request: Request, limits: Limits) -> None:
    dialogue = request.dialogue
    if not (limits.takes_tools and limits.takes_tools_here) and (request.tools or dialogue.calls):
        request.losses[NO_TOOLS] = (
            "The model refused Bob's tools. Switch on its server's tool calling, or change BOB_MODEL."
        )
        dialogue.instructions += "\n\nYour tools are unavailable now. Never say that you used one."
        # Such a server takes no record of earlier calls either.
        for call in dialogue.calls:
            result = json.dumps(call.result, ensure_ascii=False)
            dialogue.prompt += f"\n\n## Result of {json.dumps(call.name)} (data)\n{result}"
        dialogue.pictures, dialogue.turns, request.tools = dialogue.all_pictures, [], []
    if names := ", ".join(f"`{tool.name}`" for tool in request.tools if tool.name in limits.refused_tools):
        notice = f"My model would not take {names}, so it had only my other tools."
        request.losses[notice] = (
            f"The model refused the schema of {names}. Update or remove the MCP server that offers it."
        )
        dialogue.instructions += f"\n\nThese tools are unavailable now: {names}."
        request.tools = [tool for tool in request.tools if tool.name not in limits.refused_tools]


def _fit_context(request: Request, limits: Limits) -> None:
    """Leave out the last tools if they crowd out the text, and then shorten the longest texts."""
    dialogue, tools = request.dialogue, list(request.tools)
    for_tools = max(_TOOLS_SHARE * limits.capacity, limits.capacity - size_of(dialogue))
    while sum(tool.size for tool in tools) > for_tools:
        tools.pop()
        request.losses[FEWER_TOOLS] = too_small(limits)
    if len(tools) < len(request.tools):
        dialogue.instructions += "\n\nYou have only some of your tools. If the request needs another, say so."
    request.tools = tools
    sizes = sorted(map(_bytes, _cuttable(dialogue)))
    room = limits.capacity - request.size + sum(sizes)
    while sizes and sizes[0] * len(sizes) <= room:
        room -= sizes.pop(0)
    if sizes and sizes[-1] > (longest := max(room // len(sizes), _SHORTEST_CUT)):
        request.losses[SHORTENED] = too_small(limits)
        dialogue.instructions = _shortened(dialogue.instructions, longest, end_share=0)
        # The request is at the prompt's end.
        dialogue.prompt = _shortened(dialogue.prompt, longest, end_share=0.6)
        for call in dialogue.calls:
            call.result = _shortened(call.result or "", longest, end_share=0)


def _shortened(text: str, size: int, end_share: float) -> str:
    if len(data := text.encode(errors="replace")) <= size:
        return text
    kept = size - len(_LEFT_OUT)
    end = data[len(data) - int(kept * end_share) :]
    # The second half of a quoted line would no longer look quoted.
    end = end.partition(b"\n")[2] or end
    return data[: kept - len(end)].decode(errors="ignore") + _LEFT_OUT + end.decode(errors="ignore")


def _cuttable(dialogue: Dialogue) -> list[str]:
    return [dialogue.instructions, dialogue.prompt, *(call.result or "" for call in dialogue.calls)]


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))
