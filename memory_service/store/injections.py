"""What hooks have already put before each session."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, statements

SQL = statements("injections")


async def among(connection: Connection, scope: Scope, session: str, ids: Collection[UUID]) -> set[UUID]:
    return {row[0] for row in await connection.fetch(SQL["among"], scope.id, session, list(ids))}


async def add(connection: Connection, scope: Scope, session: str, ids: Collection[UUID], at: datetime) -> set[UUID]:
    """Under the scope's lock. Returns those that are new to the session and still exist."""
    return {row[0] for row in await connection.fetch(SQL["add"], scope.id, session, list(ids), at)}


async def clear(connection: Connection, scope: Scope, session: str) -> None:
    await connection.execute(SQL["clear"], scope.id, session)


async def expire(connection: Connection, scope: Scope, before: datetime) -> None:
    await connection.execute(SQL["expire"], scope.id, before)


async def commit_without_waiting(connection: Connection) -> None:
    """An agent is waiting, and the worst that a crash can then do is to show it a record twice."""
    await connection.execute("SET LOCAL synchronous_commit = off")
