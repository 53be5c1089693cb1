"""Claude Code's plugin, run as Claude Code runs it. test_claude_code.py has it installed by the real program."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memory_service import __version__
from memory_service.agents.claude_code import plugin
from memory_service.agents.claude_code.settings import SETUP
from memory_service.hooks import spool
from tests.support.hooks import event, prompt, tool

PLUGIN = Path(__file__).parents[2] / "clients" / "claude-code"
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_bytes())["hooks"]
COMMAND = HOOKS["Stop"][0]["hooks"][0]["command"]


@pytest.fixture
def hook(user):
    """Runs a copy of the plugin with a desktop's PATH. No service answers, so what it keeps is spooled."""
    root = shutil.copytree(PLUGIN, user / "plugins/cache/memory-service/plugin")
    variables = {"PATH": os.defpath, "CLAUDE_PLUGIN_ROOT": str(root), "CLAUDE_PROJECT_DIR": str(Path.cwd())}
    env = os.environ | variables | {"MEMORY_AUTOSTART": "off", "MEMORY_HOOK_SECONDS": "120"}
    return lambda payload: subprocess.check_output(COMMAND, shell=True, env=env, input=json.dumps(payload), text=True)


@pytest.fixture
def installed_as_a_tool(user):
    (user / ".local/bin").mkdir(parents=True)
    (user / ".local/bin/memory-hook").symlink_to(Path(sys.executable).with_name("memory-hook"))


def test_the_plugin_has_the_hooks_that_connect_writes_and_this_version():
    assert {name: [SETUP.hook(name, COMMAND)] for name in SETUP.events.split()} == HOOKS
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_bytes())["version"] == __version__


def test_without_the_programs_a_session_opens_with_what_to_do_and_is_not_disturbed_again(hook):
    assert "uv tool install" in json.loads(hook(event("SessionStart")))["systemMessage"]
    assert hook(prompt('What does "hook_event_name":"SessionStart" mean?')) == ""


@pytest.mark.slow
@pytest.mark.usefixtures("installed_as_a_tool")
@pytest.mark.parametrize("scope", ["user", "project"])
def test_the_plugin_records_only_while_connect_does_not(hook, run, scope):
    hook(prompt("before"))
    hook(tool("mcp__plugin_memory-service_memory__memory_sessions", {}, "none"))
    assert (len(spool.waiting()), plugin.is_served_by_connect()) == (1, False)
    run("connect", "claude-code", "--scope", scope, "--no-ingest")
    hook(prompt("beside connect"))
    assert (len(spool.waiting()), plugin.is_served_by_connect()) == (1, True)
    run("disconnect", "claude-code", "--scope", scope)
    hook(prompt("after"))
    assert (len(spool.waiting()), plugin.is_served_by_connect()) == (2, False)


@pytest.mark.parametrize(
    "settings",
    [
        {"hooks": {"Stop": [SETUP.hook("Stop", "/gone/bin/memory-hook claude-code || true")]}},
        {
            "hooks": {"Stop": [SETUP.hook("Stop", sys.executable)]},
            "permissions": {"allow": ["memory-hook claude-code"]},
        },
        {"hooks": {"Stop": [None, {"hooks": 1}]}},
        [],
    ],
)
def test_the_plugin_gives_way_to_no_hook_that_cannot_record(user, settings):
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").write_text(json.dumps(settings))
    assert not plugin.is_hooked_by_connect("Stop")


def test_doctor_and_disconnect_know_of_the_plugin(user, run):
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").write_text('{"enabledPlugins": {"memory-service@memory-service": true}}')
    assert "No agent is connected" not in run("doctor", code=1)
    assert "plugin still records" in run("disconnect", "claude-code")
    Path(".claude").mkdir()
    Path(".claude/settings.local.json").write_text('{"enabledPlugins": {"memory-service@memory-service": false}}')
    assert "No agent is connected" in run("doctor", code=1)
