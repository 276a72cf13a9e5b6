"""“Remind me to … tomorrow at 9”, in the person's words and without a model call."""

import asyncio
import re

from sqlmodel import select

from bob.db.queue import Lease
from bob.db.tables.acting import Schedule
from bob.errors import InvalidInput, Refused
from bob.jobs import schedules, times
from bob.jobs.request import Request
from bob.memory import tombstones
from bob.outbox.delivery import send_once
from bob.ports import Button, Footer, Post
from bob.services import Services
from bob.workspace import settings, usage

MEMBERS_ONLY = "I keep reminders and schedules only for full members of the workspace. Try Slack's own /remind."

_MOST_WORDS_OF_TIME = 12
_OPENING = re.compile(
    r"(?:(?:hey|hi|bob|please|(?:can|could|would) you)[\s,]++){0,4}(?:remind me|remember(?= to\b))\s++", re.IGNORECASE
)
_LINK = re.compile(r"\b(?:to|that|about)\s", re.IGNORECASE)
# A time that is not understood as a whole must not be read by its end alone: "every other Monday" is no "Monday".
_LEFT_OVER = re.compile(
    r"\b(?:every|each|other|after|before|by|until|from|next|last|first|second|third|and|or|of|at|on|in|the|daily|weekly"
    r"|monthly|today|tomorrow|week|month|\w+day|\d+(?:st|nd|rd|th)|\d+[/.]\d+|at \d+|\d+ ?[ap]m),?$|\b(?:every|each)\b",
    re.IGNORECASE,
)


async def from_message(services: Services, lease: Lease, request: Request) -> bool:
    """False if the message is no reminder, or is one that the chat model may read better."""
    message = request.message
    opening = _OPENING.match(message.typed)
    if not opening or message.text != message.typed or message.via_app:
        return False
    wish = re.sub(r",? please$", "", message.typed[opening.end() :].rstrip(" .!?"))
    try:
        found = await asyncio.to_thread(_split, wish, request.person.timezone)
        if request.person.is_outsider and (found or wish.lower().startswith("to ")):
            post = Post(MEMBERS_ONLY)
        elif found:
            post = await _set(services, lease, request, *found)
        elif wish.lower().startswith("to ") and not await _has_model(services):
            post = Post(f"I can't tell when to remind you. Ask again with a time, such as {times.EXAMPLES}.")
        else:
            return False
    except (InvalidInput, Refused) as refusal:
        post = Post(str(refusal))
    await send_once(services.slack, lease, request.place, post, message.ts)
    async with lease.write() as session:
        # Like a command, it is not part of the conversation and teaches nothing.
        await tombstones.add(session, [request.said.stamp])
    return True


def _split(wish: str, timezone: str) -> tuple[str, times.Timing] | None:
    """The time stands before the task or after it."""
    link = _LINK.search(wish)
    if link is None:
        return None
    if link.start():
        timing = times.read(wish[: link.start()], timezone)
        return (wish[link.end() :], timing) if timing else None
    task = wish[link.end() :]
    for gap in list(re.finditer(r"\s+", task))[-_MOST_WORDS_OF_TIME:]:
        if timing := times.read(task[gap.end() :], timezone):
            text = task[: gap.start()].rstrip(",")
            return None if _LEFT_OVER.search(text[-40:]) else (text, timing)
    return None


async def _set(services: Services, lease: Lease, request: Request, text: str, timing: times.Timing) -> Post:
    person = request.person
    dm = request.room if request.room.is_dm else await services.directory.room(await services.slack.open_dm(person.id))
    async with lease.write() as session:
        same = select(Schedule).filter_by(owner_id=person.id, channel_id=dm.id, text=text.strip(), cron=timing.cron)
        schedule = (await session.exec(same)).first() if lease.is_retry else None
        schedule = schedule or await schedules.create(session, person.id, dm, "reminder", text, timing)
    when = times.described(schedule.cron, schedule.next_at, person.timezone)
    cancel = Button("Cancel it", "schedule.change", f"delete {schedule.id}")
    where = "" if request.room.is_dm else " in a DM"
    return Post(f"I'll remind you{where} {when}.", quotes=[(schedule.text, "")], footer=Footer(buttons=[cancel]))


async def _has_model(services: Services) -> bool:
    async with services.db.read() as session:
        return services.model.configured and not await usage.is_budget_spent(session, await settings.load(session))
