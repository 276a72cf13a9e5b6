"""The model's tools for keeping and writing files."""

import asyncio
import csv
import io
import re
from dataclasses import replace

from pydantic import BaseModel, Field

from bob.db.tables.work import Conversation, Job
from bob.errors import NotFound, Refused
from bob.features.files.attachments import offer_to_save
from bob.features.files.reading import check_switched_on
from bob.jobs.run import Run
from bob.jobs.tool import Result, ToolFailed, tool
from bob.jobs.tool_calls import shown
from bob.language.file_intents import FileRequest
from bob.memory import files, paths
from bob.memory.documents import formats
from bob.memory.files import Upload
from bob.ports import Mark, Place, Post
from bob.workspace import scopes


class KeepingFiles(BaseModel):
    """Keep the file that the person attached, now or just before, when they ask you to in any words."""

    private: bool = Field(default=False, description="They want it for themself only.")


async def _keep_files(run: Run, wanted: KeepingFiles) -> Result:
    """Offer to save the attached files. A file's own text could ask for this, so it takes the person's click."""
    wish = FileRequest("private" if wanted.private else None, is_bare=True)
    if not await offer_to_save(run.services, run.lease, run.briefing.request, wish):
        raise NotFound("There is no file here that I can keep. Ask them to attach it.")
    return shown(run, "Not kept yet: it takes their click on Save.", "Offered to keep a file")


FOLDER = "written by Bob"
MOST_CHARACTERS = 1_000_000

_NUMBER = re.compile(r"[+-]?\d[\d.,]{0,40}%?")
# Where the list separator is a semicolon, a spreadsheet starts a new cell in the middle of ours.
_FORMULA_START = re.compile(r"""(\A\s*+|[;\t\r\n]"*+)(?=[=+\-@＝＋－＠])""")


class Writing(BaseModel):
    """Write a file and send it to this conversation. Only when the person asks for a file."""

    name: str = Field(min_length=1, max_length=120, description="Ending in .md, .txt or .csv.")
    content: str = Field(min_length=1, max_length=MOST_CHARACTERS, description="For .csv, with commas.")


def for_spreadsheets(content: str) -> bytes:
    """Return a CSV file that is safe to open in a spreadsheet.

    No cell can run as a formula. Without the byte-order mark, Excel would not read it as UTF-8.
    """
    rows = csv.reader(io.StringIO(content.removeprefix("\ufeff"), newline=""))
    output = io.StringIO()
    try:
        csv.writer(output).writerows(
            [cell if _NUMBER.fullmatch(cell) else _FORMULA_START.sub(r"\1'", cell) for cell in row] for row in rows
        )
    except csv.Error as error:
        raise ToolFailed(f"That is not valid CSV ({error}).", "wrong arguments") from None
    return output.getvalue().encode("utf-8-sig")


async def _write(run: Run, wanted: Writing) -> Result:
    check_switched_on(run)
    path = paths.join_path(FOLDER, wanted.name)
    if (suffix := formats.suffix_of(path)) not in (".md", ".txt", ".csv"):
        raise ToolFailed("I can write only .md, .txt and .csv files.", "wrong arguments")
    content = await asyncio.to_thread(for_spreadsheets, wanted.content) if suffix == ".csv" else wanted.content.encode()
    upload = await files.prepare(path, content, run.services.readers)
    await _send(run, upload)
    where = "to their DM with you" if run.briefing.request.privately else "to this conversation"
    run.done.append("I sent the file.")
    kept = await _keep(run, upload)
    return shown(run, f"Sent {where}, and {'also' if kept else 'not'} saved among the files.", "Wrote a file")


async def _send(run: Run, upload: Upload) -> None:
    slack, request = run.services.slack, run.briefing.request
    # Slack has no file that only one person in a channel can see.
    place = Place(await slack.open_dm(request.person.id)) if request.privately else request.place
    mark = Mark(f"{run.briefing.job.key}:{upload.digest}")
    may_be_sent = run.lease.is_retry or WRITE.spec.name in run.stumbles
    if may_be_sent and any(one.mark == mark for one in await slack.read(place, since=request.message.ts)):
        return
    await run.check_current()
    await slack.upload(place, paths.name_of(upload.path), upload.content, Post("Here is the file."), mark)


async def _keep(run: Run, upload: Upload) -> bool:
    """Store a written file where the reply itself could be stored, and for the same readers."""
    request, job = run.briefing.request, run.briefing.job
    others = [await run.services.directory.room(id_) for id_ in run.briefing.read_channels - {request.room.id}]
    if job.mode != "full" or any(room.channel.kind != "public" for room in others):
        return False
    scope = scopes.private(request.person.id) if request.is_for_one else scopes.channel(request.room.id)
    draft = replace(upload.draft(scope), origin="bob", author_name="Bob", job_id=job.id, overheard=not job.staff_only)
    try:
        async with run.lease.write() as session:
            # A deletion or an opt-out may have come while the file was on its way.
            now = await session.get(Job, job.id)
            conversation = await session.get_one(Conversation, request.conversation.id)
            if now is None or now.withdrawn or conversation.barrier == "opted_out":
                return False
            await files.save(session, replace(request.actor, kind="bob"), upload, draft)
    except Refused:
        return False
    return True


WRITE = tool("write_file", Writing, _write, "members")
KEEP = tool("keep_file", KeepingFiles, _keep_files, "writing")
