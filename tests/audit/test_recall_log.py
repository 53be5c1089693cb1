import asyncio
from dataclasses import replace

from memory_service.service.runtime import recall_log
from tests.support.databases import connected, everything_stored
from tests.support.keys import grant, holders
from tests.support.services import running, until

NOTE = "The billing queue uses advisory locks."


async def logged(api, **period):
    return (await api.ok("GET", "/v1/stats", **period))["recalls"]["samples"]


async def queries(api, **period):
    return [one["query"] for one in (await api.ok("GET", "/v1/audit/replay", **period))["results"]]


async def test_recalls_are_written_without_anyone_asking(api, database_url):
    await api.search("billing locks")
    async with connected(database_url) as connection:
        assert await until(lambda: connection.fetchval("SELECT query FROM recalls")) == "billing locks"


async def test_a_recall_does_not_wait_for_a_log_that_hangs(api, monkeypatch):
    await api.note(NOTE)
    stuck, released = asyncio.Event(), asyncio.Event()

    async def hang(*_):
        stuck.set()
        await released.wait()

    monkeypatch.setattr(recall_log.recalls, "add", hang)
    await api.search("billing")
    await stuck.wait()
    try:
        assert await api.found("billing") == await api.listed() == [NOTE]
        assert NOTE in (await api.context("billing locks"))["text"]
    finally:
        released.set()


async def test_a_locked_log_fails_no_recall_and_recovers(api, database_url, caplog):
    await api.note(NOTE)
    async with connected(database_url) as connection, connection.transaction():
        await connection.execute("LOCK TABLE recalls")
        assert await api.found("billing") == [NOTE]
        await until(lambda: "1 recalls were not logged" in caplog.text)

    await api.search("locks")
    assert await queries(api) == ["locks"]


async def test_a_fault_in_measuring_fails_no_recall(api, monkeypatch, caplog):
    await api.note(NOTE)
    monkeypatch.setattr(recall_log, "measure", lambda *_: 1 / 0)

    assert await api.found("billing") == [NOTE]
    assert "A recall was not logged" in caplog.text


async def test_secrets_in_queries_filters_and_keys_are_not_logged(api, database_url):
    secret = "postgres://app:made-up-Pa55word@db/shop"
    await api.search(f"why does {secret} refuse", session_id=secret, project=secret)
    await api.get("/v1/facts/lookup", params={"key": secret})
    await api.search(f"{'long ' * 300} {secret}")

    assert await logged(api) >= 2
    stored = await everything_stored(database_url)
    assert "why does postgres://app:[REDACTED:" in stored
    assert "pa55word" not in stored.lower()


async def test_broken_text_in_one_query_loses_no_other(api):
    await api.search("nul \0 and \ud83d")
    await api.search("plain", agent_id="a\0b", tags=["\ud83d"])
    await api.search("sound")

    assert await logged(api) == 3
    assert {"sound", "nul \ufffd and \ufffd"} <= set(await queries(api))


async def test_forgetting_a_record_forgets_the_queries_that_quote_it(api, database_url):
    note = await api.note("The launch is codenamed zeppelin.")
    prompt = await api.capture("who knows about the marzipan merger?\n", kind="user_prompt", project="other")
    await api.search("launch codenamed zeppelin")
    await api.context(prompt["content"], project="other")
    for memory in (note, prompt):
        await api.ok("DELETE", f"/v1/memories/{memory['id']}")

    assert await queries(api) == []
    stored = await everything_stored(database_url)
    assert "zeppelin" not in stored
    assert "marzipan" not in stored


async def test_the_log_keeps_only_the_latest_and_the_counters_keep_all(api, monkeypatch):
    monkeypatch.setattr(recall_log, "KEPT", 3)
    for number in range(7):
        await api.search(f"query {number}")

    assert await queries(api) == ["query 6", "query 5", "query 4"]
    assert 'memory_recall_duration_seconds_count{depth="",route="search"} 7.0' in (await api.get("/metrics")).text


async def test_an_investigation_does_not_log_itself(api):
    await api.search("billing")
    await api.ok("POST", "/v1/audit/compare", {"query": "locks"})
    await api.post("/v1/search", json={"query": "locks"}, headers={"Memory-Purpose": "investigation"})

    assert await queries(api) == await queries(api) == ["billing"]
    assert await logged(api) == 1


async def test_what_hooks_recall_is_measured_without_a_copy_of_the_prompt(api):
    await api.note(NOTE)
    for event in ({"hook_event_name": "SessionStart"}, {"hook_event_name": "UserPromptSubmit", "prompt": NOTE}):
        await api.ok("POST", "/v1/hooks/claude-code", event | {"session_id": "s"})

    routes = (await api.ok("GET", "/v1/stats"))["recalls"]["routes"]
    assert [(one["route"], one["samples"]) for one in routes] == [("context_briefing", 1), ("hook_prompt", 1)]
    assert await queries(api) == []


async def test_switched_off_it_keeps_nothing_and_says_so(settings, embedder, database_url):
    async with running(replace(settings, recall_log=False), lambda: embedder) as api:
        await api.search("marzipan")

        assert (await api.ok("GET", "/v1/stats"))["recalls"] is None
        assert [one["code"] for one in (await api.ok("GET", "/v1/audit/replay"))["warnings"]] == ["recall_log_off"]
    assert "marzipan" not in await everything_stored(database_url)


async def test_a_key_sees_only_the_queries_of_its_workspace_and_projects(api):
    async with holders(api, grant(), grant(projects=["shop"]), grant(workspace="rival")) as (owner, shop, rival):
        await owner.search("in shop", project="shop")
        await owner.search("in blog", project="blog")
        await owner.search("everywhere")
        await rival.search("of a rival", project="shop")

        assert await queries(owner) == ["everywhere", "in blog", "in shop"]
        assert await queries(shop) == await queries(owner, project="shop") == ["in shop"]
        assert await queries(rival) == ["of a rival"]
        assert [await logged(one) for one in (owner, shop, rival)] == [3, 1, 1]
