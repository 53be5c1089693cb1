"""Before the first key, the machine's other users stay out."""

import asyncio
import json
import os
import shutil
import socket
import sys
from contextlib import asynccontextmanager

import pytest

from memory_service.api import owner
from memory_service.api.server import bind, listening
from memory_service.client import AsyncClient
from tests.support.hooks import everything, prompt, run_hook
from tests.support.processes import served
from tests.support.services import Api, environment, run_cli

STRANGER = 54_321

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says whose a socket is")
as_root = pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("curl"), reason="Only root can run curl as another")


async def strangers_call(url, *options):
    curl = await asyncio.create_subprocess_exec(
        shutil.which("curl"), "-s", "-H", "Content-Type: application/json", *options, url,
        user=STRANGER, group=STRANGER, extra_groups=[], cwd="/", env={}, stdout=asyncio.subprocess.PIPE,
    )  # fmt: skip
    return (await curl.communicate())[0].decode()


@pytest.mark.slow
@on_linux
@as_root
@pytest.mark.parametrize("workers", ["1", "2"])
async def test_another_user_of_the_machine_is_refused_and_the_owner_needs_no_key(settings, tmp_path, workers):
    env = environment(settings.home, MEMORY_DATABASE_URL=settings.database_url, MEMORY_MODEL=str(tmp_path))
    async with served(env, "--workers", workers) as api:
        await api.note("The owner's note")
        (key,) = settings.home.glob("owner-key-*")
        calls = [("/v1/export",), ("/metrics",), ("/v1/recent", "-H", "Authorization: Bearer guessed")]
        calls += [(path, "-d", '{"content": "Planted"}') for path in ("/v1/capture", "/v1/forget", "/mcp")]
        for path, *options in calls:
            refusal = json.loads(await strangers_call(api.url + path, *options))
            assert (refusal["status"], refusal["code"], str(key) in refusal["detail"]) == (401, "owner_only", True)
        assert await api.listed() == ["The owner's note"]
        assert (await api.ok("GET", "/health"))["pending_embeddings"] == 1
        assert json.loads(await strangers_call(f"{api.url}/health"))["pending_embeddings"] == 0
        assert "<html" in await strangers_call(f"{api.url}/")
        handed_over = f"Authorization: Bearer {key.read_text().strip()}"
        assert "The owner's note" in await strangers_call(f"{api.url}/v1/recent", "-H", handed_over)
        assert key.stat().st_mode & 0o077 == 0
    assert not key.exists()


@on_linux
@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_the_kernel_vouches_only_for_a_socket_that_is_still_held(host):
    try:
        listener = socket.create_server((host, 0), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError:
        pytest.skip(f"This machine lacks {host}")
    with listener, socket.create_connection(local := listener.getsockname()[:2]) as caller:
        accepted, peer = listener.accept()
        with accepted:
            assert owner.is_owner(peer[:2], local)
            caller.close()
            assert not owner.is_owner(peer[:2], local)
        assert not owner.is_owner(local, (host, 1))  # only a listener has that port


@pytest.mark.slow
async def test_where_the_system_cannot_tell_our_programs_find_the_key_of_each_start(api, settings, monkeypatch):
    monkeypatch.setattr(owner, "is_owner", lambda *_: False)
    monkeypatch.setenv("MEMORY_HOME", str(settings.home))

    @asynccontextmanager
    async def started(port):
        with bind("127.0.0.1", port) as listener, owner.owner_key(settings.home, listener.getsockname()[1]) as key:
            async with listening(api.service, listener, key) as url:
                yield url, key.secret

    async with started(0) as (url, first_key):
        client, env = AsyncClient(url), environment(settings.home, MEMORY_URL=url, MEMORY_HOOK_SECONDS="120")
        await client.capture(content="By the client")
        assert (await run_cli(env, "capture", "By a command"))[0] == 0
        await run_hook(env, prompt("By a hook"), "codex")
    async with started(int(url.rpartition(":")[2])) as (_, second_key), client, Api(base_url=url) as plain:
        await client.capture(content="By the same client")
        assert (await plain.get("/v1/recent")).status_code == 401
        plain.headers["authorization"] = f"Bearer {first_key}"
        assert (await plain.get("/v1/recent")).status_code == 401
        plain.headers["authorization"] = f"Bearer {second_key}"
        assert len(await everything(plain)) == 4
