"""Reading and writing what ties answers to their turns. Call these in a transaction that holds the scope's lock."""

from collections.abc import Collection, Mapping
from dataclasses import astuple
from datetime import UTC, datetime
from uuid import UUID

from memory_service.agents import messages
from memory_service.protocol import jsontext
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory
from memory_service.recall import turns
from memory_service.store.database import json_text
from memory_service.store.records import Record, tie_in
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection, statements

SQL = statements("turns")

BEGINNING = datetime.min.replace(tzinfo=UTC)


async def answered_since(connection: Connection, scope: Scope, sessions: Mapping[str, datetime]) -> list[str]:
    if not sessions:
        return []
    return [
        row[0] for row in await connection.fetch(SQL["answered_since"], scope.id, *zip(*sessions.items(), strict=True))
    ]


def author_of(memory: Memory) -> str:
    return memory.user_id or f"/{memory.principal}"


async def authors(connection: Connection, scope: Scope, session: str) -> list[str]:
    """Of the session's answers."""
    return [row[0] for row in await connection.fetch(SQL["authors"], scope.id, session)]


async def steps(connection: Connection, scope: Scope, session: str, author: str, since: datetime) -> list[turns.Step]:
    """From the last answer before that time to the end of the session."""
    start = await connection.fetchval(SQL["last_answer_before"], scope.id, session, since, author)
    found = []
    for row in await connection.fetch(SQL["steps"], scope.id, session, start or BEGINNING, turns.PROMPT_CHARS, author):
        metadata = jsontext.decode(row["metadata"])
        if part := turns.part_of(Kind(row["kind"]), row["thought_type"], metadata):
            files = () if part is turns.Part.SHORT_ANSWER else turns.files_in(metadata)
            typed = as_typed(row["typed"] or "", row["source"])[: turns.PROMPT_CHARS]
            found.append(turns.Step(row["id"], row["occurred_at"], part, files, typed, tie_in(row)))
    return found


def as_typed(prompt: str, source: str | None) -> str:
    """Release 0.1.0 stored some prompts behind the wrapper that an editor had put before them."""
    is_wrapped = prompt.startswith("<") and (source or "").startswith(("hook:", "transcript:"))
    return (is_wrapped and messages.typed(prompt)) or prompt


async def set_tie(connection: Connection, scope: Scope, record: Record) -> None:
    memory = record.memory
    await connection.execute(SQL["set_tie"], scope.id, memory.id, *astuple(record.tie), json_text(memory.metadata))


async def holding_copies(
    connection: Connection, scope: Scope, sessions: Collection[str], prompts: Collection[UUID]
) -> list[UUID]:
    return [row[0] for row in await connection.fetch(SQL["holding_copies"], scope.id, list(sessions), list(prompts))]


async def untied_scopes(connection: Connection) -> list[Scope]:
    return [Scope(*row) for row in await connection.fetch(SQL["untied_scopes"])]


async def untied_sessions(connection: Connection, scope: Scope) -> list[str]:
    return [row[0] for row in await connection.fetch(SQL["untied_sessions"], scope.id)]


async def mark_as_tied(connection: Connection, scope: Scope) -> None:
    await connection.execute(SQL["scope_is_tied"], scope.id)


async def hidden_answers(connection: Connection, scope: Scope, session: str) -> list[UUID]:
    rows = await connection.fetch(SQL["old_series"], scope.id, session)
    return [older for older, newer in rows if await hid(connection, scope, newer=newer, older=older)]


async def hid(connection: Connection, scope: Scope, *, newer: UUID, older: UUID) -> bool:
    """Whether it was release 0.1.0, and not a person, that let the one answer supersede the other."""
    return turns.hid_answers(await connection.fetchval(SQL["series_that_joined"], scope.id, older, newer))
