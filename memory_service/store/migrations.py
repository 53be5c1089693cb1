"""Migrations: numbered, forward only, checksummed, and safe when two processes race.

The runner is our own because each new table must be distributed on Citus in the transaction that creates it.
"""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from memory_service.protocol.errors import SetupError
from memory_service.store import citus, sql
from memory_service.store.sql import Connection

_LOCK = 7411_0001
_LEDGER = """CREATE TABLE IF NOT EXISTS migrations (
    name text PRIMARY KEY, checksum text NOT NULL, applied_at timestamptz NOT NULL DEFAULT now())"""


BeforeUpgrade = Callable[[str], Awaitable[None]]
"""Is given the name of the first migration that a database in use lacks, while no other process can apply it."""


@dataclass(frozen=True)
class Migration:
    name: str
    text: str

    @property
    def checksum(self) -> str:
        return sha256(self.text.encode()).hexdigest()

    @property
    def tables(self) -> list[str]:
        """Those that it creates."""
        return re.findall(r"^CREATE TABLE (\w+)", self.text, flags=re.MULTILINE)


def shipped(folder: Path = sql.ROOT / "migrations") -> list[Migration]:
    return [Migration(path.stem, path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.sql"))]


async def migrate(
    connection: Connection, migrations: list[Migration], before: BeforeUpgrade | None = None
) -> list[str]:
    """Apply what is missing, all or nothing, and return the names."""
    async with connection.transaction():
        await lock(connection)
        await connection.execute(_LEDGER)
        applied = {row["name"]: row["checksum"] for row in await connection.fetch("SELECT * FROM migrations")}
        _check(applied, migrations)
        missing = [migration for migration in migrations if migration.name not in applied]
        if before and applied and missing:
            await before(missing[0].name)
        distributed = bool(missing) and await citus.is_distributed(connection)
        if distributed:
            await citus.prepare_transaction(connection)
        for migration in missing:
            await connection.execute(migration.text)
            if distributed:
                await citus.distribute(connection, migration.tables)
            await connection.execute("INSERT INTO migrations VALUES ($1, $2)", migration.name, migration.checksum)
    return [migration.name for migration in missing]


async def is_current(connection: Connection) -> bool:
    has_ledger = await connection.fetchval("SELECT to_regclass('migrations') IS NOT NULL")
    return bool(has_ledger and await connection.fetchval("SELECT count(*) FROM migrations") == len(shipped()))


async def lock(connection: Connection) -> None:
    """Until this transaction ends, no other process changes the schema."""
    await connection.execute(f"SELECT pg_advisory_xact_lock({_LOCK})")


def _check(applied: dict[str, str], migrations: list[Migration]) -> None:
    known = {migration.name: migration.checksum for migration in migrations}
    if newer := sorted(applied.keys() - known.keys()):
        raise SetupError(
            f"The database was written by a newer memory-service (it has the migration {newer[-1]}). "
            "Upgrade this installation; nothing was changed."
        )
    if edited := sorted(name for name, checksum in applied.items() if known[name] != checksum):
        raise SetupError(
            f"The migration {edited[0]} is not the one that this database ran. "
            "Reinstall memory-service; nothing was changed."
        )
