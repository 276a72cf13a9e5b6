from datetime import date

import pytest

from bob.language import date_mentions
from bob.learning.findings import MOST_FINDINGS, Criteria, Verdict
from bob.learning.local import learn
from tests.support.turns import turn

SHARED = Criteria(shared=True)


async def learned(*turns, criteria=SHARED):
    return [finding.text for finding in (await learn(turns, criteria)).findings]


async def test_a_lasting_statement_is_proposed_word_for_word():
    said = turn("Hey Bob, fyi we bill net 45, can you draft the invoice? I'm running late.")
    [finding] = (await learn([said], SHARED)).findings
    assert (finding.text, finding.verdict, finding.turn.message) == ("we bill net 45", Verdict.PROPOSAL, said.message)


async def test_a_name_that_looks_like_a_greeting_is_kept():
    assert await learned(turn("Hello Fresh delivers every Monday.")) == ["Hello Fresh delivers every Monday."]


async def test_relative_dates_are_made_absolute():
    assert await learned(turn("The audit starts tomorrow.")) == ["The audit starts on 4 March 2027."]
    twice = "Mei is off next week (the week of 11 January 2027)."
    assert date_mentions.made_absolute(twice, date(2027, 1, 5)) == "Mei is off in the week of 11 January 2027."


@pytest.mark.parametrize(
    "said",
    [
        turn("morning, thanks, back in five"),
        turn("Do we bill net 45?"),
        turn("Suppose we bill net 45."),
        turn("I'm grabbing lunch with Raj."),
        turn("He owns payroll."),
        turn("Our wifi password is tulip42."),
        turn("We bill net 45.", "Bob"),
        turn("We bill net 45.", may_teach=False),
        turn("summarise this", text="summarise this\n[forwarded] We bill net 45."),
    ],
)
async def test_nothing_else_is_proposed(said):
    assert await learned(said) == []


async def test_a_personal_detail_stays_out_of_shared_scopes():
    said = turn("My wife works at Fernway on Mondays.")
    assert await learned(said) == []
    assert await learned(said, criteria=Criteria(shared=False)) == [said.message.typed]


async def test_a_preference_is_marked_as_one():
    [finding] = (await learn([turn("I prefer tables to charts.")], SHARED)).findings
    assert finding.category == "preference"


async def test_repeats_count_once_and_a_flood_is_capped():
    assert await learned(turn("We bill net 45."), turn("we bill net 45.")) == ["We bill net 45."]
    assert len(await learned(*(turn(f"We bill client {n} monthly.") for n in range(50)))) == MOST_FINDINGS
