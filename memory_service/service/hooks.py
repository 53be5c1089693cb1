"""Taking the events of coding agents."""

from functools import partial

import msgspec

from memory_service.capture import names
from memory_service.capture.clean import Cleaner, repair
from memory_service.hooks import agents
from memory_service.hooks.translate import session_of, translate
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.hooks import HOOK, OBSERVE, Hook, HookOutput, Observation
from memory_service.protocol.memories import Receipt
from memory_service.protocol.reading import read
from memory_service.service import injection, threads
from memory_service.service.caller import Caller
from memory_service.service.capture import capture
from memory_service.service.core import Service, serves

# A report that came by another route first, one that was forgotten since, or nothing but our own words.
_NOTHING_NEW = ("idempotency_conflict", "idempotency_key_gone", "only_context")
_DEEPEST_WEIGHED = 3


@serves(OBSERVE)
async def observe(service: Service, caller: Caller, request: Observation) -> Receipt:
    series = names.trimmed(Cleaner().exact("series", request.series))
    return await capture(service, caller, request, series)


@serves(HOOK)
async def hook(service: Service, caller: Caller, request: Hook) -> HookOutput:
    agent, payload = agents.agent_named(request.agent), request.payload
    if agent is None:
        raise invalid("agent", f"must be one of {', '.join(agents.AGENTS)}")
    if not isinstance(payload, dict):
        raise ServiceError(422, "invalid", "The body must be the hook's payload, a JSON object.")
    project, branch = caller.project(request.project), names.branch(request.branch)
    moment = request.occurred_at.isoformat() if request.occurred_at else None
    work = partial(
        translate, agent, payload, project=project, branch=branch, occurred_at=moment, event_id=request.event_id
    )
    observations = [read(Observation, fields) for fields in await threads.by_size(_weight(payload), work)]
    for observation in observations:
        try:
            await observe(service, caller, observation)
        except ServiceError as refusal:
            if refusal.code not in _NOTHING_NEW:
                raise
    agent, event = agents.sender(agent, payload), agents.event_of(payload)
    session, context = names.trimmed(repair(session_of(payload))), ""
    if event in agents.SESSION_STARTS:
        most = agents.CONTEXT_BYTES[agent]
        context = await injection.for_session_start(service, caller, project, branch, session, most)
    elif typed := [one.content for one in observations if one.thought_type == "prompt"]:
        context = await injection.for_prompt(service, caller, project, session, typed[0])
    return msgspec.convert(agents.reply(agent, event, context), HookOutput)


def _weight(value: object, depth: int = _DEEPEST_WEIGHED) -> int:
    """Roughly, the characters that translating a payload will read."""
    if isinstance(value, dict | list) and depth:
        return sum(_weight(item, depth - 1) + 8 for item in (value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, str) else 0
