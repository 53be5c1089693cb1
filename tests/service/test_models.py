"""The service with a model that is slow, broken or replaced."""

import asyncio
import threading

import pytest

from memory_service.embedding.engine import ModelError
from memory_service.embedding.loading import load_embedder
from memory_service.service import indexer
from memory_service.service.lifecycle import open_service
from tests.support.databases import connected
from tests.support.services import running, until
from tests.support.texts import notes

REFUNDS = "Customers get their money back within two weeks."


class Watched:
    """A real embedder that calls `before` with the texts of each piece of work."""

    def __init__(self, embedder, before):
        self._embedder, self._before = embedder, before

    def __getattr__(self, name):
        return getattr(self._embedder, name)

    def embed_query(self, text):
        self._before([text])
        return self._embedder.embed_query(text)

    def embed_passages(self, texts):
        self._before(texts)
        return self._embedder.embed_passages(texts)


def refuse(*_):
    raise ModelError("The model is broken.")


@pytest.mark.parametrize("when", ["loading", "working"])
async def test_without_a_model_nothing_is_lost_and_vectors_follow(settings, embedder, caplog, monkeypatch, when):
    monkeypatch.setattr(indexer, "LEASE", indexer.LEASE / 20)
    async with running(settings, refuse if when == "loading" else lambda: Watched(embedder, refuse)) as api:
        await api.note(REFUNDS)
        reply = await api.search("money back")
        assert [hit["content"] for hit in reply["results"]] == [REFUNDS]
        assert [warning["code"] for warning in reply["warnings"]] == ["model_unavailable"]
        assert await api.found("refund policy") == []
        health = await api.ok("GET", "/health")
        assert (health["pending_embeddings"], health["status"]) == (1, "degraded" if when == "loading" else "ok")
        assert any(record.levelname == "ERROR" and "model" in record.message for record in caplog.records)
    async with running(settings, lambda: embedder) as api:
        await api.embedded()
        assert await api.found("refund policy") == [REFUNDS]


async def test_the_service_is_open_while_the_model_loads(settings, embedder):
    may_load = threading.Event()
    async with open_service(settings, lambda: may_load.wait() and embedder) as service:
        assert service.inference.state == "loading"
        assert await service.inference.embed_query("anything") is None
        may_load.set()
        await until(lambda: service.inference.state == "ready")


async def test_a_record_that_the_model_fails_on_holds_up_no_other(settings, embedder):
    picky = Watched(embedder, lambda texts: any("poison" in text for text in texts) and refuse())
    async with running(settings, lambda: picky) as api:
        await api.capture_all([{"content": "poison", "source": "ci"}, {"content": REFUNDS, "source": "ci"}])
        assert await until(lambda: api.found("refund policy")) == [REFUNDS]


async def test_callers_do_not_wait_for_background_embedding_and_noise_comes_last(settings, embedder):
    stuck, go_on, order = threading.Event(), threading.Event(), []

    def hold_the_background(texts):
        if threading.current_thread().name.startswith("background"):
            order.extend(texts)
            stuck.set()
            go_on.wait()

    async with running(settings, lambda: Watched(embedder, hold_the_background)) as api:
        try:
            await api.capture_all(notes(1))
            await until(stuck.is_set)
            await api.capture_all([{"content": "a prompt", "source": "prompt"}, *notes(200, words=90)])
            await api.note(REFUNDS)
            assert (await api.ok("GET", "/health"))["pending_embeddings"] == 202
            assert (await api.set_fact("k", 1))["version"] == (await api.ok("GET", "/v1/facts/lookup", key="k"))[
                "value"
            ]
            assert (await api.found("refund policy"))[0] == REFUNDS
        finally:
            go_on.set()
        await api.embedded()
    assert order[-1] == "a prompt"


async def test_two_services_share_the_backlog_without_doing_it_twice(settings, embedder):
    embedded = []
    counting = Watched(embedder, embedded.extend)
    async with running(settings, lambda: counting) as one, running(settings, lambda: counting) as other:
        await asyncio.gather(one.capture_all(notes(300)[:150]), other.capture_all(notes(300)[150:]))
        await one.embedded()
    assert len(embedded) == len(set(embedded)) >= 300


async def test_a_vector_of_a_facts_earlier_note_is_dropped(settings, embedder):
    stuck, go_on = threading.Event(), threading.Event()

    def hold_the_background(texts):
        if threading.current_thread().name.startswith("background"):
            stuck.set()
            go_on.wait()

    async with running(settings, refuse) as api:
        await api.set_fact("k", 1, note="The office plants are watered on Fridays.")
    async with running(settings, lambda: Watched(embedder, hold_the_background)) as api:
        try:
            await until(stuck.is_set)
            await api.set_fact("k", 1, note=REFUNDS)
            await api.capture_all([{"content": "queued behind it", "source": "prompt"}])
        finally:
            go_on.set()
        await api.embedded()
        assert len(await api.found("refund policy")) == 1


async def test_a_repeated_prompt_is_embedded_once_and_found_each_time(settings, embedder):
    embedded = []
    async with running(settings, lambda: Watched(embedder, embedded.extend)) as api:
        await api.capture_all([{"content": text, "source": "prompt"} for text in (REFUNDS, "run tests") * 40])
        await api.embedded()
        assert sorted(embedded) == [REFUNDS, "run tests"]
        assert await api.found("refund policy", include_noise=True, limit=40) == [REFUNDS] * 40


async def test_a_change_of_model_is_noticed_and_vectors_never_mix(settings, embedder):
    def load(name):
        return load_embedder(name, settings.engine, settings.model_cache)

    async with running(settings, lambda: embedder) as api:
        await api.capture_all([*notes(5), {"content": REFUNDS, "source": "ci"}])
        await api.embedded()
    wider, same_size = load("google-bert/bert-base-uncased"), load("sentence-transformers/all-MiniLM-L12-v2")
    for model in (wider, same_size, embedder):
        go_on = threading.Event()
        slow = Watched(model, lambda texts, go_on=go_on: texts == ["money back"] or go_on.wait())
        async with running(settings, lambda slow=slow: slow) as api:
            try:
                assert (await api.ok("GET", "/health"))["pending_embeddings"] == 6
                [hit] = (await api.search("money back", explain=True))["results"]
                assert (hit["content"], hit["explain"]["cosine"]) == (REFUNDS, None)
            finally:
                go_on.set()
            await api.embedded()
            assert (await api.found("refund policy"))[0] == REFUNDS
        async with connected(settings.database_url) as connection:
            kinds = await connection.fetch("SELECT DISTINCT model, vector_dims(embedding) FROM passages")
        assert [dimensions for _, dimensions in kinds] == [model.dimensions]
