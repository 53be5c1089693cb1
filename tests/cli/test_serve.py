"""`memory-service serve`, as real processes."""

import asyncio
import os
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

from memory_service.cli.throwaway import serving
from tests.support.services import Api, environment

pytestmark = pytest.mark.slow

REFUNDS = "Customers get their money back within two weeks."


async def test_one_key_makes_one_record_across_two_processes(tmp_path, database_url):
    body = {"content": "deploy finished", "source": "ci", "idempotency_key": "once"}
    with ExitStack() as stack:
        env = environment(tmp_path, MEMORY_DATABASE_URL=database_url)
        urls = [stack.enter_context(serving(env)).url for _ in range(2)]
        async with Api(base_url=urls[0], timeout=120) as api:
            responses = await asyncio.gather(*(api.post(f"{urls[n % 2]}/v1/capture", json=body) for n in range(30)))
            assert await api.listed() == ["deploy finished"]
    assert sorted(response.status_code for response in responses) == [200] * 29 + [201]
    assert len({response.json()["memory"]["id"] for response in responses}) == 1


@pytest.mark.skipif(not (find_spec("sentence_transformers") or os.environ.get("CI")), reason="needs the extra")
async def test_a_store_outlives_a_restart_on_the_other_engine(tmp_path):
    home = tmp_path / "a home with spaces"
    with serving(environment(home, MEMORY_ENGINE="sentence-transformers")) as running:
        async with Api(base_url=running.url, timeout=120) as api:
            await api.embedded()
            await api.note(REFUNDS)
            await api.set_fact("k", 1)
            assert (await api.ok("GET", "/health"))["engine"] == "sentence-transformers"
            assert await api.found("refund policy", kinds=["durable_memory"]) == [REFUNDS]
    with serving(environment(home)) as running:
        async with Api(base_url=running.url, timeout=120) as api:
            await api.embedded()
            assert await api.found("refund policy", kinds=["durable_memory"]) == [REFUNDS]
            assert (await api.ok("GET", "/v1/facts/lookup", key="k"))["value"] == 1
