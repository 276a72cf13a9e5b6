"""Looking around."""

from contextlib import AsyncExitStack
from functools import partial

from bob.db.worker import Worker
from bob.lookaround import looking, offering
from bob.services import Services


async def wire(stack: AsyncExitStack, services: Services, worker: Worker) -> None:
    worker.handle(looking.KIND, partial(looking.run, services), every=looking.CHECKED_EVERY)
    worker.handle(offering.KIND, partial(offering.run, services))
