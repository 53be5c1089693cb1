"""Spreading the tables over a Citus cluster. All the rows of a project share its scope, and so one shard."""

from collections.abc import Sequence

from memory_service.protocol.errors import SetupError
from memory_service.store.sql import Connection, statements

SQL = statements("citus")


async def is_distributed(connection: Connection) -> bool:
    return bool(await connection.fetchval(SQL["is_installed"]) and await connection.fetchval(SQL["is_distributed"]))


async def require(connection: Connection) -> None:
    if not await connection.fetchval(SQL["is_installed"]):
        raise SetupError(
            "This database has no Citus. Point MEMORY_DATABASE_URL at a coordinator, "
            "on which CREATE EXTENSION citus has been run in this database."
        )


async def distribute(connection: Connection, tables: Sequence[str], shards: int | None = None) -> list[str]:
    """Those of the tables that are not distributed yet, in the order given. Needs a transaction."""
    await prepare_transaction(connection)
    local = await connection.fetch(SQL["local_tables"], tables)
    for table, has_scope in local:
        if not has_scope:
            await connection.execute(SQL["copy_to_every_node"], table)
        elif await connection.fetchval(SQL["is_distributed"]):
            await connection.execute(SQL["shard_like_totals"], table)
        else:
            await connection.execute(SQL["shard"], table, shards)
    # Citus leaves the old rows on the coordinator, where a record would outlive its deletion.
    for table, _ in local:
        await connection.execute(SQL["drop_local_rows"], table)
    return [table for table, _ in local]


async def prepare_transaction(connection: Connection) -> None:
    """For one whose steps must all go through the same connection to each node."""
    await connection.execute(SQL["prepare_transaction"])


async def begin_snapshots(connection: Connection) -> None:
    """Each node takes its own when it is first asked, so ask them all at once. It does nothing without Citus."""
    if await is_distributed(connection):
        await prepare_transaction(connection)
        await connection.execute(SQL["touch_every_shard"])


async def spread(connection: Connection) -> tuple[int, int]:
    """How many shards there are, and on how many nodes."""
    ((shards, nodes),) = await connection.fetch(SQL["spread"])
    return shards, nodes
