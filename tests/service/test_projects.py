"""Renaming and merging projects loses nothing."""

import pytest

from tests.support.keys import grant, holders
from tests.support.services import running
from tests.support.stores import exported, forget, furnish, imported, lines_of


async def move(api, action, project, to):
    return await api.send_json("POST", f"/v1/projects/{action}", {"project": project, "to": to})


def without_names(export):
    lines = [{**line, "project": None, "tags": len(line.get("tags", ()))} for line in lines_of(export)[1:-1]]
    return sorted(map(str, lines))


@pytest.mark.parametrize(("action", "to"), [("rename", "store"), ("merge", "支付")])
async def test_every_line_of_an_export_is_there_afterwards_and_nothing_is_embedded_again(api, action, to):
    await furnish(api)
    await api.embedded()
    before, found = await exported(api), await api.found("how is the billing queue locked?", project="shop")
    assert (await move(api, action, "shop", to)).json()["warnings"] == []
    assert without_names(await exported(api)) == without_names(before)
    assert await api.listed(project="shop", include_noise=True) == []
    [best, *_] = (await api.search("how is the billing queue locked?", project=to, explain=True))["results"]
    assert (best["content"], f"project:{to}" in best["tags"], bool(best["explain"]["cosine"])) == (found[0], True, True)


async def test_a_merge_changes_nothing_of_a_record_but_its_project(api):
    async def records(project):
        pages = [
            await api.ok("GET", "/v1/recent", project=project, limit=200, **hidden)
            for hidden in ({}, {"include_noise": True, "include_superseded": True})
        ]
        kept = [[one for one in page["results"] if one["id"] != note["id"]] for page in pages]
        return [[one | {"project": None, "tags": len(one["tags"])} for one in page] for page in kept]

    await furnish(api)
    note = await api.note("Already here.", project="store")
    before = await records("shop")
    await move(api, "merge", "shop", "store")
    assert await records("store") == before


async def test_a_merge_keeps_both_facts_of_one_key_and_one_current_run(api):
    for project, port, day in (("a", 1, "02"), ("b", 2, "01")):
        await api.set_fact("port", port, project=project)
        run = {"content": f"Tests of {project}", "kind": "execution_fact", "occurred_at": f"2026-01-{day}"}
        await api.ok("POST", "/v1/observations", run | {"series": "tests", "project": project})
    assert "port@a" in (await move(api, "merge", "a", "b")).json()["warnings"][0]["message"]
    assert sorted(await api.listed(project="b")) == ["Tests of a", "port = 2", "port@a = 1"]


@pytest.mark.parametrize(
    ("action", "project", "to", "code"),
    [
        ("rename", "a", "b", "project_exists"),
        ("rename", "none", "c", "project_not_found"),
        ("merge", "a", "typo", "project_not_found"),
        ("rename", "a", " ", "invalid"),
    ],
)
async def test_a_move_that_is_likely_a_mistake_is_refused(api, action, project, to, code):
    await api.capture_all([{"content": "A note.", "project": name} for name in "ab"])
    assert (await move(api, action, project, to)).json()["code"] == code


@pytest.mark.slow
async def test_keys_and_other_processes_follow_a_rename(api, settings, embedder):
    async with (
        running(settings, lambda: embedder) as second,
        holders(api, grant(), grant(projects=["a"])) as (owner, limited),
    ):
        second.headers = owner.headers
        await second.note("Before.", project="a")
        await move(owner, "rename", "a", "b")
        await second.note("In a new project of the old name.", project="a")
        assert await limited.listed() == await second.listed(project="b") == ["Before."]


@pytest.mark.parametrize("theirs", [(), (7, 20), range(0, 70, 2)], ids=["close", "with gaps", "strewn"])
@pytest.mark.slow
async def test_a_search_over_many_projects_covers_those_of_the_key_and_no_other(api, theirs):
    notes = [{"content": f"Invoice INV-{n}", "kind": "durable_memory", "project": f"p{n}"} for n in range(70)]
    await api.capture_all(notes)
    await api.embedded()
    ours = [note for number, note in enumerate(notes) if number not in theirs]
    async with holders(api, grant("reader", projects=[note["project"] for note in ours])) as (reader,):
        assert (await reader.found("INV-33"))[0] == "Invoice INV-33"
        for found in (await reader.found("invoice", limit=200), await reader.listed(limit=200)):
            assert sorted(found) == sorted(note["content"] for note in ours)


async def test_a_merge_hides_no_record_that_was_current_beside_another_of_its_series(api):
    for project in ("a", "b"):
        run = {"kind": "execution_fact", "series": project, "project": project}
        first, second = [
            (await api.ok("POST", "/v1/observations", run | {"content": f"Run {number} of {project}"}))["memory"]["id"]
            for number in (1, 2)
        ]
        await api.ok("DELETE", "/v1/links", from_id=second, to_id=first, relation="supersedes")
    await move(api, "merge", "a", "b")
    assert len(await api.listed(project="b")) == 4


async def test_a_merge_keeps_what_agents_were_told_and_the_logged_queries(api):
    async def traces(project):
        timeline = await api.ok("GET", "/v1/sessions/timeline", session_id="s-1", project=project)
        replay = await api.ok("GET", "/v1/audit/replay", project=project)
        return "advisory locks" in str(timeline), "billing queue" in str(replay)

    await api.note("We use advisory locks for the billing queue.", project="a")
    await api.note("Already here.", project="b")
    await api.ok("POST", "/v1/hooks/claude-code", {"hook_event_name": "SessionStart", "session_id": "s-1"}, project="a")
    await api.search("billing queue", project="a")
    assert await traces("a") == (True, True)
    await move(api, "merge", "a", "b")
    assert await traces("b") == (True, True)


@pytest.mark.parametrize(("action", "to"), [("rename", "c"), ("merge", "b")])
async def test_an_earlier_backup_brings_no_outdated_fact_back_under_the_old_name(api, action, to):
    for project in ("a", "b"):
        await api.set_fact("port", 1, project=project)
    backup = await exported(api)
    await api.set_fact("port", 2, project="a")
    await move(api, action, "a", to)
    before = await api.listed()
    assert (await imported(api, backup))["added"] == {}
    assert await api.listed() == before


async def test_an_import_leaves_one_current_run_of_a_command(api):
    run = {"kind": "execution_fact", "series": "tests"}
    await api.ok("POST", "/v1/observations", run | {"content": "Tests failed", "occurred_at": "2026-01-01"})
    backup = await exported(api)
    await forget(api, project="default")
    await api.ok("POST", "/v1/observations", run | {"content": "Tests passed", "occurred_at": "2026-01-02"})
    assert (await imported(api, backup, restore=True))["added"]["memory"] == 1
    assert await api.listed() == ["Tests passed"]


async def test_an_earlier_backup_does_not_make_a_user_share_again(api):
    await api.note("Already here.")
    await api.ok("POST", "/v1/share", {"all_sessions": True})
    backup = await exported(api)
    await api.ok("POST", "/v1/share", {"all_sessions": True, "shared": False})
    assert [one["code"] for one in (await imported(api, backup))["warnings"]] == ["not_sharing"]
    assert (await api.capture("Why is my pay late?", thought_type="prompt", session_id="s-1"))["user_id"] == "local"
