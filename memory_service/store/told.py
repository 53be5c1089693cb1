"""What hooks told an agent, word for word. Writes need a transaction that holds the scope's lock."""

from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import EVERY_PROJECT, Memory
from memory_service.recall.turns import WORK
from memory_service.store.database import json_text
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, statements

SQL = statements("told")


def marks_of(memories: Iterable[Memory]) -> set[str]:
    """By which an entry is known to repeat them. One about a session repeats its requests, answers and commits."""
    marks = set()
    for memory in memories:
        marks.add(_mark_of_fact(memory.fact_key, memory.user_id) if memory.fact_key else str(memory.id))
        is_outlined = (memory.thought_type or "").lower() in WORK
        if memory.session_id and (is_outlined or memory.kind in (Kind.USER_PROMPT, Kind.DISPATCH_SUMMARY)):
            marks.add(f"session {memory.session_id}")
    return marks


def _mark_of_fact(key: str, user_id: str | None) -> str:
    """Not its record's id, which changes with the value."""
    return f"{'own' if user_id else 'shared'} fact {key}"


async def keep(
    connection: Connection, scope: Scope, answered: UUID, user_id: str, entries: Sequence[tuple[str, Sequence[Memory]]]
) -> None:
    """Each entry with the records that it repeats."""
    rows = [
        {"position": position, "text": text, "quotes": sorted(marks_of(quoted))}
        for position, (text, quoted) in enumerate(entries)
    ]
    await connection.execute(SQL["clear"], scope.id, answered)
    await connection.execute(SQL["add"], scope.id, answered, user_id, json_text(rows))


async def of_records(connection: Connection, scope: Scope, ids: Collection[UUID]) -> dict[UUID, list[str | None]]:
    """Only what was told to the scope's users, even in a session that is shared."""
    return {row[0]: row[1] for row in await connection.fetch(SQL["of_records"], scope.id, list(ids), scope.users)}


async def forget_quoting(
    connection: Connection, scope: Scope, marks: Collection[str], *, but_for: str | None = None
) -> None:
    """A preference that holds in all projects is repeated in any of them."""
    scopes = [scope.id] if marks else []
    if scopes and scope.project == EVERY_PROJECT:
        scopes = sorted(row[0] for row in await connection.fetch(SQL["neighbours"], scope.id))
    for one in scopes:
        await connection.execute(SQL["forget_quoting"], one, list(marks), but_for, None)


async def forget_fact(connection: Connection, scope: Scope, key: str, user_id: str | None) -> None:
    await connection.execute(SQL["forget_quoting"], scope.id, [_mark_of_fact(key, user_id)], None, user_id)


async def erase(connection: Connection, scope: Scope, user_id: str) -> None:
    await connection.execute(SQL["erase"], scope.id, user_id)


async def hand_over(connection: Connection, scope: Scope, old: str, new: str) -> None:
    await connection.execute(SQL["hand_over"], scope.id, old, new)
