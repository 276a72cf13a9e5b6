"""Writes a large file in short transactions, where nobody can see it, so that other writers never wait long.

A hidden item holds the bytes, and the passages of a new file. The passages that are to replace a file's are put
beside them as another *edition*, which is numbered with the hidden item's id.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, func, insert
from sqlalchemy import delete as delete_rows
from sqlmodel import col, select

from bob import clock
from bob.db.engine import Database
from bob.db.session import Session, in_batches
from bob.db.tables.memory import Blob, EarlierFile, Item, Passage, Source, Version
from bob.errors import EditConflict
from bob.memory import delete, files, journal
from bob.memory.documents import Piece
from bob.memory.files import Staged, Upload
from bob.work import queue
from bob.work.queue import Lease

CLEARING = "clearing_staged_file"
SCOPE = "staged"
"""No audience has a grant for it."""
LARGE_BYTES = 2**20
PASSAGES_AT_ONCE = 500
ABANDONED_AFTER = timedelta(minutes=10)


@asynccontextmanager
async def staged(db: Database, upload: Upload, old: Item | None = None) -> AsyncIterator[Upload]:
    """Yield the upload to give to `files.save` or `restore`, which makes it visible in one step. Or else the rows go.

    `old` is the file that it is to replace.
    """
    pieces = upload.extracted.pieces
    is_large = len(upload.content) >= LARGE_BYTES or len(pieces) > 2 * PASSAGES_AT_ONCE
    if old and (is_large or await _is_large(db, old)):
        # One hidden item gives the new bytes, and another takes the old.
        async with _written(db, upload.content, (), None) as new, _written(db, None, pieces, old) as written:
            yield replace(upload, staged=replace(written, bytes_id=new.holder_id))
    elif is_large:
        async with _written(db, upload.content, pieces, None) as written:
            yield replace(upload, staged=written)
    else:
        yield upload


@asynccontextmanager
async def staged_copy(db: Database, new: Item, old: Item) -> AsyncIterator[Staged]:
    """Yield what `files.replace_with` needs. Call `discard` on the new file in the same transaction."""
    async with db.read() as session:
        pieces = await files.pieces_of(session, new)
    try:
        async with _written(db, None, pieces, old) as written:
            yield replace(written, bytes_id=new.id)
    finally:
        await _clear(db, {"item": new.id})


async def discard(session: Session, file: Item) -> None:
    """Hide a file for good. Its passages go afterwards, in steps."""
    for table in (Source, Version):
        await session.exec(delete_rows(table).filter_by(item_id=file.id))
    await journal.bump(session, file.scope, removes=True)
    await journal.bump(session, SCOPE)
    file.sqlmodel_update(_hidden().model_dump(exclude={"id"}))
    await _clear_later(session, {"item": file.id})


async def run_clearing(lease: Lease) -> None:
    """Take out what a crash left behind."""
    await _clear(lease.db, lease.work.ids)


def _hidden() -> Item:
    return Item(scope=SCOPE, kind="file", status="retired", text="")


async def _is_large(db: Database, file: Item) -> bool:
    async with db.read() as session:
        size = (await session.exec(select(func.length(Blob.content)).filter_by(item_id=file.id))).first() or 0
        return size >= LARGE_BYTES or await files.passage_count(session, file) > 2 * PASSAGES_AT_ONCE


@asynccontextmanager
async def _written(
    db: Database, content: bytes | None, pieces: Sequence[Piece], old: Item | None
) -> AsyncIterator[Staged]:
    async with db.write(is_durable=False) as session:
        await journal.bump(session, SCOPE)
        await session.insert(holder := _hidden())
        ids = {"item": holder.id} | ({"replaces": old.id, "edition": old.edition} if old else {})
        await _clear_later(session, ids)
    try:
        if content is not None:
            async with db.write_in_steps() as session:
                await session.exec(insert(Blob).values(item_id=holder.id, path="", content=content))
        for batch in in_batches(pieces, PASSAGES_AT_ONCE):
            async with db.write_in_steps() as session:
                await _check_still_wanted(session, holder, old)
                await files.add_passages(session, (old or holder).id, holder.id if old else 0, batch)
        if old:
            async with db.read() as session:
                text = await files.text_of(session, old)
            async with db.write_in_steps() as session:
                await _check_still_wanted(session, holder, old)
                await files.keep_as_earlier(session, old, text)
        yield Staged(holder.id, (old.id, old.version) if old else None)
    finally:
        await _clear(db, ids)


async def _check_still_wanted(session: Session, holder: Item, old: Item | None) -> None:
    await files.check_staged(session, holder.id)
    if old and not (await session.exec(select(Item.id).filter_by(id=old.id, version=old.version))).first():
        raise EditConflict("The file was changed or deleted meanwhile. Look at it again.")


async def _clear_later(session: Session, ids: dict[str, Any]) -> None:
    key = uuid4().hex
    await queue.enqueue(session, CLEARING, key, ids, due_at=clock.now() + ABANDONED_AFTER)


async def _clear(db: Database, ids: dict[str, Any]) -> None:
    """Take out whichever of the old and the new did not become the file."""
    async with db.write(is_durable=False) as session:
        holder = await session.get(Item, ids["item"])
        if holder is None or holder.scope != SCOPE:
            return
        # From here on it cannot become a file.
        holder.version = 0
    unwanted: ColumnElement[bool] = col(Passage.item_id) == holder.id
    if old_id := ids.get("replaces"):
        in_use = select(Item.edition).filter_by(id=old_id).scalar_subquery()
        editions = col(Passage.edition).in_([holder.id, ids["edition"]]) & (col(Passage.edition) != in_use)
        unwanted = (col(Passage.item_id) == old_id) & editions
    after = 0
    while True:
        async with db.read() as session:
            next_ones = select(Passage.id).where(unwanted, Passage.id > after).order_by(col(Passage.id))
            if not (batch := (await session.exec(next_ones.limit(PASSAGES_AT_ONCE))).all()):
                break
        async with db.write_in_steps() as session:
            await session.exec(delete_rows(Passage).where(col(Passage.id).in_(batch)))
        after = batch[-1]
    async with db.write(is_durable=False) as session:
        present = select(Version.id).join(Item).where(Item.id == old_id, Version.number == Item.version)
        await session.exec(delete_rows(EarlierFile).where(col(EarlierFile.version_id).in_(present)))
        await delete.drop(session, [holder.id])
