"""What a call to the chat model gives back."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from bob.errors import ModelOutputInvalid

T = TypeVar("T")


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
