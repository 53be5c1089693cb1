import asyncio
import json
from hashlib import sha256
from itertools import pairwise

import pytest

from tests.support.databases import everything_stored


async def lookup(api, key, **params):
    return await api.get("/v1/facts/lookup", params={"key": key, **params})


async def history(api, key, **params):
    return (await api.ok("GET", "/v1/facts/history", key=key, **params))["results"]


async def test_a_value_that_returns_is_a_new_version_and_search_shows_only_the_current(api):
    for value, author in ((7000, "a"), (7100, "b"), (7000, "c")):
        await api.set_fact("api.port", value, principal=author, project=" Shop")
    current = (await lookup(api, " api.port ", project="shop")).json()
    assert (current["value"], current["version"], current["project"], current["valid_to"]) == (7000, 3, "shop", None)
    versions = await history(api, "api.port", project="shop")
    assert [(one["value"], one["principal"]) for one in versions] == [(7000, "c"), (7100, "b"), (7000, "a")]
    everything = {"include_noise": True, "include_superseded": True}
    [hit] = (await api.search("api port", **everything))["results"]
    assert (hit["kind"], hit["fact_key"], hit["principal"]) == ("execution_fact", "api.port", "c")
    assert "7000" in hit["content"]
    assert await api.listed(**everything) == [hit["content"]]
    assert (await lookup(api, "api.port")).status_code == 404


async def test_at_the_instant_of_a_change_only_the_new_value_holds(api):
    first, second = await api.set_fact("k", "old"), await api.set_fact("k", "new")
    assert (await lookup(api, "k", as_of=second["valid_from"])).json()["value"] == "new"
    assert (await lookup(api, "k", as_of=first["valid_from"])).json()["value"] == "old"
    assert (await lookup(api, "k", as_of="2001-01-01")).status_code == 404


async def test_twenty_racing_writers_leave_an_unbroken_history(api):
    await asyncio.gather(*(api.set_fact("k", n) for n in range(20)))
    versions = (await history(api, "k"))[::-1]
    assert [one["version"] for one in versions] == list(range(1, 21))
    assert sorted(one["value"] for one in versions) == list(range(20))
    assert all(before["valid_to"] == after["valid_from"] for before, after in pairwise(versions))
    assert versions[-1]["valid_to"] is None
    assert len(await api.listed()) == 1


async def test_compare_and_set_admits_one_writer(api):
    for version in (0, 1):
        writes = (
            api.put("/v1/facts", json={"key": "k", "value": [version, n], "if_version": version}) for n in range(8)
        )
        assert sorted(response.status_code for response in await asyncio.gather(*writes)) == [200] + [409] * 7


@pytest.mark.parametrize(
    "text", ["null", "false", '""', "1.10", "1e400", "123456789012345678901234567890", '{"z":1,"a":[{}]}', '"支付"']
)
async def test_a_value_comes_back_as_sent(api, text):
    body = f'{{"key":"k","value":{text}}}'.encode()
    assert (await api.put("/v1/facts", content=body, headers={"content-type": "application/json"})).is_success
    read = json.loads((await lookup(api, "k")).text, parse_float=float, object_pairs_hook=list)
    assert dict(read)["value"] == json.loads(text, object_pairs_hook=list)


async def test_one_is_not_true(api):
    assert [(await api.set_fact("k", value))["version"] for value in (1, True, "1", "1")] == [1, 2, 3, 3]


async def test_verification_belongs_to_a_version(api):
    proof = await api.capture("curl answered on 7000", source="hook")
    assert (await api.set_fact("port", 7000))["verification"] is None
    verify = {"key": "port", "version": 1, "principal": "ops", "evidence": [proof["id"]]}
    verified = await api.ok("POST", "/v1/facts/verify", verify)
    assert (verified["verification"]["principal"], verified["evidence"]) == ("ops", [proof["id"]])
    again = await api.set_fact("port", 7000, note="checked", stale_after="2020-01-01")
    assert (again["version"], again["note"], again["stale"]) == (1, "checked", True)
    assert again["verification"] == verified["verification"]
    assert (await api.set_fact("port", 7100))["verification"] is None
    assert (await api.post("/v1/facts/verify", json=verify)).status_code == 409


async def test_retraction_keeps_history_a_purge_does_not_and_versions_are_never_reused(api, database_url):
    await api.set_fact("k", "first-value")
    await api.ok("DELETE", "/v1/facts", key="k")
    assert (await lookup(api, "k")).status_code == 404
    assert await api.listed() == []
    assert (await history(api, "k"))[0]["valid_to"] is not None
    assert (await api.put("/v1/facts", json={"key": "k", "value": 2, "if_version": 1})).status_code == 409
    assert (await api.set_fact("k", 2, if_version=0))["version"] == 2
    await api.ok("DELETE", "/v1/facts", key="k", purge=True)
    assert "first-value" not in await everything_stored(database_url)
    assert (await api.set_fact("k", 3))["version"] == 3


async def test_a_miss_suggests_near_keys_of_its_own_project(api):
    await api.set_fact("api.port", 1)
    await api.set_fact("api.ports", 1, project="other")
    for key in ("api.prot", "API.PORT"):
        response = await lookup(api, key)
        assert (response.status_code, response.json()["suggestions"]) == (404, ["api.port"])


async def test_facts_are_listed_by_a_literal_prefix_in_pages(api):
    for key in ("a_b.1", "a_b.2", "a_b.3", "axb.1", "a%"):
        await api.set_fact(key, 1)
    first = await api.ok("GET", "/v1/facts", prefix="a_b", limit=2)
    rest = await api.ok("GET", "/v1/facts", prefix="a_b", cursor=first["next_cursor"])
    assert [fact["key"] for fact in first["results"] + rest["results"]] == ["a_b.1", "a_b.2", "a_b.3"]
    assert rest["next_cursor"] is None


async def test_the_record_of_a_fact_changes_only_through_the_fact(api):
    await api.set_fact("k", 1)
    [record] = (await api.ok("GET", "/v1/recent"))["results"]
    for response in (
        await api.patch(f"/v1/memories/{record['id']}", json={"tier": "cold"}),
        await api.delete(f"/v1/memories/{record['id']}"),
        await api.post("/v1/capture", json={"content": "k is 2", "supersedes": record["id"]}),
    ):
        assert response.status_code == 409
        assert "/v1/facts" in response.json()["detail"]


async def test_evidence_is_a_memory_of_the_same_project(api):
    elsewhere = await api.note("Seen elsewhere.", project="other")
    response = await api.put("/v1/facts", json={"key": "k", "value": 1, "evidence": [elsewhere["id"]]})
    assert response.status_code in (404, 422)
    assert "`evidence`" in response.json()["detail"]


async def test_a_new_note_keeps_the_id_links_and_outcomes_of_the_record(api):
    await api.set_fact("port", 7000, note="quokka")
    [record] = (await api.ok("GET", "/v1/recent"))["results"]
    other, path = await api.note("The proxy is set up by hand."), f"/v1/memories/{record['id']}"
    await api.ok("POST", "/v1/links", {"from_id": other["id"], "to_id": record["id"], "relation": "relates_to"})
    await api.ok("POST", f"{path}/outcomes", {"result": "failure"})
    await api.set_fact("port", 7000, note="wombat")
    after = await api.ok("GET", path)
    assert (after["content"], after["outcomes"]["failures"]) == ("port = 7000\nwombat", 1)
    assert after["checksum"] == sha256(after["content"].encode()).hexdigest()
    assert [one["id"] for one in (await api.ok("GET", f"{path}/lineage"))["related"]] == [other["id"]]
    hit = (await api.search("wombat", explain=True))["results"][0]
    assert (hit["id"], hit["passage"], hit["explain"]["coverage"]) == (record["id"], after["content"], 1)
    assert not any(one["explain"]["bm25"] for one in (await api.search("quokka", explain=True))["results"])


async def test_a_note_that_a_fact_superseded_stays_hidden_when_the_fact_changes_or_ends(api):
    await api.set_fact("port", 7000)
    [record] = (await api.ok("GET", "/v1/recent"))["results"]
    old = await api.note("The port is 6000.")
    await api.ok("POST", "/v1/links", {"from_id": record["id"], "to_id": old["id"], "relation": "supersedes"})
    await api.set_fact("port", 7100)
    assert await api.listed() == ["port = 7100"]
    await api.ok("DELETE", "/v1/facts", key="port")
    assert await api.listed() == []
