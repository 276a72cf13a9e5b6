"""When a conversation is learned from, and which of its messages may teach."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bob.db.session import Session
from bob.db.tables.work import Barrier, Conversation
from bob.db.tables.workspace import Person
from bob.language import intents
from bob.learning.findings import ChatTurn
from bob.ports import Message, time_of
from bob.work import queue
from bob.workspace.audience import Room
from bob.workspace.settings import Settings

QUIET_TIMER = "learn"


def quiet_at(conversation: Conversation, quiet: timedelta) -> datetime:
    return time_of(conversation.last_ts) + quiet


async def start_timer(session: Session, conversation: Conversation, quiet: timedelta) -> None:
    """Queue learning for when the conversation goes quiet. A timer that is there stays, and waits on when due."""
    ids = {"conversation": conversation.id}
    # Every conversation leaves one, so they queue as one asker and not ahead of reminders and the other chores.
    await queue.enqueue(
        session, QUIET_TIMER, str(conversation.id), ids, asker=QUIET_TIMER, due_at=quiet_at(conversation, quiet)
    )


_BARRIERS: dict[Barrier, str] = {
    "opted_out": "someone opted out",
    "denied": "an approval was denied or expired",
    "automation": "started by an automation",
}


def reason_to_skip(conversation: Conversation, room: Room, settings: Settings) -> str | None:
    """Return why the whole conversation teaches nothing, in the learning log's words."""
    if conversation.barrier:
        return _BARRIERS[conversation.barrier]
    if settings.learning == "off":
        return "learning is off"
    if conversation.starter_id is None and not listens_in(room, settings):
        return "listening is off here"
    return "the channel is sealed" if room.channel.sealed else None


def is_chosen_for_listening(channel_id: str, settings: Settings) -> bool:
    is_chosen = settings.listening == "chosen" and channel_id in settings.listening_channels
    return settings.learning != "off" and (settings.listening == "all" or is_chosen)


def listens_in(room: Room, settings: Settings) -> bool:
    is_open = room.channel.kind == "public" and not room.channel.is_external and room.is_certain
    return is_open and is_chosen_for_listening(room.id, settings)


def may_teach(person: Person, ts: str) -> bool:
    return person.is_member and person.mode == "full" and ts > person.mode_from


def turns(
    conversation: Conversation, messages: Sequence[Message], people: dict[str, Person], *, for_tool: bool = False
) -> list[ChatTurn]:
    """Return the messages as turns. Those who switched memory off are left out, and non-teachers are context.

    `for_tool` lets a "remember that …" count whose wording was left to the model.
    """
    found = []
    is_listening = conversation.starter_id is None
    for message in messages:
        person = people.get(message.author_id)
        if person and (person.mode != "full" or message.ts <= person.mode_from):
            continue
        is_new = conversation.learned_ts < message.ts <= conversation.last_ts
        if is_listening and person and person.is_outsider:
            continue
        if is_listening and message.from_bot and not message.from_bob:
            # A bot types nothing, and all that it reports is at most a proposal.
            found.append(
                ChatTurn(replace(message, typed=message.text), message.author_name or "a bot", may_teach=is_new)
            )
            continue
        # "Remember that …" was saved when it was said, to the scope that the person chose.
        wish = intents.remember_request(message.typed)
        is_own = not message.via_app and (not wish or (for_tool and wish.needs_rewording))
        counts = bool(person and is_own and may_teach(person, message.ts))
        has_taught = counts and not is_listening and conversation.first_ts <= message.ts <= conversation.learned_ts
        timezone = person.timezone if person else "UTC"
        found.append(ChatTurn(message, message.author_name, timezone, counts and is_new, has_taught))
    return found
