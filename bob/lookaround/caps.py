"""How often Bob may look and ask. Each cap is claimed in a transaction before he acts, so replicas share it."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import delete
from sqlmodel import col, select

from bob import clock
from bob.db.session import Session, in_batches
from bob.db.tables.looking import Look, Offer, Unasked
from bob.workspace import activity
from bob.workspace.activity import Event

DAY = timedelta(hours=24)
LOOKS_A_DAY = 4
BETWEEN_OFFERS = timedelta(days=7)
OFFERS_KEPT_FOR = timedelta(days=30)


async def claim_look(session: Session) -> bool:
    """Looks are spread evenly, so that a day's are not all spent in its first hour."""
    now = clock.now()
    recent = (await session.exec(select(Look.at).where(Look.at >= now - DAY))).all()
    if len(recent) >= LOOKS_A_DAY or any(at > now - DAY / LOOKS_A_DAY for at in recent):
        return False
    session.add(Look(at=now))
    activity.record(session, Event.LOOKED_AROUND, None)
    return True


async def claim_offer(session: Session, offer_id: int) -> bool:
    offer = await session.get(Offer, offer_id)
    if offer is None or await left_alone(session, [offer.person_id], but_for=offer_id):
        return False
    offer.sent_at = clock.now()
    return True


async def left_alone(session: Session, person_ids: Collection[str], *, but_for: int = 0) -> set[str]:
    """Those who said never to ask, or who have had their offer this week."""
    this_week = (col(Offer.sent_at) >= clock.now() - BETWEEN_OFFERS, col(Offer.id) != but_for)
    found: set[str] = set()
    for batch in in_batches(person_ids):
        found.update(await session.exec(select(Offer.person_id).where(col(Offer.person_id).in_(batch), *this_week)))
        found.update(await session.exec(select(Unasked.person_id).where(col(Unasked.person_id).in_(batch))))
    return found


async def purge(session: Session) -> None:
    """By now these rows count against no cap, and their questions are too old to be found again."""
    await session.exec(delete(Look).where(col(Look.at) < clock.now() - 2 * DAY))
    await session.exec(delete(Offer).where(col(Offer.found_at) < clock.now() - OFFERS_KEPT_FOR))
