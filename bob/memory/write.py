"""The write gate for new items: rights, text, forgotten messages and topics, and repeats; then the row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeGuard

from sqlalchemy import BigInteger, bindparam, false, insert
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session, add_rows
from bob.db.tables.memory import Change, Item, Outcome, Passage, Source, Use, Version
from bob.errors import Forgotten, Refused
from bob.language import intents
from bob.memory import drafts, journal, policy, tombstones
from bob.memory.drafts import Draft, Said
from bob.workspace.audience import Actor

NAME_TAKEN = "A skill of that name is there already. Edit that one, or choose another name."
_INGREDIENTS = select(Use.item_id, bindparam("derived", type_=BigInteger), false())
_DERIVE = insert(Use).from_select(
    ["item_id", "derived_id", "inherited"], _INGREDIENTS.where(col(Use.job_id) == bindparam("job"))
)
# The expression keeps the database to the index of revisions.
_IDS_AT = (
    select(Item.id)
    .where(col(Item.scope) == bindparam("scope"), col(Item.revision) == bindparam("at"))
    .order_by(col(Item.id) + 0)
)


@dataclass(frozen=True)
class Saved:
    item: Item
    outcome: Outcome


async def save(session: Session, actor: Actor, draft: Draft) -> Saved:
    [result] = await save_many(session, actor, [draft])
    if isinstance(result, Refused):
        raise result
    return result


async def save_many(session: Session, actor: Actor, batch: Sequence[Draft]) -> list[Saved | Refused]:
    """Save drafts, and return a result for each in order. A thousand take as few statements as one."""
    forgotten = await tombstones.among(session, [draft.said.stamp for draft in batch if draft.said])
    checked = [_checked(actor, draft, forgotten) for draft in batch]
    for position in await tombstones.on_forgotten_topics(
        session, [await tombstones.statement_of(session, draft) for draft in batch]
    ):
        if not isinstance(checked[position], Refused):
            checked[position] = Forgotten(tombstones.REFUSAL)
    checked = await _without_namesakes(session, checked)
    twins = await _notes_with_digests(session, [item.digest for item in checked if _is_note(item)])
    results: list[Saved | Refused] = []
    for item in checked:
        results.append(item if isinstance(item, Refused) else _matched(item, twins))
    saved = [(draft, result) for draft, result in zip(batch, results, strict=True) if isinstance(result, Saved)]
    await _store(session, actor, saved)
    return results


async def reinforce(session: Session, actor: Actor, note: Item, said: Said) -> Saved:
    """Record that someone said again, in other words, what a note already says."""
    policy.check_may_write(actor, note.scope)
    await tombstones.check(session, said)
    saved = Saved(note, "reinforced")
    await _store(session, actor, [(Draft(scope=note.scope, text=note.text, said=said), saved)])
    return saved


def _checked(actor: Actor, draft: Draft, forgotten: set[tuple[str, str]]) -> Item | Refused:
    try:
        policy.check_may_write(actor, draft.scope)
        if draft.said and draft.said.stamp in forgotten:
            raise Forgotten(tombstones.REFUSAL)
        policy.check_scope_suits(draft, draft.scope)
        item = as_item(actor, draft)
        if item.origin == "system":
            policy.check_may_guide(actor, item)
        return item
    except Refused as refusal:
        return refusal


def as_item(actor: Actor, draft: Draft) -> Item:
    """Return the row that a draft would become, with its text checked. It is not stored."""
    text = drafts.checked_text(draft.kind, draft.text, draft.origin)
    drafts.refuse_named_secret(draft.kind, text, draft.title, draft.subject)
    is_own = draft.author_name is None
    author_name = actor.name if is_own else drafts.checked_field("author", draft.author_name or "")
    subject_id, people = draft.subject_id, dict(draft.people)
    if draft.kind == "note" and author_name and intents.is_first_person(text):
        # An import knows people by name only.
        subject_id = actor.person_id or drafts.fingerprint(author_name)
        people |= {actor.person_id: author_name} if actor.person_id else {}
    return Item(
        scope=draft.scope,
        teammate_id=policy.teammate_for(actor, draft),
        kind=draft.kind,
        category=draft.category,
        status="proposed" if policy.needs_a_person(actor, draft) else draft.status,
        origin=draft.origin,
        text=text,
        digest=drafts.digest(text) if draft.kind == "note" else "",
        title=drafts.title_of(draft.kind, text, draft.title),
        subject=drafts.checked_field("subject", draft.subject),
        labels=drafts.checked_labels(draft.labels),
        ref=draft.ref and drafts.checked_field("ref", draft.ref),
        author_id=draft.author_id or actor.person_id,
        author_name=author_name,
        subject_id=subject_id,
        people=people,
        doubt=draft.doubt,
        channel_name=drafts.checked_field("channel", draft.channel_name),
        thread=drafts.checked_field("thread", draft.thread),
        position=draft.position,
        at=draft.at or clock.now(),
        expires_at=draft.expires_at,
        staff_only=policy.is_staff_only(actor, draft.scope, overheard=draft.overheard),
        replaces_id=draft.replaces_id,
        job_id=draft.job_id,
    )


def _is_note(item: Item | Refused) -> TypeGuard[Item]:
    return isinstance(item, Item) and item.kind == "note"


async def _without_namesakes(session: Session, checked: list[Item | Refused]) -> list[Item | Refused]:
    """Refuse skills whose name is taken, as a scope has one skill of a name in use."""
    new = {n: one for n, one in enumerate(checked) if isinstance(one, Item) and one.kind == "skill"}
    if not new:
        return checked
    query = select(Item.scope, Item.teammate_id, Item.title).filter_by(kind="skill", status="active")
    here = col(Item.scope).in_({one.scope for one in new.values()})
    named = col(Item.title).in_([one.title for one in new.values()])
    taken = {tuple(row) for row in await session.exec(query.where(here, named))}
    for position, skill in new.items():
        if skill.status == "active":
            if (skill.scope, skill.teammate_id, skill.title) in taken:
                checked[position] = Refused(NAME_TAKEN)
            taken.add((skill.scope, skill.teammate_id, skill.title))
    return checked


async def _notes_with_digests(session: Session, digests: Sequence[str]) -> defaultdict[str, list[Item]]:
    notes = defaultdict(list)
    if digests:
        for note in await session.exec(select(Item).where(col(Item.digest).in_(digests), Item.status != "retired")):
            notes[note.digest].append(note)
    return notes


def _matched(item: Item, twins: defaultdict[str, list[Item]]) -> Saved:
    """Record a draft that matches an existing item.

    A repeat adds support, not a row. A mere proposal adds nothing to a note that is in use.
    """
    if item.kind == "note":
        for twin in sorted(twins[item.digest], key=lambda note: note.status != "active"):
            in_same_place = (twin.scope, twin.teammate_id) == (item.scope, item.teammate_id) and _is_alike(twin, item)
            if twin.status == "proposed" and (twin.category == "rule") != (item.category == "rule"):
                continue
            if in_same_place and twin.staff_only <= item.staff_only and twin.status in ("active", item.status):
                return Saved(twin, "reinforced" if twin.status == item.status else "ignored")
        twins[item.digest].append(item)
    return Saved(item, "proposed" if item.status == "proposed" else "created")


def _is_alike(one: Item, other: Item) -> bool:
    """Return whether two items with the same words are the same fact.

    The same words are another fact in another client's channel, or about another person.
    """
    pairs = ((one.channel_name, other.channel_name), (one.subject_id, other.subject_id))
    is_same_speaker = one.author_name == other.author_name and not (one.author_id and other.author_id)
    return all(a == b or not (a and b) for a, b in pairs[: 1 if is_same_speaker else 2])


async def _store(session: Session, actor: Actor, saved: Sequence[tuple[Draft, Saved]]) -> None:
    new = [(draft, result) for draft, result in saved if result.outcome in ("created", "proposed")]
    scopes, only_chats = {draft.scope for draft, _ in new}, all(draft.kind == "message" for draft, _ in new)
    revisions = {scope: await journal.bump(session, scope, only_chats=only_chats) for scope in scopes}
    for _, result in new:
        result.item.revision = revisions[result.item.scope]
    items = [result.item for _, result in new]
    if len(scopes) == 1 and all(item.origin == "history" for item in items):
        # It comes by the thousand, and nobody changes these objects, so they can go in one statement.
        await add_rows(session, Item, [vars(item) for item in items])
        for item, id_ in zip(
            items, await session.all(_IDS_AT, scope=items[0].scope, at=items[0].revision), strict=True
        ):
            item.id = id_
    else:
        await session.insert(*(result.item for draft, result in new if not draft.staged_id))
    for draft, result in new:
        if draft.staged_id:
            result.item.id = draft.staged_id
            await session.merge(result.item)

    passages = [
        {"item_id": r.item.id, "text": drafts.passage_of(d.kind, r.item.text)} for d, r in new if not d.staged_id
    ]
    await add_rows(session, Passage, passages)
    versions = [journal.version_row(r.item, actor, r.outcome, d.said) for d, r in new if d.kind != "message"]
    await add_rows(session, Version, versions)
    sources = [
        journal.source_row(r.item, actor, d.said) | {"author_id": d.author_id or actor.person_id}
        for d, r in saved
        if d.said and r.outcome != "ignored"
    ]
    await add_rows(session, Source, sources, unless_there=True)
    entries = [
        journal.entry_row(r.outcome, actor, r.item, d.said, "already known" if r.outcome == "ignored" else "")
        for d, r in saved
        if d.kind != "message"
    ]
    await add_rows(session, Change, entries)
    await session.send(_DERIVE, *({"derived": r.item.id, "job": d.job_id} for d, r in new if d.job_id))
