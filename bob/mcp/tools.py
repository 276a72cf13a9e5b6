"""The tools that an assistant gets. Their docstrings are what its model reads."""

from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import BaseModel, Field

from bob.db.tables.memory import Kind
from bob.exchange.remote import Proposal
from bob.mcp.guard import caller_of
from bob.memory import captions
from bob.operations import assisting
from bob.operations.assisting import Found
from bob.operations.connecting import Caller

Channel = Annotated[str, Field(max_length=200, description="A Slack channel's name or id, to use its memory too.")]
Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]

_EVERYTHING: tuple[Kind, ...] = ("note", "file", "skill", "message")


class Entry(BaseModel):
    id: int
    kind: str
    text: str
    title: str
    subject: str
    labels: list[str]
    about: str = Field(description="Who may see it, who it came from, and when.")
    channel: str = Field(description="The public channel that it was said in.")
    page: int | None
    disputed_by: list[str] = Field(description="What others have said instead.")


class Hits(BaseModel):
    hits: list[Entry]


class Part(Entry):
    parts: int


class Guidance(BaseModel):
    instructions: str
    rules: list[str]
    lessons: list[str]


class Skills(BaseModel):
    skills: dict[str, str] = Field(description="What each is for, by name.")


class Loaded(BaseModel):
    text: str
    files: list[str]


async def search_memory(
    context: Context[Any, Any],
    query: Annotated[str, Field(min_length=1, max_length=2000, description="A question, or a few words.")],
    channel: Channel = "",
    kinds: tuple[Kind, ...] = _EVERYTHING,
    limit: Annotated[int, Field(ge=1, le=50)] = 10,
) -> Hits:
    """Search the team's notes, files, skills and earlier chats with Bob. Best first, and empty if nothing fits."""
    caller = _caller(context)
    return Hits(hits=[_entry(caller, found) for found in await assisting.search(caller, query, kinds, channel, limit)])


async def read_item(
    context: Context[Any, Any],
    item_id: Annotated[int, Field(ge=0, le=10**15)],
    channel: Channel = "",
    part: Annotated[int, Field(ge=1, le=10**6)] = 1,
) -> Part:
    """Read the whole of something that a search found. A long file comes in parts."""
    caller = _caller(context)
    found, parts = await assisting.read(caller, item_id, channel, part)
    return Part(**_entry(caller, found).model_dump(), parts=parts)


async def get_guidance(context: Context[Any, Any], channel: Channel = "") -> Guidance:
    """The team's instructions, the rules in force and the latest lessons. Read them before work for the team."""
    found = await assisting.guidance(_caller(context), channel)
    rules, lessons = ([item.text for item in items] for items in (found.rules, found.lessons))
    return Guidance(instructions=found.instructions, rules=rules, lessons=lessons)


async def list_skills(context: Context[Any, Any], channel: Channel = "") -> Skills:
    """The procedures that the team has written down."""
    found = await assisting.usable_skills(_caller(context), channel)
    return Skills(skills={known.skill.name: known.skill.description for known in found})


async def load_skill(context: Context[Any, Any], name: Name, path: Name = "", channel: Channel = "") -> Loaded:
    """A skill's SKILL.md with the list of its other files or, given a path, one of those files."""
    text, files = await assisting.load_skill(_caller(context), name, path, channel)
    return Loaded(text=text, files=files)


async def propose_note(
    context: Context[Any, Any],
    text: Annotated[str, Field(description="One statement that stands alone, of 3,000 characters at most.")],
    scope: Annotated[str, Field(description="private, workspace, or a channel's name or id.")] = "private",
    kind: Literal["fact", "preference", "lesson"] = "fact",
    subject: Annotated[str, Field(description="The person or account that it is about.")] = "",
    labels: tuple[str, ...] = (),
) -> str:
    """Propose something for Bob to remember. Nobody uses it until a person keeps it."""
    proposal = Proposal(text=text, scope=scope, kind=kind, subject=subject, labels=[*labels])
    return await assisting.propose(_caller(context), proposal)


READING = (search_memory, read_item, get_guidance, list_skills, load_skill)
WRITING = (propose_note,)


def _caller(context: Context[Any, Any]) -> Caller:
    return caller_of(context.request_context.request)


def _entry(caller: Caller, found: Found) -> Entry:
    item, timezone = found.item, caller.person.timezone
    return Entry(
        id=item.id,
        kind=item.category if item.kind == "note" else item.kind,
        text=found.text,
        title=item.title,
        subject=item.subject,
        labels=item.labels,
        about=captions.caption(item, timezone, is_disputed=bool(found.rivals)),
        channel=item.channel_name,
        page=found.page,
        disputed_by=[f"{rival.text} ({captions.caption(rival, timezone)})" for rival in found.rivals],
    )
