import json
from datetime import timedelta
from itertools import islice, permutations

import pytest

from bob import clock
from bob.features.forget import curator, tidy
from bob.features.review import log
from bob.features.review.log import Filter
from bob.memory import write
from bob.memory.clutter import NoteSummary
from bob.memory.drafts import Draft
from bob.workspace.audience import OPERATOR
from tests.support.model_server import extraction


async def add(office, *texts, **fields):
    async with office.services.db.write() as session:
        await write.save_many(session, OPERATOR, [Draft(scope="workspace", text=text, **fields) for text in texts])


@pytest.mark.both_databases
async def test_tidying_proposes_at_night_and_changes_only_what_a_person_confirms(office):
    await add(office, "We bill clients net 45.", "We bill our clients net 45.", "We bill clients net 30.")
    await add(office, "The audit is today.", "The fair is today.", expires_at=clock.now() + timedelta(hours=1))
    await office.later(hours=26)
    assert len(await office.notes()) == 5

    review = await office.command(office.raj, None, "review")
    assert "Tidying found 3" in review.visible_text
    await office.click(office.raj, review, "Tidy")
    await office.click(office.raj, office.whisper(office.raj), "Goes", near="The fair")
    await office.click(office.raj, office.whisper(office.raj), "Tidy")
    assert await office.note_texts("retired") == ["We bill our clients net 45.", "The audit is today."]

    await office.later(hours=24)
    assert "Tidying found" not in (await office.command(office.raj, None, "review")).visible_text


@pytest.mark.both_databases
async def test_the_model_rules_once_on_similar_and_dated_notes_by_the_teams_guidance(office, monkeypatch):
    repeat, audit = (
        "Clients get 45 days to pay our invoices.",
        f"The audit is on {clock.now() + timedelta(days=2):%d %B}.",
    )
    await add(office, repeat, "Clients get 45 days to pay our invoices, or 60 in Spain.", audit)
    await add(office, "Berlin opens at 8.", "Berlin opens at 8, the", "Lunch is at noon.", "We began on 1 March 2019.")
    await office.dm(office.mei, f"remember that {audit}")
    await office.services.search.settle()
    going = {note.id for note in await office.notes() if note.text in (repeat, audit)}

    def curate(request):
        cases = [
            [json.loads(line)["id"] for line in one.splitlines()[1:]] for one in request.prompt.split("\nCase ")[1:]
        ]
        goes = [None if "Keep all" in request.instructions else next(iter(going & {*ids}), 999) for ids in cases]
        return json.dumps({"rulings": [{"case": n, "goes": id_} for n, id_ in enumerate(goes, 1)]})

    def asked():
        return [request.prompt for request in office.model.checks if request.role == "curate"]

    assert tidy.NOT_ALL_SEEN in (await office.command(office.raj, None, "tidy")).visible_text
    office.model.curate, office.model.checks = curate, []
    await office.later(days=4)
    [prompt] = asked()
    assert prompt.count("audit") == 1 and "Lunch" not in prompt and "2019" not in prompt

    await office.configure(guidance_curate="Keep all.")
    assert "All is tidy" in (await office.command(office.raj, None, "tidy")).visible_text
    await office.configure(guidance_curate="")
    await office.command(office.raj, None, "tidy")
    preview = await office.command(office.raj, None, "tidy")
    assert len(asked()) == 3 and len(await office.notes()) == 8 and tidy.NOT_ALL_SEEN not in preview.visible_text
    await office.click(office.raj, preview, "Tidy")
    assert await office.note_texts("retired") == [repeat, audit]

    assert "word for word" not in preview.visible_text
    monkeypatch.setattr(curator, "NEWEST", 2)
    assert "only the newest 2 notes" in (await office.command(office.raj, None, "tidy")).visible_text


def summary(id_, text):
    return NoteSummary(id_, 1, text, "", "", 0, False, False, False, None, clock.now())


def test_only_the_same_words_in_the_same_order_are_a_repeat():
    notes = [summary(n, f"The blue crate in the north hall holds {n}") for n in range(1, 1001)]
    assert tidy.find_repeats(notes, clock.now()) == []

    orders = islice(permutations(["blue", "crate", "north", "hall", "holds", "spare", "cables"]), 1000)
    notes = [summary(n, " ".join(order)) for n, order in enumerate(orders, 1)]
    assert tidy.find_repeats(notes, clock.now()) == []


@pytest.mark.both_databases
async def test_the_log_is_paged_filtered_and_searched_within_the_viewers_reach(office):
    await office.dm(office.ana, "remember: I am interviewing at Fernway.")
    await office.dm(office.ana, "remember for everyone: Lunch is at noon.")
    await office.ask(office.raj, office.sales, "what a day it has been for Acme")
    await office.go_quiet()
    await add(office, *(f"Crate {n} is blue." for n in range(5)))
    raj, mei = [await office.services.directory.viewer(person.id) for person in (office.raj, office.mei)]

    async def found(viewer, **wanted):
        return (await log.page(office.services, viewer, Filter(**wanted))).entries

    first = await log.page(office.services, raj, limit=4)
    second = await log.page(office.services, raj, before=first.before, limit=4)
    listed = [one.item.text if one.item else one.change.reason for one in first.entries + second.entries]
    assert listed == [*(f"Crate {n} is blue." for n in (4, 3, 2, 1, 0)), "nothing to learn", "Lunch is at noon."]
    assert second.before is None
    assert len(await found(raj, outcome="ignored")) == len(await found(raj, words="nothing to learn")) == 1
    assert await found(mei, outcome="ignored") == await found(raj, words="Fernway") == []
    assert await found(raj, scope=f"private:{office.ana.id}") == []
    [lunch] = await found(raj, person_id=office.ana.id)
    assert await found(raj, words="lunch") == [lunch]
    assert (lunch.link, lunch.change.channel_id) == (None, "")
    assert (await log.open_entry(office.services, raj, lunch.change.id)).message is None


async def test_opening_an_entry_fetches_its_message_or_says_that_it_was_deleted(office):
    office.model.extract = extraction("We bill net 45.")
    said = await office.say(office.ana, office.general, "@Bob We bill net 45. Lovely weather.")
    await office.go_quiet()
    listed = await office.command(office.raj, None, "log")
    assert "Created: We bill net 45." in listed.visible_text

    await office.click(office.raj, listed, "Open")
    assert "Lovely weather" in office.slack.modal(office.raj).visible_text
    await office.slack.delete(said)
    await office.click(office.raj, listed, "Open")
    assert "was deleted" in office.slack.modal(office.raj).visible_text


async def test_in_a_channel_the_log_leaves_out_other_channels(office):
    await office.ask(office.raj, office.leads, "remember that we hire in May")
    await office.ask(office.raj, office.sales, "remember for this channel: the pipeline is thin")

    in_sales = (await office.command(office.raj, office.sales, "log")).visible_text
    assert "pipeline" in in_sales and "hire" not in in_sales
    assert "hire" not in (await office.command(office.raj, office.sales, "log hire")).visible_text
    assert "hire" in (await office.command(office.raj, None, "log")).visible_text
