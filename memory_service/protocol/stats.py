"""Counts, and indicators of how recall is doing. What was not measured is `null`, never 0."""

from datetime import date, datetime
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from memory_service.protocol.audit import FactCounts, Period
from memory_service.protocol.base import Operation, Role
from memory_service.protocol.context import Depth
from memory_service.protocol.kinds import Basis, Kind, Tier


class RecallRoute(StrEnum):
    """A way of recalling. Context has one for each way in which it is answered; a hook looks up each prompt."""

    SEARCH = "search"
    RECENT = "recent"
    FACT_LOOKUP = "fact_lookup"
    CONTEXT_SEARCH = "context_search"
    CONTEXT_FACT = "context_fact"
    CONTEXT_BRIEFING = "context_briefing"
    CONTEXT_SKIP = "context_skip"
    HOOK_PROMPT = "hook_prompt"


class RecordCounts(Struct, kw_only=True):
    """Every stored record, superseded ones and those of facts too."""

    total: int
    noise: int
    superseded: int
    by_kind: dict[Kind, int]
    by_tier: dict[Tier, int]
    by_basis: dict[Basis, int]
    by_project: dict[str, int]


class RuleCorrections(Struct, kw_only=True):
    """How many records that one rule placed were moved by someone, and how many of those out of noise."""

    basis: Basis
    reason: str
    kind: Kind
    corrected: int
    out_of_noise: int


class Indicators(Struct, kw_only=True):
    """Each figure needs 5 recalls to which it applies, and `p95_ms` 20. Rates are shares of 1.

    `distinct_records` is the mean of a reply, `budget_use` the mean share of a context's token budget, and `link_gain`
    the mean number of records that links added to a deep context.
    """

    samples: int
    p50_ms: Annotated[float | None, Meta(description="The median time in the service, without HTTP.")]
    p95_ms: float | None
    empty_rate: Annotated[float | None, Meta(description="How often nothing was found.")]
    distinct_records: float | None
    budget_use: float | None
    link_gain: float | None
    withheld_rate: Annotated[float | None, Meta(description="How often matching noise was left out.")]
    noise_asked_rate: Annotated[float | None, Meta(description="How often noise was asked for.")]


class RouteIndicators(Indicators, kw_only=True):
    """The indicators of one route at one depth, and its share of all recalls."""

    route: RecallRoute
    depth: Depth | None
    share: float | None


class Day(Struct):
    """The recalls of one day, in the caller's time zone."""

    day: date
    recalls: int
    empty: int


class Hour(Struct):
    """The recalls of the hour from `start`, by the caller's clock."""

    start: datetime
    recalls: int
    empty: int


class Recalls(Indicators, kw_only=True):
    """The indicators of all logged recalls, of which the oldest is from `since`.

    Most prompts need nothing, so `hook_prompt` is left out of `empty_rate` and `distinct_records` here: `empty` of
    the `looking` recalls found nothing. `hours` has the latest 48 that had any.
    """

    since: datetime | None
    routes: list[RouteIndicators]
    looking: int
    empty: int
    days: list[Day]
    hours: list[Hour]


class Stats(Struct, kw_only=True):
    """`since` and `until` apply to `recalls`, which is null while the recall log is switched off.

    `database_bytes` spans all workspaces, so it is null except for an admin of all of the workspace `default`.

    Days and hours are those of the caller's time zone.
    """

    records: RecordCounts
    facts: FactCounts
    corrections: list[RuleCorrections]
    recalls: Recalls | None
    database_bytes: int | None = None


STATS = Operation("stats", "GET", "/v1/stats", Period, Stats, Role.READER, "Get counts and recall indicators")
