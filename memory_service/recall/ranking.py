"""From evidence to an order. docs/ranking.md explains each part of a score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from memory_service.protocol.kinds import Tier
from memory_service.protocol.recall import ScoreParts
from memory_service.recall.keywords import NO_MATCH, KeywordMatch
from memory_service.recall.periods import Period

MEANING_WEIGHT = 0.6
SMALLEST_COSINE_RANGE = 0.1
FROM_EARLIER = (0.3, 0.2)
FROM_LATER = (0.1, 0.1)
SESSION_WEIGHT = 0.5
PERIOD_WEIGHT = 1.0
GRACE_SHARE = 0.75
TIER_DISCOUNT = {Tier.DURABLE: 0.0, Tier.WARM: 0.02, Tier.COLD: 0.1}
RERANK_WEIGHT = 0.3
ENOUGH_COVERAGE = 0.5


class VectorMatch(NamedTuple):
    cosine: float
    start: int
    stop: int


class Candidate(NamedTuple):
    id: bytes
    occurred_at: float
    tier: Tier


class Surroundings(NamedTuple):
    """A candidate's session, and its neighbours there, nearest first."""

    record: Candidate
    session: str | None
    earlier: list[Candidate]
    later: list[Candidate]


@dataclass
class Evidence:
    """How each candidate matches the query by itself."""

    vectors: dict[bytes, VectorMatch] = field(default_factory=dict)
    keywords: dict[bytes, KeywordMatch] = field(default_factory=dict)


class Ranked(NamedTuple):
    record: Candidate
    score: float
    parts: ScoreParts
    previous: bytes | None


def is_about_something(evidence: Evidence, floor: float | None) -> bool:
    """False when no record is near in meaning and none holds enough of the words. Without vectors, any word will do."""
    if any(match.coverage >= ENOUGH_COVERAGE or match.holds_rare_code for match in evidence.keywords.values()):
        return True
    if not evidence.vectors:
        return bool(evidence.keywords)
    return floor is None or any(match.cosine >= floor for match in evidence.vectors.values())


def direct_scores(evidence: Evidence) -> dict[bytes, tuple[float, float]]:
    """The parts for meaning and for words, which add up to at most 1; best first."""
    cosines = [match.cosine for match in evidence.vectors.values()]
    best_cosine = max(cosines, default=0.0)
    cosine_range = max(best_cosine - min(cosines, default=0.0), SMALLEST_COSINE_RANGE)
    best_bm25 = max((match.bm25 for match in evidence.keywords.values()), default=1.0)
    weight = MEANING_WEIGHT if cosines else 0.0
    scores = {key: (0.0, (1 - weight) * match.bm25 / best_bm25) for key, match in evidence.keywords.items()}
    for key, vector in evidence.vectors.items():
        scores[key] = weight * (1 - (best_cosine - vector.cosine) / cosine_range), scores.get(key, (0, 0.0))[1]
    return dict(sorted(scores.items(), key=lambda item: (sum(item[1]), item[0]), reverse=True))


def rank(
    evidence: Evidence, direct: dict[bytes, tuple[float, float]], seeds: Iterable[Surroundings], period: Period | None
) -> list[Ranked]:
    """The seeds and their neighbours, best first."""
    records: dict[bytes, tuple[Candidate, str | None]] = {}
    lent: dict[bytes, float] = {}
    previous: dict[bytes, bytes] = {}
    session_best: dict[str | None, float] = {}
    for seed in seeds:
        own = sum(direct[seed.record.id])
        session_best[seed.session] = max(own, session_best.get(seed.session, 0.0))
        row = [*reversed(seed.earlier), seed.record, *seed.later]
        records.update((record.id, (record, seed.session)) for record in row)
        previous.update((after.id, before.id) for before, after in pairwise(row))
        for neighbour, share in (
            *zip(seed.later, FROM_EARLIER, strict=False),
            *zip(seed.earlier, FROM_LATER, strict=False),
        ):
            lent[neighbour.id] = lent.get(neighbour.id, 0.0) + share * own
    ranked = []
    for key, (record, session) in records.items():
        meaning, words = direct.get(key, (0.0, 0.0))
        keywords = evidence.keywords.get(key, NO_MATCH)
        parts = ScoreParts(
            meaning=meaning,
            words=words,
            neighbours=lent.get(key, 0.0),
            session=SESSION_WEIGHT * (session_best[session] if session else meaning + words),
            period=PERIOD_WEIGHT * _inside(period, record.occurred_at) if period else 0.0,
            cosine=vector.cosine if (vector := evidence.vectors.get(key)) else None,
            bm25=keywords.bm25,
            coverage=keywords.coverage,
        )
        parts.tier = -TIER_DISCOUNT[record.tier] * total(parts)
        ranked.append(Ranked(record, total(parts), parts, previous.get(key)))
    return in_order(ranked)


def reranked(best: Sequence[Ranked], logits: Sequence[float]) -> list[Ranked]:
    """Counted from the lowest logit, the part is never negative, so the best stay ahead of those not reranked."""
    lowest = min(logits, default=0.0)
    for one, logit in zip(best, logits, strict=True):
        one.parts.rerank = RERANK_WEIGHT * (logit - lowest)
    return in_order(one._replace(score=total(one.parts)) for one in best)


def total(parts: ScoreParts) -> float:
    return parts.meaning + parts.words + parts.neighbours + parts.session + parts.period + parts.tier + parts.rerank


def in_order(ranked: Iterable[Ranked]) -> list[Ranked]:
    return sorted(ranked, key=lambda one: (one.score, one.record.occurred_at, one.record.id), reverse=True)


def _inside(period: Period, moment: float) -> float:
    for start, end in period.spans:
        if start.timestamp() <= moment < end.timestamp():
            return 1.0
        if end.timestamp() <= moment < (end + period.grace).timestamp():
            return GRACE_SHARE
    return 0.0
