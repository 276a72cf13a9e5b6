"""The write gate for items that exist. Each takes an item that the read gate gave out in the same transaction."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, exists, update
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session, add_rows
from bob.db.tables.history import ChannelHistory
from bob.db.tables.memory import Change, Item, Link, Outcome, Passage, Scope, Source, Use, Version, Vote
from bob.db.tables.plans import ForgottenTopic
from bob.db.tables.workspace import Channel
from bob.errors import EditConflict, NotAllowed, Refused
from bob.memory import delete as deleting
from bob.memory import deleted_words, disputes, drafts, evidence, journal, policy, provenance, tombstones, write
from bob.memory.deleted_words import DeletedWords
from bob.memory.drafts import Said
from bob.ports import ts_of
from bob.work import scrubbing
from bob.workspace import scopes
from bob.workspace.audience import Actor

VERSIONS_KEPT = 50

_derived = aliased(Item)


async def edit(
    session: Session, actor: Actor, item: Item, text: str, *, version: int, reason: Outcome = "edited"
) -> None:
    """Change the text that a person saw as `version`, and delete the stored copies of the old wording."""
    if item.kind == "file":
        raise Refused("A file can't be edited here. Save it again to change it.")
    _check(actor, item)
    if drafts.checked_text(item.kind, text, item.origin) == item.text:
        return
    if version != item.version:
        raise EditConflict(f"{item.author_name or 'Someone'} changed this while you were editing. Open it again.")
    old_sources, old_text = await deleting.said_of(session, [item.id]), item.text
    await replace_text(session, actor, item, text, reason=reason)
    await evidence.drop(session, col(Source.item_id) == item.id)
    if forgotten := [said for said in old_sources if not said.is_import]:
        await deleting.forget_messages(session, forgotten, await _reworded(old_text, item.text))


async def replace_text(
    session: Session,
    actor: Actor,
    item: Item,
    text: str,
    *,
    reason: Outcome = "replaced",
    said: Said | None = None,
    at: datetime | None = None,
    author_name: str | None = None,
) -> None:
    """Give the item a new version. The old one stays in its history."""
    _check(actor, item)
    await tombstones.check(session, said)
    text = drafts.checked_text(item.kind, text, item.origin)
    drafts.refuse_named_secret(item.kind, text, item.title, item.subject)
    await tombstones.check_topics(session, tombstones.Statement([item.scope], ts_of(at) if at and said else "", text))
    author_name = actor.name if author_name is None else drafts.checked_field("author", author_name)
    await _refuse_twin(session, item, digest=drafts.digest(text), title=drafts.title_of(item.kind, text, item.title))
    item.author_id, item.author_name, item.at = actor.person_id, author_name, at or clock.now()
    item.version += 1
    item.expires_at = item.expires_at if item.kind == "message" else None
    await set_text(session, item, text)
    if item.kind == "message":
        return
    session.add(Version(**journal.version_row(item, actor, reason, said)))
    newest_first = select(Version.id).where(Version.item_id == item.id).order_by(col(Version.number).desc())
    await session.exec(delete(Version).where(col(Version.id).in_(newest_first.offset(VERSIONS_KEPT))))
    if said:
        await add_rows(session, Source, [journal.source_row(item, actor, said)], unless_there=True)
    journal.log(session, reason, actor, item, said)


async def set_text(session: Session, item: Item, text: str) -> None:
    """Write the item's new text. It checks nothing, so only this package calls it."""
    item.revision = await journal.bump(session, item.scope, removes=True)
    await disputes.follow_text(session, item, text)
    # A file's words are in its passages.
    words = await (deleted_words.of_items(session, [item]) if item.kind == "file" else _reworded(item.text, text))
    item.text, item.digest = text, drafts.digest(text) if item.kind == "note" else ""
    item.title = drafts.title_of(item.kind, text, item.title)
    if item.kind != "file":
        await session.exec(delete(Passage).where(col(Passage.item_id) == item.id))
        session.add(Passage(item_id=item.id, text=drafts.passage_of(item.kind, text)))
    if item.category == "rule":
        item.status = "proposed" if item.status == "active" else item.status
        await session.exec(delete(Vote).where(col(Vote.item_id) == item.id))
    await deleting.withdraw_users(session, item, words)
    await scrubbing.request(session)


async def _reworded(old: str, new: str) -> DeletedWords:
    return await asyncio.to_thread(DeletedWords.of, [old], but_for=new)


async def describe(
    session: Session, actor: Actor, item: Item, *, title: str, subject: str, labels: Sequence[str]
) -> None:
    new = (
        item.title if item.kind == "skill" or item.origin == "system" else drafts.checked_field("title", title),
        drafts.checked_field("subject", subject),
        drafts.checked_labels(labels),
    )
    if new != (item.title, item.subject, item.labels):
        _check(actor, item)
        drafts.refuse_named_secret(item.kind, item.text, *new[:2])
        item.title, item.subject, item.labels = new
        await _touch(session, item)
        await scrubbing.request(session)


async def set_lock(session: Session, actor: Actor, item: Item, *, locked: bool) -> None:
    # Unlocking is a step of deleting, which works in every mode.
    policy.check_may_delete(actor, item.scope)
    policy.check_may_guide(actor, item)
    if item.locked != locked:
        item.locked = locked
        journal.log(session, "locked" if locked else "unlocked", actor, item)


@dataclass(frozen=True)
class Move:
    """What a move takes away."""

    loses_members: bool
    loses_outsiders: bool
    leaves_copy: bool
    """Someone else wrote it, so a retired copy stays where it was."""
    versions_lost: int


async def plan_move(session: Session, actor: Actor, item: Item, scope: str, *, wider: bool) -> Move:
    was, will_be = scopes.kind_of(item.scope), scopes.kind_of(scope)
    is_shared = was != "private" and item.status == "active"
    loses_members = is_shared and scope not in (item.scope, scopes.WORKSPACE)
    stays_released = scope == item.scope and not policy.is_staff_only(actor, scope, overheard=wider)
    loses_outsiders = is_shared and was == "channel" and not item.staff_only and not stays_released
    authors = (await session.exec(select(Version.author_id).where(Version.item_id == item.id))).all()
    gains_readers = scope != item.scope and was != "workspace" and will_be != "private"
    versions_lost = max(len(authors) - 1, 0) if gains_readers else 0
    takes_away = loses_members or (is_shared and versions_lost > 0)
    leaves_copy = takes_away and {item.author_id, *authors} != {actor.person_id}
    return Move(loses_members, loses_outsiders, leaves_copy, versions_lost)


async def move(session: Session, actor: Actor, item: Item, scope: str, *, wider: bool = False) -> None:
    """Change an item's scope. `wider` opens it to a channel's outsiders, or lets a private one into channels."""
    _check(actor, item)
    policy.check_may_write(actor, scope)
    policy.check_scope_suits(item, scope)
    kind = scopes.kind_of(scope)
    staff_only = policy.is_staff_only(actor, scope, overheard=wider)
    in_channels = kind == "private" and wider
    if (scope, staff_only, in_channels) == (item.scope, item.staff_only, item.in_channels):
        return
    await _refuse_twin(session, item, scope=scope, staff_only=staff_only)
    if item.kind != "note" and not provenance.may_show(
        await provenance.ingredients(session, item), scope, released=wider
    ):
        raise NotAllowed(
            f"I drafted that {item.kind} from things that its new readers can't see. Copy it into a new {item.kind}."
        )
    plan = await plan_move(session, actor, item, scope, wider=wider)
    if plan.loses_members or plan.loses_outsiders:
        # What people kept was made for the readers that the item had then, and stays in their sight.
        is_kept = exists().where(col(_derived.id) == Use.derived_id, col(_derived.kind) != "message")
        await provenance.add_stand_ins(session, [item.id], is_kept)
        left = await journal.retired_copy(session, item) if plan.leaves_copy else item
        journal.log(session, "moved", actor, left, reason="out of some readers' sight")
    elif plan.leaves_copy:
        journal.log(session, "moved", actor, await journal.retired_copy(session, item), reason="without its history")
    if (item.scope != scopes.WORKSPACE and kind != "private" and scope != item.scope) or wider:
        await evidence.drop(session, col(Source.item_id) == item.id)
    if scope != item.scope:
        await journal.bump(session, item.scope, removes=True)
        await disputes.unlink(session, item)
        if kind == "channel":
            # A channel's item is shown and ranked under this name, so it cannot stay that of another channel.
            channel = await session.get(Channel, scopes.owner_of(scope))
            item.channel_name = item.channel_name if channel and channel.name == item.channel_name else ""
        if plan.versions_lost:
            # Its new readers were given this text, not what it said before.
            earlier = col(Version.number) < item.version
            await session.exec(delete(Version).where(col(Version.item_id) == item.id, earlier))
            await scrubbing.request(session)
    item.revision = await journal.bump(session, scope)
    item.scope, item.staff_only, item.in_channels = scope, staff_only, in_channels
    journal.log(session, "moved", actor, item)


async def keep(session: Session, actor: Actor, proposal: Item, *, version: int) -> Item:
    """Put a proposal to use, on a person's click. Return the note that now holds its text."""
    _check(actor, proposal)
    if actor.kind not in ("person", "operator"):
        raise NotAllowed("Only a person can keep a proposal. Open /bob review in Slack.")
    if version != proposal.version:
        raise EditConflict("That proposal was edited since you saw it. Look at it again in /bob review.")
    if proposal.category == "rule":
        raise NotAllowed("A rule needs approvals, and someone to turn it on. Open /bob rules.")
    if proposal.kind == "skill":
        raise NotAllowed("A skill has to be read before it is kept. Open it in /bob skills.")
    # A person has read all of it and chosen its readers, so it no longer hangs on what its job was given.
    proposal.job_id = None
    await session.exec(update(Source).filter_by(item_id=proposal.id).values(kept=True))
    await session.exec(delete(Use).where(col(Use.derived_id) == proposal.id))
    note = await find_duplicate(session, proposal)
    if note is None and proposal.replaces_id:
        replaced = await session.get(Item, proposal.replaces_id)
        if replaced and has_same_readers(replaced, proposal) and replaced.status == "active" and not replaced.locked:
            note = replaced
            await replace_text(session, actor, note, proposal.text, at=proposal.at, author_name=proposal.author_name)
            # Undo and a late opt-out know a conversation's work by this.
            taught_in = select(Version.conversation_id).filter_by(item_id=proposal.id, number=1)
            newest = update(Version).filter_by(item_id=note.id, number=note.version)
            await session.exec(newest.values(conversation_id=(await session.exec(taught_in)).first()))
    if note is None:
        await activate(session, actor, proposal)
        return proposal
    await copy_sources(session, proposal, note)
    await deleting.drop(session, [proposal.id])
    return note


async def activate(session: Session, actor: Actor, item: Item, reason: str = "") -> None:
    """Put an item to use once what it waited for has happened. Only this package calls it."""
    _check(actor, item)
    if await find_duplicate(session, item):
        raise Refused(_twin_refusal(item))
    item.status, item.replaces_id, item.doubt = "active", None, ""
    await _touch(session, item)
    journal.log(session, "kept", actor, item, reason=reason)


def has_same_readers(one: Item, other: Item) -> bool:
    return (one.scope, one.staff_only) == (other.scope, other.staff_only)


async def merge(session: Session, actor: Actor, repeat: Item, keeper: Item) -> None:
    """Retire a repeat in favour of the note that says the same. That text does not change, so a lock is no bar."""
    await retire(session, actor, repeat, reason="merged")
    await copy_sources(session, repeat, keeper, words_too=False)
    # It says the same in other words, so deleting the keeper has to name it.
    await session.merge(Link(from_id=repeat.id, to_id=keeper.id, relation="repeats"))


async def copy_sources(session: Session, giver: Item, note: Item, *, words_too: bool = True) -> None:
    """Make the messages behind one note support another's present text."""
    changes: dict[str, object] = {"item_id": note.id, "version": note.version, "moved_from": giver.id}
    changes |= {} if words_too else {"quote": ""}
    sources = await session.exec(select(Source).where(Source.item_id == giver.id))
    rows = [one.model_dump(exclude={"id"}) | changes for one in sources]
    await add_rows(session, Source, rows, unless_there=True)


async def retire(session: Session, actor: Actor, item: Item, *, reason: Outcome = "retired") -> None:
    """Take an item out of use and hide it, without deleting it."""
    _check(actor, item)
    if item.origin == "system":
        raise NotAllowed("That is a system note, so it can't be retired. Edit it instead.")
    item.revision = await journal.bump(session, item.scope, removes=True)
    item.status = "retired"
    await deleting.withdraw_users(session, item, await deleted_words.of_items(session, [item]))
    journal.log(session, reason, actor, item)


async def restore(session: Session, actor: Actor, item: Item) -> None:
    """Put a retired item back in use. A dispute that it was part of is open again."""
    _check(actor, item)
    if await find_duplicate(session, item):
        raise Refused(_twin_refusal(item))
    item.status, item.expires_at = "proposed" if item.category == "rule" else "active", None
    await _touch(session, item)
    await disputes.reopen(session, item)
    # If it was merged, it stands by itself again.
    await session.exec(delete(Source).filter_by(moved_from=item.id))
    await session.exec(delete(Link).filter_by(from_id=item.id, relation="repeats"))
    if item.kind == "note":
        await session.exec(delete(Use).filter_by(derived_id=item.id, inherited=True))
    journal.log(session, "restored", actor, item)


async def change_channel_id(session: Session, old: str, new: str) -> None:
    """Move a scope to its channel's new id, which Slack gives a private channel when it is first shared."""
    old_scope, new_scope = scopes.channel(old), scopes.channel(new)
    revision = await journal.bump(session, new_scope)
    saved_since = select(Item.digest).where(Item.scope == new_scope, Item.kind == "note", Item.status == "active")
    in_old = col(Item.scope) == old_scope
    await session.exec(update(Item).where(in_old, col(Item.digest).in_(saved_since)).values(status="retired"))
    await session.exec(update(Item).where(in_old).values(scope=new_scope, revision=revision))
    for scoped in (Change, ForgottenTopic):
        await session.exec(update(scoped).where(col(scoped.scope) == old_scope).values(scope=new_scope))
    await session.exec(delete(Scope).where(col(Scope.key) == old_scope))
    old_scope, new_scope = scopes.history(old), scopes.history(new)
    if (await session.exec(update(ChannelHistory).filter_by(scope=old_scope).values(scope=new_scope))).rowcount:
        revision = await journal.bump(session, new_scope)
        await session.exec(update(Item).filter_by(scope=old_scope).values(scope=new_scope, revision=revision))
        await session.exec(delete(Scope).where(col(Scope.key) == old_scope))


def _check(actor: Actor, item: Item) -> None:
    policy.check_may_write(actor, item.scope)
    policy.check_may_guide(actor, item)
    policy.check_unlocked(item)


async def _touch(session: Session, item: Item) -> None:
    item.revision = await journal.bump(session, item.scope)


async def find_duplicate(session: Session, item: Item, **changes: object) -> Item | None:
    """Return the active note that this one would repeat, or the skill of its name, after these changes."""
    alike = {"note": ("digest", "staff_only", "channel_name", "subject_id"), "skill": ("title",)}.get(item.kind)
    if alike is None:
        return None
    same = {name: changes.get(name, getattr(item, name)) for name in ("kind", "scope", "teammate_id", *alike)}
    return (await session.exec(select(Item).filter_by(status="active", **same).where(Item.id != item.id))).first()


async def _refuse_twin(session: Session, item: Item, **changes: object) -> None:
    if item.status == "active" and await find_duplicate(session, item, **changes):
        raise Refused(_twin_refusal(item))


def _twin_refusal(item: Item) -> str:
    repeated = "Another note there already says exactly that. Delete one of the two instead."
    return write.NAME_TAKEN if item.kind == "skill" else repeated
