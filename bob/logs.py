"""Bob logs ids and causes, never what people said. Secrets are masked in case a library is less careful."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime

from bob.config import load_config
from bob.errors import ConfigError, LeaseLost, ModelError, Outdated, SlackError, StorageError
from bob.language.secrets import mask

# Below ERROR, these quote whole payloads.
_TALKATIVE = ("slack_bolt", "slack_sdk", "openai", "httpx2", "apscheduler", "aiosqlite", "huggingface_hub")
# Any other error may quote what it was given.
_IN_OWN_WORDS = (ConfigError, LeaseLost, ModelError, Outdated, SlackError, StorageError)
# A library's message opens with a fixed phrase. What it quotes comes after a colon, a bracket or a quotation mark.
_OPENING_PHRASE = re.compile(r"[A-Za-z _-]{0,80}")
_MOST_CAUSES = 5


def configure(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if load_config().log_format == "json" else TextFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("bob").setLevel(level)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.ERROR)


class TextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [f"{self.formatTime(record)} {record.levelname} {_message(record)}"]
        for error in reversed(list(_errors(record))):
            lines += ["Traceback (most recent call last):", *(f"  {one}" for one in _frames(error)), _named(error)]
        return "\n".join(lines)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
        }
        if errors := [{"error": _named(error), "frames": _frames(error)} for error in _errors(record)]:
            entry["errors"] = errors
        return json.dumps(entry)


def _message(record: logging.LogRecord) -> str:
    if record.name.partition(".")[0] != "bob":
        opening = _OPENING_PHRASE.match(mask(str(record.msg)[:500]))
        return f"{opening[0].strip() if opening else ''} ({record.name}, {record.filename}:{record.lineno})".strip()
    arguments = record.args
    if isinstance(arguments, tuple):
        arguments = tuple(_in_a_sentence(one) if isinstance(one, BaseException) else one for one in arguments)
    return mask(str(record.msg) % arguments if arguments else str(record.msg))


def _errors(record: logging.LogRecord) -> Iterator[BaseException]:
    """Yield the error, then what caused it."""
    error = record.exc_info[1] if record.exc_info else None
    for _ in range(_MOST_CAUSES):
        if error is None:
            return
        yield error
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)


def _frames(error: BaseException) -> list[str]:
    walked = traceback.walk_tb(error.__traceback__)
    return [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in walked]


def _in_a_sentence(error: BaseException) -> str:
    return str(error) if isinstance(error, _IN_OWN_WORDS) else _named(error)


def _named(error: BaseException) -> str:
    modules = [frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_own_assertion = isinstance(error, AssertionError) and modules and modules[-1].startswith("bob.")
    words = str(error) if isinstance(error, _IN_OWN_WORDS) or is_own_assertion else ""
    return mask(f"{type(error).__name__}: {words}".removesuffix(": "))
