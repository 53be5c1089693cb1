"""Counting and surveying what some projects hold."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from memory_service.audit.answerable import FactKey
from memory_service.protocol.audit import FactCounts
from memory_service.protocol.facts import Fact
from memory_service.protocol.kinds import Basis, Kind, Tier, is_noise
from memory_service.protocol.stats import RuleCorrections
from memory_service.recall import audit_query
from memory_service.recall.selection import Selection, Shelf
from memory_service.store import facts
from memory_service.store.reads import fetch
from memory_service.store.sql import statements
from memory_service.store.types import Connection

SQL = statements("audit")

FactState = Literal["stale", "unverified", "verified"]


class Group(NamedTuple):
    """Records that are alike in all that is counted."""

    project: str
    kind: Kind
    tier: Tier
    basis: Basis
    shelf: Shelf
    records: int


async def groups(connection: Connection, projects: Mapping[int, str]) -> list[Group]:
    rows = await fetch(connection, audit_query.census(Selection.everything(list(projects))))
    return [
        Group(projects[scope], Kind(kind), Tier(tier), Basis(basis), Shelf(shelf), records)
        for scope, kind, tier, basis, shelf, records in rows
    ]


async def corrections(connection: Connection, projects: Mapping[int, str], most: int) -> list[RuleCorrections]:
    """The rules that were corrected most."""
    corrected: Counter[tuple[Basis, str, Kind]] = Counter()
    out_of_noise = corrected.copy()
    rows = await fetch(connection, audit_query.corrections(Selection.everything(list(projects))))
    for basis, reason, kind, tier, shelf, records in sorted(map(tuple, rows)):
        rule = Basis(basis), reason, Kind(kind)
        corrected[rule] += records
        out_of_noise[rule] += records * (is_noise(Kind(kind), Tier(tier)) and not shelf & Shelf.NOISE)
    return [
        RuleCorrections(basis=rule[0], reason=rule[1], kind=rule[2], corrected=records, out_of_noise=out_of_noise[rule])
        for rule, records in corrected.most_common(most)
    ]


async def fact_counts(connection: Connection, projects: Mapping[int, str], now: datetime) -> FactCounts:
    (row,) = await connection.fetch(SQL["fact_counts"], list(projects), now)
    return FactCounts(*row)


async def fact_keys(connection: Connection, projects: Mapping[int, str], most: int) -> list[FactKey]:
    rows = await connection.fetch(SQL["fact_keys"], list(projects), most)
    return [FactKey(projects[scope], key) for scope, key in rows]


async def facts_in_state(
    connection: Connection, projects: Mapping[int, str], state: FactState, most: int, now: datetime
) -> list[Fact]:
    rows = await connection.fetch(SQL["facts_in_state"], list(projects), now, state, most)
    return [facts.from_row(row, projects[row["scope"]], now).fact for row in rows]
