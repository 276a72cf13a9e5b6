"""A click that confirms a preview can take longer than its ack, so a row makes sure of it first."""

from contextlib import suppress
from datetime import timedelta

from sqlalchemy import delete

from bob import clock
from bob.db import queue
from bob.db.tables.work import Work
from bob.errors import StorageError
from bob.slack.visit import ACTIONS, Handler, Outcome, Visit

KIND = "confirmation"
TAKEN_UP_AFTER = timedelta(minutes=1)


def handler_of(name: str) -> Handler:
    """The value of an action called `….confirm` is stored, so it must hold only ids."""

    async def recorded(visit: Visit, value: str) -> Outcome:
        where = {"channel": visit.origin.channel_id, "thread": visit.origin.thread}
        ids = {"action": name, "value": value, "person": visit.viewer.person.id, **where}
        async with visit.services.db.write() as session:
            await queue.enqueue(session, KIND, visit.said.ts, ids, due_at=clock.now() + TAKEN_UP_AFTER)
        try:
            outcome = await ACTIONS[name](visit, value)
        except Exception:
            await _strike(visit)
            raise
        # Not in a `finally`: what a shutdown cuts short must keep its row.
        await _strike(visit)
        return outcome

    return recorded if name.endswith(".confirm") else ACTIONS[name]


async def _strike(visit: Visit) -> None:
    with suppress(StorageError):
        async with visit.services.db.write() as session:
            await session.exec(delete(Work).filter_by(key=f"{KIND}:{visit.said.ts}"))
