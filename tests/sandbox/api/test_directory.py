from datetime import timedelta

import pytest
from slack_sdk.errors import SlackApiError


def texts(answer):
    return [message["text"] for message in answer["messages"]]


async def test_users_are_paged_and_externals_are_not_listed(slack, client, ana, raj):
    eve = slack.add_person("Eve", "external")
    pages = [[user["id"] for user in page["members"]] async for page in await client.users_list(limit=3)]
    assert pages == [[slack.bot_user_id, "USLACKBOT", ana.id], [raj.id]]
    assert (await client.users_info(user=eve.id))["user"]["team_id"] != slack.team_id
    user = (await client.users_info(user=ana.id))["user"]
    assert (user["is_admin"], user["tz_offset"]) == (True, -8 * 3600)


async def test_the_bot_sees_only_what_it_is_in(slack, client, ana, general):
    public = slack.add_channel("random", [ana], bot=False)
    private = slack.add_channel("hush", [ana], "private", bot=False)
    listed = await client.conversations_list(types="public_channel,private_channel")
    assert [(one["name"], one["is_member"]) for one in listed["channels"]] == [("general", True), ("random", False)]
    assert [one["name"] for one in (await client.users_conversations())["channels"]] == ["general"]
    for channel, error in [(public, "not_in_channel"), (private, "channel_not_found")]:
        with pytest.raises(SlackApiError, match=error):
            await client.conversations_history(channel=channel.id)
        with pytest.raises(SlackApiError, match=error):
            await client.chat_postMessage(channel=channel.id, text="x")
    assert slack.rejected == []


async def test_history_and_replies(slack, client, ana, general):
    first = await slack.say(ana, general, "first")
    reply = await slack.say(ana, general, "reply", first)
    await slack.say(ana, general, "later", reply.ts)
    await slack.say(ana, general, "second")
    await client.chat_postEphemeral(channel=general.id, user=ana.id, text="unseen", thread_ts=first.ts)
    where = {"channel": general.id}
    assert texts(await client.conversations_history(**where)) == ["second", "first"]
    assert texts(await client.conversations_history(**where, latest=first.ts, inclusive=True)) == ["first"]
    assert texts(await client.conversations_replies(**where, ts=first.ts)) == ["first", "reply", "later"]
    assert texts(await client.conversations_replies(**where, ts=first.ts, oldest=reply.ts)) == ["first", "later"]
    assert texts(await client.conversations_replies(**where, ts=reply.ts)) == ["reply"]


async def test_metadata_comes_back_only_on_request(client, general):
    await client.chat_postMessage(channel=general.id, text="x", metadata={"event_type": "a", "event_payload": {"b": 1}})
    for wanted, payload in [(False, None), (True, {"b": 1})]:
        answer = await client.conversations_history(channel=general.id, include_all_metadata=wanted)
        assert answer["messages"][0]["metadata"].get("event_payload") == payload


async def test_open_gives_the_dm(slack, client, ana):
    assert (await client.conversations_open(users=ana.id))["channel"]["id"] == slack.dm(ana).id == "D00000001"


async def test_do_not_disturb(slack, client, clock, ana):
    assert not (await client.dnd_info(user=ana.id))["dnd_enabled"]
    await slack.set_dnd(ana, clock.now + timedelta(hours=1))
    assert (await client.dnd_info(user=ana.id))["next_dnd_end_ts"] == clock.now.timestamp() + 3600
