"""`/bob review`: proposals and disagreements."""

from bob.memory import captions
from bob.operations import review, rules, tidying
from bob.operations.notes import Entry
from bob.operations.plans import Planner
from bob.ports import Button
from bob.slack import blocks
from bob.slack.blocks import Block
from bob.slack.features import rows
from bob.slack.visit import Screen, Visit, action, command
from bob.text import counted, shortened

SHOWN = 5


@command("review", "Proposals, disagreements and rules that wait for you", button="Review")
@action("review")
async def show_review(visit: Visit, _: str) -> Screen:
    waiting = await review.waiting(visit.services, visit.viewer, SHOWN)
    undecided = await rules.waiting_for(visit.services, visit.viewer)
    first = f" Here are the newest {SHOWN}." if waiting.total > SHOWN else ""
    heading = f"{counted(waiting.total, 'thing')} to review.{first}" if waiting.total else "Nothing is waiting for you."
    heading = "No notes to review." if undecided and not waiting.total else heading
    content = [blocks.section(heading)]
    for entry in waiting.disputes:
        content += [blocks.divider(), *_dispute(visit, entry)]
    for entry in waiting.proposals:
        content += [blocks.divider(), *rows.row(entry, visit.viewer)]
    if undecided:
        opening = blocks.button(Button("Rules", "command", "rules"))
        content += [blocks.divider(), blocks.section(f"{counted(undecided, 'rule')} to approve or turn on.", opening)]
    if untidy := await tidying.waiting(visit.services.db, Planner.of(visit.viewer)):
        look = blocks.button(Button("Tidy", "command", "tidy"))
        content += [
            blocks.divider(),
            blocks.section(f"Tidying found {counted(untidy, 'repeated or expired note')}.", look),
        ]
    return Screen("Review", content, again="review")


@action("proposal.keep")
async def keep(visit: Visit, value: str) -> Screen:
    item_id, version = map(int, value.split())
    [note] = await review.keep(visit.services, visit.viewer, [(item_id, version)])
    return await visit.again(f"Saved, {captions.audience_phrase(note)}.")


@action("proposal.discard")
async def discard(visit: Visit, item_id: str) -> Screen:
    await review.discard(visit.services, visit.viewer, [int(item_id)])
    return await visit.again("Discarded.")


@action("dispute.open")
async def open_dispute(visit: Visit, item_id: str) -> Screen:
    entry = await review.dispute(visit.services, visit.viewer, int(item_id))
    return Screen("Which holds?", _dispute(visit, entry), again=f"dispute.open {item_id}", as_modal=True)


@action("dispute.settle")
async def settle(visit: Visit, value: str) -> Screen:
    holds, other, *both = value.split()
    await review.settle(visit.services, visit.viewer, int(holds), int(other), both_hold=bool(both))
    return await visit.again("Settled. I'll use both." if both else "Settled. I won't use the other one any more.")


def _dispute(visit: Visit, entry: Entry) -> list[Block]:
    pair = (entry.item, entry.rivals[0])
    content = [blocks.section("These two disagree. Which holds?")]
    for note, other in (pair, pair[::-1]):
        holds = blocks.button(Button("This holds", "dispute.settle", f"{note.id} {other.id}"))
        content.append(blocks.section(shortened(note.text, rows.ROW_LENGTH), holds))
        content.append(blocks.context(captions.caption(note, visit.viewer.person.timezone)))
    return [*content, blocks.actions(Button("Both hold", "dispute.settle", f"{pair[0].id} {pair[1].id} both"))]
