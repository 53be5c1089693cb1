"""The recall log. A recall only leaves a note in memory; the notes are redacted and written later, in batches."""

import asyncio
import logging
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from contextlib import suppress

from memory_service.audit import entries
from memory_service.audit.entries import Entry, Measures
from memory_service.audit.tallies import Series, Tally, series_of
from memory_service.capture import names
from memory_service.protocol.audit import Period
from memory_service.protocol.base import Notice, Request
from memory_service.protocol.facts import LookupFact
from memory_service.protocol.memories import Memory, MemoryId
from memory_service.protocol.recall import Filters
from memory_service.protocol.stats import RecallRoute
from memory_service.service import clock
from memory_service.service.caller import Caller
from memory_service.store import recalls, reviews, scopes
from memory_service.store.database import Database
from memory_service.store.recalls import NO_SCOPE, Named, Window
from memory_service.store.types import Connection

log = logging.getLogger(__name__)

KEPT = 20_000
"""The most recalls that the log keeps of one workspace."""

_MOST_WAITING = 10_000
_PAUSE_SECONDS = 1.0
_CLOSING_SECONDS = 3.0
_ATTEMPTS = 2  # the first may run into the deletion of a record that it names

_SWITCHED_OFF = Notice("recall_log_off", "The recall log is switched off (MEMORY_RECALL_LOG), so no query is known.")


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
            self._entries.append(Entry(caller.workspace, (project,), clock.now(), seconds * 1000, measures))

    async def window(self, caller: Caller, period: Period) -> Window:
        """The part of the log that a caller asks for and may see, with this process's notes written first."""
        allowed = None if caller.projects is None else sorted(caller.projects)
        projects = [caller.project(period.project)] if names.trimmed(period.project) else allowed
        await self.flush()
        return Window(caller.workspace, projects if self.enabled else [], period.since, period.until)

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
        if measures := entries.measure(request, reply):
            allowed = None if caller.projects is None else tuple(sorted(caller.projects))
            projects = entries.projects_of(request, measures.route) or allowed
            query, filters = entries.text_of(request, measures)
            self._entries.append(
                Entry(caller.workspace, projects, clock.now(), seconds * 1000, measures, query, filters)
            )

    async def _write(self, noted: list[Entry], opens: Counter[Named]) -> None:
        async with self._database.connection() as connection:
            best = {(entry.workspace, entry.measures.best) for entry in noted if entry.measures.best}
            scope_of = await recalls.scopes_of(connection, best | opens.keys())
            tallies = await _tallies(connection, noted)
        rows = await asyncio.to_thread(lambda: recalls.as_rows([entry.redacted() for entry in noted], scope_of))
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
