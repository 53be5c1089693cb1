"""What the recall log adds up to. A figure with too few samples is absent."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from statistics import fmean
from typing import NamedTuple

from msgspec import structs

from memory_service.protocol.context import Depth
from memory_service.protocol.stats import Day, Indicators, RecallRoute, Recalls, RouteIndicators

FEWEST_SAMPLES = 5
FEWEST_FOR_P95 = 20

# Small talk looks nothing up, and a hook adds nothing to most prompts.
_RIGHTLY_EMPTY = (RecallRoute.CONTEXT_SKIP, RecallRoute.HOOK_PROMPT)


class Sample(NamedTuple):
    """One logged recall. `None` is for what does not apply to its route."""

    at: datetime
    route: str
    depth: str | None
    milliseconds: float
    records: int
    linked: int | None
    budget_use: float | None
    withheld: int | None
    noise_asked: bool | None


def summarise(samples: Sequence[Sample]) -> Recalls:
    groups: defaultdict[tuple[str, str | None], list[Sample]] = defaultdict(list)
    for sample in samples:
        groups[sample.route, sample.depth].append(sample)
    routes = [
        RouteIndicators(
            **structs.asdict(_indicators(group, [] if route is RecallRoute.CONTEXT_SKIP else group)),
            route=route,
            depth=depth,
            share=round(len(group) / len(samples), 4) if len(samples) >= FEWEST_SAMPLES else None,
        )
        for route in RecallRoute
        for depth in (None, *Depth)
        if (group := groups.get((route, depth)))
    ]
    looking = [sample for sample in samples if sample.route not in _RIGHTLY_EMPTY]
    recalls = Counter(sample.at.date() for sample in samples)
    empty = Counter(sample.at.date() for sample in looking if not sample.records)
    return Recalls(
        **structs.asdict(_indicators(samples, looking)),
        since=min((sample.at for sample in samples), default=None),
        routes=routes,
        days=[Day(day, recalls[day], empty[day]) for day in sorted(recalls)],
    )


def _indicators(samples: Sequence[Sample], looking: Sequence[Sample]) -> Indicators:
    """`looking` is those of the samples that were meant to find something."""
    times = sorted(sample.milliseconds for sample in samples)
    records = [sample.records for sample in looking]
    return Indicators(
        samples=len(samples),
        p50_ms=_percentile(times, 50, FEWEST_SAMPLES),
        p95_ms=_percentile(times, 95, FEWEST_FOR_P95),
        empty_rate=_mean(not count for count in records),
        distinct_records=_mean(records),
        budget_use=_mean(sample.budget_use for sample in samples),
        link_gain=_mean(sample.linked for sample in samples),
        withheld_rate=_mean(sample.withheld > 0 for sample in samples if sample.withheld is not None),
        noise_asked_rate=_mean(sample.noise_asked for sample in samples),
    )


def _percentile(ordered: Sequence[float], percent: int, fewest: int) -> float | None:
    """By nearest rank, so it is a time that some recall really took."""
    return round(ordered[math.ceil(len(ordered) * percent / 100) - 1], 3) if len(ordered) >= fewest else None


def _mean(values: Iterable[float | None]) -> float | None:
    measured = [value for value in values if value is not None]
    return round(fmean(measured), 4) if len(measured) >= FEWEST_SAMPLES else None
