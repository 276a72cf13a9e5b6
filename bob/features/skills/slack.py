"""`/bob skills`: listing, opening, writing and keeping skills."""

from bob.db.tables.memory import Item
from bob.features.notes import rows
from bob.features.notes import slack as notes_slack
from bob.features.skills import service
from bob.features.skills.service import OpenedSkill
from bob.memory import captions, policy, skill_format
from bob.memory.skills import Known, as_text
from bob.ports import Button
from bob.slack import blocks, forms
from bob.slack.blocks import Block
from bob.slack.handlers import Context, FieldsRefused, Form, Router, Screen
from bob.text import counted, shortened

router = Router()

PAGE_SIZE = 8
FILES_SHOWN = 10
FILE_LENGTH = 30_000


@router.command("skills [words]", "See, write and keep the procedures that I follow", button="Skills")
async def show(ctx: Context, words: str) -> Screen:
    return await page(ctx, f"0 {rows.search_words(words)}")


@router.action("skills.page")
async def page(ctx: Context, value: str) -> Screen:
    number, _, words = value.partition(" ")
    start, words = int(number), words.strip()
    found = await service.listing(ctx.services, ctx.viewer, words, start, PAGE_SIZE)
    if start and not found.skills:
        return await page(ctx, f"0 {words}")
    how = "I pick one by myself when it fits, or say “use the … skill”."
    heading = counted(found.total, "skill") + (f" on “{words}”." if words else f". {how}")
    none = f"I have no skill on “{words}” here." if words else "I have no skills here yet."
    content = [blocks.section(heading if found.total else none)]
    content += [blocks.context(found.remark)] if found.remark else []
    for known in found.skills:
        content += [blocks.divider(), *rows.skill_row(known, ctx.viewer)]
    turning = rows.turning("skills.page", start, PAGE_SIZE, found.total, words)
    content += [blocks.divider(), blocks.actions(*turning, Button("Write a skill", "skill.add"))]
    return Screen("Skills", content, again=f"skills.page {start} {words}")


@router.action("skill.built_in")
async def open_built_in(ctx: Context, name: str) -> Screen:
    known = service.open_built_in(ctx.viewer, name).known
    content = [*_text(known), blocks.context("Built in. A skill of your own with this name takes its place.")]
    return Screen("Skill", content, as_modal=True)


@router.action("skill.open")
async def open_skill(ctx: Context, item_id: str) -> Screen:
    opened = await service.open_skill(ctx.services, ctx.viewer, int(item_id))
    item = opened.known.item
    assert item
    content = [*_text(opened.known), blocks.context(captions.caption(item, ctx.viewer.person.timezone))]
    content += [blocks.context(f"Warning: {warning}") for warning in opened.known.skill.warnings]
    for lead, linked in (("Links to", opened.links), ("Linked from", opened.backlinks)):
        content += [blocks.context(f"{lead}: {'; '.join(map(captions.name, linked))}")] if linked else []
    for path in list(opened.files)[:FILES_SHOWN]:
        content.append(blocks.section(path, blocks.button(Button("Read", "skill.file", f"{item.id} {path}"))))
    if len(opened.files) > FILES_SHOWN:
        content.append(blocks.context(f"And {len(opened.files) - FILES_SHOWN} more files, in the console."))
    content += _keeping(opened, item) if item.status == "proposed" else [blocks.actions(*rows.changes(item))]
    return Screen("Skill", content, again=f"skill.open {item.id}", as_modal=True)


def _text(known: Known) -> list[Block]:
    return [blocks.heading(known.skill.name), *forms.whole_text(known.text)]


def _keeping(opened: OpenedSkill, draft: Item) -> list[Block]:
    old, id_ = opened.replaces, str(draft.id)
    if old:
        effect = f"Keeping it replaces {old.title}, {captions.audience_phrase(old)}. The old text stays in its history."
    else:
        effect = f"I won't use this until you keep it, {captions.audience_phrase(draft)}."
    keep = Button("Keep", "skill.keep", f"{id_} {draft.version} {old.version if old else 0}", style="primary")
    others = [Button("Edit", "skill.edit", id_), Button("Discard", "proposal.discard", id_)]
    return [blocks.section(effect), blocks.actions(keep, *others, Button("Change scope", "note.scope", id_))]


@router.action("skill.keep")
async def keep(ctx: Context, value: str) -> Screen:
    item_id, version, old_version = map(int, value.split())
    kept = await service.keep(ctx.services, ctx.viewer, item_id, version=version, replaces_version=old_version)
    return await ctx.again(f"Kept. I'll use {kept.title} from now on, {captions.audience_phrase(kept)}.")


@router.action("skill.file")
async def read_file(ctx: Context, value: str) -> Screen:
    item_id, _, path = value.partition(" ")
    text = as_text(await service.file(ctx.services, ctx.viewer, int(item_id), path))
    content = forms.whole_text(shortened(text or "", FILE_LENGTH))
    if text is None or len(text) > FILE_LENGTH:
        content.append(blocks.context("Slack can't show all of this file. Download it in the console."))
    return Screen("File", [blocks.heading(path), *content], as_modal=True)


@router.action("skill.add")
async def add_form(ctx: Context, _: str) -> Form:
    when = "Say what it does and when to use it. I choose skills by this."
    fields = [
        blocks.field("name", "Name", blocks.text_box(length=64), hint="Such as send-quote."),
        blocks.field("description", "Description", blocks.text_box(length=skill_format.DESCRIPTION_LENGTH), hint=when),
        blocks.field("steps", "Steps", blocks.text_box(multiline=True)),
        forms.scope_field(ctx),
    ]
    return Form("Write a skill", "skill.add", fields)


@router.submission("skill.add")
async def add(ctx: Context, _: str) -> Screen:
    name, description, steps, scope = (ctx.fields[key] for key in ("name", "description", "steps", "scope"))
    if not steps.strip():
        raise FieldsRefused({"steps": "Write the steps that I should follow."})
    text = skill_format.compose("-".join(name.lower().split()), description, steps)
    item = await service.add(ctx.services, ctx.viewer, text, scope)
    return await ctx.again(f"Saved {item.title}, {captions.audience_phrase(item)}.")


@router.action("skill.edit")
async def edit_form(ctx: Context, item_id: str) -> Form:
    item = (await service.open_skill(ctx.services, ctx.viewer, int(item_id))).known.item
    assert item
    policy.check_may_write(ctx.viewer.actor, item.scope)
    policy.check_unlocked(item)
    fields = [*forms.text_boxes("SKILL.md", item.text), *notes_slack.guest_notice(item)]
    return Form("Edit skill", "skill.edit", fields, f"{item.id} {item.version}")


@router.submission("skill.edit")
async def edit(ctx: Context, data: str) -> Screen:
    item_id, version = map(int, data.split())
    await service.edit(ctx.services, ctx.viewer, item_id, forms.typed_text(ctx), version=version)
    return await ctx.again("Saved.")
