"""Files of every kind reach the model whole, or the person is told that they did not."""

import json
import re
from decimal import Decimal

import pytest

from bob.db.tables.tools import PausedRun
from bob.features.files import reading
from bob.features.files import service as files
from bob.workspace.audience import OPERATOR
from tests.support import documents
from tests.support.model_server import HttpError, ToolCall, in_turn

PART = "Read only part"
LIABILITY = "Clause 77. The supplier's liability is unlimited."
CLAUSES = [f"Clause {number}. " + "The parties agree to act in good faith. " * 18 for number in range(1, 81)]
CONTRACT = "\n\n".join([*CLAUSES[:76], LIABILITY, *CLAUSES[77:]]).encode()


def ledger(rows):
    amounts = [Decimal(number * 7919 % 200_000) / 100 for number in range(rows)]
    lines = (f'INV-{number},Client {number},"${amount:,.2f}"\n' for number, amount in enumerate(amounts))
    return f"Invoice,Client,Amount\n{''.join(lines)}".encode(), sum(amounts)


def attach(office, **contents):
    return [office.slack.attach(name.replace("_", "."), content) for name, content in contents.items()]


def result(office):
    return office.model.requests[-1].tool_results[-1]


async def test_any_kind_of_file_reaches_the_model_and_a_bad_one_gets_an_honest_word(office):  # R7
    attached = attach(
        office,
        plan_xlsx=documents.workbook(Plan=[["Month", "Goal"], ["May", "Alpha"]]),
        deck_pptx=documents.slides("Bravo"),
        app_log=b"ERROR Charlie",
        job_py=b"print('Delta')",
        data_json=b'{"name": "Echo"}',
        Untitled=b"Foxtrot",
        shot_png=documents.picture(),
        torn_png=documents.picture()[:50],
        torn_xlsx=b"PK\x03\x04",
    )
    attached.append(office.slack.attach("huge.jpg", b"x", size=21 * 2**20))
    office.model.answer = "Seen."
    reply = await office.dm(office.ana, "what are these?", files=attached)

    [request] = office.model.requests
    assert all(word in request.prompt for word in ("Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot"))
    assert [url.partition(";")[0] for url in request.pictures] == ["data:image/png"]
    assert office.replies(office.slack.dm(office.ana))[0].visible_text.splitlines() == [
        "I couldn't read “torn.png”: it is damaged, or is not a real picture file. Export it again.",
        "I couldn't read “torn.xlsx”: it is damaged, or is not a real Excel file. Export it again.",
        "I couldn't read “huge.jpg”: it is larger than 20 MB. Send a smaller copy.",
    ]
    assert PART in reply.visible_text


async def test_an_earlier_picture_can_be_opened_and_a_model_without_vision_gets_an_honest_word(office):  # R7
    shared = await office.say(office.raj, office.sales, "look", files=attach(office, image_png=documents.picture()))
    office.model.answer = in_turn(ToolCall("read_attachment", {"name": "image.png"}), "It is red.")
    await office.ask(office.ana, office.sales, "what colour is that?", shared)
    assert [len(request.pictures) for request in office.model.requests] == [0, 1]

    office.model.answer = lambda request: HttpError(400, "No image input.") if request.pictures else "No idea."
    reply = await office.dm(office.ana, "what colour is this?", files=attach(office, a_png=documents.picture()))
    assert re.search(r"No idea\.\s.*picture", reply.visible_text, re.DOTALL)


async def test_a_review_gets_the_whole_contract_attached_or_saved_and_however_small_the_context(office):  # R8
    office.model.answer = "Fine."
    reply = await office.dm(office.ana, "anything scary in this?", files=attach(office, contract_txt=CONTRACT))
    assert LIABILITY in office.last_prompt and PART not in reply.visible_text

    def condensing(*calls):
        answer = in_turn(*calls, "Done.")
        return lambda r: (LIABILITY if LIABILITY in r.prompt else "Nothing.") if "## Part" in r.prompt else answer(r)

    await office.restart(model_context_tokens=16_000)
    office.model.answer = condensing()
    reply = await office.dm(office.raj, "anything scary in this?", files=attach(office, contract_txt=CONTRACT))
    assert LIABILITY in office.last_prompt and "Clause 40." not in office.last_prompt
    assert "ondensed" in reply.visible_text and PART not in reply.visible_text

    await files.add(office.services.db, OPERATOR, "workspace", "contract.txt", CONTRACT)
    office.model.answer = condensing(ToolCall("read_file", {"name": "contract", "whole": True}))
    reply = await office.dm(office.mei, "anything scary in the contract?")
    assert LIABILITY in result(office) and PART not in reply.visible_text


async def test_a_short_saved_file_goes_in_whole(office):
    content = documents.pdf("The fee is 24,000 euros.", "The notice period is six weeks.", "The venue is Hamburg.")
    saved = await files.add(office.services.db, OPERATOR, "workspace", "terms.pdf", content)
    office.model.answer = f"Six weeks [^f{saved.item.id}p2]."
    reply = await office.dm(office.ana, "what is the notice period?")
    assert "Cited 1 source" in reply.visible_text and PART not in reply.visible_text
    assert office.last_prompt.count("six weeks") == 1 and "Hamburg" in office.last_prompt


async def test_a_saved_file_is_paged_to_its_end_and_until_then_the_receipt_says_part(office):
    saved = await files.add(office.services.db, OPERATOR, "workspace", "contract.txt", CONTRACT)
    office.model.answer = f"It is unlimited [^f{saved.item.id}]."
    assert PART in (await office.dm(office.ana, "what is the supplier's liability?")).visible_text
    assert "These are only parts" in office.last_prompt

    office.model.answer = in_turn(ToolCall("read_file", {"name": "contract.txt"}), "Fine.")
    assert PART in (await office.dm(office.raj, "read the contract")).visible_text

    def page_on(request):
        more = re.search(r"from skip=(\d+)", request.tool_results[-1] if request.tool_results else "from skip=0")
        return ToolCall("read_file", {"name": "contract.txt", "skip": int(more[1])}) if more else "Done."

    office.model.answer = page_on
    assert PART not in (await office.dm(office.mei, "read the contract")).visible_text
    read = re.findall(r"Clause (\d+)\.", "".join(office.model.requests[-1].tool_results))
    assert read == [str(number) for number in range(1, 81)]


@pytest.mark.both_databases
async def test_a_long_table_gives_any_row_and_an_exact_total_attached_or_saved(office, monkeypatch):  # R8
    content, total = ledger(4000)
    office.model.answer = "Some."
    reply = await office.dm(office.ana, "how much is INV-3871?", files=attach(office, ledger_csv=content))
    assert "INV-3871 | Client 3871 | $" in office.last_prompt and '"rows": 4000' in office.last_prompt
    assert "only_part" in office.last_prompt and PART in reply.visible_text

    async def query(person, sql):
        office.model.answer = in_turn(ToolCall("query_table", {"name": "ledger.csv", "sql": sql}), "Done.")
        return (await office.dm(person, "what is the total?")).visible_text

    assert PART not in await query(office.ana, "SELECT sum(Amount) FROM t1")
    assert json.loads(result(office).splitlines()[1], parse_float=Decimal) == [total]

    await files.add(office.services.db, OPERATOR, "workspace", "ledger.csv", content)
    assert PART in await query(office.raj, "SELECT Amount FROM t1")
    assert '"rows_in_all": 4000' in result(office) and "the first 1,000 rows" in result(office)

    monkeypatch.setattr(reading, "QUERY_SECONDS", 0.1)
    await query(office.raj, "SELECT count(*) FROM t1 a, t1 b, t1 c")
    assert "ran for over 0.1 seconds" in result(office)


async def test_what_a_failed_query_told_of_a_file_goes_with_the_file(office):
    await files.add(office.services.db, OPERATOR, "workspace", "a.csv", b"Client,Quokka\nAcme,4\n")
    office.model.answer = in_turn(ToolCall("query_table", {"name": "a.csv", "sql": "SELECT x FROM t1"}), "Quokka?")
    await office.dm(office.raj, "what is the total?")
    assert "Quokka" in result(office) and "Quokka" not in office.model.requests[0].text

    await office.click(office.raj, await office.command(office.raj, None, "files"), "Delete")
    assert await office.places_holding("quokka") == []


@pytest.mark.parametrize("has_model", [False, True])
async def test_without_a_model_or_while_it_is_down_a_question_gets_its_row(empty_office, has_model):  # R11
    office, (content, _) = empty_office, ledger(300)
    office.model.answer = HttpError(401)
    await office.start(**({} if has_model else {"openai_base_url": None}))

    async def rows(person, question, **fields):
        quoted = (await office.dm(person, question, **fields)).visible_text
        assert "Invoice | Client | Amount\n" in quoted
        return re.findall(r"(INV-\d+) \|", quoted)

    assert await rows(office.ana, "how much is INV-12?", files=attach(office, ledger_csv=content)) == ["INV-12"]
    assert await rows(office.ana, "and what does Client 271 owe?") == ["INV-271"]
    await files.add(office.services.db, OPERATOR, "workspace", "ledger.csv", content)
    assert await rows(office.raj, "what is the amount for client 27?") == ["INV-27"]


async def test_a_job_that_waits_for_approval_stores_no_more_of_a_file_than_the_model_saw(office):
    post = ToolCall("post_message", {"channel": "#general", "text": "Hello"})
    office.model.answer = in_turn(post, "Done.")
    await office.dm(office.ana, "post hello", files=attach(office, ledger_csv=ledger(4000)[0]))
    [paused] = await office.rows(PausedRun)
    assert "INV-1 " in paused.saved and "INV-3999" not in paused.saved
