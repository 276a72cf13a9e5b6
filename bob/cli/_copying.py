"""What `bob export`, `bob sync` and `bob import` share."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from bob.cli._terminal import printable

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
    from bob.exchange import remote, source
    from bob.operations import backups
    from bob.workspace import scopes
    from bob.workspace.audience import Audience

    logs.configure()
    if url:
        async with remote.connect(url, named or [scopes.WORKSPACE]) as bob:
            yield bob
        return
    config, audience = load_config(), Audience.of_members(map(scopes.parse, named or [scopes.WORKSPACE]))
    # A new, empty database would wipe the copies.
    async with backups.existing(config, "Set BOB_DATA_DIR, or BOB_URL and BOB_TOKEN for a remote Bob.") as db:
        yield source.Local(db, audience)


def warn_about(report: "Report", *, check: bool = False) -> None:
    for path, reason in report.left_alone.items():
        typer.echo(printable(f"Left {path} alone: {reason}."), err=True)
    for change in report.changes:
        if change.was_edited:
            copy = "" if check else f" The new lines go to {report.copies}/{change.path}."
            typer.echo(printable(f"{change.path} was edited by hand.{copy}"), err=True)
