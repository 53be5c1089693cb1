"""What the recall log keeps of one recall."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self
from uuid import UUID

import msgspec

from memory_service.capture import names
from memory_service.capture.clean import remove_context_blocks, repair
from memory_service.capture.redact import redact, redact_json
from memory_service.protocol import jsontext
from memory_service.protocol.context import TOKEN_BUDGETS, Context, Depth, GetContext
from memory_service.protocol.facts import LookupFact
from memory_service.protocol.kinds import NOISE_KINDS
from memory_service.protocol.recall import Filters, MemoryPage, Recent, Search, SearchReply
from memory_service.protocol.stats import RecallRoute

# Over this, text is left out and not cut: half a query cannot be replayed, and half a secret cannot be recognised.
LONGEST_TEXT = 1_000

SEARCHES = (RecallRoute.SEARCH, RecallRoute.CONTEXT_SEARCH)


@dataclass(frozen=True, slots=True)
class Measures:
    """`None` is for what does not apply to the route. `best` is the record that the query is forgotten with."""

    route: RecallRoute
    records: int
    depth: Depth | None = None
    linked: int | None = None
    budget_use: float | None = None
    withheld: int | None = None
    noise_asked: bool | None = None
    best: UUID | None = None

    @property
    def is_empty(self) -> bool:
        return not self.records and self.route is not RecallRoute.CONTEXT_SKIP


@dataclass(frozen=True, slots=True)
class Entry:
    """`projects` is what the recall could read, and `None` for the whole workspace."""

    workspace: str
    projects: tuple[str, ...] | None
    at: datetime
    milliseconds: float
    measures: Measures
    query: str | None = None
    filters: str | None = None

    def redacted(self) -> Self:
        """Safe to store. Redaction is slow, so it waits until the entry is written."""
        filters = self.filters and jsontext.encode(redact_json(jsontext.decode(self.filters))[0]).decode()
        return replace(
            self,
            projects=self.projects and tuple(map(_safe, self.projects)),
            query=(_safe(self.query).strip() or None) if self.query else None,
            filters=filters,
        )


def measure(request: object, reply: object) -> Measures | None:
    """`None` unless the request was a recall. A lookup that missed has no reply."""
    match request, reply:
        case Search() as search, SearchReply(results=hits, withheld=withheld):
            # The record of a fact is replaced with each new value, which is no request to forget anything.
            best = hits[0].id if hits and hits[0].fact_key is None else None
            asked = _asks_for_noise(search)
            return Measures(
                RecallRoute.SEARCH, len(hits), withheld=None if asked else withheld, noise_asked=asked, best=best
            )
        case Recent() as recent, MemoryPage(results=memories):
            return Measures(RecallRoute.RECENT, len(memories), noise_asked=_asks_for_noise(recent))
        case GetContext() as asked_for, Context() as context:
            return _of_context(asked_for, context)
        case LookupFact(), _:
            return Measures(RecallRoute.FACT_LOOKUP, int(reply is not None))
    return None


def projects_of(request: Filters | LookupFact, route: RecallRoute) -> tuple[str] | None:
    """The one project that a recall read, unless it read all that its caller may."""
    covers_all = route in (*SEARCHES, RecallRoute.RECENT, RecallRoute.CONTEXT_SKIP)
    return None if covers_all and not names.trimmed(request.project) else (names.project(request.project),)


def text_of(request: Filters | LookupFact, measures: Measures) -> tuple[str | None, str | None]:
    """The query and the filters of a search, to replay it; or the key of a lookup that missed."""
    if isinstance(request, LookupFact):
        return (None if measures.records or request.as_of else request.key), None
    if measures.route not in SEARCHES or not isinstance(request, Search | GetContext):
        return None, None
    given = {name: value for name in Filters.__struct_fields__ if (value := getattr(request, name))}
    try:
        filters = msgspec.json.encode(given).decode()
    except UnicodeError:
        return None, None
    return (request.query, filters) if max(len(request.query or ""), len(filters)) <= LONGEST_TEXT else (None, None)


def _of_context(request: GetContext, context: Context) -> Measures:
    route = RecallRoute(f"context_{context.route}")
    if route is RecallRoute.CONTEXT_SKIP:
        return Measures(route, 0, request.depth)
    searched, asked = route is RecallRoute.CONTEXT_SEARCH, _asks_for_noise(request)
    budget = TOKEN_BUDGETS[request.depth]
    follows_links = searched and request.depth is Depth.DEEP
    return Measures(
        route,
        len({source.id for source in context.sources}),
        request.depth,
        linked=sum(source.via != "match" for source in context.sources) if follows_links else None,
        budget_use=context.tokens / min(request.max_tokens or budget, budget),
        withheld=context.withheld if searched and not asked else None,
        noise_asked=asked,
        best=context.sources[0].id if searched and context.sources else None,
    )


def _asks_for_noise(filters: Filters) -> bool:
    return not NOISE_KINDS.isdisjoint(filters.kinds or ()) if filters.include_noise is None else filters.include_noise


def _safe(text: str) -> str:
    return redact(remove_context_blocks(repair(text)))[0]
