"""Taking the events of coding agents: store what they observed, and answer with context."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from uuid import UUID

import msgspec

from memory_service.agents import registry
from memory_service.agents.records import records_at_end, session_of, translate
from memory_service.capture import names
from memory_service.capture.clean import repair
from memory_service.capture.pipeline import key_hash
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.hooks import (
    HOOK,
    NOTHING_NEW,
    OBSERVE,
    OBSERVE_BATCH,
    Hook,
    HookOutput,
    Observation,
    ObservationBatch,
)
from memory_service.protocol.memories import BatchReply, BatchResult, CaptureBatch, Memory, Receipt
from memory_service.protocol.projects import ResolveProject
from memory_service.protocol.reading import read
from memory_service.service.context import injection
from memory_service.service.projects.resolve import resolve
from memory_service.service.runtime import home, threads
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write.capture import as_result, capture, capture_batch, series_of
from memory_service.service.write.forget import delete_replaced
from memory_service.store import memories, reads

_DEEPEST_WEIGHED = 3
_STARTING_OVER = ("clear", "compact", "resume")
_PAUSED = "The user has paused recording, so nothing of this session is kept."
_NOT_ALLOWED = (
    "This checkout's .memory-project file names another project, which stays closed to it. "
    "If the user wants to share that one, they can run `memory-service projects allow` here."
)


@serves(HOOK)
async def hook(service: Service, caller: Caller, request: Hook) -> HookOutput:
    agent, payload = registry.agent_named(request.agent), request.payload
    if agent is None:
        raise invalid("agent", f"must be one of {', '.join(registry.AGENTS)}")
    if not isinstance(payload, dict):
        raise ServiceError(422, "invalid", "The body must be the hook's payload, a JSON object.")
    sender = registry.sender(agent, payload)
    is_recorded = request.record and not await home.is_paused(
        service, caller, sender.session_of(payload), folder=sender.folder_of(payload)
    )
    found = request.checkout and await resolve(service, caller, ResolveProject(request.checkout, claim=is_recorded))
    project, branch = caller.project(found.project if found else request.project), names.branch(request.branch)
    moment = request.occurred_at.isoformat() if request.occurred_at else None
    work = partial(
        translate,
        agent,
        payload,
        project=project,
        branch=branch,
        root=request.root,
        occurred_at=moment,
        event_id=request.event_id,
        keep_output=service.settings.keep_output,
    )
    records = await threads.by_size(_weight(payload), work) if is_recorded else []
    observations = [read(Observation, fields) for fields in records]
    agent = sender
    session = names.trimmed(repair(session_of(agent, payload)))

    async def store() -> list[Memory | str]:
        return [await _record_or_refusal(service, caller, observation) for observation in observations]

    async def recall() -> injection.Telling:
        if agent.starts(payload):
            most, afresh = agent.context_bytes, payload.get("source") == "clear"
            notes = [_PAUSED] * (not is_recorded) + [_NOT_ALLOWED] * bool(found and found.not_allowed)
            return await injection.for_session_start(
                service, caller, project, branch, session, most, notes, afresh=afresh
            )
        typed = [one.content for one in observations if one.thought_type == "prompt"]
        return await injection.for_prompt(service, caller, project, session, typed[0]) if typed else injection.Telling()

    if agent.takes_context(payload):
        stored, telling = await asyncio.gather(store(), recall())
    else:
        stored, telling = await store(), injection.Telling()
    if stored == ["idempotency_conflict"]:  # a second hook, whose agent has its context from the first
        return HookOutput()
    if session and agent.starts(payload) and payload.get("source") in _STARTING_OVER:
        await injection.start_over(service, caller, project, session)
    text, answered = telling.text, next((one for one in stored if isinstance(one, Memory)), None)
    if session and text:
        text = await injection.tell(service, caller, project, session, answered, telling)
    return msgspec.convert(agent.reply(payload, text) if text else {}, HookOutput)


async def _record_or_refusal(service: Service, caller: Caller, observation: Observation) -> Memory | str:
    try:
        return (await observe(service, caller, observation)).memory
    except ServiceError as refusal:
        if refusal.code not in NOTHING_NEW:
            raise
        return refusal.code


def _weight(value: object, depth: int = _DEEPEST_WEIGHED) -> int:
    """Roughly, the characters that translating a payload will read."""
    if isinstance(value, dict | list) and depth:
        return sum(_weight(item, depth - 1) + 8 for item in (value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 0


@serves(OBSERVE)
async def observe(service: Service, caller: Caller, request: Observation) -> Receipt:
    caller = caller.for_user(request.user_id)
    if request.checkout:
        found = await resolve(service, caller, ResolveProject(request.checkout, claim=True))
        request = msgspec.structs.replace(request, project=found.project, checkout=msgspec.UNSET)
    if await _stored_under(service, caller, request, request.unless or ()):
        raise ServiceError(409, "idempotency_conflict", "A key in `unless` is in use, so this is not stored.")
    if request.ends and (outcomes := await _outcomes(service, caller, request, request.ends.start)):
        receipts = [await observe(service, caller, one) for one in outcomes]
        return receipts[0]
    replaced = await _stored_under(service, caller, request, request.replaces or ())
    if None in replaced and request.if_forgotten != "restore":
        raise ServiceError(410, "idempotency_key_gone", "The record that this `replaces` was deleted.")
    receipt = await capture(service, caller, request, series_of(request))
    for memory_id in filter(None, replaced):
        if memory_id != receipt.memory.id:
            with suppress(ServiceError):  # another request was first
                await delete_replaced(service, caller, memory_id)
    return receipt


@serves(OBSERVE_BATCH)
async def observe_batch(service: Service, caller: Caller, request: ObservationBatch) -> BatchReply:
    results: list[BatchResult] = []
    items = await asyncio.to_thread(lambda: [_read(item) for item in request.items])
    for is_plain, group in groupby(items, _is_plain):
        if is_plain:
            results += (await capture_batch(service, caller, CaptureBatch(list(group)))).results
            continue
        for item in group:
            try:
                results.append(
                    as_result(await observe(service, caller, item) if isinstance(item, Observation) else item)
                )
            except ServiceError as refusal:
                results.append(as_result(refusal))
    return BatchReply(results)


def _read(item: object) -> Observation | ServiceError:
    try:
        return read(Observation, item)
    except ServiceError as refusal:
        return refusal


def _is_plain(item: Observation | ServiceError) -> bool:
    """Whether it can be stored without waiting for those before it."""
    return isinstance(item, Observation) and not (item.ends or item.unless or item.replaces or item.checkout)


async def _outcomes(service: Service, caller: Caller, end: Observation, start_key: str) -> list[Observation]:
    """The result and the commits of the background command that has ended, if its start is known."""
    start = await _record_under(service, caller, end, start_key)
    if start is None or not end.ends:
        return []
    fields = [msgspec.to_builtins(one) for one in (start, end)]
    records = await threads.by_size(len(end.ends.output or ""), lambda: records_at_end(*fields))
    return [read(Observation, record) for record in records]


async def _record_under(service: Service, caller: Caller, request: Observation, key: str) -> Memory | None:
    ids = list(filter(None, await _stored_under(service, caller, request, [key])))
    if not ids or not (scope := await service.projects.find(caller, request.project)):
        return None
    async with service.database.connection() as connection:
        return next((record.memory for record in (await reads.by_id(connection, scope, ids)).values()), None)


async def _stored_under(
    service: Service, caller: Caller, request: Observation, keys: Sequence[str]
) -> list[UUID | None]:
    """The record of each of these idempotency keys that was used; `None` for one that was deleted since."""
    if not keys or not (scope := await service.projects.find(caller, request.project)):
        return []
    async with service.database.connection() as connection:
        used = await memories.used_keys(
            connection, scope, {key_hash(key, user) for key in keys for user in (None, caller.user)}
        )
    return [memory_id for _, memory_id in used.values()]
