"""Facts: looking them up, and setting, verifying and retracting them. No lookup involves the model."""

from dataclasses import replace
from datetime import datetime, timedelta
from difflib import get_close_matches
from typing import Annotated
from uuid import UUID

from msgspec import UNSET, Meta, structs

from memory_service.capture import names
from memory_service.capture.clean import Cleaner, repair
from memory_service.capture.facts import exact_value, key_of, record_content, record_of, same_value
from memory_service.capture.redact import redact
from memory_service.capture.tombstones import of_fact
from memory_service.protocol import limits
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.facts import (
    FACT_HISTORY,
    GET_FACT,
    LIST_FACTS,
    RETRACT_FACT,
    SET_FACT,
    VERIFY_FACT,
    BackedFact,
    Fact,
    FactHistory,
    FactList,
    FactPage,
    ListFacts,
    LookupFact,
    RetractFact,
    SetFact,
    Verification,
    VerifyFact,
)
from memory_service.protocol.memories import EVERY_PROJECT, checksum_of
from memory_service.service.browse.records import EXCERPT_CHARS, excerpt
from memory_service.service.runtime import clock, cursors, rules, threads
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import existing
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write import changes
from memory_service.service.write.capture import EMBEDDED_AT_ONCE_CHARS
from memory_service.service.write.queries import LoggedQueries
from memory_service.store import facts, links, memories, reads, told, tombstones
from memory_service.store.facts import FactName, Version
from memory_service.store.memories import NewRecord
from memory_service.store.passages import Vectors
from memory_service.store.records import Record
from memory_service.store.scopes import Scope, Users
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

_COMPARED_CHARS = 80
_MOST_BACKING = 10
_ScopeId = Annotated[int, Meta(ge=0, lt=2**31)]

_INSTANT = timedelta(microseconds=1)


@serves(GET_FACT)
async def lookup(service: Service, caller: Caller, request: LookupFact) -> Fact:
    key, near = key_of(request.key), []
    if scope := await service.projects.find(caller, request.project):
        async with service.database.connection() as connection:
            if request.as_of:
                version = await facts.as_of(connection, scope, key, request.as_of)
            else:
                version = await facts.current(connection, scope, key, clock.now())
            if version:
                return version.fact
            near = await facts.keys_near(connection, scope, key)
    suggestions = await threads.by_size(10 * sum(map(len, near)), lambda: suggestions_for(key, near))
    raise no_such_fact(suggestions, at_that_time=request.as_of is not None)


@serves(LIST_FACTS)
async def list_facts(service: Service, caller: Caller, request: ListFacts) -> FactList:
    key, scope, user = cursors.read(request.cursor, tuple[str, _ScopeId, str]) if request.cursor else ("", 0, "")
    if request.all_projects and request.project is not None:
        raise invalid("project", "goes without `all_projects`; give one of them")
    projects = await service.projects.readable(
        caller, None if request.all_projects else caller.project(request.project)
    )
    prefix, contains = repair(request.prefix or "").lstrip(), repair(request.contains or "").strip()
    listing = facts.Listing(projects, caller.users, prefix, contains, clock.now())
    async with service.database.connection() as connection:
        after = repair(key), scope, repair(user)
        found = await facts.page(connection, listing, request.state, after, request.limit + 1)
        page, counts = found[: request.limit], await facts.counts(connection, listing)
        results = await backed(connection, projects, caller.users, [fact for _, fact in page])
    next_cursor = cursors.write(page[-1][0]) if len(found) > len(page) else None
    return FactList(results=results, total=counts[request.state], counts=counts, next_cursor=next_cursor)


async def backed(connection: Connection, projects: dict[int, str], users: Users, found: list[Fact]) -> list[BackedFact]:
    ids = [one for fact in found for one in fact.evidence[:_MOST_BACKING]]
    everything = Selection.everything(list(projects), users)
    records = await reads.records(connection, everything, projects, ids, EXCERPT_CHARS + 1)
    return [
        BackedFact(
            **structs.asdict(fact),
            backing=[excerpt(records[one].memory) for one in fact.evidence[:_MOST_BACKING] if one in records],
        )
        for fact in found
    ]


@serves(FACT_HISTORY)
async def history(service: Service, caller: Caller, request: FactHistory) -> FactPage:
    key, found = key_of(request.key), []
    before = cursors.read(request.cursor, int) if request.cursor else facts.AFTER_EVERY_VERSION
    if scope := await service.projects.find(caller, request.project):
        before = min(max(before, 0), facts.AFTER_EVERY_VERSION)
        async with service.database.connection() as connection:
            is_own = not request.shared and await _latest(connection, scope, FactName(key, caller.user))
            name = FactName(key, caller.user if is_own else None)
            found = await facts.history(connection, scope, name, before, request.limit + 1, clock.now())
    page = [version.fact for version in found[: request.limit]]
    return FactPage(page, cursors.write(page[-1].version) if len(found) > len(page) else None)


def no_such_fact(suggestions: list[str], *, at_that_time: bool = False) -> ServiceError:
    state = "had no value at that time" if at_that_time else "has no current value"
    hint = f"; did you mean {suggestions[0]}?" if suggestions else "."
    return ServiceError(404, "fact_not_found", f"`key` {state} in this project{hint}", suggestions=suggestions)


def suggestions_for(key: str, keys: list[str]) -> list[str]:
    wanted = key.lower()[:_COMPARED_CHARS]
    by_form = {other.lower()[:_COMPARED_CHARS]: other for other in keys}
    close = get_close_matches(wanted, by_form, n=5)
    containing = [form for form in by_form if wanted in form]
    return [by_form[form] for form in dict.fromkeys([*close, *containing])][:5]


@serves(SET_FACT)
async def set_fact(service: Service, caller: Caller, request: SetFact) -> Fact:
    cleaner = Cleaner()
    given = _first_version(caller, request, cleaner)
    scope = await service.projects.ensure(caller, given.project)
    content = record_content(given.key, given.value, given.note)
    vectors = await service.inference.embed_at_once(content) if len(content) <= EMBEDDED_AT_ONCE_CHARS else None
    async with service.projects.writing(scope) as connection:
        latest = await _latest(connection, scope, FactName(given.key, given.user_id))
        current = latest if latest and latest.fact.valid_to is None else None
        if request.if_version is not None:
            _require_version(current, request.if_version, "if_version")
        await _require_evidence(connection, scope, given.evidence, len(given.evidence))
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
    if request.stale_after and request.stale_after <= verification.at:
        raise invalid("stale_after", "has passed; give a time that is still to come")
    key = key_of(request.key)
    scope = await service.projects.find(caller, request.project)
    if scope is None:
        raise no_such_fact([])
    async with service.projects.writing(scope) as connection:
        current = await _latest(connection, scope, FactName(key, caller.named_user))
        if current is None:
            raise no_such_fact([])
        if current.fact.valid_to or current.fact.version != request.version:
            raise _version_conflict(None if current.fact.valid_to else current, "version")
        evidence = list(dict.fromkeys([*current.fact.evidence, *(request.evidence or ())]))
        await _require_evidence(connection, scope, request.evidence or [], len(evidence))
        earlier = [*filter(None, [current.fact.verification]), *current.fact.earlier_verifications]
        fact = structs.replace(
            current.fact,
            verification=verification,
            earlier_verifications=earlier[: limits.VERIFICATIONS],
            evidence=evidence,
            stale_after=request.stale_after or (None if current.fact.stale else current.fact.stale_after),
            stale=False,
        )
        await facts.update(connection, scope, replace(current, fact=fact))
    return structs.replace(fact, warnings=cleaner.warnings or UNSET)


@serves(RETRACT_FACT)
async def retract(service: Service, caller: Caller, request: RetractFact) -> None:
    key = key_of(request.key)
    scope = await service.projects.find(caller, request.project)
    if scope is None:
        raise no_such_fact([])
    await service.recall_log.flush()
    async with service.projects.writing(scope) as connection:
        latest = await _latest(connection, scope, FactName(key, caller.named_user))
        if latest is None or (latest.fact.valid_to and not request.purge):
            raise no_such_fact([])
        is_guarded = request.purge and not latest.fact.user_id and caller.role is not Role.ADMIN
        if is_guarded and await facts.writers(connection, scope, key) != {caller.principal}:
            raise ServiceError(403, "not_yours", "Others wrote versions of this fact, so only an admin can purge it.")
        await _end(connection, scope, latest)
        if request.purge:
            await _purge(connection, scope, latest.fact)
            await told.forget_fact(connection, scope, key, latest.fact.user_id)
            queries = await LoggedQueries.of(connection, caller, scope)
            await queries.forget_naming(connection, [record_content(key, latest.fact.value, latest.fact.note)])


async def _purge(connection: Connection, scope: Scope, latest: Fact) -> None:
    name, now = FactName(latest.key, latest.user_id), clock.now()
    versions = await facts.history(connection, scope, name, facts.AFTER_EVERY_VERSION, latest.version, now)
    hashes = [of_fact(name.key, name.user_id, one.fact.valid_from) for one in versions]
    await tombstones.add(connection, scope, dict.fromkeys(hashes, now))
    await facts.purge(connection, scope, latest)


def _first_version(caller: Caller, request: SetFact, cleaner: Cleaner) -> Fact:
    key = key_of(cleaner.exact("key", request.key))
    if names.project(request.project) == EVERY_PROJECT:
        raise invalid("project", "holds only preferences; name another")
    return Fact(
        project=caller.project(cleaner.exact("project", request.project)),
        key=key,
        value=exact_value(key, request.value, cleaner),
        version=1,
        user_id=caller.named_user,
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


async def _latest(connection: Connection, scope: Scope, name: FactName) -> Version | None:
    return next(iter(await facts.history(connection, scope, name, facts.AFTER_EVERY_VERSION, 1, clock.now())), None)


def _require_version(current: Version | None, version: int, field: str) -> None:
    if version != (current.fact.version if current else 0):
        raise _version_conflict(current, field)


def _version_conflict(current: Version | None, field: str) -> ServiceError:
    state = f"is at version {current.fact.version}" if current else "has no current value"
    return ServiceError(409, "version_conflict", f"`{field}` does not match: the fact {state}. Look it up again.")


async def _require_evidence(connection: Connection, scope: Scope, evidence: list[UUID], total: int) -> None:
    if total > limits.EVIDENCE_IDS:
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
    number = max(
        latest.fact.version if latest else 0,
        await facts.purged_version(connection, scope, FactName(given.key, given.user_id)),
    )
    outdated = await links.superseded_by(connection, scope, [latest.memory]) if latest and latest.memory else []
    starts = await _end(connection, scope, latest) if latest else clock.now()
    evidence = [memory_id for memory_id in given.evidence if not latest or memory_id != latest.memory]
    fact = structs.replace(given, version=number + 1, valid_from=starts, evidence=evidence)
    record_id = clock.new_id()
    await memories.insert(connection, scope, [_record(fact, record_id, vectors)])
    await facts.add(connection, scope, Version(fact, record_id))
    # A note that the old value had replaced is no truer under the new one.
    for record in (await reads.by_id(connection, scope, outdated, 0)).values():
        await changes.attach(connection, scope, record, to=record_id)
    return fact


async def _end(connection: Connection, scope: Scope, latest: Version) -> datetime:
    """End the version if it still holds. Returns when the next may start, even if a clock has gone backwards."""
    if latest.fact.valid_to:
        return max(clock.now(), latest.fact.valid_to)
    ends = max(clock.now(), latest.fact.valid_from + _INSTANT)
    fact = await _drop_record(connection, scope, latest)
    await facts.update(connection, scope, Version(structs.replace(fact, valid_to=ends), None))
    return ends


def record_in_recall(fact: Fact, record_id: UUID) -> Record:
    """An older value may hold a secret that is recognised by now. `rescan` took it out, and it must not return."""
    memory = record_of(fact, record_id)
    content = redact(memory.content)[0]
    return Record(structs.replace(memory, content=content, checksum=checksum_of(content)))


def _record(fact: Fact, record_id: UUID, vectors: Vectors | None) -> NewRecord:
    return rules.analysed(record_in_recall(fact, record_id), vectors)


async def _drop_record(connection: Connection, scope: Scope, version: Version) -> Fact:
    """Delete the record that stands for a version. Returns its fact, with no reference to that record left."""
    assert version.memory
    await changes.close_chain(connection, scope, (await existing(connection, scope, version.memory)).memory)
    await memories.delete(connection, scope, version.memory)
    return structs.replace(version.fact, evidence=[one for one in version.fact.evidence if one != version.memory])
