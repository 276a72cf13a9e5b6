import json

import pytest

from bob.db.tables.teammates import Seat, Teammate
from tests.console.client import teach
from tests.support.model_server import HttpError
from tests.support.teammates import hire


async def press(office, person, label, channel=None, **options):
    await office.click(person, await office.command(person, channel, "teammates"), label, **options)


async def add(office, **fields):
    await press(office, office.raj, "Add a teammate")
    return await office.submit(office.raj, {"name": "Scout", "text": "You research clients."} | fields)


async def drafted(office, description):
    await press(office, office.raj, "Describe one")
    await office.submit(office.raj, {"description": description})

    def offers():
        return [one for one in office.whispers(office.raj) if "Open the draft" in one.buttons]

    await office.slack.until(offers)
    await office.click(office.raj, offers()[0], "Open the draft")


@pytest.mark.both_databases
async def test_adding_editing_archiving_and_restoring(office):
    await add(office, icon=":mag:", model="small-1", memory_budget="8,000 characters")
    assert "Scout has joined" in office.whisper(office.raj).visible_text

    await press(office, office.raj, "Edit")
    await office.submit(office.raj, {"text": "You research suppliers."})
    await office.click(office.raj, office.whisper(office.raj), "Undo the new brief")
    assert [one.brief for one in await office.rows(Teammate)] == ["You research clients."]
    await press(office, office.raj, "Edit")
    await office.submit(office.raj, {"text": "You research suppliers."})
    await press(office, office.ana, "Archive")

    [scout] = await office.rows(Teammate)
    assert (scout.icon, scout.model, scout.memory_budget, scout.archived) == ("mag", "small-1", 8000, True)
    assert scout.brief == "You research suppliers."
    await press(office, office.raj, "Restore")
    assert "back at work" in office.whisper(office.raj).visible_text


async def test_a_teammate_cannot_take_the_name_of_a_person(office):
    await hire(office, "Penny")
    await press(office, office.raj, "Add a teammate")
    taken = [
        "Mei Chen",
        "mei  chen",
        "MeiChen",
        "Mei",
        "Mèi-Chen",
        "Ｍｅｉ Chen",
        "Gus Berg",
        "Bob",
        "Slackbot",
        "penny",
    ]
    for name in [*taken, "M\u0435i Chen", "Mei\u200bChen", "<!here>"]:
        answer = await office.submit(office.raj, {"name": name, "text": "You help."})
        assert list(answer["errors"]) == ["name"], name
    await office.slack.close_modal(office.raj)

    await press(office, office.raj, "Edit")
    assert "Someone in this workspace" in (await office.submit(office.raj, {"name": "Ana Ruiz"}))["errors"]["name"]
    assert [one.name for one in await office.rows(Teammate)] == ["Penny"]


async def test_a_brief_with_a_secret_is_refused(office):
    answer = await add(office, text="Log in first. The password is hunter2hunter2")

    assert "password manager" in answer["errors"]["text"]
    assert await office.places_holding("hunter2") == []


async def test_only_its_maker_and_admins_change_a_teammate_and_guests_see_none(office):
    await hire(office, "Scout")

    assert not {"Edit", "Archive"} & set((await office.command(office.mei, None, "teammates")).buttons)
    assert "Scout" not in (await office.command(office.gus, None, "teammates")).visible_text


async def test_a_draft_from_a_description_is_stored_only_once_a_person_saves_it(office):
    office.model.answer = json.dumps({"name": "Penny", "icon": "coin", "brief": "You keep the books.\nBe exact."})
    await drafted(office, "someone for invoices")
    assert await office.rows(Teammate) == []

    await office.submit(office.raj)

    [penny] = await office.rows(Teammate)
    assert (penny.name, penny.icon, penny.brief) == ("Penny", "coin", "You keep the books.\nBe exact.")


async def test_a_description_is_not_lost_when_the_model_is_down(office):
    office.model.answer = HttpError(401)
    await drafted(office, "someone for invoices")
    await office.submit(office.raj, {"name": "Penny"})

    assert [one.brief for one in await office.rows(Teammate)] == ["someone for invoices"]


@pytest.mark.both_databases
async def test_a_channel_has_one_default(office):
    await hire(office, "Penny")
    scout = await hire(office, "Scout")
    for _ in range(2):
        screen = await office.command(office.mei, office.general, f"teammates {['penny', 'scout'][_]}")
        await office.click(office.mei, screen, "Make default here")

    assert [seat.teammate_id for seat in await office.rows(Seat, is_default=True)] == [scout.id]
    assert len(await office.rows(Seat)) == 2


async def test_its_own_notes_are_listed_for_those_who_may_see_them_and_can_be_shared(office):
    scout = await hire(office, "Scout")
    await teach(office, office.raj, "Acme is in Leeds.", teammate_id=scout.id)
    await teach(office, office.raj, "I may leave for Fernway.", office.raj, teammate_id=scout.id)
    assert "Leeds" in (await office.command(office.mei, None, "memory")).visible_text

    await press(office, office.mei, "Open")
    assert "Fernway" not in office.whisper(office.mei).visible_text
    await office.click(office.mei, office.whisper(office.mei), "Share with all teammates")

    assert [note.teammate_id for note in await office.notes()] == [0, scout.id]


async def test_erasing_its_maker_leaves_the_teammate_without_their_name(office):
    await hire(office, "Scout")
    await office.click(office.raj, await office.command(office.raj, None, "erase me"), "Erase")

    assert [(one.name, one.created_by) for one in await office.rows(Teammate)] == [("Scout", None)]
