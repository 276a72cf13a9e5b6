"""Rules, the instructions (`AGENTS.md`), and feedback on replies with the lessons that it invites."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.errors import NotAllowed, Refused
from bob.features.chat import service as chat
from bob.features.notes import editor
from bob.memory import guidance, write
from bob.memory.drafts import Draft, Said
from bob.memory.rule_approvals import Rule
from bob.services import Services
from bob.workspace import scopes
from bob.workspace.audience import Actor, Viewer

MOST_RULES = 200
STEPS: dict[str, tuple[Callable[[Session, Actor, Rule], Awaitable[None]], str]] = {
    "approve": (guidance.approve_rule, "Approved."),
    "withdraw": (guidance.withdraw_rule_approval, "I've taken your approval back."),
    "on": (guidance.turn_rule_on, "That rule is in force from the next request on."),
    "off": (guidance.turn_rule_off, "That rule is off. Its approvals stand until its text changes."),
}


async def list_rules(services: Services, viewer: Viewer) -> list[Rule]:
    if viewer.actor.is_outsider:
        raise NotAllowed("Rules are for full members of the workspace.")
    async with services.db.read() as session:
        return await guidance.all_rules(session, viewer.reach)


async def rules_waiting_for(services: Services, viewer: Viewer) -> int:
    """Return how many rules this person can approve, or wrote and can now turn on."""
    person_id = viewer.person.id
    return sum(
        rule.waits_for(person_id) if rule.missing else rule.item.author_id == person_id
        for rule in ([] if viewer.actor.is_outsider else await list_rules(services, viewer))
        if not (rule.is_on or rule.was_turned_off)
    )


async def propose_rule(services: Services, viewer: Viewer, text: str, said: Said | None = None) -> Item:
    async with services.db.write() as session:
        draft = Draft(scope=scopes.WORKSPACE, text=text, category="rule", said=said)
        saved = await write.save(session, viewer.actor, draft)
        if saved.item.category != "rule":
            raise Refused("A note already says exactly that. Delete the note first, or word the rule differently.")
        if len(await guidance.all_rules(session, viewer.reach)) > MOST_RULES:
            raise Refused(f"There are {MOST_RULES} rules already. Delete some that nobody wants first.")
        return saved.item


async def take_step(services: Services, viewer: Viewer, step: str, item_id: int, version: int) -> str:
    """Take a step on the `version` of a rule that the person saw, and return what to tell them."""
    if step not in STEPS:
        raise Refused("I can't do that to a rule. Open the list again.")
    act, done = STEPS[step]
    async with services.db.write() as session:
        await act(session, viewer.actor, await guidance.get_rule(session, viewer.reach, item_id, version))
    return done


def steps_for(rule: Rule, person_id: str) -> dict[str, str]:
    """Return what this person can do next, with each step's label."""
    possible = {
        ("on", "Turn on"): not (rule.is_on or rule.missing or rule.item.locked),
        ("off", "Turn off"): rule.is_on and not rule.item.locked,
        ("approve", "Approve"): rule.waits_for(person_id) and rule.missing > 0,
        ("withdraw", "Take approval back"): not rule.is_on and rule.is_approved_by(person_id),
    }
    return dict(step for step, is_possible in possible.items() if is_possible)


@dataclass(frozen=True)
class Instructions:
    note: Item | None

    @property
    def text(self) -> str:
        return guidance.instructions_text(self.note)

    @property
    def version(self) -> int:
        return self.note.version if self.note else 0


async def read_instructions(services: Services, viewer: Viewer) -> Instructions:
    if viewer.actor.is_outsider:
        raise NotAllowed("My instructions are for full members of the workspace.")
    async with services.db.read() as session:
        return Instructions(await guidance.get_instructions(session, viewer.reach))


async def save_instructions(services: Services, viewer: Viewer, text: str, *, version: int) -> None:
    async with services.db.write() as session:
        await guidance.save_instructions(session, viewer.actor, text, version=version)


async def rate_reply(services: Services, viewer: Viewer, job_id: int, *, helped: bool) -> bool:
    """Record a rating, and return whether that was done, which it is only in full mode."""
    job = (await chat.receipt(services, viewer, job_id)).job
    if viewer.actor.may_write:
        async with services.db.write() as session:
            await guidance.give_feedback(session, job.id, viewer.person.id, helped=helped)
    return viewer.actor.may_write


async def save_lesson(services: Services, viewer: Viewer, wrong: str, instead: str, scope: str, said: Said) -> Item:
    editor.check_place(viewer, scope)
    if not instead.strip():
        raise Refused("Say what I should do instead.")
    text, channel_name = guidance.compose_lesson(wrong, instead), await editor.public_name(services, scope)
    draft = Draft(scope=scope, text=text, category="lesson", said=said, channel_name=channel_name)
    async with services.db.write() as session:
        return (await write.save(session, viewer.actor, draft)).item
