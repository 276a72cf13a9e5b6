"""The backup file: a zip with one file of JSON lines a table. It is the same for both databases."""

import json
import os
import zlib
from base64 import b64decode, b64encode
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel
from sqlalchemy import DateTime, LargeBinary, Table

from bob import clock
from bob.db import copying
from bob.db.copying import Contents, Row
from bob.errors import InvalidInput, StorageError

MANIFEST = "bob-backup.json"
# A row can hold a file of 20 MB, or its text with every letter escaped.
LONGEST_LINE = 256_000_000
LARGEST_MANIFEST = 1_000_000

_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, OSError)


class Manifest(BaseModel):
    made_at: datetime
    revision: str
    columns: dict[str, list[str]]
    rows: dict[str, int]
    last_ids: dict[str, int]


async def write(contents: Contents, path: Path) -> Manifest:
    rows = dict.fromkeys(_columns(), 0)
    with _new_private_file(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for table in copying.tables():
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                async for batch in contents.batches(table):
                    lines.write("".join(json.dumps(row, default=_as_text) + "\n" for row in batch).encode())
                    rows[table.name] += len(batch)
        manifest = Manifest(
            made_at=clock.now(), revision=contents.revision, columns=_columns(), rows=rows, last_ids=contents.last_ids
        )
        archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


@contextmanager
def opened(path: Path) -> Iterator[tuple[Manifest, Contents]]:
    """Damage to a table shows while it is read, as `InvalidInput`."""
    with _blaming(path):
        archive = ZipFile(path)
    with archive:
        with _blaming(path), archive.open(MANIFEST) as file:
            manifest = Manifest.model_validate_json(file.read(LARGEST_MANIFEST))
        yield manifest, Contents(manifest.revision, manifest.last_ids, partial(_batches, archive, path, manifest))


def fits(manifest: Manifest, revision: str) -> bool:
    return manifest.revision == revision and manifest.columns == _columns()


async def _batches(archive: ZipFile, path: Path, manifest: Manifest, table: Table) -> AsyncIterator[list[Row]]:
    readers = {column.name: datetime.fromisoformat for column in table.c if copying.holds(column, DateTime)} | {
        column.name: b64decode for column in table.c if copying.holds(column, LargeBinary)
    }
    names, batch, size, count = set(table.c.keys()), [], 0, 0
    with _blaming(path), archive.open(f"{table.name}.jsonl") as lines:
        while line := lines.readline(LONGEST_LINE):
            row = json.loads(line)
            if set(row) != names:
                raise KeyError(table.name)
            batch.append(row | {name: read(row[name]) for name, read in readers.items() if row[name] is not None})
            size, count = size + len(line), count + 1
            if len(batch) == copying.BATCH_ROWS or size > copying.BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if count != manifest.rows[table.name]:
            raise EOFError
    if batch:
        yield batch


def _columns() -> dict[str, list[str]]:
    return {table.name: sorted(table.c.keys()) for table in copying.tables()}


def _as_text(value: datetime | bytes) -> str:
    return value.isoformat() if isinstance(value, datetime) else b64encode(value).decode()


@contextmanager
def _new_private_file(path: Path) -> Iterator[IO[bytes]]:
    """It gets its name only once it is whole and on the disk."""
    if path.exists():
        raise InvalidInput(f"{path} exists already. Choose another name, or remove it first.")
    try:
        with NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", delete=False) as file:
            try:
                yield file
                file.flush()
                os.fsync(file.fileno())
                Path(file.name).replace(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot write {path} ({error.strerror}). Check the folder and its disk.") from None


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InvalidInput(f"Cannot read {path} ({error.strerror}). Name a file that bob backup made.") from None
    except _DAMAGE:
        raise damaged(path) from None


def damaged(path: Path) -> InvalidInput:
    return InvalidInput(f"{path} is damaged, or is not a backup of Bob's. Nothing has changed. Try another backup.")
