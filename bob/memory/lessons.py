"""A lesson says what went wrong and what to do instead. One line of it goes with jobs."""

from sqlmodel import col

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.memory import drafts, reading
from bob.text import shortened
from bob.workspace.audience import Audience

_WRONG, _INSTEAD = "What went wrong:", "Do instead:"
_NEWEST = reading.guidance(
    "note",
    lambda notes: notes.where(Item.category == "lesson").order_by(col(Item.at).desc(), col(Item.id).desc()).limit(100),
)


def compose(wrong: str, instead: str) -> str:
    return "\n".join(f"{lead} {text.strip()}" for lead, text in ((_WRONG, wrong), (_INSTEAD, instead)) if text.strip())


def summary(lesson: Item) -> str:
    """Without a title, what to do instead. It is read from the text each time, so it follows an edit."""
    line = lesson.title or lesson.text.rpartition(_INSTEAD)[2]
    return shortened(" ".join(line.split()), drafts.MAX_FIELD_LENGTH)


async def newest(session: Session, audience: Audience) -> list[Item]:
    return await _NEWEST.all(session, audience)
