"""The recall log and its counters."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import astuple
from datetime import datetime
from typing import NamedTuple
from uuid import UUID, uuid4

from memory_service.audit.entries import LONGEST_TEXT, Entry
from memory_service.audit.indicators import Sample
from memory_service.audit.tallies import Series, Tally
from memory_service.store.database import json_text
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("audit")

NO_SCOPE = 0

Named = tuple[str, UUID]
"""A record, by workspace and id: one export may be imported into several workspaces."""


class Window(NamedTuple):
    """A part of one workspace's log. `projects` is `None` for all of them."""

    workspace: str
    projects: list[str] | None
    since: datetime | None
    until: datetime | None


class Question(NamedTuple):
    """A query, or a key that missed, and how often it was asked in just this way."""

    query: str
    filters: str | None
    projects: list[str] | None
    times: int
    last_at: datetime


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


async def forget_query(connection: Connection, workspace: str, text: str) -> None:
    """A prompt is often stored and sent as a query too."""
    if len(query := text.strip()) <= LONGEST_TEXT:
        await connection.execute(SQL["forget_query"], workspace, query)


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
