"""Measure Bob as a service, against the sandbox and an instant model. Run it on an idle machine."""

import argparse
import asyncio
import sys
import tempfile
from pathlib import Path

from benchmarks.service import breadth, felt, load, replies, stages
from benchmarks.service.workspaces import Size

parser = argparse.ArgumentParser("python -m benchmarks.service", description=__doc__)
parser.add_argument(
    "parts", nargs="+", choices=("reply", "stages", "felt", "size", "load", "limited", "learning", "memory", "breadth")
)
parser.add_argument("--postgres", metavar="URL", help="a server with pgvector; without it, the mem0 bot is left out")
parser.add_argument("--mem0-python", default=sys.executable, help="a Python that has mem0, if this one does not")
parser.add_argument("--rate", type=int, default=100, help="mentions a second, for the load and limited parts")
parser.add_argument("--seconds", type=int, default=60, help="for the load and limited parts")
parser.add_argument("--rounds", type=int, default=20, help="for the felt part")
parser.add_argument("--conversations", type=int, default=500, help="a minute, for the learning part")
parser.add_argument("--model-seconds", type=float, default=3, help="to read a conversation, for the learning part")
parser.add_argument("--jobs", type=int, default=50_000, help="for the memory part")
parser.add_argument("--sizes", type=Size.parse, nargs="+", default=breadth.SIZES, help="NOTES/MESSAGES, for breadth")
parser.add_argument("--without", nargs="+", default=(), metavar="VERB", help="verbs that breadth leaves out")
parser.add_argument("--cache", type=Path, help="a folder that keeps the imported notes between runs")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as temporary:
    cache = arguments.cache or Path(temporary)
    measures = {
        "reply": lambda: replies.beside_others(cache, arguments.postgres, arguments.mem0_python),
        "stages": lambda: stages.measure(cache),
        "felt": lambda: felt.measure(cache, arguments.postgres, arguments.mem0_python, arguments.rounds),
        "size": lambda: replies.by_size(cache),
        "load": lambda: load.burst(cache, arguments.rate, arguments.seconds),
        "limited": lambda: load.burst(cache, arguments.rate, arguments.seconds, rate_limits=True),
        "learning": lambda: load.learning(
            cache, arguments.conversations, 2 * arguments.seconds, arguments.model_seconds
        ),
        "memory": lambda: load.memory(cache, arguments.jobs),
        "breadth": lambda: breadth.measure(cache, arguments.sizes, arguments.without),
    }
    for part in arguments.parts:
        for name, value in asyncio.run(measures[part]()).items():
            print(f"{part:<10}{name:<50}{value:>10.2f}", flush=True)
