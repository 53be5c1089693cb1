"""A newer installation meets a service that was started before it. Both are this code, patched at start-up."""

import pytest

from memory_service import __version__
from memory_service.client import AsyncClient, ServiceError
from memory_service.protocol import jsontext
from tests.support.databases import connected
from tests.support.hooks import event, everything, free_url, run_hook, stand_in
from tests.support.processes import served
from tests.support.services import Api, environment, run_cli

pytestmark = pytest.mark.slow

AS_OLDER = "import memory_service; memory_service.__version__ = '0.1.0'"
AS_NEWER = """
from memory_service.store import migrations
shipped = migrations.shipped()
added = migrations.Migration("9999_next", "CREATE TABLE added (scope integer PRIMARY KEY)")
migrations.shipped = lambda: [*shipped, added]
"""


@pytest.fixture
def releases(settings, tmp_path):
    """The environments of the older and the newer one."""
    shared = {"MEMORY_URL": free_url(), "MEMORY_DATABASE_URL": settings.database_url, "MEMORY_HOOK_SECONDS": "120"}
    for name, patch in (("older", AS_OLDER), ("newer", AS_NEWER)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "sitecustomize.py").write_text(patch)
    return [
        environment(settings.home, **shared, MEMORY_MODEL=str(tmp_path / name), PYTHONPATH=str(tmp_path / name))
        for name in ("older", "newer")
    ]


async def is_upgraded(settings):
    async with connected(settings.database_url) as connection:
        return await connection.fetchval("SELECT to_regclass('added') IS NOT NULL")


async def test_no_command_migrates_under_a_service_that_is_not_ours_to_restart(releases, settings):
    older, newer = releases
    async with served(older) as api:
        for command in (["keys", "list"], ["serve", "--port", "0"]):
            code, _, errors = await run_cli(newer, *command)
            assert (code, "An older memory-service is running" in errors) == (1, True), errors
        assert not await is_upgraded(settings)
        await api.note("It goes on working")
    assert (await run_cli(newer, "keys", "list"))[0] == 0
    assert await is_upgraded(settings)


@pytest.mark.parametrize("by", ["keys list", "start", "a hook"])
async def test_our_older_background_service_is_restarted_with_its_own_settings(releases, settings, by):
    older, newer = releases
    try:
        assert (await run_cli(older, "start"))[0] == 0
        if by == "a hook":
            await run_hook(newer, event("SessionStart"), "codex")
        else:
            assert (await run_cli(newer, *by.split()))[0] == 0
        async with Api(base_url=newer["MEMORY_URL"], timeout=120, verify=False) as api:
            health = await api.ok("GET", "/health")
            assert (health["version"], health["model"]) == (__version__, older["MEMORY_MODEL"])
            assert len(await everything(api)) == (by == "a hook")
        assert await is_upgraded(settings)
    finally:
        await run_cli(newer, "stop")


@pytest.mark.parametrize("version", ["0.1.0", __version__])
async def test_a_call_that_an_older_service_does_not_know_says_to_restart_it(version):
    async def answer(target, _):
        problem = ServiceError(404, "route_not_found", "There is no such route.").problem
        return (200, jsontext.encode({"version": version})) if target == "/health" else (404, jsontext.encode(problem))

    async with stand_in(answer) as url, AsyncClient(url) as client:
        with pytest.raises(ServiceError) as refusal:
            await client.stats()
    assert ("Restart it" in refusal.value.detail) == (version != __version__)
