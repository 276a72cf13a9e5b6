"""Listing, opening, writing and keeping skills. History, locks, scopes and deleting are those of notes."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bob.db.tables.memory import Item
from bob.errors import EditConflict, NotFound, Refused
from bob.features.notes import editor
from bob.features.notes import service as notes
from bob.memory import edit as editing
from bob.memory import lists, skills
from bob.memory.drafts import Draft
from bob.memory.skill_format import MAIN_FILE
from bob.memory.skills import Folder, Known
from bob.recall.search import Query
from bob.services import Services
from bob.workspace.audience import Viewer

MOST_MATCHES = 50


@dataclass(frozen=True)
class Listing:
    skills: list[Known]
    total: int
    remark: str
    """Says that there may be more matches."""


@dataclass(frozen=True)
class OpenedSkill:
    known: Known
    files: Mapping[str, int] = field(default_factory=dict)
    """The size of each."""
    links: Sequence[Item] = ()
    backlinks: Sequence[Item] = ()
    replaces: Item | None = None
    """The skill that keeping this draft would change."""


async def listing(services: Services, viewer: Viewer, words: str, offset: int, limit: int) -> Listing:
    """List drafts, then skills in use, then the built-in ones."""
    built_in = [one for one in skills.built_in_for(viewer.here).values() if words.lower() in one.text.lower()]
    remark = ""
    if words:
        hits = await services.search.find(viewer.here, Query(words, kinds=("skill",), limit=MOST_MATCHES))
        named = await editor.skills_starting_with(services, viewer, words, MOST_MATCHES)
        matches = [*{item.id: item for item in (*named, *(hit.item for hit in hits))}.values()]
        items, stored = matches[offset : offset + limit], len(matches)
        remark = notes.remark_on_cut(MOST_MATCHES, hits, named)
    else:
        async with services.db.read() as session:
            items, stored = await skills.page(session, viewer.here, offset, limit, viewer.person.id)
    shown = [*await asyncio.to_thread(list, map(Known.of, items)), *built_in[max(offset - stored, 0) :]]
    return Listing(shown[:limit], stored + len(built_in), remark)


async def open_skill(services: Services, viewer: Viewer, item_id: int) -> OpenedSkill:
    async with services.db.read() as session:
        item = await skills.get(session, viewer.reach, item_id)
        return OpenedSkill(
            Known.of(item),
            await skills.sizes(session, item),
            await lists.linked(session, viewer.reach, item.id),
            await lists.linked(session, viewer.reach, item.id, backwards=True),
            await skills.replaced_by(session, viewer.reach, item) if item.status == "proposed" else None,
        )


def open_built_in(viewer: Viewer, name: str) -> OpenedSkill:
    if known := skills.built_in_for(viewer.reach).get(name):
        return OpenedSkill(known)
    raise NotFound("That skill is gone, or is not one that you can see. Open /bob skills for the current list.")


async def file(services: Services, viewer: Viewer, item_id: int, path: str) -> bytes:
    async with services.db.read() as session:
        item = await skills.get(session, viewer.reach, item_id)
        found = {MAIN_FILE: item.text.encode(), **await skills.files(session, item, path)}
    if path not in found:
        raise NotFound("That file is no longer in the skill. Open the skill again.")
    return found[path]


async def add(services: Services, viewer: Viewer, text: str, scope: str, files: Mapping[str, bytes] = {}) -> Item:
    editor.check_place(viewer, scope)
    folder = await asyncio.to_thread(Folder.of, text, files)
    draft = Draft(scope=scope, text=text, channel_name=await editor.public_name(services, scope))
    async with services.db.write() as session:
        return await skills.add(session, viewer.actor, folder, draft)


async def edit(services: Services, viewer: Viewer, item_id: int, text: str, *, version: int) -> Item:
    async with services.db.write() as session:
        item = await skills.get(session, viewer.reach, item_id)
        # Browsers and Slack each have line ends of their own, which is no edit.
        if text.strip().splitlines() != item.text.strip().splitlines():
            await editing.edit(session, viewer.actor, item, text, version=version)
        return item


async def change_file(services: Services, viewer: Viewer, item_id: int, path: str, content: bytes | None) -> None:
    """Add one of the skill's other files or, with no content, remove it."""
    if content is not None:
        await asyncio.to_thread(skills.check_file, path, content)
    async with services.db.write() as session:
        item = await skills.get(session, viewer.reach, item_id)
        files = await skills.files(session, item)
        if content is not None and files.get(path, content) != content:
            raise Refused("This skill has another file of that name. Remove that one first, or rename yours.")
        files.pop(path, None)
        await skills.set_files(session, viewer.actor, item, files | ({} if content is None else {path: content}))


async def keep(services: Services, viewer: Viewer, item_id: int, *, version: int, replaces_version: int) -> Item:
    """Put a draft into use. `replaces_version` is that of the skill which the person was told it replaces, or zero."""
    async with services.db.write() as session:
        draft = await skills.get(session, viewer.reach, item_id)
        old = await skills.replaced_by(session, viewer.reach, draft)
        if replaces_version != (old.version if old else 0):
            raise EditConflict("The skill of that name was changed since you opened this draft. Open it again.")
        return await skills.keep(session, viewer.actor, viewer.reach, draft, version=version)
