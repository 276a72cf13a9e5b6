from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bob.cli._copying import Scopes, Url, source_of, warn_about
from bob.cli._terminal import printable

if TYPE_CHECKING:
    from bob.exchange.mirror import Report


def sync(
    folder: Annotated[Path, typer.Argument(help="The project's folder.", show_default="this one")] = Path(),
    skill: Annotated[
        list[str] | None,
        typer.Option(help="Install a skill from now on: NAME or all, with claude:, codex: or vibes: for one tool."),
    ] = None,
    drop_skill: Annotated[list[str] | None, typer.Option(help="Stop installing a skill, written as above.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and exit with 1 if a copy is off.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep the copies current, until Ctrl-C.")] = False,
    every: Annotated[float, typer.Option(min=0.1, help="Seconds between two looks, with --watch.")] = 5,
    budget: Annotated[int, typer.Option(min=0, help="Bytes of notes in each rules file.")] = 24_000,
    scope: Scopes = None,
    url: Url = None,
) -> None:
    """Write each assistant's copy of Bob's memory: AGENTS.md, CLAUDE.md, rules files and the skills that you choose."""
    import asyncio
    from contextlib import suppress

    from bob.errors import InvalidInput
    from bob.exchange import syncing

    if check and watch:
        raise InvalidInput("--check changes nothing and --watch keeps writing. Use one of the two.")
    choice = syncing.Choice(syncing.parse_skills(skill or []), syncing.parse_skills(drop_skill or []))

    async def once() -> "Report":
        async with source_of(url, scope) as source:
            copies = await syncing.fetch(source, budget)
        report = syncing.sync(copies, folder, choice, lambda report: _announce(report, check=check), check=check)
        if copies.left_out:
            typer.echo(f"Notes that fit only into bob-memory.txt: {copies.left_out:,}. --budget makes more room.")
        return report

    async def keep_on() -> None:
        async with source_of(url, scope) as source:
            watcher = syncing.Watcher(
                source, folder, choice, budget, _announce, lambda line: typer.echo(line, err=True)
            )
            await watcher.look()
            typer.echo("Watching for changes. Ctrl-C stops it.")
            while True:
                await asyncio.sleep(every)
                await watcher.look()

    if watch:
        with suppress(KeyboardInterrupt):
            asyncio.run(keep_on())
        return
    report = asyncio.run(once())
    if check:
        typer.echo("Run bob sync to mend that." if report.changes else "The copies are current.")
        raise typer.Exit(1 if report.changes else 0)
    typer.echo(str(report))


def _announce(report: "Report", *, check: bool = False) -> None:
    warn_about(report, check=check)
    verbs = {"write": "Out of date:", "remove": "Should go:"} if check else {"write": "Writing", "remove": "Removing"}
    for change in report.changes:
        typer.echo(printable(f"{verbs[change.action]} {change.path}"))
