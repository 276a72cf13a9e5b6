import json

import pytest

from bob.db.tables.teammates import EarlierText, Teammate
from bob.features.teammates import service
from bob.workspace import earlier_texts
from tests.console.client import field, teach, words
from tests.console.table import Row, unique_text
from tests.support.teammates import hire, seat, speaker


async def teammate(office):
    note = await teach(office, office.raj, unique_text())
    return {"teammate_id": (made := await hire(office)).id, "name": made.name, "note": note.id}


async def earlier_brief(office):
    made, raj = await hire(office), await office.services.directory.viewer(office.raj.id)
    return {"earlier": await service.edit(office.services, raj, made.id, {"name": made.name, "brief": "New."}, 1)}


def for_members(route, status=200, **rest):
    return Row(route, 403, status, status, status, **rest)


def for_its_maker(route, **form):
    return Row(route, 403, 303, 403, 303, given=teammate, form=form)


ROUTES = [
    for_members("GET /teammates"),
    for_members("GET /teammates/new"),
    for_members("POST /teammates/new", 303, given=teammate, form={"name": "{name} two", "brief": "You help."}),
    for_members("POST /teammates/draft", form={"description": "Someone for invoices"}),
    for_members("GET /teammates/{teammate_id}", given=teammate),
    for_its_maker("POST /teammates/{teammate_id}", name="{name}", brief="You help.", version="1"),
    Row("POST /teammates/briefs", 403, 303, 403, 303, given=earlier_brief, form={"earlier": "{earlier}"}),
    for_its_maker("POST /teammates/{teammate_id}/archive"),
    Row("GET /teammates/{teammate_id}/delete", 403, 200, 403, 200, given=teammate),
    Row("POST /teammates/{teammate_id}/delete", 403, 409, 403, 409, given=teammate),
    for_members("POST /teammates/{teammate_id}/items", 303, given=teammate, form={"item": "{note}"}),
]


async def test_a_refused_form_keeps_what_was_typed(office, sign_in):
    raj = await sign_in(office.raj)

    page = await raj.submit("/teammates/new", name="Mei Chen", brief="You <b>keep</b> the books.")
    assert "Someone in this workspace has that name" in page
    assert "You <b>keep</b> the books." in page
    assert "up to 8,000" in await raj.submit("/teammates/new", name="Penny", brief="a" * 8001)
    assert await office.rows(Teammate) == []


async def test_the_last_briefs_are_kept_and_can_be_restored(office, sign_in, monkeypatch):
    monkeypatch.setattr(earlier_texts, "KEPT", 2)
    path, ana = f"/teammates/{(await hire(office)).id}", await sign_in(office.ana)
    for version, brief in enumerate(["Second.", "Third.", "Third.", "Fourth."], 1):
        page = await ana.submit(path, name="Scout", brief=brief, version=version)
    assert "Earlier briefs (2)" in page and "Brief, replaced by Ana Ruiz" in page
    assert await office.places_holding("research clients") == []

    await ana.submit("/teammates/briefs", earlier=(await office.rows(EarlierText))[0].id)
    assert [one.brief for one in await office.rows(Teammate)] == ["Second."]
    assert [one.text for one in await office.rows(EarlierText)] == ["Third.", "Fourth."]
    assert "brief restored" in await ana.read("/activity")


async def test_two_editors_do_not_overwrite_each_other(office, sign_in):
    path, raj, ana = f"/teammates/{(await hire(office)).id}", await sign_in(office.raj), await sign_in(office.ana)
    await ana.submit(path, name="Scout", brief="Ana's words.", version=1)

    page = await raj.submit(path, name="Scout", brief="Raj's words.", version=1)

    assert "Someone changed this teammate" in page
    assert "Raj's words." in page
    assert [one.brief for one in await office.rows(Teammate)] == ["Ana's words."]


async def test_a_description_fills_the_form_in(office, sign_in):
    office.model.answer = json.dumps({"name": "Penny", "brief": "You keep the books."})

    assert "You keep the books." in await (await sign_in(office.raj)).submit("/teammates/draft", description="invoices")
    assert await office.rows(Teammate) == []


async def test_giving_a_note_to_a_teammate_keeps_its_scope(office, sign_in):
    scout, raj, ana = await hire(office, "Scout"), await sign_in(office.raj), await sign_in(office.ana)
    note, path = await teach(office, office.raj, "Acme is in Leeds.", office.leads), f"/teammates/{scout.id}"
    assert "Give to Scout" in await raj.read(path, q="Acme Leeds")

    assert "Acme is in Leeds." in await raj.submit(f"{path}/items", item=note.id)

    assert [(one.scope, one.teammate_id) for one in await office.notes()] == [(note.scope, scout.id)]
    assert "Leeds" not in await ana.read(path)
    assert (await ana.send_form(f"{path}/items", item=note.id, share=1)).status_code == 404


@pytest.mark.both_databases
async def test_deleting_a_teammate_does_just_what_its_preview_showed(office, sign_in):  # C9
    scout, raj = await hire(office, "Scout", "You research zebus."), await sign_in(office.raj)
    await seat(office, scout, office.general)
    its_own = {"teammate_id": scout.id}
    await teach(office, office.raj, "Acme is in Leeds.", **its_own)
    await teach(office, office.mei, "I am interviewing.", office.mei, **its_own)
    path = f"/teammates/{scout.id}/delete"
    stale = await raj.get(path)
    await teach(office, office.mei, "Globex is in York.", **its_own)
    preview = await raj.send_form(path, stamp=field(stale, "stamp"), own_too="1")
    assert all(text in words(preview) for text in ("I deleted nothing", "Leeds", "York", "zebus"))
    assert "interviewing" not in words(preview)

    assert "with its 2 items" in await raj.submit(path, stamp=field(preview, "stamp"), own_too="1")
    assert [(one.text, one.teammate_id) for one in await office.notes()] == [("I am interviewing.", 0)]
    assert await office.places_holding("zebus") == []
    assert speaker(await office.ask(office.raj, office.general, "hello there, how are you?")) == "Bob"

    its_own = {"teammate_id": (await hire(office, "Penny")).id}
    await teach(office, office.raj, "We bill net 45.")
    for text in ("We bill net 45.", "Invoices go out on Fridays."):
        await teach(office, office.raj, text, **its_own)
    await office.click(office.raj, await office.command(office.raj, None, "teammates"), "Delete")
    assert "Invoices go out on Fridays." in office.whisper(office.raj).visible_text
    await office.click(office.raj, office.whisper(office.raj), "Delete it, keep its items")
    assert await office.rows(Teammate) == []
    assert await office.note_texts("retired") == ["We bill net 45."]
    await office.dm(office.mei, "when do invoices go out?")
    assert "Fridays" in office.last_prompt


async def test_bob_says_that_a_teammate_who_is_called_is_archived(office, sign_in):  # C9
    scout = await hire(office, "Scout")
    await (await sign_in(office.raj)).submit(f"/teammates/{scout.id}/archive")
    for words_said in ("@Bob ask Scout who our clients are",):
        asked = await office.say(office.mei, office.general, words_said)
        notice, answer = office.replies(office.general, asked)
        assert "Scout is archived" in notice.text and speaker(answer) == "Bob"
