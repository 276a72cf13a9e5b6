"""The tools for skills."""

from contextlib import AsyncExitStack

from bob.db.worker import Worker
from bob.jobs.tools import skills, unit
from bob.services import Services


async def wire(stack: AsyncExitStack, services: Services, worker: Worker) -> None:
    unit.add(services, skills.FIND, skills.LOAD, skills.DRAFT)
