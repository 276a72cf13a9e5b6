"""Reply time, from the mention to the answer: beside two other bots, and in a small and a large workspace."""

import asyncio
import random
import statistics
import sys
from contextlib import AsyncExitStack

from benchmarks.service.corpus import facts
from benchmarks.service.rig import BOB, Rig, copy_of, import_notes, with_notes
from benchmarks.service.workspaces import EMBEDDED, Size, workspace

WARM_UP = 30
MEASURED = 200
# Bob embeds the chat a tenth of a second after his answer, which must not fall in another bot's turn.
PAUSE_SECONDS = 0.15


async def medians(rigs):
    """The bots take turns, so that each meets the machine in the same mood."""
    times = {name: [] for name in rigs}
    for number in range(WARM_UP + MEASURED):
        for name, (rig, questions) in rigs.items():
            channel = rig.channels[number % 2]
            person = random.Random(number).choice([one for one in channel.members if one.role != "bot"][:200])
            times[name].append(await rig.reply_seconds(person, channel, questions[number % len(questions)]))
            await asyncio.sleep(PAUSE_SECONDS)
    return {f"{name}, ms": 1000 * statistics.median(seconds[WARM_UP:]) for name, seconds in times.items()}


def questions_on(notes):
    asked = [question for _, question in facts(notes)]
    return random.Random(1).sample(asked, min(notes, WARM_UP + MEASURED))


def bots(postgres, mem0_python, notes):
    """Return each bot's command, by name."""
    commands = {"Bob": (*BOB, "run"), "bare bot": (sys.executable, "-m", "benchmarks.service.bare_bot")}
    if postgres:
        commands["mem0 bot"] = (mem0_python, "-m", "benchmarks.service.mem0_bot", str(notes))
    return commands


async def beside_others(cache, postgres, mem0_python, notes=10_000):
    commands = bots(postgres, mem0_python, notes)
    async with AsyncExitStack() as stack:
        folder = await stack.enter_async_context(with_notes(cache, notes))
        rigs = {}
        for name, command in commands.items():
            rig = await stack.enter_async_context(Rig(people=20))
            await stack.enter_async_context(rig.running(command, folder, BENCHMARK_POSTGRES=postgres or ""))
            rigs[name] = rig, questions_on(notes)
        figures = await medians(rigs)
    return figures | {f"Bob / {name}": figures["Bob, ms"] / figures[f"{name}, ms"] for name in list(commands)[1:]}


async def by_size(cache):
    async with AsyncExitStack() as stack:
        rigs = {}
        for name, people, channels, notes in (("tiny", 20, 2, 50), ("large", 5000, 2000, 100_000)):
            made = await (workspace(cache, Size(notes, 0)) if notes > EMBEDDED else import_notes(cache / name, notes))
            folder = stack.enter_context(copy_of(made))
            rig = await stack.enter_async_context(Rig(people, channels))
            await stack.enter_async_context(rig.running((*BOB, "run"), folder))
            await rig.until_idle()
            rigs[name] = rig, questions_on(notes)
        figures = await medians(rigs)
    return figures | {"large / tiny": figures["large, ms"] / figures["tiny, ms"]}
