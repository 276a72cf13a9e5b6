"""How much of a question's evidence lands in the top 10."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from statistics import mean

from benchmarks.recall import data, engines
from benchmarks.recall.data import Corpus, Part
from benchmarks.recall.engines import Bob, Mem0

Figures = dict[str, float]


async def measure(engine: Bob | Mem0, folder: Path, part: Part) -> Figures:
    figures = {}
    office = data.gatemem(folder, "message", part)
    for kind in ("message", "note"):
        corpora = data.locomo(folder, kind, part)
        figures[f"LoCoMo {kind}s"] = mean(await _shares_found(engine, corpora))
        if isinstance(engine, Bob):
            figures[f"LoCoMo {kind}s, with the cut-off"] = mean(await _shares_found(engine, corpora, again=True))
            strangers = {"general": data.unrelated(part), "GateMem": [a.text for c in office for a in c.asks]}
            for name, texts in strangers.items():
                figures[f"No {kind}s for {name} questions"] = await _share_refused(engine, corpora, texts)
    figures["GateMem office"] = mean(share == 1 for share in await _shares_found(engine, office))
    return figures


async def languages() -> Figures:
    """English notes, asked about in English and in six other languages, with the cut-off."""
    figures = {}
    english, others = data.examples("note"), data.in_other_languages()
    for model in ("english", "multilingual"):
        async with engines.bob(model) as bob:
            await bob.add(english.records)
            figures[f"{model} model, English"] = mean(await _shares_found(bob, [english], again=True))
            shares = await _shares_found(bob, [others], again=True)
            for number, language in enumerate(data.LANGUAGES):
                figures[f"{model} model, {language}"] = mean(shares[number :: len(data.LANGUAGES)])
            figures[f"{model} model, no notes"] = await _share_refused(bob, [english], data.unrelated("scoring"))
    return figures


async def _shares_found(engine: Bob | Mem0, corpora: Sequence[Corpus], *, again: bool = False) -> list[float]:
    """Each question is asked once the records before it are stored. `again` asks once more, with the cut-off."""
    shares = []
    for corpus in corpora:
        stored = 0
        for after, group in groupby(sorted(corpus.asks, key=lambda ask: ask.after), lambda ask: ask.after):
            if not again:
                await engine.add(corpus.records[stored:after])
            stored, asks = after, [*group]
            answers = await engine.ask(corpus.scope, corpus.kind, [ask.text for ask in asks], cutoff=again)
            shares += [ask.found(answer.refs) for ask, answer in zip(asks, answers, strict=True)]
    return shares


async def _share_refused(bob: Bob, corpora: Sequence[Corpus], texts: Sequence[str]) -> float:
    answers = [answer for c in corpora for answer in await bob.ask(c.scope, c.kind, texts, cutoff=True)]
    return mean(not answer.refs for answer in answers)
