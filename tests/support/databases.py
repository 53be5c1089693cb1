"""A fresh database for each test, cloned from a migrated template, so that commits and races are real."""

import uuid
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import asyncpg

from memory_service.store.database import Database


def with_database(url, name):
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}".rstrip("?")


@asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url, statement_cache_size=0)
    try:
        yield connection
    finally:
        await connection.close()


@asynccontextmanager
async def new_database(server_url, template="template0"):
    name = f"memory_test_{uuid.uuid4().hex}"
    async with connected(server_url) as admin:
        await admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} ENCODING 'UTF8'")
    try:
        yield with_database(server_url, name)
    finally:
        async with connected(server_url) as admin:
            await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@asynccontextmanager
async def migrated_template(server_url):
    """Yields a function that opens a new clone."""
    async with new_database(server_url) as url:
        await (await Database.open(url)).close()
        yield lambda: new_database(server_url, urlsplit(url).path.lstrip("/"))


async def everything_stored(url):
    """Every row of every table, as text."""
    async with connected(url) as connection:
        tables = await connection.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        rows = [row for (table,) in tables for row in await connection.fetch(f'SELECT t::text FROM "{table}" t')]
    return "\n".join(row[0] for row in rows)
