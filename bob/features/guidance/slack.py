"""`/bob rules`, `/bob instructions`, `/bob lessons`, and the thumbs under a reply."""

from dataclasses import replace

from bob.errors import NotAllowed
from bob.features.guidance import service
from bob.features.notes import rows
from bob.features.notes import slack as notes_slack
from bob.memory import captions, drafts, policy
from bob.memory.rule_approvals import Rule
from bob.ports import Button
from bob.slack import blocks, forms
from bob.slack.blocks import Block
from bob.slack.handlers import Context, Form, Router, Screen
from bob.text import counted

router = Router()

PAGE_SIZE = 8


@router.command("rules", "Propose and approve rules for how I work", button="Rules", offered_to="members")
async def show_rules(ctx: Context, _: str) -> Screen:
    return await rules_page(ctx, "0")


@router.action("rules.page")
async def rules_page(ctx: Context, value: str) -> Screen:
    every = await service.list_rules(ctx.services, ctx.viewer)
    start = int(value) if int(value) < len(every) else 0
    in_force = sum(rule.is_on for rule in every)
    off = sum(rule.was_turned_off for rule in every)
    heading = f"{counted(in_force, 'rule')} in force, {len(every) - in_force - off} waiting"
    heading += f", {off} turned off." if off else "."
    content = [blocks.section(heading if every else "No rules yet. A rule changes how I work for everyone.")]
    for rule in every[start : start + PAGE_SIZE]:
        content += [blocks.divider(), *_row(ctx, rule)]
    turning = rows.turning("rules.page", start, PAGE_SIZE, len(every))
    content += [blocks.divider(), blocks.actions(*turning, Button("Propose a rule", "rule.add"))]
    return Screen("Rules", content, again=f"rules.page {start}")


def _row(ctx: Context, rule: Rule) -> list[Block]:
    item, person = rule.item, ctx.viewer.person
    approved = f"approved by {', '.join(one.name for one in rule.approvers)}" if rule.approvers else ""
    facts = [rule.state, captions.credit(item), approved, "locked" if item.locked else ""]
    steps = [
        Button(label, "rule.step", f"{step} {item.id} {item.version}", "primary" if step in ("approve", "on") else None)
        for step, label in service.steps_for(rule, person.id).items()
    ]
    return [
        blocks.section(item.text),
        blocks.context(" · ".join(filter(None, facts))),
        blocks.actions(*steps, *rows.changes(item)),
    ]


@router.action("rule.add")
async def rule_form(ctx: Context, _: str) -> Form:
    hint = "It holds for everyone once others have approved this exact text and someone turns it on."
    return Form(
        "Propose a rule",
        "rule.add",
        [blocks.field("text", "Rule", blocks.text_box(multiline=True), hint=hint)],
        submit="Propose",
    )


@router.submission("rule.add")
async def add_rule(ctx: Context, _: str) -> Screen:
    await service.propose_rule(ctx.services, ctx.viewer, ctx.fields["text"], ctx.said)
    return await ctx.again("Proposed. Ask others to open /bob rules and approve it.")


@router.action("rule.step")
async def take_step(ctx: Context, value: str) -> Screen:
    step, item_id, version = value.split()
    return await ctx.again(await service.take_step(ctx.services, ctx.viewer, step, int(item_id), int(version)))


@router.command(
    "instructions", "What I am told with every request (AGENTS.md)", button="Instructions", offered_to="members"
)
@router.action("instructions")
async def show_instructions(ctx: Context, _: str) -> Screen:
    current = await service.read_instructions(ctx.services, ctx.viewer)
    if current.note and current.text:
        content = [blocks.section("I get this with every request from a member."), *forms.whole_text(current.text)]
        content.append(blocks.context(captions.caption(current.note, ctx.viewer.person.timezone)))
    else:
        content = [blocks.section("I have no instructions yet. An admin can tell me here how this team works.")]
    locked = current.note if current.note and current.note.locked else None
    change = Button("Unlock", "note.unlock", str(locked.id)) if locked else Button("Edit", "instructions.edit")
    buttons = [change] if ctx.viewer.actor.is_admin else []
    buttons += [Button("History", "note.history", str(current.note.id))] if current.note else []
    return Screen("Instructions", content + ([blocks.actions(*buttons)] if buttons else []), again="instructions")


@router.action("instructions.edit")
async def instructions_form(ctx: Context, _: str) -> Form:
    current = await service.read_instructions(ctx.services, ctx.viewer)
    if not ctx.viewer.actor.is_admin:
        raise NotAllowed(policy.ONLY_ADMINS)
    hint = f"Up to {drafts.SYSTEM_NOTE_LENGTH:,} characters in all. Every member can read it."
    boxes = forms.text_boxes("AGENTS.md", current.text, hint=hint, at_least=3)
    return Form("Edit instructions", "instructions.edit", boxes, data=str(current.version))


@router.submission("instructions.edit")
async def save_instructions(ctx: Context, version: str) -> Screen:
    await service.save_instructions(ctx.services, ctx.viewer, forms.typed_text(ctx), version=int(version))
    return await ctx.again("Saved. That holds from the next request on.")


WRONG_LENGTH = 2000


@router.command("lessons", "What went wrong before, and what I do instead", button="Lessons")
@router.action("lessons")
async def show_lessons(ctx: Context, _: str) -> Screen:
    return await notes_slack.page(ctx, f"1 {notes_slack.LESSONS}")


@router.action("feedback.up")
async def helped(ctx: Context, job_id: str) -> Screen:
    await service.rate_reply(ctx.services, ctx.viewer, int(job_id), helped=True)
    return Screen("Thanks", [blocks.section("Glad that it helped.")], as_modal=_is_on_a_private_answer(ctx))


@router.action("feedback.down")
async def did_not_help(ctx: Context, job_id: str) -> Screen | Form:
    if await service.rate_reply(ctx.services, ctx.viewer, int(job_id), helped=False):
        return await lesson_form(ctx, "")
    sorry = "Sorry about that. To teach me a lesson, switch with /bob mode full first."
    return Screen("Sorry", [blocks.section(sorry)], as_modal=_is_on_a_private_answer(ctx))


@router.action("lesson.add")
async def lesson_form(ctx: Context, _: str) -> Form:
    wrong = blocks.text_box(multiline=True, length=WRONG_LENGTH)
    instead = blocks.text_box(length=drafts.MAX_FIELD_LENGTH)
    fields = [
        blocks.field("wrong", "What went wrong?", wrong, optional=True),
        blocks.field("instead", "What should I do instead?", instead, hint="I get this line with later requests."),
        forms.scope_field(ctx),
    ]
    return Form("Teach me a lesson", "lesson.add", fields)


@router.submission("lesson.add")
async def add_lesson(ctx: Context, _: str) -> Screen:
    wrong, instead, scope = (ctx.fields[name] for name in ("wrong", "instead", "scope"))
    lesson = await service.save_lesson(ctx.services, ctx.viewer, wrong, instead, scope, ctx.said)
    screen = await ctx.again(f"Thanks. I've saved that lesson, {captions.audience_phrase(lesson)}.")
    return replace(screen, as_modal=_is_on_a_private_answer(ctx))


def _is_on_a_private_answer(ctx: Context) -> bool:
    """Return whether the click was on an answer that only the person sees.

    A message in return would take the place of the answer.
    """
    return ctx.origin.container == "ephemeral" and not ctx.origin.again
