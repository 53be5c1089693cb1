"""Setting, verifying and retracting facts."""

from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from msgspec import UNSET, structs

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.capture.facts import exact_value, key_of, record_content, record_of, same_value
from memory_service.protocol import limits
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.facts import (
    RETRACT_FACT,
    SET_FACT,
    VERIFY_FACT,
    Fact,
    RetractFact,
    SetFact,
    Verification,
    VerifyFact,
)
from memory_service.recall.words import word_list
from memory_service.service import clock, supersession
from memory_service.service.caller import Caller
from memory_service.service.capture import EMBEDDED_AT_ONCE_CHARS
from memory_service.service.core import Service, serves
from memory_service.service.fact_reads import no_such_fact
from memory_service.service.projects import existing
from memory_service.store import facts, links, memories, reads
from memory_service.store.facts import Version
from memory_service.store.memories import NewRecord
from memory_service.store.passages import Vectors
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.types import Connection

_INSTANT = timedelta(microseconds=1)


@serves(SET_FACT)
async def set_fact(service: Service, caller: Caller, request: SetFact) -> Fact:
    cleaner = Cleaner()
    given = _first_version(caller, request, cleaner)
    scope = await service.projects.ensure(caller, given.project)
    content = record_content(given.key, given.value, given.note)
    vectors = await service.inference.embed_at_once(content) if len(content) <= EMBEDDED_AT_ONCE_CHARS else None
    async with service.projects.writing(scope) as connection:
        latest = await _latest(connection, scope, given.key)
        current = latest if latest and latest.fact.valid_to is None else None
        if request.if_version is not None:
            _require_version(current, request.if_version, "if_version")
        await _require_evidence(connection, scope, given.evidence)
        if current and same_value(current.fact.value, given.value):
            fact = await _restate(connection, scope, current, given, request, vectors)
        else:
            fact = await _succeed(connection, scope, latest, given, vectors)
    if vectors is None:
        service.indexer.wake()
    stale = fact.stale_after is not None and fact.stale_after <= clock.now()
    return structs.replace(fact, stale=stale, warnings=cleaner.warnings or UNSET)


@serves(VERIFY_FACT)
async def verify(service: Service, caller: Caller, request: VerifyFact) -> Fact:
    cleaner = Cleaner()
    principal = caller.acting_for(names.trimmed(cleaner.exact("principal", request.principal)))
    verification = Verification(principal, clock.now(), cleaner.optional_text("note", request.note))
    key = key_of(request.key)
    scope = await service.projects.find(caller, request.project)
    if scope is None:
        raise no_such_fact([])
    async with service.projects.writing(scope) as connection:
        current = await _latest(connection, scope, key)
        if current is None:
            raise no_such_fact([])
        if current.fact.valid_to or current.fact.version != request.version:
            raise _version_conflict(None if current.fact.valid_to else current, "version")
        evidence = list(dict.fromkeys([*current.fact.evidence, *(request.evidence or ())]))
        await _require_evidence(connection, scope, evidence)
        fact = structs.replace(current.fact, verification=verification, evidence=evidence)
        await facts.update(connection, scope, replace(current, fact=fact))
    return structs.replace(fact, warnings=cleaner.warnings or UNSET)


@serves(RETRACT_FACT)
async def retract(service: Service, caller: Caller, request: RetractFact) -> None:
    key = key_of(request.key)
    scope = await service.projects.find(caller, request.project)
    if scope is None:
        raise no_such_fact([])
    async with service.projects.writing(scope) as connection:
        latest = await _latest(connection, scope, key)
        if latest is None or (latest.fact.valid_to and not request.purge):
            raise no_such_fact([])
        await _end(connection, scope, latest)
        if request.purge:
            await facts.purge(connection, scope, latest.fact)


def _first_version(caller: Caller, request: SetFact, cleaner: Cleaner) -> Fact:
    key = key_of(cleaner.exact("key", request.key))
    return Fact(
        project=caller.project(cleaner.exact("project", request.project)),
        key=key,
        value=exact_value(key, request.value, cleaner),
        version=1,
        principal=caller.acting_for(names.trimmed(cleaner.exact("principal", request.principal))),
        agent_id=names.agent(cleaner.exact("agent_id", request.agent_id)),
        source=cleaner.optional_text("source", request.source),
        note=cleaner.optional_text("note", request.note),
        evidence=list(dict.fromkeys(request.evidence or ())),
        valid_from=clock.now(),
        valid_to=None,
        stale_after=request.stale_after,
        stale=False,
        verification=None,
    )


async def _latest(connection: Connection, scope: Scope, key: str) -> Version | None:
    return next(iter(await facts.history(connection, scope, key, facts.AFTER_EVERY_VERSION, 1, clock.now())), None)


def _require_version(current: Version | None, version: int, field: str) -> None:
    if version != (current.fact.version if current else 0):
        raise _version_conflict(current, field)


def _version_conflict(current: Version | None, field: str) -> ServiceError:
    state = f"is at version {current.fact.version}" if current else "has no current value"
    return ServiceError(409, "version_conflict", f"`{field}` does not match: the fact {state}. Look it up again.")


async def _require_evidence(connection: Connection, scope: Scope, evidence: list[UUID]) -> None:
    if len(evidence) > limits.EVIDENCE_IDS:
        raise invalid("evidence", f"would be more than {limits.EVIDENCE_IDS} memories; send fewer")
    found = await reads.by_id(connection, scope, evidence, 0)
    if missing := [memory_id for memory_id in evidence if memory_id not in found]:
        raise invalid("evidence", f"names {missing[0]}, which is not a memory of this project", "unknown_evidence")


async def _restate(
    connection: Connection, scope: Scope, current: Version, given: Fact, request: SetFact, vectors: Vectors | None
) -> Fact:
    """The same value again: what was sent with it is updated, and what was left out stays."""
    sent = [name for name in ("note", "evidence", "stale_after") if getattr(request, name) is not None]
    fact = structs.replace(current.fact, **{name: getattr(given, name) for name in sent})
    if fact.note != current.fact.note:
        assert current.memory
        await memories.rewrite(connection, scope, _record(fact, current.memory, vectors))
    await facts.update(connection, scope, replace(current, fact=fact))
    return fact


async def _succeed(
    connection: Connection, scope: Scope, latest: Version | None, given: Fact, vectors: Vectors | None
) -> Fact:
    # An import may have brought back a history that is shorter than the one that was purged.
    number = max(latest.fact.version if latest else 0, await facts.purged_version(connection, scope, given.key))
    outdated = await links.superseded_by(connection, scope, [latest.memory]) if latest and latest.memory else []
    starts = await _end(connection, scope, latest) if latest else clock.now()
    evidence = [memory_id for memory_id in given.evidence if not latest or memory_id != latest.memory]
    fact = structs.replace(given, version=number + 1, valid_from=starts, evidence=evidence)
    record_id = clock.new_id()
    await memories.insert(connection, scope, [_record(fact, record_id, vectors)])
    await facts.add(connection, scope, Version(fact, record_id))
    # A note that the old value had replaced is no truer under the new one.
    for record in (await reads.by_id(connection, scope, outdated, 0)).values():
        await supersession.attach(connection, scope, record, to=record_id)
    return fact


async def _end(connection: Connection, scope: Scope, latest: Version) -> datetime:
    """End the version if it still holds. Returns when the next may start, even if a clock has gone backwards."""
    if latest.fact.valid_to:
        return max(clock.now(), latest.fact.valid_to)
    ends = max(clock.now(), latest.fact.valid_from + _INSTANT)
    fact = await _drop_record(connection, scope, latest)
    await facts.update(connection, scope, Version(structs.replace(fact, valid_to=ends), None))
    return ends


def _record(fact: Fact, record_id: UUID, vectors: Vectors | None) -> NewRecord:
    memory = record_of(fact, record_id)
    return NewRecord(Record(memory), word_list(memory.content), vectors)


async def _drop_record(connection: Connection, scope: Scope, version: Version) -> Fact:
    """Delete the record that stands for a version. Returns its fact, with no reference to that record left."""
    assert version.memory
    await supersession.close_chain(connection, scope, (await existing(connection, scope, version.memory)).memory)
    await memories.delete(connection, scope, version.memory)
    return structs.replace(version.fact, evidence=[one for one in version.fact.evidence if one != version.memory])
