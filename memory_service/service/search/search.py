"""A search: find candidates by their words and by their meaning, rank them, and read the best."""

from uuid import UUID

from msgspec import UNSET, structs

from memory_service.protocol.recall import RERANKER_ENGLISH_ONLY, SEARCH, Hit, Search, SearchReply
from memory_service.recall import ranking
from memory_service.recall.words import language_of
from memory_service.service.browse.records import listed
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.models import Skipped
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.service import Service, serves
from memory_service.service.runtime.session_ids import with_whole_id
from memory_service.service.search.listing import more_sessions
from memory_service.service.search.retrieval import Found, Match, read_matches, retrieve
from memory_service.settings import DEFAULT_RERANKER
from memory_service.store import reads

RERANKED = 20

_PREVIOUS_CHARS = 400
_READ_TOGETHER = 32  # whole records are read to find their passages, and each may be a megabyte


@serves(SEARCH)
async def search(service: Service, caller: Caller, request: Search) -> SearchReply:
    request = await with_whole_id(service, caller, request)
    view = await service.projects.view(caller, request)
    found = await retrieve(service, caller, view.selection, request.query, request.limit)
    if found.sessions > request.limit:
        found.warnings.append(more_sessions(found.sessions - request.limit))
    if request.rerank and found.ranked and not found.lists_a_period:
        try:
            await _rerank(service, view, found)
        except Skipped as skipped:
            found.warnings.append(skipped.notice)
        found.stopwatch.lap("rerank")
    hits: list[Hit] = []
    best = found.ranked[: request.limit]
    for start in range(0, len(best), _READ_TOGETHER):
        matches = await read_matches(service, view, found, best[start : start + _READ_TOGETHER])
        hits += [_hit(match, explain=request.explain) for match in matches]
    found.stopwatch.lap("reading")
    timings = found.stopwatch.milliseconds if request.explain else UNSET
    return SearchReply(results=hits, withheld=found.withheld, warnings=found.warnings, timings_ms=timings)


def _hit(match: Match, *, explain: bool) -> Hit:
    return Hit(
        **structs.asdict(listed(match.memory)),
        score=match.ranked.score,
        passage=match.passage,
        copies=match.ranked.copies,
        explain=match.ranked.explained() if explain else UNSET,
    )


async def _rerank(service: Service, view: View, found: Found) -> None:
    """Each of the best is judged alone and, in a session, after the record before it, which it may be answering."""
    if service.settings.reranker == DEFAULT_RERANKER and language_of(found.query) != "english":
        raise Skipped(RERANKER_ENGLISH_ONLY)
    matches = await read_matches(service, view, found, found.ranked[:RERANKED])
    alone = [match.passage for match in matches]
    previous_ids = [UUID(bytes=key) if (key := match.ranked.previous) else None for match in matches]
    async with service.database.connection() as connection:
        wanted = [key for key in previous_ids if key]
        previous = await reads.records(connection, view.selection, view.projects, wanted, _PREVIOUS_CHARS)
    in_context = [
        f"{previous[key].memory.content}\n{text}" if key and key in previous else text
        for key, text in zip(previous_ids, alone, strict=True)
    ]
    texts = list(dict.fromkeys([*alone, *in_context]))
    logits = dict(zip(texts, await service.reranking.score(found.query, texts), strict=True))
    means = [(logits[one] + logits[other]) / 2 for one, other in zip(alone, in_context, strict=True)]
    mean_chars = sum(map(len, alone)) / max(len(alone), 1)
    found.ranked[:RERANKED] = ranking.reranked([match.ranked for match in matches], means, mean_chars)
