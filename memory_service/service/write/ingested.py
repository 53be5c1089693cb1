"""Remembering which transcripts were stored whole. Each user has their own, as they have their own records of them."""

from memory_service.protocol.ingested import FIND_INGESTED, MARK_INGESTED, FindIngested, Ingested, MarkIngested
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.store import ingested
from memory_service.store.scopes import SHARED


@serves(FIND_INGESTED)
async def find(service: Service, caller: Caller, request: FindIngested) -> Ingested:
    projects = await service.projects.readable(caller, request.project)
    async with service.database.connection() as connection:
        found = await ingested.find(connection, projects, caller.user or SHARED, request.digest)
    return Ingested(projects[found[0]], found[1]) if found else Ingested(None, 0)


@serves(MARK_INGESTED)
async def mark(service: Service, caller: Caller, request: MarkIngested) -> None:
    scope = await service.projects.ensure(caller, request.project)
    async with service.database.connection() as connection:
        await ingested.add(connection, scope, caller.user or SHARED, request.digest, request.records)
