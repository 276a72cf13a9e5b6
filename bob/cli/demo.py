from typing import Annotated

import typer

from bob.cli.run import until_stopped


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="For the chat page. 0 takes a free one.")] = 8765,
) -> None:
    """Try Bob in a local Slack with a made-up company. Needs no token or key, and keeps nothing."""
    from bob.config import load_config

    config = load_config()

    async def serve() -> None:
        import asyncio

        from bob import web
        from bob.demo import running_demo

        async with running_demo(config, port) as (sandbox, bob):
            typer.echo(f"\nBob's demo is at {sandbox.url}")
            typer.echo(f"His console is at {web.server_of(bob.services).url}\n\nThings to try:")
            for suggestion in sandbox.suggestions:
                typer.echo(f"  - {suggestion}")
            if not bob.services.model.configured:
                typer.echo("\nWith no chat model, Bob quotes his notes. Set OPENAI_API_KEY in .env for real answers.")
            typer.echo("\nStop with Ctrl-C.")
            await asyncio.Future()

    until_stopped(serve())
