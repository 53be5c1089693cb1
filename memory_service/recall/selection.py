"""Which records a read may see. With `query.py`, which writes it as SQL, the only place that hides noise."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, IntEnum, auto
from typing import Self

from memory_service.capture import names, tags
from memory_service.capture.clean import Cleaner
from memory_service.protocol.kinds import NOISE_KINDS, Kind, Tier
from memory_service.protocol.memories import Memory
from memory_service.protocol.recall import Filters, OutcomeFilter


class Shelf(IntEnum):
    """Where a record is kept. The ordinary shelf has indexes of its own, which the others never weigh on."""

    ORDINARY = 0
    NOISE = 1
    SUPERSEDED = 2
    SUPERSEDED_NOISE = NOISE | SUPERSEDED

    @classmethod
    def of(cls, memory: Memory) -> "Shelf":
        return cls(cls.NOISE * memory.noise + cls.SUPERSEDED * (memory.superseded_by is not None))


class Trait(Enum):
    """The parts into which a briefing sorts records. Each record has exactly one."""

    FACT = auto()
    LASTING = auto()
    REFERENCE = auto()
    RESULT = auto()
    REPORT = auto()
    MACHINERY = auto()


@dataclass(frozen=True, slots=True)
class Selection:
    """Normalised filters over the scopes that a caller may read."""

    scopes: tuple[int, ...]
    shelves: tuple[Shelf, ...] = (Shelf.ORDINARY,)
    equal: tuple[tuple[str, str], ...] = ()
    kinds: tuple[Kind, ...] = ()
    tiers: tuple[Tier, ...] = ()
    tags: tuple[str, ...] = ()
    since: datetime | None = None
    until: datetime | None = None
    outcome: OutcomeFilter | None = None
    trait: Trait | None = None

    @classmethod
    def of(cls, filters: Filters, scopes: list[int]) -> Self:
        wants_noise = filters.include_noise
        if wants_noise is None:
            wants_noise = not NOISE_KINDS.isdisjoint(filters.kinds or ())
        allowed = Shelf.NOISE * wants_noise + Shelf.SUPERSEDED * filters.include_superseded
        columns = {
            "track": names.slug("track", filters.track),
            "branch": names.branch(filters.branch),
            "agent_id": None if filters.agent_id is None else names.agent(filters.agent_id),
            "principal": names.trimmed(filters.principal),
            "session_id": names.trimmed(filters.session_id),
        }
        return cls(
            scopes=tuple(scopes),
            shelves=tuple(shelf for shelf in Shelf if shelf & allowed == shelf),
            equal=tuple((column, value) for column, value in columns.items() if value),
            kinds=tuple(filters.kinds or ()),
            tiers=tuple(filters.tiers or ()),
            tags=tuple(tags.read(filters.tags, Cleaner())),
            since=filters.since,
            until=filters.until,
            outcome=filters.outcome,
        )

    @classmethod
    def everything(cls, scopes: list[int]) -> Self:
        """For reading records by their ids, which hides nothing."""
        return cls(tuple(scopes), tuple(Shelf))

    @property
    def is_narrowed(self) -> bool:
        return any((self.equal, self.kinds, self.tiers, self.tags, self.since, self.until, self.outcome, self.trait))

    @property
    def is_ordinary(self) -> bool:
        return self.shelves == (Shelf.ORDINARY,)

    @property
    def includes_noise(self) -> bool:
        return Shelf.NOISE in self.shelves

    def its_noise(self) -> Self:
        """The noise that passes the same filters."""
        return replace(self, shelves=tuple(dict.fromkeys(Shelf(shelf | Shelf.NOISE) for shelf in self.shelves)))

    def during(self, start: datetime, end: datetime) -> Self:
        return replace(self, since=max(start, self.since or start), until=min(end, self.until or end))

    def sides(self) -> list[Self]:
        """The same records as one or two selections, each of which one partial index can serve."""
        if self.is_ordinary:
            return [self]
        ordinary = tuple(shelf for shelf in self.shelves if shelf is Shelf.ORDINARY)
        shelved = tuple(shelf for shelf in self.shelves if shelf is not Shelf.ORDINARY)
        return [replace(self, shelves=shelves) for shelves in (ordinary, shelved) if shelves]
