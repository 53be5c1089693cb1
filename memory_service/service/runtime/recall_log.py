"""The recall log. A recall only leaves a note in memory; the notes are redacted and written later, in batches."""

import asyncio
import logging
import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from memory_service.capture import names
from memory_service.capture.clean import remove_context_blocks, repair
from memory_service.capture.redact import redact, redact_json
from memory_service.protocol import jsontext
from memory_service.protocol.audit import Period
from memory_service.protocol.base import Notice, Request
from memory_service.protocol.context import TOKEN_BUDGETS, Context, Depth, GetContext
from memory_service.protocol.facts import LookupFact
from memory_service.protocol.kinds import NOISE_KINDS
from memory_service.protocol.memories import Memory, MemoryId
from memory_service.protocol.recall import Filters, MemoryPage, Recent, Search, SearchReply
from memory_service.protocol.stats import RecallRoute
from memory_service.service.runtime import clock
from memory_service.service.runtime.callers import Caller
from memory_service.store import recalls, reviews, scopes
from memory_service.store.database import Database
from memory_service.store.recalls import LONGEST_TEXT, NO_SCOPE, Entry, Measures, Named, Series, Tally, Window
from memory_service.store.sql import Connection

log = logging.getLogger(__name__)

KEPT = 20_000
"""The most recalls that the log keeps of one workspace."""

_MOST_WAITING = 10_000
_PAUSE_SECONDS = 1.0
_CLOSING_SECONDS = 3.0
_ATTEMPTS = 2  # the first may run into the deletion of a record that it names

_SWITCHED_OFF = Notice("recall_log_off", "The recall log is switched off (MEMORY_RECALL_LOG), so no query is known.")

SEARCHES = (RecallRoute.SEARCH, RecallRoute.CONTEXT_SEARCH)

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, math.inf)


class RecallLog:
    def __init__(self, database: Database, *, enabled: bool) -> None:
        self.enabled = enabled
        self.warnings = [] if enabled else [_SWITCHED_OFF]
        self._database = database
        self._entries: deque[Entry] = deque(maxlen=_MOST_WAITING)
        self._opens: deque[Named] = deque(maxlen=_MOST_WAITING)
        self._writing = asyncio.Lock()

    def observe(self, caller: Caller, request: Request, reply: object, seconds: float) -> None:
        """Takes note of a recall, or of a noise record being opened. It does no I/O and raises nothing."""
        if not self.enabled:
            return
        try:
            if type(request) is MemoryId and isinstance(reply, Memory) and reply.noise:
                self._opens.append((caller.workspace, reply.id))
            elif isinstance(request, Filters | LookupFact) and not caller.investigating:
                self._note(caller, request, reply, seconds)
        except Exception as error:
            log.warning("A recall was not logged (%s)", type(error).__name__)

    def observe_prompt(self, caller: Caller, project: str, records: int, seconds: float) -> None:
        """What a hook added to a prompt. The prompt is stored already, so the log keeps no copy of it."""
        if self.enabled:
            measures = Measures(RecallRoute.HOOK_PROMPT, records)
            self._entries.append(
                Entry(caller.workspace, asker(caller), (project,), clock.now(), seconds * 1000, measures)
            )

    async def window(self, caller: Caller, period: Period) -> Window:
        """The part of the log that a caller asks for and may see, with this process's notes written first."""
        allowed = None if caller.projects is None else sorted(caller.projects)
        projects = [caller.project(period.project)] if names.trimmed(period.project) else allowed
        await self.flush()
        return Window(
            caller.workspace,
            projects if self.enabled else [],
            period.since,
            period.until,
            None if caller.all_users else asker(caller),
        )

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_PAUSE_SECONDS)
            await asyncio.shield(self.flush())

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.flush(), _CLOSING_SECONDS)

    async def flush(self) -> None:
        """What cannot be written is dropped: the log is a sample, and must not pile up."""
        async with self._writing:
            noted, opens = list(self._entries), Counter(self._opens)
            self._entries.clear()
            self._opens.clear()
            for attempt in range(1, _ATTEMPTS + 1) if noted or opens else ():
                try:
                    await self._write(noted, opens)
                    break
                except Exception as error:
                    if attempt == _ATTEMPTS:
                        log.warning("%d recalls were not logged (%s)", len(noted), type(error).__name__)

    def _note(self, caller: Caller, request: Filters | LookupFact, reply: object, seconds: float) -> None:
        if measures := measure(request, reply):
            allowed = None if caller.projects is None else tuple(sorted(caller.projects))
            projects = projects_of(request, measures.route) or allowed
            query, filters = text_of(request, measures)
            self._entries.append(
                Entry(caller.workspace, asker(caller), projects, clock.now(), seconds * 1000, measures, query, filters)
            )

    async def _write(self, noted: list[Entry], opens: Counter[Named]) -> None:
        async with self._database.connection() as connection:
            best = {(entry.workspace, entry.measures.best) for entry in noted if entry.measures.best}
            scope_of = await recalls.scopes_of(connection, best | opens.keys())
            tallies = await _tallies(connection, noted)
        rows = await asyncio.to_thread(lambda: recalls.as_rows([*map(_redacted, noted)], scope_of))
        async with self._database.transaction() as connection:
            await recalls.give_way(connection)
            await recalls.add(connection, rows)
            await reviews.count_opens(connection, opens, scope_of)
            await recalls.count(connection, tallies)
            for workspace in sorted({entry.workspace for entry in noted}):
                await recalls.trim(connection, workspace, KEPT)


async def _tallies(connection: Connection, noted: Iterable[Entry]) -> dict[tuple[int, str, Series], Tally]:
    """By scope, and not by name, so that asking for projects that do not exist cannot make the counters grow."""
    known: dict[str, dict[str, int]] = {}
    tallies: defaultdict[tuple[int, str, Series], Tally] = defaultdict(Tally)
    for entry in noted:
        if entry.workspace not in known:
            found = await scopes.in_workspace(connection, entry.workspace, None)
            known[entry.workspace] = {scope.project: scope.id for scope in found}
        only = entry.projects[0] if entry.projects and len(entry.projects) == 1 else ""
        tallies[known[entry.workspace].get(only, NO_SCOPE), entry.workspace, series_of(entry)].add(entry)
    return tallies


def asker(caller: Caller) -> str:
    """Whose a query is."""
    return caller.user or caller.principal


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


def projects_of(request: Filters | LookupFact, route: RecallRoute) -> tuple[str, ...] | None:
    """The projects that a recall read, unless it read all that its caller may."""
    if isinstance(request, Filters) and request.projects:
        return tuple(sorted(map(names.project, request.projects)))
    covers_all = route in (*SEARCHES, RecallRoute.RECENT, RecallRoute.CONTEXT_SKIP)
    return None if covers_all and not names.trimmed(request.project) else (names.project(request.project),)


def text_of(request: Filters | LookupFact, measures: Measures) -> tuple[str | None, str | None]:
    """The query and the filters of a search, to replay it; or the key of a lookup that missed."""
    if isinstance(request, LookupFact):
        return (None if measures.records or request.as_of else request.key), None
    if measures.route not in SEARCHES or not isinstance(request, Search | GetContext):
        return None, None
    given = {name: value for name in Filters.__struct_fields__ if (value := getattr(request, name))}
    if isinstance(request, Search):
        usual = Search(request.query)
        given |= {
            name: value for name in ("limit", "rerank") if (value := getattr(request, name)) != getattr(usual, name)
        }
    try:
        filters = jsontext.encode(given).decode()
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


def _redacted(entry: Entry) -> Entry:
    """Redaction is slow, so it waits until the entry is written."""
    filters = entry.filters and jsontext.encode(redact_json(jsontext.decode(entry.filters))[0]).decode()
    query = (_safe(entry.query).strip() or None) if entry.query else None
    return replace(entry, projects=entry.projects and tuple(map(_safe, entry.projects)), query=query, filters=filters)


def _safe(text: str) -> str:
    return redact(remove_context_blocks(repair(text)))[0]


def series_of(entry: Entry) -> Series:
    bucket = next(bound for bound in BUCKETS if entry.milliseconds / 1000 <= bound)
    return Series(entry.measures.route, entry.measures.depth or "", bucket)
