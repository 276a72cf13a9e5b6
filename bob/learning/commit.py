"""The last step of learning. All that was true when the conversation was read is checked again as it is written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlmodel import select

from bob.db.session import Session
from bob.db.tables.memory import Outcome
from bob.db.tables.teammates import Teammate
from bob.db.tables.work import Conversation, Job
from bob.db.tables.workspace import Person
from bob.errors import Forgotten, HoldsSecret, Outdated, Refused, SlackError
from bob.jobs import receipt
from bob.learning import confirmations, eligibility, reconcile
from bob.learning.findings import Finding, Findings, Reason, Verdict
from bob.learning.reconcile import Reconciled
from bob.memory import journal, learning_log, lists, people, policy, read, tombstones, undo
from bob.memory.drafts import Draft, Said
from bob.memory.evidence import SourcedQuote
from bob.ports import Message
from bob.services import Services
from bob.work.queue import Lease
from bob.workspace import conversations, scopes, settings, teammates
from bob.workspace.audience import Actor, Audience, Room

_REFUSALS = {Forgotten: "was deleted from memory", HoldsSecret: "holds a secret"}


@dataclass(frozen=True)
class LearningResult:
    """What came of reading a conversation."""

    conversation: Conversation
    """As it was when it was read."""
    found: Findings
    reason: str = "nothing to learn"
    """For the log, if there are no findings."""
    has_failed: bool = False
    is_partial: bool = False
    """It was too long to read whole, or held more than one reading may find."""


async def commit(services: Services, lease: Lease, learned: LearningResult) -> None:
    room = await services.directory.room(learned.conversation.channel_id)
    audience = await audience_of(services, learned.conversation, room)
    async with lease.write() as session:
        conversation = await session.get(Conversation, learned.conversation.id)
        if conversation is None:
            return
        if conversation.edits != learned.conversation.edits:
            raise Outdated("A message was edited while it was being read.")
        if learned.found.opted_out:
            await undo.opt_out(session, conversation)
        results = await _write(session, room, audience, conversation, learned)
        is_news = any(one.outcome in ("created", "replaced", "proposed") for one in results)
        if is_news or learned.found.opted_out or learned.is_partial:
            await receipt.request_update(session, conversation, is_news=is_news)
        conversation.learned_ts = learned.conversation.last_ts
        if conversation.last_ts > conversation.learned_ts:
            await lease.postpone(session, eligibility.quiet_at(conversation, services.quiet))
        else:
            await lease.finish(session)
    await _ask_speakers(services, conversation, room, results)


async def audience_of(services: Services, conversation: Conversation, room: Room) -> Audience:
    if room.is_dm and conversation.starter_id:
        return await services.directory.alone(await services.directory.person(conversation.starter_id))
    return Audience.of_room(room, None)


async def store(
    session: Session, actor: Actor, audience: Audience, room: Room, finding: Finding, draft: Draft
) -> Reconciled:
    """Write one finding with its evidence. `draft` is from `draft_of`."""
    if finding.category == "preference" and not finding.audience:
        draft = await _beside_own_shared_note(session, actor, audience, room, finding, draft)
    assert draft.said
    quotes: dict[str, SourcedQuote] = {}
    for turn, words in finding.evidence:
        message = turn.message
        # The note may put a forgotten topic in other words than its message did.
        places = {draft.scope, policy.scope_of_room(message.author_id, room)}
        await tombstones.check_topics(session, tombstones.Statement(places, message.ts, message.text))
        words = f"{quotes[message.ts].words} … {words}" if message.ts in quotes else words
        quotes[message.ts] = SourcedQuote(replace(draft.said, ts=message.ts), message.author_id or None, words)
    present = {id_ for turn, _ in finding.evidence for id_ in (turn.message.author_id, *turn.message.mentions)}
    draft = await people.named_in(session, draft, present | {finding.subject_id})
    return await reconcile.reconcile(session, actor, audience, draft, finding.claims, [*quotes.values()])


async def _beside_own_shared_note(
    session: Session, actor: Actor, audience: Audience, room: Room, finding: Finding, draft: Draft
) -> Draft:
    """Return the draft in the room's usual scope if it changes a preference that its speaker had shared."""
    changed = [claim.note_id for claim in finding.claims if claim.relation != "repeats"]
    for note in await read.read(session, audience, changed):
        if actor.person_id and note.author_id == actor.person_id and scopes.kind_of(note.scope) != "private":
            return replace(draft, scope=policy.scope_for_request(actor.person_id, room, None, is_preference=False))
    return draft


def draft_of(finding: Finding, conversation: Conversation, room: Room, *, overheard: bool, asks_first: bool) -> Draft:
    message = finding.turn.message
    doubt = finding.reason or (Reason.ASKS_FIRST if asks_first else None)
    audience = None if room.is_dm else finding.audience
    is_preference = finding.category == "preference" and not message.from_bot
    return Draft(
        scope=policy.scope_for_request(message.author_id, room, audience, is_preference=is_preference),
        text=finding.text,
        category=finding.category,
        status="proposed" if doubt else "active",
        doubt=doubt or "",
        origin="reported" if message.from_bot else "picked_up",
        said=Said.at(conversations.place_of(conversation), message, conversation.id, picked_up=True),
        overheard=overheard and policy.is_overheard(room, audience),
        at=message.at,
        expires_at=finding.expires_at,
        channel_name=room.channel.public_name,
        subject_id=finding.subject_id,
    )


async def credited_actor(session: Session, room: Room, finding: Finding) -> Actor | None:
    """Return whom the finding is credited to, provided that all who gave evidence for it may still teach."""
    for turn, _ in finding.evidence:
        message = turn.message
        if not (
            message.from_bot or eligibility.may_teach(await session.get_one(Person, message.author_id), message.ts)
        ):
            return None
    if any(turn.message.from_bot for turn, _ in finding.evidence):
        return Actor("agent", name=finding.turn.name, channel_ids=frozenset([room.id]))
    return Actor.of(await session.get_one(Person, finding.turn.message.author_id), [room.id], kind="bob")


async def _write(
    session: Session, room: Room, audience: Audience, conversation: Conversation, learned: LearningResult
) -> list[Reconciled]:
    chosen, findings = await settings.load(session), learned.found.findings
    bob = Actor("bob", conversation.starter_id)
    own_scope = policy.scope_of_room(conversation.starter_id or "", room)
    whole = Said(conversation.channel_id, conversation.first_ts, conversation.thread, conversation.id)

    def ignore(finding: Finding, reason: str) -> None:
        said = replace(whole, ts=finding.turn.message.ts) if finding.evidence else whole
        journal.log(session, "ignored", bob, own_scope, said, reason)

    objection = eligibility.reason_to_skip(conversation, room, chosen)
    if learned.is_partial and not objection:
        journal.log(session, "ignored", bob, own_scope, whole, learning_log.PARTLY_READ)
    if objection or not findings:
        outcome: Outcome = "failed" if learned.has_failed else "ignored"
        journal.log(session, outcome, bob, own_scope, whole, objection or learned.reason)
        return []
    for dropped in (one for one in findings if one.verdict is Verdict.DROPPED):
        ignore(dropped, str(dropped.reason))
    # A guest who came in later did not see it being said.
    had_no_guests = select(Job.id).where(Job.conversation_id == conversation.id, Job.staff_only)
    overheard = not (await session.exec(had_no_guests.limit(1))).first()
    results: list[Reconciled] = []
    kept = sorted((one for one in findings if one.verdict is not Verdict.DROPPED), key=lambda one: one.turn.message.ts)
    for finding in kept:
        for teammate in await _learners(session, conversation, finding.turn.message, finding.teammate_ids):
            learning = teammates.settings_for(teammate, chosen).learning
            if learning == "off":
                ignore(finding, "its teammate's learning is off")
            elif actor := await credited_actor(session, room, finding):
                actor = replace(actor, teammate_id=teammate.id)
                draft = draft_of(finding, conversation, room, overheard=overheard, asks_first=learning == "ask")
                try:
                    results.append(await store(session, actor, audience.through(None), room, finding, draft))
                    await _link(session, actor, results[-1], finding.link_ids)
                except Refused as refusal:
                    ignore(finding, _REFUSALS.get(type(refusal), "refused"))
    return results


async def _link(session: Session, actor: Actor, result: Reconciled, ids: Sequence[int]) -> None:
    """Link a new note to these items. A link shows only to those who may see both ends."""
    if ids and result.outcome in ("created", "proposed"):
        audience = Audience.of_scopes([result.item.scope, scopes.WORKSPACE])
        await lists.set_links(session, actor, audience, result.item, ids)


async def _learners(
    session: Session, conversation: Conversation, message: Message, concerned: Sequence[int]
) -> list[Teammate]:
    """Return those whom it concerns, or else whom it was said to. What Bob learns, all teammates share."""
    found = [await teammates.get(session, id_) for id_ in concerned]
    return found or [await teammates.holding(session, conversation.id, message.ts)]


async def _ask_speakers(
    services: Services, conversation: Conversation, room: Room, results: Sequence[Reconciled]
) -> None:
    """Show each speaker what needs their word. It also waits in Bob's lists, so nothing is lost if this fails."""
    for result in results:
        # Where Bob only listened, no receipt can tell of a replaced note.
        is_untold = result.replaced and not conversation.starter_id
        # Saying again what one side of an open dispute says is no reason to be asked about it.
        is_disputed = result.is_new_dispute or (result.rival and result.outcome != "reinforced")
        if (is_disputed or result.wider or is_untold) and result.item.status == "active" and result.speaker_id:
            speaker = await services.directory.person(result.speaker_id)
            post = confirmations.confirmation(result, room, speaker.timezone)
            with suppress(SlackError):
                await services.slack.post_ephemeral(conversations.place_of(conversation), speaker.id, post)
