"""One session from its start: what was asked, told, run and answered."""

import re
from collections.abc import Sequence

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import repair
from memory_service.protocol.errors import ServiceError
from memory_service.protocol.kinds import Kind
from memory_service.protocol.memories import Memory, Result
from memory_service.protocol.sessions import TIMELINE, GetTimeline, Step, StepRole, Timeline
from memory_service.recall.cues import is_a_message
from memory_service.recall.turns import CHANGES, FAILED_CALL, FIRST_LINE_CHARS, twin_id
from memory_service.service.browse.records import READ_FOR_A_LIST, listed, position_in
from memory_service.service.browse.sessions import SessionReader, described
from memory_service.service.runtime import cursors
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.projects import View
from memory_service.service.runtime.recall_log import asker
from memory_service.service.runtime.service import Service, serves
from memory_service.service.runtime.session_ids import whole_id
from memory_service.store import query, reads, told
from memory_service.store.filters import Trait
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection
from memory_service.store.turns import as_typed

_BY_THOUGHT_TYPE: dict[str, StepRole] = {
    "handoff": "answer",
    CHANGES: "answer",
    "plan": "plan",
    "choice": "choice",
    "commit": "commit",
    "pull_request": "pull_request",
}
_BY_KIND: dict[Kind, StepRole] = {
    Kind.USER_PROMPT: "prompt",
    Kind.DISPATCH_SUMMARY: "report",
    Kind.EXECUTION_FACT: "run",
    Kind.DURABLE_MEMORY: "note",
    Kind.HOOK_EVENT: "event",
}
_BY_SPEAKER: dict[str, StepRole] = {"user": "prompt", "assistant": "answer"}


@serves(TIMELINE)
async def timeline(service: Service, caller: Caller, request: GetTimeline) -> Timeline:
    after = position_in(request.cursor) if request.cursor else None
    session = names.trimmed(repair(request.session_id))
    scope = await service.projects.find(caller, request.project)
    if not (scope and session):
        raise _no_such_session()
    session = await whole_id(service, caller, [scope.id], session)
    view = View(Selection.everything([scope.id], scope.users).unexpired(), {scope.id: scope.project})
    async with service.database.connection() as connection:
        reader = SessionReader(connection, view, [session])
        if not (first := [found[0].memory for found in (await reader.first(None, 1, 0)).values()]):
            raise _no_such_session()
        selection = view.selection.where(trait=None if request.include_events else Trait.NOTABLE)
        statement = query.of_each(selection, [session], request.limit + 1, newest_first=False, beyond=after)
        found = await reads.found_by(connection, statement, view.selection, view.projects, READ_FOR_A_LIST)
        page = found[: request.limit]
        (about,), steps = await described(reader, first), await _steps(connection, caller, scope, page)
    more = len(found) > len(page)
    return Timeline(about, steps, cursors.write((page[-1].memory.occurred_at, page[-1].memory.id)) if more else None)


def _no_such_session() -> ServiceError:
    return ServiceError(404, "session_not_found", "`session_id` names no session of this project.")


async def _steps(connection: Connection, caller: Caller, scope: Scope, page: Sequence[Record]) -> list[Step]:
    """The record of a turn's changes repeats its short answer, and stands for it."""
    twins = {twin_id(one.memory.id): one.memory.id for one in page if one.memory.metadata.get("ends_turn")}
    prompts = [one.tie.prompt_id for one in page if one.tie.prompt_id]
    stored = await reads.by_id(connection, scope, [*twins, *prompts], 0)
    repeated = {twins[one] for one in twins.keys() & stored.keys()}
    listeners = scope._replace(users=None if caller.all_users else (asker(caller),))
    entries = await told.of_records(connection, listeners, [one.memory.id for one in page])
    return [
        Step(
            **structs.asdict(_shown(one.memory)),
            role=_role_of(one.memory),
            result=_result_of(one.memory),
            prompt=None if one.tie.prompt_id in stored else one.prompt,
            told=entries.get(one.memory.id, []),
        )
        for one in page
        if one.memory.id not in repeated
    ]


def _shown(memory: Memory) -> Memory:
    shown = listed(memory)
    is_prompt = memory.kind is Kind.USER_PROMPT
    return structs.replace(shown, content=as_typed(shown.content, memory.source)) if is_prompt else shown


def _role_of(memory: Memory) -> StepRole:
    if is_a_message(memory) and (role := _BY_SPEAKER.get(str(memory.metadata.get("role")))):
        return role
    if memory.metadata.get("ends_turn") is True:
        return "answer"
    return _BY_THOUGHT_TYPE.get((memory.thought_type or "").lower()) or _BY_KIND[memory.kind]


def _result_of(memory: Memory) -> Result | None:
    if memory.kind is Kind.HOOK_EVENT:
        return Result.FAILURE if re.search(FAILED_CALL, memory.content[:FIRST_LINE_CHARS].partition("\n")[0]) else None
    outcome = memory.metadata.get("outcome")
    return Result(outcome) if memory.kind is Kind.EXECUTION_FACT and outcome in tuple(Result) else None
