"""Taking out of the spool what must not be kept. An event may wait there for weeks, for another address or key."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from memory_service.agents.agent import Payload
from memory_service.capture.pipeline import prepare
from memory_service.capture.tombstones import covering, of_record, of_session
from memory_service.hooks import spool
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.hooks import Observation
from memory_service.protocol.memories import Memory
from memory_service.protocol.reading import read
from memory_service.service.runtime import clock, home
from memory_service.service.runtime.callers import LOCAL, Caller
from memory_service.store import tombstones
from memory_service.store.sql import Connection


def is_within(caller: Caller, event: Payload, project: str | None = None) -> bool:
    """Whether it is of that project, or without one of any of the caller's. The spool is the first workspace's."""
    allowed = {caller.project(project)} if project else caller.projects
    is_ours = caller.workspace == LOCAL.workspace
    return is_ours and (allowed is None or bool((memory := memory_of(event)) and memory.project in allowed))


def memory_of(event: Payload, principal: str = LOCAL.principal) -> Memory | None:
    """The record that it would become."""
    with suppress(ServiceError):
        return prepare(read(Observation, event), memory_id=clock.new_id(), now=clock.now(), principal=principal).memory
    return None


async def erase(connection: Connection, folder: Path, caller: Caller, user: str) -> int:
    principals = await home.principals(connection, folder)
    return await _remove(
        folder, lambda event, key: event.get("user_id", principals.get(key)) == user and is_within(caller, event)
    )


async def remove_forgotten(connection: Connection, folder: Path) -> None:
    principals = await home.principals(connection, folder)
    hashes: set[bytes] = set()

    def record_of(event: Payload, key: str | None) -> Memory | None:
        return memory_of(event, principals.get(key, LOCAL.principal))

    def note(event: Payload, key: str | None) -> bool:
        if memory := record_of(event, key):
            hashes.update([*of_record(memory), of_session(memory)])
        return False

    def is_forgotten(event: Payload, key: str | None) -> bool:
        memory = record_of(event, key)
        return bool(memory and covering(memory, known, since=memory.occurred_at))

    await _remove(folder, note)
    if known := await tombstones.in_workspace(connection, LOCAL.workspace, hashes):
        await _remove(folder, is_forgotten)


async def _remove(folder: Path, is_doomed: Callable[[Payload, str | None], bool]) -> int:
    return await asyncio.to_thread(spool.edit, str(folder), lambda event, key: None if is_doomed(event, key) else event)
