"""A reply that takes several turns, as plain values that can be masked and stored while a job waits."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

OnText = Callable[[str], Awaitable[None]]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh"]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: dict[str, Any]


@dataclass
class Call:
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it, so it may not parse."""
    result: str | None = None


@dataclass
class Turn:
    text: str = ""
    calls: list[Call] = field(default_factory=list)


@dataclass
class Dialogue:
    """All that the model is given. Any field may change between two turns."""

    instructions: str
    prompt: str
    turns: list[Turn] = field(default_factory=list)
    model: str | None = None
    """In place of BOB_MODEL."""
    effort: Effort | None = None

    @property
    def text(self) -> str:
        return "\n\n".join(turn.text for turn in self.turns if turn.text)

    @property
    def unanswered(self) -> Call | None:
        return next((call for turn in self.turns[-1:] for call in turn.calls if call.result is None), None)
