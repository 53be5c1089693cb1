"""Counts and indicators, for people and for Prometheus. They come from the database, so all processes agree."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from memory_service.audit import indicators
from memory_service.audit.tallies import Series, Tally
from memory_service.protocol.audit import FactCounts, Period
from memory_service.protocol.base import Role
from memory_service.protocol.health import Health, Nothing
from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.stats import STATS, RecordCounts, Stats
from memory_service.recall.selection import Shelf
from memory_service.service import clock
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.health import health
from memory_service.store import census, recalls
from memory_service.store.census import Group

_MOST_RULES = 50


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
        groups = await census.groups(connection, projects)
        facts = await census.fact_counts(connection, projects, clock.now())
        corrections = await census.corrections(connection, projects, _MOST_RULES)
        samples = await recalls.samples(connection, window)
    summary = await asyncio.to_thread(indicators.summarise, samples) if service.recall_log.enabled else None
    return Stats(records=_record_counts(groups), facts=facts, corrections=corrections, recalls=summary)


async def metrics(service: Service, caller: Caller) -> Metrics:
    caller.require(Role.READER)
    projects = await service.projects.readable(caller, None)
    await service.recall_log.flush()
    async with service.database.connection() as connection:
        groups = await census.groups(connection, projects)
        facts = await census.fact_counts(connection, projects, clock.now())
        scopes = None if caller.projects is None else list(projects)
        tallies = await recalls.counts(connection, caller.workspace, scopes) if service.recall_log.enabled else {}
    return Metrics(groups, facts, tallies, await health(service, caller, Nothing()))


def _record_counts(groups: Sequence[Group]) -> RecordCounts:
    by_project: Counter[str] = Counter()
    for group in groups:
        by_project[group.project] += group.records
    return RecordCounts(
        total=by_project.total(),
        noise=sum(group.records for group in groups if group.shelf & Shelf.NOISE),
        superseded=sum(group.records for group in groups if group.shelf & Shelf.SUPERSEDED),
        by_kind={kind: sum(group.records for group in groups if group.kind is kind) for kind in Kind},
        by_tier={tier: sum(group.records for group in groups if group.tier is tier) for tier in Tier},
        by_basis={basis: sum(group.records for group in groups if group.basis is basis) for basis in Basis},
        by_project=dict(sorted(by_project.items())),
    )
