"""Gets each of Bob's messages to Slack whole and exactly once, in as many parts as it takes."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from bob.errors import SlackError
from bob.ports import Footer, Mark, Message, Place, Post, Slack, Speaker, Stream
from bob.work.queue import Lease

log = logging.getLogger(__name__)

Check = Callable[[], Awaitable[object]]

CONTINUED = Footer("continued…")
MOST_DOUBTS = 2
# In bytes, of which a stream holds about 10,600. The rest is room for a repeated fence.
PART_SIZE = 10_000
LINE_SIZE = 4000
# Slack turns each heading, rule, table and fence into blocks of their own, and a message holds 50.
BLOCKS_A_PART = 20

_FENCE = re.compile(r" {0,3}(`{3,20}|~{3,20})")
_STARTS_BLOCK = re.compile(r" {0,3}(?:#{1,6}\s|---|\*\*\*|\|[\s:]*-|```|~~~)")


def split(markdown: str) -> list[str]:
    """Cut Markdown into parts that each fit a message. A code block that is cut is closed and opened again."""
    parts: list[str] = []
    lines: list[str] = []
    size = blocks = 0
    opener = closer = ""
    for line in _lines(markdown):
        if size + _size(line) > PART_SIZE or (blocks >= BLOCKS_A_PART and not closer):
            text = "".join(lines)
            parts.append(text.removesuffix("\n") + f"\n{closer}" if closer else text)
            lines, size, blocks = [opener], 0, 0
        lines.append(line)
        size += _size(line)
        blocks += not closer and bool(_STARTS_BLOCK.match(line))
        if fence := _FENCE.match(line):
            if not closer and fence[1] not in line[fence.end() :]:
                opener, closer = line[:60].rstrip() + "\n", fence[1]
            elif closer and line.strip().startswith(closer) and not line[fence.end() :].strip():
                opener = closer = ""
    parts.append("".join(lines))
    return [part for part in parts if part.strip()] or [""]


def _size(text: str) -> int:
    """A `<` may have to be sent as `&lt;`."""
    return len(text.encode(errors="replace")) + 3 * text.count("<")


def _lines(markdown: str) -> Iterator[str]:
    for line in markdown.splitlines(keepends=True):
        start = 0
        step = LINE_SIZE // 4 if "<" in line or not line.isascii() else LINE_SIZE
        while len(line) - start > step:
            end = line.rfind(" ", start + step // 2, start + step) + 1 or start + step
            yield line[start:end]
            start = end
        yield line[start:]


async def _no_check() -> None:
    pass


class Delivery:
    def __init__(self, slack: Slack, place: Place, key: str, since: str) -> None:
        """`since` is a timestamp from before anything with this key can have been sent."""
        self._slack = slack
        self._place = place
        self.key = key
        self._since = since
        self._stream: Stream | None = None
        self._shown = ""
        self._can_stream = bool(place.thread)
        self._has_leftovers = False

    async def recover(self) -> list[Message]:
        """The parts that an earlier attempt sent, if it sent them all. An unfinished message is removed."""
        sent = [
            message
            for message in await self._slack.read(self._place, since=self._since)
            # Only a stream that never finished has no mark, and one job at a time streams into a thread.
            if message.from_bob and (message.mark.key == self.key if message.mark else self._place.thread)
        ]
        if any(message.mark and message.mark.is_last for message in sent):
            return [message for message in sent if message.mark]
        for message in sent:
            await self._slack.delete(self._place.channel_id, message.ts)
        self._has_leftovers = False
        return []

    async def was_sent(self) -> bool:
        """Whether the last part is in Slack."""
        sent = await self._slack.read(self._place, since=self._since)
        return any(message.mark and message.mark.key == self.key and message.mark.is_last for message in sent)

    async def show(self, person_id: str, markdown: str, speaker: Speaker | None = None) -> None:
        """Stream the text so far, where Slack allows. Whatever goes wrong here, `send` still delivers it all."""
        if not self._can_stream:
            return
        first, *others = split(markdown)
        if _size(first) > PART_SIZE - LINE_SIZE:
            # The last line may yet outgrow this part, and what was streamed cannot be taken back.
            first = first[: first.rfind("\n") + 1]
        if others or not first.strip() or len(first) < len(self._shown):
            return
        try:
            if self._stream:
                await self._stream.show(first)
            else:
                self._stream = await self._slack.start_stream(self._place, person_id, first, speaker)
            self._shown = first
        except SlackError as error:
            log.debug("Streaming stopped. %s", error)
            if error.code != "ratelimited" or not self._stream:
                self._can_stream = False
                self._has_leftovers = bool(self._stream) or error.is_uncertain

    async def send(self, post: Post, before_each: Check = _no_check) -> str:
        """Returns the timestamp of the last part, which has the footer.

        `before_each` may stop the delivery by raising. It runs before every part, and again after every wait.
        """
        *leading, last = split(post.markdown)
        pieces = [
            Post(markdown=part, footer=CONTINUED, speaker=post.speaker, mentions=post.mentions) for part in leading
        ]
        pieces.append(replace(post, markdown=last))
        ts = ""
        for number, piece in enumerate(pieces):
            mark = Mark(self.key, number, is_last=number == len(leading))
            streamed = await self._finish_stream(piece, mark, before_each) if number == 0 else None
            ts = streamed or await self._post(piece, mark, before_each)
        return ts

    async def discard(self) -> None:
        """Take down what was streamed. If that fails, the next attempt's `recover` does it."""
        if self._stream:
            with suppress(SlackError):
                await self._slack.delete(self._place.channel_id, self._stream.ts)

    async def _finish_stream(self, piece: Post, mark: Mark, check: Check) -> str | None:
        # A mention is sure to notify only in a new message.
        if self._stream and self._can_stream and piece.markdown.startswith(self._shown) and not piece.mentions:
            await check()
            try:
                await self._stream.finish(piece, mark)
                return self._stream.ts
            except SlackError as error:
                log.debug("The stream could not be finished. %s", error)
        if (self._stream or self._has_leftovers) and (whole := await self.recover()):
            return whole[-1].ts
        return None

    async def _post(self, piece: Post, mark: Mark, check: Check) -> str:
        doubts = 0
        while True:
            await check()
            try:
                return await self._slack.post(self._place, piece, mark)
            except SlackError as error:
                doubts += error.is_uncertain
                if not (error.retry_after or error.is_uncertain) or doubts > MOST_DOUBTS:
                    raise
                await asyncio.sleep(error.retry_after or 0.2 * doubts)
            if doubts:
                for message in await self._slack.read(self._place, since=self._since):
                    if message.mark == mark:
                        return message.ts


async def send_once(slack: Slack, lease: Lease, place: Place, post: Post, since: str, name: str = "only") -> str:
    """For a message that is ready whole. `name` tells apart several from one piece of work."""
    delivery = Delivery(slack, place, f"{lease.work.key}:{name}", since)
    if lease.is_retry and (sent := await delivery.recover()):
        return sent[-1].ts
    return await delivery.send(post)
