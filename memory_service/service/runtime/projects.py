"""From a caller and a project's name to the scopes that they may read or write."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from uuid import UUID

from memory_service.capture import names
from memory_service.protocol.errors import invalid, no_such_memory
from memory_service.protocol.memories import EVERY_PROJECT
from memory_service.protocol.recall import Filters
from memory_service.service.runtime import rules
from memory_service.service.runtime.callers import Caller
from memory_service.store import reads, scopes
from memory_service.store.database import Database
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

_MOST_CACHED = 50_000


@dataclass(frozen=True, slots=True)
class View:
    """What one read may see, and the name of each scope in it."""

    selection: Selection
    projects: dict[int, str]

    @property
    def scopes(self) -> list[Scope]:
        return [Scope(*item, self.selection.users) for item in self.projects.items()]


class Projects:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[tuple[str, str], Scope] = {}
        self._listed: dict[str, dict[int, str]] = {}

    async def find(self, caller: Caller, project: str | None) -> Scope | None:
        key = caller.workspace, caller.project(project)
        if (scope := self._known.get(key)) is None:
            async with self._database.connection() as connection:
                scope = await scopes.find(connection, *key)
        return scope and self._remember(key, scope)._replace(users=caller.users)

    async def ensure(self, caller: Caller, project: str | None) -> Scope:
        if scope := await self.find(caller, project):
            return scope
        key = caller.workspace, caller.project(project)
        async with self._database.transaction() as connection:
            scope = await scopes.create(connection, *key, rules.VERSION)
        return self._remember(key, scope)._replace(users=caller.users)

    async def readable(self, caller: Caller, project: str | None) -> dict[int, str]:
        """The named project, or without one every project that the caller may read."""
        if names.trimmed(project):
            scope = await self.find(caller, project)
            return {scope.id: scope.project} if scope else {}
        async with self._database.connection() as connection:
            # Projects are never deleted, so their number says whether the list is current.
            listed = self._listed.get(caller.workspace)
            if listed is None or len(listed) != await scopes.count(connection, caller.workspace):
                found = await scopes.in_workspace(connection, caller.workspace, None)
                listed = self._listed[caller.workspace] = {scope.id: scope.project for scope in found}
        if caller.projects is None:
            return listed.copy()
        return {key: name for key, name in listed.items() if name in caller.projects or name == EVERY_PROJECT}

    async def view(self, caller: Caller, filters: Filters) -> View:
        if filters.projects is None:
            projects = await self.readable(caller, filters.project)
        elif filters.project is None and all(map(names.trimmed, filters.projects)):
            found = [await self.find(caller, project) for project in filters.projects]
            projects = {scope.id: scope.project for scope in found if scope}
        else:
            raise invalid("projects", "takes names that are not blank, and goes without `project`")
        return View(Selection.of(filters, list(projects), caller.users), projects)

    @asynccontextmanager
    async def writing(self, scope: Scope) -> AsyncIterator[Connection]:
        """A transaction in which nobody else writes to the project."""
        async with self._database.transaction() as connection:
            await scopes.lock(connection, scope.id)
            yield connection

    @asynccontextmanager
    async def changing(
        self, caller: Caller, memory_id: UUID, field: str = "id"
    ) -> AsyncIterator[tuple[Connection, Scope, Record]]:
        """The same, in the project of a memory, with that memory as it is under the lock."""
        async with self._database.transaction() as connection:
            scope = await scope_of(connection, caller, memory_id, field)
            await scopes.lock(connection, scope.id)
            record = await existing(connection, scope, memory_id, field)
            caller.require_own(record.memory)
            yield connection, scope, record

    def drop_names(self) -> None:
        """After a rename, in this process or another."""
        self._known.clear()
        self._listed.clear()

    def _remember(self, key: tuple[str, str], scope: Scope) -> Scope:
        if len(self._known) >= _MOST_CACHED and key not in self._known:
            self._known.clear()
        self._known[key] = scope
        return scope


async def scope_of(connection: Connection, caller: Caller, memory_id: UUID, field: str = "id") -> Scope:
    """A memory that the caller may not read does not exist for them."""
    only = caller.projects and {*caller.projects, EVERY_PROJECT}
    scope = await scopes.of_memory(connection, memory_id, caller.workspace, only, caller.users_by_id)
    if scope is None:
        raise no_such_memory(memory_id, field)
    return scope


async def existing(connection: Connection, scope: Scope, memory_id: UUID, field: str = "id") -> Record:
    record = (await reads.by_id(connection, scope, [memory_id])).get(memory_id)
    if record is None:
        raise no_such_memory(f"{memory_id} in this project", field)
    return record
