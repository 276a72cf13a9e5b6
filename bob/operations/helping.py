"""*Yes, help*: an ordinary job, in a person's DM, about a question that they asked in a channel."""

from dataclasses import replace

from bob import clock
from bob.db import queue
from bob.db.session import Session
from bob.errors import SlackError
from bob.jobs.answering import answer
from bob.jobs.request import Request, conversation_apart
from bob.memory import tombstones
from bob.outbox.delivery import send_once
from bob.ports import Message, Place, Post, ts_of
from bob.services import Services
from bob.workspace import conversations

KIND = "help"


async def start(
    session: Session, person_id: str, dm_channel_id: str, offer_ts: str, channel_id: str, question_ts: str
) -> bool:
    """False if this offer was taken up before."""
    ids = {"person": person_id, "dm": dm_channel_id, "channel": channel_id, "question": question_ts}
    ids["ts"] = ts_of(clock.now())
    lane = conversations.lane_of(Place(dm_channel_id))
    return await queue.enqueue_once(session, KIND, f"{dm_channel_id}:{offer_ts}", ids, lane=lane, asker=person_id)


async def run(services: Services, lease: queue.Lease) -> None:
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
