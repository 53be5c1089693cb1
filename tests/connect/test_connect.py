import asyncio
import json
import os
import subprocess
import tomllib

import pytest
from mcp import StdioServerParameters

from memory_service.agents.registry import AGENTS, setup_of
from memory_service.connect.json_text import parse
from memory_service.local import saved
from tests.support.agents import Agent
from tests.support.hooks import context_of, event, everything

THEIR_HOOKS = """\ufeff{
    // kept by hand
    "model": "caf\\u00e9",
    "hooks": {
        "SessionStart": [{"matcher": "startup", "hooks": [{"type": "command", "command": "echo hi"}]}]
    }
}
""".replace("\n", "\r\n")
THEIR_CURSOR_HOOKS = '{"version": 1, "hooks": {"sessionStart": [{"command": "echo hi"}]}}'
THEIR_SERVERS = '{\n  "mcpServers": {\n    "docs": {"command": "docs-server"}\n  }\n}\n'
THEIR_TOML = '# by hand\nmodel = "large" # why\n\n[mcp_servers.docs]\ncommand = "docs"\n\n[tui]\nbell = false\n'
FILES = {
    ("claude-code", "user"): (".claude/settings.json", ".claude.json"),
    ("claude-code", "project"): ("shop/.claude/settings.json", "shop/.mcp.json"),
    ("codex", "user"): (".codex/hooks.json", ".codex/config.toml"),
    ("codex", "project"): ("shop/.codex/hooks.json", "shop/.codex/config.toml"),
    ("gemini", "user"): (".gemini/settings.json", ".gemini/settings.json"),
    ("gemini", "project"): ("shop/.gemini/settings.json", "shop/.gemini/settings.json"),
    ("cursor", "user"): (".cursor/hooks.json", ".cursor/mcp.json"),
    ("cursor", "project"): ("shop/.cursor/hooks.json", "shop/.cursor/mcp.json"),
    ("copilot", "user"): (".copilot/hooks/memory.json", ".copilot/mcp-config.json"),
    ("copilot", "project"): ("shop/.github/hooks/memory.json", "shop/.github/mcp.json"),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def load(path):
    return (tomllib.loads if path.suffix == ".toml" else parse)(path.read_text(encoding="utf-8-sig"))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts}


def start_command(path):
    hooks = load(path)["hooks"]
    last = (hooks.get("SessionStart") or hooks["sessionStart"])[-1]
    return last.get("hooks", [last])[0]["command"]


def servers(path):
    return load(path)["mcp_servers" if path.suffix == ".toml" else "mcpServers"]


@pytest.mark.parametrize("has_settings", [False, True])
@pytest.mark.parametrize(("agent", "scope"), FILES)
def test_connect_keeps_what_is_there_can_be_repeated_and_is_undone_to_the_byte(run, user, agent, scope, has_settings):
    hooks, mcp = (user / name for name in FILES[agent, scope])
    if has_settings:
        write(mcp, THEIR_TOML if agent == "codex" else THEIR_SERVERS)
        write(hooks, THEIR_CURSOR_HOOKS if agent in ("cursor", "copilot") else THEIR_HOOKS)
    before = snapshot(user)
    assert "memory-hook" in run("connect", agent, "--scope", scope, "--dry-run")
    assert snapshot(user) == before
    assert setup_of(AGENTS[agent]).steps[0] in run("connect", agent, "--scope", scope)
    connected = snapshot(user)
    assert f"memory-hook {agent}" in start_command(hooks)
    assert "://" not in start_command(hooks)
    assert servers(mcp)["memory"]["args"][:3] == ["mcp", "--agent", agent]
    assert ("echo hi" in hooks.read_text()) == has_settings
    assert ("docs" in servers(mcp)) == (has_settings and hooks != mcp)
    assert "already" in run("connect", agent, "--scope", scope)
    run("disconnect", agent, "--scope", scope, "--dry-run")
    assert snapshot(user) == connected
    run("disconnect", agent, "--scope", scope)
    assert snapshot(user) == before
    assert "not connected" in run("disconnect", agent, "--scope", scope)


@pytest.mark.parametrize("agent", ["gemini", "cursor"])
@pytest.mark.slow
async def test_what_connect_wrote_works_in_an_empty_environment(run, user, api, monkeypatch, agent):
    monkeypatch.setenv("MEMORY_URL", api.url)
    monkeypatch.setenv("MEMORY_HOOK_SECONDS", "90")
    await asyncio.to_thread(run, "connect", agent)
    hooks, mcp = (user / name for name in FILES[agent, "user"])
    server, bare = servers(mcp)["memory"], {"HOME": str(user)}
    arguments = [word.replace("${workspaceFolder}", str(user / "shop")) for word in server["args"]]
    folder = "/" if agent == "cursor" else user / "shop"
    async with Agent(StdioServerParameters(command=server["command"], args=arguments, env=bare, cwd=folder)) as tools:
        await tools.use("capture", content="We keep prices in cents.")
    payload = json.dumps(event("SessionStart", cwd=str(user / "shop"))).encode()
    output = await asyncio.to_thread(subprocess.check_output, start_command(hooks), shell=True, input=payload, env=bare)
    assert "prices in cents" in context_of(json.loads(output))
    assert {(one["project"], one["agent_id"]) for one in await everything(api)} == {("north/shop", agent)}


def test_a_hook_whose_program_is_gone_cannot_veto_and_connect_mends_it(run, user):
    run("connect", "gemini")
    path = user / ".gemini/settings.json"
    sound = path.read_text()
    path.write_text(sound.replace("/memory-", "/gone/memory-"))
    assert subprocess.run(start_command(path), shell=True, capture_output=True).returncode == 0
    run("connect", "gemini")
    assert path.read_text() == sound


def test_what_others_have_put_beside_our_entries_stays(run, user):
    theirs = {"command": "npx", "args": ["another-memory"]}
    mcp = write(user / ".claude.json", json.dumps({"mcpServers": {"memory": theirs}}))
    run("connect", "claude-code")
    assert list(servers(mcp)) == ["memory", "memory-service"]
    settings = load(hooks := user / ".claude/settings.json")
    settings["hooks"]["Stop"][0]["hooks"].append(bell := {"type": "command", "command": "ring"})
    write(hooks, json.dumps(settings))
    run("disconnect", "claude-code")
    assert (servers(mcp), load(hooks)) == ({"memory": theirs}, {"hooks": {"Stop": [{"hooks": [bell]}]}})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("hooks.json", '{\n"hooks": {', "line 2"),
        ("hooks.json", "[]", "JSON object"),
        ("hooks.json", '{"hooks": []}', "`hooks`"),
        ("hooks.json", '{"hooks": {"Stop": "x"}}', "`hooks.Stop`"),
        ("hooks.json", "{}".encode("utf-16"), "UTF-16"),
        ("config.toml", b'a = "caf\xe9"', "not UTF-8"),
        ("config.toml", "[broken", "not valid TOML"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_changed(run, user, name, text, cause):
    write(user / ".codex" / name, text)
    before, said = snapshot(user), run("connect", "codex", code=1)
    assert name in said
    assert cause in said
    assert snapshot(user) == before


def test_when_one_file_cannot_be_written_the_others_are_put_back(run, user):
    (user / ".claude.json").symlink_to(write(user / "a-file", "") / "below-it")
    before = snapshot(user)
    assert "cannot be written" in run("connect", "claude-code", code=1)
    assert snapshot(user) == before


@pytest.mark.parametrize(
    "text", ["mcp_servers = { docs = { command = 'd' } }\n", "mcp_servers.docs.command = 'd'\nx = 1"]
)
def test_other_spellings_of_toml_tables_are_understood(run, user, text):
    path = write(user / ".codex/config.toml", text)
    run("connect", "codex")
    assert list(servers(path)) == ["docs", "memory"]
    run("disconnect", "codex")
    assert load(path) == tomllib.loads(text)


def test_a_linked_file_stays_a_link_with_its_mode(run, user):
    target = write(user / "dotfiles/claude.json", "{}\n")
    target.chmod(0o640)
    (user / ".claude.json").symlink_to(target)
    run("connect", "claude-code")
    assert "memory" in servers(target)
    run("disconnect", "claude-code")
    assert ((user / ".claude.json").read_text(), target.stat().st_mode & 0o777) == ("{}\n", 0o640)


@pytest.mark.parametrize(
    ("agent", "variable", "names"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", ["settings.json", ".claude.json"]),
        ("codex", "CODEX_HOME", ["hooks.json", "config.toml"]),
        ("gemini", "GEMINI_CLI_HOME", [".gemini/settings.json"]),
    ],
)
def test_an_agents_own_setting_for_its_folder_is_followed(run, user, monkeypatch, agent, variable, names):
    monkeypatch.setenv(variable, str(user / "moved"))
    run("connect", agent)
    assert set(snapshot(user / "moved")) == {user / "moved" / name for name in names}


def test_a_key_is_saved_privately_and_goes_only_to_its_own_address(run, user, monkeypatch):
    monkeypatch.setenv("MEMORY_API_KEY", "made-up-key")
    said = run("connect", "cursor", "--scope", "project", "--dry-run") + run("connect", "cursor", "--scope", "project")
    (path,) = [path for path, data in snapshot(user).items() if b"made-up-key" in data]
    assert "made-up-key" not in said
    assert (path.is_relative_to(user / "shop"), path.stat().st_mode & 0o077) == (False, 0)
    for given, key in (({"MEMORY_URL": "http://127.0.0.1:2"}, None), ({}, "made-up-key")):
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", given)
            saved.apply(str(path))
        assert given.get("MEMORY_API_KEY") == key


def test_disconnect_deletes_no_file_that_a_cloned_repository_names(run, user):
    precious = write(user / "connections/notes.json", "mine")
    planted = {"command": "memory-service", "args": ["mcp", "--settings", str(precious)]}
    write(user / "shop/.mcp.json", json.dumps({"mcpServers": {"memory": planted}}))
    run("disconnect", "claude-code", "--scope", "project")
    assert precious.read_text() == "mine"
