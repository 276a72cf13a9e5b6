import json
import re
from datetime import timedelta

from bob import clock
from bob.db.tables.access import ConsolePass
from bob.features.forget import personal, tidy
from bob.features.forget import service as forget
from bob.features.forget.planner import Planner
from tests.console.client import field, path_of, teach, words
from tests.console.table import Row, for_admins, for_all, for_its_owner, unique_text


async def planner(office):
    return Planner.of(await office.services.directory.viewer(office.raj.id))


async def plan_to_forget(office):
    services = office.services
    return {"plan_id": await forget.preview(services.db, services.search, await planner(office), "Falcon")}


async def plan_to_tidy(office):
    return {"plan_id": await tidy.preview(office.services.db, await planner(office))}


async def plan_to_erase(office):
    viewer = await office.services.directory.viewer(office.raj.id)
    return {"plan_id": await personal.plan_erasure(office.services, viewer, office.raj.id)}


async def plan_to_delete(office):
    note = await teach(office, office.raj, text := unique_text(), office.raj)
    await teach(office, office.raj, f"As said: {text}", office.raj)
    return {"plan_id": await forget.delete(office.services.db, await planner(office), note.id)}


async def retired_note(office):
    return {"item_id": (await teach(office, office.raj, unique_text(), office.raj, status="retired")).id}


async def someone_who_left(office):
    person = office.slack.add_person(f"Leaver {len(office.slack.people)}")
    await office.slack.deactivate(person)
    await office.settle()
    return {"id": person.id}


async def another_member(office):
    return {"id": office.slack.add_person(f"Stayer {len(office.slack.people)}").id}


ROUTES = [
    for_all("GET /memory/forget"),
    for_all("POST /memory/forget", 303, form={"topic": "Falcon"}),
    for_its_owner("GET /memory/forget/{plan_id}", given=plan_to_forget),
    for_its_owner("POST /memory/forget/{plan_id}", 303, given=plan_to_forget, form={"then": "confirm"}),
    for_all("POST /review/tidy", 303),
    for_its_owner("GET /review/tidy/{plan_id}", given=plan_to_tidy),
    for_its_owner("POST /review/tidy/{plan_id}", 303, given=plan_to_tidy, form={"then": "confirm"}),
    for_all("GET /me"),
    for_all("POST /me/export"),
    for_all("POST /me/erase", 303),
    for_admins("POST /me/someone-who-left", 303, given=someone_who_left, form={"who": "{id}"}),
    Row("POST /me/someone-who-left", 403, 403, 403, 422, given=another_member, form={"who": "{id}"}),
    for_its_owner("GET /me/erase/{plan_id}", given=plan_to_erase),
    for_its_owner("POST /me/erase/{plan_id}", 422, given=plan_to_erase, form={"then": "confirm"}),
    for_its_owner("GET /memory/delete/{plan_id}", given=plan_to_delete),
    for_its_owner("POST /memory/delete/{plan_id}", 303, given=plan_to_delete, form={"then": "confirm"}),
    for_all("GET /memory/retired"),
    for_its_owner("POST /memory/retired/{item_id}", 303, given=retired_note),
]


async def preview(client, path, **form):
    """Its address, and each line's number by its text."""
    address = (await client.send_form(path, **form)).headers["Location"]
    page = await client.get(address)
    return address, {text: number for number, text in re.findall(r'for="line-(\d+)"[^>]*>([^<]*)', page.text)}


async def test_forgetting_takes_what_is_ticked_and_only_once_confirmed(office, sign_in):
    for text in ("Falcon launches in May.", "Falcon is our mascot."):
        await teach(office, office.raj, text)
    raj = await sign_in(office.raj)
    await raj.submit(path_of(await teach(office, office.raj, "Falcon is locked."), "/lock"), locked="1")
    address, lines = await preview(raj, "/memory/forget", topic="falcon")
    assert "Falcon is locked." in (await raj.read(address)).partition("Will stay")[2]
    ticks = {"shown": [*lines.values()], "goes": [lines["Falcon launches in May."], lines["Falcon is locked."]]}
    await raj.submit(address, then="0", **ticks)
    assert len(await office.notes()) == 3
    assert "Forgot 1 thing." in await raj.submit(address, then="confirm", **ticks)
    assert await office.note_texts() == ["Falcon is our mascot.", "Falcon is locked."]


async def test_an_autosave_between_preview_and_confirmation_does_not_save_an_old_version(office, sign_in):
    note, raj = await teach(office, office.raj, "The codename is Zanzibar."), await sign_in(office.raj)

    async def save(text):
        stamp = field(await raj.get(path_of(note)), "stamp")
        await raj.submit(path_of(note), stamp=stamp, text=text, goes_on="1")

    await save("Lunch is at noon.")
    address, _ = await preview(raj, "/memory/forget", topic="Zanzibar")
    await save("Lunch is at one.")
    await raj.submit(address, then="confirm")
    assert await office.note_texts() == ["Lunch is at one."]
    assert await office.places_holding("Zanzibar") == []


async def test_tidying_retires_what_has_expired_after_its_preview(office, sign_in):
    await teach(office, office.raj, "The lift is out this week.", expires_at=clock.now() - timedelta(days=1))
    await teach(office, office.raj, "We bill net 45.")
    raj = await sign_in(office.raj)
    address, lines = await preview(raj, "/review/tidy")
    assert [*lines] == ["The lift is out this week."]
    assert (await raj.get(address.replace("/review/tidy", "/memory/forget"))).status_code == 404
    assert "Retired 1 note." in await raj.submit(address, then="confirm")
    assert await office.note_texts() == ["We bill net 45."]


async def test_a_person_downloads_and_erases_their_data(office, sign_in):
    await teach(office, office.raj, "I am moving to Zanzibar.", office.raj)
    await teach(office, office.mei, "I am interviewing.", office.mei)
    raj = await sign_in(office.raj)
    copy = await raj.send_form("/me/export", format="json")
    assert "attachment" in copy.headers["Content-Disposition"]
    assert "Zanzibar" in json.dumps(copy.json()) and "interviewing" not in copy.text
    address, lines = await preview(raj, "/me/erase")
    assert [*lines] == ["I am moving to Zanzibar."]
    assert "Nothing was erased" in words(await raj.send_form(address, then="confirm"))
    assert "Your data is erased" in await raj.submit(address, then="confirm", understood="1")
    assert await office.places_holding("Zanzibar") == await office.rows(ConsolePass) == []
