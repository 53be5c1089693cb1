"""The connection pool. The driver's errors become the protocol's here, and nowhere else."""

import logging
import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Self

import asyncpg

from memory_service.protocol import jsontext
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.limits import MIB
from memory_service.store import setup
from memory_service.store.migrations import BeforeUpgrade
from memory_service.store.setup import learn_types, options
from memory_service.store.sql import Connection, Row

log = logging.getLogger(__name__)

WAIT_SECONDS = 10.0
STATEMENT_SECONDS = 120.0  # or a server that vanished without a word would keep our connections for ever

_POOL_SIZE = 10
_LOG_SEGMENT_BYTES = 16 * MIB  # PostgreSQL stops when it has no room for one
_AWAY = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.PostgresSystemError,
    asyncpg.TransactionRollbackError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # a connection whose server has said its last word, and not yet closed
)
_CAUSES = {
    TimeoutError: "did not answer in time",
    asyncpg.TooManyConnectionsError: "has no connection to spare",
    asyncpg.OutOfMemoryError: "is out of memory",
    asyncpg.ReadOnlySQLTransactionError: "is read-only",
    asyncpg.TransactionRollbackError: "gave up this write in favour of another",
    asyncpg.InvalidAuthorizationSpecificationError: "refuses the service's role or password",
}


class Database:
    def __init__(self, pool: "asyncpg.Pool[Row]", folder: Path | None = None) -> None:
        self._pool = pool
        self._folder = folder

    @classmethod
    async def open(cls, url: str, folder: Path | None = None, before_upgrade: BeforeUpgrade | None = None) -> Self:
        """Migrate, then open the pool: the vector type must exist before a connection can learn it.

        `folder` is where the server keeps its data, if that is on this machine.
        """
        server = await setup.prepare(url, before_upgrade)
        pool = await asyncpg.create_pool(
            url,
            min_size=1,
            max_size=_POOL_SIZE,
            timeout=WAIT_SECONDS,
            command_timeout=STATEMENT_SECONDS,
            init=partial(learn_types, server.vector_schema, server.arrays),
            reset=_keep_session,
            **options(pooled=server.pooled),
        )
        return cls(pool, folder)

    async def close(self) -> None:
        await self._pool.close()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        try:
            async with self._pool.acquire(timeout=WAIT_SECONDS) as connection:
                yield connection
        except _AWAY as error:
            if isinstance(error, ValueError):  # a wrong argument is our fault, not a lost connection
                raise
            raise self._unavailable(error) from error

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as connection, connection.transaction():
            yield connection

    def _unavailable(self, error: Exception) -> ServiceError:
        log.warning("The database is unavailable (%s)", type(error).__name__)
        if isinstance(error, asyncpg.DiskFullError) or self._has_no_room():
            return ServiceError(503, "disk_full", "The database's disk is full; free some space and try again.")
        cause = next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), "cannot be reached")
        return ServiceError(503, "database_unavailable", f"The database {cause}; try again shortly.")

    def _has_no_room(self) -> bool:
        """A server that a full disk has stopped cannot say so itself."""
        with suppress(OSError):
            return self._folder is not None and shutil.disk_usage(self._folder).free < _LOG_SEGMENT_BYTES
        return False


def json_text(value: object) -> str:
    return jsontext.encode(value).decode()


async def _keep_session(connection: object) -> None:
    """We leave nothing on a session, so the pool's reset would be a wasted round trip."""
