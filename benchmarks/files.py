"""How files scale. Run: python -m benchmarks.files [facts|sizes]"""

import asyncio
import json
import random
import resource
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from benchmarks.service.rig import ANSWER, BOB, Rig
from tests.support import documents
from tests.support.model_server import ToolCall, in_turn

WORDS = "the team invoice client pays within days after delivery unless contract says otherwise support".split()  # noqa: SIM905
FACT = "The zebra enclosure opens on the ninth"
QUESTION = "when does the zebra enclosure open?"
SELF = (sys.executable, "-m", "benchmarks.files")


def sheet(count, planted=None):
    pick = random.Random(1).randrange
    rows = [[f"N{n}", FACT if n == planted else WORDS[pick(14)], Decimal(pick(10**6)) / 100] for n in range(count)]
    return [["Order", "Note", "Amount"], *rows]


def as_csv(rows):
    return "".join(f"{order},{note},{amount}\n" for order, note, amount in rows).encode()


def as_workbook(rows):
    return documents.workbook(Orders=rows)


def as_pdf(count, planted):
    pick = random.Random(1).choices
    pages = ["\n".join(f"{' '.join(pick(WORDS, k=11))}." for _ in range(36)) for _ in range(count)]
    pages[planted] += f"\n{FACT}."
    return documents.pdf(*pages)


async def ask(rig, person, text, **fields):
    """Say it in their DM, and return Bob's answer."""
    channel = rig.slack.dm(person)
    asked = await rig.slack.say(person, channel, text, **fields)

    def answers():
        return [one for one in rig.slack.messages(channel) if one.ts > asked.ts and one.buttons]

    await rig.slack.until(answers, 900)
    return answers()[-1].visible_text


async def facts():
    """A planted fact and an exact sum reach the model, from an attached file and from a saved one."""
    rows = sheet(50_000, 38_888)
    query = ToolCall("query_table", {"name": "orders.xlsx", "sql": "SELECT sum(Amount) FROM t1"})
    made = {"orders.xlsx": as_workbook(rows), "handbook.pdf": as_pdf(300, 233)}
    with tempfile.TemporaryDirectory() as folder:
        async with Rig() as rig, rig.running((*BOB, "run"), folder):
            for person, (name, content) in zip(rig.people, made.items(), strict=False):
                rig.model.answer = in_turn(query, ANSWER) if name == "orders.xlsx" else ANSWER
                file = rig.slack.attach(name, content)
                await ask(rig, person, QUESTION, files=[file])
                assert FACT in rig.model.requests[-1].prompt
                for result in rig.model.requests[-1].tool_results:
                    assert json.loads(result.split("\n")[1], parse_float=Decimal) == [sum(row[2] for row in rows[1:])]
                rig.model.answer = ANSWER
                await ask(rig, person, "save this", files=[file])
                await ask(rig, person, QUESTION)
                assert FACT in rig.model.requests[-1].prompt
                print(f"{name}: the fact reached the model, attached and saved.")


def read(name):
    """Do the reading process's work, and print its CPU time and peak memory."""
    from bob.memory.documents import TableQuery, child, matching

    count, suffix = int(Path(name).stem), Path(name).suffix
    rows = [] if suffix == ".pdf" else sheet(count, count * 7 // 9)
    content = {".csv": as_csv, ".xlsx": as_workbook}[suffix](rows) if rows else as_pdf(count, count * 7 // 9)
    total, rows, started = sum(row[2] for row in rows[1:]), None, time.process_time()
    if total:
        [[found]] = child.query(suffix, content, TableQuery("SELECT sum(Amount) FROM t1", seconds=600))["rows"]
        assert Decimal(str(found)) == total
    summed = time.process_time()
    assert FACT in matching.find(child.read(suffix, content, child.Screen(masks=True)).pieces, QUESTION)[0].text
    print(
        f"{name}, {len(content) / 2**20:.1f} MB: {time.process_time() - summed:.1f} s of CPU to read and search, "
        f"{summed - started:.1f} s to sum, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB at most"
    )


async def sizes():
    for name in ("300.pdf", "3000.pdf", "50000.csv", "500000.csv", "50000.xlsx", "500000.xlsx"):
        await (await asyncio.create_subprocess_exec(*SELF, "read", name)).wait()


if __name__ == "__main__":
    if sys.argv[1:2] == ["read"]:
        read(sys.argv[2])
    else:
        for part in sys.argv[1:] or ("facts", "sizes"):
            asyncio.run({"facts": facts, "sizes": sizes}[part]())
