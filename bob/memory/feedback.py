"""Thumbs up and down on a reply. They go with its job."""

from sqlmodel import select

from bob.db.session import Session
from bob.db.tables.guidance import Feedback


async def give(session: Session, job_id: int, person_id: str, *, helped: bool) -> None:
    await session.merge(Feedback(job_id=job_id, person_id=person_id, helped=helped))


async def tally(session: Session, job_id: int) -> tuple[int, int]:
    """How many said that it helped, and how many that it did not."""
    verdicts = list(await session.exec(select(Feedback.helped).where(Feedback.job_id == job_id)))
    return verdicts.count(True), verdicts.count(False)
