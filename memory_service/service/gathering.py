"""The entries for a context that needs a search: matches, then at depth what they link to."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from uuid import UUID

from memory_service.protocol.base import Notice
from memory_service.protocol.context import Depth, GetContext, Via
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Memory
from memory_service.recall.copies import Originals
from memory_service.recall.packing import Entry
from memory_service.service import clock
from memory_service.service.caller import Caller
from memory_service.service.core import Service
from memory_service.service.matches import Match, passages_of, read_matches
from memory_service.service.projects import View
from memory_service.service.retrieval import Found, retrieve
from memory_service.store import facts, links, reads


class Reach(NamedTuple):
    """What a depth brings: how many matches, how much of each (0: its passage), and how many linked records."""

    fewest: int
    most: int
    width: int
    linked: int


REACH = {Depth.LIGHT: Reach(3, 5, 0, 0), Depth.MEDIUM: Reach(6, 10, 4_000, 0), Depth.DEEP: Reach(10, 16, 6_000, 20)}

_GOOD_SHARE = 0.5  # past a depth's fewest, a match needs this share of the best score
_MOST_READ = 100
_MOST_LINKS_READ = 2_000


@dataclass
class Gathered:
    """Entries in order of preference, and how many records were already passed over."""

    entries: list[Entry] = field(default_factory=list)
    left_out: int = 0
    withheld: int = 0
    warnings: list[Notice] = field(default_factory=list)


def from_the_start(memory: Memory, via: Via, width: int) -> Entry:
    return Entry(memory, via, (0, 0), width)


async def gather(service: Service, caller: Caller, request: GetContext) -> Gathered:
    reach = REACH[request.depth]
    view = await service.projects.view(caller, request)
    found = await retrieve(service, view.selection, request.query or "", _MOST_READ if reach.linked else reach.most)
    originals = Originals()
    matches, left_out = await _distinct_matches(service, view, found, reach, originals)
    entries = [Entry(one.memory, "match", one.span, max(reach.width, len(one.passage))) for one in matches]
    entries = await with_facts(service, view, entries)
    if reach.linked and entries:
        linked, passed_over = await _linked(service, view, entries, reach, originals)
        # Under a tight cap, the weakest matches give way to the links of the best.
        entries = [*entries[: reach.fewest], *await with_facts(service, view, linked), *entries[reach.fewest :]]
        left_out += passed_over
    return Gathered(entries, left_out, found.withheld, found.warnings)


async def with_facts(service: Service, view: View, entries: list[Entry]) -> list[Entry]:
    """Give each record of a fact its fact, so that a stale or unverified one says so."""
    if keys := {entry.memory.fact_key for entry in entries if entry.memory.fact_key}:
        async with service.database.connection() as connection:
            by_record = await facts.by_record(connection, view.projects, keys, clock.now())
        return [replace(entry, fact=by_record.get(entry.memory.id)) for entry in entries]
    return entries


async def _distinct_matches(
    service: Service, view: View, found: Found, reach: Reach, originals: Originals
) -> tuple[list[Match], int]:
    """Reads a few more than it needs, and reads on only if near-copies leave it short."""
    good = sum(one.score >= _GOOD_SHARE * found.ranked[0].score for one in found.ranked)
    chosen: list[Match] = []
    looked_at = 0
    for ranked in (found.ranked[: reach.most + 2], found.ranked[reach.most + 2 : _MOST_READ]):
        if len(chosen) >= (reach.most if looked_at < good else reach.fewest):
            break
        matches = await read_matches(service, view, found, ranked)
        for match, passage in zip(matches, await passages_of(matches), strict=True):
            if len(chosen) < (reach.most if looked_at < good else reach.fewest):
                looked_at += 1
                chosen += [match] * originals.admit(passage)
    return chosen, max(good, looked_at) - len(chosen)


async def _linked(
    service: Service, view: View, matches: list[Entry], reach: Reach, originals: Originals
) -> tuple[list[Entry], int]:
    """Records one link away, in three queries. A link from a better match, or from several, counts for more."""
    weight = {entry.memory.id: 1 / (rank + 2) for rank, entry in enumerate(matches)}
    evidence = {one: weight[entry.memory.id] for entry in matches if entry.fact for one in entry.fact.evidence}
    votes: defaultdict[UUID, float] = defaultdict(float, evidence)
    async with service.database.connection() as connection:
        for direction in links.DIRECTIONS:
            steps = await links.steps(
                connection, view.selection.scopes, weight, direction, list(Relation), _MOST_LINKS_READ
            )
            fan_out = Counter(step.near for step in steps)
            for step in steps:
                votes[step.far] += weight[step.near] / fan_out[step.near] ** 0.5
        wanted = sorted(votes.keys() - weight.keys(), key=lambda key: (-votes[key], key))[:_MOST_READ]
        records = await reads.records(connection, view.selection, view.projects, wanted, reach.width + 1)
    entries: list[Entry] = []
    for key, record in records.items():
        if len(entries) < reach.linked and originals.admit(record.memory.content):
            entry = from_the_start(record.memory, "evidence" if key in evidence else "link", reach.width)
            entries.append(replace(entry, section=(1, "Linked to the above")))
    return entries, len(records) - len(entries)
