import random
import time

import pytest

from memory_service.store import reads
from tests.support.texts import filler, notes


async def test_a_record_is_found_by_meaning_as_soon_as_its_receipt_is_sent(api):
    await api.note("The office plants are watered on Fridays.")
    await api.note("Customers get their money back within two weeks.")
    assert (await api.found("refund policy"))[0] == "Customers get their money back within two weeks."


async def test_the_last_sentence_of_a_long_record_is_found_in_other_words(api):
    ending = "Customers get their money back within two weeks."
    long = await api.note(f"{filler(3000)} {ending}")
    await api.capture_all(notes(20))
    await api.embedded()
    hits = (await api.search("how quickly is a buyer refunded?"))["results"]
    assert [hit["id"] for hit in hits].count(long["id"]) == 1
    assert hits[0]["id"] == long["id"]
    assert ending in hits[0]["passage"]
    assert (len(hits[0]["content"]), hits[0]["content_truncated"]) == (4000, True)
    assert (await api.ok("GET", f"/v1/memories/{long['id']}"))["content"].endswith(ending)


async def test_words_are_found_across_scripts_accents_paths_and_codes(api):
    wanted = {
        "备份": "数据库备份每晚运行",
        "migracao": "A migração do esquema corre à noite.",
        "db_pool.py": "Connections are set up in src/db_pool.py",
        "ERR_CONN_42": "The gateway answered ERR_CONN_42",
    }
    others = [f"The gateway answered ERR_CONN_{n}" for n in (41, 24, 420)]
    others += ["数据库连接很慢", "O esquema tem dez tabelas.", "Connections are set up in src/db_poll.py"]
    for text in (*wanted.values(), *others):
        await api.note(text)
    assert {query: (await api.found(query))[0] for query in wanted} == wanted


async def test_query_text_is_never_syntax(api):
    wanted = {
        '27" monitor': 'Each desk has a 27" monitor.',
        "a & !b": "The rule fires when a & !b holds.",
        "100%": "The disk was 100% full.",
        "'); DROP TABLE memories; --": "Never DROP TABLE memories by hand.",
    }
    for text in wanted.values():
        await api.note(text)
    assert {query: (await api.found(query))[0] for query in wanted} == wanted
    for query in ("???", "", " ", "\\", "%", "*:*", "\U0001f600"):
        assert (await api.search(query))["warnings"] == []


async def test_a_rare_code_is_found_in_a_long_log_and_by_one(api):
    chance = random.Random(1)
    lines = [f"INFO worker {chance.randrange(10**6)} took job j{chance.randrange(10**6)}" for _ in range(830)]
    log = "\n".join([*lines[:600], "ERROR E_QUOTA_7731", *lines[600:]])
    await api.capture_all([*notes(30), {"content": "A worker logs INFO when it takes a job.", "source": "ci"}])
    explanation = await api.note("E_QUOTA_7731 means that the tenant has used up its storage.")
    await api.embedded()
    assert (await api.found(log))[0] == explanation["content"]
    await api.ok("DELETE", f"/v1/memories/{explanation['id']}")
    stored = await api.note(log)
    [best, *_] = (await api.search("which worker job failed with E_QUOTA_7731?"))["results"]
    assert best["id"] == stored["id"]
    assert "E_QUOTA_7731" in best["passage"]


async def test_a_query_about_nothing_in_the_store_finds_nothing(api):
    assert await api.found("anything at all") == []
    await api.note("We use advisory locks for the billing queue.")
    await api.note("Staging is rebuilt every night.")
    assert await api.found("how do I bake sourdough bread?") == []
    assert await api.found("billing", project="unheard-of") == []


async def test_equal_matches_come_by_tier_and_then_newest_first(api):
    placed = [("cold", 9), ("durable", 1), ("warm", 5), ("durable", 2), ("warm", 3)]
    for session in (None, "s"):
        for tier, day in placed:
            fields = {"tier": tier, "occurred_at": f"2026-05-0{day}", "session_id": session, "project": session}
            # Copies would be one hit. The model and the tokeniser see no difference in the number of spaces.
            await api.capture(
                f"The cache{' ' * day}holds 512{' ' * (10 - day)}entries.", kind="execution_fact", **fields
            )
        hits = (await api.search("cache entries", project=session or "default"))["results"]
        order = [(hit["tier"], int(hit["occurred_at"][9])) for hit in hits]
        assert order == [("durable", 2), ("durable", 1), ("warm", 5), ("warm", 3), ("cold", 9)]


async def test_every_filter_narrows_and_is_normalised_like_its_field(api):
    fields = {"project": "C++ Tools", "track": "Q3 Plan", "branch": "Fix/Locks", "agent_id": "The Planner"}
    fields |= {"principal": "Ops", "session_id": "S1", "tags": ["DB", "Hot Path"], "tier": "warm", "source": "ci"}
    await api.capture("billing one", occurred_at="2026-05-02", **fields)
    await api.note("billing two", occurred_at="2026-05-01", tags=["db"])
    await api.note("billing three", occurred_at="2026-05-03", branch="fix/locks", project="c")
    for narrowing in (
        {"project": " c++  TOOLS"},
        {"track": "q3-plan"},
        {"branch": "refs/heads/Fix/Locks"},
        {"agent_id": "THE planner"},
        {"principal": "Ops "},
        {"session_id": "S1"},
        {"tags": "db, hot path"},
        {"tags": ["BRANCH: Fix/Locks"]},
        {"tiers": ["WARM"]},
        {"kinds": ["execution fact"]},
        {"since": "2026-05-02", "until": "2026-05-03"},
    ):
        assert await api.found("billing", **narrowing) == await api.listed(**narrowing) == ["billing one"], narrowing


async def test_a_misspelt_filter_is_refused(api):
    for response in (
        await api.post("/v1/search", json={"query": "x", "projcet": "shop"}),
        await api.post("/v1/search?projcet=shop", json={"query": "x"}),
        await api.get("/v1/recent?projcet=shop"),
        await api.post("/v1/context", json={"projcet": "shop"}),
    ):
        assert response.status_code == 422
        assert "projcet" in response.json()["detail"]
    assert "`project`" in response.json()["detail"]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Sao_Paulo"])
async def test_times_are_instants_in_any_time_zone(api, monkeypatch, request, zone):
    request.addfinalizer(lambda: (monkeypatch.undo(), time.tzset()))
    monkeypatch.setenv("TZ", zone)
    time.tzset()
    event = await api.note("The deploy ended.", occurred_at="2026-03-09T22:30:00-03:00")
    assert event["occurred_at"] == "2026-03-10T01:30:00Z"
    assert await api.found("deploy", since="2026-03-10T01:00:00Z") == [event["content"]]
    assert await api.listed(since="2026-03-10 01:30") == [event["content"]]
    assert await api.listed(until="2026-03-10 01:30") == []


async def test_recent_pages_through_equal_times_and_hidden_records_once(api):
    items = [{"content": f"r{n}", "source": ("ci", "hook")[n % 2], "project": f"p{n % 3}"} for n in range(45)]
    await api.capture_all([item | {"occurred_at": f"2026-05-0{1 + n // 20}"} for n, item in enumerate(items)])
    seen, params = [], {"limit": 7, "include_noise": True}
    while page := await api.ok("GET", "/v1/recent", **params):
        seen += [memory["content"] for memory in page["results"]]
        if page["next_cursor"] is None:
            break
        params["cursor"] = page["next_cursor"]
    assert seen == [f"r{n}" for n in reversed(range(45))]
    assert (await api.get("/v1/recent?cursor=nonsense")).status_code == 422


async def test_a_record_that_is_deleted_in_mid_search_is_simply_not_found(api, monkeypatch):
    note, surroundings = await api.note("We use advisory locks for the billing queue."), reads.surroundings

    async def delete_first(*arguments):
        await api.ok("DELETE", f"/v1/memories/{note['id']}")
        return await surroundings(*arguments)

    monkeypatch.setattr(reads, "surroundings", delete_first)
    assert await api.found("billing queue") == []


@pytest.mark.slow
async def test_a_search_returns_as_many_as_asked_for(api):
    await api.capture_all([{"content": f"Build {n} passed.", "source": "ci"} for n in range(230)])
    await api.embedded()
    assert len(set(await api.found("build passed", limit=200))) == 200
