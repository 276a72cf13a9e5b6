"""Keeps some files in a folder as Bob wants them, and touches nothing there that he did not write.

A ledger in `.bob/` lists what he wrote. Changes are gathered first, so a run that fails halfway changes nothing.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from bob import clock
from bob.errors import InvalidInput
from bob.exchange.hand_edits import HandEdits

HOME = ".bob"
HAND_EDITS = f"{HOME}/hand-edits"
PLAIN_COPY = "bob-memory.txt"
SHARED = ("AGENTS.md", "CLAUDE.md")
"""In these, only the section between two marks is Bob's."""
MARK = "<!-- bob:"
BEGIN, END = f"{MARK}begin. Written by bob sync. Correct it in Slack, not here. -->", f"{MARK}end -->"

_MARKS = re.compile(rb"^(?:\xef\xbb\xbf)?(<!-- bob:(begin|end)\b[^\r\n]*)", re.MULTILINE)


class Ledger(BaseModel):
    files: dict[str, list[str]] = {}
    """The hash of each. While a run is under way, both the old one and the new one."""
    skills: list[str] = []


@dataclass(frozen=True)
class Change:
    path: str
    action: Literal["write", "remove"]
    was_edited: bool


@dataclass
class Report:
    changes: list[Change] = field(default_factory=list)
    left_alone: dict[str, str] = field(default_factory=dict)
    """Why, by path."""
    unchanged: int = 0
    copies: str = ""
    """The folder that the copies of hand edits are in."""
    repeating: list[str] = field(default_factory=list)
    """The copies of hand edits that repeat a note which this run took out."""

    @property
    def what_stays(self) -> list[str]:
        return [f"{copy} repeats a note that is gone. It is a hand edit, so it stays." for copy in self.repeating]

    def __str__(self) -> str:
        removed = sum(change.action == "remove" for change in self.changes)
        counts = f"{len(self.changes) - removed:,} written, {removed:,} removed, {self.unchanged:,} unchanged."
        return "\n".join([*self.what_stays, counts])


class Mirror:
    def __init__(self, root: Path, name: str, *, pretend: bool) -> None:
        self._root, self._pretend = root, pretend
        self._ledger_file, self._staging = root / HOME / f"{name}.json", root / HOME / "staging"
        self._old = _load(self._ledger_file)
        self._hand_edits = HandEdits(root, root / HOME / f"{name}.lines")
        self.ledger = Ledger(skills=self._old.skills)
        self.report = Report(copies=f"{HAND_EDITS}/{clock.now():%Y-%m-%dT%H%M%S.%f}")

    def put_folder(self, folder: str, files: Mapping[str, bytes]) -> None:
        """Put these files in a folder, unless someone else's folder is there."""
        is_ours = any(path.startswith(f"{folder}/") for path in self._old.files)
        if is_ours or not os.path.lexists(self._root / folder):
            for inside, content in files.items():
                self.put(f"{folder}/{inside}", content)
        else:
            self.report.left_alone[folder] = "something of that name is there that Bob did not write"

    def put(self, path: str, content: bytes) -> None:
        if not self._is_within_reach(path):
            return
        present = self._present(path)
        if present is not None and path not in self._old.files and path not in SHARED:
            self.report.left_alone[path] = "Bob did not write it"
            return
        self.ledger.files[path] = [_hash(content)]
        self._hand_edits.note(path, content)
        # Git on Windows changes line ends, which is no edit.
        is_known = _hash(content) in self._old.files.get(path, ()) or path in SHARED
        if present is not None and (present == content or (is_known and _unix(present) == content)):
            self.report.unchanged += 1
            return
        if not self._pretend:
            (self._staging / str(len(self.report.changes))).write_bytes(content)
        self._note(path, "write", present)

    def plan_removals(self) -> None:
        """Plan to remove all that was written before and not put this time."""
        for path in sorted(self._old.files.keys() - self.ledger.files.keys()):
            if not self._is_within_reach(path):
                self.ledger.files[path] = self._old.files[path]
            elif (present := self._present(path)) is not None:
                self._note(path, "remove", present)

    def apply(self) -> None:
        paths = self._old.files.keys() | self.ledger.files.keys()
        either = {path: self._old.files.get(path, []) + self.ledger.files.get(path, []) for path in paths}
        if self.report.changes:
            self._save(Ledger(files=either, skills=self.ledger.skills))
        # Removals go first: on some disks, Acme.pdf and acme.pdf are one file.
        for number, change in sorted(enumerate(self.report.changes), key=lambda pair: pair[1].action):
            file, staged = self._root / change.path, self._staging / str(number)
            if change.was_edited:
                edited = self._present(change.path) or b""
                self._hand_edits.keep(change.path, edited, f"{self.report.copies}/{change.path}")
            if change.path in SHARED:
                section = staged.read_bytes() if change.action == "write" else b""
                if whole := _with_section(file.read_bytes() if file.exists() else b"", section):
                    staged.write_bytes(whole)
                    _move(staged, file)
                    continue
            if change.action == "write":
                _move(staged, file)
            else:
                self._remove(change.path)
        self._hand_edits.settle(HAND_EDITS)
        self.report.repeating = self._hand_edits.repeating(HAND_EDITS)
        if self.report.changes or self.ledger != self._old or not self._ledger_file.exists():
            self._save(self.ledger)

    def _note(self, path: str, action: Literal["write", "remove"], present: bytes | None) -> None:
        written = set(self._old.files.get(path, ()))
        was_edited = present is not None and written.isdisjoint(map(_hash, (present, _unix(present))))
        self._hand_edits.note_present(path, present or b"")
        self.report.changes.append(Change(path, action, was_edited))

    def _present(self, path: str) -> bytes | None:
        if not (file := self._root / path).is_file():
            return None
        content = file.read_bytes()
        if path not in SHARED:
            return content
        return content[slice(*span)] if (span := _section(content)) else None

    def _is_within_reach(self, path: str) -> bool:
        """Return whether a path is safe to write. A ledger or a remote Bob is not trusted to stay inside the folder."""
        parts, file = path.split("/"), self._root / path
        steps = [self._root.joinpath(*parts[:length]) for length in range(1, len(parts) + 1)]
        if {"", ".", "..", ".git", HOME} & {part.lower() for part in parts} or {"\\", ":", "\0"} & set(path):
            problem = "it is not a plain path inside this folder"
        elif path in SHARED and file.is_symlink() and file.resolve() in (self._root / name for name in SHARED):
            return False
        elif any(step.is_symlink() for step in steps):
            problem = "it is, or lies behind, a link"
        elif any(step.is_file() for step in steps[:-1]) or (file.exists() and not file.is_file()):
            problem = "something else is in its way"
        elif path in SHARED and file.exists() and not _can_hold_section(file.read_bytes()):
            problem = f"it is not UTF-8 text with one {MARK}begin line and one {MARK}end line, or neither"
        else:
            return True
        self.report.left_alone[path] = problem
        return False

    def _remove(self, path: str) -> None:
        (self._root / path).unlink()
        with suppress(OSError):
            for folder in PurePosixPath(path).parents[:-1]:
                (self._root / folder).rmdir()

    def _save(self, ledger: Ledger) -> None:
        ordered = Ledger(files=dict(sorted(ledger.files.items())), skills=ledger.skills)
        (staged := self._staging / "ledger").write_bytes(f"{ordered.model_dump_json(indent=1)}\n".encode())
        _move(staged, self._ledger_file)


@contextmanager
def opened(folder: Path, name: str, *, pretend: bool = False) -> Iterator[Mirror]:
    """Lock a folder and yield its mirror. With `pretend`, nothing on disk changes and it must not be applied."""
    root = folder.resolve()
    home = root / HOME
    try:
        if any(path.is_symlink() for path in (home, *(home.iterdir() if home.is_dir() else ()))):
            raise InvalidInput(f"{home} is or holds a link, and I don't follow links. Remove the link.")
        with ExitStack() as stack:
            if not pretend:
                home.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(home / "lock"))
                if not (home / ".gitignore").exists():
                    (home / ".gitignore").write_bytes(b"*.lines\nhand-edits/\nlock\nstaging/\n")
                shutil.rmtree(home / "staging", ignore_errors=True)
                (home / "staging").mkdir()
                stack.callback(shutil.rmtree, home / "staging")
            yield Mirror(root, name, pretend=pretend)
    except OSError as error:
        raise InvalidInput(
            f"Cannot use {error.filename or folder} ({error.strerror}). Check the folder, its permissions and its disk."
        ) from None


def blank_section(text: str) -> str:
    """Return the text without what Bob wrote, and with the other lines where they were."""
    content = text.encode()
    start, end = _section(content) or (0, 0)
    return (content[:start] + b"\n" * content.count(b"\n", start, end) + content[end:]).decode()


def _load(file: Path) -> Ledger:
    try:
        return Ledger.model_validate_json(file.read_bytes()) if file.exists() else Ledger()
    except ValidationError:
        raise InvalidInput(
            f"{file} is damaged. Restore it, or remove it along with the files that Bob wrote."
        ) from None


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _unix(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _move(staged: Path, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if file.exists():
        shutil.copymode(file, staged)
    staged.replace(file)


def _section(content: bytes) -> tuple[int, int] | None:
    marks = [*_MARKS.finditer(content)]
    return (marks[0].start(1), marks[1].end(1)) if [mark[2] for mark in marks] == [b"begin", b"end"] else None


def _can_hold_section(content: bytes) -> bool:
    return b"\0" not in content and bool(_section(content) or not _MARKS.search(content))


def _with_section(content: bytes, section: bytes) -> bytes:
    newline = b"\r\n" if b"\r\n" in content else b"\n"
    section = section.replace(b"\n", newline)
    if not (span := _section(content)):
        gap = b"" if not content else newline if content.endswith(b"\n") else newline * 2
        return content + gap + section + newline
    before, after = content[: span[0]], content[span[1] :]
    if section:
        return before + section + after
    return before + after.removeprefix(newline) if after.strip() else before.removesuffix(newline)
