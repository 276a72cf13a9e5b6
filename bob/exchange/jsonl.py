"""Reads JSON Lines, a line at a time."""

import json
from collections.abc import Iterator
from pathlib import Path

from bob.errors import InvalidInput
from bob.exchange.records import Line, Record, record

LONGEST_LINE = 1_000_000


def read(file: Path, default_scope: str) -> Iterator[Line]:
    try:
        with file.open(encoding="utf-8-sig") as lines:
            for number, text in enumerate(iter(lambda: lines.readline(LONGEST_LINE + 1), ""), 1):
                if len(text) > LONGEST_LINE:
                    raise InvalidInput(
                        f"Line {number} is over {LONGEST_LINE:,} characters. Put one object on each line."
                    )
                if text.strip():
                    yield Line(f"Line {number}", _parsed(text, default_scope))
    except UnicodeDecodeError:
        raise InvalidInput(f"{file} is not UTF-8 text. Save it as UTF-8 and import it again.") from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {file} ({error.strerror}). Check the path.") from None


def _parsed(text: str, default_scope: str) -> Record | InvalidInput:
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
    return record(fields, default_scope)
