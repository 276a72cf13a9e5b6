"""Collects what a person lets Bob learn from their own computer, and sends it to him."""

import configparser
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from platformdirs import user_config_path

from bob.decoding import decode
from bob.errors import ConfigError, InvalidInput
from bob.exchange.remote import Remote
from bob.language import secrets
from bob.text import shortened

Name = Literal["git", "projects", "shell", "editor"]

MOST_FACTS = 10
FACT_LENGTH = 1000
MOST_PROJECTS = 30
LARGEST_CONFIG = 1_000_000


@dataclass(frozen=True)
class Collector:
    takes: str
    sources: tuple[str, ...]
    """Paths in the home folder, or environment variables."""
    facts: Callable[[list[str]], list[str]]


def collect(collector: Collector) -> list[str]:
    values = [
        os.environ.get(one[1:], "") if one[0] == "$" else str(Path(one).expanduser()) for one in collector.sources
    ]
    try:
        return [shortened(" ".join(fact.split()), FACT_LENGTH) for fact in collector.facts(values)]
    except OSError as error:
        raise InvalidInput(f"Cannot read {error.filename} ({error.strerror}). Check its permissions.") from None


def _git(paths: list[str]) -> list[str]:
    config = configparser.ConfigParser(
        strict=False, allow_no_value=True, interpolation=None, inline_comment_prefixes=("#", ";")
    )
    for path in filter(os.path.isfile, paths):
        # The error would quote a line, and other sections can hold tokens.
        with Path(path).open("rb") as file, suppress(configparser.Error):
            text = decode(file.read(LARGEST_CONFIG), errors="replace").text
            config.read_file(line.strip() for line in text.splitlines())
    user = {key: (config.get("user", key, fallback="") or "").strip('"') for key in ("name", "email")}
    return [f"My git {key} is {value}." for key, value in user.items() if value]


def _projects(folders: list[str]) -> list[str]:
    # A link to the home folder, or above it, would have all of it listed.
    roots = {
        root for root in (Path(one).resolve() for one in folders) if not Path.home().resolve().is_relative_to(root)
    }
    inside = (one for root in roots if root.is_dir() for one in root.iterdir())
    repositories = [
        one for one in inside if one.name.isprintable() and one.name[0] != "." and os.access(one / ".git", os.F_OK)
    ]
    newest = sorted(repositories, key=lambda one: (one / ".git").stat().st_mtime)[-MOST_PROJECTS:]
    which = "latest projects" if len(repositories) > MOST_PROJECTS else "projects"
    return [f"My {which} are {', '.join(sorted({one.name for one in newest}))}."] if newest else []


def _program(what: str) -> Callable[[list[str]], list[str]]:
    def facts(commands: list[str]) -> list[str]:
        """Return the program's name alone, as its folder and arguments are nobody's business."""
        names = (Path(command.partition(" -")[0].strip("\"' ")).name.split() for command in commands)
        return [f"My {what} is {words[0]}." for words in names if words and words[0].isprintable()][:1]

    return facts


COLLECTORS: dict[Name, Collector] = {
    "git": Collector("your name and email address", ("~/.config/git/config", "~/.gitconfig"), _git),
    "projects": Collector(
        "the names of the git repositories directly inside",
        ("~/code", "~/dev", "~/projects", "~/Projects", "~/repos", "~/src"),
        _projects,
    ),
    "shell": Collector("the program's name", ("$SHELL",), _program("shell")),
    "editor": Collector("the program's name", ("$VISUAL", "$EDITOR"), _program("editor")),
}


def granted() -> list[Name]:
    return [name for name in COLLECTORS if _marker(name).exists()]


def set_granted(name: Name, *, is_granted: bool) -> None:
    marker = _marker(name)
    try:
        if is_granted:
            marker.parent.mkdir(parents=True, exist_ok=True)
            marker.touch()
        else:
            marker.unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"Cannot write {marker} ({error.strerror}). Check that folder's permissions.") from None


def _marker(name: Name) -> Path:
    return user_config_path("bob", appauthor=False) / "portrait" / name


async def send(remote: Remote, name: Name, facts: list[str]) -> int:
    """Send the facts without their secrets, and return how many new proposals wait."""
    return await remote.send("PUT", f"portrait/{name}", int, json=[f for f in facts if not secrets.find_secret(f)])


async def kept(remote: Remote, name: Name) -> dict[int, str]:
    """Return the notes that the person kept from this collector, by id."""
    return await remote.send("GET", f"portrait/{name}", dict[int, str])


async def take_back(remote: Remote, name: Name, shown: list[int]) -> tuple[int, int]:
    """Delete these notes. Return how many went, and how many stay because they are locked."""
    return await remote.send("DELETE", f"portrait/{name}", tuple[int, int], json=shown)
