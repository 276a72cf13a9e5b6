"""The page's way to send a message with files. It has a route of its own for its larger requests."""

from base64 import b64decode

from aiohttp import web

from .errors import SandboxError
from .talking import Talking

REQUEST_BYTES = 40_000_000


def route(stage: Talking) -> web.RouteDef:
    async def share(request: web.Request) -> web.Response:
        if request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="Send JSON.")
        try:
            body = await request.clone(client_max_size=REQUEST_BYTES).json()
            person, channel = stage.people[body["person"]], stage.channels[body["channel"]]
            files = [stage.attach(str(one["name"]), b64decode(one["content"])) for one in body["files"]]
            message = await stage.say(person, channel, body["text"], body.get("thread"), wait=False, files=files)
        except (SandboxError, KeyError, TypeError, ValueError):
            return web.json_response({"error": "That could not be sent. Reload the page and try again."}, status=400)
        return web.json_response({"ts": message.ts})

    return web.post("/page/share", share)
