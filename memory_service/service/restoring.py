"""Adding the lines of an export to one project, under its lock. What the project already has is left as it is."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from uuid import UUID

from msgspec import structs

from memory_service.archive.restored import fact_of, memory_of
from memory_service.audit.suspicion import screen
from memory_service.capture.facts import record_of
from memory_service.protocol.archive import (
    Entry,
    FactLine,
    IdempotencyLine,
    Imported,
    Line,
    LinkLine,
    MemoryLine,
    OutcomeLine,
    PlacementLine,
    PurgedFactLine,
    type_of,
)
from memory_service.protocol.base import Notice
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Outcome, Outcomes, Placement
from memory_service.recall.words import word_list
from memory_service.service import clock, supersession
from memory_service.service.outcomes import with_outcome
from memory_service.store import archive, facts, links, memories, reads, reviews
from memory_service.store.memories import NewRecord
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.types import Connection

_ID_TAKEN = Notice("id_taken", "Some records were skipped: another project of this workspace has their ids.")
_FACT_DIFFERS = Notice("fact_differs", "Some versions of facts were skipped: the store has its own history of the key.")
_LINK_SKIPPED = Notice("link_skipped", "Some links were skipped: a record is missing, or is superseded otherwise.")
_EVIDENCE_DROPPED = Notice("evidence_dropped", "Some facts name evidence that is in neither the file nor the store.")


@dataclass
class Restoration:
    connection: Connection
    workspace: str
    scope: Scope
    report: Imported
    _added: Record | None = None  # the record of the latest line, if it is new: only then is its history added
    _new_key: str | None = None  # the same, for a fact

    async def add(self, entries: Sequence[Entry]) -> None:
        together: dict[type[Entry], Any] = {MemoryLine: self._memories, IdempotencyLine: self._idempotency_keys}
        singly: dict[type[Entry], Any] = {
            PlacementLine: self._placement,
            OutcomeLine: self._outcome,
            FactLine: self._fact,
            PurgedFactLine: self._purged_fact,
            LinkLine: self._link,
        }
        for shape, run in groupby(entries, type):
            if shape not in (FactLine, PlacementLine, OutcomeLine):
                self._new_key = None
            if shape in together:
                await together[shape](list(run))
            else:
                for line in run:
                    await singly[shape](line)

    async def finish(self) -> None:
        """Evidence may be the record of a later fact, so it is checked last."""
        if missing := await archive.missing_evidence(self.connection, self.scope):
            await facts.drop_evidence(self.connection, self.scope, missing)
            self._warn(_EVIDENCE_DROPPED)

    async def _memories(self, lines: list[MemoryLine]) -> None:
        holders = await archive.holders(self.connection, self.workspace, [line.id for line in lines])
        fresh = []
        for line in lines:
            if line.id not in holders:
                fresh.append(line)
                holders[line.id] = self.scope.id
                self._count(self.report.added, line)
            elif holders[line.id] == self.scope.id:
                self._count(self.report.present, line)
            else:
                self._skip(line, _ID_TAKEN)
        records = [Record(memory_of(line), line.tier_chosen, line.series) for line in fresh]
        await self._insert(records)
        self._added = records[-1] if fresh and fresh[-1] is lines[-1] else None
        for line in fresh:
            if line.dismissed_by and line.dismissed_at:
                await reviews.dismiss(self.connection, self.scope, line.id, line.dismissed_by, line.dismissed_at)

    async def _insert(self, records: Sequence[Record]) -> None:
        def indexed() -> list[NewRecord]:
            return [NewRecord(one, word_list(one.memory.content), screening=screen(one.memory)) for one in records]

        if records:
            await memories.insert(self.connection, self.scope, await asyncio.to_thread(indexed))

    async def _placement(self, line: PlacementLine) -> None:
        self._count(self.report.added if self._added else self.report.present, line)
        if self._added:
            placement = Placement(line.basis, line.reason)
            earlier = structs.replace(self._added.memory, kind=line.kind, tier=line.tier, placement=placement)
            await memories.keep_placement(self.connection, self.scope, earlier, line.replaced_by, line.replaced_at)

    async def _outcome(self, line: OutcomeLine) -> None:
        self._count(self.report.added if self._added else self.report.present, line)
        if self._added:
            before = self._added.memory
            outcome = Outcome(**{name: getattr(line, name) for name in Outcome.__struct_fields__})
            sums = with_outcome(before.outcomes or Outcomes(0, 0, []), outcome)
            self._added = replace(self._added, memory=structs.replace(before, outcomes=sums))
            await memories.add_outcome(self.connection, self.scope, before.id, sums.successes + sums.failures, outcome)
            await memories.update(self.connection, self.scope, before, self._added)

    async def _fact(self, line: FactLine) -> None:
        """Two histories of one key cannot be merged, so a key is added whole or not at all."""
        connection, scope, now = self.connection, self.scope, clock.now()
        self._added = None
        if line.key != self._new_key and await facts.history(
            connection, scope, line.key, facts.AFTER_EVERY_VERSION, 1, now
        ):
            self._new_key = None
            held = await facts.as_of(connection, scope, line.key, line.valid_from)
            if held and (held.fact.version, held.fact.valid_from) == (line.version, line.valid_from):
                self._count(self.report.present, line)
            else:
                self._skip(line, _FACT_DIFFERS)
            return
        self._new_key, fact = line.key, fact_of(line)
        if line.memory:
            self._added = Record(record_of(fact, await self._free(line.memory)))
            await self._insert([self._added])
        await facts.add(connection, scope, facts.Version(fact, self._added.memory.id if self._added else None))
        self._count(self.report.added, line)

    async def _free(self, memory_id: UUID) -> UUID:
        return clock.new_id() if await archive.holders(self.connection, self.workspace, [memory_id]) else memory_id

    async def _purged_fact(self, line: PurgedFactLine) -> None:
        added = await archive.restore_purged(self.connection, self.scope, line)
        self._count(self.report.added if added else self.report.present, line)

    async def _link(self, line: LinkLine) -> None:
        connection, scope = self.connection, self.scope
        if await archive.has_link(connection, scope, line):
            return self._count(self.report.present, line)
        ends = await reads.by_id(connection, scope, [line.from_id, line.to_id], 0)
        if len(ends) < 2:
            return self._skip(line, _LINK_SKIPPED)
        if line.relation is Relation.SUPERSEDES:
            try:
                await supersession.check(connection, scope, newer=line.from_id, older=ends[line.to_id].memory)
            except ServiceError:
                return self._skip(line, _LINK_SKIPPED)
            await supersession.attach(connection, scope, ends[line.to_id], to=line.from_id, at=line.created_at)
        else:
            await links.add(connection, scope, line.from_id, line.to_id, line.relation, line.created_at)
        return self._count(self.report.added, line)

    async def _idempotency_keys(self, lines: list[IdempotencyLine]) -> None:
        holders = await archive.holders(self.connection, self.workspace, [one.memory for one in lines if one.memory])
        lines = [
            line
            if line.memory and holders.get(line.memory) == self.scope.id
            else IdempotencyLine(line.project, line.key_hash)
            for line in lines
        ]
        added = await archive.restore_keys(self.connection, self.scope, lines)
        self._count(self.report.added, lines[0], added)
        self._count(self.report.present, lines[0], len(lines) - added)

    def _skip(self, line: Line, why: Notice) -> None:
        self._count(self.report.skipped, line)
        self._warn(why)

    def _warn(self, notice: Notice) -> None:
        if notice not in self.report.warnings:
            self.report.warnings.append(notice)

    @staticmethod
    def _count(counts: dict[str, int], line: Line, more: int = 1) -> None:
        if more:
            name = type_of(type(line))
            counts[name] = counts.get(name, 0) + more
