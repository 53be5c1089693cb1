"""Capturing one record or many."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from msgspec import structs

from memory_service.audit.suspicion import screen
from memory_service.capture.pipeline import Draft, prepare
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import (
    CAPTURE,
    CAPTURE_BATCH,
    CLASSIFY,
    BatchReply,
    BatchResult,
    Capture,
    CaptureBatch,
    Classification,
    Receipt,
)
from memory_service.protocol.reading import read
from memory_service.recall.words import word_list
from memory_service.service import clock, threads
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.storing import Pending
from memory_service.store.memories import NewRecord
from memory_service.store.records import Record

EMBEDDED_AT_ONCE_CHARS = 8_000

_PREPARED_TOGETHER = 100


@serves(CAPTURE)
async def capture(service: Service, caller: Caller, request: Capture, series: str | None = None) -> Receipt:
    """Records of one `series` supersede each other by their `occurred_at`."""
    draft = await threads.by_size(len(request.content), partial(_draft, caller, request))
    memory = draft.memory
    at_once = not memory.noise and len(memory.content) <= EMBEDDED_AT_ONCE_CHARS
    embedding = service.inference.embed_at_once(memory.content) if at_once else None
    pending = await threads.by_size(len(memory.content), partial(_pending, draft, series))
    scope = await service.projects.ensure(caller, memory.project)
    if embedding:
        pending = replace(pending, new=replace(pending.new, vectors=await embedding))
    result = await service.writer.write(scope, pending)
    if isinstance(result, ServiceError):
        raise result
    return result


@serves(CAPTURE_BATCH)
async def capture_batch(service: Service, caller: Caller, request: CaptureBatch) -> BatchReply:
    results: list[Receipt | ServiceError] = []
    for start in range(0, len(request.items), _PREPARED_TOGETHER):
        prepared = await asyncio.to_thread(_prepare_all, caller, request.items[start : start + _PREPARED_TOGETHER])
        sound = [one for one in prepared if isinstance(one, Pending)]
        scopes = [await service.projects.ensure(caller, one.draft.memory.project) for one in sound]
        written = iter(await asyncio.gather(*map(service.writer.write, scopes, sound)))
        results += [next(written) if isinstance(one, Pending) else one for one in prepared]
    return BatchReply([_as_result(result) for result in results])


@serves(CLASSIFY)
async def classify(service: Service, caller: Caller, request: Capture) -> Classification:
    work = partial(prepare, request, memory_id=clock.new_id(), now=clock.now(), principal=caller.principal)
    memory = (await threads.by_size(len(request.content), work)).memory
    return Classification(**{name: getattr(memory, name) for name in Classification.__struct_fields__})


def _draft(caller: Caller, request: Capture) -> Draft:
    draft = prepare(request, memory_id=clock.new_id(), now=clock.now(), principal=caller.principal)
    caller.project(draft.memory.project)
    caller.acting_for(draft.memory.principal)
    return draft


def _pending(draft: Draft, series: str | None = None) -> Pending:
    record = Record(draft.memory, tier_chosen=draft.asked.tier is not None, series=series)
    return Pending(draft, NewRecord(record, word_list(draft.memory.content), screening=screen(draft.memory)))


def _prepare_all(caller: Caller, items: Sequence[object]) -> list[Pending | ServiceError]:
    prepared: list[Pending | ServiceError] = []
    for item in items:
        try:
            prepared.append(_pending(_draft(caller, item if isinstance(item, Capture) else read(Capture, item))))
        except ServiceError as refusal:
            prepared.append(refusal)
    return prepared


def _as_result(result: Receipt | ServiceError) -> BatchResult:
    return (
        BatchResult(error=result.problem) if isinstance(result, ServiceError) else BatchResult(**structs.asdict(result))
    )
