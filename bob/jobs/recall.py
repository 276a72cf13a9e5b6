"""The notes, chats and file passages that a job is given, within the memory budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.jobs.request import Request
from bob.language import intents
from bob.memory import evidence, files, read, skills
from bob.memory import guidance as instructions
from bob.memory.evidence import Quote
from bob.memory.skills import Known
from bob.ports import Message, ts_of
from bob.recall.search import Discussions, Hit, Query
from bob.services import Services
from bob.text import shortened
from bob.workspace import scopes
from bob.workspace.audience import Audience

ABOUT_PERSON_LENGTH = 2000
_LESSONS_SHARE = 0.25


@dataclass
class Recalled:
    hits: list[Hit] = field(default_factory=list)
    """Best first. A file can have several, one for each passage."""
    about_person: list[Item] = field(default_factory=list)
    rivals: dict[int, list[Item]] = field(default_factory=dict)
    quotes: dict[int, list[Quote]] = field(default_factory=dict)
    """The evidence of the notes that have any."""
    style: dict[str, str] = field(default_factory=dict)
    lessons: list[Item] = field(default_factory=list)
    """Those of which only the summary goes in."""
    linked_skills: list[Known] = field(default_factory=list)
    history: Discussions = field(default_factory=Discussions)

    @property
    def matches(self) -> list[Item]:
        return [*{hit.item.id: hit.item for hit in self.hits}.values()]

    @property
    def items(self) -> list[Item]:
        return [*self.matches, *self.about_person, *self.lessons, *(hit.item for hit in self.history.hits)]


@dataclass(frozen=True)
class Background:
    """What may go with a job, whatever it is about."""

    instructions: Item | None
    rules: Sequence[Item]
    lessons: Sequence[Item]
    preferences: Sequence[Item]
    """All of the asker's. Their answer style follows them everywhere, and the notes only where the audience allows."""
    about_oneself: Sequence[Item]
    has_skills: bool
    """Whether the audience has any beyond the built-in ones."""


async def load_background(session: Session, audience: Audience, person_id: str) -> Background:
    guidance = session.together(
        instructions.get_instructions(session, audience),
        instructions.rules_in_force(session, audience),
        instructions.newest_lessons(session, audience),
    )
    (note, in_force, newest), preferences, about_oneself, has_skills = await session.together(
        guidance,
        read.preferences(session, Audience.of_scopes([scopes.private(person_id)])),
        read.about_oneself(session, audience, person_id),
        skills.any_in_use(session, audience),
    )
    return Background(
        note if instructions.instructions_text(note) else None, in_force, newest, preferences, about_oneself, has_skills
    )


async def recall(
    services: Services,
    request: Request,
    audience: Audience,
    query: Query,
    recent: Sequence[Message],
    loaded: Sequence[Item],
    background: Background,
) -> Recalled:
    """`loaded` is the skill in use, whose links count like those of a match."""
    assert query.budget
    in_view = {message.text for message in (*recent, request.message)}

    def is_wanted(message: Item) -> bool:
        """After a fresh start, earlier DMs come back only if the request is about the past."""
        is_earlier_dm = scopes.kind_of(message.scope) == "private" and ts_of(message.at) < request.person.fresh_from
        return message.text not in in_view and not (is_earlier_dm and query.messages_last)

    hits = [
        hit
        for hit in await services.search.find(audience, query)
        # Every job that may have the rules has them all already.
        if hit.item.category != "rule" and (hit.item.kind != "message" or is_wanted(hit.item))
    ]
    reads_notes = "note" in query.kinds
    matched = [hit.item.id for hit in hits]
    async with services.db.read() as session:
        rivals, linked, quotes = await session.together(
            read.rivals(session, audience, matched),
            read.link_targets(session, audience, [*(item.id for item in loaded), *matched]),
            evidence.of_notes(session, audience, [hit.item for hit in hits]),
        )
        # A short file goes in whole if there is room, so that no answer rests on half a page.
        rest_of_files = [
            Hit(file, piece.text, 0, piece.page)
            for file in {hit.item.id: hit.item for hit in hits if hit.item.kind == "file"}.values()
            for piece in await files.pieces_if_short(session, file)
        ]
    newest = [lesson for lesson in background.lessons if reads_notes and lesson.id not in matched]
    summed_up = _lessons_within(int(query.budget * _LESSONS_SHARE), newest)
    notes = [item for item in linked if reads_notes and item.kind == "note" and not _goes_anyway(item, summed_up)]
    room = query.budget - sum(len(instructions.lesson_summary(lesson)) for lesson in summed_up)
    kept = _within(room, [*hits, *map(_whole, notes), *rest_of_files], rivals, quotes)
    recalled = Recalled(kept, rivals=rivals, quotes=quotes, lessons=summed_up)
    recalled.linked_skills = [Known.of(item) for item in linked if item.kind == "skill"]
    _add_person(recalled, background, audience if reads_notes else Audience(()))
    return recalled


def _goes_anyway(note: Item, summed_up: Sequence[Item]) -> bool:
    return note.category == "rule" or note.origin == "system" or any(note.id == lesson.id for lesson in summed_up)


def _lessons_within(room: int, newest: Sequence[Item]) -> list[Item]:
    return [lesson for lesson in newest if (room := room - len(instructions.lesson_summary(lesson))) >= 0]


def _whole(item: Item) -> Hit:
    return Hit(item, item.text, 0)


def _within(room: int, hits: Sequence[Hit], rivals: dict[int, list[Item]], quotes: dict[int, list[Quote]]) -> list[Hit]:
    """Half of a dispute would read as settled, so its sides go in together. Only the best hit is cut to fit."""
    kept: dict[tuple[int, str], Hit] = {}
    for hit in hits:
        sides = {_key(one): one for one in (hit, *map(_whole, rivals.get(hit.item.id, ()))) if _key(one) not in kept}
        quoted = sum(len(quote.words) for id_, _ in sides for quote in quotes.get(id_, ()))
        length = quoted + sum(len(one.text) for one in sides.values())
        if length > room and not kept:
            sides = {key: replace(one, text=shortened(one.text, room // len(sides))) for key, one in sides.items()}
        elif length > room:
            continue
        kept |= sides
        room -= quoted + sum(len(one.text) for one in sides.values())
    return [*kept.values()]


def _key(hit: Hit) -> tuple[int, str]:
    return hit.item.id, hit.text if hit.item.kind == "file" else ""


def _add_person(recalled: Recalled, background: Background, audience: Audience) -> None:
    found, room = {item.id for item in recalled.matches}, ABOUT_PERSON_LENGTH
    for note in background.preferences:
        recalled.style = intents.answer_style(note.text) | recalled.style
    for note in {note.id: note for note in (*background.preferences, *background.about_oneself)}.values():
        if audience.has_grant_for(note) and note.id not in found and len(note.text) <= room:
            room -= len(note.text)
            recalled.about_person.append(note)
