import asyncio
import json

import pytest

from memory_service.connect.doctor import examine
from memory_service.embedding.engine import ModelError
from memory_service.hooks import spool
from tests.support.hooks import everything, post, prompt, run_hook, stand_in
from tests.support.services import running


async def troubles():
    findings = await asyncio.to_thread(examine)
    assert all(one.fix for one in findings if one.status != "ok")
    return {one.part: f"{one.status}: {one.detail} {one.fix}" for one in findings if one.status != "ok"}


async def test_a_sound_setup_has_no_findings_and_nothing_is_stored(run, api, monkeypatch):
    monkeypatch.setenv("MEMORY_URL", api.url)
    await asyncio.to_thread(run, "connect", "codex")
    assert "/hooks" in (await troubles())["codex"]
    await post(api, prompt("hello"), "codex")
    assert await troubles() == {}
    assert "north/shop, on main" in await asyncio.to_thread(run, "doctor")
    assert len(await everything(api)) == 1


async def test_a_stopped_service_a_full_spool_and_a_wrong_setting_are_named(run, user, monkeypatch):
    monkeypatch.setenv("MEMORY_PROMPT_CHARS", "many")
    spool.add("http://127.0.0.1:1", [{"content": "waiting"}])
    await run_hook({"HOME": str(user)}, b"{}", "vim")
    found = await troubles()
    assert "MEMORY_PROMPT_CHARS" in found["install"]
    assert "memory-service start" in found["service"]
    assert "memory-service connect" in found["agents"]
    assert "wait for the service: 1" in found["spool"]
    assert "first argument" in found["hook"]
    assert json.loads(run("doctor", "--json", code=1))["results"][0]["status"] == "failed"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("/memory-hook", "/gone/memory-hook", "not there"),
        ('"AfterTool"', '"Other"', "no hook for AfterTool"),
        ('"mcpServers"', '"other"', "no MCP server"),
        ('"hooks": {', '"disableAllHooks": true, "hooks": {', "switched off"),
        ("/connections/", "/gone/", "lost its settings"),
        ('"hooks": {', '"hooks" {', "not valid JSON"),
    ],
)
async def test_a_broken_connection_is_named(run, user, old, new, said):
    run("connect", "gemini")
    path = user / ".gemini/settings.json"
    path.write_text(path.read_text().replace(old, new))
    assert said in (await troubles())["gemini"]


async def test_a_model_that_failed_is_named(user, settings, monkeypatch):
    def fail():
        raise ModelError("No model.")

    async with running(settings, fail) as api:
        monkeypatch.setenv("MEMORY_URL", api.url)
        assert "MEMORY_MODEL" in (await troubles())["model"]


async def test_a_missing_key_is_named(user, api, cli, monkeypatch):
    monkeypatch.setenv("MEMORY_URL", api.url)
    await cli("keys", "create", "--principal", "ci", "--role", "reader", "--no-local-key")
    await api.service.keyring.refresh(0)
    assert "MEMORY_API_KEY" in (await troubles())["access"]


async def test_another_program_on_the_port_is_not_taken_for_the_service(run, monkeypatch):
    async def greet(*_):
        return 200, b"hello"

    async with stand_in(greet) as url:
        monkeypatch.setenv("MEMORY_URL", url)
        assert "other program" in (await troubles())["service"]
        assert "not as memory-service does" in await asyncio.to_thread(run, "start", code=1)
