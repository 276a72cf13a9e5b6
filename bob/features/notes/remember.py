"""Saves what a person asks Bob to remember, at once and in their words, and then compares it with the other notes."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from uuid import uuid4

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import Conversation
from bob.errors import InvalidInput, NotAllowed, NotFound, Refused, SlackError
from bob.jobs.outbox import send_once
from bob.jobs.request import Request
from bob.language import intents
from bob.language.remembering import RememberRequest
from bob.learning.confirmations import confirmation
from bob.learning.reconcile import Reconciled
from bob.memory import edit, people, policy, read, write
from bob.memory.drafts import Draft, Said
from bob.ports import Message, Place, Post
from bob.services import Services
from bob.work import queue
from bob.work.queue import Lease
from bob.workspace import conversations, scopes
from bob.workspace.audience import Actor, Audience, Room, Viewer

COMPARING = "comparing"
"""The kind of work that compares a saved note with its nearest."""


async def from_command(services: Services, viewer: Viewer, text: str, said: Said) -> Post:
    """Save a note from `/bob remember`.

    Nobody else sees a command, so in a channel with outsiders its note is staff only.
    """
    wish = intents.remember_request(f"remember {text}") or RememberRequest(text)
    if not wish.text:
        raise InvalidInput("Tell me what to remember, as in /bob remember we bill net 45.")
    wish = replace(wish, text=f"{wish.text} {wish.rest}".strip())
    async with services.db.write() as session:
        saved = await _save(session, viewer.actor, _draft(viewer.actor, viewer.room, wish, said))
        await compare_later(session, saved, viewer.person.id, Place(viewer.room.id if viewer.room else ""))
    return confirmation(saved, viewer.room, viewer.person.timezone)


async def from_shortcut(services: Services, viewer: Viewer, message: Message) -> Post:
    [message] = await services.directory.with_names([message])
    is_dm = viewer.room is None or viewer.room.is_dm
    said = Said(message.channel_id, message.ts, message.thread or ("" if is_dm else message.ts))
    draft = _draft(viewer.actor, viewer.room, RememberRequest(_words_of(message, viewer.person.id)), said, message.at)
    async with services.db.write() as session:
        saved = await _save(session, viewer.actor, replace(draft, status="proposed"))
    return confirmation(saved, viewer.room, viewer.person.timezone)


async def from_message(services: Services, lease: Lease, request: Request, wish: RememberRequest) -> None:
    try:
        draft = await _draft_from(services, request, wish)
        async with lease.write() as session:
            await check_on_the_record(session, draft)
            assert draft.said
            within = Audience.of_scopes([draft.scope])
            if lease.is_retry and (before := await read.from_message(session, within, *draft.said.stamp)):
                saved = Reconciled(before[0], "created")
            else:
                saved = await _save(session, request.actor, draft, request.message.mentions)
                await compare_later(session, saved, request.person.id, request.place, request.message.ts)
    except Refused as refusal:
        await send_once(services.slack, lease, request.place, Post(str(refusal)), request.message.ts)
        return
    post = confirmation(saved, request.room, request.person.timezone)
    await announce(services, lease, request, post, saved.shown, "saved")


async def share(services: Services, viewer: Viewer, item_id: int, version: int) -> Item:
    """Give a note to the whole workspace, on the click of someone who has just read it."""
    async with services.db.write() as session:
        note = await read.get_as_seen(session, viewer.reach, item_id, version)
        await edit.move(session, viewer.actor, note, scopes.WORKSPACE)
        await compare_later(
            session, Reconciled(note, "created"), viewer.person.id, Place(viewer.room.id if viewer.room else "")
        )
        return note


async def own_words_at(services: Services, viewer: Viewer, place: Place, ts: str) -> str:
    """Return a message's text for a form to start from. Empty if it is gone, or is someone else's."""
    with suppress(SlackError):
        for message in await services.slack.read(place, since=ts, until=ts) if viewer.room else ():
            if message.ts == ts and message.author_id == viewer.person.id:
                return (await services.directory.with_names([message]))[0].typed
    return ""


async def announce(
    services: Services, lease: Lease, request: Request, post: Post, shown: list[Item], name: str
) -> None:
    """Post where the request was made if everyone there may see what it quotes, and otherwise to the asker alone."""
    room, post = await services.directory.room(request.room.id), replace(post, speaker=request.speaker)
    if is_open(room, shown) and not request.privately:
        await send_once(services.slack, lease, request.place, post, request.message.ts, name)
    else:
        await services.slack.post_ephemeral(request.ephemeral_place, request.person.id, post)


def is_open(room: Room, shown: list[Item]) -> bool:
    readers = Audience.of_room(room, None)
    return all(item.status != "proposed" and (room.is_dm or readers.has_grant_for(item)) for item in shown)


async def compare_later(session: Session, saved: Reconciled, person_id: str, place: Place, ts: str = "") -> None:
    """Queue the comparison of a new note with those already there.

    With the `ts` of a request, the result may be posted for all to see. Otherwise only the person sees it.
    """
    if saved.outcome == "created" and saved.item.kind == "note":
        ids = {
            "item": saved.item.id,
            "person": person_id,
            "channel": place.channel_id,
            "thread": place.thread,
            "ts": ts,
        }
        await queue.enqueue(session, COMPARING, uuid4().hex, ids, lane=conversations.lane_of(place), asker=person_id)


async def check_on_the_record(session: Session, draft: Draft) -> None:
    conversation_id = draft.said and draft.said.conversation_id
    conversation = await session.get(Conversation, conversation_id) if conversation_id else None
    if conversation and conversation.barrier == "opted_out":
        raise NotAllowed("This conversation is off the record, so I didn't save that. Use /bob remember for it.")


async def _draft_from(services: Services, request: Request, wish: RememberRequest) -> Draft:
    """Draft the note that a request asks for.

    Only what the person typed is saved unseen. Anything that they pasted, or that another said, is shown first.
    """
    message, said, text = request.message, request.said, wish.text
    is_typed = message.is_all_typed and not message.via_app
    if not is_typed:
        whole = intents.remember_request(message.text)
        text = whole.text if whole and whole.text else message.text.replace(message.typed, "").strip()
    if not text:
        pointed_at = await _message_before(services, request)
        is_typed = pointed_at.author_id == request.person.id and pointed_at.is_all_typed and not pointed_at.via_app
        text = pointed_at.typed if is_typed else _words_of(pointed_at, request.person.id)
        said = replace(
            said, ts=pointed_at.ts, thread=said.thread if message.thread or not said.thread else pointed_at.ts
        )
    draft = _draft(request.actor, request.room, replace(wish, text=text), said, message.at)
    return draft if is_typed else replace(draft, status="proposed")


async def _message_before(services: Services, request: Request) -> Message:
    place = Place(request.room.id, request.message.thread)
    before = await services.slack.read(place, until=request.message.ts, limit=2)
    if len(before) < 2:
        raise NotFound("What shall I remember? Say it after the word, as in “remember that we bill net 45”.")
    return (await services.directory.with_names(before[:1]))[0]


def _words_of(message: Message, saver_id: str) -> str:
    """Return the text to save for a message. Another person's "I" would read as the saver's."""
    is_plain = message.author_id == saver_id or message.from_bob or not message.text
    return message.text if is_plain else f"{message.author_name or 'Someone'} said: {message.text}"


def _draft(
    actor: Actor, room: Room | None, wish: RememberRequest, said: Said, said_at: datetime | None = None
) -> Draft:
    """Draft a note. `said_at` is for what was said in the open, not in a command."""
    assert actor.person_id
    return Draft(
        scope=policy.scope_for_request(actor.person_id, room, wish.scope, is_preference=wish.preference),
        text=wish.text,
        category="preference" if wish.preference or intents.answer_style(wish.text) else "fact",
        said=said,
        at=said_at,
        teammate_id=0 if wish.scope == "workspace" else None,
        overheard=bool(said_at) and policy.is_overheard(room, wish.scope),
        channel_name=room.channel.public_name if room else "",
    )


async def _save(session: Session, actor: Actor, draft: Draft, mentions: tuple[str, ...] = ()) -> Reconciled:
    draft = await people.named_in(session, replace(draft, subject_id=next(iter(mentions), "")), mentions)
    saved = await write.save(session, actor, draft)
    return Reconciled(saved.item, saved.outcome)
