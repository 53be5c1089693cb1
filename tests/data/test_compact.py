"""After `compact`, what was deleted is in none of the home's files."""

import asyncio
import json
import random

import pytest

from memory_service.postgres import embedded_postgres
from memory_service.protocol.errors import SetupError
from memory_service.store import compaction
from tests.support.databases import connected
from tests.support.hooks import closed_port, post, prompt, run_hook
from tests.support.keys import grant, holders
from tests.support.processes import served
from tests.support.services import environment, run_cli
from tests.support.stores import forget

WORD = "zanzibarquokka"


def files_that_hold(home, word):
    return [str(path) for path in home.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


@pytest.mark.slow
@pytest.mark.parametrize("running", [True, False])
async def test_forgotten_text_is_in_no_file_and_its_space_comes_back(tmp_path, running):
    home, chance = tmp_path / "home", random.Random(0)
    env = environment(home, MEMORY_MODEL=str(tmp_path))

    async def compact():
        assert files_that_hold(home, WORD)
        code, output, errors = await run_cli(env, "compact", "--json")
        assert (code, files_that_hold(home, WORD)) == (0, []), errors
        assert json.loads(output)["bytes_after"] < json.loads(output)["bytes_before"] / 2

    async with served(env) as api:
        await api.note("This one stays")
        with embedded_postgres(home) as postgres:
            async with connected(postgres.url) as connection:
                notes = []
                for _ in range(3):  # each leaves a segment of the log, to be used again
                    texts = [f"{WORD} {chance.randbytes(size).hex(' ', 3)}" for size in (9, 9, 9, 6_000)]
                    notes += [await api.note(text, tags=[WORD]) for text in texts]
                    await connection.execute("SELECT pg_switch_wal()")
                await connection.execute("ANALYZE")
                await asyncio.to_thread(postgres.copy_before, "9999_next")
        for note in notes:
            await api.ok("DELETE", f"/v1/memories/{note['id']}")
        if running:
            await compact()
            assert await api.found("stays") == ["This one stays"]
    if not running:
        await compact()
        async with served(env) as api:
            assert await api.found("stays") == ["This one stays"]


@pytest.mark.slow
async def test_forgotten_text_leaves_the_spool_and_what_waits_there_stays(tmp_path):
    home = tmp_path / "home"
    env = environment(home, MEMORY_MODEL=str(tmp_path))
    async with served(env) as api:
        await post(api, prompt(f"Tell me about {WORD}"))
        with closed_port() as url:  # with another key, so that the service does not fetch them
            for said in (prompt(f"More on {WORD}"), prompt("This one stays", "s-2")):
                await run_hook(env | {"MEMORY_URL": url, "MEMORY_API_KEY": "another"}, said, "claude-code")
        (home / "spool/1.json.refused").write_text(f'{{"observations": [{{"content": "{WORD}')
        await forget(api, session_id="s-1")
    await run_cli(env, "compact")
    assert (files_that_hold(home, WORD), len(files_that_hold(home, "This one stays"))) == ([], 1)


@pytest.mark.slow
async def test_compacting_does_not_pass_for_done_while_a_snapshot_still_sees_the_text(tmp_path, monkeypatch):
    monkeypatch.setattr(compaction, "PATIENCE_SECONDS", 0.2)
    with embedded_postgres(tmp_path) as postgres:
        async with connected(postgres.url) as writer, connected(postgres.url) as reader:
            await writer.execute(f"CREATE TABLE notes AS SELECT '{WORD}' AS content")
            async with reader.transaction(isolation="repeatable_read"):
                await reader.execute("SELECT 1")
                await writer.execute("ANALYZE notes; DELETE FROM notes")
                with pytest.raises(SetupError, match="can still see"):
                    await compaction.compact(postgres.url, postgres.remove_copies)
        await compaction.compact(postgres.url, postgres.remove_copies)
        assert files_that_hold(tmp_path, WORD) == []


async def test_for_an_external_database_it_says_what_to_run(cli):
    code, _, errors = await cli("compact")
    assert (code, "VACUUM FULL" in errors) == (1, True)


async def test_only_an_admin_of_the_whole_default_workspace_is_told_the_size(api, cli):
    assert "MiB" in (await cli("stats"))[1]
    grants = grant(), grant("writer"), grant(projects=["shop"]), grant(workspace="tenant")
    async with holders(api, *grants) as callers:
        size, *others = [(await caller.ok("GET", "/v1/stats"))["database_bytes"] for caller in callers]
    assert (size > 1_000_000, others) == (True, [None] * 3)
