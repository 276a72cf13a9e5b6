"""Adding, browsing, moving and deleting stored files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bob.db.engine import Database
from bob.db.session import Session
from bob.db.tables.memory import Item, Version
from bob.errors import EditConflict
from bob.features.notes import service as notes
from bob.features.notes.service import MOST_MATCHES, Entry
from bob.language.words import excerpt, stem
from bob.language.words import words as words_of
from bob.memory import edit, files, folders, paths, policy, read, staging
from bob.memory.documents import Piece, Readers
from bob.memory.write import Saved
from bob.recall.search import Hit, Query
from bob.services import Services
from bob.workspace import settings
from bob.workspace.audience import Actor, Viewer

EXCERPT_LENGTH = 240


@dataclass(frozen=True)
class Folder:
    path: str
    folders: dict[str, int]
    """Each with how many files it holds."""
    files: Sequence[Item]
    total: int
    """Of the files directly in it."""


async def add(
    db: Database,
    actor: Actor,
    scope: str,
    path: str,
    content: bytes,
    *,
    wider: bool = False,
    readers: Readers | None = None,
) -> Saved:
    """Save a file. `wider` releases it to a channel's outsiders, or lets it follow its owner into channels."""
    async with db.read() as session:
        await files.check_may_save(session, actor, scope)
    upload = await files.prepare(path, content, readers)
    async with staging.staged(db, upload) as upload, db.write() as session:
        saved = await files.save(session, actor, upload, replace(upload.draft(scope), overheard=wider))
        if saved.outcome == "created":
            await edit.move(session, actor, saved.item, scope, wider=wider)
        return saved


async def are_switched_on(services: Services) -> bool:
    async with services.db.read() as session:
        return (await settings.load(session)).files


async def listing(
    services: Services, viewer: Viewer, words: str, offset: int, limit: int
) -> tuple[list[Entry], int, str]:
    """Return one page of files, newest or best first, how many there are in all, and the search's remark."""
    hits, remark = await search(services, viewer, words) if words else ([], "")
    matches = [hit.item for hit in hits]
    async with services.db.read() as session:
        if words:
            found, total = matches[offset : offset + limit], len(matches)
        else:
            found, total = await read.page(session, viewer.here, offset, limit, kind="file")
        return await notes.entries(services, session, viewer, found), total, remark


async def search(services: Services, viewer: Viewer, words: str) -> tuple[list[Hit], str]:
    """Find files, each with its best passage, and say if there may be more. Those that match by name come first."""
    query = Query(words, kinds=("file",), timezone=viewer.person.timezone, limit=MOST_MATCHES)
    hits = await services.search.find(viewer.here, query)
    async with services.db.read() as session:
        by_name = await files.named(session, viewer.here, words, MOST_MATCHES)
    stems = {stem(word) for word in words_of(words)}
    best = {hit.item.id: replace(hit, text=excerpt(hit.text, stems, EXCERPT_LENGTH)) for hit in reversed(hits)}
    in_order = {item.id: item for item in (*by_name, *(hit.item for hit in hits))}
    found = [best.get(id_) or Hit(item, "", 0) for id_, item in in_order.items()]
    return found, notes.remark_on_cut(MOST_MATCHES, hits, by_name)


async def folder(services: Services, viewer: Viewer, path: str, offset: int, limit: int) -> Folder:
    path = paths.checked_folder(path)
    async with services.db.read() as session:
        found, total = await folders.files_in(session, viewer.here, path, offset, limit)
        return Folder(path, await folders.subfolders(session, viewer.here, path), found, total)


async def preview(
    services: Services, viewer: Viewer, item_id: int, offset: int, limit: int, from_page: int | None = None
) -> tuple[Item, list[Piece], int]:
    """Return a file, some of its passages as Bob reads them, and how many there are."""
    async with services.db.read() as session:
        item = await files.get(session, viewer.reach, item_id)
        return item, *await files.passages(session, viewer.reach, item_id, offset, limit, from_page=from_page)


async def download(services: Services, viewer: Viewer, item_id: int) -> tuple[Item, bytes]:
    async with services.db.read() as session:
        return await files.get(session, viewer.reach, item_id), await files.content(session, viewer.reach, item_id)


async def get(services: Services, viewer: Viewer, item_id: int) -> Item:
    async with services.db.read() as session:
        return await files.get(session, viewer.reach, item_id)


async def namesakes(services: Services, viewer: Viewer, item_ids: Sequence[int]) -> list[tuple[Item, Item]]:
    """Return those of the files that got a numbered name, each with the file that has the plain one."""
    async with services.db.read() as session:
        found = [one for one in await read.read(session, viewer.reach, item_ids) if one.kind == "file"]
        return [(new, old) for new in found if (old := await files.namesake(session, viewer.reach, new))]


def question(new: Item, old: Item) -> str:
    whose = f", from {old.author_name}" if old.author_name else ""
    return (
        f"There is already a “{old.title}”{whose}, so I saved this one as “{paths.name_of(new.title)}”. "
        f"Shall it replace the other? That one could still be restored. {policy.guest_notice(old)}"
    ).strip()


async def replace_with(services: Services, viewer: Viewer, old_id: int, new_id: int, version: int) -> Item:
    async def checked(session: Session) -> tuple[Item, Item]:
        old, new = [await files.get(session, viewer.reach, id_) for id_ in (old_id, new_id)]
        notes.check_unchanged(old, version)
        other = await files.namesake(session, viewer.reach, new)
        if other is None or other.id != old.id:
            raise EditConflict("One of the two files was moved or changed since, so I kept both.")
        await files.check_may_save(session, viewer.actor, old.scope)
        return old, new

    async with services.db.read() as session:
        old, new = await checked(session)
    async with staging.staged_copy(services.db, new, old) as staged, services.db.write() as session:
        old, new = await checked(session)
        await files.replace_with(session, viewer.actor, old, new, staged)
        await staging.discard(session, new)
        return old


async def earlier_versions(services: Services, viewer: Viewer, item: Item) -> list[Version]:
    async with services.db.read() as session:
        return await files.earlier_versions(session, viewer.reach, item)
