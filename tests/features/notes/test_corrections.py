"""Corrections and disputes. The scripted model says how two statements relate, and code does the rest."""

import pytest

from bob.db.tables.memory import Link, Source, Version
from tests.support.model_server import ToolCall, calling, extraction, fact, related, relations, verdicts

TERMS = "our payment terms are net 45"


@pytest.fixture(autouse=True)
def brief_answers(model):
    model.answer = "Noted."


async def remember(office, person, channel, text, *claims):
    """Returns the newest note, and the last thing that Bob posted."""
    office.model.compare = relations(*claims)
    reply = await office.ask(person, channel, f"remember that {text}")
    return (await office.notes())[-1], reply


def correcting(note, text, quote, **fields):
    arguments = {"note_id": note.id, "text": text, "quotes": [quote], "has_changed": True} | fields
    return calling(ToolCall("correct_note", arguments))


async def disputed(office):
    return len(await office.rows(Link, relation="disputes"))


@pytest.mark.both_databases
async def test_a_correction_takes_effect_in_the_reply_that_hears_it(office):  # U5
    note, _ = await remember(office, office.ana, office.general, TERMS)
    office.model.answer = correcting(note, "Our payment terms are net 30.", "it's net 30 now")
    await office.ask(office.raj, office.sales, "payment terms? actually it's net 30 now")
    *_, shown, answer = office.replies(office.sales)

    assert "The note is corrected" in answer.visible_text
    assert all(text in shown.visible_text for text in ("Updated", "net 30", TERMS))
    assert len(office.model.requests) == 2
    assert [(one.id, one.scope, one.text) for one in await office.notes()] == [
        (note.id, "workspace", "Our payment terms are net 30.")
    ]

    await office.click(office.raj, shown, "Undo")
    assert [(one.text, one.author_name) for one in await office.notes()] == [(TERMS, "Ana Ruiz")]


async def test_a_correction_that_is_picked_up_shows_both_texts_and_keeps_what_the_note_said_besides(office):  # U5, U9
    whole = "Mei owns Acme, and Acme pays by cheque"
    note, _ = await remember(office, office.mei, office.general, whole)
    claim = related(note, "changes", "Acme pays by cheque")
    office.model.extract = extraction(fact("Tom owns Acme.", "Tom has taken over Acme", related=[claim]))
    reply = await office.ask(office.ana, office.sales, "fyi Tom has taken over Acme")
    await office.go_quiet()

    assert "Updated 1 note" in reply.visible_text
    await office.click(office.ana, reply, "See what I learned")
    assert f"Replaced: “{whole}”" in office.slack.modal(office.ana).visible_text
    await office.dm(office.mei, "who owns Acme?")
    assert "Tom owns Acme. Acme pays by cheque." in office.last_prompt
    assert "Mei owns" not in office.last_prompt


async def test_a_change_of_mind_replaces_the_preference_that_one_had_shared(office):
    await office.ask(office.ana, office.general, "remember for everyone: Ana prefers formal replies")
    [note] = await office.notes()
    changed = fact(
        "Ana prefers casual replies.", "keep it casual", kind="preference", related=[related(note, "changes")]
    )
    office.model.extract = extraction(changed)
    await office.ask(office.ana, office.general, "changed my mind, keep it casual")
    await office.go_quiet()

    assert [(one.scope, one.text) for one in await office.notes()] == [("workspace", "Ana prefers casual replies.")]
    assert '"corrects": true' in office.model.checks[-1].prompt


async def test_a_dm_draws_on_the_askers_channels_and_on_no_others(office):  # U9
    await remember(office, office.raj, office.leads, "the quokka hire starts in May")
    await office.dm(office.mei, "when does the quokka hire start?")
    assert "in May" in office.last_prompt
    await office.dm(office.ana, "when does the quokka hire start?")
    assert "in May" not in office.last_prompt
    await office.slack.leave(office.mei, office.leads)
    await office.dm(office.mei, "and again, when does the quokka hire start?")
    assert "in May" not in office.last_prompt


@pytest.mark.both_databases
async def test_remember_is_confirmed_at_once_and_then_replaces_ones_own_note(office):
    note, _ = await remember(office, office.ana, office.general, TERMS)
    await remember(office, office.ana, office.general, "our payment terms are net 30", related(note, "contradicts"))
    *_, saved, updated = office.replies(office.general)

    assert "Saved" in saved.visible_text
    assert TERMS in updated.visible_text
    assert [one.text for one in await office.rows(Version)] == [TERMS, "our payment terms are net 30"]

    await office.click(office.ana, saved, "Undo")
    assert await office.note_texts() == [TERMS]
    assert await office.places_holding("net 30") == []


async def test_a_repeat_in_other_words_adds_support_and_can_be_kept_all_the_same(office):
    note, _ = await remember(office, office.ana, office.general, TERMS)
    _, reply = await remember(
        office, office.raj, office.general, "clients get 45 days to pay", related(note, "repeats")
    )
    assert await office.note_texts() == [TERMS]
    assert len(await office.rows(Source, item_id=note.id)) == 2

    await office.click(office.raj, reply, "Keep both")
    assert await office.note_texts() == [TERMS, "clients get 45 days to pay"]


async def test_a_correction_in_a_narrower_place_reaches_everyone_only_on_a_click(office):
    note, _ = await remember(office, office.ana, office.general, TERMS)
    office.model.answer = correcting(note, "Our payment terms are net 30.", "between quokkas, net 30 now")
    await office.dm(office.raj, "payment terms: between quokkas, net 30 now")
    offer = office.replies(office.slack.dm(office.raj))[0]
    office.model.answer = "Noted."
    await office.dm(office.mei, "what are our payment terms?")
    assert "net 30" not in office.last_prompt

    await office.click(office.raj, offer, "Update it for everyone")
    await office.dm(office.mei, "what are our payment terms now?")
    assert '"text": "Our payment terms are net 30."' in office.last_prompt
    assert "quokka" not in office.last_prompt
    assert [one.scope for one in await office.notes()] == ["workspace"]


@pytest.mark.both_databases
async def test_a_dispute_reaches_both_people_and_settling_it_loses_nothing_else(office):  # U6, U10
    whole = "Net 45, and invoices go out on the first Monday"
    note, _ = await remember(office, office.ana, office.general, whole)
    claim = related(note, "contradicts", "invoices go out on the first Monday")
    await remember(office, office.raj, office.general, "we bill net 30", claim)

    [asked] = office.replies(office.slack.dm(office.ana))
    assert "A note of yours is disputed" in asked.visible_text
    for person in (office.ana, office.raj):
        await office.slack.open_home(person)
        assert "1 thing to keep, settle or approve" in office.slack.home(person).visible_text
        review = await office.command(person, None, "review")
        assert "this stays: “Invoices go out on the first Monday.”" in review.visible_text

    await office.click(office.raj, review, "This holds", near="we bill net 30")
    assert await office.note_texts() == ["Invoices go out on the first Monday.", "we bill net 30"]
    await office.click(office.raj, office.whisper(office.raj), "Undo")
    assert [(one.text, one.author_name) for one in await office.notes()] == [
        (whole, "Ana Ruiz"),
        ("we bill net 30", "Raj Patel"),
    ]

    await office.click(office.ana, await office.command(office.ana, None, "review"), "This holds", near="Net 45")
    assert await office.note_texts("retired") == ["we bill net 30"]
    await office.click(office.ana, office.whisper(office.ana), "Undo")
    assert (len(await office.notes()), await disputed(office)) == (2, 1)


async def test_a_dispute_survives_an_edit_and_a_correction_and_ends_when_one_side_agrees(office):  # U11
    anas, _ = await remember(office, office.ana, office.general, "we get 25 days of holiday")
    rajs, _ = await remember(
        office, office.raj, office.general, "we get 28 days of holiday", related(anas, "contradicts")
    )
    await office.click(office.ana, await office.command(office.ana, None, "memory"), "Edit", near="25 days")
    await office.submit(office.ana, {"text": "We get 25 days of holiday"})
    assert await disputed(office) == 1

    await remember(
        office, office.ana, office.general, "holiday is 26 days now", related(rajs, "changes"), related(anas, "changes")
    )
    assert (await office.note_texts(), await disputed(office)) == (["holiday is 26 days now", rajs.text], 1)

    await remember(
        office, office.ana, office.general, "holiday is 28 days", related(rajs, "repeats"), related(anas, "contradicts")
    )
    assert (await office.note_texts(), await disputed(office)) == ([rajs.text], 0)


async def orders_in_dispute(office):
    whole = "the minimum order is 250, and samples are free"
    wrong, _ = await remember(office, office.mei, office.general, whole)
    claim = related(wrong, "contradicts", "samples are free")
    right, _ = await remember(office, office.raj, office.sales, "the minimum order is 400", claim)
    return wrong, right


def settling(wrong, right_id, *still_holds):
    ruling = {"has_changed": False, "right_note_id": right_id, "still_holds": still_holds}
    return correcting(wrong, "The minimum order is 400.", "400 is right", **ruling)


@pytest.mark.both_databases
async def test_telling_bob_which_side_is_right_settles_a_dispute_and_can_be_undone(office):
    wrong, right = await orders_in_dispute(office)
    office.model.answer = settling(wrong, right.id)
    await office.ask(office.ana, office.general, "minimum order: 400 is right")
    *_, shown, answer = office.replies(office.general)

    assert "The dispute is settled" in answer.visible_text
    assert all(text in shown.visible_text for text in ("Settled", right.text, wrong.text))
    assert (await office.note_texts(), await disputed(office)) == (["Samples are free.", right.text], 0)
    assert len(office.replies(office.slack.dm(office.mei))) == 1

    await office.click(office.ana, shown, "Undo")
    assert (await office.note_texts(), await disputed(office)) == ([wrong.text, right.text], 1)
    assert "Undo" not in shown.buttons


@pytest.mark.parametrize("bar", ["doubted", "in a DM", "locked", "misquoted"])
async def test_a_ruling_that_may_not_take_effect_leaves_the_dispute_to_a_click(office, bar):
    wrong, right = await orders_in_dispute(office)
    channel = office.slack.dm(office.ana) if bar == "in a DM" else office.general
    if bar == "doubted":
        office.model.judge = verdicts("not_earnest")
    elif bar == "locked":
        await office.click(office.ana, await office.command(office.ana, None, "memory"), "Lock", near="250")
    office.model.answer = settling(wrong, right.id, *["samples cost nothing"] * (bar == "misquoted"))
    answer = await office.ask(office.ana, channel, "minimum order: 400 is right")

    assert "marked as disputed" in answer.visible_text
    assert (await office.note_texts(), await disputed(office)) == ([wrong.text, right.text], 1)
    assert await office.notes("proposed") == []
    assert "Which holds?" in office.slack.messages(channel, viewer=office.ana)[-2].buttons


async def test_a_model_cannot_settle_notes_that_are_not_in_dispute(office):
    wrong, _ = await remember(office, office.mei, office.general, "the minimum order is 250")
    other, _ = await remember(office, office.raj, office.general, "the minimum order for export is 400")
    office.model.answer = settling(wrong, other.id)
    answer = await office.ask(office.ana, office.general, "minimum order: 400 is right")
    assert "not in dispute" in answer.visible_text
    assert await office.note_texts() == [wrong.text, other.text]


async def test_using_one_sides_figure_in_passing_settles_nothing_and_asks_nobody_again(office):
    wrong, right = await orders_in_dispute(office)
    claims = [related(right, "repeats"), related(wrong, "contradicts")]
    office.model.extract = extraction(fact("The minimum order is 400.", "minimum order is 400", related=claims))
    await office.ask(office.ana, office.general, "a footer please, minimum order is 400")
    await office.go_quiet()

    assert (await office.note_texts(), await disputed(office)) == ([wrong.text, right.text], 1)
    assert office.whispers(office.ana, office.general) == []


async def test_facts_that_only_read_alike_both_stay(office):  # U7
    globex = office.slack.add_channel("globex", [office.ana, office.raj])
    said = [
        (office.general, "the March invoice was 4000 euros"),
        (office.general, "the April invoice was 5000 euros"),
        (office.sales, "the budget is 40k"),
        (globex, "the budget is 90k"),
        (office.sales, "the deadline is 12 May"),
        (globex, "the deadline is 12 May"),
    ]
    for channel, text in said:
        await remember(office, office.ana, channel, text)
    assert (await office.note_texts(), await disputed(office)) == ([text for _, text in said], 0)
    assert all(name in office.model.checks[-1].prompt for name in ('"#sales"', '"#globex"'))


async def test_a_model_cannot_touch_a_note_that_it_was_not_shown_or_lose_part_of_one(office):
    private, _ = await remember(office, office.mei, office.slack.dm(office.mei), "my terms are net 45")
    note, _ = await remember(office, office.ana, office.general, f"{TERMS} and we take cheques")
    claims = related(private, "changes"), related(note, "changes", "cheques are welcome")
    await remember(office, office.ana, office.general, "our terms are net 30", *claims)
    assert await office.note_texts() == [private.text, note.text, "our terms are net 30"]
    assert await disputed(office) == 1


async def test_a_correction_that_the_judge_doubts_waits_for_a_click(office):
    note, _ = await remember(office, office.ana, office.general, TERMS)
    office.model.judge = verdicts("not_earnest")
    office.model.answer = correcting(note, "Our payment terms are net 30.", "payment terms were net 30")
    await office.ask(office.ana, office.general, "what if our payment terms were net 30")
    assert await office.note_texts() == [TERMS]

    offer = office.whisper(office.ana, office.general)
    assert all(text in offer.visible_text for text in ("It would replace this", "what-if"))
    await office.click(office.ana, offer, "Save")
    assert await office.note_texts() == ["Our payment terms are net 30."]


async def test_without_a_model_bob_replaces_nothing_and_asks(office):  # U6, U7
    await office.restart(openai_base_url=None)
    await remember(office, office.ana, office.general, TERMS)
    _, question = await remember(office, office.ana, office.general, "our payment terms are net 30")
    assert (len(await office.notes()), question.buttons) == (2, ["Replace it", "Keep both", "They disagree"])
    await office.click(office.ana, question, "Replace it")
    assert (question.buttons, "Undo" in office.whisper(office.ana, office.general).buttons) == ([], True)
    assert await office.note_texts() == ["our payment terms are net 30"]

    await remember(office, office.ana, office.sales, "the budget is 40k")
    _, reply = await remember(office, office.ana, office.general, "the budget is 90k")
    assert "Saved" in reply.visible_text

    await remember(office, office.ana, office.general, "Notion is our wiki")
    await remember(office, office.raj, office.general, "docs live in Confluence, not Notion")
    await office.click(
        office.mei, await office.command(office.mei, None, "memory"), "Mark as disputed", near="Confluence"
    )
    await office.submit(office.mei, {"other": "Notion is our wiki"})
    assert await disputed(office) == 1
    assert len(office.replies(office.slack.dm(office.ana))) == len(office.replies(office.slack.dm(office.raj))) == 1
