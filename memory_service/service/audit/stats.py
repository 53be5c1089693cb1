"""Health, counts and indicators, for people and for Prometheus. They come from the database, so all processes agree."""

import asyncio
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from statistics import fmean

from msgspec import structs

from memory_service import __version__
from memory_service.protocol.audit import FactCounts, Period
from memory_service.protocol.base import Role
from memory_service.protocol.context import Depth
from memory_service.protocol.health import HEALTH, Health, Nothing
from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.stats import (
    STATS,
    Day,
    Hour,
    Indicators,
    RecallRoute,
    Recalls,
    RecordCounts,
    RouteIndicators,
    Stats,
)
from memory_service.service.runtime import clock
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.store import passages, recalls
from memory_service.store import stats as store_stats
from memory_service.store.recalls import Sample, Series, Tally
from memory_service.store.selection import Visibility
from memory_service.store.stats import Group

_MOST_RULES = 50
_MOST_HOURS = 48

FEWEST_SAMPLES = 5
FEWEST_FOR_P95 = 20

# Small talk looks nothing up, and a hook adds nothing to most prompts.
_RIGHTLY_EMPTY = (RecallRoute.CONTEXT_SKIP, RecallRoute.HOOK_PROMPT)


@serves(HEALTH)
async def health(service: Service, caller: Caller, request: Nothing) -> Health:
    loaded = service.inference.loaded
    readable = list(await service.projects.readable(caller, None))
    async with service.database.connection() as connection:
        model = loaded.model.id if loaded else await passages.active_model(connection)
        pending, hidden = await passages.count_waiting(connection, model, readable) if readable else (0, 0)
    state = await service.inference.checked_state()
    return Health(
        status="ok" if state == "ready" else "degraded",
        pending_embeddings=pending,
        pending_hidden=hidden,
        model=service.settings.model,
        model_state=state,
        engine=service.settings.engine,
        version=__version__,
    )


@dataclass(frozen=True)
class Metrics:
    groups: list[Group]
    facts: FactCounts
    tallies: dict[Series, Tally]
    health: Health


@serves(STATS)
async def stats(service: Service, caller: Caller, request: Period) -> Stats:
    projects = await service.projects.readable(caller, request.project)
    window = await service.recall_log.window(caller, request)
    async with service.database.connection() as connection:
        groups = await store_stats.groups(connection, projects, caller.users)
        facts = await store_stats.fact_counts(connection, projects, caller.users, clock.now())
        corrections = await store_stats.corrections(connection, projects, caller.users, _MOST_RULES)
        samples = await recalls.samples(connection, window)
        size = await store_stats.database_bytes(connection) if caller.runs_the_service else None
    summary = await asyncio.to_thread(summarise, samples, caller.zone) if service.recall_log.enabled else None
    return Stats(
        records=_record_counts(groups), facts=facts, corrections=corrections, recalls=summary, database_bytes=size
    )


async def metrics(service: Service, caller: Caller) -> Metrics:
    caller.require(Role.READER)
    caller = replace(caller, all_users=caller.role is Role.ADMIN)
    projects = await service.projects.readable(caller, None)
    await service.recall_log.flush()
    async with service.database.connection() as connection:
        groups = await store_stats.groups(connection, projects, caller.users)
        facts = await store_stats.fact_counts(connection, projects, caller.users, clock.now())
        scopes = None if caller.projects is None else list(projects)
        tallies = await recalls.counts(connection, caller.workspace, scopes) if service.recall_log.enabled else {}
    return Metrics(groups, facts, tallies, await health(service, caller, Nothing()))


def _record_counts(groups: Sequence[Group]) -> RecordCounts:
    by_project: Counter[str] = Counter()
    for group in groups:
        by_project[group.project] += group.records
    return RecordCounts(
        total=by_project.total(),
        noise=sum(group.records for group in groups if group.visibility & Visibility.NOISE),
        superseded=sum(group.records for group in groups if group.visibility & Visibility.SUPERSEDED),
        by_kind={kind: sum(group.records for group in groups if group.kind is kind) for kind in Kind},
        by_tier={tier: sum(group.records for group in groups if group.tier is tier) for tier in Tier},
        by_basis={basis: sum(group.records for group in groups if group.basis is basis) for basis in Basis},
        by_project=dict(sorted(by_project.items())),
    )


def summarise(samples: Sequence[Sample], zone: tzinfo = UTC) -> Recalls:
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
    empty = [sample for sample in looking if not sample.records]
    days, empty_days = (Counter(one.at.astimezone(zone).date() for one in some) for some in (samples, empty))
    hours, empty_hours = (Counter(_hour_of(one.at, zone) for one in some) for some in (samples, empty))
    return Recalls(
        **structs.asdict(_indicators(samples, looking)),
        since=min((sample.at for sample in samples), default=None),
        routes=routes,
        looking=len(looking),
        empty=len(empty),
        days=[Day(day, days[day], empty_days[day]) for day in sorted(days)],
        hours=[Hour(start, hours[start], empty_hours[start]) for start in sorted(hours)[-_MOST_HOURS:]],
    )


def _hour_of(moment: datetime, zone: tzinfo) -> datetime:
    return moment.astimezone(zone).replace(minute=0, second=0, microsecond=0).astimezone(UTC)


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
