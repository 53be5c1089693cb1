"""Finding suspects, and keeping what investigators did with them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memory_service.protocol.memories import Dismissal
from memory_service.store import query
from memory_service.store.reads import fetch
from memory_service.store.recalls import Named
from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection, statements

SQL = statements("audit")

_MOST_COUNTED = 1_000_000


@dataclass(slots=True)
class Candidate:
    """A record that may be a suspect. It stands for all its copies."""

    id: UUID
    copies: int = 1
    sessions: int = 1
    opened: int = 0


async def candidates(
    connection: Connection, noise: Selection, by_sessions: Sequence[int], most: int
) -> tuple[list[Candidate], int]:
    """Up to `most` by what they say, and as many by how often they were opened; and how many more there are."""
    ranked = [row[0] for row in await fetch(connection, query.suspect_gists(noise, by_sessions, _MOST_COUNTED))]
    gists = set(ranked[:most])
    opened = await fetch(connection, query.opened(noise, most))
    gists |= {row["gist"] for row in opened if row["gist"] is not None}
    found = {
        (scope, gist): Candidate(newest, copies, sessions)
        for newest, scope, gist, copies, sessions in await fetch(connection, query.copies(noise, list(gists)))
    }
    for memory_id, scope, gist, times in opened:
        found.setdefault((scope, memory_id if gist is None else gist), Candidate(memory_id)).opened += times
    return list(found.values()), sum(gist not in gists for gist in ranked)


async def waiting(connection: Connection, noise: Selection, most: int) -> int:
    return int((await fetch(connection, query.waiting(noise, most)))[0][0])


async def count_opens(connection: Connection, opens: Mapping[Named, int], scopes: Mapping[Named, int]) -> None:
    rows = sorted((scopes[record], record[1], times) for record, times in opens.items() if record in scopes)
    await connection.executemany(SQL["count_opens"], rows)


async def dismiss(connection: Connection, scope: Scope, memory_id: UUID, by: str, at: datetime) -> Dismissal:
    (row,) = await connection.fetch(SQL["dismiss"], scope.id, memory_id, by, at)
    return Dismissal(*row)


async def undismiss(connection: Connection, scope: Scope, memory_id: UUID) -> None:
    await connection.execute(SQL["undismiss"], scope.id, memory_id)


async def dismissal(connection: Connection, scope: Scope, memory_id: UUID) -> Dismissal | None:
    return (await dismissals(connection, [scope.id], [memory_id])).get(memory_id)


async def dismissals(connection: Connection, scopes: Collection[int], ids: Collection[UUID]) -> dict[UUID, Dismissal]:
    rows = await connection.fetch(SQL["dismissals"], list(scopes), list(ids))
    return {memory_id: Dismissal(by, at) for memory_id, by, at in rows}
