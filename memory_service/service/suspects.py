"""Noise that looks worth keeping, and the two things that an investigator can do about it."""

import asyncio
from collections.abc import Mapping, Sequence
from uuid import UUID

from msgspec import structs

from memory_service.audit import suspicion
from memory_service.protocol.audit import DISMISS, PROMOTE, SUSPECTS, ListSuspects, Promote, Suspect, Suspects
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import Corrected, Correction, Dismissal, Memory, MemoryId
from memory_service.service import clock, memories
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.recent import listed
from memory_service.store import reads, reviews
from memory_service.store.records import Record
from memory_service.store.reviews import Lead

_SPARE_LEADS = 50  # the store orders leads without their opens
_READ_TOGETHER = 32  # signs stand at both ends of a record, which may be a megabyte


@serves(SUSPECTS)
async def suspects(service: Service, caller: Caller, request: ListSuspects) -> Suspects:
    view = await service.projects.view(caller, request)
    noise = view.selection.its_noise()
    await service.recall_log.flush()
    async with service.database.connection() as connection:
        leads = await reviews.leads(connection, noise, request.limit + _SPARE_LEADS)
    found: list[Suspect] = []
    for start in range(0, len(leads), _READ_TOGETHER):
        some = leads[start : start + _READ_TOGETHER]
        async with service.database.connection() as connection:
            records = await reads.records(connection, noise, view.projects, [lead.id for lead in some])
        found += await asyncio.to_thread(_suspects_among, some, records)
    found.sort(key=lambda suspect: (suspect.weight, suspect.occurred_at, suspect.id), reverse=True)
    return Suspects(found[: request.limit], more=len(found) > request.limit)


@serves(PROMOTE)
async def promote(service: Service, caller: Caller, request: Promote) -> Corrected:
    if request.tier is Tier.COLD:
        raise invalid("tier", "must be durable or warm to promote a record")
    memory = await memories.get(service, caller, request)
    _require_noise(memory)
    # A rule lasts; a failure is worth finding, but not worth a place in every briefing.
    kind = request.kind or memory.kind
    tier = request.tier or (Tier.DURABLE if kind in (Kind.USER_PROMPT, Kind.DURABLE_MEMORY) else Tier.WARM)
    return await memories.correct(service, caller, Correction(memory.id, kind=kind, tier=tier))


@serves(DISMISS)
async def dismiss(service: Service, caller: Caller, request: MemoryId) -> Dismissal:
    async with service.projects.changing(caller, request.id) as (connection, scope, record):
        _require_noise(record.memory)
        return await reviews.dismiss(connection, scope, request.id, caller.principal, clock.now())


def _suspects_among(leads: Sequence[Lead], records: Mapping[UUID, Record]) -> list[Suspect]:
    found = []
    for lead in leads:
        if record := records.get(lead.id):
            memory = record.memory
            sessions = lead.sessions if memory.kind is Kind.USER_PROMPT else 1
            if signs := suspicion.in_content(memory) + suspicion.in_use(sessions=sessions, opened=lead.opened):
                names, why = suspicion.explain(signs)
                fields = structs.asdict(listed(memory))
                found.append(
                    Suspect(**fields, why=why, signs=names, weight=suspicion.weight_of(signs), copies=lead.copies)
                )
    return found


def _require_noise(memory: Memory) -> None:
    if not memory.noise:
        detail = f"`id`: {memory.id} is not noise; to move it, use PATCH /v1/memories/{memory.id}."
        raise ServiceError(409, "not_noise", detail)
