"""Backing up, restoring, and moving to another database."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import update
from sqlalchemy.exc import StatementError
from sqlmodel import col

from bob.config import Config
from bob.db import archive, schema, transfer
from bob.db.archive import Manifest
from bob.db.engine import Database, open_database
from bob.db.session import Session
from bob.db.tables.tools import Approval
from bob.db.tables.work import Work
from bob.db.transfer import Progress
from bob.errors import ConfigError, InvalidInput
from bob.work import processes

# Buttons in Slack still carry the ids that were given out after the backup was made.
IDS_SKIPPED = 10_000_000

_CHECK_THE_PLACE = "Check BOB_DATA_DIR and BOB_DATABASE_URL, or start Bob."
_STOP_HIM = "Bob is running on this database. Stop him first (on PostgreSQL, a killed Bob counts for half a minute)"


@asynccontextmanager
async def existing(config: Config, fix: str = _CHECK_THE_PLACE) -> AsyncIterator[Database]:
    async with _as_it_is(config, fix) as db:
        await db.open()
        yield db


@asynccontextmanager
async def _as_it_is(config: Config, fix: str = _CHECK_THE_PLACE) -> AsyncIterator[Database]:
    """Open the database without migrating it, so that the Bob who wrote it still can."""
    db = Database(config)
    # A mistyped folder must not pass for a Bob who knows nothing.
    if db.file and not db.file.exists():
        raise ConfigError(f"There is no database at {db.file}. {fix}")
    try:
        yield db
    finally:
        await db.close()


async def back_up(config: Config, path: Path, progress: Progress | None = None) -> Manifest:
    async with _as_it_is(config) as db, transfer.snapshot(db) as contents:
        return await archive.write(transfer.with_progress(contents, progress), path)


async def restore(
    config: Config, path: Path, *, replace: bool, while_running: bool, progress: Progress | None = None
) -> Manifest:
    """Restore a backup in one transaction, so that a bad archive changes nothing."""
    with archive.opened(path) as (manifest, contents):
        if manifest.revision not in schema.revisions():
            raise InvalidInput(f"{path} was made by a newer Bob. Nothing has changed. Upgrade Bob to restore it.")
        async with open_database(config) as db, processes.is_in_use(db) as is_in_use:
            if is_in_use and not while_running:
                raise InvalidInput(f"{_STOP_HIM}, or add --while-running.")
            try:
                async with db.write() as session:
                    await _check_empty(session, "This database", replace=replace)
                    await transfer.replace_all(
                        session, transfer.with_progress(contents, progress), skip_ids=IDS_SKIPPED, is_in_use=is_in_use
                    )
                    await _doubt_unfinished_work(session)
            except (AssertionError, StatementError, TypeError, ValueError, OverflowError):
                # Rows that break the schema's rules.
                raise archive.damaged(path) from None
            if replace:
                await db.scrub()
    return manifest


async def copy(config: Config, target_url: str, *, replace: bool, progress: Progress | None = None) -> int:
    """Copy the database to another, and return the number of rows."""
    if not target_url.startswith(("postgresql://", "postgres://")):
        raise InvalidInput("That is not a PostgreSQL address. Use postgresql://user@host/name.")
    async with (
        _as_it_is(config) as source,
        open_database(config.model_copy(update={"database_url": SecretStr(target_url)})) as target,
        processes.is_in_use(source) as is_source_in_use,
        processes.is_in_use(target) as is_target_in_use,
    ):
        if source.url == target.url:
            raise InvalidInput("That is the database that Bob uses now. Unset BOB_DATABASE_URL to copy from SQLite.")
        if is_source_in_use or is_target_in_use:
            where = "the database to copy" if is_source_in_use else "the target"
            raise InvalidInput(f"{_STOP_HIM.replace('this database', where)}, so that nothing is lost or done twice.")
        async with transfer.snapshot(source) as contents, target.write() as session:
            await _check_empty(session, "The target", replace=replace)
            return await transfer.replace_all(session, transfer.with_progress(contents, progress))


async def _check_empty(session: Session, name: str, *, replace: bool) -> None:
    if not (replace or await transfer.is_empty(session)):
        raise InvalidInput(
            f"{name} already holds a Bob. Nothing has changed. Add --replace to delete all that it holds."
        )


async def _doubt_unfinished_work(session: Session) -> None:
    """Mark restored work as possibly done.

    It may have been done since the backup. As after a crash, Bob looks before he sends, and repeats no effect.
    """
    unfinished = col(Work.state).in_(("waiting", "running"))
    await session.exec(update(Work).where(unfinished).values(state="waiting", attempts=Work.attempts + 1))
    await session.exec(update(Approval).where(col(Approval.state) == "approved").values(state="acting"))
