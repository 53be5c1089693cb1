"""Changing a stored record under its project's lock: its fields, and which record supersedes it.

A `supersedes` link and the older record's `superseded_by` only ever change together, here.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from uuid import UUID

from msgspec import structs

from memory_service.capture.corrections import edits_between
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import OWNER, Memory, user_of
from memory_service.service.runtime import clock, rules
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import existing
from memory_service.store import links, memories, reads
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection


async def revise(connection: Connection, scope: Scope, before: Record, after: Record, *, by: str) -> None:
    if after == before:
        return
    await keep_history(connection, scope, before.memory, after.memory, by=by)
    await memories.update(connection, scope, before.memory, after)
    if rules.reads_differently(before, after) or after.memory.placement != before.memory.placement:
        await memories.set_analysis(connection, scope.id, await rules.analysed_in_thread(after))


async def keep_history(connection: Connection, scope: Scope, before: Memory, after: Memory, *, by: str) -> None:
    """The earlier placement and fields, with who replaced them. `after` may be a new version."""
    now = clock.now()
    if after.placement != before.placement:
        await memories.keep_placement(connection, scope, structs.replace(before, id=after.id), by, now)
    for edit in edits_between(before, after, by, now):
        await memories.keep_edit(connection, scope, after.id, edit)


def refuse_if_fact(memory: Memory) -> None:
    if memory.fact_key is not None:
        detail = f"{memory.id} stands for a fact; change it with PUT /v1/facts, or end it with DELETE /v1/facts."
        raise ServiceError(409, "fact_record", detail)


async def check(connection: Connection, scope: Scope, *, newer: Memory, older: Memory) -> None:
    refuse_if_fact(older)
    is_all_one_persons = user_of(newer) == user_of(older) == OWNER  # who works alone knows nothing of sharing
    if newer.user_id != older.user_id and not is_all_one_persons:
        detail = f"Only a record of the same user, or if it is shared a shared one, can supersede {older.id}."
        raise ServiceError(409, "other_user", detail)
    if newer.expires_at not in (None, older.expires_at) and (
        other := await _anothers_among(connection, scope, older, newer.principal)
    ):
        raise ServiceError(403, "not_yours", f"{other.id} is {other.principal}'s, and would expire with its successor.")
    if (
        older.superseded_by
        and older.superseded_by != newer.id
        and await reads.by_id(connection, scope, [older.superseded_by], 0)
    ):
        detail = f"{older.id} is already superseded by {older.superseded_by}; supersede that one instead."
        raise ServiceError(409, "already_superseded", detail)
    if await links.is_later_version(connection, scope, of=newer.id, candidate=older.id):
        detail = f"{older.id} is this record or a later version of it, so superseding it would make a cycle."
        raise ServiceError(409, "supersession_cycle", detail)


async def attach(
    connection: Connection, scope: Scope, older: Record, *, to: UUID | None, at: datetime | None = None
) -> Record:
    """Make `to` the record that supersedes this one, in place of any other. `None` makes this one current."""
    memory = older.memory
    if memory.superseded_by:
        await links.remove(connection, scope, memory.superseded_by, memory.id, Relation.SUPERSEDES)
    if to:
        await links.add(connection, scope, to, memory.id, Relation.SUPERSEDES, at or clock.now())
    after = replace(older, memory=structs.replace(memory, superseded_by=to))
    await memories.update(connection, scope, memory, after)
    return after


async def close_chain(connection: Connection, scope: Scope, *leaving: Memory, or_current: bool = False) -> None:
    """Before records are deleted, what they superseded passes to the next successor that stays.

    Without one it stays hidden behind the deleted record's id, unless it is to become current.
    """
    successors = {memory.id: memory.superseded_by for memory in leaving}
    staying = [one for one in await links.superseded_by(connection, scope, list(successors)) if one not in successors]
    for record in (await reads.by_id(connection, scope, staying, 0)).values():
        successor = record.memory.superseded_by
        while successor and successors.get(successor):
            successor = successors[successor]
        if successor and successor not in successors and await reads.by_id(connection, scope, [successor], 0):
            await attach(connection, scope, record, to=successor)
        elif or_current:
            await attach(connection, scope, record, to=None)
        else:
            await hide(connection, scope, record, behind=successor)


async def hide(connection: Connection, scope: Scope, record: Record, *, behind: UUID | None) -> None:
    """Behind a record that is deleted, so without a link."""
    after = replace(record, memory=structs.replace(record.memory, superseded_by=behind))
    await memories.update(connection, scope, record.memory, after)


async def earlier_versions(connection: Connection, scope: Scope, ids: Sequence[UUID]) -> list[UUID]:
    """All that these records superseded, the latest first."""
    found: list[UUID] = []
    while ids := await links.superseded_by(connection, scope, ids):
        found += ids
    return found


async def anothers_behind(connection: Connection, scope: Scope, caller: Caller, memory: Memory) -> Memory | None:
    """A colleague's record of which this is the current version, and which would stay hidden if this were gone."""
    if caller.role is Role.ADMIN or memory.superseded_by:
        return None
    return await _anothers_among(connection, scope, memory, caller.principal)


async def _anothers_among(connection: Connection, scope: Scope, memory: Memory, principal: str) -> Memory | None:
    """Among a shared record's versions up to this one. A run is out of date after the next, whoever made that."""
    ids = [] if memory.user_id else [memory.id, *await earlier_versions(connection, scope, [memory.id])]
    versions = (await reads.by_id(connection, scope, ids, 0)).values()
    return next((one.memory for one in versions if one.memory.principal != principal and not one.series), None)


async def refuse_if_anothers_go_too(connection: Connection, scope: Scope, caller: Caller, memory: Memory) -> None:
    if other := await anothers_behind(connection, scope, caller, memory):
        unlink = f"memory-service link --remove {other.superseded_by} supersedes {other.id}"
        detail = f"{memory.id} replaces {other.id}, which is {other.principal}'s; make that current first: `{unlink}`."
        raise ServiceError(403, "not_yours", detail)


async def join_series(connection: Connection, scope: Scope, record: Record) -> Record:
    """Put a new record into its series' chain by its own time, whatever the order of arrival."""
    before, after = await memories.around_in_series(connection, scope, record)
    if before:
        earlier = await existing(connection, scope, before)
        if earlier.memory.superseded_by in (None, after):
            await attach(connection, scope, earlier, to=record.memory.id)
    return await attach(connection, scope, record, to=after) if after else record
