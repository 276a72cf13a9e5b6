"""The model's tool for saving a note. It lives here because jobs may not import the checks in `bob.learning`."""

import asyncio
from contextlib import suppress

from pydantic import BaseModel, Field

from bob.db.tables.work import Conversation
from bob.db.tables.workspace import Person
from bob.errors import NotAllowed, SlackError
from bob.jobs.run import Run
from bob.jobs.tools.standing import standing_job
from bob.jobs.tools.unit import Result, tool
from bob.learning import checks, eligibility, quotes, reconciling
from bob.learning.findings import Criteria, Finding, Relation, Turn, Verdict
from bob.memory import drafts, policy, wording
from bob.memory.drafts import Draft, Said
from bob.operations import remembering
from bob.workspace import scopes


class Saving(BaseModel):
    """Save or update a note, only when the person asks you to. Keep to their words, or it will only be a proposal."""

    text: str = Field(description="One statement that stands alone.")
    quote: str = Field(default="", description="The person's own words that say it, letter for letter.")
    updates: int | None = Field(default=None, description="The id of the note that this corrects.")
    just_for_them: bool = Field(default=False, description="It is personal, or they want it kept private.")


async def _save(run: Run, wanted: Saving) -> Result:
    services, request = run.services, run.briefing.request
    text = drafts.checked_text("note", wanted.text)
    finding = await asyncio.to_thread(quotes.check_quote, text, wanted.quote, _turns(run))
    draft = _draft(run, wanted, finding)
    if reason := checks.unfit(draft.text, Criteria(shared=scopes.kind_of(draft.scope) != "private")):
        raise NotAllowed(f"I don't save that by myself ({reason}). The person can use /bob remember.")
    near = {note.id: note for note in await reconciling.nearest(services.search, draft.scope, draft.text)}
    near |= {note.id: note for note in run.used if note.id == wanted.updates and note.kind == "note"}
    claims = {wanted.updates: Relation.CONFLICT} if any(note.id == wanted.updates for note in run.used) else {}
    related = await asyncio.to_thread(reconciling.related_to, draft.text, request.person.name, near.values(), claims)
    async with run.lease.write() as session:
        await standing_job(session, run)
        conversation = await session.get_one(Conversation, request.conversation.id)
        if conversation.barrier or (await session.get_one(Person, request.person.id)).mode != "full":
            raise NotAllowed("Nothing may be saved from this conversation. The person can use /bob remember.")
        saved = await reconciling.reconcile(session, request.actor, draft, related)
    # The confirmation may quote notes that this audience cannot see, so the model is told only what happened.
    if saved.outcome in ("created", "replaced", "proposed"):
        with suppress(SlackError):
            post = remembering.confirmation(saved, request.room, request.person.timezone)
            await services.slack.whisper(request.whisper_place, request.person.id, post)
    if saved.item.status == "proposed":
        return Result("Not saved. The person has been shown it, and can save it with a click.", "Proposed a note")
    return Result("It is in your memory now.", "Saved a note")


def _turns(run: Run) -> list[Turn]:
    """Only the asker's words in this conversation can bear a note out."""
    request = run.briefing.request
    person = request.person
    return [
        Turn(
            message,
            message.author_name,
            person.timezone,
            message.author_id == person.id
            and not message.via_app
            and message.ts >= request.conversation.first_ts
            and eligibility.may_teach(person, message.ts)
            and not wording.remember_request(message.typed),
        )
        for message in (*run.briefing.recent, request.message)
    ]


def _draft(run: Run, wanted: Saving, finding: Finding) -> Draft:
    request, room = run.briefing.request, run.briefing.request.room
    # The model chose to save this, so the workspace's rule for what Bob picks up applies.
    may_save = run.briefing.settings.learning == "auto" and not room.channel.sealed
    said = finding.message if finding.verdict is Verdict.SUPPORTED else None
    as_request = wording.remember_request(f"remember that {wanted.text}")
    is_preference = bool(as_request and as_request.preference)
    asked_for = "private" if wanted.just_for_them else None
    return Draft(
        scope=policy.scope_for_request(request.person.id, room, asked_for, is_preference=is_preference),
        text=finding.text if said else wanted.text,
        category="preference" if is_preference else "fact",
        status="active" if said and may_save else "proposed",
        origin="taught" if said else "bob",
        said=Said.at(request.place, said or request.message, request.conversation.id),
        at=(said or request.message).at,
        # A guest who came in later did not see an earlier message being said.
        overheard=room.is_overheard and (said is None or said.ts == request.message.ts),
        channel_name=room.channel.name if room.channel.kind == "public" else "",
        job_id=None if said else run.briefing.job.id,
    )


SAVE = tool("save_note", Saving, _save, "writing")
