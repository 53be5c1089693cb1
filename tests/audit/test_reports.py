"""Comparisons, facts, indicators and metrics: over HTTP, through the client and on the command line."""

import json

import pytest
from prometheus_client.parser import text_string_to_metric_families

from memory_service.client import AsyncClient
from tests.support.scene import RULE, hours_ago, recall_as_agents_do, set_scene

DECISION = "Workers of the billing queue take advisory locks, which we chose over Redis leases last spring."


@pytest.fixture
async def crowded(api):
    decision = await api.note(DECISION, project="shop")
    await api.capture_all(
        [{"content": f"billing queue locks {n}", "source": "prompt", "project": "shop"} for n in range(12)]
    )
    await api.capture("where is the marzipan recipe", source="prompt", project="shop")
    await api.embedded()
    return decision


async def test_compare_gives_both_answers_and_what_noise_pushes_out(api, crowded):
    both = await api.ok("POST", "/v1/audit/compare", {"query": "billing queue locks"})

    for side, include_noise in (("ordinary", False), ("everything", True)):
        assert both[side] == (await api.search("billing queue locks", include_noise=include_noise))["results"]
    assert (both["pushed_out"], both["withheld"]) == ([crowded["id"]], 12)
    assert both["noise"] == [hit["id"] for hit in both["everything"]]


async def test_a_replay_asks_each_real_query_once_with_its_own_filters(api, crowded):
    await api.search("billing queue locks", project="shop")
    await api.context("billing queue locks", project="shop")
    await api.search("marzipan recipe", project="shop")
    await api.search("billing queue locks", project="shop", until=hours_ago(5))

    async with AsyncClient(api.url) as client:
        report = await client.audit_replay()
    assert (report.queries, report.crowded, report.only_noise) == (3, 1, 1)
    narrowed, _, plain = report.results
    assert (narrowed.ordinary, narrowed.everything) == (0, 0)
    assert (plain.times, [one.text for one in plain.pushed_out], len(plain.noise)) == (2, [DECISION], 10)


async def test_the_facts_audit_finds_spared_searches_misses_and_doubts(api):
    await set_scene(api)
    await recall_as_agents_do(api, rounds=2)

    audit = await api.ok("GET", "/v1/audit/facts")
    assert [(one["query"], one["key"], one["times"]) for one in audit["answerable"]] == [
        ("which port does the api use", "api.port", 2)
    ]
    assert [(one["key"], one["times"], one["suggestions"]) for one in audit["missed"]] == [
        ("api_port", 2, ["api.port"])
    ]
    assert {state: [fact["key"] for fact in audit[state]] for state in ("stale", "unverified", "verified")} == {
        "stale": ["staging.version"],
        "unverified": ["api.port", "billing.worker.pooled"],
        "verified": ["billing.retry_hours"],
    }
    assert audit["verified"][0]["backing"][0]["text"].startswith("Failed charges go back")

    await api.set_fact("api_port", 1, project="shop")
    assert (await api.ok("GET", "/v1/audit/facts"))["missed"] == []


async def test_what_was_not_measured_is_null(api):
    await api.search("anything")

    recalls = (await api.ok("GET", "/v1/stats"))["recalls"]
    for figures in (recalls, *recalls["routes"]):
        measured = {name for name, value in figures.items() if value is not None}
        assert measured - {"since", "routes", "days", "hours", "route"} <= {"samples", "looking", "empty"}


async def test_indicators_tell_what_the_recalls_did(api, crowded):
    source = await api.note("Minutes of the spring review.", project="shop")
    await api.ok("POST", "/v1/links", {"from_id": crowded["id"], "to_id": source["id"], "relation": "derived_from"})
    await api.capture_all(
        [{"content": f"Billing queue {n} is slow.", "kind": "durable_memory", "project": "shop"} for n in range(30)]
    )
    await api.embedded()
    only = {"project": "shop", "since": hours_ago(1)}
    for _ in range(5):
        found = await api.found("billing queue locks", **only)
        await api.search("zebra migration season", **only)
        await api.listed(include_noise=True, limit=3)
        context = await api.context("billing queue locks", **only, depth="deep", max_tokens=10_000)

    search, recent, deep = (await api.ok("GET", "/v1/stats"))["recalls"]["routes"]
    assert [one["share"] for one in (search, recent, deep)] == [0.5, 0.25, 0.25]
    assert (search["empty_rate"], search["withheld_rate"], search["distinct_records"]) == (0.5, 0.5, len(found) / 2)
    assert (search["p50_ms"] > 0, search["p95_ms"], search["budget_use"]) == (True, None, None)
    assert (recent["noise_asked_rate"], recent["distinct_records"], recent["withheld_rate"]) == (1, 3, None)
    assert (deep["depth"], deep["budget_use"]) == ("deep", context["tokens"] / 10_000)
    assert deep["link_gain"] == sum(one["via"] == "link" for one in context["sources"]) == 1
    assert (await api.ok("GET", "/v1/stats", until=hours_ago(1)))["recalls"]["samples"] == 0


async def test_records_are_counted_and_corrections_go_to_the_rule_that_placed_them(api, crowded):
    prompt = await api.capture("I prefer tabs", source="prompt", project="blog")
    for tier in ("warm", "durable"):
        await api.ok("PATCH", f"/v1/memories/{prompt['id']}", {"tier": tier})

    stats = await api.ok("GET", "/v1/stats")
    records = stats["records"]
    assert (records["total"], records["noise"], records["by_project"]) == (15, 13, {"blog": 1, "shop": 14})
    assert (records["by_kind"]["user_prompt"], records["by_tier"]["durable"], records["by_basis"]["source"]) == (
        14,
        2,
        13,
    )
    assert stats["corrections"] == [prompt["placement"] | {"kind": "user_prompt", "corrected": 1, "out_of_noise": 1}]


async def test_prometheus_can_read_the_metrics_whatever_a_project_is_called(api):
    project = 'a"b\\c}'
    await api.note(DECISION, project=project)
    await api.search("billing", project=project)
    await api.search("billing", project="missing")

    families = text_string_to_metric_families((await api.get("/metrics")).text)
    samples = {
        (one.name, one.labels.get("project") or one.labels.get("le")): one.value for f in families for one in f.samples
    }
    assert samples["memory_records", project] == 1
    assert samples["memory_recall_duration_seconds_bucket", "+Inf"] == 2
    assert samples["memory_recalls_empty_total", None] == 1
    assert (samples["memory_model_ready", None], samples["memory_pending_embeddings", None]) == (1, 0)


async def test_the_commands_write_short_reports_and_act_on_suspects(api, cli):
    scene = await set_scene(api)
    await recall_as_agents_do(api)
    await api.search("billing [bold]locks \x1b[2J")

    async def output(*arguments):
        code, out, errors = await cli(*arguments)
        assert code == 0, errors
        assert "\x1b" not in out
        return " ".join(out.split())

    report = await output("audit")
    assert "Replayed 7 recent queries" in report
    assert "billing [bold]locks" in report
    assert json.loads(await output("audit", "--json", "-n", 2))["queries"] == 2
    assert "pushed out" in await output("audit", "compare", "billing queue locks")
    assert "4 facts: 1 stale, 3 unverified" in await output("audit", "facts")
    assert "13 recalls since" in await output("stats")
    assert f"{scene.rule['id']} {RULE} Suspect because it states a standing rule" in await output("audit", "suspects")
    assert "user_prompt · durable" in await output("audit", "promote", scene.rule["id"])
    code, _, errors = await cli("audit", "dismiss", scene.rule["id"])
    assert (code, "is not noise" in errors) == (1, True)
