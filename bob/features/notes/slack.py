"""`/bob memory`, and the forms for changing a note."""

from dataclasses import replace
from math import ceil

from bob.db.tables.memory import Item, Version
from bob.features.notes import editor, rows, service
from bob.features.notes.editor import Details
from bob.features.notes.service import Entry
from bob.learning.confirmations import confirmation
from bob.learning.reconcile import Reconciled
from bob.memory import captions, drafts, policy, read
from bob.ports import Button
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.handlers import Context, Form, Router, Screen
from bob.text import counted, day, shortened
from bob.workspace import scopes
from bob.workspace.audience import Viewer

router = Router()

PAGE_SIZE = 8
VERSIONS_A_PAGE = 25
RETIRED = "retired"
LESSONS = "kind:lesson"


@router.command(
    "memory [words]", "See, search, edit and delete my notes", in_message=r"([^\s?]+( [^\s?]+)?)?", button="Memory"
)
async def memory(ctx: Context, words: str) -> Screen:
    return await page(ctx, f"1 {words}")


@router.action("memory.page")
async def page(ctx: Context, value: str) -> Screen:
    number, _, words = value.partition(" ")
    words, current = rows.search_words(words), int(number)
    if words.partition(" ")[0].lower() == RETIRED:
        return await _retired_page(ctx, current, words)
    entries, total = await _listing(ctx, words, (current - 1) * PAGE_SIZE)
    last = max(ceil(total / PAGE_SIZE), 1)
    if current > last:
        return await page(ctx, f"{last} {words}")
    content = [blocks.section(_heading(total, words, current, last))]
    for entry in entries:
        content += [blocks.divider(), *rows.row(entry, ctx.viewer)]
    turning = rows.turning("memory.page", current, 1, last + 1, words, first=1)
    if words:
        turning.append(Button("All notes", "memory.page", "1"))
    if total or words:
        turning.append(Button("Search", "memory.search"))
    if not words and (await service.list_retired(ctx.services, _on_screen(ctx.viewer), "", 0, 0))[1]:
        turning.append(Button("Retired", "memory.page", f"1 {RETIRED}"))
    if turning:
        content += [blocks.divider(), blocks.actions(*turning)]
    if ctx.viewer.is_in_channel:
        content.append(blocks.context("For your private notes, run /bob memory in our DM."))
    if words == LESSONS:
        content.append(blocks.actions(Button("Add a lesson", "lesson.add")))
    return Screen("Lessons" if words == LESSONS else "What I remember", content, again=f"memory.page {current} {words}")


async def _retired_page(ctx: Context, current: int, words: str) -> Screen:
    viewer, wanted = _on_screen(ctx.viewer), words.partition(" ")[2]
    items, total = await service.list_retired(ctx.services, viewer, wanted, (current - 1) * PAGE_SIZE, PAGE_SIZE)
    if current > (last := max(ceil(total / PAGE_SIZE), 1)):
        return await _retired_page(ctx, last, words)
    heading = f"{counted(total, 'retired item')}. I don't use them until they are restored."
    content = [blocks.section(heading if total else "I have nothing like that among the retired items here.")]
    for item in items:
        deleting = Button("Delete", "note.delete", f"{item.id} {item.version}", "danger", captions.DELETE_WARNING)
        content += [
            blocks.divider(),
            blocks.section(shortened("\n".join(filter(None, (item.title, item.text))), rows.ROW_LENGTH)),
            blocks.context(f"Retired {item.kind} · {captions.caption(item, viewer.person.timezone)}"),
            blocks.actions(Button("Restore", "retired.restore", str(item.id)), deleting),
        ]
    turning = rows.turning("memory.page", current, 1, last + 1, words, first=1)
    content += [blocks.divider(), blocks.actions(*turning, Button("All notes", "memory.page", "1"))]
    return Screen("Retired", content, again=f"memory.page {current} {words}")


@router.action("retired.restore")
async def restore_retired(ctx: Context, item_id: str) -> Screen:
    item = await service.restore_retired(ctx.services, ctx.viewer, int(item_id))
    return await ctx.again(f"Restored, {captions.audience_phrase(item)}.")


def _on_screen(viewer: Viewer) -> Viewer:
    """Return the viewer for whom to draw a list.

    People open a list to show a channel what Bob knows, perhaps on a shared screen.
    """
    if not viewer.is_in_channel:
        return viewer
    shared = tuple(grant for grant in viewer.here.grants if scopes.kind_of(grant.scope) != "private")
    return replace(viewer, here=replace(viewer.here, grants=shared))


async def _listing(ctx: Context, words: str, offset: int) -> tuple[list[Entry], int]:
    viewer = _on_screen(ctx.viewer)
    name, _, value = words.partition(":")
    if value and (facet := read.FACETS.get(name.lower())):
        return await editor.list_by_facet(ctx.services, viewer, facet, value.strip(), offset, PAGE_SIZE)
    return await service.listing(ctx.services, viewer, words, offset, PAGE_SIZE)


def _heading(total: int, words: str, current: int, last: int) -> str:
    pages = f", page {current} of {last}" if last > 1 else ""
    if words == LESSONS:
        return f"{counted(total, 'lesson')}{pages}." if total else "No lessons yet. 👎 under a reply teaches me one."
    if words:
        return f"{counted(total, 'note')} on “{words}”{pages}." if total else f"I have no note on “{words}” here."
    if not total:
        return "I have no notes here yet. Teach me with “remember that …”."
    return f"I have {counted(total, 'note')} that you can see here{pages}."


@router.action("memory.search")
async def search_form(ctx: Context, _: str) -> Form:
    hint = "Or label:billing, subject:Acme or kind:lesson."
    words = blocks.field("words", "Words to look for", blocks.text_box(length=rows.WORDS_LENGTH), hint=hint)
    return Form("Search my notes", "memory.search", [words], submit="Search")


@router.submission("memory.search")
async def search(ctx: Context, _: str) -> Screen:
    return await memory(ctx, ctx.fields["words"])


@router.action("note.edit")
async def edit_form(ctx: Context, item_id: str) -> Form:
    note = await changeable(ctx, item_id)
    fields = [
        blocks.field("text", "Note", blocks.text_box(note.text, multiline=True, length=drafts.MAX_LENGTH["note"]))
    ]
    fields += guest_notice(note)
    if note.category == "rule":
        fields.append(blocks.context("A new text takes the rule out of force, and needs new approvals."))
    fields.append(blocks.context(captions.caption(note, ctx.viewer.person.timezone)))
    return Form("Edit note", "note.edit", fields, data=f"{note.id} {note.version}")


@router.submission("note.edit")
async def edit(ctx: Context, data: str) -> Screen:
    item_id, version = map(int, data.split())
    note = await service.edit(ctx.services, ctx.viewer, item_id, ctx.fields["text"], version=version)
    if note.category == "rule" and note.status == "proposed":
        return await ctx.again("Saved. It is not in force until it is approved and turned on in /bob rules.")
    return _still_a_draft(ctx, note) or await ctx.again("Saved.")


@router.action("note.lock")
async def lock(ctx: Context, item_id: str) -> Screen:
    await service.set_lock(ctx.services, ctx.viewer, int(item_id), locked=True)
    return await ctx.again("Locked. Nobody can change it until it is unlocked, and neither can I.")


@router.action("note.unlock")
async def unlock(ctx: Context, item_id: str) -> Screen:
    await service.set_lock(ctx.services, ctx.viewer, int(item_id), locked=False)
    return await ctx.again("Unlocked.")


@router.action("note.history")
async def history(ctx: Context, value: str) -> Screen:
    item_id, _, skipped = value.partition(" ")
    start = int(skipped or 0)
    versions = await service.history(ctx.services, ctx.viewer, int(item_id))
    content = guest_notice(await service.get(ctx.services, ctx.viewer, int(item_id)))
    for version in versions[start : start + VERSIONS_A_PAGE]:
        restore = Button("Restore", "note.restore", f"{item_id} {version.number}")
        content.append(blocks.section(version.text, None if version is versions[0] else blocks.button(restore)))
        content.append(blocks.context(_version_caption(version, version is versions[0], ctx.viewer.person.timezone)))
    note = await service.get(ctx.services, ctx.viewer, int(item_id))
    for change in [] if start else await editor.title_changes(ctx.services, ctx.viewer, note):
        content.append(blocks.context(f"{change.line} · {day(change.at, ctx.viewer.person.timezone)}"))
    if len(versions) > start + VERSIONS_A_PAGE:
        content.append(blocks.actions(Button("Older", "note.history", f"{item_id} {start + VERSIONS_A_PAGE}")))
    return Screen("History", content, again=f"note.history {item_id}", as_modal=not start)


def _version_caption(version: Version, is_current: bool, timezone: str) -> str:
    who = version.author_name or "someone"
    by = {"bob": f"by Bob, from {who}", "curator": "by tidying", "operator": "by an import"}
    parts = [f"{version.reason} {by.get(version.actor_kind, f'by {who}')}", day(version.at, timezone)]
    return " · ".join(["Current" if is_current else f"Version {version.number}", *parts])


@router.action("note.restore")
async def restore(ctx: Context, value: str) -> Screen:
    item_id, number = map(int, value.split())
    is_file = (await service.get(ctx.services, ctx.viewer, item_id)).kind == "file"
    await (service.restore_file if is_file else service.restore)(ctx.services, ctx.viewer, item_id, number)
    return await ctx.again("Restored.")


@router.action("note.scope")
async def scope_form(ctx: Context, item_id: str) -> Form:
    note, viewer = await changeable(ctx, item_id), ctx.viewer
    places = {scopes.private(viewer.person.id): ""}
    here = viewer.room.id if viewer.room and not viewer.room.is_dm else None
    if channel_id := scopes.owner_of(note.scope) if scopes.kind_of(note.scope) == "channel" else here:
        places[scopes.channel(channel_id)] = "This channel" if channel_id == here else "Its channel"
    offered = policy.scope_choices(places | {scopes.WORKSPACE: ""}, is_outsider=viewer.actor.is_outsider)
    chosen = blocks.choice([blocks.option(one.label, one.value, one.hint) for one in offered], policy.choice_of(note))
    fields = [
        blocks.quotation(note.text if note.kind == "note" else note.title),
        blocks.field("scope", "Who is it for?", chosen),
    ]
    return Form("Change scope", "note.scope", fields, data=str(note.id))


@router.submission("note.scope")
async def change_scope(ctx: Context, item_id: str) -> Screen | Form:
    item, place = await changeable(ctx, item_id), ctx.fields["scope"]
    scope, wider = policy.read_choice(place)
    if not (question := await service.question_before_move(ctx.services, ctx.viewer, item, scope, wider=wider)):
        return await move(ctx, f"{item.id} {item.version} {place}")
    # A second form, so that its result is shown where the first was opened.
    content = [blocks.quotation(item.text if item.kind == "note" else item.title), blocks.section(question)]
    return Form("Move it?", "note.move", content, data=f"{item.id} {item.version} {place}", submit="Move it")


@router.submission("note.move")
async def move(ctx: Context, data: str) -> Screen:
    item_id, version, place = data.split(maxsplit=2)
    (scope, wider), services, viewer = policy.read_choice(place), ctx.services, ctx.viewer
    item = await service.get(services, viewer, int(item_id))
    if item.kind == "file":
        item = await service.move_file(services, viewer, item.id, scope=scope, wider=wider, version=int(version))
    else:
        item = await service.move(services, viewer, item.id, scope, wider=wider, version=int(version))
    listing = "files" if item.kind == "file" else "memory"
    public = f"Saved. Who it is for was changed since: /bob {listing} shows what you can see."
    return _still_a_draft(ctx, item) or await ctx.again(
        f"That {item.kind} is now {captions.audience_phrase(item)}.", public
    )


def guest_notice(item: Item) -> list[Block]:
    return [blocks.context(notice)] if (notice := policy.guest_notice(item)) else []


def _still_a_draft(ctx: Context, note: Item) -> Screen | None:
    """Show a draft again with its Save button, if it is not in a list."""
    if note.status == "active" or note.kind != "note" or ctx.origin.again:
        return None
    draft = Reconciled(note, "proposed")
    return Screen.of(confirmation(draft, ctx.viewer.room, ctx.viewer.person.timezone))


async def changeable(ctx: Context, item_id: str) -> Item:
    """Say no before the form, not after it is filled in."""
    note = await service.get(ctx.services, ctx.viewer, int(item_id))
    policy.check_may_write(ctx.viewer.actor, note.scope)
    policy.check_unlocked(note)
    return note


SUGGESTED_OF_A_KIND = 5
_BOXES_A_FIELD = 10


@router.action("note.details")
async def details_form(ctx: Context, item_id: str) -> Form:
    item = await changeable(ctx, item_id)
    linked, near = await editor.link_choices(ctx.services, ctx.viewer, item, SUGGESTED_OF_A_KIND)
    fields = [_box("title", "Title", item.title)] if item.kind == "note" else []
    fields.append(_box("subject", "Subject", item.subject, "The person or account that it is about."))
    labels = blocks.text_box(", ".join(item.labels))
    fields.append(blocks.field("labels", "Labels", labels, hint="With commas between them.", optional=True))
    options = [_option(one) for one in (*linked, *near)]
    for start in range(0, len(options), _BOXES_A_FIELD):
        boxes = blocks.tick_boxes(options[start : start + _BOXES_A_FIELD], [str(one.id) for one in linked])
        hint = "When I use this, I get what it links to as well."
        fields.append(blocks.field(f"links{start or ''}", "Links to", boxes, hint=hint, optional=True))
    return Form("Labels and links", "note.details", fields, data=str(item.id))


@router.submission("note.details")
async def describe(ctx: Context, item_id: str) -> Screen:
    fields = ctx.fields
    links = [int(id_) for name, ticked in fields.items() if name.startswith("links") for id_ in ticked or ()]
    details = Details(fields.get("title", ""), fields["subject"], fields["labels"].split(","), links)
    await editor.describe(ctx.services, ctx.viewer, int(item_id), details)
    return await ctx.again("Saved.")


def _box(name: str, label: str, value: str, hint: str = "") -> Block:
    return blocks.field(name, label, blocks.text_box(value, length=drafts.MAX_FIELD_LENGTH), hint=hint, optional=True)


def _option(item: Item) -> Block:
    return blocks.option(captions.name(item), str(item.id), f"{item.kind.title()} · {captions.scope_name(item)}")
