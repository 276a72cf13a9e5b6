"""Sends an offer when its time has come, if all that called for it still holds."""

from datetime import datetime, timedelta

from bob import clock
from bob.db.session import Session
from bob.db.tables.lookaround import Offer
from bob.db.tables.workspace import Channel, Person
from bob.errors import BobError, SlackError
from bob.features.lookaround import rules
from bob.jobs.outbox import Delivery
from bob.language import secrets
from bob.ports import Button, Footer, Message, Place, Post, time_of
from bob.services import Services
from bob.text import shortened
from bob.work import queue
from bob.workspace import activity, settings
from bob.workspace.activity import Event

KIND = "offer"
AFTER_DO_NOT_DISTURB = timedelta(minutes=30)
QUOTED_LENGTH = 500
MESSAGES_READ = 999


class _CalledOff(BobError):
    pass


async def record(session: Session, question: Message, *, can_help: bool) -> None:
    offer = Offer(
        channel_id=question.channel_id,
        question_ts=question.ts,
        person_id=question.author_id,
        state="waiting" if can_help else "passed",
    )
    session.add(offer)
    await session.flush()
    if can_help:
        await queue.enqueue(session, KIND, str(offer.id), {"offer": offer.id})


async def is_still_there(services: Services, channel_id: str, person_id: str) -> bool:
    """Ask Slack whether the person is in the channel, as Bob's own copy can be minutes old."""
    return any(channel.id == channel_id for channel in await services.slack.channels_of(person_id))


async def run(services: Services, lease: queue.Lease) -> None:
    async with services.db.read() as session:
        offer = await session.get(Offer, lease.work.ids["offer"])
    if offer is None:
        return
    try:
        await _send(services, lease, offer)
    except (_CalledOff, SlackError) as error:
        if isinstance(error, SlackError) and not error.is_place_gone:
            raise
        async with lease.write() as session:
            if passed := await session.get(Offer, offer.id):
                passed.state = "passed"


async def _send(services: Services, lease: queue.Lease, offer: Offer) -> None:
    async def claim() -> None:
        if not await is_still_there(services, offer.channel_id, offer.person_id):
            raise _CalledOff
        async with lease.write() as session:
            is_wanted = (await settings.load(session)).look_around
            is_allowed = await rules.not_off_limits(session, offer.channel_id, [question])
            if not (is_wanted and is_allowed and await rules.claim_offer(session, offer.id)):
                raise _CalledOff

    if offer.sent_at:
        dm, delivery = await _delivery(services, lease, offer)
        if sent := await delivery.recover():
            await _note_sent(lease, offer, dm, sent[-1].ts)
            return
    if clock.now() - time_of(offer.question_ts) > rules.TOO_OLD_AFTER:
        raise _CalledOff
    asker = await services.directory.person(offer.person_id)
    if until := await _held_until(services, asker):
        async with lease.write() as session:
            await lease.postpone(session, until)
        return
    channel = (await services.directory.room(offer.channel_id)).channel
    question = await _still_open(services, offer, channel, asker)
    dm, delivery = await _delivery(services, lease, offer)
    await _note_sent(lease, offer, dm, await delivery.send(_post(services, offer, channel, question), claim))


async def _delivery(services: Services, lease: queue.Lease, offer: Offer) -> tuple[str, Delivery]:
    dm = await services.slack.open_dm(offer.person_id)
    return dm, Delivery(services.slack, Place(dm), lease.work.key, since=offer.question_ts)


async def _held_until(services: Services, asker: Person) -> datetime | None:
    now = clock.now()
    if (opens := rules.next_working_moment(now, asker.timezone)) > now:
        return opens
    return now + AFTER_DO_NOT_DISTURB if await services.slack.is_undisturbed(asker.id, now) else None


async def _still_open(services: Services, offer: Offer, channel: Channel, asker: Person) -> Message:
    messages = await services.slack.read(Place(offer.channel_id), since=offer.question_ts, limit=MESSAGES_READ)
    is_open = messages and messages[0].ts == offer.question_ts and rules.is_unanswered(messages[0], messages[1:])
    if not (is_open and rules.is_open_to_looking(channel) and rules.may_be_asked(asker, messages[0])):
        raise _CalledOff
    return (await services.directory.with_names(messages[:1]))[0]


def _post(services: Services, offer: Offer, channel: Channel, question: Message) -> Post:
    buttons = [
        Button("Yes, help", "offer.accept", str(offer.id), style="primary"),
        Button("No thanks", "offer.decline", str(offer.id)),
        Button("Never ask me", "offer.never", str(offer.id)),
    ]
    return Post(
        f"Nobody has answered you in #{channel.name} yet, and I think I can help. Shall I try?",
        markdown=f"[Your question]({services.slack.permalink(Place(offer.channel_id), question.ts)})",
        quotes=[(shortened(secrets.mask(question.typed), QUOTED_LENGTH), "")],
        footer=Footer("I'd answer here, just for you. I ask at most once a week.", buttons),
    )


async def _note_sent(lease: queue.Lease, offer: Offer, dm_channel_id: str, ts: str) -> None:
    async with lease.write() as session:
        await lease.finish(session)
        if sent := await session.get(Offer, offer.id):
            sent.state, sent.dm_channel_id, sent.ts, sent.sent_at = "sent", dm_channel_id, ts, time_of(ts)
            activity.record(session, Event.OFFER_SENT, offer.person_id, offer.channel_id)
