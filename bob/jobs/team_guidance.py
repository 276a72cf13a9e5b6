"""Gathers how the team wants a job done: its instructions, its rules, and the skills that may fit."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import BuiltInUse
from bob.jobs import receipt
from bob.jobs.skill_matching import MOST_OFFERED, match_skills
from bob.memory import skills
from bob.memory.skills import Known
from bob.recall.search import Query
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
