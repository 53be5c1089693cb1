"""Lists reach their ends, and figures agree with what they open."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from memory_service.service.audit.compare import _pushed_out
from tests.support.keys import grant, holders
from tests.support.scene import RULE, hours_ago, set_scene


async def pages(api, path, **params):
    page = await api.ok("GET", path, **params)
    found, total = page["results"], page["total"]
    while page["next_cursor"]:
        page = await api.ok("GET", path, cursor=page["next_cursor"], **params)
        found += page["results"]
    assert len(found) == total
    return found


async def test_facts_are_filtered_counted_and_paged_by_the_service(api, cli):
    for project in ("shop", "blog"):
        for key in ("API.port", "db.Port", "größe", "a%b", "old.port"):
            await api.set_fact(key, 1, project=project, stale_after=hours_ago(1) if key == "db.Port" else None)
    await api.set_fact("old.port", 2, project="shop")
    await api.ok("DELETE", "/v1/facts", key="old.port", project="shop")
    await api.set_fact("db.Port", 2, project="blog", user_id="local")

    async def listed(**params):
        return [
            (one["key"], one["value"]) for one in await pages(api, "/v1/facts", all_projects=True, limit=2, **params)
        ]

    assert len(await listed()) == 9
    assert sorted(await listed(contains="pORT")) == [
        *[("API.port", 1)] * 2,
        ("db.Port", 1),
        ("db.Port", 2),
        ("old.port", 1),
    ]
    assert (await listed(contains="GRÖ"), await listed(contains="%")) == ([("größe", 1)] * 2, [("a%b", 1)] * 2)
    assert await listed(contains=".*") == []
    assert (await listed(state="stale"), await listed(state="retracted")) == ([("db.Port", 1)], [("old.port", 2)])
    assert "old.port" in (await cli("fact", "list", "-A", "--state", "retracted"))[1]


async def test_missed_lookups_and_replays_give_totals_and_later_pages(api):
    for number in range(5):
        await api.get("/v1/facts/lookup", params={"key": f"Missing.{number}"})
        await api.search(f"question {number}")

    audit = await api.ok("GET", "/v1/audit/facts", limit=2, offset=4)
    assert (audit["missed_total"], [one["key"] for one in audit["missed"]]) == (5, ["Missing.0"])
    assert (await api.ok("GET", "/v1/audit/facts", contains="missing.3"))["missed_total"] == 1
    replay = await api.ok("GET", "/v1/audit/replay", limit=2, offset=4)
    assert (replay["total"], [one["query"] for one in replay["results"]]) == (5, ["question 0"])


@pytest.mark.slow
async def test_suspects_are_paged_without_a_gap_while_some_are_decided_and_each_decision_is_undone(api, cli):
    path = "/v1/audit/suspects"
    await api.capture_all([{"content": f"{RULE} Bank {n}.", "kind": "user_prompt"} for n in range(70)])
    ids = [one["id"] for one in await pages(api, path, limit=7)]
    assert len(set(ids)) == 70

    first = await api.ok("GET", path, limit=3)
    assert (await cli("audit", "dismiss", *ids[:2]))[0] == 0
    await api.ok("POST", f"{path}/{ids[2]}/promote", {})
    assert [one["id"] for one in (await api.ok("GET", path, limit=3, cursor=first["next_cursor"]))["results"]] == ids[
        3:6
    ]
    dismissed = await pages(api, path, dismissed=True, limit=1)
    assert {one["id"]: one["dismissal"]["dismissed_by"] for one in dismissed} == dict.fromkeys(ids[:2], "local")

    assert (await cli("audit", "undo", *ids[:3]))[0] == 0
    assert [one["id"] for one in await pages(api, path)] == ids
    assert (await api.ok("GET", "/v1/stats"))["corrections"] == []
    assert (await api.send_json("POST", f"{path}/{ids[0]}/undo", {})).json()["code"] == "not_decided"


async def test_a_record_that_recall_would_still_leave_out_is_not_promoted(api):
    old = await api.capture(RULE, kind="user_prompt")
    await api.capture("Retry once.", kind="user_prompt", supersedes=old["id"])
    expired = await api.capture(f"{RULE} Until today.", kind="user_prompt", expires_at=hours_ago(1))
    for record, code in ((old, "superseded"), (expired, "expired")):
        assert (await api.send_json("POST", f"/v1/audit/suspects/{record['id']}/promote", {})).json()["code"] == code


@pytest.mark.parametrize(
    ("ordinary", "everything", "pushed_out"),
    [("abcde", "Nafgb", "e"), ("abc", "Nabc", ""), ("abc", "Nade", ""), ("abc", "ade", ""), ("abc", "NMa", "bc")],
)
def test_noise_pushes_out_no_more_results_than_it_takes_places_from(ordinary, everything, pushed_out):
    hits = [[SimpleNamespace(id=name, noise=name.isupper()) for name in names] for names in (ordinary, everything)]
    assert _pushed_out(*hits) == list(pushed_out)


@pytest.mark.slow
async def test_a_replayed_search_is_given_with_all_that_repeats_it(api):
    await set_scene(api)
    async with holders(api, grant(principal="local"), grant("writer", principal="ana", projects=["shop", "blog"])) as (
        admin,
        ana,
    ):
        await ana.capture("why do the billing queue locks fail?", kind="user_prompt", project="shop")
        await ana.search("billing queue locks", limit=3)
        await admin.search("billing queue locks", project="shop", limit=1, tags=["billing"], since="90d")
        await admin.search("billing queue locks", all_users=True, kinds=["durable_memory", "user_prompt"])

        rows = (await admin.ok("GET", "/v1/audit/replay", all_users=True))["results"]
        assert [(row["filters"].get("limit"), row["filters"].get("user_id")) for row in rows] == [
            (None, None),
            (1, None),
            (3, "ana"),
        ]
        for row in rows:
            both = await admin.ok(
                "POST", "/v1/audit/compare", {"query": row["query"], "project": row["project"]} | row["filters"]
            )
            assert (len(both["ordinary"]), both["noise"]) == (row["ordinary"], [one["id"] for one in row["noise"]])


async def test_days_and_hours_are_the_readers_and_add_up_also_after_forgetting(api):
    note = await api.note("The billing queue takes advisory locks.")
    for query in ["billing queue locks"] * 4 + ["zeppelin"] * 2:
        await api.search(query)
    await api.ok("DELETE", f"/v1/memories/{note['id']}")

    for zone, minutes in (("+13:45", 825), ("-11:00", -660)):
        recalls = (await api.get("/v1/stats", headers={"Memory-Time-Zone": zone})).json()["recalls"]
        assert (recalls["empty"], recalls["looking"], recalls["empty_rate"]) == (2, 6, 0.3333)
        for parts in (recalls["days"], recalls["hours"]):
            assert (sum(one["recalls"] for one in parts), sum(one["empty"] for one in parts)) == (6, 2)
        began = datetime.fromisoformat(recalls["since"]).astimezone(UTC) + timedelta(minutes=minutes)
        assert recalls["days"][0]["day"] == str(began.date())
        assert datetime.fromisoformat(recalls["hours"][0]["start"]).minute == -minutes % 60


@pytest.mark.slow
async def test_what_ingest_looks_up_is_no_recall(api, cli, tmp_path):
    (tmp_path / "queue.md").write_text("# Queue\n\nWe use advisory locks.\n")
    assert (await cli("ingest", tmp_path / "queue.md"))[0] == 0
    assert (await api.ok("GET", "/v1/stats"))["recalls"]["samples"] == 0
