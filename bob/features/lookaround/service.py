"""Acts on a person's answer to an offer of help."""

from dataclasses import replace

from sqlalchemy import delete
from sqlmodel import col

from bob import clock
from bob.db.session import Session, add_rows
from bob.db.tables.lookaround import Offer, Unasked
from bob.errors import NotFound, SlackError
from bob.jobs.answer import answer
from bob.jobs.outbox import send_once
from bob.jobs.request import Request, conversation_apart
from bob.memory import tombstones
from bob.ports import Message, Place, Post, ts_of
from bob.services import Services
from bob.work import queue
from bob.workspace import conversations
from bob.workspace.audience import Viewer

HELPING = "help"


async def start_helping(
    session: Session, person_id: str, dm_channel_id: str, offer_ts: str, channel_id: str, question_ts: str
) -> bool:
    """Start the job for an accepted offer. Return False if it was taken up before."""
    ids = {"person": person_id, "dm": dm_channel_id, "channel": channel_id, "question": question_ts}
    ids["ts"] = ts_of(clock.now())
    lane = conversations.lane_of(Place(dm_channel_id))
    return await queue.enqueue_once(session, HELPING, f"{dm_channel_id}:{offer_ts}", ids, lane=lane, asker=person_id)


async def run_helping(services: Services, lease: queue.Lease) -> None:
    ids = lease.work.ids
    question = await _question(services, ids["person"], ids["channel"], ids["question"])
    if question is None:
        post = Post("That question is gone, or is in a channel that we no longer share. Ask me here, and I'll help.")
        await send_once(services.slack, lease, Place(ids["dm"]), post, ids["ts"])
        return
    message = replace(question, channel_id=ids["dm"], ts=ids["ts"], thread="", typed="", channels=(ids["channel"],))
    async with lease.write() as session:
        conversation = await conversation_apart(session, message, lease.work.key, None)
    person, room = await services.directory.person(ids["person"]), await services.directory.room(ids["dm"])
    request = Request(conversation, message, person, room, source="offer")
    await answer(services, lease, request, about=[(ids["channel"], ids["question"])])


async def _question(services: Services, person_id: str, channel_id: str, ts: str) -> Message | None:
    person, room = await services.directory.person(person_id), await services.directory.room(channel_id)
    is_open = room.channel.kind == "public" and not person.is_outsider
    if not (is_open or await services.directory.is_in(person_id, room)):
        return None
    async with services.db.read() as session:
        if await tombstones.among(session, [(channel_id, ts)]):
            return None
    try:
        found = await services.slack.read(Place(channel_id), since=ts, until=ts)
    except SlackError as error:
        if error.is_place_gone:
            return None
        raise
    return next(iter(await services.directory.with_names(found)), None)


async def accept(services: Services, viewer: Viewer, offer_id: int) -> None:
    """Accept an offer. That starts one job, however often it is clicked."""
    async with services.db.write() as session:
        offer = await _own(session, viewer, offer_id)
        if offer is None or offer.state not in ("sent", "accepted"):
            raise NotFound("That offer is closed. Send me the question here, and I'll help.")
        is_forgotten = await tombstones.among(session, [(offer.channel_id, offer.question_ts)])
        if is_forgotten or offer.channel_id not in viewer.actor.channel_ids:
            raise NotFound("I can no longer read that question for you. Send it to me here, and I'll help.")
        if offer.state == "sent":
            offer.state = "accepted"
            await start_helping(
                session, offer.person_id, offer.dm_channel_id, offer.ts, offer.channel_id, offer.question_ts
            )


async def decline(services: Services, viewer: Viewer, offer_id: int) -> None:
    async with services.db.write() as session:
        if (offer := await _own(session, viewer, offer_id)) and offer.state == "sent":
            offer.state = "declined"


async def allow(services: Services, viewer: Viewer, *, allowed: bool) -> None:
    async with services.db.write() as session:
        if allowed:
            await session.exec(delete(Unasked).where(col(Unasked.person_id) == viewer.person.id))
        else:
            await add_rows(session, Unasked, [{"person_id": viewer.person.id}], unless_there=True)


async def _own(session: Session, viewer: Viewer, offer_id: int) -> Offer | None:
    offer = await session.get(Offer, offer_id)
    return offer if offer and offer.person_id == viewer.person.id else None
