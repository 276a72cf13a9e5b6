"""The model's tools for listing, saving and correcting notes. What it writes passes the checks of what Bob picks up."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, Field

from bob.db.session import Session
from bob.db.tables.work import Conversation
from bob.db.tables.workspace import Person
from bob.errors import ModelError, NotAllowed, NotFound, SlackError
from bob.features.notes import browse, remember
from bob.jobs import prompt
from bob.jobs.run import Run
from bob.jobs.tool import Result, get_live_job, tool
from bob.jobs.tool_calls import shown
from bob.language import intents
from bob.learning import checks, commit, eligibility, exam, judge, pipeline, reconcile, relations
from bob.learning.confirmations import confirmation
from bob.learning.findings import ChatTurn, Claim, Criteria, Finding, Findings, Reason, Verdict
from bob.learning.reconcile import Reconciled
from bob.llm import UnreadableOutput
from bob.memory import disputes, drafts, evidence, policy, provenance, read
from bob.memory.drafts import Draft
from bob.ports import Button, Footer, time_of, ts_of
from bob.text import counted
from bob.workspace import scopes

PAGE_LENGTH = 200
_LATEST_MESSAGES = 60
_QUOTES = "The words that people typed in this conversation which bear it out, each copied letter for letter."


class Saving(BaseModel):
    """Save a note, when the person asks you in any words to remember, note or keep something. Not for what they only
    mention: that is picked up later. They are shown the note, with Undo."""

    text: str = Field(description="All that they asked you to keep, standing alone, in their words and language.")
    quotes: list[str] = Field(default=[], description=_QUOTES)
    audience: Literal["usual", "private", "channel", "staff", "everyone"] = Field(
        default="usual",
        description="Only if they say whom it is for. `everyone` is all colleagues. `staff` is this channel, "
        "without its guests. To share a note that you saved, save it again for everyone.",
    )
    is_preference: bool = Field(default=False, description="It is how they themself like things.")


class Correcting(BaseModel):
    """Correct a note that you were given, as soon as a person says that it is wrong or has changed and what holds now.
    They are shown both texts, with Undo."""

    note_id: int
    text: str = Field(description="What holds now, standing alone, in their language, with figures as they typed them.")
    quotes: list[str] = Field(description=_QUOTES)
    has_changed: bool = Field(description="True if they report a change. False if they simply say otherwise.")
    still_holds: list[str] = Field(
        default=[], description="The parts of the old note that stay true, letter for letter."
    )
    right_note_id: int | None = Field(
        default=None, description="If they settle a dispute: the id in its `disputed_by` that they say is right."
    )


class Listing(BaseModel):
    """List every note on a subject, person or channel, with the total. Use it whenever all of something is wanted."""

    about: str = Field(default="", max_length=200, description="Just its name, as Acme, Raj or #sales. Empty for all.")
    skip: int = Field(default=0, ge=0, le=10**7)


async def _list(run: Run, wanted: Listing) -> Result:
    services, audience, asker = run.services, run.briefing.audience, run.briefing.request.person
    if about := " ".join(wanted.about.split()):
        found = await browse.matching(services, audience, about, asker.timezone)
        notes, total = await browse.page_of(services, audience, found.every, wanted.skip, PAGE_LENGTH), len(found.every)
        split = f" The first {len(found.exact):,} have the words, and the others may be related." * bool(found.related)
    async with services.db.read() as session:
        if not about:
            (notes, total), split = await read.page(session, audience, wanted.skip, PAGE_LENGTH), ""
        rivals = await read.rivals(session, audience, [note.id for note in notes])
        quotes = await evidence.of_notes(session, audience, notes)
    sources = run.briefing.sources
    rows = [prompt.describe(one, sources, rivals.get(one.id, ()), quotes.get(one.id, ()), asker=asker) for one in notes]
    heading = f"{counted(total, 'note')} in all.{split}{sources.turn_page(about, wanted.skip, len(notes), total)}"
    heading += " The person can browse them with /bob memory and the same words." * (total > len(notes))
    text = "\n".join([f"{heading} (data)", *map(prompt.quoted, rows)])
    return Result(text, f"Listed {len(notes):,} of {counted(total, 'note')}", notes, if_long="condense")


async def _save(run: Run, wanted: Saving) -> Result:
    finding = await _checked(run, wanted.text, wanted.quotes)
    narrower = None if wanted.audience in ("usual", "everyone") else wanted.audience
    wish = intents.remember_request(run.briefing.request.message.typed)
    if wish and wish.scope and wish.scope != "workspace" and narrower != "private":
        narrower = wish.scope
    finding = replace(finding, audience=narrower, category="preference" if wanted.is_preference else "fact")
    return await _store(run, await _judged(run, finding), wants_everyone=wanted.audience == "everyone")


async def _correct(run: Run, wanted: Correcting) -> Result:
    given = [note for note in run.used if note.kind == "note"]
    is_over = wanted.has_changed or wanted.right_note_id
    relation: Literal["changes", "contradicts"] = "changes" if is_over else "contradicts"
    related = relations.Related(id=wanted.note_id, relation=relation, still_holds=wanted.still_holds)
    if not (claims := relations.claims_of([related], given, wanted.text)):
        raise NotFound("You were given no note with that id. Search for it first.")
    if wanted.right_note_id:
        claims = await _settling(run, claims[0], wanted.right_note_id)
    finding = await _checked(run, wanted.text, wanted.quotes, claims)
    is_preference = any(note.id == wanted.note_id and note.category == "preference" for note in given)
    finding = replace(finding, claims=claims, category="preference" if is_preference else "fact")
    return await _store(run, await _judged(run, finding))


async def _settling(run: Run, against: Claim, right_id: int) -> tuple[Claim, ...]:
    """Return the claims of a statement that rules against one side of a dispute and for the other."""
    given = {note.id: note for note in run.used}
    wrong, right = given[against.note_id], given.get(right_id)
    async with run.services.db.read() as session:
        if right is None or right is wrong or not await disputes.between(session, wrong, right):
            raise NotFound("Those two notes are not in dispute. Leave right_note_id out.")
        rest = against.rest or await disputes.rest_of(session, wrong, right)
    return replace(against, rest=rest, settles=True), Claim(right.id, right.text, "repeats")


async def _checked(run: Run, text: str, quotes: list[str], claims: Sequence[Claim] = ()) -> Finding:
    text = drafts.checked_text("note", text)
    corrected = "\n".join(claim.note_text for claim in claims)
    finding = await asyncio.to_thread(
        checks.check, text, quotes, await _turns(run), _criteria(run), corrected, drafts.MAX_LENGTH["note"]
    )
    if finding.reason is Reason.SECRET:
        raise NotAllowed("That holds a secret, which I never store.")
    return finding if finding.verdict is not Verdict.DROPPED else Finding(text, reason=finding.reason)


async def _judged(run: Run, finding: Finding) -> Finding:
    if not finding.evidence:
        return finding
    harvest = Findings((finding,))
    try:
        if await exam.has_passed(run.services):
            harvest = await judge.judge(run.services.model, harvest, await _turns(run), _criteria(run))
        else:
            harvest = judge.as_proposals(harvest, Reason.UNTRUSTED)
    except ModelError as error:
        harvest = judge.as_proposals(harvest, Reason.UNCHECKED)
        if isinstance(error, UnreadableOutput):
            run.spend(error.tokens)
    run.spend(harvest.tokens)
    [judged] = harvest.findings
    if judged.reason is Reason.PERSONAL and not judged.was_asked_for:
        raise NotAllowed("I don't save a personal detail for others to read, unless I am asked to.")
    return replace(judged, claims=finding.claims)


async def _store(run: Run, finding: Finding, *, wants_everyone: bool = False) -> Result:
    request = run.briefing.request
    async with run.lease.write() as session:
        job = await get_live_job(session, run)
        conversation = await session.get_one(Conversation, request.conversation.id)
        if conversation.barrier or (await session.get_one(Person, request.person.id)).mode != "full":
            raise NotAllowed("Nothing may be saved from this conversation. The person can use /bob remember.")
        # Replacing a note withdraws the jobs that were given it. This one knows better, and goes on.
        corrected = [claim.note_id for claim in finding.claims]
        await provenance.detach(session, job.id, corrected)
        saved = await _write(session, run, conversation, finding)
        await provenance.record(session, job.id, corrected)
        job.withdrawn = False
        if not finding.claims:
            await remember.compare_later(session, saved, request.person.id, request.place, request.message.ts)
    post = confirmation(saved, request.room, request.person.timezone)
    told, summary = _outcome(saved)
    if wants_everyone and saved.outcome in ("created", "reinforced") and saved.item.scope != scopes.WORKSPACE:
        told += " It is not for everyone until they click to share it."
        # No model's word gives a note more readers.
        share = Button("Share with everyone", "note.share", f"{saved.item.id} {saved.item.version}", style="primary")
        post = replace(post, footer=Footer(post.footer.text, [share, *post.footer.buttons]))
    if saved.item.status != "proposed":
        run.done.append("I saved that.")
    with suppress(SlackError):
        name = f"note-{saved.item.id}-{saved.item.version}"
        await remember.announce(run.services, run.lease, request, post, saved.shown, name)
        return shown(run, told, summary)
    return Result(told, summary)


async def _write(session: Session, run: Run, conversation: Conversation, finding: Finding) -> Reconciled:
    request, audience = run.briefing.request, run.briefing.audience
    room, is_asked = request.room, finding.was_asked_for
    if not (finding.evidence and (teacher := await commit.credited_actor(session, room, finding))):
        return await reconcile.reconcile(session, request.actor, audience, _in_bobs_words(run, finding), finding.claims)
    # What nobody asked for is picked up, so the workspace's rule for that applies.
    asks_first = not is_asked and (run.briefing.settings.learning != "auto" or room.channel.sealed)
    # A guest who came in later did not see an earlier message being said.
    overheard = all(turn.message.ts == request.message.ts for turn, _ in finding.evidence)
    draft = commit.draft_of(finding, conversation, room, overheard=overheard, asks_first=asks_first)
    assert draft.said
    if is_asked:
        draft = replace(draft, origin="taught", said=replace(draft.said, picked_up=False))
    if scopes.kind_of(draft.scope) == "private" and teacher.person_id != request.person.id:
        return await reconcile.reconcile(session, request.actor, audience, _in_bobs_words(run, finding), ())
    teacher = replace(teacher, teammate_id=request.teammate.id, channel_ids=request.actor.channel_ids)
    return await commit.store(session, teacher, audience, room, finding, draft)


def _in_bobs_words(run: Run, finding: Finding) -> Draft:
    """Return a draft that only the person's click can make a note."""
    request, room = run.briefing.request, run.briefing.request.room
    audience, is_preference = None if room.is_dm else finding.audience, finding.category == "preference"
    return Draft(
        scope=policy.scope_for_request(request.person.id, room, audience, is_preference=is_preference),
        text=finding.text,
        category=finding.category,
        origin="bob",
        said=request.said,
        at=request.message.at,
        overheard=policy.is_overheard(room, audience),
        channel_name=room.channel.public_name,
        job_id=run.briefing.job.id,
    )


def _outcome(saved: Reconciled) -> tuple[str, str]:
    """The confirmation may quote notes that this audience cannot see, so the model is told only what happened."""
    if saved.item.status == "proposed":
        return "Not saved. The person can save it with a click.", "Proposed a note"
    if saved.rival:
        told = "Both statements are kept, marked as disputed, until someone says which holds."
    elif saved.overruled and saved.outcome == "reinforced":
        return "The dispute is settled.", "Settled a dispute"
    elif saved.wider:
        told = "It is saved for here only. The shared note is unchanged until they click to update it."
    else:
        told = "The note is corrected." if saved.outcome == "replaced" else "It is in your memory now."
    return told, "Corrected a note" if saved.outcome == "replaced" else "Saved a note"


async def _turns(run: Run) -> list[ChatTurn]:
    request = run.briefing.request
    messages = [*run.briefing.recent[-_LATEST_MESSAGES:], request.message]
    authors = {message.author_id for message in messages if not message.from_bot}
    people = {id_: await run.services.directory.person(id_) for id_ in authors}
    # All of this conversation counts, also what an earlier reading has been through.
    start = ts_of(time_of(request.conversation.first_ts) - timedelta(milliseconds=1))
    whole = Conversation(**request.conversation.model_dump())
    whole.starter_id, whole.learned_ts, whole.last_ts = request.person.id, start, request.message.ts
    return eligibility.turns(whole, messages, people, for_tool=True)


def _criteria(run: Run) -> Criteria:
    return pipeline.criteria_for(run.briefing.request.room, run.briefing.settings)


LIST = tool("list_notes", Listing, _list, "memory")
SAVE = tool("save_note", Saving, _save, "writing")
CORRECT = tool("correct_note", Correcting, _correct, "writing")
