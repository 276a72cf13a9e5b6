"""Shows that Bob is working. A quick answer needs neither sign, which saves Slack's rate limits for slow ones."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from bob.ports import Place, Slack

T = TypeVar("T")

SIGN_AFTER_SECONDS = 0.2
STREAM_AFTER_SECONDS = 0.4
STREAM_EVERY_SECONDS = 0.5
STOP_NOTICED_WITHIN_SECONDS = 0.5
_WHOLE_WITHIN_SECONDS = 0.01
"""An answer that comes in one burst is posted, which takes one call and not two."""


@asynccontextmanager
async def working_on(slack: Slack, channel_id: str, ts: str) -> AsyncIterator[None]:
    done = asyncio.Event()

    async def sign() -> None:
        if not await _is_set_within(done, SIGN_AFTER_SECONDS):
            await slack.react(channel_id, ts, "eyes")
            await done.wait()
            await slack.react(channel_id, ts, "eyes", remove=True)

    task = asyncio.create_task(sign())
    try:
        yield
    finally:
        done.set()
        await task


@asynccontextmanager
async def streamed_to(show: Callable[[str], Awaitable[None]]) -> AsyncIterator[Callable[[str], Awaitable[None]]]:
    """Gives a function that takes the model's pieces of text. `show` gets the first words, then all so far."""
    pieces: list[str] = []
    done, has_begun = asyncio.Event(), asyncio.Event()
    earliest = time.monotonic() + STREAM_AFTER_SECONDS

    async def pump() -> None:
        await has_begun.wait()
        shown, pause = 0, max(earliest - time.monotonic(), _WHOLE_WITHIN_SECONDS)
        while not await _is_set_within(done, pause):
            pause = STREAM_EVERY_SECONDS
            if len(pieces) > shown:
                shown = len(pieces)
                await show("".join(pieces).strip())

    async def take(piece: str) -> None:
        if task.done():
            task.result()
        pieces.append(piece)
        if piece.strip():
            has_begun.set()

    task = asyncio.create_task(pump())
    try:
        yield take
    finally:
        # A call that is on its way must end first, or nobody would know whether it arrived.
        done.set()
        has_begun.set()
        await task


async def stoppable(slack: Slack, place: Place, work: Awaitable[T], check: Callable[[], Awaitable[object]]) -> T:
    """Shows Slack's Stop button, where there is one. The click may reach another Bob, so `check` reads the database."""
    if not (slack.has_agent_view and place.thread):
        return await work
    task = asyncio.ensure_future(work)
    try:
        await slack.set_working(place, is_working=True)
        while not (await asyncio.wait([task], timeout=STOP_NOTICED_WITHIN_SECONDS))[0]:
            await check()
        return task.result()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        await slack.set_working(place, is_working=False)


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
