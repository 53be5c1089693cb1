"""An upgrade changes the schema whole or not at all, once, and never the records."""

import asyncio
from dataclasses import replace

import pytest

from memory_service.protocol.errors import SetupError
from memory_service.store import migrations, setup
from memory_service.store.migrations import Migration
from tests.support.databases import connected, everything_stored
from tests.support.services import environment, no_model, run_cli, running, until
from tests.support.stores import as_seen, furnish

pytestmark = pytest.mark.slow

SHIPPED = migrations.shipped()
GATE = 7411_9999
REWRITE = Migration("9998_rewrite", "ALTER TABLE facts ADD rewrites integer DEFAULT 0; UPDATE facts SET rewrites = 1")
GATED = Migration("9999_gated", f"SELECT pg_advisory_xact_lock({GATE}); UPDATE facts SET rewrites = rewrites + 1")


@pytest.fixture
async def seen(settings):
    """What this release, the old one in these tests, says of a store that it wrote."""
    async with running(settings, no_model) as api:
        await furnish(api)
        return await as_seen(api)


@pytest.fixture
def next_release(seen, monkeypatch):
    monkeypatch.setattr(migrations, "shipped", lambda: [*SHIPPED, REWRITE, GATED])


async def waiting_at_locks(connection, how_many):
    async def waiters():
        rows = await connection.fetch(
            """SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted
               AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"""
        )
        return len(rows) == how_many and [row["pid"] for row in rows]

    return await until(waiters)


async def assert_upgraded_once(settings, seen):
    async with running(settings, no_model) as api, connected(settings.database_url) as connection:
        assert await as_seen(api) == seen
        assert {row[0] for row in await connection.fetch("SELECT rewrites FROM facts")} == {2}


async def test_two_services_that_start_at_once_upgrade_the_store_once(settings, seen, next_release):
    async def start():
        async with running(settings, no_model) as api:
            return await as_seen(api)

    async with connected(settings.database_url) as gate:
        await gate.execute(f"SELECT pg_advisory_lock({GATE})")
        both = asyncio.gather(start(), start())
        await waiting_at_locks(gate, 2)
    assert await both == [seen, seen]
    await assert_upgraded_once(settings, seen)


async def test_an_interrupted_upgrade_changes_nothing_and_the_next_start_makes_it(settings, seen, next_release):
    before = await everything_stored(settings.database_url)
    async with connected(settings.database_url) as gate:
        await gate.execute(f"SELECT pg_advisory_lock({GATE})")
        upgrade = asyncio.create_task(setup.prepare(settings.database_url))
        (half_way,) = await waiting_at_locks(gate, 1)
        await gate.execute("SELECT pg_terminate_backend($1::integer)", half_way)
        with pytest.raises(SetupError, match="connection was lost"):
            await upgrade
    assert await everything_stored(settings.database_url) == before
    await assert_upgraded_once(settings, seen)


async def test_an_older_release_refuses_a_newer_store_and_leaves_it_alone(settings, seen, next_release):
    await setup.prepare(settings.database_url)
    old_release = environment(settings.home, MEMORY_DATABASE_URL=settings.database_url, MEMORY_MODEL=str(settings.home))
    code, _, errors = await run_cli(old_release, "serve", "--port", "0")
    assert (code, "newer memory-service" in errors, "Traceback" in errors) == (1, True, False), errors
    await assert_upgraded_once(settings, seen)


async def test_a_migration_that_was_edited_after_it_ran_is_refused(database_url):
    async with connected(database_url) as connection:
        with pytest.raises(SetupError, match=f"{SHIPPED[0].name} is not the one"):
            await migrations.migrate(connection, [replace(SHIPPED[0], text="SELECT 1"), *SHIPPED[1:]])
