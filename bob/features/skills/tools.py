"""The model's tools for finding, loading and drafting skills."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import BaseModel, Field

from bob.db.tables.memory import Item
from bob.errors import SlackError
from bob.jobs import prompt, skill_matching, team_guidance
from bob.jobs.run import Run
from bob.jobs.skill_limits import put_to_use
from bob.jobs.tool import Result, ToolFailed, get_live_job, tool
from bob.jobs.tool_calls import RESULT_LENGTH, shown
from bob.memory import policy, provenance, skill_format, skills
from bob.memory.drafts import Draft
from bob.memory.skills import Known
from bob.ports import Button, Footer, Post
from bob.text import counted
from bob.workspace import scopes

MOST_LOADED = 3
_PART_LENGTH = RESULT_LENGTH - 200


class Finding(BaseModel):
    """Look for a skill, the team's own procedure for a task, when none of those listed fits."""

    task: str = Field(min_length=1, max_length=500)


class Loading(BaseModel):
    """Load a skill to follow its steps. With `file`, read one of the files that it names."""

    name: str = Field(max_length=64)
    file: str = Field(default="", max_length=skills.PATH_LENGTH)
    start: int = Field(default=0, ge=0, description="The character to go on from, in a long file.")


class Drafting(BaseModel):
    """Draft a skill when asked to save a way of working as one, or to change one. To change one, load it first and
    give its name with the whole new text. Nothing is used until the person has opened and kept the draft."""

    name: str = Field(description="Lower-case letters, digits and hyphens, as in send-quote.")
    description: str = Field(
        max_length=skill_format.DESCRIPTION_LENGTH, description="What it does, and when to use it."
    )
    steps: str = Field(min_length=1, description="In Markdown, general enough for next time.")


async def _find(run: Run, wanted: Finding) -> Result:
    found = (
        await skill_matching.match_skills(run.services.db, run.services.search, run.briefing.audience, wanted.task)
    ).offered
    text = "\n".join(prompt.quoted(team_guidance.listed(known)) for known in found) or "No skill fits that."
    items = [known.item for known in found if known.item]
    return Result(text, f"Looked for a skill and found {counted(len(found), 'skill')}", listed=items)


async def _load(run: Run, wanted: Loading) -> Result:
    async with run.services.db.read() as session:
        known = (await skills.by_name(session, run.briefing.audience, [wanted.name])).get(wanted.name)
        if known is None:
            raise ToolFailed("There is no skill of that name here.", "wrong arguments")
        loaded = await team_guidance.opened(session, known)
        files = await skills.files(session, known.item, wanted.file) if known.item and wanted.file else {}
    # The steps come as the result, so that all that the model was given before stays as it was.
    told = [] if wanted.name in run.skills else [loaded.section]
    if wanted.file.removeprefix("./") not in ("", skill_format.MAIN_FILE):
        told.append(f"Its file {prompt.quoted(wanted.file)} (data):\n{part_of(files.get(wanted.file), wanted.start)}")
    if wanted.name not in run.skills:
        if len(run.skills) >= MOST_LOADED:
            raise ToolFailed(f"One reply follows {MOST_LOADED} skills at most.", "refused")
        async with run.lease.write() as session:
            await get_live_job(session, run)
            await team_guidance.record_built_in(session, run.briefing.job.id, known)
        put_to_use(run, loaded)
    text = "\n\n".join(told) or "It is loaded already, and you have its steps."
    summary = "Read a skill's file" if files else "Loaded a skill"
    return Result(text, summary, loaded.items, detail=wanted.name, if_long="keep")


def part_of(content: bytes | None, start: int) -> str:
    if content is None:
        raise ToolFailed("The skill has no such file. Give its path as listed.", "wrong arguments")
    if (text := skills.as_text(content)) is None:
        raise ToolFailed("That file is not text, so it can't be read.")
    end = start + _PART_LENGTH
    return text[start:end] + (f"\n[It goes on from character {end}.]" if end < len(text) else "")


async def _draft(run: Run, wanted: Drafting) -> Result:
    request, audience = run.briefing.request, run.briefing.audience
    async with run.lease.write() as session:
        await get_live_job(session, run)
        old = (await skills.by_name(session, audience, [wanted.name])).get(wanted.name)
        if old and old.item:
            policy.check_unlocked(old.item)
        room = request.room
        ingredients = await provenance.behind_job(session, run.briefing.job.id)
        public = await provenance.posted_in_public(session, ingredients)
        draft = Draft(
            scope=_scope_for(run, [item for item in ingredients if item.id not in public], old),
            text=skill_format.compose(wanted.name, wanted.description, wanted.steps, old.text if old else ""),
            channel_name=room.channel.public_name,
            replaces_id=old.item.id if old and old.item else None,
            job_id=run.briefing.job.id,
        )
        item = await skills.propose(session, request.actor, draft)
        await provenance.tie_to_channels(session, item, public)
    offer = Footer(buttons=[Button("Open the draft", "skill.open", str(item.id), style="primary")])
    # It also waits in /bob skills, so nothing is lost if this does not arrive.
    with suppress(SlackError):
        post = Post(f"I drafted the skill {item.title}. I won't use it until you open and keep it.", footer=offer)
        await run.services.slack.post_ephemeral(request.ephemeral_place, request.person.id, post)
        return shown(run, "Drafted, and not in use until they open and keep it.", "Drafted a skill")
    return Result("Drafted, and not in use. The person can open and keep it in /bob skills.", "Drafted a skill")


def _scope_for(run: Run, ingredients: Sequence[Item], old: Known | None) -> str:
    """Return the scope that "remember …" would get, narrowed until its readers may see all that the job used."""
    request = run.briefing.request
    own = scopes.private(request.person.id)
    if request.is_for_one or (old and old.item and old.item.scope == own):
        return own
    usual = policy.scope_for_request(request.person.id, request.room, None, is_preference=False)
    return next(one for one in (usual, scopes.channel(request.room.id), own) if provenance.may_show(ingredients, one))


FIND = tool("find_skills", Finding, _find, "memory", "members")
LOAD = tool("load_skill", Loading, _load, "memory")
DRAFT = tool("draft_skill", Drafting, _draft, "writing", "members")
