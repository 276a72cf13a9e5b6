"""Failures on demand, and Slack's rate limits."""

import asyncio
import math
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from ..model import Call


@dataclass(eq=False)
class Fault:
    method: str
    error: str
    times: int
    after: int
    applied: bool
    retry_after: int


@dataclass(eq=False)
class Hold:
    """Parks calls to one method. Use it in a `with` block, or call `release`."""

    method: str
    after: int
    applied: bool
    calls: list[Call] = field(default_factory=list)
    discarded: bool = False
    released: asyncio.Event = field(default_factory=asyncio.Event)
    _reached: asyncio.Event = field(default_factory=asyncio.Event)

    async def reached(self, timeout: float = 5) -> Call:  # noqa: ASYNC109
        """Wait for the first call to be parked."""
        await asyncio.wait_for(self._reached.wait(), timeout)
        return self.calls[0]

    def release(self) -> None:
        """Let the calls go on. They take effect even if the caller has died meanwhile."""
        self.released.set()

    def discard(self) -> None:
        """Drop the calls' connections, as if they had never arrived."""
        self.discarded = not self.released.is_set()
        self.release()

    async def park(self, call: Call) -> None:
        self.calls.append(call)
        self._reached.set()
        await self.released.wait()

    def __enter__(self) -> "Hold":
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class Faults:
    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.holds: list[Hold] = []

    def fault_for(self, method: str) -> Fault | None:
        for fault in self.faults:
            if fault.method == method and fault.times > 0 and _is_due(fault):
                fault.times -= 1
                return fault
        return None

    def hold_for(self, method: str) -> Hold | None:
        waiting = (hold for hold in self.holds if hold.method == method and not hold.released.is_set())
        return next(filter(_is_due, waiting), None)


def _is_due(rule: Fault | Hold) -> bool:
    rule.after -= 1
    return rule.after < 0


class RateLimits:
    """Counted in real time, because that is what a client waits in."""

    def __init__(self) -> None:
        self._recent: defaultdict[tuple[str, str], deque[float]] = defaultdict(deque)

    def seconds_to_wait(self, call: Call, per_minute: int) -> int:
        # Posting is limited in each channel, with room for a short burst.
        posting = call.method == "chat.postMessage"
        window = 5 if posting else 60
        recent, now = self._recent[call.method, str(call.arguments["channel"]) if posting else ""], time.monotonic()
        while recent and recent[0] <= now - window:
            recent.popleft()
        if len(recent) >= per_minute * window // 60:
            return math.ceil(recent[0] + window - now)
        recent.append(now)
        return 0
