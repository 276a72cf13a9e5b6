"""Shows an outcome where the person acted. A screen is for one person, so it never replaces a public message."""

import json
import logging
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from secrets import token_hex
from typing import Any

import aiohttp

from bob.errors import SlackError
from bob.ports import Place
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.client import SlackClient
from bob.slack.handlers import FieldsRefused, Form, Origin, Outcome, Result, Screen
from bob.slack.parsing import Json
from bob.slack.proxies import proxy_for

TOO_SLOW = "I was too slow to open that. Please try again."
_NOT_SHOWN = "Slack wouldn't show that screen. Try the console (/bob console), and tell whoever runs me."
DONE = "That's done."
_NOTICE = "notice"


log = logging.getLogger(__name__)

AGAIN = "again"


async def present(client: SlackClient, person_id: str, origin: Origin, outcome: Outcome, trigger_id: str = "") -> None:
    if outcome is None:
        return
    if isinstance(outcome, Form) or (outcome.as_modal and trigger_id):
        await _open(client, origin, modal(outcome, origin), trigger_id)
    elif origin.container == "modal":
        await client.call(client.web.views_update, view_id=origin.view_id, view=modal(outcome, origin))
    elif origin.container == "home":
        await _present_at_home(client, person_id, origin, outcome, trigger_id)
    elif origin.container == "message" and outcome.public_note:
        await _respond(client, origin, public_note(outcome, origin) | {"replace_original": True})
        if outcome.is_aside:
            await _post_ephemeral(client, person_id, origin, outcome)
    else:
        await _post_ephemeral(client, person_id, origin, outcome)


def takes_its_place(origin: Origin, outcome: Outcome) -> bool:
    """Return whether showing the outcome removes the button that was clicked."""
    if not isinstance(outcome, Screen) or outcome.as_modal or (outcome.is_aside and not outcome.public_note):
        return False
    if origin.container == "home":
        return outcome.again == origin.again
    return bool(outcome.public_note) or origin.container != "message"


def message(screen: Screen) -> dict[str, Any]:
    return {"response_type": "ephemeral", "text": blocks.escape(screen.title), "blocks": stamped(screen)}


def public_note(screen: Screen, origin: Origin) -> dict[str, Any]:
    note = blocks.literal(screen.public_note) | ({"block_id": origin.mark} if origin.mark else {})
    return {"text": screen.public_note, "blocks": [note]}


def modal(outcome: Screen | Form, origin: Origin) -> Block:
    view = {"type": "modal", "title": blocks.plain(outcome.title, 24)}
    if isinstance(outcome, Screen):
        metadata = {"origin": asdict(Origin("modal", origin.channel_id, origin.thread))}
        return view | {
            "close": blocks.plain("Close"),
            "blocks": stamped(outcome),
            "private_metadata": json.dumps(metadata),
        }
    return view | {
        "callback_id": outcome.submission,
        "submit": blocks.plain(outcome.submit, 24),
        "close": blocks.plain("Cancel"),
        "blocks": blocks.unfolded(outcome.blocks),
        "private_metadata": json.dumps({"origin": asdict(origin), "data": outcome.data, "drawing": token_hex(8)}),
    }


def stamped(screen: Screen) -> list[Block]:
    """Return the blocks with ids that say how to redraw the screen, as a click on it brings nothing but the id.

    Each drawing has ids of its own, which tells a double click from a click on the same button drawn anew.
    """
    drawing = token_hex(3)
    return [
        block | {"block_id": f"{AGAIN}|{number}-{drawing}|{screen.again}"}
        if ("block_id" not in block or blocks.is_footer(block)) and (block["type"] == "actions" or "accessory" in block)
        else block
        for number, block in enumerate(blocks.unfolded(screen.blocks))
    ]


async def publish_home(client: SlackClient, person_id: str, screen: Screen) -> None:
    await client.call(client.web.views_publish, user_id=person_id, view={"type": "home", "blocks": stamped(screen)})


async def _open(client: SlackClient, origin: Origin, view: Block, trigger_id: str) -> None:
    opener = client.web.views_push if origin.container == "modal" else client.web.views_open
    try:
        await client.call_once(opener, trigger_id=trigger_id, view=view)
    except SlackError as error:
        if error.code != "push_limit_reached":
            raise
        # Slack stacks three modals at most, so this one takes the place of the third.
        await client.call(client.web.views_update, view_id=origin.view_id, view=view)


async def _present_at_home(
    client: SlackClient, person_id: str, origin: Origin, screen: Screen, trigger_id: str
) -> None:
    if screen.again == origin.again:
        await publish_home(client, person_id, screen)
    else:
        await client.call_once(client.web.views_open, trigger_id=trigger_id, view=modal(screen, origin))


async def _post_ephemeral(client: SlackClient, person_id: str, origin: Origin, screen: Screen) -> None:
    content = message(screen)
    if origin.response_url:
        where = {"thread_ts": origin.thread} if origin.thread else {}
        try:
            replaces = origin.container == "ephemeral" and not screen.is_aside
            await _respond(client, origin, content | where | {"replace_original": replaces})
            return
        except SlackError as error:
            log.debug("%s", error)
    send = partial(client.post_ephemeral_blocks, person_id=person_id, text=content["text"], content=content["blocks"])
    if origin.channel_id:
        try:
            await send(Place(origin.channel_id, origin.thread))
            return
        except SlackError as error:
            # Commands also work where Bob has not been added.
            if not error.is_place_gone:
                raise
    await send(Place(await client.open_dm(person_id)))


async def _respond(client: SlackClient, origin: Origin, content: dict[str, Any]) -> None:
    try:
        url = origin.response_url
        async with client.http.post(url, json=content, raise_for_status=True, proxy=proxy_for(url)):
            pass
    except (aiohttp.ClientError, TimeoutError) as error:
        # The address is a credential, and the error would quote it.
        raise SlackError(f"Slack did not take the response ({type(error).__name__}).", "unreachable") from None


async def open_modal(client: SlackClient, screen: Screen, trigger_id: str) -> Origin:
    """Open a modal, and return where to show later results: in it or, if it failed, in the person's DM."""
    try:
        view = modal(screen, Origin("home"))
        opened = await client.call_once(client.web.views_open, trigger_id=trigger_id, view=view)
    except SlackError:
        return Origin("mention")
    return Origin("modal", view_id=opened["view"]["id"])


async def update_modal(client: SlackClient, view_id: str, view: Json) -> bool:
    try:
        await client.call(client.web.views_update, view_id=view_id, view=view)
    except SlackError:
        return False
    return True


async def try_present(
    client: SlackClient, person_id: str, origin: Origin, outcome: Outcome, trigger_id: str = ""
) -> bool:
    """Show an outcome, and return whether Slack took it."""
    try:
        await present(client, person_id, origin, outcome, trigger_id)
    except SlackError as error:
        log.warning("A result could not be shown. %s", error)
        if instead := _instead_of(outcome, error):
            with suppress(SlackError):
                # It must not replace what was clicked.
                await present(client, person_id, replace(origin, container="command"), instead)
        return False
    return True


def _instead_of(outcome: Outcome, error: SlackError) -> Screen | None:
    """Return the message to send when Slack will not show a modal."""
    if error.code in ("invalid_arguments", "view_too_large"):
        return Screen.of(_NOT_SHOWN)
    # Slack allows three seconds for opening a modal, and the person may have closed one.
    if error.code in ("expired_trigger_id", "not_found"):
        return Screen.of(TOO_SLOW) if error.code == "expired_trigger_id" else as_screen(outcome)
    return None


def answer_in_form(origin: Origin, result: Result) -> Json | None:
    """Return the ack's payload, if the result is to be shown in the form's own modal."""
    if isinstance(result, FieldsRefused):
        return {"response_action": "errors", "errors": result.errors}
    is_homeless = origin.container == "home" and isinstance(result, Screen) and result.again != origin.again
    if result and (isinstance(result, Form) or result.as_modal or is_homeless):
        return {"response_action": "update", "view": modal(result, origin)}
    return None


def as_screen(result: Result) -> Screen:
    """Return the result as a screen, for when no form can be opened any more."""
    if isinstance(result, FieldsRefused):
        return Screen.of(f"I couldn't take your form. {result}")
    return result if isinstance(result, Screen) else Screen.of(TOO_SLOW if result else DONE)


def with_notice(form: Json, notice: str) -> Json:
    """Return the form with a notice on top. Its fields stay as they are, so Slack keeps what was typed."""
    same = {name: form[name] for name in ("type", "title", "submit", "close", "callback_id", "private_metadata")}
    fields = [block for block in form["blocks"] if block.get("block_id") != _NOTICE]
    return same | {"blocks": [blocks.section(notice) | {"block_id": _NOTICE}, *fields]}
