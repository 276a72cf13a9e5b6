"""`/bob teammates`."""

from collections.abc import Mapping
from dataclasses import replace

from bob.errors import InvalidInput, ModelError
from bob.features.notes import rows
from bob.features.notes.service import Entry
from bob.features.teammates import deletion, service
from bob.features.teammates.service import BUDGETS, LEARNING, Card, FieldRefused, Seating
from bob.memory import captions
from bob.ports import Button, Footer, Post
from bob.slack import blocks, forms
from bob.slack.blocks import Block
from bob.slack.handlers import Context, FieldsRefused, Form, Router, Screen
from bob.text import counted, shortened
from bob.workspace.teammates import DEFAULT_ICON, role

router = Router()

PAGE = 8
LINES_A_BLOCK = 20
_BUTTON_HOLDS = 2000

_INTRODUCTION = "A teammate is me with a brief and notes of its own, such as a researcher or a bookkeeper."
_SEATINGS: dict[Seating, tuple[str, str]] = {
    "default": ("Make default here", "Done. New conversations here start with that teammate."),
    "present": ("Add here", "Done. If I listen here, that teammate gets the facts that concern it."),
    "away": ("Remove from here", "Removed. People can still ask for it by name."),
}
_PRESENCE = {"default": "The default here", "present": "In this channel", "away": ""}


@router.command("teammates [words]", "Find, add and change teammates", button="Teammates", offered_to="members")
async def find(ctx: Context, words: str) -> Screen:
    return await page(ctx, f"0 {words[:100]}")


@router.action("teammates.page")
async def page(ctx: Context, value: str) -> Screen:
    number, _, words = value.partition(" ")
    cards, start = await service.find(ctx.services, ctx.viewer, words), int(number)
    content = [block for card in cards[start : start + PAGE] for block in (*_row(ctx, card), blocks.divider())]
    buttons = [Button("Add a teammate", "teammate.new", style="primary")]
    buttons += [Button("Describe one", "teammate.describe")] if ctx.services.model.configured else []
    buttons += rows.turning("teammates.page", start, PAGE, len(cards), words)
    nothing = blocks.section("No teammate matches that." if words else f"It's just me so far. {_INTRODUCTION}")
    return Screen("Teammates", [*(content or [nothing]), blocks.actions(*buttons)], again=f"teammates.page {value}")


@router.action("teammate.open")
async def show(ctx: Context, value: str) -> Screen:
    teammate_id, _, number = value.partition(" ")
    services, viewer, start = ctx.services, ctx.viewer, int(number or 0)
    teammate = (await service.card(services, viewer, int(teammate_id))).teammate
    own = await service.own_items(services, viewer, teammate.id, start, PAGE + 1)
    hint = f"Say “{teammate.name}, remember that …” to add one."
    content = [blocks.heading(teammate.name), *forms.whole_text(teammate.brief)]
    content.append(
        blocks.context(f"Its own notes, skills and files. {hint}" if own else f"No notes of its own. {hint}")
    )
    for item in own[:PAGE]:
        content += rows.row(Entry(item), viewer)[:2]
        content.append(blocks.actions(Button("Share with all teammates", "teammate.share", str(item.id))))
    more = [Button("Next", "teammate.open", f"{teammate.id} {start + PAGE}")] if len(own) > PAGE else []
    content.append(blocks.actions(Button("All teammates", "teammates.page", "0"), *more))
    return Screen(teammate.name, content, again=f"teammate.open {value}")


@router.action("teammate.share")
async def share(ctx: Context, item_id: str) -> Screen:
    await service.give(ctx.services, ctx.viewer, int(item_id), 0)
    return await ctx.again("Every teammate uses that now, wherever its scope allows.")


@router.action("teammate.seat")
async def seat(ctx: Context, value: str) -> Screen:
    name, _, teammate_id = value.partition(" ")
    for seating, (_, done) in _SEATINGS.items():
        if seating == name:
            await service.seat(ctx.services, ctx.viewer, int(teammate_id), seating)
            return await ctx.again(done)
    raise InvalidInput("That button is out of date. Open /bob teammates again.")


@router.action("teammate.archive")
async def archive(ctx: Context, teammate_id: str) -> Screen:
    await service.archive(ctx.services, ctx.viewer, int(teammate_id), archived=True)
    return await ctx.again("Archived. Its notes stay, and I take over its threads.")


@router.action("teammate.restore")
async def restore(ctx: Context, teammate_id: str) -> Screen:
    await service.archive(ctx.services, ctx.viewer, int(teammate_id), archived=False)
    return await ctx.again("It's back at work.")


@router.action("teammate.delete")
async def preview_deletion(ctx: Context, teammate_id: str) -> Screen:
    shown = await deletion.preview(ctx.services, ctx.viewer, int(teammate_id))
    content = [blocks.heading(f"Delete {shown.teammate.name}?"), blocks.section(shown.goes)]
    items, value = counted(len(shown.own), "item"), f"{teammate_id} {shown.stamp}"
    only_it = "Delete it, keep its items" if shown.own else "Delete for good"
    buttons = [Button(only_it, "teammate.delete.confirm", value, style="danger")]
    if shown.own and shown.may_delete_own:
        content.append(blocks.section(f"It has {items} of its own. Keep these for every teammate, or delete them too:"))
        buttons.append(Button(f"Delete it and {items}", "teammate.delete.confirm", f"{value} own", style="danger"))
    elif shown.own:
        content.append(blocks.section(f"Its own {items} stay, as only an admin can delete so many of other people's:"))
    lines = [f"• {item.kind.title()}: {captions.name(item)}" for item in shown.own]
    content += [blocks.section("\n".join(lines[n : n + LINES_A_BLOCK])) for n in range(0, len(lines), LINES_A_BLOCK)]
    content += [blocks.section(shown.stays), blocks.actions(*buttons, Button("Cancel", "teammates.page", "0"))]
    return Screen("Delete a teammate", content, again=f"teammate.delete {teammate_id}")


@router.action("teammate.delete.confirm")
async def delete(ctx: Context, value: str) -> Screen:
    teammate_id, stamp, *own = value.split()
    done = await deletion.confirm(ctx.services, ctx.viewer, int(teammate_id), stamp, own_too=bool(own))
    return await ctx.again(done)


@router.action("teammate.new")
async def new(ctx: Context, drafted: str) -> Form:
    return _form("Add a teammate", dict(zip(("name", "icon", "brief"), drafted.split("\n", 3)[1:], strict=False)))


@router.action("teammate.edit")
async def edit(ctx: Context, teammate_id: str) -> Form:
    teammate = (await service.card(ctx.services, ctx.viewer, int(teammate_id))).teammate
    return _form("Edit teammate", service.as_entered(teammate), f"{teammate.id} {teammate.version}")


@router.action("teammate.describe")
async def describe(ctx: Context, _: str) -> Form:
    box = blocks.text_box(multiline=True, length=service.DESCRIPTION_LENGTH)
    field = blocks.field("description", "What should it do?", box, hint="You get a draft to read and change.")
    return Form("Describe a teammate", "teammate.describe", [field], submit="Draft it")


@router.submission("teammate.describe")
async def draft(ctx: Context, _: str) -> Screen:
    """Draft a teammate from a description.

    The person may have closed the form before the model answers, so the draft comes as a button that opens it.
    """
    description = ctx.fields["description"]
    service.check_description(ctx.viewer, description)
    try:
        drafted, words = await service.sketch(ctx.services, ctx.viewer, description), "Here is a draft."
    except ModelError:
        drafted, words = {"brief": description}, "I can't use my chat model now, so I kept your own words."
    # It rides in the button, so nothing is stored and any replica can open it.
    packed = "\n".join(" ".join(drafted.get(name, "").split()) for name in ("name", "icon"))
    value = shortened(f"draft\n{packed}\n{drafted['brief']}", _BUTTON_HOLDS)
    opening = Button("Open the draft", "teammate.new", value, style="primary")
    return Screen.of(Post(words, footer=Footer(buttons=[opening])))


@router.submission("teammate")
async def save(ctx: Context, data: str) -> Screen:
    entered = ctx.fields | {"brief": forms.typed_text(ctx)}
    try:
        if data:
            teammate_id, version = map(int, data.split())
            if earlier_id := await service.edit(ctx.services, ctx.viewer, teammate_id, entered, version):
                screen = await ctx.again("Saved. The console keeps the earlier brief.")
                undo = blocks.actions(Button("Undo the new brief", "teammate.undo", str(earlier_id)))
                return replace(screen, blocks=[screen.blocks[0], undo, *screen.blocks[1:]])
            return await ctx.again("Saved.")
        name = (await service.create(ctx.services, ctx.viewer, entered)).name
    except FieldRefused as refusal:
        raise FieldsRefused({"text" if refusal.field == "brief" else refusal.field: str(refusal)}) from None
    return await ctx.again(f"{name} has joined. Try “@Bob ask {name} …”.")


@router.action("teammate.undo")
async def restore_brief(ctx: Context, earlier_id: str) -> Screen:
    await service.restore_brief(ctx.services, ctx.viewer, int(earlier_id))
    return await ctx.again("The earlier brief is back.")


def _row(ctx: Context, card: Card) -> list[Block]:
    teammate, id_, room = card.teammate, str(card.teammate.id), ctx.viewer.room
    # A name and an icon are checked to hold no markup.
    title = blocks.own_markup(f":{teammate.icon or DEFAULT_ICON}: *{teammate.name}*")
    presence = "Archived" if teammate.archived else _PRESENCE[card.seating]
    last = f"Last reply: {shortened(' '.join(card.last_reply.text.split()), 120)}" if card.last_reply else ""
    caption = " · ".join(filter(None, (presence, last))) or f"Try “@Bob ask {teammate.name} …”"
    buttons = [Button("Open", "teammate.open", id_)]
    if card.may_change:
        shelving = ("Restore", "teammate.restore") if teammate.archived else ("Archive", "teammate.archive")
        buttons += [Button("Edit", "teammate.edit", id_), Button(*shelving, id_)]
        buttons.append(Button("Delete", "teammate.delete", id_, style="danger"))
    if room and not teammate.archived:
        is_new = card.seating == "away" and not room.is_dm
        offered = [one for one in _SEATINGS if one != card.seating and (one != "present" or is_new)]
        buttons += [Button(_SEATINGS[one][0], "teammate.seat", f"{one} {id_}") for one in offered]
    return [blocks.section(title), blocks.section(role(teammate)), blocks.context(caption), blocks.actions(*buttons)]


def _form(title: str, values: Mapping[str, str], data: str = "") -> Form:
    def box(name: str, label: str, hint: str, length: int = 100) -> Block:
        control = blocks.text_box(values.get(name, ""), length=length)
        return blocks.field(name, label, control, hint=hint, optional=name != "name")

    def select(name: str, label: str, choices: Mapping[str, str]) -> Block:
        options = [blocks.option(text, value) for value, text in choices.items()]
        return blocks.field(name, label, blocks.choice(options, values.get(name, next(iter(choices))), "static_select"))

    hint = "Start with its role in one sentence. Every member can read this. For a long one, use the console."
    brief, *continued = forms.text_boxes("Brief", values.get("brief", ""), hint=hint)
    content = [
        box("name", "Name", "Not the name of a person here.", service.NAME_LENGTH),
        box("icon", "Icon", "The name of an emoji, such as mag."),
        brief | {"optional": False},
        *continued,
        select("learning", "Learning", LEARNING),
        select("memory_budget", "Memory for each answer", BUDGETS),
        box("model", "Model", "Leave it empty for the one that I use."),
    ]
    return Form(title, "teammate", content, data)
