"""The recall log and its counters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID, uuid4

from memory_service.protocol.context import Depth
from memory_service.protocol.stats import RecallRoute
from memory_service.store.database import json_text
from memory_service.store.sql import Connection, statements

SQL = statements("audit")

NO_SCOPE = 0

Named = tuple[str, UUID]
"""A record, by workspace and id: one export may be imported into several workspaces."""

# Over this, text is left out and not cut: half a query cannot be replayed, and half a secret cannot be recognised.
LONGEST_TEXT = 1_000


class Window(NamedTuple):
    """A part of one workspace's log. `projects` is `None` for all of them, and `user_id` for everyone."""

    workspace: str
    projects: list[str] | None
    since: datetime | None
    until: datetime | None
    user_id: str | None


class Question(NamedTuple):
    """A query, or a key that missed, and how often it was asked in just this way."""

    query: str
    filters: str | None
    projects: list[str] | None
    user_id: str
    times: int
    last_at: datetime


@dataclass(frozen=True, slots=True)
class Measures:
    """`None` is for what does not apply to the route. `best` is the record that the query is forgotten with."""

    route: RecallRoute
    records: int
    depth: Depth | None = None
    linked: int | None = None
    budget_use: float | None = None
    withheld: int | None = None
    noise_asked: bool | None = None
    best: UUID | None = None

    @property
    def is_empty(self) -> bool:
        return not self.records and self.route is not RecallRoute.CONTEXT_SKIP


@dataclass(frozen=True, slots=True)
class Entry:
    """`projects` is what the recall could read, and `None` for the whole workspace."""

    workspace: str
    user_id: str
    projects: tuple[str, ...] | None
    at: datetime
    milliseconds: float
    measures: Measures
    query: str | None = None
    filters: str | None = None


class Series(NamedTuple):
    """`depth` is empty for a route that has none. `bucket` is the first of `BUCKETS` that the duration is within."""

    route: str
    depth: str
    bucket: float


@dataclass(slots=True)
class Tally:
    recalls: int = 0
    seconds: float = 0.0
    empty: int = 0
    withheld: int = 0
    noise_asked: int = 0

    def add(self, entry: Entry) -> None:
        self.recalls += 1
        self.seconds += entry.milliseconds / 1000
        self.empty += entry.measures.is_empty
        self.withheld += bool(entry.measures.withheld)
        self.noise_asked += bool(entry.measures.noise_asked)


class Sample(NamedTuple):
    """One logged recall. `None` is for what does not apply to its route."""

    at: datetime
    route: str
    depth: str | None
    milliseconds: float
    records: int
    linked: int | None
    budget_use: float | None
    withheld: int | None
    noise_asked: bool | None


async def give_way(connection: Connection) -> None:
    await connection.execute(SQL["give_way"])


async def scopes_of(connection: Connection, records: Collection[Named]) -> dict[Named, int]:
    """Of those memories that still exist."""
    rows = await connection.fetch(SQL["scopes_of"], [memory_id for _, memory_id in records]) if records else []
    return {(workspace, memory_id): scope for workspace, memory_id, scope in rows}


def as_rows(entries: Sequence[Entry], scopes: Mapping[Named, int]) -> str:
    """For `add`. A query whose best record was forgotten in the meantime is forgotten too."""
    rows = []
    for entry in entries:
        best = entry.measures.best
        row = {name: getattr(one, name) for one in (entry, entry.measures) for name in one.__slots__}
        row |= {"id": uuid4(), "scope": NO_SCOPE, "measures": None}
        if best:
            scope = scopes.get((entry.workspace, best))
            row |= {"scope": scope, "memory": best} if scope else {"query": None, "filters": None}
        rows.append(row)
    return json_text(rows)


async def add(connection: Connection, rows: str) -> None:
    await connection.execute(SQL["log"], rows)


async def trim(connection: Connection, workspace: str, keep: int) -> None:
    if newest_dropped := await connection.fetchval(SQL["first_too_many"], workspace, keep):
        await connection.execute(SQL["trim"], workspace, newest_dropped)


class Part(NamedTuple):
    """The queries that could read a project, or any, and that were asked for a user, or for anyone."""

    workspace: str
    project: str | None
    user_id: str | None


async def texts(connection: Connection, part: Part) -> list[tuple[str, str | None]]:
    """Each with its filters."""
    return [(query, filters) for query, filters in await connection.fetch(SQL["texts"], *part)]


async def texts_of_project(connection: Connection, part: Part) -> list[str]:
    """Only those that named the project."""
    return [query for (query,) in await connection.fetch(SQL["texts_of_project"], *part)]


async def forget_texts(connection: Connection, part: Part, queries: Collection[str]) -> None:
    """Their entries stay, so that the figures do."""
    if queries:
        await connection.execute(SQL["forget_texts"], part.workspace, part.project, list(queries), part.user_id)


async def forget_answered(connection: Connection, scope: int, ids: Collection[UUID]) -> None:
    await connection.executemany(SQL["forget_answered"], [(scope, memory_id) for memory_id in ids])


async def samples(connection: Connection, window: Window) -> list[Sample]:
    return [Sample(*row) for row in await connection.fetch(SQL["samples"], *window)]


async def questions(connection: Connection, window: Window, routes: Sequence[str], most: int) -> list[Question]:
    """The latest first."""
    return [Question(*row) for row in await connection.fetch(SQL["questions"], *window, list(routes), most)]


async def count(connection: Connection, tallies: Mapping[tuple[int, str, Series], Tally]) -> None:
    """By scope, workspace and series. Every process takes the rows in the same order."""
    rows = [(scope, workspace, *series, *astuple(tally)) for (scope, workspace, series), tally in tallies.items()]
    await connection.executemany(SQL["count"], sorted(rows))


async def counts(connection: Connection, workspace: str, scopes: list[int] | None) -> dict[Series, Tally]:
    return {Series(*row[:3]): Tally(*row[3:]) for row in await connection.fetch(SQL["counts"], workspace, scopes)}
