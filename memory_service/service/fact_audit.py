"""Whether facts are doing their job: searches that they could spare, lookups that miss, and values in doubt."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import get_args

from msgspec import structs

from memory_service.audit.answerable import FactKey, KeyIndex
from memory_service.audit.entries import SEARCHES
from memory_service.capture import names
from memory_service.protocol.audit import AUDIT_FACTS, Answerable, AuditFacts, BackedFact, FactsAudit, MissedLookup
from memory_service.protocol.facts import Fact
from memory_service.protocol.stats import RecallRoute
from memory_service.recall.selection import Selection
from memory_service.service import clock
from memory_service.service.both_ways import EXCERPT_CHARS, excerpt
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.fact_reads import suggestions_for
from memory_service.store import census, reads, recalls
from memory_service.store.recalls import Question
from memory_service.store.types import Connection

_MOST_KEYS = 10_000
_MOST_QUESTIONS = 2_000
_MOST_BACKING = 10
_MOST_NEAR_KEYS = 1_000


@serves(AUDIT_FACTS)
async def audit_facts(service: Service, caller: Caller, request: AuditFacts) -> FactsAudit:
    projects = await service.projects.readable(caller, request.project)
    window, now = await service.recall_log.window(caller, request), clock.now()
    async with service.database.connection() as connection:
        keys = await census.fact_keys(connection, projects, _MOST_KEYS)
        searches = await recalls.questions(connection, window, SEARCHES, _MOST_QUESTIONS)
        misses = await recalls.questions(connection, window, [RecallRoute.FACT_LOOKUP], _MOST_QUESTIONS)
        counts = await census.fact_counts(connection, projects, now)
        stale, unverified, verified = [
            await _backed(
                connection, projects, await census.facts_in_state(connection, projects, state, request.limit, now)
            )
            for state in get_args(census.FactState)
        ]
    return FactsAudit(
        answerable=await asyncio.to_thread(_answerable, searches, keys, request.limit),
        missed=await asyncio.to_thread(_missed, misses, keys, request.limit),
        stale=stale,
        unverified=unverified,
        verified=verified,
        counts=counts,
        warnings=service.recall_log.warnings,
    )


async def _backed(connection: Connection, projects: dict[int, str], facts: list[Fact]) -> list[BackedFact]:
    ids = [one for fact in facts for one in fact.evidence[:_MOST_BACKING]]
    records = await reads.records(connection, Selection.everything(list(projects)), projects, ids, EXCERPT_CHARS + 1)
    return [
        BackedFact(
            **structs.asdict(fact),
            backing=[excerpt(records[one].memory) for one in fact.evidence[:_MOST_BACKING] if one in records],
        )
        for fact in facts
    ]


def _answerable(searches: Sequence[Question], keys: Sequence[FactKey], most: int) -> list[Answerable]:
    index = KeyIndex(keys)
    found: dict[tuple[str, FactKey], Answerable] = {}
    for search in searches:
        if named := index.named_by(search.query, search.projects):
            first = Answerable(query=search.query, **named._asdict(), times=0, last_at=search.last_at)
            found.setdefault((search.query, named), first).times += search.times
    return sorted(found.values(), key=lambda one: -one.times)[:most]


def _missed(misses: Sequence[Question], keys: Sequence[FactKey], most: int) -> list[MissedLookup]:
    known: defaultdict[str, list[str]] = defaultdict(list)
    for project, key in keys:
        known[project].append(key)
    current = set(keys)
    asked = [(FactKey(miss.projects[0], names.trimmed(miss.query) or ""), miss) for miss in misses if miss.projects]
    still_missing = sorted((one for one in asked if one[0] not in current), key=lambda one: -one[1].times)
    return [
        MissedLookup(
            key=key,
            project=project,
            times=miss.times,
            last_at=miss.last_at,
            suggestions=suggestions_for(key, known[project][:_MOST_NEAR_KEYS]),
        )
        for (project, key), miss in still_missing[:most]
    ]
