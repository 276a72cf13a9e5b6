"""Produces a job's reply: the model's words or, without a model, the best notes, labelled as such."""

import asyncio
import logging
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bob.db.tables.memory import Item
from bob.errors import ContextExceeded, ModelError
from bob.jobs import citing, condensing, file_reading, history, tool_calls
from bob.jobs.context import Briefing
from bob.jobs.run import Run
from bob.jobs.tool import Effect, offered
from bob.language import intents, words
from bob.llm.turns import OnText
from bob.memory import captions
from bob.ports import Button, Footer, Post, Slack
from bob.text import shortened
from bob.workspace import usage

log = logging.getLogger(__name__)

QUOTED_NOTES = 3
QUOTE_LENGTH = 1500
MOST_TURNS = 10
MOST_CALLS = 30
JOB_SECONDS: float = 300

_NOTHING_TO_ADD = re.compile(rf"{re.escape(tool_calls.NOTHING_TO_ADD)}\.?$", re.MULTILINE)
_ALSO_QUOTED_WITHIN = 0.1
"""Of the best score. A model passes over the near misses behind it, but a person would have to read them."""
_WHAT_WORKS = (
    "so I can't chat, but I can keep notes and find them again. "
    "Say “remember that …”, ask me about it later, or say “help” for more."
)
_FORMS = {
    "remind": ("Set a reminder", "reminder.form"),
    "forget": ("Forget a topic", "forget.form"),
    "remember": ("Save a note", "remember.form"),
}
_OVER_BUDGET = "This month's token budget is used up (an admin can raise it in /bob settings)"


@dataclass(frozen=True)
class Reply:
    post: Post
    used: list[Item]
    summary: str
    """For the timeline."""
    has_failed: bool = False
    skills: Sequence[str] = ()
    cited: Sequence[str] = ()
    is_silent: bool = False
    """A tool's own message has said it all."""


async def compose(run: Run, on_text: OnText) -> Reply | Effect:
    """An `Effect` is what the job needs approved before it can go on."""
    if not run.services.model.configured:
        return await _without_model(run, "I have no chat model", "No chat model is set up")
    # An operator who gives a slow model longer than the usual limit means it.
    seconds = max(JOB_SECONDS, 2 * run.services.config.model_timeout_seconds)
    run.deadline = time.monotonic() + seconds
    try:
        async with asyncio.timeout(seconds):
            return await _work(run, on_text)
    except TimeoutError:
        why = "That took too long, so I stopped. Try asking for one part of it."
        return _cut_short(run, why, f"Stopped at the limit of {seconds:g} seconds")
    except ModelError as error:
        log.warning("%s", error)
        is_too_long = isinstance(error, ContextExceeded)
        why = "That is too long for my chat model" if is_too_long else "I can't reach my chat model right now"
        return await _without_model(run, why, str(error))


async def _work(run: Run, on_text: OnText) -> Reply | Effect:
    dialogue, is_over_budget = run.dialogue, run.briefing.is_over_budget
    while True:
        while call := dialogue.unanswered:
            if effect := await tool_calls.make(run, call):
                return effect
        if dialogue.turns:
            await run.check_current()
            async with run.services.db.read() as session:
                is_over_budget = await usage.is_budget_spent(session, run.briefing.settings)
        if is_over_budget:
            return await _without_model(run, _OVER_BUDGET, "The monthly token budget is used up")
        if not dialogue.turns:
            await file_reading.give_attachments(run)
            await condensing.fit_prompt(run)
        specs = [tool.spec for tool in offered(run).values()]
        if not (await run.services.model.turn(dialogue, specs, on_text, run.spend)).calls:
            return await _reply(run)
        if len(dialogue.turns) >= MOST_TURNS or sum(len(turn.calls) for turn in dialogue.turns) > MOST_CALLS:
            why = "I kept using tools without reaching an answer, so I stopped. Try asking for one part of it."
            return _cut_short(run, why, f"Stopped at the limit of {MOST_TURNS} steps or {MOST_CALLS} tool calls")


async def _reply(run: Run) -> Reply:
    text = run.dialogue.text
    if any(tool_calls.NOTHING_TO_ADD in (call.result or "") for turn in run.dialogue.turns for call in turn.calls):
        text = _NOTHING_TO_ADD.sub("", text)
    if not text.strip():
        # Only the receipt would tell of a tool that failed, or of something that was read in part.
        if run.has_shown_outcome and not (run.stumbles or run.briefing.sources.unfinished):
            return Reply(Post(), run.used, "Had nothing to add", skills=run.skills, is_silent=True)
        text = " ".join(run.done) or "I have nothing to add."
    post, cited = await citing.with_links(run, text), run.briefing.sources.cited_in(text)
    if not post.markdown:
        return _cut_short(run, "I found no source for my answer. Try asking again.", "Dropped a made-up source")
    await file_reading.note_cited(run, cited)
    return Reply(post, run.used, "Wrote the answer", skills=run.skills, cited=cited)


async def _without_model(run: Run, why: str, summary: str) -> Reply:
    if run.done:
        return _cut_short(run, f"{why}, so I stopped there.", summary)
    briefing, quotes = run.briefing, await file_reading.quote_attachments(run)
    if quotes and briefing.request.message.attachments:
        return Reply(Post(f"{why}, so here is what matches best in what you attached:", quotes=quotes), [], summary)
    recalled = replace(briefing.recalled, hits=await file_reading.narrowed_to_rows(run, briefing.recalled.hits))
    reply = from_notes(replace(briefing, recalled=recalled), run.services.slack, why, summary)
    if not quotes or reply.post.footer.buttons:
        return reply
    text = f"{why}, so here is what matches best. It may not be the answer:"
    links = [*("" for _ in quotes), *reply.post.quote_links]
    return replace(reply, post=Post(text, quotes=[*quotes, *reply.post.quotes], quote_links=links))


def _cut_short(run: Run, why: str, summary: str) -> Reply:
    return Reply(Post(" ".join([*run.done, why])), run.used, summary, has_failed=True, skills=run.skills)


def _is_only_a_question(item: Item) -> bool:
    return item.kind == "message" and item.text.endswith("?") and ". " not in item.text


def from_notes(briefing: Briefing, slack: Slack, why: str, summary: str) -> Reply:
    said = briefing.request.message.text
    if intents.is_small_talk(said) or intents.asks_who_bob_is(said):
        return Reply(Post(f"I'm here. {why}, {_WHAT_WORKS}"), [], summary)
    message = briefing.request.message
    if briefing.request.conversation.barrier == "opted_out" and "?" not in said and intents.opts_out(message.typed):
        return Reply(Post(f"I won't keep that. {why}, so I can't chat about it."), [], summary)
    if briefing.request.source == "message" and (wish := intents.hinted_request(message.typed)):
        label, action = _FORMS[wish]
        text = f"{why}, so I'm not sure what you want, and have changed nothing. Is it this?"
        return Reply(Post(text, footer=Footer(buttons=[Button(label, action, message.ts, "primary")])), [], summary)
    recalled, timezone = briefing.recalled, briefing.request.person.timezone
    # An earlier question matches this one best of all, and answers nothing.
    found = [hit for hit in recalled.hits if not _is_only_a_question(hit.item)]
    found = history.with_best(found, [hit for hit in recalled.history.hits if not _is_only_a_question(hit.item)])
    # People's own words come before what Bob made of them.
    found.sort(key=lambda hit: hit.item.kind == "message" and hit.item.origin == "bob")
    if intents.is_statement(said):
        # Someone who tells Bob something has no use for his best guess at an answer.
        found = [hit for hit in found if words.content_stems(said) & words.content_stems(hit.text)]
    # An earlier request to Bob can match very well without answering, so it sets no standard.
    answers = (hit.score for hit in found if hit.item.kind != "message" or hit.item.origin == "history")
    floor = max(answers, default=0) - _ALSO_QUOTED_WITHIN
    best = [hit for hit in found if hit.score >= floor][:QUOTED_NOTES]
    rivals = {rival.id for hit in best for rival in recalled.rivals.get(hit.item.id, ())}
    hits = [*best, *(hit for hit in found if hit.item.id in rivals and hit not in best)][: 2 * QUOTED_NOTES]
    shown = {hit.item.id: hit.item for hit in hits}
    disputed = {id_ for id_, others in recalled.rivals.items() for id_ in (id_, *(rival.id for rival in others))}
    quotes, speaker = [], briefing.request.teammate.name
    for hit in hits:
        source = f"{captions.cited(hit.item, hit.page)} · " if hit.item.kind == "file" else ""
        caption = captions.caption(hit.item, timezone, is_disputed=hit.item.id in disputed, teammate=speaker)
        quotes.append((shortened(hit.text, QUOTE_LENGTH), source + caption))
    if quotes:
        text = f"{why}, so here is what matches best in my memory. It may not be the answer:"
    elif briefing.job.mode in ("off", "incognito"):
        text = f"{why}, and your mode keeps my memory off. Switch it on with /bob mode full."
    elif intents.is_statement(said):
        text = f"{why}, so I can't chat about that. To be sure that I keep it, say “remember that …”."
    else:
        where = "" if briefing.request.room.is_dm else " which I can use here"
        text = f"{why}, and I found no note on that{where}. You can teach me with “remember that …”."
    if recalled.history.is_partial:
        text = f"I'm still loading the channels' history, so ask again in a minute. {text}"
    links = [history.link(slack, hit.item) for hit in hits]
    return Reply(Post(text, quotes=quotes, quote_links=links), list(shown.values()), summary)
