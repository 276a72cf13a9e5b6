"""The process that reads one file: bytes on its input, JSON Lines as its output. It also looks for secrets."""

import base64
import io
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from bob.errors import HoldsSecret, InvalidInput
from bob.language import secrets
from bob.memory.documents import formats, passages
from bob.memory.documents.parts import Gap, Part, Prose, Table, Unread
from bob.memory.documents.passages import Extracted, Grid, Piece, TableQuery
from bob.memory.documents.readers import parts_of
from bob.text import shortened

MOST_CHARACTERS = 30_000_000
HEADER_WITHIN_ROWS = 20
MOST_OUTLINED = 20
MOST_PIXELS = 80_000_000
PICTURE_SIDE = 2048

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\ufeff\ud800-\udfff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_MADE_UP_VALUES = ("Xk29fj3Lq8zPw71mVb04", "482913")


@dataclass(frozen=True)
class Screen:
    """Refuses or masks secrets."""

    masks: bool

    def text(self, text: str, page: int | None = None) -> str:
        if self.masks:
            return secrets.mask(text)
        if secret := secrets.find_secret(text):
            raise HoldsSecret(f"{secret} on page {page}" if page else secret)
        return text

    def columns(self, header: list[str], rows: list[list[str]]) -> None:
        """Screen the columns whose heading says that their cells are passwords."""
        for column, name in enumerate(header):
            if any(secrets.find_secret(f"{name}: {value}") for value in _MADE_UP_VALUES):
                for row in rows:
                    if column < len(row) and self.text(labelled := f"{name}: {row[column]}") != labelled:
                        row[column] = secrets.MASK

    def rows(self, rows: list[list[str]]) -> None:
        """Screen all rows in one pass, as a secret can span cells. A mask never moves a cell out of its column."""
        # A form has its labels down the side.
        for separator, chosen in ((": ", [row for row in rows if len(row) == 2]), (" | ", rows)):
            if (screened := self.text(text := "\n".join(map(separator.join, chosen)))) != text:
                kept = set(screened.split("\n"))
                for row in chosen:
                    if separator.join(row) not in kept:
                        row[:] = _masked_cells(row, separator)


def _masked_cells(row: list[str], separator: str) -> list[str]:
    line = separator.join(row)
    if (masked := secrets.mask(line)) == line:
        # Only the rows around it show that it is a secret.
        return [cell and secrets.MASK for cell in row]
    if len(cells := masked.split(separator)) == len(row):
        return cells
    return [cell if cell in masked else secrets.MASK for cell in row]


def read(suffix: str, content: bytes, screen: Screen) -> Extracted:
    found = Extracted([])
    pages = length = tables = 0
    for part in parts_of(suffix, content):
        page = part.page if isinstance(part, Prose | Table) else None
        pages = page or pages
        grid = _grid(part, screen) if isinstance(part, Table) else None
        if grid and (tables := tables + 1) <= MOST_OUTLINED:
            rows, header = len(grid.rows) - grid.header - 1, shortened(_line(grid.rows[grid.header]), 1000)
            found.tables.append({"table": f"t{tables}", "title": grid.name, "rows": rows, "header": header})
        if isinstance(part, Gap):
            found.gaps.append(screen.text(_tidied(part.text)))
        for text in _table_passages(grid) if grid else _passages(part, screen):
            found.pieces.append(Piece(text, page))
            if (length := length + len(text)) > MOST_CHARACTERS:
                raise InvalidInput(f"it holds more than {MOST_CHARACTERS:,} characters. Split it into parts")
    if not found.pieces:
        scanned = "it has no text, so it is probably a scan. Run it through text recognition (OCR) first"
        raise InvalidInput(scanned if pages else "it has no text. Check that it is the right file")
    return replace(found, pages=pages)


def query(suffix: str, content: bytes, wanted: TableQuery) -> dict[str, Any]:
    from bob.memory.documents import queries

    grids, gaps, screen = [], [], Screen(masks=True)
    for part in parts_of(suffix, content):
        if isinstance(part, Table) and (grid := _grid(part, screen)):
            grids.append(grid)
        elif isinstance(part, Gap):
            gaps.append(screen.text(_tidied(part.text)))
    return queries.run(grids, wanted) | {"not_read": gaps}


def picture(content: bytes) -> dict[str, Any]:
    """Return it upright, small enough for any model, and without the camera's record of where it was taken."""
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None
    opened = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP", "BMP"))
    if opened.width * opened.height > MOST_PIXELS:
        raise InvalidInput(f"it has more than {MOST_PIXELS // 10**6} megapixels. Send a smaller copy")
    # By area, so that the screenshot of a long page stays legible.
    scale = PICTURE_SIDE / (opened.width * opened.height) ** 0.5
    opened.thumbnail((min(round(opened.width * scale) or 1, 8000), min(round(opened.height * scale) or 1, 8000)))
    upright = ImageOps.exif_transpose(opened).convert("RGBA")
    flat = Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    flat.save(output := io.BytesIO(), kind := "png")
    if output.tell() > 2**20:
        flat.save(output := io.BytesIO(), kind := "jpeg", quality=85)
    gaps = ["all but its first frame"] if opened.format != "MPO" and getattr(opened, "is_animated", False) else []
    return {"type": f"image/{kind}", "data": base64.b64encode(output.getvalue()).decode(), "gaps": gaps}


def _passages(part: Part, screen: Screen) -> Iterator[str]:
    if isinstance(part, Unread) and not screen.masks and (secret := secrets.find_secret(_tidied(part.text))):
        raise HoldsSecret(f"{secret} in a form field, comment, link or tracked change")
    if isinstance(part, Prose):
        yield from passages.of_prose(screen.text(_tidied(part.text), part.page))
    elif isinstance(part, Gap):
        yield from passages.of_prose(f"[Not read: {screen.text(_tidied(part.text))}]")


def _table_passages(grid: Grid) -> Iterator[str]:
    name = f"[{grid.name}]\n" if grid.name else ""
    if grid.header:
        yield from passages.of_prose(name + "\n".join(map(_line, grid.rows[: grid.header])))
    yield from passages.of_table(name + _line(grid.rows[grid.header]), map(_line, grid.rows[grid.header + 1 :]))


def _grid(table: Table, screen: Screen) -> Grid | None:
    """Return the table with its header found and its secrets screened, or None if it is empty."""
    # In place, as a copy of a million rows would use up the memory.
    for row in table.rows:
        row[:] = map(_cell, row)
    numbers = [number for number, row in enumerate(table.rows, 1) if any(row) and not _is_fence(row)]
    if not (rows := [table.rows[number - 1] for number in numbers]):
        return None
    _drop_blank_columns(rows)
    # What stands above the first row that is about as full as any is a title.
    filled = [sum(map(bool, row)) for row in rows[:HEADER_WITHIN_ROWS]]
    start = next(number for number, count in enumerate(filled) if 2 * count > max(filled))
    screen.columns(rows[start], rows[start + 1 :])
    screen.rows(rows)
    return Grid(screen.text(_cell(table.name)), rows, numbers, start, table.fractions)


def _is_fence(row: list[str]) -> bool:
    """Return whether the row is a code fence, which rows that were copied out of a chat keep."""
    return row[0].startswith("```") and not any(row[1:])


def _cell(text: str) -> str:
    return " ".join((text if text.isascii() and text.isprintable() else _tidied(text)).split())


def _tidied(text: str) -> str:
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), _INVISIBLE.sub("", text))
    return "\n".join(line.rstrip() for line in unicodedata.normalize("NFC", text).splitlines())


def _drop_blank_columns(rows: list[list[str]]) -> None:
    """Remove the empty columns around a table, which spreadsheets save too."""
    used = {column for row in rows for column, cell in enumerate(row) if cell}
    for row in rows if len(used) < max(map(len, rows)) else ():
        row[:] = (cell for column, cell in enumerate(row) if column in used)


def _line(row: list[str]) -> str:
    return " | ".join(cell.replace("|", r"\|") for cell in row).rstrip("| ")


def _limit(seconds: int, memory_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        os.nice(5)
        # The first ends a process that outlives Bob, and the second keeps a crash from leaving the file on disk.
        limits = {resource.RLIMIT_CPU: seconds + 5, resource.RLIMIT_CORE: 0, resource.RLIMIT_AS: memory_bytes}
        for kind, most in limits.items():
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (most, most))


def _answer(suffix: str, task: str) -> list[object]:
    """Carry out one task.

    A query comes on the input's first line, as other users of the machine can see a command's arguments.
    """
    if task == "query":
        wanted = TableQuery(**json.loads(sys.stdin.buffer.readline()))
        return [query(suffix, sys.stdin.buffer.read(), wanted)]
    if task == "picture":
        return [picture(sys.stdin.buffer.read())]
    found = read(suffix, sys.stdin.buffer.read(), Screen(masks=task == "mask"))
    return [{"pages": found.pages, "tables": found.tables, "gaps": found.gaps}, *found.pieces]


def main(suffix: str, seconds: str, memory_bytes: str, task: str) -> None:
    _limit(int(seconds), int(memory_bytes))
    try:
        lines = _answer(suffix, task)
    except HoldsSecret as error:
        lines = [{"secret": str(error)}]
    except InvalidInput as error:
        lines = [{"problem": str(error)}]
    except MemoryError:
        raise
    except ImportError as error:
        lines = [{"problem": f"I could not load {error.name or 'a library'}. Tell whoever runs me"}]
    except BaseException:  # A damaged file makes the libraries raise errors of every type, and those in Rust panic.
        kind = formats.NAMES.get(suffix, "Text").replace(formats.PICTURE, "picture")
        lines = [{"problem": f"it is damaged, or is not a real {kind} file. Export it again"}]
    sys.stdout.buffer.writelines(f"{json.dumps(line, ensure_ascii=False)}\n".encode() for line in lines)


if __name__ == "__main__":
    main(*sys.argv[1:])
