"""Reads the command, click, shortcut or form in one of Slack's payloads."""

import hashlib
import json
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from bob.ports import Message
from bob.slack import parsing, render
from bob.slack.content import plain_text
from bob.slack.handlers import Origin
from bob.slack.parsing import Json


@dataclass(frozen=True)
class Interaction:
    kind: Literal["command", "action", "form"]
    name: str
    value: Any
    """Text or, from tick boxes, a list."""
    person_id: str
    origin: Origin
    trigger_id: str
    identity: str
    """A digest that is the same for a redelivery, and for a second click on a button as it was drawn."""
    fields: dict[str, Any] = field(default_factory=dict)
    message: Message | None = None
    """The one that a shortcut was used on."""
    view_id: str = ""
    """The modal that it came from."""
    message_ts: str = ""
    """Bob's public message that it came from."""

    @property
    def words(self) -> str:
        """Return all in it that a person may have written."""
        value = plain_text(self.value) if self.kind == "command" else str(self.value)
        message = [self.message.text, *(file.name for file in self.message.attachments)] if self.message else []
        return "\n".join([value, self.origin.again.partition(" ")[2], *_texts(self.fields), *message])


def _texts(fields: dict[str, Any]) -> Iterator[str]:
    for value in fields.values():
        yield from (one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str))


def command(body: Json) -> Interaction:
    origin, trigger = Origin("command", body["channel_id"], response_url=body["response_url"]), body["trigger_id"]
    return Interaction("command", "", body.get("text", ""), body["user_id"], origin, trigger, _digest(trigger))


def click(body: Json, known: Container[str]) -> Interaction | None:
    """Return the click, or None if its action is not among the `known`."""
    [clicked] = body["actions"]
    name, value = clicked["action_id"].partition("#")[0], clicked.get("value") or _value_of(clicked) or ""
    if name == "menu":
        name, _, value = value.partition(" ")
    if name not in known:
        return None
    person_id, origin, trigger = body["user"]["id"], _origin_of(body, clicked), body["trigger_id"]
    ts = body["container"].get("message_ts", "")
    drawn = (person_id, origin.channel_id, ts, origin.view_id, clicked["block_id"], name, value)
    # A tick box is meant to be used again and again.
    identity = _digest(drawn if clicked["type"] in ("button", "overflow") else trigger)
    found = Interaction("action", name, value, person_id, origin, trigger, identity, _fields(body.get("view", body)))
    return replace(found, view_id=origin.view_id, message_ts=ts if origin.container == "message" else "")


def shortcut(body: Json, known: Container[str], bob: parsing.Identity) -> Interaction | None:
    raw, channel_id, name, trigger = body["message"], body["channel"]["id"], body["callback_id"], body["trigger_id"]
    message = parsing.message(raw, channel_id, bob)
    if not (message and name in known):
        return None
    origin = Origin("command", channel_id, raw.get("thread_ts", ""), body["response_url"])
    name = f"{name}.file" if message.attachments and f"{name}.file" in known else name
    return Interaction("action", name, "", body["user"]["id"], origin, trigger, _digest(trigger), message=message)


def form(body: Json) -> Interaction:
    view, person_id, trigger = body["view"], body["user"]["id"], body["trigger_id"]
    name, metadata, fields = view["callback_id"], json.loads(view["private_metadata"]), _fields(view)
    origin, identity = Origin(**metadata["origin"]), _digest((view["id"], name, metadata, fields))
    return Interaction("form", name, metadata["data"], person_id, origin, trigger, identity, fields, view_id=view["id"])


def _digest(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def _origin_of(body: Json, clicked: Json) -> Origin:
    marker, _, again = [*clicked["block_id"].split("|", 2), "", ""][:3]
    again = again if marker == render.AGAIN else ""
    if view := body.get("view"):
        if view["type"] == "home":
            return Origin("home", again=again)
        opened_from = json.loads(view["private_metadata"])["origin"]
        return Origin("modal", opened_from["channel_id"], opened_from["thread"], view_id=view["id"], again=again)
    container, raw = body["container"], body.get("message") or {}
    return Origin(
        "ephemeral" if container.get("is_ephemeral") else "message",
        container["channel_id"],
        raw.get("thread_ts") or container.get("thread_ts", ""),
        body.get("response_url", ""),
        again=again,
        mark=raw["blocks"][-1].get("block_id", "") if raw.get("blocks") else "",
    )


def _fields(holder: Json) -> dict[str, Any]:
    values = (holder.get("state") or {}).get("values", {})
    return {name.partition("#")[0]: _value_of(state) for block in values.values() for name, state in block.items()}


def _value_of(state: Json) -> Any:
    if "selected_options" in state:
        return [option["value"] for option in state["selected_options"]]
    if "selected_option" in state:
        return (state["selected_option"] or {}).get("value")
    return next((value for name, value in state.items() if name.startswith("selected_")), state.get("value") or "")
