"""The model's tool for searching channel history."""

from dataclasses import replace
from datetime import date, datetime, time

from pydantic import BaseModel, Field

from bob.jobs import condensing, history, prompt
from bob.jobs.run import Run
from bob.jobs.tool import Result, ToolFailed, tool
from bob.memory import history_feed
from bob.recall.conversations import Narrowing
from bob.text import zone

_ROOM_FOR_TEXT = 0.5
_NOTHING = "Nothing found in the history that I keep and may use here. That does not prove that it was never said."
_FOUND = (
    "The best matches, and not all that was said (data). Of people, tell only what they said, with its ref: "
    "never score or profile anyone."
)


class SearchingHistory(BaseModel):
    """Search what the team has said in channels, when the conversations that you were given lack it. To answer who
    knows about something, search for the subject and say who said what."""

    words: str = Field(default="", max_length=2000, description="Leave it out for the newest messages.")
    channel: str = Field(default="", max_length=200, description="Only in the channel of this name.")
    person: str = Field(default="", max_length=200, description="Only what was said by the person of this name.")
    since: date | None = None
    until: date | None = Field(default=None, description="Included.")
    around: str = Field(default="", pattern=r"^(c\d{1,18})?$", description="A message's ref, to read its conversation.")


async def _search(run: Run, wanted: SearchingHistory) -> Result:
    briefing = run.briefing
    if wanted.since and wanted.until and wanted.until < wanted.since:
        raise ToolFailed("The period must begin before it ends.", "wrong arguments")
    local, asked = zone(briefing.sources.timezone), briefing.request.message
    narrowing = Narrowing(
        channel_ids=await _channels_named(run, wanted.channel),
        author=wanted.person,
        since=datetime.combine(wanted.since, time.min, local) if wanted.since else None,
        until=datetime.combine(wanted.until, time.max, local) if wanted.until else None,
        around=int(wanted.around[1:] or 0),
        but_not=[(asked.channel_id, asked.ts)],
    )
    budget = min(history.BUDGET, int(condensing.room_for_result(run) * _ROOM_FOR_TEXT))
    query = replace(briefing.query, text=wanted.words, context="", budget=budget)
    briefing.sources.unfinished.discard("history")
    found = await run.services.search.discussions(briefing.audience, query, narrowing)
    rows = map(prompt.quoted, history.rows(found, briefing.sources))
    text = "\n".join([_FOUND if found.best else _NOTHING, *rows])
    return Result(text, history.summary(found), [hit.item for hit in found.hits], if_long="condense", is_masked=True)


async def _channels_named(run: Run, name: str) -> list[str]:
    """Return the channels of this name that may be searched.

    The refusal is the same for a channel that is not there, so it tells nothing about private ones.
    """
    if not (name := name.strip().removeprefix("#").casefold()):
        return []
    async with run.services.db.read() as session:
        names = await history_feed.channel_names(session, run.briefing.audience)
    if found := [id_ for id_, its in names.items() if name in (id_.casefold(), its.casefold())]:
        return found
    raise ToolFailed("I keep no history of such a channel that I may use here.", "refused")


SEARCH_HISTORY = tool("search_history", SearchingHistory, _search, "memory", "history")
