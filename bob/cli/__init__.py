"""The `bob` command. Each command imports what it needs when it runs, so that `bob --help` is quick."""

import importlib
import pkgutil

import typer

from bob.errors import BobError

app = typer.Typer(
    help="Bob, a self-hosted AI coworker in Slack.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with local variables would show notes and tokens.
    pretty_exceptions_enable=False,
)
for _found in pkgutil.iter_modules(__path__):
    _module = importlib.import_module(f"{__name__}.{_found.name}")
    _command = getattr(_module, {"eval": "evaluate"}.get(_found.name, _found.name), None)
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_found.name.rstrip("_"))
    elif _command:
        app.command(_found.name.rstrip("_"))(_command)


def main() -> None:
    try:
        app()
    except BobError as error:
        typer.echo(str(error), err=True)
        raise SystemExit(1) from None
