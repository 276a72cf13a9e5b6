"""Who the teammates are, and which of them a message is for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.teammates import Handover, Learning, Seat, Teammate
from bob.language import words
from bob.ports import Message
from bob.text import shortened
from bob.workspace.settings import Settings

BOB = Teammate(id=0, name="Bob")
DEFAULT_ICON = "robot_face"
ROLE_LENGTH = 300

_STRICTEST_FIRST: tuple[Learning, ...] = ("off", "ask", "auto")
_EVERYONE = select(Teammate)
_GREETING = r"(?:(?:hey|hi|hello|yo|ok|okay|so|and|cc|fyi)\b[\s,:!]*+){0,3}"
_ASK = r"(?:(?:please|pls|(?:can|could|would|will) (?:you|u))[\s,]++){0,3}ask\s++"
_HANDLE = r"@(?!(?:here|channel|everyone|bob)\b)\w[\w.-]*"
_OPENING_HANDLE = re.compile(_GREETING + _HANDLE, re.IGNORECASE)
_CLOSING_HANDLE = re.compile(rf"(?:[,.!?] |\bcc:? ?){_HANDLE}\W{{0,5}}$", re.IGNORECASE)


async def everyone(session: Session, *, archived_too: bool = False) -> list[Teammate]:
    """List the teammates by name, without Bob."""
    found = [one for one in await session.all(_EVERYONE) if archived_too or not one.archived]
    return sorted(found, key=lambda one: one.name.casefold())


async def beside(session: Session, teammate: Teammate) -> list[Teammate]:
    return [one for one in (BOB, *await everyone(session)) if one.id != teammate.id]


async def get(session: Session, teammate_id: int | None) -> Teammate:
    """Return a teammate, or Bob in place of one who is archived."""
    found = await session.get(Teammate, teammate_id) if teammate_id else None
    return found if found and not found.archived else BOB


async def seated_in(session: Session, channel_id: str) -> list[Teammate]:
    query = select(Teammate).join(Seat).where(Seat.channel_id == channel_id, ~col(Teammate.archived))
    return list(await session.exec(query.order_by(col(Teammate.id))))


async def default_in(session: Session, channel_id: str) -> int | None:
    return (await session.exec(select(Seat.teammate_id).filter_by(channel_id=channel_id, is_default=True))).first()


async def holding(session: Session, conversation_id: int, ts: str) -> Teammate:
    """Return whom the conversation was with at this message."""
    by_then = select(Handover.teammate_id).where(Handover.conversation_id == conversation_id, Handover.ts <= ts)
    return await get(session, (await session.exec(by_then.order_by(col(Handover.ts).desc()).limit(1))).first())


def role(teammate: Teammate) -> str:
    """Return the start of a teammate's brief."""
    return shortened(" ".join(teammate.brief.split()), ROLE_LENGTH) or "The first teammate, for anything else."


def settings_for(teammate: Teammate, chosen: Settings) -> Settings:
    """Return the settings for a teammate, who can learn less freely than the admins allow, never more."""
    if not teammate.id:
        return chosen
    learning = min(chosen.learning, teammate.learning, key=_STRICTEST_FIRST.index)
    budget = teammate.memory_budget or chosen.memory_budget
    return chosen.model_copy(update={"learning": learning, "memory_budget": budget})


def folded(name: str) -> str:
    """Return the name without its case, accents, spacing and punctuation."""
    return "".join(filter(str.isalnum, words.normalize(name)))


def named(name: str, team: Iterable[Teammate]) -> Teammate | None:
    return next((one for one in team if folded(one.name) == folded(name)), None)


def addressed(message: Message, team: Sequence[Teammate]) -> tuple[Teammate | None, Message]:
    """Return whom the message calls, and the message without a call that opens it.

    A call is "ask Scout …" or "Scout, …" at its start, or "@Scout" at the start of a sentence or at the very end.
    """
    longest_first = sorted([*team, BOB] if team else [], key=lambda one: -len(one.name))
    for one in longest_first:
        name = re.escape(one.name)
        opening = rf"{_GREETING}(?:{_ASK}@?{name}(?: to)?|@{name}|{name}(?=[,:]))(?:[!?]*[,:\s]+|[.!?]*$)"
        if call := re.match(opening, message.typed, re.IGNORECASE):
            rest = message.typed[call.end() :]
            return one, replace(message, typed=rest, text=message.text.replace(call[0], "", 1)) if rest else message
    for one in longest_first if "@" in message.typed else ():
        name = re.escape(one.name)
        if re.search(rf"(?:[.!?] |\n)@{name}[,:\s]|\s@{name}[.!?]*+$", message.typed, re.IGNORECASE):
            return one, message
    return None, message


def is_mentioned(message: Message, team: Sequence[Teammate]) -> bool:
    """Return whether it calls a teammate with an @, which needs no mention of Bob."""
    called, _ = addressed(message, team)
    return bool(called and called.id and f"@{called.name}".casefold() in message.typed.casefold())


def is_for_others(message: Message, team: Sequence[Teammate]) -> bool:
    """Return whether it is addressed to a colleague, or to a user group, as in "@legal can you check?"."""
    has_handle = _OPENING_HANDLE.match(message.typed) or _CLOSING_HANDLE.search(message.typed[-100:])
    return message.is_for_someone_else or bool(has_handle and not addressed(message, team)[0])
