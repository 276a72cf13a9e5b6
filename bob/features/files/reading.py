"""The model's tools for searching and reading files, saved or attached, and for querying their tables."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field

from bob.db.tables.memory import Item
from bob.jobs import attachments, condensing, file_reading, prompt
from bob.jobs.attachments import Opened
from bob.jobs.run import Run
from bob.jobs.tool import Result, ToolFailed, tool
from bob.language import secrets
from bob.memory import documents, files, paths
from bob.memory.documents import Piece, TableQuery, formats, matching
from bob.ports import Message, Place
from bob.text import counted

PAGE_BYTES = 40_000
MATCHES_BYTES = 12_000
QUERY_SECONDS: float = 10
MOST_NAMES = 20


class Searching(BaseModel):
    """Search all saved files for their best passages."""

    query: str = Field(min_length=1, max_length=2000)


class _Part(BaseModel):
    name: str = Field(default="", max_length=300, pattern=r"^[^\x00]*$")
    whole: bool = Field(default=False, description="For a request about all of it, such as a summary or a review.")
    look_for: str = Field(default="", max_length=2000, description="Words, to get only the passages that have them.")
    page: int | None = Field(default=None, ge=1, le=10**6, description="The page or slide to start from.")
    skip: int = Field(default=0, ge=0, le=10**6, description="Passages to skip, to read on.")


class Reading(_Part):
    """Read a saved file. With no name, list the files."""


class ReadingAttachment(_Part):
    """Read a file or look at a picture that is attached to a message, unless you were given what you need."""

    message: str = Field(default="", max_length=30, description="Its ref. Else the latest file of that name is meant.")


class Querying(BaseModel):
    """Filter, group, count or sum the rows of an attached or saved file exactly. Never add up rows yourself.
    Its tables are t1, t2 …, and their header cells name the columns. Amounts are numbers, and dates YYYY-MM-DD."""

    name: str = Field(min_length=1, max_length=300, pattern=r"^[^\x00]*$")
    sql: str = Field(
        default="",
        max_length=10_000,
        pattern=r"^[^\x00]*$",
        description="One SQLite SELECT. Without it you get the columns.",
    )
    message: str = Field(default="", max_length=30, description="The ref of the message that it is attached to.")
    header_row: int | None = Field(default=None, ge=0, le=10**6, description="If I guess wrong. 0 for none.")
    decimal_mark: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None


def check_switched_on(run: Run) -> None:
    if not run.briefing.settings.files:
        raise ToolFailed(files.SWITCHED_OFF, "refused")


async def _search(run: Run, wanted: Searching) -> Result:
    check_switched_on(run)
    query = replace(run.briefing.query, text=wanted.query, kinds=("file",), context="")
    hits = await run.services.search.find(run.briefing.audience, query)
    found = list({hit.item.id: hit.item for hit in hits}.values())
    rows = [*(prompt.passage(hit.item, hit.text, hit.page, run.briefing.sources) for hit in hits), prompt.ONLY_PASSAGES]
    text = "\n".join(map(prompt.quoted, rows)) if hits else "Nothing found."
    return Result(text, f"Searched files and found {counted(len(hits), 'passage')}", found)


async def _read(run: Run, wanted: Reading) -> Result:
    check_switched_on(run)
    if isinstance(item := await _saved(run, wanted.name), Result):
        return item
    sources, pieces = run.briefing.sources, await file_reading.pieces_of(run, item.id)
    if files.has_gaps(item):
        sources.unfinished.add(f"gaps in f{item.id}")
    about = {"file": item.title, "is": item.text}
    read = await _passages(run, f"f{item.id}", about, pieces, lambda one: prompt.passage(item, *one, sources), wanted)
    return replace(read, items=[item])


async def _read_attachment(run: Run, wanted: ReadingAttachment) -> Result:
    check_switched_on(run)
    if not (file := await _attached(run, wanted.name, wanted.message)):
        names = [name for message in _in_view(run) for name in attachments.by_name(message)][:MOST_NAMES]
        problem = f"No such file is attached. For one elsewhere, give its message. Here are: {prompt.quoted(names)}"
        raise ToolFailed(problem, "wrong arguments")
    sources, stamps = run.briefing.sources, [(file.message.channel_id, file.message.ts)]
    about = {"file": file.name, **attachments.about(file)}
    if file.picture:
        text = prompt.quoted(about | {"ref": sources.message(file.message, file.name)})
        return Result(text, "Opened an attached picture", messages=stamps, pictures=[file.picture])
    read = await _passages(run, file.key, about, file.extracted.pieces, lambda one: file.row(one, sources), wanted)
    return replace(read, messages=stamps)


async def _passages(
    run: Run,
    key: str,
    about: dict[str, Any],
    pieces: Sequence[Piece],
    row: Callable[[Piece], dict[str, Any]],
    wanted: _Part,
) -> Result:
    """Return the wanted passages under a line that says which of the file they are."""
    # Each passage's row also holds its file's name and its ref.
    room = condensing.room_for_result(run) * 2 // 3
    among: Sequence[int] = [at for at, piece in enumerate(pieces) if (piece.page or 10**6) >= (wanted.page or 0)]
    about = about | {"passages_in_all": len(pieces)}
    if wanted.look_for and not wanted.whole:
        found = await asyncio.to_thread(matching.find, pieces, wanted.look_for)
        among, room = matching.positions(found), min(room, MATCHES_BYTES)
        about["passages_that_match"] = len(among)
    chosen = among[wanted.skip :]
    if not wanted.whole:
        chosen = attachments.fitting(pieces, chosen, min(room, PAGE_BYTES))
    reached = wanted.skip + len(chosen)
    about["next"] = f"{len(among) - reached:,} more, from skip={reached}." if reached < len(among) else "No more."
    run.briefing.sources.cover(key, chosen, len(pieces))
    lines = await asyncio.to_thread(lambda: [prompt.quoted(row(pieces[position])) for position in chosen])
    summary = f"Read {len(chosen):,} of a file's {counted(len(pieces), 'passage')}"
    return Result("\n".join([prompt.quoted(about), *lines]), summary, if_long="condense", is_masked=True)


async def _query(run: Run, wanted: Querying) -> Result:
    check_switched_on(run)
    sources = run.briefing.sources
    if file := await _attached(run, wanted.name, wanted.message):
        name, content, key, ref = file.name, file.content, file.key, sources.message(file.message, file.name)
        read = Result("", "", messages=[(file.message.channel_id, file.message.ts)])
    elif not run.briefing.request.person.uses_memory:
        raise ToolFailed("No such file is attached, and the person's mode keeps saved files off.", "refused")
    elif isinstance(item := await _saved(run, wanted.name), Result):
        return item
    else:
        async with run.services.db.read() as session:
            content = await files.content(session, run.briefing.audience, item.id)
        name, key, ref, read = item.title, f"f{item.id}", sources.item(item), Result("", "", [item])
    if formats.kind_of(name) == formats.PICTURE:
        raise ToolFailed("That is a picture. Use read_attachment.", "wrong arguments")
    query = TableQuery(wanted.sql, wanted.header_row, wanted.decimal_mark, wanted.date_order, QUERY_SECONDS)
    found = await documents.query(name, content, query, run.services.readers)
    if "error" in found:
        raise ToolFailed(prompt.quoted(found), "wrong arguments", read)
    if found["not_read"]:
        sources.unfinished.add(f"gaps in {key}")
    if found.get("tables_in_all") == 0 and not found["not_read"]:
        raise ToolFailed("That file has no table. Read or search its text instead.", "wrong arguments")
    if "rows" not in found:
        return replace(read, text=prompt.quoted({"file": name, **found}), summary="Listed a file's tables")
    if formats.kind_of(name) in formats.SPREADSHEETS:
        sources.cover_all(key)
    text, shown = await asyncio.to_thread(_rows, {"file": name, "ref": ref, **found}, condensing.room_for_result(run))
    (sources.unfinished.add if shown < found["rows_in_all"] else sources.unfinished.discard)(f"rows of {key}")
    summary = f"Queried {counted(sum(found['rows_in_tables'].values()), 'row')} of a table"
    summary += f", and got {shown:,} of the result's {found['rows_in_all']:,}" * (shown < found["rows_in_all"])
    return replace(read, text=text, summary=summary, detail=secrets.mask(wanted.sql), if_long="keep")


def _rows(found: dict[str, Any], room: int) -> tuple[str, int]:
    """Return a query's result with the rows that fit, and how many those are. Condensed figures would not be exact."""
    room = min(room, PAGE_BYTES) - condensing.size(prompt.quoted(found["warnings"]))
    lines = [line for line in map(prompt.quoted, found.pop("rows")) if (room := room - condensing.size(line)) >= 0]
    if len(lines) < found["rows_in_all"]:
        found["only_part"] = f"These are the first {len(lines):,} rows. Narrow the query, use OFFSET, or say so."
    return "\n".join(
        [prompt.quoted({name: value for name, value in found.items() if value or value == 0}), *lines]
    ), len(lines)


async def _saved(run: Run, name: str) -> Item | Result:
    """Return the saved file that is meant, or else a list to choose from."""
    name = name.strip()
    async with run.services.db.read() as session:
        named = await files.named(session, run.briefing.audience, name, MOST_NAMES)
    # The same path can be in two scopes, and then the newer file is meant.
    exact = [item for item in named if item.title == name][:1]
    exact = exact or [item for item in named if paths.name_of(item.title).casefold() == name.casefold()]
    if name and len(meant := exact or named) == 1:
        return meant[0]
    text = (
        f"Name one of these, or search (at most {MOST_NAMES} are listed): {prompt.quoted([one.title for one in named])}"
    )
    return Result(text if named else "No such file.", f"Listed {counted(len(named), 'file')}", named)


async def _attached(run: Run, name: str, ref: str) -> Opened | None:
    """Return an attachment of a message that the job was shown, so never of one that was forgotten."""
    messages, name = _in_view(run), name.strip().casefold()
    if ref:
        if not (place := run.briefing.sources.messages.get(ref.strip("[^] "))):
            raise ToolFailed("You were shown no message with that ref.", "wrong arguments")
        channel_id, thread, ts = place
        messages = [one for one in messages if (one.channel_id, one.ts) == (channel_id, ts)]
        messages = messages or await run.services.slack.read(Place(channel_id, thread), since=ts, until=ts)
        messages = [one for one in messages if one.ts == ts]
    for message in messages:
        for its_name, attached in attachments.by_name(message).items():
            known = run.briefing.request.opened.get(attached.id)
            if name in (its_name.casefold(), known and known.name.casefold()):
                file = await file_reading.open_attachment(run, message, its_name)
                file_reading.note_gaps(run, file)
                if file.problem:
                    raise ToolFailed(file.problem, "refused")
                return file
    return None


def _in_view(run: Run) -> list[Message]:
    briefing = run.briefing
    linked = (message for link in briefing.linked if link.thread for message in link.thread.messages)
    return [briefing.request.message, *reversed(briefing.recent), *linked]


SEARCH = tool("search_files", Searching, _search, "memory")
READ = tool("read_file", Reading, _read, "memory")
READ_ATTACHMENT = tool("read_attachment", ReadingAttachment, _read_attachment)
QUERY = tool("query_table", Querying, _query)
