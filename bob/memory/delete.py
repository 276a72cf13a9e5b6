"""Deletes items with Bob's own copies of them: stored messages, timelines, paused jobs and untouched drafts.

What a person made or kept goes only when it is named in the call.
"""

import asyncio
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import and_, delete, exists, update
from sqlmodel import col, select

from bob.db.session import Session, in_batches
from bob.db.tables.memory import Item, Outcome, Source, Use
from bob.db.tables.tools import PausedRun, Reading
from bob.db.tables.work import Job, Step
from bob.errors import NotAllowed
from bob.language import topics
from bob.memory import deleted_words, evidence, journal, policy, provenance, rule_approvals, tombstones
from bob.memory.deleted_words import UNKNOWN, DeletedWords
from bob.memory.drafts import Said
from bob.memory.tombstones import Stamp
from bob.work import scrubbing
from bob.workspace.audience import Actor

IS_READ_AGAIN = ~col(Job.withdrawn) | col(Job.reply_stands)
"""Of a job whose reply in Slack may go into later jobs."""


@dataclass(frozen=True)
class Spared:
    """The ids of the copies that a preview showed as staying."""

    items: frozenset[int] = frozenset()
    jobs: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Deletion:
    """All that one deletion takes. Working it out changes nothing."""

    words: DeletedWords
    items: set[int] = field(default_factory=set)
    jobs: set[int] = field(default_factory=set)
    messages: Collection[Said] = ()
    """They are never learned or read again."""
    spared: Spared = field(default_factory=Spared)
    edited: Collection[Stamp] = ()
    """The messages whose stored text is the old wording."""


def is_untouched_draft(item: Item) -> bool:
    is_draft = item.origin == "bob" and item.status == "proposed" and item.category != "rule"
    return is_draft and item.version == 1 and not item.locked


def check_may_delete(actor: Actor, item: Item, *, only_a_version: bool = False) -> None:
    policy.check_may_delete(actor, item.scope)
    policy.check_unlocked(item)
    if item.origin == "system" and not only_a_version:
        raise NotAllowed("That is a system note, so it can't be deleted. Edit it instead.")
    policy.check_may_guide(actor, item)


async def delete_items(session: Session, actor: Actor, items: Sequence[Item], outcome: Outcome = "deleted") -> None:
    for item in items:
        check_may_delete(actor, item)
        await rule_approvals.check_may_delete(session, actor, item)
        if item.kind != "message":
            journal.log(session, outcome, actor, item)
    await session.flush()
    await carry_out(session, await of_items(session, items))


async def of_items(session: Session, items: Sequence[Item]) -> Deletion:
    """Work out what goes with these items and the messages that they came from."""
    ids = {item.id for item in items}
    writers = {item.job_id for item in items if item.job_id and item.kind == "message"}
    words = await deleted_words.of_items(session, items)
    return await with_copies(session, Deletion(words, ids, writers, await said_of(session, ids)))


async def discard(session: Session, actor: Actor, proposal: Item) -> None:
    """Turn a proposal down. The message behind it was not at fault, so it stays readable."""
    policy.check_may_delete(actor, proposal.scope)
    await rule_approvals.check_may_delete(session, actor, proposal)
    journal.log(session, "ignored", actor, proposal, reason="not kept")
    await session.flush()
    await remove(session, [proposal.id])


async def said_of(session: Session, item_ids: Iterable[int]) -> list[Said]:
    found: list[Said] = []
    for batch in in_batches(item_ids):
        rows = await session.exec(select(Source).where(col(Source.item_id).in_(batch)))
        found.extend(Said(row.channel_id, row.ts, row.thread) for row in rows)
    return found


async def forget_messages(
    session: Session, messages: Collection[Said], words: DeletedWords | Sequence[Item] | None = None
) -> None:
    """Drop Bob's copies of these messages and of the replies that read them, and never read them again.

    `words` says what is deleted, or gives the items that hold it. By default it is the messages' stored text.
    """
    if words is None:
        words = await _stored_words(session, messages)
    elif not isinstance(words, DeletedWords):
        words = await deleted_words.of_items(session, words)
    await _delete(session, Deletion(words, messages=messages))


async def withdraw_readers(session: Session, messages: Collection[Said], words: DeletedWords | None = None) -> None:
    """Drop what Bob made from messages that have been edited."""
    words, stamps = words or await _stored_words(session, messages), {message.stamp for message in messages}
    await _delete(session, Deletion(words, jobs=await _readers(session, messages), edited=stamps))


async def withdraw_jobs(session: Session, job_ids: Collection[int], words: DeletedWords = UNKNOWN) -> None:
    await _delete(session, Deletion(words, jobs=set(job_ids)))


async def withdraw_users(session: Session, item: Item, words: DeletedWords) -> None:
    """Drop what Bob made from an item that stays, but no longer says these words."""
    uses = select(Use.job_id, Use.derived_id).where(Use.item_id == item.id)
    # Guidance went with jobs that had no use for it, and a new wording must not wipe out all their replies.
    is_guidance = provenance.is_guidance(item)
    users = (await session.exec(uses.where(~col(Use.inherited)) if is_guidance else uses)).all()
    derived = () if is_guidance else {derived_id for _, derived_id in users if derived_id}
    copies = await _own_among(session, derived, words) - {item.id}
    jobs = {job_id for job_id, _ in users if job_id}
    await _delete(session, Deletion(words, copies, jobs, spared=Spared(items=frozenset([item.id]))))


async def remove(session: Session, item_ids: Iterable[int]) -> None:
    """Take out these items and Bob's copies of them. It checks no rights and leaves no tombstone."""
    items = await _items(session, item_ids)
    await _delete(session, Deletion(await deleted_words.of_items(session, items), {item.id for item in items}))


async def drop(session: Session, item_ids: Iterable[int]) -> None:
    """Take out these rows alone. What was made from them keeps its readers."""
    ids = set(item_ids)
    scopes: set[str] = set()
    for batch in in_batches(ids):
        await session.exec(delete(Use).where(col(Use.derived_id).in_(batch)))
    await provenance.untie_from_history(session, ids)
    has_readers = col(Use.derived_id).is_not(None) | exists().where(col(Job.id) == Use.job_id, IS_READ_AGAIN)
    await provenance.add_stand_ins(session, ids, has_readers)
    for batch in in_batches(ids):
        gone = await session.exec(delete(Item).where(col(Item.id).in_(batch)).returning(col(Item.scope)))
        scopes.update(gone.scalars())
    for scope in scopes:
        await journal.bump(session, scope, removes=True)
        await scrubbing.request(session)


async def with_copies(session: Session, start: Deletion) -> Deletion:
    """Add the jobs that these items and messages went into, and what Bob stored of those jobs."""
    stored = [item for item in await _stored(session, start.messages) if item.id not in start.spared.items]
    items = start.items | {item.id for item in stored}
    jobs = start.jobs | {item.job_id for item in stored if item.job_id} | await _readers(session, start.messages)
    new_items, new_jobs = items, jobs
    while new_items or new_jobs:
        made: set[int] = set()
        for batch in in_batches(new_items):
            uses = (await session.exec(select(Use.job_id, Use.derived_id).where(col(Use.item_id).in_(batch)))).all()
            new_jobs = new_jobs | {job_id for job_id, _ in uses if job_id and job_id not in jobs}
            made.update(derived_id for _, derived_id in uses if derived_id)
        for batch in in_batches(new_jobs):
            made.update(await session.exec(select(Item.id).where(col(Item.job_id).in_(batch))))
        new_items = await _own_among(session, made - items - start.spared.items, start.words)
        items, jobs, new_jobs = items | new_items, jobs | new_jobs, set()
    return replace(start, items=items, jobs=jobs - start.spared.jobs)


async def carry_out(session: Session, deletion: Deletion) -> None:
    stamps = {message.stamp for message in deletion.messages}
    await tombstones.add(session, stamps)
    for batch in in_batches(deletion.jobs):
        await _withdraw(session, batch, deletion)
    for condition in tombstones.stamp_conditions(Source, stamps):
        await evidence.drop(session, condition)
    for condition in tombstones.stamp_conditions(Reading, stamps):
        # A reply that stands does not repeat the message, so the jobs that read that reply have not read it.
        await session.exec(delete(Reading).where(condition))
    await drop(session, deletion.items)


async def _delete(session: Session, start: Deletion) -> None:
    await carry_out(session, await with_copies(session, start))


async def _items(session: Session, ids: Iterable[int]) -> list[Item]:
    found: list[Item] = []
    for batch in in_batches(ids):
        found += await session.exec(select(Item).where(col(Item.id).in_(batch)))
    return found


async def _own_among(session: Session, ids: Iterable[int], words: DeletedWords) -> set[int]:
    """Return the stored messages among them, and the untouched drafts that repeat the words."""
    items = await _items(session, ids)
    drafts = [(item.id, item.text) for item in items if is_untouched_draft(item)]
    repeating = await asyncio.to_thread(set, (id_ for id_, text in drafts if words.are_mostly_in(text)))
    return repeating | {item.id for item in items if item.kind == "message"}


async def _stored(session: Session, messages: Collection[Said]) -> list[Item]:
    found: list[Item] = []
    for condition in tombstones.stamp_conditions(Source, {message.stamp for message in messages}):
        found += await session.exec(select(Item).join(Source).where(condition, Item.kind == "message"))
    return found


async def _stored_words(session: Session, messages: Collection[Said]) -> DeletedWords:
    stored = await _stored(session, messages)
    is_whole = len(stored) >= len({message.stamp for message in messages})
    return await deleted_words.of_items(session, stored) if is_whole else UNKNOWN


async def _readers(session: Session, messages: Collection[Said]) -> set[int]:
    times: defaultdict[str, defaultdict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for message in sorted(messages, key=lambda message: message.ts):
        # Any message can also be the first of a thread.
        for thread in (message.thread, message.ts):
            times[message.channel_id][thread].append(message.ts)
    readers = set()
    for channel_id, threads in times.items():
        for batch in in_batches(threads):
            in_place = select(Job).where(Job.channel_id == channel_id, col(Job.thread).in_(batch), IS_READ_AGAIN)
            for job in await session.exec(in_place):
                stamps = threads[job.thread]
                first = bisect_left(stamps, job.read_from)
                if job.reply_ts in stamps or (first < len(stamps) and stamps[first] <= job.read_until):
                    readers.add(job.id)
    for condition in tombstones.stamp_conditions(Reading, (message.stamp for message in messages)):
        readers.update(await session.exec(select(Reading.job_id).where(condition)))
    return readers


async def _withdraw(session: Session, job_ids: Collection[int], deletion: Deletion) -> None:
    """Blank the jobs' timelines, cancel what they wait for, and hide the replies that repeat the deleted words."""
    these = col(Job.id).in_(job_ids)
    jobs = (await session.exec(select(Job).where(these, IS_READ_AGAIN))).all()
    at_place = and_(col(Source.channel_id) == Job.channel_id, col(Source.ts).in_([Job.ts, Job.reply_ts]))
    stored = select(Job.id, Source.ts, Item.id, Item.text).join_from(Job, Source, at_place)
    stored = stored.join(Item, col(Item.id) == Source.item_id).where(these, Item.kind == "message")
    texts = {(job_id, ts): (item_id, text) for job_id, ts, item_id, text in await session.exec(stored)}

    def reply_hashes(job: Job) -> list[int] | None:
        """Return the hashes of a reply that may still be read. One that Bob did not store cannot be checked."""
        if job.reply_stands:
            reply = set(job.reply_hashes)
        elif (job.id, job.reply_ts) in texts:
            reply = topics.content_hashes(texts[job.id, job.reply_ts][1])
        else:
            return None
        request_id, request = texts.get((job.id, job.ts), (0, ""))
        is_gone = request_id in deletion.items or (job.channel_id, job.ts) in deletion.edited
        asked = set() if is_gone else topics.hashes_of(request)
        return None if deletion.words.are_in_reply(reply, asked) else sorted(reply)

    for job, hashes in zip(jobs, await asyncio.to_thread(list, map(reply_hashes, jobs)), strict=True):
        job.withdrawn, job.reply_stands, job.reply_hashes = True, hashes is not None, hashes or []
    await session.exec(update(Step).where(col(Step.job_id).in_(job_ids)).values(detail=""))
    await session.exec(delete(PausedRun).where(col(PausedRun.job_id).in_(job_ids)))
    await scrubbing.request(session)
