"""The places that a person can put an item in."""

from bob.console import rendering
from bob.db.tables.workspace import Channel
from bob.memory import placing
from bob.operations import browsing
from bob.workspace.audience import Viewer


def names(viewer: Viewer, channels: dict[str, Channel]) -> dict[str, str]:
    return {scope: rendering.place_name(scope, channels) for scope in browsing.places_to_write(viewer, channels)}


def choices(viewer: Viewer, channels: dict[str, Channel]) -> dict[str, str]:
    offered = placing.choices(names(viewer, channels), is_outsider=viewer.actor.is_outsider)
    return {choice.value: choice.label for choice in offered}
