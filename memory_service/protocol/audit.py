"""The investigator's view: what was hidden, and whether it should have been."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from msgspec import Meta, Struct, field

from memory_service.protocol.base import Cursor, ForUser, Limit, Name, Notice, Offset, Operation, Role, Time
from memory_service.protocol.facts import BackedFact, Key
from memory_service.protocol.kinds import Kind, Tier
from memory_service.protocol.memories import Corrected, Dismissal, Excerpt, Memory, MemoryId
from memory_service.protocol.recall import Filters, Hit, Search
from memory_service.protocol.rules import RULE_CHARS, Reversal

PURPOSE_HEADER = "Memory-Purpose"
INVESTIGATION = "investigation"
"""A request with this purpose stays out of the recall log."""

RuleText = Annotated[str, Meta(min_length=1, max_length=RULE_CHARS)]
RuleType = Literal["convention", "preference", "decision", "lesson"]
SignName = Literal["rule", "decision", "preference", "lesson", "failure", "repeated", "opened", "close_call"]


class NoiseComparison(Struct, kw_only=True):
    """One search, answered without noise and with it.

    `pushed_out` are the ordinary results whose places the `noise` takes. Both are in rank order.
    """

    ordinary: list[Hit]
    everything: list[Hit]
    pushed_out: list[UUID]
    noise: list[UUID]
    withheld: int
    warnings: list[Notice]


class Period(ForUser, kw_only=True):
    """A part of the recall log. Without `project`, every project that the caller may read."""

    project: Name | None = None
    since: Time | None = None
    until: Time | None = None
    all_users: bool = False


class Replay(Period, kw_only=True):
    """The latest `limit` distinct queries of the recall log, each answered with and without the noise."""

    limit: Limit = 20
    offset: Offset = 0


class Replayed(Struct, kw_only=True):
    """A query that was asked `times` times, how many results it has now, and what noise would do to them."""

    query: str
    project: str | None
    filters: Annotated[dict[str, Any], Meta(description="Its other fields, such as `limit`, as a search takes them.")]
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
    total: Annotated[int, Meta(description="The distinct queries of the period. The figures are of those replayed.")]
    crowded: int
    only_noise: int
    noise_share: float | None
    pushed_out_share: float | None
    results: list[Replayed]
    warnings: list[Notice]


class ListSuspects(Filters, kw_only=True):
    """Noise that may have been cooled wrongly. The filters narrow it; noise is always included."""

    dismissed: Annotated[bool, Meta(description="List the dismissed ones instead, the newest first.")] = False
    limit: Limit = 50
    cursor: Cursor | None = None


class Suspect(Memory, kw_only=True):
    """A noise record that looks worth keeping. `why` says in words what `signs` name; `weight`, up to 100, ranks it.

    `passage` is the sentence that speaks for it, and `words` are those that decided."""

    why: str
    signs: list[SignName]
    weight: int
    copies: int
    passage: str | None = None
    words: list[str] = field(default_factory=list)
    dismissal: Dismissal | None = None


def pattern_of(words: list[str]) -> str:
    """Finds a suspect's deciding words, but not inside other words of a script that has spaces."""
    wordings = "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
    return rf"(?:(?<![A-Za-z])|(?![A-Za-z]))(?:{wordings})(?:(?![A-Za-z])|(?<![A-Za-z]))"


class Suspects(Struct):
    """The likeliest first. Records that say the same appear once, as the newest of their `copies`."""

    results: list[Suspect]
    more: bool
    total: int
    next_cursor: str | None
    reversals: list[Reversal] = field(default_factory=list)


class Promote(MemoryId):
    """Brings noise into ordinary recall: by default a prompt as `durable`, and an event as `warm`.

    With `content` it stays noise, and those words are kept as a rule that derives from it."""

    kind: Kind | None = None
    tier: Tier | None = None
    content: RuleText | None = None
    thought_type: RuleType | None = None


class AuditFacts(Period, kw_only=True):
    """`limit` bounds each list. `since` and `until` apply to searches and lookups."""

    contains: Annotated[
        Key | None, Meta(description="Only searches and lookups with this in their key, in any case.")
    ] = None
    limit: Limit = 50
    offset: Offset = 0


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


class FactCounts(Struct):
    """Current facts. One may be both stale and unverified."""

    current: int
    stale: int
    unverified: int


class FactsAudit(Struct, kw_only=True):
    """Each fact is in the first of `stale`, `unverified` and `verified` that fits it, the oldest first."""

    answerable: list[Answerable]
    answerable_total: int
    missed: list[MissedLookup]
    missed_total: int
    stale: list[BackedFact]
    unverified: list[BackedFact]
    verified: list[BackedFact]
    counts: FactCounts
    warnings: list[Notice]


AUDIT_COMPARE = Operation(
    "audit_compare",
    "POST",
    "/v1/audit/compare",
    Search,
    NoiseComparison,
    Role.READER,
    "Search without noise and with it",
)
AUDIT_REPLAY = Operation(
    "audit_replay", "GET", "/v1/audit/replay", Replay, ReplayReport, Role.READER, "Replay recent queries with noise"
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
    "dismiss",
    "POST",
    "/v1/audit/suspects/{id}/dismiss",
    MemoryId,
    Dismissal,
    Role.WRITER,
    "Take a suspect off the list",
)
UNDO_REVIEW = Operation(
    "undo_review",
    "POST",
    "/v1/audit/suspects/{id}/undo",
    MemoryId,
    Corrected,
    Role.WRITER,
    "Undo a dismissal or a promotion",
)
