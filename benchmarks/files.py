"""How saving a file scales, and how long it holds up the event loop. Run: python benchmarks/files.py"""

import asyncio
import random
import tempfile
import time
from pathlib import Path

from bob.config import Config
from bob.db.engine import open_database
from bob.memory import files
from bob.workspace.audience import OPERATOR
from bob.workspace.scopes import WORKSPACE

WORDS = "the team invoice client pays within days after delivery unless contract says otherwise support".split()  # noqa: SIM905
TICK_SECONDS = 0.005


def sample(suffix: str, size: int) -> bytes:
    pick = random.Random(1).choices
    lines = [" ".join(pick(WORDS, k=12)) for _ in range(1000)]
    block = "".join(f"{n},{line},{n * 7}.50\n" if suffix == "csv" else f"{line}.\n" for n, line in enumerate(lines))
    return (block * (size // len(block) + 1)).encode()[:size]


async def watch(pauses: list[float]) -> None:
    while True:
        before = time.perf_counter()
        await asyncio.sleep(TICK_SECONDS)
        pauses.append(time.perf_counter() - before - TICK_SECONDS)


async def main(folder: Path) -> None:
    async with open_database(Config(data_dir=folder, database_url=None)) as db:
        for suffix in ("txt", "csv"):
            took = []
            for megabytes in (2, 20):
                content, pauses = sample(suffix, megabytes * 2**20), [0.0]
                watcher, start = asyncio.create_task(watch(pauses)), time.perf_counter()
                upload = await files.prepare(f"{megabytes}.{suffix}", content)
                read = time.perf_counter()
                async with db.write() as session:
                    await files.save(session, OPERATOR, upload, upload.draft(WORKSPACE))
                took.append(time.perf_counter() - start)
                watcher.cancel()
                print(
                    f"{upload.path}: read in {read - start:.1f} s, stored in {start + took[-1] - read:.2f} s, "
                    f"longest pause of the event loop {max(pauses) * 1000:.0f} ms"
                )
            print(f"Ten times the size takes {took[1] / took[0]:.1f} times as long.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary)))
