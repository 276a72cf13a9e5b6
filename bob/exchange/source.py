"""Where an export or a sync gets its items from: this machine's database, or a remote Bob."""

from collections.abc import AsyncIterator, Sequence
from typing import Protocol

from bob.db.engine import Database
from bob.memory import exports, index_feed
from bob.memory.exports import Exported, Logged
from bob.workspace import activity, scopes, settings
from bob.workspace.activity import Event
from bob.workspace.audience import Audience


class Source(Protocol):
    async def items(self, kinds: Sequence[str], after: int) -> list[Exported]: ...

    async def log(self, before: int | None) -> list[Logged]: ...

    async def stamp(self) -> str:
        """Return a value that changes whenever the items may have."""


class Local:
    def __init__(self, db: Database, audience: Audience, person_id: str | None = None) -> None:
        self._db = db
        self._audience = audience
        self._person_id = person_id

    async def items(self, kinds: Sequence[str], after: int) -> list[Exported]:
        bob = await exports.own_name(self._db)
        async with self._db.read() as session:
            # With files switched off, only the operator can still get at them.
            has_files = not self._person_id or (await settings.load(session)).files
            allowed = [kind for kind in kinds if has_files or kind != "file"]
            page = await exports.page(session, self._audience, allowed, after, bob)
        # Only an export asks for files. A sync that watches would fill the log.
        if "file" in kinds and not (after and page):
            async with self._db.write() as session:
                await exports.note_export(session)
                if not after:
                    which = sorted({scopes.kind_of(grant.scope) for grant in self._audience.grants})
                    activity.record(session, Event.EXPORTED, self._person_id, detail=", ".join(which))
        return page

    async def log(self, before: int | None) -> list[Logged]:
        async with self._db.read() as session:
            return await exports.log_page(session, self._audience, before)

    async def stamp(self) -> str:
        async with self._db.read() as session:
            revisions = await index_feed.revisions(session, [grant.scope for grant in self._audience.grants])
        return " ".join(f"{scope}@{revision.latest}" for scope, revision in sorted(revisions.items()))


async def every_item(source: Source, kinds: Sequence[str]) -> AsyncIterator[Exported]:
    after = 0
    while page := await source.items(kinds, after):
        after = page[-1].id
        for item in page:
            yield item
