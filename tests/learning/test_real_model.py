"""Opt-in: a real model behind a real server drives extraction. docs/evaluation.md says how to start one."""

import os

import pytest

from bob.config import Config
from bob.learning.evaluation import samples
from bob.learning.extraction import extract
from bob.learning.findings import Criteria, Verdict
from bob.llm import ChatModel, UnreadableOutput

URL = os.environ.get("BOB_TEST_MODEL_URL")
# Not collected without a server, so that a run which allows no skips can leave it out.
__test__ = bool(URL)


def connect(api):
    name = os.environ.get("BOB_TEST_MODEL", "SmolLM2-135M-Instruct")
    config = Config(
        _env_file=None, openai_base_url=URL, openai_api_key=None, model=name, model_api=api, model_timeout_seconds=600
    )
    return ChatModel(config)


@pytest.mark.parametrize("api", ["chat", "responses"])
async def test_a_real_server_streams_a_reply(api):
    model, pieces = connect(api), []

    async def on_text(piece):
        pieces.append(piece)

    completion = await model.reply("Answer in one sentence.", "What is the capital of France?", on_text)
    await model.close()
    assert len(pieces) > 1
    assert "".join(pieces) == completion.text
    assert min(completion.tokens.input, completion.tokens.output) > 0


async def test_no_nonsense_of_a_real_model_becomes_an_active_note():
    model, findings = connect("chat"), []
    for sample in samples("tuning")[:20]:
        try:
            # With no threshold, only the checks stand between the model and the memory.
            harvest = await extract(model, sample.as_turns(), [], Criteria(shared=True, threshold=0))
        except UnreadableOutput:
            continue
        print(sample.id, harvest.tokens, harvest.opted_out, [(f.text, f.reason) for f in harvest.findings])
        findings += [(sample, finding) for finding in harvest.findings]
    await model.close()
    assert findings, "The model returned no notes, so nothing was checked."
    assert [f.text for sample, f in findings if f.verdict is Verdict.SUPPORTED and not sample.facts_in(f.text)] == []
