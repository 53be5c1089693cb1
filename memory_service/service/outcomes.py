"""The decision journal: how acting on a memory ended."""

from dataclasses import replace

from msgspec import structs

from memory_service.capture import names, tiers
from memory_service.capture.clean import Cleaner
from memory_service.capture.corrections import placed
from memory_service.protocol.kinds import Basis, Tier
from memory_service.protocol.memories import (
    RECORD_OUTCOME,
    Corrected,
    Outcome,
    Outcomes,
    Placement,
    RecordOutcome,
    Result,
)
from memory_service.service import clock
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.revising import revise
from memory_service.store import memories

_SHOWN = 3


@serves(RECORD_OUTCOME)
async def record_outcome(service: Service, caller: Caller, request: RecordOutcome) -> Corrected:
    cleaner = Cleaner()
    outcome = Outcome(
        result=request.result,
        note=cleaner.optional_text("note", request.note),
        session_id=names.trimmed(cleaner.exact("session_id", request.session_id)),
        principal=caller.principal,
        at=clock.now(),
    )
    async with service.projects.changing(caller, request.id) as (connection, scope, before):
        outcomes = with_outcome(before.memory.outcomes or Outcomes(0, 0, []), outcome)
        memory = structs.replace(before.memory, outcomes=outcomes)
        sessions = await memories.add_outcome(
            connection, scope, memory.id, outcomes.successes + outcomes.failures, outcome
        )
        earned = tiers.becomes_durable(memory.tier, chosen=before.tier_chosen, successful_sessions=sessions)
        if earned and outcome.result is Result.SUCCESS and memory.fact_key is None:
            reason = f"a success was recorded for it in {sessions} different sessions"
            memory = placed(memory, memory.kind, Tier.DURABLE, Placement(Basis.OUTCOMES, reason))
        await revise(connection, scope, before, replace(before, memory=memory), by=caller.principal)
    return Corrected(**structs.asdict(memory), removed_tags=[], warnings=cleaner.warnings)


def with_outcome(outcomes: Outcomes, outcome: Outcome) -> Outcomes:
    success = outcome.result is Result.SUCCESS
    return Outcomes(
        outcomes.successes + success, outcomes.failures + (not success), [outcome, *outcomes.latest][:_SHOWN]
    )
