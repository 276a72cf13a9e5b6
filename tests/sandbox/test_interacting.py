import asyncio
from datetime import timedelta

import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.webhook.async_client import AsyncWebhookClient

from bob.sandbox import SandboxError


def plain(text):
    return {"type": "plain_text", "text": text}


def option(text):
    return {"text": plain(text), "value": text.lower()}


def row(text, accessory):
    return {"type": "section", "text": plain(text), "accessory": accessory}


def button(text, value="v"):
    return {"type": "button", "text": plain(text), "action_id": "act", "value": value}


def form(title="Edit", **extra):
    text = {"type": "plain_text_input", "action_id": "text", "initial_value": "old", "max_length": 10}
    scope = {"type": "static_select", "action_id": "pick", "options": [option("Mine"), option("All")]}
    blocks = [
        {"type": "input", "block_id": "note", "label": plain("Note"), "element": text},
        {"type": "input", "block_id": "scope", "label": plain("Scope"), "element": scope, "optional": True},
    ]
    return {
        "type": "modal",
        "callback_id": "form",
        "title": plain(title),
        "submit": plain("Save"),
        "blocks": blocks,
    } | extra


@pytest.fixture
def answers(app):
    """What the app's next acks carry."""
    queued = []

    async def acknowledge(ack):
        await ack(**(queued.pop(0) if queued else {}))

    for listen in (app.command("/bob"), app.action("act"), app.view("form"), app.view_closed("form")):
        listen(acknowledge)
    app.shortcut("remember_this")(acknowledge)
    return queued


@pytest.fixture
def post(slack, client, general):
    async def post(*blocks):
        await client.chat_postMessage(channel=general.id, text="fallback", blocks=list(blocks))
        return slack.messages(general)[-1]

    return post


@pytest.fixture
def trigger(slack, answers, ana, general):
    async def trigger():
        await slack.command(ana, general, "/bob")
        return slack.last_envelope.payload["trigger_id"]

    return trigger


def action(slack):
    return slack.last_envelope.payload["actions"][0]


async def test_command_ack_is_shown_only_to_the_person(slack, app, answers, ana, raj, general):
    answers.append({"text": "Hello"})
    await slack.command(ana, general, "/bob ask @Raj Patel about R&D in #general")
    assert app.seen[-1]["text"] == f"ask <@{raj.id}|Raj Patel> about R&amp;D in <#{general.id}|general>"
    assert [(one.visible_text, one.ephemeral_to) for one in slack.messages(general, ana)] == [("Hello", ana)]
    assert slack.messages(general, raj) == []


async def test_externals_and_unknown_commands_are_refused(slack, ana):
    eve = slack.add_person("Eve", "external")
    shared = slack.add_channel("acme", [ana, eve])
    with pytest.raises(SandboxError, match="another organisation"):
        await slack.command(eve, shared, "/bob help")
    with pytest.raises(SandboxError, match="not a command"):
        await slack.command(ana, shared, "/rob")


async def test_command_in_two_peoples_dm_can_only_be_answered_by_url(slack, answers, client, ana, raj):
    theirs = slack.dm(ana, raj)
    await slack.command(ana, theirs, "/bob")
    payload = slack.last_envelope.payload
    assert payload["channel_name"] == "directmessage"
    with pytest.raises(SlackApiError, match="channel_not_found"):
        await client.chat_postMessage(channel=theirs.id, text="Hi")
    await AsyncWebhookClient(payload["response_url"]).send(text="Hi")
    assert [one.text for one in slack.messages(slack.dm(raj, ana), ana)] == ["Hi"]


async def test_response_url_lasts_five_uses_and_thirty_minutes(slack, trigger, clock):
    await trigger()
    url = AsyncWebhookClient(slack.last_envelope.payload["response_url"])
    assert [(await url.send(text="Hi")).status_code for _ in range(6)] == [200] * 5 + [404]
    await trigger()
    clock.now += timedelta(minutes=31)
    await AsyncWebhookClient(slack.last_envelope.payload["response_url"]).send(text="Late")
    assert [call.error for call in slack.calls[-2:]] == ["used_url", "expired_url"]


async def test_ephemeral_is_clicked_replaced_and_deleted_by_its_viewer_only(slack, answers, client, ana, raj, general):
    await client.chat_postEphemeral(channel=general.id, user=ana.id, text="x", blocks=[row("Note", button("Go"))])
    [message] = slack.messages(general, ana)
    with pytest.raises(SandboxError, match="cannot see"):
        await slack.click(raj, message, "Go")
    await slack.click(ana, message, "Go")
    assert "message" not in slack.last_envelope.payload
    url = AsyncWebhookClient(slack.last_envelope.payload["response_url"])
    await url.send(text="Done", replace_original=True)
    assert (message.visible_text, message.buttons) == ("Done", [])
    await url.send(delete_original=True)
    assert slack.messages(general, ana) == []


async def test_click_picks_by_position_or_nearby_text(slack, answers, post, ana):
    below = {"type": "actions", "elements": [button("Delete", "3")]}
    rows = [row("one", button("Delete", "1")), row("two", button("Delete", "2"))]
    message = await post(*rows, {"type": "section", "text": plain("three")}, below)
    for how, value in [({}, "1"), ({"nth": 1}, "2"), ({"near": "two"}, "2"), ({"near": "three"}, "3")]:
        await slack.click(ana, message, "Delete", **how)
        assert action(slack)["value"] == value
    with pytest.raises(SandboxError, match="No 'Delete'"):
        await slack.click(ana, message, "Delete", near="four")


async def test_menus_tick_boxes_and_feedback(slack, answers, post, ana):
    choices = {"action_id": "act", "options": [option("Edit"), option("Lock")]}
    menu = await post(row("a", {"type": "overflow", **choices}))
    await slack.click(ana, menu, "Lock")
    assert action(slack)["selected_option"]["value"] == "lock"
    await slack.click(ana, menu, "act", option="edit")
    assert action(slack)["selected_option"]["value"] == "edit"

    boxes = await post(row("b", {"type": "checkboxes", "initial_options": [option("Edit")], **choices}))
    await slack.click(ana, boxes, "Lock")
    await slack.click(ana, boxes, "Edit")
    assert action(slack)["selected_options"] == [option("Lock")]

    thumbs = {"type": "feedback_buttons", "action_id": "act"}
    thumbs |= {"positive_button": option("Good"), "negative_button": option("Bad")}
    await slack.click(ana, await post({"type": "context_actions", "elements": [thumbs]}), "Bad")
    assert (action(slack)["type"], action(slack)["value"]) == ("feedback_buttons", "bad")


async def test_snapshot_keeps_an_old_button_clickable(slack, answers, client, post, ana, general):
    message = await post(row("a", button("Delete", "old")))
    stale = message.snapshot()
    await client.chat_delete(channel=general.id, ts=message.ts)
    with pytest.raises(SandboxError, match="cannot see"):
        await slack.click(ana, message, "Delete")
    await slack.click(ana, stale, "Delete")
    assert action(slack)["value"] == "old"


async def test_trigger_is_single_use_and_expires(slack, client, trigger):
    first = await trigger()
    await client.views_open(trigger_id=first, view=form())
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        await client.views_open(trigger_id=first, view=form())
    slack.trigger_seconds = 0
    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        await client.views_open(trigger_id=await trigger(), view=form())


async def test_submit_keeps_untouched_values_and_closes(slack, client, trigger, ana):
    await client.views_open(trigger_id=await trigger(), view=form())
    assert slack.modal(ana).visible_text == "Edit\nNote\nold\nScope"
    assert await slack.submit(ana, {"scope": "All"}) == {}
    values = slack.last_envelope.payload["view"]["state"]["values"]
    assert (values["note"]["text"]["value"], values["scope"]["pick"]["selected_option"]) == ("old", option("All"))
    assert slack.modal(ana) is None


@pytest.mark.parametrize("text", ["", "eleven long"])
async def test_empty_or_long_input_never_reaches_the_app(slack, client, trigger, ana, text):
    await client.views_open(trigger_id=await trigger(), view=form())
    assert list((await slack.submit(ana, {"Note": text}))["errors"]) == ["note"]
    assert slack.last_envelope.type == "slash_commands"


async def test_response_actions(slack, client, trigger, answers, ana):
    await client.views_open(trigger_id=await trigger(), view=form())

    async def submit(action, **answer):
        answers.append({"response_action": action, **answer})
        await slack.submit(ana, {"note": "new"})
        return [view.title for view in slack.modals[ana]]

    assert await submit("errors", errors={"note": "No."}) == ["Edit"]
    assert slack.modal(ana).errors == {"note": "No."}
    assert await submit("update", view=form("Two")) == ["Two"]
    assert slack.modal(ana).wire()["state"]["values"]["note"]["text"]["value"] == "new"
    assert await submit("push", view=form("Three")) == ["Two", "Three"]
    assert await submit("update", view=form("x" * 25)) == ["Two", "Three"]
    assert [call.method for call in slack.rejected] == ["ack"]
    assert await submit("clear") == []


async def test_modals_stack_three_deep_and_report_closing(slack, client, trigger, ana):
    await client.views_open(trigger_id=await trigger(), view=form())
    for _ in range(2):
        await client.views_push(trigger_id=await trigger(), view=form("Top", notify_on_close=True))
    with pytest.raises(SlackApiError, match="push_limit_reached"):
        await client.views_push(trigger_id=await trigger(), view=form())
    with pytest.raises(SlackApiError, match="hash_conflict"):
        await client.views_update(view_id=slack.modal(ana).id, hash="old", view=form())
    await slack.close_modal(ana)
    assert (slack.last_envelope.payload["type"], len(slack.modals[ana])) == ("view_closed", 2)


async def test_home_tab_is_personal(slack, app, answers, client, ana, raj):
    await slack.open_home(ana)
    assert app.seen[-1]["event"]["tab"] == "home"
    await client.views_publish(user_id=ana.id, view={"type": "home", "blocks": [row("Hi", button("Go"))]})
    await slack.click(ana, slack.home(ana), "Go")
    assert slack.last_envelope.payload["view"]["type"] == "home"
    assert slack.home(raj) is None
    with pytest.raises(SandboxError, match="cannot see"):
        await slack.click(raj, slack.home(ana), "Go")


async def test_shortcut_carries_the_message(slack, answers, ana, raj, general):
    message = await slack.say(raj, general, "We bill net 45.")
    assert await slack.shortcut(ana, message, "remember_this") == {}
    assert slack.last_envelope.payload["message"]["text"] == "We bill net 45."


async def test_late_ack_fails_the_command(slack, app, ana, general):
    release = asyncio.Event()

    @app.command("/bob")
    async def slow(ack):
        await release.wait()
        await ack("Too late")

    slack.sockets.ack_seconds = 0.05
    assert await slack.command(ana, general, "/bob") is None
    release.set()
    assert [one.text for one in slack.messages(general, ana)] == ["/bob failed because the app did not respond."]
    assert len(slack.unacked) == 1
