"""One note or message from a file, whatever the file's format."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from bob.errors import InvalidInput
from bob.workspace import scopes

_FIXES = {
    "text": "Give the words to remember, as text.",
    "kind": "Use note or message.",
    "at": "Write it as 2026-03-02 or 2026-03-02T09:00:00Z.",
}


class Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    kind: Literal["note", "message"] = "note"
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


def record(fields: Mapping[str, Any], default_scope: str) -> Record | InvalidInput:
    given = {name.strip().lower(): value for name, value in fields.items() if value not in (None, "")}
    try:
        return Record.model_validate(given | {"scope": scopes.parse(str(given.get("scope", default_scope)))})
    except InvalidInput as error:
        return error
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        problem = "is not valid" if name in given else "is missing"
        return InvalidInput(f"“{name}” {problem}. {_FIXES.get(name, 'See docs/cli.md for its form.')}")
