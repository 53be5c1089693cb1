"""API keys, by the hash of their secret."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from memory_service.protocol.base import Role
from memory_service.protocol.keys import Key
from memory_service.store.sql import Connection, Row, statements

SQL = statements("keys")

_LOCK = 7411_0004


async def lock(connection: Connection) -> None:
    """Until this transaction ends, nobody else makes a key, so only one can be the first."""
    await connection.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")


class Changes(NamedTuple):
    """How many times a key was made or revoked, and how many times a project was renamed, which changes keys too."""

    keys: int
    renames: int


async def changes(connection: Connection) -> Changes:
    return Changes(*(await connection.fetch(SQL["changes"]))[0])


async def by_hash(connection: Connection) -> dict[bytes, Key]:
    """Every key, revoked or not, oldest first."""
    return {row["hash"]: _from_row(row) for row in await connection.fetch(SQL["all"])}


async def add(connection: Connection, key: Key, secret_hash: bytes) -> None:
    grant = key.workspace, key.principal, key.role, key.projects
    await connection.execute(SQL["add"], key.id, secret_hash, *grant, key.created_at, key.application, key.expires_at)


async def revoke(connection: Connection, key_id: str, at: datetime) -> Key | None:
    row = await connection.fetchrow(SQL["revoke"], key_id, at)
    return _from_row(row) if row else None


async def note_use(connection: Connection, times: Mapping[str, datetime]) -> None:
    await connection.executemany(SQL["note_use"], sorted(times.items()))


def _from_row(row: Row) -> Key:
    fields: dict[str, Any] = {name: row[name] for name in Key.__struct_fields__}
    fields |= {"role": Role(row["role"]), "expires_at": row["expires_at"] and row["expires_at"].replace(tzinfo=UTC)}
    return Key(**fields)
