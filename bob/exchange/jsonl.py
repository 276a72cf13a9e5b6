"""Reads JSON Lines, a line at a time."""

import json
from collections.abc import Iterator
from pathlib import Path

from bob.errors import InvalidInput
from bob.exchange.dates import Order
from bob.exchange.records import Line, Record, is_fence, lines_of, record


def read(file: Path, default_scope: str, order: Order | None = None) -> Iterator[Line]:
    for number, text in enumerate(lines_of(file), 1):
        if text.strip() and not is_fence(text):
            yield Line(f"Line {number}", _parsed(text, default_scope, order))


def _parsed(text: str, default_scope: str, order: Order | None) -> Record | InvalidInput:
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        return InvalidInput(
            f"Not valid JSON ({error.msg}, at column {error.colno}). Put one whole object on each line."
        )
    except (RecursionError, ValueError):
        return InvalidInput("It is nested too deeply, or holds an endless number. Put one flat object on each line.")
    if not isinstance(fields, dict):
        return InvalidInput('Not a JSON object. Write each line as {"text": "…"}.')
    return record(fields, default_scope, order)
