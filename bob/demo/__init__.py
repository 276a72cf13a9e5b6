"""The demo: an unmodified Bob and the sandbox in one process, with data that goes when it stops."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from pydantic import SecretStr

from bob import clock
from bob.app import Bob, running
from bob.config import Config, shipped
from bob.demo import company
from bob.errors import ConfigError
from bob.sandbox import Sandbox
from bob.sandbox.openid import OpenIdProvider


@asynccontextmanager
async def running_demo(config: Config, port: int) -> AsyncIterator[tuple[Sandbox, Bob]]:
    async def advance(by: timedelta) -> None:
        clock.advance(by)
        bob.worker.wake()

    manifest = yaml.safe_load(shipped("manifest.yml").read_bytes())
    sandbox = Sandbox(manifest, now=clock.now, advance=advance, suggestions=company.SUGGESTIONS)
    provider = OpenIdProvider(sandbox)
    async with AsyncExitStack() as stack:
        try:
            await sandbox.start(port)
        except OSError as error:
            raise ConfigError(f"Cannot listen on port {port} ({error.strerror}). Choose another with --port.") from None
        stack.push_async_callback(sandbox.stop)
        await company.populate(sandbox)
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="bob-demo-")))
        sign_in = {"slack_client_id": provider.client_id, "slack_client_secret": SecretStr(provider.client_secret)}
        bob = await stack.enter_async_context(running(pointed_at(sandbox, config, folder).model_copy(update=sign_in)))
        await company.teach(sandbox, bob.services)
        await bob.worker.settle()
        yield sandbox, bob


def pointed_at(sandbox: Sandbox, config: Config, folder: Path) -> Config:
    """Return a configuration for the sandbox, with the operator's models and nothing else of a real Bob's."""
    models = ("openai_", "model", "embedding_", "quiet_")
    kept = {name: value for name, value in config if name.startswith(models)}
    return Config.model_construct(
        **kept,
        slack_bot_token=SecretStr(sandbox.bot_token),
        slack_app_token=SecretStr(sandbox.app_token),
        slack_api_url=sandbox.api_url,
        data_dir=folder,
        # A real Bob may be running on the usual port.
        http_port=0,
    )
