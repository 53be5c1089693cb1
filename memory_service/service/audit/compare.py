"""What quiet recall changes: one search with and without the noise, and the same for the latest real queries.

These searches do not pass through the catalog, so the recall log never sees them.
"""

from collections.abc import Iterable
from dataclasses import replace
from uuid import UUID

from msgspec import structs, to_builtins

from memory_service.capture import tags
from memory_service.capture.clean import Cleaner
from memory_service.protocol import jsontext
from memory_service.protocol.audit import (
    AUDIT_COMPARE,
    AUDIT_REPLAY,
    NoiseComparison,
    Replay,
    Replayed,
    ReplayReport,
)
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.memories import Excerpt
from memory_service.protocol.reading import read
from memory_service.protocol.recall import Hit, Search
from memory_service.service.browse.records import excerpt
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.recall_log import KEPT, SEARCHES, asker
from memory_service.service.runtime.service import Service, serves
from memory_service.service.search.search import search
from memory_service.store import recalls
from memory_service.store.recalls import Question


@serves(AUDIT_COMPARE)
async def compare(service: Service, caller: Caller, request: Search) -> NoiseComparison:
    ordinary = await search(service, caller, structs.replace(request, include_noise=False))
    everything = await search(service, caller, structs.replace(request, include_noise=True))
    return NoiseComparison(
        ordinary=ordinary.results,
        everything=everything.results,
        pushed_out=_pushed_out(ordinary.results, everything.results),
        noise=[hit.id for hit in everything.results if hit.noise],
        withheld=ordinary.withheld,
        warnings=list(dict.fromkeys(ordinary.warnings + everything.warnings)),
    )


@serves(AUDIT_REPLAY)
async def replay(service: Service, caller: Caller, request: Replay) -> ReplayReport:
    window = await service.recall_log.window(caller, request)
    async with service.database.connection() as connection:
        questions = await recalls.questions(connection, window, SEARCHES, KEPT)
    results, warnings = [], list(service.recall_log.warnings)
    for question in questions[request.offset :][: request.limit]:
        if asked := _as_search(question, caller):
            both = await compare(service, replace(caller, all_users=False).asking(asked), asked)
            results.append(_replayed(question, asked, both))
            warnings += both.warnings
    ordinary, everything = sum(one.ordinary for one in results), sum(one.everything for one in results)
    return ReplayReport(
        queries=len(results),
        total=len(questions),
        crowded=sum(bool(one.pushed_out) for one in results),
        only_noise=sum(bool(one.noise) and not one.ordinary for one in results),
        noise_share=round(sum(len(one.noise) for one in results) / everything, 4) if everything else None,
        pushed_out_share=round(sum(len(one.pushed_out) for one in results) / ordinary, 4) if ordinary else None,
        results=results,
        warnings=list(dict.fromkeys(warnings)),
    )


def _pushed_out(ordinary: list[Hit], everything: list[Hit]) -> list[UUID]:
    """Ordinary records also change places among themselves, so noise is charged only with the places that they lost."""
    stayed = {hit.id for hit in everything}
    gone = [hit.id for hit in ordinary if hit.id not in stayed]
    noise = sum(hit.noise for hit in everything)
    lost = min(noise, len(ordinary) - (len(everything) - noise))
    return gone[-lost:] if lost > 0 else []


def _as_search(question: Question, caller: Caller) -> Search | None:
    """As this caller must ask it to get the same. `None` if redaction has left its filters unreadable."""
    fields = jsontext.decode(question.filters or "{}") | {"query": question.query, "project": None, "projects": None}
    if projects := question.projects:
        fields |= {"project": projects[0]} if len(projects) == 1 else {"projects": projects}
    if caller.named_user or caller.role is not Role.ADMIN:
        fields |= {"all_users": False}
    if question.user_id != asker(caller) or caller.named_user:
        fields |= {"user_id": None if fields.get("all_users") else question.user_id}
    try:
        fields["tags"] = tags.read(fields.get("tags"), Cleaner()) or None
        return read(Search, fields | {"include_noise": None})
    except ServiceError:
        return None


def _replayed(question: Question, asked: Search, both: NoiseComparison) -> Replayed:
    def excerpts(hits: Iterable[Hit], ids: list[UUID]) -> list[Excerpt]:
        return [excerpt(hit) for hit in hits if hit.id in ids]

    return Replayed(
        query=question.query,
        project=asked.project,
        filters={name: value for name, value in to_builtins(asked).items() if name not in ("query", "project")},
        times=question.times,
        last_at=question.last_at,
        ordinary=len(both.ordinary),
        everything=len(both.everything),
        pushed_out=excerpts(both.ordinary, both.pushed_out),
        noise=excerpts(both.everything, both.noise),
    )
