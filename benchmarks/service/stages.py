"""Where a reply's time goes. Run as a program, this is `bob run`, noting when each stage begins."""

import asyncio
import atexit
import json
import pkgutil
import runpy
import statistics
import sys
import time
from bisect import bisect
from itertools import pairwise
from pathlib import Path

from benchmarks.service.replies import PAUSE_SECONDS, WARM_UP, questions_on
from benchmarks.service.rig import Rig, with_notes

NOTES = 10_000
FIRST = "Slack's event reaches Bob"
BEGINS_WITH = {
    "Committing the message": "bob.features.chat.inbox.receive",
    "The ack, the asker, settings and skills": "bob.features.chat.router.MessageRouter.run",
    "Searching, and loading the hits": "bob.jobs.recall.recall",
    "Recording what the job was given": "bob.jobs.context.check_unchanged",
    "Writing the prompt": "bob.jobs.prompt.prompt",
    "Calling the model": "bob.llm.chat.ChatModel.turn",
    "Checking the audience again": "bob.jobs.outbox.Delivery.send",
    "Posting": "bob.slack.client.SlackClient.post",
}
_FILE = "stages.json"


async def measure(cache):
    """Return each stage's median. Both processes read the machine's one monotonic clock."""
    async with with_notes(cache, NOTES) as folder, Rig(people=20) as rig:
        replies = []
        async with rig.running((sys.executable, "-m", __name__), folder):
            for number, question in enumerate(questions_on(NOTES)):
                started = time.monotonic()
                await rig.reply_seconds(rig.people[number % 20], rig.general, question)
                replies.append((started, time.monotonic()))
                await asyncio.sleep(PAUSE_SECONDS)
        begun = json.loads((folder / _FILE).read_text())
    taken = []
    for started, ended in replies[WARM_UP:]:
        moments = [started, *(times[bisect(times, started)] for times in begun.values()), ended]
        taken.append([1000 * (end - start) for start, end in pairwise(moments)])
    medians = map(statistics.median, zip(*taken, strict=True))
    return {f"{stage}, ms": median for stage, median in zip((FIRST, *BEGINS_WITH), medians, strict=True)}


def _note_calls(path):
    """Return a list that receives the time of each call of a function."""
    holder, _, name = path.rpartition(".")
    owner, times = pkgutil.resolve_name(holder), []
    original = getattr(owner, name)

    def noting(*arguments, **options):
        times.append(time.monotonic())
        return original(*arguments, **options)

    setattr(owner, name, noting)
    return times


if __name__ == "__main__":
    noted = {stage: _note_calls(path) for stage, path in BEGINS_WITH.items()}
    atexit.register(lambda: Path(_FILE).write_text(json.dumps(noted)))
    sys.argv = ["bob", "run"]
    runpy.run_module("bob", run_name="__main__")
