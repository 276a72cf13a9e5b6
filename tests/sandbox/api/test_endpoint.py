import asyncio

import aiohttp
import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from bob.sandbox import Sandbox, SandboxError


async def test_tokens_are_checked(slack, client):
    for token, error in [("xoxb-wrong", "invalid_auth"), (slack.app_token, "not_allowed_token_type")]:
        with pytest.raises(SlackApiError, match=error):
            await client.auth_test(token=token)
    with pytest.raises(SlackApiError, match="not_allowed_token_type"):
        await client.apps_connections_open(app_token=slack.bot_token)


async def test_scopes_come_from_the_manifest(slack, client, ana, general):
    slack.scopes -= {"users:read", "groups:history"}
    await client.conversations_history(channel=general.id)
    with pytest.raises(SlackApiError, match="missing_scope"):
        await client.conversations_history(channel=slack.add_channel("hush", [ana], "private").id)
    with pytest.raises(SlackApiError, match="missing_scope"):
        await client.users_info(user=ana.id)
    assert [call.detail for call in slack.rejected] == ["groups:history", "users:read"]


@pytest.mark.parametrize(
    ("method", "arguments", "error"),
    [
        ("chat.update", {"ts": "1.1", "text": "x", "unfurl_links": False}, "unknown argument: unfurl_links"),
        ("chat.update", {"text": "x"}, "missing required field: ts"),
        ("chat.postMessage", {}, "no_text"),
        ("chat.postMessage", {"text": "x", "markdown_text": "x"}, "markdown_text_conflict"),
        ("chat.postMessage", {"text": "x", "thread_ts": 1.5}, "must be a string"),
        ("chat.postMessage", {"text": "x", "metadata": {"a": 1}}, "invalid_metadata_format"),
        ("chat.postMessage", {"text": ["x"]}, "single value"),
        ("chat.postMessage", {"blocks": "[oops"}, "not JSON"),
        ("chat.postMessage", {"blocks": [1]}, "wrong type"),
        ("conversations.history", {"oldest": "soon"}, "timestamps"),
        ("conversations.history", {"cursor": "?"}, "invalid_cursor"),
        ("chat.shout", {}, "unknown_method"),
    ],
)
async def test_bad_arguments_are_rejected(slack, client, general, method, arguments, error):
    with pytest.raises(SlackApiError, match=error):
        await client.api_call(method, json={"channel": general.id, **arguments})
    assert [call.method for call in slack.rejected] == [method]
    assert slack.messages(general) == []


async def test_injected_errors_come_in_turn_and_are_not_rejections(slack, client, general):
    slack.fail("chat.postMessage", "invalid_blocks", times=2, after=1)
    for _ in range(4):
        await asyncio.gather(client.chat_postMessage(channel=general.id, text="x"), return_exceptions=True)
    assert [call.error for call in slack.calls] == [None, "invalid_blocks", "invalid_blocks", None]
    assert (len(slack.messages(general)), slack.rejected) == (2, [])
    with pytest.raises(SandboxError, match="no method"):
        slack.fail("chat.postmessage", 500)


@pytest.mark.parametrize(("status", "retry_after"), [(429, "7"), (500, None)])
async def test_http_failures(slack, client, status, retry_after):
    slack.fail("auth.test", status, retry_after=7)
    with pytest.raises(SlackApiError) as caught:
        await client.auth_test()
    assert (caught.value.response.status_code, caught.value.response.headers.get("Retry-After")) == (
        status,
        retry_after,
    )


@pytest.mark.parametrize("applied", [False, True])
async def test_dropped_call_may_have_taken_effect(slack, client, general, applied):
    slack.fail("chat.postMessage", "drop", applied=applied)
    with pytest.raises(aiohttp.ClientConnectionError):
        await client.chat_postMessage(channel=general.id, text="x")
    assert len(slack.messages(general)) == applied


@pytest.mark.parametrize("applied", [False, True])
async def test_held_call_waits_for_release(slack, client, general, applied):
    with slack.hold("chat.postMessage", applied=applied) as hold:
        posting = asyncio.create_task(client.chat_postMessage(channel=general.id, text="x"))
        assert (await hold.reached()).arguments["text"] == "x"
        assert (len(slack.messages(general)), posting.done()) == (applied, False)
    await posting
    assert len(slack.messages(general)) == 1


async def test_discarded_call_never_happens(slack, client, general):
    hold = slack.hold("chat.postMessage")
    posting = asyncio.create_task(client.chat_postMessage(channel=general.id, text="x"))
    await hold.reached()
    hold.discard()
    with pytest.raises(aiohttp.ClientConnectionError):
        await posting
    assert slack.messages(general) == []


async def test_rate_tiers(manifest):
    async with Sandbox(manifest, rate_limits=True) as slack:
        client = AsyncWebClient(slack.bot_token, base_url=slack.api_url)
        for _ in range(20):
            await client.users_list()
        with pytest.raises(SlackApiError, match="ratelimited") as caught:
            await client.users_list()
        assert 1 <= int(caught.value.response.headers["Retry-After"]) <= 60
        assert (await client.conversations_list())["ok"]
