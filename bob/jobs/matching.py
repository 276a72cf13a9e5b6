"""Which skills a request is offered, and whether one fits so well that it is loaded unasked."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from bob.db.engine import Database
from bob.memory import drafts, skills
from bob.memory.skills import Known
from bob.recall.meaning import Floats
from bob.recall.search import Query, Search
from bob.workspace.audience import Audience

MOST_OFFERED = 5
_SHORTLIST = 10
_REQUEST_LENGTH = 500
_MOST_NAMES = 50
_PATIENCE_SECONDS = 3
_MOST_VECTORS = 5000
# Chosen on one half of benchmarks/skills.yaml.
_WORTH_OFFERING, _STRONG, _LEAD = 0.15, 0.5, 0.16

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")
_ASKED_FOR = re.compile(
    r"(?<!n't )(?<!n’t )(?<!not )(?<!never )\b(?:use|using|run|follow|load|apply|with) "
    r"(?:(?:the|our|my|your) )?(skill )?[`\"“]?([a-z0-9-]{1,64})[`\"”]?( skill)?"
)
_ABOUT_SKILLS = re.compile(r"\bskills?\b")
_ASKS_FOR_A_FACT = re.compile(
    r"\W*(?:who|whose|when|where|which|did|does|is|are|was|were|has|have|how (?:long|many))\b"
)

_vectors: WeakKeyDictionary[Search, dict[str, Floats]] = WeakKeyDictionary()
"""Of the descriptions seen lately, by their fingerprints, for each embedding model."""


@dataclass(frozen=True)
class Match:
    offered: Sequence[Known] = ()
    """Best first."""
    strong: Known | None = None


async def match(db: Database, search: Search, audience: Audience, request: str) -> Match:
    text = " ".join(request[:_REQUEST_LENGTH].split())
    found = await search.find(audience, Query(text, ("skill",), limit=_SHORTLIST, cutoff=False))
    ranked = [*dict.fromkeys([*(hit.item.title for hit in found), *skills.built_in_for(audience)])]
    asked = [name for before, name, after in _ASKED_FOR.findall(text.lower()) if before or after or "-" in name]
    named = [*asked, *(name for name in _NAME.findall(text.lower()) if "-" in name)][:_MOST_NAMES]
    async with db.read() as session:
        known = await skills.by_name(session, audience, [*named, *ranked])
    candidates = [known[name] for name in ranked if name in known]
    scored = await _scored(search, text, candidates)
    if scored is None:
        # With no vectors, the order of the search is all that is known, and nothing counts as strong.
        order, strong = candidates, None
    else:
        order = [one for likeness, one in scored if likeness >= _WORTH_OFFERING]
        strong = _strong(text, scored)
    strong = next((known[name] for name in asked if name in known), strong)
    first = [known[name] for name in named if name in known]
    return Match([*{one.skill.name: one for one in (*first, *order)}.values()][:MOST_OFFERED], strong)


async def _scored(search: Search, text: str, candidates: Sequence[Known]) -> list[tuple[float, Known]] | None:
    kept = _vectors.setdefault(search, {})
    keys = [drafts.fingerprint(one.skill.summary) for one in candidates]
    vectors = {key: kept[key] for key in keys if key in kept}
    new = {key: one.skill.summary for key, one in zip(keys, candidates, strict=True) if key not in vectors}
    if not (candidates and text):
        return []
    try:
        embedded = await asyncio.wait_for(search.embed([text, *new.values()]), _PATIENCE_SECONDS)
    except TimeoutError:
        return None
    if embedded is None:
        return None
    vectors |= zip(new, embedded[1:], strict=True)
    if len(kept) > _MOST_VECTORS:
        kept.clear()
    kept |= vectors
    likeness = np.stack([vectors[key] for key in keys]) @ embedded[0]
    return sorted(zip(likeness.tolist(), candidates, strict=True), key=lambda pair: -pair[0])


def _strong(text: str, scored: Sequence[tuple[float, Known]]) -> Known | None:
    """A question of fact, or a request to change a skill, names its topic and wants none of its steps."""
    if not scored or _ASKS_FOR_A_FACT.match(text.lower()) or _ABOUT_SKILLS.search(text.lower()):
        return None
    (best, known), second = scored[0], scored[1][0] if len(scored) > 1 else 0
    return known if best >= _STRONG and best - second >= _LEAD and known.skill.loads_itself else None
