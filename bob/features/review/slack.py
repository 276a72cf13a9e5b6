"""`/bob review` and `/bob log`."""

from dataclasses import replace

from bob.errors import NotFound
from bob.features.forget import tidy
from bob.features.forget.planner import Planner
from bob.features.guidance import service as guidance
from bob.features.notes import compare, rows
from bob.features.notes import service as notes
from bob.features.notes.service import Dispute, Entry
from bob.features.review import log as learning_log
from bob.features.review import service
from bob.features.review.log import Filter, LogEntry
from bob.memory import captions, edit
from bob.ports import Button
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.handlers import Context, Form, Router, Screen
from bob.text import counted, day, shortened
from bob.workspace import scopes

router = Router()

SHOWN = 5


@router.command("review", "Proposals, disagreements and rules that wait for you", button="Review")
@router.action("review")
async def show_review(ctx: Context, _: str) -> Screen:
    viewer = ctx.viewer
    waiting = await service.waiting(ctx.services, viewer, viewer.here if viewer.is_in_channel else viewer.reach, SHOWN)
    undecided = await guidance.rules_waiting_for(ctx.services, ctx.viewer)
    first = f" Here are the newest {SHOWN}." if waiting.total > SHOWN else ""
    heading = f"{counted(waiting.total, 'thing')} to review.{first}" if waiting.total else "Nothing is waiting for you."
    heading = "No notes to review." if undecided and not waiting.total else heading
    content = [blocks.section(heading)]
    for dispute in waiting.disputes[:SHOWN]:
        content += [blocks.divider(), *_dispute(ctx, dispute)]
    for entry in waiting.proposals:
        content += [blocks.divider(), *rows.row(entry, ctx.viewer)]
    if undecided:
        opening = blocks.button(Button("Rules", "command", "rules"))
        content += [blocks.divider(), blocks.section(f"{counted(undecided, 'rule')} to approve or turn on.", opening)]
    if untidy := await tidy.waiting(ctx.services.db, Planner.of(ctx.viewer)):
        look = blocks.button(Button("Tidy", "command", "tidy"))
        content += [
            blocks.divider(),
            blocks.section(f"Tidying found {counted(untidy, 'repeated or expired note')}.", look),
        ]
    return Screen("Review", content, again="review")


@router.action("proposal.keep")
async def keep(ctx: Context, value: str) -> Screen:
    item_id, version = map(int, value.split())
    [note] = await service.keep(ctx.services, ctx.viewer, [(item_id, version)])
    return await ctx.again(f"Saved, {captions.audience_phrase(note)}.")


@router.action("proposal.discard")
async def discard(ctx: Context, item_id: str) -> Screen:
    await service.discard(ctx.services, ctx.viewer, [int(item_id)])
    return await ctx.again("Discarded.")


@router.action("dispute.open")
async def open_dispute(ctx: Context, item_id: str) -> Screen:
    dispute = await service.dispute(ctx.services, ctx.viewer, int(item_id))
    return Screen("Which holds?", _dispute(ctx, dispute), again=f"dispute.open {item_id}", as_modal=True)


@router.action("dispute.choose")
async def choose_rival(ctx: Context, item_id: str) -> Form:
    note = await notes.get(ctx.services, ctx.viewer, int(item_id))
    near = [one for one in await compare.nearest(ctx.services, ctx.viewer, note) if edit.has_same_readers(one, note)]
    if not near:
        raise NotFound("I have no other note like that one. Tell me what you think is right, with “remember that …”.")
    options = [blocks.option(captions.name(one), str(one.id), captions.credit(one)) for one in near]
    field = blocks.field("other", "Which note says otherwise?", blocks.choice(options))
    return Form("Mark as disputed", "dispute.mark", [blocks.quotation(note.text), field], data=item_id, submit="Mark")


@router.submission("dispute.mark")
async def mark_chosen(ctx: Context, item_id: str) -> Screen:
    return await mark(ctx, f"{item_id} {ctx.fields['other']}")


@router.action("dispute.mark")
async def mark(ctx: Context, value: str) -> Screen:
    await service.mark(ctx.services, ctx.viewer, *map(int, value.split()))
    done = "Marked as disputed. I'll give both sides until someone settles it in /bob review."
    return await ctx.again(done, done)


@router.action("dispute.settle")
async def settle(ctx: Context, value: str) -> Screen:
    holds, other_id, version = map(int, value.split())
    other = await service.settle(ctx.services, ctx.viewer, holds, other_id, version=version)
    done = "I no longer use this:" if other.status == "retired" else "Of the other note, this stays:"
    undo = blocks.actions(Button("Undo", "dispute.reopen", f"{holds} {other_id}"))
    settled = [blocks.section(f"Settled. {done}"), blocks.quotation(other.text), undo]
    if ctx.origin.again != "review":
        return Screen("Which holds?", settled)
    rest = await show_review(ctx, "")
    return replace(rest, blocks=[*settled, blocks.divider(), *rest.blocks])


@router.action("dispute.both")
async def both_hold(ctx: Context, value: str) -> Screen:
    one, other = map(int, value.split())
    await service.settle(ctx.services, ctx.viewer, one, other, both_hold=True)
    return await ctx.again("Settled. I'll use both.")


@router.action("dispute.reopen")
async def reopen(ctx: Context, value: str) -> Screen:
    await service.unsettle(ctx.services, ctx.viewer, *map(int, value.split()))
    done = "Undone. Both notes are back, and still disputed."
    return await ctx.again(done, done)


def _dispute(ctx: Context, dispute: Dispute) -> list[Block]:
    pair = dispute.notes
    content = [blocks.section("These two disagree. Which holds?")]
    for note, other in (pair, pair[::-1]):
        holds = blocks.button(Button("This holds", "dispute.settle", f"{note.id} {other.id} {other.version}"))
        fate = captions.if_overruled(dispute.rests[note.id])
        content.append(blocks.section(note.text, holds))
        content.append(blocks.context(captions.caption(note, ctx.viewer.person.timezone), fate))
    return [*content, blocks.actions(Button("Both hold", "dispute.both", f"{pair[0].id} {pair[1].id}"))]


PAGE_SIZE = 10
TEXT_LENGTH = 300


@router.command("log [words]", "What I learned, changed and ignored, and why", button="Learning log")
async def log(ctx: Context, words: str) -> Screen:
    return await log_page(ctx, f"0 {' '.join(words.split())}")


@router.action("log.page")
async def log_page(ctx: Context, value: str) -> Screen:
    before, _, words = value.partition(" ")
    viewer = ctx.viewer
    if viewer.is_in_channel:
        viewer = replace(viewer, reach=viewer.here)
    found = await learning_log.page(ctx.services, viewer, Filter(words), int(before) or None, PAGE_SIZE)
    lead = "My log of the notes that match best, newest first." if words else "My learning log, newest first."
    content = [blocks.section(lead if found.entries else "I have no such entries in my log.")]
    for entry in found.entries:
        button = Button("Open", "log.open", str(entry.change.id)) if entry.link or entry.item else None
        if entry.item and entry.item.status == "retired" and entry.change.outcome in ("moved", "retired", "merged"):
            button = Button("Restore", "retired.restore", str(entry.item.id))
        content += _entry(ctx, entry, button)
    turning = [Button("Newest", "log.page", f"0 {words}")] if int(before) else []
    turning += [Button("Older", "log.page", f"{found.before} {words}")] if found.before else []
    return Screen("Learning log", content + ([blocks.actions(*turning)] if turning else []), again=f"log.page {value}")


@router.action("log.open")
async def open_entry(ctx: Context, change_id: str) -> Screen:
    opened = await learning_log.open_entry(ctx.services, ctx.viewer, int(change_id))
    job_id, message = opened.entry.job_id, opened.message
    content = _entry(ctx, opened.entry, Button("Receipt", "receipt.open", str(job_id)) if job_id else None)
    content.append(blocks.section(f"{message.author_name}: {message.text}" if message else opened.absence))
    if (item := opened.entry.item) and item.status != "retired":
        content += [blocks.divider(), *rows.row(Entry(item), ctx.viewer)]
    return Screen("Log entry", content, again=f"log.open {change_id}", as_modal=True)


def _entry(ctx: Context, entry: LogEntry, button: Button | None) -> list[Block]:
    change = entry.change
    what = change.outcome.capitalize() + (f" ({change.reason})" if change.reason else "")
    text = f"{what}: {shortened(entry.name, TEXT_LENGTH)}" if entry.item else what
    parts = (
        scopes.kind_of(change.scope).capitalize(),
        f"not in use: {entry.waits}" if entry.waits and entry.waits != change.reason else "",
        entry.who,
        entry.source,
        day(change.at, ctx.viewer.person.timezone),
    )
    link = [blocks.own_markup(f"<{entry.link}|Source>")] if entry.link else []
    return [
        blocks.section(text, blocks.button(button) if button else None),
        blocks.context(" · ".join(filter(None, parts)), *link),
    ]
