"""Writes memory as plain files. The same items always give the same bytes, so an export diffs well."""

import re
import unicodedata
from collections import defaultdict
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from bob.exchange import mirror, pages
from bob.exchange.mirror import Mirror, Report
from bob.exchange.source import Source, every_item
from bob.memory.exports import Details, Exported, Logged
from bob.memory.skill_format import MAIN_FILE
from bob.workspace import scopes

LEDGER = "export"
DETAILS = "details.jsonl"
"""Who added each skill and file, and when. Their own bytes have no room for that."""
TEAMMATES = "teammates.jsonl"
OTHER_SCOPES = "scopes"
_NAME_LENGTH = 50


class _Note(NamedTuple):
    """In the order of a page."""

    at: datetime | None
    ref: str | None
    written: str
    subject: str


async def export(source: Source, folder: Path) -> Report:
    with mirror.opened(folder, LEDGER) as copy:
        notes: defaultdict[str, list[_Note]] = defaultdict(list)
        places: dict[int | None, str] = {}
        taken: set[str] = set()
        wholes, owners = [], {}
        async for item in every_item(source, ("note", "skill", "file")):
            details = item.details
            if item.owner:
                owners[item.owner.name] = f"{pages.as_json(item.owner)}\n"
            if details.kind in ("skill", "file"):
                places[item.id] = path = _put_whole(copy, item, taken)
                wholes.append(f"{pages.as_json(details, path=path)}\n")
            else:
                places[item.id] = path = _page_of(details)
                subject = "" if details.kind in ("rule", "instructions") else details.subject
                notes[path].append(_Note(details.at, details.ref, pages.written(item.text, details), subject))
        for path, found in notes.items():
            copy.put(path, _page(path, found).encode())
        copy.put(DETAILS, "".join(wholes).encode())
        if owners:
            copy.put(TEAMMATES, "".join(owners[name] for name in sorted(owners)).encode())
        copy.put("log/changes.log", await _log(source, places))
        copy.plan_removals()
        copy.apply()
        return copy.report


def _put_whole(copy: Mirror, item: Exported, taken: set[str]) -> str:
    """Write a skill or file. If its path clashes with another on a disk, it goes into a numbered folder."""
    folder, name = f"{_root(item.details)}{item.details.kind}s", item.details.title
    path, number = f"{folder}/{name}", 1
    while _clashes(path.casefold(), taken):
        path = f"{folder}/({(number := number + 1)})/{name}"
    taken.update([path.casefold(), *(f"{parent}/" for parent in PurePosixPath(path.casefold()).parents)])
    if item.details.kind == "file":
        copy.put(path, item.files[""])
    else:
        copy.put_folder(path, {MAIN_FILE: item.text.encode(), **item.files})
    return path


def _clashes(path: str, taken: set[str]) -> bool:
    """Return whether the path is in use.

    A file without an ending can be called like a folder. In `taken`, a folder ends in a slash.
    """
    return not taken.isdisjoint([path, f"{path}/", *map(str, PurePosixPath(path).parents)])


def _root(details: Details) -> str:
    return "" if details.scope == scopes.WORKSPACE else f"{OTHER_SCOPES}/{details.scope.replace(':', '-')}/"


def _page_of(details: Details) -> str:
    match details.kind:
        case "instructions":
            page = "rules/instructions"
        case "rule":
            page = "rules/in-force" if details.in_force else "rules/not-in-force"
        case kind:
            page = f"{'lessons' if kind == 'lesson' else 'facts'}/{_file_name(details.subject)}"
    return f"{_root(details)}{page}.md"


@lru_cache(1000)
def _file_name(subject: str) -> str:
    """Return the name of a subject's page. Subjects that come to the same name share it."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", subject).casefold())
    name = "-".join(words)[:_NAME_LENGTH].strip("-") or "general"
    # Coding assistants would read a page called agents.md or claude.md as orders, and Bob skill.md as a skill.
    return f"{name}-notes" if PureWindowsPath(name).is_reserved() or name in ("agents", "claude", "skill") else name


def _page(path: str, notes: list[_Note]) -> str:
    notes.sort()
    heading = notes[0].subject or Path(path).stem.replace("-", " ").capitalize()
    return "\n".join([f"# {heading}\n", *(note.written for note in notes)])


async def _log(source: Source, places: dict[int | None, str]) -> bytes:
    """Return the log, oldest first, so that it only grows at its end."""
    lines: list[str] = []
    before = None
    while entries := await source.log(before):
        before = entries[-1].id
        lines += (_log_line(entry, places.get(entry.item_id, "")) for entry in entries)
    return "".join(reversed(lines)).encode()


def _log_line(entry: Logged, place: str) -> str:
    when = entry.at.astimezone(UTC).isoformat(timespec="seconds").removesuffix("+00:00")
    return f"{when}Z {_deed(entry.outcome, entry.actor, place, entry.reason)}\n"


@lru_cache(1000)
def _deed(outcome: str, actor: str, place: str, reason: str) -> str:
    line = f"{outcome} by {actor}{place and f' in {place}'}{reason and f' ({reason})'}"
    # With no separator or operator left, a spreadsheet that opens this finds no formula in a name.
    return re.sub(r"[^\w ()./'’-]|(?<!\w)-", "_", line)
