"""Context for a prompt: route the query, collect the entries, and pack them within the caps."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import tzinfo
from functools import partial
from typing import NamedTuple
from uuid import UUID

from memory_service.capture import names
from memory_service.protocol import limits
from memory_service.protocol.base import Notice
from memory_service.protocol.context import CONTEXT, TOKEN_BUDGETS, Context, Depth, GetContext, Route, Source, Via
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Memory
from memory_service.recall.packing import Caps, Entry, Originals, Packed, Page, count_tokens, pack
from memory_service.recall.passages import PASSAGE_CHARS, passages_in, resized
from memory_service.recall.prompts import is_small_talk
from memory_service.recall.turns import files_in, is_of_a_session
from memory_service.service.context.briefing import briefing
from memory_service.service.runtime import clock, threads
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.service import Service, serves
from memory_service.service.runtime.session_ids import with_whole_id
from memory_service.service.search.listing import more_sessions
from memory_service.service.search.retrieval import Found, Match, read_matches, retrieve
from memory_service.store import facts, links, reads
from memory_service.store.selection import Selection


class Reach(NamedTuple):
    """What a depth brings: how many matches, how much of each (0: its passage), and how many linked records."""

    fewest: int
    most: int
    width: int
    linked: int


REACH = {Depth.LIGHT: Reach(3, 5, 0, 0), Depth.MEDIUM: Reach(6, 10, 4_000, 0), Depth.DEEP: Reach(10, 16, 6_000, 20)}


_FURTHER_SHARE = 0.6  # of the score of its record's best passage, what another needs
_GOOD_SHARE = 0.3  # past a depth's fewest, a match needs this share of the best score
_NUMBER = re.compile(r"[0-9]+")
_ALIKE_FIRST = 2
_MOST_READ = 100
_SHORTEST_LISTED = 40
_MOST_LINKS_READ = 2_000


@dataclass
class Contents:
    """Entries in order of preference, and how many records were already passed over."""

    entries: list[Entry] = field(default_factory=list)
    left_out: int = 0
    withheld: int = 0
    warnings: list[Notice] = field(default_factory=list)
    note: str = ""
    sessions: int = 0  # of a period that is listed, for which the first entries stand


@serves(CONTEXT)
async def context(service: Service, caller: Caller, request: GetContext) -> Context:
    request = await with_whole_id(service, caller, request)
    query = names.trimmed(request.query)
    if query is None:
        return (await briefing(service, caller, request)).context
    if of_a_fact := await _fact_and_evidence(service, caller, request, query):
        return await _packed(caller, request, "fact", of_a_fact)
    if is_small_talk(query):
        return await _packed(caller, request, "skip", Contents())
    return await _packed(caller, request, "search", await _search_for(service, caller, request))


async def _packed(caller: Caller, request: GetContext, route: Route, contents: Contents) -> Context:
    budget = TOKEN_BUDGETS[request.depth]
    caps = Caps(min(request.max_tokens or budget, budget), request.max_chars, request.max_items)
    chars = sum(min(entry.width, len(entry.memory.content)) for entry in contents.entries)
    work = partial(pack_all, contents, caps, caller.zone)
    (text, entries), warnings = await threads.by_size(chars // 4, work)
    return Context(
        text=text,
        tokens=count_tokens(text),
        route=route,
        sources=[Source(entry.memory.id, entry.via) for entry in entries],
        omitted=contents.left_out + len(contents.entries) - len(entries),
        withheld=contents.withheld,
        warnings=warnings,
    )


def pack_all(contents: Contents, caps: Caps, zone: tzinfo) -> tuple[Packed, list[Notice]]:
    """Where the caps leave out sessions of a period, the text and a warning say so."""
    sessions = {entry.memory.id for entry in contents.entries[: contents.sessions]}
    warnings, note, told = contents.warnings, contents.note, 0
    while True:  # the note itself may take the room of one more
        packed = pack(contents.entries, caps, Page(zone, note))
        missing = len(sessions - {entry.memory.id for entry in packed.entries})
        if missing <= told:
            return packed, warnings
        notice, told = more_sessions(missing), missing
        warnings, note = [*contents.warnings, notice], f"{contents.note} {notice.message}".strip()


async def _fact_and_evidence(service: Service, caller: Caller, request: GetContext, key: str) -> Contents | None:
    caller = replace(caller, all_users=False)  # a key has one value only for one user
    # A key that is limited to other projects may still search without naming one.
    may_read = names.trimmed(request.project) or caller.projects is None or names.DEFAULT_PROJECT in caller.projects
    scope = await service.projects.find(caller, request.project) if may_read and not request.projects else None
    if scope is None or len(key) > limits.FACT_KEY_CHARS:
        return None
    width = max(REACH[request.depth].width, 2_000)
    async with service.database.connection() as connection:
        version = await facts.current(connection, scope, key, clock.now())
        if version is None or version.memory is None:
            return None
        # Evidence may be noise, but every other filter holds.
        selection = Selection.everything([scope.id], scope.users).unexpired()
        selection = replace(selection, filters=Selection.of(request, [], None).filters)
        ids = [version.memory, *version.fact.evidence]
        records = await reads.records(connection, selection, {scope.id: scope.project}, ids, width + 1)
    if version.memory not in records:
        return None
    return Contents(
        [
            replace(from_the_start(record.memory, "match", width), fact=version.fact)
            if memory_id == version.memory
            else from_the_start(record.memory, "evidence", width)
            for memory_id, record in records.items()
        ]
    )


def from_the_start(memory: Memory, via: Via, width: int) -> Entry:
    return Entry(memory, via, (0, 0), width)


def entry_of(match: Match, found: Found, width: int = 0) -> Entry:
    """With the further passages that are good enough, and the changed files that the query names."""
    score, least = match.ranked.merit, _GOOD_SHARE * max(one.merit for one in found.ranked)
    least_share = max(_FURTHER_SHARE, least / score) if score > 0 else 1
    further = tuple((span, score * share) for span, share in [*match.passages.items()][1:] if share >= least_share)
    if found.asks_for_the_latest:  # an answer ends with what is left to do
        further = ((passages_in(match.memory.content)[-1], score),)
    named = [path for path in files_in(match.memory.metadata) if path.rpartition("/")[2] in found.query]
    remark = f"Changed: {', '.join(named[:3])}" if named else ""
    return Entry(
        match.memory,
        "match",
        match.span,
        width,
        score=score,
        further=further,
        remark=remark,
        copies=match.ranked.copies,
    )


async def of_period(service: Service, view: View, found: Found, most: int, width: int) -> Contents:
    """Every session, and other records up to `most` in all. Under a tight cap, all shrink before one is left out."""
    ranked = found.ranked[: max(found.sessions, most)]
    others = found.ranked[len(ranked) :]
    ids = {UUID(bytes=one.id): one.copies for one in ranked}
    async with service.database.connection() as connection:
        records = await reads.records(connection, view.selection, view.projects, list(ids), width + 1)
    entries = [
        Entry(one.memory, "match", resized(one.memory.content, (0, 0), _SHORTEST_LISTED), width, copies=ids[key])
        for key, one in records.items()
    ]
    entries = await with_facts(service, view, entries)
    return Contents(entries, len(others), found.withheld, found.warnings, _note(found), found.sessions)


def _note(found: Found) -> str:
    return found.empty_period.message if found.empty_period else ""


async def _search_for(service: Service, caller: Caller, request: GetContext) -> Contents:
    reach = REACH[request.depth]
    view = await service.projects.view(caller, request)
    limit = _MOST_READ if reach.linked else 2 * reach.most
    found = await retrieve(service, caller, view.selection, request.query or "", limit)
    if found.lists_a_period:
        return await of_period(service, view, found, found.sessions + reach.most, reach.width or PASSAGE_CHARS)
    originals = Originals()
    matches, left_out = await _distinct_matches(service, view, found, reach, originals)
    entries = [entry_of(match, found, reach.width) for match in matches]
    entries = await with_facts(service, view, entries)
    if reach.linked and entries:
        linked, passed_over = await _linked(service, view, entries, reach, originals)
        # Under a tight cap, the weakest matches give way to the links of the best.
        entries = [*entries[: reach.fewest], *await with_facts(service, view, linked), *entries[reach.fewest :]]
        left_out += passed_over
    return Contents(entries, left_out, found.withheld, found.warnings, _note(found))


async def with_facts(service: Service, view: View, entries: list[Entry]) -> list[Entry]:
    """Give each record of a fact its fact, so that a stale or unverified one says so."""
    if keys := {entry.memory.fact_key for entry in entries if entry.memory.fact_key}:
        async with service.database.connection() as connection:
            by_record = await facts.by_record(connection, view.projects, view.selection.users, keys, clock.now())
        return [replace(entry, fact=by_record.get(entry.memory.id)) for entry in entries]
    return entries


async def _distinct_matches(
    service: Service, view: View, found: Found, reach: Reach, originals: Originals
) -> tuple[list[Match], int]:
    """Reads a few more than it needs, and reads on only if repeats leave it short.

    Of many passages that differ only in their numbers, such as those of a nightly job, two go first and the rest last.
    """
    ranked = sorted(found.ranked, key=lambda one: -one.merit)
    good = sum(one.merit >= _GOOD_SHARE * ranked[0].merit for one in ranked)
    chosen: list[Match] = []
    deferred: list[Match] = []
    wordings: Counter[str] = Counter()
    looked_at = 0

    def has_room() -> bool:
        if looked_at >= good:
            return len(chosen) + len(deferred) < reach.fewest
        # Commits and brief answers say little each, so more of them may take the room of long passages.
        brief = [match for match in chosen if len(match.passage) < PASSAGE_CHARS / 2 and _is_reported(match.memory)]
        return len(chosen) - len(brief) / 2 < reach.most

    for some in (ranked[: reach.most + 3], ranked[reach.most + 3 : _MOST_READ]):
        for match in await read_matches(service, view, found, some) if has_room() else ():
            if has_room():
                looked_at += 1
                if originals.admit(match.memory):
                    wordings[wording := _NUMBER.sub("0", match.passage)] += 1
                    (chosen if wordings[wording] <= _ALIKE_FIRST else deferred).append(match)
    chosen += deferred[: max(reach.most - len(chosen), 0)]
    return chosen, max(good, looked_at) - len(chosen)


def _is_reported(memory: Memory) -> bool:
    return is_of_a_session(memory.kind, memory.thought_type, memory.session_id)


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
        if len(entries) < reach.linked and originals.admit(record.memory):
            entry = from_the_start(record.memory, "evidence" if key in evidence else "link", reach.width)
            entries.append(replace(entry, section=(1, "Linked to the above")))
    return entries, len(records) - len(entries)
