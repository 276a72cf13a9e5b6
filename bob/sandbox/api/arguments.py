"""Reading a call's arguments, and finding what they name."""

import json
from collections.abc import Sequence
from typing import Any

from ..errors import SlackError
from ..markup import Json
from ..model import Channel, Message, Person
from ..workspace import Workspace

_STRUCTURED = {"blocks": list, "attachments": list, "chunks": list, "metadata": dict, "view": dict}


def decoded(raw: Json) -> Json:
    """The same values whether they came as a query, a form or JSON."""
    return {name: _decode(name, value) for name, value in raw.items() if value is not None}


def _decode(name: str, value: Any) -> Any:
    if kind := _STRUCTURED.get(name):
        try:
            value = json.loads(value) if isinstance(value, str) else value
        except ValueError:
            raise SlackError("invalid_arguments", f"{name} is not JSON") from None
        items = value if isinstance(value, list) else [value]
        if not isinstance(value, kind) or not all(isinstance(item, dict) for item in items):
            raise SlackError("invalid_arguments", f"{name} has the wrong type")
    elif isinstance(value, list | dict) and name not in ("loading_messages", "file_ids"):
        raise SlackError("invalid_arguments", f"{name} must be a single value")
    elif name.endswith("ts") and not isinstance(value, str):
        raise SlackError("invalid_arguments", f"{name} must be a string")
    elif name.endswith("text"):
        return str(value)
    return value


def flag(arguments: Json, name: str, default: bool = False) -> bool:
    return str(arguments.get(name, default)).lower() in ("1", "true")


def require_scope(workspace: Workspace, scope: str) -> None:
    if scope not in workspace.scopes:
        raise SlackError("missing_scope", scope)


def person(workspace: Workspace, key: str) -> Person:
    if key not in workspace.people:
        raise SlackError("user_not_found")
    return workspace.people[key]


def channel(workspace: Workspace, key: str, *, access: str | None = None, joined: bool = True) -> Channel:
    """`access` is "read" or "history": the scope needed depends on the kind of channel."""
    found = workspace.channels.get(key)
    if found is None or not found.is_open_to(workspace.bot):
        raise SlackError("channel_not_found")
    if access:
        require_scope(workspace, f"{found.family}:{access}")
    if joined and not found.has_bot:
        raise SlackError("not_in_channel")
    return found


def message(where: Channel, ts: str, error: str = "message_not_found") -> Message:
    found = where.messages.get(ts)
    if found is None or found.ephemeral_to:
        raise SlackError(error)
    return found


def page(workspace: Workspace, name: str, items: Sequence[Any], arguments: Json) -> Json:
    cursor, limit = str(arguments.get("cursor") or "from:0"), str(arguments.get("limit", 0))
    if not cursor.startswith("from:") or not cursor[5:].isdecimal():
        raise SlackError("invalid_cursor")
    if not limit.isdecimal():
        raise SlackError("invalid_arguments", "limit must be a whole number")
    start = int(cursor[5:])
    end = start + min(int(limit) or 100, workspace.page_size)
    more = end < len(items)
    return {name: items[start:end], "has_more": more, "response_metadata": {"next_cursor": f"from:{end}" * more}}
