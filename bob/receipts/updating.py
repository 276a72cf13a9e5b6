"""Bob reports what he learned, or took back, in the receipt of his last reply and not with a new message."""

from uuid import uuid4

from sqlmodel import col, select

from bob.db import queue
from bob.db.session import Session
from bob.db.tables.work import Conversation, Job
from bob.errors import SlackError
from bob.memory import reading, uses
from bob.ports import Slack
from bob.receipts.footer import footer
from bob.workspace import conversations
from bob.workspace.audience import Audience
from bob.workspace.directory import Directory

KIND = "receipt"


async def request(session: Session, conversation: Conversation) -> None:
    lane = conversations.lane_of(conversations.place_of(conversation))
    await queue.enqueue(session, KIND, uuid4().hex, {"conversation": conversation.id}, lane=lane)


async def run(slack: Slack, directory: Directory, lease: queue.Lease) -> None:
    async with lease.db.read() as session:
        conversation = await session.get(Conversation, lease.work.ids["conversation"])
        replied = select(Job).where(Job.conversation_id == lease.work.ids["conversation"], Job.reply_ts != "")
        job = (await session.exec(replied.order_by(col(Job.id).desc()).limit(1))).first()
    if conversation is None or job is None:
        return
    room, person = await directory.room(job.channel_id), await directory.person(job.person_id)
    if room.is_dm:
        audience = Audience.of_person(person, await directory.channels_of(person))
    else:
        audience = Audience.of_room(room, person.id)
    async with lease.db.read() as session:
        given = await uses.given_to(session, audience, job.id)
        learned = await reading.picked_up_in(session, audience.through(None), conversation.id)
        skills = [*await uses.built_in_skills(session, job.id), *(one.title for one in given if one.kind == "skill")]
    try:
        await slack.replace_footer(
            conversations.place_of(conversation), job.reply_ts, footer(job, conversation, given, learned, skills)
        )
    except SlackError as error:
        if not error.is_place_gone:
            raise
