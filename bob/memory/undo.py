"""Takes back what a conversation, message or command taught, and restores what that replaced."""

from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, delete, exists, update
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from bob.db.session import Session
from bob.db.tables.memory import Item, Link, Source, Version
from bob.db.tables.work import Conversation, Job
from bob.errors import EditConflict, Refused
from bob.language import intents
from bob.language.topics import Topic
from bob.memory import chats, corrections, disputes, drafts, edit, history, journal, policy, read, write
from bob.memory import delete as deleting
from bob.memory.drafts import Draft, Said
from bob.ports import Message, Place
from bob.work import scrubbing
from bob.workspace.audience import Actor, Audience


@dataclass(frozen=True)
class TakenBack:
    note: Item
    """A copy of the note as it was."""
    restored: str = ""
    """The text that it has again. Empty if the note went."""


async def picked_up_in(session: Session, conversation_id: int, *, kept_too: bool) -> list[Source]:
    kept = [] if kept_too else [~col(Source.kept)]
    return await _sources(
        session, col(Source.conversation_id) == conversation_id, col(Source.picked_up).is_(True), *kept
    )


async def last_saved(session: Session, person_id: str, place: Place, before: str, since: str) -> list[Source]:
    """Return what the person's last "remember …" here saved, unless they have asked Bob something else since."""
    jobs = [Job.person_id == person_id, Job.channel_id == place.channel_id, Job.ts > Source.ts, Job.ts < before]
    here = [col(Source.channel_id) == place.channel_id, col(Source.ts) >= since, col(Source.ts) < before]
    if place.thread:
        jobs.append(Job.thread == place.thread)
        here.append(col(Source.thread) == place.thread)
    found = await _sources(session, col(Source.author_id) == person_id, ~exists().where(*jobs), *here)  # type: ignore[arg-type]
    return [one for one in found if one.ts == max(other.ts for other in found) and not (one.picked_up or one.kept)]


async def made_by(session: Session, sources: list[Source]) -> list[tuple[Item, int, str]]:
    """Return each note in use whose present text is from one of these, with its version and the message's timestamp."""
    found = {}
    for source in sources:
        note = await session.get_one(Item, source.item_id)
        made = select(Version.author_id).filter_by(item_id=note.id, number=note.version)
        if (note.status, note.version, (await session.exec(made)).first()) == (
            "active",
            source.version,
            source.author_id,
        ):
            found[note.id] = note, note.version, source.ts
    return [*found.values()]


async def now_in(session: Session, item_id: int) -> int:
    """Return the id of the note that a saved note was folded into, or else its own."""
    return (await session.exec(select(Source.item_id).filter_by(moved_from=item_id))).first() or item_id


async def undo_version(
    session: Session, actor: Actor, audience: Audience, item_id: int, version: int
) -> list[TakenBack]:
    """Take back the statement that gave a note this version, wherever it has been folded since."""
    moved = await _sources(session, col(Source.moved_from) == item_id)
    item = await read.get(session, audience, moved[0].item_id if moved else item_id, read.ANY_STATUS)
    policy.check_may_delete(actor, item.scope)
    policy.check_unlocked(item)
    if not moved and item.version == version and (before := await _unfold(session, actor, item)):
        return [TakenBack(before, item.text)]
    own = await _sources(session, col(Source.item_id) == item_id, col(Source.version) == version)
    if not moved and (item.version != version or len({one.conversation_id or one.ts for one in own}) != 1):
        raise EditConflict("That note was changed or said again since. Edit or delete it in /bob memory instead.")
    return await take_back(session, actor, [*moved, *own])


async def split(session: Session, actor: Actor, item: Item, version: int) -> None:
    """Make the present text a note of its own, and give this one its previous text back."""
    policy.check_may_write(actor, item.scope)
    policy.check_unlocked(item)
    history = select(Version).where(Version.item_id == item.id).order_by(col(Version.number).desc()).limit(2)
    latest, *earlier = await session.exec(history)
    if item.version != version or not earlier:
        raise EditConflict("That note was changed since. Look at it in /bob memory.")
    if await _unfold(session, actor, item):
        return
    author = replace(actor, person_id=item.author_id, name=item.author_name)
    copied = ("scope", "category", "origin", "at", "channel_name", "teammate_id", "subject_id", "people")
    text = corrections.split_joined(item.text, earlier[0].text)[0]
    said = await corrections.said_in(session, item)
    draft = Draft(**{name: getattr(item, name) for name in copied}, text=text, overheard=not item.staff_only)
    await session.delete(latest)
    await _revert(session, item, earlier[0])
    new = (await write.save(session, author, draft)).item
    its_sources = (col(Source.item_id) == item.id, col(Source.version) == version)
    await session.exec(update(Source).where(*its_sources).values(item_id=new.id, version=1))
    first = update(Version).filter_by(item_id=new.id, number=1)
    await session.exec(first.values(conversation_id=latest.conversation_id))
    await _reinstate_overruled(session, actor, item, said.ts if said else "")


async def take_back(session: Session, actor: Actor, sources: list[Source]) -> list[TakenBack]:
    """Delete what these messages taught. A note that is locked, or that the actor may not change, is left."""
    taken, forgotten = list[TakenBack](), []
    for source in sorted(sources, key=lambda source: -source.id):
        item = await session.get(Item, source.item_id)
        if item and not item.locked and policy.may_change(actor, item.scope):
            forgotten.append(Said(source.channel_id, source.ts, source.thread))
            taken += filter(None, [await _take_back(session, actor, item, source)])
    await deleting.forget_messages(session, forgotten, [one.note for one in taken])
    return taken


async def set_aside(session: Session, actor: Actor, note: Item, ts: str) -> bool:
    """Take the note's present text out of use and delete nothing. Returns whether an earlier text is back."""
    await _reinstate_overruled(session, actor, note, ts)
    replaced = select(Version.id).filter_by(item_id=note.id, number=note.version, reason="replaced")
    if (await session.exec(replaced)).first():
        with suppress(Refused):  # Another note may say by now what this one used to.
            if await corrections.revert_text(session, actor, note):
                return True
    await edit.retire(session, actor, note)
    return False


async def _sources(session: Session, *conditions: ColumnElement[bool]) -> list[Source]:
    query = select(Source).join(Item, col(Item.id) == Source.item_id).where(Item.kind == "note", *conditions)
    return list(await session.exec(query.order_by(col(Source.id))))


async def _take_back(session: Session, actor: Actor, item: Item, source: Source) -> TakenBack | None:
    """Take back what one message taught. Return None if the text stays, as when someone else has said it too."""
    of_item = col(Version.item_id) == item.id
    await session.exec(delete(Source).where(col(Source.id) == source.id))
    await _reinstate_overruled(session, actor, item, source.ts)
    others = select(Source.id).where(Source.item_id == item.id, Source.version == source.version)
    versions = list(await session.exec(select(Version).where(of_item).order_by(col(Version.number))))
    made = next((version for version in versions if version.number == source.version), None)
    is_its_work = made and made.conversation_id == source.conversation_id and made.author_id == source.author_id
    if not (made and is_its_work) or (await session.exec(others)).first():
        return None
    journal.log(session, "undone", actor, item)
    before = Item(**item.model_dump())
    before.text = made.text
    versions.remove(made)
    if not versions:
        await deleting.remove(session, [item.id])
        return TakenBack(before)
    await session.delete(made)
    await scrubbing.request(session)
    if made.number == item.version:
        await _revert(session, item, versions[-1])
    return TakenBack(before, item.text)


async def _unfold(session: Session, actor: Actor, item: Item) -> Item | None:
    """Bring back the retired note that gave this one its present text, if any. Returns a copy of this one as it was."""
    history = select(Version).where(Version.item_id == item.id).order_by(col(Version.number).desc()).limit(2)
    latest, *earlier = await session.exec(history)
    sources = await _sources(session, col(Source.item_id) == item.id, col(Source.version) == item.version)
    giver = await session.get(Item, sources[0].moved_from or 0) if sources else None
    if not (giver and giver.status == "retired" and earlier and item.text.startswith(giver.text.rstrip("."))):
        return None
    if latest.reason != "replaced" or any(one.moved_from != giver.id for one in sources):
        return None
    before = Item(**item.model_dump())
    await session.delete(latest)
    await _revert(session, item, earlier[0])
    await _reinstate_overruled(session, actor, item, sources[0].ts)
    with suppress(Refused):  # It then stays among the retired notes.
        await edit.restore(session, actor, giver)
    await session.exec(delete(Source).filter_by(item_id=item.id, moved_from=giver.id))
    journal.log(session, "undone", actor, item)
    return before


async def _reinstate_overruled(session: Session, actor: Actor, winner: Item, ts: str) -> None:
    """Bring back the other notes that this message outdated."""
    overruled = select(Item).join(Link, col(Link.to_id) == Item.id).where(Link.from_id == winner.id, Link.ts == ts)
    for loser in (await session.exec(overruled.where(Link.relation == "overrules"))).all() if ts else ():
        with suppress(Refused):  # It was changed or locked since, and stays as it is.
            await corrections.reinstate(session, actor, winner.id, loser)
            await disputes.unlink(session, winner, loser)


async def _revert(session: Session, item: Item, version: Version) -> None:
    item.author_id, item.author_name, item.at = version.author_id, version.author_name, version.at
    if await edit.find_duplicate(session, item, digest=drafts.digest(version.text)):
        # Another note says by now what this one used to.
        item.status = "retired"
    item.version = version.number
    await edit.set_text(session, item, version.text)
    corrections.name_speaker(item)


_CONVERSATIONS_SEARCHED = 50


def has_opt_out(conversation: Conversation, message: Message) -> bool:
    return message.ts >= conversation.first_ts and not message.from_bot and intents.opts_out(message.typed)


async def opt_out(session: Session, conversation: Conversation) -> None:
    """Keep the conversation from teaching, and drop Bob's record of it and the suggestions that nobody has touched."""
    if conversation.barrier != "opted_out":
        conversation.barrier = "opted_out"
        suggested = _from(conversation).where(Item.status == "proposed", Item.kind == "note", Item.origin != "taught")
        await deleting.remove(session, [item.id for item in await session.exec(suggested) if item.version == 1])
        await chats.drop_conversation(session, conversation)
        await history.drop_threads(session, conversation.channel_id, [conversation.thread])


async def take_back_conversation(session: Session, actor: Actor, conversation: Conversation) -> list[TakenBack]:
    """Delete what Bob picked up there by himself."""
    await opt_out(session, conversation)
    return await take_back(session, actor, await picked_up_in(session, conversation.id, kept_too=False))


async def what_stays(session: Session, audience: Audience, conversation: Conversation) -> list[Item]:
    """Return the notes, files and skills that still come from the conversation."""
    written = col(Item.job_id).in_(select(Job.id).filter_by(conversation_id=conversation.id))
    sourced = col(Item.id).in_(select(Source.item_id).filter_by(conversation_id=conversation.id))
    query = select(Item).where(sourced | written, Item.kind != "message", Item.status != "retired")
    return list(await session.exec(query.where(read.visible(audience)).order_by(col(Item.id))))


async def meant_by(session: Session, person_id: str, now_in: Conversation, topic: str = "") -> list[Conversation]:
    """Return the person's last conversation with Bob in this place or, with a topic, those that were about it."""
    asked = exists().where(col(Job.conversation_id) == Conversation.id, col(Job.person_id) == person_id)
    theirs = select(Conversation).where(
        Conversation.channel_id == now_in.channel_id,
        Conversation.id != now_in.id,
        (col(Conversation.starter_id) == person_id) | asked,
    )
    newest = theirs.order_by(col(Conversation.last_ts).desc()).limit(_CONVERSATIONS_SEARCHED if topic else 1)
    found = list(await session.exec(newest))
    if not topic:
        return found
    words = Topic.of(topic)
    return [one for one in found if any(words.is_in(item.text) for item in await session.exec(_from(one)))]


def _from(conversation: Conversation) -> SelectOfScalar[Item]:
    return select(Item).where(col(Item.id).in_(select(Source.item_id).filter_by(conversation_id=conversation.id)))
