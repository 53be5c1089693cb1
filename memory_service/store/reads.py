"""Runs what the query builder writes."""

import struct
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from uuid import UUID

import numpy as np
from asyncpg.pgproto import pgproto
from numpy.typing import NDArray
from pgvector import HalfVector

from memory_service.protocol.kinds import Kind, Tier
from memory_service.recall.conversation import Candidate, Surroundings
from memory_service.recall.evidence import VectorMatch
from memory_service.recall.keywords import Size
from memory_service.store import query
from memory_service.store.filters import Section
from memory_service.store.passages import Model
from memory_service.store.records import Record, from_row
from memory_service.store.scopes import Scope
from memory_service.store.selection import Selection
from memory_service.store.sql import Connection, Row

_CANDIDATE = struct.Struct(">16sqi")
_POSTGRES_EPOCH = 946_684_800
_TIERS = {tier.value.encode(): tier for tier in Tier}


async def fetch(connection: Connection, statement: query.Statement) -> list[Row]:
    return await connection.fetch(statement.text, *statement.arguments)


def _uuids(keys: Iterable[bytes]) -> list[UUID]:
    return list(map(pgproto.UUID, keys))  # several times faster to make and to send than the standard kind


async def records(
    connection: Connection,
    selection: Selection,
    projects: Mapping[int, str],
    ids: Sequence[UUID],
    content_chars: int | None = None,
) -> dict[UUID, Record]:
    """Those of the records that the selection holds, in the order of `ids`."""
    rows = await fetch(connection, query.records(selection, ids, content_chars)) if ids else []
    found = {row["id"]: row for row in rows}
    return {key: from_row(row, projects[row["scope"]]) for key in ids if (row := found.get(key))}


async def by_id(
    connection: Connection, scope: Scope, ids: Sequence[UUID], content_chars: int | None = None
) -> dict[UUID, Record]:
    """Records of one project that the scope's users see, hidden or not."""
    return await records(
        connection, Selection.everything([scope.id], scope.users), {scope.id: scope.project}, ids, content_chars
    )


async def found_by(
    connection: Connection,
    statement: query.Statement,
    selection: Selection,
    projects: Mapping[int, str],
    content_chars: int | None,
) -> list[Record]:
    """The records whose ids a statement finds, in its order."""
    ids = [row["id"] for row in await fetch(connection, statement)]
    return list((await records(connection, selection, projects, ids, content_chars)).values())


async def newest(
    connection: Connection, selection: Selection, limit: int, before: tuple[datetime, UUID] | None = None
) -> list[tuple[datetime, UUID]]:
    return [(row[0], row[1]) for row in await fetch(connection, query.newest(selection, limit, before))]


async def newest_by_section(
    connection: Connection, selection: Selection, most: Mapping[Section, int]
) -> dict[Section, list[UUID]]:
    rows = await fetch(connection, query.newest_by_section(selection, most))
    return {section: [row[1] for row in rows if row[0] == section][:limit] for section, limit in most.items()}


async def count(connection: Connection, side: Selection, most: int) -> int:
    return int((await fetch(connection, query.count(side, most)))[0][0])


async def size(connection: Connection, selection: Selection) -> Size:
    ((records, words, hidden, languages),) = await fetch(connection, query.size(selection))
    return Size(records, words, hidden, tuple(languages))


async def latest_of_sessions(
    connection: Connection, selection: Selection, limit: int
) -> dict[tuple[int, str], query.Position]:
    rows = await fetch(connection, query.latest(selection, limit))
    return {(scope, session): (at, key) for at, key, scope, session in rows}


async def copied(connection: Connection, selection: Selection, keys: Iterable[bytes]) -> list[tuple[list[bytes], int]]:
    return [(row[0], row[1]) for row in await fetch(connection, query.copied(selection, _uuids(keys)))]


async def postings(
    connection: Connection, selection: Selection, terms: Sequence[int], most: int
) -> list[tuple[int, bytes]]:
    sides = selection.by_index() if terms else []
    return [(row[0], row[1]) for side in sides for row in await fetch(connection, query.postings(side, terms, most))]


async def postings_of(
    connection: Connection, selection: Selection, keys: Iterable[bytes], terms: Sequence[int]
) -> list[tuple[int, bytes]]:
    return [(row[0], row[1]) for row in await fetch(connection, query.postings_of(selection, _uuids(keys), terms))]


async def nearest(
    connection: Connection, side: Selection, model: Model, vector: NDArray[np.float32], scan: query.Scan, limit: int
) -> list[VectorMatch]:
    rows = await fetch(connection, query.nearest(side, model.id, model.dimensions, HalfVector(vector), scan, limit))
    return [VectorMatch(-distance, memory, place, start) for memory, place, start, distance in rows]


async def times(connection: Connection, selection: Selection, keys: Iterable[bytes]) -> dict[bytes, float]:
    """When each record occurred, in epoch seconds."""
    return {row[0]: row[1] for row in await fetch(connection, query.times(selection, _uuids(keys)))}


async def surroundings(
    connection: Connection, selection: Selection, keys: Iterable[bytes], reach: int
) -> list[Surroundings]:
    rows = await fetch(connection, query.surroundings(selection, _uuids(keys), reach))
    return [
        Surroundings(
            _candidate(record),
            Kind(kind),
            thought_type,
            session,
            conversation,
            [*map(_candidate, earlier)],
            [*map(_candidate, later)],
            has_copies,
            source,
        )
        for record, kind, thought_type, session, conversation, earlier, later, has_copies, source in rows
    ]


def _candidate(packed: bytes) -> Candidate:
    key, microseconds, cues = _CANDIDATE.unpack_from(packed)
    return Candidate(key, microseconds / 1e6 + _POSTGRES_EPOCH, cues, _TIERS[packed[_CANDIDATE.size :]])


async def holding_most(connection: Connection, side: Selection, words: Sequence[Sequence[int]], most: int) -> int:
    return int((await fetch(connection, query.holding_most(side, words, most)))[0][0]) if words else 0
