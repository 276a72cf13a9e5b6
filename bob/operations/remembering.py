"""Saves what a person asks Bob to remember, in their words and without a model call."""

import asyncio
from dataclasses import replace
from datetime import datetime

from bob.db.queue import Lease
from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import Conversation
from bob.errors import InvalidInput, NotAllowed, Refused
from bob.jobs.request import Request
from bob.learning import reconciling
from bob.learning.reconciling import Reconciled
from bob.memory import captions, drafts, policy, reading, wording
from bob.memory.drafts import Draft, Said
from bob.memory.wording import RememberRequest
from bob.outbox.delivery import send_once
from bob.ports import Button, Footer, Message, Post
from bob.services import Services
from bob.text import day
from bob.workspace import scopes, style
from bob.workspace.audience import Actor, Audience, Room, Viewer


async def from_command(services: Services, viewer: Viewer, text: str, said: Said) -> Post:
    """Nobody else sees a command, so in a channel with outsiders its note is staff only."""
    wish = wording.remember_request(f"remember {text}") or RememberRequest(text)
    if not wish.text:
        raise InvalidInput("Tell me what to remember, as in /bob remember we bill net 45.")
    wish = replace(wish, text=f"{wish.text} {wish.rest}".strip())
    draft = _draft(viewer.actor, viewer.room, wish, said)
    return confirmation(await _save(services, viewer.actor, draft), viewer.room, viewer.person.timezone)


async def from_shortcut(services: Services, viewer: Viewer, message: Message) -> Post:
    [message] = await services.directory.with_names([message])
    is_dm = viewer.room is None or viewer.room.is_dm
    said = Said(message.channel_id, message.ts, message.thread or ("" if is_dm else message.ts))
    draft = _draft(viewer.actor, viewer.room, RememberRequest(_words_of(message, viewer.person.id)), said, message.at)
    saved = await _save(services, viewer.actor, replace(draft, status="proposed"))
    return confirmation(saved, viewer.room, viewer.person.timezone)


async def from_message(services: Services, lease: Lease, request: Request, wish: RememberRequest) -> None:
    """Bob confirms where it was said if everyone there may see the note, and otherwise to the person alone."""
    slack, room = services.slack, request.room
    try:
        saved = await _save(services, request.actor, await _draft_from(services, request, wish), lease)
    except Refused as refusal:
        await send_once(slack, lease, request.place, Post(str(refusal)), request.message.ts)
        return
    room = await services.directory.room(room.id)
    post = replace(confirmation(saved, room, request.person.timezone), speaker=request.speaker)
    if saved.item.status == "active" and (room.is_dm or Audience.of_room(room, None).has_grant_for(saved.item)):
        await send_once(slack, lease, request.place, post, request.message.ts)
    else:
        await slack.whisper(request.whisper_place, request.person.id, post)


def confirmation(saved: Reconciled, room: Room | None, timezone: str) -> Post:
    note, id_ = saved.item, str(saved.item.id)
    whom = captions.audience_phrase(note)
    scope = Button("Change scope", "note.scope", id_)
    if note.status == "proposed":
        buttons = [
            Button("Save", "proposal.keep", f"{id_} {note.version}", style="primary"),
            Button("Edit", "note.edit", id_),
            scope,
        ]
        buttons.append(Button("Discard", "proposal.discard", id_))
        return Post(f"Shall I save this, {whom}?", quotes=[(note.text, "")], footer=Footer(buttons=buttons))
    if saved.outcome not in ("created", "replaced"):
        return Post(f"I already have that, {whom}.", quotes=[(note.text, captions.caption(note, timezone))])

    quotes, buttons = [(note.text, "")], [scope, Button("Undo", "note.undo", f"{id_} {note.version}")]
    if saved.replaced_text:
        quotes.append((saved.replaced_text, "It replaces this, which stays in the note's history."))
        buttons.append(Button("Keep both", "note.split", f"{id_} {note.version}"))
    if rival := saved.rival:
        quotes.append((rival.text, f"This earlier note disagrees. {_origin(rival, timezone)}"))
        buttons.insert(0, Button("Which holds?", "dispute.open", id_, style="primary"))
    whose = " It is one teammate's own: /bob teammates can share it with all." if note.teammate_id else ""
    return Post(f"Saved, {whom}.{whose}", quotes=quotes, footer=Footer(small_print(note, room), buttons))


def _origin(note: Item, timezone: str) -> str:
    credit = captions.credit(note)
    return f"{credit[0].upper()}{credit[1:]}, {day(note.at, timezone)}."


def small_print(note: Item, room: Room | None) -> str:
    if scopes.kind_of(note.scope) == "private":
        preferred = style.describe(wording.answer_style(note.text)) if note.category == "preference" else ""
        return f"You'll get {preferred}, in every channel." if preferred else ""
    is_closed = room and room.channel.kind != "public" and not room.channel.sealed
    if is_closed and scopes.kind_of(note.scope) == "channel":
        return "Admins can reveal this channel's notes in the console, and that is logged."
    return ""


async def _draft_from(services: Services, request: Request, wish: RememberRequest) -> Draft:
    """Only what a person typed is saved unseen. Anything that they pasted or pointed at is shown first."""
    message, said, text = request.message, request.said, wish.text
    is_typed = message.text == message.typed and not message.via_app
    if not is_typed:
        whole = wording.remember_request(message.text)
        text = whole.text if whole and whole.text else message.text.replace(message.typed, "").strip()
    if not text:
        before = await services.slack.read(request.place, until=message.ts, limit=2)
        if len(before) < 2:
            raise NotAllowed("What shall I remember? Say it after the word, as in “remember that we bill net 45”.")
        [pointed_at] = await services.directory.with_names(before[:1])
        text, said, is_typed = _words_of(pointed_at, request.person.id), replace(said, ts=pointed_at.ts), False
    draft = _draft(request.actor, request.room, replace(wish, text=text), said, message.at)
    return draft if is_typed else replace(draft, status="proposed")


def _words_of(message: Message, saver_id: str) -> str:
    """Another person's "I" would read as the saver's."""
    is_plain = message.author_id == saver_id or message.from_bob or not message.text
    return message.text if is_plain else f"{message.author_name or 'Someone'} said: {message.text}"


def _draft(
    actor: Actor, room: Room | None, wish: RememberRequest, said: Said, said_at: datetime | None = None
) -> Draft:
    """`said_at` is for what was said in the open, not in a command."""
    assert actor.person_id
    return Draft(
        scope=policy.scope_for_request(actor.person_id, room, wish.scope, is_preference=wish.preference),
        text=wish.text,
        category="preference" if wish.preference or wording.answer_style(wish.text) else "fact",
        said=said,
        at=said_at,
        teammate_id=0 if wish.scope == "workspace" else None,
        overheard=bool(said_at and room and room.is_overheard),
        channel_name=room.channel.name if room and room.channel.kind == "public" else "",
    )


async def _save(services: Services, actor: Actor, draft: Draft, lease: Lease | None = None) -> Reconciled:
    near = await reconciling.nearest(services.search, draft.scope, drafts.checked_text("note", draft.text))
    related = await asyncio.to_thread(reconciling.related_to, draft.text, actor.name, near)
    async with (lease or services.db).write() as session:
        await check_on_the_record(session, draft)
        if lease and lease.is_retry and draft.said:
            for note in await reading.from_message(session, Audience.of_scopes([draft.scope]), *draft.said.stamp):
                return Reconciled(note, "created")
        return await reconciling.reconcile(session, actor, draft, related)


async def check_on_the_record(session: Session, draft: Draft) -> None:
    conversation_id = draft.said and draft.said.conversation_id
    conversation = await session.get(Conversation, conversation_id) if conversation_id else None
    if conversation and conversation.barrier == "opted_out":
        raise NotAllowed("This conversation is off the record, so I didn't save that. Use /bob remember for it.")
