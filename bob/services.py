"""The long-lived parts of a running Bob, handed to whatever needs them."""

import asyncio
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING

from bob.config import Config
from bob.db.engine import Database
from bob.llm import ChatModel
from bob.memory.documents import Readers
from bob.ports import Slack
from bob.recall.search import Search
from bob.web import Server
from bob.workspace.directory import Directory

if TYPE_CHECKING:
    from bob.jobs.tool import Tool


@dataclass(frozen=True)
class Services:
    config: Config
    db: Database
    slack: Slack
    directory: Directory
    search: Search
    model: ChatModel
    web: Server
    tools: dict[str, "Tool"] = field(default_factory=dict)
    tools_left_out: dict[str, int] = field(default_factory=dict)
    """How many of its tools the model is not offered, by the name of an MCP server."""
    readers: Readers = field(default_factory=Readers)
    examining: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while the chat model's exam is looked up or given, so that it is given once."""

    @property
    def quiet(self) -> timedelta:
        return timedelta(seconds=self.config.quiet_seconds)
