from typing import Annotated, Literal

import typer

from bob.cli._terminal import printable

Url = Annotated[str, typer.Option(envvar="BOB_URL", help="Bob's address. Your personal token goes in BOB_TOKEN.")]

teammates = typer.Typer(help="Work with Bob's teammates.", no_args_is_help=True, rich_markup_mode=None)


@teammates.command()
def launch(
    name: str,
    url: Url,
    agent: Annotated[Literal["claude", "codex"], typer.Option(help="Claude Code or Codex.")] = "claude",
) -> None:
    """Start Claude Code or Codex in this terminal, with a teammate's brief and none of Bob's memory."""
    import asyncio

    from bob.exchange import launching, remote

    async def fetch() -> launching.Briefed:
        async with remote.connect(url) as bob:
            return await bob.get("teammates/brief", launching.Briefed, name=name)

    teammate = asyncio.run(fetch())
    # Someone else may have written it: the person sees it, and it cannot steer their terminal.
    shown = f"Starting {agent} as {teammate.name}, with this brief:\n\n{teammate.brief}\n"
    typer.echo("\n".join(map(printable, shown.split("\n"))))
    launching.launch(agent, teammate)
