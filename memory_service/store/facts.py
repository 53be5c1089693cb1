"""Versions of facts. Writes need a transaction that holds the scope's lock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from uuid import UUID

import msgspec

from memory_service.protocol import jsontext
from memory_service.protocol.facts import Fact, Verification
from memory_service.store.database import json_text
from memory_service.store.scopes import Scope
from memory_service.store.sql import statements
from memory_service.store.types import Connection, Row

SQL = statements("facts")

AFTER_EVERY_VERSION = 2**62


@dataclass(frozen=True, slots=True)
class Version:
    """A fact, and while it is current the record that stands for it in recall."""

    fact: Fact
    memory: UUID | None


def from_row(row: Row, project: str, now: datetime) -> Version:
    # The driver stores the first and the last instant as infinities, and returns those without a time zone.
    stale_after = row["stale_after"] and row["stale_after"].replace(tzinfo=UTC)
    fact = Fact(
        project=project,
        key=row["key"],
        value=jsontext.decode(row["value"]),
        version=row["version"],
        principal=row["principal"],
        agent_id=row["agent_id"],
        source=row["source"],
        note=row["note"],
        evidence=row["evidence"],
        valid_from=row["valid_from"],
        valid_to=row["valid_to"],
        stale_after=stale_after,
        stale=stale_after is not None and stale_after <= now,
        verification=row["verification"] and msgspec.json.decode(row["verification"], type=Verification),
    )
    return Version(fact, row["memory"])


async def current(connection: Connection, scope: Scope, key: str, now: datetime) -> Version | None:
    row = await connection.fetchrow(SQL["current"], scope.id, key)
    return from_row(row, scope.project, now) if row else None


async def as_of(connection: Connection, scope: Scope, key: str, moment: datetime) -> Version | None:
    row = await connection.fetchrow(SQL["as_of"], scope.id, key, moment)
    return from_row(row, scope.project, moment) if row else None


async def by_record(
    connection: Connection, projects: Mapping[int, str], keys: Collection[str], now: datetime
) -> dict[UUID, Fact]:
    """The current facts under these keys in any of these scopes, by the id of their record."""
    rows = await connection.fetch(SQL["of_records"], list(projects), list(keys)) if keys else []
    return {row["memory"]: from_row(row, projects[row["scope"]], now).fact for row in rows}


async def page(connection: Connection, scope: Scope, after: str, prefix: str, most: int, now: datetime) -> list[Fact]:
    rows = await connection.fetch(SQL["page"], scope.id, after, prefix, most)
    return [from_row(row, scope.project, now).fact for row in rows]


async def history(
    connection: Connection, scope: Scope, key: str, before: int, most: int, now: datetime
) -> list[Version]:
    rows = await connection.fetch(SQL["history"], scope.id, key, before, most)
    return [from_row(row, scope.project, now) for row in rows]


async def keys_near(connection: Connection, scope: Scope, key: str) -> list[str]:
    return [row["key"] for row in await connection.fetch(SQL["keys_near"], scope.id, key)]


async def purged_version(connection: Connection, scope: Scope, key: str) -> int:
    return await connection.fetchval(SQL["purged_version"], scope.id, sha256(key.encode()).digest()) or 0


async def add(connection: Connection, scope: Scope, version: Version) -> None:
    fact = version.fact
    await connection.execute(
        SQL["add"],
        scope.id,
        fact.key,
        fact.version,
        json_text(fact.value),
        fact.principal,
        fact.agent_id,
        fact.source,
        fact.note,
        fact.evidence,
        fact.valid_from,
        fact.valid_to,
        fact.stale_after,
        fact.verification and json_text(fact.verification),
        version.memory,
    )


async def update(connection: Connection, scope: Scope, version: Version) -> None:
    fact = version.fact
    verification = fact.verification and json_text(fact.verification)
    changeable = fact.note, fact.evidence, fact.valid_to, fact.stale_after, verification, version.memory
    await connection.execute(SQL["update"], scope.id, fact.key, fact.version, *changeable)


async def purge(connection: Connection, scope: Scope, latest: Fact) -> None:
    await connection.execute(SQL["purge"], scope.id, latest.key)
    await connection.execute(SQL["remember_purged"], scope.id, sha256(latest.key.encode()).digest(), latest.version)


async def cited(connection: Connection, scope: Scope, ids: Collection[UUID]) -> set[UUID]:
    """Those of the records that are evidence of a fact, in any of its versions."""
    return {row[0] for row in await connection.fetch(SQL["cited"], scope.id, list(ids))}.intersection(ids)


async def drop_evidence(connection: Connection, scope: Scope, ids: Collection[UUID]) -> None:
    for memory_id in ids:
        await connection.execute(SQL["drop_evidence"], scope.id, memory_id)
