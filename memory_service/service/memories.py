"""Reading, correcting and forgetting one memory."""

from dataclasses import replace

from msgspec import UNSET, structs

from memory_service.capture import corrections
from memory_service.capture.clean import Cleaner
from memory_service.protocol.memories import (
    CORRECT,
    FORGET,
    GET,
    HISTORY,
    Corrected,
    Correction,
    History,
    Memory,
    MemoryId,
)
from memory_service.service import supersession
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.projects import existing, scope_of
from memory_service.service.revising import refuse_if_fact, revise
from memory_service.store import memories, recalls, reviews


@serves(GET)
async def get(service: Service, caller: Caller, request: MemoryId) -> Memory:
    async with service.database.connection() as connection:
        return (await existing(connection, await scope_of(connection, caller, request.id), request.id)).memory


@serves(HISTORY)
async def history(service: Service, caller: Caller, request: MemoryId) -> History:
    async with service.database.connection() as connection:
        scope = await scope_of(connection, caller, request.id)
        placements = await memories.placements(connection, scope, request.id)
        outcomes = await memories.outcomes(connection, scope, request.id)
        return History(placements, outcomes, await reviews.dismissal(connection, scope, request.id))


@serves(CORRECT)
async def correct(service: Service, caller: Caller, request: Correction) -> Corrected:
    cleaner = Cleaner()
    async with service.projects.changing(caller, request.id) as (connection, scope, before):
        refuse_if_fact(before.memory)
        memory, removed_tags = corrections.correct(
            before.memory, request, cleaner, tier_chosen=before.tier_chosen, by=caller.principal
        )
        after = replace(before, memory=memory, tier_chosen=before.tier_chosen or request.tier is not UNSET)
        await revise(connection, scope, before, after, by=caller.principal)
    return Corrected(**structs.asdict(memory), removed_tags=removed_tags, warnings=cleaner.warnings)


@serves(FORGET)
async def forget(service: Service, caller: Caller, request: MemoryId) -> None:
    await service.recall_log.flush()
    async with service.projects.changing(caller, request.id) as (connection, scope, record):
        refuse_if_fact(record.memory)
        await supersession.close_chain(connection, scope, record.memory)
        await memories.delete(connection, scope, request.id)
        await recalls.forget_query(connection, caller.workspace, record.memory.content)
