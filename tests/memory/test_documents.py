import asyncio
import base64
import io
import re
import zipfile
from datetime import date
from email.message import EmailMessage

import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.parser import parse_xml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pypdf import PdfWriter
from pypdf.annotations import Text

from bob.errors import HoldsSecret, InvalidInput
from bob.memory import documents as extraction
from bob.memory.documents import child, columns, formats, office, passages
from tests.support import documents

CLIENTS = 'Client,City,Note\nMüller GmbH,Köln,"Pays late, call first"\nPeña y Hijos,Málaga,Pays in €\n'
CLIENTS_READ = "Client | City | Note\nMüller GmbH | Köln | Pays late, call first\nPeña y Hijos | Málaga | Pays in €"
SEMICOLONS = "Client;City;Note\r\nMüller GmbH;Köln;Pays late, call first\r\nPeña y Hijos;Málaga;Pays in €\r\n"
SAID = "The wifi password is hunter2x9"


def texts(suffix, content, masks=False):
    """What the child process does, without starting one."""
    return [piece.text for piece in child.read(suffix, content, child.Screen(masks)).pieces]


@pytest.mark.parametrize(
    "saved",
    [
        CLIENTS.encode(),
        CLIENTS.encode("utf-8-sig"),
        CLIENTS.replace("\n", "\r").encode(),
        SEMICOLONS.encode("cp1252"),
        f"sep=;\r\n{SEMICOLONS}".encode(),
        SEMICOLONS.replace(";", "\t").encode("utf-16"),
        (";;;;\r\n" + "".join(f";{line};\r\n" for line in SEMICOLONS.splitlines()) + ";;;;\r\n").encode(),
    ],
)
def test_a_csv_gives_the_same_passages_however_a_spreadsheet_saved_it(saved):
    assert texts(".csv", saved) == [CLIENTS_READ]


@pytest.mark.parametrize("text", ["Café €3.", "It’s “fine” – São João", "Crème brûlée", "Søren på Ærø"])
def test_windows_1252_comes_back_as_written(text):  # K17
    assert texts(".txt", text.encode("cp1252")) == [text]


@pytest.mark.parametrize(
    ("text", "encoding"), [("Łódź", "cp1250"), ("Our office is in Łódź.", "cp1250"), ("Привет, мир", "cp1251")]
)
def test_another_legacy_encoding_is_refused_with_its_line_and_not_garbled(text, encoding):  # K17
    with pytest.raises(InvalidInput, match=r"line 2 is in an encoding .* Save it as UTF-8"):
        texts(".txt", f"Offices\n{text}".encode(encoding))


@pytest.mark.parametrize("below", ["Globex,fine\n", 'Globex,"fine, too"\nInitech,ok\n'])
def test_a_quote_that_is_never_closed_is_named_and_merges_no_rows(below):  # K17
    with pytest.raises(InvalidInput, match="a quote on line 2 is not closed"):
        texts(".csv", f'Client,Note\nAcme,"pays late\n{below}'.encode())
    assert texts(".csv", f'Client,Note\nAcme,a 27" screen\n{below}'.encode())[0].count("\n") == 1 + below.count("\n")


def test_a_title_above_the_header_is_a_passage_of_its_own():
    assert texts(".csv", f"Clients, 2027;;\r\n\r\n{SEMICOLONS}".encode()) == ["Clients, 2027", CLIENTS_READ]


def test_every_passage_of_a_long_table_has_the_header_and_whole_rows():
    rows = [f"Client {number},{number * 7}" for number in range(500)]
    passages = [text.split("\n") for text in texts(".csv", "\n".join(["Name,Amount", *rows]).encode())]
    assert len(passages) > 5
    assert {lines[0] for lines in passages} == {"Name | Amount"}
    assert [line for lines in passages for line in lines[1:]] == [row.replace(",", " | ") for row in rows]


@pytest.mark.parametrize(
    "text", ["é", "Привет, мир", "請求は月末です", "╔═╦═╗ ░▒▓ →→→ ¯\\_(ツ)_/¯ 🎉🎉", "ok", "a=1;b=2;{}[]<>"]
)
def test_utf8_comes_back_as_written(text):
    assert texts(".txt", text.encode()) == [text]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "\n# Title\n", "x" * 700, "句。"]), max_size=400))
def test_cutting_loses_nothing_and_keeps_passages_short(parts):
    cut = list(passages.of_prose("".join(parts)))
    assert "".join("".join(cut).split()) == "".join("".join(parts).split())
    assert all(0 < len(piece) <= passages.PASSAGE_LENGTH for piece in cut)


def test_word_gives_its_tables_insertions_and_footers_but_not_what_was_struck_out():
    def change(document):
        namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
        paragraph = document.paragraphs[0]._p
        paragraph.append(parse_xml(f"<w:del {namespace}><w:r><w:delText>30</w:delText></w:r></w:del>"))
        paragraph.append(parse_xml(f"<w:ins {namespace}><w:r><w:t>45</w:t></w:r></w:ins>"))
        document.sections[0].footer.paragraphs[0].text = "Valid until May"

    content = documents.word("We bill net ", table=[("Plan", "Price"), ("Team", "40")], change=change)
    assert texts(".docx", content) == ["We bill net 45", "Plan | Price\nTeam | 40", "Valid until May"]


def test_a_workbook_gives_every_sheet_with_its_values_merged_labels_and_comments():
    def change(book):
        orders, old = book.worksheets()
        orders.merge_range("A2:A3", "North")
        orders.write_formula("C4", "=1/0", value="#DIV/0!")
        orders.write_comment("C2", "Disputed")
        old.hide()

    rows = [["Region", "Day", "Amount"], [None, date(2027, 3, 4), 0.1 + 0.2], [None, None, 1200], ["South"]]
    assert texts(
        ".xlsx",
        documents.workbook(
            change,
            Orders=rows,
            Old=[["Rate", 650]],
        ),
    ) == [
        "[Orders]\nRegion | Day | Amount\nNorth | 2027-03-04 | 0.3\nNorth |  | 1200\nSouth |  | #DIV/0!",
        "[Old (hidden)]\nRate | 650",
        "Comment on C2: Disputed",
    ]


def test_a_workbook_keeps_its_dates_percentages_and_leading_zeros():
    cells = [(46000, 14), (0.07, 9), (0.12345, "[Red]0.0%"), (15, '0"%"'), (1067, "00000"), ("n/a", 9), (0.5, "0.0")]

    def change(book):
        sheet = book.add_worksheet("R&D")
        for column, (value, shape) in enumerate(cells, 25):
            sheet.write(2, column, value, book.add_format({"num_format": shape}))

    content = documents.workbook(change, First=[[0.07]])
    assert texts(".xlsx", content) == ["[First]\n0.07", "[R&D]\n2025-12-09 | 7% | 12.345% | 15 | 01067 | n/a | 0.5"]
    table = [*office.workbook(content)][1]
    [rate] = columns.read(["Rate"], [["7%", "12.345%"]], [1, 2], mark=",", order=None, fractions=table.fractions)
    assert ([*map(str, rate.values)], rate.unit) == (["7", "12.345"], "%")


def test_formulas_that_were_never_calculated_are_named_and_not_taken_for_empty():
    source = zipfile.ZipFile(io.BytesIO(documents.workbook(Orders=[["Net", "Gross"], [100, "=A2*1.2"]])))
    with zipfile.ZipFile(written := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, re.sub(rb"</f><v>0</v>", b"</f><v/>", source.read(name)))
    assert texts(".xlsx", written.getvalue())[-1].startswith("[Not read: the results of 1 formula, until")


def test_slides_give_their_groups_tables_charts_and_notes_by_number():
    def change(slide):
        slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "In a group"
        table = slide.shapes.add_table(1, 2, 0, 0, 9, 9).table
        table.cell(0, 0).text, table.cell(0, 1).text = "Team", "40"
        data = CategoryChartData()
        data.categories = ["May"]
        data.add_series("Sales", [12.5])
        slide.shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 9, 9, data)
        slide.notes_slide.notes_text_frame.text = "Go slowly"

    assert child.read(".pptx", documents.slides("Plan", "Prices", change=change), child.Screen(False)).pieces == [
        ("Plan", 1),
        ("Prices\n\nIn a group\n\nSpeaker's notes: Go slowly", 2),
        ("Team | 40", 2),
        ("[Chart]\nCategory | Sales\nMay | 12.5", 2),
    ]


@pytest.mark.parametrize("suffix", [".html", ".xls", ""])
def test_a_web_page_reads_as_it_looks_whatever_it_is_called(suffix):
    page = (
        "<html><title>Rates</title><script>track()</script><h1>Köln</h1><p>Net&nbsp;45 &amp; more</p>"
        "<table><tr><th>Plan<th>Price<tr><td>Team<br>plan<td>40</table>Ask Ana."
    )
    read = ["Rates", "Köln Net 45 & more", "Plan | Price Team plan | 40", "Ask Ana."]
    assert [" ".join(text.split()) for text in texts(suffix, page.encode())] == read


def mail(body="Grüße", attached=b"Plan,Price\nTeam,40"):
    message = EmailMessage()
    message["From"], message["Subject"] = "ana@example.com", "Köln"
    message.set_content(body, charset="latin-1", cte="base64")
    message.add_alternative("<p>Viele <b>Grüße</b></p>", subtype="html")
    message.add_attachment(attached, "text", "csv", filename="rates.csv")
    message.add_attachment(b"PK", "application", "zip", filename="all.zip")
    return message.as_bytes()


def test_a_mail_gives_its_headers_body_and_attachments_and_names_those_that_it_cannot():
    assert texts(".eml", mail()) == [
        "From: ana@example.com\nSubject: Köln",
        "Viele Grüße",
        "Attachment: rates.csv",
        "Plan | Price\nTeam | 40",
        "[Not read: the attachment all.zip]",
    ]


def test_code_keeps_its_indentation_and_a_log_loses_its_colours():
    code = "def f():\n" + "".join(f"    step({number})  # Do it. Now\n" for number in range(200))
    assert "\n".join(texts(".py", code.encode())) == code.rstrip()
    assert texts(".log", b"\x1b[1;31mERROR\x1b[0m disk full") == ["ERROR disk full"]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".json", lambda: b'{"password": "hunter2x9"}'),
        (".xlsx", lambda: documents.workbook(Logins=[["Site", "User", "Password"], ["CRM", "ana", "hunter2x9"]])),
        (".xlsx", lambda: documents.workbook(lambda b: b.worksheets()[0].write_comment(0, 0, SAID), A=[["a"]])),
        (".pptx", lambda: documents.slides(SAID)),
        (".html", lambda: f"<p>Hello</p><!-- {SAID} -->".encode()),
        (".eml", lambda: mail(body=SAID)),
        (".eml", lambda: mail(attached=b"Site,User,Password\nCRM,ana,hunter2x9")),
    ],
)
def test_every_format_is_screened_for_secrets(suffix, content):
    with pytest.raises(HoldsSecret, match="a password"):
        texts(suffix, content())
    assert "hunter2x9" not in "".join(texts(suffix, content(), masks=True))


def test_a_picture_is_turned_upright_made_smaller_and_loses_its_metadata(monkeypatch):
    monkeypatch.setattr(child, "PICTURE_SIDE", 100)
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera"
    made = Image.open(
        io.BytesIO(base64.b64decode(child.picture(documents.picture((400, 100), "jpeg", exif=exif))["data"]))
    )
    assert (made.size, dict(made.getexif())) == ((50, 200), {})
    monkeypatch.setattr(child, "MOST_PIXELS", 10**6)
    with pytest.raises(InvalidInput, match="more than 1 megapixels"):
        child.picture(documents.picture((1001, 1000)))


async def test_a_pdf_keeps_its_page_numbers_and_counts_pages_without_text():
    only_copy_protected = documents.pdf("One.", "", "Three.", user_password="", owner_password="owner")
    found = await extraction.extract("a.PDF", only_copy_protected)
    assert found.pieces == [("One.", 1), ("Three.", 3)]
    assert (found.pages, found.pages_without_text) == (3, 1)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.txt", lambda: b"x" * (formats.MOST_BYTES + 1), "larger than 20 MB"),
        ("a.zip", lambda: b"PK", "I can't read that type of file. Unpack it"),
        ("a.xlsx", lambda: documents.workbook(Orders=[["a", 1]])[:2000], "it is damaged"),
        ("a.xlsx", lambda: documents.workbook(Orders=[["a"], *[[]] * 2000, [None] * 3000 + [1]]), "5,000,000 cells"),
        ("a.pdf", lambda: documents.pdf("Hello", user_password="open sesame"), "it is encrypted"),
        ("a.pdf", lambda: documents.pdf("", ""), "probably a scan"),
        ("a.pdf", lambda: documents.pdf("Hello")[:300], "it is damaged"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "it is encrypted"),
        ("a.docx", lambda: b"plain text", "is not a real Word file"),
        ("a.txt", lambda: b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "it is not text"),
        ("a.md", lambda: b" \n", "it has no text"),
    ],
)
async def test_a_file_that_cannot_be_read_is_refused_with_the_reason(name, content, reason):
    with pytest.raises(InvalidInput, match=f"“{name}”: .*{reason}"):
        await extraction.extract(name, content())


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        (".txt", b"Filler words here. " * 46 + b"The wifi password is\nhunter2x9"),
        (".csv", b"Site,User,Password\nCRM,ana,hunter2x9\n"),
        (".csv", b"Network,Guest\nPassword,hunter2x9\n"),
        (".csv", b"Password,hunter2x9\nNetwork,Guest\n"),
        (".csv", b"Site,Note\nCRM,the password is hunter2x9\n"),
    ],
)
def test_a_secret_is_found_across_passages_and_under_a_heading(suffix, content):
    with pytest.raises(HoldsSecret, match="a password"):
        texts(suffix, content)
    masked = "\n".join(texts(suffix, content, masks=True))
    assert "hunter2x9" not in masked
    assert "[hidden]" in masked


def test_a_secret_that_is_in_the_file_but_not_in_its_text_refuses_it():  # K11
    def strike_out(document):
        namespace = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
        struck = f"<w:del {namespace}><w:r><w:delText>Winter2026!</w:delText></w:r></w:del>"
        document.paragraphs[0]._p.append(parse_xml(struck))

    def link(document):
        document.part.relate_to("https://ana:swordfish@crm.example", RELATIONSHIP_TYPE.HYPERLINK, is_external=True)

    writer = PdfWriter(clone_from=io.BytesIO(documents.pdf("Hello")))
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="the wifi pass is Winter2026!"))
    writer.write(commented := io.BytesIO())

    for suffix, content in (
        (".docx", documents.word("The password is ", change=strike_out)),
        (".docx", documents.word("Hello", change=link)),
        (".pdf", commented.getvalue()),
    ):
        with pytest.raises(HoldsSecret, match="comment, link or tracked change"):
            texts(suffix, content)
        assert texts(suffix, content, masks=True) in (["Hello"], ["The password is"])


def test_a_table_of_two_columns_is_not_taken_for_a_password():
    assert texts(".csv", b"Topic,Owner\nPassword policy,Ana\n") == ["Topic | Owner\nPassword policy | Ana"]


async def test_a_file_that_unpacks_beyond_the_memory_cap_is_refused(monkeypatch):
    monkeypatch.setattr(extraction, "MEMORY_BYTES", 150 * 2**20)
    source = zipfile.ZipFile(io.BytesIO(documents.word("Hello")))
    with zipfile.ZipFile(swollen := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name) + b" " * (160 * 2**20 if name == "word/document.xml" else 0))
    with pytest.raises(InvalidInput, match="more memory than I allow"):
        await extraction.extract("a.docx", swollen.getvalue())


async def test_reading_that_takes_too_long_is_ended(monkeypatch):
    started, start = [], asyncio.create_subprocess_exec

    async def watched(*arguments, **options):
        started.append(await start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(asyncio, "create_subprocess_exec", watched)
    monkeypatch.setattr(extraction, "SECONDS", 0)
    with pytest.raises(InvalidInput, match="took over 0 seconds"):
        await extraction.extract("a.txt", b"Hello " * 1_000_000)
    assert started[0].returncode < 0
