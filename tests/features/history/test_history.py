from datetime import timedelta

import pytest

from bob import clock
from bob.db.tables.history import ChannelHistory
from bob.db.tables.memory import Item
from bob.features.history import reading
from bob.language.topics import Topic
from bob.memory import topic_search, write
from bob.memory.drafts import Draft
from bob.workspace.audience import OPERATOR, Audience
from tests.console.client import field, teach
from tests.mcp.support import agent, found


async def kept(office, channel=None):
    rows = sorted(await office.rows(Item, origin="history"), key=lambda item: item.position)
    return [item.text for item in rows if channel is None or channel.id in item.scope]


async def unheard(office, person, channel, text, thread=None, **fields):
    return await office.slack.say(person, channel, text, thread, silently=True, **fields)


async def read_on(office):
    """Until no first reading is left."""
    for _ in range(50):
        if all(one.read_days for one in await office.rows(ChannelHistory, is_on=True)):
            return
        await office.later(seconds=61)
    raise AssertionError("The reading does not end.")


def notices(office, channel):
    return [one for one in office.replies(channel) if "Channel history is on" in one.visible_text]


async def test_with_history_off_none_of_a_channels_talk_reaches_the_disk(office):
    await office.configure(look_around=True)
    asked = await office.say(office.ana, office.general, "Does anyone know the quokka budget?")
    reply = await office.say(office.raj, office.general, "The quokka budget is 40k.", asked)
    await office.slack.edit(reply, "The quokka budget is 50k.")
    await office.say(office.raj, office.leads, "A quokka in private.")
    await office.slack.bot_says(office.general, "Deployed quokka.")
    await office.ask(office.mei, office.general, "what is new?")
    await office.later(days=1)

    assert await office.places_holding("quokka") == []
    assert "It is off" in (await office.command(office.raj, office.leads, "status")).visible_text
    assert "Turn history on" not in office.whisper(office.raj, office.leads).visible_text


@pytest.mark.both_databases
async def test_the_past_is_read_and_events_are_followed(office):
    old = await unheard(office, office.ana, office.general, "Too old a thread.")
    clock.advance(timedelta(days=400))
    root = await unheard(office, office.ana, office.general, "When is the offsite, @Raj Patel?")
    reply = await unheard(office, office.raj, office.general, "In Mayfly.", root)
    hushed = await unheard(office, office.ana, office.general, "Mei gets a raise.")
    await unheard(office, office.raj, office.general, "Off the record, please.", hushed)
    for channel in (office.leads, office.acme, office.slack.dm(office.raj)):
        await unheard(office, office.raj, channel, "Not public.")
    await office.configure(history="all")
    await office.settle()

    assert await kept(office) == ["When is the offsite, Raj Patel?", "In Mayfly."]
    assert [len(notices(office, one)) for one in (office.general, office.leads, office.acme)] == [1, 0, 0]

    await office.say(office.mei, office.general, "A late reply.", old)
    await office.slack.edit(reply, "In June.")
    await office.slack.delete(root)
    await office.say(office.raj, office.general, "More about the raise.", hushed)
    await office.say(office.raj, office.general, "The wifi password is hunter2x9!")
    joke = await office.say(office.raj, office.general, "A walrus joke.")
    await office.say(office.ana, office.general, "Keep this between us.", joke)
    await office.command(office.mei, None, "mode incognito")
    await office.say(office.mei, office.general, "Said incognito.")
    await office.command(office.mei, None, "mode full")
    await office.ask(office.ana, office.general, "what about pelicans?")
    await office.later(days=1, minutes=1)
    await office.restart()

    [june, late, masked] = await kept(office)
    assert (june, late) == ("In June.", "A late reply.") and "wifi" in masked
    assert [item.origin for item in await office.rows(Item, text="what about pelicans?")] == ["taught"]
    for word in ("Mayfly", "offsite", "hunter2", "walrus", "Said incognito", "a raise", "Not public"):
        assert await office.places_holding(word) == [], word
    assert len(notices(office, office.general)) == 1


async def test_the_second_reading_catches_lost_events(office):
    await office.configure(history="chosen", history_channels=[office.general.id])
    await office.settle()
    first = await office.say(office.ana, office.general, "The launch is in Mayfly.")
    gone = await office.say(office.raj, office.general, "A walrus reply.", first)
    alone = await office.say(office.raj, office.general, "A walrus alone.")
    await office.say(office.raj, office.sales, "Not chosen.")
    await office.slack.edit(first, "The launch is in June.", silently=True)
    for message in (gone, alone):
        del office.general.messages[message.ts]
    await unheard(office, office.mei, office.general, "Never heard.")

    await office.later(days=1, minutes=1)

    assert await kept(office) == ["The launch is in June.", "Never heard."]
    assert await office.places_holding("walrus") == await office.places_holding("Mayfly") == []


async def test_the_first_reading_keeps_its_pace_and_survives_refusals_and_restarts(office, monkeypatch):
    monkeypatch.setattr("bob.slack.client._PAGE_LENGTH", 7)
    monkeypatch.setattr(reading, "FIRST_PACE", 5)
    said = []
    for number in range(12):
        said.append(root := await unheard(office, office.ana, office.general, f"Question {number}"))
        for reply in range(9 if number == 4 else 1):
            said.append(await unheard(office, office.raj, office.general, f"Answer {number}.{reply}", root))
    await office.configure(history="chosen", history_channels=[office.general.id])
    await office.settle()

    assert await kept(office) == [one.text for one in said[-10:]]
    assert "Still reading" in (await office.command(office.ana, None, "status")).visible_text
    assert "Still reading" not in (await office.command(office.raj, None, "status")).visible_text

    office.slack.fail("conversations.replies", "ratelimited", after=1, retry_after=30)
    await office.later(seconds=61)
    with office.slack.hold("conversations.replies", after=1) as hold:
        clock.advance(timedelta(seconds=61))
        await hold.reached()
        await office.bob.worker.stop(grace_seconds=0)
        hold.discard()
    await office.restart()
    office.slack.fail("conversations.history", "internal_error")
    await read_on(office)

    assert await kept(office) == [one.text for one in said]
    assert "The past has been read: 32 messages" in (await office.command(office.ana, None, "status")).visible_text


async def test_history_goes_when_its_days_are_up_or_bob_is_removed_or_it_is_switched_off(office):
    await unheard(office, office.ana, office.general, "An ancient aardvark.")
    clock.advance(timedelta(days=20))
    await office.configure(history="all", history_days=10)
    await office.settle()
    await office.say(office.ana, office.general, "An old ocelot.")
    assert await kept(office) == ["An old ocelot."]
    await office.configure(history_days=25)
    await office.later(days=4)
    assert await kept(office) == ["An ancient aardvark.", "An old ocelot."]
    await office.later(days=1)
    assert await office.places_holding("aardvark") == []

    await office.say(office.ana, office.sales, "A selling seal.")
    await office.say(office.ana, office.project, "A planning panda.")
    await office.slack.leave(office.slack.bot, office.sales)
    assert await office.places_holding("selling seal") == []
    await office.slack.leave(office.slack.bot, office.project, silently=True)
    await office.later(minutes=2)
    assert await office.places_holding("panda") == []
    await office.slack.join(office.slack.bot, office.sales)
    await office.settle()
    assert await kept(office) == ["An old ocelot.", "A selling seal."]

    await office.configure(history="off")
    assert await office.places_holding("ocelot") == []


async def test_a_private_channels_members_decide_on_its_history(office):
    await unheard(office, office.raj, office.leads, "We hire a lemur.")
    await office.configure(history="chosen", history_channels=[office.general.id])
    assert "Turn history on" not in (await office.command(office.raj, office.acme, "status")).visible_text

    await office.click(office.raj, await office.command(office.raj, office.leads, "status"), "Turn history on")
    await office.say(office.mei, office.leads, "Or two.")
    assert await kept(office) == ["We hire a lemur.", "Or two."]
    assert "only this channel and its members" in notices(office, office.leads)[0].visible_text

    for button in ("Turn history off", "Seal"):
        status = await office.command(office.mei, office.leads, "status")
        assert "deletes the 2 messages" in repr(status.data)
        await office.click(office.mei, status, button)
        await office.later(minutes=2)
        assert await office.places_holding("lemur") == []
        if button != "Seal":
            await office.click(office.raj, await office.command(office.raj, office.leads, "status"), "Turn history on")
    assert "Turn history on" not in (await office.command(office.raj, office.leads, "status")).visible_text


async def test_an_admin_is_shown_what_a_change_of_the_settings_deletes(office, sign_in):
    await unheard(office, office.ana, office.general, "An old ocelot.")
    clock.advance(timedelta(days=20))
    for channel in (office.general, office.sales, office.project):
        await unheard(office, office.ana, channel, f"New in {channel.name}.")
    await office.configure(history="all")
    await office.settle()
    await office.command(office.ana, None, "settings")
    assert "The past has been read: 4 messages from 3 channels." in office.slack.modal(office.ana).visible_text

    chosen = [office.general, office.project]
    await office.submit(office.ana, {"history": "chosen", "history_channels": chosen, "history_days": "10"})
    asked = office.slack.modal(office.ana).visible_text
    assert "chosen channels deletes 1 message" in asked and "instead of 365 deletes 1 message" in asked
    assert len(await kept(office)) == 4
    await office.submit(office.ana)
    assert await kept(office) == ["New in general.", "New in project."]

    ana = await sign_in(office.ana)
    seen = field(await ana.get("/settings"), "seen")
    asked = await ana.send_form("/settings", seen=seen, history="off")
    assert "Turning channel history off deletes 2 messages" in asked.text
    await ana.send_form("/settings", seen=field(asked, "seen"), history=field(asked, "history"), confirmed="1")
    assert await office.places_holding("New in") == []


async def test_forgetting_erasing_and_exporting_reach_history(office):
    await office.configure(history="all")
    await office.settle()
    await office.say(office.raj, office.general, "Project Walrus starts in May.")
    await office.say(office.raj, office.sales, "Walrus is worth 40k.")
    await office.say(office.mei, office.general, "I like pelicans.")

    preview = await office.command(office.mei, None, "forget walrus")
    assert "Channel history" in preview.visible_text and "Only people in that channel" in preview.visible_text
    await office.click(office.mei, preview, "Forget")
    assert await kept(office) == ["Walrus is worth 40k.", "I like pelicans."]

    await office.command(office.mei, None, "export me")
    assert b"I like pelicans." in office.slack.uploaded(office.replies(office.slack.dm(office.mei))[-1])[0]
    preview = await office.command(office.mei, None, "erase me")
    assert "1 message in channel history" in preview.visible_text
    await office.click(office.mei, preview, "Erase")
    await office.later(days=1, minutes=1)
    assert await office.places_holding("pelicans") == await office.places_holding("Project Walrus") == []


@pytest.mark.both_databases
async def test_forgetting_finds_a_topic_in_any_case_or_accent(office):
    await office.configure(history="all")
    for text in ("The CAFE_X deal is off.", "The Café_x deal is on.", "The tea deal is off.", "Ünrelated."):
        await office.say(office.mei, office.general, text)
    await office.settle()
    await office.click(office.ana, await office.command(office.ana, office.general, "forget cafe"), "Forget")
    assert not [text for text in await kept(office) if "_" in text] and "Ünrelated." in await kept(office)
    async with office.services.db.write() as session:
        for text in ("Ask the CAFE.", "Ask the Ｃafé.", "Ask the\\ncaf\\u00e9.", "Ask the bar."):
            await write.save(session, OPERATOR, Draft(scope="workspace", text=text))
        assert len(await topic_search.items_with(session, Audience.of_scopes(["workspace"]), Topic.of("cafés"))) == 3


@pytest.mark.both_databases
async def test_many_messages_are_erased_in_steps_but_not_after_a_stale_preview(office, monkeypatch):
    monkeypatch.setattr("bob.features.forget.personal.MESSAGES_AT_ONCE", 2)
    await office.configure(history="all")
    for number in range(7):
        await office.say(office.mei, office.general, f"I saw {number} pelicans.")
    await office.say(office.raj, office.general, "I saw a heron.")
    await office.settle()
    stale = await office.command(office.mei, None, "erase me")
    await teach(office, office.mei, "I am moving in May.", office.mei)
    await office.click(office.mei, stale, "Erase")
    assert len(await kept(office)) == 8

    await office.click(office.mei, await office.command(office.mei, None, "erase me"), "Erase")
    await office.later(days=1, minutes=1)
    assert (await kept(office), await office.places_holding("pelicans")) == (["I saw a heron."], [])


async def test_an_edit_stores_nothing_from_an_unread_thread_that_is_off_the_record(office):
    openers = [await office.say(office.ana, office.sales, text) for text in ("Off the record: pay.", "Lunch?")]
    await office.later(days=40)
    replies = [await office.say(office.raj, office.sales, "Maybe.", opener) for opener in openers]
    await office.configure(history="all", history_days=30)
    await office.settle()
    await read_on(office)
    for reply, text in zip(replies, ("Mei gets a raise.", "Pizza."), strict=True):
        await office.slack.edit(reply, text)
    await office.settle()
    assert await kept(office) == ["Pizza."]


async def test_a_message_to_bob_that_the_reading_came_to_first_is_stored_once(office):
    asked = await unheard(office, office.ana, office.general, "@Bob what about pelicans?")
    await office.configure(history="all")
    await office.settle()
    assert await kept(office) == ["what about pelicans?"]

    await office.slack.delivered([office.slack.emit_message(office.general, asked.data)], True)
    await office.settle()
    assert [item.origin for item in await office.rows(Item, text="what about pelicans?")] == ["taught"]


async def test_a_channel_that_turned_private_unheard_is_noticed_at_its_next_message(office):
    await office.configure(history="all")
    await office.settle()
    await office.say(office.ana, office.sales, "Said in the open.")
    await office.slack.make_private(office.sales, silently=True)
    await office.say(office.ana, office.sales, "Said in private.")

    assert await kept(office) == ["Said in the open."]
    assert [one.is_open for one in await office.rows(ChannelHistory, channel_id=office.sales.id)] == [False]
    assert "serves only it" in (await office.command(office.ana, office.sales, "status")).visible_text


async def test_an_agent_finds_the_history_that_its_owner_may_see(office):
    await office.configure(history="all")
    await office.click(office.raj, await office.command(office.raj, office.leads, "status"), "Turn history on")
    await office.say(office.raj, office.sales, "The walrus budget is 40k.")
    await office.say(office.raj, office.leads, "The walrus budget is really 90k.")

    async with agent(office, office.mei) as meis, agent(office, office.gus) as guests:
        assert await found(meis, "walrus budget") == ["The walrus budget is 40k."]
        assert len(await found(meis, "walrus budget", channel="leads")) == 2
        assert await found(guests, "walrus budget") == []


@pytest.mark.both_databases
async def test_history_follows_a_channels_new_name_and_id(office):
    await office.configure(history="all")
    await office.settle()
    said = await office.say(office.raj, office.sales, "The walrus budget is 40k.")
    await office.slack.rename(office.sales, "deals")
    await office.settle()
    await office.slack.change_channel_id(office.sales)
    await office.later(minutes=2)

    await office.dm(office.mei, "what is the walrus budget?")
    assert "#deals" in office.last_prompt and "40k" in office.last_prompt
    await office.slack.delete(said)
    assert await office.places_holding("40k") == []
