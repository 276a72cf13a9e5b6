from pathlib import Path
from typing import Annotated

import typer

from bob.cli._copying import Scopes, Url, source_of, warn_about


def export(
    folder: Annotated[Path, typer.Argument(help="A new folder, or that of an earlier export.")],
    scope: Scopes = None,
    url: Url = None,
) -> None:
    """Write Bob's memory as plain Markdown that diffs well in git."""
    import asyncio

    from bob.exchange import exporting
    from bob.exchange.mirror import Report

    async def work() -> Report:
        async with source_of(url, scope) as source:
            return await exporting.export(source, folder)

    report = asyncio.run(work())
    warn_about(report)
    typer.echo(str(report))
    # What was left alone is missing from the export.
    raise typer.Exit(1 if report.left_alone else 0)
