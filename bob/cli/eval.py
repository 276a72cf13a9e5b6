import json
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from collections.abc import Sequence

    from bob.learning.evaluation import Sample, Score
    from bob.llm import ChatModel


def evaluate(
    local: Annotated[bool, typer.Option("--local", help="Score the local learner even if a model is set up.")] = False,
    part: Annotated[Literal["all", "tuning", "held-out"], typer.Option(help="Which conversations to use.")] = "all",
    limit: Annotated[int | None, typer.Option(min=1, help="Use only this many, for a quick look.")] = None,
    mistakes: Annotated[bool, typer.Option("--mistakes", help="List the junk and the missed facts.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Score how well the chat model, or without one the local learner, picks facts out of conversations.

    It makes one model call for each made-up conversation, and neither reads nor changes Bob's memory.
    """
    import asyncio

    from bob.config import load_config
    from bob.learning.evaluation import samples
    from bob.llm import ChatModel

    configured = ChatModel(load_config())
    model = configured if configured.configured and not local else None
    score = asyncio.run(_score(model, samples(part)[:limit]))
    figures = {
        "learner": model.name if model else "local",
        "conversations": score.conversations,
        "facts": score.facts,
        "notes": score.notes,
        "active_notes": score.active_notes,
        "precision": score.precision,
        "recall": score.recall,
        "junk_per_100_conversations": score.per_hundred(len(score.junk)),
        "active_junk_per_100_conversations": score.per_hundred(score.active_junk),
        "unreadable_answers": score.unreadable,
        "input_tokens": score.tokens.input,
        "output_tokens": score.tokens.output,
    }
    listed = {"junk": score.junk, "missed": score.missed} if mistakes else {}
    if as_json:
        typer.echo(json.dumps(figures | listed))
        return
    for name, value in figures.items():
        shown = f"{value:.2f}" if isinstance(value, float) else "-" if value is None else value
        typer.echo(f"{name.replace('_', ' ').capitalize():<35}{shown}")
    for kind, rows in listed.items():
        for conversation, text in rows:
            typer.echo(f"{kind} in {conversation}: {text!r}")


async def _score(model: "ChatModel | None", chosen: "Sequence[Sample]") -> "Score":
    import sys

    from bob.learning import evaluation, extraction, local

    if model is None:
        return await evaluation.score(local.learn, chosen)
    try:
        with typer.progressbar(length=len(chosen), file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            return await evaluation.score(
                lambda turns, criteria: extraction.extract(model, turns, [], criteria), chosen, lambda: bar.update(1)
            )
    finally:
        await model.close()
