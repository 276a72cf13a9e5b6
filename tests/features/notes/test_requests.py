"""What people ask of the memory, in the phrase table's words, through the model's tools, and with neither."""

import pytest

from bob.db.tables.memory import Item
from tests.support.model_server import HttpError, ToolCall, calling, extraction, in_turn, verdicts

ZORVEX = "the Zorvex contract renews in March"
PRICES = b"item,price\nmug,4\n"


def saving(text, quote=None, **fields):
    return calling(ToolCall("save_note", {"text": text, "quotes": [quote or text]} | fields))


async def test_straight_after_a_save_forget_that_is_undo(office):  # U15
    for channel, words in (
        (office.general, "oops forget that"),
        (office.slack.dm(office.ana), "scratch that"),
        (office.sales, "don't remember this"),
    ):
        await office.ask(office.ana, channel, f"remember that {ZORVEX}")
        assert ZORVEX in (await office.ask(office.ana, channel, words)).visible_text
        assert await office.places_holding("Zorvex") == []

    await office.ask(office.ana, office.general, f"remember that {ZORVEX}")
    await office.ask(office.raj, office.general, "forget that")
    await office.ask(office.ana, office.general, "draft a greeting")
    await office.ask(office.ana, office.general, "scratch that")
    await office.ask(office.ana, office.general, "delete the Zorvex note")
    assert await office.note_texts() == [ZORVEX]
    assert "will go" in office.whisper(office.ana, office.general).visible_text


async def test_the_models_undo_and_forget_delete_nothing_until_a_person_clicks(office):  # U15
    await office.dm(office.ana, f"remember that {ZORVEX}")
    office.model.answer = calling(ToolCall("undo_save"))
    await office.dm(office.ana, "hm, that was rubbish, bin it")
    assert await office.note_texts("retired") == [ZORVEX]
    await office.click(office.ana, office.replies(office.slack.dm(office.ana))[-2], "Use it again")

    office.model.answer = calling(ToolCall("forget", {"topic": "Zorvex"}))
    await office.dm(office.ana, "wipe whatever you have got on Zorvex")
    assert await office.note_texts() == [ZORVEX]
    await office.click(office.ana, office.whisper(office.ana), "Forget")
    assert await office.places_holding("Zorvex") == []


async def test_a_tools_confirmation_can_be_the_whole_reply_and_what_bob_picks_up_is_still_reported(office):
    save = ToolCall("save_note", {"text": ZORVEX, "quotes": [ZORVEX]})
    office.model.answer, office.model.judge = in_turn(save, "[done]"), verdicts(asked=True)
    await office.ask(office.ana, office.general, f"fyi for later, {ZORVEX}. Mei owns the brand")
    [confirmation] = office.replies(office.general)
    assert confirmation.visible_text.startswith("Saved") and not confirmation.streaming

    office.model.extract = extraction("Mei owns the brand")
    await office.go_quiet()
    assert office.replies(office.general) == [confirmation] and "Picked up 1 note" in confirmation.visible_text
    await office.click(office.ana, confirmation, "Undo what I learned")
    assert await office.note_texts() == [ZORVEX] and "Picked up" not in confirmation.visible_text
    assert confirmation.buttons == ["Change scope", "Undo"]

    office.model.answer = in_turn(ToolCall("list_reminders"), "[done]")
    office.model.extract = extraction("Raj owns the website")
    await office.ask(office.ana, office.sales, "Raj owns the website. Anything coming up for me?")
    await office.go_quiet()
    assert "Picked up 1 note" in office.whisper(office.ana, office.sales).visible_text
    assert not office.replies(office.sales)

    office.model.answer = in_turn(save, "It is 4. [done]")
    assert (await office.dm(office.raj, f"fyi {ZORVEX}. 2+2?")).visible_text.startswith("It is 4.\n")
    office.model.answer = in_turn([save, ToolCall("read_thread", {"message": "m9"})], "[done]")
    assert "1 tool failed" in (await office.dm(office.mei, f"fyi {ZORVEX}. And read that")).visible_text


async def test_a_german_clause_is_made_a_sentence_by_the_model_and_keeps_its_scope(office):
    clause, sentence = "dass Jörg die Löhne macht", "Jörg macht die Löhne."
    save = ToolCall("save_note", {"text": sentence, "quotes": [clause]})
    office.model.answer, office.model.judge = in_turn(save, "[done]"), verdicts(asked=True)
    await office.ask(office.ana, office.general, f"merk dir nur für mich, {clause}")
    assert await office.note_texts() == [sentence]
    assert office.whisper(office.ana, office.general).visible_text.startswith("Saved, just for you")


async def test_a_person_can_ask_in_any_words_to_be_erased(office):
    await office.dm(office.raj, f"remember that {ZORVEX}")
    office.model.answer = in_turn(ToolCall("forget", {"all_their_data": True}), "[done]")
    assert await office.dm(office.raj, "lösch bitte alle meine daten") is None
    assert await office.note_texts() == [ZORVEX]
    await office.click(office.raj, office.whisper(office.raj), "Erase")
    assert await office.places_holding("Zorvex") == []


async def test_a_request_is_saved_whole_wherever_the_word_stands(office):  # U16
    four = "Ask first. Is it urgent? Then call. Otherwise write."
    for text in (f"{ZORVEX}, pls remember that", "keep in mind that lunch is at noon", f"remember: {four}"):
        await office.ask(office.ana, office.general, text)
    said = await office.say(office.ana, office.general, "The lift is serviced on Mondays")
    await office.ask(office.ana, office.general, "remember this", said)
    await office.say(office.ana, office.general, "The roof is closed")
    await office.ask(office.ana, office.general, "remember this")
    assert office.model.requests == []

    await office.configure(learning="off")
    office.model.judge = verdicts(asked=True)
    office.model.answer = saving("The deadline is 12 December.", "the deadline is 12 December")
    await office.ask(office.ana, office.general, "Draft the plan. Also remember the deadline is 12 December")
    assert await office.note_texts() == [
        ZORVEX,
        "lunch is at noon",
        four,
        "The lift is serviced on Mondays",
        "The roof is closed",
        "The deadline is 12 December.",
    ]


async def test_the_scope_is_the_one_asked_for_and_no_model_widens_it(office):  # U17
    ana, dm = office.ana, office.slack.dm(office.ana)
    await office.ask(ana, office.general, "remember this just between us: the quokka is ill")
    await office.ask(ana, office.general, "remember that the wombat is late, keep it private")
    await office.ask(ana, dm, "remember for the team: lunch is at noon")
    await office.ask(ana, office.project, "remember that Acme pays late, staff only")
    office.model.judge = verdicts(asked=True)
    office.model.answer = saving("the roof is closed", audience="everyone")
    await office.ask(ana, dm, "everybody ought to know that the roof is closed, jot it down")

    private, channel = f"private:{ana.id}", f"channel:{office.project.id}"
    assert [(note.scope, note.staff_only) for note in await office.notes()] == [
        (private, False), (private, False), ("workspace", False), (channel, True), (private, False)
    ]  # fmt: skip
    assert office.replies(office.general) == office.replies(office.project) == []
    await office.click(ana, office.replies(dm)[-2], "Share with everyone")
    assert (await office.notes())[-1].scope == "workspace"

    office.model.answer = saving("the wombat is late", audience="everyone")
    await office.ask(ana, dm, "actually everyone should know that the wombat is late")
    await office.click(ana, office.replies(dm)[-2], "Share with everyone")
    assert [note.scope for note in await office.notes() if "wombat" in note.text] == ["workspace"]


async def test_what_someone_had_kept_to_themself_is_not_picked_up_for_everyone_later(office):
    office.model.judge = verdicts(asked=True)
    office.model.answer = saving("the quokka is ill", audience="private")
    await office.ask(office.ana, office.general, "the quokka is ill, tuck that away for my own use")
    await office.go_quiet()
    assert office.extractions == []
    assert [note.scope for note in await office.notes()] == [f"private:{office.ana.id}"]


async def test_a_file_is_kept_or_offered_in_any_words(office):  # U19
    for number, words in enumerate(("remember this price list", "save this price list", "please hold on to this"), 1):
        await office.dm(office.ana, words, files=[office.slack.attach(f"prices-{number}.csv", PRICES * number)])
    assert (len(await office.rows(Item, kind="file")), await office.notes()) == (3, [])

    await office.dm(office.raj, "here are the prices", files=[office.slack.attach("prices.csv", PRICES)])
    await office.click(office.raj, await office.dm(office.raj, "save this"), "Save")
    office.model.answer = calling(ToolCall("keep_file"))
    await office.dm(office.mei, "squirrel it away", files=[office.slack.attach("prices.csv", PRICES)])
    await office.click(office.mei, office.replies(office.slack.dm(office.mei))[-2], "Save")
    assert len(await office.rows(Item, kind="file")) == 5


async def test_with_the_model_down_a_request_gets_its_form_and_no_quoted_note(office):
    await office.dm(office.ana, f"remember that {ZORVEX}")
    office.model.answer = HttpError(401)
    words = "Zorvex is tricky. Also remember the deadline is 12 December"
    reply = await office.dm(office.ana, words)
    assert "renews" not in reply.visible_text
    await office.click(office.ana, reply, "Save a note")
    await office.submit(office.ana)
    assert await office.note_texts() == [ZORVEX, words]
    reply = await office.dm(office.mei, "dont remeber this but im interviewing at fernway")
    assert "I won't keep that" in reply.visible_text and "Save a note" not in reply.buttons

    await office.click(
        office.ana, await office.dm(office.ana, "pls remove whatever is there on Zorvex"), "Forget a topic"
    )
    assert "What shall I forget?" in office.slack.modal(office.ana).visible_text


@pytest.mark.both_databases
async def test_a_dotless_i_is_only_a_letter(office):  # K13
    await office.restart(openai_base_url=None)
    assert "Saved" in (await office.dm(office.ana, "remember that the standup is on Frıday")).visible_text
    await office.dm(office.ana, "The retro is always next Frıday in Aprıl")
    await office.go_quiet()
    assert len(await office.notes("proposed")) == 1
