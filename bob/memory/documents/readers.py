"""One reader a format. Only the child process imports this, and each reader imports its own library."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from bob.decoding import DELIMITERS, QUOTE_FIX, csv_rows, decode
from bob.errors import InvalidInput
from bob.memory.documents import formats, office
from bob.memory.documents.parts import ENCRYPTED, OLE_SIGNATURE, Gap, Part, Prose, Table, Unread

_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?[,;\t]*\r?\n', re.IGNORECASE)
_SAMPLE_ROWS = 200
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_WORD_REPEATS = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{_WORD}moveFrom")
_WORD_MARGINS = ("/header", "/footer", "/footnotes", "/endnotes", "/comments")
_HTML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table|div)\b", re.IGNORECASE)
_TABLE_MARK = "\ue000"
_MAIL_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def parts_of(suffix: str, content: bytes) -> Iterator[Part]:
    """Read a file by its ending or, where that is missing or known to mislead, by how it starts."""
    kind = formats.NAMES.get(suffix, "Text")
    is_unnamed = not suffix[1:].isalnum()
    if kind == "Text" and content.startswith(b"%PDF-"):
        kind = "PDF"
    elif (is_unnamed or suffix == ".xls") and _HTML_START.match(content):
        kind = "HTML"
    elif suffix == ".xls" and not content.startswith((OLE_SIGNATURE, b"PK", b"<")):
        kind = "CSV"
    return READERS[kind](content)


def text(content: bytes) -> Iterator[Part]:
    yield Prose(decode(content, legacy=True).text)


def spreadsheet(content: bytes) -> Iterator[Part]:
    source = decode(content, legacy=True).text
    csv.field_size_limit(len(source) + 1)
    hint = _EXCEL_HINT.match(source)
    source = source[hint.end() :] if hint else source
    delimiter = hint[1] if hint else max(DELIMITERS, key=lambda one: _regularity(source, one))
    # A quote that is never closed would swallow the rows below it. A stray one within a line does no harm.
    for row in csv_rows(io.StringIO(source, newline=None), delimiter, strict=True, start=2 if hint else 1):
        if row.cells is None and row.last_line > row.first_line:
            raise InvalidInput(f"a quote on line {row.first_line} is not closed. {QUOTE_FIX}")
    yield Table(list(_rows(source, delimiter)))


def pdf(content: bytes) -> Iterator[Part]:
    from pypdf import PdfReader

    reader = PdfReader(io.BytesIO(content))
    # A file that only forbids printing or copying opens with the empty password.
    if reader.is_encrypted and not reader.decrypt(""):
        raise InvalidInput(ENCRYPTED)
    for number, page in enumerate(reader.pages, 1):
        yield Prose(page.extract_text(), number)
    yield from map(Unread, _pdf_extras(reader))


def _pdf_extras(reader: Any) -> list[str]:
    """Return form fields, comments and the addresses of links. A damaged one does not make the file unreadable."""
    found = []
    for page in reader.pages:
        with suppress(Exception):
            for note in (one.get_object() for one in page.annotations or ()):
                field = note["/Parent"] if "/Parent" in note and "/T" not in note else note
                found.append(f"{field['/T']}: {field['/V']}" if "/T" in field and "/V" in field else "")
                found.append(str(note["/Contents"]) if "/Contents" in note else "")
                found.append(str(note["/A"].get("/URI", "")) if "/A" in note else "")
    return [text for text in found if text]


def word(content: bytes) -> Iterator[Part]:
    import docx
    from docx.oxml.parser import parse_xml

    if content.startswith(OLE_SIGNATURE):
        raise InvalidInput("it is encrypted, or in Word's old format. Save a copy as .docx, without a password")
    document = docx.Document(io.BytesIO(content))
    margins = [rel.target_part for rel in document.part.rels.values() if rel.reltype.endswith(_WORD_MARGINS)]
    for root in (document.element.body, *(parse_xml(part.blob) for part in margins)):
        for paragraph in root.iter(f"{_WORD}p"):
            if paragraph.find(f".//{_WORD}delText") is not None:
                # As it read before the tracked changes.
                runs = paragraph.iter(f"{_WORD}t", f"{_WORD}delText")
                yield Unread(
                    "".join(node.text or "" for node in runs if node.getparent().getparent().tag != f"{_WORD}ins")
                )
        yield from _word_parts(root)
    yield from (Unread(rel.target_ref) for rel in document.part.rels.values() if rel.is_external)


def html(content: bytes) -> Iterator[Part]:
    return _page(decode(content, legacy=True).text)


def _page(source: str) -> Iterator[Part]:
    import lxml.html
    from inscriptis.html_engine import Inscriptis

    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    root = lxml.html.document_fromstring(f"{source.replace(_TABLE_MARK, '')}<p>".encode(), parser)
    tables = []
    for table in root.xpath("//table[not(.//table)]"):
        if len(rows := [_html_row(row) for row in table.iter("tr")]) > 1 and max(map(len, rows)) > 1:
            tables.append(Table(rows, name=table.xpath("normalize-space(caption)")))
            table.clear(keep_tail=True)
            table.tag, table.text = "p", f"{_TABLE_MARK}{len(tables) - 1}{_TABLE_MARK}"
    # The tables that are left only lay the page out.
    for element in list(root.iter("table", "tr", "td", "th")):
        element.tag = "div"
    yield Prose(root.findtext(".//title") or "")
    for position, piece in enumerate(Inscriptis(root).get_text().split(_TABLE_MARK)):
        yield tables[int(piece)] if position % 2 else Prose(piece.strip())
    yield Unread(source)


def _html_row(row: Any) -> list[str]:
    cells = []
    for cell in row.iter("td", "th"):
        for line in cell.iter("br", "p", "div", "li"):
            line.tail = f" {line.tail or ''}"
        span = cell.get("colspan", "")
        cells += [cell.text_content(), *[""] * (int(span) - 1 if span.isdecimal() and len(span) < 4 else 0)]
    return cells


def mail(content: bytes) -> Iterator[Part]:
    import email.policy

    return _message(email.message_from_bytes(content, policy=email.policy.default))


def _message(message: Any) -> Iterator[Part]:
    yield Prose("\n".join(f"{name}: {message[name]}" for name in _MAIL_HEADERS if name in message))
    yield from _mime_part(message)


def _mime_part(part: Any) -> Iterator[Part]:
    kind, name = part.get_content_type(), part.get_filename() or ""
    if kind == "message/rfc822":
        yield from _message(part.get_content())
    elif part.is_multipart():
        inner = part.get_payload()
        # The last alternative is the fullest, unless it is no body at all, as an invitation is not.
        bodies = [one for one in inner if one.get_content_type() != "text/calendar"]
        for one in inner:
            if kind != "multipart/alternative" or one not in bodies[:-1]:
                yield from _mime_part(one)
            else:
                yield from (Unread(found.text) for found in _mime_part(one) if isinstance(found, Prose | Unread))
    elif part.get_content_maintype() == "text" and not name:
        if part.get_content_charset():
            body = part.get_content()
        else:
            body = decode(part.get_payload(decode=True), legacy=True, errors="replace").text
        yield from _page(body) if kind == "text/html" else [Prose(body)]
    elif part.is_attachment() or part.get_content_maintype() != "image":
        yield from _attached(name or "without a name", part.get_payload(decode=True))


def _attached(name: str, content: bytes) -> list[Part]:
    with suppress(Exception):
        found = list(parts_of(formats.suffix_of(name), content)) if formats.is_document(name) else []
        if any(isinstance(part, Table) or (isinstance(part, Prose) and part.text.strip()) for part in found):
            # Its pages are not the mail's.
            inner = (replace(part, page=None) if isinstance(part, Prose | Table) else part for part in found)
            return [Prose(f"Attachment: {name}"), *inner]
    return [Gap(f"the attachment {name}")]


READERS: dict[str, Callable[[bytes], Iterator[Part]]] = {
    "Text": text,
    "Markdown": text,
    "CSV": spreadsheet,
    "PDF": pdf,
    "Word": word,
    "Excel": office.workbook,
    "OpenDocument": office.workbook,
    "PowerPoint": office.slides,
    "HTML": html,
    "Mail": mail,
}


def _rows(source: str, delimiter: str) -> Iterator[list[str]]:
    return (row.cells or [] for row in csv_rows(io.StringIO(source, newline=None), delimiter))


def _regularity(source: str, delimiter: str) -> tuple[int, int]:
    """Return how many rows this delimiter splits alike, and into how many cells. `csv.Sniffer` fails on a title row."""
    widths = Counter(len(row) for row in islice(_rows(source[:200_000], delimiter), _SAMPLE_ROWS) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _word_parts(root: Any) -> Iterator[Part]:
    """Read the XML, as python-docx's own paragraphs leave out tracked insertions, content controls and text boxes."""
    for repeat in list(root.iter(*_WORD_REPEATS)):
        repeat.clear()
    paragraphs: list[str] = []
    for block in _outermost(root, "p", "tbl"):
        if block.tag == f"{_WORD}p":
            paragraphs.append(_word_text(block))
        else:
            yield Prose("\n\n".join(paragraphs))
            yield Table([[_word_text(cell) for cell in _outermost(row, "tc")] for row in _outermost(block, "tr")])
            paragraphs = []
    yield Prose("\n\n".join(paragraphs))


def _outermost(element: Any, *names: str) -> Iterator[Any]:
    for child in element:
        if str(child.tag).removeprefix(_WORD) in names:
            yield child
        else:
            yield from _outermost(child, *names)


def _word_text(element: Any) -> str:
    return "".join(node.text if node.tag == f"{_WORD}r" else "\n" for node in element.iter(f"{_WORD}r", f"{_WORD}p"))
