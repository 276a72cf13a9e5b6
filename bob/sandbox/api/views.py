"""Modals and the Home tab."""

import secrets
import time

from .. import forms
from ..blocks import checked_view
from ..errors import SlackError
from ..markup import Json
from ..model import APP_ID, BOT_ID, TEAM_ID, Person, View
from ..workspace import Workspace
from . import arguments as read

MOST_STACKED = 3
_DEFAULTS = {"private_metadata": "", "callback_id": "", "clear_on_close": False, "notify_on_close": False}


def open_modal(workspace: Workspace, arguments: Json) -> Json:
    content = checked_view(arguments["view"], "modal")
    person = _exchange(workspace, arguments)
    workspace.modals[person] = [view := _new(workspace, person, content)]
    return {"view": view.wire()}


def push(workspace: Workspace, arguments: Json) -> Json:
    content = checked_view(arguments["view"], "modal")
    return {"view": _push(workspace, _exchange(workspace, arguments), content).wire()}


def update(workspace: Workspace, arguments: Json) -> Json:
    if ("view_id" in arguments) == ("external_id" in arguments):
        raise SlackError("invalid_arguments", "give either view_id or external_id")
    key, wanted = ("id", arguments["view_id"]) if "view_id" in arguments else ("external_id", arguments["external_id"])
    shown = [*workspace.homes.values(), *(view for stack in workspace.modals.values() for view in stack)]
    view = next((view for view in shown if view.data.get(key) == wanted), None)
    if view is None:
        raise SlackError("not_found")
    _replace(view, arguments)
    return {"view": view.wire()}


def publish(workspace: Workspace, arguments: Json) -> Json:
    if not workspace.features.get("app_home", {}).get("home_tab_enabled"):
        raise SlackError("not_enabled", "the manifest has no Home tab")
    person = read.person(workspace, arguments["user_id"])
    if person in workspace.homes:
        _replace(workspace.homes[person], arguments)
    else:
        workspace.homes[person] = _new(workspace, person, checked_view(arguments["view"], "home"))
    return {"view": workspace.homes[person].wire()}


def answer_submission(workspace: Workspace, view: View, answer: Json) -> None:
    stack = workspace.modals[view.person]
    if view not in stack:
        return
    match answer:
        case {"response_action": "errors", "errors": dict(errors)}:
            if not errors.keys() <= {block["block_id"] for block in view.blocks if block["type"] == "input"}:
                raise SlackError("invalid_arguments", "errors must be keyed by the block_id of an input block")
            view.errors = errors
        case {"response_action": "update", "view": content}:
            _replace(view, {"view": content})
        case {"response_action": "push", "view": content}:
            _push(workspace, view.person, checked_view(content, "modal"))
        case {"response_action": "clear"}:
            stack.clear()
        case {"response_action": action}:
            raise SlackError("invalid_arguments", f"response_action {action} is unknown or incomplete")
        case _:
            stack.remove(view)


def _exchange(workspace: Workspace, arguments: Json) -> Person:
    trigger = workspace.triggers.get(arguments.get("trigger_id", ""))
    if trigger is None:
        raise SlackError("invalid_trigger_id")
    if trigger.used:
        raise SlackError("exchanged_trigger_id")
    if time.monotonic() - trigger.issued > workspace.trigger_seconds:
        raise SlackError("expired_trigger_id")
    trigger.used = True
    return trigger.person


def _stamped(content: Json, view_id: str) -> Json:
    owner = {"team_id": TEAM_ID, "app_id": APP_ID, "bot_id": BOT_ID, "app_installed_team_id": TEAM_ID}
    return _DEFAULTS | content | owner | {"id": view_id, "hash": secrets.token_hex(8)}


def _new(workspace: Workspace, person: Person, content: Json) -> View:
    view_id = f"V{secrets.token_hex(5).upper()}"
    data = _stamped(content, view_id) | {"root_view_id": view_id, "previous_view_id": None}
    return View(data=data, names=workspace.names, person=person)


def _push(workspace: Workspace, person: Person, content: Json) -> View:
    stack = workspace.modals.get(person)
    if not stack:
        raise SlackError("not_found", "there is no open modal to push onto")
    if len(stack) >= MOST_STACKED:
        raise SlackError("push_limit_reached")
    view = _new(workspace, person, content)
    view.data |= {"root_view_id": stack[0].id, "previous_view_id": stack[-1].id}
    stack.append(view)
    return view


def _replace(view: View, arguments: Json) -> None:
    if arguments.get("hash", view.data["hash"]) != view.data["hash"]:
        raise SlackError("hash_conflict")
    place = {key: view.data[key] for key in ("root_view_id", "previous_view_id")}
    view.data = _stamped(checked_view(arguments["view"], view.data["type"]), view.id) | place
    view.errors = {}
    # Slack keeps what was entered in an input for as long as its block_id and action_id stay the same.
    inputs = [(block, element) for block, element in forms.fields(view.blocks) if block["type"] == "input"]
    kept = {(block["block_id"], element["action_id"]) for block, element in inputs}
    view.entered = {key: state for key, state in view.entered.items() if key in kept}
