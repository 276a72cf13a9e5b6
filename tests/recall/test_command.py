import asyncio
import json
from unittest.mock import Mock

import pytest
from pydantic import SecretStr
from typer.testing import CliRunner

from bob.cli import app, memory
from bob.errors import InvalidInput
from bob.recall import search_socket
from tests.console.client import teach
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


async def test_a_running_bob_answers_in_its_place_unless_he_is_another_one(office, monkeypatch):
    await teach(office, office.ana, "We bill net 45.")
    await teach(office, office.ana, "I bill on Fridays.", office.ana)
    monkeypatch.setattr("bob.config.load_config", lambda: office.config)
    load_index = Mock(wraps=memory._load_index)
    monkeypatch.setattr(memory, "_load_index", load_index)

    async def search():
        result = await asyncio.to_thread(CliRunner().invoke, app, ["search", "--json", "billing"])
        return json.loads(result.stdout)["hits"]

    hits = await search()
    assert ([hit["text"] for hit in hits], load_index.call_count) == (["We bill net 45."], 0)
    assert (office.config.data_dir / search_socket.NAME).stat().st_mode & 0o777 == 0o600
    asked = search_socket.Asked(text="billing", scopes=["workspace"], kinds=["note"], timezone="UTC", limit=1)
    for other in ({"database_url": SecretStr("postgresql:///other")}, {"embedding_model": "multilingual"}):
        assert await asyncio.to_thread(search_socket.ask, office.config.model_copy(update=other), asked) is None
    await office.stop()
    assert (await search(), load_index.call_count) == (hits, 1)
