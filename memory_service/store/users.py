"""Users: who has records, which sessions they share, and what of theirs is kept beside their records."""

from collections.abc import Collection
from uuid import UUID

from memory_service.capture.tombstones import of_sharing
from memory_service.store import tombstones
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, statements

SQL = statements("users")

ALL_SESSIONS = ""


async def page(
    connection: Connection, scopes: Collection[int], only: str | None, after: str, most: int
) -> list[tuple[str, int, list[int]]]:
    """Each with the number of their records, and the scopes that hold them."""
    return [(row[0], row[1], row[2]) for row in await connection.fetch(SQL["page"], list(scopes), only, after, most)]


async def sharing(connection: Connection, scope: Scope, sessions: Collection[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those of these pairs of a user and a session that are shared."""
    rows = await connection.fetch(SQL["sharing"], scope.id, *zip(*sessions, strict=True)) if sessions else []
    shared = {(user, session) for user, session in rows}
    covered = {of_sharing(*pair): pair for pair in sessions if {pair, (pair[0], ALL_SESSIONS)} & shared}
    taken_back = await tombstones.among(connection, scope, covered)
    return {pair for mark, pair in covered.items() if mark not in taken_back}


async def share(connection: Connection, scope: Scope, user_id: str, session: str) -> bool:
    """Whether that is new."""
    return bool(await connection.fetchval(SQL["share"], scope.id, user_id, session))


async def stop_sharing(connection: Connection, scope: Scope, user_id: str, session: str) -> None:
    await connection.execute(SQL["stop_sharing"], scope.id, user_id, session)


async def erase(connection: Connection, scope: Scope, user_id: str) -> int:
    """Once their records are deleted. Returns how many versions of facts they had."""
    await stop_sharing(connection, scope, user_id, ALL_SESSIONS)
    await connection.execute(SQL["erase_size"], scope.id, user_id)
    return len(await connection.fetch(SQL["erase_facts"], scope.id, user_id))


async def erase_queries(connection: Connection, workspace: str, user_id: str, projects: Collection[str] | None) -> int:
    return len(await connection.fetch(SQL["erase_queries"], workspace, user_id, projects and list(projects)))


async def hand_over_facts(connection: Connection, scope: Scope, old: str, new: str) -> set[UUID]:
    """But for the keys that the new user has too. Returns the records of those that changed hands."""
    return {row[0] for row in await connection.fetch(SQL["hand_over_facts"], scope.id, old, new)}


async def hand_over_queries(connection: Connection, workspace: str, old: str, new: str) -> None:
    await connection.execute(SQL["hand_over_queries"], workspace, old, new)
