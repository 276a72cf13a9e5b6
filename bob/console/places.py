"""The choice of whom an item is for, as forms offer it."""

from bob.console import rendering
from bob.console.visit import Visitor
from bob.db.tables.memory import Item
from bob.db.tables.workspace import Channel
from bob.operations import browsing
from bob.workspace import scopes
from bob.workspace.audience import Viewer


def chosen(visit: Visitor) -> tuple[str, bool]:
    scope, _, wider = visit.text("place").partition(" ")
    return scopes.parse(scope), bool(wider)


def of(note: Item) -> str:
    is_wider = note.in_channels or (scopes.kind_of(note.scope) == "channel" and not note.staff_only)
    return f"{note.scope} wider" if is_wider else note.scope


def choices(viewer: Viewer, channels: dict[str, Channel]) -> dict[str, str]:
    places: dict[str, str] = {}
    for scope in browsing.places_to_write(viewer, channels):
        name = rendering.place_name(scope, channels)
        match scopes.kind_of(scope):
            case "private":
                places |= {scope: "Just me", f"{scope} wider": "Just me, used in channels too"}
            case "channel":
                places |= {scope: f"{name}, staff only", f"{scope} wider": f"{name}, guests too"}
            case _:
                places[scope] = "Everyone in the workspace"
    return places
