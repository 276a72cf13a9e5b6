"""`/bob forget`, `tidy`, `export me` and `erase me`, and the "will go / will stay" screen that they share."""

from dataclasses import replace
from math import ceil

from bob.errors import InvalidInput, SlackError
from bob.features.forget import personal, plans, service
from bob.features.forget import tidy as tidying
from bob.features.forget.planner import Planner
from bob.features.forget.plans import Preview
from bob.features.forget.steps import Result, Row
from bob.jobs.outbox import send_once
from bob.language.topics import LONGEST_TOPIC
from bob.ports import Button, Footer, Mark, Place, Post, time_of
from bob.services import Services
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.handlers import Context, Form, Router, Screen
from bob.slack.render import AGAIN
from bob.text import counted, shortened
from bob.work.queue import Lease

router = Router()

PAGE_SIZE = 10
ROW_LENGTH = 500

# By a plan's purpose: the screen's title, and the label and action of its button.
_WORDS = {
    "forget": ("Forget a topic", "Forget", "forget.confirm"),
    "delete": ("Delete", "Delete", "delete.confirm"),
    "erase": ("Erase data", "Erase", "erase.confirm"),
    "tidy": ("Tidy", "Tidy", "tidy.confirm"),
}

# "Forget it", and a sentence that goes on after "forget that,", are not commands.
_A_TOPIC = r"(?!(about )?(it|that|this)( then| for now)?$)[^?,\n]{0,200}"
_WHICH = (
    "Nothing is deleted yet. Click Undo under a note that I just saved, name it (“forget the Acme discount”), "
    "or say “don't remember this” for the whole conversation."
)


@router.command(
    "forget TOPIC", "Delete all I have on a topic, after a preview", in_message=_A_TOPIC, button="Forget a topic"
)
async def forget(ctx: Context, topic: str) -> Screen | Form:
    if topic.lower() in ("that", "this"):
        return Screen.of(_WHICH)
    if not topic:
        hint = "You'll see what will go before anything does."
        field = blocks.field("topic", "What shall I forget?", blocks.text_box(length=LONGEST_TOPIC), hint=hint)
        return Form("Forget a topic", "forget", [field], submit="Preview")
    services = ctx.services
    planner = await Planner.widest(services, ctx.viewer)
    return await page(ctx, f"{await service.preview(services.db, services.search, planner, topic)} 0")


async def delete(ctx: Context, item_id: int, version: int | None = None) -> Screen | None:
    """Delete an item or, if kept work repeats it, return a preview that names that work."""
    planner = await Planner.widest(ctx.services, ctx.viewer)
    plan_id = await service.delete(ctx.services.db, planner, item_id, version)
    return None if plan_id is None else await page(ctx, f"{plan_id} 0")


@router.action("note.delete")
async def delete_item(ctx: Context, value: str) -> Screen:
    """Delete an item. The value is the item's id and, where the button has one, its version."""
    preview = await delete(ctx, *map(int, value.split()))
    return preview or await ctx.again("Deleted. It's gone from my memory.")


@router.submission("forget")
async def forget_from_form(ctx: Context, _: str) -> Screen | Form:
    return await forget(ctx, ctx.fields["topic"])


@router.command("tidy", "Merge repeated notes and retire expired ones, after a preview", button="Tidy")
async def tidy(ctx: Context, _: str) -> Screen:
    remark = await tidying.consult(ctx.services, planner := Planner.of(ctx.viewer))
    screen = await page(ctx, f"{await tidying.preview(ctx.services.db, planner)} 0")
    return replace(screen, blocks=[*screen.blocks, blocks.context(remark)]) if remark else screen


@router.action("plan.page")
async def page(ctx: Context, value: str) -> Screen:
    plan_id, number, *_ = map(int, value.split())
    planner = await Planner.widest(ctx.services, ctx.viewer)
    preview = await plans.show(ctx.services.db, planner, plan_id, number * PAGE_SIZE, PAGE_SIZE)
    purpose, pages = preview.purpose, ceil((preview.going + preview.staying) / PAGE_SIZE)
    if not pages and purpose == "tidy":
        return Screen.of("All is tidy. I found no repeated or expired notes.")
    content = [blocks.section(await _heading(ctx, preview, number, pages))]
    for row in preview.rows:
        content += [blocks.divider(), *_row(plan_id, row)]
    title, verb, confirming = _WORDS[purpose]
    warning = "This can't be undone." if preview.erases else "All that is ticked, on every page, goes for good."
    warning += f" {_about_guesses(preview)}" if preview.guesses else ""
    buttons = [Button(verb, confirming, str(plan_id), style="danger", confirm=warning)]
    small_print = service.WHAT_REMAINS if preview.erases else service.small_print(preview, ctx.services.search)
    if purpose == "tidy":
        small_print = "What goes is retired: I no longer use it, and you can restore it with /bob memory retired."
        buttons = [Button(verb, confirming, str(plan_id), style="primary")]
    buttons += [Button("Tick all shared items", "plan.all", str(plan_id))] if preview.erases and preview.staying else []
    buttons += [Button("Previous", "plan.page", f"{plan_id} {number - 1}")] if number else []
    buttons += [Button("Next", "plan.page", f"{plan_id} {number + 1}")] if number + 1 < pages else []
    content += [blocks.context(small_print), blocks.actions(*buttons, Button("Cancel", "plan.cancel", str(plan_id)))]
    return Screen(title, content, again=f"plan.page {plan_id} {number}")


@router.action("plan.tick")
async def tick(ctx: Context, ticked: str | list[str]) -> Screen:
    """Store one row's tick. An emptied tick box has no value, so its block's id says which row it is."""
    _, plan_id, number, row = ctx.origin.again.split()
    shown = [int(row)]
    await plans.tick(ctx.services.db, Planner.of(ctx.viewer), int(plan_id), shown, shown if ticked else [])
    return await page(ctx, f"{plan_id} {number}")


@router.action("plan.all")
async def tick_all(ctx: Context, plan_id: str) -> Screen:
    await plans.tick_all(ctx.services.db, await Planner.widest(ctx.services, ctx.viewer), int(plan_id))
    return await page(ctx, f"{plan_id} 0")


@router.action("plan.cancel")
async def cancel(ctx: Context, plan_id: str) -> Screen:
    await plans.cancel(ctx.services.db, Planner.of(ctx.viewer), int(plan_id))
    return Screen.of("Cancelled. Nothing changed.")


@router.action("forget.confirm")
async def confirm_forgetting(ctx: Context, plan_id: str) -> Screen:
    result = await _confirmed(ctx, plan_id)
    done = f"Forgotten: {counted(result.gone, 'thing')} deleted. I won't learn it again from what was said before now."
    done += f" I kept {counted(result.unticked, 'thing')} listed as staying." if result.unticked else ""
    return Screen.of(f"{done} {service.aftermath(result)}")


@router.action("delete.confirm")
async def confirm_deleting(ctx: Context, plan_id: str) -> Screen:
    result = await _confirmed(ctx, plan_id)
    return Screen.of(f"Deleted {counted(result.gone, 'thing')}. {service.aftermath(result)}")


@router.action("tidy.confirm")
async def confirm_tidying(ctx: Context, plan_id: str) -> Screen:
    result = await tidying.confirm(ctx.services.db, Planner.of(ctx.viewer), int(plan_id))
    left = f" I left {counted(result.left, 'thing')} that changed since the preview." if result.left else ""
    undo = Footer(buttons=[Button("See retired", "memory.page", "1 retired")])
    return Screen.of(Post(f"Tidied: {counted(result.gone, 'note')} retired.{left}", footer=undo))


async def _confirmed(ctx: Context, plan_id: str) -> Result:
    return await service.confirm(ctx.services.db, await Planner.widest(ctx.services, ctx.viewer), int(plan_id))


async def _heading(ctx: Context, preview: Preview, number: int, pages: int) -> str:
    lead = "Other things repeat that, and stay unless you tick them. " if preview.purpose == "delete" else ""
    if preview.erases:
        lead = f"{await personal.describe_erasure(ctx.services, ctx.viewer, preview.erases)}\n"
    if not pages:
        nothing = (
            "I have nothing on that which you can change. Forget still stops me learning it from earlier messages."
        )
        return f"{lead}Nothing has changed yet." if lead else nothing
    where = f" Page {number + 1} of {pages}." if pages > 1 else ""
    where += f"\n{_about_guesses(preview)}" if preview.guesses else ""
    return f"{lead}{preview.going:,} will go and {preview.staying:,} will stay. Nothing has changed yet.{where}"


def _about_guesses(preview: Preview) -> str:
    return f"Not ticked: {counted(preview.guesses, 'thing')} that may be on this topic. Tick what should go too."


def _row(plan_id: int, row: Row) -> list[Block]:
    text = shortened(row.text, ROW_LENGTH)
    fate = "Will go" if row.goes else "Will stay unless ticked" if row.is_guess else "Will stay"
    caption = blocks.context(shortened(f"{fate} · {row.caption}", ROW_LENGTH))
    if row.is_fixed:
        return [blocks.section(text), caption]
    box = blocks.tick_boxes([blocks.option("Goes", "goes")], ["goes"] if row.goes else []) | {"action_id": "plan.tick"}
    # Slack keeps a box's state while its block's id stays the same, so the id changes with it.
    block_id = f"{AGAIN}|{row.number}-{row.goes:d}|plan.page {plan_id} {row.number // PAGE_SIZE} {row.number}"
    return [blocks.section(text, box) | {"block_id": block_id}, caption]


_FORMATS: dict[str, personal.Format] = {"": "json", "json": "json", "markdown": "md", "md": "md"}


@router.command("export me", "Get a copy of your data", in_message="me( json| markdown)?", button="Export my data")
async def export(ctx: Context, words: str) -> Screen:
    form = _FORMATS.get(words.lower().removeprefix("me").strip())
    if form is None:
        raise InvalidInput("I can export only your own data. Use /bob export me, or /bob export me markdown.")
    await personal.request_export(ctx.services, ctx.viewer, form)
    return Screen.of("I'm sending your data to our DM, as a file.")


@router.command("erase me", "Delete your data, after a preview", in_message="me", button="Erase my data")
async def preview_erasure(ctx: Context, whom: str) -> Screen:
    services, viewer = ctx.services, ctx.viewer
    person_id = viewer.person.id if whom.lower() in ("", "me") else await personal.who_left(services, viewer, whom)
    return await page(ctx, f"{await personal.plan_erasure(services, viewer, person_id)} 0")


@router.action("erase.confirm")
async def erase(ctx: Context, plan_id: str) -> Screen:
    if not plan_id.isdigit():
        raise InvalidInput("That preview is out of date. Ask for a new one with /bob erase.")
    await personal.erase(ctx.services, ctx.viewer, int(plan_id))
    return Screen.of(f"Erased. {service.WHAT_REMAINS}")


_COMMENT = "Here is all that I hold about you and from you. This copy stays in Slack until it is deleted there."
_NO_SCOPE = (
    "I can't send files, as my Slack app lacks the files:write permission. Ask an admin to add it and reinstall."
)


async def send_export(services: Services, lease: Lease) -> None:
    client, ids = services.slack, lease.work.ids
    place = Place(await client.open_dm(ids["person"]))
    name = f"bob-export-{time_of(ids['since']):%Y%m%d-%H%M%S}.{ids['form']}"
    if lease.is_retry and any(
        one.from_bob and name in one.text for one in await client.read(place, since=ids["since"])
    ):
        return
    document = await personal.export(services, await services.directory.viewer(ids["person"]), ids["form"])
    try:
        await client.upload(place, name, document.encode(), Post(_COMMENT), Mark(lease.work.key))
    except SlackError as error:
        if error.is_uncertain or error.retry_after:
            raise
        refused = f"Slack refused your export ({error.code}). Ask an admin whether apps may upload files here."
        await send_once(
            client, lease, place, Post(_NO_SCOPE if error.code == "missing_scope" else refused), ids["since"]
        )
