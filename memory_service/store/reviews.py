"""Finding suspects, and keeping what investigators did with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memory_service.audit.suspicion import FEWEST_SESSIONS, REPEATED_WEIGHTS
from memory_service.protocol.memories import Dismissal
from memory_service.recall import audit_query
from memory_service.recall.selection import Selection
from memory_service.store.reads import fetch
from memory_service.store.recalls import Named
from memory_service.store.scopes import Scope
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("audit")


@dataclass(slots=True)
class Lead:
    """A record that may be a suspect. It stands for all its copies."""

    id: UUID
    copies: int = 1
    sessions: int = 1
    opened: int = 0


async def leads(connection: Connection, noise: Selection, most: int) -> list[Lead]:
    """Up to `most` by what they say, and as many by how often they were opened."""
    by_sessions = [0] * (FEWEST_SESSIONS - 1) + [*REPEATED_WEIGHTS]
    gists = {row[0] for row in await fetch(connection, audit_query.suspect_gists(noise, by_sessions, most))}
    opened = await fetch(connection, audit_query.opened(noise, most))
    gists |= {row["gist"] for row in opened if row["gist"] is not None}
    found = {
        (scope, gist): Lead(newest, copies, sessions)
        for newest, scope, gist, copies, sessions in await fetch(connection, audit_query.copies(noise, list(gists)))
    }
    for memory_id, scope, gist, times in opened:
        found.setdefault((scope, memory_id if gist is None else gist), Lead(memory_id)).opened += times
    return list(found.values())


async def count_opens(connection: Connection, opens: Mapping[Named, int], scopes: Mapping[Named, int]) -> None:
    rows = sorted((scopes[record], record[1], times) for record, times in opens.items() if record in scopes)
    await connection.executemany(SQL["count_opens"], rows)


async def dismiss(connection: Connection, scope: Scope, memory_id: UUID, by: str, at: datetime) -> Dismissal:
    (row,) = await connection.fetch(SQL["dismiss"], scope.id, memory_id, by, at)
    return Dismissal(*row)


async def dismissal(connection: Connection, scope: Scope, memory_id: UUID) -> Dismissal | None:
    row = await connection.fetchrow(SQL["dismissal"], scope.id, memory_id)
    return Dismissal(*row) if row else None
