"""Acts on "forget that" and "don't remember this", and says exactly what went and what stays."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from pydantic import BaseModel

from bob.db.session import Session
from bob.db.tables.memory import Item, Source
from bob.db.tables.work import Conversation
from bob.errors import InvalidInput, NotFound
from bob.features.notes import remember
from bob.jobs import receipt
from bob.jobs.request import Request
from bob.jobs.run import Run
from bob.jobs.tool import Result, get_live_job, tool
from bob.jobs.tool_calls import shown
from bob.language import intents
from bob.memory import captions, provenance
from bob.memory import undo as opting_out
from bob.memory.undo import TakenBack
from bob.ports import Button, Footer, Place, Post, ts_of
from bob.services import Services
from bob.text import counted, shortened
from bob.work.queue import Lease
from bob.workspace.audience import Viewer

STRAIGHT_AFTER = timedelta(hours=1)
MOST_LISTED = 10
_LISTED_LENGTH = 300
_OFF_THE_RECORD = "Okay, {} is off the record. I won't keep it or learn from it."


async def undo(services: Services, viewer: Viewer, item_id: int, version: int) -> list[TakenBack]:
    async with services.db.write() as session:
        return await opting_out.undo_version(session, viewer.actor, viewer.reach, item_id, version)


async def now_in(services: Services, item_id: int) -> int:
    async with services.db.read() as session:
        return await opting_out.now_in(session, item_id)


async def last_saved(session: Session, request: Request) -> list[Source]:
    """Return the sources of what the asker had Bob save just before this message."""
    message = request.message
    place, since = Place(request.room.id, message.thread), ts_of(message.at - STRAIGHT_AFTER)
    return await opting_out.last_saved(session, request.person.id, place, message.ts, since)


async def undo_last_save(services: Services, lease: Lease, request: Request) -> bool:
    """Undo the person's last "remember …". Return False if their last word to Bob here was something else."""
    viewer = await services.directory.viewer(request.person.id, request.room.id)
    async with lease.write() as session:
        sources = await last_saved(session, request)
        taken = await opting_out.take_back(session, viewer.actor, sources)
        if sources and intents.opts_out(request.message.typed):
            await opting_out.opt_out(session, await session.get_one(Conversation, sources[0].conversation_id))
    if sources:
        text = "Undone." if taken else "That note stays: it is locked, or someone else has told me the same."
        post = Post(text, quotes=_went(taken))
        await remember.announce(services, lease, request, post, [one.note for one in taken], "undone")
    return bool(sources)


async def opt_out(services: Services, lease: Lease, request: Request) -> bool:
    """Take back what Bob picked up where an opt-out points. Returns whether the message asks for nothing else."""
    typed = request.message.typed
    topic = intents.opt_out_topic(typed)
    is_alone = request.message.is_all_typed and bool(topic or intents.is_only_opt_out(typed))
    points_back = is_alone and (bool(topic) or request.conversation.first_ts == request.message.ts)
    viewer = await services.directory.viewer(request.person.id, request.room.id)
    taken: list[TakenBack] = []
    staying: list[Item] = []
    async with lease.write() as session:
        here = await session.get_one(Conversation, request.conversation.id)
        earlier = await _earlier(session, request, topic) if points_back else []
        for conversation in (here, *earlier):
            if request.person.is_outsider:
                await opting_out.opt_out(session, conversation)
            else:
                taken += await opting_out.take_back_conversation(session, viewer.actor, conversation)
            staying += await opting_out.what_stays(session, viewer.reach, conversation)
            await receipt.request_update(session, conversation)
    if is_alone or taken:
        if not points_back or (topic and here.first_ts < request.message.ts):
            text = _OFF_THE_RECORD.format("this conversation")
        elif earlier:
            text = _OFF_THE_RECORD.format("our conversation about that" if topic else "our last conversation here")
        else:
            text = (
                "I found no earlier conversation of ours here to apply that to. /bob forget searches all that I have."
            )
        post = Post(text, quotes=_went(taken))
        await remember.announce(services, lease, request, post, [one.note for one in taken], "off-the-record")
    for post in what_stays(staying) if is_alone or taken else ():
        await services.slack.post_ephemeral(request.ephemeral_place, request.person.id, post)
    return is_alone


def what_stays(items: Sequence[Item]) -> list[Post]:
    """Return one message for each, as each has its own button."""
    posts = []
    for item in items[:MOST_LISTED]:
        stays = (
            "This stays until someone deletes it:" if item.origin == "picked_up" else "This stays, as it was asked for:"
        )
        delete = Button("Delete", "note.delete", f"{item.id} {item.version}", "danger", captions.DELETE_WARNING)
        buttons = [delete] if item.status == "active" and not item.locked else []
        posts.append(Post(stays, quotes=[(_name(item), captions.scope_name(item))], footer=Footer(buttons=buttons)))
    more = len(items) - MOST_LISTED
    return posts + ([Post(f"So do {counted(more, 'other')}, which /bob memory lists.")] if more > 0 else [])


async def _earlier(session: Session, request: Request, topic: str) -> list[Conversation]:
    try:
        return await opting_out.meant_by(session, request.person.id, request.conversation, topic)
    except InvalidInput:  # "… about that" names no topic.
        return await opting_out.meant_by(session, request.person.id, request.conversation)


def _went(taken: Sequence[TakenBack]) -> list[tuple[str, str]]:
    more = len(taken) - 2 * MOST_LISTED
    return [
        (
            _name(one.note),
            "I took this back, and the note says what it said before." if one.restored else "I've forgotten this.",
        )
        for one in taken[: 2 * MOST_LISTED]
    ] + ([(f"And {more} more.", "")] if more > 0 else [])


def _name(item: Item) -> str:
    return shortened(item.text if item.kind == "note" else item.title, _LISTED_LENGTH)


class Undoing(BaseModel):
    """Stop using the note that the person had you save just now, when they take it back in any words."""


class GoingOffTheRecord(BaseModel):
    """Keep this conversation out of your memory, when someone asks for that in any words."""


async def _undo(run: Run, _: Undoing) -> Result:
    request, posts = run.briefing.request, list[tuple[Post, Item]]()
    async with run.lease.write() as session:
        job = await get_live_job(session, run)
        for note, version, ts in await opting_out.made_by(session, await last_saved(session, request)):
            text = note.text
            await provenance.detach(session, job.id, [note.id])
            is_back = await opting_out.set_aside(session, replace(request.actor, kind="bob"), note, ts)
            await provenance.record(session, job.id, [], [note.id])
            posts.append((_undone(note, text, version, is_back=is_back), note))
        job.withdrawn = False
    if not posts:
        raise NotFound("They saved nothing just now. Use forget, with a word that the note has.")
    for post, note in posts:
        await remember.announce(run.services, run.lease, request, post, [note], f"undone-{note.id}")
    run.done.append("I undid that.")
    return shown(run, "It is out of use, and they can delete it for good.", "Undid a note")


def _undone(note: Item, text: str, version: int, *, is_back: bool) -> Post:
    if is_back:
        quotes = [
            (text, "I no longer use this. It stays in the note's history."),
            (note.text, "The note says this again."),
        ]
        return Post("Undone.", quotes=quotes, footer=Footer(buttons=[Button("History", "note.history", str(note.id))]))
    buttons = [
        Button("Delete for good", "note.undo", f"{note.id} {version}", style="danger"),
        Button("Use it again", "retired.restore", str(note.id)),
    ]
    return Post("Undone. I no longer use this:", quotes=[(text, "")], footer=Footer(buttons=buttons))


async def _go_off_the_record(run: Run, _: GoingOffTheRecord) -> Result:
    request = run.briefing.request
    viewer = await run.services.directory.viewer(request.person.id, request.room.id)
    async with run.lease.write() as session:
        conversation = await session.get_one(Conversation, request.conversation.id)
        await opting_out.opt_out(session, conversation)
        staying = await opting_out.what_stays(session, viewer.reach, conversation)
    request.conversation.barrier = "opted_out"
    for post in what_stays(staying):
        await run.services.slack.post_ephemeral(request.ephemeral_place, request.person.id, post)
    stays = " What you had saved from it stays, and they have been shown how to delete that." if staying else ""
    return Result(f"This conversation is not kept, and teaches nothing.{stays}", "Went off the record")


UNDO = tool("undo_save", Undoing, _undo, "writing")
OFF_THE_RECORD = tool("go_off_the_record", GoingOffTheRecord, _go_off_the_record, "writing")
