"""Finds the skills that may fit a request, and the one that fits so well that it is loaded at once."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bob.db.engine import Database
from bob.memory import skills
from bob.memory.skills import Known
from bob.recall.search import Query, Search
from bob.workspace.audience import Audience

MOST_OFFERED = 5
_SHORTLIST = 10
_REQUEST_LENGTH = 500
_MOST_NAMES = 50
_PATIENCE_SECONDS = 3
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


@dataclass(frozen=True)
class SkillMatch:
    offered: Sequence[Known] = ()
    """Best first."""
    strong: Known | None = None


async def match_skills(
    db: Database, search: Search, audience: Audience, request: str, *, only_built_in: bool = False
) -> SkillMatch:
    text = " ".join(request[:_REQUEST_LENGTH].split())
    asked = [name for before, name, after in _ASKED_FOR.findall(text.lower()) if before or after or "-" in name]
    named = [*asked, *(name for name in _NAME.findall(text.lower()) if "-" in name)][:_MOST_NAMES]
    known = skills.built_in_for(audience)
    ranked = [*known]
    if not only_built_in:
        found = await search.find(audience, Query(text, ("skill",), limit=_SHORTLIST, cutoff=False))
        ranked = [*dict.fromkeys([*(hit.item.title for hit in found), *ranked])]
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
    return SkillMatch([*{one.skill.name: one for one in (*first, *order)}.values()][:MOST_OFFERED], strong)


async def _scored(search: Search, text: str, candidates: Sequence[Known]) -> list[tuple[float, Known]] | None:
    if not (candidates and text):
        return []
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            likeness = await search.likeness(text, [one.skill.summary for one in candidates])
    except TimeoutError:
        return None
    if likeness is None:
        return None
    return sorted(zip(likeness, candidates, strict=True), key=lambda pair: -pair[0])


def _strong(text: str, scored: Sequence[tuple[float, Known]]) -> Known | None:
    """A question of fact, or a request to change a skill, names its topic and wants none of its steps."""
    if not scored or _ASKS_FOR_A_FACT.match(text.lower()) or _ABOUT_SKILLS.search(text.lower()):
        return None
    (best, known), second = scored[0], scored[1][0] if len(scored) > 1 else 0
    return known if best >= _STRONG and best - second >= _LEAD and known.skill.loads_itself else None
