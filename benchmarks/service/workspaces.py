"""Data folders with many notes and much channel history, made in minutes and kept in a cache.

Embedding it all would take hours. So Bob embeds the first thousand notes and the first thousand messages, and each
later one has the vector of one of those with the same sentence pattern. He stores one message for each note, and
the database copies those channels until there are enough.
"""

import shutil
import sqlite3
import struct
from contextlib import closing
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from benchmarks.service.corpus import facts
from benchmarks.service.rig import import_notes
from bob import clock
from bob.config import Config
from bob.db.engine import open_database
from bob.db.session import in_batches
from bob.memory import history, write
from bob.memory.drafts import Draft
from bob.ports import Message, ts_of
from bob.recall.search import Search
from bob.work import statistics
from bob.workspace import scopes, settings
from bob.workspace.audience import OPERATOR

EMBEDDED = A_CHANNEL = 1000


class Size(NamedTuple):
    notes: int
    messages: int

    @classmethod
    def parse(cls, text):
        return cls(*map(int, text.split("/")))

    def __str__(self):
        return f"{self.notes:,} notes, {self.messages:,} messages"


async def workspace(cache, size):
    """Return the folder, at today's schema. It is made once."""
    made = cache / f"{size.notes}-notes-{size.messages}-messages"
    if not made.exists():
        shutil.rmtree(draft := cache / f"{made.name}.new", ignore_errors=True)
        if size.messages:
            shutil.copytree(await workspace(cache, Size(size.notes, 0)), draft)
            await _add_history(_config(draft), size)
        else:
            shutil.copytree(await import_notes(cache / str(EMBEDDED), EMBEDDED), draft)
            await _add_notes(_config(draft), size.notes)
        async with open_database(_config(draft)) as db:
            await statistics.refresh(db)
        draft.rename(made)
    async with open_database(_config(made)):
        return made


def _config(folder):
    return Config(data_dir=folder, database_url=None)


async def _add_notes(config, count):
    async with open_database(config) as db:
        for some in in_batches(islice(facts(count), EMBEDDED, None)):
            same = {"scope": scopes.WORKSPACE, "origin": "imported", "author_name": "Ana Ruiz"}
            async with db.write(is_durable=False) as session:
                await write.save_many(session, OPERATOR, [Draft(text=note, **same) for note, _ in some])
    _lend_vectors(config, after=0)


async def _add_history(config, size):
    """Slack is not asked about these channels, as Bob is not in them."""
    originals = min(size.notes, size.messages) // A_CHANNEL
    copies = size.messages // A_CHANNEL // originals
    ids = [f"CDATA{copy}X{number}" for copy in range(copies) for number in range(originals)]
    async with open_database(config) as db:
        async with db.write() as session:
            await settings.change(session, OPERATOR, {"history": "chosen", "history_channels": ids})
            for channel_id in ids:
                record = await history.channel(session, channel_id)
                record.sqlmodel_update({"is_on": True, "is_open": True, "name": channel_id.lower()})
        for channel_id, some in zip(ids, in_batches(facts(originals * A_CHANNEL), A_CHANNEL), strict=False):
            said = []
            for turn, (note, _) in enumerate(some):
                ts, text = ts_of(clock.now() - timedelta(hours=turn + 1)), f"From today's call: {note}"
                said.append(Message(channel_id, ts, "U1", text, text, author_name="Ana Ruiz"))
            batch = await history.Batch.of(channel_id, said)
            async with db.write(is_durable=False) as session:
                await history.store(session, batch)
            if channel_id == ids[0]:
                await _settle(db, config)
    _lend_vectors(config, after=size.notes)
    async with open_database(config) as db:
        await _settle(db, config)
    _copy_channels(config, size.notes, originals * A_CHANNEL, copies)


async def _settle(db, config):
    await (search := Search(db, config)).settle()
    await search.stop()


def _lend_vectors(config, after):
    lender = f"SELECT model, vector FROM passage AS first WHERE id = :after + 1 + (passage.id - 1) % {EMBEDDED}"
    with closing(sqlite3.connect(config.data_dir / "bob.db")) as db, db:
        db.execute(f"UPDATE passage SET (model, vector) = ({lender}) WHERE vector IS NULL", {"after": after})


def _copy_channels(config, notes, messages, copies):
    """In each table the messages' rows come after the notes', and have their item's id."""
    changed = {name: f"{name} + :shift" for name in ("id", "item_id", "passage_id")}
    changed |= {name: f"replace({name}, 'CDATA0X', :prefix)" for name in ("key", "scope", "channel_id")}
    changed |= {"channel_name": "replace(channel_name, 'cdata0x', lower(:prefix))", "facts": "shifted(facts, :shift)"}
    changed |= {"digest": "lower(hex(randomblob(16)))"}
    originals = f"BETWEEN {notes + 1} AND {notes + messages}"
    tables = {"scope": "key LIKE 'channel:CDATA0X%'", "item": f"id {originals}"}
    tables |= dict.fromkeys(("version", "passage", "source"), f"item_id {originals}")
    tables |= {"historydigest": f"passage_id {originals}"}
    with closing(sqlite3.connect(config.data_dir / "bob.db")) as db:
        db.executescript("PRAGMA cache_size = -1000000; PRAGMA synchronous = OFF")
        db.create_function("shifted", 2, _shifted)
        for copy in range(1, copies):
            for table, where in tables.items():
                names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
                values = ", ".join(changed.get(name, name) for name in names)
                copying = f"INSERT OR REPLACE INTO {table} SELECT {values} FROM {table} WHERE {where}"
                db.execute(copying, {"shift": copy * messages, "prefix": f"CDATA{copy}X"})
            db.commit()


def _shifted(facts, shift):
    """A digest's facts begin with the ids of its item and its passage."""
    return struct.pack("<2q", *(one + shift for one in struct.unpack_from("<2q", facts))) + facts[16:]
