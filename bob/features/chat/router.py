"""Decides what a message to Bob is, once its turn in the queue has come: a command, a note to save, or a job."""

from collections.abc import Callable
from dataclasses import replace

from bob.features.chat.inbox import MOST_A_MINUTE, Inbox
from bob.features.files import attachments
from bob.features.notes import remember, take_back
from bob.features.schedules import reminders
from bob.jobs.answer import answer
from bob.jobs.request import CommandRunner, Request, dismiss
from bob.language import intents
from bob.language.file_intents import FileRequest, file_request
from bob.ports import Post
from bob.services import Services
from bob.work.queue import Lease

TOO_FAST = f"That is over {MOST_A_MINUTE} messages in a minute, so I skipped this one. Send it again in a minute."


class MessageRouter:
    def __init__(
        self, services: Services, inbox: Inbox, find_command: Callable[[str], str | None], run_command: CommandRunner
    ) -> None:
        self._services = services
        self._inbox = inbox
        self._find_command = find_command
        self._run_command = run_command

    async def run(self, lease: Lease) -> None:
        async with self._inbox.open(lease) as request:
            if request:
                await self._respond(lease, request)

    async def _respond(self, lease: Lease, request: Request) -> None:
        services, message = self._services, request.message
        has_only_own_words = message.is_all_typed
        if has_only_own_words and intents.is_thanks(message.typed):
            await services.slack.react(request.room.id, message.ts, "+1")
        elif await self._took_back(lease, request):
            return
        elif has_only_own_words and (command := self._find_command(message.typed)):
            await self._run_command(request, command)
            await dismiss(lease, request)
        elif lease.work.ids.get("is_too_fast"):
            await services.slack.post_ephemeral(request.ephemeral_place, request.person.id, Post(TOO_FAST))
            await dismiss(lease, request)
        elif await self._kept_files(lease, request):
            return
        elif wish := intents.remember_request(message.typed):
            if wish.needs_rewording and services.model.configured and has_only_own_words:
                await self._answer(lease, request)
                return
            if attachments.has_readable(message):
                # The words are saved as they were typed, and the file on a click.
                request = replace(request, message=replace(message, text=message.typed))
                await attachments.offer_to_save(services, lease, request, FileRequest(wish.scope))
            if wish.text or not attachments.has_readable(message):
                await remember.from_message(services, lease, request, wish)
            if wish.rest:
                await self._answer(lease, request)
        elif not await reminders.from_message(services, lease, request):
            await self._answer(lease, request)

    async def _took_back(self, lease: Lease, request: Request) -> bool:
        """Act on "forget that" or an opt-out. Returns whether that was all of the message."""
        typed = request.message.typed
        points_back = request.message.is_all_typed and (intents.is_undo(typed) or intents.is_only_opt_out(typed))
        if points_back and await take_back.undo_last_save(self._services, lease, request):
            return True
        is_meant = intents.opts_out(typed) and (points_back or intents.clearly_opts_out(typed))
        return is_meant and await take_back.opt_out(self._services, lease, request)

    async def _kept_files(self, lease: Lease, request: Request) -> bool:
        message = request.message
        wish = file_request(message.typed)
        # Beside a picture, it is the words after "remember this:" that are meant.
        if not (wish and (wish.is_bare or attachments.has_readable(message))):
            return False
        if message.via_app or not message.attachments:
            return await attachments.offer_to_save(self._services, lease, request, wish)
        await attachments.save_from_message(self._services, lease, request, wish)
        if wish.asks_more:
            await self._answer(lease, request)
        return True

    async def _answer(self, lease: Lease, request: Request) -> None:
        await answer(self._services, lease, await attachments.read_for(self._services, lease, request))
