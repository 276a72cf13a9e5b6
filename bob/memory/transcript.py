"""Which of the messages in a thread or DM Bob may read again. Slack still shows what he has been told to forget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import bindparam
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.work import Conversation, Job
from bob.memory import fences, secrets, tombstones, uses
from bob.ports import Message
from bob.workspace import scopes
from bob.workspace.audience import Audience

_JOBS = select(Job).where(col(Job.key).in_(bindparam("keys", expanding=True)), ~col(Job.withdrawn))
_OPTED_OUT = select(Conversation.first_ts, Conversation.last_ts).where(
    col(Conversation.channel_id) == bindparam("channel_id"),
    col(Conversation.thread) == "",
    col(Conversation.id) != bindparam("id"),
    col(Conversation.barrier) == "opted_out",
    col(Conversation.last_ts) >= bindparam("since"),
)


@dataclass(frozen=True)
class Transcript:
    messages: list[Message]
    used_ids: set[int]
    """What went into Bob's replies among them."""
    read_from: str
    """The oldest message behind any of them."""


async def readable(
    session: Session, audience: Audience, conversation: Conversation, messages: Sequence[Message]
) -> Transcript:
    """One of Bob's own messages is read only while its job is on record and all that went into it may be used here."""
    if not messages:
        return Transcript([], set(), "")
    forgotten = await tombstones.among(session, [(conversation.channel_id, message.ts) for message in messages])
    hidden_spans = await _off_the_record(session, conversation, messages)
    # What one person forgets in the workspace does not reach into other people's DMs and channels.
    own = [grant.scope for grant in audience.grants if not grant.only and scopes.kind_of(grant.scope) == "private"]
    here = [scopes.channel(conversation.channel_id), *own]
    fenced = await fences.stopped(session, [fences.Saying(here, message.ts, message.text) for message in messages])
    candidates = [
        message
        for position, message in enumerate(messages)
        if position not in fenced
        and (conversation.channel_id, message.ts) not in forgotten
        and not any(first <= message.ts <= last for first, last in hidden_spans)
    ]
    keys = {message.mark.key for message in candidates if message.mark}
    jobs = await session.all(_JOBS, keys=keys) if keys else []
    used = await uses.of_jobs(session, audience, [job.id for job in jobs])
    usable = {job.key: job for job in jobs if job.id in used and not any(a <= job.ts <= b for a, b in hidden_spans)}
    kept = [
        replace(message, text=secrets.mask(message.text))
        for message in candidates
        if not message.from_bob or (message.mark and message.mark.key in usable)
    ]
    read_from = min([*(message.ts for message in kept), *(job.read_from for job in usable.values())], default="")
    return Transcript(kept, {id_ for job in usable.values() for id_ in used[job.id]}, read_from)


async def _off_the_record(
    session: Session, conversation: Conversation, messages: Sequence[Message]
) -> Sequence[tuple[str, str]]:
    """A DM's recent messages can reach back into conversations that were not to be remembered."""
    if conversation.thread:
        return ()
    return await session.all(_OPTED_OUT, channel_id=conversation.channel_id, id=conversation.id, since=messages[0].ts)
