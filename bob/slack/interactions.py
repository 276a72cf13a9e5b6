"""Runs commands, clicks, shortcuts and forms. Each takes effect before its ack, or the ack says that it has not yet."""

import json
import logging
from collections.abc import Awaitable, Coroutine
from dataclasses import replace
from typing import Any

from bob import clock
from bob.db.queue import Lease
from bob.errors import BobError, Refused, SlackError, StorageError
from bob.memory.drafts import Said
from bob.ports import Button, Footer, Post, ts_of
from bob.services import Services
from bob.slack import blocks, confirming, features, parsing, presenting
from bob.slack.acking import Deadline
from bob.slack.client import SlackClient
from bob.slack.parsing import Json
from bob.slack.recent import Recent
from bob.slack.visit import ACTIONS, SUBMISSIONS, FieldsRefused, Form, Handler, Origin, Outcome, Screen, Visit
from bob.text import NOT_SAVED

log = logging.getLogger(__name__)

NOT_YET = "I'm still working on that. It isn't done until I say so. If you hear nothing in a few minutes, try again."
_TOO_SLOW = "I was too slow to open that. Please try again."
_DONE = "That's done."
_NOTICE = "notice"


class Interactions:
    def __init__(self, services: Services, client: SlackClient) -> None:
        self._services = services
        self._client = client
        self._seen: Recent[bool] = Recent()

    async def command(self, body: Json) -> Json | None:
        """Returns the ack's payload."""
        if self._is_repeat(body):
            return None
        person_id, origin = body["user_id"], Origin("command", body["channel_id"], response_url=body["response_url"])

        async def run(visit: Visit, markup: str) -> Outcome:
            return await features.run_command(visit, await self._named(markup, body["channel_id"], person_id))

        work = self._run(person_id, origin, run, body.get("text", ""), body["trigger_id"])
        return await self._answer(person_id, origin, work, body["trigger_id"], in_ack=True)

    async def command_in_message(self, person_id: str, origin: Origin, text: str, said: Said) -> None:
        outcome = await self._run(person_id, origin, features.run_command, text, said)
        if isinstance(outcome, Form):
            # Only a click or a slash command can open a form.
            opener = Button(outcome.title, "command", text, style="primary")
            outcome = Screen.of(Post("That opens a form.", footer=Footer(buttons=[opener])))
        await presenting.present(self._client, person_id, origin, outcome)

    async def click(self, body: Json) -> None:
        if self._is_repeat(body):
            return
        [clicked] = body["actions"]
        name, value = clicked["action_id"].partition("#")[0], clicked.get("value") or _value_of(clicked) or ""
        if name == "menu":
            name, _, value = value.partition(" ")
        if name in ACTIONS:
            person_id, origin = body["user"]["id"], _origin_of(body, clicked)
            fields = _fields(body.get("view", body))
            work = self._run(person_id, origin, confirming.handler_of(name), value, body["trigger_id"], fields)
            await self._answer(person_id, origin, work, body["trigger_id"])

    async def resume(self, lease: Lease) -> None:
        """Carries out a confirmation that Bob was stopped in the middle of."""
        ids = lease.work.ids
        origin = Origin("mention", ids["channel"], ids["thread"])
        outcome = await self._run(ids["person"], origin, ACTIONS[ids["action"]], ids["value"], lease.work.key)
        await self._present(ids["person"], origin, outcome)

    async def shortcut(self, body: Json) -> None:
        raw, channel_id = body["message"], body["channel"]["id"]
        message = parsing.message(raw, channel_id, self._client.bob)
        if message and body["callback_id"] in ACTIONS and not self._is_repeat(body):
            person_id = body["user"]["id"]
            origin = Origin("command", channel_id, raw.get("thread_ts", ""), body["response_url"])
            name = body["callback_id"]
            handler = ACTIONS.get(f"{name}.file" if message.attachments else name, ACTIONS[name])
            work = self._run(person_id, origin, handler, "", body["trigger_id"], {"message": message})
            await self._answer(person_id, origin, work, body["trigger_id"])

    async def submit(self, body: Json) -> Json | None:
        """Returns the ack's payload. A refusal or a wait keeps the form open, so that nothing typed is lost."""
        view = body["view"]
        if self._is_repeat(body) or view["callback_id"] not in SUBMISSIONS:
            return None
        deadline = Deadline(self._client)
        if await deadline.is_met_by(task := deadline.start(self._submitted(body, deadline))):
            return task.result()
        deadline.start(self._answer_form_late(body, task, deadline))
        return {"response_action": "update", "view": _with_notice(view, NOT_YET)}

    async def open_home(self, person_id: str) -> None:
        async def publish() -> None:
            home = await self._run(person_id, Origin("home"), ACTIONS["home"], "", "home")
            if isinstance(home, Screen):
                await presenting.publish_home(self._client, person_id, home)

        await Deadline(self._client).allow(publish())

    async def _answer(
        self,
        person_id: str,
        origin: Origin,
        work: Coroutine[Any, Any, Outcome],
        trigger_id: str,
        *,
        in_ack: bool = False,
    ) -> Json | None:
        """Returns when the ack is due at the latest. With `in_ack`, a message goes out as its payload."""
        deadline = Deadline(self._client)
        if not await deadline.is_met_by(task := deadline.start(work)):
            deadline.start(self._answer_late(person_id, origin, task, trigger_id))
            return None
        if in_ack and isinstance(outcome := task.result(), Screen) and not outcome.as_modal:
            return presenting.message(outcome)
        await deadline.allow(self._present(person_id, origin, task.result(), trigger_id))
        return None

    async def _answer_late(self, person_id: str, origin: Origin, work: Awaitable[Outcome], trigger_id: str) -> None:
        waiting = Screen.of(NOT_YET)
        if origin.container == "home":
            # The Home tab shows its results in a modal, and later none could be opened.
            origin = await self._open_modal(waiting, trigger_id)
        beside = origin if origin.container == "modal" else replace(origin, container="command")
        await self._present(person_id, beside, waiting)
        if isinstance(outcome := await work, Screen):
            await self._present(person_id, origin, outcome)
        elif outcome and origin.response_url:
            await self._present(person_id, origin, outcome, trigger_id)
        else:
            await self._present(person_id, beside, Screen.of(_TOO_SLOW if outcome else _DONE))

    async def _open_modal(self, screen: Screen, trigger_id: str) -> Origin:
        """Where to show things from now on: that modal or, failing it, the person's DM."""
        try:
            view = presenting.modal(screen, Origin("home"))
            opened = await self._client.call_once(self._client.web.views_open, trigger_id=trigger_id, view=view)
        except SlackError:
            return Origin("mention")
        return Origin("modal", view_id=opened["view"]["id"])

    async def _submitted(self, body: Json, deadline: Deadline) -> Json | None:
        view, person_id = body["view"], body["user"]["id"]
        metadata, fields = json.loads(view["private_metadata"]), _fields(view)
        origin = Origin(**metadata["origin"])
        try:
            visit = await self._visit(person_id, origin, body["trigger_id"], fields)
            outcome = await SUBMISSIONS[view["callback_id"]](visit, metadata["data"])
        except FieldsRefused as refusal:
            return {"response_action": "errors", "errors": refusal.errors}
        except Exception as error:
            if fields:
                return {"response_action": "errors", "errors": {next(iter(fields)): _explained(error)}}
            outcome = Screen.of(_explained(error))
        is_homeless = origin.container == "home" and isinstance(outcome, Screen) and outcome.again != origin.again
        if outcome and (isinstance(outcome, Form) or outcome.as_modal or is_homeless):
            return {"response_action": "update", "view": presenting.modal(outcome, origin)}
        await deadline.allow(self._present(person_id, origin, outcome))
        return None

    async def _answer_form_late(self, body: Json, work: Awaitable[Json | None], deadline: Deadline) -> None:
        """Shows in the open form what its ack would have."""
        answer, form = await work or {}, body["view"]
        origin = Origin(**json.loads(form["private_metadata"])["origin"])
        refusal = " ".join(answer.get("errors", {}).values())
        view = _with_notice(form, refusal) if refusal else answer.get("view")
        await deadline.let_ack_arrive()
        try:
            shown = view or presenting.modal(Screen.of(_DONE), origin)
            await self._client.call(self._client.web.views_update, view_id=form["id"], view=shown)
        except SlackError:
            # They have closed it.
            if refusal:
                await self._present(body["user"]["id"], replace(origin, container="mention"), Screen.of(refusal))

    async def _run(
        self,
        person_id: str,
        origin: Origin,
        handler: Handler,
        value: str,
        source: Said | str,
        fields: Json | None = None,
    ) -> Outcome:
        visit = None
        try:
            visit = await self._visit(person_id, origin, source, fields or {})
            return await handler(visit, value)
        except Refused as refusal:
            return await visit.again(str(refusal)) if visit else Screen.of(str(refusal))
        except Exception as error:
            return Screen.of(_explained(error))

    async def _visit(self, person_id: str, origin: Origin, source: Said | str, fields: Json) -> Visit:
        viewer = await self._services.directory.viewer(person_id, origin.channel_id)
        said = source if isinstance(source, Said) else Said(f"command:{person_id}", source)
        return Visit(self._services, viewer, origin, said, fields)

    async def _named(self, markup: str, channel_id: str, person_id: str) -> str:
        raw = {"ts": ts_of(clock.now()), "text": markup, "user": person_id}
        message = parsing.message(raw, channel_id, self._client.bob)
        if message is None or not (message.mentions or message.channels):
            return parsing.without_bob(parsing.plain_text(markup), self._client.bob)
        [named] = await self._services.directory.with_names([message])
        return named.text

    async def _present(self, person_id: str, origin: Origin, outcome: Outcome, trigger_id: str = "") -> None:
        try:
            await presenting.present(self._client, person_id, origin, outcome, trigger_id)
        except SlackError as error:
            log.warning("A result could not be shown. %s", error)
            if error.code == "expired_trigger_id":
                # Slack allows three seconds for opening a form. The notice must not replace what was clicked.
                beside = replace(origin, container="command")
                await self._present(person_id, beside, Screen.of(_TOO_SLOW))

    def _is_repeat(self, body: Json) -> bool:
        """Handlers are safe to run twice. This only keeps a second "that is gone" from hiding the first "deleted"."""
        is_repeat = self._seen.get(body["trigger_id"], False)
        self._seen.put(body["trigger_id"], True)
        return is_repeat


def _explained(error: Exception) -> str:
    if isinstance(error, StorageError):
        log.warning("%s", error)
        return NOT_SAVED
    if isinstance(error, BobError):
        return str(error)
    log.error("A command or click failed.", exc_info=error)
    return "Something went wrong on my side. Try again, and tell whoever runs me if it keeps happening."


def _with_notice(form: Json, notice: str) -> Json:
    """Slack keeps what is typed in a field that stays as it is."""
    same = {name: form[name] for name in ("type", "title", "submit", "close", "callback_id", "private_metadata")}
    fields = [block for block in form["blocks"] if block.get("block_id") != _NOTICE]
    return same | {"blocks": [blocks.section(notice) | {"block_id": _NOTICE}, *fields]}


def _origin_of(body: Json, clicked: Json) -> Origin:
    marker, _, again = [*clicked["block_id"].split("|", 2), "", ""][:3]
    again = again if marker == presenting.AGAIN else ""
    if view := body.get("view"):
        if view["type"] == "home":
            return Origin("home", again=again)
        opened_from = json.loads(view["private_metadata"])["origin"]
        return Origin("modal", opened_from["channel_id"], opened_from["thread"], view_id=view["id"], again=again)
    container, raw = body["container"], body.get("message") or {}
    return Origin(
        "ephemeral" if container.get("is_ephemeral") else "message",
        container["channel_id"],
        raw.get("thread_ts") or container.get("thread_ts", ""),
        body.get("response_url", ""),
        again=again,
        mark=raw["blocks"][-1].get("block_id", "") if raw.get("blocks") else "",
    )


def _fields(holder: Json) -> dict[str, Any]:
    values = (holder.get("state") or {}).get("values", {})
    return {name.partition("#")[0]: _value_of(state) for block in values.values() for name, state in block.items()}


def _value_of(state: Json) -> Any:
    if "selected_options" in state:
        return [option["value"] for option in state["selected_options"]]
    if "selected_option" in state:
        return (state["selected_option"] or {}).get("value")
    return next((value for name, value in state.items() if name.startswith("selected_")), state.get("value") or "")
