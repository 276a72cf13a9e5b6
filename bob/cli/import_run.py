"""One run of `bob import`, with its progress bar and its questions."""

import sys
from collections import Counter
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from bob.cli.progress import progress
from bob.config import Config
from bob.db.engine import Database, open_database
from bob.db.session import in_batches
from bob.errors import InvalidInput
from bob.exchange import formats, load, markdown, restore, skills
from bob.exchange.formats import Format
from bob.exchange.load import Summary, Tally, import_records
from bob.language.file_dates import Order
from bob.text import counted, printable
from bob.work import processes
from bob.workspace import scopes, settings

if TYPE_CHECKING:
    from bob.features.history.slack_export import Archive


@dataclass(frozen=True)
class Import:
    config: Config
    path: Path
    form: Format
    scope: str
    order: Order | None
    dry_run: bool
    yes: bool
    propose: bool

    async def run(self) -> Summary | None:
        """Run the import and return its summary, or None if nothing was tried."""
        async with AsyncExitStack() as stack:
            opened = (load.throwaway_copy if self.dry_run else open_database)(self.config)
            with progress("Opening the database"):
                db = await stack.enter_async_context(opened)
            async with db.read() as session:
                db.gives_way = not self.dry_run and bool(await processes.running(session))
            if self.form == "slack":
                return await self._from_slack(db)
            embedder = None if self.dry_run else await stack.enter_async_context(load.embedding(db, self.config))
            summary = await self._from_files(db, embedder)
            with progress("Indexing"):
                await stack.aclose()
            return summary

    async def _from_files(self, db: Database, embedder: load.Vectors | None) -> Summary:
        if self.form == "skills":
            if any(file.parent == self.path for file in markdown.files_in(self.path)):
                _complain("Warning. I take only the skills here. For the other Markdown, add --format markdown.")
            with progress("Importing"):
                return await skills.import_skills(db, self.path, self.scope, _complain)
        if self.form == "export":
            with progress("Importing", restore.count(self.path)) as bar:
                return await restore.import_export(db, self.path, self.scope, _complain, bar.advance)
        total = 0
        # Counting reads the file once more, which a pipe does not allow.
        if sys.stderr.isatty() and (self.path.is_file() or self.path.is_dir()):
            with suppress(InvalidInput), progress("Counting"):
                total = sum(1 for _ in formats.lines(self.form, self.path, self.scope, self.order, lambda _: None))
        with progress("Importing", total) as bar:
            lines = formats.lines(self.form, self.path, self.scope, self.order, _complain)
            summary = await import_records(db, lines, _complain, bar.advance, embedder)
        if not summary.counts:
            _complain(f"Warning. {self.path.name} holds no notes. Check that it is the right file.")
        return summary

    async def _from_slack(self, db: Database) -> Summary | None:
        from bob.features.history.slack_export import Archive

        if self.scope != scopes.WORKSPACE:
            raise InvalidInput("What a Slack export holds gets its scope from its channel. Leave out --scope.")
        async with db.read() as session:
            has_history = (await settings.load(session)).history != "off"
        if not (has_history or self.propose):
            raise InvalidInput(
                "Channel history is off, so none of these messages would be kept. Run bob settings history all and "
                "import again. To have only lasting facts proposed as notes, add --propose."
            )
        archive, tally = Archive(self.path), Tally(_complain)
        if self.propose and not await self._propose(db, archive, tally):
            return None
        if has_history:
            await _keep_history(db, archive, tally, is_checked=self.propose)
        return await tally.finish(db)

    async def _propose(self, db: Database, archive: "Archive", tally: Tally) -> bool:
        """Return False if the model calls were called off."""
        from bob.features.history import slack_export
        from bob.llm import ChatModel

        model, histories = ChatModel(self.config), archive.histories(lambda *_: None)
        with progress("Counting"):
            total = sum([len(await slack_export.stretches(db, history, archive.profiles)) for history in histories])
        calls = total if model.configured else 0
        how = "" if model.configured else " No chat model is set, so a small local classifier reads them."
        typer.echo(f"{counted(total, 'conversation')} to read, in {counted(calls, 'model call')}.{how}")
        if calls and (self.dry_run or not (self.yes or not sys.stdin.isatty() or typer.confirm("Go on?"))):
            return False
        try:
            with progress("Importing", total) as bar:
                for history in archive.histories(tally.add):
                    for some in in_batches(
                        await slack_export.stretches(db, history, archive.profiles), slack_export.AT_ONCE
                    ):
                        await slack_export.Seeder(db, model, tally).learn(some)
                        bar.advance(len(some))
        finally:
            await model.close()
        if tally.summary.counts["added"] and not self.dry_run:
            typer.echo("What was proposed is unused until someone keeps it, with /bob review or in the console.")
        return True


async def _keep_history(db: Database, archive: "Archive", tally: Tally, *, is_checked: bool) -> None:
    """Store an export's messages as channel history.

    `is_checked` says that the damaged files have been reported already.
    """
    from bob.features.history import slack_export

    counts, total = Counter[str](), 0
    with progress("Importing") as bar:
        for past in archive.histories((lambda *_: None) if is_checked else tally.add):
            counts += await slack_export.keep(db, archive, past)
            total += len(past.messages)
            bar.advance(len(past.messages))
    tally.summary.counts.update(added=counts["added"], unchanged=total - counts.total())
    if counts["too_old"]:
        too_old = counted(counts["too_old"], "message")
        _complain(f"Left out {too_old} as too old. To keep more, raise bob settings history_days and import again.")
    if counts["passed_over"]:
        passed_over = counted(counts["passed_over"], "message")
        _complain(f"Left out {passed_over} of channels that are not chosen for history, or are private or shared now.")


def _complain(line: str) -> None:
    # Through `sys.stderr` as it is now, so that the line appears above the bar.
    print(printable(line), file=sys.stderr)
