"""Chains of versions. A `supersedes` link and the older record's `superseded_by` only ever change together, here."""

from dataclasses import replace
from datetime import datetime
from uuid import UUID

from msgspec import structs

from memory_service.protocol.errors import ServiceError
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Memory
from memory_service.service import clock
from memory_service.service.projects import existing
from memory_service.service.revising import refuse_if_fact
from memory_service.store import links, memories, reads
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.types import Connection


async def check(connection: Connection, scope: Scope, *, newer: UUID, older: Memory) -> None:
    refuse_if_fact(older)
    if older.superseded_by:
        detail = f"{older.id} is already superseded by {older.superseded_by}; supersede that one instead."
        raise ServiceError(409, "already_superseded", detail)
    if await links.is_later_version(connection, scope, of=newer, candidate=older.id):
        detail = f"{older.id} is this record or a later version of it, so superseding it would make a cycle."
        raise ServiceError(409, "supersession_cycle", detail)


async def attach(
    connection: Connection, scope: Scope, older: Record, *, to: UUID | None, at: datetime | None = None
) -> Record:
    """Make `to` the record that supersedes this one, in place of any other. `None` makes this one current."""
    memory = older.memory
    if memory.superseded_by:
        await links.remove(connection, scope, memory.superseded_by, memory.id, Relation.SUPERSEDES)
    if to:
        await links.add(connection, scope, to, memory.id, Relation.SUPERSEDES, at or clock.now())
    after = replace(older, memory=structs.replace(memory, superseded_by=to))
    await memories.update(connection, scope, memory, after)
    return after


async def close_chain(connection: Connection, scope: Scope, *leaving: Memory) -> None:
    """Before records are deleted, what they superseded passes to the next successor that stays, or becomes current."""
    successors = {memory.id: memory.superseded_by for memory in leaving}
    staying = [one for one in await links.superseded_by(connection, scope, list(successors)) if one not in successors]
    for record in (await reads.by_id(connection, scope, staying, 0)).values():
        successor = record.memory.superseded_by
        while successor in successors:
            successor = successors[successor]
        await attach(connection, scope, record, to=successor)


async def join_series(connection: Connection, scope: Scope, record: Record) -> Record:
    """Put a new record into its series' chain by its own time, whatever the order of arrival."""
    before, after = await memories.around_in_series(connection, scope, record)
    if before:
        earlier = await existing(connection, scope, before)
        if earlier.memory.superseded_by in (None, after):
            await attach(connection, scope, earlier, to=record.memory.id)
    return await attach(connection, scope, record, to=after) if after else record
