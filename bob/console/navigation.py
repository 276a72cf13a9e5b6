"""Finds the pages. Each module in `pages` has a `router`, and an `ENTRY` if it belongs in the side bar."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from types import ModuleType

from bob.workspace.audience import Viewer


@dataclass(frozen=True)
class Entry:
    label: str
    path: str
    order: int
    icon: str
    """An SVG path, drawn as an outline in a box of 24 by 24."""
    for_admins: bool = False
    for_members: bool = False


@cache
def pages() -> list[ModuleType]:
    package = importlib.import_module("bob.console.pages")
    return [importlib.import_module(f"{package.__name__}.{one.name}") for one in pkgutil.iter_modules(package.__path__)]


def entries_for(viewer: Viewer) -> list[Entry]:
    entries: list[Entry] = [page.ENTRY for page in pages() if hasattr(page, "ENTRY")]
    actor = viewer.actor
    shown = [
        one for one in entries if actor.is_admin or not (one.for_admins or (one.for_members and actor.is_outsider))
    ]
    return sorted(shown, key=lambda one: one.order)
