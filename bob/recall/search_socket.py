"""Lets `bob search` ask a running Bob, who has the index loaded, through a socket in the data folder.

Only the user who runs Bob can open it, and they can read his database anyway.
"""

import asyncio
import hashlib
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, closing, suppress
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, TypeAdapter

from bob.config import Config
from bob.errors import BobError

if TYPE_CHECKING:
    from bob.recall.search import Search

log = logging.getLogger(__name__)

NAME = "search.sock"
_PATIENCE_SECONDS = 30
_LONGEST_LINE = 2**20


class Asked(BaseModel, extra="forbid"):
    text: str
    scopes: list[str]
    kinds: list[Literal["note", "message", "skill", "file"]]
    timezone: str
    limit: int


class Found(BaseModel):
    ref: str | None
    text: str
    score: float
    id: int
    kind: str
    scope: str
    author: str
    at: datetime


_ANSWER = TypeAdapter(list[Found])


async def find(search: "Search", asked: Asked) -> list[Found]:
    # These take half a second to load, which the side that asks does without.
    from bob.recall.search import Query
    from bob.workspace.audience import Audience

    query = Query(asked.text, asked.kinds, timezone=asked.timezone, limit=asked.limit, cutoff=False)
    return [
        Found.model_validate(vars(hit.item) | {"text": hit.text, "score": hit.score, "author": hit.item.author_name})
        for hit in await search.find(Audience.of_members(asked.scopes), query)
    ]


def ask(config: Config, asked: Asked) -> list[Found] | None:
    """Return a running Bob's answer, or None if none with this database and embedding model gives one."""
    if not hasattr(socket, "AF_UNIX"):
        return None
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(_PATIENCE_SECONDS)
        connection.connect(str(config.data_dir / NAME))
        connection.sendall(_identity(config) + asked.model_dump_json().encode() + b"\n")
        with connection.makefile("rb") as answer:
            return _ANSWER.validate_json(answer.read())
    return None


@asynccontextmanager
async def serving(config: Config, search: "Search") -> AsyncIterator[None]:
    """Answer while the block runs. Where there can be no socket, `bob search` loads an index of its own."""
    path = config.data_dir / NAME
    async with AsyncExitStack() as stack:
        try:
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            config.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            listener.bind(str(path))
            stack.callback(path.unlink, missing_ok=True)
            path.chmod(0o600)
            answer = partial(_answer, config, search)
            stack.callback((await asyncio.start_unix_server(answer, sock=listener, limit=_LONGEST_LINE)).close)
        except (OSError, AttributeError) as error:
            log.debug("bob search cannot ask this Bob: %s", error)
        yield


async def _answer(config: Config, search: "Search", reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    # Given no answer, the command searches by itself, and reports whatever is wrong.
    with closing(writer), suppress(OSError, ValueError, BobError):
        if await reader.readline() == _identity(config):
            writer.write(_ANSWER.dump_json(await find(search, Asked.model_validate_json(await reader.readline()))))
            await writer.drain()


def _identity(config: Config) -> bytes:
    database = config.database_url.get_secret_value() if config.database_url else ""
    return hashlib.sha256(f"{database} {config.embedding_model}".encode()).hexdigest().encode() + b"\n"
