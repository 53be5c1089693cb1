import pytest

from tests.support.databases import connected, everything_stored


async def chain(api, *texts):
    ids = []
    for text in texts:
        ids.append((await api.note(text, supersedes=ids[-1] if ids else None))["id"])
    return ids


def link(from_id, relation, to_id):
    return {"from_id": from_id, "relation": relation, "to_id": to_id}


async def lineage(api, memory_id):
    reply = await api.ok("GET", f"/v1/memories/{memory_id}/lineage")
    return {side: [one["content"] for one in reply[side]] for side in ("ancestors", "descendants", "related")}


async def test_a_superseded_record_stays_readable_and_leaves_recall(api):
    old, new = await chain(api, "Pool size is 10", "Pool size is 20")
    assert (await api.ok("GET", f"/v1/memories/{old}"))["superseded_by"] == new
    assert await api.found("pool size") == await api.listed() == ["Pool size is 20"]
    assert len(await api.found("pool size", include_superseded=True)) == 2
    assert (await api.post("/v1/capture", json={"content": "30", "supersedes": old})).status_code == 409
    assert (await api.post("/v1/links", json=link(old, "supersedes", new))).status_code == 409


async def test_deleting_closes_a_chain_and_makes_no_earlier_version_current(api):
    first, second, third = await chain(api, "Pool size is 10", "Pool size is 20", "Pool size is 30")
    await api.ok("DELETE", f"/v1/memories/{second}")
    assert (await api.ok("GET", f"/v1/memories/{first}"))["superseded_by"] == third
    await api.ok("DELETE", "/v1/links", link(third, "supersedes", first))
    assert len(await api.found("pool size")) == 2
    await api.ok("POST", "/v1/links", link(third, "supersedes", first))
    await api.ok("DELETE", f"/v1/memories/{third}")
    assert await api.found("pool size") == []
    assert (await api.note("Pool size is 40", supersedes=first))["superseded_by"] is None


async def test_a_deleted_record_leaves_no_trace(api, database_url):
    kept = await api.note("Kept.")
    gone = await api.note("The quokka rule.", idempotency_key="k", supersedes=(await api.note("Earlier."))["id"])
    path = f"/v1/memories/{gone['id']}"
    await api.ok("POST", "/v1/links", link(kept["id"], "derived_from", gone["id"]))
    await api.ok("POST", f"{path}/outcomes", {"result": "success", "note": "quokka worked"})
    await api.ok("PATCH", path, {"tier": "warm"})
    await api.set_fact("k", 1, evidence=[gone["id"], kept["id"]])
    await api.ok("DELETE", path)
    stored = await everything_stored(database_url)
    assert not [trace for trace in (gone["checksum"], "quokka") if trace in stored]
    assert stored.count(gone["id"]) == 1  # as what the earlier version is hidden behind
    assert (await api.get(path)).status_code == (await api.delete(path)).status_code == 404
    async with connected(database_url) as connection:
        assert await connection.fetchval("SELECT sum(records + hidden_records) FROM sizes") == 3


async def test_lineage_names_each_relative_once_in_a_cycle_too(api):
    a, b, c = await chain(api, "a", "b", "c")
    aside = (await api.note("aside"))["id"]
    await api.ok("POST", "/v1/links", link(aside, "relates_to", b))
    assert await lineage(api, b) == {"ancestors": ["a"], "descendants": ["c"], "related": ["aside"]}
    for _ in range(2):
        await api.ok("POST", "/v1/links", link(a, "derived_from", c))
    assert await lineage(api, b) == {"ancestors": ["a", "c"], "descendants": ["c", "a"], "related": ["aside"]}


async def test_a_link_stays_inside_a_project(api):
    one, other = await api.note("a"), await api.note("b", project="other")
    assert (await api.post("/v1/links", json=link(one["id"], "relates_to", other["id"]))).status_code == 422
    assert (await api.post("/v1/links", json=link(one["id"], "relates_to", one["id"]))).status_code == 422


async def test_two_versions_are_compared_line_by_line(api):
    old, new = await chain(api, "Pool\nsize 10\nshared", "Pool\nsize 20\nshared\nwarm")
    lines = (await api.ok("GET", f"/v1/memories/{old}/compare", other=new))["lines"]
    changes = [("removed", 2, "size 10"), ("added", 2, "size 20"), ("added", 4, "warm")]
    assert [tuple(line.values()) for line in lines] == changes


async def record(api, memory, result, session=None, note=None):
    body = {"result": result, "session_id": session, "note": note}
    return await api.ok("POST", f"/v1/memories/{memory['id']}/outcomes", body)


async def test_the_outcome_filter_says_what_was_tried_and_how_it_ended(api):
    worked, failed = await api.note("Sped up the import with COPY."), await api.note("Sped up the import with threads.")
    await api.note("The import is slow.")
    await record(api, worked, "success")
    await record(api, failed, "failure", note="it deadlocked")
    goal = "make the import faster"
    assert await api.found(goal, outcome="success") == await api.listed(outcome="success") == [worked["content"]]
    [hit] = (await api.search(goal, outcome="failure"))["results"]
    assert (hit["outcomes"]["failures"], hit["outcomes"]["latest"][0]["note"]) == (1, "it deadlocked")
    assert len(await api.found(goal, outcome="any")) == 2
    assert "failure: it deadlocked" in (await api.context(goal, outcome="any"))["text"]


async def test_success_in_three_sessions_makes_a_warm_record_durable(api):
    memory = await api.capture("Restarting the worker clears the backlog.", source="ci")
    for result, session in (("success", "a"), ("success", "a"), ("success", None), ("failure", "c"), ("success", "b")):
        assert (await record(api, memory, result, session))["tier"] == "warm"
    earned = await record(api, memory, "success", "c")
    assert (earned["tier"], earned["layer"], earned["kind"]) == ("durable", "long_term", "execution_fact")
    assert "3 different sessions" in earned["placement"]["reason"]


@pytest.mark.parametrize("placement", [{"source": "ci", "tier": "warm"}, {"source": "prompt"}])
async def test_outcomes_move_no_other_tier(api, placement):
    memory = await api.capture("restart the worker", **placement)
    assert [(await record(api, memory, "success", session))["tier"] for session in "abcd"] == [memory["tier"]] * 4
