"""Finds every place that holds a topic's words, by reading all that an audience may see. No index is trusted."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, LargeBinary, String, and_, cast, delete, false, func, or_, select, true
from sqlmodel import col

from bob.db.session import Session, in_batches
from bob.db.tables.memory import IS_PRESENT, Blob, EarlierFile, Item, Link, Passage, Source, Use, Version
from bob.db.tables.tools import PausedRun, Schedule
from bob.db.tables.work import Job, Step
from bob.db.tables.workspace import Channel
from bob.decoding import decode
from bob.language import topics
from bob.language.topics import Topic
from bob.memory import deleted_words, history, journal, policy, provenance, read
from bob.memory.deleted_words import DeletedWords
from bob.memory.drafts import Said
from bob.work import scrubbing
from bob.workspace import scopes
from bob.workspace.audience import Actor, Audience

_ROWS_AT_ONCE = 2000
_LARGE_AT_ONCE = 10
_CHANNELS_AT_ONCE = 25
_MOST_SENTENCES = 50
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[nrt]")


async def items_with(session: Session, audience: Audience, topic: Topic) -> dict[int, int]:
    """Return their versions by id, whatever their kind and status. System notes cannot be deleted, and are left out."""
    seen = and_(read.visible(audience), col(Item.origin) != "system")
    item = select(col(Item.id), col(Item.version)).where(seen)
    # The database joins them in a fraction of the time.
    names = col(Item.title) + " " + col(Item.subject) + " " + func.coalesce(Item.ref, "")
    whole = col(Item.text) + " " + names + " " + cast(Item.labels, String)
    passages = (
        item.add_columns(col(Passage.text))
        .join_from(Item, Passage, IS_PRESENT)
        .where(col(Item.kind).in_(("file", "skill")))
    )
    blobs = item.add_columns(col(Blob.path)).join_from(Item, Blob)
    # A file's words are in its passages. A skill's other files have none.
    contents = item.add_columns(col(Blob.content)).join_from(Item, Blob).where(col(Item.kind) == "skill")
    quotes = item.add_columns(col(Source.quote)).join_from(Item, Source).where(col(Source.quote) != "")
    found = await _scan(session, topic.is_in, item.add_columns(whole).where(_may_have(session, topic, whole)))
    found += await _scan(session, topic.is_in, quotes)
    found += await _scan(session, topic.is_in, passages, _LARGE_AT_ONCE) + await _scan(session, topic.is_in, blobs)
    said = select(col(Item.id), col(Item.version), col(Item.text))
    said = said.where(_may_have(session, topic, col(Item.text)), col(Item.origin) == "history")
    for grants in in_batches(await history.grants(session, audience), _CHANNELS_AT_ONCE):
        found += await _scan(session, topic.is_in, said.where(read.visible(Audience(tuple(grants)))))
    return dict(found + await _scan(session, topic.is_in, contents, _LARGE_AT_ONCE))


def _may_have(session: Session, topic: Topic, text: Any) -> ColumnElement[bool]:
    """Return a condition by which the database passes over most rows. It knows no accents, so it judges only ASCII."""
    if session.backend == "sqlite":
        size, folded = func.length(cast(text, LargeBinary)), text
    else:
        size, folded = func.octet_length(text), func.lower(text.collate("C"), type_=String)
    has_words = and_(*(folded.contains(start, autoescape=True) for start in topic.beginnings))
    return or_(has_words, size != func.length(text), text.contains("\\", autoescape=True))


def old_versions(audience: Audience) -> Any:
    """Select the id, number and text of old versions. Outsiders get none of a channel's, which may be unreleased."""
    in_full = col(Item.scope).in_([grant.scope for grant in audience.grants if grant.only is None])
    query = select(col(Version.item_id), col(Version.number), col(Version.text)).join_from(Version, Item)
    return query.where(col(Version.number) != Item.version, in_full, read.visible(audience))


async def versions_with(session: Session, audience: Audience, topic: Topic) -> list[tuple[int, int]]:
    versions = old_versions(audience)
    files = versions.with_only_columns(col(Version.item_id), col(Version.number), col(EarlierFile.text))
    found = await _scan(session, topic.is_in, files.join_from(Version, EarlierFile), 1)
    return sorted({*found, *await _scan(session, topic.is_in, versions)})


async def out_of_index(session: Session, audience: Audience, limit: int) -> list[tuple[bool, int, int, str]]:
    """Return the newest texts that search lacks: whether each is an old version, its item, version and text."""
    unused = select(col(Item.id), col(Item.version), col(Item.text)).where(read.visible(audience))
    unused = unused.where(col(Item.status) != "active", col(Item.origin) != "system").order_by(col(Item.id).desc())
    earlier = old_versions(audience).order_by(col(Version.id).desc())
    connection = await session.connection()
    return [
        (query is earlier, id_, version, text)
        for query in (unused, earlier)
        for id_, version, text in await connection.execute(query.limit(limit))
    ]


async def old_texts(session: Session, audience: Audience, ids: Collection[int]) -> dict[tuple[int, int], str]:
    """Return the earlier versions of these items, by the item's id and the version's number."""
    found: dict[tuple[int, int], str] = {}
    for batch in in_batches(ids):
        rows = await session.exec(old_versions(audience).where(col(Version.item_id).in_(batch)))
        found |= {(id_, number): text for id_, number, text in rows}
    return found


async def jobs_with(session: Session, audience: Audience, topic: Topic) -> list[int]:
    """Return the ids of the jobs whose timeline or paused state has the topic."""
    job = select(col(Job.id), col(Job.conversation_id)).where(_jobs_of(audience))
    steps = job.add_columns(col(Step.detail)).join_from(Job, Step).where(col(Step.detail) != "")
    paused = job.add_columns(col(PausedRun.saved)).join_from(Job, PausedRun)
    found = await _scan(session, topic.is_in, steps) + await _scan(session, topic.is_in, paused, _LARGE_AT_ONCE)
    return [job.id for job in await jobs(session, audience, {id_ for id_, _ in found})]


async def jobs(session: Session, audience: Audience, ids: Collection[int]) -> list[Job]:
    found: list[Job] = []
    for batch in in_batches(sorted(ids)):
        open_ones = await provenance.visible_uses(session, audience, batch)
        query = select(Job).where(col(Job.id).in_(open_ones), _jobs_of(audience))
        found += (await session.exec(query)).scalars()  # type: ignore[call-overload]
    return found


async def schedules_with(session: Session, actor: Actor, audience: Audience, topic: Topic) -> list[int]:
    query = select(col(Schedule.id), col(Schedule.owner_id), col(Schedule.text)).where(schedules_of(actor, audience))
    return [id_ for id_, _ in await _scan(session, topic.is_in, query)]


def schedules_of(actor: Actor, audience: Audience) -> ColumnElement[bool]:
    """Return the condition for a person's own schedules and, for an admin, those that post to these channels."""
    channel_ids = _owners(audience, "channel") if actor.is_admin or actor.kind == "operator" else []
    return col(Schedule.owner_id).in_(_owners(audience, "private")) | col(Schedule.channel_id).in_(channel_ids)


async def drop_version(session: Session, actor: Actor, item: Item, number: int) -> None:
    """Delete an old version. The caller forgets the messages that `said_in_versions` gave for it."""
    policy.check_may_delete(actor, item.scope)
    policy.check_unlocked(item)
    await session.exec(delete(Version).where(col(Version.item_id) == item.id, col(Version.number) == number))
    await session.exec(delete(Source).where(col(Source.item_id) == item.id, col(Source.version) == number))
    journal.log(session, "deleted", actor, item, reason="an earlier version")
    await scrubbing.request(session)


async def said_in_versions(session: Session, versions: Collection[tuple[int, int]]) -> list[Said]:
    found: list[Said] = []
    for batch in in_batches({item_id for item_id, _ in versions}):
        rows = (await session.exec(select(Source).where(col(Source.item_id).in_(batch)))).scalars()  # type: ignore[call-overload]
        found += (Said(one.channel_id, one.ts, one.thread) for one in rows if (one.item_id, one.version) in versions)
    return found


async def kept_work_from(session: Session, audience: Audience, items: Sequence[Item]) -> dict[int, int]:
    """Return the notes, skills and files that were made from one of these items and repeat it, each with that item."""
    by_id, found = {item.id: item for item in items}, dict[int, int]()
    made, connection = defaultdict(set), await session.connection()
    for batch in in_batches(by_id):
        derived = select(col(Use.item_id), col(Item.id)).join(Item, col(Item.id) == Use.derived_id)
        for source_id, id_ in await connection.execute(derived.where(col(Use.item_id).in_(batch), _is_kept(audience))):
            made[source_id].add(id_)
        merged = select(col(Link.from_id), col(Link.to_id)).join(Item, col(Item.id) == Link.from_id)
        merged = merged.where(col(Link.to_id).in_(batch), col(Link.relation) == "repeats", _is_kept(audience))
        found |= dict((await connection.execute(merged)).all())
    for source_id, ids in made.items():
        words = await deleted_words.of_items(session, [by_id[source_id]])
        for batch in in_batches(ids - found.keys()):
            repeating = await _kept_work(session, col(Item.id).in_(batch), words.are_mostly_in)
            found |= dict.fromkeys(repeating, source_id)
    return {id_: source_id for id_, source_id in found.items() if id_ not in by_id}


async def kept_work_with(session: Session, audience: Audience, item: Item) -> set[int]:
    """Return the other notes, skills and files that have a whole sentence of this note, or are copies of this item."""
    others = _is_kept(audience) & (col(Item.id) != item.id)
    if item.kind != "note":
        is_copy = col(Item.digest) == item.digest if item.digest else col(Item.text) == item.text
        copies = select(col(Item.id)).where(others, col(Item.kind) == item.kind, is_copy)
        return set((await (await session.connection()).execute(copies)).scalars())
    # The database passes over most rows, by the longest words of each sentence. It knows no accents.
    plain = [
        sorted(topics.content_prefixes(" ".join(filter(str.isascii, one.split()))), key=len)[-3:]
        for one in deleted_words.sentences(item.text)
        if topics.content_hashes(one)
    ]

    def may_hold(text: Any) -> ColumnElement[bool]:
        each = (and_(true(), *(text.icontains(word, autoescape=True) for word in words)) for words in plain)
        return or_(false(), *each) if len(plain) <= _MOST_SENTENCES else true()

    words = await asyncio.to_thread(DeletedWords.of, [item.text])
    return await _kept_work(session, others, words.are_in, may_hold)


def _is_kept(audience: Audience) -> ColumnElement[bool]:
    return and_(read.visible(audience), col(Item.kind) != "message", col(Item.origin) != "system")


async def _kept_work(
    session: Session,
    which: ColumnElement[bool],
    matches: Callable[[str], bool],
    may_hold: Callable[[Any], ColumnElement[bool]] = lambda _: true(),
) -> set[int]:
    item = select(col(Item.id), col(Item.version)).where(which)
    texts = item.add_columns(col(Item.text)).where(col(Item.kind) != "file", may_hold(col(Item.text)))
    passages = item.add_columns(col(Passage.text)).join_from(Item, Passage, IS_PRESENT).where(col(Item.kind) == "file")
    contents = item.add_columns(col(Blob.content)).join_from(Item, Blob).where(col(Item.kind) == "skill")
    found = await _scan(session, matches, texts) + await _scan(session, matches, contents, _LARGE_AT_ONCE)
    found += await _scan(session, matches, passages.where(may_hold(col(Passage.text))), _LARGE_AT_ONCE)
    return {id_ for id_, _ in found}


def as_text(value: Any) -> str:
    """Return a value as searchable text.

    Labels and paused state are JSON, where an escape would hide a word or run into it.
    """
    text = decode(value, errors="replace").text if isinstance(value, bytes) else str(value or "")
    return f"{text} {_ESCAPE.sub(_unescaped, text)}" if "\\" in text else text


def _unescaped(escape: re.Match[str]) -> str:
    return str(json.loads(f'"{escape[0]}"'))


def _owners(audience: Audience, kind: str, only: str | None = None) -> list[str]:
    return [scopes.owner_of(g.scope) for g in audience.grants if scopes.kind_of(g.scope) == kind and g.only == only]


def _jobs_of(audience: Audience) -> ColumnElement[bool]:
    in_dm = col(Job.channel_id).in_(select(col(Channel.id)).where(col(Channel.kind) == "dm"))
    return or_(
        false(),
        and_(col(Job.person_id).in_(_owners(audience, "private")), col(Job.is_private) | in_dm),
        and_(col(Job.channel_id).in_(_owners(audience, "channel")), ~col(Job.is_private)),
        and_(
            col(Job.channel_id).in_(_owners(audience, "channel", "released")),
            ~col(Job.is_private),
            ~col(Job.staff_only),
        ),
    )


async def _scan(
    session: Session, matches: Callable[[str], bool], query: Any, at_once: int = _ROWS_AT_ONCE
) -> list[tuple[Any, Any]]:
    """Return the first two columns of each row whose third matches."""

    def matching(rows: Sequence[Any]) -> list[tuple[Any, Any]]:
        return [(first, second) for first, second, text in rows if matches(as_text(text))]

    found = []
    connection, key = await session.connection(), query.selected_columns[0]
    for batch in in_batches((await connection.execute(query.with_only_columns(key).distinct())).scalars(), at_once):
        found += await asyncio.to_thread(matching, (await connection.execute(query.where(key.in_(batch)))).all())
    return found
