from pathlib import Path
from typing import Annotated

import typer


def restore(
    file: Annotated[Path, typer.Argument(help="A file that bob backup made, on either database.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete all that the database holds now.")] = False,
    while_running: Annotated[
        bool, typer.Option("--while-running", help="Go ahead although Bob is running. Restart him afterwards.")
    ] = False,
) -> None:
    """Put a backup back. If anything is wrong with it, nothing changes."""
    import asyncio

    from bob.config import load_config
    from bob.operations import backups
    from bob.text import counted

    made = asyncio.run(backups.restore(load_config(), file, replace=replace, while_running=while_running))
    typer.echo(
        f"Restored {counted(sum(made.rows.values()), 'row')} from {made.made_at:%Y-%m-%d %H:%M} UTC. "
        f"Whatever was forgotten, erased or revoked since then is back. {'Restart' if while_running else 'Start'} Bob."
    )
