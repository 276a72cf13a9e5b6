"""Reads a folder of skills, and imports it."""

import asyncio
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bob.db.engine import Database
from bob.errors import InvalidInput, Refused
from bob.exchange.load import Summary, Tally
from bob.memory import skills
from bob.memory.skill_format import MAIN_FILE, InvalidSkill
from bob.memory.skills import Folder

DEEPEST = 4
"""How far below the folder given a skill may lie, as in `.claude/skills/NAME`."""
_NOT_CONTENT = {".git", ".DS_Store", "__pycache__", "node_modules", ".venv"}


@dataclass(frozen=True)
class Found:
    where: str
    content: Folder | Refused
    warnings: tuple[str, ...] = ()


def holds_skills(path: Path) -> bool:
    return any(_has_main_file(folder) for folder in _folders(_root(path), DEEPEST))


def read(path: Path) -> Iterator[Found]:
    """Yield the skills at `path`, which is one skill, its `SKILL.md`, or a folder with skills in it."""
    if not holds_skills(path):
        raise InvalidInput(f"There is no {MAIN_FILE} in or below {path}. Give a skill's folder, or a folder of them.")
    root, names = _root(path), set()
    for folder in _folders(root, DEEPEST):
        where = folder.name if folder == root else folder.relative_to(root).as_posix()
        where = where if where.isprintable() else ascii(where)
        try:
            content, warnings = _read_one(folder)
            if content.skill.name in names:
                raise InvalidSkill("Another folder here holds a skill of that name. Rename one of them.")
            names.add(content.skill.name)
            yield Found(where, content, warnings)
        except Refused as refusal:
            yield Found(where, refusal)
        except OSError as error:
            yield Found(where, InvalidSkill(f"It can't be read ({error.strerror}). Check its permissions."))


async def import_skills(db: Database, path: Path, scope: str, complain: Callable[[str], None]) -> Summary:
    """Import skills. A broken one is reported with the reason, and the rest go on."""
    tally, folders = Tally(complain), read(path)
    while found := await asyncio.to_thread(next, folders, None):
        try:
            if isinstance(found.content, Refused):
                raise found.content
            async with db.write() as session:
                tally.add(found.where, await skills.import_folder(session, found.content, scope))
        except Refused as refusal:
            tally.add(found.where, refusal)
        for warning in found.warnings:
            complain(f"{found.where}: Warning. {warning}")
    return await tally.finish(db)


def _root(path: Path) -> Path:
    return (path.parent if path.name == MAIN_FILE else path).resolve()


def _has_main_file(folder: Path) -> bool:
    return os.path.lexists(folder / MAIN_FILE)


def _folders(folder: Path, depth: int) -> Iterator[Path]:
    """Yield the skills' folders, and those that look meant to be one. Links to folders count only as the latter."""
    if _has_main_file(folder):
        yield folder
    elif depth and folder.is_dir() and os.access(folder, os.R_OK | os.X_OK) and not folder.is_symlink():
        children = [child for child in sorted(folder.iterdir()) if child.is_dir() and child.name not in _NOT_CONTENT]
        has_skills = any(map(_has_main_file, children))
        for child in children:
            below = list(_folders(child, depth - 1))
            yield from below or ([child] if has_skills and not child.name.startswith(".") else [])


def _read_one(folder: Path) -> tuple[Folder, tuple[str, ...]]:
    if folder.is_symlink():
        raise InvalidSkill("It is a link, and I don't follow links. Import the folder that it points to.")
    files: dict[str, bytes] = {}
    warnings, size = [], 0
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = sorted(set(folders) - _NOT_CONTENT)
        for path in (Path(parent, name) for name in [*folders, *sorted(set(names) - _NOT_CONTENT)]):
            inside = path.relative_to(folder).as_posix()
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                warnings.append(f"{inside!r} is a link or a special file, so I left it out.")
            elif path.is_file():
                skills.check_size(len(files), size := size + path.stat().st_size)
                files[inside] = path.read_bytes()
    if MAIN_FILE not in files:
        raise InvalidSkill(f"It has no file named {MAIN_FILE}. Add one, in capitals.")
    content = Folder.of_files(files)
    if content.skill.name != folder.name:
        raise InvalidSkill(f"The name is {content.skill.name}, and it must match the folder. Rename one of them.")
    return content, (*content.skill.warnings, *warnings)


def _raise(error: OSError) -> None:
    raise error
