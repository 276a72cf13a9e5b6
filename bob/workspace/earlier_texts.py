"""Briefs and guidance as they were before someone replaced them, so that the change can be undone."""

from dataclasses import dataclass

from sqlalchemy import delete
from sqlmodel import col, select

from bob.db.session import Session
from bob.db.tables.teammates import EarlierText
from bob.db.tables.workspace import Person
from bob.errors import NotFound
from bob.work import scrubbing

KEPT = 50

_NEWEST_FIRST = col(EarlierText.id).desc()


@dataclass(frozen=True)
class Replaced:
    earlier: EarlierText
    by: str
    """The name of whoever replaced it."""


async def keep(session: Session, earlier: EarlierText) -> None:
    if not earlier.text:
        return
    session.add(earlier)
    await session.flush()
    same = select(EarlierText.id).filter_by(teammate_id=earlier.teammate_id, setting=earlier.setting)
    if surplus := (await session.exec(same.order_by(_NEWEST_FIRST).offset(KEPT))).all():
        await session.exec(delete(EarlierText).where(col(EarlierText.id).in_(surplus)))
        await scrubbing.request(session)


async def history(session: Session, teammate_id: int | None = None) -> list[Replaced]:
    """Return a teammate's earlier briefs or, with no teammate, all earlier guidance. The newest come first."""
    query = select(EarlierText, Person.name).outerjoin(Person, col(Person.id) == EarlierText.replaced_by)
    rows = await session.exec(query.where(col(EarlierText.teammate_id) == teammate_id).order_by(_NEWEST_FIRST))
    return [Replaced(earlier, name or "someone") for earlier, name in rows]


async def every(session: Session) -> list[EarlierText]:
    return list(await session.exec(select(EarlierText).order_by(_NEWEST_FIRST)))


async def get(session: Session, earlier_id: int) -> EarlierText:
    if earlier := await session.get(EarlierText, earlier_id):
        return earlier
    raise NotFound("That earlier text is gone, so I changed nothing. The console lists those that I still have.")
