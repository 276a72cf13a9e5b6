"""The tools of one MCP server. Slow to import, so only a Bob that has servers does."""

import asyncio
import json
import logging
import os
import re
import unicodedata
import zlib
from base64 import b64decode
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from bob.features.agents.server_list import Server, load
from bob.jobs import tool_calls
from bob.jobs.run import Run
from bob.jobs.tool import Arguments, Effect, Result, Tool, ToolFailed
from bob.llm import Picture, ToolSpec
from bob.services import Services
from bob.text import shortened

log = logging.getLogger(__name__)

CONNECT_SECONDS = 30
# OpenAI takes 128 in a request.
MOST_TOOLS = 120
_MOST_LISTED = 2000
DESCRIPTION_LENGTH = 1000
MOST_PICTURES = 4
# In base64. Anthropic takes no more.
_LARGEST_PICTURE = 5_000_000


async def connect(services: Services, path: Path, shutdown: AsyncExitStack) -> None:
    """Connect to each server that the file lists, and offer its tools."""
    remotes = [Remote(services, *listed) for listed in (await asyncio.to_thread(load, path)).items()]
    for remote in remotes:
        shutdown.push_async_callback(remote.close)
    await asyncio.gather(*(remote.start() for remote in remotes))


class Remote:
    """Connects at the start, and again when a call finds the connection gone."""

    def __init__(self, services: Services, name: str, server: Server) -> None:
        self._services = services
        self._name = name
        self._server = server
        self._client: Client | None = None
        self._keeper: asyncio.Task[None] | None = None
        self._connecting = asyncio.Lock()
        self._hung_up = asyncio.Event()
        self._offered: list[str] = []

    async def start(self) -> None:
        try:
            await self._connected()
        except ToolFailed:
            about = f"The tools of {self._name}, which could not be reached. Call this to try to load them."
            spec = ToolSpec(self._tool_name("connect"), about, {"type": "object", "properties": {}})
            self._offer([Tool(spec, self._reconnect, frozenset(["members"]))])

    async def close(self) -> None:
        self._hung_up.set()
        if self._keeper:
            if self._client is None:
                self._keeper.cancel()
            await asyncio.wait([self._keeper])
        self._client = self._keeper = None

    async def _connected(self) -> Client:
        async with self._connecting:
            if self._client is None or self._hung_up.is_set():
                await self.close()
                self._hung_up.clear()
                settled = asyncio.Event()
                self._keeper = asyncio.create_task(self._keep(settled))
                await settled.wait()
            if self._client is None:
                raise ToolFailed(f"I can't reach {self._name}. Try later, or tell whoever runs me.", "unreachable")
            return self._client

    async def _keep(self, settled: asyncio.Event) -> None:
        """Hold the connection open. The library needs a connection to be opened and closed by the same task."""
        try:
            async with asyncio.timeout(CONNECT_SECONDS) as deadline, AsyncExitStack() as stack:
                client = await self._open(stack)
                self._offer([self._as_tool(listed) for listed in await _all_tools(client)])
                deadline.reschedule(None)
                self._client = client
                settled.set()
                await self._hung_up.wait()
        except Exception as error:
            # The error's own text may hold the server's address, and a key in it.
            log.warning("The MCP server %s is unreachable (%s). Check its entry.", self._name, type(error).__name__)
        finally:
            self._client = None
            settled.set()

    async def _open(self, stack: AsyncExitStack) -> Client:
        server = self._server
        if server.url:
            timeout = httpx2.Timeout(None, connect=10)
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=server.headers, timeout=timeout))
            return await stack.enter_async_context(Client(streamable_http_client(server.url, http_client=http)))
        process = StdioServerParameters(command=server.command, args=server.args, env=server.env, cwd=server.cwd)
        # What a server prints would reach the log unmasked.
        nowhere = stack.enter_context(await asyncio.to_thread(Path(os.devnull).open, "w"))
        return await stack.enter_async_context(Client(stdio_client(process, errlog=nowhere)))

    def _offer(self, tools: list[Tool]) -> None:
        for name in self._offered:
            self._services.tools.pop(name, None)
        unclaimed = list(
            {tool.spec.name: tool for tool in tools if tool.spec.name not in self._services.tools}.values()
        )
        fitting = unclaimed[: max(0, MOST_TOOLS - len(self._services.tools))]
        if left_out := ", ".join(tool.spec.name for tool in tools if tool not in fitting):
            log.warning("These tools are left out, as there are too many or their names clash: %s.", left_out)
        self._services.tools_left_out[self._name] = len(tools) - len(fitting)
        self._services.tools.update({tool.spec.name: tool for tool in fitting})
        self._offered = [tool.spec.name for tool in fitting]

    def _as_tool(self, listed: types.Tool) -> Tool:
        about = shortened(listed.description or listed.name, DESCRIPTION_LENGTH)
        preview = None if listed.name in self._server.read_only_tools else partial(self._preview, listed.name)
        spec = ToolSpec(self._tool_name(listed.name), about, listed.input_schema)
        return Tool(spec, partial(self._call, listed.name), frozenset(["members"]), preview)

    def _tool_name(self, name: str) -> str:
        """Return a name that every provider takes. MCP allows longer names, and more characters."""
        whole = re.sub(r"^(?![A-Za-z_])|[^A-Za-z0-9_-]", "_", f"{self._name}__{name}")
        return whole if len(whole) <= 64 else f"{whole[:55]}_{zlib.crc32(name.encode()):08x}"

    async def _reconnect(self, _: Run, __: Arguments) -> Result:
        await self._connected()
        return Result("Connected. Its tools are available now.", f"Connected to {self._name}")

    async def _preview(self, name: str, _: Run, arguments: Arguments) -> Effect:
        written = json.dumps(arguments, ensure_ascii=False, indent=2)
        # A character that draws nothing, or turns text around, would hide part of what is approved.
        visible = "".join(json.dumps(c)[1:-1] if unicodedata.category(c) == "Cf" else c for c in written)
        return Effect(f"Shall I call {shortened(name, 128)} on {self._name} with this?", visible)

    async def _call(self, name: str, _: Run, arguments: Arguments) -> Result:
        client = await self._connected()
        try:
            answer = await client.call_tool(name, arguments)
        except Exception as error:
            if isinstance(error, MCPError) and error.code in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
                raise ToolFailed(error.message[: tool_calls.RESULT_LENGTH], "wrong arguments") from None
            self._hung_up.set()
            raise ToolFailed(f"{self._name} gave no answer. I'll connect afresh next time.", "broke off") from None
        parts = [_read(content) for content in answer.content]
        pictures = [part for part in parts if isinstance(part, Picture)]
        pieces = [part for part in parts if isinstance(part, str)]
        if pictures:
            pieces.append(f"[Pictures: {len(pictures)}, of which the first {MOST_PICTURES} at most follow.]")
        text = "\n".join(pieces) or json.dumps(answer.structured_content, ensure_ascii=False)
        if answer.is_error:
            raise ToolFailed(text)
        return Result(text, f"Called {self._tool_name(name)}", pictures=pictures[:MOST_PICTURES])


def _read(content: types.ContentBlock) -> str | Picture:
    match content:
        case types.ImageContent(mime_type="image/png" | "image/jpeg" | "image/webp" | "image/gif" as media_type):
            with suppress(ValueError):
                if len(content.data) <= _LARGEST_PICTURE and (data := b64decode(content.data)):
                    return Picture("result", media_type, data)
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[{content.type} left out]"


async def _all_tools(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and len(tools) < _MOST_LISTED:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools
