"""The `serve` command as a process: its log, its workers, and how it stops."""

import asyncio
import json
import logging
import signal

import psutil
import pytest

from memory_service.api import logs
from tests.support.databases import connected
from tests.support.processes import served
from tests.support.services import environment, until

pytestmark = pytest.mark.slow


@pytest.fixture
def env(settings, tmp_path):
    """Without a model, which these tests would only wait for."""
    (tmp_path / "no-model").mkdir()
    variables = {"MEMORY_DATABASE_URL": settings.database_url, "MEMORY_MODEL": str(tmp_path / "no-model")}
    return environment(settings.home, MEMORY_JSON_LOGS="on", **variables)


def requests_in(log):
    return [line for line in map(json.loads, log.splitlines()) if line["message"] == "request"]


def workers_of(api):
    children = psutil.Process(api.process.pid).children()
    return [child for child in children if any("spawn_main" in word for word in child.cmdline())]


async def refuses_connections(api):
    try:
        _, writer = await asyncio.open_connection(api.base_url.host, api.base_url.port)
    except ConnectionError:
        return True
    writer.close()
    return False


@pytest.mark.parametrize(("stop", "workers"), [(signal.SIGINT, "1"), (signal.SIGTERM, "2")])
async def test_a_stop_signal_lets_a_request_finish_and_takes_no_new_one(env, database_url, stop, workers):
    async with served(env, "--workers", workers) as api, connected(database_url) as connection:
        await api.note("First")
        children = workers_of(api)
        async with connection.transaction():
            await connection.execute("LOCK totals IN EXCLUSIVE MODE")
            call = asyncio.create_task(api.note("Under way"))
            waiting = (
                "SELECT count(*) FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))"
            )
            await until(lambda: connection.fetchval(waiting))
            api.process.send_signal(stop)
            await until(lambda: refuses_connections(api))
            assert not call.done()
        assert (await call)["content"] == "Under way"
        assert await api.process.wait() == 0
        assert await connection.fetchval("SELECT count(*) FROM memories") == 2
        assert not any(child.is_running() for child in children)


async def test_workers_share_the_load_replace_the_dead_and_end_with_their_parent(env):
    async with served(env, "--workers", "2") as api:
        retry = {"json": {"content": "Once", "idempotency_key": "k"}, "headers": {"connection": "close"}}
        ids = set()

        async def answered_by(processes):
            receipts = await asyncio.gather(*(api.post("/v1/capture", **retry) for _ in range(8)))
            ids.update(receipt.json()["memory"]["id"] for receipt in receipts)
            return len({line["process"] for line in requests_in(api.log())}) == processes

        await until(lambda: answered_by(2))
        workers_of(api)[0].kill()
        await until(lambda: "another will take its place" in api.log())
        await until(lambda: answered_by(3))
        assert len(ids) == 1
        orphans = workers_of(api)
        assert len(orphans) == 2
        api.process.kill()
        await until(lambda: all(map(has_ended, orphans)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_the_log_names_each_request_by_its_id_and_holds_none_of_its_words(env):
    word, own_id = "zeppelin", "0123abcd-0000"
    async with served(env) as api:
        responses = [
            await api.post("/v1/capture", json={"content": word, "project": word, "tags": [word]}),
            await api.post("/v1/search", json={"query": word}, headers={"x-request-id": own_id}),
            await api.post("/v1/search", json={word: word}, headers={"x-request-id": word}),
            await api.get(f"/v1/facts/lookup?key={word}", headers={"authorization": f"Bearer {word}"}),
            await api.get(f"/v1/memories/{word}"),
            await api.get(f"/{word}", headers={"host": word}),
        ]
    assert word not in api.log()
    lines = {line["request_id"]: line for line in requests_in(api.log())}
    logged = [lines[response.headers["x-request-id"]] for response in responses]
    assert [line["status"] for line in logged] == [201, 200, 422, 404, 422, 403]
    assert (logged[1]["request_id"], logged[4]["route"]) == (own_id, "/v1/memories/{id}")


@pytest.mark.parametrize("formatter", [logs._Text(), logs._Json()])
def test_an_exception_is_logged_by_its_type_and_place_and_not_its_text(formatter):
    content = "zeppelin"
    try:
        int(content)
    except ValueError as error:
        record = logging.makeLogRecord({"msg": "Failed", "exc_info": (ValueError, error, error.__traceback__)})
    line = formatter.format(record)
    assert "ValueError" in line
    assert "test_serving.py" in line
    assert content not in line
