import asyncio
from types import SimpleNamespace

import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from sqlmodel import select

from bob import clock
from bob.db.tables.memory import Passage
from bob.errors import ConfigError
from bob.recall import embedder

TOPICS = [("dog", "puppy"), ("salar", "wage"), ("bill",), ("deploy",), ("pull",)]


@pytest.fixture
async def endpoint():
    """An embeddings API that knows a few topics, and like many models gives unrelated texts a high cosine."""
    state = SimpleNamespace(size=384, status=200, longest=10_000, keys=set(), open=asyncio.Event())
    state.open.set()

    def vector(text):
        topics = [float(any(word in text.lower() for word in words)) for words in TOPICS]
        noise = np.eye(state.size - 6)[len(text) % (state.size - 6)] * (not any(topics))
        return [2.0, *topics, *noise.tolist()]

    async def embeddings(request):
        texts = (await request.json())["input"]
        state.keys.add(request.headers["Authorization"])
        await state.open.wait()
        if status := (400 if max(map(len, texts)) > state.longest else state.status != 200 and state.status):
            return web.json_response({"error": {"message": f"Cannot embed {texts}"}}, status=status)
        # Like Gemini's, it leaves out an index of 0.  # X3
        rows = [{"embedding": vector(text)} | ({"index": n} if n else {}) for n, text in enumerate(texts)]
        return web.json_response({"data": rows[::-1]})

    app = web.Application()
    app.router.add_post("/v1/embeddings", embeddings)
    async with TestServer(app) as server:
        state.config = {"embedding_model": "topics", "embedding_base_url": str(server.make_url("/v1"))}
        yield state
        state.open.set()


async def models_stored(db):
    async with db.read() as session:
        return set(await session.exec(select(Passage.model)))


@pytest.mark.parametrize("size", [384, 64])
async def test_another_model_embeds_again_in_the_background_while_keywords_work(stocked, endpoint, size, monkeypatch):
    monkeypatch.setattr("bob.recall.indexer.MODEL_WAIT_SECONDS", 0)
    await stocked.search.settle()
    endpoint.size = size
    endpoint.open.clear()
    await stocked.restart(**endpoint.config)
    await stocked.search.start()
    assert await stocked.find("when are salaries paid?") == ["Salaries are paid on the 25th."]
    assert await stocked.find("wages") == []
    assert "keywords" in stocked.search.health
    assert await models_stored(stocked.db) == {"english"}

    monkeypatch.undo()
    endpoint.open.set()
    await stocked.search.settle()
    assert await models_stored(stocked.db) == {"topics"}
    assert await stocked.find("wages") == ["Salaries are paid on the 25th."]
    assert await stocked.find("What is the capital of Mongolia?") == []


async def test_a_failed_download_is_logged_once_and_tried_again(stocked, monkeypatch, caplog):
    def offline(name):
        raise ConnectionError

    with monkeypatch.context() as patch:
        patch.setattr(embedder, "local", offline)
        await stocked.restart()
        for _ in range(2):
            await stocked.search.settle()
            clock.advance(embedder.RETRY_AFTER)
        assert await stocked.find("how do we bill?") == ["We bill net 45."]
        assert await stocked.search.embed(["puppy"]) is None
        await stocked.search.settle()
    [line] = [record.getMessage() for record in caplog.records if record.name == embedder.__name__]
    assert "keywords only" in line
    assert "keywords only" in stocked.search.health

    clock.advance(embedder.RETRY_AFTER)
    await stocked.search.settle()
    assert await stocked.find("puppy") == ["Dogs are welcome in the office."]
    assert stocked.search.health == "Search is working, by keywords and meaning."


async def test_forgetting_says_when_it_could_go_only_by_words(office, monkeypatch):
    await office.dm(office.ana, "remember that dogs are welcome")
    monkeypatch.setattr(embedder, "local", lambda _: 1 / 0)
    await office.restart()
    await office.command(office.ana, None, "forget dogs")
    preview = office.whisper(office.ana).visible_text
    assert "dogs are welcome" in preview and "only what has the words" in preview and "closest" not in preview


async def test_an_endpoint_that_fails_leaves_keywords_and_logs_no_text(stocked, endpoint, caplog, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-chat-key")
    await stocked.restart(**endpoint.config)
    await stocked.search.settle()
    endpoint.status = 401
    assert await stocked.find("when are salaries paid?") == ["Salaries are paid on the 25th."]
    assert "BOB_EMBEDDING_BASE_URL" in caplog.text
    assert "salaries" not in caplog.text
    assert endpoint.keys == {"Bearer none"}


async def test_an_endpoint_that_hangs_leaves_keywords(stocked, endpoint, monkeypatch):
    await stocked.restart(**endpoint.config)
    await stocked.search.settle()
    monkeypatch.setattr("bob.recall.search.MODEL_WAIT_SECONDS", 0.05)
    endpoint.open.clear()
    answers = await asyncio.gather(*(stocked.find("when are salaries paid?") for _ in range(40)))
    assert answers == [["Salaries are paid on the 25th."]] * 40


async def test_a_text_too_long_for_the_endpoint_holds_nothing_up(stocked, endpoint):
    endpoint.longest = 500
    await stocked.add("A long story. " * 200)
    await stocked.restart(**endpoint.config)
    await stocked.search.settle()
    assert await models_stored(stocked.db) == {"topics"}


async def test_a_misspelt_model_is_refused_before_any_text_leaves(library):
    with pytest.raises(ConfigError, match="english or multilingual"):
        await library.restart(embedding_model="englsh")


async def test_vectors_have_length_one(library):
    vectors = await library.search.embed(["We bill net 45.", ""])
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 1], abs=1e-5)


@pytest.mark.opt_in
async def test_the_multilingual_model_finds_a_note_in_another_language(stocked):
    """Downloads 480 MB."""
    await stocked.restart(embedding_model="multilingual")
    await stocked.search.settle()
    for text in ("Darf ich meinen Hund ins Büro mitbringen?", "可以带狗来办公室吗？"):
        assert (await stocked.find(text))[0] == "Dogs are welcome in the office."
