"""What a person made goes only when they are shown it going, and Bob's own copies go completely."""

import pytest

from bob.db.tables.memory import Blob, Item
from bob.db.tables.teammates import EarlierText, Teammate
from bob.db.tables.workspace import Activity
from bob.features.guidance import service as guidance
from bob.features.notes import service as notes
from bob.language.topics import content_hashes, hashes_of
from bob.memory.chats import LEFT_OUT
from bob.memory.deleted_words import DeletedWords
from bob.workspace import settings
from tests.console.client import field, path_of, teach, words
from tests.features.files.test_console import put, upload
from tests.features.forget.test_console import preview
from tests.support.model_server import ToolCall, in_turn
from tests.support.teammates import hire

MAIL = "Dear Globex, your invoice is overdue. Please pay by Friday."


async def viewer(office, person):
    return await office.services.directory.viewer(person.id)


async def keep_skill(office, person, channel, steps, thread=None, asking="Save that as a skill"):
    draft = {"name": "chase-invoice", "description": "Write a payment reminder.", "steps": steps}
    office.model.answer = in_turn(ToolCall("draft_skill", draft), "Done.")
    await office.ask(person, channel, asking, thread)
    await office.click(person, office.whisper(person, channel), "Open the draft")
    await office.click(person, office.slack.modal(person), "Keep")
    office.model.answer = "Noted."


async def kept(office):
    return [item.title for kind in ("skill", "file") for item in await office.rows(Item, kind=kind, status="active")]


async def press(office, person, label, **options):
    await office.click(person, office.whisper(person), label, **options)
    return office.whisper(person).visible_text


@pytest.mark.parametrize(
    ("deleted", "asked", "reply", "repeats"),
    [
        ("We bill Acme net 45.", "How does Acme pay?", "Within 45 days.", True),
        ("Zanzibar is where the launch party happens this spring.", "Where's the party?", "Zanzibar.", True),
        ("Quokka runs the depot.", "Who do we know?", "I know of Quokka, Wombat and Heron.", True),
        ("the guest network is called quokka", "What's the guest network?", "Try quokka, on any floor.", True),
        ("会议室在三楼", "在哪里?", "会议室在三楼。", True),
        ("Invoices to Globex go out monthly by post.", "Draft a mail to Globex about the invoice", MAIL, False),
        ("lol wrong thread", "Draft a mail", MAIL, False),
    ],
)
def test_a_reply_repeats_deleted_words_if_it_gives_them_away(deleted, asked, reply, repeats):
    assert DeletedWords.of([deleted]).are_in_reply(content_hashes(reply), hashes_of(asked)) is repeats


@pytest.mark.both_databases
async def test_kept_work_outlives_chatter_a_recalled_note_and_a_leaver(office):  # K1
    raj, mei, general = office.raj, office.mei, office.general
    office.model.answer = "Noted."
    await office.command(mei, general, "remember for everyone: for invoice trips I prefer window seats")
    first = await office.say(raj, general, "@Bob how do we chase an invoice?")
    chatter = await office.say(mei, general, "lol wrong thread", first)
    await office.ask(mei, general, "and who signs it?", first)
    await keep_skill(office, raj, general, "Name the invoice.", first, "Save the invoice trips thing as a skill")
    assert "window seats" in office.last_prompt
    office.model.answer = in_turn(ToolCall("write_file", {"name": "mail.md", "content": MAIL}), "Here.")
    await office.ask(raj, general, "write the invoice mail as a file", first)

    await office.slack.delete(chatter)
    await office.click(mei, await office.command(mei, None, "memory"), "Delete")
    await office.slack.deactivate(mei)
    await office.click(office.ana, await office.command(office.ana, None, "erase Mei Chen"), "Erase")
    await office.restart()

    assert await kept(office) == ["chase-invoice", "written by Bob/mail.md"]
    assert "chase-invoice" in (await office.command(office.ana, general, "skills")).visible_text
    assert await office.places_holding("window seats") == await office.places_holding("who signs") == []


@pytest.mark.both_databases
async def test_forgetting_does_what_its_rows_and_counts_say(office):  # K2
    raj, sales = office.raj, office.sales
    await office.command(raj, sales, "remember Globex pays ninety days late")
    office.model.answer = "Ninety days."
    await office.ask(raj, sales, "how late does Globex pay?")
    await keep_skill(office, raj, sales, "Allow ninety days for late payers.", asking="Save how Globex pays as a skill")
    await office.services.search.settle()
    before = {item.id: item for item in await office.rows(Item)}

    await office.command(raj, None, "forget Globex")
    shown = await press(office, raj, "Goes", near="how late does")
    assert "4 will go and 2 will stay" in shown
    assert "Will stay · Skill · repeats “Globex pays" in shown
    assert "Ninety days.\nGoes\nWill go" in shown and "Done.\nGoes\nWill go" in shown
    await office.restart()
    result = await press(office, raj, "Forget")

    assert "4 things deleted" in result and "went too" not in result
    assert "The words are still in “how late does Globex pay?”" in result
    left = [before[item.id] for item in await office.rows(Item) if item.id in before]
    assert [item.title or item.text for item in left] == ["how late does Globex pay?", "chase-invoice"]
    assert len(before) - len(left) == 4


@pytest.mark.both_databases
async def test_an_admin_forgets_in_every_public_channel_and_in_briefs_and_guidance(office, sign_in):  # K3
    ana, raj = office.ana, office.raj
    others = office.slack.add_channel("design", [raj, office.mei])
    await office.command(raj, others, "remember for this channel: the Zanzibar logo is green")
    await office.command(raj, office.sales, "remember for this channel: Zanzibar costs extra")
    await teach(office, raj, "Zanzibar is confidential.", office.leads)
    await hire(office, "Scout", "You research markets.\nStart with Zanzibar. Be brief.")
    await office.configure(guidance_remember="Skip Zanzibar. Skip lunch.")
    await office.configure(guidance_remember="Keep deadlines. Keep all on Zanzibar.")
    await guidance.save_instructions(office.services, await viewer(office, ana), "Zanzibar first. Be kind.", version=0)
    await office.slack.leave(office.slack.bot, office.sales)
    await office.later(minutes=3)

    assert "Zanzibar costs extra" in (await office.command(raj, None, "forget Zanzibar")).visible_text
    client = await sign_in(ana)
    address, lines = await preview(client, "/memory/forget", topic="Zanzibar")
    in_slack = (await office.command(ana, None, "forget Zanzibar")).visible_text
    assert sorted(lines) == [
        "Keep all on Zanzibar.",
        "Skip Zanzibar.",
        "Start with Zanzibar.",
        "Zanzibar costs extra",
        "Zanzibar first.",
        "the Zanzibar logo is green",
    ]
    assert all(line in in_slack for line in lines)
    await office.restart()
    client = await sign_in(ana)
    assert "private channels that you are not in" in await client.read(address)
    assert "Forgot 6 things." in await client.submit(address, then="confirm")
    assert [one.text for one in await office.rows(EarlierText)] == ["Skip lunch."]

    assert await office.note_texts() == ["Zanzibar is confidential.", "Be kind."]
    assert [one.brief for one in await office.rows(Teammate)] == ["You research markets.\nBe brief."]
    async with office.services.db.read() as session:
        assert (await settings.load(session)).guidance_remember == "Keep deadlines."
    assert await office.places_holding("Zanzibar first") == await office.places_holding("with Zanzibar") == []


@pytest.mark.both_databases
async def test_deleting_names_the_kept_work_that_repeats_a_note(office, sign_in):  # K4
    raj = await sign_in(office.raj)
    await upload(raj, {"minutes.txt": b"Agreed: the Zanzibar launch is in May.", "menu.txt": b"Lunch is at noon."})
    await raj.submit(f"/files/{(await office.rows(Item, kind='file'))[0].id}/lock", locked="1")
    note = await teach(office, office.raj, "The Zanzibar launch is in May.")
    await teach(office, office.mei, "Mei knows that the Zanzibar launch is in May.", office.mei)

    address, lines = await preview(raj, path_of(note, "/delete"))
    assert [line.partition(":")[0] for line in lines] == [note.text, "minutes.txt"]
    await office.click(office.raj, await office.command(office.raj, None, "memory"), "Delete")
    assert "1 will go and 1 will stay" in office.whisper(office.raj).visible_text
    assert len(await office.notes()) == 2
    await office.restart()
    raj = await sign_in(office.raj)

    assert "The words are still in “minutes.txt”" in await press(office, office.raj, "Delete")
    assert "Deleted 0 things." in await raj.submit(address, then="confirm")
    assert (len(await office.notes()), await kept(office)) == (1, ["minutes.txt", "menu.txt"])


@pytest.mark.both_databases
async def test_a_message_deleted_while_bob_was_out_of_the_channel_reaches_no_prompt(office):  # K5
    raj, sales, bob = office.raj, office.sales, office.slack.bot
    office.model.answer = "Noted."
    deleted, edited, _ = [
        await office.say(raj, sales, f"@Bob the offsite {what}?") for what in ("in Zanzibar", "by zeppelin", "in June")
    ]
    await office.slack.leave(bob, sales)
    await office.slack.delete(deleted)
    await office.slack.edit(edited, "@Bob the offsite by train?")
    await office.say(raj, sales, "@Bob are you there?", edited)

    office.slack.fail("conversations.replies", "fatal_error", times=3)
    await office.slack.join(bob, sales)
    await office.ask(raj, sales, "what did we say earlier about the offsite?")
    assert "Zanzibar" not in office.last_prompt
    await office.restart()
    for _ in range(3):
        await office.later(seconds=30)
    await office.ask(raj, sales, "what did we say earlier about the offsite in June, by train?")

    assert "the offsite in June?" in office.last_prompt and "the offsite by train?" in office.last_prompt
    assert await office.places_holding("zanzibar") == await office.places_holding("zeppelin") == []
    assert len(office.replies(sales, edited)) == 1


@pytest.mark.both_databases
async def test_the_console_asks_about_a_second_file_of_a_name_and_restores_the_first(office, sign_in):  # K6
    first = await put(office, office.ana, "contract.txt")
    raj = await sign_in(office.raj)
    page = await upload(raj, {"contract.txt": b"Raj's terms."})
    assert "already a “contract.txt”, from Ana Ruiz" in words(page)

    await raj.submit(f"/files/{first.id}/replace", then="replace", version="1", **{"with": field(page, "with")})
    assert [blob.content for blob in await office.rows(Blob)] == [b"Raj's terms."]
    await office.restart()
    raj = await sign_in(office.raj)
    assert "Earlier versions" in await raj.read(f"/files/{first.id}")
    await raj.submit(f"/files/{first.id}/restore", number="1", version="2")
    assert [blob.content for blob in await office.rows(Blob)] == [b"Hello."]


@pytest.mark.both_databases
async def test_moving_a_colleagues_item_out_of_sight_asks_and_can_be_undone(office, sign_in):  # K7
    ana, raj = office.ana, office.raj
    await office.command(ana, office.general, "remember we bill invoices net 45")
    await keep_skill(office, ana, office.general, "Be polite.", asking="Save how we bill invoices as a skill")
    await office.click(raj, await office.command(raj, None, "memory"), "Change scope")
    await office.submit(raj, {"scope": "Just for me"})
    assert "will no longer see it" in office.slack.modal(raj).visible_text
    assert [note.scope for note in await office.notes()] == ["workspace"]
    await office.submit(raj)
    await office.restart()

    assert "no notes" in (await office.command(ana, None, "memory")).visible_text
    assert "chase-invoice" in (await office.command(ana, office.general, "skills")).visible_text
    assert "net 45" in (await office.command(ana, None, "memory retired bill")).visible_text
    log = await office.command(ana, None, "log")
    assert "Moved (out of some readers' sight): we bill invoices net 45\nRestore\nWorkspace · Raj" in log.visible_text
    await office.click(ana, log, "Restore")
    assert "taught by Ana Ruiz" in (await office.command(office.mei, None, "memory")).visible_text

    file, mei = await put(office, ana, "rates.txt"), await sign_in(office.mei)
    form = {"name": "rates.txt", "place": f"private:{office.mei.id}"}
    assert "a retired copy stays there" in await mei.submit(f"/files/{file.id}/move", **form)
    await mei.submit(f"/files/{file.id}/move", confirmed="1", **form)
    client, [copy] = await sign_in(ana), await office.rows(Item, status="retired", kind="file")
    assert "rates.txt" in await client.read("/memory/retired", q="rates")
    assert "Hello." in await client.submit(f"/memory/retired/{copy.id}")


@pytest.mark.both_databases
async def test_editing_and_restoring_keep_the_readers_and_say_who_they_are(office, sign_in):  # K8
    ana, project = office.ana, office.project
    await office.ask(ana, project, "remember that the kickoff is on Monday")
    [note], client = await office.notes(), await sign_in(ana)
    assert "Guests in its channel can read this note" in await client.read(path_of(note))

    await office.click(ana, await office.command(ana, project, "memory"), "Edit")
    assert "Guests in its channel can read this note" in office.slack.modal(ana).visible_text
    await office.submit(ana, {"text": "the kickoff is on Tuesday"})
    assert "Tuesday" in (await office.command(office.gus, project, "memory")).visible_text

    await office.restart()
    client = await sign_in(ana)
    assert "Guests in its channel" in await client.read(path_of(note, "/history"))
    await client.submit(path_of(note, "/restore"), number="1", version="2")
    assert "Monday" in (await office.command(office.gus, project, "memory")).visible_text


@pytest.mark.both_databases
async def test_an_admin_cannot_erase_the_record_of_her_reveals(office, sign_in):  # K9
    await office.command(office.raj, office.leads, "remember the bonus round is in May")
    await (await sign_in(office.ana)).submit(path_of((await office.notes())[0], "/reveal"))
    shown = await office.command(office.ana, None, "erase me")
    await office.restart()
    await office.click(office.ana, shown, "Erase")
    assert [one.event for one in await office.rows(Activity, person_id=office.ana.id)] == ["memory.revealed"]


@pytest.mark.both_databases
async def test_an_erasure_takes_no_note_that_its_preview_did_not_show(office):
    shown = await office.command(office.raj, None, "erase me")
    await teach(office, office.raj, "I am moving in May.", office.raj)
    await office.click(office.raj, shown, "Erase")
    assert "since that preview" in office.whisper(office.raj).visible_text
    assert "Nothing changed" in await press(office, office.raj, "Cancel")
    assert len(await office.notes()) == 1


@pytest.mark.both_databases
async def test_a_reply_is_hidden_from_later_jobs_only_if_it_repeats_deleted_words(office):  # K10
    raj, general, ana = office.raj, office.general, await viewer(office, office.ana)
    unrelated = await teach(office, office.ana, "Invoices to Globex go out monthly by post.")
    used = await teach(office, office.ana, "Globex invoices are due on a Friday.")
    office.model.answer = in_turn(MAIL, "Warmer.", "Shorter.", "Sorry.")
    first = await office.say(raj, general, "@Bob draft a mail to Globex about the invoice")
    assert "monthly" in office.last_prompt and "Friday" in office.last_prompt

    await notes.edit(office.services, ana, unrelated.id, "Invoices to Globex go out weekly by post.", version=1)
    await office.ask(raj, general, "make it warmer", first)
    assert MAIL in office.last_prompt

    await notes.delete(office.services, ana, unrelated.id)
    await office.restart()
    await office.ask(raj, general, "make it shorter", first)
    assert MAIL in office.last_prompt

    await notes.delete(office.services, ana, used.id)
    await office.ask(raj, general, "once more", first)
    assert "Dear Globex" not in office.last_prompt
    assert LEFT_OUT in office.last_prompt and "Warmer." in office.last_prompt
