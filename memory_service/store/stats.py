"""Counting what a store holds: records, corrections and facts."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NamedTuple

from memory_service.protocol.audit import FactCounts
from memory_service.protocol.facts import Fact
from memory_service.protocol.kinds import Basis, Kind, Tier, is_noise
from memory_service.protocol.stats import RuleCorrections
from memory_service.store import citus, facts, query
from memory_service.store.reads import fetch
from memory_service.store.scopes import Users
from memory_service.store.selection import Selection, Visibility
from memory_service.store.sql import Connection, statements

SQL = statements("audit")

FactState = Literal["stale", "unverified", "verified"]


class FactKey(NamedTuple):
    project: str
    key: str


class Group(NamedTuple):
    """Records that are alike in all that is counted."""

    project: str
    kind: Kind
    tier: Tier
    basis: Basis
    visibility: Visibility
    records: int


async def groups(connection: Connection, projects: Mapping[int, str], users: Users) -> list[Group]:
    rows = await fetch(connection, query.record_counts(Selection.everything(list(projects), users)))
    return [
        Group(projects[scope], Kind(kind), Tier(tier), Basis(basis), Visibility(visibility), records)
        for scope, kind, tier, basis, visibility, records in rows
    ]


async def corrections(
    connection: Connection, projects: Mapping[int, str], users: Users, most: int
) -> list[RuleCorrections]:
    """The rules that were corrected most."""
    corrected: Counter[tuple[Basis, str, Kind]] = Counter()
    out_of_noise = corrected.copy()
    rows = await fetch(connection, query.corrections(Selection.everything(list(projects), users)))
    for basis, reason, kind, tier, visibility, records in sorted(map(tuple, rows)):
        rule = Basis(basis), reason, Kind(kind)
        corrected[rule] += records
        out_of_noise[rule] += records * (is_noise(Kind(kind), Tier(tier)) and not visibility & Visibility.NOISE)
    return [
        RuleCorrections(basis=rule[0], reason=rule[1], kind=rule[2], corrected=records, out_of_noise=out_of_noise[rule])
        for rule, records in corrected.most_common(most)
    ]


async def fact_counts(connection: Connection, projects: Mapping[int, str], users: Users, now: datetime) -> FactCounts:
    (row,) = await connection.fetch(SQL["fact_counts"], list(projects), now, users)
    return FactCounts(*row)


async def fact_keys(connection: Connection, projects: Mapping[int, str], users: Users, most: int) -> list[FactKey]:
    rows = await connection.fetch(SQL["fact_keys"], list(projects), most, users)
    return [FactKey(projects[scope], key) for scope, key in rows]


async def facts_in_state(
    connection: Connection, projects: Mapping[int, str], users: Users, state: FactState, most: int, now: datetime
) -> list[Fact]:
    rows = await connection.fetch(SQL["facts_in_state"], list(projects), now, state, most, users)
    return [facts.from_row(row, projects[row["scope"]], now).fact for row in rows]


async def database_bytes(connection: Connection) -> int:
    size: int = await connection.fetchval("SELECT pg_database_size(current_database())")
    if await citus.is_distributed(connection):
        size += await connection.fetchval(SQL["workers_bytes"])
    return size
