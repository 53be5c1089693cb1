import asyncio

from memory_service.store import migrations
from memory_service.store.database import Database
from tests.support.databases import connected, new_database


async def test_every_unique_key_of_a_project_table_starts_with_the_scope(database_url):
    async with connected(database_url) as connection:
        keys = await connection.fetch(
            """SELECT i.indexrelid::regclass::text, i.indkey[0] = a.attnum FROM pg_index i
               JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attname = 'scope'
               WHERE i.indisunique AND pg_table_is_visible(i.indrelid)"""
        )
        triggers = await connection.fetch(
            """SELECT tgname FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid
               WHERE NOT tgisinternal AND c.relnamespace = 'public'::regnamespace"""
        )
    assert {"memories_pkey", "facts_current"} <= {name for name, _ in keys}
    assert [name for name, starts_with_scope in keys if not starts_with_scope] == []
    assert triggers == []


async def test_racing_starts_apply_each_migration_once(server_url):
    async with new_database(server_url) as url:
        for database in await asyncio.gather(*(Database.open(url) for _ in range(4))):
            await database.close()
        async with connected(url) as connection:
            applied = await connection.fetch("SELECT name FROM migrations ORDER BY name")
    assert [name for (name,) in applied] == [migration.name for migration in migrations.shipped()]
