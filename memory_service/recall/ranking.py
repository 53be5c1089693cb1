"""From evidence to an order. `ScoreParts` explains each part of a score."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.recall import ScoreParts
from memory_service.protocol.rules import QUOTED
from memory_service.recall import cues
from memory_service.recall.conversation import Candidate, Conversations, Gains, Question, Surroundings
from memory_service.recall.dates import DAY
from memory_service.recall.evidence import UNMATCHED, Direct, Evidence
from memory_service.recall.periods import Period
from memory_service.recall.strength import is_strong, is_weak
from memory_service.recall.turns import is_of_a_session

PERIOD_IN_NOTES, PERIOD_IN_CHAT = 0.7, 1.2
GRACE_SHARE = 0.75
CLEAR_MARGIN = 0.25
CLEAR_COVERAGE = 0.75
MARGIN_KEPT = 0.25
TIER_DISCOUNT = {Tier.DURABLE: 0.0, Tier.WARM: 0.02, Tier.COLD: 0.1}
SUB_AGENT_DISCOUNT = 0.2  # their reports are long, and mostly describe code that soon changes
DECISIONS_FIRST = 2
DECISION_BEHIND = 0.15
DECISION_STRONG = 0.5
ORDERED_BY_TIME = 5
SAME_SUBJECT_SCORE, SAME_SUBJECT_COVERAGE = 0.65, 0.8
AS_NEAR = 0.06
_CHANGEABLE = ("decision", "convention", "preference")
OFFERED_SHARE = 0.65
JUST_AHEAD = 1e-4
RERANK_WEIGHT_BY_CHARS = {250: 0.25, 500: 0.01}
"""The reranker is far better than the first ranking on short texts, and worse on long, technical ones."""


class Ranked(NamedTuple):
    """Tuples of this kind sort by score, then time. `previous` is the record before it in its session."""

    score: float
    occurred_at: float
    id: bytes
    direct: Direct
    gains: Gains
    precedence: float
    period: float
    tier: float
    previous: bytes | None
    rerank: float = 0.0
    for_being_later: float = 0.0  # that much of `precedence`
    copies: int = 1

    @property
    def merit(self) -> float:
        """What decides whether a record gets into a context, where reports go by time anyway."""
        return self.score - self.for_being_later

    def explained(self) -> ScoreParts:
        return ScoreParts(
            meaning=self.direct.meaning,
            words=self.direct.words,
            exact=self.direct.exact,
            **self.gains._asdict(),
            lead=self.precedence,
            period=self.period,
            tier=self.tier,
            rerank=self.rerank,
            cosine=self.direct.cosine,
            bm25=self.direct.bm25,
            coverage=self.direct.coverage,
        )


def rank(evidence: Evidence, seeds: Sequence[Surroundings], question: Question, period: Period | None) -> list[Ranked]:
    """The seeds and their neighbours, best first, without the weak ones."""
    direct, keywords = evidence.direct, evidence.keywords
    conversations = Conversations(seeds, direct)
    of_sessions = {one.record.id for one in seeds if is_of_a_session(one.kind, one.thought_type, one.session_id)}
    of_sub_agents = {one.record.id for one in seeds if one.thought_type == "dispatch"}
    gains = conversations.gains(keywords, question)
    own = {key: direct.get(key, UNMATCHED) for key in gains}
    _share_between_equal_matches(gains, own, conversations.records)
    totals = {key: own[key].total + sum(gained) for key, gained in gains.items()}
    clear_matches = _precedence_of_clear_matches(own, totals)
    period_weight = PERIOD_IN_NOTES + (PERIOD_IN_CHAT - PERIOD_IN_NOTES) * conversations.chattiness
    ranked = []
    for key, occurred_at, its_cues, tier in conversations.records.values():
        precedence = clear_matches.get(key, 0.0)
        share = period.share(occurred_at, GRACE_SHARE) if period else 0.0
        # In a chat, "last week I …" on the day after a period is as good as a turn from within it.
        if period and share and its_cues & cues.TELLS_TIME and period.share(occurred_at - DAY.total_seconds(), 0):
            share += (1 - share) * conversations.chattiness
        in_period = period_weight * share
        score = totals[key] + precedence + in_period
        discount = -max(TIER_DISCOUNT[tier], SUB_AGENT_DISCOUNT * (key in of_sub_agents)) * score
        previous = conversations.previous.get(key)
        if not (in_period or any(gains[key])) and is_weak(own[key], evidence, is_report=key in of_sessions):
            continue
        ranked.append(
            Ranked(score + discount, occurred_at, key, own[key], gains[key], precedence, in_period, discount, previous)
        )
    reports = {key for key in of_sessions if conversations.records[key].tier is Tier.WARM}
    ranked = _later_first(sorted(ranked, reverse=True), reports, _is_on_the_subject_of)
    chosen = {one.record.id for one in seeds if is_decision(one) and one.thought_type in _CHANGEABLE}
    ranked = _later_first(ranked, chosen, _matches_as_well_as, is_merit=True)
    return _decisions_first(ranked, {one.record.id for one in seeds if is_decision(one)}, of_sessions)


def worth_offering(ranked: Sequence[Ranked], evidence: Evidence) -> list[Ranked]:
    """For an agent that did not ask: nothing unless one of the best is strong, and then those that come close to it."""
    by_merit = sorted(ranked, key=lambda one: -one.merit)
    strong = [one for one in by_merit[:ORDERED_BY_TIME] if is_strong(one.direct, evidence)]
    return [one for one in by_merit if strong and (one in strong or one.merit >= OFFERED_SHARE * strong[0].merit)]


def listed(key: bytes, occurred_at: datetime) -> Ranked:
    """A record that a query asks for by its time alone."""
    return Ranked(1.0, occurred_at.timestamp(), key, UNMATCHED, Gains(0.0, 0.0, 0.0), 0.0, 1.0, 0.0, None)


def folded(ranked: Sequence[Ranked], copied: Iterable[tuple[list[bytes], int]]) -> list[Ranked]:
    """The best of each group of copies, with their number."""
    groups = {key: (keys[0], count) for keys, count in copied for key in keys}
    best: dict[bytes, Ranked] = {}
    for one in ranked:
        group, count = groups.get(one.id, (one.id, 1))
        best.setdefault(group, one._replace(copies=count))
    return list(best.values())


def is_decision(seed: Surroundings) -> bool:
    """Nobody chose to keep a rule that was quoted from a prompt, so that ranks by how well it matches."""
    is_lasting = seed.kind is Kind.DURABLE_MEMORY and seed.record.tier is Tier.DURABLE
    return is_lasting and seed.thought_type != "reference" and seed.source != QUOTED


def reranked(best: Sequence[Ranked], logits: Sequence[float], mean_chars: float) -> list[Ranked]:
    """Counted from the lowest logit, the part is never negative, so the best stay ahead of those not reranked."""
    weight = float(np.interp(mean_chars, [*RERANK_WEIGHT_BY_CHARS], [*RERANK_WEIGHT_BY_CHARS.values()]))
    parts = [weight * (logit - min(logits)) for logit in logits]
    again = (one._replace(score=one.score + part, rerank=part) for one, part in zip(best, parts, strict=True))
    return sorted(again, reverse=True)


def _later_first(
    ranked: list[Ranked], among: set[bytes], may_outdate: Callable[[Ranked, Ranked], bool], *, is_merit: bool = False
) -> list[Ranked]:
    """Of the best, one of these records goes ahead of an earlier one that it may have outdated."""
    best = sorted((one for one in ranked[:ORDERED_BY_TIME] if one.id in among), key=lambda one: one.occurred_at)
    moved: dict[bytes, Ranked] = {}
    for later in best:
        outdated = [
            moved[earlier.id].score
            for earlier in best
            if earlier.occurred_at < later.occurred_at and may_outdate(earlier, later)
        ]
        ahead = _ahead_of(max(outdated, default=0.0), later)
        moved[later.id] = ahead if is_merit else ahead._replace(for_being_later=ahead.score - later.score)
    return sorted((moved.get(one.id, one) for one in ranked), reverse=True)


def _is_on_the_subject_of(earlier: Ranked, later: Ranked) -> bool:
    """It holds the same words of the query. If those are few, it must also score nearly as well."""
    if later.period < earlier.period or later.direct.coverage < SAME_SUBJECT_COVERAGE * earlier.direct.coverage:
        return False
    return later.direct.coverage >= CLEAR_COVERAGE or later.score >= SAME_SUBJECT_SCORE * earlier.score


def _matches_as_well_as(earlier: Ranked, later: Ranked) -> bool:
    """Between "caching is on" and "caching is off", a model chooses by chance."""
    then, now = earlier.direct, later.direct
    has_the_words = now.coverage >= then.coverage and now.exact >= then.exact
    is_as_near = now.nearness is not None and now.nearness >= (then.nearness or 0) - AS_NEAR
    return later.period >= earlier.period and has_the_words and is_as_near


def _decisions_first(ranked: list[Ranked], decisions: set[bytes], of_sessions: set[bytes]) -> list[Ranked]:
    """What someone chose to keep goes ahead of all that sessions said about it, however closely they echo the query."""
    reports = [one for one in ranked if one.id in of_sessions]
    if not reports:
        return ranked
    best = max(reports, key=lambda one: one.merit)

    def is_on_the_subject(one: Ranked) -> bool:
        mine, theirs = one.direct, best.direct
        if one.period < best.period or mine.exact < theirs.exact:
            return False
        if mine.nearness is None or theirs.nearness is None:
            return mine.coverage >= SAME_SUBJECT_COVERAGE * theirs.coverage > 0
        strength = mine.nearness + mine.coverage / 2
        return strength >= min(DECISION_STRONG, theirs.nearness + theirs.coverage / 2 - DECISION_BEHIND)

    first = [one for one in ranked if one.id in decisions and is_on_the_subject(one)][:DECISIONS_FIRST]
    moved, behind = {}, reports[0].score
    for one in reversed(first):
        moved[one.id] = _ahead_of(behind, one)
        behind = moved[one.id].score
    return sorted((moved.get(one.id, one) for one in ranked), reverse=True)


def _ahead_of(score: float, one: Ranked) -> Ranked:
    lift = score + JUST_AHEAD - one.score
    return one._replace(score=one.score + lift, precedence=one.precedence + lift) if score >= one.score > 0 else one


def _share_between_equal_matches(
    gains: dict[bytes, Gains], own: Mapping[bytes, Direct], records: Mapping[bytes, Candidate]
) -> None:
    """Records that match alike gain alike, wherever they stand, so that tier and time decide between them."""
    equals = defaultdict(list)
    for key, direct in own.items():
        if direct.total:
            equals[records[key].cues, int(direct.total * 1000)].append(key)
    for keys in equals.values():
        if len(keys) > 1:
            gains |= dict.fromkeys(keys, max((gains[key] for key in keys), key=sum))


def _precedence_of_clear_matches(own: Mapping[bytes, Direct], totals: Mapping[bytes, float]) -> dict[bytes, float]:
    """The points that keep a clearly best match first.

    A turn of a chat gains points from the turns around it, so a weak match in a busy conversation could overtake a
    note that answers the query word for word. That note gets enough points to keep a quarter of its margin.
    """
    if not own:
        return {}
    top, runner_up, *_ = [*sorted({direct.total for direct in own.values()}, reverse=True), 0.0, 0.0]
    best = [key for key, direct in own.items() if direct.total == top]
    best_by_meaning_and_words = top > 0.99 and own[best[0]].coverage >= CLEAR_COVERAGE
    if top - runner_up < CLEAR_MARGIN and not best_by_meaning_and_words:
        return {}
    needed = max(total + MARGIN_KEPT * (top - own[key].total) for key, total in totals.items())
    return {key: needed - totals[key] for key in best}
