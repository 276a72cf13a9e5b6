import asyncio
import json

import pytest
from typer.testing import CliRunner

from bob.cli import app
from bob.errors import ModelUnavailable
from bob.learning import local
from bob.learning.evaluation import Sample, samples, score
from bob.learning.findings import Finding, Harvest, Reason
from tests.support.model_server import HttpError, ModelServer, extraction, in_turn


@pytest.fixture
def bob_eval(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    async def run(*arguments, url=""):
        environment = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "", "BOB_MODEL": "tiny", "BOB_MODEL_API": ""}
        return await asyncio.to_thread(CliRunner().invoke, app, ["eval", *arguments], env=environment)

    return run


def test_a_third_of_the_conversations_is_held_out():
    held_out, tuning = ({sample.id for sample in samples(part)} for part in ("held-out", "tuning"))
    assert len(held_out | tuning) == len(samples()) >= 120
    assert len(held_out) == len(samples()) // 3
    assert not held_out & tuning


async def test_junk_repeats_and_misses_are_counted():
    sample = Sample(id="one", turns=["Ana: hi"], keep=[["net 45"], ["payroll", "Ana/Raj"]], skip=["lunch"])

    async def learn(turns, criteria):
        notes = [
            ("We bill NET 45", None),
            ("Terms are net 45", Reason.GOES_FURTHER),
            ("Raj does payroll at lunch", None),
            ("Raj owns payroll", Reason.UNSUPPORTED),
        ]
        return Harvest(tuple(Finding(text, turns[0], reason) for text, reason in notes))

    result = await score(learn, [sample])
    assert (result.precision, result.recall) == (pytest.approx(1 / 3), 0.5)
    assert (len(result.junk), result.active_junk) == (2, 1)


async def test_the_local_learner_meets_its_targets_on_the_held_out_third():
    result = await score(local.learn, samples("held-out"))
    assert result.precision >= 0.90
    assert result.recall >= 0.70


async def test_without_a_model_the_command_scores_the_local_learner(bob_eval):
    result = await bob_eval("--part", "tuning", "--limit", "10")
    figures = dict(line.rsplit(maxsplit=1) for line in result.stdout.splitlines())
    assert (figures["Learner"], figures["Conversations"], figures["Active notes"]) == ("local", "10", "0")


async def test_the_command_scores_the_configured_model_and_counts_unreadable_answers(bob_eval):
    async with ModelServer() as server:
        server.extract = in_turn("?", "?", extraction())
        figures = json.loads((await bob_eval("--limit", "6", "--json", url=server.url)).stdout)
    assert (figures["learner"], figures["unreadable_answers"], figures["recall"]) == ("tiny", 1, 0)
    assert figures["input_tokens"] == sum(len(request.text.split()) for request in server.requests)


async def test_a_model_that_fails_gives_its_reason_and_no_score(bob_eval):
    async with ModelServer() as server:
        server.extract = HttpError(401)
        result = await bob_eval(url=server.url)
    assert isinstance(result.exception, ModelUnavailable)
    assert result.stdout == ""
