"""From a checkout to its project. A name belongs to the first checkout that claims it."""

from dataclasses import dataclass
from hashlib import sha256

from memory_service.capture import names
from memory_service.capture.clean import Cleaner
from memory_service.protocol import limits
from memory_service.protocol.base import Role
from memory_service.protocol.memories import EVERY_PROJECT
from memory_service.protocol.projects import RESOLVE_PROJECT, Checkout, Resolved, ResolveProject
from memory_service.service.projects.manage import is_unused, move
from memory_service.service.runtime.callers import Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.store import projects, scopes
from memory_service.store.projects import Binding
from memory_service.store.sql import Connection

_MOST_NAMES = 20


@serves(RESOLVE_PROJECT)
async def resolve(service: Service, caller: Caller, request: ResolveProject) -> Resolved:
    if request.allow:
        caller.require(Role.WRITER)
    async with service.database.connection() as connection:
        lookup = _Lookup(connection, caller, request.checkout, request.allow)
        resolved = await lookup.run()
        if not request.claim:
            is_closed = not lookup.may_use(resolved.project)
            resolved.is_empty = is_closed or await _shows_nothing(connection, caller, resolved.project)
        if lookup.is_settled or not (request.claim and caller.role.includes(Role.WRITER)):
            return resolved
        async with connection.transaction():
            await projects.lock(connection)
            resolved = await _Lookup(connection, caller, request.checkout, request.allow, claims=True).run()
    service.projects.drop_names()
    return resolved


async def _shows_nothing(connection: Connection, caller: Caller, project: str) -> bool:
    scope = await scopes.find(connection, caller.workspace, project)
    return not (scope and any((await projects.sizes(connection, [scope.id], caller.users_by_id)).values()))


@dataclass
class _Lookup:
    """`is_settled` says afterwards that claiming would change nothing."""

    connection: Connection
    caller: Caller
    checkout: Checkout
    allow: bool
    claims: bool = False
    is_settled: bool = False

    def __post_init__(self) -> None:
        cleaner, checkout = Cleaner(), self.checkout
        self.name = names.project(cleaner.exact("name", checkout.name))
        self.long_name = names.project(cleaner.exact("long_name", checkout.long_name))
        # One path is two folders on two people's machines.
        self.marks = [
            cleaner.exact("marks", mark) + f" {self.caller.principal}" * mark.startswith("folder:")
            for mark in checkout.marks
        ]
        # A repository takes over from the folder that it was made in, but is not known by where it stands.
        self.lasting = [mark for mark in self.marks if not mark.startswith("folder:")] or self.marks

    async def run(self) -> Resolved:
        declared = names.slug("declared", Cleaner().exact("declared", self.checkout.declared))
        if declared is None:
            return await self._own()
        bound = await self._bound(declared)
        if bound or self.allow or await self._may_declare(declared):
            return await self._bind(bound, declared, next((one.project for one in bound.values()), declared))
        resolved = await self._own()
        resolved.not_allowed = declared
        return resolved

    async def _may_declare(self, project: str) -> bool:
        """Whoever wrote a cloned repository chose what its file says, so that must not lead to another's memory."""
        if not self.may_use(project) or project == EVERY_PROJECT:
            return False
        state = await projects.state_of(self.connection, self.caller.workspace, project)
        if state.upgraded_at and self.checkout.declared_at and self.checkout.declared_at < state.upgraded_at:
            return True
        if owners := await projects.marks_of(self.connection, self.caller.workspace, project):
            return not owners.isdisjoint(self.marks)
        is_cloned = self.marks[0].startswith("remote:") or len(self.lasting) > 1
        return not is_cloned or (project != names.DEFAULT_PROJECT and (project == self.name or not state.has_records))

    async def _own(self) -> Resolved:
        bound = await self._bound("")
        if not bound:
            return await self._bind(bound, "", await self._free_name())
        first, *others = bound.values()
        project = first.project
        if self.claims and self.caller.role is Role.ADMIN and self.caller.projects is None:
            # A checkout that has a new remote takes its name, unless a person has renamed the project.
            if self.marks[0] not in bound and project in first.names and await self._may_take_the_name(project):
                project = (await move(self.connection, self.caller, project, self.name)).project
            for other in {one.project for one in others} - {first.project}:
                if not await self._has_a_remote(other):
                    await move(self.connection, self.caller, other, project)
        return await self._bind(bound, "", project)

    async def _may_take_the_name(self, project: str) -> bool:
        if project == self.name or not await self._is_free(self.name):
            return False
        return await is_unused(self.connection, self.caller, self.name) or not await self._has_a_remote(project)

    async def _has_a_remote(self, project: str) -> bool:
        marks = await projects.marks_of(self.connection, self.caller.workspace, project)
        return any(mark.startswith("remote:") for mark in marks)

    async def _free_name(self) -> str:
        for name in (self.name, self.long_name):
            if await self._is_free(name):
                return name
        return f"{self.name[: limits.NAME_CHARS - 9]}-{sha256(self.marks[0].encode()).hexdigest()[:8]}"

    async def _is_free(self, name: str) -> bool:
        """A repository may claim a project that callers have so far named by hand. A plain folder may not."""
        if not self.may_use(name):
            return True  # whatever uses it will be refused, and nobody learns whether it exists
        if name in (names.DEFAULT_PROJECT, EVERY_PROJECT) or await projects.marks_of(
            self.connection, self.caller.workspace, name
        ):
            return False
        return not self.marks[0].startswith("folder:") or await is_unused(self.connection, self.caller, name)

    def may_use(self, project: str) -> bool:
        return self.caller.projects is None or project in self.caller.projects

    async def _bound(self, declared: str) -> dict[str, Binding]:
        return await projects.bound(self.connection, self.caller.workspace, self.marks, declared, self.caller.projects)

    async def _bind(self, bound: dict[str, Binding], declared: str, project: str) -> Resolved:
        gone_by = list(dict.fromkeys([*(name for one in bound.values() for name in one.names), self.name]))
        binding, workspace = Binding(project, gone_by[-_MOST_NAMES:]), self.caller.workspace
        is_tied = list(bound) == self.lasting and all(one.project == project for one in bound.values())
        self.is_settled = not self.may_use(project) or (is_tied and self.name in bound[self.lasting[-1]].names)
        if self.claims and not self.is_settled:
            for mark in self.lasting:
                await projects.bind(self.connection, workspace, mark, declared, binding, self.caller.projects)
            for mark in bound.keys() - self.lasting:
                await projects.unbind(self.connection, workspace, mark, declared)
        return Resolved(project=project, names=binding.names)
