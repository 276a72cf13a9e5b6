from pathlib import Path
from typing import Annotated

import typer


def import_(
    file: Annotated[
        Path, typer.Argument(help="A JSON Lines file with one note or message a line, or a folder of skills.")
    ],
    scope: Annotated[str, typer.Option(help="For skills, and for lines that name no scope.")] = "workspace",
) -> None:
    """Add notes, messages and skills to Bob's memory. Importing a ref again updates its item."""
    import asyncio

    from bob import logs
    from bob.config import load_config
    from bob.db.engine import open_database
    from bob.exchange import jsonl, skills
    from bob.exchange.importing import Summary, import_records
    from bob.recall.search import Search
    from bob.workspace import scopes

    logs.configure()
    config, default_scope = load_config(), scopes.parse(scope)

    def complain(line: str) -> None:
        typer.echo(line, err=True)

    is_skills = skills.holds_skills(file)

    async def work() -> Summary:
        async with open_database(config) as db:
            if is_skills:
                summary = await skills.import_skills(db, file, default_scope, complain)
            else:
                summary = await import_records(db, jsonl.read(file, default_scope), complain)
            search = Search(db, config)
            await search.settle()
            await search.stop()
            return summary

    summary = asyncio.run(work())
    typer.echo(str(summary))
    raise typer.Exit(1 if summary.refused else 0)
