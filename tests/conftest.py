import asyncio
import gc
import logging
import os
import uuid
from contextlib import AsyncExitStack, suppress
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

import pytest
import uvloop
from pydantic import SecretStr
from sqlalchemy import make_url

from bob import clock
from bob.config import Config
from bob.db.engine import open_database
from bob.recall.encoders import EnglishEncoder
from bob.sandbox.openid import OpenIdProvider
from tests.console.client import Client, field, link_for
from tests.support import process
from tests.support.databases import Templates, sharing_compiled_statements
from tests.support.model_server import ModelServer
from tests.support.office import Office

MOST_SECONDS = 240
# These start first, so that no worker is left with one at the end.
SLOWEST = ("tests/promises/", "/test_browser.py", "/test_patterns.py", "/test_package.py", "/test_demo.py")


def pytest_configure(config):
    config.addinivalue_line("markers", "both_databases: run on SQLite and on PostgreSQL")
    config.addinivalue_line("markers", "opt_in: left out unless asked for with -m opt_in")
    # On Linux a database thread that wakes then lets its caller finish first, which halves the switches between them.
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def pytest_collection():
    gc.set_threshold(200_000)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not any(part in item.nodeid for part in SLOWEST))


def pytest_collection_finish():
    # Looking for cycles among all that was imported would take a tenth of the run.
    gc.freeze()


def pytest_asyncio_loop_factories(item):
    """Use the loop that `bob run` uses. Tests of a real model may take as long as they need."""
    return {"uvloop": uvloop.new_event_loop if item.get_closest_marker("opt_in") else loop_with_deadline}


def loop_with_deadline():
    """Cancel a test that hangs, so that it fails with the stack of what it was waiting for."""

    def cancel():
        for task in asyncio.all_tasks(loop):
            task.cancel(f"The test was still running after {MOST_SECONDS} seconds.")

    loop = uvloop.new_event_loop()
    loop.call_later(MOST_SECONDS, cancel)
    return loop


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases"):
        metafunc.parametrize("database", ["sqlite", "postgres"], indirect=True)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("BOB_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"No test may be skipped here: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """No test sees the developer's tokens, .env or data folder, or another test's clock."""
    for name in os.environ:
        if name.startswith(("BOB_", "SLACK_", "OPENAI_")) and not name.startswith("BOB_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("BOB_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("BOB_HTTP_PORT", "0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(clock, "_offset", timedelta())


@pytest.fixture(scope="session", autouse=True)
def embeddings_kept():
    """Most tests say the same few things, so the real model embeds each text once."""
    encode = lru_cache(2000)(EnglishEncoder._encode)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(EnglishEncoder, "_encode", lambda encoder, tokens: encode(encoder, tuple(tokens)))
        yield


@pytest.fixture
def shared_data():
    if not (folder := os.environ.get("BOB_TEST_DATA")):
        pytest.skip("Set BOB_TEST_DATA to the folder of public data that docs/contributing/development.md describes.")
    return Path(folder)


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bob.db.session.create_async_engine", sharing_compiled_statements())
        templates = Templates(tmp_path_factory.mktemp("migrated"))
        yield templates
    templates.drop()


@pytest.fixture
async def database(request, migrated, isolated):
    """The address of an empty PostgreSQL database, or None for SQLite."""
    needs_tables = bool({"office", "db"} & set(request.fixturenames))
    if getattr(request, "param", os.environ.get("BOB_TEST_DATABASE")) != "postgres":
        if needs_tables:
            await migrated.copy_to(Config().data_dir)
        yield None
        return
    if not (server := os.environ.get("BOB_TEST_POSTGRES")):
        pytest.skip("Set BOB_TEST_POSTGRES to a server's address, such as postgresql://bob:bob@127.0.0.1/postgres.")
    import asyncpg

    name = f"bob_test_{uuid.uuid4().hex}"
    admin = await asyncpg.connect(server)
    template = await migrated.template_on(admin, server) if needs_tables else "template0"
    await admin.execute(f"CREATE DATABASE {name} ENCODING 'UTF8' TEMPLATE {template}")
    address = make_url(os.environ.get("BOB_TEST_POOLER", server))
    yield address.set(database=name).render_as_string(hide_password=False)
    await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    await admin.close()


@pytest.fixture
def config(database):
    return Config(database_url=database and SecretStr(database))


@pytest.fixture
async def db(config):
    async with open_database(config) as opened:
        yield opened


@pytest.fixture
async def model():
    async with ModelServer() as server:
        yield server


@pytest.fixture
async def empty_office(config, model, caplog):
    """The sandbox and the model, with no Bob yet. In no test may he break a rule of Slack's, or crash."""
    office = Office(config, model)
    await office.open()
    yield office
    await office.stop()
    await office.slack.stop()
    assert office.slack.rejected == []
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
async def office(empty_office):
    await empty_office.start()
    return empty_office


@pytest.fixture
async def start_process(empty_office):
    """Starts `bob run` against the office, and returns once he is connected. He is killed when the test ends."""
    started = []

    async def start(*arguments, ready="Bob is running", **options):
        options.setdefault("env", process.environment(empty_office))
        running = await process.spawn(*(arguments or ["run"]), **options)
        started.append(running)
        running.ready_line = await process.line_with(running, ready)
        return running

    yield start
    for running in started:
        if running.returncode is None:
            running.kill()
        _, log = await running.communicate()
        print(log.decode())


@pytest.fixture
async def sign_in(office):
    """Gives a client for a person, signed in by a one-time link. For None, one that is not."""
    async with AsyncExitStack() as stack:

        async def client_for(person):
            client = await stack.enter_async_context(Client(office))
            if person:
                await client.enter(await link_for(office, person))
                client.csrf = field(await client.get("/memory/forget"), "csrf")
            return client

        yield client_for


@pytest.fixture
def provider(monkeypatch):
    """Sets Sign in with Slack up, with `office.provider` as Slack. Ask for it before `office`."""
    open_office = Office.open

    async def open_with_provider(office):
        office.provider = made = OpenIdProvider(office.slack)
        client = {"slack_client_id": made.client_id, "slack_client_secret": SecretStr(made.client_secret)}
        office.config = office.config.model_copy(update=client)
        await open_office(office)

    monkeypatch.setattr(Office, "open", open_with_provider)
