"""What is left of deleted records. Write these in a transaction that holds the scope's lock."""

from collections.abc import Collection, Mapping
from datetime import datetime

from memory_service.store import scopes
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, statements

SQL = statements("tombstones")


async def add(connection: Connection, scope: Scope, times: Mapping[bytes, datetime]) -> int:
    """Returns how many of them are new or later."""
    return len(await connection.fetch(SQL["add"], scope.id, list(times), list(times.values())))


async def among(connection: Connection, scope: Scope, hashes: Collection[bytes]) -> dict[bytes, datetime]:
    rows = await connection.fetch(SQL["among"], scope.id, list(hashes)) if hashes else []
    return {row["hash"]: row["at"] for row in rows}


async def in_workspace(connection: Connection, workspace: str, hashes: Collection[bytes]) -> dict[bytes, datetime]:
    """In any of its projects."""
    ids = [scope.id for scope in await scopes.in_workspace(connection, workspace, None)] if hashes else []
    rows = await connection.fetch(SQL["among_several"], ids, list(hashes)) if ids else []
    return {row["hash"]: row["at"] for row in rows}


async def remove(connection: Connection, scope: Scope, hashes: Collection[bytes]) -> None:
    await connection.execute(SQL["remove"], scope.id, list(hashes))


async def free_keys(connection: Connection, scope: Scope, keys: Collection[bytes]) -> None:
    """Let the idempotency keys of deleted records be used again."""
    await connection.execute(SQL["free_keys"], scope.id, list(keys))
