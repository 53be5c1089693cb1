"""Attempts to reach another project or workspace that take more than one call."""

import pytest

from tests.support.keys import grant, holders
from tests.support.services import no_model, running
from tests.support.stores import exported, imported


@pytest.mark.slow
async def test_health_counts_only_the_callers_own_backlog(settings):
    grants = grant(), grant(projects=["shop"]), grant(workspace="rival")
    async with running(settings, no_model) as api, holders(api, *grants) as (owner, member, rival):
        for project in ("shop", "vault", "vault"):
            await owner.capture("3 passed", kind="execution_fact", project=project)
        told = [(await one.ok("GET", "/health"))["pending_embeddings"] for one in (owner, member, rival, api)]
    assert told == [3, 1, 0, 0]


async def test_our_record_cannot_be_linked_compared_or_superseded_from_theirs(api):
    async with holders(api, grant(), grant(projects=["default"]), grant(workspace="rival")) as (owner, *outsiders):
        ours = (await owner.note("The merger closes on Friday.", project="vault"))["id"]
        for outsider in outsiders:
            theirs = (await outsider.note("Any news?"))["id"]
            responses = [await outsider.get(f"/v1/memories/{theirs}/compare", params={"other": ours})]
            for one, other in ((ours, theirs), (theirs, ours)):
                link = {"from_id": one, "to_id": other, "relation": "supersedes"}
                responses.append(await outsider.post("/v1/links", json=link))
            assert {response.json()["code"] for response in responses} == {"memory_not_found"}


async def test_only_an_admin_writes_for_someone_else(api):
    async with holders(api, grant(principal="ops"), grant("writer", principal="bot")) as (admin, writer):
        assert (await writer.note("Mine"))["principal"] == "bot"
        assert (await writer.note("Mine, by name", principal=" bot "))["principal"] == "bot"
        assert (await admin.set_fact("port", 1, principal="board"))["principal"] == "board"
        for method, path, body in (
            ("POST", "/v1/capture", {"content": "Theirs"}),
            ("POST", "/v1/observations", {"content": "Theirs"}),
            ("PUT", "/v1/facts", {"key": "port", "value": 2}),
            ("POST", "/v1/facts/verify", {"key": "port", "version": 1}),
        ):
            response = await writer.send_json(method, path, body | {"principal": "board"})
            assert (response.status_code, response.json()["code"]) == (403, "principal_forbidden")


async def test_one_export_in_two_workspaces_makes_two_stores(api):
    async with holders(api, grant(), grant(workspace="rival")) as (first, second):
        note = await first.note("The merger closes on Friday.")
        noise = await first.capture("ls -la", kind="hook_event")
        export = await exported(first)
        assert (await imported(second, export))["added"] == {"memory": 2}
        for reader, other in ((first, second), (second, first)):
            for _ in range(3):
                await reader.ok("GET", f"/v1/memories/{noise['id']}")
            assert len((await reader.ok("GET", "/v1/audit/suspects"))["results"]) == 1
            if reader is first:
                assert (await other.ok("GET", "/v1/audit/suspects"))["results"] == []
        await second.ok("DELETE", f"/v1/memories/{note['id']}")
        assert await exported(first) == export


async def test_an_import_with_one_line_outside_the_keys_projects_writes_nothing(api):
    async with holders(api, grant(), grant(workspace="rival", projects=["a"])) as (owner, limited):
        for project in ("a", "b"):
            await owner.note("A note", project=project)
        headers = {"content-type": "application/x-ndjson"}
        refusal = await limited.post("/v1/import", content=await exported(owner), headers=headers)
        assert (refusal.status_code, refusal.json()["code"]) == (403, "project_forbidden")
        assert await limited.listed() == []


async def test_forgetting_by_filters_stops_at_the_keys_projects(api):
    async with holders(api, grant(), grant(projects=["a"]), grant(workspace="rival")) as (owner, limited, rival):
        for caller, project in ((owner, "a"), (owner, "b"), (rival, "a")):
            await caller.note("A note", project=project, tags=["old"])
        preview = await limited.ok("POST", "/v1/forget", {"tags": "old"})
        await limited.ok("POST", "/v1/forget", {"tags": "old", "confirmation": preview["confirmation"]})
        assert [len(await caller.listed()) for caller in (limited, owner, rival)] == [0, 1, 1]
