"""A job under way."""

import math
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import bindparam, update
from sqlmodel import col

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import Job
from bob.jobs.context import Briefing, check_current
from bob.llm import Dialogue, Tokens
from bob.services import Services
from bob.work.queue import Lease
from bob.workspace import usage
from bob.workspace.audience import Audience

_COUNT = (
    update(Job)
    .where(col(Job.id) == bindparam("job"))
    .values(input_tokens=Job.input_tokens + bindparam("read"), output_tokens=Job.output_tokens + bindparam("written"))
)


@dataclass
class Run:
    services: Services
    lease: Lease
    briefing: Briefing
    dialogue: Dialogue
    """A tool may set its `model` and `effort` for the rest of the reply."""
    used: list[Item]
    origin: dict[str, Any]
    """The kind and ids of the work that began the job."""
    allowed: frozenset[str] | None = None
    """The names of the only tools that the job may use."""
    done: list[str] = field(default_factory=list)
    """What was done outside the conversation, in Bob's fixed words, for a reply that the model cannot write."""
    stumbles: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each tool whose last call failed: how, and the shape of its arguments."""
    uncounted: Tokens = field(default_factory=Tokens)
    skills: list[str] = field(default_factory=list)
    """The names of those that it has loaded."""
    unreadable: set[str] = field(default_factory=set)
    """What those skills keep it from reading: notes, chats, files or channels."""
    is_stored: bool = True
    """False keeps the request and its reply out of stored chats."""
    deadline: float = math.inf
    """When the job is stopped, by the monotonic clock."""
    has_shown_outcome: bool = False
    """A tool has told the person what it did, so the reply may have nothing to add."""

    def restrict(self, names: frozenset[str]) -> None:
        self.allowed = names if self.allowed is None else self.allowed & names

    def spend(self, tokens: Tokens) -> None:
        self.uncounted += tokens

    async def count_tokens(self, session: Session) -> None:
        """Call it last in a transaction: what it takes is lost if that rolls back."""
        tokens, self.uncounted = self.uncounted, Tokens()
        usage.record(session, "job", self.briefing.job.person_id, tokens.input, tokens.output)
        await session.send(_COUNT, {"job": self.briefing.job.id, "read": tokens.input, "written": tokens.output})

    async def check_current(self) -> Audience:
        return await check_current(self.services, self.lease, self.briefing)
