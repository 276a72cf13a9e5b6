"""What a tool checks in its own transaction before it writes."""

from bob.db.session import Session
from bob.db.tables.work import Job
from bob.errors import Outdated
from bob.jobs.run import Run


async def standing_job(session: Session, run: Run) -> Job:
    job = await session.get(Job, run.briefing.job.id)
    if job is None or job.withdrawn:
        raise Outdated("Something that the job drew on was deleted.")
    return job
