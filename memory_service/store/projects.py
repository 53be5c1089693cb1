"""Which project each checkout belongs to, and the writes that rename or merge projects."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from memory_service.store.database import json_text
from memory_service.store.scopes import Scope, Users
from memory_service.store.sql import Connection, statements

SQL = statements("projects")

Allowed = Collection[str] | None
"""The projects that a caller may use, or `None` for all."""

_OUTLIVE_THEIR_RECORDS = ("facts", "purged_facts", "idempotency_keys", "tombstones", "sharing")
_TRACES = ("told", "injections", "reviews", "recalls")  # of how records were used, which no export holds


class Binding(NamedTuple):
    project: str
    names: list[str]


class State(NamedTuple):
    has_records: bool = False
    upgraded_at: datetime | None = None


async def lock(connection: Connection) -> None:
    """Until this transaction ends, nobody else gives a name out. Take it before any project's own lock."""
    await connection.execute(SQL["lock"])


async def bound(
    connection: Connection, workspace: str, marks: Sequence[str], declared: str, allowed: Allowed
) -> dict[str, Binding]:
    """Those of the marks that have a project, in their order."""
    rows = await connection.fetch(SQL["bound"], workspace, marks, declared, _listed(allowed))
    found = {mark: Binding(project, names) for mark, project, names in rows}
    return {mark: found[mark] for mark in marks if mark in found}


async def bind(
    connection: Connection, workspace: str, mark: str, declared: str, binding: Binding, taken_from: Allowed
) -> bool:
    """Whether it was done. A mark that has a project keeps it, unless that is among `taken_from`."""
    return bool(await connection.fetchval(SQL["bind"], workspace, mark, declared, *binding, _listed(taken_from)))


async def unbind(connection: Connection, workspace: str, mark: str, declared: str) -> None:
    await connection.execute(SQL["unbind"], workspace, mark, declared)


async def marks_of(connection: Connection, workspace: str, project: str) -> set[str]:
    return {mark for (mark,) in await connection.fetch(SQL["marks"], workspace, project)}


async def state_of(connection: Connection, workspace: str, project: str) -> State:
    row = await connection.fetchrow(SQL["state"], workspace, project)
    return State(any((await sizes(connection, [row["id"]])).values()), row["upgraded_at"]) if row else State()


async def sizes(connection: Connection, scopes: Collection[int], users: Users = None) -> dict[int, int]:
    return {row[0]: row[1] for row in await connection.fetch(SQL["sizes"], list(scopes), users)}


async def remotes(connection: Connection, workspace: str) -> defaultdict[str, list[str]]:
    by_project = defaultdict(list)
    for project, mark in await connection.fetch(SQL["remotes"], workspace):
        by_project[project].append(mark.removeprefix("remote:"))
    return by_project


async def swap_names(connection: Connection, workspace: str, old: Scope, empty: Scope, at: datetime) -> None:
    """A rename. Keys that were limited to the project follow it."""
    for scope, name in ((empty, ""), (old, empty.project), (empty, old.project)):
        await connection.execute(SQL["set_name"], scope.id, name)
    async for ids in ids_in(connection, old):
        await connection.execute(SQL["retag"], old.id, ids, old.project, empty.project)
    await connection.execute(SQL["move_keys"], workspace, old.project, empty.project)
    await connection.execute(SQL["count_rename"], workspace, at)


async def redirect(connection: Connection, workspace: str, old: str, new: str) -> None:
    """Its checkouts and its logged queries now belong to another name."""
    await connection.execute(SQL["move_checkouts"], workspace, old, new)
    await connection.execute(SQL["move_recalls"], workspace, old, new, json_text(new))


async def ids_in(connection: Connection, scope: Scope) -> AsyncIterator[list[UUID]]:
    ids = [UUID(int=0)]
    while ids := [memory_id for (memory_id,) in await connection.fetch(SQL["ids"], scope.id, ids[-1])]:
        yield ids


async def copy_vectors(connection: Connection, source: Scope, target: Scope, ids: Sequence[UUID]) -> None:
    rows = await connection.fetch(SQL["passages"], source.id, ids)
    await connection.executemany(SQL["put_passage"], [(target.id, *row) for row in rows])


async def copy_traces(connection: Connection, source: Scope, target: Scope, ids: Sequence[UUID]) -> None:
    for table in _TRACES:
        rows = await connection.fetch(f"SELECT * FROM {table} WHERE scope = $1 AND memory = ANY($2)", source.id, ids)
        if rows:
            columns = list(rows[0].keys())
            places = ", ".join(f"${number + 1}" for number in range(len(columns)))
            await connection.executemany(
                f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({places}) ON CONFLICT DO NOTHING",
                [tuple((dict(row) | {"scope": target.id}).values()) for row in rows],
            )


async def clear(connection: Connection, scope: Scope) -> None:
    """What is left of a project once its records are deleted."""
    for table in _OUTLIVE_THEIR_RECORDS:
        await connection.execute(f"DELETE FROM {table} WHERE scope = $1", scope.id)


def _listed(allowed: Allowed) -> list[str] | None:
    return None if allowed is None else list(allowed)
