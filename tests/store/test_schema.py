import asyncio

from memory_service.store import migrations, sql
from memory_service.store.database import Database
from tests.support.databases import connected, new_database


async def test_every_unique_key_of_a_project_table_has_the_scope(database_url):
    async with connected(database_url) as connection:
        keys = await connection.fetch(
            """SELECT i.indexrelid::regclass::text, a.attnum = ANY(i.indkey) FROM pg_index i
               JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attname = 'scope'
               WHERE i.indisunique AND pg_table_is_visible(i.indrelid)"""
        )
        triggers = await connection.fetch(
            """SELECT tgname FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid
               WHERE NOT tgisinternal AND c.relnamespace = 'public'::regnamespace"""
        )
    assert {"memories_pkey", "facts_current"} <= {name for name, _ in keys}
    assert [name for name, has_scope in keys if not has_scope] == []
    assert triggers == []


async def test_racing_starts_apply_each_migration_once(server_url):
    async with new_database(server_url) as url:
        for database in await asyncio.gather(*(Database.open(url) for _ in range(4))):
            await database.close()
        async with connected(url) as connection:
            applied = await connection.fetch("SELECT name FROM migrations ORDER BY name")
    assert [name for (name,) in applied] == [migration.name for migration in migrations.shipped()]


_SHAPE = """
    WITH ours AS (SELECT * FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relname !~ '^migrations')
    SELECT concat_ws(' ', relname, relkind, reloptions, relreplident) FROM ours
    UNION ALL
    SELECT concat_ws(' ', relname, attname, format_type(atttypid, atttypmod), attnotnull, attcollation::regcollation,
                     attstorage, attstattarget, pg_get_expr(adbin, adrelid))
    FROM pg_attribute JOIN ours ON ours.oid = attrelid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT pg_get_indexdef(oid) FROM ours WHERE relkind = 'i'
    UNION ALL
    SELECT concat_ws(' ', relname, pg_get_constraintdef(c.oid)) FROM pg_constraint c JOIN ours ON ours.oid = conrelid
"""


async def test_the_migrations_arrive_at_the_readable_schema(server_url):
    async def shape(build):
        async with new_database(server_url, citus=False) as url, connected(url) as connection:
            await build(connection)
            return sorted(line for (line,) in await connection.fetch(_SHAPE))

    migrated = await shape(lambda connection: migrations.migrate(connection, migrations.shipped()))
    written = await shape(lambda connection: connection.execute((sql.ROOT / "schema.sql").read_text()))
    assert any(line.startswith("memories content text") for line in migrated)
    assert written == migrated
