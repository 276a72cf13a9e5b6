"""Talking to Bob: from a message to its job, and the buttons under a reply."""

from datetime import timedelta
from functools import partial

from bob.features import Registry


async def register(bob: Registry) -> None:
    from bob.features.chat import colleagues, reading, service, slack, slack_commands, tools
    from bob.jobs import approvals, pause, readings, receipt

    bob.slack.include(slack.router, slack_commands.router)
    bob.worker.handle(slack_commands.GREETING, partial(slack_commands.greet, bob.services))
    bob.add_tools(tools.SEARCH_MEMORY, reading.READ_CHANNEL, reading.READ_THREAD, tools.POST)
    bob.add_tools(colleagues.FIND_PEOPLE, colleagues.FIND_CHANNELS, colleagues.SEND_DM)
    bob.worker.handle(service.PRIVATE_ANSWER, partial(service.run_private_answer, bob.services))
    bob.worker.handle(service.SHARING, partial(service.run_sharing, bob.services))
    bob.worker.handle(receipt.UPDATING, partial(receipt.run_update, bob.services.slack, bob.services.directory))
    bob.worker.handle(pause.KIND, partial(approvals.follow_up, bob.services))
    bob.worker.repeat("lapses", approvals.expire, every=timedelta(minutes=1))
    following = partial(readings.follow_private_channels, bob.services)
    bob.worker.handle("private channels", following, every=timedelta(minutes=15))
    bob.add_console(__name__)
