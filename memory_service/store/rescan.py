"""Reading every stored text, and writing back those that today's rules change."""

from collections.abc import Sequence
from typing import NamedTuple
from uuid import UUID

from memory_service.store import memories, told, turns
from memory_service.store.memories import NewRecord
from memory_service.store.records import Record, from_row
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, Row, statements

SQL = statements("rescan")
FIRST_ID = UUID(int=0)


class Table(NamedTuple):
    """Rows with texts outside records. `key` has the columns that order them, each with a value before the first."""

    read: str
    write: str
    key: dict[str, object]


OUTCOMES = Table("outcomes", "set_outcome", {"memory": FIRST_ID, "position": -1})
EDITS = Table("edits", "set_edit", {"memory": FIRST_ID, "position": -1})
TOLD = Table("told", "set_told", {"memory": FIRST_ID, "position": -1})
FACTS = Table("facts", "set_fact", {"key": "", "user_id": "", "version": -1})


async def records_after(connection: Connection, scope: Scope, after: UUID) -> list[Record]:
    return [from_row(row, scope.project) for row in await connection.fetch(SQL["records"], scope.id, after)]


async def rewrite(connection: Connection, scope: Scope, before: Record, new: NewRecord) -> None:
    """Its words are indexed at once. If its text changed, its vectors go, and it waits to be embedded."""
    after = new.record
    await memories.update(connection, scope, before.memory, after)
    await turns.set_tie(connection, scope, after)
    await connection.execute(
        SQL["set_record"], scope.id, after.memory.id, after.memory.source, after.memory.thought_type
    )
    if (after.memory.content, after.prompt) == (before.memory.content, before.prompt):
        await memories.set_analysis(connection, scope.id, new)
    else:
        await memories.rewrite(connection, scope, new)
        await told.forget_quoting(connection, scope, told.marks_of([after.memory]))


async def rows_after(connection: Connection, scope: Scope, table: Table, last: Row | None) -> list[Row]:
    after = [last[name] if last else first for name, first in table.key.items()]
    return await connection.fetch(SQL[table.read], scope.id, *after)


async def set_texts(connection: Connection, scope: Scope, table: Table, row: Row, texts: Sequence[str | None]) -> None:
    await connection.execute(SQL[table.write], scope.id, *(row[name] for name in table.key), *texts)


async def queries_after(
    connection: Connection, workspace: str, only: Sequence[Scope] | None, last: Row | None
) -> list[Row]:
    after = (last["scope"], last["id"]) if last else (-1, FIRST_ID)
    projects = None if only is None else [scope.project for scope in only]
    return await connection.fetch(SQL["queries"], workspace, *after, projects, [scope.id for scope in only or ()])


async def set_query(connection: Connection, row: Row, texts: Sequence[str | None]) -> None:
    await connection.execute(SQL["set_query"], row["scope"], row["id"], *texts)
