from pathlib import Path
from typing import Annotated

import typer


def import_(
    file: Annotated[Path, typer.Argument(help="A JSON Lines file: one note or message a line.")],
    scope: Annotated[str, typer.Option(help="For lines that name no scope.")] = "workspace",
) -> None:
    """Add notes and messages to Bob's memory. Importing a ref again updates its item."""
    import asyncio

    from bob import logs
    from bob.config import load_config
    from bob.db.engine import open_database
    from bob.exchange import jsonl
    from bob.exchange.importing import Summary, import_records
    from bob.recall.search import Search
    from bob.workspace import scopes

    logs.configure()
    config, default_scope = load_config(), scopes.parse(scope)

    async def work() -> Summary:
        async with open_database(config) as db:
            summary = await import_records(db, jsonl.read(file, default_scope), lambda line: typer.echo(line, err=True))
            search = Search(db, config)
            await search.settle()
            await search.stop()
            return summary

    summary = asyncio.run(work())
    typer.echo(str(summary))
    raise typer.Exit(1 if summary.refused else 0)
