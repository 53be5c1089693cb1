"""Mending the records of an older store or export that are dated in the future."""

from dataclasses import replace

from memory_service.capture.times import dated_at_capture
from memory_service.protocol.kinds import Kind, Tier
from memory_service.service.runtime.projects import existing
from memory_service.service.write import answers, changes
from memory_service.store import links, memories, reads
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection


async def mend(connection: Connection, scope: Scope) -> bool:
    """Whether there were any. Needs the project's lock."""
    ids = await memories.misdated(connection, scope)
    sessions = set()
    for memory_id in ids:
        record = await existing(connection, scope, memory_id)
        if record.series:
            record = await _leave_series(connection, scope, record)
        record = replace(record, memory=dated_at_capture(record.memory))
        await memories.set_time(connection, scope, record.memory)
        if record.series:
            await _rejoin_series(connection, scope, record)
        sessions.add(record.memory.session_id)
    for session in filter(None, sessions):
        await answers.tie_session(connection, scope, session)
    return bool(ids)


async def _leave_series(connection: Connection, scope: Scope, record: Record) -> Record:
    """Links to records outside the series were made by hand, and stay."""
    _, after = await memories.around_in_series(connection, scope, record)
    hidden = await links.superseded_by(connection, scope, [record.memory.id])
    for earlier in (await reads.by_id(connection, scope, hidden, 0)).values():
        if earlier.series == record.series:
            await changes.attach(connection, scope, earlier, to=after)
    if after and record.memory.superseded_by == after:
        return await changes.attach(connection, scope, record, to=None)
    return record


async def _rejoin_series(connection: Connection, scope: Scope, record: Record) -> None:
    memory = record.memory
    joined = await changes.join_series(connection, scope, record)
    if memory.superseded_by or memory.tier is Tier.DURABLE or memory.kind is Kind.DURABLE_MEMORY:
        await changes.attach(connection, scope, joined, to=memory.superseded_by)
