import asyncio
import json
from functools import partial

import psutil
import pytest

from memory_service.postgres import embedded_postgres
from tests.support.hooks import bash, context_of, event, everything, free_url, prompt, run_hook
from tests.support.services import Api, environment, run_cli, until

pytestmark = pytest.mark.slow


@pytest.fixture
async def env(settings):
    variables = {"MEMORY_URL": free_url(), "MEMORY_DATABASE_URL": settings.database_url, "MEMORY_HOOK_SECONDS": "120"}
    env = environment(settings.home, **variables)
    yield env
    await run_cli(env, "stop")


def services(env):
    ending = ["serve", "--host", "127.0.0.1", "--port", env["MEMORY_URL"].rpartition(":")[2]]
    return [one.pid for one in psutil.process_iter(["cmdline"]) if (one.info["cmdline"] or [])[-5:] == ending]


async def test_sessions_that_start_together_bring_up_one_service_and_are_briefed(env):
    cli = partial(run_cli, env)
    await run_hook(env, bash("pytest", "5 passed"), "codex")
    await run_hook(env | {"MEMORY_AUTOSTART": "off"}, event("SessionStart"), "codex")
    code, output, _ = await cli("status", "--json")
    assert (code, json.loads(output)["status"], json.loads(output)["spooled"]) == (1, "stopped", 2)
    briefings = await asyncio.gather(*(run_hook(env, event("SessionStart", name), "codex") for name in "abc"))
    assert all("5 passed" in context_of(briefing) for briefing in briefings)
    code, output, _ = await cli("start", "--json")
    assert (code, [json.loads(output)["pid"]]) == (0, services(env))
    assert (await cli("stop"))[1].startswith("Stopped")
    assert services(env) == []


async def test_the_service_takes_what_was_spooled_by_itself(env, tmp_path):
    assert (await run_cli(env, "start"))[0] == 0
    await run_hook(env | {"MEMORY_URL": free_url()}, prompt("missed it"), "codex")
    async with Api(base_url=env["MEMORY_URL"], verify=False, timeout=120) as api:
        assert [one["content"] for one in await until(partial(everything, api))] == ["missed it"]
    code, _, said = await run_cli(env | {"MEMORY_HOME": str(tmp_path / "another")}, "stop")
    assert (code, len(services(env))) == (1, 1)
    assert "where it was started" in said


async def test_a_start_that_fails_says_why(env):
    nowhere = free_url().replace("http://", "postgresql://")
    code, _, said = await run_cli(env | {"MEMORY_DATABASE_URL": nowhere}, "start")
    assert (code, services(env)) == (1, [])
    assert "database" in said.lower()


async def test_stop_spares_a_process_that_has_inherited_the_services_id(env, settings):
    bystander = await asyncio.create_subprocess_exec("sleep", "120")
    settings.home.mkdir()
    (settings.home / f"service-{env['MEMORY_URL'].rpartition(':')[2]}.pid").write_text(str(bystander.pid))
    code, output, _ = await run_cli(env, "stop")
    assert (code, "not running" in output, bystander.returncode) == (0, True, None)
    bystander.kill()
    await bystander.wait()


async def test_an_embedded_database_that_cannot_run_is_explained_with_its_cause_and_the_way_out(tmp_path):
    with embedded_postgres(tmp_path / "home"):
        (tmp_path / "home/postgres/18/postgresql.auto.conf").write_text("no_such_setting = 1\n")
    code, _, said = await run_cli(environment(tmp_path / "home", MEMORY_URL=free_url()), "start")
    assert (code, "no_such_setting" in said, "MEMORY_DATABASE_URL" in said) == (1, True, True)
