"""The briefing, for the start of an agent's session."""

from dataclasses import replace
from typing import NamedTuple
from uuid import UUID

from msgspec import structs

from memory_service.protocol.context import Depth, GetContext
from memory_service.recall.copies import Originals
from memory_service.recall.packing import Entry
from memory_service.recall.selection import Selection, Trait
from memory_service.service.caller import Caller
from memory_service.service.core import Service
from memory_service.service.gathering import Gathered, from_the_start, with_facts
from memory_service.store import reads
from memory_service.store.types import Connection


class Section(NamedTuple):
    """`most` is for the light depth. Under a tight cap, sections give way in proportion to their `share`."""

    title: str
    trait: Trait
    most: int
    share: int


SECTIONS = (
    Section("Facts", Trait.FACT, 30, 2),
    Section("Decisions and conventions", Trait.LASTING, 60, 4),
    Section("Latest results", Trait.RESULT, 8, 2),
    Section("Latest reports", Trait.REPORT, 4, 1),
    Section("Reference notes", Trait.REFERENCE, 8, 1),
    Section("Prompts and events", Trait.MACHINERY, 10, 1),
)

_SCALE = {Depth.LIGHT: 1, Depth.MEDIUM: 2, Depth.DEEP: 4}
_WIDTH = 1_200
_MOST_COUNTED = 10_000


async def briefing(service: Service, caller: Caller, request: GetContext) -> Gathered:
    """Here `branch` does not narrow: it says whose records come first."""
    view = await service.projects.view(
        caller, structs.replace(request, project=caller.project(request.project), branch=None)
    )
    on_branch = Selection.of(request, list(view.projects))
    preferred = [view.selection] if on_branch == view.selection else [on_branch, view.selection]
    scale = _SCALE[request.depth]
    async with service.database.connection() as connection:
        chosen = [await _newest(connection, preferred, section.trait, section.most * scale) for section in SECTIONS]
        ids = [key for keys in chosen for key in keys]
        records = await reads.records(connection, view.selection, view.projects, ids, _WIDTH * scale + 1)
        total = sum([await reads.count(connection, side, _MOST_COUNTED) for side in view.selection.sides()])
    turns: list[tuple[float, Entry]] = []
    originals = Originals()
    for number, (section, keys) in enumerate(zip(SECTIONS, chosen, strict=True)):
        memories = [records[key].memory for key in keys if key in records]
        distinct = [memory for memory in memories if memory.fact_key or originals.admit(memory.content)]
        for position, memory in enumerate(distinct):
            entry = replace(from_the_start(memory, "match", _WIDTH * scale), section=(number, section.title))
            turns.append((position / section.share, entry))
    entries = [entry for _, entry in sorted(turns, key=lambda turn: turn[0])]
    return Gathered(await with_facts(service, view, entries), max(total - len(entries), 0))


async def _newest(connection: Connection, selections: list[Selection], trait: Trait, most: int) -> list[UUID]:
    ids: dict[UUID, None] = {}
    for selection in selections:
        # Other branches keep some room: a decision made on one holds on all.
        room = most if selection is selections[-1] else most * 3 // 4
        ids |= dict.fromkeys(key for _, key in await reads.newest(connection, replace(selection, trait=trait), room))
    return list(ids)[:most]
