"""How well each candidate matches a query by itself, and whether any does."""

from dataclasses import dataclass, field
from typing import NamedTuple

from memory_service.recall.keywords import NO_MATCH, KeywordMatch

ENOUGH_COVERAGE = 0.5
SMALLEST_COSINE_RANGE = 0.1
MEANING_WEIGHT = 0.65
RARE_CODE = 0.6
EVERY_WORD = 0.6
MOST_KEYWORDS = 3

_WHOLE = 0.999


class VectorMatch(NamedTuple):
    cosine: float
    start: int
    stop: int


class Direct(NamedTuple):
    """`meaning` and `words` add up to at most 1."""

    total: float
    meaning: float
    words: float
    exact: float


UNMATCHED = Direct(0.0, 0.0, 0.0, 0.0)


@dataclass
class Evidence:
    """`floor` is the cosine under which this model's matches are chance, where that is known."""

    vectors: dict[bytes, VectorMatch] = field(default_factory=dict)
    keywords: dict[bytes, KeywordMatch] = field(default_factory=dict)
    floor: float | None = None

    @property
    def is_about_something(self) -> bool:
        """False when no record is near in meaning and none holds enough of the words. Without vectors, any will do."""
        if any(match.coverage >= ENOUGH_COVERAGE or match.rare_codes for match in self.keywords.values()):
            return True
        if not self.vectors:
            return bool(self.keywords)
        return self.floor is None or any(match.cosine >= self.floor for match in self.vectors.values())

    def direct(self, query: str) -> dict[bytes, Direct]:
        """Cosines are spread between the worst candidate and the best, and BM25 is a share of the best. Best first."""
        cosines = [match.cosine for match in self.vectors.values()]
        best_cosine = max(cosines, default=0.0)
        cosine_range = max(best_cosine - min(cosines, default=0.0), SMALLEST_COSINE_RANGE)
        weight = MEANING_WEIGHT if cosines else 0.0
        per_bm25 = (1 - weight) / max((match.bm25 for match in self.keywords.values()), default=1.0)
        # A few bare words ask for the records that hold them. In a question, holding them all proves little.
        holding_all = sum(match.coverage > _WHOLE for match in self.keywords.values())
        for_every_word = EVERY_WORD / max(holding_all, 1) if len(query.split()) <= MOST_KEYWORDS else 0.0
        scores = []
        for key in self.vectors.keys() | self.keywords.keys():
            vector, (bm25, coverage, rare_codes) = self.vectors.get(key), self.keywords.get(key, NO_MATCH)
            meaning = weight * (1 - (best_cosine - vector.cosine) / cosine_range) if vector else 0.0
            words = per_bm25 * bm25
            # A model cannot be counted on to notice a code or a rare name, least of all in a long text.
            exact = RARE_CODE * rare_codes if rare_codes else for_every_word if coverage > _WHOLE else 0.0
            scores.append((meaning + words + exact, key, meaning, words, exact))
        scores.sort(reverse=True)
        return {key: Direct(total, meaning, words, exact) for total, key, meaning, words, exact in scores}
