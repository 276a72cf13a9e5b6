"""Parses one note or message from a file, whatever the file's format."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from bob.decoding import NotText, decode
from bob.errors import InvalidInput
from bob.language.file_dates import DATE_FIX, Order, parse_date
from bob.workspace import scopes

LONGEST_LINE = 1_000_000
LARGEST_FILE = 2_000_000_000

_LINE = re.compile(r"[^\n]+\n?|\n")
_FIXES = {
    "text": "Give the words to remember, as text.",
    "kind": "Use note or message. A note can also be called fact, preference, lesson or rule.",
    "at": DATE_FIX,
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


def record(fields: Mapping[str, Any], default_scope: str, order: Order | None = None) -> Record | InvalidInput:
    given = {
        name: value
        # A field's own name wins over another name for it.
        for typed, value in sorted(fields.items(), key=lambda field: is_own_name(field[0]))
        if (name := field_name(typed)) and value is not None and (name == "text" or not _is_blank(value))
    }
    try:
        if isinstance(given.get("at"), str):
            given["at"] = parse_date(given["at"], order)
        return Record.model_validate(given | {"scope": scopes.parse(str(given.get("scope", default_scope)))})
    except InvalidInput as error:
        return error
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        problem = "is not valid" if name in given else "is missing"
        return InvalidInput(f"“{name}” {problem}. {_FIXES.get(name, 'Give it as text.')}")


def text_of(file: Path, *, legacy: bool = False, most_bytes: int = LARGEST_FILE) -> str:
    """Read a file as text, with its line ends as they are."""
    content = bytearray()
    try:
        with file.open("rb") as stream:
            while len(content) <= most_bytes and (chunk := stream.read(2**20)):
                content += chunk
        if len(content) > most_bytes:
            raise InvalidInput(f"{file.name} is over {most_bytes // 1_000_000:,} MB. Split it up.")
        return decode(bytes(content), legacy=legacy).text
    except NotText as error:
        raise InvalidInput(f"Cannot read {file.name}: {error} and import it again.") from None
    except OSError as error:
        raise InvalidInput(f"Cannot read {file} ({error.strerror}). Check the path.") from None


def with_unix_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def lines_of(file: Path, newline: Literal["\n"] | None = None, *, legacy: bool = False) -> Iterator[str]:
    """Yield a file's lines. `newline` means what it does to `open`."""
    text = text_of(file, legacy=legacy)
    for number, line in enumerate(_LINE.finditer(text if newline else with_unix_ends(text)), 1):
        if len(line[0]) > LONGEST_LINE:
            raise InvalidInput(f"Line {number} is over {LONGEST_LINE:,} characters. Put one note on each line.")
        yield line[0]


def is_code_fence(line: str) -> bool:
    """Return whether the line is a Markdown code fence, as around rows that were copied out of a chat."""
    return bool(re.fullmatch(r"```\w{0,10}", line.strip()))


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value.strip()


def _plain(name: str) -> str:
    return " ".join(name.lower().replace("_", " ").split())
