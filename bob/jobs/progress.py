"""Shows that Bob is working. A quick answer needs neither sign, which saves Slack's rate limits for slow ones."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from bob.ports import Slack

SIGN_AFTER_SECONDS = 0.2
STREAM_EVERY_SECONDS = 0.5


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
    """Gives a function that takes the model's pieces of text. `show` gets all the text so far, now and then."""
    pieces: list[str] = []
    done = asyncio.Event()

    async def pump() -> None:
        shown = 0
        while not await _is_set_within(done, STREAM_EVERY_SECONDS):
            if len(pieces) > shown:
                shown = len(pieces)
                await show("".join(pieces).strip())

    async def take(piece: str) -> None:
        if task.done():
            task.result()
        pieces.append(piece)

    task = asyncio.create_task(pump())
    try:
        yield take
    finally:
        # A call that is on its way must end first, or nobody would know whether it arrived.
        done.set()
        await task


async def _is_set_within(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
