"""Finding and ranking the records for a query. Search and context both start here."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from memory_service.capture.clean import Cleaner
from memory_service.protocol.base import Notice
from memory_service.protocol.recall import BY_WORDS_ALONE
from memory_service.recall import conversation, cues, ranking, strength
from memory_service.recall.conversation import Question
from memory_service.recall.evidence import UNMATCHED, Evidence
from memory_service.recall.periods import Period, named_period
from memory_service.recall.ranking import Ranked
from memory_service.recall.selection import Selection
from memory_service.recall.words import Word, query_words
from memory_service.service import clock, threads
from memory_service.service.by_meaning import nearest
from memory_service.service.by_words import WordLookup
from memory_service.service.core import Service
from memory_service.store import reads
from memory_service.store.types import Connection

CANDIDATES = 100
SEEDS = 20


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
    ranked: list[Ranked] = field(default_factory=list)
    evidence: Evidence = field(default_factory=Evidence)
    word_weights: dict[Word, float] = field(default_factory=dict)
    withheld: int = 0
    stopwatch: Stopwatch = field(default_factory=Stopwatch)


async def retrieve(service: Service, selection: Selection, query: str, limit: int, *, unasked: bool = False) -> Found:
    """A search that nobody asked for counts no noise, and spares the model unless some record shares its words."""
    cleaner = Cleaner()
    found = Found(cleaner.repaired("query", query).strip(), cleaner.warnings)
    embedding = None if unasked else service.inference.embed_query(found.query)  # runs while the words are looked up
    words = await threads.by_size(len(found.query), partial(query_words, found.query))
    period = named_period(found.query, clock.now())
    async with service.database.connection() as connection:
        lookup = await WordLookup.of(connection, selection, words, period.words if period else frozenset())
    found.evidence.keywords = lookup.matches.best(max(CANDIDATES, limit))
    found.stopwatch.lap("words")
    if unasked and not strength.may_be_strong(found.evidence.keywords.values()):
        return found
    embedding = embedding or service.inference.embed_query(found.query)
    finding = _find_and_rank(service, found, lookup, embedding, period, limit)
    if unasked or selection.includes_noise or not lookup.size.shelved:
        await finding
    else:  # counted beside the rest, noise adds little time to an ordinary search
        await asyncio.gather(finding, _count_withheld(service, found, lookup))
    found.stopwatch.lap("ranking")
    return found


async def _count_withheld(service: Service, found: Found, lookup: WordLookup) -> None:
    async with service.database.connection() as connection:
        found.withheld = await lookup.withheld(connection)


async def _find_and_rank(
    service: Service,
    found: Found,
    lookup: WordLookup,
    embedding: Awaitable[NDArray[np.float32] | None],
    period: Period | None,
    limit: int,
) -> None:
    vector = await embedding
    found.stopwatch.lap("embedding")
    loaded, evidence, wanted = service.inference.loaded, found.evidence, max(CANDIDATES, limit)
    async with service.database.connection() as connection:
        if vector is None or loaded is None:
            found.warnings.append(BY_WORDS_ALONE)
        elif found.query:
            evidence.floor = loaded.embedder.floor
            evidence.vectors = await nearest(
                connection, lookup.selection, lookup.size, loaded.model, vector, wanted, period
            )
        evidence.keywords = await lookup.completed(connection, evidence.keywords, evidence.vectors)
        found.word_weights = lookup.matches.weights
        found.stopwatch.lap("vectors")
        found.ranked = await _ranked(connection, found, lookup, period, limit)


async def _ranked(
    connection: Connection, found: Found, lookup: WordLookup, period: Period | None, limit: int
) -> list[Ranked]:
    texts = [word.text for word in lookup.words]
    direct = found.evidence.direct(found.query) if found.evidence.is_about_something else {}
    if period and period.is_all_of(texts):
        newest = await reads.newest(connection, lookup.selection.during(*period.spans[0]), limit)
        direct = {key.bytes: UNMATCHED for _, key in newest} or direct
    if not direct:
        return []
    most = max(SEEDS, limit)
    seeds = set(islice(direct, most))
    if period:  # a weaker match may win by its date
        times = await reads.times(connection, lookup.selection, direct)
        seeds.update(islice((key for key in direct if key in times and period.share(times[key], 1)), most))
    surroundings = await reads.surroundings(connection, lookup.selection, seeds, conversation.REACH)
    question = Question(cues.asks_when(found.query), cues.speakers(texts))
    return ranking.rank(direct, surroundings, lookup.matches, question, period)
