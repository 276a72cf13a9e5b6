"""Takes back what a conversation, or one message or command, taught, and restores what that replaced."""

from dataclasses import replace

from sqlalchemy import delete, update
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Item, Source, Version
from bob.errors import EditConflict
from bob.memory import deleting, drafts, editing, journal, policy, writing
from bob.memory.drafts import Draft, Said
from bob.workspace.audience import Actor


async def taught_by(session: Session, conversation_id: int, *, only_picked_up: bool) -> list[Source]:
    conditions = [col(Source.picked_up)] if only_picked_up else []
    query = select(Source).join(Item).where(Source.conversation_id == conversation_id, Item.kind == "note", *conditions)
    return list(await session.exec(query.order_by(col(Source.id))))


async def undo_version(session: Session, actor: Actor, item: Item, version: int) -> None:
    policy.check_may_delete(actor, item.scope)
    policy.check_unlocked(item)
    query = select(Source).where(Source.item_id == item.id, Source.version == version).order_by(col(Source.id))
    sources = list(await session.exec(query))
    if item.version != version or len(sources) != 1:
        raise EditConflict("That note was changed or said again since. Edit or delete it in /bob memory instead.")
    await take_back(session, actor, sources)


async def split(session: Session, actor: Actor, item: Item, version: int) -> None:
    """Make the present text a note of its own, and give this one its previous text back."""
    policy.check_may_write(actor, item.scope)
    policy.check_unlocked(item)
    history = select(Version).where(Version.item_id == item.id).order_by(col(Version.number).desc()).limit(2)
    latest, *earlier = await session.exec(history)
    if item.version != version or not earlier:
        raise EditConflict("That note was changed since. Look at it in /bob memory.")
    author = replace(actor, person_id=item.author_id, name=item.author_name)
    copied = ("scope", "text", "category", "origin", "at", "channel_name", "teammate_id")
    draft = Draft(**{name: getattr(item, name) for name in copied}, overheard=not item.staff_only)
    await session.delete(latest)
    await _revert(session, item, earlier[0])
    new = (await writing.save(session, author, draft)).item
    its_sources = (col(Source.item_id) == item.id, col(Source.version) == version)
    await session.exec(update(Source).where(*its_sources).values(item_id=new.id, version=1))


async def take_back(session: Session, actor: Actor, sources: list[Source]) -> int:
    """Returns how many notes changed. One that is locked, or that the actor may not change, is left."""
    changed = set()
    forgotten, wordings = [], []
    for source in sorted(sources, key=lambda source: -source.id):
        item = await session.get(Item, source.item_id)
        if item and not item.locked and policy.may_change(actor, item.scope):
            forgotten.append(Said(source.channel_id, source.ts, source.thread))
            changed.add(item.id)
            wordings.append(Item(scope=item.scope, text=item.text))
            await _take_back(session, actor, item, source)
    await deleting.forget_messages(session, forgotten, wordings)
    return len(changed)


async def _take_back(session: Session, actor: Actor, item: Item, source: Source) -> None:
    of_item = col(Version.item_id) == item.id
    await session.exec(delete(Source).where(col(Source.id) == source.id))
    journal.log(session, "undone", actor, item)
    others = select(Source.id).where(Source.item_id == item.id, Source.version == source.version)
    versions = list(await session.exec(select(Version).where(of_item).order_by(col(Version.number))))
    made = next((version for version in versions if version.number == source.version), None)
    is_its_work = made and made.conversation_id == source.conversation_id and made.author_id == source.author_id
    if not (made and is_its_work) or (await session.exec(others)).first():
        return
    versions.remove(made)
    if not versions:
        await deleting.remove(session, [item.id])
        return
    await session.delete(made)
    if made.number == item.version:
        await _revert(session, item, versions[-1])


async def _revert(session: Session, item: Item, version: Version) -> None:
    said_since = select(Item.id).filter_by(
        scope=item.scope, teammate_id=item.teammate_id, digest=drafts.digest(version.text), status="active"
    )
    if (await session.exec(said_since.where(Item.id != item.id))).first():
        await deleting.remove(session, [item.id])
        return
    item.author_id, item.author_name, item.at = version.author_id, version.author_name, version.at
    item.version = version.number
    await editing.set_text(session, item, version.text)
