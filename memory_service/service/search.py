"""Search by meaning and by words."""

from uuid import UUID

from msgspec import UNSET, structs

from memory_service.protocol.recall import RERANKER_ENGLISH_ONLY, SEARCH, Hit, Search, SearchReply
from memory_service.recall import ranking
from memory_service.recall.words import language_of
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.matches import Match, passages_of, read_matches
from memory_service.service.projects import View
from memory_service.service.recent import listed
from memory_service.service.reranking import Skipped
from memory_service.service.retrieval import Found, retrieve
from memory_service.settings import DEFAULT_RERANKER
from memory_service.store import reads

RERANKED = 20

_RERANKED_CHARS = 1_000
_PREVIOUS_CHARS = 400
_READ_TOGETHER = 32  # whole records are read to find their passages, and each may be a megabyte


@serves(SEARCH)
async def search(service: Service, caller: Caller, request: Search) -> SearchReply:
    view = await service.projects.view(caller, request)
    found = await retrieve(service, view.selection, request.query, request.limit)
    if request.rerank and found.ranked:
        try:
            await _rerank(service, view, found)
        except Skipped as skipped:
            found.warnings.append(skipped.notice)
        found.stopwatch.lap("rerank")
    hits: list[Hit] = []
    best = found.ranked[: request.limit]
    for start in range(0, len(best), _READ_TOGETHER):
        matches = await read_matches(service, view, found, best[start : start + _READ_TOGETHER])
        passages = await passages_of(matches)
        hits += [
            _hit(match, passage, explain=request.explain) for match, passage in zip(matches, passages, strict=True)
        ]
    found.stopwatch.lap("reading")
    timings = found.stopwatch.milliseconds if request.explain else UNSET
    return SearchReply(results=hits, withheld=found.withheld, warnings=found.warnings, timings_ms=timings)


def _hit(match: Match, passage: str, *, explain: bool) -> Hit:
    return Hit(
        **structs.asdict(listed(match.memory)),
        score=match.ranked.score,
        passage=passage,
        explain=match.parts if explain else UNSET,
    )


async def _rerank(service: Service, view: View, found: Found) -> None:
    """Each of the best is judged alone and, in a session, after the record before it, which it may be answering."""
    if service.settings.reranker == DEFAULT_RERANKER and language_of(found.query) != "english":
        raise Skipped(RERANKER_ENGLISH_ONLY)
    matches = await read_matches(service, view, found, found.ranked[:RERANKED])
    alone = [passage[:_RERANKED_CHARS] for passage in await passages_of(matches)]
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
