"""Making a database ready for the service, on a connection of its own."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

import asyncpg

from memory_service.protocol.errors import SetupError
from memory_service.store import citus, migrations, sessions
from memory_service.store.types import Connection, Row

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_OLDEST_PGVECTOR = (0, 8, 0)
_SOUND_PGVECTOR = (0, 8, 4)


class Server(NamedTuple):
    """What the pool must know of what it connects to."""

    vector_schema: str
    arrays: list[Row]
    pooled: bool


class Distribution(NamedTuple):
    distributed: list[str]
    shards: int
    nodes: int


async def prepare(url: str) -> Server:
    """Bring the schema up to date."""
    advice = "It needs pgvector 0.8 (CREATE EXTENSION vector) and a role that may create tables."
    async with _connected(url, "Cannot set up the database", advice) as connection:
        if await connection.fetchval("SHOW server_encoding") != "UTF8":
            raise SetupError("The database is not in UTF-8. Create it with ENCODING 'UTF8'.")
        for name in await migrations.migrate(connection, migrations.shipped()):
            log.info("Applied the migration %s", name)
        ((version, schema),) = await connection.fetch(sessions.SQL["pgvector"])
        _check_pgvector(version)
        if pooled := await sessions.is_pooled(connection):
            log.info("The database is behind a pooler, so no statement is kept prepared")
        if pooled or await citus.is_distributed(connection):
            async with connection.transaction():
                await migrations.lock(connection)
                await sessions.put_settings_on_role(connection)
        return Server(schema, await sessions.describe_arrays(connection), pooled)


async def distribute(url: str, shards: int) -> Distribution:
    """Spread the service's tables, and no others, over a Citus cluster: all of them or none."""
    await prepare(url)
    tables = [table for migration in migrations.shipped() for table in migration.tables]
    advice = "Every node must be up, and needs this database with Citus and pgvector."
    async with _connected(url, "Cannot distribute the tables", advice) as connection, connection.transaction():
        await citus.require(connection)
        await migrations.lock(connection)
        distributed = await citus.distribute(connection, tables, shards)
        await sessions.put_settings_on_role(connection)
        return Distribution(distributed, *await citus.spread(connection))


@asynccontextmanager
async def _connected(url: str, failure: str, advice: str) -> AsyncIterator[Connection]:
    try:
        connection = await asyncpg.connect(url, timeout=_CONNECT_SECONDS, statement_cache_size=0)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        why = "it is not a postgresql:// URL" if isinstance(error, ValueError) else str(error) or "no answer"
        raise SetupError(f"Cannot connect to the database: {why}. Check MEMORY_DATABASE_URL.") from error
    try:
        yield connection
    except (OSError, asyncpg.InterfaceError, asyncpg.ConnectionDoesNotExistError) as error:
        raise SetupError(f"{failure}: the connection was lost. Nothing is left half done; try again.") from error
    except asyncpg.PostgresError as error:
        raise SetupError(f"{failure}: {error.args[0]}. {advice}") from error
    finally:
        await connection.close()


def _check_pgvector(version: str) -> None:
    numbers = tuple(int(part) for part in version.split("."))
    if numbers < _OLDEST_PGVECTOR:
        raise SetupError(f"pgvector {version} is too old. Install 0.8.4 or later, then ALTER EXTENSION vector UPDATE.")
    if numbers < _SOUND_PGVECTOR:
        log.warning("pgvector %s can corrupt its indexes; upgrade to 0.8.4 or later", version)
