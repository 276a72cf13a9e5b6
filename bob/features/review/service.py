"""Proposals and disagreements, which wait for a person."""

from collections.abc import Sequence
from dataclasses import dataclass

from bob.db.session import Session
from bob.db.tables.memory import Item
from bob.db.tables.work import Conversation
from bob.errors import EditConflict, NotAllowed, NotFound
from bob.features.notes import remember
from bob.features.notes import service as notes
from bob.features.notes.service import Dispute, Entry
from bob.jobs import receipt
from bob.learning import reconcile
from bob.learning.reconcile import Reconciled
from bob.memory import corrections, delete, disputes, edit, policy, read
from bob.memory.drafts import Said
from bob.ports import Place
from bob.services import Services
from bob.workspace.audience import Audience, Viewer

_SETTLED = "That has been settled already."


@dataclass(frozen=True)
class Waiting:
    proposals: list[Entry]
    proposals_in_all: int
    disputes: list[Dispute]
    total: int


async def waiting(services: Services, viewer: Viewer, audience: Audience, limit: int) -> Waiting:
    async with services.db.read() as session:
        disputed, open_disputes = await read.disputed(session, audience, viewer.person.id, limit)
        proposed, proposals = await read.proposals(session, audience, viewer.person.id, limit - len(disputed))
        return Waiting(
            await notes.entries(services, session, viewer, proposed),
            proposals,
            await notes.disputes_of(session, audience, disputed),
            proposals + open_disputes,
        )


async def dispute(services: Services, viewer: Viewer, item_id: int) -> Dispute:
    async with services.db.read() as session:
        note = await read.get(session, viewer.reach, item_id)
        for rival in (await read.rivals(session, viewer.reach, [item_id])).get(item_id, ()):
            return await notes.dispute_between(session, note, rival)
    raise NotFound(_SETTLED)


async def keep(services: Services, viewer: Viewer, seen: Sequence[tuple[int, int]]) -> list[Item]:
    """Keep proposals.

    Each proposal comes with the version that the person saw, so nobody keeps words that they have not read.
    """
    async with services.db.write() as session:
        kept = []
        for item_id, version in seen:
            proposal = await read.get(session, viewer.reach, item_id, (*read.ACTIVE, *read.PROPOSED))
            if (proposal.status, proposal.version, proposal.kind) == ("active", version, "note"):
                kept.append(proposal)  # The same draft can stand in two messages.
                continue
            said = await _refresh_receipt(session, proposal)
            note = await edit.keep(session, viewer.actor, proposal, version=version)
            if await disputes.authors(session, note.id):
                await reconcile.ask_about(session, note, viewer.person.id)
            elif note is proposal and note.origin != "imported":
                # What it was compared with, if anything, may be long out of date.
                place = Place(said.channel_id if said and said.conversation_id else "")
                await remember.compare_later(session, Reconciled(note, "created"), viewer.person.id, place)
            kept.append(note)
        return kept


async def discard(services: Services, viewer: Viewer, item_ids: Sequence[int]) -> None:
    async with services.db.write() as session:
        for item_id in item_ids:
            proposal = await read.get(session, viewer.reach, item_id, read.PROPOSED)
            await _refresh_receipt(session, proposal)
            await delete.discard(session, viewer.actor, proposal)


async def mark(services: Services, viewer: Viewer, item_id: int, other_id: int) -> None:
    """Mark two notes as disputed, on a person's word."""
    async with services.db.write() as session:
        note, other = [await read.get(session, viewer.reach, id_) for id_ in (item_id, other_id)]
        if not (edit.has_same_readers(note, other) and reconcile.is_comparable(other, note)):
            raise NotAllowed("Only two notes with the same readers can be marked as disputed.")
        await reconcile.mark_dispute(session, viewer.actor, note, other)


async def settle(
    services: Services, viewer: Viewer, holds_id: int, other_id: int, *, both_hold: bool = False, version: int = 0
) -> Item:
    """Return the other note, as it is left. `version` is the one in which the person saw what would become of it."""
    async with services.db.write() as session:
        holds, other = [await read.get(session, viewer.reach, id_, read.ANY_STATUS) for id_ in (holds_id, other_id)]
        if {holds.status, other.status} != {"active"} or not await disputes.between(session, holds, other):
            raise NotFound(_SETTLED)
        if version not in (0, other.version):
            raise EditConflict("One of those notes has changed since. Look at them again.")
        policy.check_may_write(viewer.actor, holds.scope)
        if both_hold:
            await disputes.unlink(session, holds, other)
        else:
            await corrections.overrule(
                session, viewer.actor, holds, other, await disputes.rest_of(session, other, holds)
            )
        return other


async def unsettle(services: Services, viewer: Viewer, holds_id: int, other_id: int) -> None:
    async with services.db.write() as session:
        other = await read.get(session, viewer.reach, other_id, read.ANY_STATUS)
        await corrections.reinstate(session, viewer.actor, holds_id, other)


async def _refresh_receipt(session: Session, proposal: Item) -> Said | None:
    """Have the count of suggestions under Bob's reply brought up to date, and return where this one was said."""
    said = await corrections.said_in(session, proposal)
    if said and said.picked_up and (conversation := await session.get(Conversation, said.conversation_id or 0)):
        await receipt.request_update(session, conversation)
    return said
