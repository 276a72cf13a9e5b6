"""Skills as items: the text is the `SKILL.md`, letter for letter, and the folder's other files are blobs."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Self

from sqlalchemy import bindparam, delete, func
from sqlmodel import col, select

from bob.db.session import Session, upsert
from bob.db.tables.memory import Blob, Change, Item, Source, Use
from bob.decoding import NotText, decode
from bob.errors import EditConflict, HoldsSecret, NotAllowed, NotFound, Refused
from bob.memory import delete as deleting
from bob.memory import documents, drafts, edit, imports, journal, policy, provenance, read, skill_format, write
from bob.memory.drafts import Draft, Said
from bob.memory.skill_format import MAIN_FILE, InvalidSkill, Skill
from bob.text import shortened
from bob.work import scrubbing
from bob.workspace import scopes
from bob.workspace.audience import OPERATOR, Actor, Audience

MOST_FILES = 500
FOLDER_BYTES = 20_000_000
PATH_LENGTH = 200
_NOT_TEXT = f"{MAIN_FILE} is not plain text. Save it as UTF-8."
_NAMED = read.guidance_query("skill", lambda all_: all_.where(col(Item.title).in_(bindparam("names", expanding=True))))
_ANY = read.guidance_query("skill", lambda all_: all_.limit(1))
_ITS_FILES = "its files"
_NEAREST_FIRST = ("private", "channel", "workspace")


@dataclass(frozen=True)
class Folder:
    """A skill's files, checked. That reads every byte, so do it off the event loop."""

    text: str
    skill: Skill
    files: Mapping[str, bytes] = field(default_factory=dict)

    @classmethod
    def of_files(cls, files: Mapping[str, bytes]) -> Self:
        try:
            # A skill in UTF-8 is given back byte for byte, with its mark.
            mark = "\ufeff" if files[MAIN_FILE].startswith(BOM_UTF8) else ""
            text = mark + decode(files[MAIN_FILE]).text
        except NotText:
            raise InvalidSkill(_NOT_TEXT) from None
        return cls.of(text, {path: content for path, content in files.items() if path != MAIN_FILE})

    @classmethod
    def of(cls, text: str, files: Mapping[str, bytes]) -> Self:
        check_size(len(files), sum(map(len, files.values())))
        if drafts.checked_text("skill", text) != text:
            raise InvalidSkill(_NOT_TEXT)
        for path, content in files.items():
            check_file(path, content)
        return cls(text, skill_format.parse(text), files)


@dataclass(frozen=True)
class Known:
    """A skill that can be loaded. One that is built in has no item."""

    skill: Skill
    text: str
    item: Item | None = None

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(skill_format.parse(item.text), item.text, item)


def check_size(files: int, size: int) -> None:
    if files > MOST_FILES or size > FOLDER_BYTES:
        raise InvalidSkill(
            f"A skill holds {MOST_FILES} files and {FOLDER_BYTES // 1_000_000} MB at most. Remove some files."
        )


def check_file(path: str, content: bytes) -> None:
    is_inside = not PurePosixPath(path).is_absolute() and not {"", ".", ".."} & set(path.split("/"))
    if not (is_inside and path.isprintable() and len(path) <= PATH_LENGTH) or {"\\", ":"} & set(path):
        raise InvalidSkill(f"{shortened(path, 60)!r} is not a plain path inside the skill's folder. Rename it.")
    if path.casefold() == MAIN_FILE.casefold():
        raise InvalidSkill(f"A skill has one {MAIN_FILE}. Rename the other.")
    drafts.refuse_secret(path)
    try:
        drafts.refuse_secret(as_text(content) or "")
    except HoldsSecret as refusal:
        raise HoldsSecret(f"{path}: {refusal}") from None
    is_document = as_text(content) is None or content.startswith(b"%PDF")
    if is_document and (secret := documents.secret_in(path, content)):
        raise HoldsSecret(f"{path} seems to hold {secret}, so I didn't save it. Take that out and retry.")


def as_text(content: bytes) -> str | None:
    text = decode(content, errors="replace").text
    return None if "\0" in text else text


@cache
def built_in() -> dict[str, Known]:
    texts = [path.read_text("utf-8") for path in sorted(Path(__file__).with_name("built_in_skills").glob("*/*.md"))]
    return {known.skill.name: known for known in (Known(skill_format.parse(text), text) for text in texts)}


def built_in_for(audience: Audience) -> dict[str, Known]:
    """Return the built-in skills that the audience may use. They count as the workspace's."""
    return built_in() if audience.covers(Audience.of_scopes([scopes.WORKSPACE])) else {}


async def any_in_use(session: Session, audience: Audience) -> bool:
    return bool(await _ANY.all(session, audience))


async def by_name(session: Session, audience: Audience, names: list[str]) -> dict[str, Known]:
    """Return the skills by name. Of namesakes the one nearest to the person counts, and a built-in one last."""
    items = await _NAMED.all(session, audience, names=names)
    ranked = sorted(items, key=lambda item: (_NEAREST_FIRST.index(scopes.kind_of(item.scope)), -item.teammate_id))
    stored = {item.title: item for item in reversed(ranked)}
    found = built_in_for(audience) | {name: Known.of(item) for name, item in stored.items()}
    return {name: found[name] for name in names if name in found}


async def named_like(session: Session, audience: Audience, part: str, limit: int) -> list[Item]:
    starts_a_word = ("-" + col(Item.title)).contains(f"-{part}", autoescape=True)
    query = read.items(audience, kind="skill").where(starts_a_word)
    return list(await session.exec(query.order_by(col(Item.title)).limit(limit)))


async def page(
    session: Session, audience: Audience, offset: int, limit: int, person_id: str | None
) -> tuple[list[Item], int]:
    """Return the drafts that wait for this person, then the skills in use by name, and how many there are."""
    waits = (col(Item.status) == "proposed") & ((col(Item.author_id) == person_id) | col(Item.author_id).is_(None))
    query = select(Item).where(Item.kind == "skill", (col(Item.status) == "active") | waits, read.visible(audience))
    total = (await session.exec(select(func.count()).select_from(query.subquery()))).one()
    ordered = query.order_by(col(Item.status).desc(), col(Item.title), col(Item.id))
    return list(await session.exec(ordered.offset(offset).limit(limit))), total


async def get(session: Session, audience: Audience, item_id: int) -> Item:
    for item in await read.read(session, audience, [item_id], (*read.ACTIVE, *read.PROPOSED)):
        if item.kind == "skill":
            return item
    raise NotFound("That skill is gone, or is not one that you can see. Open /bob skills for the current list.")


async def sizes(session: Session, item: Item) -> dict[str, int]:
    """Return the sizes of the other files of a skill that the read gate gave out."""
    query = select(Blob.path, func.length(Blob.content)).where(Blob.item_id == item.id)
    return dict(sorted((path, size) for path, size in await session.exec(query)))


async def files(session: Session, item: Item, path: str | None = None) -> dict[str, bytes]:
    """Return a skill's other files, or only the one at `path`."""
    query = select(Blob).filter_by(item_id=item.id, **({} if path is None else {"path": path}))
    return {blob.path: blob.content for blob in await session.exec(query)}


async def set_files(session: Session, actor: Actor, item: Item, wanted: Mapping[str, bytes]) -> bool:
    """Replace a skill's other files, and return whether anything changed."""
    if wanted == (present := await files(session, item)):
        return False
    policy.check_may_write(actor, item.scope)
    policy.check_unlocked(item)
    check_size(len(wanted), sum(map(len, wanted.values())))
    if actor.kind == "operator" and present.items() - wanted.items() and await _has_files_by_hand(session, item):
        journal.log(session, "retired", actor, await journal.retired_copy(session, item), reason="before an import")
    if present or actor.kind == "person":
        journal.log(session, "edited", actor, item, reason=_ITS_FILES)
    await session.exec(delete(Blob).filter_by(item_id=item.id))
    session.add_all(Blob(item_id=item.id, path=path, content=content) for path, content in wanted.items())
    item.revision = await journal.bump(session, item.scope)
    await scrubbing.request(session)
    return True


async def _has_files_by_hand(session: Session, item: Item) -> bool:
    changes = select(Change.actor_kind).filter_by(item_id=item.id, reason=_ITS_FILES)
    return (await session.exec(changes.order_by(col(Change.id).desc()).limit(1))).first() == "person"


async def add(session: Session, actor: Actor, folder: Folder, draft: Draft) -> Item:
    item = (await write.save(session, actor, replace(draft, kind="skill", text=folder.text))).item
    await set_files(session, actor, item, folder.files)
    return item


async def import_folder(session: Session, folder: Folder, scope: str) -> imports.Result:
    """Import a skill. Its name is its ref, so importing it again updates it, and a deleted one stays out."""
    name = folder.skill.name
    said = Said(f"{drafts.IMPORT}skill:{scope}", drafts.fingerprint(name))
    draft = Draft(kind="skill", scope=scope, text=folder.text, origin="imported", said=said, author_name="", ref=name)
    [result] = await imports.Importer().take(session, [draft])
    if isinstance(result, Refused):
        raise result
    its_source = (Source.channel_id == said.channel_id, Source.ts == said.ts)
    item = (await session.exec(select(Item).join(Source).where(*its_source))).one()
    has_new_files = await set_files(session, OPERATOR, item, folder.files)
    return "updated" if has_new_files and result == "unchanged" else result


async def propose(session: Session, actor: Actor, draft: Draft) -> Item:
    """Store Bob's draft, in place of an untouched one of that name, which a restarted job leaves."""
    item = (await write.save(session, actor, replace(draft, kind="skill", origin="bob"))).item
    same = {
        name: getattr(item, name) for name in ("kind", "status", "origin", "scope", "title", "author_id", "version")
    }
    await deleting.drop(session, list(await session.exec(select(Item.id).filter_by(**same).where(Item.id != item.id))))
    return item


async def replaced_by(session: Session, audience: Audience, draft: Item) -> Item | None:
    """Return the skill that a draft replaces once kept. Where that would show too much, it becomes a copy."""
    for item in await read.read(session, audience, [draft.replaces_id] if draft.replaces_id else []):
        if provenance.may_show(await provenance.ingredients(session, draft), item.scope, released=not item.staff_only):
            return item
    return await edit.find_duplicate(session, draft)


async def keep(session: Session, actor: Actor, audience: Audience, draft: Item, *, version: int) -> Item:
    """Put a draft to use once a person has seen all of `version`. Return the skill that now holds its text."""
    policy.check_may_write(actor, draft.scope)
    if actor.kind != "person":
        raise NotAllowed("Only a person can keep a skill. Open /bob skills in Slack.")
    if draft.status != "proposed" or version != draft.version:
        raise EditConflict("That draft was changed or kept since you opened it. Open it again.")
    if (old := await replaced_by(session, audience, draft)) is None:
        if earlier := await read.read(session, audience, [draft.replaces_id] if draft.replaces_id else []):
            await set_files(session, actor, draft, await files(session, earlier[0]))
        await edit.activate(session, actor, draft)
        return draft
    text, ingredients = draft.text, await provenance.ingredients(session, draft)
    await deleting.drop(session, [draft.id])
    await edit.replace_text(session, actor, old, text)
    # People wrote the rest of this skill, so it hangs only on the notes that it now repeats.
    for ingredient in ingredients:
        if provenance.repeats_words_of(text, ingredient):
            await session.exec(upsert(session, Use).values(item_id=ingredient.id, derived_id=old.id, inherited=False))
    return old
