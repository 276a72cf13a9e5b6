"""Lists notes, and edits, locks, moves, deletes and restores them."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from datetime import timedelta

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import Item, Source, Version
from bob.errors import EditConflict, NotAllowed, NotFound
from bob.features.notes import browse
from bob.learning.reconcile import Reconciled
from bob.memory import corrections, disputes, evidence, files, folders, lists, policy, read, staging, undo
from bob.memory import delete as deleting
from bob.memory import edit as editing
from bob.memory.evidence import Quote
from bob.ports import Place
from bob.services import Services
from bob.text import counted
from bob.workspace import scopes, teammates
from bob.workspace.audience import Audience, Viewer

MOST_MATCHES = 100
JUST_SAVED = timedelta(minutes=10)
IN_USE_OR_PROPOSED = (*read.ACTIVE, *read.PROPOSED)


@dataclass(frozen=True)
class Entry:
    """An item, with what this viewer may know around it."""

    item: Item
    rivals: Sequence[Item] = ()
    link: str | None = None
    """To the message that it came from."""
    teammate: str = ""
    """The name of the one whose own it is."""
    quotes: Sequence[Quote] = ()
    replaces: str = ""
    """The text that it corrects or, once kept, will replace."""


async def listing(services: Services, viewer: Viewer, words: str, offset: int, limit: int) -> tuple[list[Entry], int]:
    """Return one page of notes, and how many there are in all."""
    if words:
        matches = (await browse.matching(services, viewer.here, words, viewer.person.timezone)).every
        notes, total = await browse.page_of(services, viewer.here, matches, offset, limit), len(matches)
    async with services.db.read() as session:
        if not words:
            notes, total = await read.page(session, viewer.here, offset, limit)
        return await entries(services, session, viewer, notes), total


def remark_on_cut(limit: int, *searches: Sized) -> str:
    """Return what to tell the person if one of these searches reached its limit."""
    is_cut = any(len(found) >= limit for found in searches)
    return "These are only the best matches. To find others, use more exact words." if is_cut else ""


async def entries(services: Services, session: Session, viewer: Viewer, items: Sequence[Item]) -> list[Entry]:
    ids = [item.id for item in items]
    rivals = await read.rivals(session, viewer.reach, ids)
    sources = await read.sources(session, viewer.reach, ids)
    quotes = await evidence.of_notes(session, viewer.reach, items)
    replaced = await corrections.replaced_texts(session, viewer.reach, items)
    is_any_own = any(item.teammate_id for item in items)
    team = {one.id: one.name for one in await teammates.everyone(session, archived_too=True)} if is_any_own else {}
    return [
        Entry(
            item,
            rivals.get(item.id, ()),
            _link(services, viewer, item, sources[item.id]),
            team.get(item.teammate_id, ""),
            quotes.get(item.id, ()),
            replaced.get(item.id, ""),
        )
        for item in items
    ]


async def get(services: Services, viewer: Viewer, item_id: int) -> Item:
    async with services.db.read() as session:
        return await read.get(session, viewer.reach, item_id, IN_USE_OR_PROPOSED)


async def history(services: Services, viewer: Viewer, item_id: int) -> list[Version]:
    async with services.db.read() as session:
        return await read.versions(session, viewer.reach, item_id)


async def edit(services: Services, viewer: Viewer, item_id: int, text: str, *, version: int) -> Item:
    async with services.db.write() as session:
        item = await read.get(session, viewer.reach, item_id, IN_USE_OR_PROPOSED)
        await editing.edit(session, viewer.actor, item, text, version=version)
        return item


async def restore(services: Services, viewer: Viewer, item_id: int, number: int, version: int | None = None) -> Item:
    """Restore an earlier version. `version` is the note's when its history was opened."""
    async with services.db.write() as session:
        item = await read.get(session, viewer.reach, item_id)
        if not viewer.actor.is_admin:
            check_not_system(item)
        if version not in (None, item.version):
            raise EditConflict("That note was changed since you opened its history. Open it again.")
        old = next((one for one in await read.versions(session, viewer.reach, item_id) if one.number == number), None)
        if old is None:
            raise NotFound("That version is gone. Open the history again.")
        if old.text != item.text:
            await editing.edit(session, viewer.actor, item, old.text, version=item.version, reason="restored")
        return item


async def delete(services: Services, viewer: Viewer, item_id: int, version: int | None = None) -> None:
    async with services.db.write() as session:
        item = await read.get(session, viewer.reach, item_id)
        check_unchanged(item, version)
        await deleting.delete_items(session, viewer.actor, [item])


async def set_lock(services: Services, viewer: Viewer, item_id: int, *, locked: bool) -> None:
    async with services.db.write() as session:
        item = await read.get(session, viewer.reach, item_id)
        if not viewer.actor.is_admin:
            check_not_system(item)
        await editing.set_lock(session, viewer.actor, item, locked=locked)


async def question_before_move(services: Services, viewer: Viewer, item: Item, scope: str, *, wider: bool) -> str:
    """Return what a person has to confirm, or nothing if the move takes nothing from anyone."""
    check_not_system(item)
    policy.check_scope_suits(item, scope)
    async with services.db.read() as session:
        plan = await editing.plan_move(session, viewer.actor, item, scope, wider=wider)
    is_own = item.author_id == viewer.person.id and not plan.leaves_copy
    if is_own and not plan.versions_lost and clock.now() - item.stored_at < JUST_SAVED:
        # Its author is still choosing its place.
        return ""
    others = "Most of the workspace" if item.scope == scopes.WORKSPACE else "People in its channel"
    lost = counted(plan.versions_lost, "earlier version")
    sentences = {
        f"{others} will no longer see it, and the learning log will tell them that you moved it.": plan.loses_members,
        "Guests in its channel will no longer see it.": plan.loses_outsiders and not plan.loses_members,
        "Someone else wrote it, so a retired copy stays there, which they can read and restore.": plan.leaves_copy,
        f"Its new readers get only this text, so I delete its {lost}.": plan.versions_lost and not plan.leaves_copy,
    }
    return " ".join(sentence for sentence, holds in sentences.items() if holds)


async def move(
    services: Services, viewer: Viewer, item_id: int, scope: str, *, wider: bool, version: int | None = None
) -> Item:
    """Change an item's scope. `version` is the item's when the person was asked."""
    async with services.db.write() as session:
        item = await read.get(session, viewer.reach, item_id, IN_USE_OR_PROPOSED)
        check_not_system(item)
        check_unchanged(item, version)
        await editing.move(session, viewer.actor, item, scope, wider=wider)
        return item


def check_unchanged(item: Item, version: int | None) -> None:
    if version not in (None, item.version):
        raise EditConflict(f"{item.author_name or 'Someone'} has saved a newer version since. Look at it first.")


def check_not_system(item: Item) -> None:
    if item.origin == "system":
        raise NotAllowed("That is a system note. An admin can change it under Instructions.")


def _link(services: Services, viewer: Viewer, item: Item, sources: Sequence[Source]) -> str | None:
    """Link to the item's source, unless that is in a DM or private channel that the viewer is not in."""
    for source in sources:
        is_open = (
            source.author_id == viewer.person.id
            or viewer.reach.covers(Audience.of_scopes([scopes.channel(source.channel_id)]))
            or (item.channel_name and source is sources[0] and not viewer.person.is_outsider)
        )
        if is_open and source.channel_id.isalnum() and source.ts.replace(".", "").isdigit():
            return services.slack.permalink(Place(source.channel_id, source.thread), source.ts)
    return None


async def list_retired(
    services: Services, viewer: Viewer, words: str, offset: int, limit: int
) -> tuple[list[Item], int]:
    """Return one page, and how many there are in all."""
    async with services.db.read() as session:
        return await lists.retired(session, viewer.here, words, offset, limit)


async def restore_retired(services: Services, viewer: Viewer, item_id: int) -> Item:
    async with services.db.write() as session:
        found = await read.read(session, viewer.reach, [item_id], read.ANY_STATUS)
        if not found or found[0].kind == "message":
            raise NotFound("That is gone, or is not one that you can see.")
        if (item := found[0]).status == "retired":
            if item.kind == "file":
                item.title = await folders.free_path(session, item)
            await editing.restore(session, viewer.actor, item)
        return item


@dataclass(frozen=True)
class Dispute:
    notes: tuple[Item, Item]
    rests: dict[int, str]
    """By id: what stays of each note if the other holds. With nothing, the note is retired."""


async def disputes_of(session: Session, audience: Audience, found: Sequence[Item]) -> list[Dispute]:
    rivals = await read.rivals(session, audience, [note.id for note in found])
    pairs = {frozenset((note.id, one.id)): (note, one) for note in found for one in rivals.get(note.id, ())}
    return [await dispute_between(session, *pair) for pair in pairs.values()]


async def keep_both(services: Services, viewer: Viewer, item_id: int, version: int) -> None:
    """Undo a correction and keep both notes, as the statement was no correction."""
    async with services.db.write() as session:
        await undo.split(session, viewer.actor, await read.get(session, viewer.reach, item_id), version)


async def update_for_everyone(services: Services, viewer: Viewer, item_id: int, version: int) -> Reconciled:
    """Carry a correction over to the note with more readers that it corrects."""
    async with services.db.write() as session:
        note = await read.get_as_seen(session, viewer.reach, item_id, version)
        wider = await read.get(session, viewer.reach, note.replaces_id or 0)
        replaced = wider.text
        await corrections.accept_offer(session, viewer.actor, note, wider)
        return Reconciled(wider, "replaced", [replaced])


async def dispute_between(session: Session, one: Item, other: Item) -> Dispute:
    pair = ((one, other), (other, one))
    rests = [disputes.words_at(await disputes.rest_of(session, note, rival), note.text) for note, rival in pair]
    return Dispute((one, other), {one.id: rests[0], other.id: rests[1]})


async def move_file(
    services: Services,
    viewer: Viewer,
    item_id: int,
    *,
    scope: str,
    wider: bool,
    path: str | None = None,
    version: int | None = None,
) -> Item:
    async with services.db.write() as session:
        item = await files.get(session, viewer.reach, item_id)
        check_unchanged(item, version)
        await files.move(
            session, viewer.actor, item, path=item.title if path is None else path, scope=scope, wider=wider
        )
        return item


async def restore_file(
    services: Services, viewer: Viewer, item_id: int, number: int, version: int | None = None
) -> Item:
    """Make an earlier version the present one. `version` is the file's when the person looked."""
    async with services.db.read() as session:
        item = await files.get(session, viewer.reach, item_id)
        check_unchanged(item, version)
        content = await files.earlier_content(session, viewer.reach, item, number)
    upload = await files.prepare(item.title, content, services.readers)
    async with staging.staged(services.db, upload, item) as upload, services.db.write() as session:
        item = await files.get(session, viewer.reach, item_id)
        check_unchanged(item, version)
        # It may have been forgotten while it was being read.
        await files.earlier_content(session, viewer.reach, item, number)
        if item.digest != upload.digest:
            await files.restore(session, viewer.actor, item, upload)
        return item
