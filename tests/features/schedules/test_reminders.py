"""A person's own reminders: the parser, the model's tools, and the form."""

from datetime import UTC, datetime

import pytest

from bob import clock
from bob.db.tables.tools import Schedule
from bob.db.tables.work import Work
from bob.errors import InvalidInput
from bob.language import reminder_intents, times
from bob.ports import Profile
from bob.text import zone
from bob.workspace import roster
from tests.support.model_server import ToolCall, calling, in_turn, tools_of

MADRID = "Europe/Madrid"


def set_clock(*moment):
    clock.advance(datetime(*moment, tzinfo=UTC) - clock.now())


def local(moment, timezone=MADRID):
    return f"{moment.astimezone(zone(timezone)):%m-%d %H:%M}"


@pytest.fixture
async def sunday(empty_office):
    """10:00 in Madrid, on Sunday 7 March 2027."""
    set_clock(2027, 3, 7, 9)
    return empty_office


@pytest.mark.parametrize(
    ("wish", "expected"),
    [
        ("to call Acme tomorrow at 9", "03-28 09:00"),
        ("tomorrow at 9:30pm to call Acme", "03-28 21:30"),
        ("to call Acme at 3", "03-27 15:00"),
        ("to call Acme at 8am", "03-28 08:00"),
        ("to call Acme in 2 hours", "03-27 13:00"),
        ("to call Acme in 2 days", "03-29 09:00"),
        ("to call Acme on Friday afternoon", "04-02 15:00"),
        ("to call Acme tonight at 8", "03-27 20:00"),
        ("to call Acme on 5 April at 14:30", "04-05 14:30"),
        ("to call Acme on March 27 at 18:00", "03-27 18:00"),
        ("to call Acme 2027-04-05T06:00", "04-05 06:00"),
        ("to call Acme every Monday and Thursday at 10", "03-29 10:00"),
        ("to call Acme next Thursday, please", "04-01 09:00"),
        ("to call Acme every other Monday", None),
        ("to call Acme the day after tomorrow", None),
        ("to call Acme on 3/4 at 9", None),
        ("to call Acme at 9 Boston time", None),
        ("to call Acme tomorrow at 25", None),
        ("what we said about Acme today", None),
        # U20
        ("to call Acme this Saturday at 8pm", "03-27 20:00"),
        ("at 4pm to send the report every Friday", None),
        ("tomorrow to call Acme at 3pm", None),
        ("to call Acme at 3pm ET tomorrow", None),
        ("to call Acme tonight at 12", None),
        ("to call Acme tonight at 1", None),
        ("to call Acme on Saturday at 8pm", None),
        ("to call Acme next Sunday", None),
        ("to call Acme at 8", None),
        ("to call Acme today", None),
        ("to call Acme tomorrow morning at 3pm", None),
        ("tomorrow to call Acme at three", None),
        ("to call Acme after lunch tomorrow", None),
        ("to move the call with Acme to Friday", None),
        ("to call Acme before Friday", None),
        ("on 32 March to call Acme", None),
        ("on 29 Feb to call Acme", "02-29 09:00"),
        ("to call Acme on Tuesday or Friday", None),
        ("tomorrow to call Acme. And what is our margin?", None),
        # U21
        ("what we agreed on Monday", None),
        ("about what we agreed on Monday", None),
    ],
)
def test_times_are_read_whole_or_not_at_all(wish, expected):
    set_clock(2027, 3, 27, 10)
    found = reminder_intents.read(f"remind me {wish}", MADRID, clock.now())
    assert (found and (found[0], local(found[1].first_at))) == (expected and ("call Acme", expected))


@pytest.mark.parametrize(("when", "reason"), [("this morning", "has passed"), ("tomorrow at 2:30am", "clocks go")])
def test_a_time_that_will_not_come_is_refused_and_not_moved(when, reason):
    set_clock(2027, 3, 27, 10)
    with pytest.raises(InvalidInput, match=reason):
        times.read(when, MADRID)


def test_a_request_that_waited_is_read_from_when_it_was_said():
    set_clock(2027, 3, 9, 7)
    _, timing = reminder_intents.read("remind me to call tomorrow at 9", MADRID, datetime(2027, 3, 8, 20, tzinfo=UTC))
    assert local(timing.first_at) == "03-09 09:00"


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 9 * * *", "at 09:00 every day"),
        ("0 9 * * 1-5", "every weekday at 09:00"),
        ("0 9 * * mon,thu", "every Monday and Thursday at 09:00"),
        ("0 9 * * 1#1", "at 09:00 on the first Monday of every month"),
        ("0 9 5 3 *", "every year at 09:00 on March 5"),
    ],
)
def test_a_repeating_one_says_every(cron, expected):
    assert times.describe(cron, None, "UTC") == f"{expected} (UTC)"


async def test_without_a_model_a_request_gets_its_reminder_the_form_the_list_or_an_answer(sunday):  # U20, U21
    office, ana = sunday, sunday.ana
    await office.start(openai_base_url=None)
    await office.dm(ana, "remember that we agreed on net 45 on Monday")
    assert "net 45" in (await office.dm(ana, "can you remind me what we agreed on Monday?")).visible_text
    for said, confirmed in {
        "pls remind me to check in tomorrow at 9": "Monday 8 March 2027 at 09:00",
        "set a reminder for this Sunday at 8pm to pack": "Sunday 7 March 2027 at 20:00",
        "remember to send the report every Friday at 4pm": "every Friday at 16:00",
    }.items():
        assert confirmed in (await office.dm(ana, said)).visible_text
    for said in ("remind me on Mondays at 10 to plan", "set a reminder for lunch", "erinnere mich morgen an Acme"):
        assert (await office.dm(ana, said)).buttons == ["Pick a time"]
    assert [one.text for one in await office.rows(Schedule)] == ["check in", "pack", "send the report"]

    for said in ("what reminders do I have?", "cancel the packing reminder"):
        assert await office.ask(ana, office.general, said) is None
        listed = office.whisper(ana, office.general)
        assert "check in" in listed.visible_text and "every Friday" in listed.visible_text
    await office.click(ana, listed, "Pause or delete")
    await office.click(ana, office.whisper(ana, office.general), "Delete", near="pack")
    assert [one.text for one in await office.rows(Schedule)] == ["check in", "send the report"]


async def test_the_form_has_the_askers_words_and_keeps_them_when_the_time_is_refused(sunday):
    office, ana = sunday, sunday.ana
    await office.start(openai_base_url=None)
    offer = await office.ask(ana, office.project, "remind me to call Acme in half an hour")
    await office.click(office.gus, offer, "Pick a time")
    assert "only for full members" in office.whisper(office.gus, office.project).visible_text
    await office.click(office.raj, offer, "Pick a time")
    assert "text" in (await office.submit(office.raj))["errors"]

    await office.click(ana, offer, "Pick a time")
    assert "has passed" in (await office.submit(ana, {"date": "2027-03-07", "time": "09:30"}))["errors"]["date"]
    assert (
        "Not every month" in (await office.submit(ana, {"date": "2027-03-31", "repeat": "monthly"}))["errors"]["date"]
    )
    await office.submit(ana, {"date": "2027-03-16", "repeat": "Every week"})
    confirmation = office.whisper(ana, office.project)
    assert "every Tuesday at 09:30 (Europe/Madrid), starting on Tuesday 16 March 2027" in confirmation.visible_text
    await office.later(days=8)
    assert not office.replies(office.slack.dm(ana))
    await office.later(days=1)
    assert office.replies(office.slack.dm(ana))[-1].visible_text == "Reminder:\ncall Acme in half an hour"
    await office.click(ana, confirmation, "Cancel it")
    assert not await office.rows(Schedule)


async def use(office, channel, name, **arguments):
    """Returns what the model was told."""
    office.model.answer = calling(ToolCall(name, arguments))
    await office.ask(office.ana, channel, "remind me tomorrow to call Acme at 3pm")
    return office.model.requests[-1].tool_results[-1]


async def test_the_model_sets_the_exact_time_without_approval_or_is_told_why_not(sunday):  # U20
    office = sunday
    await office.start()
    dm = office.slack.dm(office.ana)
    for arguments, reason in [
        ({"at": "2027-03-12T16:00", "repeat": "other"}, "can't repeat"),
        ({"at": "2027-03-12T16:00", "repeat": "weekly", "every": 2}, "every: Extra"),
        ({"at": "2027-03-12T16:00", "repeat": "daily", "timezone": "Asia/Tokyo"}, "own time zone"),
        ({"at": "2027-03-12T16:00", "timezone": "Boston"}, "no such time zone"),
        ({"at": "2027-03-12"}, "Write `at`"),
        ({"at": "2027-03-06T16:00"}, "has passed"),
        ({"at": "9999-12-31T23:59", "repeat": "yearly"}, "five years"),
        ({"in_minutes": 5, "text": "the wifi password is hunter2!x"}, "password"),
        ({}, "Give `at`"),
    ]:
        told = await use(office, dm, "set_reminder", **{"text": "call Acme"} | arguments)
        assert told.startswith("Error") and reason in told
    assert not await office.rows(Schedule)

    for arguments, confirmed in [
        ({"at": "2027-03-08T15:00", "timezone": "America/New_York"}, "on Monday 8 March 2027 at 21:00"),
        ({"at": "2027-03-08T15:00", "timezone": "America/New_York"}, "on Monday 8 March 2027 at 21:00"),
        ({"in_minutes": 30}, "on Sunday 7 March 2027 at 10:30"),
        (
            {"at": "2027-03-08T03:00", "repeat": "weekly", "weekdays": ["mon", "fri"]},
            "every Monday and Friday at 03:00",
        ),
    ]:
        await use(office, dm, "set_reminder", text="call Acme", **arguments)
        confirmation = office.replies(dm)[-2]
        assert confirmed in confirmation.visible_text and confirmation.buttons == ["Cancel it"]
    assert len(await office.rows(Schedule)) == 3
    await office.ask(office.ana, office.project, "remind me soonish to call")
    assert not any("reminder" in name for name in tools_of(office.model.requests[-1]))


@pytest.mark.both_databases
async def test_the_model_only_stops_a_reminder_and_never_sees_its_text(sunday):
    office, ana = sunday, sunday.ana
    await office.start()
    dm = office.slack.dm(ana)
    await office.dm(office.raj, "remind me to ring the Wombat clinic tomorrow at 9")
    await office.dm(ana, "remind me to ring the Quokka clinic tomorrow at 9")
    await office.dm(ana, "remind me to pay the Quokka invoice tomorrow at 9")
    rajs, clinic, invoice = await office.rows(Schedule)

    assert not any(map(str.isdigit, await use(office, office.general, "list_reminders")))
    assert "Quokka invoice" in office.whisper(ana, office.general).visible_text
    assert f"id {invoice.id}: a reminder on Monday 8 March" in await use(office, dm, "list_reminders")
    for unclear in ({}, {"id": rajs.id}, {"about": "the"}, {"about": "dentist"}):
        assert "Nothing was stopped" in await use(office, office.general, "cancel_reminder", **unclear)
    assert "It is stopped" in await use(office, office.general, "cancel_reminder", about="clinics")
    stopped = office.whisper(ana, office.general)
    assert "Quokka clinic" in stopped.visible_text and stopped.buttons == ["Undo", "Delete"]
    await use(office, dm, "cancel_reminder", latest=True)
    assert [one.paused for one in await office.rows(Schedule)] == [None, "by_hand", "by_hand"]

    await office.click(ana, stopped, "Undo")
    count = len(office.replies(dm))
    await office.later(days=1)
    assert [one.visible_text for one in office.replies(dm)[count:]] == [f"Reminder:\n{clinic.text}"]
    assert not any("Quokka" in request.text for request in office.model.requests)
    assert not any("Quokka" in message.visible_text for message in office.replies(office.general))
    await office.click(ana, office.replies(dm)[count - 2], "Delete")
    assert await office.places_holding("Quokka") == []


@pytest.mark.both_databases
async def test_a_repeating_reminder_follows_its_owner_to_another_time_zone(sunday):  # U22
    office, ana = sunday, sunday.ana
    await office.start(openai_base_url=None)
    await office.dm(ana, "remind me to stretch every day at 08:00")
    await office.dm(ana, "remind me to board on Friday at 9")
    await office.slack.set_timezone(ana, "Asia/Tokyo")
    await office.settle()
    daily, once = await office.rows(Schedule)
    assert (local(daily.next_at, "Asia/Tokyo"), local(once.next_at)) == ("03-08 08:00", "03-12 09:00")

    counts = []
    for hours in (13.9, 0.2, 23):
        await office.later(hours=hours)
        counts.append(sum(one.visible_text == "Reminder:\nstretch" for one in office.replies(office.slack.dm(ana))))
    assert counts == [0, 1, 1]


def test_a_weekly_reminder_whose_hour_has_passed_in_the_new_time_zone_is_not_skipped():
    set_clock(2027, 3, 8, 6)
    due = datetime(2027, 3, 8, 8, tzinfo=UTC)
    assert times.in_new_zone("0 9 * * mon", due, MADRID, "Asia/Tokyo") == due


@pytest.mark.both_databases
async def test_only_a_newer_profile_of_a_known_person_makes_work(db):
    earlier = clock.now()
    async with db.write() as session:
        await roster.store_profiles(session, [Profile("U1", "Ana"), Profile("U2", "Raj")], clock.now())
        await roster.store_profiles(session, [Profile("U1", "Stale", MADRID)], earlier)
        changed = [Profile("U1", "Ana", MADRID), Profile("U2", "Raj Patel"), Profile("U3", "Mei")]
        await roster.store_profiles(session, changed, clock.now())
        await roster.store_profiles(session, changed, clock.now())
        work = (await session.exec(Work.__table__.select())).all()
    assert sorted((one.kind, one.ids["person"]) for one in work) == [("moved", "U1"), ("renamed", "U2")]


async def test_a_follow_up_moves_a_reminder_whose_text_the_model_never_sees(sunday):
    office, ana = sunday, sunday.ana
    await office.start()
    await office.dm(ana, "remind me every friday 1pm to feed the axolotl")
    [reminder] = await office.rows(Schedule)
    moving = ToolCall("set_reminder", {"moves": reminder.id, "at": "2027-03-12 12:00", "repeat": "weekly"})
    office.model.answer = calling(moving)
    assert "no reminder of their own" in (await office.dm(office.raj, "make that 12")).visible_text

    office.model.answer = in_turn(moving, "[done]")
    said = (await office.dm(ana, "actually make that 12")).visible_text
    assert "every Friday at 13:00" in office.last_prompt and f"reminder {reminder.id}." in office.last_prompt
    assert "axolotl" not in office.last_prompt
    assert "every Friday at 12:00" in said and "axolotl" in said and "it was every Friday at 13:00" in said
    before = len(office.replies(office.slack.dm(ana)))
    for hours in (5 * 24 + 2.5, 1):
        await office.later(hours=hours)
        assert len(office.replies(office.slack.dm(ana))) == before + 1

    office.model.answer = in_turn(ToolCall("set_reminder", {"moves": 0, "at": "2027-03-15 16:00"}), "[done]")
    assert await office.ask(ana, office.general, "just once, monday at 4") is None
    assert [(one.cron, local(one.next_at)) for one in await office.rows(Schedule)] == [("", "03-15 16:00")]
