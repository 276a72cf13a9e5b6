"""The Bolt app and its Socket Mode connection."""

import asyncio
import logging
import os
import re
from collections.abc import Awaitable, Callable
from typing import Any

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.response import BoltResponse
from slack_sdk.socket_mode.aiohttp import SocketModeClient

from bob.slack.client import SlackClient
from bob.slack.events import Events
from bob.slack.interactions import Interactions
from bob.slack.parsing import Json

log = logging.getLogger(__name__)

ANYTHING = re.compile("")
LONGEST_PAUSE_SECONDS = 60


def bolt_app(client: SlackClient, events: Events, interactions: Interactions) -> AsyncApp:
    # With both of these set, Bolt switches to OAuth and drops every event.
    os.environ.pop("SLACK_CLIENT_ID", None)
    os.environ.pop("SLACK_CLIENT_SECRET", None)

    async def authorize() -> AuthorizeResult:
        bob = client.bob
        return AuthorizeResult(
            enterprise_id=bob.enterprise_id, team_id=bob.team_id, bot_user_id=bob.user_id, bot_id=bob.bot_id
        )

    # The ack follows the listener, and is withheld if that raises, so Slack sends again what was not committed.
    app = AsyncApp(
        name="bob",
        logger=logging.getLogger("slack_bolt"),
        authorize=authorize,
        process_before_response=True,
        ignoring_self_events_enabled=False,
        attaching_conversation_kwargs_enabled=False,
    )

    def acking(handle: Callable[[Json], Awaitable[Json | None]]) -> Callable[..., Awaitable[BoltResponse]]:
        async def listener(body: Json, ack: AsyncAck) -> BoltResponse:
            payload = await handle(body)
            return BoltResponse(status=200, body=payload) if payload else await ack()

        return listener

    app.event(ANYTHING)(acking(events.handle))
    app.command(ANYTHING)(acking(interactions.command))
    app.action(ANYTHING)(acking(interactions.click))
    app.shortcut(ANYTHING)(acking(interactions.shortcut))
    app.view(ANYTHING)(acking(interactions.submit))
    return app


class Connection(AsyncSocketModeHandler):
    def __init__(self, app: AsyncApp, client: SlackClient, app_token: str, *, is_only_bob: bool) -> None:
        self.app = app
        self.client = _CalmClient(app_token, web_client=client.web, logger=logging.getLogger("slack_sdk"))
        self.client.is_only_bob = is_only_bob
        self.client.socket_mode_request_listeners.append(self.handle)  # type: ignore[arg-type]
        self._slack = client

    async def open(self) -> None:
        # The SDK would retry a wrong token for ever, with a traceback each time.
        opened = await self._slack.call(self._slack.web.apps_connections_open, app_token=self.client.app_token)
        self.client.wss_uri = opened["url"]
        await self.client.connect()  # type: ignore[no-untyped-call]

    async def close(self) -> None:
        await self.client.close()  # type: ignore[no-untyped-call]


class _CalmClient(SocketModeClient):
    is_only_bob = True
    _refusals = 0

    async def run_message_listeners(self, message: dict[str, Any], raw_message: str) -> None:
        match message:
            case {"type": "disconnect", "reason": "too_many_websockets"}:
                log.warning("Slack closed the connection: this app has too many open. Stop any Bob that is not needed.")
                self._refusals += 1
                await asyncio.sleep(min(0.25 * 2**self._refusals, LONGEST_PAUSE_SECONDS))
            case {"type": "disconnect", "reason": "link_disabled"}:
                log.warning("Socket Mode was switched off for this app. Switch it on again in the app's settings.")
            case {"type": "hello", "num_connections": int(count)} if count > 1 and self.is_only_bob:
                log.warning("This app has %d connections, and Slack shares events among them. Stop the others.", count)
            case {"envelope_id": _}:
                self._refusals = 0
        await super().run_message_listeners(message, raw_message)
