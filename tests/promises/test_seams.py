"""Where features meet: what Bob wrote, what people kept, and deleting, undoing and opting out."""

import pytest

from bob.db.tables.memory import Item
from bob.errors import HoldsSecret, NotAllowed
from bob.features.agents import service as agents
from bob.features.forget import service as forget
from bob.features.forget import tidy
from bob.features.forget.planner import Planner
from bob.features.guidance import service as guidance
from bob.features.notes import editor
from bob.features.notes import service as notes
from bob.features.skills import service as skills
from tests.support.model_server import ToolCall, extraction, fact, in_turn

DRAFT = {"name": "close-month", "description": "Close the books at month's end.", "steps": "1. Match the ledger."}
REPORT = {"name": "report.md", "content": "The Zanzibar deal closes in May."}


async def viewer(office, person):
    return await office.services.directory.viewer(person.id)


def calls(office, tool, arguments):
    office.model.answer = in_turn(ToolCall(tool, arguments), "Done.")


async def kept_skill(office, person, channel, words="save that as a skill", thread=None):
    calls(office, "draft_skill", DRAFT)
    asked = await office.say(person, channel, words if channel.kind == "dm" else f"@Bob {words}", thread)
    office.model.answer = "Done."
    [draft] = await office.rows(Item, kind="skill")
    keeper = await viewer(office, person)
    return asked, await skills.keep(office.services, keeper, draft.id, version=1, replaces_version=0)


async def skill_names(office):
    return [skill.title for skill in await office.rows(Item, kind="skill")]


async def erase(office, person):
    await office.click(person, await office.command(person, None, "erase me"), "Erase")


async def test_fixing_a_typo_in_the_request_leaves_the_kept_skill(office):
    asked, _ = await kept_skill(office, office.raj, office.general, "save that as a skil")
    await office.slack.edit(asked, "@Bob save that as a skill")
    await office.settle()
    assert await skill_names(office) == ["close-month"]


@pytest.mark.parametrize("how", ["delete", "undo"])
async def test_taking_back_a_note_picked_up_beside_it_leaves_the_kept_skill(office, how):
    await office.dm(office.raj, "Our zebra mural is on floor 2.")
    await kept_skill(office, office.raj, office.slack.dm(office.raj))
    office.model.extract = extraction(fact("Our zebra mural is on floor 2."))
    await office.go_quiet()
    assert len(await office.notes()) == 1
    if how == "undo":
        await office.click(office.raj, office.replies(office.slack.dm(office.raj))[-1], "Undo")
    else:
        await notes.delete(office.services, await viewer(office, office.raj), (await office.notes())[0].id)
    assert await office.places_holding("zebra") == []
    assert await skill_names(office) == ["close-month"]


async def test_erasing_one_person_leaves_a_colleagues_kept_skill(office):
    first = await office.say(office.mei, office.general, "@Bob what day is it?")
    await kept_skill(office, office.raj, office.general, thread=first)
    await erase(office, office.mei)
    assert await skill_names(office) == ["close-month"]


async def test_a_locked_skill_stays_when_a_note_that_went_into_it_is_deleted(office):
    await office.command(office.mei, office.general, "remember invoices are due on the fifth")
    _, skill = await kept_skill(office, office.raj, office.general, "when are invoices due? Make a skill of it")
    await notes.set_lock(office.services, await viewer(office, office.raj), skill.id, locked=True)
    await notes.delete(office.services, await viewer(office, office.mei), (await office.notes())[0].id)
    assert await skill_names(office) == ["close-month"]


async def test_a_late_opt_out_keeps_and_lists_the_files_and_drafts_that_were_asked_for(office):
    calls(office, "write_file", REPORT)
    await office.dm(office.raj, "put the deal in a file")
    calls(office, "draft_skill", DRAFT | {"steps": "1. Call Zanzibar."})
    await office.dm(office.raj, "and make a skill of it")
    await office.dm(office.raj, "save this", files=[office.slack.attach("plan.txt", b"We open in Zanzibar.")])
    assert len(await office.rows(Item, kind="file")) == 2
    assert "I won't keep it" in (await office.dm(office.raj, "don't remember this")).visible_text
    assert await office.stored_chats() == []
    assert (len(await office.rows(Item, kind="file")), len(await office.rows(Item, kind="skill"))) == (2, 1)
    assert sum("This stays" in whisper.visible_text for whisper in office.whispers(office.raj)) == 3


async def test_a_late_opt_out_leaves_a_correction_that_was_kept_by_a_click(office):
    await office.command(office.raj, None, "remember the launch is on 3 May")
    [note] = await office.notes()
    calls(
        office,
        "correct_note",
        {"text": "The launch is on 9 June.", "note_id": note.id, "quotes": [], "has_changed": True},
    )
    await office.dm(office.raj, "when is the launch? It slipped five weeks, so fix your note")
    await office.click(office.raj, office.whisper(office.raj), "Save")
    assert await office.note_texts() == ["The launch is on 9 June."]
    await office.dm(office.raj, "don't remember this")
    assert await office.note_texts() == ["The launch is on 9 June."]


async def test_deleting_a_note_names_the_repeat_that_was_merged_into_it(office):
    raj, db = await viewer(office, office.raj), office.services.db
    for text in ("The Zanzibar office opens in May.", "Our Zanzibar office opens in May."):
        await editor.add(office.services, raj, editor.Typed(text), "workspace", "fact", wider=False)
    assert (await tidy.confirm(db, Planner.of(raj), await tidy.preview(db, Planner.of(raj)))).gone == 1
    await office.click(office.raj, await office.command(office.raj, None, "memory"), "Delete")
    await office.click(office.raj, office.whisper(office.raj), "Goes", near="Our Zanzibar")
    await office.click(office.raj, office.whisper(office.raj), "Delete")
    assert "Zanzibar" not in (await office.command(office.mei, None, "log")).visible_text
    assert await office.places_holding("zanzibar") == []


@pytest.mark.parametrize("order", ["together", "title later", "text later"])
async def test_a_password_under_a_title_that_names_it_is_refused(office, order):
    raj, whole = await viewer(office, office.raj), editor.Typed("hunter2x9", "Wifi password")
    first = {"title later": editor.Typed("hunter2x9"), "text later": editor.Typed("Ask Ana for it.", whole.title)}

    async def write():
        saved = await editor.add(office.services, raj, first.get(order, whole), "workspace", "fact", wider=False)
        stamp = (await editor.open_note(office.services, raj, saved.item.id)).stamp
        await editor.save(office.services, raj, saved.item.id, whole, stamp=stamp, goes_on=False)

    with pytest.raises(HoldsSecret):
        await write()


async def test_a_drafted_note_that_is_saved_for_everyone_is_seen_by_everyone_and_stands_alone(office):
    await office.command(office.raj, office.sales, "remember for this channel: invoices are due on the fifth")
    [recalled] = await office.notes()
    calls(office, "save_note", {"text": "Finance closes on Fridays."})
    await office.ask(office.raj, office.sales, "when are invoices due? Also note down the closing day")
    await office.click(office.raj, office.whisper(office.raj, office.sales), "Save")
    assert "for everyone in the workspace" in office.whisper(office.raj, office.sales).visible_text
    assert "Finance closes" in (await office.command(office.mei, None, "memory")).visible_text
    await notes.delete(office.services, await viewer(office, office.raj), recalled.id)
    assert await office.note_texts() == ["Finance closes on Fridays."]


async def test_a_written_file_is_not_said_to_be_for_readers_who_cannot_see_it(office):
    await office.command(office.raj, None, "remember that I prefer short answers")
    calls(office, "write_file", REPORT)
    await office.dm(office.raj, "put the deal in a file")
    [file] = await office.rows(Item, kind="file")
    with pytest.raises(NotAllowed):
        await notes.move_file(
            office.services, await viewer(office, office.raj), file.id, scope="workspace", wider=False
        )


async def test_one_scope_holds_what_bob_wrote_there_under_the_workspaces_instructions(office):
    await guidance.save_instructions(office.services, await viewer(office, office.ana), "Be brief.", version=0)
    await kept_skill(office, office.raj, office.slack.dm(office.raj))
    raj = await viewer(office, office.raj)
    source = await agents.Caller(office.services, raj.person, "cli").source(["private"])
    assert [one.details.title for one in await source.items(["skill"], 0)] == ["close-month"]


async def test_the_operator_forgets_what_bob_wrote_under_the_workspaces_instructions(office):
    await guidance.save_instructions(office.services, await viewer(office, office.ana), "Be brief.", version=0)
    calls(office, "write_file", REPORT)
    await office.ask(office.raj, office.sales, "put the deal in a file")
    db, operator = office.services.db, Planner.operator([f"channel:{office.sales.id}"])
    await forget.confirm(db, operator, await forget.preview(db, office.services.search, operator, "Zanzibar"))
    assert await office.places_holding("zanzibar") == []


async def test_erasing_whoever_last_edited_a_rule_leaves_the_rule(office):
    rule = await guidance.propose_rule(office.services, await viewer(office, office.ana), "Never promise a dte.")
    await notes.edit(office.services, await viewer(office, office.raj), rule.id, "Never promise a date.", version=1)
    await erase(office, office.raj)
    assert await office.note_texts("proposed") == ["Never promise a date."]


async def test_a_guest_who_joins_later_gets_no_timeline_of_a_staff_only_job(office):
    calls(office, "read_channel", {"channel": "general"})
    await office.say(office.ana, office.general, "The offsite is in May.")
    reply = await office.ask(office.raj, office.sales, "what is new in general?")
    await office.slack.join(office.gus, office.sales)
    await office.click(office.gus, reply, "Receipt")
    assert "of a channel" not in office.slack.modal(office.gus).visible_text
