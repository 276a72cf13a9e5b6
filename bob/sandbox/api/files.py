"""The app's file uploads: ask for an address, send the bytes there, and share the file."""

import json
import secrets
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from aiohttp import web

from ..errors import SlackError
from ..markup import Json
from ..workspace import Workspace
from . import arguments as read
from .chat import AUTHOR


@dataclass
class Upload:
    name: str
    length: int
    content: bytes | None = None
    is_shared: bool = False


_UPLOADS: WeakKeyDictionary[Workspace, dict[str, Upload]] = WeakKeyDictionary()


def uploads(workspace: Workspace) -> dict[str, Upload]:
    return _UPLOADS.setdefault(workspace, {})


def upload_url(workspace: Workspace, arguments: Json) -> Json:
    if not str(arguments["length"]).isdecimal() or not int(arguments["length"]):
        raise SlackError("invalid_arguments", "length must be a whole number above zero")
    file_id = f"F{secrets.token_hex(10).upper()}"
    uploads(workspace)[file_id] = Upload(arguments["filename"], int(arguments["length"]))
    return {"file_id": file_id, "upload_url": f"{workspace.url}/uploads/{file_id}"}


def complete(workspace: Workspace, arguments: Json) -> Json:
    try:
        ids = [one["id"] for one in json.loads(arguments["files"])]
    except (ValueError, TypeError, KeyError):
        raise SlackError("invalid_arguments", "files must be a JSON list of objects with an id") from None
    channel = read.channel(workspace, arguments["channel_id"]) if "channel_id" in arguments else None
    files = []
    for file_id in ids:
        upload = uploads(workspace).get(file_id)
        if upload is None or upload.content is None or upload.is_shared:
            raise SlackError("file_not_found")
        upload.is_shared = True
        files.append(
            {
                "id": file_id,
                "name": upload.name,
                "size": upload.length,
                "url_private": f"{workspace.url}/uploads/{file_id}",
            }
        )
    if channel:
        # The page draws no file cards, so a link stands in for each.
        text = "\n".join([arguments.get("initial_comment", ""), *(f"<{one['url_private']}|Download>" for one in files)])
        message = workspace.add_message(channel, AUTHOR | {"text": text, "files": files}, arguments.get("thread_ts"))
        workspace.emit_message(channel, message.data)
    return {"files": files}


def routes(workspace: Workspace) -> list[web.RouteDef]:
    async def receive(request: web.Request) -> web.Response:
        upload, content = uploads(workspace).get(request.match_info["id"]), await request.content.read()
        if upload is None or upload.is_shared or len(content) != upload.length:
            raise web.HTTPBadRequest
        upload.content = content
        return web.Response(text=f"OK - {len(content)}")

    async def send(request: web.Request) -> web.Response:
        upload = uploads(workspace).get(request.match_info["id"])
        if upload is None or not upload.is_shared:
            raise web.HTTPNotFound
        return web.Response(body=upload.content, content_type="text/plain", charset="utf-8")

    return [web.post("/uploads/{id}", receive), web.get("/uploads/{id}", send)]
