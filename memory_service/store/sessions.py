"""The settings and types that our statements count on, and how they reach a session that is not ours alone."""

from typing import Any
from uuid import uuid4

import asyncpg
from pgvector import HalfVector

from memory_service.store.sql import statements
from memory_service.store.types import Connection, Row

SQL = statements("sessions")

SETTINGS = {
    "hnsw.iterative_scan": "relaxed_order",
    "hnsw.ef_search": "100",
    # Every statement is written for an index. A plan made while a table was nearly empty would scan it for ever after.
    "enable_seqscan": "off",
    "jit": "off",
    "random_page_cost": "1.1",  # the default is for spinning disks, and reads a whole project to join a few of its rows
}

_NAME = {"application_name": "memory-service"}


class _SharingConnection(asyncpg.Connection):
    def _get_unique_id(self, prefix: str) -> str:
        """A cursor's statement has a name even without the cache, and the driver's names repeat in every process."""
        return f"{prefix}_{uuid4().hex}"


def options(*, pooled: bool) -> dict[str, Any]:
    """For the driver. A pooler refuses settings at connection, and gives each transaction any of its sessions."""
    if pooled:
        return {"server_settings": _NAME, "statement_cache_size": 0, "connection_class": _SharingConnection}
    return {"server_settings": _NAME | SETTINGS, "statement_cache_size": 256, "max_cached_statement_lifetime": 0}


async def describe_arrays(connection: Connection) -> list[Row]:
    """Left to itself the driver asks for each of these on each connection, which on Citus takes seconds in all."""
    return await connection.fetch(SQL["array_types"])


async def learn_types(vector_schema: str, arrays: list[Row], connection: Any) -> None:
    await connection.set_type_codec(
        "halfvec", schema=vector_schema, encoder=HalfVector.to_binary, decoder=HalfVector.from_binary, format="binary"
    )
    connection.get_settings().register_data_types(arrays)


async def is_pooled(connection: Connection) -> bool:
    """A pooler greets its clients with a process id of its own making."""
    return bool(connection.get_server_pid() != await connection.fetchval("SELECT pg_backend_pid()"))


async def put_settings_on_role(connection: Connection) -> None:
    """There a pooler's sessions and Citus's workers find them. Needs a transaction that holds the migrations' lock."""
    present = {row[0] for row in await connection.fetch(SQL["role_settings"])}
    if missing := {name: value for name, value in SETTINGS.items() if f"{name}={value}" not in present}:
        # Until pgvector is loaded its settings are unknown, and only a superuser may store unknown ones.
        await connection.execute("SELECT '[1]'::vector")
    for name, value in missing.items():
        await connection.execute(await connection.fetchval(SQL["altering_role"], name, value))
        await connection.execute(SQL["set"], name, value)  # this session began before that, and a pooler will keep it
