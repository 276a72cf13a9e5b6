"""Saves a whole note from an editor: its text, title, subject, labels and links."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from bob.db.session import Session
from bob.db.tables.memory import Category, Item
from bob.errors import EditConflict, HoldsSecret, Locked, NotAllowed, Refused
from bob.features.notes import service
from bob.features.notes.service import Dispute, Entry
from bob.language import secrets
from bob.memory import autosave, drafts, edit, learning_log, lists, read, skills, write
from bob.memory.drafts import Draft
from bob.memory.read import Facet
from bob.memory.write import Saved
from bob.recall.search import Query
from bob.services import Services
from bob.workspace import scopes
from bob.workspace.audience import Actor, Audience, Viewer

MOST_TITLE_CHANGES = 10


@dataclass(frozen=True)
class Details:
    title: str
    subject: str
    labels: Sequence[str]
    links: Sequence[int]


@dataclass(frozen=True)
class TitleChange:
    line: str
    at: datetime


async def list_by_facet(
    services: Services, viewer: Viewer, facet: Facet, value: str, offset: int, limit: int
) -> tuple[list[Entry], int]:
    async with services.db.read() as session:
        found, total = await read.page_by_facet(session, viewer.here, facet, value, offset, limit)
        return await service.entries(services, session, viewer, found), total


async def link_choices(services: Services, viewer: Viewer, item: Item, each: int) -> tuple[list[Item], list[Item]]:
    """Return what the item links to now, and the nearest notes and skills that it does not."""
    async with services.db.read() as session:
        linked = await lists.linked(session, viewer.reach, item.id)
    taken = {item.id, *(one.id for one in linked)}
    near: list[Item] = []
    for query in (
        Query(item.text[:1000], (kind,), limit=each + len(taken), cutoff=False) for kind in ("skill", "note")
    ):
        near += [hit.item for hit in await services.search.find(viewer.here, query) if hit.item.id not in taken][:each]
    return linked, near


async def describe(services: Services, viewer: Viewer, item_id: int, details: Details) -> None:
    async with services.db.write() as session:
        item = await read.get(session, viewer.reach, item_id, service.IN_USE_OR_PROPOSED)
        await set_details(session, viewer.actor, item, details.title, details.subject, details.labels)
        await lists.set_links(session, viewer.actor, viewer.reach, item, details.links)


async def set_details(
    session: Session, actor: Actor, item: Item, title: str, subject: str, tags: Sequence[str]
) -> None:
    old_title = item.title
    await edit.describe(session, actor, item, title=title, subject=subject, labels=tags)
    if item.title != old_title:
        await autosave.log_new_title(session, actor, item)


async def title_changes(services: Services, viewer: Viewer, item: Item) -> list[TitleChange]:
    """List the changes of the item's title, newest first."""
    async with services.db.read() as session:
        changes = await learning_log.title_changes(session, viewer.reach, item.id)
    names = await services.directory.names({change.actor_id for change in changes})
    now = f"Title changed to “{item.title}”" if item.title else "Title removed"
    return [
        TitleChange(f"{'Title changed' if number else now} by {names.get(change.actor_id or '', 'someone')}", change.at)
        for number, change in enumerate(changes[:MOST_TITLE_CHANGES])
    ]


@dataclass(frozen=True)
class Typed:
    text: str = ""
    title: str = ""
    subject: str = ""
    labels: Sequence[str] = ()
    links: Sequence[int] = ()


@dataclass(frozen=True)
class OpenedNote:
    note: Item
    links: list[Item]

    @property
    def stamp(self) -> str:
        """Return a value that changes with all that the editor shows. A note's version follows only its text."""
        note = self.note
        shown = (note.version, note.text, note.title, note.subject, note.labels, note.scope, note.staff_only)
        return drafts.fingerprint(repr((shown, [link.id for link in self.links])))


class SecretTyped(HoldsSecret):
    """`opened` is the note without the start of that secret, from which the editor goes on."""

    def __init__(self, message: str, opened: OpenedNote | None) -> None:
        super().__init__(message)
        self.opened = opened


@dataclass(frozen=True)
class Surroundings:
    entry: Entry
    backlinks: list[Item]
    disputes: list[Dispute]


async def open_note(services: Services, viewer: Viewer, item_id: int) -> OpenedNote:
    """Load a note for the editor.

    `viewer.reach` opens the note. Other notes come from `viewer.here`, which a Reveal does not widen.
    """
    async with services.db.read() as session:
        return await _opened(session, viewer, item_id)


async def surroundings(services: Services, viewer: Viewer, note: Item) -> Surroundings:
    async with services.db.read() as session:
        [entry] = await service.entries(services, session, viewer, [note])
        disputes = await service.disputes_of(session, viewer.here, [note]) if entry.rivals else []
        backlinks = await lists.linked(session, viewer.here, note.id, backwards=True)
    return Surroundings(entry, backlinks, disputes)


async def visible_notes(services: Services, viewer: Viewer, ids: Sequence[int]) -> list[Item]:
    async with services.db.read() as session:
        return await read.read(session, viewer.here, ids[: lists.MOST_LINKS])


async def add(
    services: Services, viewer: Viewer, typed: Typed, scope: str, category: Category, *, wider: bool
) -> Saved:
    check_place(viewer, scope)
    draft = Draft(
        scope=scope,
        text=typed.text,
        category=category,
        title=typed.title,
        subject=typed.subject,
        labels=typed.labels,
        overheard=wider,
        channel_name=await public_name(services, scope),
    )
    async with services.db.write() as session:
        saved = await write.save(session, viewer.actor, draft)
        if saved.outcome == "created":
            await edit.move(session, viewer.actor, saved.item, scope, wider=wider)
            await _link(session, viewer, saved.item, typed)
        else:
            await _add_details(session, viewer, saved.item, typed)
        return saved


async def save(
    services: Services, viewer: Viewer, item_id: int, typed: Typed, *, stamp: str, goes_on: bool
) -> OpenedNote:
    """Save what was typed.

    `goes_on` says that this editor made the note's last version, which the new text then replaces.
    """
    try:
        return await _save(services, viewer, item_id, typed, stamp, goes_on)
    except HoldsSecret as refusal:
        raise SecretTyped(str(refusal), await _take_back(services, viewer, item_id, typed, stamp)) from None


async def _take_back(services: Services, viewer: Viewer, item_id: int, typed: Typed, stamp: str) -> OpenedNote | None:
    """Undo an autosave. Autosave may have stored the first half of a secret, which no check could know for one."""
    async with services.db.write() as session:
        opened = await _opened(session, viewer, item_id)
        note = opened.note
        if stamp != opened.stamp or note.locked:
            return None
        await autosave.take_back_secret(session, viewer.actor, note, typed.text)
        title = autosave.masked_start(note.title, typed.title)
        subject = autosave.masked_start(note.subject, typed.subject)
        refused = [label.lower() for label in typed.labels if secrets.find_secret(label)]
        labels = [one for one in note.labels if one in typed.labels or not any(new.startswith(one) for new in refused)]
        await set_details(session, viewer.actor, note, title, subject, labels)
        return opened


async def _save(
    services: Services, viewer: Viewer, item_id: int, typed: Typed, stamp: str, goes_on: bool
) -> OpenedNote:
    async with services.db.write() as session:
        opened = await _opened(session, viewer, item_id)
        note, actor = opened.note, viewer.actor
        service.check_not_system(note)
        if stamp != opened.stamp:
            raise EditConflict("This note was changed while you were editing, so your changes are not saved yet.")
        if goes_on and drafts.checked_text("note", typed.text) != note.text:
            await autosave.drop_last_save(session, actor, note)
        await edit.edit(session, actor, note, typed.text, version=note.version)
        await set_details(session, actor, note, typed.title, typed.subject, typed.labels)
        await _link(session, viewer, note, typed)
        return OpenedNote(note, await lists.linked(session, viewer.here, note.id))


def check_place(viewer: Viewer, scope: str) -> None:
    if scope not in {grant.scope for grant in viewer.reach.grants}:
        raise NotAllowed("You can't put a note there. Choose yourself, or a place that you are a full member of.")


async def public_name(services: Services, scope: str) -> str:
    if scopes.kind_of(scope) != "channel":
        return ""
    channel = (await services.directory.room(scopes.owner_of(scope))).channel
    return channel.public_name


async def _opened(session: Session, viewer: Viewer, item_id: int) -> OpenedNote:
    note = await read.get(session, viewer.reach, item_id, service.IN_USE_OR_PROPOSED)
    if note.kind != "note":
        # Other kinds have pages of their own. Here they are as good as missing.
        await read.get(session, Audience(()), item_id)
    return OpenedNote(note, await lists.linked(session, viewer.here, note.id))


async def _add_details(session: Session, viewer: Viewer, note: Item, typed: Typed) -> None:
    """Add what was typed beside the text to a note that says the same. Nothing that it has is overwritten."""
    title, subject = drafts.checked_field("title", typed.title), drafts.checked_field("subject", typed.subject)
    for name, old, new in (("title", note.title, title), ("subject", note.subject, subject)):
        if old and new and old != new:
            raise Refused(f"I already have that note, with the {name} “{old}”. Leave yours empty, or edit that note.")
    labels = [*note.labels, *typed.labels]
    links = {*(link.id for link in await lists.linked(session, viewer.here, note.id)), *typed.links}
    try:
        await set_details(session, viewer.actor, note, note.title or title, note.subject or subject, labels)
        await _link(session, viewer, note, Typed(links=sorted(links)))
    except Locked:
        raise Locked("I already have that note, and it is locked. Unlock it to add these details.") from None


async def _link(session: Session, viewer: Viewer, note: Item, typed: Typed) -> None:
    if len(typed.links) > lists.MOST_LINKS:
        raise Refused(f"A note links to {lists.MOST_LINKS} others at most. Remove some links.")
    await lists.set_links(session, viewer.actor, viewer.here, note, typed.links)


async def skills_starting_with(services: Services, viewer: Viewer, typed: str, limit: int) -> list[Item]:
    """List the skills whose name starts with what has been typed so far."""
    async with services.db.read() as session:
        return await skills.named_like(session, viewer.here, "-".join(typed.lower().split()), limit) if typed else []
