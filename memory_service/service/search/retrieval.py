"""From a query to ranked records, and from those to the passages that matched. Search and context share this."""

import asyncio
import time
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from uuid import UUID

from memory_service.capture.clean import Cleaner
from memory_service.protocol.base import Notice
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import BY_WORDS_ALONE
from memory_service.recall import conversation, cues, ranking
from memory_service.recall.conversation import Question
from memory_service.recall.evidence import AMONG_NOTES, AMONG_REPORTS, Evidence, VectorMatch, Weights
from memory_service.recall.passages import PLACES, Span
from memory_service.recall.periods import Period, named_period
from memory_service.recall.ranking import Ranked
from memory_service.recall.strength import (
    asks_for_the_latest,
    has_an_answer,
    is_new_to_the_sessions,
    may_tell_of_the_user,
)
from memory_service.recall.turns import is_of_a_session
from memory_service.recall.words import query_words, word_list
from memory_service.service.runtime import clock, threads
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.service import Service
from memory_service.service.search import listing
from memory_service.service.search.candidates import LARGE_INDEX, VectorLookup, WordLookup
from memory_service.store import reads
from memory_service.store.filters import Trait
from memory_service.store.records import Record
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

CANDIDATES = 100
SEEDS = 20
_DECISIONS = 5
# A multilingual model finds these near to the same questions in other languages.
_ASKING_FOR_THE_LATEST = (
    "Where did we leave off?",
    "Where did we get to last time?",
    "What were we working on last time?",
    "What did we do in the last session?",
    "What is left to do?",
    "Continue from where we stopped.",
)

_MOST_PASSAGES = 3


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        self._last, before = time.perf_counter(), self._last
        self.milliseconds[stage] = round((self._last - before) * 1000, 3)


@dataclass
class Found:
    """The candidates for a query, best first, and what is needed to show them."""

    query: str
    warnings: list[Notice]
    stopwatch: Stopwatch
    evidence: Evidence
    ranked: list[Ranked] = field(default_factory=list)
    asks_for_the_latest: bool = False
    withheld: int = 0
    lists_a_period: bool = False
    sessions: int = 0  # of that period, for which the first of `ranked` stand
    empty_period: Notice | None = None


async def retrieve(
    service: Service, caller: Caller, selection: Selection, query: str, limit: int, *, unasked: bool = False
) -> Found:
    """The query's days are the caller's. A search that nobody asked for counts no noise."""
    cleaner, stopwatch = Cleaner(), Stopwatch()
    query = cleaner.repaired("query", query).strip()
    embedding = service.inference.embed_query(query)  # runs while the words are looked up
    period = named_period(query, clock.now().astimezone(caller.zone))
    async with service.database.connection() as connection:
        size = await reads.size(connection, selection)

    async def by_words() -> WordLookup:
        words = await threads.by_size(len(query), partial(query_words, query, size.languages))
        of_the_period = frozenset(word.text for word in words if period and period.is_named_by(word.text))
        async with service.database.connection() as connection:
            lookup = await WordLookup.of(connection, selection, size, words, of_the_period)
            if size.records > LARGE_INDEX:  # the vectors take long enough to do this meanwhile
                await lookup.look_into(connection, lookup.matches.best(max(CANDIDATES, limit)))
        stopwatch.lap("words")
        return lookup

    async def by_meaning() -> tuple[VectorLookup, list[VectorMatch]]:
        vector, loaded = await embedding, service.inference.loaded
        stopwatch.lap("embedding")
        lookup = VectorLookup(vector, loaded.model if loaded and query else None, size, period)
        async with service.database.connection() as connection:
            near = await lookup.nearest(connection, selection, max(CANDIDATES, limit))
        stopwatch.lap("vectors")
        return lookup, near

    lookup, (vectors, near) = await asyncio.gather(by_words(), by_meaning())
    search = _Retrieval(service, caller, query, lookup, vectors, near, period, limit, stopwatch)
    retrieval = search.run(cleaner.warnings)
    if unasked or selection.includes_noise or not lookup.size.hidden:
        found = await retrieval
    else:  # counted beside the rest, noise adds little time to an ordinary search
        found, withheld = await asyncio.gather(retrieval, _count_withheld(service, lookup))
        found.withheld = withheld
    stopwatch.lap("ranking")
    return found


async def _count_withheld(service: Service, lookup: WordLookup) -> int:
    async with service.database.connection() as connection:
        return await lookup.withheld(connection)


@dataclass
class _Retrieval:
    """One search, from its words and its vector to an order."""

    service: Service
    caller: Caller
    query: str
    lookup: WordLookup
    vectors: VectorLookup
    near: list[VectorMatch]
    period: Period | None
    limit: int
    stopwatch: Stopwatch

    async def run(self, warnings: list[Notice]) -> Found:
        vector = self.vectors.vector
        examples = await self.service.inference.embed_examples(_ASKING_FOR_THE_LATEST)
        async with self.service.database.connection() as connection:
            selection = self.lookup.selection
            found = Found(self.query, warnings, self.stopwatch, await self._evidence(connection, AMONG_NOTES))
            if vector is None:
                warnings.append(BY_WORDS_ALONE)
            elif examples is not None and asks_for_the_latest(float((examples @ vector).max()), found.evidence):
                answers = selection.where(thought_type="handoff")
                found.ranked = await listing.newest(connection, answers, self.limit)
                found.asks_for_the_latest = bool(found.ranked)
            if self.period:
                await self._look_into(self.period, connection, found)
            if not (found.ranked or found.lists_a_period):
                await self._rank_without_copies(connection, found)
        return found

    async def _look_into(self, period: Period, connection: Connection, found: Found) -> None:
        selection, words = self.lookup.selection, self.lookup.words
        found.empty_period = await listing.if_empty(connection, selection, period)
        found.warnings += filter(None, [found.empty_period])
        if not (found.asks_for_the_latest or period.is_all_of(word.text for word in words)):
            return
        found.lists_a_period, found.asks_for_the_latest = True, False
        found.ranked, found.sessions = await listing.of_period(connection, selection, period, self.limit)
        if not found.ranked and period.is_a_date:  # a record of another day may tell of this one
            await self._rank_without_copies(connection, found)
            named = sum(1 << bit for bit, word in enumerate(self.lookup.words) if word.text in self.lookup.optional)
            held = self.lookup.matches.held_by([one.id for one in found.ranked])
            found.ranked = [one for one in found.ranked if named and held[one.id] & named == named]

    async def _rank_without_copies(self, connection: Connection, found: Found) -> None:
        """Most searches meet no copy. Where copies took the places of other records, this looks again without them."""
        if not await self._has_an_answer(connection, found) or not await self._rank(connection, found):
            return
        selection = self.lookup.selection
        if await self._fold(connection, selection, found) and len(found.evidence.direct) > SEEDS:
            # An older copy may be the better match, by its date or by the prompt that it answers.
            best = (UUID(bytes=one.id) for one in found.ranked)
            await self._look_again(connection, selection.without_copies(but=best), found)
            await self._rank(connection, found)
            await self._fold(connection, selection, found)

    async def _has_an_answer(self, connection: Connection, found: Found) -> bool:
        """Where nothing matches well, an application still gets what its user's own records may tell."""
        if has_an_answer(found.evidence):
            return True
        if not (user := self.caller.named_user):
            return False
        await self._look_again(connection, replace(self.lookup.selection, users=(user,)), found)
        return may_tell_of_the_user(found.evidence, self.query)

    async def _look_again(self, connection: Connection, selection: Selection, found: Found) -> None:
        before = self.lookup
        self.lookup = await WordLookup.of(connection, selection, before.size, before.words, before.optional)
        self.near = await self.vectors.nearest(connection, selection, max(CANDIDATES, self.limit))
        found.evidence = await self._evidence(connection, AMONG_NOTES)

    async def _fold(self, connection: Connection, selection: Selection, found: Found) -> bool:
        """Whether that leaves the results short."""
        ranked = found.ranked
        found.ranked = ranking.folded(ranked, await reads.copied(connection, selection, (one.id for one in ranked)))
        return len(found.ranked) < min(len(ranked), self.limit)

    async def _evidence(self, connection: Connection, weights: Weights, others: Iterable[bytes] = ()) -> Evidence:
        loaded = self.service.inference.loaded
        by_words = [*self.lookup.matches.best(max(CANDIDATES, self.limit)), *others]
        await self.lookup.complete(connection, {*by_words, *(match.record for match in self.near)})
        floor = loaded.embedder.floor if loaded else None
        return Evidence(self.query, self.lookup.matches, by_words, self.near, floor, weights)

    async def _rank(self, connection: Connection, found: Found) -> bool:
        """Whether any of the best has copies."""
        selection, direct, most = self.lookup.selection, found.evidence.direct, max(SEEDS, self.limit)
        keys = set(islice(direct, most))
        if period := self.period:  # a weaker match may win by its date
            times = await reads.times(connection, selection, direct)
            keys.update(islice((key for key in direct if key in times and period.share(times[key], 1)), most))
        seeds = await reads.surroundings(connection, selection, keys, conversation.REACH)
        if reports := sum(is_of_a_session(one.kind, one.thought_type, one.session_id) for one in seeds):
            mostly_reports = reports > len(seeds) / 2
            decisions = await self._decisions(connection) if len(direct) > most else set()
            weights = AMONG_REPORTS if mostly_reports else AMONG_NOTES
            found.evidence = await self._evidence(connection, weights, keys | decisions)
            if mostly_reports and is_new_to_the_sessions(found.evidence):
                return False
            direct = found.evidence.direct
            more = {*islice(direct, most), *islice((key for key in direct if key in decisions), _DECISIONS)} - keys
            seeds += await reads.surroundings(connection, selection, more, conversation.REACH) if more else []
        question = Question(
            cues.asks_when(self.query),
            cues.speakers(word.text for word in self.lookup.words),
            cues.role_asked_about(self.query),
        )
        found.ranked = ranking.rank(found.evidence, seeds, question, period)
        return any(one.has_copies for one in seeds)

    async def _decisions(self, connection: Connection) -> set[bytes]:
        """Hundreds of answers on one subject fill the candidates, so decisions are looked for by themselves."""
        decisions = self.lookup.selection.by_index()[0].where(trait=Trait.DECISION)
        if self.vectors.vector is None:
            return {key.bytes for _, key in await reads.newest(connection, decisions, CANDIDATES)}
        near = await self.vectors.nearest(connection, decisions, _DECISIONS)
        self.near += near
        return {match.record for match in near}


@dataclass
class Match:
    """`passages` has the best first, each with its score as a share of that one's."""

    memory: Memory
    ranked: Ranked
    passages: dict[Span, float]

    @property
    def span(self) -> Span:
        return next(iter(self.passages))

    @property
    def passage(self) -> str:
        return self.memory.content[slice(*self.span)]


async def read_matches(service: Service, view: View, found: Found, ranked: Sequence[Ranked]) -> list[Match]:
    """In the order given, without those that were deleted or hidden in the meantime."""
    by_id = {UUID(bytes=one.id): one for one in ranked}
    if not by_id:
        return []
    async with service.database.connection() as connection:
        records = await reads.records(connection, view.selection, view.projects, list(by_id))
    # The words of a passage are worked out again only where there are more passages than places.
    return await threads.by_size(
        sum(len(record.memory.content) for record in records.values()) // PLACES,
        lambda: [Match(one.memory, by_id[key], _matched(one, found.evidence)) for key, one in records.items()],
    )


def _matched(record: Record, evidence: Evidence) -> dict[Span, float]:
    memory, spans = record.memory, record.passages
    if len(spans) == 1:
        return {spans[0]: 1.0}

    def held(span: Span) -> float:
        terms = set(word_list(memory.content[slice(*span)]).terms)
        return evidence.keywords.share_of(word for word in evidence.keywords.weights if terms & set(word.terms))

    matched: dict[Span, float] = {}
    for share, place, start in evidence.passages(memory.id.bytes)[:_MOST_PASSAGES]:
        at_place = spans[place::PLACES] or spans[:1]
        if start is not None:
            at_place.insert(0, spans[max(bisect(spans, start, key=lambda span: span[0]) - 1, 0)])
        # Only in a very long record do several passages have one place.
        matched.setdefault(max(at_place, key=held) if len(spans) > PLACES else at_place[0], share)
    return matched
