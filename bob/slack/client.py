"""Slack's Web API, as the core's `Slack` port."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

import aiohttp
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bob import clock
from bob.errors import SlackError
from bob.memory.documents import formats
from bob.ports import Attachment, ChannelInfo, Footer, Mark, Message, Opener, Page, Place, Post, Profile, Speaker, ts_of
from bob.slack import blocks, downloads, parsing
from bob.slack.parsing import Identity, Json
from bob.slack.proxies import proxy_for
from bob.slack.web_api import Method, WebApi

log = logging.getLogger(__name__)

_PARSED_AT_ONCE = 100
_PAGE_LENGTH = 500
_THREADS_A_MINUTE = 40
_REMOVALS_A_MINUTE = 20
_GROUPS_FRESH_FOR = timedelta(minutes=10)
_NOT_DELETED = ("cant_delete_message", "compliance_exports_prevent_deletion", "streaming_state_conflict")
_NOT_UPDATED = ("cant_update_message", "edit_window_closed", "block_mismatch", "message_not_found")
_WITHDRAWN = "This message was withdrawn."


class SlackClient(WebApi):
    bob: Identity
    bot_user_id: str
    team_id: str

    def __init__(self, token: str, base_url: str) -> None:
        super().__init__(token, base_url)
        self.has_agent_view = False
        self._left_out: set[tuple[str, str, str]] = set()
        self._groups: dict[str, str] = {}
        self._groups_fresh_until = clock.now()
        self._listing_groups = asyncio.Lock()

    async def identify(self) -> None:
        async def auth_test() -> AsyncSlackResponse:
            response = await self.web.auth_test()
            self.scopes = set(response.headers.get("x-oauth-scopes", "").replace(",", " ").split())
            return response

        me = await self.call(auth_test)
        # Only the agent view needs this scope, so the manifest is the one place to choose it.
        self.has_agent_view = "assistant:write" in self.scopes
        self.bob = Identity(me["user_id"], me.get("bot_id", ""), me["team_id"], me["url"], me.get("enterprise_id"))
        self.bot_user_id, self.team_id = self.bob.user_id, self.bob.team_id

    async def profile(self, person_id: str) -> Profile:
        return parsing.profile((await self.call(self.web.users_info, user=person_id))["user"], self.bob)

    async def is_guest(self, person_id: str) -> bool:
        try:
            user = (await self.call(self.web.users_info, user=person_id))["user"]
        except SlackError as error:
            if error.code in ("user_not_found", "user_not_visible"):
                return False
            raise
        as_member = parsing.profile(user | {"is_restricted": False, "is_ultra_restricted": False}, self.bob)
        return not (as_member.is_outsider or as_member.is_deactivated)

    async def profiles(self) -> list[Profile]:
        return [parsing.profile(raw, self.bob) async for raw in self._pages(self.web.users_list, "members")]

    async def group_handles(self) -> dict[str, str]:
        async with self._listing_groups:
            if clock.now() >= self._groups_fresh_until:
                self._groups_fresh_until = clock.now() + _GROUPS_FRESH_FOR
                with suppress(SlackError):
                    listed = await self.call_once(self.web.usergroups_list, include_disabled=True)
                    self._groups = {group["id"]: group["handle"] for group in listed["usergroups"]}
        return self._groups

    async def channel(self, channel_id: str) -> ChannelInfo:
        return parsing.channel((await self.call(self.web.conversations_info, channel=channel_id))["channel"])

    async def members(self, channel_id: str) -> list[str]:
        return [id_ async for id_ in self._pages(self.web.conversations_members, "members", channel=channel_id)]

    async def channels_of(self, person_id: str) -> list[ChannelInfo]:
        types = "public_channel,private_channel,mpim"
        found = self._pages(self.web.users_conversations, "channels", user=person_id, types=types)
        return [parsing.channel(raw) async for raw in found]

    async def public_channels(self, *, archived_too: bool = False) -> list[ChannelInfo]:
        wanted: Json = {"types": "public_channel", "exclude_archived": not archived_too}
        found = self._pages(self.web.conversations_list, "channels", **wanted)
        return [parsing.channel(raw) async for raw in found]

    async def open_dm(self, person_id: str) -> str:
        return str((await self.call(self.web.conversations_open, users=person_id))["channel"]["id"])

    async def is_undisturbed(self, person_id: str, at: datetime) -> bool:
        dnd = await self.call(self.web.dnd_info, user=person_id)
        is_scheduled = dnd.get("dnd_enabled") and dnd["next_dnd_start_ts"] <= at.timestamp() < dnd["next_dnd_end_ts"]
        return bool(is_scheduled or dnd.get("snooze_enabled"))

    async def read(self, place: Place, *, since: str = "", until: str = "", limit: int = 200) -> list[Message]:
        found = await self._read(place, since, until, limit)
        parsed = filter(None, (parsing.message(raw, place.channel_id, self.bob) for raw in found))
        return await asyncio.to_thread(list, parsed) if len(found) > _PARSED_AT_ONCE else list(parsed)

    async def openers(self, channel_id: str, since: str, until: str) -> AsyncGenerator[Opener]:
        span: Json = between(since, until) | {"channel": channel_id, "inclusive": True, "include_all_metadata": True}
        async for raw in self._pages(self.web.conversations_history, "messages", **span):
            # The caller reads each thread next. Once Slack has limited that, some calls are left to others' replies.
            is_paced = "latest_reply" in raw and time.monotonic() < self._threads_paced_until
            await asyncio.sleep(self._wait_for("conversations_replies", _THREADS_A_MINUTE) if is_paced else 0)
            yield Opener(raw["ts"], raw.get("latest_reply", ""), parsing.message(raw, channel_id, self.bob))

    async def page(self, place: Place, since: str, until: str, *, pace: int | None) -> Page:
        method: Method = self.web.conversations_replies if place.thread else self.web.conversations_history
        if pace and (wait := self._wait_for(method.__name__, pace)):
            raise SlackError("Waiting, to leave Slack's limit to replies.", "ratelimited", wait)
        where = {"channel": place.channel_id} | ({"ts": place.thread} if place.thread else {})
        call = self.call_once if pace else self.call
        answer = await call(method, **where, **between(since, until), limit=_PAGE_LENGTH)
        found = (
            Opener(raw["ts"], raw.get("latest_reply", ""), parsing.message(raw, place.channel_id, self.bob))
            for raw in answer["messages"]
        )
        has_more = answer.get("has_more") or (answer.get("response_metadata") or {}).get("next_cursor")
        return Page(await asyncio.to_thread(list, found), bool(has_more and answer["messages"]))

    async def post(self, place: Place, post: Post, mark: Mark) -> str:
        # A preview would fetch a link that the model wrote, with whatever it put in the address.
        options = _where(place) | _as(post.speaker) | {"unfurl_links": False, "unfurl_media": False}
        send = partial(self.call_once, self.web.chat_postMessage, **options)
        return str((await _send_as_slack_allows(send, blocks.summary(post), blocks.of_post(post), mark))["ts"])

    async def post_ephemeral(self, place: Place, person_id: str, post: Post) -> None:
        await self.post_ephemeral_blocks(place, person_id, blocks.summary(post), blocks.of_post(post))

    async def post_ephemeral_blocks(self, place: Place, person_id: str, text: str, content: list[blocks.Block]) -> None:
        send = partial(self.call, self.web.chat_postEphemeral, **_where(place), user=person_id)
        await _send_as_slack_allows(send, text, content)

    async def start_stream(self, place: Place, person_id: str, markdown: str, speaker: Speaker | None) -> "SlackStream":
        stream = SlackStream(self, place, person_id, speaker)
        await stream.show(markdown)
        return stream

    async def replace_footer(self, place: Place, ts: str, footer: Footer) -> None:
        for raw in await self._read(place, ts, ts, 1):
            # Blocks would hide the words of a message that went out as bare text.
            if raw.get("blocks") and (mark := parsing.mark_of(raw)) and mark != parsing.WITHDRAWN:
                content = blocks.marked([*blocks.without_footer(raw["blocks"]), *blocks.of_footer(footer)], mark)
                await self._update(place.channel_id, ts, "Bob's answer", content)

    async def set_second_footer(self, place: Place, ts: str, footer: Footer) -> bool:
        for raw in await self._read(place, ts, ts, 1):
            if raw.get("blocks") and (mark := parsing.mark_of(raw)) and mark != parsing.WITHDRAWN:
                content = blocks.with_second_footer(raw["blocks"], footer, mark)
                await self._update(place.channel_id, ts, "Bob's answer", content)
                return True
        return False

    async def attachment(self, file: Attachment) -> Attachment:
        try:
            return parsing.attachment((await self.call(self.web.files_info, file=file.id))["file"])
        except SlackError as error:
            refused = f"Slack did not show it to me ({error.code}). Attach it again, in a place that I am in"
            reason = downloads.NO_SCOPE if error.code == "missing_scope" else refused
            raise formats.refusal(file.name or "that file", reason) from None

    async def download(self, file: Attachment) -> bytes:
        return await downloads.download(self.http, file, self.web.token or "", self.web.base_url)

    async def upload(self, place: Place, name: str, content: bytes, post: Post, mark: Mark) -> str:
        ticket = await self.call(self.web.files_getUploadURLExternal, filename=name, length=len(content))
        try:
            url, timeout = ticket["upload_url"], aiohttp.ClientTimeout(total=downloads.SECONDS)
            async with self.http.post(url, data=content, raise_for_status=True, timeout=timeout, proxy=proxy_for(url)):
                pass
        except (aiohttp.ClientError, TimeoutError) as error:
            # The address is a credential, and the error would quote it.
            raise SlackError(f"Slack did not take the file ({type(error).__name__}).", "unreachable") from None
        await self.call_once(
            self.web.files_completeUploadExternal,
            files=[{"id": ticket["file_id"], "title": name}],
            channel_id=place.channel_id,
            thread_ts=place.thread or None,
            blocks=blocks.marked(blocks.of_post(post), mark),
        )
        return str(ticket["file_id"])

    async def delete(self, channel_id: str, ts: str) -> None:
        try:
            await self.call(self.web.chat_delete, channel=channel_id, ts=ts)
        except SlackError as error:
            if error.code in _NOT_DELETED:
                await self._withdraw(channel_id, ts)
            elif error.code != "message_not_found":
                raise

    async def react(self, channel_id: str, ts: str, emoji: str, *, remove: bool = False) -> None:
        reaction, target = (channel_id, ts, emoji), {"channel": channel_id, "timestamp": ts, "name": emoji}
        with suppress(SlackError):
            if remove and reaction not in self._left_out:
                await self.call_once(self.web.reactions_remove, **target)
            elif remove:
                self._left_out.remove(reaction)
            # Slack allows fewer removals than additions, and a sign of work must not stay for ever.
            elif emoji == "eyes" and self._wait_for("reactions_add", _REMOVALS_A_MINUTE):
                self._left_out.add(reaction)
            else:
                await self.call_if_calm(self.web.reactions_add, **target)

    async def set_working(self, place: Place, *, is_working: bool) -> None:
        # A status that is not cleared spins for an hour, so that call is worth waiting for.
        call, status = (self.call_if_calm, "processing") if is_working else (self.call, "active")
        try:
            await call(
                self.web.agents_sessions_setStatus, channel_id=place.channel_id, thread_ts=place.thread, status=status
            )
        except SlackError as error:
            log.log(logging.WARNING if error.code == "not_authorized" else logging.DEBUG, "%s", error)

    def permalink(self, place: Place, ts: str) -> str:
        in_thread = f"?thread_ts={place.thread}" if place.thread not in ("", ts) else ""
        return f"{self.bob.url.rstrip('/')}/archives/{place.channel_id}/p{ts.replace('.', '')}{in_thread}"

    async def _withdraw(self, channel_id: str, ts: str) -> None:
        """Take the words out of a message that Slack will not delete."""
        try:
            await self.call(self.web.chat_stopStream, channel=channel_id, ts=ts)
        except SlackError as error:
            # Any lasting refusal means that it is no open stream.
            if error.is_passing:
                raise
        await self._update(channel_id, ts, _WITHDRAWN, blocks.marked([blocks.literal(_WITHDRAWN)], parsing.WITHDRAWN))

    async def _update(self, channel_id: str, ts: str, text: str, content: list[blocks.Block]) -> None:
        try:
            await self.call(self.web.chat_update, channel=channel_id, ts=ts, text=text, blocks=content)
        except SlackError as error:
            if not (error.code in _NOT_UPDATED or error.is_about_blocks):
                raise
            log.warning("One of Bob's messages stays as it was. %s", error)

    async def _read(self, place: Place, since: str, until: str, limit: int) -> list[Json]:
        span: Json = between(since, until) | {
            "channel": place.channel_id,
            "inclusive": True,
            "include_all_metadata": True,
        }
        found = []
        if place.thread:
            found = [
                raw async for raw in self._pages(self.web.conversations_replies, "messages", ts=place.thread, **span)
            ]
        else:
            async for raw in self._pages(self.web.conversations_history, "messages", limit=min(limit, 999), **span):
                found.append(raw)
                if len(found) == limit:
                    break
        # A thread's first message comes with every page, whatever the span.
        in_span = {raw["ts"]: raw for raw in found if since <= raw["ts"] <= (until or raw["ts"])}
        return [in_span[ts] for ts in sorted(in_span)[-limit:]]


class SlackStream:
    def __init__(self, client: SlackClient, place: Place, person_id: str, speaker: Speaker | None) -> None:
        self.ts = ""
        self._speaker = speaker
        self._client = client
        self._place = place
        self._person_id = person_id
        self._sent = 0

    async def show(self, markdown: str) -> None:
        # A mention that is cut in two would not be recognised, so a `<` near the end waits for what follows.
        opening = markdown.find("<", -blocks.LONGEST_CONTROL)
        safe = blocks.defuse(markdown)
        safe = safe if opening < 0 else safe[: len(safe) - len(blocks.defuse(markdown[opening:]))]
        web, piece = self._client.web, safe[self._sent :]
        if not self.ts:
            recipient = {"recipient_user_id": self._person_id, "recipient_team_id": self._client.bob.team_id}
            started = await self._client.call_if_calm(
                web.chat_startStream,
                **_where(self._place),
                **recipient,
                **_as(self._speaker),
                markdown_text=piece or None,
            )
            self.ts = started["ts"]
        elif piece:
            await self._client.call_if_calm(web.chat_appendStream, **self._message, markdown_text=piece)
        self._sent += len(piece)

    async def finish(self, post: Post, mark: Mark) -> None:
        await self._client.call_once(
            self._client.web.chat_stopStream,
            **self._message,
            markdown_text=blocks.defuse(post.markdown)[self._sent :] or None,
            blocks=blocks.marked(blocks.of_footer(post.footer), mark),
            metadata=blocks.metadata_of(mark),
        )

    @property
    def _message(self) -> Json:
        return {"channel": self._place.channel_id, "ts": self.ts}


def between(since: str, until: str = "") -> Json:
    """Return the arguments for reading a period.

    Given only `oldest`, Slack starts from the oldest message, and a limit would cut off the newest.
    """
    return {"oldest": since or None, "latest": until or ts_of(clock.now() + timedelta(days=1))}


async def _send_as_slack_allows(
    send: Callable[..., Awaitable[Json]], summary: str, content: list[blocks.Block], mark: Mark | None = None
) -> Json:
    """Send the blocks, else plain sections with the buttons, else bare text. What Slack refuses, it has not posted."""
    for form in (content, blocks.simplified(content)):
        try:
            return await send(text=summary, blocks=blocks.marked(form, mark) if mark else form)
        except SlackError as error:
            if not error.is_about_blocks:
                raise
            log.warning("A message goes out in a plainer form. %s", error)
    options = {"mrkdwn": False, "metadata": blocks.metadata_of(mark)} if mark else {}
    return await send(text=blocks.escape(blocks.words_of(content)) or summary, **options)


def _where(place: Place) -> Json:
    return {"channel": place.channel_id, "thread_ts": place.thread or None}


def _as(speaker: Speaker | None) -> Json:
    return {"username": speaker.name, "icon_emoji": f":{speaker.icon}:"} if speaker else {}
