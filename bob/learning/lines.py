"""Conversations and notes as the learning prompts show them: one JSON object a line."""

import json
from collections.abc import Sequence
from itertools import accumulate

from bob.db.tables.memory import Item
from bob.language import intents, secrets
from bob.learning.findings import ChatTurn, Criteria
from bob.memory import people

LONGEST_MESSAGE = 6000
"""Of a longer message only the start is read. Beyond this it is a document, and not something said."""
LONGEST_CONTEXT = 600
LONGEST_CONVERSATION = 40_000
"""In characters. Of a longer conversation only the end is read."""
_HEADER = 80  # The name and date that go with each message.


def line(**fields: object) -> str:
    return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)


def words_of(turn: ChatTurn) -> str:
    """Return as much of a message as a learner reads. Of mere context that is its start and its end."""
    words = turn.message.text if turn.message.from_bob else turn.message.typed
    if turn.teaches or len(words) <= LONGEST_CONTEXT:
        return words[:LONGEST_MESSAGE]
    words = secrets.mask(words)
    return f"{words[: LONGEST_CONTEXT // 2]} … {words[-LONGEST_CONTEXT // 2 :]}"


def within_limit(turns: Sequence[ChatTurn]) -> Sequence[ChatTurn]:
    sizes = accumulate(len(words_of(turn)) + _HEADER for turn in reversed(turns))
    return turns[len(turns) - sum(size <= LONGEST_CONVERSATION for size in sizes) :]


def is_cut(turns: Sequence[ChatTurn]) -> bool:
    """Return whether a learner misses some of the words that may teach."""
    unread = turns[: len(turns) - len(within_limit(turns))]
    is_long = any(turn.teaches and len(turn.message.typed) > LONGEST_MESSAGE for turn in turns)
    return is_long or any(turn.teaches for turn in unread)


def worth_reading(turns: Sequence[ChatTurn]) -> bool:
    """Return whether anyone said more than greetings. A bare "yes" is more, after a question."""
    for before, turn in zip([None, *turns], turns, strict=False):
        follows_question = before and words_of(before).rstrip().endswith(("?", "？"))
        if turn.teaches and (
            not intents.is_small_talk(said := words_of(turn)) or (follows_question and intents.is_reply(said))
        ):
            return True
    return False


def conversation(turns: Sequence[ChatTurn], criteria: Criteria) -> list[str]:
    place = f"in #{criteria.channel}" if criteria.channel else "in a group" if criteria.shared else "in a private chat"
    shown = within_limit(turns)
    cut = [f"({len(turns) - len(shown)} earlier messages are left out.)"] if len(shown) < len(turns) else []
    return [f"Conversation, {place}:", *cut, *map(_turn, shown)]


def notes(saved: Sequence[Item]) -> list[str]:
    return ["Saved notes:", *(map(note, saved) if saved else ["(none)"])]


def note(item: Item) -> str:
    return line(
        id=item.id,
        note=item.text,
        by=item.author_name,
        by_id=item.author_id,
        about=", ".join(filter(None, [item.subject, *people.worth_naming(item)])),
        about_id=item.subject_id in item.people and item.subject_id,
        on=f"{item.at:%Y-%m-%d}",
        channel=item.channel_name and f"#{item.channel_name}",
    )


def _turn(turn: ChatTurn) -> str:
    words, message = secrets.mask(words_of(turn)), turn.message
    if message.from_bob:
        return line(name="Bob", context=words)
    said = {"says" if turn.teaches else "context": words or "(shares something)"}
    rest = {"mentions": message.mentions, "is_cut_off": turn.teaches and len(message.typed) > LONGEST_MESSAGE}
    return line(name=turn.name, id=message.author_id, date=f"{turn.day:%A %Y-%m-%d}", **said, **rest)
