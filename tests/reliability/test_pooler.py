"""Behind PgBouncer in transaction mode, with nothing set for our sake on either side."""

import asyncio
import os
import shutil
import socket
import tempfile
from contextlib import asynccontextmanager
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import pytest

from memory_service.protocol.errors import SetupError
from memory_service.store import migrations, setup
from tests.reliability.relay import relayed
from tests.support.databases import name_of, new_database
from tests.support.processes import served
from tests.support.services import environment, no_model, running, until
from tests.support.stores import as_seen, exported, furnish, imported, lines_of

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(PGBOUNCER is None, reason="PgBouncer is not installed")]

CONFIGURATION = """
[databases]
memory = host=127.0.0.1 port={server_port} dbname={database} user={user} password={password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = {size}
server_round_robin = 1
"""


@asynccontextmanager
async def behind_pgbouncer(url, size):
    """Yields the same database's URL at a pooler that has so many sessions, and uses them in turn."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    parts = urlsplit(url)
    account = {"user": unquote(parts.username), "password": unquote(parts.password or "none")}
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as file:
        async with relayed(url) as relay:
            file.write(
                CONFIGURATION.format(server_port=relay.port, database=name_of(url), port=port, size=size, **account)
            )
            file.flush()
            user = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
            process = await asyncio.create_subprocess_exec(PGBOUNCER, "--quiet", *user, file.name)
            try:
                await until(lambda: process.returncode is not None or _listens(port))
                yield f"postgresql://memory@127.0.0.1:{port}/memory"
            finally:
                process.kill()
                await process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def test_a_service_sets_up_an_empty_database_and_works_on_shared_sessions(server_url, settings, embedder, api):
    await furnish(api)
    async with (
        new_database(server_url) as direct,
        behind_pgbouncer(direct, size=3) as url,
        running(replace(settings, database_url=url), lambda: embedder) as pooled,
    ):
        await imported(pooled, await exported(api))
        assert await as_seen(pooled) == await as_seen(api)

        async def work(number):
            note = await pooled.note(f"Worker {number} polls the queue mark{number}.", project=f"p{number % 3}")
            await pooled.set_fact(f"key{number}", number)
            assert note["content"] in await pooled.found(f"mark{number}", project=f"p{number % 3}")
            assert (await pooled.ok("GET", "/v1/facts/lookup", key=f"key{number}"))["value"] == number

        async def settings_of_a_session():
            async with pooled.service.database.transaction() as connection:
                shown = {name: await connection.fetchval(f"SHOW {name}") for name in setup.SETTINGS}
                await all_three_are_held.wait()
            return shown

        await asyncio.gather(*map(work, range(20)))
        await pooled.embedded()
        all_three_are_held = asyncio.Barrier(3)
        assert await asyncio.gather(*(settings_of_a_session() for _ in range(3))) == [setup.SETTINGS] * 3


async def test_one_process_after_another_exports_through_the_same_session(api, settings, tmp_path):
    """An export's cursors leave named statements on the session."""
    await furnish(api)
    expected = lines_of(await exported(api))[1:]
    async with behind_pgbouncer(settings.database_url, size=1) as url:
        for _ in range(2):
            async with served(
                environment(settings.home, MEMORY_DATABASE_URL=url, MEMORY_MODEL=str(tmp_path))
            ) as pooled:
                assert lines_of(await exported(pooled))[1:] == expected


async def test_a_direct_connection_keeps_its_statements_and_leaves_the_role_alone(server_url, settings):
    async with (
        new_database(server_url, citus=False) as url,
        running(replace(settings, database_url=url), no_model) as api,
    ):
        await api.note("Prepared")
        async with api.service.database.connection() as connection:
            assert await connection.fetchval("SELECT count(*) FROM pg_prepared_statements")
            assert await connection.fetch(setup.SQL["role_settings"]) == []


async def test_a_service_holds_up_a_migration_and_the_sessions_that_it_leaves_do_not(settings, monkeypatch):
    newer = [*migrations.shipped(), migrations.Migration("9999_next", "SELECT 1")]
    async with behind_pgbouncer(settings.database_url, size=5) as url:
        async with running(replace(settings, database_url=url), no_model) as api:
            await asyncio.gather(*(api.note(f"Note {number}", project=f"p{number}") for number in range(9)))
            monkeypatch.setattr(migrations, "shipped", lambda: newer)
            with pytest.raises(SetupError, match="older memory-service is running"):
                await setup.prepare(url)
        await setup.prepare(url)
