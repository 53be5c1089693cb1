"""Noise that looks worth keeping, and the two things that an investigator can do about it."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from uuid import UUID

from msgspec import structs

from memory_service.capture import suspicion
from memory_service.capture.clean import Cleaner
from memory_service.capture.corrections import placed
from memory_service.capture.rules import quotes
from memory_service.capture.tombstones import of_id
from memory_service.protocol.audit import (
    DISMISS,
    PROMOTE,
    SUSPECTS,
    UNDO_REVIEW,
    ListSuspects,
    Promote,
    Suspect,
    Suspects,
)
from memory_service.protocol.base import Offset
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.kinds import Kind, Tier, is_noise
from memory_service.protocol.memories import Corrected, Correction, Dismissal, Memory, MemoryId
from memory_service.protocol.rules import is_a_rule
from memory_service.service.browse.records import READ_FOR_A_LIST, get, listed, position_in
from memory_service.service.browse.rules import reversals_among, rules_in
from memory_service.service.runtime import clock, cursors
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.service import Service, serves
from memory_service.service.write import changes, prompt_rules
from memory_service.service.write.correct import correct
from memory_service.store import memories, reads, reviews, tombstones
from memory_service.store.filters import Trait
from memory_service.store.records import Record
from memory_service.store.reviews import Candidate

_SPARE_CANDIDATES = 50  # the store orders candidates without their opens
_READ_TOGETHER = 32  # signs stand at both ends of a record, which may be a megabyte
_WEIGHT_BY_SESSIONS = (0,) * (suspicion.FEWEST_SESSIONS - 1) + suspicion.REPEATED_WEIGHTS
_MOST_COUNTED = 1_000_000

_Rank = tuple[int, float, UUID]


@serves(SUSPECTS)
async def suspects(service: Service, caller: Caller, request: ListSuspects) -> Suspects:
    view = await service.projects.view(caller, request)
    if request.dismissed:
        return await _dismissed(service, view, request)
    noise = view.selection.its_noise()
    # Some of those that were listed may have been decided since, so a page goes on from a rank and not from a count.
    listed_before, last = cursors.read(request.cursor, tuple[Offset, _Rank]) if request.cursor else (0, None)
    most = listed_before + request.limit + _SPARE_CANDIDATES
    await service.recall_log.flush()
    async with service.database.connection() as connection:
        candidates, unread = await reviews.candidates(connection, noise, _WEIGHT_BY_SESSIONS, most)
        reversals = reversals_among(await rules_in(connection, view))
    found: list[Suspect] = []
    for start in range(0, len(candidates), _READ_TOGETHER):
        some = candidates[start : start + _READ_TOGETHER]
        async with service.database.connection() as connection:
            records = await reads.records(connection, noise, view.projects, [candidate.id for candidate in some])
        found += await asyncio.to_thread(_suspects_among, some, records)
    rest = sorted((one for one in found if last is None or _rank(one) < last), key=_rank, reverse=True)
    page = rest[: request.limit]
    more = bool(page) and len(rest) + unread > len(page)
    next_cursor = cursors.write((listed_before + len(page), _rank(page[-1]))) if more else None
    return Suspects(page, more, len(found) + unread, next_cursor, reversals)


def _rank(suspect: Suspect) -> _Rank:
    return suspect.weight, suspect.occurred_at.timestamp(), suspect.id


async def _dismissed(service: Service, view: View, request: ListSuspects) -> Suspects:
    selection = view.selection.its_noise().where(trait=Trait.DISMISSED)
    before = position_in(request.cursor) if request.cursor else None
    async with service.database.connection() as connection:
        keys = await reads.newest(connection, selection, request.limit + 1, before)
        page, total = keys[: request.limit], await reads.count(connection, selection, _MOST_COUNTED)
        records = await reads.records(connection, selection, view.projects, [key for _, key in page], READ_FOR_A_LIST)
        dismissals = await reviews.dismissals(connection, view.projects, records)
    results = await asyncio.to_thread(lambda: [_as_dismissed(one.memory, dismissals) for one in records.values()])
    more = len(keys) > len(page)
    return Suspects(results, more, total, cursors.write(page[-1]) if more else None)


def _as_dismissed(memory: Memory, dismissals: Mapping[UUID, Dismissal]) -> Suspect:
    plain = Suspect(**structs.asdict(listed(memory)), why="it was dismissed", signs=[], weight=0, copies=1)
    return structs.replace(_suspect(memory, Candidate(memory.id)) or plain, dismissal=dismissals.get(memory.id))


@serves(PROMOTE)
async def promote(service: Service, caller: Caller, request: Promote) -> Corrected:
    if request.content is not None:
        return await _keep_reworded(service, caller, request, request.content)
    if request.thought_type:
        raise invalid("thought_type", "is that of a rule; give `content` too")
    if request.tier is Tier.COLD:
        raise invalid("tier", "must be durable or warm to promote a record")
    memory = await get(service, caller, request)
    _require_noise(memory)
    if memory.superseded_by:
        detail = f"`id`: {memory.id} is superseded, so recall would still leave it out; use {memory.superseded_by}."
        raise ServiceError(409, "superseded", detail)
    if memory.expires_at and memory.expires_at <= clock.now():
        raise ServiceError(409, "expired", f"`id`: {memory.id} has expired; clear its `expires_at` first.")
    # A rule lasts; a failure is worth finding, but not worth a place in every briefing.
    kind = request.kind or memory.kind
    tier = request.tier or (Tier.DURABLE if kind in (Kind.USER_PROMPT, Kind.DURABLE_MEMORY) else Tier.WARM)
    return await correct(service, caller, Correction(memory.id, kind=kind, tier=tier))


async def _keep_reworded(service: Service, caller: Caller, request: Promote, words: str) -> Corrected:
    if request.kind or request.tier:
        raise invalid("content", "is kept as a durable rule; leave out `kind` and `tier`")
    cleaner = Cleaner()
    content = cleaner.content(words).strip()
    async with service.projects.changing(caller, request.id) as (connection, scope, suspect):
        _require_noise(suspect.memory)
        rule = quotes.reworded(suspect.memory, content, request.thought_type or "convention", by=caller.principal)
        kept = (await reads.by_id(connection, scope, [rule.id])).get(rule.id)
        if kept and kept.memory.content != content:
            detail = f"`id`: the rule {rule.id} was already kept from it; drop that one first."
            raise ServiceError(409, "rule_exists", detail)
        await tombstones.remove(connection, scope, [of_id(rule.id)])
        rule = kept.memory if kept else await prompt_rules.keep(connection, scope, rule, request.id)
        await reviews.dismiss(connection, scope, request.id, caller.principal, clock.now())
    service.indexer.wake()
    return Corrected(**structs.asdict(rule), removed_tags=[], warnings=cleaner.warnings)


@serves(DISMISS)
async def dismiss(service: Service, caller: Caller, request: MemoryId) -> Dismissal:
    async with service.projects.changing(caller, request.id) as (connection, scope, record):
        if not is_a_rule(record.memory):  # which is dismissed to say that it reverses no other
            _require_noise(record.memory)
        return await reviews.dismiss(connection, scope, request.id, caller.principal, clock.now())


@serves(UNDO_REVIEW)
async def undo(service: Service, caller: Caller, request: MemoryId) -> Corrected:
    async with service.projects.changing(caller, request.id) as (connection, scope, record):
        memory, before = record.memory, next(iter(await memories.placements(connection, scope, request.id)), None)
        if before and is_noise(before.kind, before.tier) and not memory.noise:
            memory = placed(memory, before.kind, before.tier, before.placement)
            after = replace(record, memory=memory, tier_chosen=False)
            await changes.revise(connection, scope, record, after, by=caller.principal)
        elif await reviews.dismissal(connection, scope, request.id):
            await reviews.undismiss(connection, scope, request.id)
        else:
            raise ServiceError(409, "not_decided", f"`id`: {request.id} is neither dismissed nor just promoted.")
    return Corrected(**structs.asdict(memory), removed_tags=[], warnings=[])


def _suspects_among(candidates: Sequence[Candidate], records: Mapping[UUID, Record]) -> list[Suspect]:
    found = (_suspect(records[candidate.id].memory, candidate) for candidate in candidates if candidate.id in records)
    return list(filter(None, found))


def _suspect(memory: Memory, candidate: Candidate) -> Suspect | None:
    shown = suspicion.in_content(memory)
    if shown is None:
        return None
    sessions = candidate.sessions if memory.kind is Kind.USER_PROMPT else 1
    signs = shown + suspicion.in_use(sessions=sessions, opened=candidate.opened)
    if not signs:
        return None
    names, why = suspicion.explain(signs)
    return Suspect(
        **structs.asdict(listed(memory)),
        why=why,
        signs=names,
        weight=suspicion.weight_of(signs),
        copies=candidate.copies,
        passage=signs[0].passage,
        words=list(signs[0].words),
    )


def _require_noise(memory: Memory) -> None:
    if not memory.noise:
        detail = f"`id`: {memory.id} is not noise; to move it, use PATCH /v1/memories/{memory.id}."
        raise ServiceError(409, "not_noise", detail)
