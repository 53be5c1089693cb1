"""A memory as the store keeps it."""

from dataclasses import dataclass

import msgspec

from memory_service.protocol import jsontext
from memory_service.protocol.kinds import Basis, Kind, Tier, is_noise, layer_of
from memory_service.protocol.memories import Memory, Outcomes, Placement
from memory_service.store.types import Row


@dataclass(frozen=True, slots=True)
class Record:
    """A memory, with what callers do not see."""

    memory: Memory
    tier_chosen: bool = False
    series: str | None = None


def from_row(row: Row, project: str) -> Record:
    kind, tier = Kind(row["kind"]), Tier(row["tier"])
    memory = Memory(
        id=row["id"],
        content=row["content"],
        kind=kind,
        tier=tier,
        layer=layer_of(tier),
        noise=is_noise(kind, tier),
        placement=Placement(Basis(row["basis"]), row["reason"]),
        project=project,
        track=row["track"],
        branch=row["branch"],
        tags=row["tags"],
        agent_id=row["agent_id"],
        principal=row["principal"],
        session_id=row["session_id"],
        source=row["source"],
        thought_type=row["thought_type"],
        metadata=jsontext.decode(row["metadata"]),
        checksum=row["checksum"],
        superseded_by=row["superseded_by"],
        fact_key=row["fact_key"],
        outcomes=row["outcomes"] and msgspec.json.decode(row["outcomes"], type=Outcomes),
        occurred_at=row["occurred_at"],
        created_at=row["created_at"],
    )
    return Record(memory, row["tier_chosen"], row["series"])
