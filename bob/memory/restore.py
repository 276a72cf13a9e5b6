"""The write gate for an export that comes back, with the authors, locks, rule states and links that it lists."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlalchemy import literal, update
from sqlmodel import col, select

from bob.db.session import Session, add_rows
from bob.db.tables.memory import Item, Link, Version, Vote
from bob.db.tables.teammates import Teammate
from bob.errors import Forgotten, Refused
from bob.memory import edit, exports, files, guidance, imports, journal, skills, tombstones, write
from bob.memory.drafts import Draft, Said, checked_text
from bob.memory.exports import Details, Owner
from bob.memory.files import Upload
from bob.memory.imports import Result
from bob.memory.skills import Folder
from bob.workspace import activity, scopes, teammates
from bob.workspace.activity import Event
from bob.workspace.audience import OPERATOR, Audience


@dataclass(frozen=True)
class ExportedItem:
    details: Details
    content: str | Folder | Upload
    teammate_id: int = 0


async def add_teammate(session: Session, owner: Owner) -> Result:
    """Add an exported teammate, unless one of that name is here already."""
    if teammates.named(owner.name, [teammates.BOB, *await teammates.everyone(session, archived_too=True)]):
        return "unchanged"
    session.add(Teammate(**owner.model_dump(exclude={"brief"}), brief=checked_text("note", owner.brief, "system")))
    activity.record(session, Event.TEAMMATE_CHANGED, None, detail="imported")
    return "added"


class Restorer:
    """One run of an import. Links wait for its end, as they may point to what comes later."""

    def __init__(self) -> None:
        self.links: list[tuple[int, str, str, str]] = []

    async def take(self, session: Session, batch: Sequence[ExportedItem]) -> list[Result]:
        """Import notes. A skill, a file or the instructions go through `take_named`."""
        drafts = [_draft(entry) for entry in batch]
        results: list[Result | None] = []
        for entry, draft, known in zip(batch, drafts, await _known(session, drafts), strict=True):
            try:
                results.append(await _bring_up_to_date(session, known, entry, draft))
            except Refused as refusal:
                results.append(refusal)
        new = [position for position, result in enumerate(results) if result is None]
        all_saved = await write.save_many(session, OPERATOR, [drafts[position] for position in new])
        for position, saved in zip(new, all_saved, strict=True):
            results[position] = imports.result_of(drafts[position], saved)
            if results[position] == "added" and isinstance(saved, write.Saved):
                await self._dress(session, saved.item, batch[position].details)
        return [result for result in results if result]

    async def take_named(self, session: Session, entry: ExportedItem) -> Result:
        """Import a skill, a file or the instructions. A refusal is raised, so that the transaction is rolled back."""
        draft, content = _draft(entry), entry.content
        [known] = await _known(session, [draft])
        if result := await _bring_up_to_date(session, known, entry, draft):
            return result
        if namesake := await _namesake(session, draft):
            if await _is_same(session, namesake, entry):
                return "unchanged"
            raise Refused(f"Bob has a different “{draft.title}” already. Change or delete that one in the console.")
        if isinstance(content, Folder):
            item = await skills.add(session, OPERATOR, content, draft)
        elif isinstance(content, Upload):
            item = (await files.save(session, OPERATOR, content, draft)).item
        else:
            item = (await write.save(session, OPERATOR, draft)).item
        await self._dress(session, item, entry.details)
        return "added"

    async def file_in_place_of(self, session: Session, entry: ExportedItem) -> Item | None:
        """Return the file that `take_named` is likely to compare this one with."""
        [known] = await _known(session, [draft := _draft(entry)])
        found = known[0] if isinstance(known, tuple) else await _namesake(session, draft)
        return found if found and found.kind == "file" else None

    async def link(self, session: Session, links: Sequence[tuple[int, str, str, str]]) -> None:
        for from_id, relation, scope, ref in links:
            stamps = [imports.said_in_import(kind, scope, ref, "").stamp for kind in ("note", "skill", "file")]
            targets = (await imports.imported_before(session, stamps)).values()
            if await session.get(Item, from_id):
                rows = [{"from_id": from_id, "to_id": target.id, "relation": relation} for target in targets]
                await add_rows(session, Link, rows, unless_there=True)

    async def _dress(self, session: Session, item: Item, details: Details) -> None:
        """Apply an entry's details to its item.

        Only what is new here gets these, so an old export cannot undo what people have done since.
        """
        item.locked = details.locked
        item.in_channels = details.in_channels and scopes.kind_of(item.scope) == "private"
        if details.author_id:
            item.author_id = details.author_id
            await session.exec(update(Version).filter_by(item_id=item.id).values(author_id=details.author_id))
            await _name_the_speaker(session, item, details.author_id)
        if details.kind == "rule":
            session.add_all(Vote(item_id=item.id, person_id=one, version=1) for one in set(details.approved_by))
            in_force = await guidance.rules_in_force(session, Audience.of_scopes([item.scope]))
            if details.in_force and sum(len(rule.text) for rule in (*in_force, item)) <= guidance.RULES_LENGTH:
                item.status, item.revision = "active", await journal.bump(session, item.scope)
        for relation, refs in (("refers", details.refers), ("disputes", details.disputes)):
            self.links += [(item.id, relation, item.scope, ref) for ref in refs]


async def _name_the_speaker(session: Session, note: Item, person_id: str) -> None:
    """Set whom a note's "I" means. An import knows whom "I" means only by name, but an export has their id."""
    if not note.subject_id:
        return
    twins = select(Item.id).filter_by(scope=note.scope, digest=note.digest, subject_id=person_id, status="active")
    if (await session.exec(twins)).first() is None:
        note.subject_id, note.people = person_id, note.people | {person_id: note.author_name}


def _draft(entry: ExportedItem) -> Draft:
    details, content, ref = entry.details, entry.content, entry.details.ref
    if isinstance(content, Folder):
        text, title, ref = content.text, content.skill.name, ref or content.skill.name
    elif isinstance(content, Upload):
        text, title, ref = content.description, content.path, ref or content.path
    else:
        text, title = content, guidance.INSTRUCTIONS_TITLE if details.kind == "instructions" else details.title
    kind = details.kind if details.kind == "skill" or details.kind == "file" else "note"
    return Draft(
        kind=kind,
        category="fact" if details.kind in ("instructions", "skill", "file") else details.kind,
        origin="system" if details.kind == "instructions" else "imported",
        scope=details.scope,
        text=text,
        title=title,
        ref=ref,
        said=imports.said_in_import(kind, details.scope, ref, text),
        overheard=details.released,
        at=details.at,
        expires_at=details.expires,
        author_name=details.author,
        channel_name=details.channel,
        subject=details.subject,
        labels=details.labels,
        teammate_id=0 if details.kind in ("rule", "instructions") else entry.teammate_id,
    )


def _said(draft: Draft) -> Said:
    assert draft.said
    return draft.said


async def _known(session: Session, drafts: Sequence[Draft]) -> list[tuple[Item, bool] | Forgotten | None]:
    """Return the item that each stands for, and whether it is that very item and not one that it merely repeated."""
    imported = await imports.imported_before(session, [_said(draft).stamp for draft in drafts])
    found: list[tuple[Item, bool] | Forgotten | None] = [
        (item, item.ref == draft.ref) if (item := imported.get(_said(draft).stamp)) else None for draft in drafts
    ]
    if not (bob := await exports.installation(session)):
        return found
    own = {place: ref for place, draft in enumerate(drafts) if (ref := exports.read_own_ref(draft.ref, bob.name))}
    items = await session.exec(select(Item).where(col(Item.id).in_([item_id for item_id, _ in own.values()])))
    by_ref = {exports.ref_of(item.ref, item.id, item.stored_at, bob.name): item for item in items}
    for place, (_, stored_at) in own.items():
        if item := by_ref.get(drafts[place].ref or ""):
            found[place] = item, True
        elif not found[place] and bob.exported_at and stored_at <= bob.exported_at.timestamp():
            found[place] = Forgotten(tombstones.REFUSAL)
    return found


async def _bring_up_to_date(
    session: Session, known: tuple[Item, bool] | Forgotten | None, entry: ExportedItem, draft: Draft
) -> Result | None:
    """Update a known item from its entry. Return None if the entry needs an item of its own."""
    if isinstance(known, Forgotten):
        raise known
    if known is None:
        return None
    item, is_itself = known
    if not is_itself:
        return "unchanged" if await imports.has_said(session, item, draft.text) else None
    has_moved_on = item.scope != draft.scope or item.status == "retired" or bool(draft.at and draft.at < item.at)
    if has_moved_on or item.kind != draft.kind or await _is_same(session, item, entry):
        return "unchanged"
    # With the same date and another text, it was edited by hand, and that happened now.
    at = draft.at if draft.at != item.at else None
    if isinstance(entry.content, Upload):
        in_its_place = replace(draft, at=at, said=None, title=item.title, teammate_id=item.teammate_id)
        await files.save(session, OPERATOR, entry.content, in_its_place)
        return "updated"
    await edit.replace_text(session, OPERATOR, item, draft.text, at=at, author_name=draft.author_name)
    if isinstance(entry.content, Folder):
        await skills.set_files(session, OPERATOR, item, entry.content.files)
    return "updated"


async def _is_same(session: Session, item: Item, entry: ExportedItem) -> bool:
    if isinstance(content := entry.content, Folder):
        return (item.text, await skills.files(session, item)) == (content.text, content.files)
    return item.digest == content.digest if isinstance(content, Upload) else item.text == content.strip()


async def _namesake(session: Session, draft: Draft) -> Item | None:
    if draft.origin == "system":
        return await guidance.get_instructions(session, Audience.of_scopes([draft.scope]))
    staff_only = scopes.kind_of(draft.scope) == "channel" and not draft.overheard
    same = {name: getattr(draft, name) for name in ("scope", "kind", "title", "teammate_id", "status")}
    return (
        await session.exec(select(Item).filter_by(**same).where(col(Item.staff_only) <= literal(staff_only)))
    ).first()
