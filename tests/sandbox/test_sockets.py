import aiohttp
import pytest


@pytest.fixture
async def dial(slack, client):
    """Opens a bare socket that acks nothing by itself."""
    async with aiohttp.ClientSession() as session:

        async def dial():
            socket = await session.ws_connect((await client.apps_connections_open(app_token=slack.app_token))["url"])
            return socket, await socket.receive_json(timeout=5)

        yield dial


async def test_unacked_event_is_retried_at_once(slack, dial, ana, general):
    socket, hello = await dial()
    assert (hello["type"], hello["num_connections"]) == ("hello", 1)
    slack.sockets.ack_seconds = 0.01
    await slack.say(ana, general, "hi", wait=False)
    first, second = [await socket.receive_json(timeout=5) for _ in range(2)]
    assert [(one["retry_attempt"], one["retry_reason"]) for one in (first, second)] == [(0, ""), (1, "timeout")]
    assert first["payload"] == second["payload"]
    await socket.send_str("not JSON")
    await socket.send_json({"envelope_id": second["envelope_id"]})
    await slack.until(lambda: not slack.unacked)


async def test_events_wait_for_the_next_connection_and_commands_do_not(slack, connect, ana, general):
    await slack.say(ana, general, "lost")
    slack.lose_events()
    await slack.say(ana, general, "kept")
    assert await slack.command(ana, general, "/bob help") is None
    app = await connect()
    await slack.until(lambda: len(slack.unacked) == 2)
    assert [body["event"]["text"] for body in app.seen] == ["kept"]


async def test_event_in_flight_survives_a_dropped_socket(slack, dial, ana, general):
    await dial()
    await slack.say(ana, general, "hi", wait=False)
    await slack.drop_socket()
    socket, _ = await dial()
    assert (await socket.receive_json(timeout=5))["retry_attempt"] == 1


async def test_redelivery_repeats_the_payload(slack, app, client, ana, general):
    message = await slack.say(ana, general, "@Bob hi", retry_attempt=1)
    await slack.redeliver(message, retry_attempt=2)
    await client.chat_postMessage(channel=general.id, text="an echo is not the last envelope")
    await slack.redeliver()
    assert [one.retry_attempt for one in slack.envelopes] == [1, 1, 2, 2, 0, 1]
    ids = [one.payload["event_id"] for one in slack.envelopes]
    assert (ids[2:4], ids[5]) == (ids[:2], ids[1])


async def test_bolt_reconnects_when_told_to(slack, app, ana, general):
    await slack.disconnect("too_many_websockets")
    await slack.say(ana, general, "hi")
    await slack.until(lambda: not slack.unacked)
    assert (slack.sockets.connections_made, len(app.seen)) == (2, 1)


async def test_each_payload_goes_to_one_connection(slack, connect, ana, general):
    apps = [await connect(), await connect()]
    for _ in range(4):
        await slack.say(ana, general, "hi")
    assert [len(app.seen) for app in apps] == [2, 2]


async def test_eleventh_connection_is_turned_away(dial):
    opened = [await dial() for _ in range(11)]
    assert [frame.get("reason") for _, frame in opened] == [None] * 10 + ["too_many_websockets"]


async def test_socket_needs_a_ticket(slack):
    async with aiohttp.ClientSession() as session:
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await session.ws_connect(f"{slack.url}/link?ticket=guess")
