"""The context that hooks hand to an agent: the briefing when a session starts, and strong matches for a prompt."""

import asyncio
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from uuid import UUID

from memory_service.protocol.context import WRAPPER, GetContext
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import Filters
from memory_service.recall.packing import BYTES_PER_TOKEN, Caps, Entry, Originals, Page, pack, wrapped
from memory_service.recall.passages import PASSAGE_CHARS
from memory_service.recall.prompts import is_routine
from memory_service.recall.ranking import worth_offering
from memory_service.service.context.briefing import briefing
from memory_service.service.context.context import entry_of, of_period, pack_all, with_facts
from memory_service.service.runtime import clock
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.recall_log import asker
from memory_service.service.runtime.service import Service
from memory_service.service.search.retrieval import Found, Match, read_matches, retrieve
from memory_service.store import injections, reads, reviews, told
from memory_service.store.scopes import Scope

# A statement, as agents distrust orders from a hook. It stands inside the wrapper, so its echo is never stored.
_TOOLS = (
    "Hooks record prompts, runs and reports by themselves, but cannot tell a decision. `memory_capture` keeps a "
    "decision, convention or lesson for later sessions, and `memory_fact_set` an exact value. "
    "`memory_search` finds more, and `memory_turns` opens the turns around an id."
)
_OMITTED = "{:,} more omitted."
_WAITING = "Earlier prompts that may hold a rule wait for review ({}); `memory_suspects` lists them if the user asks."
_MOST_WAITING = 99
_EMPTY = "Nothing is remembered of this project yet."
_NOTE_BYTES = len(_TOOLS) + len(_WAITING) + 72
_REMEMBERED = timedelta(days=30)
_QUERY_CHARS = 1_000
_MOST_READ = 16
_HEADING = re.compile(r"\[([0-9a-f-]{36})\] ")


class Telling(NamedTuple):
    """Text for an agent, and under the id in each entry's heading the records that the entry repeats.

    The session will not be brought the `shown` records again. `cut_down` leaves out those that it has got meanwhile.
    """

    text: str = ""
    quoted: Mapping[UUID, Sequence[Memory]] = {}
    shown: Sequence[UUID] = ()
    cut_down: "Callable[[set[UUID]], Telling] | None" = None

    @classmethod
    def of(cls, text: str, entries: Iterable[Entry]) -> "Telling":
        return cls(text, {entry.memory.id: [entry.memory] for entry in entries})

    def entries(self) -> list[tuple[str, Sequence[Memory]]]:
        """Stored text is indented, so a blank line only ever stands between two entries."""
        blocks = self.text.removeprefix(f"<{WRAPPER}>\n").removesuffix(f"\n</{WRAPPER}>").split("\n\n")
        return [(one, self.quoted.get(UUID(head[1]), ()) if (head := _HEADING.match(one)) else ()) for one in blocks]


async def tell(
    service: Service, caller: Caller, project: str, session: str, answered: Memory | None, telling: Telling
) -> str:
    """Notes what the session is shown, and keeps the text for its timeline. Returns the text."""
    if not (scope := await service.projects.find(caller, project)):
        return telling.text
    async with service.projects.writing(scope) as connection:
        await injections.commit_without_waiting(connection)
        if telling.shown:
            await injections.expire(connection, scope, clock.now() - _REMEMBERED)
            new = await injections.add(connection, scope, session, telling.shown, clock.now())
            if telling.cut_down and len(new) < len(telling.shown):  # two prompts may race
                telling = telling.cut_down(new)
        if answered and telling.text:
            await told.keep(connection, scope, answered.id, asker(caller), telling.entries())
    return telling.text


async def for_session_start(
    service: Service,
    caller: Caller,
    project: str,
    branch: str | None,
    session: str | None,
    most_bytes: int,
    notes: Sequence[str],
    *,
    afresh: bool = False,
) -> Telling:
    """A session that has worked before is told of that first, unless the person has cleared it to start `afresh`."""
    request = GetContext(project=project, branch=branch, max_tokens=(most_bytes - _NOTE_BYTES) // BYTES_PER_TOKEN)
    started = time.perf_counter()
    (context, whole, quoted), review = await asyncio.gather(
        briefing(service, caller, request, resumed=None if afresh else session),
        _line_on_suspects(service, caller, project),
    )
    service.recall_log.observe(caller, request, context, time.perf_counter() - started)
    tools = f"{_OMITTED.format(context.omitted)} {_TOOLS}" if context.omitted else _TOOLS
    note = "\n".join([review + tools, *notes])
    end = f"\n</{WRAPPER}>"
    text = f"{context.text.removesuffix(end)}\n\n{note}{end}" if context.text else wrapped([_EMPTY, note])
    return Telling(text, quoted, whole)


async def _line_on_suspects(service: Service, caller: Caller, project: str) -> str:
    view = await service.projects.view(caller, Filters(project=project))
    async with service.database.connection() as connection:
        count = await reviews.waiting(connection, view.selection.its_noise(), _MOST_WAITING + 1)
    return _WAITING.format(f"over {_MOST_WAITING}" if count > _MOST_WAITING else count) + "\n" if count else ""


async def start_over(service: Service, caller: Caller, project: str, session: str) -> None:
    """The agent may no longer hold what it was shown, so all of it may be shown again."""
    if scope := await service.projects.find(caller, project):
        async with service.projects.writing(scope) as connection:
            await injections.clear(connection, scope, session)


async def for_prompt(service: Service, caller: Caller, project: str, session: str | None, prompt: str) -> Telling:
    chars, most = service.settings.prompt_chars, service.settings.prompt_entries
    scope = await service.projects.find(caller, project)
    if not (scope and chars and most) or is_routine(prompt):
        return Telling()
    started = time.perf_counter()
    view = await service.projects.view(caller, Filters(project=project))
    found = await retrieve(service, caller, view.selection, prompt[:_QUERY_CHARS], _MOST_READ, unasked=True)
    caps, page = Caps(min(chars, 2_500), chars, most), Page(caller.zone)
    if found.lists_a_period:  # that was asked for, so it comes whole, whatever the session has seen
        contents = await of_period(service, view, found, most, PASSAGE_CHARS)
        (text, chosen), _ = await asyncio.to_thread(pack_all, contents, caps._replace(items=None), caller.zone)
        service.recall_log.observe_prompt(caller, project, len(chosen), time.perf_counter() - started)
        return Telling.of(text, chosen)
    originals = Originals()
    matches = await _new_strong_matches(service, view, scope, session, found)
    entries = [entry_of(match, found) for match in matches if originals.admit(match.memory)]
    text, chosen = pack(await with_facts(service, view, entries), caps, page)
    service.recall_log.observe_prompt(caller, project, len(chosen), time.perf_counter() - started)
    return Telling.of(text, chosen)._replace(
        shown=[entry.memory.id for entry in chosen],
        cut_down=lambda new: Telling.of(*pack([entry for entry in chosen if entry.memory.id in new], caps, page)),
    )


async def _new_strong_matches(
    service: Service, view: View, scope: Scope, session: str | None, found: Found
) -> list[Match]:
    """A session already knows what it was shown, and what it wrote itself since it last started."""
    offered = found.ranked if found.asks_for_the_latest else worth_offering(found.ranked, found.evidence)
    strong = {UUID(bytes=one.id): one for one in offered}
    known: set[UUID] = set()
    if session and strong:
        async with service.database.connection() as connection:
            known = await injections.among(connection, scope, session, strong)
    unknown = [one for key, one in strong.items() if key not in known]
    matches = await read_matches(service, view, found, unknown[:_MOST_READ])
    own = [match for match in matches if session and match.memory.session_id == session]
    started = await _last_start(service, view, session) if session and own else None
    return [match for match in matches if match not in own or (started and match.memory.occurred_at < started)]


async def _last_start(service: Service, view: View, session: str) -> datetime | None:
    """A session starts again when it is resumed or compacted."""
    starts = view.selection.its_noise().where(session_id=session, source="hook:SessionStart")
    async with service.database.connection() as connection:
        return next((moment for moment, _ in await reads.newest(connection, starts, 1)), None)
