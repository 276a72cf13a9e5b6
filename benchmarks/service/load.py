"""Many mentions at once: how soon each is acknowledged, whether each is answered once, and what Bob's memory does."""

import asyncio
import re
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from benchmarks.service.replies import questions_on
from benchmarks.service.rig import BOB, Rig, with_notes
from tests.support.model_server import extraction

NOTES = 10_000
PEOPLE = 500
CHANNELS = 25
QUIET_SECONDS = 10


async def burst(cache, rate, seconds, *, rate_limits=False):
    async with (
        with_notes(cache, NOTES) as folder,
        Rig(PEOPLE, CHANNELS, rate_limits=rate_limits) as rig,
        rig.running((*BOB, "run"), folder),
    ):
        questions = questions_on(NOTES)
        await rig.reply_seconds(rig.people[0], rig.general, questions[0])
        tally = Tally(rig)

        async def mention(number):
            sent = time.perf_counter()
            await rig.slack.say(*_asker(rig, number), f"@Bob {questions[number % len(questions)]}")
            return time.perf_counter() - sent

        started, acks = time.perf_counter(), []
        for number in range(rate * seconds):
            await asyncio.sleep(started + number / rate - time.perf_counter())
            acks.append(asyncio.create_task(mention(number)))
        waits = await asyncio.gather(*acks)
        await tally.reach(len(acks))
        return {
            "mentions": len(acks),
            "slowest ack, s": max(waits),
            "acks later than 3 s": sum(wait > 3 for wait in waits),
            "answered once": sum(count == 1 for count in tally.answers.values()),
            "answered twice": sum(count > 1 for count in tally.answers.values()),
            "calls that Slack refused": sum(bool(call.error) for call in rig.slack.calls),
            "jobs a minute": 60 * len(acks) / (time.perf_counter() - started),
        }


async def learning(cache, a_minute, seconds, model_seconds):
    """Start conversations at this rate, under Slack's limits. One in twenty teaches something."""
    async with (
        with_notes(cache, NOTES) as folder,
        Rig(PEOPLE, CHANNELS, rate_limits=True) as rig,
        rig.running((*BOB, "run"), folder, BOB_QUIET_SECONDS=str(QUIET_SECONDS)),
    ):
        said_at, lags, calls_at = {}, {}, []

        async def extract(request):
            text, number = re.search(r'"says": "(Order (\d+) [^"]+)"', request.prompt).groups()
            lags[number] = time.perf_counter() - said_at[number] - QUIET_SECONDS
            calls_at.append(time.perf_counter())
            await asyncio.sleep(model_seconds)
            return extraction() if int(number) % 20 else extraction(text)

        rig.model.extract = extract
        await rig.reply_seconds(rig.people[0], rig.general, "hello")
        started, replies = time.perf_counter(), []

        async def mention(number):
            asked = await rig.slack.say(*_asker(rig, number), f"@Bob Order {number} ships by sea.", wait=False)
            await rig.slack.until(lambda: rig.has_answered(asked), 300)
            return time.perf_counter() - said_at[str(number)]

        for number in range(a_minute * seconds // 60):
            await asyncio.sleep(started + 60 * number / a_minute - time.perf_counter())
            said_at[str(number)] = time.perf_counter()
            replies.append(asyncio.create_task(mention(number)))
        replies = await asyncio.gather(*replies)
        deadline = time.perf_counter() + 300
        while len(lags) < len(said_at) and time.perf_counter() < deadline:  # noqa: ASYNC110
            await asyncio.sleep(1)
        calls = Counter(call.method for call in rig.slack.calls)
        return {
            "conversations": len(said_at),
            "learned from": len(lags),
            "median wait after going quiet, s": statistics.median(lags.values()),
            "longest wait after going quiet, s": max(lags.values()),
            "most at once": max(sum(0 <= at - one < model_seconds for one in calls_at) for at in calls_at),
            "median reply meanwhile, s": statistics.median(replies),
            "99th percentile of those, s": statistics.quantiles(replies, n=100)[-1],
            "reads of a thread": calls["conversations.replies"],
            "reads of a channel": calls["conversations.history"],
        }


async def memory(cache, jobs):
    """Bob's resident memory at each tenth of the way."""
    async with (
        with_notes(cache, NOTES) as folder,
        Rig(PEOPLE, CHANNELS) as rig,
        rig.running((*BOB, "run"), folder) as bob,
    ):
        questions, tally, figures = questions_on(NOTES), Tally(rig), {}
        for number in range(1, jobs + 1):
            await rig.slack.say(*_asker(rig, number), f"@Bob {questions[number % len(questions)]}", wait=False)
            await tally.reach(number - 20)
            if number % (jobs // 10) == 0:
                figures[f"MB after {number:,} jobs"] = _resident_megabytes(bob.pid)
                print(*[*figures.items()][-1], file=sys.stderr)
        return figures


def _resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 1e6


def _asker(rig, number):
    channel = rig.channels[1 + number % (CHANNELS - 1)]
    people = [member for member in channel.members if member.role != "bot"]
    return people[number // CHANNELS % len(people)], channel


class Tally:
    """Counts finished answers by thread, reading each of the sandbox's calls once."""

    def __init__(self, rig):
        self.answers = Counter()
        self._slack, self._read = rig.slack, len(rig.slack.calls)

    async def reach(self, count):
        while len(self.answers) < count:
            await self._slack.until(lambda: len(self._slack.calls) > self._read, 180)
            calls, self._read = self._slack.calls[self._read :], len(self._slack.calls)
            for call in calls:
                if call.method in ("chat.postMessage", "chat.stopStream") and not call.error:
                    self.answers[call.arguments.get("thread_ts") or call.arguments["ts"]] += 1
