from datetime import timedelta

import pytest
from slack_sdk.errors import SlackApiError


def section(kind, text, **extra):
    return {"type": "section", "text": {"type": kind, "text": text, **extra}}


@pytest.fixture
async def stream(slack, client, ana, general):
    question = await slack.say(ana, general, "@Bob hi")
    recipient = {"recipient_user_id": ana.id, "recipient_team_id": slack.team_id}
    stream = await client.chat_stream(channel=general.id, thread_ts=question.ts, buffer_size=1, **recipient)
    await stream.append(markdown_text="<!chan")
    return stream


@pytest.mark.parametrize(
    ("content", "read", "pings"),
    [
        ({"text": "&lt;!channel&gt; R&amp;D @here"}, "<!channel> R&D @here", []),
        ({"text": "<!here> <@U00000001>"}, "@here @Ana Ruiz", ["U00000001", "here"]),
        ({"text": "<!channel>", "blocks": [section("plain_text", "calm")]}, "calm", ["channel"]),
        ({"text": "x", "blocks": [section("plain_text", "<!channel> &amp;")]}, "<!channel> &amp;", []),
        ({"text": "x", "blocks": [section("mrkdwn", "@channel")]}, "@channel", ["channel"]),
        ({"text": "x", "blocks": [section("mrkdwn", "@channel", verbatim=True)]}, "@channel", []),
        ({"markdown_text": "<!everyone>"}, "@everyone", ["everyone"]),
    ],
)
async def test_what_is_read_and_who_is_pinged(slack, client, general, content, read, pings):
    await client.chat_postMessage(channel=general.id, **content)
    assert [(one.visible_text, one.pings) for one in slack.messages(general)] == [(read, pings)]


async def test_links_unfurl_unless_both_flags_are_off(slack, client, general):
    for flags in [{}, {"unfurl_links": False}, {"unfurl_links": False, "unfurl_media": False}]:
        await client.chat_postMessage(channel=general.id, markdown_text="[a](https://example.com/a)", **flags)
    await client.chat_postMessage(channel=general.id, text="no link")
    assert [one.unfurls for one in slack.messages(general)] == [True, True, False, False]


async def test_update_has_limits(slack, client, ana, general):
    theirs = await slack.say(ana, general, "mine")
    with pytest.raises(SlackApiError, match="cant_update_message"):
        await client.chat_update(channel=general.id, ts=theirs.ts, text="x")
    posted = await client.chat_postMessage(channel=general.id, text="x")
    with pytest.raises(SlackApiError, match="msg_too_long"):
        await client.chat_update(channel=general.id, ts=posted["ts"], text="x" * 4001)


async def test_ephemeral_needs_the_person_in_the_channel(slack, client, general):
    with pytest.raises(SlackApiError, match="user_not_in_channel"):
        await client.chat_postEphemeral(channel=general.id, user=slack.add_person("Gus").id, text="x")


async def test_stream_joins_its_chunks_and_ends_with_blocks(slack, stream, general):
    message = slack.messages(general)[-1]
    assert (message.streaming, message.pings) == (True, [])
    await stream.append(markdown_text="nel>")
    await stream.stop(blocks=[section("plain_text", "receipt")])
    assert (message.streaming, message.visible_text, message.pings) == (False, "@channel\nreceipt", ["channel"])


async def test_stream_in_a_channel_needs_a_recipient(slack, client, ana, general):
    with pytest.raises(SlackApiError, match="missing_recipient"):
        await client.chat_startStream(channel=general.id, thread_ts=(await slack.say(ana, general, "hi")).ts)


async def test_stream_expires(stream, clock):
    clock.now += timedelta(minutes=6)
    with pytest.raises(SlackApiError, match="message_not_in_streaming_state"):
        await stream.append(markdown_text="more")


async def test_failed_stream_can_be_updated(slack, client, stream, general):
    with pytest.raises(SlackApiError, match="streaming_state_conflict"):
        await client.chat_update(channel=general.id, ts=stream.ts, text="whole")
    slack.fail("chat.appendStream", "message_not_in_streaming_state")
    with pytest.raises(SlackApiError):
        await stream.append(markdown_text="more")
    await client.chat_update(channel=general.id, ts=stream.ts, text="whole")
    assert slack.messages(general)[-1].visible_text == "whole"


async def test_person_stops_a_stream(slack, stream, ana, general):
    await slack.stop_agent_session(ana, slack.messages(general)[0])
    with pytest.raises(SlackApiError, match="stopped_by_user"):
        await stream.append(markdown_text="more")


async def test_reactions(slack, client, ana, general):
    message = await slack.say(ana, general, "thanks")
    target = {"channel": general.id, "timestamp": message.ts, "name": "eyes"}
    await client.reactions_add(**target)
    with pytest.raises(SlackApiError, match="already_reacted"):
        await client.reactions_add(**target)
    assert message.reactions == ["eyes"]
    await client.reactions_remove(**target)
    assert message.reactions == []


@pytest.mark.filterwarnings("ignore:assistant.threads.setStatus is deprecated")
async def test_thread_status_ends_with_the_reply(slack, client, ana, general):
    ts = (await slack.say(ana, general, "hi")).ts
    await client.assistant_threads_setStatus(channel_id=general.id, thread_ts=ts, status="is thinking")
    assert general.statuses == {ts: "is thinking"}
    await client.chat_postMessage(channel=general.id, thread_ts=ts, text="x")
    assert general.statuses == {}


async def test_sessions_are_for_declared_agents(slack, client, general):
    with pytest.raises(SlackApiError, match="not_authorized"):
        await client.agents_sessions_setStatus(channel_id=general.id, status="processing")
    slack.features["agent_view"] = {"agent_description": "Helps"}
    await client.agents_sessions_setStatus(channel_id=general.id, status="processing")
    assert general.statuses == {"": "processing"}
