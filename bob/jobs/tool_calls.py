"""Makes one call of a tool, within its limits, and records it before the model sees the result."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from bob.db.session import Session
from bob.db.tables.work import Job
from bob.errors import BobError, InvalidInput, LeaseLost, Outdated, Refused, SlackError, StorageError
from bob.jobs import condensing, readings, receipt, tool_notes
from bob.jobs.context import Stopped, check_unchanged
from bob.jobs.run import Run
from bob.jobs.tool import Arguments, Effect, Result, Tool, ToolFailed, offered
from bob.language import secrets
from bob.llm import Call
from bob.memory import provenance
from bob.workspace import activity
from bob.workspace.activity import Event

log = logging.getLogger(__name__)

T = TypeVar("T")

TOOL_SECONDS: float = 60
RESULT_LENGTH = 16_000
EFFECT_LENGTH = 10_000
NOTHING_TO_ADD = "[done]"
_UNKNOWN = "an unknown tool"


async def make(run: Run, call: Call) -> Effect | None:
    """Fills in the call's result, or returns what has to be approved first."""
    await run.check_current()
    outcome: Result | ToolFailed
    try:
        if (tool := tool_of(run, call)).preview:
            return await preview(run, call)
        outcome = await _guarded(tool.call, run, call)
    except ToolFailed as failure:
        outcome = failure
    if isinstance(outcome, Result) and outcome.if_long != "cut" and not outcome.is_masked:
        outcome = replace(outcome, text=await asyncio.to_thread(secrets.mask, outcome.text), is_masked=True)
    async with run.lease.write() as session:
        if read := _read_for(outcome):
            await check_unchanged(session, run.briefing.audience, [*read.items, *read.listed], read.messages)
        await record(session, run, call, outcome)
    if isinstance(outcome, Result) and outcome.if_long == "condense":
        call.result = ""  # It must not count against its own room.
        call.result = await condensing.fit_result(run, outcome.text)
    return None


def shown(run: Run, told: str, summary: str) -> Result:
    """Return the result of a tool that has put its outcome before the person, which may be all the reply they need."""
    request = run.briefing.request
    if request.source != "message" or request.privately:
        return Result(f"{told} They have been shown that, so don't repeat it.", summary)
    run.has_shown_outcome = True
    rest = f"Do whatever else they asked. If there is nothing else, your whole answer is {NOTHING_TO_ADD}"
    return Result(f"{told} They have been shown that, so don't repeat or acknowledge it. {rest}", summary)


async def preview(run: Run, call: Call) -> Effect:
    tool = tool_of(run, call)
    if not tool.preview:
        raise ToolFailed("That tool has changed.")
    effect = await _guarded(tool.preview, run, call)
    if len(effect.body) > EFFECT_LENGTH:
        raise ToolFailed(
            f"That is too long to show for approval. Keep it under {EFFECT_LENGTH:,} characters.", "refused"
        )
    # The saved call is masked, so with a secret in it Bob would do something other than what was approved.
    if secret := secrets.find_secret(effect.body) or secret_in(call):
        raise ToolFailed(f"That looks like it holds {secret}, which I don't pass on.", "refused")
    return effect


async def make_approved(run: Run, call: Call) -> Result | ToolFailed:
    try:
        return await _guarded(tool_of(run, call).call, run, call)
    except ToolFailed as failure:
        return failure


def tool_of(run: Run, call: Call) -> Tool:
    if tool := offered(run).get(call.name):
        return tool
    raise ToolFailed("There is no such tool here.", "refused")


def secret_in(call: Call) -> str | None:
    """JSON's escapes can hide a secret from the patterns, so the values are also read as they are meant."""
    waiting: list[object] = [call.arguments, _arguments(call)]
    while waiting:
        match waiting.pop():
            case str(text) if secret := secrets.find_secret(text):
                return secret
            case dict(fields):
                waiting += fields.values()
            case list(values):
                waiting += values
    return None


async def record(session: Session, run: Run, call: Call, outcome: Result | ToolFailed) -> None:
    job = await session.get(Job, run.briefing.job.id)
    if job is None:
        raise Outdated("The job was erased while I was working.")
    tool = run.services.tools.get(call.name)
    name = call.name if tool else _UNKNOWN
    shape = tool_notes.shape_of(tool.spec, _arguments(call) or {}) if tool else ""
    activity.record(session, Event.TOOL_USED, job.person_id, job.channel_id, name)
    if read := _read_for(outcome):
        behind = [*read.inherited, *(item.id for item in read.listed)]
        await provenance.record(session, job.id, [item.id for item in read.items], behind)
        await readings.record(session, job.id, read.messages)
        known = {item.id for item in run.used}
        run.used += [item for item in read.items if item.id not in known]
        run.briefing.read.update(read.messages)
    if isinstance(outcome, ToolFailed):
        call.result = _fitted(f"Error ({outcome.trouble}): {outcome}")
        run.stumbles[name] = (outcome.trouble, shape)
        await receipt.add_step(session, job.id, f"Tried {name} ({outcome.trouble})", str(outcome))
    else:
        is_whole = outcome.if_long != "cut" and outcome.is_masked
        call.pictures = list(outcome.pictures)
        call.result, summary = outcome.text if is_whole else _fitted(outcome.text), outcome.summary
        if not is_whole and len(outcome.text) > RESULT_LENGTH:
            summary += f", and kept {RESULT_LENGTH:,} of its {len(outcome.text):,} characters"
            run.briefing.sources.unfinished.add(name)
        await receipt.add_step(session, job.id, summary, outcome.detail)
        if (stumble := run.stumbles.pop(name, None)) and job.mode == "full" and stumble[0] != "refused":
            await tool_notes.keep(session, name, *stumble, shape)
    job.failed_calls = len(run.stumbles)
    await run.count_tokens(session)


def _read_for(outcome: Result | ToolFailed) -> Result | None:
    return outcome if isinstance(outcome, Result) else outcome.read


async def _guarded(function: Callable[[Run, Arguments], Awaitable[T]], run: Run, call: Call) -> T:
    if (arguments := _arguments(call)) is None:
        raise ToolFailed("The arguments must be one JSON object.", "wrong arguments")
    try:
        async with asyncio.timeout(TOOL_SECONDS):
            return await function(run, arguments)
    except TimeoutError:
        raise ToolFailed(f"It did not answer within {TOOL_SECONDS:g} seconds.", "timed out") from None
    except (ToolFailed, Outdated, LeaseLost, StorageError, Stopped):
        raise
    except Refused as error:
        raise ToolFailed(str(error), "refused") from None
    except InvalidInput as error:
        raise ToolFailed(str(error), "wrong arguments") from None
    except BobError as error:
        is_lost = isinstance(error, SlackError) and error.is_uncertain
        raise ToolFailed(str(error), "broke off" if is_lost else "failed") from None
    except Exception:
        log.exception("The tool %s failed.", call.name)
        raise ToolFailed("Something went wrong on my side.") from None


def _arguments(call: Call) -> Arguments | None:
    try:
        arguments = json.loads(call.arguments or "{}")
        json.dumps(arguments, ensure_ascii=False).encode()  # Half a surrogate pair can be neither stored nor sent.
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def _fitted(text: str) -> str:
    """Masked before the cut, which could otherwise leave half a secret that no pattern knows."""
    kept = secrets.mask(text[: 2 * RESULT_LENGTH])[:RESULT_LENGTH]
    if len(text) <= RESULT_LENGTH:
        return kept
    return f"{kept}\n[Cut off: the result had {len(text):,} characters. Say that you saw only its start.]"
