"""Writing memories. Call these in a transaction that holds the scope's lock."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from memory_service.audit.suspicion import Screening, screen
from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.memories import EarlierPlacement, Memory, Outcome, Placement, Result
from memory_service.recall import cues, words
from memory_service.recall.selection import Shelf
from memory_service.store import facts, passages, word_index
from memory_service.store.database import json_text
from memory_service.store.records import Record
from memory_service.store.scopes import Scope
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("memories")

TextKey = tuple[str, str | None, str | None]
"""What makes two durable memories duplicates: checksum, track and branch."""


@dataclass(frozen=True, slots=True)
class NewRecord:
    """A record with its index entries. Without `vectors` it waits for the background."""

    record: Record
    words: words.WordList
    vectors: passages.Vectors | None = None
    screening: Screening | None = None  # worked out on insert, unless the caller did so off the event loop


async def insert(connection: Connection, scope: Scope, new: Sequence[NewRecord]) -> None:
    shelves = [Shelf.of(one.record.memory) for one in new]
    await connection.execute(
        SQL["insert"],
        scope.id,
        json_text([_as_row(one, shelf) for one, shelf in zip(new, shelves, strict=True)]),
        words.VERSION,
        *passages.columns((one.record.memory.id, shelf, one.vectors) for one, shelf in zip(new, shelves, strict=True)),
        *word_index.growth((shelf, one.words.length) for one, shelf in zip(new, shelves, strict=True)),
    )


def _as_row(new: NewRecord, shelf: Shelf) -> dict[str, object]:
    memory = new.record.memory
    return {name: getattr(memory, name) for name in Memory.__struct_fields__} | {
        "shelf": int(shelf),
        "tier_chosen": new.record.tier_chosen,
        "series": new.record.series,
        "basis": memory.placement.basis,
        "reason": memory.placement.reason,
        # As text inside the row, because jsonb would reorder their keys and rewrite their numbers.
        "metadata": json_text(memory.metadata),
        "outcomes": memory.outcomes and json_text(memory.outcomes),
        "content_truncated": None,
        "cues": cues.of(memory.content),
        **(new.screening or screen(memory))._asdict(),
        "length": new.words.length,
        "terms": new.words.terms,
        "counts": new.words.counts,
    }


async def update(connection: Connection, scope: Scope, before: Memory, after: Record) -> None:
    """Store the changeable fields, and move the index entries if the record changed its shelf."""
    memory, shelf = after.memory, Shelf.of(after.memory)
    await connection.execute(
        SQL["update"],
        scope.id,
        memory.id,
        shelf,
        after.tier_chosen,
        memory.kind,
        memory.tier,
        memory.placement.basis,
        memory.placement.reason,
        memory.track,
        memory.branch,
        memory.tags,
        json_text(memory.metadata),
        memory.outcomes and json_text(memory.outcomes),
        memory.superseded_by,
    )
    if shelf != Shelf.of(before):
        await word_index.reshelve(connection, scope.id, memory.id, shelf)
        await passages.reshelve(connection, scope.id, memory.id, shelf)


async def rewrite(connection: Connection, scope: Scope, new: NewRecord) -> None:
    """Give a record that is not noise another text. It keeps its id, and so its links and outcomes."""
    memory = new.record.memory
    await connection.execute(
        SQL["rewrite"], scope.id, memory.id, memory.content, memory.checksum, cues.of(memory.content)
    )
    await word_index.replace_words(connection, scope.id, memory.id, new.words)
    await passages.replace(connection, scope.id, {memory.id: new.vectors}, {memory.id: memory.content})


async def delete(connection: Connection, scope: Scope, *ids: UUID) -> None:
    await word_index.take_out(connection, scope.id, *ids)
    await facts.drop_evidence(connection, scope, await facts.cited(connection, scope, ids))
    for statement in ("orphan_keys", "delete"):
        await connection.executemany(SQL[statement], [(scope.id, memory_id) for memory_id in ids])


async def current_durable(connection: Connection, scope: Scope, checksums: Collection[str]) -> dict[TextKey, UUID]:
    rows = await connection.fetch(SQL["current_durable"], scope.id, list(checksums)) if checksums else []
    return {(row["checksum"], row["track"], row["branch"]): row["id"] for row in rows}


async def around_in_series(connection: Connection, scope: Scope, record: Record) -> tuple[UUID | None, UUID | None]:
    """The record before this one in its series, unless that is durable, and the one after."""
    position = scope.id, record.series, record.memory.occurred_at, record.memory.id
    before = await connection.fetchval(SQL["series_before"], *position)
    return before, await connection.fetchval(SQL["series_after"], *position)


async def keep_placement(connection: Connection, scope: Scope, memory: Memory, by: str, at: datetime) -> None:
    placement = memory.kind, memory.tier, memory.placement.basis, memory.placement.reason
    await connection.execute(SQL["keep_placement"], scope.id, memory.id, *placement, by, at)


async def placements(connection: Connection, scope: Scope, memory_id: UUID) -> list[EarlierPlacement]:
    return [
        EarlierPlacement(
            kind=Kind(row["kind"]),
            tier=Tier(row["tier"]),
            placement=Placement(Basis(row["basis"]), row["reason"]),
            replaced_by=row["replaced_by"],
            replaced_at=row["replaced_at"],
        )
        for row in await connection.fetch(SQL["placements"], scope.id, memory_id)
    ]


async def add_outcome(connection: Connection, scope: Scope, memory_id: UUID, position: int, outcome: Outcome) -> int:
    """Returns the number of sessions that have now recorded a success."""
    report = outcome.result, outcome.note, outcome.session_id, outcome.principal, outcome.at
    await connection.execute(SQL["add_outcome"], scope.id, memory_id, position, *report)
    return int(await connection.fetchval(SQL["successful_sessions"], scope.id, memory_id))


async def outcomes(connection: Connection, scope: Scope, memory_id: UUID) -> list[Outcome]:
    return [
        Outcome(
            result=Result(row["result"]),
            note=row["note"],
            session_id=row["session_id"],
            principal=row["principal"],
            at=row["at"],
        )
        for row in await connection.fetch(SQL["outcomes"], scope.id, memory_id)
    ]


async def used_keys(
    connection: Connection, scope: Scope, keys: Collection[bytes]
) -> dict[bytes, tuple[bytes | None, UUID | None]]:
    """For each idempotency key in use, the hash of its body and its record; both `None` once that is deleted."""
    rows = await connection.fetch(SQL["used_keys"], scope.id, list(keys)) if keys else []
    return {row["key_hash"]: (row["body_hash"], row["memory"]) for row in rows}


async def use_keys(connection: Connection, scope: Scope, keys: Sequence[tuple[bytes, bytes, UUID]]) -> None:
    if keys:
        await connection.execute(SQL["use_keys"], scope.id, *zip(*keys, strict=True))
