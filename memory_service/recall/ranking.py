"""From evidence to an order. docs/ranking.md explains each part of a score."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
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
    """The seeds and their neighbours, best first."""
    conversations = Conversations(seeds, direct)
    gains = conversations.gains(keywords, question)
    own = {key: direct.get(key, UNMATCHED) for key in gains}
    _share_between_twins(gains, own, conversations.records)
    totals = {key: own[key].total + sum(gained) for key, gained in gains.items()}
    leads = _leads(own, totals, keywords)
    period_weight = PERIOD_IN_NOTES + (PERIOD_IN_CHAT - PERIOD_IN_NOTES) * conversations.chattiness
    ranked = []
    for key, occurred_at, _, tier in conversations.records.values():
        lead = leads.get(key, 0.0)
        in_period = period_weight * period.share(occurred_at, GRACE_SHARE) if period else 0.0
        score = totals[key] + lead + in_period
        discount = -TIER_DISCOUNT[tier] * score
        previous = conversations.previous.get(key)
        ranked.append(
            Ranked(score + discount, occurred_at, key, own[key], gains[key], lead, in_period, discount, previous)
        )
    return sorted(ranked, reverse=True)


def reranked(best: Sequence[Ranked], logits: Sequence[float], mean_chars: float) -> list[Ranked]:
    """Counted from the lowest logit, the part is never negative, so the best stay ahead of those not reranked."""
    weight = float(np.interp(mean_chars, [*RERANK_WEIGHT_BY_CHARS], [*RERANK_WEIGHT_BY_CHARS.values()]))
    parts = [weight * (logit - min(logits)) for logit in logits]
    again = (one._replace(score=one.score + part, rerank=part) for one, part in zip(best, parts, strict=True))
    return sorted(again, reverse=True)


def _share_between_twins(
    gains: dict[bytes, Gains], own: Mapping[bytes, Direct], records: Mapping[bytes, Candidate]
) -> None:
    """Records that match alike gain alike, wherever they stand, so that tier and time decide between them."""
    twins = defaultdict(list)
    for key, direct in own.items():
        if direct.total:
            twins[records[key].cues, int(direct.total * 1000)].append(key)
    for keys in twins.values():
        if len(keys) > 1:
            gains |= dict.fromkeys(keys, max((gains[key] for key in keys), key=sum))


def _leads(own: Mapping[bytes, Direct], totals: Mapping[bytes, float], keywords: Keywords) -> dict[bytes, float]:
    """What a clear direct match needs to stay ahead of records that their sessions have lifted."""
    top, runner_up, *_ = [*sorted({direct.total for direct in own.values()}, reverse=True), 0.0, 0.0]
    best = [key for key, direct in own.items() if direct.total == top]
    best_both_ways = top > 0.99 and keywords.among(best[:1]).get(best[0], NO_MATCH).coverage >= CLEAR_COVERAGE
    if top - runner_up < CLEAR_MARGIN and not best_both_ways:
        return {}
    needed = max(total + LEAD_KEPT * (top - own[key].total) for key, total in totals.items())
    return {key: needed - totals[key] for key in best}
