"""Capturing: prepare each record, then store it under its project's lock."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Literal
from uuid import UUID

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.capture.content import Meaning
from memory_service.capture.corrections import merge_duplicate
from memory_service.capture.ownership import goes_with_its_session
from memory_service.capture.pipeline import Draft, Idempotency, prepare
from memory_service.capture.tombstones import covering, that_would_cover
from memory_service.protocol.base import Notice
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.hooks import Observation
from memory_service.protocol.memories import (
    CAPTURE,
    CAPTURE_BATCH,
    CLASSIFY,
    OWNER,
    BatchReply,
    BatchResult,
    Capture,
    CaptureBatch,
    Classification,
    Memory,
    Receipt,
)
from memory_service.protocol.reading import read
from memory_service.recall.cues import name_in_conversation
from memory_service.recall.turns import hid_answers
from memory_service.service.runtime import clock, rules, threads
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.group_commit import Pending
from memory_service.service.runtime.projects import existing
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write import answers, changes, prompt_rules
from memory_service.service.write.changes import revise
from memory_service.service.write.meaning import lent_to, of_service
from memory_service.store import memories, reads, tombstones, users
from memory_service.store.records import Record
from memory_service.store.scopes import SHARED, Scope
from memory_service.store.sql import Connection

EMBEDDED_AT_ONCE_CHARS = 8_000

_PREPARED_TOGETHER = 100
_AT_ONCE = 8
_KNOWN = ServiceError(409, "idempotency_conflict", "This is stored already.")


@serves(CAPTURE)
async def capture(service: Service, caller: Caller, request: Capture, series: str | None = None) -> Receipt:
    """Records of one `series` supersede each other by their `occurred_at`."""
    draft = await lent_to(partial(_draft, caller, request), service, request)
    memory = draft.memory
    embedding = service.inference.embed_at_once(memory.content) if _is_embedded_at_once(memory) else None
    pending = await threads.by_size(rules.effort(memory), partial(_pending, draft, series))
    scope = await _scope_for(service, caller, memory)
    if embedding:
        pending = replace(pending, new=replace(pending.new, vectors=await embedding))
    result = await service.group_commit.write(scope, pending)
    if isinstance(result, ServiceError):
        raise result
    return result


@serves(CAPTURE_BATCH)
async def capture_batch(service: Service, caller: Caller, request: CaptureBatch) -> BatchReply:
    results: list[Receipt | ServiceError] = []
    for start in range(0, len(request.items), _PREPARED_TOGETHER):
        items = request.items[start : start + _PREPARED_TOGETHER]
        prepared = await asyncio.to_thread(_prepare_all, caller, items, of_service(service))
        written = iter(await _write_all(service, caller, [one for one in prepared if isinstance(one, Pending)]))
        results += [next(written) if isinstance(one, Pending) else one for one in prepared]
    return BatchReply([as_result(result) for result in results])


async def capture_all(service: Service, caller: Caller, captures: Sequence[Capture]) -> list[Receipt | ServiceError]:
    """None is stored unless all are sound. The last few new ones can be found by meaning at once."""
    sound = []
    for pending in await asyncio.to_thread(_prepare_all, caller, captures, of_service(service)):
        if isinstance(pending, ServiceError):
            raise pending
        sound.append(pending)
    if not sound:
        return []
    scope = await _scope_for(service, caller, sound[0].draft.memory)
    async with service.database.connection() as connection:
        known = await memories.used_keys(
            connection, scope, [one.draft.idempotency.key for one in sound if one.draft.idempotency]
        )
    is_new = [not (one.draft.idempotency and one.draft.idempotency.key in known) for one in sound]
    for at in [at for at, one in enumerate(sound) if is_new[at] and _is_embedded_at_once(one.draft.memory)][-_AT_ONCE:]:
        memory = sound[at].draft.memory
        vectors = await service.inference.embed_at_once(memory.content, name_in_conversation(memory))
        sound[at] = replace(sound[at], new=replace(sound[at].new, vectors=vectors))
    written = iter(await _write_all(service, caller, list(compress(sound, is_new))))
    return [next(written) if new else _KNOWN for new in is_new]


async def _write_all(service: Service, caller: Caller, sound: Sequence[Pending]) -> list[Receipt | ServiceError]:
    scopes = [await _scope_for(service, caller, one.draft.memory) for one in sound]
    return await asyncio.gather(*map(service.group_commit.write, scopes, sound))


def _is_embedded_at_once(memory: Memory) -> bool:
    return not memory.noise and len(memory.content) <= EMBEDDED_AT_ONCE_CHARS


@serves(CLASSIFY)
async def classify(service: Service, caller: Caller, request: Capture) -> Classification:
    work = partial(
        prepare, request, memory_id=clock.new_id(), now=clock.now(), principal=caller.principal, user=caller.user
    )
    memory = (await lent_to(lambda meaning: work(meaning=meaning), service, request)).memory
    return Classification(**{name: getattr(memory, name) for name in Classification.__struct_fields__})


def series_of(request: Capture) -> str | None:
    return names.trimmed(Cleaner().exact("series", request.series)) if isinstance(request, Observation) else None


def _draft(caller: Caller, request: Capture, meaning: Meaning | None) -> Draft:
    caller = caller.for_user(request.user_id)
    # An admin may write for another person. Someone who works alone keeps it all, whichever principals they name.
    is_own = caller.named_user or caller.is_application or caller.principal == OWNER
    user = caller.user if is_own else names.trimmed(request.principal) or caller.user
    request = structs.replace(request, user_id=caller.named_user)
    draft = prepare(
        request, memory_id=clock.new_id(), now=clock.now(), principal=caller.principal, user=user, meaning=meaning
    )
    caller.project(draft.memory.project)
    caller.acting_for(draft.memory.principal)
    return draft


async def _scope_for(service: Service, caller: Caller, memory: Memory) -> Scope:
    """As the record's user sees it."""
    scope = await service.projects.ensure(caller, memory.project)
    return scope._replace(users=(SHARED, memory.user_id)) if memory.user_id else scope


def _pending(draft: Draft, series: str | None = None) -> Pending:
    # A spool file of release 0.1.0 may still ask for an answer to hide the one before it.
    record = Record(
        draft.memory, tier_chosen=draft.asked.tier is not None, series=None if hid_answers(series) else series
    )
    return Pending(draft, rules.not_yet_analysed(record) if answers.is_tied(draft.memory) else rules.analysed(record))


def _prepare_all(caller: Caller, items: Sequence[object], meaning: Meaning | None) -> list[Pending | ServiceError]:
    prepared: list[Pending | ServiceError] = []
    for item in items:
        try:
            request = item if isinstance(item, Capture) else read(Capture, item)
            prepared.append(_pending(_draft(caller, request, meaning), series_of(request)))
        except ServiceError as refusal:
            prepared.append(refusal)
    return prepared


def as_result(result: Receipt | ServiceError) -> BatchResult:
    return (
        BatchResult(error=result.problem) if isinstance(result, ServiceError) else BatchResult(**structs.asdict(result))
    )


async def store(connection: Connection, scope: Scope, group: Sequence[Pending]) -> list[Receipt | ServiceError]:
    """Captures that touch no other record are inserted together; the others go one by one, in their turn."""
    group = await _with_shared_sessions(connection, scope, group)
    forgotten = await _forgotten(connection, scope, [pending.draft for pending in group])
    keys = {pending.draft.idempotency.key for pending in group if pending.draft.idempotency}
    durable = [pending.draft.memory for pending in group if pending.text_key]
    taken: set[object] = {
        *await memories.used_keys(connection, scope, keys),
        *await memories.current_durable(connection, scope, durable),
    }
    results: list[Receipt | ServiceError] = []
    plain: list[Pending] = []
    for pending in group:
        draft = pending.draft
        claims = {draft.idempotency and draft.idempotency.key, pending.text_key} - {None}
        if draft.memory.id in forgotten:
            results.append(ServiceError(410, "forgotten", "This was forgotten; `if_forgotten` can restore it."))
            continue
        if taken.isdisjoint(claims) and not draft.asked.supersedes and not pending.new.record.series:
            plain.append(pending)
            results.append(_receipt("stored", draft.memory, draft))
        else:
            await _insert(connection, scope, plain)
            plain = []
            try:
                results.append(await _store_one(connection, scope, pending))
            except ServiceError as refusal:  # always raised before the capture's first write
                results.append(refusal)
        taken |= claims
    await _insert(connection, scope, plain)
    receipts = [result for result in results if isinstance(result, Receipt)]
    stored = [receipt.memory for receipt in receipts if receipt.status == "stored"]
    await prompt_rules.take_from(connection, scope, stored)
    tied = await answers.tie_arrivals(connection, scope, stored)
    for receipt in receipts:
        receipt.memory = tied.get(receipt.memory.id, receipt.memory)
    return results


async def _with_shared_sessions(connection: Connection, scope: Scope, group: Sequence[Pending]) -> Sequence[Pending]:
    """What arrives in a session that its user shares is shared too."""

    def session_of(pending: Pending) -> tuple[str, str] | None:
        memory = pending.draft.memory
        goes_along = pending.draft.asked.shared is None and goes_with_its_session(memory)
        return (memory.user_id, memory.session_id) if memory.user_id and memory.session_id and goes_along else None

    sessions = await users.sharing(connection, scope, set(filter(None, map(session_of, group))))
    return (
        [_for_user(pending, None) if session_of(pending) in sessions else pending for pending in group]
        if sessions
        else group
    )


def _for_user(pending: Pending, user_id: str | None) -> Pending:
    memory = structs.replace(pending.draft.memory, user_id=user_id)
    new = replace(pending.new, record=replace(pending.new.record, memory=memory))
    return Pending(replace(pending.draft, memory=memory), new)


async def _forgotten(connection: Connection, scope: Scope, drafts: Sequence[Draft]) -> set[UUID]:
    """Those to skip because they were deleted before. For those to restore, the traces of that are removed."""
    asking = [(one, wish) for one in drafts if isinstance(one.asked, Observation) and (wish := one.asked.if_forgotten)]
    known = await tombstones.among(connection, scope, {h for one, _ in asking for h in that_would_cover(one.memory)})
    skipped, lifted = set(), []
    for draft, wish in asking if known else ():
        # A file's time says nothing of its sections, but a session that goes on may say the same thing again.
        found = covering(
            draft.memory,
            known,
            since=draft.memory.occurred_at if draft.memory.session_id or draft.memory.user_id else None,
        )
        if found and wish == "skip":
            skipped.add(draft.memory.id)
        else:
            lifted += found
    if restoring := [draft for draft, wish in asking if wish == "restore"]:
        await tombstones.remove(connection, scope, lifted)
        await tombstones.free_keys(connection, scope, [one.idempotency.key for one in restoring if one.idempotency])
    return skipped


async def _insert(connection: Connection, scope: Scope, group: Sequence[Pending]) -> None:
    if group:
        await memories.insert(connection, scope, [pending.new for pending in group])
        drafts = [pending.draft for pending in group]
        keys = [(one.idempotency.key, one.idempotency.body, one.memory.id) for one in drafts if one.idempotency]
        await memories.use_keys(connection, scope, keys)


async def _store_one(connection: Connection, scope: Scope, pending: Pending) -> Receipt:
    draft = pending.draft
    if draft.idempotency and (first := await _replayed(connection, scope, draft.idempotency)):
        return _receipt("duplicate", first, draft)
    supersedes = draft.asked.supersedes
    older = await existing(connection, scope, supersedes, "supersedes") if supersedes else None
    if older and draft.asked.shared is None and not draft.asked.user_id:  # a new version is for the same people
        pending = _for_user(pending, older.memory.user_id)
        draft = pending.draft
    twins = await memories.current_durable(connection, scope, [draft.memory] if pending.text_key else [])
    if pending.text_key and (twin := twins.get(pending.text_key)):
        return await _merge(connection, scope, await existing(connection, scope, twin), draft, older)
    if older:
        await changes.check(connection, scope, newer=draft.memory, older=older.memory)
    await _insert(connection, scope, [pending])
    if older:
        await changes.attach(connection, scope, older, to=draft.memory.id)
    record = pending.new.record
    if record.series:
        record = await changes.join_series(connection, scope, record)
    return _receipt("stored", record.memory, draft)


async def _replayed(connection: Connection, scope: Scope, idempotency: Idempotency) -> Memory | None:
    used = (await memories.used_keys(connection, scope, [idempotency.key])).get(idempotency.key)
    if used is None:
        return None
    body, memory_id = used
    if memory_id is None:
        detail = "`idempotency_key` belongs to a record that was deleted; use a new key to store it again."
        raise ServiceError(410, "idempotency_key_gone", detail)
    first = (await reads.by_id(connection, scope, [memory_id])).get(memory_id)  # unless it is another user's
    if body != idempotency.body or first is None:
        detail = "`idempotency_key` was used with another body; send the same body, or use a new key."
        raise ServiceError(409, "idempotency_conflict", detail)
    return first.memory


async def _merge(connection: Connection, scope: Scope, first: Record, again: Draft, older: Record | None) -> Receipt:
    merged, warnings = merge_duplicate(first.memory, again)
    if older and older.memory.superseded_by != merged.id:
        await changes.check(connection, scope, newer=merged, older=older.memory)
        await changes.attach(connection, scope, older, to=merged.id)
    after = replace(first, memory=merged, tier_chosen=first.tier_chosen or again.asked.tier is not None)
    await revise(connection, scope, first, after, by=again.memory.principal)
    if again.idempotency:
        await memories.use_keys(connection, scope, [(again.idempotency.key, again.idempotency.body, merged.id)])
    return _receipt("duplicate", merged, again, *warnings)


def _receipt(status: Literal["stored", "duplicate"], memory: Memory, draft: Draft, *warnings: Notice) -> Receipt:
    return Receipt(status=status, memory=memory, removed_tags=draft.removed_tags, warnings=[*draft.warnings, *warnings])
