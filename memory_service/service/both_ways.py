"""What quiet recall changes: one search answered both ways, and the latest real queries replayed like that.

These searches do not pass through the catalog, so the recall log never sees them.
"""

from collections.abc import Iterable
from uuid import UUID

from msgspec import structs

from memory_service.audit.entries import SEARCHES
from memory_service.protocol import jsontext
from memory_service.protocol.audit import AUDIT_COMPARE, AUDIT_REPLAY, BothWays, Excerpt, Replay, Replayed, ReplayReport
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import Memory
from memory_service.protocol.reading import read
from memory_service.protocol.recall import Hit, Search
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.search import search
from memory_service.store import recalls
from memory_service.store.recalls import Question

EXCERPT_CHARS = 200


@serves(AUDIT_COMPARE)
async def compare(service: Service, caller: Caller, request: Search) -> BothWays:
    ordinary = await search(service, caller, structs.replace(request, include_noise=False))
    everything = await search(service, caller, structs.replace(request, include_noise=True))
    stayed = {hit.id for hit in everything.results}
    return BothWays(
        ordinary=ordinary.results,
        everything=everything.results,
        pushed_out=[hit.id for hit in ordinary.results if hit.id not in stayed],
        noise=[hit.id for hit in everything.results if hit.noise],
        withheld=ordinary.withheld,
        warnings=list(dict.fromkeys(ordinary.warnings + everything.warnings)),
    )


@serves(AUDIT_REPLAY)
async def replay(service: Service, caller: Caller, request: Replay) -> ReplayReport:
    window = await service.recall_log.window(caller, request)
    async with service.database.connection() as connection:
        questions = await recalls.questions(connection, window, SEARCHES, request.limit)
    results, warnings = [], list(service.recall_log.warnings)
    for question in questions:
        if asked := _as_search(question):
            both = await compare(service, caller, asked)
            results.append(_replayed(question, asked, both))
            warnings += both.warnings
    ordinary, everything = sum(one.ordinary for one in results), sum(one.everything for one in results)
    return ReplayReport(
        queries=len(results),
        crowded=sum(bool(one.pushed_out) for one in results),
        only_noise=sum(bool(one.noise) and not one.ordinary for one in results),
        noise_share=round(sum(len(one.noise) for one in results) / everything, 4) if everything else None,
        pushed_out_share=round(sum(len(one.pushed_out) for one in results) / ordinary, 4) if ordinary else None,
        results=results,
        warnings=list(dict.fromkeys(warnings)),
    )


def excerpt(memory: Memory) -> Excerpt:
    text = memory.content if len(memory.content) <= EXCERPT_CHARS else f"{memory.content[: EXCERPT_CHARS - 1]}…"
    return Excerpt(id=memory.id, kind=memory.kind, noise=memory.noise, text=text)


def _as_search(question: Question) -> Search | None:
    """`None` if redaction has left its filters unreadable."""
    only = {"project": question.projects[0]} if question.projects and len(question.projects) == 1 else {}
    try:
        return read(Search, jsontext.decode(question.filters or "{}") | only | {"query": question.query})
    except ServiceError:
        return None


def _replayed(question: Question, asked: Search, both: BothWays) -> Replayed:
    def excerpts(hits: Iterable[Hit], ids: list[UUID]) -> list[Excerpt]:
        return [excerpt(hit) for hit in hits if hit.id in ids]

    return Replayed(
        query=question.query,
        project=asked.project,
        times=question.times,
        last_at=question.last_at,
        ordinary=len(both.ordinary),
        everything=len(both.everything),
        pushed_out=excerpts(both.ordinary, both.pushed_out),
        noise=excerpts(both.everything, both.noise),
    )
