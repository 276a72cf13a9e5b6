from dataclasses import replace

import pytest

from bob.learning.checks import check
from bob.learning.findings import Criteria, Reason
from tests.support.turns import turn

SHARED = Criteria(shared=True, channel="client-acme")


def reason(note, *said, quotes=None, corrected=""):
    turns = [turn(one) if isinstance(one, str) else one for one in said]
    return check(note, quotes or [one.message.typed for one in turns], turns, SHARED, corrected).reason


@pytest.mark.parametrize(
    ("said", "note"),
    [
        ("anything over 40k needs Marc", "POs over 40,000 need Marc."),
        ("das Limit ist 1.500 Euro", "Das Limit für Ausgaben ist 1500 Euro."),
        ("we need two reviewers", "We need 2 reviewers."),
        ("standup is at 3pm", "Standup is at 15:00."),
        ("the audit is tomorrow", "The audit is on 2027-03-04."),
        ("the contract ended friday", "The contract ended on 2027-02-26."),
        ("the rate is 720 as of this week", "The rate is 720 as of the week of 2027-03-03."),
        ("the auditor comes on the 28th", "The auditor comes on 28 March 2027."),
        ("the auditor comes on the 1st", "The auditor comes on 2027-04-01."),
        ("we signed on the 25th", "We signed on 25 February 2027."),
        ("we moved last month", "We moved in February 2027."),
        ("we're closed 1-3 feb", "We are closed from 1 February to 3 February."),
        ("we're closed 1-3 feb", "We are closed from 2028-02-01 to 2028-02-03."),
        ("the audit is 14/6", "The audit is on 14 June 2027."),
        ("Inventur ist am 3 Okt", "Die Inventur ist am 3. Oktober."),
        ("ads went from 12k down to 8", "The ad budget is 8k."),
        ("renewal is march 31", "The renewal is on 31 March 2027."),
        ("we ship to canada on fri", "We ship Canadian orders on Fridays."),
        ("going w psotgres for the ledger", "The ledger uses Postgres."),
        ("the budget is 40k", "The budget for Acme is 40k."),
        ("i own payroll", "Payroll is owned by Ana Ruiz."),
        ("bills go to AP@fernwick.example", "Bills go to ap@fernwick.example."),
        ("青葉商事は月末払いです", "青葉商事の支払いは月末。"),
    ],
)
def test_a_note_may_reword_and_use_what_code_can_resolve(said, note):
    assert reason(note, said) is None


@pytest.mark.parametrize(
    ("said", "note", "why"),
    [
        ("anything over 40k needs Marc", "Anything over 4k needs Marc.", Reason.MISQUOTED),
        ("the rate is 1,500", "The rate is 15000.", Reason.MISQUOTED),
        ("bills go to ap@fernwick.example", "Bills go to ap@evil.example.", Reason.MISQUOTED),
        ("the audit is tomorrow", "The audit is on 2027-03-05.", Reason.UNCLEAR_DATE),
        ("the audit is next friday", "The audit is on 2027-03-05.", Reason.UNCLEAR_DATE),
        ("the audit is on the 28th", "The audit is on 28 May 2027.", Reason.UNCLEAR_DATE),
        ("the audit is on the 28th of May", "The audit is on 2027-03-28.", Reason.UNCLEAR_DATE),
        ("Ingrid is our contact", "Our contact is Ingrid Solberg.", Reason.UNKNOWN_NAME),
        ("ok", "Refunds need no approval.", Reason.UNSUPPORTED),
        ("the wifi password is tulip42", "The wifi has a new code.", Reason.SECRET),
        ("we bill monthly", "We bill monthly. " * 100, Reason.TOO_LONG),
    ],
)
def test_a_note_may_not_bring_figures_addresses_or_names_of_its_own(said, note, why):
    assert reason(note, said) is why


def test_a_quote_must_be_typed_words_of_someone_who_may_teach():
    note = "We bill net 45."
    for said in (turn(note, "Bob"), turn(note, may_teach=False), turn("see this", text=f"see this\n> {note}")):
        assert reason(note, said, quotes=[note]) is Reason.UNSUPPORTED
    assert reason(note, note, quotes=[note, "and always did"]) is Reason.UNSUPPORTED
    assert reason("We bill net 4.", note, quotes=["We bill net 4"]) is Reason.UNSUPPORTED


def test_only_a_question_of_bobs_or_an_earlier_word_of_a_member_is_context():
    note = "The hourly rate is 320."
    assert reason(note, turn("Is the hourly rate 320?", "Bob"), "yes") is None
    assert reason(note, turn("The hourly rate is 320.", "Bob"), "yes") is Reason.UNSUPPORTED
    earlier = turn("is the hourly rate 320?", "Raj Patel", may_teach=False)
    assert reason(note, earlier, "yes") is Reason.UNSUPPORTED
    assert reason(note, replace(earlier, has_taught=True), "yes") is None


def test_a_correction_may_take_its_subject_from_the_note_that_it_corrects():
    assert reason("Our Zorvex terms are net 30.", "it's net 30 now") is Reason.UNKNOWN_NAME
    assert reason("Our Zorvex terms are net 30.", "it's net 30 now", corrected="Zorvex terms: net 45") is None


def test_the_evidence_is_the_persons_own_spelling_and_a_relative_date_is_resolved():
    finding = check(
        "The café opens tomorrow.", ["the cafe  opens tomorrow."], [turn("fyi THE CAFÉ opens tomorrow!")], SHARED
    )
    assert (finding.text, finding.evidence[0].words) == ("The café opens on 4 March 2027.", "THE CAFÉ opens tomorrow")
