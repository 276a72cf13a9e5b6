import asyncio
import json

import pytest
from typer.testing import CliRunner

from bob.cli import app
from bob.errors import InvalidInput
from tests.support.process import spawn


@pytest.fixture
def database():
    """The command reads the data folder from the environment."""


async def test_queries_on_standard_input_are_answered_a_line_at_a_time(stocked):
    await stocked.add("Friday works.", kind="message", scope="channel:C042", ref="m9", author_name="Raj Patel")
    arguments = ["search", "--scope", "channel:C042", "--scope", "workspace", "--limit", "2", "--json", "-"]
    process = await spawn(*arguments)
    answers = []
    for line in (b"which day suits Raj?\n", b"\n", b"capital of Mongolia \xff\n"):
        process.stdin.write(line)
        answers.append(json.loads(await asyncio.wait_for(process.stdout.readline(), 60)))
    process.stdin.close()
    assert await process.wait() == 0
    assert answers[0]["query"] == "which day suits Raj?"
    assert (answers[0]["hits"][0]["ref"], answers[0]["hits"][0]["text"]) == ("m9", "Friday works.")
    assert [len(answer["hits"]) for answer in answers] == [2, 0, 2]


async def test_plain_output_is_one_harmless_line_a_hit(library):
    await library.add("We bill\nnet 45.\x1b[2J", author_name="Ana")
    result = await asyncio.to_thread(CliRunner().invoke, app, ["search", "billing"], color=True)
    assert result.stdout.endswith("Ana: We bill net 45. [2J\n")


@pytest.mark.parametrize("option", ["--kind", "--scope", "--timezone"])
def test_a_wrong_option_says_what_to_use(option):
    error = CliRunner().invoke(app, ["search", option, "wrong", "billing"]).exception
    assert isinstance(error, InvalidInput)
    assert "Use " in str(error)
