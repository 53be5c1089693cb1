"""Who changed a record or checked a fact, and when."""

from tests.support.databases import everything_stored
from tests.support.scene import hours_ago


async def test_history_has_every_change_through_each_version_of_the_text(api, database_url, cli):
    first = await api.note("The zeppelin leaves on Monday.", tags=["travel"], track="q3", branch="main", tier="warm")
    path = f"/v1/memories/{first['id']}"
    await api.ok("PATCH", path, {"tags": ["travel", "dates"], "tier": "durable"})
    second = await api.ok("PATCH", path, {"content": "It leaves on Tuesday.", "branch": None})
    last = await api.ok("PATCH", f"/v1/memories/{second['id']}", {"content": "It left.", "track": "q4", "tier": "warm"})

    history = await api.ok("GET", f"/v1/memories/{last['id']}/history")
    assert [(one["field"], one["before"], one["after"], one["edited_by"]) for one in history["edits"]] == [
        ("content", "It leaves on Tuesday.", "It left.", "local"),
        ("track", "q3", "q4", "local"),
        ("content", "The zeppelin leaves on Monday.", "It leaves on Tuesday.", "local"),
        ("branch", "main", None, "local"),
        ("tags", "travel", "dates travel", "local"),
    ]
    assert [one["tier"] for one in history["placements"]] == ["durable", "warm"]
    assert "dates travel" in (await cli("show", last["id"], "--history"))[1]

    await api.ok("DELETE", path)
    assert "zeppelin" not in await everything_stored(database_url)
    assert (await api.ok("GET", f"/v1/memories/{last['id']}/history"))["edits"][2]["before"] is None


async def test_a_correction_of_a_record_that_has_changed_since_is_refused(api):
    path = f"/v1/memories/{(await api.note('Refunds take a week.'))['id']}"
    for change in ({"tags": ["money"]}, {"branch": "main"}, {"tier": "warm"}, {"content": "Refunds take a day."}):
        seen = {"if_revision": (await api.ok("GET", f"{path}/history"))["revision"]}
        await api.ok("PATCH", path, change | seen)
        late = await api.send_json("PATCH", path, {"track": "late"} | seen)
        assert (late.status_code, late.json()["code"]) == (409, "record_changed")


async def test_every_verification_is_kept_and_one_ends_staleness(api):
    async def verify(**fields):
        return await api.send_json("POST", "/v1/facts/verify", {"key": "api.port", "version": 1} | fields)

    await api.set_fact("api.port", 7000, stale_after=hours_ago(1))
    assert (await verify(stale_after=hours_ago(1))).status_code == 422
    await verify(principal="ana", note="asked ops")
    fact = await api.ok("GET", "/v1/facts/lookup", key="api.port")
    assert (fact["stale"], fact["stale_after"]) == (False, None)

    await verify(principal="ben", stale_after="2999-01-01")
    await verify(principal="cy")
    fact = await api.ok("GET", "/v1/facts/lookup", key="api.port")
    assert (fact["verification"]["principal"], fact["stale_after"]) == ("cy", "2999-01-01T00:00:00Z")
    assert [(one["principal"], one["note"]) for one in fact["earlier_verifications"]] == [
        ("ben", None),
        ("ana", "asked ops"),
    ]
