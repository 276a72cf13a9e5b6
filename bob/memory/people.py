"""Who a note is about, by Slack id, so that a rename or a namesake does not change it."""

import re
from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import ColumnElement, String, cast, or_, update
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.history import ChannelHistory
from bob.db.tables.memory import Item, Scope, Version
from bob.db.tables.workspace import Person
from bob.memory import journal
from bob.memory.drafts import Draft

# No index serves a search for a name, and channel history, which names nobody, can be most of the table.
_OUTSIDE_HISTORY = select(Item).where(
    col(Item.scope).in_(select(Scope.key).where(col(Scope.key).not_in(select(ChannelHistory.scope))))
)
FORMERLY = " (formerly "
_MOST_NAMES = 20
_CAPITALISED = re.compile(r"\b[^\W\d_a-z][^\W\d_]++")


async def named_in(session: Session, draft: Draft, known_ids: Collection[str]) -> Draft:
    """Return the draft with the colleagues whom its text names. Of namesakes, only those in `known_ids` count."""
    words = list(dict.fromkeys(_CAPITALISED.findall(draft.text)))[:_MOST_NAMES]
    starts = [(col(Person.name) + " ").startswith(f"{word} ") for word in words]
    query = select(Person.id, Person.name).where(or_(col(Person.id).in_(known_ids), *starts), ~col(Person.is_bot))
    candidates = [(id_, name) for id_, name in await session.exec(query) if name]
    people = {id_: name for id_, name in candidates if id_ == draft.subject_id}
    for word in words:
        alike = [(id_, name) for id_, name in candidates if name.split()[0] == word]
        alike = [one for one in alike if one[1] in draft.text] or alike
        alike = [one for one in alike if one[0] in known_ids] or alike
        people |= dict(alike if len(alike) == 1 else ())
    return replace(draft, people=people)


def worth_naming(note: Item) -> list[str]:
    """Return the names that the note's text does not give away: whom its "I" means, and who was renamed."""
    return [name for id_, name in note.people.items() if id_ == note.subject_id or FORMERLY in name]


async def follow_rename(session: Session, person: Person) -> None:
    """Put a person's present name beside what they said and what is about them. No note's text changes."""
    is_theirs = (col(Item.author_id) == person.id) & col(Item.origin).in_(("taught", "picked_up"))
    notes = (await session.exec(_OUTSIDE_HISTORY.where(_names(person.id)))).all()
    scopes = {*await session.exec(select(Item.scope).where(is_theirs).distinct()), *(note.scope for note in notes)}
    revisions = {scope: await journal.bump(session, scope, removes=True) for scope in scopes}
    for note in notes:
        written = note.people[person.id].rpartition(FORMERLY)[2].removesuffix(")")
        name = person.name if written == person.name else f"{person.name}{FORMERLY}{written})"
        note.people, note.revision = note.people | {person.id: name}, revisions[note.scope]
    for scope, revision in revisions.items():
        in_scope = update(Item).where(is_theirs, col(Item.scope) == scope)
        await session.exec(in_scope.values(author_name=person.name, revision=revision))
    in_own_name = select(Item.id).where(col(Item.id) == Version.item_id, col(Item.origin).in_(("taught", "picked_up")))
    versions = update(Version).where(col(Version.author_id) == person.id, in_own_name.exists())
    await session.exec(versions.values(author_name=person.name))


async def remove_from_notes(session: Session, person_id: str) -> None:
    """Remove an erased person's id and name from the notes that stay."""
    naming = _OUTSIDE_HISTORY.where(_names(person_id) | (col(Item.subject_id) == person_id))
    for note in (await session.exec(naming)).all():
        note.people = {id_: name for id_, name in note.people.items() if id_ != person_id}
        # Left empty, two people's "I am a first aider" would be one note twice.
        note.subject_id = str(note.id) if note.subject_id == person_id else note.subject_id
        note.revision = await journal.bump(session, note.scope, removes=True)


def _names(person_id: str) -> ColumnElement[bool]:
    return cast(Item.people, String).contains(f'"{person_id}":', autoescape=True)
