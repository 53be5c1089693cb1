"""With the database away or its disk full, callers get 503 and a cause, and the service recovers by itself."""

import asyncio
import shutil
import subprocess
from dataclasses import replace
from itertools import count
from random import Random
from signal import SIGKILL

import pytest

from memory_service.postgres import embedded_postgres
from memory_service.settings import Settings
from memory_service.store import database
from tests.reliability.embedded import faults_in, postgres_of, signal_all
from tests.reliability.relay import relayed
from tests.support.services import MODEL, no_model, running, until
from tests.support.stores import all_records

pytestmark = pytest.mark.slow


def cause_of(response):
    assert (response.status_code, response.headers.get("retry-after")) == (503, "1"), response.text
    return response.json()["code"], response.json()["detail"]


async def every_kind_of_call(api):
    return await asyncio.gather(
        api.get("/health"),
        api.post("/v1/capture", json={"content": "Refused"}),
        api.post("/v1/capture/batch", json={"items": [{"content": "Refused"}]}),
        api.put("/v1/facts", json={"key": "refused", "value": 1}),
        api.post("/v1/search", json={"query": "billing"}),
        api.post("/v1/context", json={}),
        api.get("/v1/facts/lookup", params={"key": "port"}),
        api.get("/v1/export"),
    )


async def accepted(api, content):
    async def stored():
        return (await api.post("/v1/capture", json={"content": content, "kind": "durable_memory"})).is_success

    await until(stored)


async def test_a_lost_connection_is_a_503_and_needs_no_restart(settings, embedder):
    async with (
        relayed(settings.database_url) as network,
        running(replace(settings, database_url=network.url), lambda: embedder) as api,
    ):
        await api.note("Before")
        network.cut()
        causes = {cause_of(response) for response in await every_kind_of_call(api)}
        assert causes == {("database_unavailable", "The database cannot be reached; try again shortly.")}
        network.mend()
        await api.capture_all([{"content": "After", "kind": "durable_memory"}])
        await api.embedded()
        assert await api.listed(include_noise=True) == ["After", "Before"]


async def test_a_server_that_falls_silent_is_given_up_and_its_connections_are_replaced(settings, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 2)
    monkeypatch.setattr(database, "STATEMENT_SECONDS", 2)
    async with (
        relayed(settings.database_url) as network,
        running(replace(settings, database_url=network.url), no_model) as api,
    ):
        await accepted(api, "Before")
        network.silence()
        causes = {cause_of(response) for response in await every_kind_of_call(api)}
        assert causes == {("database_unavailable", "The database did not answer in time; try again shortly.")}
        network.mend()
        await accepted(api, "After")


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("This user may not mount a file system")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    ballast = disk / "ballast"
    ballast.mkdir()
    for name in ("postmaster.pid", ".s.PGSQL.5432.lock"):  # or deleting these would make room for a restart
        (ballast / name).hardlink_to(disk / "home/postgres/18" / name)
    with (ballast / "zeros").open("wb", buffering=0) as file, pytest.raises(OSError, match="No space left"):  # noqa: PT012
        while True:
            file.write(bytes(1 << 20))
    return ballast


@pytest.mark.parametrize("stopped", [False, True], ids=["while it runs", "so that it cannot start again"])
async def test_a_full_disk_is_named_and_loses_nothing_and_writes_resume_when_there_is_room(
    small_disk, embedder, stopped, caplog
):
    settings, chance = Settings(small_disk / "home", model=MODEL), Random(0)
    async with running(settings, lambda: embedder) as api:
        kept, ballast = [(await api.note("Before"))["content"]], fill(small_disk)
        if stopped:
            signal_all(postgres_of(settings.home), SIGKILL)
            await until(lambda: "PostgreSQL stopped while starting" in caplog.text, 60)
        for number in count():
            content = f"Record {number}: {chance.randbytes(200).hex()}"
            response = await api.post("/v1/capture", json={"content": content})
            if not response.is_success:
                break
            kept.append(content)
        assert cause_of(response)[0] == "disk_full"
        shutil.rmtree(ballast)
        await accepted(api, "After")
        await api.embedded()
        assert [record["content"] for record in await all_records(api)][::-1] == [*kept, "After"]
        with embedded_postgres(settings.home) as postgres:
            assert await faults_in(postgres.url) == {}
