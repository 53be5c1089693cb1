"""The connection pool. The driver's errors become the protocol's here, and nowhere else."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self

import asyncpg
from pgvector import HalfVector

from memory_service.protocol import jsontext
from memory_service.protocol.errors import ServiceError, SetupError
from memory_service.store import migrations
from memory_service.store.types import Connection, Row

log = logging.getLogger(__name__)

SESSION_SETTINGS = {
    "hnsw.iterative_scan": "relaxed_order",
    "hnsw.ef_search": "100",
    # Every statement is written for an index. A plan made while a table was nearly empty would scan it for ever after.
    "enable_seqscan": "off",
    "jit": "off",
}

_POOL_SIZE = 10
_WAIT_SECONDS = 10
_OLDEST_PGVECTOR = (0, 8, 0)
_SOUND_PGVECTOR = (0, 8, 4)
_AWAY = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.PostgresSystemError,
    asyncpg.TransactionRollbackError,
    asyncpg.ReadOnlySQLTransactionError,
)


class Database:
    def __init__(self, pool: "asyncpg.Pool[Row]") -> None:
        self._pool = pool

    @classmethod
    async def open(cls, url: str) -> Self:
        """Migrate, then open the pool: the vector type must exist before a connection can learn it."""
        vector_schema = await _prepare(url)

        async def learn_types(connection: Any) -> None:
            await connection.set_type_codec(
                "halfvec",
                schema=vector_schema,
                encoder=HalfVector.to_binary,
                decoder=HalfVector.from_binary,
                format="binary",
            )

        pool = await asyncpg.create_pool(
            url,
            min_size=1,
            max_size=_POOL_SIZE,
            timeout=_WAIT_SECONDS,
            init=learn_types,
            reset=_keep_session,
            server_settings={"application_name": "memory-service", **SESSION_SETTINGS},
            statement_cache_size=256,
            max_cached_statement_lifetime=0,
        )
        return cls(pool)

    async def close(self) -> None:
        await self._pool.close()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        try:
            async with self._pool.acquire(timeout=_WAIT_SECONDS) as connection:
                yield connection
        except _AWAY as error:
            raise _unavailable(error) from error
        except asyncpg.InterfaceError as error:
            if isinstance(error, ValueError):  # a wrong argument is our fault, not a lost connection
                raise
            raise _unavailable(error) from error

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as connection, connection.transaction():
            yield connection


def json_text(value: object) -> str:
    return jsontext.encode(value).decode()


async def _keep_session(connection: object) -> None:
    """We leave nothing on a session, so the pool's reset would be a wasted round trip."""


def _unavailable(error: Exception) -> ServiceError:
    log.warning("The database is unavailable (%s)", type(error).__name__)
    if isinstance(error, asyncpg.DiskFullError):
        return ServiceError(503, "disk_full", "The database's disk is full; free some space and try again.")
    return ServiceError(503, "database_unavailable", "The database cannot be reached; try again shortly.")


async def _prepare(url: str) -> str:
    """Bring the schema up to date, and return the name of the schema that pgvector is in."""
    try:
        connection = await asyncpg.connect(url, timeout=_WAIT_SECONDS, statement_cache_size=0)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        why = "it is not a postgresql:// URL" if isinstance(error, ValueError) else str(error) or "no answer"
        raise SetupError(f"Cannot connect to the database: {why}. Check MEMORY_DATABASE_URL.") from error
    try:
        if await connection.fetchval("SHOW server_encoding") != "UTF8":
            raise SetupError("The database is not in UTF-8. Create it with ENCODING 'UTF8'.")
        for name in await migrations.migrate(connection, migrations.shipped()):
            log.info("Applied the migration %s", name)
        ((version, schema),) = await connection.fetch(
            "SELECT extversion, nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace"
            " WHERE extname = 'vector'"
        )
    except asyncpg.PostgresError as error:
        raise SetupError(
            f"Cannot set up the database: {error}. It needs pgvector 0.8 (CREATE EXTENSION vector) "
            "and a role that may create tables."
        ) from error
    finally:
        await connection.close()
    _check_pgvector(version)
    return str(schema)


def _check_pgvector(version: str) -> None:
    numbers = tuple(int(part) for part in version.split("."))
    if numbers < _OLDEST_PGVECTOR:
        raise SetupError(f"pgvector {version} is too old. Install 0.8.4 or later, then ALTER EXTENSION vector UPDATE.")
    if numbers < _SOUND_PGVECTOR:
        log.warning("pgvector %s can corrupt its indexes; upgrade to 0.8.4 or later", version)
