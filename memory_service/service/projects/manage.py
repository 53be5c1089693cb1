"""Listing, renaming and merging projects."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from msgspec import structs

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner
from memory_service.protocol import archive as lines
from memory_service.protocol import limits
from memory_service.protocol.base import Notice
from memory_service.protocol.errors import ServiceError, invalid
from memory_service.protocol.health import Nothing
from memory_service.protocol.memories import EVERY_PROJECT
from memory_service.protocol.projects import (
    LIST_PROJECTS,
    MERGE_PROJECT,
    RENAME_PROJECT,
    Moved,
    MoveProject,
    Project,
    ProjectList,
)
from memory_service.service.archive.importing import Restoration
from memory_service.service.runtime import clock, rules
from memory_service.service.runtime.callers import TRUSTED_SECONDS, Caller
from memory_service.service.runtime.service import Service, serves
from memory_service.store import archive, facts, ingested, memories, projects, reads, scopes
from memory_service.store.facts import FactName
from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection

_LINES_AT_ONCE = 100


@serves(LIST_PROJECTS)
async def list_projects(service: Service, caller: Caller, request: Nothing) -> ProjectList:
    readable = await service.projects.readable(caller, None)
    listed = []
    async with service.database.connection() as connection:
        remotes = await projects.remotes(connection, caller.workspace)
        for scope, records in (await projects.sizes(connection, readable, caller.users_by_id)).items():
            if readable[scope] != EVERY_PROJECT and (
                newest := await reads.newest(connection, Selection.everything([scope], caller.users_by_id), 1)
            ):
                name = readable[scope]
                listed.append(Project(name=name, records=records, last_at=newest[0][0], remotes=remotes[name]))
    return ProjectList(sorted(listed, key=lambda project: project.name))


@serves(RENAME_PROJECT)
async def rename(service: Service, caller: Caller, request: MoveProject) -> Moved:
    moved = await _move(service, caller, request, merging=False)
    await asyncio.sleep(TRUSTED_SECONDS)  # after which no process goes by the old name
    return moved


@serves(MERGE_PROJECT)
async def merge(service: Service, caller: Caller, request: MoveProject) -> Moved:
    return await _move(service, caller, request, merging=True)


async def _move(service: Service, caller: Caller, request: MoveProject, *, merging: bool) -> Moved:
    for field in MoveProject.__struct_fields__:
        if names.trimmed(Cleaner().exact(field, getattr(request, field))) in (None, EVERY_PROJECT):
            raise invalid(field, "names no project")
    old, new = caller.project(request.project), caller.project(request.to)
    await service.recall_log.flush()
    async with service.database.transaction() as connection:
        await projects.lock(connection)
        for field, name in (("project", old), ("to", new))[: 1 + merging]:
            if not (await projects.state_of(connection, caller.workspace, name)).has_records:
                detail = f"`{field}`: there is no project {name}; `memory-service projects list` shows them."
                raise ServiceError(404, "project_not_found", detail)
        if old == new:
            return Moved(project=new, records=0, warnings=[])
        if not merging and not await is_unused(connection, caller, new):
            raise ServiceError(409, "project_exists", f"`to`: {new} is in use; choose another name, or merge into it.")
        moved = await move(connection, caller, old, new)
    service.projects.drop_names()
    service.indexer.wake()
    return moved


async def is_unused(connection: Connection, caller: Caller, project: str) -> bool:
    return not (await projects.state_of(connection, caller.workspace, project)).has_records


async def move(connection: Connection, caller: Caller, old: str, new: str) -> Moved:
    """Under the lock of names. Where the new name is unused, no record has to be copied."""
    source, target = [await scopes.create(connection, caller.workspace, name, rules.VERSION) for name in (old, new)]
    for scope in sorted((source, target)):
        await scopes.lock(connection, scope.id)
        await ingested.clear(connection, scope)
    moved = Moved(project=new, records=(await projects.sizes(connection, [source.id])).get(source.id, 0), warnings=[])
    if await is_unused(connection, caller, new):
        await projects.swap_names(connection, caller.workspace, source, target, clock.now())
    else:
        await _Merge(connection, caller.workspace, source, target, moved.warnings).run()
    await projects.redirect(connection, caller.workspace, old, new)
    return moved


@dataclass
class _Merge:
    """An export of one project into the other. Records keep their ids, their vectors and the traces of their use."""

    connection: Connection
    workspace: str
    source: Scope
    target: Scope
    warnings: list[Notice]

    async def run(self) -> None:
        connection, source, target = self.connection, self.source, self.target
        await self._copy()
        async for ids in projects.ids_in(connection, source):
            await projects.copy_vectors(connection, source, target, ids)
            await projects.copy_traces(connection, source, target, ids)
            await memories.delete(connection, source, *ids)
        await projects.clear(connection, source)

    async def _copy(self) -> None:
        report = lines.Imported(added={}, present={}, skipped={}, warnings=self.warnings)
        restoration = Restoration(
            self.connection, self.workspace, self.target, report, lines.VERSION, restore=True, moved_from=self.source.id
        )
        group: list[lines.Entry] = []
        keys: dict[FactName, str] = {}
        async with aclosing(archive.entries(self.connection, self.source)) as entries:
            async for line in entries:
                if isinstance(line, lines.SharingLine) and line.session_id is None:
                    continue  # who shared all their sessions in one project has not chosen that for the other
                line = structs.replace(line, project=self.target.project)
                if isinstance(line, lines.MemoryLine):
                    line.tags = tags.rebuild(line.tags, line.project, line.track, line.branch)[0]
                elif isinstance(line, lines.FactLine):
                    name = FactName(line.key, line.user_id)
                    line.key = keys[name] = keys.get(name) or await self._free_key(*name)
                group.append(line)
                if len(group) == _LINES_AT_ONCE:
                    await restoration.add(group)
                    group = []
        await restoration.add(group)
        await restoration.finish()

    async def _free_key(self, key: str, user_id: str | None) -> str:
        """Two histories of one key cannot be made one, and neither may be lost."""
        free, number = key, 0
        while await facts.history(
            self.connection, self.target, FactName(free, user_id), facts.AFTER_EVERY_VERSION, 1, clock.now()
        ):
            number += 1
            suffix = f"@{self.source.project}{f'-{number}' if number > 1 else ''}"
            free = key[: limits.FACT_KEY_CHARS - len(suffix)] + suffix
        if free != key:
            self.warnings.append(Notice("fact_renamed", f"Both had the fact {key}; the one that moved is now {free}."))
        return free
