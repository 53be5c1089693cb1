"""`forget` by filters, and `prune`."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.databases import connected, everything_stored
from tests.support.hooks import repository
from tests.support.stores import all_records, exported, forget, furnish, imported


async def contents(api):
    return sorted(record["content"] for record in await all_records(api))


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


async def test_a_preview_counts_noise_and_earlier_versions_too_and_deletes_nothing(api):
    old = await api.note("Pool size is 20", session_id="s")
    await api.note("Pool size is 200", session_id="s", supersedes=old["id"])
    await api.capture("raise it " * 99, kind="user_prompt", session_id="s", project="shop")
    await api.note("Another session")
    before = await exported(api)
    preview = await api.ok("POST", "/v1/forget", {"session_id": "s"})
    assert (preview["deleted"], preview["records"], preview["by_project"]) == (False, 3, {"default": 2, "shop": 1})
    assert preview["by_kind"] == {"durable_memory": 2, "user_prompt": 1}
    assert preview["examples"][0]["content_truncated"]
    assert await exported(api) == before
    assert (await forget(api, session_id="s"))["records"] == 3
    assert await contents(api) == ["Another session"]


async def test_a_confirmation_deletes_only_what_was_shown(api):
    bystander = await api.note("Not tagged yet")
    await api.note("Shown", tags=["old"])
    confirmed = {"confirmation": (await api.ok("POST", "/v1/forget", {"tags": "old"}))["confirmation"]}
    assert (await api.post("/v1/forget", json=confirmed | {"project": "default"})).status_code == 409
    await api.ok("PATCH", f"/v1/memories/{bystander['id']}", {"tags": ["old"]})
    assert (await api.post("/v1/forget", json=confirmed | {"tags": "old"})).json()["code"] == "preview_outdated"
    await api.ok("PATCH", f"/v1/memories/{bystander['id']}", {"tags": []})
    await api.note("Captured since", tags=["old"])
    assert (await api.ok("POST", "/v1/forget", confirmed | {"tags": "old"}))["deleted"]
    assert await contents(api) == ["Captured since", "Not tagged yet"]


async def test_a_missing_or_blank_filter_is_refused_and_never_widens_a_deletion(api):
    blanks = [{"session_id": ""}, {"project": " "}, {"agent_id": ""}, {"tags": ","}, {"kinds": []}, {"tags": [" "]}]
    bodies = [{"since": "2000-01-01"} | blank for blank in [*blanks, {"branch": "refs/heads/"}, {"confirmation": "y"}]]
    for body in [{}, {"include_evidence": True}, {"projcet": "shop"}, *bodies]:
        assert (await api.post("/v1/forget", json=body)).status_code == 422, body


async def test_facts_are_spared_and_so_is_their_evidence_unless_it_is_asked_for(api):
    earlier, current, _ = [await api.capture(text, kind="hook_event") for text in ("port 1", "port 2", "ls")]
    await api.set_fact("port", 1, evidence=[earlier["id"]])
    await api.set_fact("port", 2, evidence=[current["id"]])
    done = await forget(api, project="default")
    assert (done["records"], done["spared_evidence"], done["spared_facts"]) == (1, 2, 1)
    await forget(api, project="default", include_evidence=True)
    assert await contents(api) == ["port = 2"]
    versions = (await api.ok("GET", "/v1/facts/history", key="port"))["results"]
    assert [version["evidence"] for version in versions] == [[], []]


@pytest.mark.parametrize("together", [2, 500])
@pytest.mark.slow
async def test_forgetting_many_leaves_the_store_that_forgetting_each_would(api, other, monkeypatch, together):
    monkeypatch.setattr("memory_service.service.write.forget._TOGETHER", together)
    await furnish(api)
    older = None
    for number, keep in enumerate([True, False, False, True, False, True, False, False]):
        fields = {"tags": [] if keep else ["go"], "supersedes": older, "idempotency_key": f"v{number}"}
        older = (await api.note(f"Version {number} of the rule", **fields))["id"]
    await imported(other, await exported(api))
    doomed = [record["id"] for record in await all_records(api, tags="go")]
    for memory_id in doomed:
        await other.ok("DELETE", f"/v1/memories/{memory_id}")
    assert (await forget(api, tags="go"))["records"] == 5
    assert await all_records(api) == await all_records(other)
    assert await api.listed(project="default") == []
    assert await word_index(api) == await word_index(other)
    stored = await everything_stored(api.service.settings.database_url)
    assert not [memory_id for memory_id in doomed if memory_id in stored and memory_id != older]


async def word_index(api):
    async with connected(api.service.settings.database_url) as connection:
        totals = "SELECT records, words, hidden_records, hidden_words FROM sizes ORDER BY 1, 2, 3, 4"
        return await connection.fetch(totals), await connection.fetch("SELECT memory, term FROM postings ORDER BY 1, 2")


async def test_prune_shows_asks_and_takes_only_old_cold_records_that_no_fact_cites(api, cli):
    old = {"occurred_at": days_ago(91)}
    await api.capture("old prompt \x1b[2J", kind="user_prompt", **old)
    await api.note("old cold note", tier="cold", **old)
    proof = await api.capture("old evidence", kind="hook_event", **old)
    await api.set_fact("port", 1, evidence=[proof["id"]])
    await api.capture("old result", kind="execution_fact", **old)
    await api.capture("old promoted prompt", kind="user_prompt", tier="durable", **old)
    await api.capture("young prompt", kind="user_prompt", occurred_at=days_ago(89))
    before = await contents(api)
    code, shown, asked = await cli("prune", "--older-than", "90d")
    assert (code, await contents(api)) == (1, before)
    assert "old prompt \\u001b" in shown
    assert "evidence of a fact: 1 record" in asked
    assert "Delete 2 records for good?" in asked
    code, shown, _ = await cli("prune", "--older-than", "90 days", stdin=b"y\n")
    assert (code, shown.splitlines()[-1]) == (0, "Forgot 2 records")
    assert set(before) - set(await contents(api)) == {"old prompt \x1b[2J", "old cold note"}
    assert (await cli("prune", "--older-than", "3m"))[0] == 2


async def test_prune_brings_no_removed_section_back(api, cli, tmp_path):
    page = tmp_path / "rules.md"
    for text in ("# Kept\nUse pnpm.\n# Dropped\nUse npm.\n", "# Kept\nUse pnpm.\n"):
        page.write_text(text)
        assert (await cli("ingest", page, "--project", "shop"))[0] == 0
    await api.capture("a prompt", kind="user_prompt", project="shop")
    code, shown, said = await cli("prune", "--older-than", "0h", "--project", "shop", "--yes")
    assert (code, shown.splitlines()[-1], "records that stay: 1 record" in said) == (0, "Forgot 1 record", True)
    assert [content.splitlines()[-1] for content in await api.listed()] == ["Use pnpm."]
    assert (await cli("forget", "--project", "shop", "--yes"))[0] == 0
    assert not await contents(api)


async def test_forget_wants_an_id_or_a_filter_and_a_checkout_is_neither(api, cli, tmp_path):
    checkout = repository(tmp_path / "shop", "https://example.com/north/shop.git")
    first = await api.note("Here", project="north/shop")
    for project in ("north/shop", "blog"):
        await api.note("Tagged", project=project, tags=["old"])
    assert (await cli("forget", "--yes", cwd=checkout))[0] == 2
    _, preview, _ = await cli("forget", "-t", "old", "--dry-run", "--yes", "--json", cwd=checkout)
    assert (json.loads(preview)["deleted"], json.loads(preview)["by_project"]) == (False, {"north/shop": 1})
    assert (await cli("forget", "-t", "old", "--yes", cwd=checkout))[0] == 0
    assert (await cli("forget", first["id"], cwd=checkout))[0] == 0
    assert [record["project"] for record in await all_records(api)] == ["blog"]
