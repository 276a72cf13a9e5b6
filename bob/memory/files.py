"""Stores files. Each is an item whose title is its path, with its bytes and its passages."""

import asyncio
import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, delete, func, insert, literal, update
from sqlmodel import col, select

from bob.db.session import Session, in_batches
from bob.db.tables.memory import Blob, EarlierFile, Item, Outcome, Passage, Use, Version
from bob.errors import Forgotten, NotAllowed, NotFound, Refused
from bob.memory import documents, edit, folders, paths, policy, read, tombstones, write
from bob.memory.documents import Extracted, Piece, formats
from bob.memory.drafts import Draft
from bob.memory.write import Saved
from bob.text import counted, shortened
from bob.workspace import settings
from bob.workspace.audience import Actor, Audience

PASSAGES_AT_ONCE = 1000
_SHORT_PASSAGES = 10
_SHORT_LENGTH = 2000
SWITCHED_OFF = "Files are switched off in this workspace. An admin can switch them on with /bob settings."


@dataclass(frozen=True)
class Staged:
    """What `staging` has written already."""

    holder_id: int
    replaces: tuple[int, int] | None
    """The id and version of the file that the passages were put beside."""
    bytes_id: int | None = None
    """The item that has that file's new bytes."""


@dataclass(frozen=True)
class Upload:
    """A file that has been read and holds no secret. `prepare` makes one."""

    path: str
    content: bytes
    digest: str
    extracted: Extracted
    staged: Staged | None = None

    @property
    def description(self) -> str:
        pages, blank = self.extracted.pages, self.extracted.pages_without_text
        length = counted(pages, "page") + (f" ({blank:,} without text)" if blank else "") if pages else ""
        gaps = shortened(f"not read: {'; '.join(self.extracted.gaps)}", 500) if self.extracted.gaps else ""
        kind = formats.kind_of(self.path)
        return ", ".join(filter(None, [kind, length, formats.size_in_words(len(self.content)), gaps]))

    def draft(self, scope: str) -> Draft:
        return Draft(scope=scope, kind="file", title=self.path, text=self.description)


async def prepare(path: str, content: bytes, readers: documents.Readers | None = None) -> Upload:
    """Read a file for saving, outside a transaction as that is slow.

    Raise `InvalidInput` or `HoldsSecret` with the reason.
    """
    path = paths.checked_path(path)
    extracted = await documents.extract(paths.name_of(path), content, readers)
    digest = await asyncio.to_thread(hashlib.sha256, content)
    return Upload(path, content, f"file:{digest.hexdigest()[:32]}", extracted)


async def check_switched_on(session: Session) -> None:
    if not (await settings.load(session)).files:
        raise NotAllowed(SWITCHED_OFF)


async def check_may_save(session: Session, actor: Actor, scope: str) -> None:
    """Check the right to save, before a file is fetched and read. `save` checks again."""
    await check_switched_on(session)
    policy.check_may_write(actor, scope)
    if actor.kind in ("agent", "curator"):
        raise NotAllowed("Only people can add files. Upload it in Slack or the console.")


async def save(session: Session, actor: Actor, upload: Upload, draft: Draft) -> Saved:
    """`draft` is `upload.draft(scope)`, with whatever else is known of where the file came from.

    Where the path is taken it gets a numbered one, until a person chooses to `replace_with` it. An import replaces.
    """
    await check_may_save(session, actor, draft.scope)
    await _check_not_forgotten(session, upload, draft)
    new = write.as_item(actor, draft)
    old = None if draft.job_id else await _at_path(session, new)
    same = old if old and old.digest == upload.digest else old and await _numbered_copy(session, new, upload)
    if same:
        return await write.reinforce(session, actor, same, draft.said) if draft.said else Saved(same, "reinforced")
    if old and actor.kind == "operator":
        await _supersede(session, actor, old, draft)
        # Outsiders who were given the old bytes were not given these.
        old.staff_only = new.staff_only
        saved = Saved(old, "replaced")
    else:
        path = await folders.free_path(session, new) if old or draft.job_id else new.title
        if (staged := upload.staged) and not staged.replaces:
            return await _save_staged(session, actor, upload, replace(draft, title=path, staged_id=staged.holder_id))
        saved = await write.save(session, actor, replace(draft, title=path))
    await _fill(session, saved.item, upload)
    return saved


async def namesake(session: Session, audience: Audience, item: Item) -> Item | None:
    """Return the file whose path this one would have had, if it was saved under a numbered one."""
    path = paths.unnumbered(item.title)
    if path == item.title or item.version > 1 or item.origin == "bob":
        return None
    wanted = Item(scope=item.scope, teammate_id=item.teammate_id, staff_only=item.staff_only, title=path, text="")
    old = await _at_path(session, wanted)
    return next(iter(await read.read(session, audience, [old.id] if old else [])), None)


async def replace_with(session: Session, actor: Actor, old: Item, new: Item, staged: Staged) -> None:
    """Make one file the next version of another. The old bytes can be restored, and its readers stay the same."""
    policy.check_unlocked(new)
    await _supersede(session, actor, old, Draft(scope=old.scope, text=new.text, author_name=new.author_name))
    old.digest, old.author_id = new.digest, new.author_id
    await session.flush()
    await session.exec(update(Version).filter_by(item_id=old.id, number=old.version).values(author_id=new.author_id))
    await _switch_to(session, old, staged)
    await session.exec(update(Use).filter_by(item_id=new.id).values(item_id=old.id))
    await edit.copy_sources(session, new, old)


async def earlier_content(session: Session, audience: Audience, item: Item, number: int) -> bytes:
    ids = [one.id for one in await read.versions(session, audience, item.id) if one.number == number != item.version]
    found = (await session.exec(select(EarlierFile.content).where(col(EarlierFile.version_id).in_(ids)))).first()
    if found is None:
        raise NotFound("I no longer have that version of the file. Open its history again.")
    return found


async def earlier_versions(session: Session, audience: Audience, item: Item) -> list[Version]:
    """Return those that can be restored, newest first."""
    versions = await read.versions(session, audience, item.id)
    ids = select(EarlierFile.version_id).where(col(EarlierFile.version_id).in_([one.id for one in versions]))
    kept = set(await session.exec(ids))
    return [one for one in versions if one.id in kept and one.number != item.version]


async def restore(session: Session, actor: Actor, item: Item, upload: Upload) -> None:
    await check_may_save(session, actor, item.scope)
    await _supersede(session, actor, item, upload.draft(item.scope), "restored")
    await _fill(session, item, upload)


async def move(session: Session, actor: Actor, item: Item, *, path: str, scope: str, wider: bool) -> None:
    path = paths.checked_path(path)
    if formats.suffix_of(path) != formats.suffix_of(item.title):
        raise Refused(f"A new name doesn't change a file's type. Keep the ending {formats.suffix_of(item.title)}.")
    await edit.describe(session, actor, item, title=path, subject=item.subject, labels=item.labels)
    await edit.move(session, actor, item, scope, wider=wider)
    if await _at_path(session, item):
        raise Refused(f"There is a file called “{path}” there already. Rename one of the two.")


async def get(session: Session, audience: Audience, item_id: int) -> Item:
    item = (await session.exec(read.items(audience, kind="file").where(Item.id == item_id))).first()
    if item is None:
        raise NotFound("That file is gone, or is not one that you can see. Open /bob files for the current list.")
    return item


async def named(session: Session, audience: Audience, name: str, limit: int) -> list[Item]:
    """Return the files whose path holds these letters, shortest path first."""
    query = read.items(audience, kind="file").where(col(Item.title).icontains(name, autoescape=True))
    return list(await session.exec(query.order_by(func.length(Item.title), col(Item.id).desc()).limit(limit)))


async def content(session: Session, audience: Audience, item_id: int) -> bytes:
    item = await get(session, audience, item_id)
    return (await session.exec(select(Blob.content).where(Blob.item_id == item.id))).one()


async def passages(
    session: Session, audience: Audience, item_id: int, offset: int, limit: int, *, from_page: int | None = None
) -> tuple[list[Piece], int]:
    """Return some passages in the file's order, and how many there are from its start or from that page."""
    item = await get(session, audience, item_id)
    wanted = [_of(item)]
    if from_page:
        wanted.append(func.coalesce(Passage.page, from_page) >= from_page)
    total = (await session.exec(select(func.count()).select_from(Passage).where(*wanted))).one()
    query = select(Passage.text, Passage.page).where(*wanted).order_by(col(Passage.id))
    return [Piece(*row) for row in await session.exec(query.offset(offset).limit(limit))], total


async def all_passages(session: Session, audience: Audience, item_id: int) -> list[Piece]:
    return await pieces_of(session, await get(session, audience, item_id))


async def text_of(session: Session, file: Item) -> str:
    return "\n".join(piece.text for piece in await pieces_of(session, file))


async def pieces_of(session: Session, file: Item) -> list[Piece]:
    """Return them in the file's order, read in batches so that a long file does not hold up the event loop."""
    found, after = list[Piece](), 0
    query = select(Passage.id, Passage.text, Passage.page).filter_by(item_id=file.id, edition=file.edition)
    query = query.order_by(col(Passage.id))
    while rows := (await session.exec(query.where(Passage.id > after).limit(PASSAGES_AT_ONCE))).all():
        found += [Piece(text, page) for _, text, page in rows]
        after = rows[-1][0]
    return found


async def pieces_if_short(session: Session, file: Item) -> list[Piece]:
    """Return all of a file that is about a page long at most, and nothing of a longer one."""
    query = select(Passage.text, Passage.page).where(_of(file)).order_by(col(Passage.id)).limit(_SHORT_PASSAGES + 1)
    pieces = [Piece(*row) for row in await session.exec(query)]
    is_short = len(pieces) <= _SHORT_PASSAGES and sum(len(piece.text) for piece in pieces) <= _SHORT_LENGTH
    return pieces if is_short else []


async def passage_count(session: Session, item: Item) -> int:
    return (await session.exec(select(func.count()).select_from(Passage).where(_of(item)))).one()


def has_gaps(item: Item) -> bool:
    """Return whether its description says that people see more in it than Bob does."""
    return "without text" in item.text or "not read: " in item.text


def _of(file: Item) -> ColumnElement[bool]:
    # The edition is read with the passages, as the file may have been replaced since its row was.
    edition = select(Item.edition).filter_by(id=file.id).scalar_subquery()
    return (col(Passage.item_id) == file.id) & (col(Passage.edition) == edition)


async def _check_not_forgotten(session: Session, upload: Upload, draft: Draft) -> None:
    """Refuse a file on a forgotten topic.

    The gate sees only the item's own text, and a topic can be forgotten while a file on it is being read.
    """
    await tombstones.check(session, draft.said)
    saying = await tombstones.statement_of(session, draft)
    pieces = upload.extracted.pieces
    if saying.ts and await tombstones.on_forgotten_topics(
        session, [saying._replace(text=piece.text) for piece in pieces]
    ):
        raise Forgotten(tombstones.REFUSAL)


async def _at_path(session: Session, item: Item) -> Item | None:
    """Return another file in this one's place.

    As with notes, nothing that outsiders see may depend on a staff-only one.
    """
    same = {name: getattr(item, name) for name in ("scope", "teammate_id", "title")}
    query = select(Item).filter_by(kind="file", status="active", **same).order_by(col(Item.staff_only).desc())
    found = await session.exec(query)
    return next((other for other in found if other is not item and other.staff_only <= item.staff_only), None)


async def _numbered_copy(session: Session, item: Item, upload: Upload) -> Item | None:
    same = {"scope": item.scope, "teammate_id": item.teammate_id, "digest": upload.digest, "status": "active"}
    found = await session.exec(select(Item).filter_by(**same).where(Item.origin != "bob"))
    alike = (one for one in found if paths.unnumbered(one.title) == item.title)
    return next((one for one in alike if one.staff_only <= item.staff_only), None)


async def _supersede(session: Session, actor: Actor, old: Item, draft: Draft, reason: Outcome = "replaced") -> None:
    """Put the present bytes into the file's history, and start a version for the next."""
    await keep_as_earlier(session, old)
    # A job tells by the text whether an item changed under it, so no two versions may have the same.
    text = f"{draft.text}, version {old.version + 1}"
    await edit.replace_text(
        session, actor, old, text, reason=reason, said=draft.said, at=draft.at, author_name=draft.author_name
    )
    old.origin, old.job_id = draft.origin, None


async def keep_as_earlier(session: Session, file: Item, text: str | None = None) -> None:
    """Copy the present bytes into the file's history, unless they are there already."""
    is_present = (col(Version.item_id) == file.id, col(Version.number) == file.version)
    if not (await session.exec(select(EarlierFile.version_id).join(Version).where(*is_present))).first():
        text = await text_of(session, file) if text is None else text
        row = select(Version.id, Blob.content, literal(text)).where(*is_present, Blob.item_id == Version.item_id)
        await session.exec(insert(EarlierFile).from_select(["version_id", "content", "text"], row))


async def check_staged(session: Session, holder_id: int | None) -> Item:
    if (holder := await session.get(Item, holder_id)) is None or not holder.version:
        raise Refused("Saving that file took too long. Try again.")
    return holder


async def _switch_to(session: Session, file: Item, staged: Staged) -> None:
    """Make the staged passages the file's. Rows only change hands here, as deleting or copying them takes long."""
    await check_staged(session, staged.holder_id)
    await session.exec(update(Blob).filter_by(item_id=file.id).values(item_id=staged.holder_id))
    await session.exec(update(Blob).filter_by(item_id=staged.bytes_id).values(item_id=file.id))
    file.edition = staged.holder_id
    await session.flush()


async def _save_staged(session: Session, actor: Actor, upload: Upload, draft: Draft) -> Saved:
    item = await check_staged(session, draft.staged_id)
    saved = await write.save(session, actor, draft)
    item.digest = upload.digest
    await session.flush()
    return Saved(item, saved.outcome)


async def _fill(session: Session, item: Item, upload: Upload) -> None:
    item.digest = upload.digest
    if (staged := upload.staged) and staged.replaces == (item.id, item.version - 1):
        await check_staged(session, staged.bytes_id)
        await _switch_to(session, item, staged)
        return
    await session.flush()
    await session.exec(delete(Passage).where(_of(item)))
    await session.exec(delete(Blob).where(col(Blob.item_id) == item.id))
    await session.exec(insert(Blob).values(item_id=item.id, path="", content=upload.content))
    await add_passages(session, item.id, item.edition, upload.extracted.pieces)


async def add_passages(session: Session, item_id: int, edition: int, pieces: Iterable[Piece]) -> None:
    for batch in in_batches(pieces):
        rows = [{"item_id": item_id, "edition": edition, "text": text, "page": page} for text, page in batch]
        await (await session.connection()).execute(insert(Passage), rows)
