import subprocess
import sys

import pytest

from bob.db.tables.access import PersonalToken
from bob.features.agents import service as agents
from bob.features.files import service as files
from bob.mcp import guard
from tests.console.client import actor, contradict, teach
from tests.mcp.support import add_skill, agent, call, found, http, skill_text, token_for

PING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


async def status(office, token):
    async with http(office, token) as client:
        mcp = await client.post("/mcp", json=PING, headers={"Accept": "application/json, text/event-stream"})
        api = await client.get("/api/stamp", params={"scope": "private"})
    assert mcp.status_code == api.status_code
    return mcp.status_code


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_agent_finds_a_fact_with_who_said_it_and_who_disagrees(office, mode):
    earlier = await teach(office, office.ana, "We bill net 45.")
    await contradict(office, office.raj, "We bill net 60.", earlier)
    async with agent(office, office.mei, mode=mode) as client:
        tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        hits = (await call(client, "search_memory", query="how do we bill?"))["hits"]

    assert [name for name, is_reading in tools.items() if not is_reading] == ["propose_note"]
    [hit] = [hit for hit in hits if hit["id"] == earlier.id]
    assert "taught by Ana Ruiz" in hit["about"]
    assert hit["disputed_by"][0].startswith("We bill net 60.")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_can_call_every_tool(office, mode):
    note = await teach(office, office.ana, "We bill net 45.")
    await add_skill(office, office.ana, "send-quote")
    calls = {
        "search_memory": ({"query": "how do we bill?"}, "net 45"),
        "read_item": ({"item_id": note.id}, "net 45"),
        "get_guidance": ({}, "'rules': []"),
        "list_skills": ({}, "send-quote"),
        "load_skill": ({"name": "send-quote"}, "Use the price list."),
        "propose_note": ({"text": "I use Neovim.", "labels": ["tools"]}, "review"),
    }
    async with agent(office, office.ana, mode=mode) as client:
        listed = (await client.list_tools()).tools
        assert {tool.name for tool in listed} == set(calls)
        for tool in listed:
            arguments, expected = calls[tool.name]
            # The client checks each result against the tool's output schema.
            result = await client.call_tool(tool.name, arguments)
            assert (result.is_error, expected in str(result.structured_content)) == (False, True), tool.name
    assert await office.note_texts("proposed") == ["I use Neovim."]


async def test_no_token_reads_what_its_owner_cannot(office):
    notes = {
        "all": await teach(office, office.ana, "The budget for travel is 10k."),
        "ana": await teach(office, office.ana, "My budget for books is 1k.", office.ana),
        "raj": await teach(office, office.raj, "My budget for lunch is 2k.", office.raj),
        "gus": await teach(office, office.gus, "My budget for tools is 3k.", office.gus),
        "leads": await teach(office, office.raj, "The budget for bonuses is 90k.", office.leads),
        "project": await teach(office, office.raj, "The budget for the project is 40k.", office.project),
    }
    cases = [
        (office.raj, "", {"all", "raj"}),
        (office.raj, "#leads", {"all", "raj", "leads"}),
        (office.ana, office.project.id, {"all", "ana", "project"}),
        (office.gus, "", {"gus"}),
    ]
    for person, channel, names in cases:
        async with agent(office, person) as client:
            texts = await found(client, "budget", channel=channel)
            read = {name: await call(client, "read_item", item_id=n.id, channel=channel) for name, n in notes.items()}
        assert set(texts) == {notes[name].text for name in names}
        assert {name for name, answer in read.items() if isinstance(answer, dict)} == names

    for person, channel in ((office.ana, "leads"), (office.ana, "nowhere"), (office.gus, "project")):
        async with agent(office, person) as client:
            assert "not a channel that you" in await call(client, "search_memory", query="budget", channel=channel)


async def test_leaving_a_channel_closes_it_at_once(office):
    await teach(office, office.raj, "The budget for bonuses is 90k.", office.leads)
    async with agent(office, office.mei) as client:
        assert await found(client, "budget", channel="leads")
        await office.slack.leave(office.mei, office.leads)
        await office.settle()
        assert "not a channel that you" in await call(client, "search_memory", query="budget", channel="leads")


@pytest.mark.both_databases
async def test_an_agents_write_is_unused_until_a_person_keeps_it(office):
    async with agent(office, office.raj) as client:
        answer = await call(client, "propose_note", text="Deploys happen on Tuesdays.", scope="workspace")
        assert answer["result"].startswith("Proposed.")
        assert await found(client, "when do deploys happen?") == []
        await office.dm(office.raj, "when do deploys happen?")
        assert "Tuesdays" not in office.last_prompt

        review = await office.command(office.raj, None, "review")
        assert "reported by Claude Code, for Raj Patel" in str(review.blocks)
        await office.click(office.raj, review, "Keep")
        assert await found(client, "when do deploys happen?", kinds=["note"]) == ["Deploys happen on Tuesdays."]


async def test_a_proposal_meets_the_same_checks_as_any_write(office, monkeypatch):
    monkeypatch.setattr(agents, "MOST_WAITING", 1)
    async with agent(office, office.gus) as client:
        assert "not open to you" in await call(client, "propose_note", text="Hi there.", scope="workspace")
        other = f"private:{office.ana.id}"
        assert "not open to you" in await call(client, "propose_note", text="Hi there.", scope=other)
        assert "password" in await call(client, "propose_note", text="The wifi password is Tr0ub4dor&3")
        assert "looks like it holds" in await call(client, "propose_note", text=await token_for(office, office.gus))
        await call(client, "propose_note", text="I use vim.")
        assert "are waiting" in await call(client, "propose_note", text="I use zsh.")
    assert [(note.text, note.scope) for note in await office.notes("proposed")] == [
        ("I use vim.", f"private:{office.gus.id}")
    ]


async def test_a_list_of_skills_that_is_cut_says_so(office, monkeypatch):
    for name in ("older", "newer"):
        await add_skill(office, office.ana, name)
    async with agent(office, office.raj) as client:
        assert not (await call(client, "list_skills")).get("only_part")
        monkeypatch.setattr(agents, "MOST_SKILLS_LISTED", 1)
        listed = await call(client, "list_skills")
    assert "older" not in listed["skills"] and "1 older skill" in listed["only_part"]


async def test_only_kept_skills_and_rules_in_force_are_given_out(office):
    await add_skill(office, office.ana, "send-quote", {"prices.md": b"Widgets cost 5.", "logo.png": b"\0"})
    await add_skill(office, office.ana, "drafted", status="proposed")
    await add_skill(office, office.ana, "hers", scope=f"private:{office.ana.id}")
    await teach(office, office.ana, "Never quote on Fridays.", category="rule")
    await teach(office, office.ana, "Check the currency first.", category="lesson")
    async with agent(office, office.raj) as client:
        assert (await call(client, "list_skills"))["skills"].keys() & {"send-quote", "drafted", "hers"} == {
            "send-quote"
        }
        loaded = await call(client, "load_skill", name="send-quote")
        assert loaded == {"text": skill_text("send-quote"), "files": ["logo.png", "prices.md"]}
        assert (await call(client, "load_skill", name="send-quote", path="prices.md"))["text"] == "Widgets cost 5."
        assert "not text" in await call(client, "load_skill", name="send-quote", path="logo.png")
        assert "no skill of that name" in await call(client, "load_skill", name="drafted")
        assert await call(client, "get_guidance") == {
            "instructions": "",
            "rules": [],
            "lessons": ["Check the currency first."],
        }


async def test_files_are_read_until_they_or_the_persons_memory_are_switched_off(office):
    content = b"Holidays are booked a month ahead."
    saved = await files.add(office.services.db, actor(office, office.ana), "workspace", "handbook.md", content)
    async with agent(office, office.raj) as client:
        assert (await call(client, "read_item", item_id=saved.item.id))["text"] == content.decode()
        await office.configure(files=False)
        assert await found(client, "booking holidays") == []
        assert "switched off" in await call(client, "read_item", item_id=saved.item.id)
        await office.command(office.raj, None, "mode off")
        assert "Your mode" in await call(client, "search_memory", query="holidays")


@pytest.mark.both_databases
async def test_a_token_is_stored_hashed_and_dies_when_its_owner_leaves(office):
    raj, eve = await token_for(office, office.raj), await token_for(office, office.eve)
    assert [await status(office, token) for token in (raj, raj[:-1], eve)] == [200, 401, 401]
    assert await office.places_holding(raj[-20:]) == []

    await office.slack.deactivate(office.raj)
    await office.settle()
    assert await status(office, raj) == 401
    assert await office.rows(PersonalToken, person_id=office.raj.id) == []


async def test_too_many_or_too_large_requests_are_refused(office, monkeypatch):
    token = await token_for(office, office.raj)
    async with http(office, token) as client:
        for path in ("/mcp", "/api/proposals"):
            assert (await client.post(path, json={"text": "x" * guard.MOST_BODY_BYTES})).status_code == 413
    monkeypatch.setattr(guard, "REQUESTS_A_MINUTE", 0)
    assert await status(office, token) == 429


def test_neither_bob_nor_his_help_loads_the_mcp_package():
    check = "from sys import modules as m; import bob.cli; print('numpy' in m); import bob.app; print('mcp' in m)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).split() == ["False", "False"]
