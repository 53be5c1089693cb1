"""The investigator's view: what was hidden, and whether it should have been."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from msgspec import Struct

from memory_service.protocol.base import Limit, Name, Notice, Operation, Request, Role, Time
from memory_service.protocol.facts import Fact
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import Corrected, Dismissal, Memory, MemoryId
from memory_service.protocol.recall import Filters, Hit, Search

PURPOSE_HEADER = "Memory-Purpose"
INVESTIGATION = "investigation"
"""A request with this purpose stays out of the recall log."""

SignName = Literal["rule", "decision", "preference", "lesson", "failure", "repeated", "opened", "close_call"]


class BothWays(Struct, kw_only=True):
    """One search, answered without noise and with it.

    `pushed_out` is what only the ordinary answer holds; `noise` is the noise in the other. Both are in rank order.
    """

    ordinary: list[Hit]
    everything: list[Hit]
    pushed_out: list[UUID]
    noise: list[UUID]
    withheld: int
    warnings: list[Notice]


class Period(Request, kw_only=True):
    """A part of the recall log. Without `project`, every project that the caller may read."""

    project: Name | None = None
    since: Time | None = None
    until: Time | None = None


class Replay(Period, kw_only=True):
    """The latest `limit` distinct queries of the recall log, each answered both ways with its own filters."""

    limit: Limit = 20


class Excerpt(Struct, kw_only=True):
    """The opening of a record."""

    id: UUID
    kind: Kind
    noise: bool
    text: str


class Replayed(Struct, kw_only=True):
    """A query that was asked `times` times, how many results it has now, and what noise would do to them."""

    query: str
    project: str | None
    times: int
    last_at: datetime
    ordinary: int
    everything: int
    pushed_out: list[Excerpt]
    noise: list[Excerpt]


class ReplayReport(Struct, kw_only=True):
    """`crowded` queries would lose a result to noise; `only_noise` ones find nothing without it.

    `noise_share` is of all results with noise included, and `pushed_out_share` of all ordinary ones.
    """

    queries: int
    crowded: int
    only_noise: int
    noise_share: float | None
    pushed_out_share: float | None
    results: list[Replayed]
    warnings: list[Notice]


class ListSuspects(Filters, kw_only=True):
    """Noise that may have been cooled wrongly. The filters narrow it; noise is always included."""

    limit: Limit = 50


class Suspect(Memory, kw_only=True):
    """A noise record that looks worth keeping. `why` says in words what `signs` name; `weight`, up to 100, ranks it."""

    why: str
    signs: list[SignName]
    weight: int
    copies: int


class Suspects(Struct):
    """The likeliest first. Records that say the same appear once, as the newest of their `copies`."""

    results: list[Suspect]
    more: bool


class Promote(MemoryId):
    """Brings noise into ordinary recall: by default a prompt as `durable`, and an event as `warm`."""

    kind: Kind | None = None
    tier: Tier | None = None


class AuditFacts(Period, kw_only=True):
    """`limit` bounds each list. `since` and `until` apply to searches and lookups."""

    limit: Limit = 50


class Answerable(Struct, kw_only=True):
    """A search that names a fact, which a lookup of `key` would have answered."""

    query: str
    project: str
    key: str
    times: int
    last_at: datetime


class MissedLookup(Struct, kw_only=True):
    """A key that was looked up in vain, and that still has no value."""

    key: str
    project: str
    times: int
    last_at: datetime
    suggestions: list[str]


class BackedFact(Fact, kw_only=True):
    """A current fact, with the first ten records of its evidence."""

    backing: list[Excerpt]


class FactCounts(Struct):
    """Current facts. One may be both stale and unverified."""

    current: int
    stale: int
    unverified: int


class FactsAudit(Struct, kw_only=True):
    """Each fact is in the first of `stale`, `unverified` and `verified` that fits it, the oldest first."""

    answerable: list[Answerable]
    missed: list[MissedLookup]
    stale: list[BackedFact]
    unverified: list[BackedFact]
    verified: list[BackedFact]
    counts: FactCounts
    warnings: list[Notice]


AUDIT_COMPARE = Operation(
    "audit_compare", "POST", "/v1/audit/compare", Search, BothWays, Role.READER, "Search without noise and with it"
)
AUDIT_REPLAY = Operation(
    "audit_replay", "GET", "/v1/audit/replay", Replay, ReplayReport, Role.READER, "Replay recent queries both ways"
)
AUDIT_FACTS = Operation(
    "audit_facts", "GET", "/v1/audit/facts", AuditFacts, FactsAudit, Role.READER, "See how well facts are serving"
)
SUSPECTS = Operation(
    "suspects", "GET", "/v1/audit/suspects", ListSuspects, Suspects, Role.READER, "List noise that looks worth keeping"
)
PROMOTE = Operation(
    "promote", "POST", "/v1/audit/suspects/{id}/promote", Promote, Corrected, Role.WRITER, "Bring noise into recall"
)
DISMISS = Operation(
    "dismiss", "POST", "/v1/audit/suspects/{id}/dismiss", MemoryId, Dismissal, Role.WRITER, "Dismiss a suspect for good"
)
