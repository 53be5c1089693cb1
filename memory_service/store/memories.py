"""Writing memories. Call these in a transaction that holds the scope's lock."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from msgspec import structs

from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.memories import EarlierPlacement, Edit, Memory, Outcome, Placement, Result
from memory_service.recall.passages import PASSAGE_CHARS
from memory_service.store import facts, passages, recalls, word_index
from memory_service.store.database import json_text
from memory_service.store.records import TIE_COLUMNS, Analysis, Record
from memory_service.store.scopes import SHARED, Scope
from memory_service.store.selection import Visibility
from memory_service.store.sql import Connection, statements

SQL = statements("memories")

TextKey = tuple[object, ...]


def text_key(memory: Memory) -> TextKey:
    """What makes two durable memories duplicates."""
    whose = memory.user_id or SHARED, memory.principal, memory.agent_id
    return memory.checksum, memory.track, memory.branch, *whose, memory.expires_at


@dataclass(frozen=True, slots=True)
class NewRecord:
    """A record with its index entries. Without `vectors` it waits for the background."""

    record: Record
    analysis: Analysis
    vectors: passages.Vectors | None = None


async def insert(connection: Connection, scope: Scope, new: Sequence[NewRecord]) -> None:
    visibilities = [Visibility.of(one.record.memory) for one in new]
    await connection.execute(
        SQL["insert"],
        scope.id,
        json_text([_as_row(one, visibility) for one, visibility in zip(new, visibilities, strict=True)]),
        min(one.analysis.version for one in new),
        *passages.columns(
            (
                one.record.memory.id,
                one.record.memory.user_id or SHARED,
                visibility,
                one.record.memory.occurred_at,
                one.vectors,
            )
            for one, visibility in zip(new, visibilities, strict=True)
        ),
        *word_index.growth(
            word_index.Indexed(one.record.memory.user_id or SHARED, visibility, one.analysis.words)
            for one, visibility in zip(new, visibilities, strict=True)
        ),
    )
    await word_index.add_languages(connection, scope.id, {name for one in new for name in one.analysis.words.languages})


def _as_row(new: NewRecord, visibility: Visibility) -> dict[str, object]:
    memory = new.record.memory
    return {name: getattr(memory, name) for name in Memory.__struct_fields__} | {
        "visibility": int(visibility),
        "user_id": memory.user_id or SHARED,
        "tier_chosen": new.record.tier_chosen,
        "series": new.record.series,
        **{name: getattr(new.record.tie, name) for name in TIE_COLUMNS},
        "basis": memory.placement.basis,
        "reason": memory.placement.reason,
        # As text inside the row, because jsonb would reorder their keys and rewrite their numbers.
        "metadata": json_text(memory.metadata),
        "outcomes": memory.outcomes and json_text(memory.outcomes),
        "content_truncated": None,
        "cues": new.analysis.cues,
        "suspicion": new.analysis.suspicion,
        "gist": new.analysis.gist,
        "cuts": new.analysis.cuts,
        **{name: getattr(new.analysis.words, name) for name in ("length", "terms", "counts", "places")},
    }


async def update(connection: Connection, scope: Scope, before: Memory, after: Record) -> None:
    """Store the changeable fields, and move the index entries if the record changed its user or its visibility."""
    memory, visibility, user_id = after.memory, Visibility.of(after.memory), after.memory.user_id or SHARED
    await connection.execute(
        SQL["update"],
        scope.id,
        memory.id,
        visibility,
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
        user_id,
        memory.expires_at,
    )
    if (visibility, memory.user_id) != (Visibility.of(before), before.user_id) or before.expires_at:
        await word_index.move(connection, scope.id, memory.id, user_id, visibility)
        await passages.move(connection, scope.id, memory.id, user_id, visibility)
    if before.noise and not memory.noise and len(memory.content) > PASSAGE_CHARS:  # only its ends have vectors
        await passages.requeue(connection, scope.id, memory)


async def expiring(connection: Connection, now: datetime) -> list[tuple[int, UUID]]:
    """Some records whose time is up, and that are not hidden yet."""
    return [(row["scope"], row["id"]) for row in await connection.fetch(SQL["expiring"], now)]


async def rewrite(connection: Connection, scope: Scope, new: NewRecord) -> None:
    """Give a record another text. It keeps its id, and so its links and outcomes."""
    memory = new.record.memory
    await connection.execute(SQL["rewrite"], scope.id, memory.id, memory.content, memory.checksum)
    await set_analysis(connection, scope.id, new)
    made_from = passages.Texts(memory.content, new.record.prompt, memory.kind if memory.noise else None)
    await passages.replace(connection, scope.id, {memory.id: new.vectors}, {memory.id: made_from})


async def set_analysis(connection: Connection, scope: int, new: NewRecord) -> None:
    memory_id, (version, words, *others) = new.record.memory.id, new.analysis
    await connection.execute(SQL["set_analysis"], scope, memory_id, *others)
    await word_index.replace_words(connection, scope, memory_id, words, version)


async def delete(connection: Connection, scope: Scope, *ids: UUID) -> None:
    await word_index.take_out(connection, scope.id, *ids)
    await facts.drop_evidence(connection, scope, await facts.cited(connection, scope, ids))
    await recalls.forget_answered(connection, scope.id, ids)
    for statement in ("orphan_keys", "delete"):
        await connection.executemany(SQL[statement], [(scope.id, memory_id) for memory_id in ids])


async def current_durable(connection: Connection, scope: Scope, like: Sequence[Memory]) -> dict[TextKey, UUID]:
    checksums, users = {one.checksum for one in like}, {one.user_id or SHARED for one in like}
    rows = await connection.fetch(SQL["current_durable"], scope.id, list(checksums), list(users)) if like else []
    return {tuple(row)[:-1]: row["id"] for row in rows}


async def around_in_series(connection: Connection, scope: Scope, record: Record) -> tuple[UUID | None, UUID | None]:
    """The record before this one in its series, unless that is durable, and the one after."""
    position = scope.id, record.series, record.memory.occurred_at, record.memory.id, record.memory.user_id or SHARED
    before = await connection.fetchval(SQL["series_before"], *position)
    return before, await connection.fetchval(SQL["series_after"], *position)


async def misdated(connection: Connection, scope: Scope) -> list[UUID]:
    """Records that are dated more than two minutes after their capture, at a time that is still to come."""
    return [row["id"] for row in await connection.fetch(SQL["misdated"], scope.id)]


async def misdated_scopes(connection: Connection) -> list[Scope]:
    ids = [row["scope"] for row in await connection.fetch(SQL["misdated_scopes"])]
    return [Scope(*row) for row in await connection.fetch(SQL["scopes"], ids)] if ids else []


async def set_time(connection: Connection, scope: Scope, memory: Memory) -> None:
    """Also where an answer keeps it as the time of its prompt."""
    await connection.execute(SQL["set_time"], scope.id, memory.id, memory.occurred_at, json_text(memory.metadata))
    if memory.kind is Kind.USER_PROMPT:
        await connection.execute(SQL["set_prompt_time"], scope.id, memory.id, memory.occurred_at, memory.session_id)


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


async def keep_edit(connection: Connection, scope: Scope, memory_id: UUID, edit: Edit) -> None:
    await connection.execute(SQL["keep_edit"], scope.id, memory_id, *structs.astuple(edit))


async def edits(connection: Connection, scope: Scope, memory_id: UUID) -> list[Edit]:
    return [Edit(**dict(row)) for row in await connection.fetch(SQL["edits"], scope.id, memory_id)]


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
