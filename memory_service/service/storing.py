"""Storing drafts under their project's lock: idempotency, duplicates and supersession."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from memory_service.capture.corrections import merge_duplicate
from memory_service.capture.pipeline import Draft, Idempotency
from memory_service.protocol.base import Notice
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory, Receipt
from memory_service.service import supersession
from memory_service.service.projects import existing
from memory_service.service.revising import revise
from memory_service.store import memories
from memory_service.store.memories import NewRecord, TextKey
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.types import Connection


@dataclass(frozen=True, slots=True)
class Pending:
    """A capture on its way to the store."""

    draft: Draft
    new: NewRecord

    @property
    def text_key(self) -> TextKey | None:
        memory = self.draft.memory
        return (memory.checksum, memory.track, memory.branch) if memory.kind is Kind.DURABLE_MEMORY else None


async def store(connection: Connection, scope: Scope, group: Sequence[Pending]) -> list[Receipt | ServiceError]:
    """Captures that touch no other record are inserted together; the others go one by one, in their turn."""
    keys = {pending.draft.idempotency.key for pending in group if pending.draft.idempotency}
    checksums = {pending.text_key[0] for pending in group if pending.text_key}
    taken: set[object] = {
        *await memories.used_keys(connection, scope, keys),
        *await memories.current_durable(connection, scope, checksums),
    }
    results: list[Receipt | ServiceError] = []
    plain: list[Pending] = []
    for pending in group:
        draft = pending.draft
        claims = {draft.idempotency and draft.idempotency.key, pending.text_key} - {None}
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
    return results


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
    twins = await memories.current_durable(connection, scope, [draft.memory.checksum] if pending.text_key else [])
    if pending.text_key and (twin := twins.get(pending.text_key)):
        return await _merge(connection, scope, await existing(connection, scope, twin), draft, older)
    if older:
        await supersession.check(connection, scope, newer=draft.memory.id, older=older.memory)
    await _insert(connection, scope, [pending])
    if older:
        await supersession.attach(connection, scope, older, to=draft.memory.id)
    record = pending.new.record
    if record.series:
        record = await supersession.join_series(connection, scope, record)
    return _receipt("stored", record.memory, draft)


async def _replayed(connection: Connection, scope: Scope, idempotency: Idempotency) -> Memory | None:
    used = (await memories.used_keys(connection, scope, [idempotency.key])).get(idempotency.key)
    if used is None:
        return None
    body, memory_id = used
    if memory_id is None:
        detail = "`idempotency_key` belongs to a record that was deleted; use a new key to store it again."
        raise ServiceError(410, "idempotency_key_gone", detail)
    if body != idempotency.body:
        detail = "`idempotency_key` was used with another body; send the same body, or use a new key."
        raise ServiceError(409, "idempotency_conflict", detail)
    return (await existing(connection, scope, memory_id)).memory


async def _merge(connection: Connection, scope: Scope, first: Record, again: Draft, older: Record | None) -> Receipt:
    merged, warnings = merge_duplicate(first.memory, again)
    if older and older.memory.superseded_by != merged.id:
        await supersession.check(connection, scope, newer=merged.id, older=older.memory)
        await supersession.attach(connection, scope, older, to=merged.id)
    after = replace(first, memory=merged, tier_chosen=first.tier_chosen or again.asked.tier is not None)
    await revise(connection, scope, first, after, by=again.memory.principal)
    if again.idempotency:
        await memories.use_keys(connection, scope, [(again.idempotency.key, again.idempotency.body, merged.id)])
    return _receipt("duplicate", merged, again, *warnings)


def _receipt(status: Literal["stored", "duplicate"], memory: Memory, draft: Draft, *warnings: Notice) -> Receipt:
    return Receipt(status=status, memory=memory, removed_tags=draft.removed_tags, warnings=[*draft.warnings, *warnings])
