"""Passages and their vectors, the models that made them, and the queue of records that wait for one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from memory_service.protocol.kinds import Kind, Tier, is_noise
from memory_service.protocol.memories import Memory, checksum_of
from memory_service.recall.passages import OF_THE_TURN
from memory_service.store.selection import Visibility
from memory_service.store.sql import Connection, Row, statements

SQL = statements("passages")

NO_MODEL = 0

_MODELS_LOCK = 7411_0002
_MOST_INDEXED_DIMENSIONS = 4_000
_INDEXING_SECONDS = 86_400  # it reads every passage, which may take longer than a statement is given
_SIDES = {"ordinary": "visibility = 0", "hidden": "visibility <> 0"}


class Model(NamedTuple):
    id: int
    dimensions: int


class Texts(NamedTuple):
    """What is embedded of a record. `noise` is its kind, if it is noise, and `speaker` the name on a message."""

    content: str
    prompt: str | None = None
    noise: Kind | None = None
    speaker: str | None = None


class Piece(NamedTuple):
    """What one vector was made of: a span of the passage at that place, or of the prompt."""

    place: int
    start: int
    stop: int


@dataclass(frozen=True, slots=True)
class Vectors:
    """The vectors of one record: one of `values` for each piece."""

    model: int
    pieces: list[Piece]
    values: Sequence[NDArray[np.floating[Any]]]


def columns(records: Iterable[tuple[UUID, str, Visibility, datetime, Vectors | None]]) -> list[tuple[object, ...]]:
    """The rows of these records in `passages`, column by column, for `unnest`."""
    rows: list[tuple[object, ...]] = []
    for memory_id, user_id, visibility, occurred_at, vectors in records:
        if vectors is None:
            rows.append((memory_id, 0, visibility, NO_MODEL, 0, 0, 0, None, user_id, occurred_at))
            continue
        for ordinal, (piece, vector) in enumerate(zip(vectors.pieces, vectors.values, strict=True)):
            rows.append((memory_id, ordinal, visibility, vectors.model, *piece, HalfVector(vector), user_id, None))
    return list(zip(*rows, strict=True))


async def activate_model(connection: Connection, identity: str, name: str, dimensions: int, now: datetime) -> Model:
    """Make this the model that records are embedded with, and give it the vector indexes. Needs a transaction."""
    await connection.execute(f"SELECT pg_advisory_xact_lock({_MODELS_LOCK})")
    known = await connection.fetchval(SQL["find_model"], identity)
    if known is not None and known == await active_model(connection):
        return Model(known, dimensions)
    model = Model(known or await connection.fetchval(SQL["add_model"], identity, name, dimensions, now), dimensions)
    await connection.execute(SQL["activate_model"], model.id, name, now)
    for side, visibilities in _SIDES.items():
        for other in await connection.fetch(SQL["other_models"], model.id):
            await connection.execute(f"DROP INDEX IF EXISTS passages_{side}_{other['id']:d}")
        if dimensions <= _MOST_INDEXED_DIMENSIONS:
            await connection.execute(
                f"CREATE INDEX IF NOT EXISTS passages_{side}_{model.id:d} ON passages"
                f" USING hnsw ((embedding::halfvec({dimensions:d})) halfvec_ip_ops)"
                f" WHERE model = {model.id:d} AND {visibilities}",
                timeout=_INDEXING_SECONDS,
            )
    return model


async def active_model(connection: Connection) -> int | None:
    found = await connection.fetchval(SQL["active_model"])
    return None if found is None else int(found)


async def count_waiting(connection: Connection, model: int | None, scopes: Sequence[int]) -> tuple[int, int]:
    """How many records wait, and how many of those are hidden."""
    ((waiting, hidden),) = await connection.fetch(SQL["count_waiting"], -1 if model is None else model, scopes)
    return waiting, hidden


async def waiting(
    connection: Connection, model: int, now: datetime, most: int, *, ordinary: bool
) -> dict[int, list[UUID]]:
    """Some records that lack this model's vectors and that nobody is working on, by scope."""
    visibilities = (0, 0) if ordinary else (1, max(Visibility))
    by_scope = defaultdict(list)
    for other in [NO_MODEL, *(row["id"] for row in await connection.fetch(SQL["other_models"], model))]:
        for row in await connection.fetch(SQL["waiting"], other, now, *visibilities, most):
            by_scope[row["scope"]].append(row["memory"])
        if by_scope:
            break
    return by_scope


async def lease(
    connection: Connection, scope: int, ids: Sequence[UUID], model: int, now: datetime, until: datetime
) -> dict[UUID, Texts]:
    """Claim those of the records that no other process has claimed, and return their texts."""
    leased = [row["memory"] for row in await connection.fetch(SQL["lease"], scope, ids, model, now, until)]
    rows = await connection.fetch(SQL["contents"], scope, leased)
    return {row["id"]: Texts(row["content"], row["prompt"], _noise_in(row), row["speaker"]) for row in rows}


def _noise_in(row: Row) -> Kind | None:
    return Kind(row["kind"]) if is_noise(Kind(row["kind"]), Tier(row["tier"])) else None


async def extend_lease(connection: Connection, scope: int, ids: Sequence[UUID], until: datetime) -> None:
    await connection.execute(SQL["extend_lease"], scope, ids, until)


async def replace(
    connection: Connection, scope: int, vectors: Mapping[UUID, Vectors | None], made_from: Mapping[UUID, Texts]
) -> None:
    """Swap these records' passages for new ones, unless their text has changed meanwhile. Needs a transaction."""
    found = await connection.fetch(SQL["hold_records"], scope, list(vectors))
    embedded = {key: (checksum_of(texts.content), texts.prompt, texts.noise) for key, texts in made_from.items()}
    if held := [row for row in found if (row["checksum"], row["prompt"], _noise_in(row)) == embedded[row["id"]]]:
        await connection.execute(SQL["drop"], scope, [row["id"] for row in held])
        rows = columns(
            (row["id"], row["user_id"], Visibility(row["visibility"]), row["occurred_at"], vectors[row["id"]])
            for row in held
        )
        await connection.execute(SQL["add"], scope, *rows)


async def move(connection: Connection, scope: int, memory_id: UUID, user_id: str, visibility: Visibility) -> None:
    await connection.execute(SQL["move"], scope, memory_id, visibility, user_id)


async def requeue(connection: Connection, scope: int, memory: Memory) -> None:
    """Have a record embedded again. Its vectors serve until then, but for that of an answer's prompt."""
    await connection.execute(SQL["drop_place"], scope, memory.id, OF_THE_TURN)
    await connection.execute(SQL["keep_first"], scope, memory.id)
    await connection.execute(SQL["requeue"], scope, memory.id, memory.occurred_at)
