"""The chat model as an evaluation uses it: asked live, or answered from a file."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from bob.config import Config
from bob.errors import InvalidInput, ModelUnavailable
from bob.evaluation import cases
from bob.learning.extraction import Extraction
from bob.llm import Call, ChatModel, Dialogue, Parsed, Tokens, ToolSpec, Turn, UnreadableOutput
from bob.llm.output import Shape, parse
from bob.llm.turns import OnText
from bob.memory import drafts

NO_ANSWER = "One moment."


class _ToolCall(BaseModel):
    name: str
    arguments: dict[str, Any] = {}


class Answer(BaseModel):
    id: str
    answer: Any = ""
    """Text, or the JSON that was asked for."""
    tool_calls: list[_ToolCall] = []

    @property
    def text(self) -> str:
        return self.answer if isinstance(self.answer, str) else json.dumps(self.answer)


def read_answers(paths: Iterable[Path]) -> dict[str, Answer]:
    answers = {}
    for where, fields in cases.json_lines(paths):
        try:
            answers[fields["id"]] = Answer.model_validate(fields)
        except (KeyError, TypeError, ValidationError):
            raise InvalidInput(f"{where} is no answer. It needs an id, and an answer or tool_calls.") from None
    return answers


class CaseModel(ChatModel):
    """Says what the present case has Bob say, and passes the rest on. With `answers`, no model is called."""

    def __init__(self, config: Config, answers: dict[str, Answer] | None) -> None:
        super().__init__(config)
        self._answers = answers
        self.configured = self.configured or answers is not None
        self.name = self.name if answers is None else "answers from a file"
        self.unanswered: list[dict[str, Any]] = []
        self.failure: ModelUnavailable | None = None
        self.tokens, self.unreadable = Tokens(), 0
        self.begin("exam")

    def begin(self, case_id: str) -> None:
        self._case_id, self.calls = case_id, Counter[str]()
        self.next_reply: str | None = NO_ANSWER
        """What Bob says next. With None the model is asked, until it has used a tool that changes something."""
        self.extraction: Extraction | None = None

    async def start(self) -> None:
        if self._answers is None:
            await super().start()

    async def structured(self, instructions: str, prompt: str, shape: type[Shape]) -> Parsed[Shape]:
        if isinstance(self.extraction, shape):
            return Parsed(self.extraction, Tokens())
        id_ = self._next_id(shape.__name__)
        try:
            if self._answers is None:
                with self._noting_failure():
                    parsed = await super().structured(instructions, prompt, shape)
            else:
                answer = self._answer(id_, instructions=instructions, prompt=prompt, schema=shape.model_json_schema())
                if (value := parse(answer.text, shape)) is None:
                    raise UnreadableOutput("The answer is not the JSON that was asked for.", Tokens())
                parsed = Parsed(value, Tokens())
        except UnreadableOutput as error:
            self.tokens, self.unreadable = self.tokens + error.tokens, self.unreadable + 1
            raise
        self.tokens += parsed.tokens
        return parsed

    async def turn(
        self, dialogue: Dialogue, tools: Sequence[ToolSpec], on_text: OnText, on_tokens: Callable[[Tokens], None]
    ) -> Turn:
        # What Bob says once he has acted is not scored.
        last_calls = [call for turn in dialogue.turns[-1:] for call in turn.calls]
        has_acted = any(
            call.name != "search_memory" and not str(call.result).startswith("Error") for call in last_calls
        )
        if self.next_reply or has_acted:
            turn = Turn(self.next_reply or NO_ANSWER)
        elif self._answers is None:
            with self._noting_failure():
                return await super().turn(dialogue, tools, on_text, self._spend)
        else:
            asked = {
                "instructions": dialogue.instructions,
                "prompt": dialogue.prompt,
                "turns": [*map(asdict, dialogue.turns)],
            }
            answer = self._answer(self._next_id("turn"), **asked, tools=[*map(asdict, tools)])
            calls = [
                Call(f"{len(dialogue.turns)}-{n}", one.name, json.dumps(one.arguments))
                for n, one in enumerate(answer.tool_calls)
            ]
            turn = Turn(answer.text or ("" if calls else NO_ANSWER), calls)
        dialogue.turns.append(turn)
        return turn

    def _spend(self, tokens: Tokens) -> None:
        self.tokens += tokens

    def _next_id(self, step: str) -> str:
        """Return an id that is the same in every run, and does not give the case's label away."""
        self.calls[step] += 1
        return drafts.fingerprint(f"{self._case_id} {step} {self.calls[step]}")[:10]

    def _answer(self, id_: str, **request: Any) -> Answer:
        if self._answers and id_ in self._answers:
            return self._answers[id_]
        self.unanswered.append({"id": id_, **request})
        raise ModelUnavailable("This request has no answer yet.")

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        """Record a failure of the model. Bob carries on without a model, which would pass for a bad score."""
        try:
            yield
        except ModelUnavailable as error:
            self.failure = error
            raise
