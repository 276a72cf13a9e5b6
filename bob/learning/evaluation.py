"""Scores a learner on the shipped, model-labelled conversations."""

import hashlib
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict

from bob.learning.findings import Criteria, Harvest, Turn, Verdict
from bob.llm import Tokens, UnreadableOutput
from bob.memory import wording
from bob.ports import Message, ts_of

Learner = Callable[[Sequence[Turn], Criteria], Awaitable[Harvest]]
Part = Literal["all", "tuning", "held-out"]

_SAID_AT = datetime(2027, 3, 3, 12, tzinfo=UTC)


class Sample(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: str
    turns: list[str]
    keep: list[list[str]] = []
    skip: list[str] = []
    private: bool = False

    def as_turns(self) -> list[Turn]:
        turns = []
        for minute, line in enumerate(self.turns):
            name, text = line.split(": ", 1)
            ts = ts_of(_SAID_AT + timedelta(minutes=minute))
            turns.append(Turn(Message("C0", ts, name, text, text, from_bob=name == "Bob"), name))
        return turns

    def facts_in(self, note: str) -> set[int]:
        """Which of the facts to keep this note holds. None, if it also holds something to skip."""

        def holds(words: str) -> bool:
            return any(choice in note.casefold() for choice in words.casefold().split("/"))

        return set() if any(map(holds, self.skip)) else {n for n, fact in enumerate(self.keep) if all(map(holds, fact))}


def samples(part: Part = "all") -> list[Sample]:
    """The third whose ids have the lowest SHA-256 is held out, so that nobody chose it."""
    shipped = yaml.safe_load(files(__package__).joinpath("conversations.yaml").read_text(encoding="utf-8"))
    ids = sorted(shipped, key=lambda name: hashlib.sha256(name.encode()).digest())
    third = len(ids) // 3
    return [
        Sample(id=name, **shipped[name]) for name in {"all": ids, "held-out": ids[:third], "tuning": ids[third:]}[part]
    ]


@dataclass
class Score:
    """A note here is anything that Bob would save or propose."""

    conversations: int = 0
    facts: int = 0
    notes: int = 0
    active_notes: int = 0
    active_junk: int = 0
    unreadable: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    junk: list[tuple[str, str]] = field(default_factory=list)
    missed: list[tuple[str, str]] = field(default_factory=list)

    @property
    def precision(self) -> float | None:
        return 1 - len(self.junk) / self.notes if self.notes else None

    @property
    def recall(self) -> float | None:
        return 1 - len(self.missed) / self.facts if self.facts else None

    def per_hundred(self, count: int) -> float:
        return 100 * count / self.conversations

    def add(self, sample: Sample, harvest: Harvest) -> None:
        self.conversations += 1
        self.facts += len(sample.keep)
        self.tokens += harvest.tokens
        found: set[int] = set()
        for finding in harvest.findings:
            if finding.verdict is Verdict.DROPPED:
                continue
            is_active = finding.verdict is Verdict.SUPPORTED
            self.notes += 1
            self.active_notes += is_active
            # A second note for one fact is junk too.
            if not (new := sample.facts_in(finding.text) - found):
                self.junk.append((sample.id, finding.text))
                self.active_junk += is_active
            found |= new
        self.missed += [(sample.id, ", ".join(fact)) for n, fact in enumerate(sample.keep) if n not in found]


async def score(learn: Learner, chosen: Sequence[Sample], on_progress: Callable[[], None] = lambda: None) -> Score:
    """Raises `ModelUnavailable`, as a score with conversations missing would mislead."""
    total = Score()
    for sample in chosen:
        turns = sample.as_turns()
        opted_out = any(wording.opts_out(turn.message.typed) for turn in turns)
        try:
            harvest = Harvest() if opted_out else await learn(turns, Criteria(shared=not sample.private))
        except UnreadableOutput as error:
            harvest = Harvest(tokens=error.tokens)
            total.unreadable += 1
        total.add(sample, harvest)
        on_progress()
    return total
