"""The buttons under a reply and under an approval."""

from collections.abc import Collection
from dataclasses import replace

from bob.db.tables.tools import ApprovalState
from bob.features.chat import service
from bob.features.notes import rows
from bob.features.notes.service import Entry
from bob.memory import captions
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.handlers import Context, Router, Screen
from bob.text import counted, shortened

router = Router()

# A modal holds 100 blocks.
MOST_ROWS = 28
MOST_STEPS = 8
_UNREAD = (
    "I no longer read the messages that this came from, or my replies that repeat it. "
    "To go on working on one of them, paste it again."
)


@router.action("receipt.open")
async def open_receipt(ctx: Context, job_id: str) -> Screen:
    receipt = await service.receipt(ctx.services, ctx.viewer, int(job_id))
    job = receipt.job
    since = await service.since(ctx.services, ctx.viewer, job, [entry.item for entry in receipt.given])
    content = []
    if receipt.cited:
        content += [blocks.heading("What I cited"), *_rows(ctx, receipt.cited, since.changed)]
    content.append(blocks.heading("What I was given, and did not cite" if receipt.cited else "What I was given"))
    given = _rows(ctx, receipt.uncited, since.changed, most=max(MOST_ROWS - len(receipt.cited), 0))
    lost = [f"Out of use since: {captions.name(item)}" for item in since.retired[:MOST_ROWS]]
    given += [blocks.section("\n".join([*lost, since.gone]).strip())] if lost or since.deleted else []
    content += given or [blocks.section(f"Nothing {'else ' * bool(receipt.cited)}from my memory that you can see.")]
    if receipt.steps:
        content += [blocks.divider(), blocks.heading("What I did")]
        lines = [
            f"+{_elapsed((step.at - job.started_at).total_seconds())}  {step.summary}"
            + (f": {shortened(step.detail, 200)}" if step.detail else "")
            for step in receipt.steps
        ]
        content += [blocks.section("\n".join(lines[n : n + MOST_STEPS])) for n in range(0, len(lines), MOST_STEPS)][:8]
        if (more := len(lines) - 8 * MOST_STEPS) > 0:
            content.append(blocks.context(f"And {more} more, on the console's Jobs page."))
    tokens = f"Tokens: {job.input_tokens:,} in, {job.output_tokens:,} out"
    content.append(blocks.context(tokens if job.input_tokens else "No tokens were counted."))
    if verdicts := await service.verdicts(ctx.services, job):
        content.append(blocks.context(verdicts))
    return Screen("Receipt", content, again=f"receipt.open {job_id}", as_modal=True)


@router.action("learned.open")
async def open_learned(ctx: Context, conversation_id: str) -> Screen:
    entries = await service.learned(ctx.services, ctx.viewer, int(conversation_id))
    content = _rows(ctx, entries) or [blocks.section("Nothing from this conversation is in my memory now.")]
    return Screen("What I learned", content, again=f"learned.open {conversation_id}", as_modal=True)


@router.action("learned.undo")
async def undo_learning(ctx: Context, conversation_id: str) -> Screen:
    taken_back, texts = await service.undo_learning(ctx.services, ctx.viewer, int(conversation_id))
    if not taken_back:
        return Screen.of("Nothing changed: those notes are locked, or not yours to change.")
    done = Screen.of(f"Undone. I took back {counted(taken_back, 'note')}.")
    went = [blocks.quotation(text) for text in texts[:MOST_ROWS]]
    return replace(done, blocks=[*done.blocks, *went, blocks.context(_UNREAD)])


@router.action("answer.privately")
async def answer_privately(ctx: Context, job_id: str) -> Screen:
    await service.ask_privately(ctx.services, ctx.viewer, int(job_id))
    return Screen.of("Only you will see the answer that follows.")


@router.action("answer.share")
async def share(ctx: Context, item_id: str) -> Screen:
    await service.share(ctx.services, ctx.viewer, int(item_id))
    return Screen.of("I'm posting it in the thread.")


def _elapsed(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.0f} h"


def _rows(ctx: Context, entries: list[Entry], changed: Collection[int] = (), most: int = MOST_ROWS) -> list[Block]:
    content = []
    for entry in entries[:most]:
        row = rows.row(entry, ctx.viewer)
        if entry.item.id in changed:
            caption = next(block for block in row if block["type"] == "context")
            caption["elements"].insert(0, blocks.plain("Changed since: this is today's text"))
        content += row
    return content + ([blocks.context(f"And {len(entries) - most} more.")] if len(entries) > most else [])


_TOO_LATE: dict[ApprovalState, str] = {
    "denied": "That was already denied. Ask me again if you want it after all.",
    "expired": "That waited more than 24 hours, so I didn't do it. Use Ask again.",
    "cancelled": "That job was cancelled, so I didn't do it. Ask me again.",
}


@router.action("approval.approve")
async def approve(ctx: Context, approval_id: str) -> Screen | None:
    return _told(await service.decide_approval(ctx.services, ctx.viewer, int(approval_id), approves=True))


@router.action("approval.deny")
async def deny(ctx: Context, approval_id: str) -> Screen | None:
    return _told(await service.decide_approval(ctx.services, ctx.viewer, int(approval_id), approves=False))


@router.action("approval.again")
async def ask_again(ctx: Context, approval_id: str) -> Screen | None:
    is_new = await service.ask_again(ctx.services, ctx.viewer, int(approval_id))
    return None if is_new else Screen.of("I've already started on that again.")


def _told(earlier: ApprovalState | None) -> Screen | None:
    return Screen.of(_TOO_LATE.get(earlier, "That was already approved. I do it only once.")) if earlier else None
