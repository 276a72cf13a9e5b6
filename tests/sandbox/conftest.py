"""A sandbox with a few people, and a tiny Bolt app that is connected to it."""

import os
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from slack_bolt.adapter.socket_mode.async_handler import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from bob.sandbox import Sandbox


@pytest.fixture
def manifest():
    return yaml.safe_load((Path(__file__).parents[2] / "manifest.yml").read_text())


@pytest.fixture
def test_data():
    if "BOB_TEST_DATA" not in os.environ:
        pytest.skip("BOB_TEST_DATA does not name the folder with Slack's API reference and manifest schema")
    return Path(os.environ["BOB_TEST_DATA"])


@pytest.fixture
def clock():
    return SimpleNamespace(now=datetime(2027, 3, 2, 9, 0, tzinfo=UTC))


@pytest.fixture
async def slack(manifest, clock):
    async def advance(step):
        clock.now += step

    async with Sandbox(manifest, now=lambda: clock.now, advance=advance) as sandbox:
        yield sandbox


@pytest.fixture
def ana(slack):
    return slack.add_person("Ana Ruiz", "admin", tz="America/Los_Angeles")


@pytest.fixture
def raj(slack):
    return slack.add_person("Raj Patel")


@pytest.fixture
def general(slack, ana, raj):
    return slack.add_channel("general", [ana, raj])


@pytest.fixture
def client(slack):
    return AsyncWebClient(slack.bot_token, base_url=slack.api_url, retry_handlers=[])


@pytest.fixture
async def connect(slack):
    """Connects a Bolt app that acks every event and keeps each payload in `seen`. Tests add their own listeners."""
    handlers = []

    async def connect():
        app = AsyncApp(client=AsyncWebClient(slack.bot_token, base_url=slack.api_url))
        app.seen = []

        @app.use
        async def record(body, ack, next):  # noqa: A002
            app.seen.append(body)
            return await (ack() if "event" in body else next())

        app.handler = AsyncSocketModeHandler(app, slack.app_token)
        handlers.append(app.handler)
        before = slack.connections
        await app.handler.connect_async()
        await slack.until(lambda: slack.connections > before)
        return app

    yield connect
    for handler in handlers:
        await handler.close_async()


@pytest.fixture
async def app(connect):
    return await connect()
