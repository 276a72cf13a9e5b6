"""Produces a job's reply: the model's words or, without a model, the best notes, labelled as such."""

import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from bob.db.tables.memory import Item
from bob.errors import ModelError
from bob.jobs import prompt
from bob.jobs.briefing import Briefing
from bob.llm import Tokens
from bob.memory import captions
from bob.ports import Post
from bob.services import Services
from bob.text import shortened

log = logging.getLogger(__name__)

QUOTED_NOTES = 5
QUOTE_LENGTH = 1500


@dataclass(frozen=True)
class Reply:
    post: Post
    used: list[Item]
    summary: str
    """For the timeline."""
    tokens: Tokens = field(default_factory=Tokens)


async def compose(services: Services, briefing: Briefing, on_text: Callable[[str], Awaitable[None]]) -> Reply:
    if not services.model.configured:
        return from_notes(briefing, "I have no chat model", "No chat model is set up")
    try:
        completion = await services.model.reply(prompt.INSTRUCTIONS, prompt.prompt(briefing), on_text)
    except ModelError as error:
        log.warning("%s", error)
        return from_notes(briefing, "I can't reach my chat model right now", str(error))
    return Reply(Post(markdown=completion.text.strip()), briefing.recalled.items, "Wrote the answer", completion.tokens)


def from_notes(briefing: Briefing, why: str, summary: str) -> Reply:
    recalled, timezone = briefing.recalled, briefing.request.person.timezone
    best = recalled.matches[:QUOTED_NOTES]
    shown = {item.id: item for item in (*best, *(rival for item in best for rival in recalled.rivals.get(item.id, ())))}
    disputed = {id_ for id_, rivals in recalled.rivals.items() for id_ in (id_, *(rival.id for rival in rivals))}
    quotes = [
        (shortened(item.text, QUOTE_LENGTH), captions.caption(item, timezone, is_disputed=item.id in disputed))
        for item in list(shown.values())[: 2 * QUOTED_NOTES]
    ]
    if quotes:
        text = f"{why}, so here is what matches best in my memory:"
    elif briefing.job.mode in ("off", "incognito"):
        text = f"{why}, and your mode keeps my memory off. Switch it on with /bob mode full."
    else:
        text = f"{why}, and I found no note on that. You can teach me with “remember that …”."
    return Reply(Post(text, quotes=quotes), list(shown.values()), summary)
