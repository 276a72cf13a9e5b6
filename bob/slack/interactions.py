"""Runs commands, clicks, shortcuts and forms. Each takes effect before its ack, or is stored before it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from bob import clock
from bob.errors import BobError, LeaseLost, Refused, SlackError, StorageError
from bob.jobs.request import Request
from bob.memory import held
from bob.memory.drafts import Said
from bob.ports import Button, Footer, Post, ts_of
from bob.recent import Recent
from bob.services import Services
from bob.slack import attempts, parsing, payloads, render
from bob.slack.attempts import AlreadyDone, Attempt, Deadline
from bob.slack.client import SlackClient
from bob.slack.content import plain_text
from bob.slack.handlers import Context, FieldsRefused, Form, Handler, Origin, Outcome, Result, Router, Screen
from bob.slack.parsing import Json
from bob.slack.payloads import Interaction
from bob.text import NOT_SAVED
from bob.work.queue import Lease

log = logging.getLogger(__name__)

NOT_YET = "I'm still working on that, and will tell you when it's done."
ALREADY_DONE = "That's done: the button was used already."
WENT_THROUGH = "Your last command or click went through, but I was restarted before I could show you the result."
_NOT_DONE = "I was restarted before I got to your last command or click, and didn't do it. {} Please try again."
_HELD_A_SECRET = "It seemed to hold a password or key, which I never store."
_WAS_DROPPED = "I no longer have what it said."


@dataclass(frozen=True)
class _Running:
    attempt: Attempt
    task: asyncio.Task[Result]
    deadline: Deadline


class Interactions:
    def __init__(self, services: Services, client: SlackClient, router: Router) -> None:
        self._router = router
        self._tasks: set[asyncio.Task[Any]] = set()
        self._services = services
        self._client = client
        self._present = partial(render.try_present, client)
        self._seen: Recent[asyncio.Event] = Recent()
        """By trigger and, while it is under way, by identity. Each is set once its ack may go out."""

    async def command(self, body: Json) -> Json | None:
        """Run a slash command, and return the ack's payload."""
        return await self._receive(payloads.command(body), self._answer)

    async def command_in_message(self, request: Request, text: str) -> None:
        """Run a command that came as a mention or DM, and show its result to the sender alone."""
        person_id, origin = request.person.id, Origin("mention", request.room.id, request.ephemeral_place.thread)
        outcome = await self._run(person_id, origin, self._router.actions["command"], text, request.said)
        if isinstance(outcome, Form):
            # Only a click or a slash command can open a form.
            opener = Button(outcome.title, "command", text, style="primary")
            outcome = Screen.of(Post("That opens a form.", footer=Footer(buttons=[opener])))
        await render.present(self._client, person_id, origin, outcome)

    async def click(self, body: Json) -> None:
        if click := payloads.click(body, self._router.actions):
            await self._receive(click, self._answer)

    async def shortcut(self, body: Json) -> None:
        if shortcut := payloads.shortcut(body, self._router.actions, self._client.bob):
            await self._receive(shortcut, self._answer)

    async def submit(self, body: Json) -> Json | None:
        """Return the ack's payload. A refusal or a wait keeps the form open, so that nothing typed is lost."""
        if body["view"]["callback_id"] not in self._router.submissions:
            return None
        return await self._receive(payloads.form(body), lambda running: self._answer_form(running, body["view"]))

    async def open_home(self, person_id: str) -> None:
        await Deadline(self._tasks).allow(self._publish_home(person_id))

    async def resume(self, lease: Lease) -> None:
        """Carry out an interaction whose process was stopped after the ack, and tell the person how it went."""
        ids = lease.work.ids
        origin, view_id = Origin("mention", ids["channel"], ids["thread"]), ids["view"]
        if attempt := await Attempt.taken_up(lease):
            result = await self._carry_out(attempt)
            if attempt.is_left_to_worker:
                raise StorageError("The database could not be used.")
            await self._correct_public_message(attempt.interaction, result)
            # A form that was refused keeps what was typed in it.
            screen, view_id = render.as_screen(result), "" if isinstance(result, FieldsRefused) else view_id
        elif await attempts.has_taken_effect(lease.db, ids["identity"]):
            screen = Screen.of(WENT_THROUGH)
        else:
            screen, view_id = Screen.of(_NOT_DONE.format(_HELD_A_SECRET if ids["has_secret"] else _WAS_DROPPED)), ""
        if not (view_id and await render.update_modal(self._client, view_id, render.modal(screen, origin))):
            await render.present(self._client, ids["person"], origin, screen)
        if origin.is_from_home:
            await self._refresh_home(ids["person"])
        async with lease.write() as session:
            await held.drop(session, lease.work.key)
            await lease.finish(session)
        if attempt and not _is_spent(attempt, result):
            await attempt.free_button()

    async def close(self) -> None:
        """Give what is still running a few seconds to finish, and cancel the rest."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=attempts.GRACE_SECONDS)
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _receive(
        self, interaction: Interaction, answer: Callable[[_Running], Awaitable[Json | None]]
    ) -> Json | None:
        """Start an interaction, unless it is a redelivery or is running already. Return the ack's payload."""
        names = (interaction.trigger_id, interaction.identity)
        for name in names:
            if first := self._seen.get(name, None):
                await first.wait()
                return None
        may_ack = asyncio.Event()
        for name in names:
            self._seen.put(name, may_ack)
        try:
            return await answer(await self._start(interaction))
        finally:
            may_ack.set()

    async def _start(self, interaction: Interaction) -> _Running:
        """Run an interaction until it is done, or is stored and its ack is due. Without either there is no ack."""
        attempt, deadline = Attempt(self._services.db, interaction), Deadline(self._tasks)
        # On SQLite nothing can be stored during a deletion's long transaction, so that is stored first.
        if is_stored_first := interaction.name.endswith(".confirm"):
            await attempts.either(deadline.start(attempt.hold()), attempt.is_stored)
        task = deadline.start(self._carry_out(attempt))
        if not await deadline.is_quick(task):
            if not is_stored_first:
                deadline.start(attempt.hold())
            await deadline.is_met_by(task)
            await attempts.either(task, attempt.is_stored)
        return _Running(attempt, task, deadline)

    async def _answer(self, running: _Running) -> Json | None:
        interaction, task, deadline = running.attempt.interaction, running.task, running.deadline
        if not task.done():
            deadline.start(self._conclude(running, self._show_late(interaction, task)))
            return None
        outcome = _as_outcome(task.result())
        # Slack may no longer be listening for an ack that is late.
        is_for_ack = interaction.kind == "command" and not deadline.has_passed
        if is_for_ack and isinstance(outcome, Screen) and not outcome.as_modal:
            await deadline.allow(self._conclude(running))
            return render.message(outcome)
        showing = self._present(interaction.person_id, interaction.origin, outcome, interaction.trigger_id)
        await deadline.allow(self._conclude(running, showing))
        return None

    async def _show_late(self, interaction: Interaction, work: Awaitable[Result]) -> bool:
        person_id, origin, waiting = interaction.person_id, interaction.origin, Screen.of(NOT_YET)
        if origin.container == "home":
            # The Home tab shows its results in a modal, and later none could be opened.
            origin = await render.open_modal(self._client, waiting, interaction.trigger_id)
        beside = origin if origin.container == "modal" else replace(origin, container="command")
        await self._present(person_id, beside, waiting)
        if isinstance(outcome := _as_outcome(await work), Screen):
            return await self._present(person_id, origin, outcome)
        if outcome and origin.response_url:
            return await self._present(person_id, origin, outcome, interaction.trigger_id)
        return await self._present(person_id, beside, Screen.of(render.TOO_SLOW if outcome else render.DONE))

    async def _answer_form(self, running: _Running, form: Json) -> Json | None:
        interaction, task, deadline = running.attempt.interaction, running.task, running.deadline
        if not task.done() or deadline.has_passed:
            deadline.start(self._conclude(running, self._show_in_form_late(running, form)))
            return {"response_action": "update", "view": render.with_notice(form, NOT_YET)}
        result, person_id = task.result(), interaction.person_id
        answer = render.answer_in_form(interaction.origin, result)
        showing = None if answer else self._present(person_id, interaction.origin, _as_outcome(result))
        await deadline.allow(self._conclude(running, showing))
        return answer

    async def _show_in_form_late(self, running: _Running, form: Json) -> bool:
        """Show in the open form the result that came too late for its ack."""
        person_id, origin = running.attempt.interaction.person_id, running.attempt.interaction.origin
        result, _ = await asyncio.gather(running.task, running.deadline.let_ack_arrive())
        if isinstance(result, FieldsRefused):
            view = render.with_notice(form, str(result))
        elif answer := render.answer_in_form(origin, result):
            view = answer["view"]
        else:
            is_shown = await self._present(person_id, origin, result)
            if not running.attempt.is_left_to_worker:
                await render.update_modal(self._client, form["id"], render.modal(Screen.of(render.DONE), origin))
            return is_shown
        if await render.update_modal(self._client, form["id"], view):
            return True
        # They have closed it.
        return await self._present(person_id, replace(origin, container="mention"), render.as_screen(result))

    async def _conclude(self, running: _Running, showing: Awaitable[bool] | None = None) -> None:
        """Show the result, refresh Home, and close the attempt. After a shutdown a worker does this."""
        attempt, interaction = running.attempt, running.attempt.interaction
        try:
            is_shown = await showing if showing else True
            result = await running.task
            shows_home = is_shown and isinstance(result, Screen) and result.again == "home"
            is_current = shows_home and interaction.origin.container == "home" and not running.deadline.has_passed
            if attempt.has_written and interaction.origin.is_from_home and not is_current:
                await self._refresh_home(interaction.person_id)
        except Exception:
            log.exception("A result could not be shown.")
        try:
            await attempt.close()
            if not _is_spent(attempt, await running.task):
                await attempt.free_button()
        except StorageError as error:
            log.warning("%s", error)
        self._seen.take(interaction.identity)

    async def _carry_out(self, attempt: Attempt) -> Result:
        interaction, ctx = attempt.interaction, None
        fields = interaction.fields | ({"message": interaction.message} if interaction.message else {})
        try:
            ctx = await self._context(interaction.person_id, interaction.origin, interaction.trigger_id, fields)
            return await self._handle_once(attempt, ctx)
        except Exception as error:
            is_passing = isinstance(error, LeaseLost | StorageError)
            if is_passing and attempt.lease and not attempt.has_written:
                attempt.is_left_to_worker = True
                return replace(Screen.of(NOT_YET), is_aside=True)
            if interaction.kind == "form" and fields:
                at_first_field = {next(iter(fields)): _explained(error)}
                return error if isinstance(error, FieldsRefused) else FieldsRefused(at_first_field)
            return await _told(ctx, error)

    async def _handle_once(self, attempt: Attempt, ctx: Context) -> Outcome:
        interaction = attempt.interaction
        handlers = self._router.submissions if interaction.kind == "form" else self._router.actions
        handler, value = handlers[interaction.name or "command"], interaction.value
        if interaction.kind == "command":
            value = await self._named(value, interaction.origin.channel_id or "", interaction.person_id)
        try:
            with attempt.guarding():
                return await handler(ctx, value)
        except AlreadyDone:
            pass
        except Refused:
            # "That note is gone" may only be the work of the first click.
            if attempt.has_written or not await attempts.has_taken_effect(self._services.db, interaction.identity):
                raise
        if interaction.origin.container in ("modal", "home"):
            return await ctx.again(ALREADY_DONE)
        return replace(Screen.of(ALREADY_DONE), is_aside=True)

    async def _run(self, person_id: str, origin: Origin, handler: Handler, value: str, source: Said | str) -> Outcome:
        ctx = None
        try:
            ctx = await self._context(person_id, origin, source, {})
            return await handler(ctx, value)
        except Exception as error:
            return await _told(ctx, error)

    async def _context(self, person_id: str, origin: Origin, source: Said | str, fields: Json) -> Context:
        viewer = await self._services.directory.viewer(person_id, origin.channel_id)
        said = source if isinstance(source, Said) else Said(f"command:{person_id}", source)
        return Context(self._services, self._router, viewer, origin, said, fields)

    async def _named(self, markup: str, channel_id: str, person_id: str) -> str:
        raw = {"ts": ts_of(clock.now()), "text": markup, "user": person_id}
        message = parsing.message(raw, channel_id, self._client.bob)
        if message is None or not (message.mentions or message.channels or message.groups):
            return parsing.without_bob(plain_text(markup), self._client.bob)
        [named] = await self._services.directory.with_names([message])
        return named.text

    async def _publish_home(self, person_id: str) -> None:
        home = await self._run(person_id, Origin("home"), self._router.actions["home"], "", "home")
        if isinstance(home, Screen):
            await render.publish_home(self._client, person_id, home)

    async def _refresh_home(self, person_id: str) -> None:
        try:
            await self._publish_home(person_id)
        except SlackError as error:
            log.warning("The Home tab could not be refreshed. %s", error)

    async def _correct_public_message(self, interaction: Interaction, result: Result) -> None:
        """Update the clicked message through the API, as the response URL was lost in a restart."""
        if interaction.message_ts and isinstance(result, Screen) and result.public_note:
            message = {"channel": interaction.origin.channel_id, "ts": interaction.message_ts}
            with suppress(SlackError):
                note = render.public_note(result, interaction.origin)
                await self._client.call(self._client.web.chat_update, **message, **note)


def _is_spent(attempt: Attempt, result: Result) -> bool:
    """Return whether it took effect and its control is gone, so that the same interaction can only be a repeat."""
    interaction = attempt.interaction
    if not attempt.has_written or isinstance(result, FieldsRefused):
        return False
    return interaction.kind != "action" or render.takes_its_place(interaction.origin, result)


def _as_outcome(result: Result) -> Outcome:
    return Screen.of(str(result)) if isinstance(result, FieldsRefused) else result


async def _told(ctx: Context | None, error: Exception) -> Screen:
    if ctx and isinstance(error, Refused):
        with suppress(BobError):
            return await ctx.again(str(error))
    return Screen.of(_explained(error))


def _explained(error: Exception) -> str:
    if isinstance(error, StorageError):
        log.warning("%s", error)
        return NOT_SAVED
    if isinstance(error, BobError):
        return str(error)
    log.error("A command or click failed.", exc_info=error)
    return "Something went wrong on my side. Try again, and tell whoever runs me if it keeps happening."
