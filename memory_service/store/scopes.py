"""Scopes: the number that stands for a workspace's project in every table."""

from collections.abc import Collection
from typing import NamedTuple
from uuid import UUID

from memory_service.store.sql import Connection, statements

SQL = statements("scopes")


Users = tuple[str, ...] | None
"""Whose records are seen, with `SHARED` for those of nobody. `None` is for everyone's."""

SHARED = ""


class Scope(NamedTuple):
    """A project, as some users see it."""

    id: int
    project: str
    users: Users = None


async def find(connection: Connection, workspace: str, project: str) -> Scope | None:
    found = await connection.fetchval(SQL["find"], workspace, project)
    return None if found is None else Scope(found, project)


async def create(connection: Connection, workspace: str, project: str, rules: int) -> Scope:
    """Run this in a transaction. It is safe when two processes create the same project."""
    await connection.execute(SQL["create"], workspace, project)
    scope = await find(connection, workspace, project)
    assert scope
    await connection.execute(SQL["create_totals"], scope.id, rules)
    return scope


async def in_workspace(connection: Connection, workspace: str, only: Collection[str] | None) -> list[Scope]:
    rows = await connection.fetch(SQL["in_workspace"], workspace, None if only is None else list(only))
    return [Scope(*row) for row in rows]


async def count(connection: Connection, workspace: str) -> int:
    return int(await connection.fetchval(SQL["count"], workspace))


async def of_memory(
    connection: Connection, memory: UUID, workspace: str, only: Collection[str] | None, users: Users
) -> Scope | None:
    row = await connection.fetchrow(SQL["of_memory"], memory, workspace, None if only is None else list(only), users)
    return Scope(row[0], row[1], users) if row else None


async def lock(connection: Connection, scope: int) -> None:
    """Wait for the project's other writers, in any process, and hold them off until this transaction ends."""
    await connection.execute(SQL["lock"], scope)
