"""`bob run` and `bob demo`."""

from collections.abc import Coroutine
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from bob.app import Bob


def run() -> None:
    """Start Bob. Applies any database migrations first."""
    from bob.config import load_config

    config = load_config()

    async def serve() -> None:

        from bob.app import running

        async with running(config) as bob:
            typer.echo(f"Bob is running. {bob.services.model.health} Stop him with Ctrl-C.")
            typer.echo(f"His console is at {bob.services.web.url}. For a sign-in link, say /bob console.")
            await _serve_forever(bob)

    until_stopped(serve())


async def _serve_forever(bob: "Bob") -> None:
    import asyncio
    import gc

    await bob.services.model.start()
    # What is loaded by now stays, and looking through it for garbage would stall a reply for 0.1 s.
    gc.freeze()
    gc.set_threshold(10_000)
    await asyncio.Future()


def until_stopped(serving: Coroutine[Any, Any, None]) -> None:
    """Run a server until it is stopped. Ctrl-C and SIGTERM both cancel it, which shuts it down in order."""
    import signal
    import sys
    from contextlib import suppress

    if sys.platform == "win32":
        from asyncio import run as run_loop
    else:
        from uvloop import run as run_loop

    from bob import logs

    logs.configure()
    # While a thread indexes or searches a file, each step of a reply would else wait 5 ms for its turn.
    sys.setswitchinterval(0.0002)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    # A shell starts a background job with Ctrl-C ignored, and asyncio takes over only the default handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        run_loop(serving)


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the chat page. 0 takes a free one.")] = 8765,
) -> None:
    """Try Bob in a local Slack with a made-up company. Needs no token or key, and keeps nothing."""
    from bob.config import load_config

    config = load_config()

    async def serve() -> None:

        from bob.demo import running_demo

        async with running_demo(config, port) as (sandbox, bob):
            typer.echo(f"\nBob's demo is at {sandbox.url}")
            typer.echo(f"His console is at {bob.services.web.url}\n\nThings to try:")
            for suggestion in sandbox.suggestions:
                typer.echo(f"  - {suggestion}")
            if not bob.services.model.configured:
                typer.echo("\nWith no chat model, Bob quotes his notes. Set OPENAI_API_KEY in .env for real answers.")
            typer.echo("\nStop with Ctrl-C.")
            await _serve_forever(bob)

    until_stopped(serve())
