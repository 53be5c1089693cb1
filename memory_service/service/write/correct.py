"""Correcting a record: its placement and tags, its outcomes, and its links."""

from dataclasses import replace
from functools import partial

from msgspec import UNSET, structs

from memory_service.capture import corrections, names, tiers
from memory_service.capture.clean import Cleaner
from memory_service.capture.corrections import placed
from memory_service.capture.tombstones import path_of
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.kinds import Basis, Tier
from memory_service.protocol.links import (
    LINK,
    UNLINK,
    Link,
    Relation,
)
from memory_service.protocol.memories import (
    CORRECT,
    RECORD_OUTCOME,
    Corrected,
    Correction,
    Memory,
    Outcome,
    Outcomes,
    Placement,
    RecordOutcome,
    Result,
    checksum_of,
)
from memory_service.protocol.rules import QUOTED, REWORDED
from memory_service.service.runtime import clock, rules, threads
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import existing, scope_of
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write import changes
from memory_service.service.write.capture import EMBEDDED_AT_ONCE_CHARS
from memory_service.service.write.changes import refuse_if_fact, revise
from memory_service.store import links, memories, reads
from memory_service.store.passages import Vectors
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection

_SHOWN = 3


@serves(CORRECT)
async def correct(service: Service, caller: Caller, request: Correction) -> Corrected:
    cleaner = Cleaner()
    content = request.content and await threads.by_size(len(request.content), partial(cleaner.content, request.content))
    vectors = (
        await service.inference.embed_at_once(content) if content and len(content) <= EMBEDDED_AT_ONCE_CHARS else None
    )
    async with service.projects.changing(caller, request.id) as (connection, scope, before):
        refuse_if_fact(before.memory)
        if request.if_revision not in (None, corrections.revision_of(before.memory)):
            detail = "`if_revision` does not match: the record has changed since. Read it and its history again."
            raise ServiceError(409, "record_changed", detail)
        memory, removed_tags = corrections.correct(
            before.memory, request, cleaner, tier_chosen=before.tier_chosen, by=caller.principal
        )
        if memory.expires_at != before.memory.expires_at:  # an expiry is a deletion, only later
            caller.require_author(before.memory)
            if memory.expires_at:
                await changes.refuse_if_anothers_go_too(connection, scope, caller, before.memory)
        after = replace(before, memory=memory, tier_chosen=before.tier_chosen or request.tier is not UNSET)
        if content and content != memory.content:
            memory = await _new_version(connection, scope, before, after, content, vectors, by=caller.principal)
        else:
            await revise(connection, scope, before, after, by=caller.principal)
    service.indexer.wake()
    return Corrected(**structs.asdict(memory), removed_tags=removed_tags, warnings=cleaner.warnings)


async def _new_version(
    connection: Connection, scope: Scope, older: Record, like: Record, content: str, vectors: Vectors | None, *, by: str
) -> Memory:
    """It keeps all but the text, who wrote it, and the outcomes and links, which were those of the old text."""
    own = {"id": clock.new_id(), "principal": by, "created_at": clock.now(), "superseded_by": None, "outcomes": None}
    source = REWORDED if like.memory.source == QUOTED else like.memory.source
    memory = structs.replace(like.memory, content=content, checksum=checksum_of(content), source=source, **own)
    if path_of(memory):  # or the next `ingest` would take the unchanged file for an edit, and undo this
        memory.metadata = memory.metadata | {"ingest": {"corrected": older.memory.checksum} | memory.metadata["ingest"]}
    await changes.check(connection, scope, newer=memory, older=like.memory)
    new = await rules.analysed_in_thread(replace(like, memory=memory))
    # An answer is also found by its prompt, whose vector the background adds.
    await memories.insert(connection, scope, [new if like.prompt else replace(new, vectors=vectors)])
    await changes.attach(connection, scope, older, to=memory.id)
    await changes.keep_history(connection, scope, older.memory, memory, by=by)
    return memory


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


@serves(LINK)
async def link(service: Service, caller: Caller, request: Link) -> Link:
    async with service.projects.changing(caller, request.from_id, "from_id") as (connection, scope, source):
        if await scope_of(connection, caller, request.to_id, "to_id") != scope:
            raise invalid("to_id", "is in another project than `from_id`; link memories of one project")
        target = await existing(connection, scope, request.to_id, "to_id")
        if request.relation is not Relation.SUPERSEDES:
            if request.from_id == request.to_id:
                raise invalid("to_id", "is the same as `from_id`; link two memories")
            await links.add(connection, scope, request.from_id, request.to_id, request.relation, clock.now())
        elif target.memory.superseded_by != request.from_id:
            await changes.check(connection, scope, newer=source.memory, older=target.memory)
            await changes.attach(connection, scope, target, to=request.from_id)
    return request


@serves(UNLINK)
async def unlink(service: Service, caller: Caller, request: Link) -> None:
    # The record that supersedes another may have been deleted since.
    field = "to_id" if request.relation is Relation.SUPERSEDES else "from_id"
    async with service.projects.changing(caller, getattr(request, field), field) as (connection, scope, record):
        if request.relation is Relation.SUPERSEDES and record.memory.superseded_by == request.from_id:
            await changes.attach(connection, scope, record, to=None)
        elif not (
            await reads.by_id(connection, scope, [request.to_id], 0)
            and await links.remove(connection, scope, request.from_id, request.to_id, request.relation)
        ):
            raise ServiceError(404, "link_not_found", "There is no such link from `from_id` to `to_id`.")
