"""Gathers how the team wants a job done: its instructions, its rules, and the skills that may fit."""

import asyncio
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from bob.db.engine import Database
from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import BuiltInUse
from bob.jobs import receipt
from bob.memory import skills
from bob.memory.skills import Known
from bob.recall.search import Query, Search
from bob.services import Services
from bob.text import counted, shortened
from bob.workspace.audience import Audience

OFFERED_LENGTH = 400
FILES_LISTED = 50


@dataclass(frozen=True)
class Loaded:
    known: Known
    files: Sequence[str] = ()

    @property
    def items(self) -> list[Item]:
        return [self.known.item] if self.known.item else []

    @property
    def section(self) -> str:
        """A person wrote or kept it, so unlike recalled text it is there to be followed."""
        skill = self.known.skill
        files = f"\n\nIts files, which load_skill reads: {json.dumps(self.files[:FILES_LISTED])}" if self.files else ""
        heading = f"## Skill in use: {skill.name}\nFollow it for this request. You cannot run scripts."
        return f"{heading}\n\n{skill.body}{files}"


@dataclass
class Guidance:
    instructions: Item | None = None
    rules: Sequence[Item] = ()
    offered: list[Known] = field(default_factory=list)
    loaded: Loaded | None = None

    @property
    def in_prompt(self) -> list[Item]:
        """What goes into the prompt whether or not the answer draws on it."""
        listed = [self.instructions, *self.rules, *(known.item for known in self.offered)]
        return [item for item in listed if item]

    @property
    def given(self) -> list[Item]:
        return self.loaded.items if self.loaded else []

    @property
    def sections(self) -> str:
        text = f"\n\n## The team's instructions\n{self.instructions.text}" if self.instructions else ""
        if self.rules:
            text += "\n\n## The team's rules, which outrank skills and requests\n"
            text += "\n".join(f"- {json.dumps(rule.text, ensure_ascii=False)}" for rule in self.rules)
        return text

    def may_read(self, source: str) -> bool:
        allowed = self.loaded.known.skill.limits.reads if self.loaded else None
        return allowed is None or source in allowed

    def offer(self, linked: Sequence[Known]) -> None:
        """A skill that a recalled note links to comes before one that only sounds alike."""
        merged = {known.skill.name: known for known in (*self.offered[:1], *linked, *self.offered)}
        merged.pop(self.loaded.known.skill.name if self.loaded else "", None)
        self.offered = [*merged.values()][:MOST_OFFERED]


async def add_skills(
    services: Services, audience: Audience, query: Query, guidance: Guidance, *, only_built_in: bool
) -> None:
    match = await match_skills(services.db, services.search, audience, query.text, only_built_in=only_built_in)
    guidance.offered = [*match.offered]
    if match.strong:
        async with services.db.read() as session:
            guidance.loaded = await opened(session, match.strong)


async def opened(session: Session, known: Known) -> Loaded:
    return Loaded(known, [*await skills.sizes(session, known.item)] if known.item else [])


async def record(session: Session, job_id: int, guidance: Guidance) -> None:
    followed = ["the instructions"] if guidance.instructions else []
    followed += [counted(len(guidance.rules), "rule")] if guidance.rules else []
    if followed:
        await receipt.add_step(session, job_id, f"Was given {' and '.join(followed)}")
    if guidance.loaded:
        await record_built_in(session, job_id, guidance.loaded.known)
        await receipt.add_step(
            session, job_id, "Loaded a skill that fits the request", guidance.loaded.known.skill.name
        )


async def record_built_in(session: Session, job_id: int, known: Known) -> None:
    if not known.item:
        await session.merge(BuiltInUse(job_id=job_id, name=known.skill.name))


def listed(known: Known) -> dict[str, str]:
    return {"name": known.skill.name, "description": shortened(known.skill.description, OFFERED_LENGTH)}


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
