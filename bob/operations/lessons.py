"""Feedback on a reply, and the lesson that a thumbs-down invites."""

from bob.db.tables.memory import Item
from bob.db.tables.work import Job
from bob.errors import Refused
from bob.memory import feedback, lessons, writing
from bob.memory.drafts import Draft, Said
from bob.operations import authoring, receipts
from bob.services import Services
from bob.workspace.audience import Viewer


async def rate(services: Services, viewer: Viewer, job_id: int, *, helped: bool) -> bool:
    """Returns whether it was recorded, which it is only in full mode."""
    job = (await receipts.receipt(services, viewer, job_id)).job
    if viewer.actor.may_write:
        async with services.db.write() as session:
            await feedback.give(session, job.id, viewer.person.id, helped=helped)
    return viewer.actor.may_write


async def verdicts(services: Services, job: Job) -> str:
    """In words, for a job whose receipt the viewer has opened. Empty if nobody gave one."""
    async with services.db.read() as session:
        up, down = await feedback.tally(session, job.id)
    return f"Feedback: {up} 👍, {down} 👎" if up or down else ""


async def teach(services: Services, viewer: Viewer, wrong: str, instead: str, scope: str, said: Said) -> Item:
    authoring.check_place(viewer, scope)
    if not instead.strip():
        raise Refused("Say what I should do instead.")
    text, channel_name = lessons.compose(wrong, instead), await authoring.public_name(services, scope)
    draft = Draft(scope=scope, text=text, category="lesson", said=said, channel_name=channel_name)
    async with services.db.write() as session:
        return (await writing.save(session, viewer.actor, draft)).item
