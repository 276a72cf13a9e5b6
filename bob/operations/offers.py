"""What a person says to an offer of help."""

from sqlalchemy import delete
from sqlmodel import col

from bob.db.session import Session, add_rows
from bob.db.tables.looking import Offer, Unasked
from bob.errors import NotFound
from bob.memory import tombstones
from bob.operations import helping
from bob.services import Services
from bob.workspace.audience import Viewer


async def accept(services: Services, viewer: Viewer, offer_id: int) -> None:
    """Starts one job, however often it is clicked."""
    async with services.db.write() as session:
        offer = await _own(session, viewer, offer_id)
        if offer is None or offer.state not in ("sent", "accepted"):
            raise NotFound("That offer is closed. Send me the question here, and I'll help.")
        is_forgotten = await tombstones.among(session, [(offer.channel_id, offer.question_ts)])
        if is_forgotten or offer.channel_id not in viewer.actor.channel_ids:
            raise NotFound("I can no longer read that question for you. Send it to me here, and I'll help.")
        if offer.state == "sent":
            offer.state = "accepted"
            await helping.start(
                session, offer.person_id, offer.dm_channel_id, offer.ts, offer.channel_id, offer.question_ts
            )


async def decline(services: Services, viewer: Viewer, offer_id: int) -> None:
    async with services.db.write() as session:
        if (offer := await _own(session, viewer, offer_id)) and offer.state == "sent":
            offer.state = "declined"


async def allow(services: Services, viewer: Viewer, *, allowed: bool) -> None:
    async with services.db.write() as session:
        if allowed:
            await session.exec(delete(Unasked).where(col(Unasked.person_id) == viewer.person.id))
        else:
            await add_rows(session, Unasked, [{"person_id": viewer.person.id}], unless_there=True)


async def _own(session: Session, viewer: Viewer, offer_id: int) -> Offer | None:
    offer = await session.get(Offer, offer_id)
    return offer if offer and offer.person_id == viewer.person.id else None
