"""A request is stored after its reply, so whatever its author does meanwhile must still count."""

import asyncio

import pytest

from bob.db.tables.memory import Item

pytestmark = pytest.mark.both_databases


async def delete(office, asked):
    await office.slack.delete(asked)


async def edit(office, asked):
    await office.slack.edit(asked, "@Bob how is the wombat deal?")


async def opt_out(office, asked):
    await office.slack.say(office.raj, office.general, "don't remember this", asked)


async def switch_memory_off(office, asked):
    await office.slack.command(office.raj, office.general, "/bob mode off")


async def stop_storing_chats(office, asked):
    await office.configure(store_chats=False)


async def erase(office, asked):
    await office.slack.command(office.raj, office.general, "/bob erase me")
    await office.slack.click(office.raj, office.whisper(office.raj, office.general), "Erase")


async def forget(office, asked):
    await office.slack.command(office.raj, office.general, "/bob forget quokka")
    await office.slack.click(office.raj, office.whisper(office.raj, office.general), "Forget")


async def nothing(office, asked):
    pass


async def ask_and(office, act):
    is_thinking, may_answer = asyncio.Event(), asyncio.Event()

    def answer(_):
        is_thinking.set()
        return [may_answer, "It goes well."]

    office.model.answer = answer
    asked = await office.slack.say(office.raj, office.general, "@Bob how is the quokka deal?")
    await is_thinking.wait()
    await act(office, asked)
    may_answer.set()
    await office.settle()


async def test_a_request_is_stored_once_before_its_reply(office):
    await ask_and(office, nothing)
    stored = await office.rows(Item, kind="message")
    assert [(one.author_name, one.text) for one in stored] == [
        ("Raj Patel", "how is the quokka deal?"),
        ("Bob", "It goes well."),
    ]


@pytest.mark.parametrize("act", [delete, edit, opt_out, switch_memory_off, stop_storing_chats, erase, forget])
async def test_a_request_that_was_taken_back_while_bob_worked_is_not_stored(office, act):
    if act is forget:
        await office.ask(office.raj, office.general, "remember that the quokka deal is ours")
    await ask_and(office, act)
    assert not [text for text in await office.stored_chats() if "quokka" in text]
