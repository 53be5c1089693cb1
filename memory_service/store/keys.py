"""API keys, by the hash of their secret."""

from datetime import datetime

from memory_service.protocol.base import Role
from memory_service.protocol.keys import Key
from memory_service.store.sql import statements
from memory_service.store.types import Connection, Row

SQL = statements("keys")

_LOCK = 7411_0004


async def lock(connection: Connection) -> None:
    """Until this transaction ends, nobody else makes a key, so only one can be the first."""
    await connection.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")


async def changes(connection: Connection) -> int:
    """How many times a key was made or revoked."""
    return int(await connection.fetchval(SQL["changes"]))


async def by_hash(connection: Connection) -> dict[bytes, Key]:
    """Every key, revoked or not, oldest first."""
    return {row["hash"]: _from_row(row) for row in await connection.fetch(SQL["all"])}


async def add(connection: Connection, key: Key, secret_hash: bytes) -> None:
    grant = key.workspace, key.principal, key.role, key.projects
    await connection.execute(SQL["add"], key.id, secret_hash, *grant, key.created_at)


async def revoke(connection: Connection, key_id: str, at: datetime) -> Key | None:
    row = await connection.fetchrow(SQL["revoke"], key_id, at)
    return _from_row(row) if row else None


def _from_row(row: Row) -> Key:
    return Key(role=Role(row["role"]), **{name: row[name] for name in Key.__struct_fields__ if name != "role"})
