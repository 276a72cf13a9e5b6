import json

from bob.db.tables.teammates import Teammate
from tests.console.client import teach
from tests.console.table import Row, unique_text
from tests.support.teammates import hire


async def teammate(office):
    note = await teach(office, office.raj, unique_text())
    return {"teammate_id": (made := await hire(office)).id, "name": made.name, "note": note.id}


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
    for_its_maker("POST /teammates/{teammate_id}/archive"),
    for_members("POST /teammates/{teammate_id}/items", 303, given=teammate, form={"item": "{note}"}),
]


async def test_a_refused_form_keeps_what_was_typed(office, sign_in):
    raj = await sign_in(office.raj)

    page = await raj.submit("/teammates/new", name="Mei Chen", brief="You <b>keep</b> the books.")
    assert "Someone in this workspace has that name" in page
    assert "You <b>keep</b> the books." in page
    assert "up to 8,000" in await raj.submit("/teammates/new", name="Penny", brief="a" * 8001)
    assert await office.rows(Teammate) == []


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
