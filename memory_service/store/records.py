"""A memory as the store keeps it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC
from operator import itemgetter
from typing import NamedTuple

import msgspec

from memory_service.protocol import jsontext
from memory_service.protocol.kinds import Basis, Kind, Tier, is_noise, layer_of
from memory_service.protocol.memories import Memory, Outcomes, Placement
from memory_service.recall.passages import Span, passages_in
from memory_service.recall.turns import UNTIED, Tie
from memory_service.recall.words import WordList
from memory_service.store.sql import Row

TIE_COLUMNS = [one.name for one in fields(Tie)]

_tie_columns = itemgetter(*TIE_COLUMNS)


@dataclass(frozen=True, slots=True)
class Record:
    """A memory, with what callers do not see."""

    memory: Memory
    tier_chosen: bool = False
    series: str | None = None
    tie: Tie = UNTIED
    cuts: Sequence[int] | None = field(default=None, compare=False)

    @property
    def passages(self) -> list[Span]:
        """Those of a long record were found when it was stored."""
        cuts = self.cuts
        return list(zip(cuts[::2], cuts[1::2], strict=True)) if cuts else passages_in(self.memory.content)

    @property
    def prompt(self) -> str | None:
        """For an answer, the opening of the prompt that it answers."""
        return self.tie.prompt


class Analysis(NamedTuple):
    """What that version of the rules made of a record."""

    version: int
    words: WordList
    cues: int
    suspicion: int
    gist: int | None
    cuts: list[int] | None


def tie_in(row: Row) -> Tie:
    return Tie(*_tie_columns(row))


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
        user_id=row["user_id"] or None,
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
        expires_at=row["expires_at"] and row["expires_at"].replace(tzinfo=UTC),  # the last instant comes without a zone
    )
    return Record(memory, row["tier_chosen"], row["series"], tie_in(row), row["cuts"])
