"""The model's tools for reading a channel and a thread."""

import asyncio
import time
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from pydantic import BaseModel, Field

from bob import clock
from bob.errors import SlackError
from bob.features.chat.tools import channel_named
from bob.jobs import citing, prompt, readings, sources
from bob.jobs.readings import Excerpt
from bob.jobs.run import Run
from bob.jobs.tool import Result, ToolFailed, tool
from bob.ports import Message, time_of, ts_of
from bob.text import counted, zone

PAGE_MESSAGES = 5000
PAGE_SECONDS: float = 30
LOOK_BACK = timedelta(days=30)
OLDER_OPENERS = 2000
"""Slack lists replies only by their thread. Bob looks for threads that began in the days before, and this many more."""
_SECONDS_TO_ANSWER = 120
_TS = r"\d{10}\.\d{6}"


class ReadingChannel(BaseModel):
    """Read all that was said in a channel over a period, with its threads, when the request needs it."""

    channel: str = Field(default="", description="Its name. Leave it out for this channel.")
    days: int = Field(default=7, ge=1, le=3650, description="The period's length, unless you give `since`.")
    since: str = Field(default="", description="As 2026-03-02 or 2026-03-02T09:00, in the person's time zone.")
    until: str = Field(default="", description="Likewise, and included. Leave it out for now.")
    page: str = Field(default="", pattern=rf"^({_TS}-{_TS}-{_TS})?$", description="From the last result, to read on.")


class ReadingThread(BaseModel):
    """Read the whole Slack thread that a message is in, or that a note came from."""

    message: str = Field(max_length=500, description="Its ref, or a Slack link to it.")


@dataclass(frozen=True)
class _Span:
    since: str
    until: str
    before: str
    """The threads that began from here on have been read."""


async def _read_channel(run: Run, wanted: ReadingChannel) -> Result:
    briefing = run.briefing
    room = await channel_named(run, wanted.channel)
    if not (room and readings.may_read(briefing.audience, room, briefing.request.room)):
        raise ToolFailed("I can't read that from here. Add me to it, and ask in that channel or in a DM.", "refused")
    span = _Span(*wanted.page.split("-")) if wanted.page else _period(wanted, briefing.sources.timezone)
    messages, rest, seen_from = await _page(run, room.id, span)
    excerpt = await readings.screened(run.services, briefing.audience, room, messages)

    def local(ts: str) -> str:
        return f"{time_of(ts).astimezone(zone(briefing.sources.timezone)):%a %d %b %Y %H:%M}"

    told = f"The period is {local(span.since)} to {local(span.until)}. Each thread that was active in it is whole"
    told += f", but for any that began before {local(seen_from)}. Say that you missed those." if seen_from else "."
    if seen_from:
        briefing.sources.unfinished.add(f"old threads of {room.id}")
    key = f"{room.id} {span.since} {span.until}"
    if rest is None:
        briefing.sources.unfinished.discard(key)
        is_all = not (wanted.page or seen_from or excerpt.is_partial)
        told += " This is all of it." if is_all else " This is the last page."
    else:
        briefing.sources.unfinished.add(key)
        told += f" Threads that began before {local(rest.before)} are not read yet."
        if run.deadline - time.monotonic() < _SECONDS_TO_ANSWER:
            told += " There is no time to read on. Answer now, and say how far back you read."
        else:
            told += f' To read on, call again with page="{rest.since}-{rest.until}-{rest.before}".'
    return await _result(run, excerpt, told, "a channel")


def _period(wanted: ReadingChannel, timezone: str) -> _Span:
    def moment(typed: str, *, is_end: bool) -> datetime:
        with suppress(ValueError):
            typed = f"{date.fromisoformat(typed)}T{'23:59:59.999999' if is_end else '00:00'}"
        found = datetime.fromisoformat(typed)
        return found if found.tzinfo else found.replace(tzinfo=zone(timezone))

    try:
        until = min(moment(wanted.until, is_end=True), clock.now()) if wanted.until else clock.now()
        since = moment(wanted.since, is_end=False) if wanted.since else until - timedelta(days=wanted.days)
    except (ValueError, OverflowError):
        raise ToolFailed("Give `since` and `until` as 2026-03-02 or 2026-03-02T09:00.", "wrong arguments") from None
    # Slack's timestamps begin in 2001.
    if until < (since := max(since, time_of("1010000000"))):
        raise ToolFailed("The period must begin before it ends, and in the past.", "wrong arguments")
    return _Span(ts_of(since), ts_of(until), ts_of(until + timedelta(milliseconds=1)))


async def _page(run: Run, channel_id: str, span: _Span) -> tuple[list[Message], _Span | None, str]:
    """Return the newest threads that are unread, in order of time, and what is left of the span.

    If the channel is too long to look for old threads to its start, the last value says how far back Bob looked.
    """
    threads, count, rest, older = list[list[Message]](), 0, span, 0
    oldest = ts_of(time_of(span.since) - LOOK_BACK)
    try:
        # Slack allows some 50 threads a minute, so a busy channel's page ends by the clock.
        async with (
            asyncio.timeout(PAGE_SECONDS),
            aclosing(run.services.slack.openers(channel_id, "", span.before)) as openers,
        ):
            async for opener in openers:
                if (older := older + (opener.ts < oldest)) > OLDER_OPENERS:
                    return _in_order(threads), None, opener.ts
                if opener.ts >= span.before or max(opener.ts, opener.latest_reply) < span.since:
                    continue
                if count >= PAGE_MESSAGES:
                    break
                thread = [opener.message] if opener.message else []
                if opener.latest_reply:
                    thread = await readings.whole_thread(run.services, channel_id, opener.ts)
                if len(thread) > readings.LONGEST_THREAD:
                    run.briefing.sources.unfinished.add(opener.ts)
                threads.append(thread)
                count, rest = count + len(thread), replace(span, before=opener.ts)
            else:
                return _in_order(threads), None, ""
    except TimeoutError:
        pass
    except SlackError as error:
        if not (threads and error.is_passing):
            raise
    return _in_order(threads), rest, ""


def _in_order(threads: list[list[Message]]) -> list[Message]:
    """Return the threads' messages in reading order.

    A reply that was also sent to the channel stays in its thread alone.
    """
    return [*{message.ts: message for thread in reversed(threads) for message in thread}.values()]


async def _read_thread(run: Run, wanted: ReadingThread) -> Result:
    briefing, link = run.briefing, wanted.message.strip("[^] ")
    if source := briefing.sources.by_ref.get(link):
        await citing.look_up(run, [link])
        link = source.link or ""
    for place, ts in sources.permalinks(link).values():
        thread = await readings.read_thread(run.services, briefing.audience, briefing.request.room, place, ts)
        return await _result(run, thread, "They are one thread.", "a thread")
    raise ToolFailed("That leads to no Slack message that I can open from here.", "wrong arguments")


async def _result(run: Run, excerpt: Excerpt, told: str, what: str) -> Result:
    def text() -> str:
        rows = map(prompt.quoted, prompt.message_rows(run.briefing, excerpt.messages, with_threads=True))
        return "\n".join([f"{prompt.about_excerpt(excerpt)} {told} (data)", *rows])

    run.briefing.read_channels.add(excerpt.room.id)
    if excerpt.is_partial:
        run.briefing.sources.unfinished.add(excerpt.room.id)
    return Result(
        await asyncio.to_thread(text),
        f"Read {counted(len(excerpt.messages), 'message')} of {what}",
        inherited=[*excerpt.used_ids],
        messages=[*excerpt.stamps],
        if_long="condense",
        is_masked=True,
    )


READ_CHANNEL = tool("read_channel", ReadingChannel, _read_channel, "members")
READ_THREAD = tool("read_thread", ReadingThread, _read_thread, "members")
