from pathlib import Path
from typing import Annotated

import typer


def backup(file: Annotated[Path, typer.Argument(help="The zip file to make. It must not exist yet.")]) -> None:
    """Save all that Bob holds to one file. He can keep running."""
    import asyncio

    from bob.config import load_config
    from bob.operations import backups
    from bob.text import counted

    made = asyncio.run(backups.back_up(load_config(), file))
    typer.echo(f"Saved {counted(sum(made.rows.values()), 'row')} to {file}. It holds private notes, so keep it safe.")
