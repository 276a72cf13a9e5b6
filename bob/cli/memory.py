"""`bob search` and `bob forget`."""

import json
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bob.cli.progress import progress
from bob.decoding import decode
from bob.text import printable

if TYPE_CHECKING:
    from collections.abc import Callable

    from bob.config import Config
    from bob.recall.search_socket import Asked, Found

Kind = Literal["note", "message", "skill", "file"]
_KINDS: dict[str, Kind] = {"note": "note", "message": "message", "skill": "skill", "file": "file"}


def search(
    query: Annotated[str, typer.Argument(help="A question or some words, or - to read one query a line.")],
    scope: Annotated[
        list[str] | None, typer.Option(help="workspace (the default), channel:C042 or private:U123. May repeat.")
    ] = None,
    kind: Annotated[
        list[str] | None, typer.Option(help="note, message, skill or file. May repeat. All by default.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most hits to show.")] = 10,
    timezone: Annotated[str, typer.Option(help="Where “yesterday” is meant, such as Europe/Berlin.")] = "UTC",
    as_json: Annotated[bool, typer.Option("--json", help="One line of JSON for each query.")] = False,
) -> None:
    """Search Bob's memory with the ranking that jobs use, but without the relevance cut-off."""
    from zoneinfo import available_timezones

    from bob import logs
    from bob.config import load_config
    from bob.errors import InvalidInput
    from bob.recall.search_socket import Asked, ask
    from bob.workspace import scopes

    logs.configure()
    keys = [scopes.parse(one) for one in scope or [scopes.WORKSPACE]]
    if unknown := set(kind or ()) - _KINDS.keys():
        raise InvalidInput(f"{min(unknown)[:40]!r} is not a kind. Use note, message, skill or file.")
    if timezone != "UTC" and timezone not in available_timezones():
        raise InvalidInput(f"{timezone[:40]!r} is not a time zone. Use a name such as Europe/Berlin.")
    kinds = [_KINDS[name] for name in kind or _KINDS]
    config, by_itself = load_config(), None
    with ExitStack() as stack:
        piped = (decode(line, errors="replace").text for line in sys.stdin.buffer)
        for line in piped if query == "-" else [query]:
            text = line.rstrip("\r\n")
            asked = Asked.model_construct(text=text, scopes=keys, kinds=kinds, timezone=timezone, limit=limit)
            with progress("Searching"):
                if by_itself or (hits := ask(config, asked)) is None:
                    by_itself = by_itself or _load_index(stack, config, keys)
                    hits = by_itself(asked)
            typer.echo(_as_json(text, hits) if as_json or query == "-" else _as_lines(hits))


def _load_index(stack: ExitStack, config: "Config", keys: list[str]) -> "Callable[[Asked], list[Found]]":
    """Return a function that searches in this process."""
    import asyncio
    from contextlib import AsyncExitStack

    from bob.features.admin import backups
    from bob.features.forget import retention
    from bob.recall.search import Search
    from bob.recall.search_socket import find
    from bob.workspace.audience import Audience

    # The loop runs only during a search, so waiting for a line needs no thread and Ctrl-C ends it at once.
    runner, opened = stack.enter_context(asyncio.Runner()), AsyncExitStack()
    stack.callback(lambda: runner.run(opened.aclose()))
    db = runner.run(opened.enter_async_context(backups.existing(config)))
    opened.push_async_callback((searcher := Search(db, config)).stop)
    runner.run(retention.sweep(db))
    runner.run(searcher.settle(Audience.of_members(keys)))
    return lambda asked: runner.run(find(searcher, asked))


def _as_json(query: str, hits: "list[Found]") -> str:
    rows = [hit.model_dump() | {"score": round(hit.score, 4), "at": hit.at.isoformat()} for hit in hits]
    return json.dumps({"query": query, "hits": rows})


def _as_lines(hits: "list[Found]") -> str:
    lines = (f"{hit.score:.2f}  {hit.at:%Y-%m-%d}  {hit.author or '-'}: {hit.text}" for hit in hits)
    shown = map(printable, lines)
    return "\n".join(shown) or "Nothing is stored there. Check --scope and --kind, or add some with bob import."


_SHOWN_LENGTH = 200


def forget(
    topic: Annotated[str, typer.Argument(help="A name or a few key words.")],
    scope: Annotated[list[str], typer.Option(help="workspace, channel:C042 or private:U123. May repeat.")],
    yes: Annotated[bool, typer.Option("--yes", help="Delete what the preview says will go.")] = False,
) -> None:
    """Show what Bob holds on a topic and, with --yes, delete it for good."""
    import asyncio

    from bob import logs
    from bob.config import load_config
    from bob.db.engine import Database
    from bob.features.admin import backups
    from bob.features.forget import plans
    from bob.features.forget import service as forgetting
    from bob.features.forget.planner import Planner
    from bob.recall.search import Search
    from bob.text import counted, shortened
    from bob.workspace import scopes

    logs.configure()
    config, planner = load_config(), Planner.operator([scopes.parse(one) for one in scope])

    async def show(db: Database) -> int:
        search = Search(db, config)
        try:
            with progress("Looking"):
                await search.settle(planner.audience)
                plan_id = await forgetting.preview(db, search, planner, topic)
        finally:
            await search.stop()
        preview = await plans.show(db, planner, plan_id)
        for row in preview.rows:
            fate = "will go  " if row.goes else "will stay"
            typer.echo(printable(f"{fate}  {shortened(row.text, _SHOWN_LENGTH)}  ({row.caption})"))
        small_print = forgetting.small_print(preview, search, is_operator=True)
        typer.echo(f"{preview.going:,} will go and {preview.staying:,} will stay. {small_print}")
        return plan_id

    async def work() -> None:
        async with backups.existing(config) as db:
            plan_id = await show(db)
            if not yes:
                await plans.cancel(db, planner, plan_id)
                typer.echo("Nothing has changed. Add --yes to delete it.")
                return
            with progress("Deleting"):
                result = await forgetting.confirm(db, planner, plan_id)
            typer.echo(printable(f"Deleted {counted(result.gone, 'thing')}. {forgetting.aftermath(result)}"))
            with progress("Clearing the files"):
                is_cleared = await db.scrub()
            if not is_cleared:
                typer.echo("Something has the database open, so the bytes leave its files once Bob can clear them.")

    asyncio.run(work())
