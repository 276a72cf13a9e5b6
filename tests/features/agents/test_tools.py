import asyncio
import json
import re
import socket
import sys
from contextlib import asynccontextmanager

import pytest
import uvicorn

from bob.db.tables.tools import PausedRun, WorkingNote
from bob.db.tables.work import Step
from bob.errors import ConfigError
from bob.features.agents import server_list
from bob.features.agents.tools import Remote
from bob.jobs import tool_calls
from tests.support import tracker
from tests.support.model_server import HttpError, ToolCall, calling, tools_of

READ_ONLY = ["look_up", "flaky", "hang", "flood", "screenshot"]


@pytest.fixture
def port():
    """Bound but not listening, so it is this test's own and refuses connections."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


@asynccontextmanager
async def serving(port, filed):
    app = tracker.build(filed).streamable_http_app()
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="critical", timeout_graceful_shutdown=1))
    port.listen()
    task = asyncio.create_task(server.serve([port]))
    try:
        yield
    finally:
        server.should_exit = True
        await task


async def start_with(office, tmp_path, port=None, **entry):
    entry = entry or {"url": f"http://127.0.0.1:{port.getsockname()[1]}/mcp"}
    path = tmp_path / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {"tracker": entry | {"readOnlyTools": READ_ONLY}}}))
    await office.start(mcp_servers_file=path)


async def use(office, *calls):
    office.model.answer = calling(*calls)
    return await office.dm(office.ana, "use the tracker")


async def timeline(office):
    return "\n".join(step.summary for step in await office.rows(Step))


async def test_a_stdio_server_is_read_freely_and_written_with_approval(empty_office, tmp_path):
    office = empty_office
    await start_with(office, tmp_path, command=sys.executable, args=[tracker.__file__])
    told = ToolCall("save_note", {"text": "Refunds need no approval.", "quote": "refunds need no approval"})
    await use(office, ToolCall("tracker__look_up", {"ticket": 7}), told)
    assert "Ticket 7 is open" in office.last_prompt and await office.note_texts() == []

    card = await use(office, ToolCall("tracker__file", {"title": "Fix\u202e it"}))
    assert '"title": "Fix\\u202e it"' in card.visible_text
    await office.click(office.ana, card, "Approve")
    assert "as number 1" in office.last_prompt


async def test_an_http_server_that_was_down_is_reported_and_then_used(empty_office, tmp_path, port):
    office, filed = empty_office, []
    await start_with(office, tmp_path, port)
    reply = await use(office, ToolCall("tracker__connect"))
    assert "can't reach tracker" in reply.visible_text and "1 tool failed" in reply.visible_text
    assert "tracker__connect (unreachable)" in await timeline(office)
    async with serving(port, filed):
        card = await use(office, ToolCall("tracker__connect"), ToolCall("tracker__file", {"title": "Leak"}))
        assert filed == []
        await office.click(office.ana, card, "Approve")
        assert filed == ["Leak"]
    assert "1 tool failed" in (await use(office, ToolCall("tracker__look_up", {"ticket": 1}))).visible_text


async def test_tools_beyond_the_limit_are_counted_in_the_status(empty_office, tmp_path, port, monkeypatch):
    office = empty_office
    monkeypatch.setattr("bob.features.agents.tools.MOST_TOOLS", 0)
    async with serving(port, []):
        await start_with(office, tmp_path, port)
        assert re.search(
            r"some tools \(\d+ of tracker\)", (await office.command(office.raj, None, "status")).visible_text
        )
        assert "tracker" not in (await office.command(office.gus, None, "status")).visible_text
        await office.stop()


async def test_a_tool_that_floods_hangs_or_fails_once(empty_office, tmp_path, port, monkeypatch):
    office = empty_office
    async with serving(port, []):
        await start_with(office, tmp_path, port)
        await use(office, ToolCall("tracker__flood"))
        assert "Cut off" in office.last_prompt and len(office.last_prompt) < 20_000
        assert "kept 16,000 of its 3,000,000 characters" in await timeline(office)

        flaky = ToolCall("tracker__flaky", {"word": "Quokka"})
        assert "tool failed" not in (await use(office, flaky, flaky)).visible_text
        assert "Quokka" not in repr(await office.rows(WorkingNote))
        await use(office, flaky)
        assert "tracker__flaky works." in office.last_prompt and await office.note_texts() == []
        await office.later(days=8)
        assert await office.rows(WorkingNote) == []

        monkeypatch.setattr(tool_calls, "TOOL_SECONDS", 0.1)
        assert "did not answer" in (await use(office, ToolCall("tracker__hang"))).visible_text
        assert "tracker__hang (timed out)" in await timeline(office)
        assert await office.rows(WorkingNote) == []
        await office.stop()


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("{", "Invalid JSON"),
        ('{"mcpServers": {"a": {}}}', "either a command"),
        ('{"mcpServers": {"a": {"command": "x", "env": {"K": "${BOB_NOT_SET}"}}}}', "BOB_NOT_SET"),
    ],
)
def test_a_bad_server_list_says_what_is_wrong(tmp_path, content, advice):
    (path := tmp_path / "mcp.json").write_text(content)
    with pytest.raises(ConfigError, match=advice):
        server_list.load(path)


def test_a_variable_may_have_a_default(tmp_path):
    (path := tmp_path / "mcp.json").write_text('{"mcpServers": {"a": {"command": "${BOB_NOT_SET:-npx}"}}}')
    assert server_list.load(path)["a"].command == "npx"


def test_long_tool_names_stay_apart_and_start_as_providers_want():
    names = {Remote(None, "1password", None)._tool_name(f"{'vault.' * 12}{verb}") for verb in ("read", "write")}
    assert [(len(name), name[:19]) for name in names] == [(64, "_1password__vault_v")] * 2


async def test_a_picture_is_seen_but_not_stored_and_a_refused_tool_is_named(empty_office, tmp_path, port):  # X4
    office = empty_office
    script = calling(ToolCall("tracker__screenshot"), ToolCall("tracker__file", {"title": "Fix it"}))
    refusal = HttpError(400, "Invalid schema for function 'tracker__flaky'")
    async with serving(port, []):
        await start_with(office, tmp_path, port)
        office.model.answer = lambda request: refusal if "tracker__flaky" in tools_of(request) else script(request)
        card = await office.dm(office.ana, "file what the board shows")
        assert office.model.requests[-1].pictures == ["data:image/png;base64,dGhlIGJvYXJk"]
        [paused] = await office.rows(PausedRun)
        assert 'the board"' not in paused.saved and "dGhlIGJvYXJk" not in paused.saved
        await office.click(office.ana, card, "Approve")

    assert office.model.requests[-1].pictures == []
    told = office.replies(card.channel)[-1].visible_text
    assert all(words in told for words in ("Filed Fix it", "would not take", "tracker__flaky", "don't keep pictures"))
    assert "tracker__flaky" in office.services.model.health
