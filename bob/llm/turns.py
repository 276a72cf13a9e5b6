"""What goes to the chat model and comes back, as plain values that can be stored while a job waits."""

import json
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import Field

from bob.errors import ModelOutputInvalid
from bob.llm import schemas

T = TypeVar("T")

_OPAQUE_FIELDS = ("id", "data", "signature", "signatures", "encrypted_content")


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.output + other.output)


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: Tokens


@dataclass(frozen=True)
class Parsed(Generic[T]):
    value: T
    tokens: Tokens


class UnreadableOutput(ModelOutputInvalid):
    """Carries the tokens of the failed attempts, which are billed all the same."""

    def __init__(self, message: str, tokens: Tokens) -> None:
        super().__init__(message)
        self.tokens = tokens


OnText = Callable[[str], Awaitable[None]]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh"]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]

    @cached_property
    def function(self) -> dict[str, Any]:
        """Return the tool as both APIs declare it."""
        return {"name": self.name, "description": self.description, "parameters": schemas.for_tool(self.schema)}

    @cached_property
    def size(self) -> int:
        return len(json.dumps(self.function))


@dataclass(frozen=True)
class Picture:
    name: str
    media_type: str
    """One of image/png, image/jpeg, image/webp and image/gif."""
    data: Annotated[bytes, Field(exclude=True)] = field(default=b"", repr=False)
    """Never stored, so it is empty after a job has waited."""


@dataclass
class Call:
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it, so it may not parse."""
    result: str | None = None
    pictures: list[Picture] = field(default_factory=list)
    """Part of the result."""


@dataclass
class Turn:
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    provider_fields: dict[str, Any] = field(default_factory=dict)
    """What the provider wants back with this turn, such as its reasoning and signatures."""

    @property
    def provider_texts(self) -> list[str]:
        """Return the strings in `provider_fields`, but for ids, signatures and what is encrypted."""
        return list(_readable(self.provider_fields))


def _readable(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for part in value:
            yield from _readable(part)
    elif isinstance(value, dict):
        yield from _readable([part for name, part in value.items() if not name.endswith(_OPAQUE_FIELDS)])


@dataclass
class Dialogue:
    """All that the model is given. Any field may change between two turns."""

    instructions: str
    prompt: str
    turns: list[Turn] = field(default_factory=list)
    model: str | None = None
    """In place of BOB_MODEL."""
    effort: Effort | None = None
    pictures: list[Picture] = field(default_factory=list)
    """Part of the prompt."""
    notices: list[str] = field(default_factory=list)
    """What the person must know about the answer, such as that it was cut off."""

    def notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    @property
    def text(self) -> str:
        """Return all that the model said, and then the notices."""
        said = "\n\n".join(turn.text for turn in self.turns if turn.text)
        if not self.notices:
            return said
        closing_fence = "\n```" * (said.count("```") % 2)
        return f"{said}{closing_fence}\n\n_{' '.join(self.notices)}_"

    @property
    def calls(self) -> list[Call]:
        return [call for turn in self.turns for call in turn.calls]

    @property
    def all_pictures(self) -> list[Picture]:
        return [*self.pictures, *(picture for call in self.calls for picture in call.pictures)]

    @property
    def unanswered(self) -> Call | None:
        return next((call for turn in self.turns[-1:] for call in turn.calls if call.result is None), None)
