import pytest

from bob.sandbox import SandboxError


def events(app):
    return [body["event"] for body in app.seen]


def kinds(slack):
    sent = [envelope.payload["event"] for envelope in slack.envelopes]
    return [event.get("subtype", event["type"]) for event in sent]


@pytest.mark.parametrize(
    ("order", "expected"),
    [("message_first", ["message", "app_mention"]), ("mention_first", ["app_mention", "message"])],
)
async def test_mention_gives_two_events_with_one_ts(slack, app, ana, general, order, expected):
    message = await slack.say(ana, general, "@Bob hello", order=order)
    assert kinds(slack) == expected
    assert [event["ts"] for event in events(app)] == [message.ts] * 2
    assert len({body["event_id"] for body in app.seen}) == 2
    assert slack.unacked == []


async def test_dm_gives_no_app_mention(slack, app, ana):
    await slack.say(ana, slack.dm(ana), "@Bob hello")
    assert [(event["type"], event["channel_type"]) for event in events(app)] == [("message", "im")]


async def test_group_dm_has_a_channel_id(slack, app, ana, raj):
    await slack.say(ana, slack.add_channel("trio", [ana, raj], "group"), "hi")
    assert [(event["channel"], event["channel_type"]) for event in events(app)] == [("C00000001", "mpim")]


async def test_no_event_without_membership_or_subscription(slack, ana, raj, general):
    await slack.say(ana, slack.add_channel("elsewhere", [ana], bot=False), "@Bob hello")
    await slack.say(ana, slack.dm(ana, raj), "psst")
    slack.subscriptions.remove("message.channels")
    await slack.say(ana, general, "@Bob hello")
    assert kinds(slack) == ["app_mention"]


async def test_typed_text_is_escaped_and_tokenised(slack, ana, raj, general):
    typed = "@Raj Patel: R&D <!channel> #general, :tada: @Bobby `@Bob` https://a.example/?a=1&b=2."
    message = await slack.say(ana, general, typed)
    assert message.text == (
        f"<@{raj.id}>: R&amp;D &lt;!channel&gt; <#{general.id}|general>, "
        ":tada: @Bobby `@Bob` <https://a.example/?a=1&amp;b=2>."
    )
    assert message.visible_text == typed.replace("`", "")
    assert message.pings == [raj.id]


async def test_quotes_and_code_have_structure(slack, ana, general):
    message = await slack.say(ana, general, "She said:\n> net 30\n```a < b```\nunclosed ``` fence")
    assert [(part["type"], part["elements"][0]["text"]) for part in message.blocks[0]["elements"]] == [
        ("rich_text_section", "She said:"),
        ("rich_text_quote", "net 30"),
        ("rich_text_preformatted", "a < b"),
        ("rich_text_section", "unclosed ``` fence"),
    ]


async def test_ts_follows_the_clock_and_always_grows(slack, clock, ana, general):
    first, second = [await slack.say(ana, general, "hi") for _ in range(2)]
    assert float(first.ts) == clock.now.timestamp()
    assert first.ts < second.ts


async def test_user_token_posts_and_other_bots(slack, app, ana, general):
    await slack.say(ana, general, "hi", bot_id="B9")
    await slack.bot_says(general, "deployed")
    await slack.bot_says(general, "deployed", legacy=True)
    by_token, modern, legacy = events(app)
    assert (by_token["user"], "client_msg_id" in by_token) == (ana.id, False)
    assert (modern["bot_id"], "subtype" in modern) == ("B00000002", False)
    assert (legacy["subtype"], "user" in legacy) == ("bot_message", False)


async def test_edit_and_unfurl_are_changes(slack, app, ana, general):
    message = await slack.say(ana, general, "old")
    await slack.edit(message, "new")
    await slack.unfurl(message)
    _, edit, unfurl = events(app)
    assert (edit["previous_message"]["text"], edit["message"]["text"]) == ("old", "new")
    assert edit["ts"] != edit["message"]["ts"] == message.ts
    assert (unfurl["subtype"], len(unfurl["message"]["attachments"])) == ("message_changed", 1)


async def test_deleting_a_threads_parent_leaves_a_tombstone(slack, app, ana, general):
    parent = await slack.say(ana, general, "secret")
    reply = await slack.say(ana, general, "reply", parent)
    await slack.delete(parent, empty_previous=True)
    await slack.delete(reply)
    changed, deleted = events(app)[2:]
    assert (changed["message"]["subtype"], changed["previous_message"]) == ("tombstone", [])
    assert (deleted["subtype"], deleted["deleted_ts"]) == ("message_deleted", reply.ts)
    assert [one.visible_text for one in slack.messages(general)] == ["This message was deleted."]


async def test_the_bots_own_posts_come_back(slack, client, general):
    posted = await client.chat_postMessage(channel=general.id, text="one")
    await client.chat_update(channel=general.id, ts=posted["ts"], text="two")
    await client.chat_delete(channel=general.id, ts=posted["ts"])
    assert kinds(slack) == ["message", "message_changed", "message_deleted"]


async def test_only_members_speak_and_not_endlessly(slack, ana, general):
    with pytest.raises(SandboxError, match="not in #general"):
        await slack.say(slack.add_person("Gus", "guest"), general, "hi")
    with pytest.raises(SandboxError, match="40,000"):
        await slack.say(ana, general, "x" * 40_001)


async def test_an_external_makes_a_channel_shared_until_they_leave(slack, app, client, general):
    eve = slack.add_person("Eve", "external")
    await slack.join(eve, general)
    await slack.say(eve, general, "hello")
    assert app.seen[-1]["team_id"] != app.seen[-1]["authorizations"][0]["team_id"]
    assert (await client.conversations_info(channel=general.id))["channel"]["is_ext_shared"]
    await slack.leave(eve, general)
    assert " ".join(kinds(slack)) == (
        "channel_shared channel_join member_joined_channel message member_left_channel channel_unshared"
    )


async def test_silent_changes_show_only_in_the_api(slack, client, ana, raj, general):
    await slack.leave(raj, general, silently=True)
    await slack.set_role(ana, "guest", silently=True)
    assert slack.envelopes == []
    assert (await client.conversations_members(channel=general.id))["members"] == [ana.id, slack.bot_user_id]
    assert (await client.users_info(user=ana.id))["user"]["is_restricted"]


async def test_a_channels_life(slack, client, raj, general):
    await slack.rename(general, "all")
    await slack.make_private(general)
    await slack.change_channel_id(general, "C0NEW")
    await slack.deactivate(raj)
    info = (await client.conversations_info(channel="C0NEW", include_num_members=True))["channel"]
    assert (info["name"], info["is_private"], info["num_members"]) == ("all", True, 2)
    await slack.leave(slack.bot, general)
    assert (
        " ".join(kinds(slack)) == "channel_rename channel_convert_to_private channel_id_changed user_change group_left"
    )


async def test_until_says_what_happened_when_it_times_out(slack, client):
    await client.auth_test()
    with pytest.raises(TimeoutError, match=r"auth\.test ok"):
        await slack.until(lambda: False, timeout=0.01)
