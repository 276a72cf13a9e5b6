from contextlib import AsyncExitStack

import pytest
from pydantic import SecretStr

from bob.sandbox.openid import OpenIdProvider
from tests.console.client import Client, field, link_for
from tests.support.office import Office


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
