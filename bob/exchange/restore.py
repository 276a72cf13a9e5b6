"""Reads an export, and imports it."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from bob.db.engine import Database
from bob.db.session import in_batches
from bob.errors import BobError, InvalidInput, Refused
from bob.exchange import mirror, pages, skills
from bob.exchange.export import DETAILS, LEDGER, OTHER_SCOPES, TEAMMATES
from bob.exchange.load import BATCH, Summary, Tally
from bob.exchange.records import lines_of
from bob.memory import files, staging
from bob.memory.documents import formats
from bob.memory.exports import Details, Owner
from bob.memory.restore import ExportedItem, Restorer, add_teammate
from bob.memory.skill_format import MAIN_FILE
from bob.workspace import scopes, teammates

_PAGE_KINDS = {"rules": "rule", "lessons": "lesson", "facts": "fact"}


def is_export(folder: Path) -> bool:
    return (folder / DETAILS).is_file() or (folder / mirror.HOME / f"{LEDGER}.json").is_file()


def count(folder: Path) -> int:
    """Count an export's entries. This also finds damaged details before anything is imported."""
    return sum(1 for _ in _notes(folder, scopes.WORKSPACE)) + len(_wholes(folder)) + len(_lines(folder, TEAMMATES))


async def import_export(
    db: Database, folder: Path, scope: str, complain: Callable[[str], None], advance: Callable[[int], None]
) -> Summary:
    """Import an export. `scope` is for what lies at its top, which was the workspace's."""
    tally, restorer = Tally(complain, advance), Restorer()
    team = await _import_teammates(db, folder, tally)

    async def take_named(where: str, entry: ExportedItem) -> None:
        try:
            async with _staged(db, restorer, _owned(entry, team)) as entry, db.write() as session:
                tally.add(where, await restorer.take_named(session, entry))
        except Refused as refusal:
            tally.add(where, refusal)

    for batch in in_batches(_notes(folder, scope), db.batch_size(BATCH)):
        notes = []
        for where, entry in batch:
            if isinstance(entry, BobError):
                tally.add(where, entry)
            elif entry.details.kind == "instructions":
                await take_named(where, entry)
            else:
                try:
                    notes.append((where, _owned(entry, team)))
                except Refused as refusal:
                    tally.add(where, refusal)
        async with db.write() as session:
            results = await restorer.take(session, [entry for _, entry in notes])
        for (where, _), result in zip(notes, results, strict=True):
            tally.add(where, result)
    for path, fields in _wholes(folder).items():
        try:
            entry = await _whole(folder, path, fields, scope)
        except (InvalidInput, Refused) as refusal:
            tally.add(path, refusal)
        else:
            await take_named(path, entry)
    await _link(db, restorer)
    return await tally.finish(db)


async def _link(db: Database, restorer: Restorer) -> None:
    for links in in_batches(restorer.links, db.batch_size(BATCH)):
        async with db.write() as session:
            await restorer.link(session, links)


@asynccontextmanager
async def _staged(db: Database, restorer: Restorer, entry: ExportedItem) -> AsyncIterator[ExportedItem]:
    """Write a large file in steps beforehand, unless it is here already."""
    if isinstance(upload := entry.content, files.Upload):
        async with db.read() as session:
            old = await restorer.file_in_place_of(session, entry)
        if not (old and old.digest == upload.digest):
            async with staging.staged(db, upload, old) as upload:
                yield replace(entry, content=upload)
            return
    yield entry


async def _import_teammates(db: Database, folder: Path, tally: Tally) -> dict[str, int]:
    """Import the teammates, and return the ids of all who are here afterwards, by their folded names."""
    for number, line in _lines(folder, TEAMMATES).items():
        try:
            async with db.write() as session:
                tally.add(f"{TEAMMATES}, line {number}", await add_teammate(session, pages.from_json(line, Owner)))
        except (InvalidInput, Refused) as refusal:
            tally.add(f"{TEAMMATES}, line {number}", refusal)
    async with db.read() as session:
        return {teammates.folded(one.name): one.id for one in await teammates.everyone(session, archived_too=True)}


def _owned(entry: ExportedItem, team: dict[str, int]) -> ExportedItem:
    if not (name := entry.details.teammate):
        return entry
    if teammate_id := team.get(teammates.folded(name)):
        return replace(entry, teammate_id=teammate_id)
    raise Refused(f"Its teammate “{name[:40]}” is neither here nor in {TEAMMATES}. Add one with /bob teammates.")


def _lines(folder: Path, name: str) -> dict[int, str]:
    """Return a file's lines that are not blank, by number."""
    lines = lines_of(_checked(folder, name)) if (folder / name).exists() else ()
    return {number: line for number, line in enumerate(lines, 1) if line.strip()}


def _paths(folder: Path, part: str) -> Iterator[str]:
    """Yield the files in this part of each scope. Links to folders are not followed."""
    for root in (folder, *sorted((folder / OTHER_SCOPES).glob("*"))):
        for parent, folders, names in os.walk(root / part):
            folders.sort()
            for name in sorted(names):
                if not name.startswith("."):
                    yield Path(parent, name).relative_to(folder).as_posix()


def _checked(folder: Path, path: str) -> Path:
    file = folder.resolve() / path
    if file.resolve() != file or not file.is_relative_to(folder.resolve()):
        raise InvalidInput("It is a link, or lies outside the export. Put the file itself there.")
    if not (file.is_file() or file.is_dir()):
        raise InvalidInput(f"It is missing. Put it back, or remove its line from {DETAILS}.")
    return file


def _placed(details: Details, path: str, scope: str) -> Details:
    """Return the details with their scope. What lies in a scope's folder never widens to the workspace."""
    if "scope" in details.model_fields_set:
        scope = details.scope
    elif path.startswith(f"{OTHER_SCOPES}/"):
        scope = path.split("/")[1].replace("-", ":", 1)
    return details.model_copy(update={"scope": scopes.parse(scope)})


def _notes(folder: Path, scope: str) -> Iterator[tuple[str, ExportedItem | InvalidInput]]:
    for part, kind in _PAGE_KINDS.items():
        for path in (path for path in _paths(folder, part) if path.endswith(".md")):
            try:
                for note in pages.read(lines_of(_checked(folder, path), newline="\n")):
                    yield f"{path}, line {note.line}", _note(note, kind, path, scope)
            except InvalidInput as error:
                yield path, error


def _note(note: pages.ParsedNote, kind: str, path: str, scope: str) -> ExportedItem | InvalidInput:
    try:
        details = _placed(pages.from_json(note.details, Details), path, scope)
    except InvalidInput as error:
        return error
    if details.kind in ("skill", "file"):
        return InvalidInput(f"A {details.kind} belongs in {details.kind}s/. Move it there.")
    return ExportedItem(
        details if "kind" in details.model_fields_set else details.model_copy(update={"kind": kind}), note.text
    )


def _wholes(folder: Path) -> dict[str, str]:
    """Return the details of each skill and file by its path. Those that were added by hand come last."""
    listed = {}
    for number, line in _lines(folder, DETAILS).items():
        try:
            listed[str(json.loads(line)["path"]).replace("\0", "")] = line
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InvalidInput(f"{DETAILS}, line {number}: It is damaged. Mend or remove the line.") from None
    for path in _paths(folder, "files"):
        listed.setdefault(path, '{"kind": "file"}')
    for path in _paths(folder, "skills"):
        if _inside(path).partition("/")[2] == MAIN_FILE:
            listed.setdefault(path.removesuffix(f"/{MAIN_FILE}"), '{"kind": "skill"}')
    return listed


def _inside(path: str) -> str:
    """Return the part of a path below `files/` or `skills/`."""
    return path.split("/", 3 if path.startswith(f"{OTHER_SCOPES}/") else 1)[-1]


async def _whole(folder: Path, path: str, fields: str, scope: str) -> ExportedItem:
    file = _checked(folder, path)
    entry = ExportedItem(_placed(pages.from_json(fields, Details), path, scope), "")
    if entry.details.kind == "skill":
        found = await asyncio.to_thread(next, skills.read(file), None)
        assert found
        if isinstance(found.content, Refused):
            raise found.content
        return replace(entry, content=found.content)
    if entry.details.kind != "file":
        raise InvalidInput(f"{DETAILS} lists only skills and files. Remove its line.")
    try:
        formats.check(file.name, file.stat().st_size)
        content = await asyncio.to_thread(file.read_bytes)
    except OSError as error:
        raise InvalidInput(f"It can't be read ({error.strerror}). Check its permissions.") from None
    return replace(entry, content=await files.prepare(entry.details.title or _inside(path), content))
