"""Whole stores on the move, by the commands that a user would type."""

import json
import stat
from dataclasses import replace

import numpy as np
import pytest

from tests.support.databases import connected
from tests.support.hooks import closed_port
from tests.support.services import environment, no_model, run_cli, running
from tests.support.stores import all_records, as_seen, exported, furnish, imported

pytestmark = pytest.mark.slow

RECORDS = 10_050


class Scatter:
    """A model whose vectors mean nothing, for a test that only counts them."""

    floor = None

    def __init__(self, dimensions):
        self.identity = self.name = f"scatter-{dimensions}"
        self.dimensions = dimensions
        self._random = np.random.default_rng(0)

    def split(self, text):
        return [(0, len(text))]

    def embed_passages(self, texts):
        vectors = self._random.standard_normal((len(texts), self.dimensions), np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


async def test_a_store_moves_from_the_embedded_database_to_one_at_a_url(api, cli, settings, tmp_path):
    file = tmp_path / "backup.jsonl.gz"
    async with running(replace(settings, home=tmp_path / "laptop", database_url=None), no_model) as laptop:
        await furnish(laptop)
        assert (await run_cli(environment(settings.home, MEMORY_URL=laptop.url), "export", file))[0] == 0
        seen = await as_seen(laptop)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    code, _, errors = await cli("import", "-", stdin=file.read_bytes()[:-20])
    assert (code, await all_records(api)) == (1, [])
    assert "cut off" in errors
    code, report, _ = await cli("import", file, "--json")
    assert (code, json.loads(report)["skipped"]) == (0, {})
    assert await as_seen(api) == seen
    assert (await cli("export"))[1].encode() == await exported(api)


async def test_a_failed_export_leaves_the_earlier_file_alone(tmp_path):
    (file := tmp_path / "backup.jsonl").write_text("yesterday's")
    with closed_port() as url:
        code, _, errors = await run_cli(environment(tmp_path / "home", MEMORY_URL=url), "export", file)
    assert (code, file.read_text(), list(tmp_path.iterdir())) == (1, "yesterday's", [file])
    assert "memory-service start" in errors


async def test_ten_thousand_records_survive_paging_a_new_model_an_export_and_two_imports(settings, fresh_database):
    kinds = ["durable_memory", "execution_fact", "dispatch_summary", "user_prompt", "hook_event"]
    async with running(settings, lambda: Scatter(3)) as api:
        await furnish(api)
        items = [
            {"content": f"{number}", "kind": kinds[number % 5], "occurred_at": f"2026-03-0{1 + number // 6000}"}
            for number in range(RECORDS - len(await all_records(api, all_users=True)))
        ]
        await api.capture_all(items)
        records = await all_records(api, all_users=True)
        assert len({record["id"] for record in records}) == len(records) == RECORDS
        export = await exported(api)
    async with running(settings, lambda: Scatter(4)) as api, connected(settings.database_url) as connection:
        await api.embedded()
        sizes = await connection.fetch("SELECT vector_dims(embedding), count(DISTINCT memory) FROM passages GROUP BY 1")
        assert [tuple(row) for row in sizes] == [(4, RECORDS)]
        assert await exported(api) == export
    async with fresh_database() as url, running(replace(settings, database_url=url), no_model) as api:
        assert (await imported(api, export))["present"] == {}
        assert (await imported(api, export))["added"] == {}
        assert await all_records(api, all_users=True) == records
        assert await exported(api) == export
