"""How fast `bob import` is beside the embedding model alone, its memory, and how a running Bob answers meanwhile.

python -m benchmarks.importing --notes 100000

It reads memory from /proc, so it runs on Linux.
"""

import argparse
import asyncio
import json
import re
import sqlite3
import statistics
import time
from contextlib import closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.service.corpus import facts
from benchmarks.service.rig import BOB, Rig
from bob.recall import embedder

MODEL_SAMPLE = 2500
SECONDS_BETWEEN_QUESTIONS = 2
QUIET_QUESTIONS = 10


def model_speed(texts):
    """Notes a second, with nothing else to do."""
    encode, _ = embedder.local("english")
    started = time.perf_counter()
    for text in texts:
        encode([text])
    return len(texts) / (time.perf_counter() - started)


def megabytes(process):
    with suppress(OSError, TypeError):
        return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) / 1024
    return None


def embedded(folder):
    with closing(sqlite3.connect(folder / "bob.db")) as connection:
        query = "SELECT count(vector) FROM passage JOIN item ON item.id = item_id WHERE origin = 'imported'"
        return connection.execute(query).fetchone()[0]


async def ask(rig, questions, number):
    return await rig.reply_seconds(
        rig.people[number % len(rig.people)], rig.general, questions[number % len(questions)]
    )


async def import_beside_bob(folder, questions):
    async with Rig() as rig, rig.running((*BOB, "run"), folder, BOB_DATABASE_URL=""):
        await rig.reply_seconds(rig.people[0], rig.general, "remember that lunch is at noon")
        quiet = [await ask(rig, questions, number) for number in range(QUIET_QUESTIONS)]
        busy, memory = [], []
        started = time.perf_counter()
        process = await asyncio.create_subprocess_exec(
            *BOB, "import", "notes.jsonl", cwd=folder, env=rig.environment(folder, BOB_DATABASE_URL="")
        )

        async def keep_asking():
            while process.returncode is None:
                await asyncio.sleep(SECONDS_BETWEEN_QUESTIONS)
                memory.append(megabytes(process))
                busy.append(await ask(rig, questions, len(busy)))

        asking = asyncio.create_task(keep_asking())
        failed = await process.wait()
        seconds = time.perf_counter() - started
        await asking
    if failed:
        raise SystemExit("The import failed.")
    return seconds, [size for size in memory if size], quiet, busy


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--notes", type=int, default=100_000)
    count = parser.parse_args().notes
    notes, questions = zip(*facts(count), strict=True)
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        lines = (json.dumps({"text": note, "author": "Ana Ruiz", "ref": number}) for number, note in enumerate(notes))
        (folder / "notes.jsonl").write_text("\n".join(lines))
        before = model_speed(notes[:MODEL_SAMPLE])
        seconds, memory, quiet, busy = asyncio.run(import_beside_bob(folder, questions))
        model = statistics.mean([before, model_speed(notes[-MODEL_SAMPLE:])])
        if (done := embedded(folder)) != count:
            raise SystemExit(f"Only {done:,} of {count:,} notes have a vector.")
    print(f"The model alone: {model:,.0f} notes a second")
    print(
        f"bob import, start-up included: {count / seconds:,.0f} notes a second, {count / seconds / model:.0%} of that"
    )
    if memory:
        print(
            f"Its memory: {memory[len(memory) // 4]:.0f} MB after a quarter of the time, {max(memory):.0f} MB at most"
        )
    print(
        f"Bob's replies: a median of {statistics.median(quiet) * 1000:.0f} ms before. Meanwhile {len(busy)} of them, "
        f"a median of {statistics.median(busy) * 1000:.0f} ms, {max(busy) * 1000:.0f} ms at most"
    )


if __name__ == "__main__":
    main()
