"""Records what went into a job and into what it wrote, which decides who may see the result."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, bindparam, delete, exists, func, update
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from bob.db.session import Session, add_rows, in_batches
from bob.db.tables.history import ChannelHistory
from bob.db.tables.memory import Item, Use
from bob.db.tables.work import BuiltInUse, Job
from bob.db.tables.workspace import Channel
from bob.memory import journal, read
from bob.workspace import scopes
from bob.workspace.audience import Audience, Grant

_GIVEN = select(Use.item_id).where(col(Use.job_id) == bindparam("job_id"), ~col(Use.inherited)).order_by(col(Use.id))
_INGREDIENTS = select(Use.item_id).where(col(Use.derived_id).in_(read.IDS))
_WITH_VISIBILITY = read.Gated[tuple[int, int, bool]](
    lambda gate: (
        select(col(Use.job_id), col(Use.item_id), gate)
        .join(Item, col(Item.id) == Use.item_id)
        .where(col(Use.job_id).in_(read.IDS))
    ),
    with_history=True,
)


async def record(session: Session, job_id: int, given: Collection[int], inherited: Collection[int] = ()) -> None:
    """Record that these items went into a job, and with them whatever went into them."""
    known, ingredients = await session.together(
        session.all(_GIVEN, job_id=job_id), session.all(_INGREDIENTS, ids=given)
    )
    rows = [{"job_id": job_id, "item_id": id_, "inherited": False} for id_ in given if id_ not in known]
    behind = {*inherited, *ingredients} - set(known) - set(given)
    rows += [{"job_id": job_id, "item_id": id_, "inherited": True} for id_ in behind]
    await add_rows(session, Use, rows)


async def mark_not_given(session: Session, job_id: int, item_ids: Collection[int]) -> None:
    """Take items off a job's receipt. They still limit who may see the job."""
    await session.exec(
        update(Use).where(col(Use.job_id) == job_id, col(Use.item_id).in_(item_ids)).values(inherited=True)
    )


async def detach(session: Session, job_id: int, item_ids: Collection[int]) -> None:
    """Untie a job from items that it is about to change itself, which would otherwise withdraw it."""
    await session.exec(delete(Use).where(col(Use.job_id) == job_id, col(Use.item_id).in_(item_ids)))


async def visible_uses(
    session: Session, audience: Audience, job_ids: Collection[int], *, besides: Collection[int] = ()
) -> dict[int, set[int]]:
    """Return the ids that went into each job, leaving out jobs that used anything hidden from the audience."""
    if not job_ids:
        return {}
    # Scopes decide who may see a reply, whichever teammate's items it drew on.
    rows = await _WITH_VISIBILITY.all(session, audience.through(None), ids=job_ids)
    used = defaultdict(set)
    hidden = set()
    for job_id, item_id, is_visible in rows:
        used[job_id].add(item_id)
        if not (is_visible or item_id in besides):
            hidden.add(job_id)
    return {job_id: used[job_id] for job_id in job_ids if job_id not in hidden}


async def built_in_skills(session: Session, job_id: int) -> list[str]:
    return sorted(await session.exec(select(BuiltInUse.name).where(BuiltInUse.job_id == job_id)))


async def given_to(session: Session, audience: Audience, job_id: int) -> list[Item]:
    given = await session.all(_GIVEN, job_id=job_id)
    return await read.read(session, audience.through(None), list(given))


async def retired_since(session: Session, audience: Audience, job_id: int) -> list[Item]:
    """Return what the job was given that is no longer in use."""
    given = await session.all(_GIVEN, job_id=job_id)
    found = await read.read(session, audience.through(None), list(given), ("retired", "proposed"))
    return [item for item in found if item.kind != "message"]


async def deleted_counts(session: Session, jobs: Collection[Job]) -> dict[int, int]:
    """Return, by job, how many of the notes that its reply used are gone. All who saw the reply saw that count."""
    its_notes = (col(Use.job_id).in_([job.id for job in jobs]), ~col(Use.inherited), Item.kind == "note")
    query = select(Use.job_id, func.count()).join(Item, col(Item.id) == Use.item_id).where(*its_notes)
    left = dict((await session.exec(query.group_by(col(Use.job_id)))).all())
    return {job.id: max(job.used_notes - left.get(job.id, 0), 0) for job in jobs}


_RUN = 4


def is_guidance(item: Item) -> bool:
    return item.kind == "skill" or item.origin == "system" or item.category in ("rule", "lesson")


def repeats_words_of(text: str, *sources: Item) -> bool:
    """Return whether the text shares a run of words with one of them.

    Skills share too many phrases for that to count.
    """
    words, runs = _words(text), dict[int, set[tuple[str, ...]]]()
    for original in (_words(source.text) for source in sources if source.kind != "skill"):
        length = min(_RUN, len(original))
        if length not in runs:
            runs[length] = _runs(words, length)
        if length and not _runs(original, length).isdisjoint(runs[length]):
            return True
    return False


async def ingredients(session: Session, item: Item) -> list[Item]:
    used = select(Use.item_id).where(Use.derived_id == item.id)
    return list(await session.exec(select(Item).where(col(Item.id).in_(used))))


async def behind_job(session: Session, job_id: int) -> list[Item]:
    used = select(Use.item_id).where(Use.job_id == job_id)
    return list(await session.exec(select(Item).where(col(Item.id).in_(used))))


async def posted_in_public(session: Session, items: Sequence[Item]) -> dict[int, str]:
    """Return the channel of each message or written file that any member can read in Slack, by the item's id."""
    posted = {item.id: scopes.owner_of(item.scope) for item in items if await _was_posted(session, item)}
    public = select(Channel.id).where(col(Channel.id).in_(set(posted.values())), Channel.kind == "public")
    public_ids = set(await session.exec(public))
    return {item_id: channel_id for item_id, channel_id in posted.items() if channel_id in public_ids}


async def _was_posted(session: Session, item: Item) -> bool:
    if item.status != "active" or scopes.kind_of(item.scope) != "channel":
        return False
    if item.kind == "file" and item.version == 1 and item.job_id:
        job = await session.get(Job, item.job_id)
        return bool(job and not job.is_private and item.scope == scopes.channel(job.channel_id))
    return item.kind == "message"


async def tie_to_channels(session: Session, derived: Item, posted: Mapping[int, str]) -> None:
    """Make an item hang on these public channels, in place of what was posted in them, so that all members see it."""
    for batch in in_batches(posted):
        await session.exec(delete(Use).where(col(Use.derived_id) == derived.id, col(Use.item_id).in_(batch)))
    for channel_id in set(posted.values()):
        stand_in = await get_stand_in(session, scopes.WORKSPACE, public_channel=channel_id)
        row = {"item_id": stand_in.id, "derived_id": derived.id, "inherited": True}
        await add_rows(session, Use, [row], unless_there=True)


def may_show(items: Sequence[Item], scope: str, *, released: bool = False) -> bool:
    """Return whether the readers of a scope may see all of these."""
    if scopes.kind_of(scope) == "private":
        return True
    if scopes.kind_of(scope) == "channel" and released:
        readers = Audience((Grant(scope, "released"),))
    else:
        readers = Audience.of_scopes([scope, scopes.WORKSPACE])
    return all(map(readers.has_grant_for, items))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _runs(words: list[str], length: int) -> set[tuple[str, ...]]:
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


STAND_IN_COLUMNS: dict[str, Any] = {"kind": "message", "origin": "system", "status": "retired", "text": ""}


async def get_stand_in(
    session: Session, scope: str, *, staff_only: bool = False, in_channels: bool = False, public_channel: str = ""
) -> Item:
    """Return an item whose users are visible only to those who may see that place.

    A public channel has one of its own in the workspace, which `follow_turned_private` moves into the channel.
    """
    place = {"scope": scope, "staff_only": staff_only, "in_channels": in_channels, "thread": public_channel}
    values: dict[str, Any] = STAND_IN_COLUMNS | place
    if not (stand_in := (await session.exec(select(Item).filter_by(**values).limit(1))).first()):
        await journal.bump(session, scope)
        session.add(stand_in := Item(**values))
        await session.flush()
    return stand_in


_OF_PUBLIC_CHANNELS = select(Item).filter_by(**STAND_IN_COLUMNS, scope=scopes.WORKSPACE).where(col(Item.thread) != "")


_derived = aliased(Item)
# A file that Bob wrote is in use at once, so only a change or a lock shows that someone has made it theirs.
_BY_KEPT_WORK = exists().where(
    col(_derived.id) == Use.derived_id,
    col(_derived.kind) != "message",
    col(_derived.status) != "proposed",
    (col(_derived.kind) != "file") | (col(_derived.version) > 1) | col(_derived.locked),
)


async def public_channels_read(session: Session) -> set[str]:
    return {stand_in.thread for stand_in in await session.exec(_OF_PUBLIC_CHANNELS)}


async def follow_turned_private(session: Session, channel_id: str) -> None:
    """Keep all that Bob made of a channel's messages to the members who are in it. What a person kept is theirs."""
    for stand_in in (await session.exec(_OF_PUBLIC_CHANNELS.filter_by(thread=channel_id))).all():
        await add_stand_ins(session, [stand_in.id], _BY_KEPT_WORK)
        scope = scopes.channel(channel_id)
        stand_in.sqlmodel_update({"revision": await journal.bump(session, scope), "scope": scope, "staff_only": True})


async def untie_from_history(session: Session, item_ids: Collection[int]) -> None:
    """Make the notes, skills and files that drew on these messages hang on the channel in place of its history.

    History that is switched off is hidden from everyone, and they would be too.
    """
    query = (
        select(Use, ChannelHistory, Item.staff_only, _derived.scope)
        .join_from(Use, Item, col(Item.id) == Use.item_id)
        .join(ChannelHistory, col(ChannelHistory.scope) == Item.scope)
        .join(_derived, col(_derived.id) == Use.derived_id)
        .where(_derived.kind != "message")
    )
    for batch in in_batches(item_ids):
        for use, record, staff_only, scope in (await session.exec(query.where(col(Use.item_id).in_(batch)))).all():
            if record.is_open and scope != scopes.channel(record.channel_id):
                stand_in = await get_stand_in(session, scopes.WORKSPACE, public_channel=record.channel_id)
            else:
                stand_in = await get_stand_in(session, scopes.channel(record.channel_id), staff_only=staff_only)
            use.item_id = stand_in.id
    await session.flush_changes()


async def add_stand_ins(session: Session, item_ids: Collection[int], users: ColumnElement[bool]) -> None:
    """Make those uses of the items that meet the condition point to stand-ins."""
    place = (col(Item.scope), col(Item.staff_only), col(Item.in_channels))
    is_used = exists().where(col(Use.item_id) == Item.id, users)
    for batch in in_batches(item_ids):
        alike = defaultdict(list)
        for item_id, *where in await session.exec(select(Item.id, *place).where(col(Item.id).in_(batch), is_used)):
            alike[tuple(where)].append(item_id)
        for (scope, staff_only, in_channels), ids in alike.items():
            stand_in = await get_stand_in(
                session, str(scope), staff_only=bool(staff_only), in_channels=bool(in_channels)
            )
            repointing = update(Use).where(col(Use.item_id).in_(ids), users).values(item_id=stand_in.id)
            await session.exec(repointing.execution_options(synchronize_session=False))
