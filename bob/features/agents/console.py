"""Personal tokens, and the lines that connect an assistant with one."""

import json
from datetime import timedelta

from fastapi import Response

from bob.console.navigation import Pages
from bob.console.visit import Id, Visit, Visitor, read_cookie, set_cookie
from bob.errors import InvalidInput
from bob.features.agents import service
from bob.workspace.tokens import PURPOSES

pages = Pages()
pages.link("Connect", "/connect", 60, "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v3")
TOKEN_COOKIE = "bob_new_token"

router = pages.router("/connect")


@router.get("")
async def tokens(visit: Visit) -> Response:
    secret = read_cookie(visit.request, TOKEN_COOKIE)
    is_theirs = secret and await service.holds_token(visit.services, visit.viewer, secret)
    response = await _page(visit, secret if is_theirs else "")
    if secret:
        set_cookie(visit.request, response, TOKEN_COOKIE, "", timedelta())
    return response


@router.post("/tokens")
async def create(visit: Visit) -> Response:
    """Create a token.

    The secret reaches the next page in a cookie, so that reloading that page makes no second token.
    """
    for purpose in PURPOSES:
        if purpose == visit.text("purpose"):
            secret, response = (
                await service.create_token(visit.services, visit.viewer, purpose),
                visit.go(router.prefix),
            )
            set_cookie(visit.request, response, TOKEN_COOKIE, secret, timedelta(minutes=1))
            return response
    raise InvalidInput("Choose what the token is for, then try again.")


@router.post("/tokens/{token_id}/revoke")
async def revoke(visit: Visit, token_id: Id) -> Response:
    await service.revoke_token(visit.services, visit.viewer, token_id)
    return visit.go(router.prefix, "Revoked. That token no longer works.")


async def _page(visit: Visitor, secret: str) -> Response:
    server = visit.services.web
    return await visit.page(
        "connect.html",
        tokens=await service.list_tokens(visit.services, visit.viewer),
        purposes=PURPOSES,
        secret=secret,
        recipes=_recipes(server.url, secret or "YOUR_TOKEN"),
        is_local=server.is_local,
    )


def _recipes(url: str, token: str) -> list[tuple[str, str, str]]:
    """Return how to connect each tool: its name, where the lines go, and the lines."""
    cursor = {"mcpServers": {"bob": {"url": f"{url}/mcp", "headers": {"Authorization": f"Bearer {token}"}}}}
    claude = f'claude mcp add --scope user --transport http bob "{url}/mcp" --header "Authorization: Bearer {token}"'
    codex = f'[mcp_servers.bob]\nurl = "{url}/mcp"\nhttp_headers = {{ Authorization = "Bearer {token}" }}'
    sync = f'export BOB_URL="{url}" BOB_TOKEN={token}\nbob sync'
    return [
        ("Claude Code", "Run this in a terminal.", claude),
        ("Codex", "Add this to ~/.codex/config.toml.", codex),
        ("Cursor", "Add this to ~/.cursor/mcp.json.", json.dumps(cursor, indent=2)),
        ("Plain files", "Run this in a project, to write AGENTS.md, CLAUDE.md and the other copies.", sync),
    ]
