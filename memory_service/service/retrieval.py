"""Finding and ranking the records for a query. Search and context both start here."""

import time
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from memory_service.capture.clean import Cleaner
from memory_service.protocol import limits
from memory_service.protocol.base import Notice
from memory_service.protocol.recall import BY_WORDS_ALONE
from memory_service.recall import conversation, cues, keywords, ranking, strength
from memory_service.recall.conversation import Question
from memory_service.recall.evidence import UNMATCHED, Evidence, VectorMatch
from memory_service.recall.keywords import Postings, Size
from memory_service.recall.periods import Period, named_period
from memory_service.recall.query import Scan
from memory_service.recall.ranking import Ranked
from memory_service.recall.selection import Selection
from memory_service.recall.words import Word, query_words
from memory_service.service import clock, threads
from memory_service.service.core import Service
from memory_service.store import reads
from memory_service.store.passages import Model
from memory_service.store.types import Connection

CANDIDATES = 100
SEEDS = 24
EXACT_SCAN_PASSAGES = 2_500

_WORDS_PER_PASSAGE = 200
_WITHHELD_WORDS = 5
_SAMPLED_POSTINGS = 8
_MOST_SAMPLED_TERMS = 30_000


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
    loaded = service.inference.loaded
    embedding = None if unasked else service.inference.embed_query(found.query)  # runs while the words are looked up
    words = await threads.by_size(len(found.query), partial(query_words, found.query))
    period = named_period(found.query, clock.now())
    async with service.database.connection() as connection:
        size = await reads.size(connection, selection)
        if len(words) > keywords.MOST_WORDS:
            words = await _rarest(connection, selection, words)
        postings = Postings(await reads.postings(connection, selection, _terms(words), keywords.POSTINGS_PER_TERM))
        found.withheld = 0 if unasked else await _withheld(connection, selection, words, period)
    score_words = partial(keywords.score, words, postings, size, period.words if period else frozenset())
    by_words = score_words()
    found.stopwatch.lap("words")
    if unasked and not strength.may_be_strong(by_words.best(CANDIDATES).values()):
        return found
    vector = await (embedding or service.inference.embed_query(found.query))
    found.stopwatch.lap("embedding")
    evidence, wanted = found.evidence, max(CANDIDATES, limit)
    evidence.floor = loaded.embedder.floor if loaded else None
    async with service.database.connection() as connection:
        if vector is None or loaded is None:
            found.warnings.append(BY_WORDS_ALONE)
        elif found.query:
            evidence.vectors = await nearest(connection, selection, size, loaded.model, vector, wanted, period)
        if postings.cut_terms:
            candidates = {*by_words.best(wanted), *evidence.vectors}
            postings.add(await reads.postings_of(connection, selection, candidates, list(postings.cut_terms)))
            by_words = score_words()
        evidence.keywords = by_words.best(wanted) | by_words.among(evidence.vectors)
        found.word_weights = by_words.weights
        found.stopwatch.lap("vectors")
        direct = evidence.direct(found.query) if evidence.is_about_something else {}
        if period and period.is_all_of(word.text for word in words):
            direct = dict.fromkeys(await _newest_in(connection, selection, period, limit), UNMATCHED) or direct
        if direct:
            seeds = islice(direct, max(SEEDS, limit) if period is None else None)
            surroundings = await reads.surroundings(connection, selection, seeds, conversation.REACH)
            question = Question(cues.asks_when(found.query), cues.speakers(word.text for word in words))
            found.ranked = ranking.rank(direct, surroundings, by_words, question, period)
    found.stopwatch.lap("ranking")
    return found


def _terms(words: list[Word]) -> list[int]:
    return list({term for word in words for term in word.terms})


async def _rarest(connection: Connection, selection: Selection, words: list[Word]) -> list[Word]:
    """A pasted log has thousands of words. A few postings of each tell which of them are worth reading whole."""
    likely_first = sorted(words, key=lambda word: (not word.is_code, -len(word.text)))
    sampled = likely_first[: max(_MOST_SAMPLED_TERMS // 3 // max(len(selection.scopes), 1), 2 * keywords.MOST_WORDS)]
    return keywords.rarest(
        sampled, Postings(await reads.postings(connection, selection, _terms(sampled), _SAMPLED_POSTINGS))
    )


async def _withheld(connection: Connection, selection: Selection, words: list[Word], period: Period | None) -> int:
    if selection.includes_noise:
        return 0
    whole = [word for word in words if not word.is_part and not (period and word.text in period.words)]
    telling = sorted(whole, key=lambda word: -len(word.text))[:_WITHHELD_WORDS]
    return await reads.holding_most(
        connection, selection.its_noise(), [word.terms for word in telling], limits.WITHHELD
    )


async def _newest_in(connection: Connection, selection: Selection, period: Period, limit: int) -> list[bytes]:
    return [key.bytes for _, key in await reads.newest(connection, selection.during(*period.spans[0]), limit)]


async def nearest(
    connection: Connection,
    selection: Selection,
    size: Size,
    model: Model,
    vector: NDArray[np.float32],
    wanted: int,
    period: Period | None,
) -> dict[bytes, VectorMatch]:
    passages_per_record = 1 + size.words // max(size.records, 1) / _WORDS_PER_PASSAGE
    scannable = int(EXACT_SCAN_PASSAGES / passages_per_record)
    sides = selection.sides()
    if period and size.records > scannable:  # among so many, the nearest of all may hold nothing of the period
        start, end = period.spans[0]
        sides += selection.during(start, end + period.grace).sides()
    matches: dict[bytes, VectorMatch] = {}
    for side in sides:
        few = size.records <= scannable
        if not few and (side.is_narrowed or not selection.is_ordinary):
            few = await reads.count(connection, side, scannable + 1) <= scannable
        scan = Scan.EXACT if few else Scan.INDEX
        found, passages = await reads.nearest(connection, side, model, vector, scan, wanted)
        crowded = passages == wanted and len(found) < wanted / 4
        if crowded or (scan is Scan.INDEX and passages < wanted):  # the index gives up among other projects' vectors
            found, _ = await reads.nearest(connection, side, model, vector, Scan.EXACT_BY_RECORD, wanted)
        matches |= found
    return matches
