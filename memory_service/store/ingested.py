"""The transcripts that were stored whole, by their digests."""

from collections.abc import Collection

from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, statements

SQL = statements("ingested")


async def find(connection: Connection, scopes: Collection[int], user_id: str, digest: str) -> tuple[int, int] | None:
    """The scope that it went to, and the number of its records."""
    row = await connection.fetchrow(SQL["find"], list(scopes), user_id, digest)
    return (row["scope"], row["records"]) if row else None


async def add(connection: Connection, scope: Scope, user_id: str, digest: str, records: int) -> None:
    await connection.execute(SQL["add"], scope.id, user_id, digest, records)


async def clear(connection: Connection, scope: Scope) -> None:
    await connection.execute(SQL["clear"], scope.id)
