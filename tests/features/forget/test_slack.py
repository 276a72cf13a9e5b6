import asyncio
import logging
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from bob.cli import app
from bob.db.tables.memory import Blob, Item, Passage, Version
from bob.db.tables.tools import PausedRun, Schedule
from bob.db.tables.work import Job, Step
from bob.language.topics import Topic
from bob.memory import write
from bob.memory.drafts import Draft
from bob.workspace.audience import OPERATOR
from tests.support.model_server import extraction, fact
from tests.support.skills import skill_text
from tests.support.teammates import hire

SECRET_PLAN = "The Zanzibar launch is in May."


async def forget(office, person, topic="Zanzibar"):
    preview = await office.command(person, None, f"forget {topic}")
    await office.click(person, preview, "Forget")
    return office.whisper(person)


async def add(office, *drafts):
    async with office.services.db.write() as session:
        return [saved.item for saved in await write.save_many(session, OPERATOR, drafts)]


def numbered(count, scope="workspace"):
    return [Draft(scope=scope, text=f"Zanzibar crate {n} " + "x" * 2000) for n in range(count)]


@pytest.mark.parametrize(
    ("topic", "text", "is_in"),
    [
        ("everything about the Acme policy", "Policies at ACME’s office", True),
        ("Müller", "ask MULLER", True),
        ("OPS-114", "see https://example.com/ops-114/x", True),
        ("OPS-114", "OPS-1140", False),
        ("预算", "今年的预算是四万", True),
        ("бюджет", "нет бюджета", True),
        ("IT", "the IT desk", True),
        ("art", "start the party", False),
        ("Acme discount", "Acme pays late", False),
    ],
)
def test_a_topic_is_in_a_text_that_has_all_its_words(topic, text, is_in):
    assert Topic.of(topic).is_in(text) is is_in


@pytest.mark.both_databases
async def test_a_word_that_was_saved_asked_about_and_edited_is_nowhere_once_forgotten(office):
    await office.ask(office.ana, office.general, f"remember: {SECRET_PLAN}")
    await office.dm(office.ana, "when is the Zanzibar launch?")
    await office.click(office.ana, await office.command(office.ana, None, "memory"), "Edit")
    await office.submit(office.ana, {"text": "Lunch is at noon."})
    await office.ask(office.ana, office.sales, "any news of zanzibar?")

    await office.dm(office.ana, "forget Zanzibar")
    preview = office.whisper(office.ana)
    assert "Earlier version" in preview.visible_text
    assert len(await office.rows(Version)) == 2
    await office.click(office.ana, preview, "Forget")

    assert "Slack's own messages and earlier backups remain" in office.whisper(office.ana).visible_text
    assert await office.places_holding("zanzibar") == []
    assert await office.note_texts() == ["Lunch is at noon."]


@pytest.mark.both_databases
async def test_every_kind_of_record_is_reached(office):
    await office.dm(office.ana, "hello there")
    await office.dm(office.ana, "hello again")
    first, second = await office.rows(Job)
    skill, file, *_ = await add(
        office,
        Draft(scope="workspace", kind="skill", text=skill_text()),
        Draft(scope="workspace", kind="file", text="plan.pdf"),
        Draft(scope="workspace", text=SECRET_PLAN, status="proposed"),
        Draft(scope="workspace", text="Zanzibar is off.", status="retired"),
        Draft(scope="workspace", text="It is in May.", labels=["zanzibar"]),
    )
    async with office.services.db.write() as session:
        session.add(Blob(item_id=skill.id, path="notes.md", content=b"Ship to Zanzibar."))
        session.add(Passage(item_id=file.id, text="Page two is on Zanzibar."))
        session.add(Blob(item_id=file.id, path="plan.pdf", content=b"%PDF Zanzibar"))
        session.add(Step(job_id=first.id, summary="Searched", detail="zanzibar"))
        session.add(PausedRun(job_id=second.id, saved='{"text": "post\\nZanzibar"}'))
        session.add(Schedule(owner_id=office.ana.id, channel_id=office.general.id, text="Chase Zanzibar"))

    await forget(office, office.ana)
    assert await office.places_holding("zanzibar") == []


async def test_what_a_person_may_not_see_is_neither_counted_nor_deleted(office):
    await office.dm(office.raj, f"remember: {SECRET_PLAN}")
    await office.ask(office.raj, office.leads, f"remember: {SECRET_PLAN}")
    await office.command(office.raj, office.project, f"remember {SECRET_PLAN}")

    assert "I have nothing" in (await office.command(office.gus, office.project, "forget Zanzibar")).visible_text
    assert "1 will go and 0 will stay" in (await office.command(office.ana, None, "forget Zanzibar")).visible_text
    await forget(office, office.ana)
    assert len(await office.notes()) == 2


async def test_only_what_was_previewed_and_ticked_goes(office):
    await add(office, *numbered(13))
    await office.click(office.ana, await office.command(office.ana, None, "memory"), "Lock")
    preview = await office.command(office.ana, None, "forget Zanzibar")
    assert "12 will go and 1 will stay" in preview.visible_text
    await office.click(office.ana, preview, "Next")
    await office.click(office.ana, office.whisper(office.ana), "Goes", near="crate 10")
    preview = office.whisper(office.ana)
    assert "11 will go and 2 will stay" in preview.visible_text

    await office.click(office.raj, await office.command(office.raj, None, "memory"), "Edit", near="crate 11")
    await office.submit(office.raj, {"text": "Zanzibar crate 11 is empty"})
    await office.command(office.raj, office.general, "remember Zanzibar is sunny")
    stale = preview.snapshot()
    await office.click(office.ana, preview, "Forget")

    assert "I left 1 thing" in office.whisper(office.ana).visible_text
    assert [text[9:17] for text in await office.note_texts()] == ["crate 10", "crate 11", "crate 12", "is sunny"]
    await office.click(office.ana, stale, "Forget")
    assert "used already" in office.whisper(office.ana).visible_text


async def test_word_matches_are_complete_and_many_of_other_peoples_need_an_admin(office):
    await add(office, *(Draft(scope="workspace", text=f"Zanzibar crate {n}") for n in range(150)))
    assert "need an admin" in (await forget(office, office.raj)).visible_text
    assert len(await office.notes()) == 150
    assert "150 things deleted" in (await forget(office, office.ana)).visible_text


async def test_a_note_that_is_close_in_meaning_is_offered(office):
    await add(
        office, Draft(scope="workspace", text="Salaries rise in April."), Draft(scope="workspace", text="Tea is free.")
    )
    await add(office, *(Draft(scope="workspace", text=f"Wage increase {n}") for n in range(31)))
    await office.services.search.settle()
    await office.command(office.ana, None, "forget wage increase")
    for _ in range(3):
        await office.click(office.ana, office.whisper(office.ana), "Next")
    preview = office.whisper(office.ana).visible_text
    assert "Salaries rise" in preview and "only the 30 closest" in preview and "only the newest 100" in preview
    assert "Tea" not in preview


@pytest.mark.parametrize("how", ["stored", "chats off", "listened"])
async def test_learning_under_way_cannot_write_a_topic_back_but_a_person_can_teach_it_afresh(office, how):
    await office.configure(store_chats=how == "stored", listening="all")
    said = "Zanzibar update. The launch is in May."
    first = await office.say(office.ana, office.general, said if how == "listened" else f"@Bob {said}")
    lesson = extraction("The launch is in May.")

    async def interrupted(_):
        await office.slack.command(office.ana, office.general, "/bob forget Zanzibar")
        await office.slack.click(office.ana, office.whisper(office.ana, office.general), "Forget")
        return lesson

    office.model.extract = interrupted
    await office.go_quiet()
    assert len(office.extractions) == 1
    assert await office.notes() == []

    office.model.extract, office.model.requests = lesson, []
    await office.ask(office.raj, office.general, "what did she say about the schedule?", first)
    await office.go_quiet()
    assert office.extractions
    assert not any("Zanzibar" in request.text for request in office.model.requests)
    assert await office.notes() == await office.places_holding("zanzibar") == []

    office.model.extract = extraction(fact(SECRET_PLAN))
    await office.ask(office.raj, office.general, SECRET_PLAN)
    await office.go_quiet()
    assert await office.note_texts() == [SECRET_PLAN]


async def test_a_job_under_way_cannot_store_the_topic(office):
    first = await office.say(office.raj, office.general, SECRET_PLAN)

    async def interrupted(_):
        await office.slack.command(office.ana, office.general, "/bob forget Zanzibar")
        await office.slack.click(office.ana, office.whisper(office.ana, office.general), "Forget")
        async with office.services.db.write() as session:
            session.add(Step(job_id=(await office.rows(Job))[0].id, summary="Searched", detail="Zanzibar"))
        return SECRET_PLAN

    office.model.answer = interrupted
    await office.ask(office.raj, office.general, "sum this up", first)
    assert await office.places_holding("zanzibar") == []


async def test_forget_it_is_no_command_and_an_empty_topic_is_explained(office):
    assert await office.dm(office.ana, "forget it")
    assert "key words" in (await office.command(office.ana, None, "forget the ?!")).visible_text


@pytest.mark.parametrize(
    ("command", "button"), [("memory", "Delete"), ("forget Zanzibar", "Forget"), ("erase me", "Erase")]
)
async def test_no_byte_is_left_in_the_files_or_logs_though_a_reader_was_open(office, caplog, command, button):
    caplog.set_level(logging.DEBUG, "bob")
    await office.dm(office.ana, f"remember: {SECRET_PLAN}")
    await office.dm(office.ana, "when is the launch?")
    with closing(sqlite3.connect(office.services.db.file, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM item").fetchall()
        await office.click(office.ana, await office.command(office.ana, None, command), button)
        assert await office.rows(Item, kind="note") == []
        assert await office.places_holding("zanzibar")
    await office.later(seconds=6)

    assert await office.places_holding("zanzibar") == []
    assert "zanzibar" not in caplog.text.lower()


async def test_the_command_line_previews_and_acts_only_with_yes(office):
    await add(office, *numbered(2), *numbered(1, "channel:C9"))
    arguments = ["forget", "Zanzibar", "--scope", "workspace"]
    assert "2 will go" in (await asyncio.to_thread(CliRunner().invoke, app, arguments)).output
    assert len(await office.notes()) == 3
    assert "Deleted 2 things" in (await asyncio.to_thread(CliRunner().invoke, app, [*arguments, "--yes"])).output
    assert [note.scope for note in await office.notes()] == ["channel:C9"]


async def test_a_brief_that_the_person_may_not_change_is_named_as_staying(office):
    await hire(office, "Scout", "You prepare the Zanzibar launch.")
    await hire(office, "Clerk", "You file invoices.")
    preview = await office.command(office.mei, None, "forget zanzibar")
    assert "0 will go and 1 will stay" in preview.visible_text
    assert "You prepare the Zanzibar launch.\nWill stay · The brief of Scout · only whoever" in preview.visible_text
    await office.click(office.mei, preview, "Forget")
    assert "The words are still in the brief of Scout." in office.whisper(office.mei).visible_text
    assert "Scout" not in (await office.command(office.gus, None, "forget zanzibar")).visible_text


@pytest.mark.both_databases
@pytest.mark.parametrize("word", ["müller", "𠮷田"])
async def test_a_topic_is_found_in_a_label(office, word):
    await add(office, Draft(scope="workspace", text="They pay late.", labels=[word]))
    await forget(office, office.ana, word)
    assert await office.note_texts() == []
