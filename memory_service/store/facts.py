"""Versions of facts. Writes need a transaction that holds the scope's lock."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple
from uuid import UUID

import msgspec

from memory_service.protocol import jsontext
from memory_service.protocol.facts import Fact, FactState, Verification
from memory_service.store.database import json_text
from memory_service.store.scopes import SHARED, Scope, Users
from memory_service.store.sql import Connection, Row, statements

SQL = statements("facts")

AFTER_EVERY_VERSION = 2**62

_ESCAPE = r"\U"


class FactName(NamedTuple):
    """A key, and whose it is. Each user's has a history of its own."""

    key: str
    user_id: str | None

    @property
    def digest(self) -> bytes:
        return sha256((f"{self.user_id}\0{self.key}" if self.user_id else self.key).encode()).digest()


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
        user_id=row["user_id"] or None,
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
        earlier_verifications=msgspec.json.decode(row["earlier_verifications"] or "[]", type=list[Verification]),
    )
    return Version(fact, row["memory"])


async def current(connection: Connection, scope: Scope, key: str, now: datetime) -> Version | None:
    row = await connection.fetchrow(SQL["current"], scope.id, key, scope.users)
    return from_row(row, scope.project, now) if row else None


async def as_of(connection: Connection, scope: Scope, key: str, moment: datetime) -> Version | None:
    row = await connection.fetchrow(SQL["as_of"], scope.id, key, moment, scope.users)
    return from_row(row, scope.project, moment) if row else None


async def by_record(
    connection: Connection, projects: Mapping[int, str], users: Users, keys: Collection[str], now: datetime
) -> dict[UUID, Fact]:
    """The current facts under these keys in any of these scopes, by the id of their record."""
    rows = await connection.fetch(SQL["of_records"], list(projects), list(keys), users) if keys else []
    return {row["memory"]: from_row(row, projects[row["scope"]], now).fact for row in rows}


class Listing(NamedTuple):
    """Which facts are listed, whatever their state."""

    projects: Mapping[int, str]
    users: Users
    prefix: str
    contains: str
    now: datetime

    @property
    def arguments(self) -> tuple[object, ...]:
        return list(self.projects), self.users, self.prefix, _in_any_case(self.contains), self.now


Position = tuple[str, int, str]
"""A key, a scope and a user."""


def _in_any_case(text: str) -> str:
    """A pattern. PostgreSQL knows the cases of letters only as far as the database's locale does."""
    forms = ({char, char.lower(), char.upper(), char.upper().lower()} for char in text)
    return "".join(f"[{''.join(f'{_ESCAPE}{ord(one):08x}' for one in cases if len(one) == 1)}]" for cases in forms)


async def page(
    connection: Connection, listing: Listing, state: FactState, after: Position, most: int
) -> list[tuple[Position, Fact]]:
    rows = await connection.fetch(SQL["page"].format(**SQL), *listing.arguments, state, *after, most)
    return [
        ((row["key"], row["scope"], row["user_id"]), from_row(row, listing.projects[row["scope"]], listing.now).fact)
        for row in rows
    ]


async def counts(connection: Connection, listing: Listing) -> dict[FactState, int]:
    rows = await connection.fetch(SQL["counts"].format(**SQL), *listing.arguments)
    return {state: sum(count for states, count in rows if state in states) for state in FactState}


async def history(
    connection: Connection, scope: Scope, name: FactName, before: int, most: int, now: datetime
) -> list[Version]:
    rows = await connection.fetch(SQL["history"], scope.id, name.key, before, most, name.user_id or SHARED)
    return [from_row(row, scope.project, now) for row in rows]


async def keys_near(connection: Connection, scope: Scope, key: str) -> list[str]:
    return [row["key"] for row in await connection.fetch(SQL["keys_near"], scope.id, key, scope.users)]


async def purged_version(connection: Connection, scope: Scope, name: FactName) -> int:
    return await connection.fetchval(SQL["purged_version"], scope.id, name.digest) or 0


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
        fact.user_id or SHARED,
        _earlier_verifications(fact),
    )


def _earlier_verifications(fact: Fact) -> str | None:
    return json_text(fact.earlier_verifications) if fact.earlier_verifications else None


async def update(connection: Connection, scope: Scope, version: Version) -> None:
    fact = version.fact
    verification = fact.verification and json_text(fact.verification)
    changeable = fact.note, fact.evidence, fact.valid_to, fact.stale_after, verification, version.memory
    await connection.execute(
        SQL["update"],
        scope.id,
        fact.key,
        fact.version,
        *changeable,
        fact.user_id or SHARED,
        _earlier_verifications(fact),
    )


async def purge(connection: Connection, scope: Scope, latest: Fact) -> None:
    await connection.execute(SQL["purge"], scope.id, latest.key, latest.user_id or SHARED)
    await connection.execute(
        SQL["remember_purged"], scope.id, FactName(latest.key, latest.user_id).digest, latest.version
    )


async def writers(connection: Connection, scope: Scope, key: str) -> set[str]:
    """The principals of all versions of a shared fact."""
    return {row["principal"] for row in await connection.fetch(SQL["writers"], scope.id, key)}


async def cited(connection: Connection, scope: Scope, ids: Collection[UUID]) -> set[UUID]:
    """Those of the records that are evidence of a fact, in any of its versions."""
    return {row[0] for row in await connection.fetch(SQL["cited"], scope.id, list(ids))}.intersection(ids)


async def drop_evidence(connection: Connection, scope: Scope, ids: Collection[UUID]) -> None:
    for memory_id in ids:
        await connection.execute(SQL["drop_evidence"], scope.id, memory_id)
