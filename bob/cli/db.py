from typing import Annotated

import typer

db = typer.Typer(help="Look after Bob's database.", no_args_is_help=True, rich_markup_mode=None)


@db.command()
def copy(
    target: Annotated[str, typer.Argument(help="postgresql://user@host/name. PGPASSWORD can hold the password.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete all that the target holds now.")] = False,
) -> None:
    """Copy a stopped Bob from SQLite to PostgreSQL."""
    import asyncio

    from bob.config import load_config
    from bob.operations import backups
    from bob.text import counted

    rows = asyncio.run(backups.copy(load_config(), target, replace=replace))
    typer.echo(
        f"Copied {counted(rows, 'row')}. Set BOB_DATABASE_URL to that address and start Bob. "
        "Once he works, delete the old database: what he forgets from now on would stay in it."
    )
