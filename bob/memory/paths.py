"""Checks and takes apart the paths of stored files."""

import re
import unicodedata
from pathlib import PurePosixPath, PureWindowsPath

from bob.errors import InvalidInput
from bob.memory import drafts
from bob.memory.documents import formats

MOST_FOLDERS = 10
MOST_NAME_BYTES = 240

_SEPARATOR = re.compile(r"[/\\]")
# What Windows forbids in a name, and the marks that turn text around to disguise its ending.
_UNSAFE = re.compile('[\x00-\x1f\x7f-\x9f<>:"|?*/\\\\\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff]')


def join_path(folder: str, name: str) -> str:
    """Join a folder and a name.

    The name stays one name, whatever it holds: it comes from Slack, a browser or the model.
    """
    return checked_path(f"{checked_folder(folder)}/{_safe(name)}".lstrip("/"))


def checked_path(path: str) -> str:
    folder, _, name = _SEPARATOR.sub("/", path).rpartition("/")
    if not (name := _safe(name)):
        raise InvalidInput("That file has no name. Give it one, such as notes.md.")
    return drafts.checked_field("file's path", "/".join(filter(None, [checked_folder(folder), name])))


def checked_folder(folder: str) -> str:
    """Return a safe folder path, which is empty for the top. A leading slash means the top too."""
    names = [name for name in _SEPARATOR.split(folder) if name.strip()]
    if len(names) > MOST_FOLDERS:
        raise InvalidInput(f"Folders nest {MOST_FOLDERS} deep at most. Choose one nearer the top.")
    safe = [_safe(name) for name in names]
    if not all(safe):
        raise InvalidInput("A folder can't be called “.” or “..”. Use names, as in contracts/2027.")
    if any(formats.suffix_of(name) in formats.NAMES for name in safe):
        raise InvalidInput("A folder's name can't end like a file's. Leave out the ending.")
    return "/".join(safe)


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def numbered(path: str, number: int) -> str:
    whole = PurePosixPath(path)
    return path if number == 1 else str(whole.with_stem(f"{whole.stem} ({number})"))


def unnumbered(path: str) -> str:
    return re.sub(r" \(\d{1,6}\)(?=(\.[^./]*)?$)", "", path)


def _safe(name: str) -> str:
    name = _UNSAFE.sub("_", " ".join(unicodedata.normalize("NFC", name).split())).strip(". ")
    if len(name.encode()) > MOST_NAME_BYTES:
        raise InvalidInput("That name is too long. Shorten it.")
    return f"_{name}" if PureWindowsPath(name).is_reserved() else name
