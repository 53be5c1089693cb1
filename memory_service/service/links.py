"""Links, lineage, and the comparison of two versions."""

import asyncio
from uuid import UUID

from msgspec import structs

from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.links import (
    COMPARE,
    LINEAGE,
    LINK,
    UNLINK,
    Compare,
    Comparison,
    Lineage,
    Link,
    Relation,
    Relative,
)
from memory_service.protocol.memories import MemoryId
from memory_service.recall.differences import changed_lines
from memory_service.service import clock, supersession
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.memories import get
from memory_service.service.projects import existing, scope_of
from memory_service.service.recent import READ_FOR_A_LIST, listed
from memory_service.store import links, reads
from memory_service.store.scopes import Scope
from memory_service.store.types import Connection

MOST_RELATIVES = 500

_DESCENT = (Relation.SUPERSEDES, Relation.DERIVED_FROM)

Reached = dict[UUID, tuple[Relation, int]]


@serves(LINK)
async def link(service: Service, caller: Caller, request: Link) -> Link:
    async with service.projects.changing(caller, request.from_id, "from_id") as (connection, scope, _):
        if await scope_of(connection, caller, request.to_id, "to_id") != scope:
            raise invalid("to_id", "is in another project than `from_id`; link memories of one project")
        target = await existing(connection, scope, request.to_id, "to_id")
        if request.relation is not Relation.SUPERSEDES:
            if request.from_id == request.to_id:
                raise invalid("to_id", "is the same as `from_id`; link two memories")
            await links.add(connection, scope, request.from_id, request.to_id, request.relation, clock.now())
        elif target.memory.superseded_by != request.from_id:
            await supersession.check(connection, scope, newer=request.from_id, older=target.memory)
            await supersession.attach(connection, scope, target, to=request.from_id)
    return request


@serves(UNLINK)
async def unlink(service: Service, caller: Caller, request: Link) -> None:
    async with service.projects.changing(caller, request.to_id, "to_id") as (connection, scope, target):
        if request.relation is Relation.SUPERSEDES and target.memory.superseded_by == request.from_id:
            await supersession.attach(connection, scope, target, to=None)
        elif not await links.remove(connection, scope, request.from_id, request.to_id, request.relation):
            raise ServiceError(404, "link_not_found", "There is no such link from `from_id` to `to_id`.")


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
            related |= {step.far: (step.relation, 1) for step in steps}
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
        new = {step.far: (step.relation, distance) for step in steps if step.far != start and step.far not in reached}
        frontier = list(new)[: MOST_RELATIVES - len(reached)]
        reached |= {key: new[key] for key in frontier}
    return reached
