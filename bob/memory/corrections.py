"""Puts a correction in the place of what it outdates. What the old note said besides stays, in its own words."""

from collections.abc import Sequence

from sqlalchemy import delete, update
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Change, Item, Link, Outcome, Source, Use, Version
from bob.errors import EditConflict, NotFound
from bob.language import intents
from bob.memory import delete as deleting
from bob.memory import disputes, edit, policy, read
from bob.memory.disputes import Spans
from bob.memory.drafts import Said
from bob.workspace.audience import Actor, Audience


def joined(text: str, old: Item, rest: Spans) -> str:
    """Return the new statement, followed by the parts of the old note that still hold and that it does not repeat."""
    missing = [(start, end) for start, end in rest if old.text[start:end].casefold() not in text.casefold()]
    return f"{text.rstrip('.')}. {disputes.words_at(missing, old.text)}" if missing else text


def split_joined(text: str, earlier: str) -> tuple[str, str]:
    """Undo `joined`: return the statement, and the closing sentences that were taken over from the earlier text."""
    sentences = text.split(". ")
    own = len(sentences)
    while own > 1 and sentences[own - 1].rstrip(".").casefold() in earlier.casefold():
        own -= 1
    return ". ".join(sentences[:own]) + "." * (own < len(sentences)), ". ".join(sentences[own:])


async def said_in(session: Session, note: Item) -> Said | None:
    """Return the message or command that gave the note its present text."""
    first = select(Source).filter_by(item_id=note.id, version=note.version).order_by(col(Source.id)).limit(1)
    one = (await session.exec(first)).first()
    return Said(one.channel_id, one.ts, one.thread, one.conversation_id, one.picked_up) if one else None


async def replaced_texts(session: Session, audience: Audience, notes: Sequence[Item]) -> dict[int, str]:
    """Return, by id, the text that each of these corrects in another note, or that Bob replaced in it."""
    others = {
        one.id: one.text
        for one in await read.read(session, audience, [one.replaces_id for one in notes if one.replaces_id])
    }
    found = {note.id: others[note.replaces_id] for note in notes if note.replaces_id in others}
    # An outsider may never have been shown an earlier text.
    for note in (one for one in notes if one.version > 1 and one.kind == "note" and not audience.has_outsiders):
        last_two = select(Version).filter_by(item_id=note.id).order_by(col(Version.number).desc()).limit(2)
        latest, *earlier = await session.exec(last_two)
        if earlier and latest.reason == "replaced":
            found.setdefault(note.id, earlier[0].text)
    return found


async def correct(session: Session, actor: Actor, old: Item, new: Item, rest: Spans, said: Said | None) -> None:
    """Give the old note the new statement as its next version."""
    text = joined(new.text, old, rest)
    await edit.replace_text(session, actor, old, text, said=said, at=new.at, author_name=new.author_name)
    # In the old note's words, "I" is still its first author.
    keeps_subject = intents.is_first_person(text[len(new.text) :])
    old.subject_id = old.subject_id if keeps_subject else new.subject_id
    old.people = {id_: name for id_, name in old.people.items() if id_ == old.subject_id} | new.people
    old.expires_at = None if rest else new.expires_at


async def fold(session: Session, actor: Actor, old: Item, new: Item, rest: Spans) -> None:
    """Correct the old note with one that is stored already. If that has other readers or a history, it is retired."""
    policy.check_may_write(actor, new.scope)
    policy.check_unlocked(new)
    new.status = "retired"
    await correct(session, actor, old, new, rest, await said_in(session, new))
    await session.exec(delete(Source).filter_by(item_id=old.id, version=old.version))
    await edit.copy_sources(session, new, old, words_too=edit.has_same_readers(old, new))
    await session.exec(update(Use).filter_by(item_id=new.id).values(item_id=old.id))
    if edit.has_same_readers(old, new) and new.version == 1:
        await session.exec(delete(Change).filter_by(item_id=new.id))
        await deleting.drop(session, [new.id])
    else:
        await edit.retire(session, actor, new, reason="merged")
        await session.merge(Link(from_id=new.id, to_id=old.id, relation="repeats"))


async def offer(session: Session, note: Item, wider: Item, rest: Spans) -> None:
    """Record that a note corrects one with more readers, until a person updates that one."""
    note.replaces_id = wider.id
    rests = {str(wider.id): rest}
    await session.merge(
        Link(from_id=note.id, to_id=wider.id, relation="corrects", rests=rests, to_version=wider.version)
    )


async def accept_offer(session: Session, actor: Actor, note: Item, wider: Item) -> None:
    link = await session.get(Link, (note.id, wider.id, "corrects"))
    if link is None or link.to_version != wider.version:
        raise EditConflict("That note has changed since. Look at it in /bob memory.")
    await widen(session, actor, note, wider, link.rests[str(wider.id)])


async def widen(session: Session, actor: Actor, note: Item, old: Item, rest: Spans) -> None:
    """Fold a note into the one that it corrects, on a person's click."""
    await session.exec(update(Source).filter_by(item_id=note.id).values(kept=not edit.has_same_readers(note, old)))
    await fold(session, actor, old, note, rest)


async def overrule(
    session: Session, actor: Actor, winner: Item, loser: Item, rest: Spans, said: Said | None = None
) -> None:
    """Take the losing statement out of use: cut the note down to what it said besides, or else retire it."""
    dispute = await disputes.between(session, winner, loser)
    rests = (dispute.rests if dispute else {}) | {str(loser.id): rest}
    await disputes.unlink(session, winner, loser)
    if rest:
        await _reword(session, actor, loser, disputes.words_at(rest, loser.text), loser, "replaced")
    else:
        await edit.retire(session, actor, loser)
    link = Link(from_id=winner.id, to_id=loser.id, relation="overrules", rests=rests, to_version=loser.version)
    link.ts = said.ts if said else ""
    await session.merge(link)


async def reinstate(session: Session, actor: Actor, winner_id: int, loser: Item) -> None:
    """Undo `overrule`. The two notes are in dispute again."""
    link = await session.get(Link, (winner_id, loser.id, "overrules"))
    if link is None or link.to_version != loser.version:
        raise NotFound("That was undone already, or the note has changed since. Look at it in /bob memory.")
    if loser.status == "retired":
        await edit.restore(session, actor, loser)
    else:
        await revert_text(session, actor, loser)
        await disputes.reopen(session, loser)


async def revert_text(session: Session, actor: Actor, note: Item) -> bool:
    """Give the note its previous text again, as a new version. Returns False if it has had no other."""
    earlier = select(Version).where(Version.item_id == note.id, Version.number < note.version)
    before = (await session.exec(earlier.order_by(col(Version.number).desc()).limit(1))).first()
    if before is None:
        return False
    await _reword(session, actor, note, before.text, before, "restored")
    await session.exec(update(Source).filter_by(item_id=note.id, version=before.number).values(version=note.version))
    name_speaker(note)
    return True


def name_speaker(note: Item) -> None:
    """After a note has gone back to an earlier text, let its "I" mean that text's author again."""
    is_theirs = note.author_id and intents.is_first_person(note.text)
    note.subject_id = note.author_id or "" if is_theirs else ""
    note.people = {note.subject_id: note.author_name} if is_theirs else {}


async def _reword(session: Session, actor: Actor, note: Item, text: str, like: Item | Version, why: Outcome) -> None:
    """Change a note's text.

    The history says who made the change, and the note stays credited to whoever said the words.
    """
    credit = like.author_id, like.author_name, like.at
    await edit.replace_text(session, actor, note, text, reason=why)
    note.author_id, note.author_name, note.at = credit
