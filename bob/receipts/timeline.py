"""The steps of a job, in the order that they happened."""

from sqlmodel import col, select

from bob.db.session import Session, add_rows
from bob.db.tables.work import Conversation, Job, Step
from bob.memory import secrets

DETAIL_LENGTH = 2000


async def add(session: Session, job_id: int, summary: str, detail: str = "") -> None:
    """`summary` is in Bob's fixed words. Only `detail` may hold anyone else's, and it is kept only where allowed."""
    job = await session.get(Job, job_id)
    if job is None or job.mode == "incognito":
        return
    if detail:
        conversation = await session.get_one(Conversation, job.conversation_id)
        may_keep = job.mode == "full" and not job.withdrawn and conversation.barrier != "opted_out"
        detail = secrets.mask(detail[: 2 * DETAIL_LENGTH])[:DETAIL_LENGTH] if may_keep else ""
    await add_rows(session, Step, [{"job_id": job_id, "summary": summary, "detail": detail}])


async def steps(session: Session, job: Job) -> list[Step]:
    return list(await session.exec(select(Step).where(Step.job_id == job.id).order_by(col(Step.id))))
