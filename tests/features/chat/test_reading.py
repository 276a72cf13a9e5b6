import json
import re
from datetime import timedelta

import pytest

from bob import clock
from bob.db.tables.work import Job, Step
from bob.features.chat import reading
from bob.jobs import readings
from tests.support.model_server import HttpError, ToolCall, calling
from tests.support.threads import chatter, condensing, link_to, rows_in


async def test_a_long_thread_is_read_whole_with_authors_and_times(office):  # R1, R4
    office.model.answer = "Short."
    opener = await office.say(office.raj, office.general, "The inspector comes tomorrow")
    said_on = opener.ts
    await chatter(office, office.general, 120, opener, {60: "x" * 7000 + " Quokka signed"})
    await office.later(days=9)
    reply = await office.ask(office.mei, office.general, "tl;dr", opener)

    rows = rows_in(office.last_prompt)
    assert len(rows) == 121 and rows[61]["text"].endswith("Quokka signed")
    assert rows[0]["from"] == "Raj Patel" and rows[0]["at"] == f"{reading.time_of(said_on):%a %d %b %Y %H:%M}"
    assert "condensed" not in reply.visible_text and "only part" not in reply.visible_text


async def test_what_does_not_fit_is_condensed_in_parts_and_everyone_is_told(empty_office):  # R1, R2
    office = empty_office
    await office.start(model_context_tokens=8192)
    facts = {0: "Quokka signed", 150: "数" * 9000 + " Wombat left", 280: "Numbat is late"}
    opener = await office.say(office.raj, office.sales, "Kick-off")
    await chatter(office, office.sales, 300, opener, facts)
    names = ["Quokka", "Wombat left", "Numbat"]
    reading_it = calling(ToolCall("read_channel", {"channel": "sales"}))
    ways = [
        ("Done.", office.sales, "tl;dr", opener),
        ("Done.", office.general, f"tl;dr {link_to(office, opener)}", None),
        (reading_it, office.general, "tl;dr of #sales", None),
    ]
    for answer, channel, text, thread in ways:
        office.model.requests.clear()
        office.model.answer = condensing("Quokka", "Numbat", answer=answer)
        reply = await office.ask(office.ana, channel, text, thread)
        parts = "".join(one.prompt for one in office.model.requests if one.instructions.startswith("You condense"))
        seen = set(re.findall(r"Item (\d+) ", parts + office.last_prompt))
        assert len(seen) == 297 and all(name in parts + office.last_prompt for name in names)
        assert all(words in office.last_prompt for words in ("Quokka", "Numbat", "read in full and condensed"))
        assert max(len(request.text.encode()) for request in office.model.requests) < 3 * 8192
        assert "Long text was condensed" in reply.visible_text and "only part" not in reply.visible_text
        assert (await office.rows(Job))[-1].output_tokens >= len(office.model.requests)
    assert sum(step.summary.startswith("Condensed what") for step in await office.rows(Step)) == 3

    # A model that condenses nothing, and one that is down.
    office.model.answer = lambda request: request.prompt if "You condense" in request.instructions else "Done."
    assert "Read only part" in (await office.ask(office.ana, office.sales, "tl;dr", opener)).visible_text
    assert "Say that you read only part" in office.last_prompt
    office.model.answer = HttpError(401)
    assert "can't reach my chat model" in (await office.ask(office.ana, office.sales, "tl;dr", opener)).visible_text


async def test_a_thread_past_the_limit_is_said_to_be_cut(office, monkeypatch):
    monkeypatch.setattr(readings, "LONGEST_THREAD", 10)
    opener = await office.say(office.raj, office.general, "Kick-off")
    await chatter(office, office.general, 15, opener)
    reply = await office.ask(office.mei, office.general, "tl;dr", opener)
    assert "There are earlier messages" in office.last_prompt and "Read only part" in reply.visible_text
    reply = await office.dm(office.mei, f"tl;dr {link_to(office, opener)}")
    assert "start is left out" in office.last_prompt and "Read only part" in reply.visible_text


@pytest.mark.both_databases
async def test_a_channel_is_read_over_the_whole_period_with_its_threads(empty_office):  # R2
    office = empty_office
    await office.start(model_context_tokens=46_000)  # Only just enough to read it whole.
    old = await office.say(office.raj, office.sales, "Pricing, anyone?")
    await office.say(office.raj, office.sales, "Stale news")
    await office.later(days=10)
    since = clock.now().date() - timedelta(days=1)
    await office.say(office.ana, office.sales, "Decided: 90 a seat", old)
    await chatter(office, office.sales, 300, facts={0: "LAUNCH MOVED"})
    deleted = await office.say(office.ana, office.sales, "A slip")
    await office.say(office.raj, office.sales, "Outlives its opener", deleted, subtype="thread_broadcast")
    await office.slack.delete(deleted)
    private = await office.say(office.ana, office.sales, "Wombat is leaving")
    await office.say(office.raj, office.sales, "please keep this off the record", private)

    # Mei is not in #sales, but any member may read it.
    office.model.answer = calling(ToolCall("read_channel", {"channel": "#sales", "since": since.isoformat()}))
    await office.dm(office.mei, "catch me up on #sales")
    [result] = office.model.requests[-1].tool_results
    rows = rows_in(result)
    assert [row["text"] for row in rows[:3]] == ["Pricing, anyone?", "Decided: 90 a seat", "LAUNCH MOVED"]
    assert rows[1]["reply_to"] == rows[0]["ref"] and rows[-1]["text"] == "Outlives its opener"
    assert result.startswith("303 messages in #sales. Left out as off the record: 2 more.")
    assert "Wombat" not in result and "This is the last page" in result

    for wrong in ({"since": "Monday"}, {"since": "2099-01-01"}, {"until": "0001-01-01"}, {"page": "next"}):
        office.model.answer = calling(ToolCall("read_channel", wrong))
        assert "Error (wrong arguments)" in (await office.ask(office.ana, office.sales, "catch me up")).visible_text


async def test_bobs_own_posts_that_are_left_out_of_a_channel_are_counted(office):
    await office.say(office.raj, office.sales, "Pricing, anyone?")
    office.model.answer = calling(ToolCall("read_channel", {"channel": "sales"}))
    assert "This is all of it" in (await office.dm(office.ana, "catch me up")).visible_text

    await office.ask(office.raj, office.sales, "remember for this channel that a seat is 90")
    reply = await office.ask(office.mei, office.general, "catch me up")
    [result] = office.model.requests[-1].tool_results
    assert "may not use here: 1 more" in result and "all of it" not in result
    assert "Read only part" in reply.visible_text


async def test_a_new_reply_in_a_very_old_thread_is_read_or_said_to_be_missed(office, monkeypatch):
    old = await office.say(office.raj, office.sales, "Pricing, anyone?")
    await chatter(office, office.sales, 3)
    await office.later(days=60)
    await office.say(office.ana, office.sales, "Decided: 90 a seat", old)
    office.model.answer = calling(ToolCall("read_channel", {"channel": "sales"}))

    assert "Read only part" not in (await office.ask(office.mei, office.general, "catch me up")).visible_text
    assert "90 a seat" in office.model.requests[-1].tool_results[0]
    monkeypatch.setattr(reading, "OLDER_OPENERS", 2)
    assert "Read only part" in (await office.ask(office.mei, office.general, "catch me up")).visible_text
    assert "Say that you missed those" in office.model.requests[-1].tool_results[0]


@pytest.mark.parametrize("silently", [False, True])
async def test_what_bob_made_of_a_channel_is_hidden_from_others_once_it_turns_private(office, silently):
    said = await office.say(office.raj, office.sales, "Quokka pays 90 a seat")
    office.model.answer = "The Quokka price is 90 a seat."
    asked = await office.say(office.raj, office.general, f"@Bob tl;dr {link_to(office, said)}")
    office.model.answer = "Fine."

    async def reaches(person, channel, thread=None):
        await office.ask(person, channel, "what did you tell us earlier about the Quokka price?", thread)
        return "90 a seat" in office.last_prompt

    assert await reaches(office.mei, office.slack.dm(office.mei))
    await office.slack.make_private(office.sales, silently=silently)
    await office.later(minutes=16 * silently)
    assert not await reaches(office.mei, office.slack.dm(office.mei))
    assert not await reaches(office.raj, office.general, asked)
    assert await reaches(office.ana, office.slack.dm(office.ana))


async def test_a_busy_channel_comes_page_by_page_and_stopping_early_is_on_the_receipt(office, monkeypatch):
    monkeypatch.setattr(reading, "PAGE_MESSAGES", 10)
    for opener in await chatter(office, office.sales, 8):
        await chatter(office, office.sales, 2, opener)

    def reading_on(request):
        page = re.search(r'page="(.*?)"', "".join(request.tool_results[-1:]))
        is_done = request.tool_results and not page
        return "Done." if is_done else ToolCall("read_channel", {"channel": "sales", "page": page[1] if page else ""})

    office.model.answer = reading_on
    reply = await office.dm(office.ana, "catch me up on #sales")
    pages = [rows_in(result) for result in office.model.requests[-1].tool_results]
    assert [*map(len, pages)] == [12, 12] and len({row["ref"] for page in pages for row in page}) == 24
    assert "Read only part" not in reply.visible_text

    # Slack's rate limit ends a page too, and loses nothing.
    monkeypatch.setattr(reading, "PAGE_SECONDS", 0.5)
    office.slack.fail("conversations.replies", 429, retry_after=30, after=2)
    office.model.answer = calling(ToolCall("read_channel", {"channel": "sales"}))
    reply = await office.dm(office.raj, "catch me up on #sales")
    assert "6 messages in #sales" in reply.visible_text and "Read only part" in reply.visible_text


@pytest.mark.both_databases
async def test_a_pasted_link_is_opened_for_those_who_may_see_it(office):  # R3
    opener = await office.say(office.mei, office.leads, "Who leaves?")
    answer = await office.say(office.raj, office.leads, "Wombat does", opener)
    office.model.answer = "Read."
    for link in (link_to(office, answer), link_to(office, answer).partition("?")[0], link_to(office, opener)):
        await office.dm(office.raj, f"is this true? {link}")
        linked = office.last_prompt.partition("## Linked messages")[2]
        assert [row["text"] for row in rows_in(linked)] == ["Who leaves?", "Wombat does"]
    assert json.loads(linked.splitlines()[1])["points_to"] == rows_in(linked)[0]["ref"]

    nowhere = link_to(office, answer).replace(office.leads.id, "C0NOWHERE")
    public = link_to(office, await office.say(office.raj, office.general, "Wombat says hello"))
    refused = [
        (office.raj, office.general, link_to(office, answer)),
        (office.ana, office.slack.dm(office.ana), link_to(office, answer)),
        (office.ana, office.slack.dm(office.ana), nowhere),
        (office.raj, office.project, public),
    ]
    for person, place, link in refused:
        reply = await office.ask(person, place, f"see {link}")
        assert "I can't open that from here" in office.last_prompt and "Wombat" not in office.last_prompt
        assert "Read only part" in reply.visible_text

    office.model.answer = "Wombat leaves."
    await office.ask(office.raj, office.leads, f"see {link_to(office, answer)}")
    assert "Opened a link and read 2 messages" in [step.summary for step in await office.rows(Step)]
    await office.slack.delete(answer)
    assert await office.places_holding("Wombat") == []
    office.model.answer = calling(ToolCall("read_thread", {"message": link_to(office, answer)}))
    assert "was deleted" in (await office.dm(office.mei, f"and {link_to(office, answer)}?")).visible_text
    assert office.last_prompt.count("was deleted") == 2


async def test_a_reply_from_a_private_channel_is_not_read_again_by_someone_who_left_it(office):
    said = await office.say(office.mei, office.leads, "Wombat is leaving")
    office.model.answer = "Wombat goes."
    await office.dm(office.raj, f"what is {link_to(office, said)}?")
    await office.dm(office.raj, "shorter, please")
    assert "Wombat goes" in office.last_prompt
    await office.slack.leave(office.raj, office.leads)
    await office.dm(office.raj, "what did you say about who goes, last time?")
    assert "Wombat" not in office.last_prompt


async def test_the_thread_behind_a_note_can_be_opened_by_its_ref(office):
    opener = await office.say(office.raj, office.sales, "Their lawyer insisted")
    await office.ask(office.ana, office.sales, "remember that we bill Acme net 45", opener)
    [note] = await office.notes()
    office.model.answer = calling(ToolCall("read_thread", {"message": f"n{note.id}"}))
    assert "Their lawyer insisted" in (await office.dm(office.mei, "why do we bill Acme net 45?")).visible_text
