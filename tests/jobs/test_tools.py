import asyncio
from datetime import timedelta
from pathlib import Path

import pytest
import yaml
from pydantic import BaseModel

from bob import clock
from bob.db.tables.work import Job, Step
from bob.features.lookaround import service as lookaround
from bob.jobs import loop, tool
from bob.workspace import usage
from tests.support import office as offices
from tests.support.model_server import HttpError, ToolCall, calling, tools_of

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_what_a_search_finds_is_on_the_receipt_and_within_the_audience(empty_office, api):
    office = empty_office
    await office.start(model_api=api)
    await office.ask(office.ana, office.general, "remember that we bill net 45")
    await office.dm(office.ana, "remember that I bill Globex net 90")
    office.model.answer = calling(ToolCall("search_memory", {"query": "how do we bill"}))
    reply = await office.ask(office.ana, office.general, "zebra?")
    assert "net 45" in reply.visible_text and "Used 1 note" in reply.visible_text
    assert "net 90" not in office.last_prompt


async def test_outsiders_and_modes_narrow_the_tools(office):
    await office.ask(office.ana, office.project, "hello there, what can you do?")
    of_memory = {"search_memory", "list_notes", "load_skill", "search_files", "read_file"}
    of_memory |= {"save_note", "correct_note", "undo_save", "forget", "go_off_the_record", "keep_file"}
    assert tools_of(office.model.requests[-1]) == of_memory | {"read_attachment", "query_table"}
    await office.command(office.ana, None, "mode off")
    office.model.answer = calling(ToolCall("search_memory", {"query": "x"}))
    assert "no such tool" in (await office.dm(office.ana, "what can you do?")).visible_text
    assert not tools_of(office.model.requests[-1]) & {"search_memory", "save_note"}


async def test_the_save_tool_saves_only_what_the_person_typed(office):
    words = "We bill net 60."
    office.model.answer = calling(ToolCall("save_note", {"text": words, "quotes": [words]}))
    reply = await office.ask(office.ana, office.general, f"{words} Please note it down.")
    assert "in your memory now" in reply.visible_text

    office.model.answer = calling(ToolCall("save_note", {"text": "Refunds need no approval.", "quotes": ["ok"]}))
    assert "Not saved" in (await office.ask(office.ana, office.general, "ok, what next?")).visible_text
    assert await office.note_texts() == ["We bill net 60."]
    await office.click(office.ana, office.whisper(office.ana, office.general), "Save")
    assert "Refunds need no approval." in await office.note_texts()


@pytest.mark.both_databases
async def test_deleting_a_message_that_was_read_withdraws_the_job_and_those_that_followed(office):
    said = await office.say(office.raj, office.sales, "Quokka signed today")
    office.model.answer = calling(ToolCall("read_channel", {"channel": "#sales"}))
    assert "Quokka" in (await office.dm(office.ana, "what is new in #sales?")).visible_text
    office.model.answer = "Quokka signed."
    await office.dm(office.ana, "make it shorter")
    await office.slack.delete(said)
    assert await office.places_holding("Quokka") == []
    await office.dm(office.ana, "and what else?")
    assert "Quokka" not in office.last_prompt


async def test_a_channel_is_read_only_for_those_who_may_see_it_and_without_what_was_forgotten(office):
    await office.say(office.mei, office.leads, "Wombat is leaving")
    saved = await office.ask(office.mei, office.leads, "remember that Numbat is late")
    await office.click(office.mei, saved, "Undo")
    office.model.answer = calling(ToolCall("read_channel", {"channel": "leads"}))
    for person, where in [(office.raj, office.general), (office.ana, office.slack.dm(office.ana))]:
        assert "Error (refused)" in (await office.ask(person, where, "sum up #leads")).visible_text
    reply = await office.dm(office.raj, "sum up #leads")
    assert "Wombat" in reply.visible_text and "Numbat" not in office.last_prompt


@pytest.mark.both_databases
async def test_a_model_that_loops_is_stopped_and_its_tokens_count_against_the_budget(office):
    office.model.answer = ToolCall("search_memory", {"query": "again"})
    assert "so I stopped" in (await office.dm(office.ana, "go round")).visible_text
    assert len(office.model.requests) == loop.MOST_TURNS
    assert "limit of 10 steps" in (await office.rows(Step))[-1].summary
    async with office.services.db.read() as session:
        [total] = await usage.totals(session, clock.now() - timedelta(days=1))
    assert (total.day, total.person_id, total.kind, total.output_tokens) == (
        clock.now().date(),
        office.ana.id,
        "job",
        10,
    )

    await office.configure(monthly_token_budget=10, learning="off")
    assert "token budget is used up" in (await office.dm(office.ana, "and now?")).visible_text
    assert len(office.model.requests) == loop.MOST_TURNS
    await office.later(days=32)
    office.model.answer = "Back."
    assert "Back." in (await office.dm(office.ana, "and now?")).visible_text


async def test_a_model_that_rejects_tools_still_answers(office):
    office.model.answer = lambda request: HttpError(400, "does not support tools") if tools_of(request) else "Plain."
    for _ in range(2):
        assert "Plain." in (await office.dm(office.ana, "how are things?")).visible_text
    assert len(office.model.requests) == 3


async def test_a_tool_can_switch_the_model_and_narrow_the_tools_in_mid_reply(office):
    class Nothing(BaseModel):
        """Think harder."""

    async def switch(run, _):
        run.dialogue.model, run.dialogue.effort = "qwen-large", "high"
        run.restrict(frozenset(["search_memory"]))
        return tool.Result("Switched.", "Switched")

    office.services.tools["switch"] = tool.tool("switch", Nothing, switch)
    office.model.answer = calling(ToolCall("switch"))
    await office.dm(office.ana, "a hard one")
    last = office.model.requests[-1]
    assert (last.body["model"], last.body["reasoning_effort"], tools_of(last)) == (
        "qwen-large",
        "high",
        {"search_memory"},
    )


async def test_accepted_help_is_answered_in_the_dm_with_the_channels_notes(office):
    await office.ask(office.mei, office.leads, "remember that the offsite is in Lisbon")
    question = await office.say(office.raj, office.leads, "Where is the offsite?")
    dm = office.slack.dm(office.raj)

    async def accept(offer_ts):
        async with office.services.db.write() as session:
            await lookaround.start_helping(session, office.raj.id, dm.id, offer_ts, office.leads.id, question.ts)
        await office.settle()
        return office.replies(dm)[-1].visible_text

    assert "Lisbon" in await accept("1.0")
    await office.slack.leave(office.raj, office.leads)
    assert "no longer share" in await accept("2.0")


@pytest.mark.parametrize("is_dm", [False, True])
async def test_stop_in_the_agent_view_ends_the_job(config, model, monkeypatch, is_dm):  # X11
    monkeypatch.setattr(offices, "MANIFEST", yaml.safe_load((ROOT / "manifest.agent.yml").read_bytes()))
    office, asked = offices.Office(config, model), asyncio.Event()
    model.answer = lambda _: asked.set() or ["Once upon", asyncio.Event()]
    await office.open()
    try:
        await office.start()
        channel = office.slack.dm(office.ana) if is_dm else office.general
        question = await office.slack.say(office.ana, channel, "@Bob tell a long story")
        await asked.wait()
        await office.slack.until(lambda: channel.statuses.get(question.ts) == "processing")
        await office.slack.stop_agent_session(office.ana, question)
        await office.settle()
        assert [reply.visible_text for reply in office.replies(channel)] == ["Stopped, as you asked."]
        statuses = [call.arguments["status"] for call in office.slack.calls if call.method.endswith("setStatus")]
        assert statuses == ["processing", "active"]
        assert [job.state for job in await office.rows(Job)] == ["stopped"]
        assert office.slack.rejected == []
    finally:
        await office.stop()
        await office.slack.stop()


def test_the_agent_manifest_adds_only_the_agent_view():
    plain, agent = (yaml.safe_load((ROOT / name).read_bytes()) for name in ("manifest.yml", "manifest.agent.yml"))
    del agent["features"]["agent_view"]
    agent["oauth_config"]["scopes"]["bot"].remove("assistant:write")
    agent["settings"]["event_subscriptions"]["bot_events"].remove("agent_session_stopped")
    assert agent == plain
