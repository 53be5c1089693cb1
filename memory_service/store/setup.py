"""Making a database ready for the service, and giving each connection the settings and types that we count on."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple
from uuid import uuid4

import asyncpg
from pgvector import HalfVector

from memory_service.protocol.errors import SetupError
from memory_service.store import citus, migrations
from memory_service.store.sql import Connection, Row, statements

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
_OLDEST_PGVECTOR = (0, 8, 0)
_SOUND_PGVECTOR = (0, 8, 4)

SQL = statements("sessions")

SETTINGS = {
    "hnsw.iterative_scan": "relaxed_order",
    "hnsw.ef_search": "100",
    # Every statement is written for an index. A plan made while a table was nearly empty would scan it for ever after.
    "enable_seqscan": "off",
    "jit": "off",
    "random_page_cost": "1.1",  # the default is for spinning disks, and reads a whole project to join a few of its rows
}

_NAME = {"application_name": "memory-service"}
_SETUP_NAME = {"application_name": "memory-service setup"}
_LEAVING_SECONDS = 4  # longer than a session counts as active


class OlderServiceError(SetupError):
    """The schema has to change, and a service that knows only the present one is using it."""


class Server(NamedTuple):
    """What the pool must know of what it connects to."""

    vector_schema: str
    arrays: list[Row]
    pooled: bool


class Distribution(NamedTuple):
    distributed: list[str]
    shards: int
    nodes: int


async def prepare(url: str, before_upgrade: migrations.BeforeUpgrade | None = None) -> Server:
    """Bring the schema up to date."""
    advice = "It needs pgvector 0.8 (CREATE EXTENSION vector) and a role that may create tables."
    async with connected(url, "Cannot set up the database", advice) as connection:
        if await connection.fetchval("SHOW server_encoding") != "UTF8":
            raise SetupError("The database is not in UTF-8. Create it with ENCODING 'UTF8'.")

        async def before(migration: str) -> None:
            await _require_no_service(connection)
            if before_upgrade:
                await before_upgrade(migration)

        for name in await migrations.migrate(connection, migrations.shipped(), before):
            log.info("Applied the migration %s", name)
        ((version, schema),) = await connection.fetch(SQL["pgvector"])
        _check_pgvector(version)
        if pooled := await is_pooled(connection):
            log.info("The database is behind a pooler, so no statement is kept prepared")
        if pooled or await citus.is_distributed(connection):
            async with connection.transaction():
                await migrations.lock(connection)
                await put_settings_on_role(connection)
        return Server(schema, await describe_arrays(connection), pooled)


async def distribute(url: str, shards: int) -> Distribution:
    """Spread the service's tables, and no others, over a Citus cluster: all of them or none."""
    await prepare(url)
    tables = [table for migration in migrations.shipped() for table in migration.tables]
    advice = "Every node must be up, and needs this database with Citus and pgvector."
    async with connected(url, "Cannot distribute the tables", advice) as connection, connection.transaction():
        await citus.require(connection)
        await migrations.lock(connection)
        distributed = await citus.distribute(connection, tables, shards)
        await put_settings_on_role(connection)
        return Distribution(distributed, *await citus.spread(connection))


@asynccontextmanager
async def connected(url: str, failure: str, advice: str) -> AsyncIterator[Connection]:
    try:
        connection = await asyncpg.connect(
            url, timeout=_CONNECT_SECONDS, statement_cache_size=0, server_settings=_SETUP_NAME
        )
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


async def _require_no_service(connection: Connection) -> None:
    """While a migration is missing, whichever service has the database open is an older one."""
    pooled, deadline = await is_pooled(connection), time.monotonic() + _LEAVING_SECONDS
    while await connection.fetchval(SQL["any_service"], _NAME["application_name"], pooled):
        if time.monotonic() > deadline:
            raise OlderServiceError(
                "An older memory-service is running on this database, which this version has to upgrade. "
                "Stop it where it was started, then run this again; nothing was changed."
            )
        await asyncio.sleep(0.1)
        await connection.execute("SELECT pg_stat_clear_snapshot()")  # or a transaction sees the same sessions again


def _check_pgvector(version: str) -> None:
    numbers = tuple(int(part) for part in version.split("."))
    if numbers < _OLDEST_PGVECTOR:
        raise SetupError(f"pgvector {version} is too old. Install 0.8.4 or later, then ALTER EXTENSION vector UPDATE.")
    if numbers < _SOUND_PGVECTOR:
        log.warning("pgvector %s can corrupt its indexes; upgrade to 0.8.4 or later", version)


class _SharingConnection(asyncpg.Connection):
    def _get_unique_id(self, prefix: str) -> str:
        """A cursor's statement has a name even without the cache, and the driver's names repeat in every process."""
        return f"{prefix}_{uuid4().hex}"


def options(*, pooled: bool) -> dict[str, Any]:
    """For the driver. A pooler refuses settings at connection, and gives each transaction any of its sessions."""
    if pooled:
        return {"server_settings": _NAME, "statement_cache_size": 0, "connection_class": _SharingConnection}
    return {"server_settings": _NAME | SETTINGS, "statement_cache_size": 256, "max_cached_statement_lifetime": 0}


async def describe_arrays(connection: Connection) -> list[Row]:
    """Left to itself the driver asks for each of these on each connection, which on Citus takes seconds in all."""
    return await connection.fetch(SQL["array_types"])


async def learn_types(vector_schema: str, arrays: list[Row], connection: Any) -> None:
    await connection.set_type_codec(
        "halfvec", schema=vector_schema, encoder=HalfVector.to_binary, decoder=HalfVector.from_binary, format="binary"
    )
    connection.get_settings().register_data_types(arrays)


async def is_pooled(connection: Connection) -> bool:
    """A pooler greets its clients with a process id of its own making."""
    return bool(connection.get_server_pid() != await connection.fetchval("SELECT pg_backend_pid()"))


async def put_settings_on_role(connection: Connection) -> None:
    """There a pooler's sessions and Citus's workers find them. Needs a transaction that holds the migrations' lock."""
    present = {row[0] for row in await connection.fetch(SQL["role_settings"])}
    if missing := {name: value for name, value in SETTINGS.items() if f"{name}={value}" not in present}:
        # Until pgvector is loaded its settings are unknown, and only a superuser may store unknown ones.
        await connection.execute("SELECT '[1]'::vector")
    for name, value in missing.items():
        await connection.execute(await connection.fetchval(SQL["altering_role"], name, value))
        await connection.execute(SQL["set"], name, value)  # this session began before that, and a pooler will keep it
