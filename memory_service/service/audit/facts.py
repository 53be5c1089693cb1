"""Whether facts are doing their job: searches that they could spare, lookups that miss, and values in doubt."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import get_args

from msgspec import structs

from memory_service.capture import names
from memory_service.protocol.audit import AUDIT_FACTS, Answerable, AuditFacts, FactsAudit, MissedLookup
from memory_service.protocol.stats import RecallRoute
from memory_service.recall.words import query_words
from memory_service.service.facts import backed, suggestions_for
from memory_service.service.runtime import clock
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.recall_log import KEPT, SEARCHES
from memory_service.service.runtime.service import Service, serves
from memory_service.store import recalls
from memory_service.store import stats as store_stats
from memory_service.store.recalls import Question
from memory_service.store.stats import FactKey

_MOST_KEYS = 10_000
_MOST_NEAR_KEYS = 1_000

_SHARE_OF_KEY = 2 / 3
_SHARE_OF_QUERY = 1 / 3  # a long question that happens to hold a key's words is about something else


@serves(AUDIT_FACTS)
async def audit_facts(service: Service, caller: Caller, request: AuditFacts) -> FactsAudit:
    projects = await service.projects.readable(caller, request.project)
    window, now = await service.recall_log.window(caller, request), clock.now()
    start, stop = request.offset, request.offset + request.limit
    async with service.database.connection() as connection:
        keys = await store_stats.fact_keys(connection, projects, caller.users, _MOST_KEYS)
        searches = await recalls.questions(connection, window, SEARCHES, KEPT)
        misses = await recalls.questions(connection, window, [RecallRoute.FACT_LOOKUP], KEPT)
        counts = await store_stats.fact_counts(connection, projects, caller.users, now)
        stale, unverified, verified = [
            await backed(
                connection,
                projects,
                caller.users,
                (await store_stats.facts_in_state(connection, projects, caller.users, state, stop, now))[start:],
            )
            for state in get_args(store_stats.FactState)
        ]
    part = (request.contains or "").strip().casefold()
    answerable = [one for one in await asyncio.to_thread(_answerable, searches, keys) if part in one.key.casefold()]
    missed = [one for one in _missed(misses, keys) if part in one.key.casefold()]
    return FactsAudit(
        answerable=answerable[start:stop],
        answerable_total=len(answerable),
        missed=await asyncio.to_thread(_with_suggestions, missed[start:stop], keys),
        missed_total=len(missed),
        stale=stale,
        unverified=unverified,
        verified=verified,
        counts=counts,
        warnings=service.recall_log.warnings,
    )


def _answerable(searches: Sequence[Question], keys: Sequence[FactKey]) -> list[Answerable]:
    index = KeyIndex(keys)
    found: dict[tuple[str, FactKey], Answerable] = {}
    for search in searches:
        if named := index.named_by(search.query, search.projects):
            first = Answerable(query=search.query, **named._asdict(), times=0, last_at=search.last_at)
            found.setdefault((search.query, named), first).times += search.times
    return sorted(found.values(), key=lambda one: -one.times)


def _missed(misses: Sequence[Question], keys: Sequence[FactKey]) -> list[MissedLookup]:
    current = set(keys)
    found: dict[FactKey, MissedLookup] = {}
    for miss in misses:
        if miss.projects and (asked := FactKey(miss.projects[0], names.trimmed(miss.query) or "")) not in current:
            first = MissedLookup(**asked._asdict(), times=0, last_at=miss.last_at, suggestions=[])
            found.setdefault(asked, first).times += miss.times
    return sorted(found.values(), key=lambda one: -one.times)


def _with_suggestions(missed: Sequence[MissedLookup], keys: Sequence[FactKey]) -> list[MissedLookup]:
    known: defaultdict[str, list[str]] = defaultdict(list)
    for project, key in keys:
        known[project].append(key)
    return [
        structs.replace(one, suggestions=suggestions_for(one.key, known[one.project][:_MOST_NEAR_KEYS]))
        for one in missed
    ]


class KeyIndex:
    """The keys of facts, by the terms of their words."""

    def __init__(self, keys: Iterable[FactKey]) -> None:
        self._lengths: dict[FactKey, int] = {}
        self._holders: defaultdict[int, set[FactKey]] = defaultdict(set)
        for key in keys:
            words = _words(key.key)
            self._lengths[key] = len(words)
            for terms in words:
                for term in terms:
                    self._holders[term].add(key)

    def named_by(self, query: str, projects: Collection[str] | None) -> FactKey | None:
        """The key that shares the most words with the query: "which port does the api use?" names `api.port`."""
        words = _words(query)
        shared = Counter(key for terms in words for key in {k for term in terms for k in self._holders.get(term, ())})
        named = [
            (-count, self._lengths[key], key)
            for key, count in shared.items()
            if count >= _SHARE_OF_KEY * self._lengths[key]
            and count >= (_SHARE_OF_QUERY if count > 1 else 1 / 2) * len(words)
            and (projects is None or key.project in projects)
        ]
        return min(named)[-1] if named else None


def _words(text: str) -> list[tuple[int, ...]]:
    """The terms of each plain word: `db.pool_size` has three."""
    return [word.terms for word in query_words(text) if word.text.isalnum()]
