"""What becomes of a file that someone attaches in Slack: it is saved, or read for one job."""

from contextlib import suppress
from dataclasses import dataclass, replace

from bob.errors import InvalidInput, NotAllowed, NotFound, Refused, SlackError
from bob.features.files.service import are_switched_on, namesakes, question
from bob.features.notes import remember
from bob.jobs import attachments, progress
from bob.jobs.outbox import send_once
from bob.jobs.request import Request
from bob.language import secrets
from bob.language.file_intents import FileRequest
from bob.learning import confirmations
from bob.memory import captions, files, paths, policy, staging
from bob.memory.documents import formats
from bob.memory.drafts import Said
from bob.memory.write import Saved
from bob.ports import Attachment, Button, Footer, Message, Place, Post, time_of
from bob.services import Services
from bob.text import counted
from bob.work import queue
from bob.work.queue import Lease
from bob.workspace import scopes
from bob.workspace.audience import Actor, Audience, Room, Viewer

_WHOM = {"private": ", just for you", "channel": ", for this channel", "workspace": ", for everyone in the workspace"}
SAVING = "saving_files"
MOST_READ = 10
TOO_MANY = f"I read only the first {MOST_READ} files of a message. Send the others in another."
DELETE_WARNING = "It goes for good, with its earlier versions and my stored replies that used it. Slack's copy stays."


@dataclass(frozen=True)
class _Saver:
    actor: Actor
    room: Room | None
    said: Said
    wish: FileRequest


def has_readable(message: Message) -> bool:
    return any(formats.is_document(file.name) for file in message.attachments)


async def save_from_message(services: Services, lease: Lease, request: Request, wish: FileRequest) -> None:
    """Save a message's files.

    Bob confirms where it was said if everyone there may see the file, and otherwise to the person alone.
    """
    slack, ts = services.slack, request.message.ts
    for file in request.message.attachments:
        try:
            async with progress.working_on(slack, request.room.id, ts):
                saved = await _save(services, lease, _Saver(request.actor, request.room, request.said, wish), file)
        except (Refused, InvalidInput) as refusal:
            await send_once(slack, lease, request.place, _not_saved(refusal), ts, file.id)
            continue
        room = await services.directory.room(request.room.id)
        post = await _confirmation(services, saved, room, request.person.id)
        if room.is_dm or Audience.of_room(room, None).has_grant_for(saved.item):
            await send_once(slack, lease, request.place, post, ts, file.id)
        else:
            await slack.post_ephemeral(request.ephemeral_place, request.person.id, post)


async def offer_to_save(services: Services, lease: Lease, request: Request, wish: FileRequest) -> bool:
    """Offer to save files that a person only pointed at, or that an app posted for them.

    Return False if there are none.
    """
    message = request.message
    if not message.attachments:
        # Bob may have answered the message with the file.
        before = await services.slack.read(request.place, until=message.ts, limit=4) if wish.is_bare else []
        said = [one for one in before if one.ts < message.ts and not one.from_bob]
        if not (said and has_readable(said[-1])):
            return False
        message = said[-1]
    button = Button("Save", "file.save", f"{message.ts} {wish.scope or ''}".strip(), style="primary")
    names = [(secrets.mask(file.name) or "A file", "") for file in message.attachments]
    whom = ""
    # A scope that cannot be had here is explained on the click.
    with suppress(NotAllowed):
        scope = policy.scope_for_request(request.person.id, request.room, wish.scope, is_preference=False)
        whom = _WHOM[scopes.kind_of(scope)]
    post = Post(f"Shall I save this{whom}?", quotes=names, footer=Footer(buttons=[button]))
    await send_once(services.slack, lease, request.place, post, request.message.ts)
    return True


async def message_at(services: Services, viewer: Viewer, thread: str, ts: str) -> Message:
    found = await services.slack.read(Place(viewer.room.id, thread), since=ts, until=ts) if viewer.room else []
    if not (found and found[0].attachments):
        raise NotFound("That file is no longer in Slack. Attach it again.")
    return found[0]


async def save_later(services: Services, viewer: Viewer, message: Message, asked_for: str | None = None) -> Post:
    """Queue the saving of a message's files. Reading a file can take longer than Slack waits for a click's ack."""
    scope = policy.scope_for_request(viewer.person.id, viewer.room, asked_for, is_preference=False)
    ids = {
        "person": viewer.person.id,
        "channel": message.channel_id,
        "thread": message.thread,
        "ts": message.ts,
        "files": [file.id for file in message.attachments],
        "scope": asked_for,
    }
    async with services.db.write() as session:
        await files.check_may_save(session, viewer.actor, scope)
        await queue.enqueue(session, SAVING, f"{viewer.person.id}:{message.channel_id}:{message.ts}", ids)
    return Post(f"I'm reading {counted(len(message.attachments), 'file')}, and will tell you when I'm done.")


async def run_saving(services: Services, lease: Lease) -> None:
    ids = lease.work.ids
    viewer = await services.directory.viewer(ids["person"], ids["channel"])
    room, person_id = viewer.room, viewer.person.id
    said = Said(ids["channel"], ids["ts"], ids["thread"] or ("" if room is None or room.is_dm else ids["ts"]))
    for file_id in ids["files"]:
        try:
            saver = _Saver(viewer.actor, room, said, FileRequest(ids["scope"]))
            saved = await _save(services, lease, saver, Attachment(file_id))
            post = await _confirmation(services, saved, room, person_id)
        except (Refused, InvalidInput) as refusal:
            post = _not_saved(refusal)
        with suppress(SlackError):
            await services.slack.post_ephemeral(Place(ids["channel"], ids["thread"]), person_id, post)
            continue
        # The shortcut also works where Bob has not been added.
        await services.slack.post_ephemeral(Place(await services.slack.open_dm(person_id)), person_id, post)


async def read_for(services: Services, lease: Lease, request: Request) -> Request:
    """Return the request with its attachments read. Bob himself says which he could not read, as a model might not."""
    slack, message = services.slack, request.message
    if not (named := attachments.by_name(message)):
        return request
    if await are_switched_on(services):
        async with progress.working_on(slack, request.room.id, message.ts):
            read = [await attachments.read(services, message, name) for name in [*named][:MOST_READ]]
        read += [attachments.Opened(name, message, problem=TOO_MANY) for name in [*named][MOST_READ:]]
    else:
        read = [attachments.Opened(name, message, problem=files.SWITCHED_OFF) for name in named]
    if problems := dict.fromkeys(file.problem for file in read if file.problem):
        await send_once(slack, lease, request.place, Post("\n".join(problems)), message.ts, "unread")
    if services.model.configured:
        await attachments.choose_shown(read, message.typed, services.model.prompt_characters())
    return replace(request, opened={file.id: one for file, one in zip(named.values(), read, strict=True)})


async def _save(services: Services, lease: Lease, saver: _Saver, file: Attachment) -> Saved:
    actor, room, wish = saver.actor, saver.room, saver.wish
    assert actor.person_id
    scope = policy.scope_for_request(actor.person_id, room, wish.scope, is_preference=False)
    async with services.db.read() as session:
        await files.check_may_save(session, actor, scope)
    file, content = await attachments.fetch(services.slack, file)
    channel_name = room.channel.public_name if room else ""
    # Otherwise one client's contract.pdf would replace another's.
    folder = wish.folder or (channel_name if scope == scopes.WORKSPACE else "")
    upload = await files.prepare(paths.join_path(folder, file.name), content, services.readers)
    draft = replace(
        upload.draft(scope),
        said=saver.said,
        at=time_of(saver.said.ts),
        overheard=policy.is_overheard(room, wish.scope),
        channel_name=channel_name,
    )
    async with staging.staged(services.db, upload) as upload, lease.write() as session:
        await remember.check_on_the_record(session, draft)
        saved = await files.save(session, actor, upload, draft)
    await services.search.take_in(scope)
    if lease.is_retry and saved.outcome == "reinforced" and saved.item.at == draft.at and saved.item.version == 1:
        return Saved(saved.item, "created")
    return saved


async def _confirmation(services: Services, saved: Saved, room: Room | None, person_id: str) -> Post:
    file = saved.item
    whom, quotes = captions.audience_phrase(file), [(file.title, file.text)]
    if saved.outcome == "reinforced":
        return Post(f"I already have that, {whom}.", quotes=quotes)
    text = f"Saved, {whom}."
    buttons = [Button("Change scope", "file.scope", str(file.id)), Button("Undo", "file.undo", f"{file.id} 1")]
    viewer = await services.directory.viewer(person_id, room.id if room else None)
    for new, old in await namesakes(services, viewer, [file.id]):
        text = f"{text} {question(new, old)}"
        replacing = Button("Replace it", "file.replace", f"{old.id} {new.id} {old.version}", style="primary")
        buttons = [replacing, Button("Keep both", "file.keep_both", str(new.id)), *buttons]
    return Post(text, quotes=quotes, footer=Footer(confirmations.small_print(file, room), buttons))


def _not_saved(refusal: Exception) -> Post:
    """Say why a file was not saved. A reason can quote the file's name."""
    return Post(secrets.mask(str(refusal)) + (" Nothing was saved." if isinstance(refusal, InvalidInput) else ""))
