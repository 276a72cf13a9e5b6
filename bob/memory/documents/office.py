"""Readers for workbooks and slides."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import reduce
from typing import Any

from bob.errors import InvalidInput
from bob.memory.documents.parts import ENCRYPTED, OLE_SIGNATURE, Gap, Part, Prose, Table, Unread
from bob.text import counted

MOST_CELLS = 5_000_000

# A program that writes a workbook does not calculate it. A formula that gave empty text has the type "str".
_UNCALCULATED = re.compile(rb'<c (?:(?!t="str")[^<>])*><f\b[^<>]*+>(?:[^<]*+</f>)?(?:<v ?/>|<v></v>)?</c>')
_FORMULA_WITH_TEXT = re.compile(rb'<f\b[^<>]*+>([^<"]*+"[^<]*+)</f>')
# In a number format: quoted or escaped text, a colour or condition, and padding.
_LITERAL = re.compile(r'"[^"]*+"|\[[^][]*+]|[\\_*].')


class _Percent(float):
    """A fraction that its cell shows in hundredths."""


def workbook(content: bytes) -> Iterator[Part]:
    from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    except PasswordError:
        raise InvalidInput(ENCRYPTED) from None
    cells, package = 0, zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        has_merges = b"opendocument" not in content[:100]
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
        if (cells := cells + (sheet.total_height + 1) * (sheet.total_width + 1)) > MOST_CELLS:
            raise InvalidInput(f"its sheets span more than {MOST_CELLS:,} cells. Send only the part that I need")
        values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        if package:
            _apply_formats(values, package, about.name)
        _fill_down(values, sheet.merged_cell_ranges if has_merges else ())
        name = about.name + " (hidden)" * (about.visible != SheetVisibleEnum.Visible)
        yield _table(values, None, name)
    if package:
        yield from _beside_the_cells(package)


def _apply_formats(rows: list[list[Any]], package: zipfile.ZipFile, name: str) -> None:
    """Write 0.15 as 15%, and 1067 as 01067, where the cell's format does. calamine knows only the formats of dates."""
    if not {"xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= {*package.namelist()}:
        return
    styles = _xml(package.read("xl/styles.xml"))
    codes = {"9": "%", "10": "%"} | {
        one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (_LITERAL.sub("", codes.get(one.get("numFmtId"), "")) for one in styles.iterfind("{*}cellXfs/{*}xf"))
    if not (formats := {str(n): code for n, code in enumerate(used) if "%" in code or re.fullmatch("00+", code)}):
        return
    for cell in _cells(package, name):
        code, place = formats.get(cell.get("s", "0")), re.fullmatch(r"([A-Z]+)([0-9]+)", cell.get("r", ""))
        if code and place:
            row, column = int(place[2]) - 1, reduce(lambda n, letter: 26 * n + ord(letter) - 64, place[1], 0) - 1
            with suppress(IndexError):
                if type(value := rows[row][column]) in (int, float):
                    rows[row][column] = _Percent(value) if "%" in code else _cell(value).zfill(len(code))


def _cells(package: zipfile.ZipFile, name: str) -> Iterator[Any]:
    from lxml import etree

    [sheet] = (one for one in _xml(package.read("xl/workbook.xml")).iter("{*}sheet") if one.get("name") == name)
    ids = {value for key, value in sheet.items() if key.endswith("}id")}
    [path] = (rel.get("Target") for rel in _xml(package.read("xl/_rels/workbook.xml.rels")) if rel.get("Id") in ids)
    with package.open(posixpath.normpath(posixpath.join("/xl", path))[1:]) as source:
        for _, row in etree.iterparse(source, tag="{*}row", resolve_entities=False):
            yield from row
            row.clear()


def _fill_down(rows: list[list[Any]], merges: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """Give each row the label that is merged across it. A merged amount must count only once."""
    for (top, left), (bottom, _) in merges:
        if top < len(rows) and left < len(rows[top]) and not isinstance(rows[top][left], int | float):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]


def _table(values: Sequence[Sequence[Any]], page: int | None, name: str) -> Table:
    fractions = (_cell(one) for row in values for one in row if isinstance(one, float) and not one.is_integer())
    return Table([[*map(_cell, row)] for row in values], page, name, frozenset(fractions))


def _cell(value: Any) -> str:
    """Write a value as a spreadsheet does, which shows 15 digits."""
    if isinstance(value, str):
        return value
    if isinstance(value, _Percent):
        return f"{_cell(value * 100)}%"
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e20 else f"{value:.15g}"
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if value is None else str(getattr(value, "value", value))


def _beside_the_cells(package: zipfile.ZipFile) -> Iterator[Part]:
    uncalculated = 0
    for name in package.namelist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name) and b"<f" in (sheet := package.read(name)):
            uncalculated += sum(1 for _ in _UNCALCULATED.finditer(sheet))
            yield Unread(b"\n".join(set(_FORMULA_WITH_TEXT.findall(sheet))).decode(errors="replace"))
        elif re.fullmatch(r"xl/comments[\w/]*\.xml", name):
            notes = _xml(package.read(name)).iter("{*}comment")
            yield Prose("\n".join(f"Comment on {note.get('ref')}: {''.join(note.itertext())}" for note in notes))
        elif re.fullmatch(r"xl/drawings/[^/]+\.xml", name):
            yield Prose(_paragraphs(package.read(name)))
        elif name == "xl/connections.xml":
            yield Unread("\n".join(value for node in _xml(package.read(name)).iter("*") for value in node.values()))
    yield from _links(package)
    if uncalculated:
        yield Gap(f"the results of {counted(uncalculated, 'formula')}, until it is opened in Excel and saved")


def slides(content: bytes) -> Iterator[Part]:
    from pptx import Presentation

    if content.startswith(OLE_SIGNATURE):
        raise InvalidInput("it is encrypted, or in PowerPoint's old format. Save a copy as .pptx, without a password")
    for number, slide in enumerate(Presentation(io.BytesIO(content)).slides, 1):
        found = list(_shapes(slide.shapes, number))
        texts = [part for part in found if isinstance(part, str)]
        for rel in slide.part.rels.values():
            if rel.reltype.endswith("/diagramData"):
                texts.append(_paragraphs(rel.target_part.blob))
            elif rel.reltype.endswith("/comments"):
                texts.append(f"Comments: {' '.join(_xml(rel.target_part.blob).itertext())}")
        if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) and notes.text.strip():
            texts.append(f"Speaker's notes: {notes.text}")
        yield Prose("\n\n".join(filter(None, texts)), number)
        yield from (part for part in found if not isinstance(part, str))
    yield from _links(zipfile.ZipFile(io.BytesIO(content)))


def _shapes(shapes: Any, page: int) -> Iterator[str | Part]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from _shapes(shape.shapes, page)
        elif shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield Table([[cell.text for cell in row.cells] for row in shape.table.rows], page)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart, page)


def _chart(chart: Any, page: int) -> Iterator[Part]:
    try:
        name = f"Chart {chart.chart_title.text_frame.text if chart.has_title else ''}".strip()
        for plot in chart.plots:
            columns = [["Category", *plot.categories], *([one.name, *one.values] for one in plot.series)]
            yield _table([*zip(*columns, strict=True)], page, name)
    except (ValueError, NotImplementedError):
        yield Gap(f"a chart on slide {page}")


def _links(package: zipfile.ZipFile) -> Iterator[Part]:
    for name in package.namelist():
        if name.endswith(".rels"):
            rels = _xml(package.read(name)).iter("{*}Relationship")
            yield Unread("\n".join(rel.get("Target", "") for rel in rels if rel.get("TargetMode") == "External"))


def _paragraphs(drawing: bytes) -> str:
    return "\n".join("".join(run.text or "" for run in one.iter("{*}t")) for one in _xml(drawing).iter("{*}p"))


def _xml(content: bytes) -> Any:
    from lxml import etree

    return etree.fromstring(content, etree.XMLParser(resolve_entities=False))
