"""The backup file: a zip with a file for each table, and a line of JSON for each batch of rows."""

import os
import zlib
from base64 import urlsafe_b64decode
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from pydantic import BaseModel
from pydantic_core import from_json, to_json
from sqlalchemy import LargeBinary, Table

from bob import clock
from bob.db.loading import holds
from bob.db.transfer import Contents, Row, Snapshot
from bob.errors import InvalidInput, StorageError

MANIFEST = "bob-backup.json"
# A batch can hold a file of 20 MB, or its text with every letter escaped.
LONGEST_LINE = 256_000_000
LARGEST_MANIFEST = 1_000_000

_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, RuntimeError, OSError)


class Manifest(BaseModel):
    made_at: datetime
    revision: str
    columns: dict[str, list[str]]
    rows: dict[str, int]
    last_ids: dict[str, int]


async def write(contents: Snapshot, path: Path) -> Manifest:
    rows = dict.fromkeys(contents.columns, 0)
    with _new_private_file(path) as file, ZipFile(file, "w", compresslevel=1) as archive:
        for table in contents.tables:
            # Vectors and most files hardly shrink, and trying would take half the time.
            has_bytes = any(holds(column, LargeBinary) for column in table.c)
            archive.compression = ZIP_STORED if has_bytes else ZIP_DEFLATED
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as lines:
                async for batch in contents.batches(table):
                    lines.write(to_json(batch, bytes_mode="base64") + b"\n")
                    rows[table.name] += len(batch)
        manifest = Manifest(
            made_at=clock.now(),
            revision=contents.revision,
            columns=contents.columns,
            rows=rows,
            last_ids=contents.last_ids,
        )
        archive.writestr(MANIFEST, manifest.model_dump_json())
    return manifest


@contextmanager
def opened(path: Path) -> Iterator[tuple[Manifest, Contents]]:
    """Open a backup. Damage to a table shows while it is read, as `InvalidInput`."""
    with _blaming(path):
        archive = ZipFile(path)
    with archive:
        with _blaming(path), archive.open(MANIFEST) as file:
            manifest = Manifest.model_validate_json(file.read(LARGEST_MANIFEST))
        batches = partial(_batches, archive, path, manifest)
        yield manifest, Contents(manifest.revision, manifest.columns, manifest.rows, manifest.last_ids, batches)


async def _batches(archive: ZipFile, path: Path, manifest: Manifest, table: Table) -> AsyncIterator[list[Row]]:
    columns = [table.c[name] for name in manifest.columns[table.name]]
    of_bytes = [position for position, column in enumerate(columns) if holds(column, LargeBinary)]
    count = 0
    with _blaming(path), archive.open(f"{table.name}.jsonl") as lines:
        while line := lines.readline(LONGEST_LINE):
            batch = from_json(line)
            if set(map(type, batch)) != {list} or set(map(len, batch)) != {len(columns)}:
                raise KeyError(table.name)
            for row, position in product(batch, of_bytes):
                if row[position] is not None:
                    row[position] = urlsafe_b64decode(row[position])
            count += len(batch)
            yield batch
        if count != manifest.rows[table.name]:
            raise EOFError


@contextmanager
def _new_private_file(path: Path) -> Iterator[IO[bytes]]:
    """Create a file that only its owner can read. It gets its name only once it is whole and on the disk."""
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
