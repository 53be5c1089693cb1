"""The context that hooks hand to an agent: the briefing when a session starts, and strong matches for a prompt."""

import time
from datetime import timedelta
from uuid import UUID

from memory_service.protocol.context import WRAPPER, GetContext
from memory_service.protocol.recall import Filters
from memory_service.recall.copies import Originals
from memory_service.recall.packing import BYTES_PER_TOKEN, Caps, Entry, pack, wrapped
from memory_service.recall.small_talk import is_small_talk
from memory_service.recall.strength import is_strong
from memory_service.service import clock
from memory_service.service.caller import Caller
from memory_service.service.context import context
from memory_service.service.core import Service
from memory_service.service.gathering import with_facts
from memory_service.service.matches import Match, passages_of, read_matches
from memory_service.service.projects import View
from memory_service.service.retrieval import retrieve
from memory_service.store import injections
from memory_service.store.scopes import Scope

# A statement, as agents distrust orders from a hook. It stands inside the wrapper, so its echo is never stored.
_TOOLS = (
    "Hooks record prompts, runs and reports by themselves, but cannot tell a decision. `memory_capture` keeps a "
    "decision, convention or lesson for later sessions, and `memory_fact_set` an exact value. "
    "`memory_search` finds more."
)
_OMITTED = "{:,} more omitted."
_EMPTY = "Nothing is remembered of this project yet."
_NOTE_BYTES = len(_TOOLS) + 64
_REMEMBERED = timedelta(days=30)
_QUERY_CHARS = 1_000
_MOST_READ = 24


async def for_session_start(
    service: Service, caller: Caller, project: str, branch: str | None, session: str | None, most_bytes: int
) -> str:
    request = GetContext(project=project, branch=branch, max_tokens=(most_bytes - _NOTE_BYTES) // BYTES_PER_TOKEN)
    started = time.perf_counter()
    briefing = await context(service, caller, request)
    service.recall_log.observe(caller, request, briefing, time.perf_counter() - started)
    if session and briefing.sources and (scope := await service.projects.find(caller, project)):
        await _claim(service, scope, session, [source.id for source in briefing.sources])
    note = f"{_OMITTED.format(briefing.omitted)} {_TOOLS}" if briefing.omitted else _TOOLS
    end = f"\n</{WRAPPER}>"
    return f"{briefing.text.removesuffix(end)}\n\n{note}{end}" if briefing.text else wrapped([_EMPTY, note])


async def for_prompt(service: Service, caller: Caller, project: str, session: str | None, prompt: str) -> str:
    chars, most = service.settings.prompt_chars, service.settings.prompt_entries
    scope = await service.projects.find(caller, project)
    if not (scope and chars and most) or is_small_talk(prompt):
        return ""
    started = time.perf_counter()
    view = await service.projects.view(caller, Filters(project=project))
    matches = await _new_strong_matches(service, view, scope, session, prompt)
    originals = Originals()
    entries = [
        Entry(match.memory, "match", match.span, len(passage))
        for match, passage in zip(matches, await passages_of(matches), strict=True)
        if originals.admit(passage)
    ]
    caps = Caps(min(chars, 2_500), chars, most)
    text, chosen = pack(await with_facts(service, view, entries), caps)
    service.recall_log.observe_prompt(caller, project, len(chosen), time.perf_counter() - started)
    if not (session and chosen):
        return text
    new = await _claim(service, scope, session, [entry.memory.id for entry in chosen])  # two prompts may race
    return pack([entry for entry in chosen if entry.memory.id in new], caps).text


async def _new_strong_matches(
    service: Service, view: View, scope: Scope, session: str | None, prompt: str
) -> list[Match]:
    """A session already knows what it was shown, and what it wrote itself."""
    found = await retrieve(service, view.selection, prompt[:_QUERY_CHARS], _MOST_READ, unasked=True)
    strong = {UUID(bytes=one.id): one for one in found.ranked if is_strong(found.evidence, one.id, prompt)}
    known: set[UUID] = set()
    if session and strong:
        async with service.database.connection() as connection:
            known = await injections.among(connection, scope, session, strong)
    unknown = [one for key, one in strong.items() if key not in known]
    matches = await read_matches(service, view, found, unknown[:_MOST_READ])
    return [match for match in matches if not session or match.memory.session_id != session]


async def _claim(service: Service, scope: Scope, session: str, ids: list[UUID]) -> set[UUID]:
    now = clock.now()
    async with service.projects.writing(scope) as connection:
        await injections.expire(connection, scope, now - _REMEMBERED)
        return await injections.add(connection, scope, session, ids, now)
