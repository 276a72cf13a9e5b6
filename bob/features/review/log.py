"""The learning log: every change to memory and every conversation that was reviewed, for those who may see it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time

from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.memory import Change, Item, Outcome
from bob.db.tables.work import Conversation, Job
from bob.db.tables.workspace import Channel, Person
from bob.errors import InvalidInput, NotFound, SlackError
from bob.language.topics import LONGEST_TOPIC
from bob.memory import captions, chats, learning_log, read
from bob.ports import Message, Place
from bob.recall.search import Query
from bob.services import Services
from bob.text import zone
from bob.workspace.audience import Audience, Viewer

LONGEST_PAGE = 200
MOST_NOTES_SEARCHED = 200
PROPOSALS_SEARCHED = 1000
NO_LONGER_READ = (
    "That message is still in Slack, but I no longer read it: what came from it was edited, deleted or forgotten."
)


@dataclass(frozen=True)
class Filter:
    words: str = ""
    """Looked for in the notes that entries are about, and in their reasons."""
    outcome: Outcome | None = None
    scope: str | None = None
    person_id: str | None = None
    first_day: date | None = None
    last_day: date | None = None
    """Both are the viewer's days."""


@dataclass(frozen=True)
class LogEntry:
    change: Change
    """Its channel and timestamps are blank unless the viewer may know where it was said."""
    item: Item | None
    """As it reads now. None if it is gone, or has moved out of the viewer's sight."""
    who: str
    source: str
    link: str | None
    job_id: int | None

    @property
    def name(self) -> str:
        """Return a note's text, or what a file or skill is called."""
        if self.item is None:
            return ""
        return self.item.text if self.item.kind == "note" else f"{self.item.kind.title()} {self.item.title}"

    @property
    def waits(self) -> str:
        """Return why its proposal is still waiting for a person, if it is."""
        item = self.item
        return captions.why_proposed(item) if item and item.status == "proposed" and item.category != "rule" else ""


@dataclass(frozen=True)
class LogPage:
    entries: list[LogEntry]
    before: int | None
    """Pass this for the next page. None on the last."""


@dataclass(frozen=True)
class OpenedEntry:
    entry: LogEntry
    message: Message | None
    absence: str = ""
    """Why there is no message to show."""


async def page(
    services: Services, viewer: Viewer, wanted: Filter | None = None, before: int | None = None, limit: int = 50
) -> LogPage:
    wanted, limit = wanted or Filter(), min(max(limit, 1), LONGEST_PAGE)
    grants = tuple(grant for grant in viewer.reach.grants if wanted.scope in (None, grant.scope))
    audience = replace(viewer.reach, grants=grants, teammate_id=None)
    mentions = await _mentions(services, audience, wanted.words) if wanted.words.strip() else None
    async with services.db.read() as session:
        first, timezone = 0, zone(viewer.person.timezone)
        if wanted.first_day:
            first = await learning_log.first_id_from(session, datetime.combine(wanted.first_day, time.min, timezone))
        if wanted.last_day:
            end = await learning_log.first_id_from(session, datetime.combine(wanted.last_day, time.max, timezone))
            before = min(before or end, end)
        changes = await learning_log.entries(
            session,
            audience,
            before=before,
            first=first,
            limit=limit + 1,
            outcome=wanted.outcome,
            actor_id=wanted.person_id,
            mentions=mentions,
        )
        entries = await _entries(services, session, viewer, changes[:limit])
    return LogPage(entries, changes[limit - 1].id if len(changes) > limit else None)


async def open_entry(services: Services, viewer: Viewer, change_id: int) -> OpenedEntry:
    """Load a log entry with its message. The log holds no message, so this fetches it from Slack."""
    async with services.db.read() as session:
        change = await learning_log.entry(session, viewer.reach, change_id)
        if change is None:
            raise NotFound("That entry is gone, or is not one that you can see.")
        [entry] = await _entries(services, session, viewer, [change])
        conversation = await session.get(Conversation, change.conversation_id) if change.conversation_id else None
    if not entry.link:
        return OpenedEntry(entry, None, "This did not come from a message that you can see.")
    if conversation and conversation.barrier == "opted_out":
        return OpenedEntry(entry, None, "That conversation is off the record.")
    try:
        found = await services.slack.read(Place(change.channel_id, change.thread), since=change.ts, until=change.ts)
    except SlackError as error:
        if not error.is_place_gone:
            raise
        return OpenedEntry(entry, None, "I can no longer read that channel, so I can't fetch the message.")
    found = await services.directory.with_names([message for message in found if message.ts == change.ts])
    if not found:
        return OpenedEntry(entry, None, "That message was deleted.")
    place = conversation or Conversation(channel_id=change.channel_id, thread=change.thread, first_ts="", last_ts="")
    async with services.db.read() as session:
        readable = (await chats.readable(session, viewer.reach, place, found)).messages
    return OpenedEntry(entry, readable[0]) if readable else OpenedEntry(entry, None, NO_LONGER_READ)


async def _mentions(services: Services, audience: Audience, words: str) -> learning_log.Mentions:
    if len(words) > LONGEST_TOPIC:
        raise InvalidInput(f"That search is longer than {LONGEST_TOPIC} characters. Try a few words.")
    hits = await services.search.find(audience, Query(words, ("note", "skill", "file"), limit=MOST_NOTES_SEARCHED))
    async with services.db.read() as session:
        proposals, _ = await read.page(session, audience, 0, PROPOSALS_SEARCHED, status="proposed")
    waiting = [one.id for one in proposals if all(word in one.text.casefold() for word in words.casefold().split())]
    return learning_log.Mentions([*(hit.item.id for hit in hits), *waiting], words)


async def _entries(services: Services, session: Session, viewer: Viewer, changes: Sequence[Change]) -> list[LogEntry]:
    item_ids = [change.item_id for change in changes if change.item_id]
    found = await read.read(session, replace(viewer.reach, teammate_id=None), item_ids, read.ANY_STATUS)
    items: dict[int | None, Item] = {item.id: item for item in found}
    people = select(Person.id, Person.name).where(col(Person.id).in_({change.actor_id for change in changes}))
    names: dict[str | None, str] = dict((await session.exec(people)).all())
    places = select(Channel).where(col(Channel.id).in_({change.channel_id for change in changes}))
    channels = {channel.id: channel for channel in await session.exec(places)}
    in_conversations = col(Job.conversation_id).in_({change.conversation_id for change in changes})
    open_jobs = select(Job).where(in_conversations, ~col(Job.is_private)).order_by(col(Job.id))
    jobs: dict[int | None, Job] = {job.conversation_id: job for job in await session.exec(open_jobs)}

    entries = []
    for change in changes:
        channel, job, link = channels.get(change.channel_id), jobs.get(change.conversation_id), None
        is_theirs = channel and channel.kind == "dm" and change.actor_id == viewer.person.id
        is_inside = is_theirs or change.channel_id in viewer.actor.channel_ids
        if channel and (is_inside or (channel.kind == "public" and not viewer.person.is_outsider)):
            source = f"#{channel.name}" if channel.kind in ("public", "private") else "a direct message"
            link = services.slack.permalink(Place(channel.id, change.thread), change.ts)
        else:
            source = {"import": "an import", "command": "a command"}.get(change.channel_id.partition(":")[0], "")
            blank = {"channel_id": "", "thread": "", "ts": "", "conversation_id": None}
            change = Change.model_validate(change.model_dump() | blank)
        job_id = job.id if job and is_inside else None
        entries.append(
            LogEntry(change, items.get(change.item_id), names.get(change.actor_id, ""), source, link, job_id)
        )
    return entries
