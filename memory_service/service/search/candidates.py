"""Finding candidates in the indexes: by the words of a query, and by its meaning."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from memory_service.protocol import limits
from memory_service.recall import keywords
from memory_service.recall.evidence import VectorMatch
from memory_service.recall.keywords import Keywords, Postings, Size
from memory_service.recall.periods import Period
from memory_service.recall.words import Word
from memory_service.store import reads
from memory_service.store.passages import Model
from memory_service.store.query import Scan
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

_WITHHELD_WORDS = 5
_SAMPLED_POSTINGS = 8
_MOST_SAMPLED_WORDS = 10_000

EXACT_SCAN_PASSAGES = 2_500

_WORDS_PER_PASSAGE = 100
LARGE_INDEX = 250_000


@dataclass
class WordLookup:
    """A record is not expected to hold the `optional` words, such as those that name a period."""

    selection: Selection
    words: list[Word]
    optional: frozenset[str]
    size: Size
    postings: Postings
    matches: Keywords = field(init=False)
    _looked_into: set[bytes] = field(default_factory=set)
    _is_scored: bool = False

    def __post_init__(self) -> None:
        self._score()

    @classmethod
    async def of(
        cls, connection: Connection, selection: Selection, size: Size, words: list[Word], optional: frozenset[str]
    ) -> Self:
        if len(words) > keywords.MOST_WORDS:
            words = await _rarest(connection, selection, words)
        postings = await reads.postings(connection, selection, _terms(words), keywords.POSTINGS_PER_TERM)
        return cls(selection, words, optional, size, Postings(postings))

    async def look_into(self, connection: Connection, candidates: Collection[bytes]) -> None:
        """Look up in the candidates the words that were too common to read whole."""
        if (cut := list(self.postings.cut_terms)) and (new := {*candidates} - self._looked_into):
            self.postings.add(await reads.postings_of(connection, self.selection, new, cut))
            self._looked_into |= new
            self._is_scored = False

    async def complete(self, connection: Connection, candidates: Collection[bytes]) -> None:
        await self.look_into(connection, candidates)
        if not self._is_scored:
            self._score()

    async def withheld(self, connection: Connection) -> int:
        whole = [word for word in self.words if not word.is_part and word.text not in self.optional]
        telling = [word.terms for word in sorted(whole, key=lambda word: -len(word.text))[:_WITHHELD_WORDS]]
        return await reads.holding_most(connection, self.selection.its_noise(), telling, limits.WITHHELD)

    def _score(self) -> None:
        self.matches = keywords.score(self.words, self.postings, self.size, self.optional)
        self._is_scored = True


def _terms(words: list[Word]) -> list[int]:
    return list({term for word in words for term in word.terms})


async def _rarest(connection: Connection, selection: Selection, words: list[Word]) -> list[Word]:
    """A pasted log has thousands of words. A few postings of each tell which of them are worth reading whole."""
    likely_first = sorted(words, key=lambda word: (not word.is_code, -len(word.text)))
    sampled = likely_first[: max(_MOST_SAMPLED_WORDS // max(len(selection.scopes), 1), 2 * keywords.MOST_WORDS)]
    sample = await reads.postings(connection, selection, _terms(sampled), _SAMPLED_POSTINGS)
    return keywords.rarest(sampled, Postings(sample))


@dataclass(frozen=True)
class VectorLookup:
    """Without a vector or its model, nothing is near."""

    vector: NDArray[np.float32] | None
    model: Model | None
    size: Size
    period: Period | None

    async def nearest(self, connection: Connection, selection: Selection, wanted: int) -> list[VectorMatch]:
        if self.vector is None or self.model is None:
            return []
        return await nearest(connection, selection, self.size, self.model, self.vector, wanted, self.period)


async def nearest(
    connection: Connection,
    selection: Selection,
    size: Size,
    model: Model,
    vector: NDArray[np.float32],
    wanted: int,
    period: Period | None,
) -> list[VectorMatch]:
    passages_per_record = 1 + size.words // max(size.records, 1) / _WORDS_PER_PASSAGE
    scannable = int(EXACT_SCAN_PASSAGES / passages_per_record)
    wanted = int(wanted * min(passages_per_record, 2))
    # How many to ask of a scan, how to use the index, and how many to ask of that.
    index = Scan.FURTHER_IN_INDEX if size.records > LARGE_INDEX else Scan.INDEX
    lookups = [(side, wanted, index, wanted) for side in selection.by_index()]
    if period and size.records > scannable:  # among so many, the nearest of all may hold nothing of the period
        start, end = period.spans[0]
        sides = selection.during(start, end + period.grace).by_index()
        lookups += [(side, wanted // 4, Scan.INDEX, wanted // 10) for side in sides]  # it passes many others for each
    matches: list[VectorMatch] = []
    for side, of_a_scan, by_index, of_the_index in lookups:
        few = size.records <= scannable
        if not few and (side.is_narrowed or not selection.is_ordinary):
            few = await reads.count(connection, side, scannable + 1) <= scannable
        scan, most = (Scan.EXACT, of_a_scan) if few else (by_index, of_the_index)
        found = await reads.nearest(connection, side, model, vector, scan, most)
        crowded = len(found) == most and len({match.record for match in found}) < most / 8
        if crowded or (not few and len(found) < most):  # the index gives up among other projects' vectors
            found += await reads.nearest(connection, side, model, vector, Scan.EXACT_BY_RECORD, most)
        matches += found
    return matches
