"""Listing the newest records."""

from datetime import datetime
from uuid import UUID

from msgspec import structs

from memory_service.protocol import limits
from memory_service.protocol.errors import invalid
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import RECENT, MemoryPage, Recent
from memory_service.protocol.times import read_time
from memory_service.service import cursors
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.store import reads

READ_FOR_A_LIST = limits.LISTED_CONTENT_CHARS + 1


@serves(RECENT)
async def recent(service: Service, caller: Caller, request: Recent) -> MemoryPage:
    before = _position(request.cursor) if request.cursor else None
    view = await service.projects.view(caller, request)
    async with service.database.connection() as connection:
        keys = await reads.newest(connection, view.selection, request.limit + 1, before)
        page = keys[: request.limit]
        records = await reads.records(
            connection, view.selection, view.projects, [key for _, key in page], READ_FOR_A_LIST
        )
    next_cursor = cursors.write(page[-1]) if len(keys) > len(page) else None
    return MemoryPage([listed(record.memory) for record in records.values()], next_cursor)


def listed(memory: Memory) -> Memory:
    """A memory as lists show it."""
    if len(memory.content) <= limits.LISTED_CONTENT_CHARS:
        return memory
    return structs.replace(memory, content=memory.content[: limits.LISTED_CONTENT_CHARS], content_truncated=True)


def _position(cursor: str) -> tuple[datetime, UUID]:
    moment, memory_id = cursors.read(cursor, tuple[str, UUID])
    try:
        return read_time(moment), memory_id
    except ValueError as error:
        raise invalid("cursor", str(error)) from None
