"""Changing a stored record, under its project's lock."""

from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import Memory
from memory_service.service import clock
from memory_service.store import memories
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.types import Connection


async def revise(connection: Connection, scope: Scope, before: Record, after: Record, *, by: str) -> None:
    """Store the change. If it moves the record, the earlier placement is kept, with who replaced it."""
    if after == before:
        return
    if after.memory.placement != before.memory.placement:
        await memories.keep_placement(connection, scope, before.memory, by, clock.now())
    await memories.update(connection, scope, before.memory, after)


def refuse_if_fact(memory: Memory) -> None:
    if memory.fact_key is not None:
        detail = f"{memory.id} stands for a fact; change it with PUT /v1/facts, or end it with DELETE /v1/facts."
        raise ServiceError(409, "fact_record", detail)
