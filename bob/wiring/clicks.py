"""Commands and clicks that outlast their ack, or the process."""

from contextlib import AsyncExitStack
from typing import cast

from bob.db.worker import Worker
from bob.services import Services
from bob.slack import acking, confirming
from bob.slack.client import SlackClient
from bob.slack.interactions import Interactions


async def wire(stack: AsyncExitStack, services: Services, worker: Worker) -> None:
    worker.handle(confirming.KIND, Interactions(services, cast(SlackClient, services.slack)).resume)
    stack.push_async_callback(acking.finish, services.slack)
