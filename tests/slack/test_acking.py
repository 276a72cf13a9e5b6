"""Work that takes longer than Slack waits for an ack."""

import asyncio

import pytest

from bob.db.tables.work import Work
from bob.operations import forgetting, tidying
from bob.slack import acking, confirming
from bob.slack.interactions import NOT_YET


@pytest.fixture
def hold(monkeypatch):
    """Makes an operation wait for the event that this returns, and acks fall due at once."""

    def hold(module, name):
        released, real = asyncio.Event(), getattr(module, name)

        async def held(*arguments):
            await released.wait()
            return await real(*arguments)

        monkeypatch.setattr(module, name, held)
        monkeypatch.setattr(acking, "WITHIN_SECONDS", 0.01)
        return released

    return hold


async def shown(office, words, look=None):
    """Waits until Ana sees these words, in her DM by default."""
    look = look or (lambda: office.whisper(office.ana))
    await office.slack.until(lambda: look() and words in look().visible_text)
    assert all(envelope.acked for envelope in office.slack.sockets.envelopes)
    return look()


async def test_a_slow_command_is_acked_and_answered_later(office, hold):
    released = hold(tidying, "preview")
    await office.command(office.ana, None, "tidy")
    await shown(office, NOT_YET)
    released.set()
    await shown(office, "All is tidy.")


async def test_a_slow_click_at_home_waits_in_a_modal(office, hold):
    await office.slack.open_home(office.ana)
    released = hold(tidying, "preview")
    await office.click(office.ana, office.slack.homes[office.ana], "Tidy")
    await shown(office, NOT_YET, lambda: office.slack.modal(office.ana))
    released.set()
    await shown(office, "All is tidy.", lambda: office.slack.modal(office.ana))


async def test_a_slow_form_stays_open_with_what_was_typed(office, hold):
    await office.command(office.ana, None, "forget")
    released = hold(forgetting, "preview")
    await office.submit(office.ana, {"topic": "the"})
    await shown(office, NOT_YET, lambda: office.slack.modal(office.ana))
    released.set()
    form = await shown(office, "Tell me what to forget", lambda: office.slack.modal(office.ana))
    assert ([state["value"] for state in form.entered.values()], NOT_YET in form.visible_text) == (["the"], False)

    released.clear()
    await office.submit(office.ana, {"topic": "Zanzibar"})
    released.set()
    await shown(office, "I have nothing on that")
    await shown(office, "That's done.", lambda: office.slack.modal(office.ana))


async def test_a_command_is_acked_while_another_writer_has_the_database(office, monkeypatch):
    await office.command(office.ana, None, "help")
    monkeypatch.setattr(acking, "WITHIN_SECONDS", 0.01)
    async with office.services.db.write():
        await office.slack.command(office.ana, office.slack.dm(office.ana), "/bob remember the lift is slow")
        await shown(office, NOT_YET)
    await office.stop()
    await office.start()
    assert await office.note_texts() == ["the lift is slow"]


async def confirm_slowly(office, hold):
    await office.command(office.ana, None, "remember the Zanzibar launch is in May")
    preview = await office.command(office.ana, None, "forget Zanzibar")
    released = hold(forgetting, "confirm")
    await office.click(office.ana, preview, "Forget")
    await shown(office, NOT_YET)
    async with asyncio.timeout(10):
        while not await office.rows(Work, kind=confirming.KIND):
            await office.settle()
    return released


def results(office):
    return [
        one
        for one in office.whispers(office.ana)
        if "Forgotten" in one.visible_text or "used already" in one.visible_text
    ]


async def test_a_slow_confirmation_takes_effect_once(office, hold):
    (await confirm_slowly(office, hold)).set()
    await office.slack.until(lambda: results(office))
    await office.later(minutes=2)
    assert (len(results(office)), await office.note_texts()) == (1, [])


@pytest.mark.both_databases
async def test_an_acked_confirmation_takes_effect_although_bob_is_stopped_in_the_middle(office, hold, monkeypatch):
    monkeypatch.setattr(acking, "GRACE_SECONDS", 0.01)
    released = await confirm_slowly(office, hold)
    await office.restart()
    released.set()
    assert len(await office.note_texts()) == 1
    await office.later(minutes=2)
    [result] = results(office)
    assert (result.visible_text.count("1 thing deleted"), await office.note_texts()) == (1, [])
