"""Whether a match is strong enough to be offered to an agent that did not ask. docs/agents.md has the figures."""

from collections.abc import Iterable

from memory_service.recall.evidence import Evidence
from memory_service.recall.keywords import NO_MATCH, KeywordMatch

_USUAL_FLOOR = 0.5  # for a model whose own is not known
_STRONG = 0.55
_COVERAGE_WEIGHT = 0.5
_LEAST_NEARNESS = 0.25
_LEAST_COVERAGE = 0.25
_COVERAGE_ALONE = 0.8
_SHORTEST_ALONE = 24  # characters; a word or two are held by chance


def may_be_strong(matches: Iterable[KeywordMatch]) -> bool:
    """Most prompts are about nothing in the store, and their words show it before the model has run."""
    return any(match.coverage >= _LEAST_COVERAGE for match in matches)


def is_strong(evidence: Evidence, record: bytes, query: str) -> bool:
    """By cosine and coverage, since a score only says how a record stands among the others."""
    vector, coverage = evidence.vectors.get(record), evidence.keywords.get(record, NO_MATCH).coverage
    if vector is None:
        return coverage >= _COVERAGE_ALONE and len(query) >= _SHORTEST_ALONE
    floor = _USUAL_FLOOR if evidence.floor is None else evidence.floor
    nearness = (vector.cosine - floor) / (1 - floor)
    return nearness >= _LEAST_NEARNESS and nearness + _COVERAGE_WEIGHT * coverage >= _STRONG
