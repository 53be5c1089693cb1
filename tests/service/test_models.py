"""The service with a model that is slow, broken or replaced."""

import asyncio
import threading
import time

import pytest

from memory_service.embedding.engine import ModelError
from memory_service.embedding.loading import load_embedder
from memory_service.recall.passages import passages_in
from memory_service.service.lifecycle import open_service
from memory_service.service.runtime import indexer
from tests.support.databases import connected
from tests.support.services import no_model, running, until
from tests.support.texts import notes

pytestmark = pytest.mark.slow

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


def in_the_background():
    return threading.current_thread().name.startswith("background")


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
        assert (health["pending_embeddings"], health["status"]) == (1, "degraded")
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
        (hit,) = (await api.search("refund policy", include_noise=True, limit=40))["results"]
        assert (hit["content"], hit["copies"]) == (REFUNDS, 40)


async def test_a_change_of_model_is_noticed_and_vectors_never_mix(settings, embedder):
    def load(name):
        return load_embedder(name, settings.engine, settings.model_cache)

    async with running(settings, lambda: embedder) as api:
        await api.capture_all([*notes(5), {"content": REFUNDS, "source": "ci"}])
        await api.embedded()
    wider, same_size = load("google-bert/bert-base-uncased"), load("sentence-transformers/all-MiniLM-L12-v2")
    for model in (wider, same_size, embedder):
        go_on = threading.Event()
        slow = Watched(model, lambda _, go_on=go_on: in_the_background() and go_on.wait())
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


def log_of(lines):
    return "\n".join(f"step {number}: compiled module_{number} without warnings" for number in range(lines))


async def vectors_of(database_url, memory):
    async with connected(database_url) as connection:
        return await connection.fetchval("SELECT count(embedding) FROM passages WHERE memory = $1", memory["id"])


async def test_a_long_log_has_vectors_for_its_ends_until_it_is_promoted(api, database_url):
    log = await api.capture(f"{log_of(100)}\nThe build stopped because the disk has no room left.", kind="hook_event")
    await api.embedded()
    assert await vectors_of(database_url, log) == 2
    for query, part in (("out of storage space", "no room left"), ("module_57", "module_57")):
        assert part in (await api.search(query, include_noise=True))["results"][0]["passage"]
    await api.ok("PATCH", f"/v1/memories/{log['id']}", {"tier": "warm"})
    await api.embedded()
    assert await vectors_of(database_url, log) >= len(passages_in(log["content"])) > 5


async def test_the_newest_records_are_embedded_first_and_each_text_once(settings, embedder):
    years = range(1900, 2000)
    notes = [
        {"content": f"The harvest of {year}", "kind": "durable_memory", "occurred_at": f"{year}-01-01"}
        for year in years
    ]
    async with running(settings, no_model) as api:
        await api.capture_all([*notes, *[{"content": "Read a file", "kind": "hook_event"}] * 100])
    texts = []
    async with running(settings, lambda: Watched(embedder, texts.extend)) as api:
        await api.embedded()
        await api.capture_all([{"content": "The harvest of 1950", "kind": "execution_fact"}])
        await api.embedded()
    assert texts.index("The harvest of 1999") < texts.index("The harvest of 1900")
    assert (texts.count("The harvest of 1950"), texts.count("Read a file")) == (1, 1)


async def test_a_very_long_record_holds_up_no_other(settings, embedder, database_url):
    slow_on_the_log = Watched(embedder, lambda texts: time.sleep(0.2 * ("compiled" in texts[0])))
    async with running(settings, lambda: slow_on_the_log) as api:
        long, short = await api.capture_all(
            [{"content": text, "kind": "durable_memory"} for text in (log_of(10_000), "We deploy on Tuesdays.")]
        )
        await until(lambda: vectors_of(database_url, short))
        assert await vectors_of(database_url, long) == 0
