"""`/bob forget` and `/bob tidy`, which share one "will go / will stay" screen."""

from math import ceil

from bob.memory.topics import LONGEST_TOPIC
from bob.operations import forgetting, plans, tidying
from bob.operations.plans import Planner, Preview, Row
from bob.ports import Button
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.presenting import AGAIN
from bob.slack.visit import Form, Screen, Visit, action, command, submission
from bob.text import counted, shortened

PAGE_SIZE = 10
ROW_LENGTH = 500

# "Forget it", and a sentence that goes on after "forget that,", are not commands.
_A_TOPIC = r"that|this|(?!(about )?(it|that|this)( then| for now)?$)[^?,\n]{0,200}"
_WHICH = (
    "Nothing is deleted yet. Click Undo under a note that I just saved, name it (“forget the Acme discount”), "
    "or say “don't remember this” for the whole conversation."
)


@command("forget TOPIC", "Delete all I have on a topic, after a preview", in_message=_A_TOPIC, button="Forget a topic")
async def forget(visit: Visit, topic: str) -> Screen | Form:
    if topic.lower() in ("that", "this"):
        return Screen.of(_WHICH)
    if not topic:
        hint = "You'll see what will go before anything does."
        field = blocks.field("topic", "What shall I forget?", blocks.text_box(length=LONGEST_TOPIC), hint=hint)
        return Form("Forget a topic", "forget", [field], submit="Preview")
    services = visit.services
    return await page(
        visit, f"{await forgetting.preview(services.db, services.search, Planner.of(visit.viewer), topic)} 0"
    )


@submission("forget")
async def forget_from_form(visit: Visit, _: str) -> Screen | Form:
    return await forget(visit, visit.fields["topic"])


@command("tidy", "Merge repeated notes and retire expired ones, after a preview", button="Tidy")
async def tidy(visit: Visit, _: str) -> Screen:
    return await page(visit, f"{await tidying.preview(visit.services.db, Planner.of(visit.viewer))} 0")


@action("plan.page")
async def page(visit: Visit, value: str) -> Screen:
    plan_id, number, *_ = map(int, value.split())
    preview = await forgetting.show(visit.services.db, Planner.of(visit.viewer), plan_id, number * PAGE_SIZE, PAGE_SIZE)
    is_forgetting, pages = preview.purpose == "forget", ceil((preview.going + preview.staying) / PAGE_SIZE)
    if not pages and not is_forgetting:
        return Screen.of("All is tidy. I found no repeated or expired notes.")
    content = [blocks.section(_heading(preview, number, pages))]
    for row in preview.rows:
        content += _row(plan_id, row)
    turning = [Button("Previous", "plan.page", f"{plan_id} {number - 1}")] if number else []
    turning += [Button("Next", "plan.page", f"{plan_id} {number + 1}")] if number + 1 < pages else []
    if is_forgetting:
        small_print = f"{forgetting.GOES_WITH_IT} {forgetting.WHAT_REMAINS}"
        warning = "All that is ticked, on every page, goes for good."
        confirm = Button("Forget", "forget.confirm", str(plan_id), style="danger", confirm=warning)
    else:
        small_print = "What goes is retired: I keep it hidden and no longer use it."
        confirm = Button("Tidy", "tidy.confirm", str(plan_id), style="primary")
    content += [
        blocks.context(small_print),
        blocks.actions(confirm, *turning, Button("Cancel", "plan.cancel", str(plan_id))),
    ]
    return Screen("Forget a topic" if is_forgetting else "Tidy", content, again=f"plan.page {plan_id} {number}")


@action("plan.tick")
async def tick(visit: Visit, ticked: str | list[str]) -> Screen:
    """An emptied tick box has no value, so its block's id says which row it is."""
    _, plan_id, number, row = visit.origin.again.split()
    shown = [int(row)]
    await plans.tick(visit.services.db, Planner.of(visit.viewer), int(plan_id), shown, shown if ticked else [])
    return await page(visit, f"{plan_id} {number}")


@action("plan.cancel")
async def cancel(visit: Visit, plan_id: str) -> Screen:
    await plans.cancel(visit.services.db, Planner.of(visit.viewer), int(plan_id))
    return Screen.of("Cancelled. Nothing changed.")


@action("forget.confirm")
async def confirm_forgetting(visit: Visit, plan_id: str) -> Screen:
    result = await forgetting.confirm(visit.services.db, Planner.of(visit.viewer), int(plan_id))
    done = f"Forgotten: {counted(result.gone, 'thing')} deleted. I won't learn it again from what was said before now."
    return Screen.of(f"{done}{_left(result.left)} {result.what_remains}")


@action("tidy.confirm")
async def confirm_tidying(visit: Visit, plan_id: str) -> Screen:
    result = await tidying.confirm(visit.services.db, Planner.of(visit.viewer), int(plan_id))
    return Screen.of(f"Tidied: {counted(result.gone, 'note')} retired.{_left(result.left)}")


def _left(count: int) -> str:
    return f" I left {counted(count, 'thing')} that changed since the preview. Ask again to see." if count else ""


def _heading(preview: Preview, number: int, pages: int) -> str:
    if not pages:
        return "I have nothing on that which you can change. Forget still stops me learning it from earlier messages."
    where = f" Page {number + 1} of {pages}." if pages > 1 else ""
    return f"{preview.going:,} will go and {preview.staying:,} will stay. Nothing has changed yet.{where}"


def _row(plan_id: int, row: Row) -> list[Block]:
    text = shortened(row.text, ROW_LENGTH)
    caption = blocks.context(shortened(f"{'Will go' if row.goes else 'Will stay'} · {row.caption}", ROW_LENGTH))
    if row.is_fixed:
        return [blocks.section(text), caption]
    box = blocks.tick_boxes([blocks.option("Goes", "goes")], ["goes"] if row.goes else []) | {"action_id": "plan.tick"}
    # Slack keeps a box's state while its block's id stays the same, so the id changes with it.
    block_id = f"{AGAIN}|{row.number}-{row.goes:d}|plan.page {plan_id} {row.number // PAGE_SIZE} {row.number}"
    return [blocks.section(text, box) | {"block_id": block_id}, caption]
