"""An application's users: each sees their own records and the shared ones."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from memory_service.client import AsyncClient
from memory_service.hooks import spool
from tests.reliability.embedded import faults_in
from tests.support.databases import everything_stored
from tests.support.keys import grant, holders
from tests.support.services import until
from tests.support.stores import exported, forget, imported, lines_of

PEANUTS = "I am allergic to peanuts."


async def value_for(api, user, key):
    return (await api.ok("GET", "/v1/facts/lookup", key=key, **{"user_id": user} if user else {}))["value"]


async def test_two_users_say_the_same_and_one_is_erased(api, database_url):
    ana = await api.note(PEANUTS, user_id="ana", metadata={"clinic": "Wombat Street"}, tags=["wombat"])
    receipt = await api.ok("POST", "/v1/capture", {"content": PEANUTS, "kind": "durable_memory", "user_id": "ben"})
    assert (receipt["status"], receipt["memory"]["user_id"]) == ("stored", "ben")
    assert "wombat" not in str(receipt).lower()
    for value in ("Ana Wombat", "Ana W. Wombat"):
        await api.set_fact("name", value, user_id="ana")
    assert (await api.set_fact("name", "Ben", user_id="ben"))["version"] == 1
    await api.search("where does the wombat live", user_id="ana")
    users = (await api.ok("GET", "/v1/users"))["results"]
    assert [(one["user_id"], one["records"]) for one in users] == [("ana", 2), ("ben", 2)]
    bens = await exported(api, user_id="ben")

    assert await api.ok("DELETE", "/v1/users/ana") == {"records": 1, "fact_versions": 2, "queries": 1, "spooled": 0}

    everything = await everything_stored(database_url)
    assert [trace for trace in ("wombat", "'ana'", ana["id"]) if trace in everything.lower()] == []
    assert await exported(api, user_id="ben") == bens
    assert (await api.found("peanuts", user_id="ben"), await value_for(api, "ben", "name")) == ([PEANUTS], "Ben")
    await api.embedded()
    assert await faults_in(database_url) == {}


async def test_an_erased_user_comes_back_neither_from_the_spool_nor_from_an_export(api, settings, monkeypatch):
    await api.note(PEANUTS, user_id="ana")
    await api.set_fact("name", "Ana", user_id="ana")
    backup = await exported(api)
    monkeypatch.setenv("MEMORY_HOME", str(settings.home))
    spool.add("http://127.0.0.1:1", [{"content": "My street is Wombat Street.", "user_id": "ana"}])
    assert (await api.ok("DELETE", "/v1/users/ana"))["spooled"] == 1
    await imported(api, backup)
    assert await api.listed(user_id="ana", include_noise=True) == []
    assert not [file for file in settings.home.rglob("*") if file.is_file() and b"Wombat" in file.read_bytes()]


async def test_a_spooled_event_is_erased_with_the_person_whose_key_it_came_with(api, settings, monkeypatch):
    monkeypatch.setenv("MEMORY_HOME", str(settings.home))
    async with holders(api, grant("writer", principal="ann"), grant()) as (ann, admin):
        monkeypatch.setenv("MEMORY_API_KEY", ann.key.key)
        spool.add("http://127.0.0.1:1", [{"content": "My street is Wombat Street."}])
        assert [(await admin.ok("DELETE", f"/v1/users/{user}"))["spooled"] for user in ("local", "ann")] == [0, 1]


async def test_every_filter_holds_on_the_fact_route_of_context(api):
    await api.set_fact("ana.address", "12 Wombat Street", user_id="ana")
    await api.set_fact("office.address", "3 Quay Road", agent_id="clerk")
    assert "Wombat" in (await api.context("ana.address", user_id="ana"))["text"]
    assert "Wombat" not in (await api.context("ana.address", user_id="ben"))["text"]
    assert (await api.context("office.address", agent_id="clerk"))["route"] == "fact"
    for narrowing in ({"principal": "ben"}, {"agent_id": "other"}, {"tags": ["x"]}, {"metadata": {"a": 1}}):
        assert (await api.context("office.address", **narrowing))["text"] == ""


@pytest.mark.parametrize("field", ["user_id", "principal"])
@pytest.mark.parametrize("blank", ["", " ", "\u200b"])
async def test_a_blank_name_is_refused_and_not_read_as_everyone(api, field, blank):
    response = await api.send_json("POST", "/v1/search", {"query": "peanuts", field: blank})
    assert (response.status_code, field in response.json()["detail"]) == (422, True)
    assert (await api.get("/v1/recent", params={field: blank})).status_code == 422


@pytest.mark.parametrize(
    ("one", "other"), [("aB3x", "Ab3X"), ("a/b c", "a/b"), ("张三", "李四"), ("x%_'", "x"), ("..", ".")]
)
async def test_ids_that_differ_are_two_users(api, one, other):
    await api.note(PEANUTS, user_id=one)
    assert (await api.listed(user_id=one), await api.listed(user_id=other)) == ([PEANUTS], [])
    async with AsyncClient(api.url) as client:
        assert [(await client.erase_user(user)).records for user in (other, one)] == [0, 1]


async def test_a_users_own_fact_comes_before_the_shared_one(api):
    await api.set_fact("editor.theme", "light")
    await api.set_fact("editor.theme", "dark", user_id="ana")
    await api.embedded()
    assert [await value_for(api, user, "editor.theme") for user in ("ana", "ben", None)] == ["dark", "light", "light"]
    assert [one["value"] for one in (await api.ok("GET", "/v1/facts", user_id="ana"))["results"]] == ["dark"]
    for told in (await api.found("editor theme", user_id="ana"), await api.context(project="default", user_id="ana")):
        assert ("dark" in str(told), "light" in str(told)) == (True, False)
    await api.ok("DELETE", "/v1/facts", key="editor.theme", user_id="ana")
    assert await value_for(api, "ana", "editor.theme") == "light"


async def test_nothing_is_superseded_across_users(api):
    shared, anas = await api.note("The shop opens at nine."), await api.note("I open it at ten.", user_id="ana")
    for older, status in ((anas, 404), (shared, 409)):
        body = {"content": "It opens at noon.", "user_id": "ben", "supersedes": older["id"]}
        assert (await api.send_json("POST", "/v1/capture", body)).status_code == status
    for user in ("ana", "ben"):
        run = {"content": f"pytest passed for {user}", "kind": "execution_fact", "series": "pytest", "user_id": user}
        await api.ok("POST", "/v1/observations", run)
    assert await api.listed(user_id="ana") == ["pytest passed for ana", anas["content"], shared["content"]]


async def test_an_application_acts_for_any_user_and_is_no_admin(api):
    async with holders(api, grant("writer", principal="chat", application=True)) as (app,):
        assert (await app.note(PEANUTS, user_id="ana"))["principal"] == "chat"
        await app.note("Our support line closes at six.")
        assert await app.listed() == ["Our support line closes at six."]
        assert len(await app.listed(user_id="ana")) == 2
        assert [line["content"] for line in lines_of(await exported(app, user_id="ana")) if "content" in line] == [
            PEANUTS
        ]
        for path in ("/v1/keys", "/v1/recent?all_users=true"):
            assert (await app.get(path)).status_code == 403
        assert (await forget(app, user_id="ana"))["records"] == 1


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ({"topic": "food"}, [0, 2]),
        ({"topic": ["travel", "work"]}, [1]),
        ({"topic": {"in": ["food"]}, "stars": {"gte": 3}}, [2]),
        ({"stars": {"gt": 1, "lt": 10}}, [0, 2]),
        ({"day": {"lte": "2026-02-01"}}, [0]),
        ({"place.city": "Porto"}, [1]),
        ({"paid": True}, [2]),
        ({"x'; DROP TABLE memories; --": 1}, []),
    ],
)
async def test_metadata_is_a_filter(api, wanted, found):
    kept = [
        {"topic": "food", "stars": 2, "day": "2026-01-15"},
        {"topic": "travel", "stars": "5", "place": {"city": "Porto"}, "day": 3},
        {"topic": "food", "stars": 4.5, "paid": True},
    ]
    for number, metadata in enumerate(kept):
        await api.note(f"Review {number}", metadata=metadata)
    expected = [f"Review {number}" for number in found]
    assert sorted(await api.found("review", metadata=wanted)) == expected
    assert sorted(await api.listed(metadata=json.dumps(wanted))) == expected


async def test_several_projects_in_one_search(api):
    for project in ("a", "b", "c"):
        await api.note(f"Invoices of {project}", project=project)
    assert sorted(await api.found("invoices", projects=["A", "c", "none"])) == ["Invoices of a", "Invoices of c"]


@pytest.mark.parametrize("left_the_indexes", [False, True])
async def test_an_expired_record_is_hidden_until_it_is_pruned(api, left_the_indexes):
    soon = (datetime.now(UTC) + timedelta(seconds=1)).isoformat()
    gone = await api.note("The gate code changes tonight.", expires_at=soon)
    kept = await api.note("The gate is green.", expires_at="2999-01-01")

    async def is_hidden():
        return await api.listed(include_noise=True, include_superseded=True) == [kept["content"]]

    await until(is_hidden)
    if left_the_indexes:
        await api.service.indexer.hide_expired()
    assert await api.found("gate code") == [kept["content"]]
    assert "tonight" not in (await api.context(project="default"))["text"]
    assert (await api.note(gone["content"]))["id"] != gone["id"]
    assert (await api.get(f"/v1/memories/{gone['id']}")).is_success
    assert (await forget(api, tiers=["cold"], until="2020-01-01"))["records"] == 1
    assert (await api.get(f"/v1/memories/{gone['id']}")).status_code == 404


async def test_new_content_makes_a_version_that_keeps_the_rest(api):
    rest = {"tier": "warm", "tags": ["diet"], "track": "t", "branch": "b", "metadata": {"a": 1}, "user_id": "ana"}
    old = await api.note(PEANUTS, expires_at="2999-01-01", **rest)
    new = await api.ok("PATCH", f"/v1/memories/{old['id']}", {"content": "I am allergic to cashews.", "user_id": "ana"})
    kept = (*rest, "kind", "expires_at")
    assert [new[name] for name in kept] == [old[name] for name in kept]
    assert await api.found("which nuts make me ill", user_id="ana") == [new["content"]]
    assert (await api.ok("GET", f"/v1/memories/{old['id']}"))["superseded_by"] == new["id"]
