"""`memory-service mcp`, as an agent starts it."""

import asyncio
import json
import subprocess
import sys

import psutil
import pytest

from tests.support.agents import Agent, bridge, first_id
from tests.support.databases import everything_stored
from tests.support.hooks import free_url, prompt, run_hook
from tests.support.keys import grant, holders
from tests.support.services import environment, run_cli, until

pytestmark = pytest.mark.slow

DECISION = "We use advisory locks for the billing queue."
HANDSHAKE = [
    {
        "jsonrpc": "2.0",
        "id": 0,
        "method": "initialize",
        "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}},
    },
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
]


def git(folder, *arguments):
    subprocess.run(["git", "-C", folder, *arguments], check=True, capture_output=True)


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def processes_of(home):
    """What was started with this home. PostgreSQL may run as another user, so it is found by `database_of`."""
    return [
        process
        for process in psutil.process_iter(["environ", "cmdline"])
        if (process.info["environ"] or {}).get("MEMORY_HOME") == str(home) and alive(process)
    ]


def database_of(home):
    (pid_file,) = home.glob("postgres/*/postmaster.pid")
    return psutil.Process(int(pid_file.read_text().split()[0]))


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_bridge_serves_the_same_tools_for_the_checkout_it_runs_in(api, settings, tmp_path, mode):
    git(tmp_path, "init", "-b", "main")
    git(tmp_path, "remote", "add", "origin", "git@example.org:north/api.git")
    server = bridge(environment(settings.home, MEMORY_URL=api.url), tmp_path, "--agent", "planner")
    async with Agent(server, mode=mode) as agent, Agent(f"{api.url}/mcp?project=north/api") as over_http:
        assert (await agent.list_tools()).tools == (await over_http.list_tools()).tools
        first = first_id(await agent.use("capture", content=DECISION))
        git(tmp_path, "checkout", "-b", "fix")
        second = first_id(await agent.use("capture", content="Retry a deadlock twice.", thought_type="lesson"))
        await agent.use("outcome", id=first, result="success")
        await agent.use("correct", id=first, tags=["db"])
        await agent.use("fact_set", key="api.port", value=7000, evidence=[first])
        for tool, arguments in {
            "search": {"query": "billing locks"},
            "recent": {"kinds": ["durable_memory"], "since": "2020-01-01"},
            "context": {"query": "api.port"},
            "read": {"id": first},
            "fact_get": {"key": "api.port"},
        }.items():
            assert first in (text := await agent.use(tool, **arguments))
            assert text == await over_http.use(tool, **arguments)
        for tool, arguments in {"search": {"query": "x", "projcet": "y"}, "fact_get": {"key": "api.prot"}}.items():
            assert await agent.refused(tool, **arguments) == await over_http.refused(tool, **arguments)
        stored = [await api.ok("GET", f"/v1/memories/{one}") for one in (first, second)]
        await agent.use("fact_retract", key="api.port")
        await agent.use("forget", id=second)
    assert [(one["project"], one["branch"], one["agent_id"]) for one in stored] == [
        ("north/api", "main", "planner"),
        ("north/api", "fix", "planner"),
    ]
    assert await api.listed() == [DECISION]


async def test_broken_lines_stop_nothing_and_text_arrives_as_over_http(api, settings, tmp_path):
    digits, pipe = "0.12345678901234567890123456789", asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "memory_service", "mcp", stdin=pipe, stdout=pipe, cwd=tmp_path,
        env=environment(settings.home, MEMORY_URL=api.url),
    )  # fmt: skip

    async def call(tool, arguments):
        params = f'{{"name": "memory_{tool}", "arguments": {arguments}}}'
        process.stdin.write(f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {params}}}\n'.encode())
        return json.loads(await process.stdout.readline())["result"]["content"][0]["text"]

    process.stdin.write(b"\n\xff not JSON\n" + "".join(f"{json.dumps(message)}\r\n" for message in HANDSHAKE).encode())
    assert json.loads(await process.stdout.readline())["result"]["serverInfo"]["name"] == "memory"
    assert "text_repaired" in await call("capture", r'{"content": "ok\u0000 cut \ud83d", "kind": "durable_memory"}')
    assert await api.listed() == ["ok\ufffd cut \ufffd"]
    assert "cut \ufffd" in await call("recent", "{}")
    assert "Nothing" in await call("recent", r'{"session_id": "cut \ud83d"}')
    assert "too_large" in await call("capture", json.dumps({"content": "a", "tags": ["a"] * 3_000_000}))
    await call("fact_set", f'{{"key": "rate", "value": {digits}}}')
    assert f"rate = {digits}" in await call("fact_get", '{"key": "rate"}')
    process.stdin.close()
    assert await process.wait() == 0


async def test_the_bridge_may_do_only_what_its_key_may(api, settings, tmp_path):
    await api.note(DECISION, project="shop")
    async with holders(api, grant("reader", projects=["blog"])) as (reader,):
        env = environment(settings.home, MEMORY_URL=api.url, MEMORY_API_KEY=reader.key.key)
    async with Agent(bridge(env, tmp_path)) as agent:
        assert (await agent.refused("capture", content="Mine.", project="blog")).startswith("role_forbidden")
        assert (await agent.refused("recent", project="shop")).startswith("project_forbidden")
        assert await agent.use("search", query="billing queue locks", all_projects=True) == "Nothing matches."


async def test_successes_count_once_for_each_bridge(api, settings, tmp_path):
    memory = await api.capture("The retry fixed the deadlock.", thought_type="result")
    tiers = []
    for _ in range(3):
        async with Agent(bridge(environment(settings.home, MEMORY_URL=api.url), tmp_path)) as agent:
            for _ in range(3):
                await agent.use("outcome", id=memory["id"], result="success")
        tiers.append((await api.ok("GET", f"/v1/memories/{memory['id']}"))["tier"])
    assert tiers == ["warm", "warm", "durable"]


def test_the_sdk_is_not_imported_until_it_is_needed():
    modules = "api.server", "api.mcp", "cli.commands.serving", "cli.commands.mcp"
    program = f"import sys, {', '.join(f'memory_service.{name}' for name in modules)}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "litestar" in imported
    assert {"mcp", "mcp_types"}.isdisjoint(imported)


async def test_without_a_service_a_call_says_how_to_start_one(tmp_path):
    env = environment(tmp_path / "home", MEMORY_URL=free_url(), MEMORY_AUTOSTART="off")
    async with Agent(bridge(env, tmp_path)) as agent:
        assert "memory-service start" in await agent.refused("search", query="locks")


async def test_thirty_clients_and_five_kills_leave_one_database_and_no_process(tmp_path):
    home = tmp_path / "home"
    env = environment(home, MEMORY_URL=free_url())
    databases = set()

    def running(word):
        return [process for process in processes_of(home) if word in (process.info["cmdline"] or ())]

    async def visit(number):
        async with Agent(bridge(env, tmp_path)) as agent:
            await agent.use("capture", content=f"Visitor {number} was here.", kind="durable_memory")

    try:
        async with Agent(bridge(env, tmp_path)) as staying:
            for kills in range(6):
                if kills:
                    (service,) = running("serve")
                    service.kill()
                    await until(lambda: not running("serve"))
                await asyncio.gather(*(visit(5 * kills + number) for number in range(5)))
                assert (await staying.use("recent", limit=200)).count("was here") == 5 * (kills + 1)
                databases.add(database_of(home))
        await until(lambda: not running("mcp"))
        assert len(running("serve")) == sum(map(alive, databases)) == 1
        backends = database_of(home).children()
    finally:
        await run_cli(env, "stop")
    await until(lambda: not processes_of(home) and not any(map(alive, [*databases, *backends])))


async def test_the_bridge_keeps_nothing_while_its_session_is_paused(api, settings, tmp_path):
    env = environment(settings.home, MEMORY_URL=api.url, MEMORY_PROJECT="shop", MEMORY_HOOK_SECONDS="60")
    await run_cli(env, "pause", "--session", "s-1")
    async with Agent(bridge(env, tmp_path, "--agent", "codex")) as agent:
        for session, use in (("s-1", agent.refused), ("s-2", agent.use)):
            await run_hook(env, prompt("Go on", session) | {"cwd": str(tmp_path)}, "codex")
            await run_hook(env, prompt("Go on", "s-3") | {"cwd": str(tmp_path)}, "claude-code")
            await use("capture", content=f"We sell marzipan, says {session}.", thought_type="decision")
    async with Agent(bridge(env | {"CLAUDE_CODE_SESSION_ID": "s-1"}, tmp_path, "--agent", "claude-code")) as agent:
        assert "recording_paused" in await agent.refused("capture", content="We sell nougat.")
    assert await api.listed() == ["We sell marzipan, says s-2."]


async def test_with_recording_off_the_bridge_answers_and_keeps_no_text(api, settings, tmp_path):
    memory_id = (await api.capture(DECISION, project="shop"))["id"]
    env = environment(settings.home, MEMORY_URL=api.url, MEMORY_PROJECT="shop", MEMORY_RECORD="off")
    async with Agent(bridge(env, tmp_path)) as agent:
        assert memory_id in await agent.use("search", query="billing queue locks marzipan")
        for tool, arguments in {
            "capture": {"content": "We sell marzipan."},
            "fact_set": {"key": "sweet", "value": "marzipan"},
            "correct": {"id": memory_id, "content": "We sell marzipan."},
            "outcome": {"id": memory_id, "result": "success", "note": "marzipan"},
        }.items():
            assert "recording_paused" in str(await agent.call_tool(f"memory_{tool}", arguments))
    await api.service.recall_log.flush()
    assert "marzipan" not in await everything_stored(settings.database_url)
