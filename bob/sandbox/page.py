"""The browser page's side of the server: what one person sees, and what they do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from aiohttp import web

from . import forms, markup, reading
from .errors import SandboxError
from .interacting import Interacting
from .markup import Json
from .membership import Membership
from .model import Channel, Message, Person, View
from .talking import Talking

STATIC = Path(__file__).with_name("static")
SHOWN_THREADS = 200
CLOCK_STEPS = {
    "+3 minutes": timedelta(minutes=3),
    "+4 hours": timedelta(hours=4),
    "+1 day": timedelta(days=1),
    "+91 days": timedelta(days=91),
}
HEADERS = {"Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'", "Cache-Control": "no-cache"}


class Stage(Talking, Interacting, Membership):
    """A workspace with all that people can do in it."""

    advance: Callable[[timedelta], Awaitable[None]] | None
    suggestions: list[str]


class Page:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._index),
            web.get("/archives/{channel}/{message}", self._index),
            web.static("/static", STATIC),
            web.get("/page/state", self._state),
            web.get("/page/changes", self._changes),
            web.post("/page/{action}", self._act),
        ]

    async def _index(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html", headers=HEADERS)

    async def _state(self, request: web.Request) -> web.Response:
        people = [one for one in self._stage.people.values() if one.role != "bot" and not one.deleted]
        if not people:
            return web.json_response({"error": "This sandbox has no people yet."}, status=400)
        person = next((one for one in people if one.id == request.query.get("person")), people[0])
        return web.json_response(_seen_by(self._stage, person, request.query.get("channel")), headers=HEADERS)

    async def _changes(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        ticking = asyncio.create_task(self._tick(socket))
        try:
            await socket.receive()
        finally:
            ticking.cancel()
        return socket

    async def _tick(self, socket: web.WebSocketResponse) -> None:
        with suppress(ConnectionError):
            while True:
                change = self._stage.next_change
                await socket.send_str("changed")
                await change.wait()

    async def _act(self, request: web.Request) -> web.Response:
        # A form on another site cannot send this type, and a script there would have to ask first.
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="Send JSON.")
        try:
            action = ACTIONS[request.match_info["action"]]
            body = await request.json()
            return web.json_response(await action(self._stage, self._stage.people[body["person"]], body) or {})
        except SandboxError as error:
            return web.json_response({"error": str(error)}, status=400)
        except (KeyError, TypeError, ValueError):
            return web.json_response({"error": "That is no longer there. Reload the page and try again."}, status=400)


def _seen_by(stage: Stage, person: Person, wanted: str | None) -> Json:
    if person.role != "external":
        with_app = stage.dm(person)
        wanted = with_app.id if wanted == "app" else wanted
    channels = sorted((one for one in stage.channels.values() if one.is_open_to(person)), key=lambda c: c.kind == "dm")
    channel = next((one for one in channels if one.id == wanted), next(iter(channels), None))
    messages = stage.messages(channel, person) if channel else []
    roots = {one.ts for one in [one for one in messages if not one.is_reply][-SHOWN_THREADS:]}
    home = stage.home(person)
    return {
        "me": person.id,
        "bot": stage.bot.id,
        "connected": bool(stage.sockets.connections),
        "now": stage.now().timestamp(),
        "clock_steps": list(CLOCK_STEPS) if stage.advance else [],
        "suggestions": stage.suggestions,
        "features": stage.features,
        "names": stage.names,
        "people": {key: _person(one) for key, one in stage.people.items()},
        "channels": [_channel(one, person) for one in channels],
        "channel": channel.id if channel else None,
        "statuses": channel.statuses if channel else {},
        "messages": [_message(one) for one in messages if (one.thread_ts or one.ts) in roots],
        "modals": list(map(_view, stage.modals.get(person, []))),
        "home": _view(home) if home else None,
    }


def _person(person: Person) -> Json:
    return {"id": person.id, "name": person.name, "role": person.role, "tz": person.tz, "deleted": person.deleted}


def _channel(channel: Channel, viewer: Person) -> Json:
    others = [member.name for member in channel.members if member is not viewer]
    seen = (one for one in reversed(channel.messages.values()) if one.ephemeral_to in (None, viewer))
    return {
        "id": channel.id,
        "title": ", ".join(others) if channel.kind in ("dm", "group") else channel.name,
        "kind": channel.kind,
        "shared": channel.is_shared,
        "members": [member.id for member in channel.members],
        "latest": next((one.ts for one in seen), None),
    }


def _message(message: Message) -> Json:
    return message.data | {
        "typed": markup.readable(message.text, message.names),
        "ephemeral": message.ephemeral_to is not None,
        "reactions": message.reactions,
        "streaming": message.streaming,
        "state": {"values": forms.values(message.blocks, message.entered)},
    }


def _view(view: View) -> Json:
    return view.wire() | {"errors": view.errors}


def _named_message(stage: Stage, body: Json) -> Message:
    return stage.channels[body["channel"]].messages[body["ts"]]


def _own_message(stage: Stage, person: Person, body: Json) -> Message:
    message = _named_message(stage, body)
    if message.user != person.id:
        raise SandboxError("You can change only your own messages.")
    return message


def _text(body: Json) -> str:
    if not (text := str(body["text"]).strip()):
        raise SandboxError("Write something first.")
    return text


def _require_answer(stage: Stage, answer: Json | None) -> None:
    if answer is None:
        raise SandboxError(f"{stage.bot.name} did not respond in time. Check that the app is running, and try again.")


async def _say(stage: Stage, person: Person, body: Json) -> Json | None:
    channel, text = stage.channels[body["channel"]], _text(body)
    if not text.startswith("/"):
        return {"ts": (await stage.say(person, channel, text, body.get("thread"), wait=False)).ts}
    if body.get("thread"):
        raise SandboxError(f"Slack has no slash commands in threads. Mention @{stage.bot.name} instead.")
    return await stage.command(person, channel, text, wait=False)


async def _edit(stage: Stage, person: Person, body: Json) -> None:
    await stage.edit(_own_message(stage, person, body), _text(body), wait=False)


async def _delete(stage: Stage, person: Person, body: Json) -> None:
    await stage.delete(_own_message(stage, person, body), wait=False)


async def _shortcut(stage: Stage, person: Person, body: Json) -> None:
    _require_answer(stage, await stage.shortcut(person, _named_message(stage, body), body["callback_id"]))


async def _use(stage: Stage, person: Person, body: Json) -> None:
    views = {view.id: view for view in (stage.modal(person), stage.home(person)) if view}
    target = views[body["view"]] if "view" in body else _named_message(stage, body)
    block = {block["block_id"]: block for block in target.blocks}[body["block_id"]]
    element = {element["action_id"]: element for element in reading.controls(block)}[body["action_id"]]
    _require_answer(stage, await stage.use(person, target, block, element, body.get("value")))


async def _submit(stage: Stage, person: Person, body: Json) -> None:
    _require_answer(stage, await stage.submit(person, dict(body["values"])))


async def _close(stage: Stage, person: Person, body: Json) -> None:
    await stage.close_modal(person, everything=bool(body.get("everything")), wait=False)


async def _open_app(stage: Stage, person: Person, body: Json) -> None:
    await stage.open_home(person, body["tab"], wait=False)


async def _set_member(stage: Stage, person: Person, body: Json) -> None:
    change = stage.join if body["present"] else stage.leave
    await change(stage.people[body["member"]], stage.channels[body["channel"]], wait=False)


async def _advance(stage: Stage, person: Person, body: Json) -> None:
    if stage.advance is None:
        raise SandboxError("This sandbox runs on the real clock.")
    await stage.advance(CLOCK_STEPS[body["step"]])
    stage.changed()


ACTIONS: dict[str, Callable[[Stage, Person, Json], Awaitable[Json | None]]] = {
    "say": _say,
    "edit": _edit,
    "delete": _delete,
    "shortcut": _shortcut,
    "use": _use,
    "submit": _submit,
    "close": _close,
    "open-app": _open_app,
    "set-member": _set_member,
    "advance": _advance,
}
