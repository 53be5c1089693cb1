"""The rules taken from prompts. The sayings of one rule share a `series`, and one of them supersedes the others."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection, statements

SQL = statements("rules")


class Sayings(NamedTuple):
    times: int
    last_at: datetime
    is_reviewed: bool


async def current(connection: Connection, scope: Scope, user_id: str, most: int) -> list[UUID]:
    return [row["id"] for row in await connection.fetch(SQL["current"], scope.id, user_id, most)]


async def of_series(connection: Connection, scope: Scope, series: str | None) -> list[UUID]:
    return [row["id"] for row in await connection.fetch(SQL["of_series"], scope.id, series)]


async def sayings(connection: Connection, selection: Selection, series: Collection[str]) -> dict[str, Sayings]:
    rows = await connection.fetch(SQL["sayings"], selection.scopes, list(series), selection.users) if series else []
    return {name: Sayings(*others) for name, *others in rows}


async def untaken_scopes(connection: Connection) -> list[Scope]:
    return [Scope(*row) for row in await connection.fetch(SQL["untaken_scopes"])]


async def prompts_after(connection: Connection, scope: Scope, after: UUID, most: int) -> list[UUID]:
    return [row["id"] for row in await connection.fetch(SQL["prompts_after"], scope.id, after, most)]


async def mark_as_taken(connection: Connection, scope: Scope) -> None:
    await connection.execute(SQL["scope_is_taken"], scope.id)
