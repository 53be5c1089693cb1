"""Reading records without a query: the newest, one by its id, and those linked to it."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from difflib import SequenceMatcher
from typing import Literal
from uuid import UUID

from msgspec import structs

from memory_service.capture.corrections import revision_of
from memory_service.protocol import limits
from memory_service.protocol.errors import invalid
from memory_service.protocol.links import (
    COMPARE,
    LINEAGE,
    ChangedLine,
    Compare,
    Comparison,
    Lineage,
    Relation,
    Relative,
)
from memory_service.protocol.memories import (
    GET,
    HISTORY,
    Excerpt,
    History,
    Memory,
    MemoryId,
)
from memory_service.protocol.recall import RECENT, MemoryPage, Recent
from memory_service.protocol.times import read_time
from memory_service.service.runtime import cursors
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import existing, scope_of
from memory_service.service.runtime.service import Service, serves
from memory_service.service.runtime.session_ids import with_whole_id
from memory_service.store import links, memories, reads, reviews
from memory_service.store.scopes import Scope
from memory_service.store.sql import Connection

READ_FOR_A_LIST = limits.LISTED_CONTENT_CHARS + 1

EXCERPT_CHARS = 200

MOST_RELATIVES = 500

_DESCENT = (Relation.SUPERSEDES, Relation.DERIVED_FROM)

Reached = dict[UUID, tuple[Relation, int]]

_MOST_ALIGNED_LINES = 2_000  # aligning takes quadratic time at worst


@serves(RECENT)
async def recent(service: Service, caller: Caller, request: Recent) -> MemoryPage:
    request = await with_whole_id(service, caller, request)
    before = position_in(request.cursor) if request.cursor else None
    view = await service.projects.view(caller, request)
    async with service.database.connection() as connection:
        keys = await reads.newest(connection, view.selection.where(ids=request.ids), request.limit + 1, before)
        page = keys[: request.limit]
        records = await reads.records(
            connection, view.selection, view.projects, [key for _, key in page], READ_FOR_A_LIST
        )
    next_cursor = cursors.write(page[-1]) if len(keys) > len(page) else None
    return MemoryPage([listed(record.memory) for record in records.values()], next_cursor)


def listed(memory: Memory) -> Memory:
    """A memory as lists show it."""
    if len(memory.content) <= limits.LISTED_CONTENT_CHARS:
        return memory
    return structs.replace(memory, content=memory.content[: limits.LISTED_CONTENT_CHARS], content_truncated=True)


def excerpt(memory: Memory) -> Excerpt:
    text = memory.content if len(memory.content) <= EXCERPT_CHARS else f"{memory.content[: EXCERPT_CHARS - 1]}…"
    return Excerpt(id=memory.id, kind=memory.kind, noise=memory.noise, text=text)


def position_in(cursor: str) -> tuple[datetime, UUID]:
    moment, memory_id = cursors.read(cursor, tuple[str, UUID])
    try:
        return read_time(moment), memory_id
    except ValueError as error:
        raise invalid("cursor", str(error)) from None


@serves(GET)
async def get(service: Service, caller: Caller, request: MemoryId) -> Memory:
    async with service.database.connection() as connection:
        return (await existing(connection, await scope_of(connection, caller, request.id), request.id)).memory


@serves(HISTORY)
async def history(service: Service, caller: Caller, request: MemoryId) -> History:
    async with service.database.connection() as connection:
        scope = await scope_of(connection, caller, request.id)
        memory = (await existing(connection, scope, request.id)).memory
        found = History(
            placements=[],
            edits=[],
            outcomes=await memories.outcomes(connection, scope, memory.id),
            dismissal=await reviews.dismissal(connection, scope, memory.id),
            revision=revision_of(memory),
        )
        versions, seen = [memory], {memory.id}
        for version in versions:  # which grows by each earlier text that is still stored
            found.placements += await memories.placements(connection, scope, version.id)
            for edit in await memories.edits(connection, scope, version.id):
                if edit.earlier and edit.earlier not in seen:
                    seen.add(edit.earlier)
                    edit.after = listed(version).content
                    for earlier in (await reads.by_id(connection, scope, [edit.earlier], READ_FOR_A_LIST)).values():
                        edit.before = listed(earlier.memory).content
                        versions.append(earlier.memory)
                found.edits.append(edit)
    return found


@serves(LINEAGE)
async def lineage(service: Service, caller: Caller, request: MemoryId) -> Lineage:
    async with service.database.connection() as connection:
        scope = await scope_of(connection, caller, request.id)
        ancestors = await _walk(connection, scope, request.id, "outgoing")
        descendants = await _walk(connection, scope, request.id, "incoming")
        related: Reached = {}
        for direction in links.DIRECTIONS:
            steps = await links.steps(
                connection, [scope.id], [request.id], direction, [Relation.RELATES_TO], MOST_RELATIVES
            )
            related |= {step.far: (step.relation, 1) for step in await _seen(connection, scope, steps)}
        records = await reads.by_id(connection, scope, [*ancestors, *descendants, *related], READ_FOR_A_LIST)

    def relatives(reached: Reached) -> list[Relative]:
        return [
            Relative(**structs.asdict(listed(records[key].memory)), relation=relation, distance=distance)
            for key, (relation, distance) in reached.items()
            if key in records
        ]

    return Lineage(
        ancestors=relatives(ancestors),
        descendants=relatives(descendants),
        related=relatives(related),
        truncated=max(map(len, (ancestors, descendants, related))) >= MOST_RELATIVES,
    )


@serves(COMPARE)
async def compare(service: Service, caller: Caller, request: Compare) -> Comparison:
    one = await get(service, caller, request)
    async with service.database.connection() as connection:
        other = await existing(
            connection, await scope_of(connection, caller, request.other, "other"), request.other, "other"
        )
    return Comparison(
        request.id, request.other, await asyncio.to_thread(changed_lines, one.content, other.memory.content)
    )


async def _walk(connection: Connection, scope: Scope, start: UUID, direction: links.Direction) -> Reached:
    """Breadth first, so each record is reached once, by its shortest way."""
    reached: Reached = {}
    frontier, distance = [start], 0
    while frontier and len(reached) < MOST_RELATIVES:
        distance += 1
        steps = await links.steps(connection, [scope.id], frontier, direction, _DESCENT, 10 * MOST_RELATIVES)
        steps = await _seen(connection, scope, steps)
        new = {step.far: (step.relation, distance) for step in steps if step.far != start and step.far not in reached}
        frontier = list(new)[: MOST_RELATIVES - len(reached)]
        reached |= {key: new[key] for key in frontier}
    return reached


async def _seen(connection: Connection, scope: Scope, steps: list[links.Step]) -> list[links.Step]:
    """Without those that lead to another user's records."""
    seen = await reads.by_id(connection, scope, [step.far for step in steps], 0)
    return [step for step in steps if step.far in seen]


def changed_lines(before: str, after: str) -> list[ChangedLine]:
    """In very long texts lines are matched wherever they stand, so one that only moved is not reported."""
    old, new = before.splitlines(), after.splitlines()
    if max(len(old), len(new)) > _MOST_ALIGNED_LINES:
        return [*_unmatched("removed", old, Counter(new)), *_unmatched("added", new, Counter(old))]
    changes = []
    for action, old_start, old_stop, new_start, new_stop in SequenceMatcher(None, old, new).get_opcodes():
        if action != "equal":
            changes += [ChangedLine("removed", n + 1, old[n]) for n in range(old_start, old_stop)]
            changes += [ChangedLine("added", n + 1, new[n]) for n in range(new_start, new_stop)]
    return changes


def _unmatched(change: Literal["removed", "added"], lines: list[str], others: Counter[str]) -> Iterator[ChangedLine]:
    for number, line in enumerate(lines, start=1):
        others[line] -= 1
        if others[line] < 0:
            yield ChangedLine(change, number, line)
