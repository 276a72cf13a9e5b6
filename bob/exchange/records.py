"""One note or message from a file, whatever the file's format."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, TextIO

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from bob.errors import InvalidInput
from bob.exchange import dates
from bob.workspace import scopes

LONGEST_LINE = 1_000_000

_FIXES = {
    "text": "Give the words to remember, as text.",
    "kind": "Use note or message. A note can also be called fact, preference, lesson or rule.",
    "at": dates.FIX,
    "labels": "Give a list of words, or words with commas between them.",
}
_OTHER_NAMES = {
    **dict.fromkeys(("note", "notes", "fact", "facts", "content", "statement", "message"), "text"),
    **dict.fromkeys(("date", "time", "timestamp", "created", "created at"), "at"),
    **dict.fromkeys(("label", "tag", "tags"), "labels"),
}


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    kind: Literal["note", "message", "fact", "preference", "lesson", "rule"] = "note"
    scope: str
    text: str
    author: str = ""
    at: datetime | None = None
    ref: str | None = None
    thread: str = ""
    channel: str = ""
    title: str = ""
    subject: str = ""
    labels: list[str] = []

    @field_validator("kind", mode="before")
    @classmethod
    def _any_case(cls, kind: Any) -> Any:
        return kind.strip().lower() if isinstance(kind, str) else kind

    @field_validator("labels", mode="before")
    @classmethod
    def _from_one_cell(cls, labels: Any) -> Any:
        return re.split(r"[,;|\n]", labels) if isinstance(labels, str) else labels

    @field_validator("at")
    @classmethod
    def _in_utc(cls, at: datetime | None) -> datetime | None:
        if at and not 1970 < at.year < 2200:
            raise ValueError("out of range")
        return at and (at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC))


@dataclass(frozen=True)
class Line:
    where: str
    content: Record | InvalidInput


def field_name(typed: str) -> str | None:
    name = _plain(typed)
    return name if name in Record.model_fields else _OTHER_NAMES.get(name)


def is_own_name(typed: str) -> bool:
    return _plain(typed) in Record.model_fields


def record(fields: Mapping[str, Any], default_scope: str, order: dates.Order | None = None) -> Record | InvalidInput:
    given = {
        name: value
        # A field's own name wins over another name for it.
        for typed, value in sorted(fields.items(), key=lambda field: is_own_name(field[0]))
        if (name := field_name(typed)) and value is not None and (name == "text" or not _is_blank(value))
    }
    try:
        if isinstance(given.get("at"), str):
            given["at"] = dates.parse(given["at"], order)
        return Record.model_validate(given | {"scope": scopes.parse(str(given.get("scope", default_scope)))})
    except InvalidInput as error:
        return error
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        problem = "is not valid" if name in given else "is missing"
        return InvalidInput(f"“{name}” {problem}. {_FIXES.get(name, 'Give it as text.')}")


@contextmanager
def opened(file: Path, newline: str | None = None) -> Iterator[TextIO]:
    try:
        with file.open(encoding="utf-8-sig", newline=newline) as text:
            yield text
    except UnicodeDecodeError:
        raise InvalidInput(f"{file.name} is not UTF-8 text. Save it as UTF-8 and import it again.") from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {file} ({error.strerror}). Check the path.") from None


def lines_of(file: Path, newline: str | None = None) -> Iterator[str]:
    with opened(file, newline) as text:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
            if len(line) > LONGEST_LINE:
                raise InvalidInput(f"Line {number} is over {LONGEST_LINE:,} characters. Put one note on each line.")
            yield line


def is_fence(line: str) -> bool:
    """Rows that were copied out of a chat come between two of these."""
    return bool(re.fullmatch(r"```\w{0,10}", line.strip()))


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value.strip()


def _plain(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").split())
