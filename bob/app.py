"""Lists the features, builds each long-lived object once, and starts and stops them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from importlib import import_module

from starlette.types import ASGIApp

from bob import mcp, web
from bob.config import Config
from bob.db.engine import open_database
from bob.errors import ConfigError
from bob.features import Registry
from bob.features.chat.inbox import Inbox
from bob.features.chat.router import MessageRouter
from bob.features.chat.slack_commands import command_in
from bob.gateway import outages
from bob.gateway.catch_up import CatchUp
from bob.gateway.connection import Connection
from bob.gateway.events import Events, follow_rename
from bob.gateway.metrics import Monitor
from bob.language import phrases
from bob.learning import eligibility
from bob.learning.pipeline import Pipeline
from bob.llm import ChatModel
from bob.memory import held
from bob.recall import search_socket
from bob.recall.search import Search
from bob.services import Services
from bob.slack import attempts, tokens
from bob.slack.handlers import Router
from bob.slack.interactions import Interactions
from bob.slack.rate_limits import SharingClient
from bob.work import processes, queue, scrubbing, statistics
from bob.work.worker import Worker
from bob.workspace import roster
from bob.workspace.directory import PROFILES_LISTED_EVERY, Directory

FEATURES = (
    "chat",
    "forget",
    "notes",
    "review",
    "guidance",
    "schedules",
    "files",
    "history",
    "skills",
    "teammates",
    "lookaround",
    "profile",
    "admin",
    "agents",  # Last, as the tools of MCP servers get the names and the room that are left.
)


@dataclass(frozen=True)
class Bob:
    services: Services
    worker: Worker
    registry: Registry
    connection: Connection


@asynccontextmanager
async def running(config: Config, model: ChatModel | None = None) -> AsyncIterator[Bob]:
    bot_token = tokens.checked("SLACK_BOT_TOKEN", config.slack_bot_token, "xoxb-")
    app_token = tokens.checked("SLACK_APP_TOKEN", config.slack_app_token, "xapp-")
    if bool(config.slack_client_id) != bool(config.slack_client_secret):
        raise ConfigError(
            "Sign in with Slack needs BOB_SLACK_CLIENT_ID and BOB_SLACK_CLIENT_SECRET. Set both, or neither."
        )
    async with AsyncExitStack() as stack:
        db = await stack.enter_async_context(open_database(config))
        stack.enter_context(processes.alone_on(db))

        client = SharingClient(bot_token, config.slack_api_url, db)
        stack.push_async_callback(client.close)
        with tokens.blaming("SLACK_BOT_TOKEN"):
            await client.identify()

        search, model = Search(db, config), model or ChatModel(config)
        db.listen("memory", search.wake)
        db.listen("chats", search.wake_for_chats)
        await search.start()
        stack.push_async_callback(search.stop)
        await stack.enter_async_context(search_socket.serving(config, search))
        stack.push_async_callback(model.close)
        stack.push_async_callback(asyncio.gather, asyncio.create_task(model.start()))
        server = web.Server(config)
        stack.push_async_callback(server.stop)
        services = Services(config, db, client, Directory(db, client, config.admins), search, model, server)
        await _refresh(services)

        worker, router = Worker(db), Router()
        interactions = Interactions(services, client, router)
        stack.push_async_callback(interactions.close)
        registry = Registry(services, worker, router, interactions.command_in_message, stack)
        for feature in FEATURES:
            await import_module(f"bob.features.{feature}").register(registry)

        phrases.compile_all()
        inbox = Inbox(services)
        messages = MessageRouter(services, inbox, partial(command_in, router.commands), registry.run_command)
        events = Events(services, client, inbox, interactions)
        worker.handle(queue.MESSAGE, messages.run)
        worker.handle(attempts.KIND, interactions.resume)
        worker.handle(eligibility.QUIET_TIMER, (learning := Pipeline(services)).run)
        worker.extra_room[eligibility.QUIET_TIMER] = lambda: learning.pace.beyond_fewest
        worker.handle(outages.KIND, lambda lease: CatchUp(services, client, events, lease).run())
        _add_upkeep(services, worker)
        await worker.start()
        stack.push_async_callback(worker.stop)

        connection = Connection(db, client, app_token, events, interactions)
        stack.push_async_callback(connection.close)
        server.mount("/", partial(_console, registry))
        mcp.mount(services)
        Monitor(db, client, connection).mount(server)
        await server.start()
        with tokens.blaming("SLACK_APP_TOKEN"):
            await connection.open()
        yield Bob(services, worker, registry, connection)


def _console(registry: Registry) -> ASGIApp:
    from bob.gateway.site import site

    return site(registry.services, registry.consoles)


def _add_upkeep(services: Services, worker: Worker) -> None:
    db, hourly = services.db, timedelta(hours=1)
    worker.handle(scrubbing.KIND, scrubbing.run)
    worker.handle(roster.RENAMED, follow_rename)
    worker.handle("profiles", lambda _: services.directory.list_profiles(), every=PROFILES_LISTED_EVERY)
    worker.repeat("purge", queue.purge, every=hourly)
    worker.repeat("abandoned", held.drop_abandoned, every=hourly)
    # PostgreSQL does this by itself, but a database that came from SQLite still has the work in its queue.
    worker.handle("statistics", lambda _: statistics.refresh(db), every=hourly if db.file else None)


async def _refresh(services: Services) -> None:
    """Read again what may have changed while Bob was stopped: people may have come, gone or become guests."""
    async with services.db.write() as session:
        await roster.expire_memberships(session)
    await services.directory.list_profiles()
    await statistics.refresh(services.db)
