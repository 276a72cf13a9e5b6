"""Searches and reads stored files, and reads those attached in the conversation."""

from dataclasses import replace

from pydantic import BaseModel, Field

from bob.jobs import attachments, prompt
from bob.jobs.run import Run
from bob.jobs.tools.unit import Result, ToolFailed, tool
from bob.memory import files, paths
from bob.text import counted

READ_AT_ONCE = 8
ATTACHMENT_LENGTH = 10_000
MOST_NAMES = 20


class Searching(BaseModel):
    """Search the saved files for passages. Cite what you use by the file's name and page."""

    query: str = Field(min_length=1, max_length=2000)


class Reading(BaseModel):
    """Read a saved file in order, a few passages at a time. With no name, list the files."""

    name: str = Field(default="", max_length=200, pattern=r"^[^\x00]*$")
    page: int | None = Field(default=None, ge=1, le=10**6, description="Of a PDF, to start from.")
    skip: int = Field(default=0, ge=0, le=10**6, description="Passages to skip, to read on.")


class ReadingAttachment(BaseModel):
    """Read a file that was attached in this conversation, unless you were given the part that you need."""

    name: str
    look_for: str = Field(default="", max_length=2000, description='Words, or "page 12". Else you get its start.')


def check_switched_on(run: Run) -> None:
    if not run.briefing.settings.files:
        raise ToolFailed(files.SWITCHED_OFF, "refused")


async def _search(run: Run, wanted: Searching) -> Result:
    check_switched_on(run)
    query = replace(run.briefing.query, text=wanted.query, kinds=("file",), context="")
    hits = await run.services.search.find(run.briefing.audience, query)
    found = list({hit.item.id: hit.item for hit in hits}.values())
    text = "\n".join(prompt.quoted(attachments.passage_row(hit.item.title, hit.text, hit.page)) for hit in hits)
    return Result(text or "Nothing found.", f"Searched files and found {counted(len(hits), 'passage')}", found)


async def _read(run: Run, wanted: Reading) -> Result:
    check_switched_on(run)
    audience, name = run.briefing.audience, wanted.name.strip()
    async with run.services.db.read() as session:
        named = await files.named(session, audience, name, MOST_NAMES)
        # The same path can be in two scopes, and then the newer file is meant.
        exact = [item for item in named if item.title == name][:1]
        exact = exact or [item for item in named if paths.name_of(item.title).casefold() == name.casefold()]
        if not name or len(meant := exact or named) != 1:
            listed = prompt.quoted([item.title for item in named])
            text = f"Name one of these, or search (at most {MOST_NAMES} are listed): {listed}"
            return Result(text if named else "No such file.", f"Listed {counted(len(named), 'file')}", named)
        [item] = meant
        found, total = await files.passages(
            session, audience, item.id, wanted.skip, READ_AT_ONCE, from_page=wanted.page
        )
    lines = [prompt.quoted(attachments.passage_row(item.title, *piece)) for piece in found]
    reached = wanted.skip + READ_AT_ONCE
    lines.append(
        f"{total - reached} more passages follow, from skip={reached}." if total > reached else "It ends here."
    )
    return Result("\n".join(lines), f"Read {counted(len(found), 'passage')} of a file", [item])


async def _read_attachment(run: Run, wanted: ReadingAttachment) -> Result:
    """Only from messages that the job may read, so never from one that was forgotten."""
    check_switched_on(run)
    for message in (run.briefing.request.message, *reversed(run.briefing.recent)):
        for file in message.attachments:
            if file.name.casefold() == wanted.name.strip().casefold():
                file = await attachments.read(run.services.slack, file)
                if file.problem:
                    raise ToolFailed(file.problem, "refused")
                shown = await attachments.shown_for(wanted.look_for, [file], ATTACHMENT_LENGTH)
                return Result("\n".join(map(prompt.quoted, attachments.rows(shown))), "Read an attached file")
    raise ToolFailed("No file of that name is attached in this conversation.", "wrong arguments")


SEARCH = tool("search_files", Searching, _search, "memory")
READ = tool("read_file", Reading, _read, "memory")
READ_ATTACHMENT = tool("read_attachment", ReadingAttachment, _read_attachment)
