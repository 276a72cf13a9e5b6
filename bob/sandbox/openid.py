"""Sign in with Slack. The page asks who you are, as everyone in the sandbox may be anyone."""

import asyncio
import secrets
import time
from functools import cache
from html import escape

from aiohttp import BasicAuth, web
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey
from yarl import URL

from .markup import Json
from .model import Person
from .page import HEADERS
from .server import Sandbox

TOKEN_SECONDS = 300
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sign in · Sandbox</title><link rel="icon" href="/static/icon.svg">
<link rel="stylesheet" href="/static/openid.css">
<main><h1>Who are you?</h1><p>Slack would know. In the sandbox, you choose.</p>{choices}</main></html>"""


class OpenIdProvider:
    """Make it before the sandbox starts."""

    client_id = "1000000000.2000000000"

    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox
        self._codes: dict[str, tuple[Person, dict[str, str]]] = {}
        self.client_secret = secrets.token_hex(16)
        self.wrong_claims: Json = {}
        """Put into each ID token over the right ones, to see whether a client checks them."""
        sandbox.routes += [
            web.get("/openid/connect/authorize", self._authorize),
            web.get("/openid/connect/keys", self._keys),
            web.post("/api/openid.connect.token", self._token),
        ]

    async def _authorize(self, request: web.Request) -> web.Response:
        asked = dict(request.query)
        is_valid = asked.get("client_id") == self.client_id and asked.get("response_type") == "code"
        back = URL(asked.get("redirect_uri", ""))
        if not is_valid or "openid" not in asked.get("scope", "").split() or back.scheme not in ("http", "https"):
            raise web.HTTPBadRequest(text="Give the client_id, a redirect_uri, response_type=code and scope=openid.")
        people = {one.id: one for one in self._sandbox.people.values() if one.role != "bot" and not one.deleted}
        if person := people.get(asked.get("person", "")):
            self._codes[code := secrets.token_hex(16)] = person, asked
            raise web.HTTPFound(back.update_query(code=code, state=asked.get("state", "")))
        choices = "".join(
            f'<a href="{escape(str(request.rel_url.update_query(person=one.id)))}">'
            f"{escape(one.name)} <small>{one.role}</small></a>"
            for one in people.values()
        )
        return web.Response(text=_PAGE.format(choices=choices), content_type="text/html", headers=HEADERS)

    async def _keys(self, request: web.Request) -> web.Response:
        return web.json_response(KeySet([await asyncio.to_thread(_key)]).as_dict(private=False))

    async def _token(self, request: web.Request) -> web.Response:
        form = await request.post()
        client: tuple[object, ...] = form.get("client_id"), form.get("client_secret")
        if header := request.headers.get("Authorization"):
            client = BasicAuth.decode(header)[:2]
        if client != (self.client_id, self.client_secret):
            return _refusal("bad_client_secret")
        if not (granted := self._codes.pop(str(form.get("code")), None)):
            return _refusal("invalid_code")
        person, asked = granted
        if form.get("redirect_uri") != asked["redirect_uri"]:
            return _refusal("bad_redirect_uri")
        # Clients check these against the real time, wherever the sandbox's clock has been moved to.
        now = int(time.time())
        claims = {
            "iss": self._sandbox.url,
            "sub": person.id,
            "aud": self.client_id,
            "iat": now,
            "exp": now + TOKEN_SECONDS,
            "nonce": asked.get("nonce", ""),
            "https://slack.com/team_id": person.team_id,
            "https://slack.com/user_id": person.id,
        }
        key = await asyncio.to_thread(_key)
        id_token = jwt.encode({"alg": "RS256", "kid": key.kid}, claims | self.wrong_claims, key)
        access_token = f"xoxp-{secrets.token_hex(12)}"
        return web.json_response(
            {"ok": True, "access_token": access_token, "token_type": "Bearer", "id_token": id_token}
        )


def _refusal(error: str) -> web.Response:
    return web.json_response({"ok": False, "error": error})


@cache
def _key() -> RSAKey:
    return RSAKey.generate_key(2048, auto_kid=True)
