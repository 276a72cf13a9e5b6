"""Handles Slack's events. Each is committed before Slack gets its ack."""

import asyncio
import logging

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from bob import clock
from bob.db.tables.workspace import Person
from bob.errors import SlackError, StorageError
from bob.features.admin import failures
from bob.features.chat import service as chat
from bob.features.chat.inbox import Inbox, follow_deletion, follow_edit, place_of
from bob.features.chat.slack_commands import GREETING
from bob.features.history import service as history
from bob.features.schedules import service as schedules
from bob.gateway import outages
from bob.memory import edit, people, provenance
from bob.memory.deleted_words import UNKNOWN, DeletedWords
from bob.memory.drafts import Said
from bob.ports import Place
from bob.services import Services
from bob.slack import parsing
from bob.slack.client import SlackClient
from bob.slack.interactions import Interactions
from bob.slack.parsing import Json
from bob.work import queue
from bob.work.queue import Lease
from bob.workspace import history_channels, roster

log = logging.getLogger(__name__)


async def joined(services: Services, channel_id: str, person_id: str, ts: str) -> None:
    async with services.db.write() as session:
        await roster.set_membership(session, channel_id, person_id, present=True)
        if person_id == services.slack.bot_user_id:
            await roster.expire_channel(session, channel_id)
            await outages.rejoin(session, channel_id)
            await history.follow_channels(session)
            await queue.enqueue(session, GREETING, f"{channel_id}:{ts}", {"channel": channel_id, "ts": ts}, once=True)


async def channel_changed(services: Services, channel_id: str, how: str) -> None:
    async with services.db.write() as session:
        await roster.expire_channel(session, channel_id)
        if how == "channel_convert_to_private":
            await provenance.follow_turned_private(session, channel_id)
        if how in ("channel_left", "group_left"):
            await history_channels.turn_off(session, channel_id)
        elif how in ("channel_shared", "channel_convert_to_private"):
            await history_channels.close(session, channel_id, is_shared=how == "channel_shared")
        else:
            await history.follow_channels(session)


async def follow_rename(lease: Lease) -> None:
    async with lease.write() as session:
        if person := await session.get(Person, lease.work.ids["person"]):
            await people.follow_rename(session, person)


class Events:
    def __init__(self, services: Services, client: SlackClient, inbox: Inbox, interactions: Interactions) -> None:
        self._services = services
        self._client = client
        self._inbox = inbox
        self._interactions = interactions

    async def handle(self, body: Json) -> None:
        services, event = self._services, body["event"]
        match event:
            case {"type": "message" | "app_mention"}:
                await self._message(event)
            case {"type": "member_joined_channel", "channel": channel_id, "user": person_id}:
                await joined(services, channel_id, person_id, event.get("event_ts", ""))
            case {"type": "member_left_channel", "channel": channel_id, "user": person_id}:
                async with services.db.write() as session:
                    await roster.set_membership(session, channel_id, person_id, present=False)
                    if person_id == services.slack.bot_user_id:
                        await history_channels.turn_off(session, channel_id)
            case {"type": "user_change" | "team_join", "user": user}:
                async with services.db.write() as session:
                    await roster.store_profiles(session, [parsing.profile(user, self._client.bob)], clock.now())
            case {"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": new}:
                async with services.db.write() as session:
                    await roster.change_channel_id(session, old, new)
                    await edit.change_channel_id(session, old, new)
                await schedules.follow_channel_id(services, old, new)
            case {"type": "channel_rename" | "group_rename", "channel": {"id": channel_id}}:
                await channel_changed(services, channel_id, event["type"])
            case {"type": "channel_shared" | "channel_unshared" | "channel_left" | "group_left", "channel": channel_id}:
                await channel_changed(services, channel_id, event["type"])
            case {"type": "agent_session_stopped", "thread_ts": thread, "user": person_id}:
                await chat.stop(services, person_id, Place(event.get("channel") or event["channel_id"], thread))
            case {"type": "app_home_opened", "tab": "home", "user": person_id}:
                await self._open_home(person_id)

    async def _message(self, event: Json) -> None:
        channel_id, is_dm = event["channel"], event.get("channel_type") == "im"
        match event:
            case {"subtype": "message_deleted", "deleted_ts": ts}:
                await self._deleted(event, ts)
            case {"subtype": "message_changed", "message": {"subtype": "tombstone", "ts": ts}}:
                await self._deleted(event, ts)
            case {"subtype": "message_changed", "message": raw}:
                await self._changed(raw, event.get("previous_message") or {}, channel_id, is_dm)
            case {"subtype": "channel_convert_to_private" | "channel_convert_to_public"}:
                await channel_changed(self._services, channel_id, event["subtype"])
            case {"edited": _}:
                pass
            case _:
                await self._said(event, channel_id, is_dm)

    async def _said(self, raw: Json, channel_id: str, is_dm: bool) -> None:
        message = parsing.message(raw, channel_id, self._client.bob)
        if message is None or message.from_bob:
            return
        message = await self._services.directory.with_bots_known(message)
        mentions_bob = parsing.mentions_bob(raw, self._client.bob)
        try:
            retrying = AsyncRetrying(retry=retry_if_exception(_is_bug), stop=stop_after_attempt(2), reraise=True)
            await retrying(self._inbox.accept, message, is_dm=is_dm, mentions_bob=mentions_bob)
            if not is_dm and raw["type"] == "message":
                is_private = raw.get("channel_type") == "group"
                await history.hear(self._services, message, mentions_bob=mentions_bob, is_private=is_private)
        except StorageError:
            # Slack's retries end after minutes. Someone who asked is better off hearing it now.
            if not (is_dm or mentions_bob):
                raise
            # The two events of a mention can reach different Bobs.
            if is_dm or raw["type"] == "app_mention":
                await self._inbox.say_not_saved(place_of(message, is_dm=is_dm), message)
        except Exception as error:
            if not _is_bug(error):
                raise
            # Another delivery would fail alike, and catching up after an outage must get past this message.
            log.exception("A message could not be taken in.")
            if not message.from_bot and (is_dm or raw["type"] == "app_mention"):
                await failures.apologise_for_message(self._services, message, is_dm=is_dm)

    async def _changed(self, raw: Json, previous: Json, channel_id: str, is_dm: bool) -> None:
        message = parsing.message(raw, channel_id, self._client.bob)
        # A link preview or a new reply also counts as a change.
        if message and not message.from_bob and raw.get("text") != previous.get("text"):
            self._inbox.drop(channel_id, message.ts)
            words = await self._words_of(previous, channel_id, but_for=message.text)
            await chat.withdraw_readers(self._services, channel_id, message.ts, words)
            await follow_edit(self._services, message, is_dm=is_dm)
            await history.follow_edit(self._services, message)
        elif message and not message.from_bob and "ts" in previous:
            # An app can change its alert, and a person their table, with the plain text as it was.
            before = parsing.message(previous, channel_id, self._client.bob)
            if before and before.text != message.text:
                await history.follow_edit(self._services, message)

    async def _deleted(self, event: Json, ts: str) -> None:
        self._inbox.drop(event["channel"], ts)
        previous = event.get("previous_message") or {}
        thread, words = previous.get("thread_ts", ""), await self._words_of(previous, event["channel"])
        await chat.withdraw_readers(self._services, event["channel"], ts, words)
        await follow_deletion(self._services, event["channel"], ts, thread)
        await history.follow_deletion(self._services, Said(event["channel"], ts, thread))

    async def _words_of(self, previous: Json, channel_id: str, but_for: str = "") -> DeletedWords:
        """Return what a message said before its edit or deletion. A job may also have read its files."""
        message = parsing.message(previous, channel_id, self._client.bob) if "ts" in previous else None
        if message is None or message.attachments:
            return UNKNOWN
        return await asyncio.to_thread(DeletedWords.of, [message.text], but_for=but_for)

    async def _open_home(self, person_id: str) -> None:
        try:
            await self._interactions.open_home(person_id)
        except SlackError as error:
            log.warning("The Home tab could not be shown. %s", error)


def _is_bug(error: BaseException) -> bool:
    return isinstance(error, Exception) and not isinstance(error, StorageError | SlackError)
