"""The `bob` command. Each command imports what it needs when it runs, so that `bob --help` is quick."""

import typer

from bob.cli import demo, eval, import_, run, search  # noqa: A004
from bob.errors import BobError

app = typer.Typer(
    help="Bob, a self-hosted AI coworker in Slack.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with local variables would show notes and tokens.
    pretty_exceptions_enable=False,
)
app.command("run")(run.run)
app.command("demo")(demo.demo)
app.command("import")(import_.import_)
app.command("search")(search.search)
app.command("eval")(eval.evaluate)


def main() -> None:
    try:
        app()
    except BobError as error:
        typer.echo(str(error), err=True)
        raise SystemExit(1) from None
