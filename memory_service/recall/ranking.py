"""From evidence to an order. docs/ranking.md explains each part of a score."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from memory_service.protocol.kinds import Tier
from memory_service.protocol.recall import ScoreParts
from memory_service.recall.conversation import Candidate, Conversations, Gains, Question, Surroundings
from memory_service.recall.evidence import UNMATCHED, Direct, Evidence
from memory_service.recall.keywords import NO_MATCH, Keywords
from memory_service.recall.periods import Period

PERIOD_IN_NOTES, PERIOD_IN_CHAT = 0.7, 1.2
GRACE_SHARE = 0.75
CLEAR_MARGIN = 0.25
CLEAR_COVERAGE = 0.75
LEAD_KEPT = 0.25
TIER_DISCOUNT = {Tier.DURABLE: 0.0, Tier.WARM: 0.02, Tier.COLD: 0.1}
RERANK_WEIGHT_BY_CHARS = {250: 0.25, 500: 0.01}
"""The reranker is far better than the first ranking on short texts, and worse on long, technical ones."""


class Ranked(NamedTuple):
    """Tuples of this kind sort by score, then time. `previous` is the record before it in its session."""

    score: float
    occurred_at: float
    id: bytes
    direct: Direct
    gains: Gains
    lead: float
    period: float
    tier: float
    previous: bytes | None
    rerank: float = 0.0

    def explained(self, evidence: Evidence) -> ScoreParts:
        vector, keywords = evidence.vectors.get(self.id), evidence.keywords.get(self.id, NO_MATCH)
        return ScoreParts(
            meaning=self.direct.meaning,
            words=self.direct.words,
            exact=self.direct.exact,
            **self.gains._asdict(),
            lead=self.lead,
            period=self.period,
            tier=self.tier,
            rerank=self.rerank,
            cosine=vector.cosine if vector else None,
            bm25=keywords.bm25,
            coverage=keywords.coverage,
        )


def rank(
    direct: Mapping[bytes, Direct],
    seeds: Sequence[Surroundings],
    keywords: Keywords,
    question: Question,
    period: Period | None,
) -> list[Ranked]:
    """The seeds and their neighbours, best first. `direct` is in its own order, best first."""
    conversations = Conversations(seeds, direct)
    gains = _shared_by_twins(conversations.gains(keywords, question), direct)
    totals = {key: direct.get(key, UNMATCHED).total + sum(gained) for key, gained in gains.items()}
    leads = _leads(direct, totals, keywords)
    period_weight = PERIOD_IN_NOTES + (PERIOD_IN_CHAT - PERIOD_IN_NOTES) * conversations.chattiness
    ranked = []
    for key, record in conversations.records.items():
        lead = leads.get(key, 0.0)
        in_period = period_weight * period.share(record.occurred_at, GRACE_SHARE) if period else 0.0
        score = totals[key] + lead + in_period
        tier = -TIER_DISCOUNT[record.tier] * score
        parts = direct.get(key, UNMATCHED), gains[key], lead, in_period, tier
        ranked.append(Ranked(score + tier, record.occurred_at, key, *parts, conversations.previous.get(key)))
    return sorted(ranked, reverse=True)


def reranked(best: Sequence[Ranked], logits: Sequence[float], mean_chars: float) -> list[Ranked]:
    """Counted from the lowest logit, the part is never negative, so the best stay ahead of those not reranked."""
    weight = float(np.interp(mean_chars, [*RERANK_WEIGHT_BY_CHARS], [*RERANK_WEIGHT_BY_CHARS.values()]))
    parts = [weight * (logit - min(logits)) for logit in logits]
    again = (one._replace(score=one.score + part, rerank=part) for one, part in zip(best, parts, strict=True))
    return sorted(again, reverse=True)


def _shared_by_twins(gains: Iterable[tuple[Candidate, Gains]], direct: Mapping[bytes, Direct]) -> dict[bytes, Gains]:
    """Records that match alike gain alike, wherever they stand, so that tier and time decide between them."""
    twins: dict[bytes, object] = {}
    best: dict[object, Gains] = {}
    for record, gained in gains:
        own = direct.get(record.id, UNMATCHED).total
        twins[record.id] = twin = (record.cues, round(own, 3)) if own else record.id
        best[twin] = max(gained, best[twin], key=sum) if twin in best else gained
    return {key: best[twin] for key, twin in twins.items()}


def _leads(direct: Mapping[bytes, Direct], totals: Mapping[bytes, float], keywords: Keywords) -> dict[bytes, float]:
    """What a clear direct match needs to stay ahead of records that their sessions have lifted."""
    matched = [(key, one.total) for key, one in direct.items() if key in totals]
    if not matched:
        return {}
    first, top = matched[0]
    runner_up = next((total for _, total in matched if total < top), 0.0)
    best_both_ways = top > 0.99 and keywords.coverage(keywords.held_by([first]).get(first, 0)) >= CLEAR_COVERAGE
    if top - runner_up < CLEAR_MARGIN and not best_both_ways:
        return {}
    needed = max(total + LEAD_KEPT * (top - direct.get(key, UNMATCHED).total) for key, total in totals.items())
    return {key: needed - totals[key] for key, total in matched if total == top}
