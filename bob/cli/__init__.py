"""The `bob` command. Each command imports what it needs when it runs, so that `bob --help` is quick."""

import gc

import typer

from bob.cli import database, doctor, exchange, memory, run, settings, skills, status, teammates
from bob.cli.eval import evaluate
from bob.errors import BobError

app = typer.Typer(
    help="Bob, a self-hosted AI coworker in Slack.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with local variables would show notes and tokens.
    pretty_exceptions_enable=False,
)
for command in (
    run.run, run.demo, doctor.doctor, status.status, memory.search, exchange.import_, exchange.export, exchange.sync,
    memory.forget, settings.settings, database.backup, database.restore,
):  # fmt: skip
    app.command(command.__name__.rstrip("_"))(command)
app.command("eval")(evaluate)
app.add_typer(database.db, name="db")
app.add_typer(skills.skills, name="skills")
app.add_typer(teammates.teammates, name="teammates")
app.add_typer(teammates.portrait, name="portrait")


def main() -> None:
    # At Python's usual pace, looking for cycles takes up to a third of the time of importing, or of reading many rows.
    gc.set_threshold(500_000)
    try:
        app()
    except BobError as error:
        typer.echo(str(error), err=True)
        raise SystemExit(1) from None
    finally:
        # Python would otherwise take apart all that was imported, one object at a time, before it exits.
        gc.freeze()
