"""The work behind forgetting, tidying and a person's export."""

from contextlib import AsyncExitStack
from datetime import timedelta
from functools import partial
from typing import cast

from bob.db.worker import Worker
from bob.operations import forgetting, personal, tidying
from bob.services import Services
from bob.slack import uploads
from bob.slack.client import SlackClient


async def wire(_: AsyncExitStack, services: Services, worker: Worker) -> None:
    worker.handle(forgetting.SWEEP, forgetting.sweep)
    worker.handle(tidying.NIGHTLY, tidying.run_nightly, every=timedelta(days=1))
    worker.handle(personal.EXPORT, partial(uploads.send_export, services, cast(SlackClient, services.slack)))
