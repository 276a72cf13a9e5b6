import pytest

from bob.learning.findings import NearNote, Relation
from bob.learning.relation import relate


def relations(old, new, author="Ana Ruiz"):
    """The outcome for each thing that a model could claim, and for no model."""
    return {claim: relate(new, author, NearNote(1, old, "Ana Ruiz"), claim) for claim in (None, *Relation)}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I own payroll.", "Raj took over payroll."),
        ("Ana Ruiz owns payroll.", "Raj has taken over payroll from Ana."),
        ("Mei leads design", "Tom leads design now"),
        ("We bill net 30.", "We bill net 45."),
        ("We bill net 30.", "We bill net 45, not 30."),
        ("Terms are net 45, and invoices go out on Mondays", "Terms are net 30, and invoices go out on Mondays"),
        ("the Acme account is mine", "The Acme account is owned by Raj"),
        ("I prefer short answers", "I prefer detailed answers"),
        ("Resellers get 10% off", "Resellers get 15% off"),
        ("Standup is at 9:30", "Standup moved to 10:00"),
        ("Payroll runs on the 25th", "Payroll runs on the 28th"),
        ("The audit is on 4 March 2027", "The audit was moved to 9 March 2027"),
        ("Our CRM is HubSpot", "Our CRM is Pipedrive"),
        ("We ship on Fridays", "We no longer ship on Fridays"),
        ("Refunds need approval", "Refunds don't need approval any more"),
    ],
)
def test_a_plain_conflict_needs_no_claim(old, new):
    assert set(relations(old, new).values()) == {Relation.CONFLICT}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Mei leads design", "Mei runs the book club"),
        ("Mei leads design", "Mei leads the book club"),
        ("Mei leads design", "Tom also leads design"),
        ("Mei leads design", "Raj leads sales"),
        ("We bill net 30", "Lunch is at 12"),
        ("We bill net 30", "We bill Acme net 45"),
        ("We bill net 30", "We bill resellers net 45"),
        ("Acme pays net 30", "Globex pays net 45"),
        ("Acme pays net 30", "Globex pays net 30"),
        ("Room 4 has a big projector", "Room 5 has a big projector"),
        ("The Q3 budget is 40k", "The Q4 budget is 50k"),
        ("The Berlin office opens at 9", "The Berlin office closes at 6"),
        ("The Berlin office is in Mitte", "The Paris office is in Bercy"),
        ("Raj speaks German", "Raj speaks French"),
        ("Raj is out on 4 March 2027", "Raj is out on 9 April 2027"),
        ("I'm off on 4 March 2027", "I'm off on 9 April 2027"),
        ("We use Jira", "We use Figma"),
        ("I prefer short answers", "I prefer bullets"),
        ("Mei is a designer", "Tom is a designer now"),
        ("We ship on Fridays", "We don't ship on Sundays"),
        ("Mei reports to Raj", "Raj reports to Mei"),
        ("Raj approves refunds", "Raj approves refunds and expenses"),
    ],
)
def test_no_claim_makes_two_separate_facts_one(old, new):
    assert set(relations(old, new).values()) == {Relation.UNRELATED}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We bill net 45.", "FYI we still bill net 45"),
        ("I own payroll", "Ana Ruiz owns payroll."),
        ("Ana owns payroll", "payroll is mine"),
        ("Acme's budget is 40k", "The budget of Acme is 40,000"),
    ],
)
def test_a_repeat_is_never_a_conflict(old, new):
    assert set(relations(old, new).values()) == {Relation.REPEAT}


def test_i_means_whoever_says_it():
    assert relations("I own payroll", "I own payroll", "Raj Patel")[None] is Relation.CONFLICT


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("We use Jira for tickets", "We switched to Linear for tickets", Relation.CONFLICT),
        ("We use Jira for tickets", "We switched from Jira to Linear", Relation.CONFLICT),
        ("Mei reports to Raj", "Mei reports to Tom", Relation.CONFLICT),
        ("Invoices go out by post", "Invoices now go out by email", Relation.CONFLICT),
        ("The launch plan lives in Notion", "The plan of the launch lives in Notion", Relation.REPEAT),
        ("The contact for Acme is Raj", "Mei is the contact for Acme", Relation.DOUBT),
        ("Mei is our CFO", "Tom is our CFO", Relation.DOUBT),
        ("Raj approves refunds", "Mei approves refunds now", Relation.DOUBT),
        ("We offer a 10% discount", "We offer a 15% discount", Relation.DOUBT),
    ],
)
def test_a_claim_settles_what_the_words_only_suggest(old, new, relation):
    outcomes = relations(old, new)
    claim = Relation.CONFLICT if relation is Relation.DOUBT else relation
    assert (outcomes[claim], outcomes[None]) == (relation, Relation.UNRELATED)
