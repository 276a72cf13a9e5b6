"""Runs the examples that skills carry, in a memory of their own that holds those skills and nothing else."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from bob.config import Config
from bob.db.engine import Database, open_database
from bob.errors import ModelError, Refused
from bob.exchange.skills import Found, read
from bob.features.skills.tools import LOAD, Loading, part_of
from bob.jobs import prompt, skill_matching
from bob.jobs.skill_limits import apply_to
from bob.jobs.team_guidance import Loaded
from bob.jobs.tool import ToolFailed
from bob.llm import ChatModel, Dialogue
from bob.memory import skills
from bob.memory.skill_format import InvalidSkill
from bob.memory.skills import Folder, Known
from bob.recall.search import Search
from bob.text import shortened
from bob.workspace import scopes
from bob.workspace.audience import Audience

TESTS_FILE = "tests.yaml"
MOST_EXAMPLES = 100
MOST_BYTES = 200_000
_MOST_SKILLS = 100_000
_MOST_TURNS = 5


class Example(BaseModel):
    model_config = ConfigDict(extra="forbid")

    request: str = Field(min_length=1)
    applies: bool = True
    includes: list[str] = Field(default=[], max_length=MOST_EXAMPLES)
    excludes: list[str] = Field(default=[], max_length=MOST_EXAMPLES)


@dataclass(frozen=True)
class Outcome:
    verdict: Literal["passed", "failed", "skipped", "warning"]
    where: str
    what: str

    def __str__(self) -> str:
        return f"{self.verdict:<8} {self.where}: {self.what}"


async def run(config: Config, folder: Path | None, scope: str) -> AsyncIterator[Outcome]:
    found = await asyncio.to_thread(list, read(folder)) if folder else await _stored(config, scope)
    async with AsyncExitStack() as stack:
        apart = {"data_dir": Path(stack.enter_context(TemporaryDirectory())), "database_url": None}
        db = await stack.enter_async_context(open_database(config.model_copy(update=apart)))
        search, model = Search(db, config), ChatModel(config)
        stack.push_async_callback(search.stop)
        stack.push_async_callback(model.close)
        async with db.write() as session:
            for content in (one.content for one in found if isinstance(one.content, Folder)):
                await skills.import_folder(session, Folder(content.text, content.skill), scopes.WORKSPACE)
        await search.settle()
        for one in found:
            async for outcome in _test(db, search, model, one):
                yield outcome


async def _stored(config: Config, scope: str) -> list[Found]:
    async with open_database(config) as db, db.read() as session:
        items, _ = await skills.page(session, Audience.of_members([scope]), 0, _MOST_SKILLS, None)
        folders = [
            Folder(item.text, Known.of(item).skill, await skills.files(session, item))
            for item in items
            if item.status == "active"
        ]
    return [Found(one.skill.name, one, one.skill.warnings) for one in folders]


async def _test(db: Database, search: Search, model: ChatModel, found: Found) -> AsyncIterator[Outcome]:
    for warning in found.warnings:
        yield Outcome("warning", found.where, warning)
    try:
        if isinstance(folder := found.content, Refused):
            raise folder
        examples = _examples(folder.files.get(TESTS_FILE, b"[]"))
    except Refused as refusal:
        yield Outcome("failed", found.where, str(refusal))
        return
    if not examples:
        yield Outcome("passed", found.where, f"It is well formed, and has no examples in {TESTS_FILE}.")
    for example in examples:
        asked = f"“{shortened(example.request, 60)}”"
        match = await skill_matching.match_skills(db, search, Audience.of_scopes([scopes.WORKSPACE]), example.request)
        problems = _misfits(folder.skill.name, example, match)
        needs_answer = bool(example.includes or example.excludes)
        if needs_answer and model.configured:
            problems += await _faults(model, folder, example)
        if problems:
            yield Outcome("failed", found.where, f"{asked} {' '.join(problems)}")
        elif needs_answer and not model.configured:
            yield Outcome("skipped", found.where, f"{asked} Its answer needs a chat model. Set OPENAI_API_KEY.")
        else:
            yield Outcome("passed", found.where, asked)


def _examples(content: bytes) -> Sequence[Example]:
    try:
        listed = yaml.load(content, yaml.BaseLoader) if len(content) <= MOST_BYTES else None
        if isinstance(listed, list) and len(listed) <= MOST_EXAMPLES:
            return TypeAdapter(list[Example]).validate_python(listed)
    except (yaml.YAMLError, ValidationError, RecursionError):
        pass
    raise InvalidSkill(
        f"{TESTS_FILE} must be a YAML list of up to {MOST_EXAMPLES} examples, in {MOST_BYTES // 1000} kB. Give each a "
        "request and, if you like, applies, and lists named includes and excludes."
    )


def _misfits(name: str, example: Example, match: skill_matching.SkillMatch) -> list[str]:
    if example.applies and name not in [known.skill.name for known in match.offered]:
        return ["The skill is not offered for it. Put the request's words in the description."]
    if not example.applies and match.strong and match.strong.skill.name == name:
        return ["The skill is loaded for it. Narrow the description."]
    return []


async def _faults(model: ChatModel, folder: Folder, example: Example) -> list[str]:
    try:
        answer = (await _answer(model, folder, example.request)).casefold()
    except ModelError as error:
        return [str(error)]
    missing = [f"The answer lacks “{words}”." for words in example.includes if words.casefold() not in answer]
    return missing + [f"The answer has “{words}”." for words in example.excludes if words.casefold() in answer]


async def _answer(model: ChatModel, folder: Folder, request: str) -> str:
    """Run one example. The model can read the skill's files, though not the expected answers, and has no other tool."""

    async def ignore(_: str) -> None:
        pass

    files = {path: content for path, content in folder.files.items() if path != TESTS_FILE}
    loaded = Loaded(Known(folder.skill, folder.text), [*files])
    dialogue = Dialogue(prompt.INSTRUCTIONS, f"{loaded.section}\n\n## Request\n{request}")
    apply_to(dialogue, loaded)
    for _ in range(_MOST_TURNS):
        if not (await model.turn(dialogue, [LOAD.spec] if files else [], ignore, lambda _: None)).calls:
            break
        while call := dialogue.unanswered:
            try:
                wanted = Loading.model_validate_json(call.arguments)
                call.result = part_of(files.get(wanted.file), wanted.start)
            except (ValidationError, ToolFailed):
                call.result = "Error: give the path of one of the skill's text files."
    return dialogue.text
