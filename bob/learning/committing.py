"""The last step of learning. All that was true when the conversation was read is checked again as it is written."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlmodel import select

from bob.db.queue import Lease
from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.teammates import Teammate
from bob.db.tables.work import Conversation, Job
from bob.db.tables.workspace import Person
from bob.errors import Forgotten, HoldsSecret, Outdated, Refused, SlackError
from bob.learning import eligibility, reconciling, timer
from bob.learning.findings import Finding, Harvest, Relation, Verdict
from bob.learning.reconciling import Reconciled
from bob.memory import browsing, fences, journal, opting_out, policy, reading
from bob.memory.drafts import Draft, Said
from bob.ports import Button, Footer, Message, Post
from bob.receipts import updating
from bob.services import Services
from bob.workspace import conversations, scopes, settings, teammates, usage
from bob.workspace.audience import Actor, Audience, Room

_REFUSALS = {Forgotten: "was deleted from memory", HoldsSecret: "holds a secret"}


@dataclass(frozen=True)
class Lesson:
    conversation: Conversation
    """As it was when it was read."""
    harvest: Harvest
    reason: str = "nothing to learn"
    """For the log, if there are no findings."""
    has_failed: bool = False


@dataclass(frozen=True)
class _Find:
    finding: Finding
    message: Message
    scope: str
    related: list[tuple[Item, Relation]]


async def commit(services: Services, lease: Lease, lesson: Lesson) -> None:
    room = await services.directory.room(lesson.conversation.channel_id)
    finds = await _compared(services, room, lesson.harvest.findings)
    async with lease.write() as session:
        conversation = await session.get(Conversation, lesson.conversation.id)
        if conversation is None:
            return
        tokens = lesson.harvest.tokens
        usage.record(session, "learning", conversation.starter_id, tokens.input, tokens.output)
        if conversation.edits != lesson.conversation.edits:
            raise Outdated("A message was edited while it was being read.")
        if lesson.harvest.opted_out:
            await opting_out.apply(session, conversation, conversation.starter_id)
        results = await _write(session, room, conversation, lesson, finds)
        if lesson.harvest.opted_out or any(one.outcome in ("created", "replaced", "proposed") for one in results):
            await updating.request(session, conversation)
        conversation.learned_ts = lesson.conversation.last_ts
        if conversation.last_ts > conversation.learned_ts:
            await lease.postpone(session, timer.quiet_at(conversation, services.quiet))
        else:
            await lease.finish(session)
    if conversation.starter_id:
        await _ask_which_holds(services, conversation, results)


async def _compared(services: Services, room: Room, findings: Sequence[Finding]) -> list[_Find]:
    finds = []
    for finding in findings:
        if finding.verdict is Verdict.DROPPED or not (turn := finding.turn):
            continue
        scope = policy.scope_for_find(turn.message.author_id, room, holds_for_all=finding.company_wide)
        scope = await _scope_of_related(services, room, finding) or scope
        near = {note.id: note for note in await reconciling.nearest(services.search, scope, finding.text)}
        if finding.related_id:
            async with services.db.read() as session:
                near |= {
                    n.id: n for n in await reading.read(session, Audience.of_scopes([scope]), [finding.related_id])
                }
        claims = {finding.related_id: finding.claim}
        related = await asyncio.to_thread(reconciling.related_to, finding.text, turn.name, near.values(), claims)
        related = [one for one in related if one[1] is Relation.REPEAT or one[0].id not in finding.apart_from]
        finds.append(_Find(finding, turn.message, scope, related))
    return sorted(finds, key=lambda find: find.message.ts)


async def _scope_of_related(services: Services, room: Room, finding: Finding) -> str | None:
    """In a public channel, a repeat or correction of a note goes where that note is, whatever the model thought."""
    if not room.is_public or room.channel.keeps_own_notes or not finding.turn:
        return None
    for scope in (scopes.channel(room.id), scopes.WORKSPACE):
        near = await reconciling.nearest(services.search, scope, finding.text)
        if not finding.company_wide:
            near = [note for note in near if note.channel_name == room.channel.name]
        claims = {finding.related_id: finding.claim}
        related = await asyncio.to_thread(reconciling.related_to, finding.text, finding.turn.name, near, claims)
        if any(relation is not Relation.UNRELATED for _, relation in related):
            return scope
    return None


async def _write(
    session: Session, room: Room, conversation: Conversation, lesson: Lesson, finds: Sequence[_Find]
) -> list[Reconciled]:
    chosen = await settings.load(session)
    place = conversations.place_of(conversation)
    bob = Actor("bob", conversation.starter_id)
    own_scope = policy.scope_for_find(conversation.starter_id or "", room, holds_for_all=False)
    whole = Said(place.channel_id, conversation.first_ts, place.thread, conversation.id)
    objection = eligibility.objection(conversation, room, chosen)
    if objection or not lesson.harvest.findings:
        journal.log(
            session, "failed" if lesson.has_failed else "ignored", bob, own_scope, whole, objection or lesson.reason
        )
        return []
    for dropped in (finding for finding in lesson.harvest.findings if finding.verdict is Verdict.DROPPED):
        said = replace(whole, ts=dropped.message.ts) if dropped.message else whole
        journal.log(session, "ignored", bob, own_scope, said, str(dropped.reason))

    # A guest who came in later did not see it being said.
    had_no_guests = select(Job.id).where(Job.conversation_id == conversation.id, Job.staff_only)
    overheard = room.is_overheard and not (await session.exec(had_no_guests.limit(1))).first()
    results: list[Reconciled] = []
    for find, teammate in await _with_learners(session, conversation, finds):
        learning = teammates.settings_for(teammate, chosen).learning
        if learning == "off":
            journal.log(
                session, "ignored", bob, own_scope, replace(whole, ts=find.message.ts), "its teammate's learning is off"
            )
            continue
        if (actor := await _teacher(session, room, find.message)) is None:
            continue
        actor = replace(actor, teammate_id=teammate.id)
        draft = Draft(
            scope=find.scope,
            text=find.finding.text,
            category=find.finding.category,
            status="active" if learning == "auto" and find.finding.verdict is Verdict.SUPPORTED else "proposed",
            origin="reported" if find.message.from_bot else "picked_up",
            said=Said.at(place, find.message, conversation.id, picked_up=True),
            overheard=overheard,
            at=find.message.at,
            expires_at=find.finding.expires_at,
            channel_name=room.channel.name if room.channel.kind == "public" else "",
        )
        # The index has not seen what this same conversation taught a moment ago.
        just_taught = reconciling.related_to(draft.text, actor.name, (one.item for one in results))
        try:
            # The note may put a forgotten topic in other words than its message did.
            await fences.check(session, fences.Saying({find.scope, own_scope}, find.message.ts, find.message.text))
            results.append(await reconciling.reconcile(session, actor, draft, [*find.related, *just_taught]))
            if results[-1].outcome in ("created", "proposed"):
                await _link(session, actor, results[-1].item, find.finding.link_ids)
        except Refused as refusal:
            journal.log(session, "ignored", bob, own_scope, draft.said, _REFUSALS.get(type(refusal), "refused"))
    return results


async def _link(session: Session, actor: Actor, note: Item, ids: Sequence[int]) -> None:
    """A link shows only to those who may see both ends."""
    if ids:
        await browsing.set_links(session, actor, Audience.of_scopes([note.scope, scopes.WORKSPACE]), note, ids)


async def _with_learners(
    session: Session, conversation: Conversation, finds: Sequence[_Find]
) -> list[tuple[_Find, Teammate]]:
    """Those whom it concerns, or else whom it was said to. What Bob learns, all teammates share."""
    pairs = []
    for find in finds:
        concerned = [await teammates.get(session, id_) for id_ in find.finding.teammate_ids]
        pairs += [
            (find, one) for one in concerned or [await teammates.holding(session, conversation.id, find.message.ts)]
        ]
    return pairs


async def _teacher(session: Session, room: Room, message: Message) -> Actor | None:
    if message.from_bot:
        return Actor("agent", name=message.author_name or "a bot", channel_ids=frozenset([room.id]))
    person = await session.get_one(Person, message.author_id)
    return Actor.of(person, [room.id], kind="bob") if eligibility.may_teach(person, message.ts) else None


async def _ask_which_holds(services: Services, conversation: Conversation, results: Sequence[Reconciled]) -> None:
    """It also waits in `/bob review`, so nothing is lost if this does not arrive."""
    for result in results:
        if result.rival and result.item.status == "active" and result.item.author_id:
            button = Button("Which holds?", "dispute.open", str(result.item.id), style="primary")
            question = Post(
                "Something that you said here differs from a note that I have.", footer=Footer(buttons=[button])
            )
            with suppress(SlackError):
                await services.slack.whisper(conversations.place_of(conversation), result.item.author_id, question)
