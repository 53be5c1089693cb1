import asyncio
import hashlib

import pytest

from tests.support.databases import everything_stored
from tests.support.services import running

PASSWORD = "k7" + "Vq9xTm2Lp"
DATABASE_URL = f"postgres://app:{PASSWORD}@db.example/shop"
COMMIT = "9fceb02d0ae598e95dc970b74767f19372d61af8"
UUID = "123e4567-e89b-42d3-a456-426614174000"


async def capture(api, content, status, **fields):
    response = await api.send_json("POST", "/v1/capture", {"content": content, **fields})
    assert response.status_code == status, response.text
    return response.json()


def codes(reply):
    return {warning["code"] for warning in reply["warnings"]}


async def test_a_receipt_holds_the_memory_that_is_read_back(api):
    text = "  We use advisory locks for the billing queue.\r\n"
    fields = {"thought_type": "decision", "project": " Shop ", "branch": "refs/heads/Main", "tags": "DB, db"}
    receipt = await capture(api, text, 201, agent_id=" The  Planner", metadata={"z": 1.5, "a": [10**30]}, **fields)
    memory = receipt["memory"]
    assert (receipt["status"], receipt["removed_tags"], receipt["warnings"]) == ("stored", [], [])
    assert memory["content"] == text
    assert memory["checksum"] == hashlib.sha256(text.encode()).hexdigest()
    assert memory["tags"] == ["branch:Main", "db", "project:shop"]
    assert (memory["agent_id"], memory["principal"], memory["layer"]) == ("the-planner", "local", "long_term")
    assert memory["placement"] == {"basis": "thought_type", "reason": "thought type 'decision' is a lasting record"}
    assert await api.ok("GET", f"/v1/memories/{memory['id']}") == memory


async def test_a_prompt_turns_cold_unless_its_tier_is_chosen(api):
    cold = await api.capture("why is the billing queue slow", source="hook:UserPromptSubmit")
    kept = await api.capture("invoices in the billing queue stay in euros", source="prompt", tier="DURABLE")
    assert (cold["kind"], cold["tier"], cold["noise"]) == ("user_prompt", "cold", True)
    assert (kept["kind"], kept["tier"], kept["noise"]) == ("user_prompt", "durable", False)
    assert await api.found("billing queue") == await api.listed() == [kept["content"]]


async def test_every_route_classifies_alike_and_classify_stores_nothing(api):
    for body in ({"content": "run tests"}, {"content": "12 passed in 0.4s"}, {"content": "x", "source": "subagent"}):
        before = await api.listed(include_noise=True)
        placed = await api.ok("POST", "/v1/classify", body)
        assert await api.listed(include_noise=True) == before
        for memory in (await api.capture(**body), *await api.capture_all([body])):
            assert {name: memory[name] for name in placed} == placed


async def test_one_key_makes_one_record_across_two_services(api, settings, embedder):
    body = {"content": "deploy finished", "source": "ci", "idempotency_key": "once"}
    async with running(settings, lambda: embedder) as other:
        responses = await asyncio.gather(*((api, other)[n % 2].post("/v1/capture", json=body) for n in range(30)))
    assert sorted(response.status_code for response in responses) == [200] * 29 + [201]
    assert len({response.json()["memory"]["id"] for response in responses}) == 1
    assert await api.listed() == ["deploy finished"]


async def test_a_key_replays_conflicts_and_outlives_its_record(api, database_url):
    first = await capture(api, "Build passed", 201, idempotency_key="a-private-key", metadata={"a": 1, "b": 2})
    body = {"metadata": {"b": 2, "a": 1}, "content": "Build passed", "track": None}
    again = await api.post("/v1/capture", json=body, headers={"Idempotency-Key": "a-private-key"})
    assert (again.status_code, again.json()["status"], again.json()["memory"]) == (200, "duplicate", first["memory"])
    await capture(api, "Build failed", 409, idempotency_key="a-private-key")
    await capture(api, "Build failed", 201, idempotency_key="a-private-key", project="other")
    assert b"a-private-key".hex() not in await everything_stored(database_url)
    await api.ok("DELETE", f"/v1/memories/{first['memory']['id']}")
    await capture(api, "Build passed", 410, idempotency_key="a-private-key", metadata={"a": 1, "b": 2})
    assert await api.listed(project="default") == []


async def test_similar_text_is_never_discarded(api):
    texts = ["Pool size is 20", "Pool size is 200", "Pool size is not 20"]
    for text in texts:
        await capture(api, text, 201)
    assert await api.listed() == texts[::-1]


async def test_repeated_prompts_are_occurrences(api):
    prompts = ["run tests", "fix lint", "run tests"]
    for prompt in prompts:
        await capture(api, prompt, 201, session_id="s")
    assert await api.listed(session_id="s", kinds="user_prompt") == prompts


async def test_the_same_durable_text_is_merged(api):
    older = await api.note("Invoices are kept for five years.")
    first = await api.note("Invoices are kept for ten years.", tags=["law"], agent_id="a")
    again = await capture(api, first["content"], 200, tags=["tax"], tier="warm", agent_id="a", supersedes=older["id"])
    assert (again["status"], again["memory"]["id"], again["memory"]["tier"]) == ("duplicate", first["id"], "warm")
    assert again["memory"]["tags"] == ["law", "project:default", "tax"]
    assert await api.listed() == [first["content"]]
    for differing in ({"branch": "other"}, {"agent_id": "b"}, {"principal": "ann"}, {"user_id": "ann"}):
        await capture(api, first["content"], 201, **{"agent_id": "a"} | differing)


async def test_text_captured_again_after_deletion_or_as_a_decision_is_recalled(api):
    text = "Use UTC in every log line."
    await api.ok("DELETE", f"/v1/memories/{(await api.note(text))['id']}")
    await api.capture(text, source="prompt")
    decision = await api.capture(text, thought_type="decision")
    assert [hit["id"] for hit in (await api.search("UTC log line"))["results"]] == [decision["id"]]


async def test_tags_and_metadata_cannot_change_provenance(api):
    fields = {"tags": ["Project:blog", " track:old", "db"], "metadata": {"agent_id": "other"}}
    receipt = await capture(api, "The shop runs on one database.", 201, project="shop", agent_id=" \u200b", **fields)
    corrected = await api.ok("PATCH", f"/v1/memories/{receipt['memory']['id']}", fields)
    for memory, reply in ((receipt["memory"], receipt), (corrected, corrected)):
        assert (memory["agent_id"], memory["tags"]) == ("unknown-agent", ["db", "project:shop"])
        assert reply["removed_tags"] == ["project:blog", "track:old"]


async def test_a_password_is_stored_nowhere(api, database_url, caplog):
    fields = {"metadata": {"db": {"urls": [DATABASE_URL]}}, "tags": [DATABASE_URL], "source": DATABASE_URL}
    receipt = await capture(api, f"At {COMMIT}, job {UUID} used {DATABASE_URL}", 201, **fields)
    memory = receipt["memory"]
    assert "secret_redacted" in codes(receipt)
    assert all(part in memory["content"] for part in (COMMIT, UUID, "[REDACTED:"))
    await api.ok("PATCH", f"/v1/memories/{memory['id']}", {"metadata": {"url": DATABASE_URL}, "tags": DATABASE_URL})
    await api.ok("POST", f"/v1/memories/{memory['id']}/outcomes", {"result": "failure", "note": DATABASE_URL})
    await api.set_fact("db", "primary", note=DATABASE_URL)
    await api.search(DATABASE_URL)
    refusals = [
        await api.put("/v1/facts", json={"key": "db", "value": {"url": DATABASE_URL}}),
        await api.put("/v1/facts", json={"key": "db.password", "value": PASSWORD}),
        await api.put("/v1/facts", json={"key": DATABASE_URL, "value": 1}),
        await api.post("/v1/capture", json={"content": "x", "project": DATABASE_URL}),
    ]
    assert [(response.status_code, response.json()["code"]) for response in refusals] == [(422, "secret_refused")] * 4
    everywhere = await everything_stored(database_url) + caplog.text + "".join(response.text for response in refusals)
    assert PASSWORD.lower() not in everywhere.lower()


@pytest.mark.parametrize(("broken", "mended"), [("ok\0done", "ok\ufffddone"), ("cut \ud83d", "cut \ufffd")])
async def test_unstorable_characters_are_repaired_with_a_warning(api, broken, mended):
    receipt = await capture(api, broken, 201, kind="durable_memory", metadata={broken: 1}, tags=[broken], track=broken)
    memory = receipt["memory"]
    assert (memory["content"], memory["metadata"]) == (mended, {mended: 1})
    assert mended.replace(" ", "-") in memory["tags"]
    reply = await api.search(broken, tags=[broken], track=broken)
    assert [hit["id"] for hit in reply["results"]] == [memory["id"]]
    assert codes(receipt) == codes(reply) == {"text_repaired"}
    batch = await api.ok(
        "POST", "/v1/capture/batch", {"items": [{"content": broken, "source": "ci"}, {"content": "b"}]}
    )
    assert [codes(result) for result in batch["results"]] == [{"text_repaired"}, set()]


async def test_a_bad_item_stops_no_other_and_a_batch_sees_its_own_items(api):
    note = {"content": "Staging is rebuilt nightly.", "kind": "durable_memory"}
    keyed = {"content": "ok", "source": "ci", "idempotency_key": "k"}
    items = [note, {"contnet": "x"}, 7, note, keyed, keyed | {"content": "other"}, note | {"supersedes": UUID}, keyed]
    results = (await api.ok("POST", "/v1/capture/batch", {"items": items}))["results"]
    outcomes = [result.get("status") or result["error"]["status"] for result in results]
    assert outcomes == ["stored", 422, 422, "duplicate", "stored", 409, 404, "duplicate"]
    assert await api.listed() == ["ok", note["content"]]


async def test_a_batch_that_is_sent_again_with_its_header_stores_nothing_twice(api):
    event = {"content": "Stop", "kind": "hook_event"}
    body = {"items": [event, event, event | {"idempotency_key": "own"}]}
    for key, expected in (("a", ["stored"] * 3), ("a", ["duplicate"] * 3), ("b", ["stored", "stored", "duplicate"])):
        response = await api.post("/v1/capture/batch", json=body, headers={"Idempotency-Key": key * 256})
        assert [result["status"] for result in response.json()["results"]] == expected
