"""The median time of a search, embedding included. The engines take turns, so both meet the same load."""

import tempfile
from pathlib import Path
from statistics import median

from benchmarks.recall import crowd, data, engines
from benchmarks.recall.data import Kind
from benchmarks.recall.engines import Bob, Mem0

LARGE = 100_000
SIZES = ("LoCoMo's size", f"{LARGE:,} items")
_TURN = 20

Asked = list[tuple[str, Kind, list[str]]]


async def measure(folder: Path, mem0: Mem0 | None) -> dict[str, dict[str, float]]:
    """Milliseconds, by engine and size."""
    corpora = data.locomo(folder, "message", "scoring")
    others = {"mem0": mem0} if mem0 else {}
    async with engines.bob() as bob:
        records = [record for corpus in corpora for record in corpus.records]
        await bob.add(records)
        if mem0:
            mem0.call("load", table="small", rows=[(r.scope, r.ref, [engines.for_mem0(r)]) for r in records])
        asked: Asked = [(c.scope, c.kind, [ask.text for ask in c.asks[:60]]) for c in corpora]
        small = await _race({"Bob": bob, **others}, asked)

    questions = [ask.text for corpus in data.locomo(folder, "note", "tuning") for ask in corpus.asks[:40]]
    with tempfile.TemporaryDirectory() as scratch:
        await crowd.store(Path(scratch), crowd.rows(folder, LARGE, 1), 1)
        if mem0:
            rows = [(scope, n, [part.text for part in parts]) for scope, n, parts in crowd.rows(folder, LARGE, 1)]
            mem0.call("load", table="large", rows=rows)
        async with engines.bob(folder=Path(scratch)) as bob:
            large = await _race({"Bob": bob, **others}, [(crowd.scope_name(0), "note", questions)])
    return {name: dict(zip(SIZES, (small[name], large[name]), strict=True)) for name in small}


async def _race(rivals: dict[str, Bob | Mem0], asked: Asked) -> dict[str, float]:
    seconds: dict[str, list[float]] = {name: [] for name in rivals}
    for scope, kind, texts in asked:
        for start in range(0, len(texts), _TURN):
            for name, engine in rivals.items():
                answers = await engine.ask(scope, kind, texts[start : start + _TURN], cutoff=True)
                seconds[name] += [answer.seconds for answer in answers]
    return {name: 1000 * median(times) for name, times in seconds.items()}
