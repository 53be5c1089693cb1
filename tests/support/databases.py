"""A fresh database for each test, cloned from a migrated template, so that commits and races are real.

When the server is a Citus coordinator, each database is made on its workers too, and the template is distributed.
"""

import asyncio
import uuid
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import asyncpg

from memory_service.store import setup

SHARDS = 4


def with_database(url, name):
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}".rstrip("?")


def name_of(url):
    return urlsplit(url).path.lstrip("/")


@asynccontextmanager
async def connected(url, **options):
    connection = await asyncpg.connect(url, statement_cache_size=0, **options)
    try:
        yield connection
    finally:
        await connection.close()


async def citus_nodes(url):
    """The host and port of each node, the coordinator first. There are none without Citus."""
    async with connected(url) as connection:
        if not await connection.fetchval("SELECT to_regclass('pg_dist_node')"):
            return []
        return await connection.fetch("SELECT nodename, nodeport FROM pg_dist_node ORDER BY groupid")


async def on_every_node(url, nodes, statement):
    async def run(**address):
        async with connected(url, **address) as connection:
            await connection.execute(statement)

    await asyncio.gather(run(), *(run(host=host, port=port) for host, port in nodes[1:]))


@asynccontextmanager
async def _database(server_url, nodes, template):
    name = f"memory_test_{uuid.uuid4().hex}"
    await on_every_node(server_url, nodes, f"CREATE DATABASE {name} TEMPLATE {template} ENCODING 'UTF8'")
    try:
        yield with_database(server_url, name)
    finally:
        try:
            await on_every_node(server_url, nodes, dropping := f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        except asyncpg.ObjectInUseError:  # one node was just connecting to another
            await on_every_node(server_url, nodes, dropping)


@asynccontextmanager
async def new_database(server_url, *, citus=True):
    """An empty one."""
    nodes = await citus_nodes(server_url) if citus else []
    async with _database(server_url, nodes, "template0") as url:
        if nodes:
            await on_every_node(url, nodes, "CREATE EXTENSION citus")
            async with connected(server_url) as shared, connected(url) as coordinator:
                await shared.execute("SELECT pg_advisory_lock(1)")  # adding a node alters a role that all tests share
                await coordinator.execute("SELECT citus_set_coordinator_host($1, $2)", *nodes[0])
                for worker in nodes[1:]:
                    await coordinator.execute("SELECT citus_add_node($1, $2)", *worker)
        yield url


@asynccontextmanager
async def migrated_template(server_url):
    """Yields a function that opens a new clone."""
    nodes = await citus_nodes(server_url)
    async with new_database(server_url) as url:
        template = name_of(url)
        await setup.prepare(url)
        if nodes:
            await setup.distribute(url, SHARDS)
            # Citus keeps a process in each database, and a template must have none.
            ending = f"SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = '{template}'"
            await on_every_node(server_url, nodes, f"ALTER DATABASE {template} ALLOW_CONNECTIONS false")
            await on_every_node(server_url, nodes, ending)
        yield lambda: _database(server_url, nodes, template)


async def everything_stored(url):
    """Every row of every table, as text."""
    async with connected(url) as connection:
        tables = await connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        rows = [row for (table,) in tables for row in await connection.fetch(f'SELECT t::text FROM "{table}" t')]
    return "\n".join(sorted(row[0] for row in rows))
