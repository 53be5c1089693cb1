"""How well each candidate and each of its passages matches a query, and whether that is good enough."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from memory_service.recall.keywords import Keywords
from memory_service.recall.passages import OF_THE_TURN


class Weights(NamedTuple):
    """They add up to 1."""

    meaning: float
    passage_words: float
    record_words: float


AMONG_NOTES = Weights(0.65, 0.1, 0.25)

AMONG_REPORTS = Weights(0.45, 0.35, 0.2)
"""A project's sessions are all near in meaning. Its own names for things tell them apart."""


BEST_PASSAGE_SHARE = 0.5  # of a passage's meaning, what it takes from the best passage of its record

LATER_PASSAGE = 0.8  # a record says at its start what it is about

PROMPT_WEIGHT = 0.25

RARE_CODE = 0.6

EVERY_WORD = 0.6

MOST_KEYWORDS = 3

SMALLEST_COSINE_RANGE = 0.1


_USUAL_FLOOR = 0.5  # for a model whose own is not known

_WHOLE = 0.999


class VectorMatch(NamedTuple):
    """A vector near the query's: of which record and passage, and where in the content its text starts."""

    cosine: float
    record: bytes
    place: int
    start: int


class Direct(NamedTuple):
    """The match of a record's best passage. The first four compare it with the other candidates, and the rest do not.

    `nearness` is the cosine on a scale from the model's floor (0) to 1. `coverage` is the share of the query's word
    weight that one passage holds.
    """

    total: float = 0.0
    meaning: float = 0.0
    words: float = 0.0
    exact: float = 0.0
    bm25: float = 0.0
    coverage: float = 0.0
    cosine: float | None = None
    nearness: float | None = None
    prompt_nearness: float | None = None


UNMATCHED = Direct()


class MatchedPassage(NamedTuple):
    """`share` is its score as a share of its record's best. `start` is known if its vector matched."""

    share: float
    place: int
    start: int | None


class Evidence:
    """`direct` has the candidates, best first. `floor` is the cosine under which the model's matches are chance."""

    def __init__(
        self,
        query: str,
        keywords: Keywords,
        by_words: Iterable[bytes],
        vectors: Sequence[VectorMatch],
        floor: float | None,
        weights: Weights,
    ) -> None:
        self.keywords, self.floor = keywords, floor
        self._vectors = sorted(vectors)
        near_cosines, near_keys, near_places, _ = zip(*self._vectors, strict=True) if vectors else ((),) * 4
        keys = sorted({*by_words, *near_keys}, reverse=True)  # of equal matches, the newer comes first
        self._rows = dict(zip(keys, count()))

        rows = keywords.rows_of(keys)
        bm25, whole_coverage, rare_codes = keywords.of_records(rows)
        own_words, coverage, codes = keywords.of_passages(rows, 1 + max({*near_places} - {OF_THE_TURN}, default=0))
        cosines, prompt_cosines = _cosines(coverage.shape, [*map(self._rows.get, near_keys)], near_places, near_cosines)
        meaning = _meaning(cosines, prompt_cosines, weights.meaning)
        words = weights.passage_words * _share_of_best(coverage) + weights.record_words * _share_of_best(bm25)[:, None]
        if not vectors:
            words /= 1 - weights.meaning

        # A few bare words ask for the records that hold them. In a question, holding them all proves little.
        holds_all = (whole_coverage > _WHOLE) & (len(query.split()) <= MOST_KEYWORDS)
        # A model cannot be counted on to notice a code or a rare name, least of all in a long text.
        exact = np.where(rare_codes > 0, RARE_CODE * rare_codes, holds_all * EVERY_WORD / max(holds_all.sum(), 1))

        self._scores = (meaning + words + RARE_CODE * codes) * (own_words | (cosines > -np.inf))
        best = np.arange(len(keys)), self._scores.argmax(axis=1)
        columns = (meaning[best] + words[best] + exact, meaning[best], words[best], exact, bm25, coverage.max(axis=1))
        table = np.column_stack([*columns, cosines.max(axis=1), prompt_cosines])
        order = np.lexsort(-np.array(columns[::-1])).tolist()
        self.direct: Mapping[bytes, Direct] = _Directs({keys[row]: row for row in order}, table, floor)
        self.has_rare_code = bool(rare_codes.any())
        self.best_coverage = float(coverage.max(initial=0))
        self.best_nearness = self.nearness(float(cosines.max())) if vectors and cosines.max() > -np.inf else None

    def nearness(self, cosine: float) -> float:
        return _nearness(cosine, self.floor)

    def passages(self, record: bytes) -> list[MatchedPassage]:
        """Those of a record that match, best first. A record that was found by something else shows its first."""
        row = self._rows.get(record)
        if row is None or not (best := self._scores[row].max()):
            return [MatchedPassage(1.0, 0, None)]
        starts = {match.place: match.start for match in self._vectors if match.record == record}
        shares = (self._scores[row] / best).tolist()
        places = sorted((place for place, share in enumerate(shares) if share), key=lambda place: -shares[place])
        return [MatchedPassage(shares[place], place, starts.get(place)) for place in places]


class _Directs(Mapping[bytes, Direct]):
    """Of some hundred candidates, ranking looks at a few dozen. So each is made when it is first asked for."""

    def __init__(self, rows: dict[bytes, int], table: np.ndarray, floor: float | None) -> None:
        self._rows, self._table, self._floor = rows, table, floor
        self._made: dict[bytes, Direct] = {}

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, key: object) -> bool:
        return key in self._rows

    def __getitem__(self, key: bytes) -> Direct:
        if key not in self._made:
            *parts, cosine, of_prompt = self._table[self._rows[key]].tolist()
            parts += (cosine, _nearness(cosine, self._floor)) if cosine > -np.inf else (None, None)
            parts.append(_nearness(of_prompt, self._floor) if of_prompt > -np.inf else None)
            self._made[key] = Direct._make(parts)
        return self._made[key]


def _nearness(cosine: float, floor: float | None) -> float:
    floor = _USUAL_FLOOR if floor is None else floor
    return (cosine - floor) / (1 - floor)


def _cosines(
    shape: tuple[int, ...], rows: Sequence[int | None], places: Sequence[int], cosines: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate, those of its passages and that of its prompt. Minus infinity is not among the nearest."""
    table = np.full((shape[0], shape[1] + 1), -np.inf)
    np.maximum.at(table, (np.array(rows, np.intp), np.minimum(np.array(places, np.intp), shape[1])), cosines)
    return table[:, :-1], table[:, -1]


def _meaning(cosines: np.ndarray, prompt_cosines: np.ndarray, weight: float) -> np.ndarray:
    """Cosines are spread between the worst candidate passage and the best."""
    found = cosines[cosines > -np.inf]
    if not found.size:
        found = prompt_cosines[prompt_cosines > -np.inf]
    if not found.size:
        return np.zeros(cosines.shape)
    best, spread = found.max(), max(found.max() - found.min(), SMALLEST_COSINE_RANGE)
    own, prompt = (np.clip(1 - (best - some) / spread, 0, 1) for some in (cosines, prompt_cosines))
    own = (1 - BEST_PASSAGE_SHARE) * own + BEST_PASSAGE_SHARE * own.max(axis=1, keepdims=True)
    own[:, 1:] *= LATER_PASSAGE
    return np.asarray(weight * own + PROMPT_WEIGHT * prompt[:, None])


def _share_of_best(values: np.ndarray) -> np.ndarray:
    return np.asarray(values / (values.max(initial=0) or 1))
