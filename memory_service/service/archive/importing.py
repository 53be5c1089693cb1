"""Importing an export. The whole file is checked before anything is written, and each project is one transaction.

Meanwhile the cleaned lines wait in a temporary file, so a slow upload holds no lock and a large one little memory.
"""

import asyncio
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import IO, Any
from uuid import UUID

import msgspec
from msgspec import structs

from memory_service.capture.times import CLOCKS_DIFFER_BY, IN_THE_FUTURE
from memory_service.capture.tombstones import covering, of_fact, of_id, of_user, that_would_cover
from memory_service.protocol import jsontext
from memory_service.protocol.archive import (
    CheckoutLine,
    EditLine,
    Entry,
    FactLine,
    IdempotencyLine,
    Import,
    Imported,
    Line,
    LinkLine,
    MemoryLine,
    OutcomeLine,
    PlacementLine,
    PurgedFactLine,
    SharingLine,
    TombstoneLine,
    type_of,
)
from memory_service.protocol.base import Notice, Role
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.facts import Fact, Verification
from memory_service.protocol.kinds import Kind, is_noise, layer_of
from memory_service.protocol.limits import MIB
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Edit, Memory, Outcome, Outcomes, Placement
from memory_service.recall.turns import Tie, hid_answers, part_in_session
from memory_service.service.archive.reader import Reader
from memory_service.service.facts import record_in_recall
from memory_service.service.runtime import clock, rules
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service
from memory_service.service.write import answers, changes, misdated, prompt_rules
from memory_service.service.write.correct import with_outcome
from memory_service.store import archive, facts, links, memories, projects, reads, reviews, tombstones, turns, users
from memory_service.store.facts import FactName
from memory_service.store.memories import NewRecord
from memory_service.store.records import Record
from memory_service.store.scopes import SHARED, Scope
from memory_service.store.sql import Connection

_GROUP_LINES = 250
_PROMPTS_TOGETHER = 50
_GROUP_BYTES = 1 * MIB

_decode = msgspec.json.Decoder(Entry, float_hook=jsontext.exact_number).decode

_ID_TAKEN = Notice("id_taken", "Some records were skipped: another project of this workspace has their ids.")
_FACT_MOVED = Notice("fact_moved", "Some facts were skipped: another project of this workspace has them.")
_NOT_SHARING = Notice("not_sharing", "Some sessions are shared in the file but not here; `share` shares them again.")
_FORGOTTEN = Notice("forgotten", "What was deleted here since was left out; --restore (`restore`) brings it back.")
_FACT_DIFFERS = Notice("fact_differs", "Some versions of facts were skipped: the store has its own history of the key.")
_LINK_SKIPPED = Notice("link_skipped", "Some links were skipped: a record is missing, or is superseded otherwise.")
_EVIDENCE_DROPPED = Notice("evidence_dropped", "Some facts name evidence that is in neither the file nor the store.")

_SHARED_WITH_MEMORY = [name for name in MemoryLine.__struct_fields__ if name in Memory.__struct_fields__]
_SHARED_WITH_FACT = {*FactLine.__struct_fields__} & {*Fact.__struct_fields__} - {"earlier_verifications"}


async def import_(service: Service, caller: Caller, request: Import, pieces: AsyncIterator[bytes]) -> Imported:
    """It takes an admin, because the file says who wrote each record, and when."""
    caller.require(Role.ADMIN)
    reader = Reader()
    try:
        with tempfile.TemporaryFile() as spool:
            async for piece in pieces:
                await asyncio.to_thread(_keep, spool, caller, reader.entries(piece))
            await asyncio.to_thread(_keep, spool, caller, reader.entries(b"", last=True))
            spool.seek(0)
            report = Imported(added={}, present={}, skipped={}, warnings=reader.cleaner.warnings)
            return await _restore(service, caller, _groups(spool), report, reader.version, request.restore)
    except OSError as error:
        detail = f"The file does not fit in the service's folder for temporary files ({error.strerror}); set TMPDIR."
        raise ServiceError(503, "disk_full", detail) from error


def _keep(spool: IO[bytes], caller: Caller, entries: Iterator[Entry]) -> None:
    for entry in entries:
        caller.project(entry.project)
        spool.write(jsontext.encode(entry) + b"\n")


def _groups(spool: IO[bytes]) -> Iterator[list[Entry]]:
    """Each of one project, and of bounded size."""
    group: list[Entry] = []
    size = 0
    for text in spool:
        entry: Entry = _decode(text)
        if group and (entry.project != group[0].project or len(group) == _GROUP_LINES or size > _GROUP_BYTES):
            yield group
            group, size = [], 0
        group.append(entry)
        size += len(text)
    if group:
        yield group


async def _restore(
    service: Service, caller: Caller, groups: Iterator[list[Entry]], report: Imported, version: int, restore: bool
) -> Imported:
    group = next(groups, None)
    while group:
        scope = (await service.projects.ensure(caller, group[0].project))._replace(users=None)
        project = group[0].project
        async with service.projects.writing(scope) as connection:
            in_use = (await projects.state_of(connection, caller.workspace, project)).has_records
            restoration = Restoration(
                connection, caller.workspace, scope, report, version, restore, keeps_own_sharing=in_use
            )
            while group and group[0].project == project:
                await restoration.add(group)
                group = next(groups, None)
            await restoration.finish()
        service.indexer.wake()
    return report


@dataclass
class Restoration:
    connection: Connection
    workspace: str
    scope: Scope
    report: Imported
    version: int  # of the file
    restore: bool  # what was forgotten
    moved_from: int | None = None  # the scope that the lines come from, in a merge
    keeps_own_sharing: bool = False  # since the file was written, a user may have stopped sharing
    _left_out: bool = False  # whether the record of the latest line was forgotten
    _prompts: list[UUID] = field(default_factory=list)
    _sessions: set[str] = field(default_factory=set)  # those that got a prompt or an answer
    _fresh: set[UUID] = field(default_factory=set)
    _added: Record | None = None  # the record of the latest line, if it is new: only then is its history added
    _new_key: FactName | None = None  # the same, for a fact

    async def add(self, entries: Sequence[Entry]) -> None:
        together: dict[type[Entry], Any] = {
            MemoryLine: self._memories,
            IdempotencyLine: self._idempotency_keys,
            TombstoneLine: self._tombstones,
        }
        singly: dict[type[Entry], Any] = {
            PlacementLine: self._placement,
            EditLine: self._edit,
            OutcomeLine: self._outcome,
            FactLine: self._fact,
            PurgedFactLine: self._purged_fact,
            LinkLine: self._link,
            CheckoutLine: self._checkout,
            SharingLine: self._sharing,
        }
        for shape, run in groupby(entries, type):
            if shape not in (FactLine, PlacementLine, EditLine, OutcomeLine):
                self._new_key = None
            if shape in together:
                await together[shape](list(run))
            else:
                for line in run:
                    await singly[shape](line)

    async def finish(self) -> None:
        """Evidence may be the record of a later fact, so it is checked last."""
        if await misdated.mend(self.connection, self.scope):
            self._warn(IN_THE_FUTURE)
        await self._join_series()
        for session in self._sessions:
            await answers.tie_session(self.connection, self.scope, session)
        for start in range(0, len(self._prompts), _PROMPTS_TOGETHER):  # an older export has no rules
            prompts = await reads.by_id(self.connection, self.scope, self._prompts[start : start + _PROMPTS_TOGETHER])
            await prompt_rules.take_from(self.connection, self.scope, (one.memory for one in prompts.values()))
        if missing := await archive.missing_evidence(self.connection, self.scope):
            await facts.drop_evidence(self.connection, self.scope, missing)
            self._warn(_EVIDENCE_DROPPED)

    async def _join_series(self) -> None:
        """Where the store and the new lines each have a current run of one command, the later one stays current."""
        for series, (*earlier, last) in await archive.current_in_series(self.connection, self.scope):
            outdated = [one for one in earlier if (one in self._fresh) != (last in self._fresh)]
            if outdated and not hid_answers(series):
                for record in (await reads.by_id(self.connection, self.scope, outdated, 0)).values():
                    await changes.attach(self.connection, self.scope, record, to=last)

    async def _memories(self, lines: list[MemoryLine]) -> None:
        holders = await self._holders([line.id for line in lines])
        fresh, forgotten = [], await self._forgotten([line for line in lines if line.id not in holders])
        self._left_out = lines[-1].id in forgotten
        for line in lines:
            if line.id in forgotten:
                self._skip(line, _FORGOTTEN)
            elif line.id not in holders:
                fresh.append(line)
                holders[line.id] = self.scope.id
                self._count(self.report.added, line)
            elif holders[line.id] == self.scope.id:
                self._count(self.report.present, line)
            else:
                self._skip(line, _ID_TAKEN)
        records = [
            Record(memory_of(line), line.tier_chosen, line.series, tie_of(line).without(forgotten)) for line in fresh
        ]
        self._sessions |= {one.memory.session_id or "" for one in records if part_in_session(one.memory)}
        self._prompts += [line.id for line in fresh if line.kind is Kind.USER_PROMPT and not line.dismissed_at]
        await self._insert(records)
        self._fresh.update(line.id for line in fresh)
        self._added = records[-1] if fresh and fresh[-1] is lines[-1] else None
        for line in fresh:
            if line.dismissed_by and line.dismissed_at:
                await reviews.dismiss(self.connection, self.scope, line.id, line.dismissed_by, line.dismissed_at)

    async def _forgotten(self, lines: list[MemoryLine]) -> set[UUID]:
        """Those of these records that were deleted here, and of the prompts that they hold copies of."""
        records, prompts = (
            list(map(memory_of, lines)),
            {one for at in lines for one in (at.prompt_id, at.request_id) if one},
        )
        hashes = {*(one for memory in records for one in that_would_cover(memory)), *map(of_id, prompts)}
        anywhere = {*(of_id(one.id) for one in lines), *(of_user(one.user_id) for one in lines if one.user_id)}
        known = await tombstones.among(self.connection, self.scope, hashes)
        known |= await self._buried_anywhere({*anywhere, *map(of_id, prompts)})
        if self.restore or not known:
            await tombstones.remove(self.connection, self.scope, known)
            return set()
        covered = {memory.id for memory in records if covering(memory, known, since=memory.created_at)}
        return covered | {one for one in prompts if of_id(one) in known}

    async def _buried_anywhere(self, hashes: set[bytes]) -> dict[bytes, datetime]:
        """The project may have been renamed or merged since the export, and have taken its tombstones along."""
        is_heeded = not self.restore and self.moved_from is None
        return await tombstones.in_workspace(self.connection, self.workspace, hashes) if is_heeded else {}

    async def _tombstones(self, lines: list[TombstoneLine]) -> None:
        added = await tombstones.add(self.connection, self.scope, {bytes.fromhex(one.hash): one.at for one in lines})
        self._count(self.report.added, lines[0], added)
        self._count(self.report.present, lines[0], len(lines) - added)

    async def _checkout(self, line: CheckoutLine) -> None:
        binding = projects.Binding(line.project, line.names)
        added = await projects.bind(self.connection, self.workspace, line.mark, line.declared, binding, taken_from=())
        self._count(self.report.added if added else self.report.present, line)

    async def _holders(self, ids: Sequence[UUID]) -> dict[UUID, int]:
        return await archive.holders(self.connection, self.workspace, ids, but=self.moved_from)

    def _count_history(self, line: PlacementLine | EditLine | OutcomeLine) -> None:
        report = self.report
        self._count(report.added if self._added else report.skipped if self._left_out else report.present, line)

    async def _insert(self, records: Sequence[Record]) -> None:
        def indexed() -> list[NewRecord]:
            return [rules.analysed(one) for one in records]

        if records:
            await memories.insert(self.connection, self.scope, await asyncio.to_thread(indexed))

    async def _placement(self, line: PlacementLine) -> None:
        self._count_history(line)
        if self._added:
            placement = Placement(line.basis, line.reason)
            earlier = structs.replace(self._added.memory, kind=line.kind, tier=line.tier, placement=placement)
            await memories.keep_placement(self.connection, self.scope, earlier, line.replaced_by, line.replaced_at)

    async def _edit(self, line: EditLine) -> None:
        self._count_history(line)
        if self._added:
            edit = Edit(**{name: getattr(line, name) for name in Edit.__struct_fields__})
            await memories.keep_edit(self.connection, self.scope, self._added.memory.id, edit)

    async def _outcome(self, line: OutcomeLine) -> None:
        self._count_history(line)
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
        self._added, name = None, FactName(line.key, line.user_id)
        self._left_out = not self.restore and (
            await self._was_erased(line) or line.version <= await facts.purged_version(connection, scope, name)
        )
        if self._left_out:
            return self._skip(line, _FORGOTTEN)
        if name != self._new_key and await facts.history(connection, scope, name, facts.AFTER_EVERY_VERSION, 1, now):
            self._new_key = None
            held = await facts.as_of(
                connection, scope._replace(users=(line.user_id or SHARED,)), line.key, line.valid_from
            )
            if held and (held.fact.version, held.fact.valid_from) == (line.version, line.valid_from):
                self._count(self.report.present, line)
            else:
                self._skip(line, _FACT_DIFFERS)
            return None
        if self.moved_from is None and await archive.has_fact_elsewhere(connection, self.workspace, scope, line):
            self._left_out = True  # its project was renamed or merged
            return self._skip(line, _FACT_MOVED)
        self._new_key, fact = name, fact_of(line)
        if line.memory:
            self._added = record_in_recall(fact, await self._free(line.memory))
            await self._insert([self._added])
        await facts.add(connection, scope, facts.Version(fact, self._added.memory.id if self._added else None))
        return self._count(self.report.added, line)

    async def _was_erased(self, line: FactLine) -> bool:
        erasure = {of_user(line.user_id)} if line.user_id else set()
        known = await tombstones.among(self.connection, self.scope, erasure)
        known |= await self._buried_anywhere({*erasure, of_fact(line.key, line.user_id, line.valid_from)})
        return any(at >= line.valid_from for at in known.values())

    async def _sharing(self, line: SharingLine) -> None:
        choice = line.user_id, line.session_id or users.ALL_SESSIONS
        if self.keeps_own_sharing and not await users.sharing(self.connection, self.scope, [choice]):
            return self._skip(line, _NOT_SHARING)
        added = await users.share(self.connection, self.scope, *choice)
        return self._count(self.report.added if added else self.report.present, line)

    async def _free(self, memory_id: UUID) -> UUID:
        return clock.new_id() if await self._holders([memory_id]) else memory_id

    async def _purged_fact(self, line: PurgedFactLine) -> None:
        added = await archive.restore_purged(self.connection, self.scope, line)
        self._count(self.report.added if added else self.report.present, line)

    async def _link(self, line: LinkLine) -> None:
        connection, scope = self.connection, self.scope
        if await archive.has_link(connection, scope, line):
            return self._count(self.report.present, line)
        ends = await reads.by_id(connection, scope, [line.from_id, line.to_id], 0)
        if len(ends) < 2:
            await self._keep_hidden(line, ends.get(line.to_id))
            return self._skip(line, _LINK_SKIPPED)
        if line.relation is Relation.SUPERSEDES:
            if self.version == 1 and await turns.hid(connection, scope, newer=line.from_id, older=line.to_id):
                return None
            try:  # one of the two may have been shared since
                older = ends[line.to_id].memory
                newer = structs.replace(ends[line.from_id].memory, user_id=older.user_id, expires_at=older.expires_at)
                await changes.check(connection, scope, newer=newer, older=older)
            except ServiceError:
                return self._skip(line, _LINK_SKIPPED)
            await changes.attach(connection, scope, ends[line.to_id], to=line.from_id, at=line.created_at)
        else:
            await links.add(connection, scope, line.from_id, line.to_id, line.relation, line.created_at)
        return self._count(self.report.added, line)

    async def _keep_hidden(self, link: LinkLine, older: Record | None) -> None:
        """An earlier version that has just come in does not become current because the later one was forgotten."""
        if older and link.relation is Relation.SUPERSEDES and older.memory.id in self._fresh:
            await changes.hide(self.connection, self.scope, older, behind=link.from_id)

    async def _idempotency_keys(self, lines: list[IdempotencyLine]) -> None:
        holders = await self._holders([one.memory for one in lines if one.memory])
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


def memory_of(line: MemoryLine) -> Memory:
    """Later lines bring its outcomes and its links. The clock that wrote the file may have been ahead."""
    if line.created_at - (now := clock.now()) > CLOCKS_DIFFER_BY:
        line = structs.replace(line, created_at=now)
    return Memory(
        **{name: getattr(line, name) for name in _SHARED_WITH_MEMORY},
        layer=layer_of(line.tier),
        noise=is_noise(line.kind, line.tier),
        placement=Placement(line.basis, line.reason),
    )


def tie_of(line: MemoryLine) -> Tie:
    return Tie(line.prompt, line.prompt_id, line.prompted_at, line.request, line.request_id)


def fact_of(line: FactLine) -> Fact:
    by, at = line.verified_by, line.verified_at
    earlier = msgspec.convert(line.earlier_verifications or [], list[Verification])
    return Fact(
        **{name: getattr(line, name) for name in _SHARED_WITH_FACT},
        earlier_verifications=earlier,
        stale=False,
        verification=Verification(by, at, line.verification_note) if by and at else None,
    )
