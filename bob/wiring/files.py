"""Files: the work of saving one after a click, and the tools that read and write them."""

from contextlib import AsyncExitStack
from functools import partial

from bob.db.worker import Worker
from bob.jobs.tools import drafting_files, files, unit
from bob.operations import attachments
from bob.services import Services


async def wire(stack: AsyncExitStack, services: Services, worker: Worker) -> None:
    worker.handle(attachments.SAVING, partial(attachments.run_saving, services))
    unit.add(services, files.SEARCH, files.READ, files.READ_ATTACHMENT, drafting_files.WRITE)
