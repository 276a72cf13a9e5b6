"""Forgetting, deleting, tidying, erasing and retention."""

from datetime import timedelta
from functools import partial

from bob.features import Registry


async def register(bob: Registry) -> None:
    from bob.features.forget import personal, retention, service, slack, tidy, tools
    from bob.workspace import settings

    # What fell due while Bob was stopped goes before anyone can ask for it.
    await retention.sweep(bob.services.db)
    bob.slack.include(slack.router)
    bob.add_tools(tools.forget_tool(bob.run_command))
    bob.worker.handle(service.SWEEP, service.sweep)
    bob.worker.handle(tidy.NIGHTLY, partial(tidy.run_nightly, bob.services), every=timedelta(days=1))
    bob.worker.handle(personal.EXPORT, partial(slack.send_export, bob.services))
    bob.worker.handle(retention.KIND, retention.run, every=retention.LONGEST_PAUSE)
    bob.worker.handle(settings.RETENTION_CHANGED, retention.apply_change)
    bob.add_console(__name__)
