"""Users: sharing what is theirs, listing them, and erasing one."""

from collections.abc import AsyncIterator
from dataclasses import replace

from msgspec import structs

from memory_service.capture import names
from memory_service.capture.clean import repair
from memory_service.capture.ownership import goes_with_its_session
from memory_service.capture.tombstones import of_sharing, of_user
from memory_service.local import programs
from memory_service.protocol.base import Role
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.health import Nothing
from memory_service.protocol.memories import EVERY_PROJECT, Memory
from memory_service.protocol.users import (
    ERASE_USER,
    LIST_USERS,
    ME,
    SHARE,
    Erased,
    EraseUser,
    ListUsers,
    Me,
    Share,
    Shared,
    User,
    UserPage,
)
from memory_service.recall.cues import is_a_message
from memory_service.recall.turns import CHANGES
from memory_service.service.runtime import clock, cursors, spooled
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.service.runtime.session_ids import whole_id
from memory_service.service.write import answers, changes, forget
from memory_service.store import memories, reads, scopes, told, tombstones, users
from memory_service.store.records import Record
from memory_service.store.scopes import SHARED, Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

_TOGETHER = 500


@serves(ME)
async def me(service: Service, caller: Caller, request: Nothing) -> Me:
    projects = None if caller.projects is None else sorted(caller.projects)
    return Me(
        workspace=caller.workspace,
        principal=caller.principal,
        role=caller.role,
        projects=projects,
        user_id=caller.user,
        command=programs.path_of("memory-service") if caller.is_local else None,
    )


@serves(SHARE)
async def share(service: Service, caller: Caller, request: Share) -> Shared:
    session = names.trimmed(request.session_id)
    if [bool(request.id), bool(session), request.all_sessions].count(True) != 1:
        raise ServiceError(422, "invalid", "Give one of `id`, `session_id` and `all_sessions`.")
    if (user := caller.user) is None:
        raise invalid("user_id", "is required: it says whose records are shared", "missing_field")
    owner = None if request.shared else user

    def is_theirs(memory: Memory) -> bool:
        return memory.user_id == user if memory.user_id else memory.principal == user

    if request.id:
        async with service.projects.changing(caller, request.id) as (connection, scope, record):
            changes.refuse_if_fact(record.memory)
            if not is_theirs(record.memory):
                raise ServiceError(
                    403, "not_yours", f"{request.id} is another's; only they can share it or take it back."
                )
            if scope.project == EVERY_PROJECT:
                raise invalid("id", "holds in all of one user's projects; capture it in a project to share it there")
            # Taking a text back takes its drafts too, but sharing one does not reveal them.
            ids = await changes.earlier_versions(connection, scope, [request.id]) if owner else []
            earlier = list((await reads.by_id(connection, scope, ids, 0)).values())
            if other := next((one.memory for one in earlier if not is_theirs(one.memory)), None):
                detail = f"{request.id} replaces {other.id}, which is {other.principal}'s; remove that link first."
                raise ServiceError(403, "not_yours", detail)
            return Shared(await _give(connection, scope, [*earlier, record], owner))
    scope, changed = await service.projects.ensure(caller, request.project), 0
    session = session and await whole_id(service, caller, [scope.id], session)
    async with service.projects.writing(scope) as connection:
        await (users.share if request.shared else users.stop_sharing)(
            connection, scope, user, session or users.ALL_SESSIONS
        )
        selection = Selection.everything([scope.id], (user if request.shared else SHARED,)).where(session_id=session)
        sessions = {session}
        # The oldest first, so that a prompt has changed hands by the time that its answer does.
        for group in reversed([group async for group in _groups(connection, scope, selection)]):
            chosen = [one for one in group if one.memory.session_id and is_theirs(one.memory)]
            changed += await _give(connection, scope, [one for one in chosen if _goes_along(one.memory)], owner)
            sessions.update(one.memory.session_id for one in chosen)
        if request.shared:
            await tombstones.remove(connection, scope, [of_sharing(user, one) for one in sessions if one])
        elif session:
            await tombstones.add(connection, scope, {of_sharing(user, session): clock.now()})
    return Shared(changed)


def _goes_along(memory: Memory) -> bool:
    return goes_with_its_session(memory) or memory.thought_type == CHANGES or is_a_message(memory)


async def _give(connection: Connection, scope: Scope, records: list[Record], user_id: str | None) -> int:
    changing = [record for record in records if record.memory.user_id != user_id]
    changed = [structs.replace(record.memory, user_id=user_id) for record in changing]
    for before, after in zip(changing, changed, strict=True):
        await memories.update(connection, scope, before.memory, replace(before, memory=after))
    await answers.remove_private_copies(connection, scope, changed)
    if user_id:  # what was shared may have been told to others
        taken_back = told.marks_of(record.memory for record in changing if record.memory.user_id is None)
        await told.forget_quoting(connection, scope, taken_back, but_for=user_id)
    return len(changed)


async def _groups(connection: Connection, scope: Scope, selection: Selection) -> AsyncIterator[list[Record]]:
    """The newest first, without their text."""
    before = None
    while keys := await reads.newest(connection, selection, _TOGETHER, before):
        yield list((await reads.by_id(connection, scope, [memory_id for _, memory_id in keys], 0)).values())
        before = keys[-1]


async def hand_over(connection: Connection, workspace: str, old: str, new: str) -> None:
    """All that is one user's becomes another's. Needs a transaction."""
    for scope in await scopes.in_workspace(connection, workspace, None):
        await scopes.lock(connection, scope.id)
        await told.hand_over(connection, scope, old, new)
        of_facts = await users.hand_over_facts(connection, scope, old, new)
        async for group in _groups(connection, scope, Selection.everything([scope.id], (old,))):
            await _give(
                connection, scope, [one for one in group if not one.memory.fact_key or one.memory.id in of_facts], new
            )
    await users.hand_over_queries(connection, workspace, old, new)


@serves(LIST_USERS)
async def list_users(service: Service, caller: Caller, request: ListUsers) -> UserPage:
    projects = await service.projects.readable(caller, request.project)
    only = caller.named_user or (None if caller.is_application or caller.role is Role.ADMIN else caller.user)
    after = repair(cursors.read(request.cursor, str)) if request.cursor else SHARED
    async with service.database.connection() as connection:
        found = await users.page(connection, projects, only, after, request.limit + 1)
    page = [
        User(user, records, sorted(projects[one] for one in held)) for user, records, held in found[: request.limit]
    ]
    return UserPage(page, cursors.write(page[-1].user_id) if len(found) > len(page) else None)


@serves(ERASE_USER)
async def erase(service: Service, caller: Caller, request: EraseUser) -> Erased:
    """Each project keeps a tombstone, so that neither a spool elsewhere nor an older export brings them back."""
    user = caller.named_user
    assert user
    await service.recall_log.flush()
    erased = Erased(records=0, fact_versions=0, queries=0, spooled=0)
    for scope_id, project in (await service.projects.readable(caller, None)).items():
        scope = Scope(scope_id, project)
        async with service.projects.writing(scope) as connection:
            async for group in _groups(connection, scope, Selection.everything([scope_id], (user,))):
                doomed = [record.memory for record in group]
                await changes.close_chain(connection, scope, *doomed)
                await memories.delete(connection, scope, *(memory.id for memory in doomed))
                erased.records += sum(memory.fact_key is None for memory in doomed)
            await told.erase(connection, scope, user)
            erased.fact_versions += await users.erase(connection, scope, user)
            await forget.bury(connection, scope, [of_user(user)])
    async with service.database.connection() as connection:
        erased.queries = await users.erase_queries(connection, caller.workspace, user, caller.projects)
        erased.spooled = await spooled.erase(connection, service.settings.home, caller, user)
    return erased
