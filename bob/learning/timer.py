"""The wait for a conversation to go quiet. It is a row, so it survives a restart."""

from datetime import datetime, timedelta

from bob.db import queue
from bob.db.session import Session
from bob.db.tables.work import Conversation
from bob.ports import time_of

KIND = "learn"


def quiet_at(conversation: Conversation, quiet: timedelta) -> datetime:
    return time_of(conversation.last_ts) + quiet


async def start(session: Session, conversation: Conversation, quiet: timedelta) -> None:
    """A timer that is already there stays: when it is due, it sees the newer message and waits on."""
    ids = {"conversation": conversation.id}
    # Every conversation leaves one, so they queue as one asker and not ahead of reminders and the other chores.
    await queue.enqueue(session, KIND, str(conversation.id), ids, asker=KIND, due_at=quiet_at(conversation, quiet))
