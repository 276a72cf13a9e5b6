"""All that is stored about and from one person. Tables are found by their columns, so a new one needs no code here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Column, ColumnElement, LargeBinary, Table, delete, exists, func, text, update
from sqlalchemy.orm import aliased
from sqlmodel import SQLModel, col, select

from bob.db.session import Session, in_batches
from bob.db.tables.memory import IS_CHAT, IS_PRESENT, Change, Item, Passage, Source, Use, Version
from bob.db.tables.plans import Plan
from bob.db.tables.work import Conversation, Job, Step, Work
from bob.db.tables.workspace import Channel, Person
from bob.memory import delete as deleting
from bob.memory import journal, people, provenance, read, tombstones, topic_search
from bob.memory.drafts import Said
from bob.work import scrubbing
from bob.workspace import scopes
from bob.workspace.activity import Event
from bob.workspace.audience import Audience

Record = dict[str, Any]

OWNING = ("person_id", "owner_id")
"""A row with one of these columns is the person's, and goes."""
_NAMING = re.compile(r"author_id|actor_id|starter_id|\w+_by")
"""A row with one of these is shared, and loses the name."""
# Who is in a channel is Slack's fact. Without a guest's row, the channel would count as free of guests.
# And without the record of his offers and of "Never ask me", Bob would message the person again.
_STAYS = ("membership", "offer", "unasked")
# Tokens that were spent still count against the budget.
_LOSES_NAME = ("usage",)
_CREDENTIAL = re.compile("hash|digest|secret|token$")
# A rule that was edited or turned off waits too, but it is the team's.
_IS_PROPOSAL = (col(Item.status) == "proposed") & (col(Item.category) != "rule")
# The expression keeps SQLite to the index of authors.
_IS_MESSAGE = col(Item.kind).concat("") == "message"


@dataclass(frozen=True)
class Holdings:
    stored_chats: int
    jobs: int
    history: int
    """How many of their messages in channels are stored."""


async def holdings(session: Session, person_id: str) -> Holdings:
    chats = select(func.count()).where(_is_personal(person_id), text(IS_CHAT), Item.origin != "system")
    said = select(func.count()).where(Item.author_id == person_id, Item.origin == "history")
    jobs = select(func.count()).where(Job.person_id == person_id)
    return Holdings(*[(await session.exec(count)).one() for count in (chats, jobs, said)])


async def private_items(session: Session, audience: Audience, person_id: str) -> Sequence[Item]:
    """Return the notes, skills, files and proposals that always go when this person is erased."""
    query = select(Item).where(_is_personal(person_id), Item.kind != "message", read.visible(audience))
    return (await session.exec(query.order_by(col(Item.id)))).all()


async def shared_items(session: Session, audience: Audience, person_id: str) -> Sequence[Item]:
    """Return what they alone wrote for others. A colleague's note that they only edited is not among it."""
    has_other_author = exists().where(
        col(Version.item_id) == Item.id, col(Version.author_id).is_distinct_from(person_id)
    )
    is_theirs = (col(Item.author_id) == person_id) & (col(Item.origin) != "system") & ~has_other_author
    query = select(Item).where(is_theirs, ~_is_personal(person_id), read.visible(audience))
    return (await session.exec(query.order_by(col(Item.id)))).all()


async def shared_versions(session: Session, audience: Audience, person_id: str) -> list[tuple[int, int]]:
    query = topic_search.old_versions(audience).where(Version.author_id == person_id, ~_is_personal(person_id))
    return [(id_, number) for id_, number, _ in await session.exec(query.order_by(col(Version.id)))]


def _is_personal(person_id: str) -> ColumnElement[bool]:
    private, ingredient = scopes.private(person_id), aliased(Item)
    # Wherever it is kept, nobody else can see what was made from such an item.
    is_made_from_private = exists().where(
        col(Use.derived_id) == Item.id,
        col(Use.item_id) == ingredient.id,
        col(ingredient.scope) == private,
        ~col(ingredient.in_channels),
    )
    is_own_copy = (col(Item.kind) == "message") | _IS_PROPOSAL
    is_theirs = (col(Item.author_id) == person_id) & col(Item.author_id).is_not(None)
    return (col(Item.scope) == private) | (is_theirs & (is_own_copy | is_made_from_private))


async def message_ids(session: Session, person_id: str) -> Sequence[int]:
    """Return the ids of their stored messages, of which channel history can hold very many."""
    return (await session.exec(select(Item.id).where(Item.author_id == person_id, _IS_MESSAGE))).all()


async def erase_messages(session: Session, item_ids: Sequence[int]) -> None:
    """Do that part of `erase` ahead of it."""
    items = (await session.exec(select(Item).where(col(Item.id).in_(item_ids)))).all()
    await deleting.carry_out(session, await deleting.of_items(session, items))


async def erase(session: Session, person: Person) -> None:
    """Delete what is the person's alone, and take their name off the rest."""
    private = scopes.private(person.id)
    items = (await session.exec(select(Item).where(_is_personal(person.id)))).all()
    jobs = (await session.exec(select(Job).where(Job.person_id == person.id))).all()
    theirs = await deleting.of_items(session, items)
    requests = [Said(job.channel_id, job.ts, job.thread) for job in jobs]
    await deleting.carry_out(
        session, await deleting.with_copies(session, replace(theirs, messages=[*theirs.messages, *requests]))
    )
    await session.exec(delete(Plan).filter_by(erases=person.id))
    await _take_name_off(session, person)
    await people.remove_from_notes(session, person.id)

    in_dm = col(Conversation.channel_id).in_(select(Channel.id).where(Channel.kind == "dm"))
    await session.exec(delete(Conversation).where(col(Conversation.starter_id) == person.id, in_dm))
    await session.exec(update(Work).filter_by(asker=person.id).values(asker=""))
    for table in reversed(SQLModel.metadata.sorted_tables):
        if "scope" in table.c:
            await session.exec(delete(table).where(table.c.scope == private))
    for table, column in _columns():
        is_owned = column.name in OWNING and table.name not in _LOSES_NAME
        blank = update(table).values({column.name: None if column.nullable else ""})
        statement = (delete(table) if is_owned else blank).where(column == person.id)
        if table.name == "activity":
            # The record of a reveal is kept for the channel's members, whose note it was.
            statement = statement.where(table.c.event != Event.NOTE_REVEALED.value)
        await session.exec(statement)
    tombstones.add_topic(session, [private], ())
    await scrubbing.request(session)


async def _take_name_off(session: Session, person: Person) -> None:
    def names_them(table: type[Item | Version]) -> ColumnElement[bool]:
        # An import knows people by name only.
        by_name = (
            col(table.author_id).is_(None) & (col(table.author_name) == person.name) & (col(table.author_name) != "")
        )
        return (col(table.author_id) == person.id) | by_name

    for scope in (await session.exec(select(Item.scope).where(names_them(Item)).distinct())).all():
        revision = await journal.bump(session, scope, removes=True)
        in_scope = update(Item).where(names_them(Item), col(Item.scope) == scope)
        await session.exec(in_scope.values(author_id=None, author_name="", revision=revision))
    await session.exec(update(Version).where(names_them(Version)).values(author_id=None, author_name=""))
    # A link to their message would name them as well.
    theirs = delete(Source).where(col(Source.author_id) == person.id)
    stamps = await session.exec(theirs.returning(col(Source.channel_id), col(Source.ts)))
    await tombstones.add(session, {(channel_id, ts) for channel_id, ts in stamps if person.id not in channel_id})
    await tombstones.drop_commands_of(session, person.id)
    unlinked = {"channel_id": "", "thread": "", "ts": "", "conversation_id": None}
    await session.exec(update(Change).where(col(Change.actor_id) == person.id).values(unlinked))


async def records(session: Session, audience: Audience, person: Person) -> dict[str, list[Record]]:
    """Return a person's data by section, without what sits in channels that they have left."""
    seen = read.visible(audience)
    is_theirs = (col(Item.scope) == scopes.private(person.id)) | (col(Item.author_id) == person.id)
    name = person.name or person.id
    is_about = col(Item.subject).in_((person.id, name)) | col(Item.text).icontains(name, autoescape=True)
    is_listed = (col(Item.origin) != "system") & (is_theirs | (is_about & (col(Item.kind) == "note")))
    passages = select(Passage.item_id, Passage.page, Passage.text).join(Item, IS_PRESENT)
    passages = passages.where(seen, is_theirs, Item.kind == "file")
    whole = [grant.scope for grant in audience.grants if not grant.only]
    queries = {
        "profile": Person.metadata.tables["person"].select().where(col(Person.id) == person.id),
        "items": Item.metadata.tables["item"].select().where(seen, is_listed).order_by(col(Item.id)),
        "channel history": select(Item.channel_name, Item.at, Item.text)
        .where(Item.author_id == person.id, Item.origin == "history", read.visible(audience, with_history=True))
        .order_by(col(Item.at)),
        "earlier versions": topic_search.old_versions(audience).where(
            is_theirs | (col(Version.author_id) == person.id)
        ),
        "evidence": select(Source.item_id, Source.quote)
        .join(Item, col(Item.id) == Source.item_id)
        .where(seen, Source.author_id == person.id, Source.quote != ""),
        "file passages": passages.order_by(col(Passage.id)),
        "learning log": Change.metadata.tables["change"]
        .select()
        .where(col(Change.actor_id) == person.id, col(Change.scope).in_(whole)),
    }
    queries |= {
        table.name: table.select().where(column == person.id)
        for table, column in _columns(stays_too=True)
        if column.name in OWNING
    }
    found = {section: await _records(session, query) for section, query in queries.items()}
    found["timelines"] = []
    for batch in in_batches(job["id"] for job in found["job"]):
        open_jobs = col(Step.job_id).in_(await provenance.visible_uses(session, audience, batch))
        found["timelines"] += await _records(
            session, Step.metadata.tables["step"].select().where(open_jobs).order_by(col(Step.id))
        )
    return found


def _columns(*, stays_too: bool = False) -> Iterator[tuple[Table, Column[Any]]]:
    for table in reversed(SQLModel.metadata.sorted_tables):
        if stays_too or table.name not in _STAYS:
            yield from ((table, one) for one in table.c if one.name in OWNING or _NAMING.fullmatch(one.name))


async def _records(session: Session, query: Any) -> list[Record]:
    names = [
        one.name
        for one in query.selected_columns
        if not (_CREDENTIAL.search(one.name) or isinstance(one.type, LargeBinary))
    ]
    rows = await (await session.connection()).execute(query)
    return [{name: row[name] for name in names} for row in rows.mappings()]
