"""What hooks have already put before each session."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from memory_service.store.scopes import Scope
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("injections")


async def among(connection: Connection, scope: Scope, session: str, ids: Collection[UUID]) -> set[UUID]:
    return {row[0] for row in await connection.fetch(SQL["among"], scope.id, session, list(ids))}


async def add(connection: Connection, scope: Scope, session: str, ids: Collection[UUID], at: datetime) -> set[UUID]:
    """Under the scope's lock. Returns those that are new to the session and still exist."""
    return {row[0] for row in await connection.fetch(SQL["add"], scope.id, session, list(ids), at)}


async def expire(connection: Connection, scope: Scope, before: datetime) -> None:
    await connection.execute(SQL["expire"], scope.id, before)
