"""One look. It reads and weighs, and posts nothing: an offer is work of its own."""

import asyncio
import logging
from datetime import timedelta

from sqlmodel import col, select

from bob import clock
from bob.db import queue
from bob.db.session import Session
from bob.db.tables.looking import Offer
from bob.errors import SlackError
from bob.lookaround import caps, offering, questions, rounds, weighing
from bob.ports import Message, Place, ts_of
from bob.services import Services
from bob.workspace import settings

log = logging.getLogger(__name__)

KIND = "look"
CHECKED_EVERY = timedelta(minutes=10)
MOST_WEIGHED = 10


async def run(services: Services, lease: queue.Lease) -> None:
    async with lease.write() as session:
        await caps.purge(session)
        if not ((await settings.load(session)).look_around and await caps.claim_look(session)):
            await lease.postpone(session, clock.now() + CHECKED_EVERY)
            return
    ripe = [q for q in await _open_questions(services, lease) if clock.now() - q.at >= questions.UNANSWERED_FOR]
    weighed = 0
    for question in sorted(ripe, key=lambda question: question.ts, reverse=True):
        if weighed == MOST_WEIGHED:
            return
        asker = await services.directory.person(question.author_id)
        if not questions.may_be_asked(asker, question):
            continue
        # Weighing takes a while, and an admin or the asker may have called it off since the reading.
        async with services.db.read() as session:
            if not (await settings.load(session)).look_around:
                return
            if not await _worth_weighing(session, question.channel_id, [question]):
                continue
        weighed += 1
        is_there = await offering.is_still_there(services, question.channel_id, asker.id)
        can_help = is_there and await weighing.can_help(services, question, asker)
        async with lease.write() as session:
            await offering.record(session, question, can_help=can_help)


async def _open_questions(services: Services, lease: queue.Lease) -> list[Message]:
    started = clock.now()
    channels = await services.slack.channels_of(services.slack.bot_user_id)
    async with services.db.read() as session:
        chosen = await rounds.choose(session, channels)
    still_open = {}
    for channel_id in chosen:
        try:
            messages = await services.slack.read(Place(channel_id), since=ts_of(started - questions.TOO_OLD_AFTER))
        except SlackError as error:
            if not error.is_place_gone:
                log.warning("A look was cut short. %s", error)
                break
            messages = []
        found = await asyncio.to_thread(questions.unanswered, messages)
        async with services.db.read() as session:
            still_open[channel_id] = await _worth_weighing(session, channel_id, found)
    async with lease.write() as session:
        await rounds.mark_read(session, started, still_open)
    return [question for found in still_open.values() for question in found]


async def _worth_weighing(session: Session, channel_id: str, found: list[Message]) -> list[Message]:
    if not found:
        return []
    askers = {question.author_id for question in found}
    theirs = (await session.exec(select(Offer).where(col(Offer.person_id).in_(askers)))).all()
    weighed = {offer.question_ts for offer in theirs if offer.channel_id == channel_id}
    busy = await caps.left_alone(session, askers) | {offer.person_id for offer in theirs if offer.state == "waiting"}
    new = [question for question in found if question.ts not in weighed and question.author_id not in busy]
    return await questions.not_off_limits(session, channel_id, new)
