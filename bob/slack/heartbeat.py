"""Records that this Bob is running, and until when Slack was heard."""

import asyncio
import logging
import time
from uuid import uuid4

from bob.db import processes
from bob.db.engine import Database
from bob.errors import StorageError
from bob.operations import outages

log = logging.getLogger(__name__)


class Heartbeat:
    def __init__(self, db: Database) -> None:
        self.can_write = True
        self._db = db
        self._id = uuid4().hex
        self._heard_at = 0.0
        self._turn = asyncio.Lock()

    async def beat(self, *, is_connected: bool, is_new_connection: bool = False, is_last: bool = False) -> None:
        async with self._turn:
            if is_new_connection:
                self._heard_at = 0.0
            # By the wall clock, which also runs while a machine sleeps.
            is_unbroken = time.time() - self._heard_at < outages.SHORTEST_OUTAGE.total_seconds()
            try:
                async with self._db.write() as session:
                    await processes.check_in(
                        session, self._id, is_connected=is_connected, is_only_bob=bool(self._db.file)
                    )
                    was_out = is_connected and await outages.beat(session, is_unbroken=is_unbroken)
                    if is_last:
                        await processes.check_out(session, self._id)
            except StorageError as error:
                if self.can_write:
                    log.warning("%s", error)
                self.can_write = False
                return
            self.can_write, self._heard_at = True, time.time() if is_connected else 0.0
            if was_out:
                log.info("No Bob was listening for a while. Reading what was missed.")
