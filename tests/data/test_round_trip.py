"""What an export holds comes back exactly."""

import asyncio
import json

import pytest

from memory_service.api.archive import MOST_OF_A_WORKSPACE
from memory_service.client import AsyncClient, Client, ServiceError
from tests.support.databases import connected, everything_stored
from tests.support.services import no_model, running, until
from tests.support.stores import all_records, as_seen, exported, file_of, furnish, imported, lines_of, send_export

pytestmark = pytest.mark.slow

# Whoever adds a table or a column must export it, or say here why not.
NOT_EXPORTED = {
    "scopes": "numbers for the names of projects, which every line holds",
    "migrations": "the schema's own",
    "models": "vectors",
    "passages": "vectors",
    "totals": "derived from the content",
    "memories.cuts": "derived from the content",
    "ingested": "only spares reading a transcript again",
    "sizes": "derived from the content",
    "renames": "tells the running processes to read names again",
    "checkouts": "keyed by names, and restored in tests/hooks/test_projects.py",
    "word_lists": "derived from the content",
    "postings": "derived from the content",
    "api_keys": "keys",
    "recalls": "the recall log",
    "recall_counts": "the recall log",
    "reviews.opened": "the recall log",
    "told": "a log of what hooks said, made of the records",
    "injections": "what live sessions were shown",
}


async def columns_to_restore(url):
    """The values of each such column, by table, with the project's name in place of its number."""
    tables = {}
    async with connected(url) as connection:
        for table, columns in await connection.fetch(
            """SELECT table_name, array_agg(column_name::text) FROM information_schema.columns
            JOIN pg_tables ON schemaname = table_schema AND tablename = table_name
            WHERE table_schema = 'public' GROUP BY 1"""
        ):
            if table not in NOT_EXPORTED:
                kept = [name for name in columns if name != "scope" and f"{table}.{name}" not in NOT_EXPORTED]
                assert "scope" in columns, f"{table} is neither exported nor listed in NOT_EXPORTED"
                texts = ", ".join(f't."{name}"::text' for name in sorted(kept))
                rows = await connection.fetch(f"SELECT project, {texts} FROM {table} t JOIN scopes s ON s.id = t.scope")
                tables[table] = sorted((dict(row) for row in rows), key=repr)
    return tables


def require_values_everywhere(tables):
    """A column that the sample leaves alone would come back the same whether or not it is exported."""
    for table, rows in tables.items():
        assert rows, f"furnish() leaves {table} empty: export it and fill it, or list it in NOT_EXPORTED"
        for column in rows[0]:
            values = {row[column] for row in rows} - {None, "", "0", "false", "{}"}
            assert values, f"furnish() leaves {table}.{column} empty: export it and fill it, or list it in NOT_EXPORTED"


async def test_every_table_and_column_is_restored_or_listed_as_left_out(api, other):
    await furnish(api)
    await imported(other, await exported(api))
    source = await columns_to_restore(api.service.settings.database_url)
    require_values_everywhere(source)
    assert await columns_to_restore(other.service.settings.database_url) == source


@pytest.mark.parametrize(
    "change",
    [
        "CREATE TABLE pins (scope integer, memory uuid)",
        "CREATE TABLE pins (memory uuid)",
        "ALTER TABLE links ADD weight integer NOT NULL DEFAULT 0",
    ],
)
async def test_a_new_table_or_column_fails_that_test(api, database_url, change):
    await furnish(api)
    async with connected(database_url) as connection:
        await connection.execute(change)
    with pytest.raises(AssertionError, match=r"(pins|links\.weight).*NOT_EXPORTED"):
        require_values_everywhere(await columns_to_restore(database_url))


async def test_the_restored_store_answers_as_the_first_did(api, other):
    await furnish(api)
    export = await exported(api)
    report = await imported(other, export)
    assert sum(report["added"].values()) == len(lines_of(export)) - 2
    assert (report["present"], report["skipped"], report["warnings"]) == ({}, {}, [])
    assert await exported(other) == export
    assert (await other.ok("GET", "/v1/audit/suspects")) == (await api.ok("GET", "/v1/audit/suspects"))
    assert await as_seen(other) == await as_seen(api)
    await other.embedded()
    (best, *_) = (await other.search("advisory locking of payment jobs", explain=True))["results"]
    assert best["content"].startswith("We use advisory locks")
    assert best["explain"]["meaning"] > 0
    assert (await other.found("备份"))[0] == "数据库备份每晚运行"


async def test_the_restored_store_keeps_the_promises_of_the_first(api, other):
    await furnish(api)
    await imported(other, await exported(api))
    for key, status in (("decision-1", 409), ("mistake-1", 410)):
        retry = {"content": "Another text", "project": "shop", "idempotency_key": key}
        assert (await other.post("/v1/capture", json=retry)).status_code == status
    assert (await other.set_fact("old.user", "y", project="shop"))["version"] == 2
    run = {"content": "pytest: passed", "kind": "execution_fact", "series": "pytest", "project": "shop"}
    await other.ok("POST", "/v1/observations", run)
    assert [text for text in await other.listed() if text.startswith("pytest")] == ["pytest: passed"]


async def test_importing_twice_or_into_the_source_changes_nothing(api, other):
    await furnish(api)
    export = await exported(api)
    await imported(other, export)
    for service in (api, other):
        await service.embedded()
        await service.service.recall_log.flush()
        before = await everything_stored(service.service.settings.database_url)
        report = await imported(service, export)
        assert (report["added"], report["skipped"], report["warnings"]) == ({}, {}, [])
        assert await everything_stored(service.service.settings.database_url) == before


async def test_two_imports_at_once_add_each_line_once(api, other):
    await furnish(api)
    export = await exported(api)
    reports = await asyncio.gather(imported(other, export), imported(other, export))
    assert sum(sum(report["added"].values()) for report in reports) == len(lines_of(export)) - 2
    assert await exported(other) == export


async def test_an_import_restores_what_was_forgotten_if_asked_and_undoes_no_later_change(api):
    old = await api.note("Pool size is 20")
    lost = await api.note("Pool size is 200", supersedes=old["id"], idempotency_key="k")
    kept = await api.note("Tabs, not spaces")
    await api.set_fact("port", 1)
    export = await exported(api)
    await api.ok("DELETE", f"/v1/memories/{lost['id']}")
    await api.ok("PATCH", f"/v1/memories/{kept['id']}", {"tier": "cold"})
    await api.set_fact("port", 2)
    report = await imported(api, export, restore=True)
    assert report["added"] == {"memory": 1, "link": 1, "idempotency_key": 1}
    assert await api.listed() == ["port = 2", "Tabs, not spaces", "Pool size is 200"]
    assert (await api.ok("GET", f"/v1/memories/{kept['id']}"))["tier"] == "cold"
    assert await api.note("Pool size is 200", supersedes=old["id"], idempotency_key="k") == lost


async def test_a_fact_with_a_history_of_its_own_is_left_alone_and_reported(api, other):
    for value in (1, 2):
        await api.set_fact("port", value)
    await other.set_fact("port", 9)
    report = await imported(other, await exported(api))
    assert (report["skipped"], report["warnings"][0]["code"]) == ({"fact": 2}, "fact_differs")
    assert await other.listed() == ["port = 9"]


async def test_versions_purged_after_the_export_are_not_used_again(api):
    await api.set_fact("port", 1)
    export = await exported(api)
    await api.set_fact("port", 2)
    await api.ok("DELETE", "/v1/facts", key="port", purge=True)
    await imported(api, export)
    assert (await api.set_fact("port", 3))["version"] == 3


async def test_an_edited_file_cannot_leave_the_store_inconsistent(api, other):
    one, two, cited = [await api.note(text) for text in ("One", "Two", "Cited")]
    await api.ok("POST", "/v1/links", {"from_id": two["id"], "to_id": one["id"], "relation": "supersedes"})
    await api.ok("POST", "/v1/links", {"from_id": two["id"], "to_id": cited["id"], "relation": "relates_to"})
    await api.set_fact("port", 1, evidence=[cited["id"], one["id"]])
    *lines, end = [line for line in lines_of(await exported(api)) if line.get("id") != cited["id"]]
    link = next(line for line in lines if line.get("relation") == "supersedes")
    cycle = link | {"from_id": one["id"], "to_id": two["id"]}
    report = await imported(other, file_of([*lines, cycle, lines[1], lines[1] | {"project": "copy"}, end]))
    assert (report["skipped"], report["present"]) == ({"link": 2, "memory": 1}, {"memory": 1})
    assert (await other.ok("GET", "/v1/facts/lookup", key="port"))["evidence"] == [one["id"]]
    assert await other.listed() == ["port = 1", "Two"]


async def test_a_cut_off_file_is_refused_and_nothing_is_written(api, other):
    await furnish(api)
    export = await exported(api)
    for size in (0, len(export) // 2, export.rindex(b'{"type":"end"'), len(export) - 3):
        response = await send_export(other, export[:size])
        assert (response.status_code, response.json()["code"]) == (422, "cut_off")
    assert await all_records(other) == []


async def test_a_password_is_in_no_export_and_none_gets_in_by_import(api, other):
    password, commit = "kW7vq2Lx9Zr4", "3f786850e387550fdab836ed7e6dc881de23001b"
    url = f"postgres://app:{password}@db.test/shop"
    note = await api.note(f"Use {url} since {commit}", metadata={"a": {"b": url}}, tags=[url], idempotency_key=url)
    await api.ok("POST", f"/v1/memories/{note['id']}/outcomes", {"result": "success", "note": url})
    assert (await api.put("/v1/facts", json={"key": "db", "value": url})).status_code == 422
    await api.set_fact("db", "in the vault", note=url)
    export = await exported(api)
    assert password.lower() not in export.decode().lower()
    assert commit.encode() in export
    header, memory, outcome, fact, *rest = lines_of(export)
    memory |= {"content": url, "checksum": None, "metadata": {"a": url}, "tags": [url], "reason": url}
    fact |= {"value": f"the password is `{password}`"}  # which the first release let through
    report = await imported(other, file_of([header, memory, outcome | {"note": url}, fact | {"note": url}, *rest]))
    assert {warning["code"] for warning in report["warnings"]} == {"secret_redacted"}
    assert password.lower() not in (await everything_stored(other.service.settings.database_url)).lower()


async def test_a_record_that_cleaning_made_longer_than_the_limit_comes_back(api, other):
    await api.note("\x00 " * 400_000 + "end", metadata={"urls": ["a://b:c9x@d"] * 1000})
    export = await exported(api)
    await imported(other, export)
    assert await exported(other) == export


async def test_the_first_and_the_last_instant_come_back(api, other):
    instants = ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"]
    for instant in instants:
        await api.set_fact(instant, 1, stale_after=instant)
        await api.note(f"At {instant}", occurred_at=instant)
    await imported(other, await exported(api))
    assert [fact["stale_after"] for fact in (await other.ok("GET", "/v1/facts"))["results"]] == instants
    assert await all_records(other) == await all_records(api)


@pytest.fixture
async def large(settings):
    """Its export is larger than the buffers between it and a caller who does not read."""
    async with running(settings, no_model) as api:
        for _ in range(4):
            await api.capture("x" + "\x01" * 700_000, kind="hook_event")
        yield api


async def test_an_export_is_one_moment_whatever_is_written_meanwhile(large):
    late = await large.note("In the last project", project="zoo")
    before = await exported(large)
    async with large.stream("GET", "/v1/export") as response:
        pieces = response.aiter_bytes()
        first = await anext(pieces)
        assert await open_snapshots(large) == 1
        await large.ok("DELETE", f"/v1/memories/{late['id']}")
        await large.set_fact("new", 1, project="zoo")
        assert first + b"".join([piece async for piece in pieces]) == before


async def open_snapshots(api):
    async with connected(api.service.settings.database_url) as connection:
        return await connection.fetchval(
            """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND xact_start IS NOT NULL
            AND query LIKE '%has_history%' AND pid <> pg_backend_pid()"""
        )


async def test_stalled_exports_cannot_take_every_connection_and_end_with_their_callers(large):
    stalled = [
        await large.send(large.build_request("GET", "/v1/export"), stream=True) for _ in range(MOST_OF_A_WORKSPACE)
    ]
    refusal = await large.get("/v1/export")
    assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "5")
    await large.note("Writes go on")
    for response in stalled:
        await response.aclose()

    async def ended():
        return not await open_snapshots(large)

    await until(ended)
    assert json.loads((await exported(large)).splitlines()[-1])["type"] == "end"


async def test_a_client_is_told_when_an_export_breaks_off(large):
    async with AsyncClient(large.url) as client, connected(large.service.settings.database_url) as connection:
        pieces = client.export()
        await anext(pieces)
        await connection.execute(
            """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE datname = current_database() AND query LIKE '%has_history%' AND pid <> pg_backend_pid()"""
        )
        with pytest.raises(ConnectionError):
            [piece async for piece in pieces]


async def test_both_clients_pipe_one_store_into_another(api, other):
    await furnish(api)

    def pipe():
        with Client(api.url) as source, Client(other.url) as target:
            with pytest.raises(ServiceError, match="is empty"):
                target.import_(b"")
            return target.import_(source.export("支付"))

    assert (await asyncio.to_thread(pipe)).added["memory"] == 2
    async with AsyncClient(api.url) as source, AsyncClient(other.url) as target:
        assert (await target.import_(source.export())).present["memory"] == 2
    assert await exported(other) == await exported(api)
