"""Passages and their vectors, the models that made them, and the queue of records that wait for one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from memory_service.protocol.memories import checksum_of
from memory_service.recall.selection import Shelf
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("passages")

NO_MODEL = 0

_MODELS_LOCK = 7411_0002
_MOST_INDEXED_DIMENSIONS = 4_000
_INDEXING_SECONDS = 86_400  # it reads every passage, which may take longer than a statement is given
_SIDES = {"ordinary": "shelf = 0", "shelved": "shelf <> 0"}


class Model(NamedTuple):
    id: int
    dimensions: int


@dataclass(frozen=True, slots=True)
class Vectors:
    """The passages of one record: a span of its content and a row of `values` for each."""

    model: int
    spans: list[tuple[int, int]]
    values: NDArray[np.float32]


def columns(records: Iterable[tuple[UUID, Shelf, Vectors | None]]) -> list[tuple[object, ...]]:
    """The rows of these records in `passages`, column by column, for `unnest`."""
    rows: list[tuple[object, ...]] = []
    for memory_id, shelf, vectors in records:
        if vectors is None:
            rows.append((memory_id, 0, shelf, NO_MODEL, 0, 0, None))
            continue
        for ordinal, (span, vector) in enumerate(zip(vectors.spans, vectors.values, strict=True)):
            rows.append((memory_id, ordinal, shelf, vectors.model, *span, HalfVector(vector)))
    return list(zip(*rows, strict=True))


async def activate_model(connection: Connection, identity: str, name: str, dimensions: int, now: datetime) -> Model:
    """Make this the model that records are embedded with, and give it the vector indexes. Needs a transaction."""
    await connection.execute(f"SELECT pg_advisory_xact_lock({_MODELS_LOCK})")
    known = await connection.fetchval(SQL["find_model"], identity)
    if known is not None and known == await active_model(connection):
        return Model(known, dimensions)
    model = Model(known or await connection.fetchval(SQL["add_model"], identity, name, dimensions, now), dimensions)
    await connection.execute(SQL["activate_model"], model.id, name, now)
    for side, shelves in _SIDES.items():
        for other in await connection.fetch(SQL["other_models"], model.id):
            await connection.execute(f"DROP INDEX IF EXISTS passages_{side}_{other['id']:d}")
        if dimensions <= _MOST_INDEXED_DIMENSIONS:
            await connection.execute(
                f"CREATE INDEX IF NOT EXISTS passages_{side}_{model.id:d} ON passages"
                f" USING hnsw ((embedding::halfvec({dimensions:d})) halfvec_ip_ops)"
                f" WHERE model = {model.id:d} AND {shelves}",
                timeout=_INDEXING_SECONDS,
            )
    return model


async def active_model(connection: Connection) -> int | None:
    found = await connection.fetchval(SQL["active_model"])
    return None if found is None else int(found)


async def count_waiting(connection: Connection, model: int | None, scopes: Sequence[int]) -> int:
    return int(await connection.fetchval(SQL["count_waiting"], -1 if model is None else model, scopes))


async def waiting(
    connection: Connection, model: int, now: datetime, most: int, *, ordinary: bool
) -> dict[int, list[UUID]]:
    """Some records that lack this model's vectors and that nobody is working on, by scope."""
    shelves = (0, 0) if ordinary else (1, 3)
    by_scope = defaultdict(list)
    for other in [NO_MODEL, *(row["id"] for row in await connection.fetch(SQL["other_models"], model))]:
        for row in await connection.fetch(SQL["waiting"], other, now, *shelves, most):
            by_scope[row["scope"]].append(row["memory"])
        if by_scope:
            break
    return by_scope


async def lease(
    connection: Connection, scope: int, ids: Sequence[UUID], model: int, now: datetime, until: datetime
) -> dict[UUID, str]:
    """Claim those of the records that no other process has claimed, and return their contents."""
    leased = [row["memory"] for row in await connection.fetch(SQL["lease"], scope, ids, model, now, until)]
    return {row["id"]: row["content"] for row in await connection.fetch(SQL["contents"], scope, leased)}


async def extend_lease(connection: Connection, scope: int, ids: Sequence[UUID], until: datetime) -> None:
    await connection.execute(SQL["extend_lease"], scope, ids, until)


async def replace(
    connection: Connection, scope: int, vectors: Mapping[UUID, Vectors | None], made_from: Mapping[UUID, str]
) -> None:
    """Swap these records' passages for new ones, unless their text has changed meanwhile. Needs a transaction."""
    found = await connection.fetch(SQL["hold_records"], scope, list(vectors))
    if held := [row for row in found if row["checksum"] == checksum_of(made_from[row["id"]])]:
        await connection.execute(SQL["drop"], scope, [row["id"] for row in held])
        rows = columns((row["id"], Shelf(row["shelf"]), vectors[row["id"]]) for row in held)
        await connection.execute(SQL["add"], scope, *rows)


async def reshelve(connection: Connection, scope: int, memory_id: UUID, shelf: Shelf) -> None:
    await connection.execute(SQL["reshelve"], scope, memory_id, shelf)
