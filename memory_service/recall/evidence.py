"""How well each candidate matches a query by itself, and whether any does."""

from dataclasses import dataclass, field
from typing import NamedTuple

from memory_service.recall.keywords import KeywordMatch

ENOUGH_COVERAGE = 0.5
SMALLEST_COSINE_RANGE = 0.1
MEANING_IN_NOTES, MEANING_IN_CHAT = 0.7, 0.6
RARE_CODE = 0.6


class VectorMatch(NamedTuple):
    cosine: float
    start: int
    stop: int


class Direct(NamedTuple):
    """`meaning` and `words` add up to at most 1."""

    total: float
    meaning: float
    words: float
    code: float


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

    def direct(self, meaning_weight: float) -> dict[bytes, Direct]:
        """Cosines are spread between the worst candidate and the best, and BM25 is a share of the best. Best first."""
        cosines = [match.cosine for match in self.vectors.values()]
        best_cosine = max(cosines, default=0.0)
        cosine_range = max(best_cosine - min(cosines, default=0.0), SMALLEST_COSINE_RANGE)
        weight = meaning_weight if cosines else 0.0
        per_bm25 = (1 - weight) / max((match.bm25 for match in self.keywords.values()), default=1.0)
        scores = {}
        for key in self.vectors.keys() | self.keywords.keys():
            vector, keywords = self.vectors.get(key), self.keywords.get(key)
            meaning = weight * (1 - (best_cosine - vector.cosine) / cosine_range) if vector else 0.0
            words, code = (per_bm25 * keywords.bm25, RARE_CODE * keywords.rare_codes) if keywords else (0.0, 0.0)
            scores[key] = Direct(meaning + words + code, meaning, words, code)
        return dict(sorted(scores.items(), key=lambda item: (item[1].total, item[0]), reverse=True))
