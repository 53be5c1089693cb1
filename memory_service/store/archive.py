"""A project as the lines of an export, and the few writes that only an import makes."""

from collections.abc import AsyncGenerator, AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from datetime import UTC
from typing import Any
from uuid import UUID

from memory_service.protocol import jsontext
from memory_service.protocol.archive import (
    CheckoutLine,
    EditLine,
    Entry,
    FactLine,
    IdempotencyLine,
    LinkLine,
    MemoryLine,
    OutcomeLine,
    PlacementLine,
    PurgedFactLine,
    SharingLine,
    TombstoneLine,
)
from memory_service.protocol.kinds import Basis, Kind, Tier
from memory_service.protocol.links import Relation
from memory_service.protocol.memories import Result
from memory_service.store import citus
from memory_service.store.database import Database
from memory_service.store.scopes import SHARED, Scope
from memory_service.store.sql import Connection, Row, statements

SQL = statements("archive")

_ROWS_AT_ONCE = 32  # each may be a megabyte
_TABLES: dict[str, type[Entry]] = {
    "memories": MemoryLine,
    "facts": FactLine,
    "purged_facts": PurgedFactLine,
    "links": LinkLine,
    "idempotency_keys": IdempotencyLine,
    "tombstones": TombstoneLine,
    "checkouts": CheckoutLine,
    "sharing": SharingLine,
}
_HISTORY: dict[str, type[Entry]] = {"placements": PlacementLine, "edits": EditLine, "outcomes": OutcomeLine}
_JSON_COLUMNS = ("metadata", "value", "earlier_verifications")
# A merge takes its lines as they are, without the reading that would give these their types.
_NAMED_COLUMNS = {"kind": Kind, "tier": Tier, "basis": Basis, "relation": Relation, "result": Result}


@asynccontextmanager
async def snapshot(database: Database) -> AsyncIterator[Connection]:
    """A connection that sees the store as it was at its first read, and holds up no writer."""
    async with database.connection() as connection, connection.transaction(isolation="repeatable_read", readonly=True):
        await citus.begin_snapshots(connection)
        yield connection


async def entries(connection: Connection, scope: Scope) -> AsyncGenerator[Entry, None]:
    for table, shape in _TABLES.items():
        async for row in connection.cursor(SQL[table], scope.id, scope.users, prefetch=_ROWS_AT_ONCE):
            yield _line(shape, scope, row)
            for history, its_shape in _HISTORY.items() if row.get("has_history") else ():
                async for event in connection.cursor(SQL[history], scope.id, row.get("id") or row["memory"]):
                    yield _line(its_shape, scope, event)


def _line(shape: type[Entry], scope: Scope, row: Row) -> Entry:
    fields: dict[str, Any] = {
        name: jsontext.decode(value) if name in _JSON_COLUMNS and value else value
        for name, value in row.items()
        if name != "has_history"
    }
    fields |= {name: named(fields[name]) for name, named in _NAMED_COLUMNS.items() if name in fields}
    if fields.get("expires_at"):  # the driver gives the last instant no time zone
        fields["expires_at"] = fields["expires_at"].replace(tzinfo=UTC)
    return shape(project=scope.project, **fields)


async def holders(connection: Connection, workspace: str, ids: Collection[UUID], *, but: int | None) -> dict[UUID, int]:
    """The scope of each of these records that the workspace has, leaving one scope aside."""
    rows = await connection.fetch(SQL["holders"], workspace, list(ids))
    return {memory_id: scope for memory_id, scope in rows if scope != but}


async def has_fact_elsewhere(connection: Connection, workspace: str, scope: Scope, fact: FactLine) -> bool:
    """Whether another project of the workspace has this very version."""
    version = fact.key, fact.user_id or SHARED, fact.version, fact.valid_from
    return bool(await connection.fetchval(SQL["has_fact_elsewhere"], workspace, scope.id, *version))


async def current_in_series(connection: Connection, scope: Scope) -> list[tuple[str, list[UUID]]]:
    return [(series, ids) for series, ids in await connection.fetch(SQL["current_in_series"], scope.id)]


async def has_link(connection: Connection, scope: Scope, link: LinkLine) -> bool:
    return bool(await connection.fetchval(SQL["has_link"], scope.id, link.from_id, link.to_id, link.relation))


async def restore_purged(connection: Connection, scope: Scope, line: PurgedFactLine) -> bool:
    """Whether that changed anything."""
    return bool(await connection.fetchval(SQL["restore_purged"], scope.id, bytes.fromhex(line.key_hash), line.version))


async def restore_keys(connection: Connection, scope: Scope, lines: Sequence[IdempotencyLine]) -> int:
    """How many of them changed anything."""
    rows = {
        line.key_hash: (bytes.fromhex(line.key_hash), line.body_hash and bytes.fromhex(line.body_hash), line.memory)
        for line in lines
    }
    return len(await connection.fetch(SQL["restore_keys"], scope.id, *zip(*rows.values(), strict=True)))


async def missing_evidence(connection: Connection, scope: Scope) -> list[UUID]:
    return [row["cited"] for row in await connection.fetch(SQL["missing_evidence"], scope.id)]
