"""Tokens, the real MCP client, and memory to point them at."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bob.memory import skills
from bob.memory.drafts import Draft
from bob.memory.skills import Folder
from bob.workspace import tokens
from tests.console.client import actor, address


async def token_for(office, person):
    async with office.services.db.write() as session:
        return await tokens.create(session, person.id, "claude")


def http(office, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.AsyncClient(base_url=address(office), headers=headers, verify=False, trust_env=False)


@asynccontextmanager
async def agent(office, person, **options):
    async with http(office, await token_for(office, person)) as client:
        transport = streamable_http_client(f"{address(office)}/mcp", http_client=client)
        async with Client(transport, **options) as connected:
            yield connected


async def call(client, tool, **arguments):
    """What the tool gave, or the text of its error."""
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


async def found(client, query, **arguments):
    return [hit["text"] for hit in (await call(client, "search_memory", query=query, **arguments))["hits"]]


def skill_text(name, body="Use the price list."):
    return f"---\nname: {name}\ndescription: Use when sending a quote.\n---\n\n{body}\n"


async def add_skill(office, person, name, files=None, scope="workspace", **draft):
    folder = Folder.of(skill_text(name), files or {})
    async with office.services.db.write() as session:
        return await skills.add(session, actor(office, person), folder, Draft(scope=scope, text="", **draft))
