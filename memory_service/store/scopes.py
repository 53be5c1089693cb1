"""Scopes: the number that stands for a workspace's project in every table."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from memory_service.recall import words
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("scopes")


class Scope(NamedTuple):
    id: int
    project: str


async def find(connection: Connection, workspace: str, project: str) -> Scope | None:
    found = await connection.fetchval(SQL["find"], workspace, project)
    return None if found is None else Scope(found, project)


async def create(connection: Connection, workspace: str, project: str) -> Scope:
    """Run this in a transaction. It is safe when two processes create the same project."""
    await connection.execute(SQL["create"], workspace, project)
    scope = await find(connection, workspace, project)
    assert scope
    await connection.execute(SQL["create_totals"], scope.id, words.VERSION)
    return scope


async def in_workspace(connection: Connection, workspace: str, only: Collection[str] | None) -> list[Scope]:
    rows = await connection.fetch(SQL["in_workspace"], workspace, None if only is None else list(only))
    return [Scope(*row) for row in rows]


async def of_memory(connection: Connection, memory: UUID, workspace: str, only: Collection[str] | None) -> Scope | None:
    row = await connection.fetchrow(SQL["of_memory"], memory, workspace, None if only is None else list(only))
    return Scope(*row) if row else None


async def lock(connection: Connection, scope: int) -> None:
    """Wait for the project's other writers, in any process, and hold them off until this transaction ends."""
    await connection.execute(SQL["lock"], scope)
