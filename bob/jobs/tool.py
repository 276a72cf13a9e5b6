"""What a tool is, and which tools a job gets."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ValidationError

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import Job
from bob.errors import BobError, Outdated
from bob.jobs.run import Run
from bob.llm import Picture, ToolSpec, schemas
from bob.memory.tombstones import Stamp

Need = Literal["memory", "writing", "members", "asker", "typed", "colleagues", "history"]
"""Memory is on; it may be written; no outsider will see the result; a person asked, and not a schedule or
a teammate; they typed the request just now; there are teammates, who may be brought into this conversation;
channel history is on."""

Trouble = Literal["failed", "refused", "wrong arguments", "timed out", "unreachable", "broke off"]
"""After "timed out" and "broke off" nobody knows whether the call took effect."""

Arguments = dict[str, Any]
A = TypeVar("A", bound=BaseModel)


class ToolFailed(BobError):
    """`read` has the items and Slack messages that `message` tells of."""

    def __init__(self, message: str, trouble: Trouble = "failed", read: "Result | None" = None) -> None:
        super().__init__(message)
        self.trouble = trouble
        self.read = read


@dataclass(frozen=True)
class Result:
    text: str
    """For the model."""
    summary: str
    """For the timeline, in Bob's fixed words."""
    items: Sequence[Item] = ()
    """Every item that the text draws on."""
    inherited: Sequence[int] = ()
    messages: Sequence[Stamp] = ()
    """Every Slack message that the text draws on."""
    listed: Sequence[Item] = ()
    """Items that the text only names, which the receipt does not count."""
    detail: str = ""
    """For the timeline, in people's words."""
    if_long: Literal["cut", "condense", "keep"] = "cut"
    """What is condensed has a line that says what it is, and then one row a line."""
    is_masked: bool = False
    """Secrets in the text are masked already."""
    pictures: Sequence[Picture] = ()


@dataclass(frozen=True)
class Effect:
    """Exactly what a call will do. It is worked out again after the wait, and must come out the same."""

    heading: str
    body: str
    warning: str = ""
    terms: str = ""
    """Whatever else must not change while the job waits. It is not shown."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    call: Callable[[Run, Arguments], Awaitable[Result]]
    needs: frozenset[Need]
    preview: Callable[[Run, Arguments], Awaitable[Effect]] | None = None
    """A tool that has one runs only once the person who asked has approved it."""


def tool(
    name: str,
    shape: type[A],
    call: Callable[[Run, A], Awaitable[Result]],
    *needs: Need,
    preview: Callable[[Run, A], Awaitable[Effect]] | None = None,
) -> Tool:
    """The docstring of `shape` is what the model is told about the tool."""

    def parsed(arguments: Arguments) -> A:
        try:
            return shape.model_validate(arguments)
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, one['loc']))}: {one['msg']}" for one in error.errors())
            raise ToolFailed(problems, "wrong arguments") from None

    schema = schemas.shortened(shape.model_json_schema())
    return Tool(
        ToolSpec(name, " ".join(schema.pop("description").split()), schema),
        lambda run, arguments: call(run, parsed(arguments)),
        frozenset(needs),
        (lambda run, arguments: preview(run, parsed(arguments))) if preview else None,
    )


def offered(run: Run) -> dict[str, Tool]:
    request = run.briefing.request
    has_asker = request.source not in ("schedule", "mail")
    is_on_record = request.person.mode == "full" and not request.conversation.barrier
    met: dict[Need, bool] = {
        "memory": request.person.uses_memory,
        "writing": is_on_record and has_asker,
        "members": not (run.briefing.audience.has_outsiders or request.person.is_outsider),
        "asker": has_asker,
        "history": run.briefing.settings.history != "off",
        "typed": request.source == "message",
        "colleagues": bool(run.briefing.colleagues)
        and is_on_record
        and request.is_in_conversation
        and not request.privately,
    }
    # An approval is posted for the whole conversation to see.
    may_ask = has_asker and met["members"] and not request.privately
    return {
        name: one
        for name, one in run.services.tools.items()
        if all(met[need] for need in one.needs)
        and (may_ask or not one.preview)
        and (run.allowed is None or name in run.allowed)
    }


async def get_live_job(session: Session, run: Run) -> Job:
    job = await session.get(Job, run.briefing.job.id)
    if job is None or job.withdrawn:
        raise Outdated("Something that the job drew on was deleted.")
    return job
