"""Links between the memories of one project."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal, NamedTuple
from uuid import UUID

from memory_service.protocol.links import Relation
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, statements

SQL = statements("links")

Direction = Literal["outgoing", "incoming"]
DIRECTIONS: tuple[Direction, ...] = ("outgoing", "incoming")


class Step(NamedTuple):
    """A link, seen from one of its ends."""

    near: UUID
    far: UUID
    relation: Relation


async def add(
    connection: Connection, scope: Scope, from_id: UUID, to_id: UUID, relation: Relation, at: datetime
) -> None:
    await connection.execute(SQL["add"], scope.id, from_id, to_id, relation, at)


async def remove(connection: Connection, scope: Scope, from_id: UUID, to_id: UUID, relation: Relation) -> bool:
    return bool(await connection.fetchval(SQL["remove"], scope.id, from_id, to_id, relation))


async def superseded_by(connection: Connection, scope: Scope, ids: Sequence[UUID]) -> list[UUID]:
    return [row["to_id"] for row in await connection.fetch(SQL["superseded_by"], scope.id, ids)]


async def is_later_version(connection: Connection, scope: Scope, *, of: UUID, candidate: UUID) -> bool:
    return bool(await connection.fetchval(SQL["is_later_version"], scope.id, of, candidate))


async def steps(
    connection: Connection,
    scopes: Sequence[int],
    start: Collection[UUID],
    direction: Direction,
    relations: Collection[Relation],
    most: int,
) -> list[Step]:
    rows = await connection.fetch(SQL[direction], scopes, list(start), list(relations), most)
    return [Step(row["near"], row["far"], Relation(row["relation"])) for row in rows]
