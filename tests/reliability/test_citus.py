"""Beyond one database server. All but the first test need MEMORY_TEST_DATABASE_URL to name a Citus coordinator."""

import json
import re
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from memory_service.api import logs
from memory_service.store import migrations, setup
from memory_service.store.database import Database
from memory_service.store.setup import SETTINGS
from tests.support.databases import SHARDS, citus_nodes, connected, everything_stored, new_database
from tests.support.services import environment, no_model, run_cli, running
from tests.support.stores import as_seen, furnish

pytestmark = pytest.mark.slow

LATER = migrations.Migration(
    "9999_later",
    """
CREATE TABLE colours (name text PRIMARY KEY);
CREATE TABLE pins (
    scope integer, memory uuid, colour text REFERENCES colours, PRIMARY KEY (scope, memory),
    FOREIGN KEY (scope, memory) REFERENCES memories ON DELETE CASCADE);
ALTER TABLE memories ADD pinned boolean;
""",
)


@pytest.fixture
async def nodes(server_url):
    return await citus_nodes(server_url) or pytest.skip("The test server is not a Citus coordinator")


async def layout(url):
    """The type and the colocation group of each table."""
    async with connected(url) as connection:
        rows = await connection.fetch(
            """SELECT tablename, citus_table_type, colocation_id FROM pg_tables
               LEFT JOIN citus_tables ON table_name::text = tablename WHERE schemaname = 'public'"""
        )
    return {table: (kind, group) for table, kind, group in rows}


async def test_without_citus_the_command_says_what_it_needs(server_url, tmp_path):
    code, _, errors = await run_cli(environment(tmp_path / "home"), "distribute")
    assert (code, "MEMORY_DATABASE_URL" in errors, (tmp_path / "home").exists()) == (1, True, False)
    async with new_database(server_url, citus=False) as url:
        code, _, errors = await run_cli(environment(tmp_path / "home", MEMORY_DATABASE_URL=url), "distribute")
    assert (code, "CREATE EXTENSION citus" in errors) == (1, True)


async def test_one_command_distributes_a_store_in_use_and_a_second_run_changes_nothing(nodes, server_url, settings):
    async with new_database(server_url) as url, running(replace(settings, database_url=url), no_model) as api:
        await furnish(api)
        before, env = await as_seen(api), environment(settings.home, MEMORY_DATABASE_URL=url)
        async with connected(url) as connection:
            await connection.execute("CREATE TABLE not_ours (scope integer)")

        code, output, errors = await run_cli(env, "distribute", "--shards", SHARDS, "--json")
        assert code == 0, errors
        done, tables = json.loads(output), await layout(url)
        assert (done["shards"], done["nodes"]) == (SHARDS, len(nodes) - 1)
        assert tables.keys() - done["distributed"] == {"migrations", "not_ours"}
        copied = {table for table in done["distributed"] if tables[table] != tables["totals"]}
        assert (copied, tables["totals"][0]) == (
            {"scopes", "models", "api_keys", "checkouts", "renames"},
            "distributed",
        )
        assert await as_seen(api) == before
        async with connected(url) as connection:
            assert await connection.fetchval("SELECT pg_relation_size('memories')") == 0

        again = f"Already distributed. Shards: {SHARDS}. Nodes: {len(nodes) - 1}.\n"
        assert (await run_cli(env, "distribute"))[:2] == (0, again)
        assert (await layout(url), await as_seen(api)) == (tables, before)
        assert (await api.note("Written afterwards", project="new"))["content"] in await api.listed()


async def test_the_tables_of_a_later_migration_are_distributed_as_it_runs(nodes, settings, database_url, monkeypatch):
    async with running(settings, no_model) as api:
        await api.note("Kept through the upgrade")
    later = [*migrations.shipped(), LATER]
    monkeypatch.setattr(migrations, "shipped", lambda: later)
    await setup.prepare(database_url)
    tables = await layout(database_url)
    assert (tables["pins"], tables["colours"]) == (tables["memories"], tables["scopes"])
    assert "Kept through the upgrade" in await everything_stored(database_url)


async def test_the_workers_search_with_our_settings(nodes, api, database_url):
    for host, port in nodes[1:]:
        async with connected(database_url, host=host, port=port) as worker:
            assert {name: await worker.fetchval(f"SHOW {name}") for name in SETTINGS} == SETTINGS


async def test_a_projects_capture_search_and_fact_lookup_each_reach_one_shard(nodes, api, database_url, monkeypatch):
    for number in range(8):
        await api.note(f"The billing queue of team {number} uses advisory locks.", project=f"p{number}", session_id="s")
    await api.set_fact("port", 7000, project="p3")
    async with connected(database_url) as connection:
        shards = await connection.fetch(
            "SELECT shardid::text, shardminvalue FROM pg_dist_shard WHERE shardminvalue IS NOT NULL"
        )
    ranges, sent, connect = dict(map(tuple, shards)), [], Database.connection

    @asynccontextmanager
    async def listening(database):
        """Citus reports each command that it sends. Background work, which has no request id, is not listened to."""

        def note(_, message):
            sent.append(message.message)

        async with connect(database) as connection:
            if not logs._request_id.get():
                yield connection
                return
            connection.add_log_listener(note)
            await connection.execute("SET citus.log_remote_commands = on")
            yield connection
            await connection.execute("RESET citus.log_remote_commands")
            connection.remove_log_listener(note)

    async def reached(call):
        """How many shards. The tables' shards for one range of scopes lie together, and count as one."""
        sent.clear()
        assert await call
        return len({ranges[number] for number in re.findall(r"_(\d{6,})\b", " ".join(sent)) if number in ranges})

    monkeypatch.setattr(Database, "connection", listening)
    ours = {"project": "p3"}
    assert await reached(api.note("Invoices are locked.", idempotency_key="k", session_id="s", **ours)) == 1
    assert await reached(api.capture("lock the invoices", kind="user_prompt", **ours)) == 1
    assert await reached(api.found("billing locks", **ours)) == 1
    assert await reached(api.found("invoices", include_noise=True, session_id="s", **ours)) == 1
    assert await reached(api.listed(**ours)) == 1
    assert await reached(api.set_fact("port", 7100, **ours)) == 1
    assert await reached(api.ok("GET", "/v1/facts/lookup", key="port", **ours)) == 1
    ana = ours | {"user_id": "ana"}
    assert await reached(api.note("I am allergic to peanuts.", **ana)) == 1
    assert await reached(api.found("peanuts", **ana)) == await reached(api.listed(**ana)) == 1
    assert await reached(api.found("billing locks")) > 1


async def test_reads_over_every_project_gather_from_all_the_shards(nodes, api):
    notes = [f"The billing queue of team {number} uses advisory locks." for number in range(8)]
    for number, note in enumerate(notes):
        await api.note(note, project=f"p{number}", session_id="s", tags=["db"])
        await api.capture("From now on always lock the billing queue", kind="user_prompt", project=f"p{number}")
    for filters in ({}, {"tags": ["db"]}, {"include_noise": True}, {"include_noise": True, "session_id": "s"}):
        assert set(notes) <= set(await api.found("billing queue", limit=50, **filters))
        assert set(notes) <= set(await api.listed(**filters))
    assert (await api.search("lock the billing queue"))["withheld"] == len(notes)
    assert (await api.context("billing queue", depth="deep"))["sources"]
    assert (await api.ok("GET", "/v1/audit/suspects"))["results"]
    assert (await api.ok("POST", "/v1/audit/compare", {"query": "billing queue"}))["everything"]
    for report in ("/v1/stats", "/v1/audit/facts"):
        await api.ok("GET", report)
