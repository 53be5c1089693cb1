"""Context for a prompt. The query is routed first: a fact's key or small talk needs no search."""

from dataclasses import replace
from functools import partial

from memory_service.capture import names
from memory_service.protocol import limits
from memory_service.protocol.context import CONTEXT, TOKEN_BUDGETS, Context, GetContext, Route, Source
from memory_service.recall.packing import Caps, count_tokens, pack
from memory_service.recall.small_talk import is_small_talk
from memory_service.service import clock, threads
from memory_service.service.briefing import briefing
from memory_service.service.caller import Caller
from memory_service.service.core import Service, serves
from memory_service.service.gathering import REACH, Gathered, from_the_start, gather
from memory_service.store import facts, reads


@serves(CONTEXT)
async def context(service: Service, caller: Caller, request: GetContext) -> Context:
    query = names.trimmed(request.query)
    if query is None:
        return await packed(request, "briefing", await briefing(service, caller, request))
    if of_a_fact := await _fact_and_evidence(service, caller, request, query):
        return await packed(request, "fact", of_a_fact)
    if is_small_talk(query):
        return await packed(request, "skip", Gathered())
    return await packed(request, "search", await gather(service, caller, request))


async def packed(request: GetContext, route: Route, gathered: Gathered) -> Context:
    budget = TOKEN_BUDGETS[request.depth]
    caps = Caps(min(request.max_tokens or budget, budget), request.max_chars, request.max_items)
    chars = sum(min(entry.width, len(entry.memory.content)) for entry in gathered.entries)
    text, entries = await threads.by_size(chars // 4, partial(pack, gathered.entries, caps))
    return Context(
        text=text,
        tokens=count_tokens(text),
        route=route,
        sources=[Source(entry.memory.id, entry.via) for entry in entries],
        omitted=gathered.left_out + len(gathered.entries) - len(entries),
        withheld=gathered.withheld,
        warnings=gathered.warnings,
    )


async def _fact_and_evidence(service: Service, caller: Caller, request: GetContext, key: str) -> Gathered | None:
    # A key that is limited to other projects may still search without naming one.
    may_read = names.trimmed(request.project) or caller.projects is None or names.DEFAULT_PROJECT in caller.projects
    scope = await service.projects.find(caller, request.project) if may_read else None
    if scope is None or len(key) > limits.FACT_KEY_CHARS:
        return None
    width = max(REACH[request.depth].width, 2_000)
    async with service.database.connection() as connection:
        version = await facts.current(connection, scope, key, clock.now())
        if version is None or version.memory is None:
            return None
        records = await reads.by_id(connection, scope, [version.memory, *version.fact.evidence], width + 1)
    return Gathered(
        [
            replace(from_the_start(record.memory, "match", width), fact=version.fact)
            if memory_id == version.memory
            else from_the_start(record.memory, "evidence", width)
            for memory_id, record in records.items()
        ]
    )
