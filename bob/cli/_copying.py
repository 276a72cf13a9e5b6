"""What `bob export`, `bob sync` and `bob import` share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bob.exchange.mirror import Report
    from bob.exchange.source import Source

Scopes = Annotated[
    list[str] | None,
    typer.Option(
        "--scope",
        help="workspace (the default), channel:C042 or private:U123. With --url, also private or a channel's name. "
        "May repeat.",
    ),
]
Url = Annotated[
    str | None, typer.Option(envvar="BOB_URL", help="A remote Bob's address. Put your personal token in BOB_TOKEN.")
]


@asynccontextmanager
async def source_of(url: str | None, named: list[str] | None) -> AsyncIterator["Source"]:
    from bob import logs
    from bob.config import load_config
    from bob.db.engine import Database, open_database
    from bob.errors import ConfigError
    from bob.exchange import remote, source
    from bob.workspace import scopes
    from bob.workspace.audience import Audience

    logs.configure()
    if url:
        async with remote.connect(url, named or [scopes.WORKSPACE]) as bob:
            yield bob
        return
    config, audience = load_config(), Audience.of_members(map(scopes.parse, named or [scopes.WORKSPACE]))
    # A new, empty database would wipe the copies.
    if (file := Database(config).file) and not file.exists():
        raise ConfigError(f"There is no Bob at {file}. Set BOB_DATA_DIR, or BOB_URL and BOB_TOKEN for a remote one.")
    async with open_database(config) as db:
        yield source.Local(db, audience)


def printable(line: str) -> str:
    """What people wrote must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


def warn_about(report: "Report", *, check: bool = False) -> None:
    for path, reason in report.left_alone.items():
        typer.echo(printable(f"Left {path} alone: {reason}."), err=True)
    for change in report.changes:
        if change.was_edited:
            copy = "" if check else f" A copy goes to {report.copies}/{change.path}. Delete it when you are done."
            typer.echo(printable(f"{change.path} was edited by hand.{copy}"), err=True)
