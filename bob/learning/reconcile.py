"""Fits a new statement in among the saved notes: as a repeat, a correction, a dispute, or news.

The model says how two statements relate. Code decides only what follows from who said each, where, and when.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bob import clock
from bob.db.session import Session
from bob.db.tables.memory import Item, Outcome
from bob.learning.findings import Claim
from bob.memory import corrections, disputes, drafts, edit, evidence, journal, policy, read, tombstones, write
from bob.memory.drafts import Draft
from bob.memory.evidence import SourcedQuote
from bob.ports import ts_of
from bob.work import queue
from bob.workspace import scopes
from bob.workspace.audience import Actor, Audience

ASKING = "dispute"
"""The kind of work that asks the author of the earlier note which of two holds."""

Pair = tuple[Item, Claim]


@dataclass(frozen=True)
class Reconciled:
    item: Item
    outcome: Outcome
    replaced: Sequence[str] = ()
    """The texts that it took, or once kept will take, the place of."""
    overruled: Sequence[Item] = ()
    """The other notes that those texts were in."""
    rival: Item | None = None
    is_new_dispute: bool = False
    wider: Item | None = None
    """A note with more readers that it corrects. Only a person's click carries the correction there."""
    merged_id: int | None = None
    """The note that was retired, as this one says the same."""
    speaker_id: str | None = None

    @property
    def shown(self) -> list[Item]:
        """Return the notes that its confirmation quotes."""
        return [note for note in (self.item, self.rival, self.wider, *self.overruled) if note]


@dataclass
class _Plan:
    repeated: list[Item] = field(default_factory=list)
    outdated: list[Pair] = field(default_factory=list)
    rivals: list[Pair] = field(default_factory=list)
    wider: Pair | None = None
    known: Item | None = None
    """A note that makes the statement needless: one with more readers that says the same, or a later correction."""
    unsettled: Item | None = None
    """A disputed note that the statement rules against, but may not take out of use without a click."""


async def reconcile(
    session: Session,
    actor: Actor,
    audience: Audience,
    draft: Draft,
    claims: Sequence[Claim],
    quotes: Sequence[SourcedQuote] = (),
) -> Reconciled:
    """Store a statement as the claims about it call for. `audience` is whoever could see it being said."""
    policy.check_may_write(actor, draft.scope)
    for quote in quotes:
        await tombstones.check(session, quote.said)
    new = write.as_item(actor, draft)
    plan = await _plan(session, actor, audience, new, claims)
    is_proposal = new.status == "proposed"
    known = plan.known or next(iter(plan.repeated if is_proposal else ()), None)
    if known and not plan.outdated:
        journal.log(session, "ignored", actor, draft.scope, draft.said, "already known")
        return Reconciled(known, "ignored", rival=plan.unsettled)
    if is_proposal and plan.outdated:
        old, claim = plan.outdated[0]
        text = corrections.joined(draft.text, old, claim.rest)
        draft = replace(draft, scope=old.scope, text=text, replaces_id=old.id)
        result = Reconciled(*await _saved(session, actor, draft), [old.text])
    elif plan.repeated and draft.said and not is_proposal:
        result = Reconciled((await write.reinforce(session, actor, plan.repeated[0], draft.said)).item, "reinforced")
    elif plan.outdated:
        old, claim = plan.outdated.pop(0)
        result = Reconciled(old, "replaced", [old.text])
        await corrections.correct(session, actor, old, new, claim.rest, draft.said)
    else:
        result = Reconciled(*await _saved(session, actor, draft))
    if result.outcome in ("created", "proposed", "replaced"):
        await evidence.attach(session, result.item, quotes)
    return await _with_the_others(session, actor, result, plan, draft.said)


async def reconcile_saved(
    session: Session, actor: Actor, audience: Audience, new: Item, claims: Sequence[Claim]
) -> Reconciled:
    """Do the same for a note that a person asked for, and that was saved and confirmed a moment ago."""
    plan, said = await _plan(session, actor, audience, new, claims), await corrections.said_in(session, new)
    result = Reconciled(new, "created")
    if plan.repeated:
        result = Reconciled(plan.repeated[0], "merged", merged_id=new.id)
        await edit.merge(session, actor, new, result.item)
    elif plan.outdated:
        old, claim = plan.outdated.pop(0)
        result = Reconciled(old, "replaced", [old.text])
        await corrections.fold(session, actor, old, new, claim.rest)
    return await _with_the_others(session, actor, result, plan, said)


async def mark_dispute(
    session: Session,
    actor: Actor,
    later: Item,
    earlier: Item,
    claim: Claim | None = None,
    said: drafts.Said | None = None,
) -> bool:
    """Mark two notes as disputed, and have the earlier note's author asked about it. Return whether that is news."""
    rests = {earlier.id: claim.rest, later.id: claim.own_rest} if claim else {}
    if is_news := await disputes.mark(session, actor, later, earlier, said, rests):
        await ask_about(session, later, actor.person_id)
    return is_news


async def ask_about(session: Session, note: Item, asker_id: str | None) -> None:
    ids = {"item": note.id, "except": asker_id, "since": ts_of(clock.now())}
    await queue.enqueue(session, ASKING, f"{note.id}:{note.version}", ids)


async def _saved(session: Session, actor: Actor, draft: Draft) -> tuple[Item, Outcome]:
    saved = await write.save(session, actor, draft)
    return saved.item, saved.outcome


async def _with_the_others(
    session: Session, actor: Actor, result: Reconciled, plan: _Plan, said: drafts.Said | None
) -> Reconciled:
    note, replaced, overruled = result.item, list(result.replaced), []
    for old, claim in plan.outdated if note.status == "active" else ():
        # Rewording one side of a dispute does not end it. Agreeing with the other side does.
        if old is not note and not (result.outcome == "replaced" and await disputes.between(session, note, old)):
            replaced.append(old.text)
            overruled.append(old)
            await corrections.overrule(session, actor, note, old, claim.rest, said)
    rivals = [(rival, claim) for rival, claim in plan.rivals if rival is not note]
    is_new_dispute = False
    for rival, claim in rivals:
        # Its own spans are those of the statement, which another note's text does not have.
        own = claim if result.outcome == "created" else replace(claim, own_rest=[])
        is_new_dispute |= await mark_dispute(session, actor, note, rival, own, said)
    wider = None
    if plan.wider and note.status == "active":
        wider, claim = plan.wider
        await corrections.offer(session, note, wider, claim.rest)
    return replace(
        result,
        replaced=replaced,
        overruled=overruled,
        rival=rivals[0][0] if rivals else plan.unsettled,
        is_new_dispute=is_new_dispute,
        wider=wider,
        speaker_id=actor.person_id,
    )


async def _plan(session: Session, actor: Actor, audience: Audience, new: Item, claims: Sequence[Claim]) -> _Plan:
    by_id, plan = {claim.note_id: claim for claim in claims}, _Plan()
    notes = [
        one
        for one in await read.read(session, audience, list(by_id))
        if one.text == by_id[one.id].note_text and is_comparable(one, new)
    ]
    sources = await read.sources(session, audience, [note.id for note in notes]) if notes else {}

    def is_own(note: Item) -> bool:
        """Return whether nobody else has said what the note now says."""
        backers = {one.author_id for one in sources[note.id] if one.version == note.version and not one.quote}
        return bool(actor.person_id) and backers | {note.author_id} == {actor.person_id}

    for note in sorted(notes, key=lambda note: not is_own(note)):
        claim = by_id[note.id]
        replaces = not claim.is_partial and (is_own(note) or (claim.relation == "changes" and not actor.is_outsider))
        if claim.settles and not (replaces and new.status == "active" and _reaches(new, note)):
            plan.unsettled = note
        elif claim.relation == "repeats" and _reaches(new, note):
            plan.repeated.append(note)
        elif claim.relation == "repeats" or (replaces and new.at < note.at):
            plan.known = note
        elif not _reaches(new, note):
            plan.wider = plan.wider or (note, claim)
        elif replaces and not note.locked:
            plan.outdated.append((note, claim))
        else:
            plan.rivals.append((note, claim))
    if plan.outdated and (twin := await edit.find_duplicate(session, new)):
        plan.repeated.append(twin)
    return plan


def is_comparable(note: Item, new: Item) -> bool:
    """Return whether a statement can bear on a note. It never does on one that some of its readers cannot see."""
    is_hidden = scopes.kind_of(note.scope) == "private" or (note.scope == new.scope and note.staff_only)
    return (
        note.kind == "note"
        and note.id != new.id
        and note.teammate_id in (0, new.teammate_id)
        and note.category != "rule"
        and note.origin != "system"
        and (_reaches(new, note) or not is_hidden)
    )


def _reaches(new: Item, note: Item) -> bool:
    """Return whether all who may read the note may also read the statement."""
    is_for_all_staff = new.scope == scopes.WORKSPACE and note.staff_only
    return edit.has_same_readers(new, note) or is_for_all_staff
