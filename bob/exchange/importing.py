"""Takes records through the write gate in batches, short enough for a running Bob to get his turn between them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from bob.db.engine import Database, in_batches
from bob.errors import BobError
from bob.exchange.records import Line, Record
from bob.memory import drafts
from bob.memory.drafts import Draft, Said
from bob.memory.importing import Importer
from bob.workspace import activity
from bob.workspace.activity import Event

BATCH = 200


@dataclass
class Summary:
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def refused(self) -> int:
        return self.counts["refused"]

    def __str__(self) -> str:
        return ", ".join(f"{self.counts[name]:,} {name}" for name in ("added", "updated", "unchanged", "refused")) + "."


async def import_records(db: Database, lines: Iterable[Line], complain: Callable[[str], None]) -> Summary:
    """A bad line is reported and the rest go on, so importing the mended file adds just what was missing."""
    summary, importer = Summary(), Importer()
    for batch in in_batches(lines, BATCH):
        good = [_draft(line.content) for line in batch if isinstance(line.content, Record)]
        async with db.write() as session:
            results = iter(await importer.take(session, good))
        for line in batch:
            result = next(results) if isinstance(line.content, Record) else line.content
            if isinstance(result, BobError):
                complain(f"{line.where}: {result}")
            summary.counts[result if isinstance(result, str) else "refused"] += 1
    async with db.write() as session:
        activity.record(session, Event.IMPORTED, None, detail=str(summary))
    if summary.counts["updated"]:
        await db.scrub()
    return summary


def _draft(record: Record) -> Draft:
    # Without a ref, what it says has to do, so that importing twice adds nothing and a deleted line stays out.
    content = record.text if record.kind == "note" else f"{record.thread}|{record.at}|{record.author}|{record.text}"
    identity = drafts.digest(content) if record.ref is None else drafts.fingerprint(record.ref)
    return Draft(
        kind=record.kind,
        scope=record.scope,
        text=record.text,
        origin="imported",
        said=Said(f"{drafts.IMPORT}{record.kind}:{record.scope}", identity),
        at=record.at,
        author_name=record.author,
        ref=record.ref,
        thread=record.thread,
        channel_name=record.channel.removeprefix("#"),
        title=record.title,
        subject=record.subject,
        labels=record.labels,
    )
