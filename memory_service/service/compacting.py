"""Compacting the embedded database. It needs no service, and does not disturb one."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from memory_service.hooks import spool
from memory_service.postgres import EmbeddedError, embedded_postgres
from memory_service.postgres.files import Layout
from memory_service.protocol.errors import SetupError
from memory_service.service.runtime import spooled
from memory_service.settings import Settings
from memory_service.store import compaction, migrations, setup


class Compacted(NamedTuple):
    """The size of all of the database's files, with its copies."""

    bytes_before: int
    bytes_after: int


def compact(settings: Settings) -> Compacted:
    if settings.database_url:
        raise SetupError(
            "Only the embedded database is compacted here. On yours, have its administrator run `ANALYZE`, "
            "`VACUUM FULL` and `CHECKPOINT` while no export runs. Its write-ahead log, replicas and backups keep "
            "deleted text until they are replaced."
        )
    if not Layout.of(settings.home).data.exists():
        raise SetupError(f"There is no database in {settings.home}. Check MEMORY_HOME.")
    try:
        with embedded_postgres(settings.home) as postgres:
            before = postgres.size()
            asyncio.run(_clean_spool(postgres.url, settings.home))
            asyncio.run(compaction.compact(postgres.url, postgres.remove_copies))
            return Compacted(before, postgres.size())
    except EmbeddedError as error:
        raise SetupError(str(error)) from error


async def _clean_spool(url: str, home: Path) -> None:
    spool.remove_leftovers(str(home))
    async with setup.connected(url, "Cannot clean the spool", "Run it again.") as connection:
        if await migrations.is_current(connection):  # an older store does not know what was forgotten
            await spooled.remove_forgotten(connection, home)
