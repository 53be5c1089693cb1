"""Rewriting a whole database, so that its files hold only the rows that are there. It takes a superuser."""

import asyncio
import time
from collections.abc import Callable

from memory_service.protocol.errors import SetupError
from memory_service.store import migrations, setup
from memory_service.store.sql import Connection, statements

SQL = statements("compaction")

PATIENCE_SECONDS = 60.0


async def compact(url: str, remove_copies: Callable[[], None]) -> None:
    """Others may go on using the database. They wait for each table while it is rewritten."""
    advice = "No record is harmed. It needs free space for a copy of the largest table; run it again."
    async with setup.connected(url, "Cannot compact the database", advice) as connection:
        async with connection.transaction():
            await migrations.lock(connection)  # an upgrade that is under way still needs its copy
            remove_copies()
        # The planner's statistics quote values, and those of a table that has been emptied are never replaced.
        await connection.execute(SQL["drop_statistics"])
        await connection.execute("ANALYZE")
        await _outlast_older_snapshots(connection)
        await connection.execute("VACUUM FULL")
        await _replace_write_ahead_log(connection)


async def _outlast_older_snapshots(connection: Connection) -> None:
    """A rewrite keeps each deleted row that some transaction can still see."""
    now, deadline = await connection.fetchval(SQL["new_transaction"]), time.monotonic() + PATIENCE_SECONDS
    while await connection.fetchval(SQL["any_older_snapshot"], now):
        if time.monotonic() > deadline:
            raise SetupError(
                "An export or another long transaction can still see deleted records, so they cannot be removed. "
                "Run this again when it has ended."
            )
        await asyncio.sleep(0.1)


async def _replace_write_ahead_log(connection: Connection) -> None:
    """A used segment is renamed for reuse with its content. So the spare ones are used up, and all are deleted."""
    await connection.execute("ALTER SYSTEM SET wal_recycle = off")
    try:
        await connection.execute("SELECT pg_reload_conf()")
        await connection.execute("CHECKPOINT")
        last = await connection.fetchval(SQL["last_segment"])
        while await connection.fetchval(SQL["first_segment"]) <= last:
            await connection.execute(SQL["new_transaction"])  # a segment that is still empty is not left
            await connection.execute("SELECT pg_switch_wal()")
            await connection.execute("CHECKPOINT")
    finally:
        await connection.execute("ALTER SYSTEM RESET wal_recycle")
        await connection.execute("SELECT pg_reload_conf()")
