from pathlib import Path
from typing import Annotated, Literal

import typer

# With Python's default of 5 ms, the model's thread would wait longer for its turn than a note takes it.
_SWITCH_SECONDS = 0.0001


def import_(
    path: Annotated[
        Path,
        typer.Argument(help="An export, a folder of Markdown or skills, a CSV or JSON Lines file, or Slack's export."),
    ],
    scope: Annotated[str, typer.Option(help="For all that names no scope of its own.")] = "workspace",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Report what would happen, and change nothing.")] = False,
    dates: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="How to read a date such as 01/02/2026.")
    ] = None,
    form: Annotated[
        Literal["export", "slack", "skills", "markdown", "csv", "jsonl"] | None,
        typer.Option("--format", help="Where the name or the folder's content would mislead."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Make a Slack export's model calls without asking.")] = False,
) -> None:
    """Add to Bob's memory. Importing twice adds nothing, and a ref that comes again updates its item."""
    import asyncio
    import sys

    from bob import logs
    from bob.cli._importing.run import Import
    from bob.config import load_config
    from bob.exchange import archive, formats
    from bob.workspace import scopes

    logs.configure()
    sys.setswitchinterval(_SWITCH_SECONDS)
    config, default_scope = load_config(), scopes.parse(scope)
    with archive.unpacked(path) as given:
        work = Import(config, given, form or formats.of(given), default_scope, dates, dry_run, yes)
        summary = asyncio.run(work.run())
    if summary:
        typer.echo(str(summary))
    if dry_run or not summary:
        typer.echo("Nothing was changed.", err=True)
    raise typer.Exit(1 if summary and summary.refused else 0)
