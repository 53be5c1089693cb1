"""Optional: runs the real Claude Code against a scripted model, in a network namespace. It needs Linux, `unshare` and
`ip`.

Set MEMORY_TEST_CLAUDE_CODE to the program. `.ci/run` shows how to take it from the package `claude-agent-sdk`.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from memory_service.settings import Settings
from tests.connect import claude_code_sessions as sessions
from tests.support.hooks import free_url, repository
from tests.support.services import MODEL

pytestmark = pytest.mark.slow

CLAUDE = os.environ.get("MEMORY_TEST_CLAUDE_CODE")
A_TEST = "import unittest\nclass Cart(unittest.TestCase):\n    def test_total(self): self.assertEqual(1 + 1, 2)\n"


@pytest.mark.skipif(not CLAUDE, reason="MEMORY_TEST_CLAUDE_CODE does not name the Claude Code program")
@pytest.mark.usefixtures("embedder")  # which leaves the model in the cache, for a service without a network
@pytest.mark.parametrize("ways", ["connect", "plugin", "connect plugin"])
def test_claude_codes_second_session_knows_what_the_first_was_told_decided_ran_and_answered(tmp_path, ways):
    folder = repository(tmp_path / "shop", "git@example.com:north/shop.git")
    (folder / "test_cart.py").write_text(A_TEST)
    env = {
        "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
        "HOME": str(tmp_path),
        "XDG_CACHE_HOME": str(Settings(tmp_path).model_cache.parent.parent),
        "CLAUDE_CONFIG_DIR": str(tmp_path / "claude"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ANTHROPIC_API_KEY": "dummy",
        "MEMORY_HOME": str(tmp_path / "home"),
        "MEMORY_URL": free_url(),
        "MEMORY_MODEL": MODEL,
    }
    apart = ["unshare", "--net", *(["--map-current-user", "--keep-caps"] if os.getuid() else [])]
    command = [*apart, sys.executable, sessions.__file__, str(Path(CLAUDE).resolve()), *ways.split()]
    seen = json.loads(subprocess.check_output(command, env=env, cwd=folder))

    def stored(kind):
        return [(one["content"].split("\n")[0], one["tier"]) for one in seen["stored"] if one["kind"] == kind]

    prompts = [sessions.PROMPT, *sessions.LATER_TURNS, sessions.NEXT_PROMPT]
    assert stored("user_prompt") == [(prompt, "cold") for prompt in reversed(prompts)]
    *first, second = [one["session_id"] for one in reversed(seen["stored"]) if one["kind"] == "user_prompt"]
    assert len(set(first)) == 1
    assert second not in first
    assert stored("execution_fact") == [
        (f"Tests passed: {sessions.TEST_RUN}", "warm"),
        (f"Tests failed (exit 1): {sessions.TEST_RUN} missing", "warm"),
    ]
    assert stored("durable_memory") == [(sessions.RULE, "durable"), (sessions.DECISION, "durable")]
    reports = [sessions.REPORT, sessions.ANSWER, *sessions.LATER_TURNS.values()]
    assert sorted(stored("dispatch_summary")) == sorted((report.split("\n")[0], "warm") for report in reports)
    assert {(one["project"], one["agent_id"]) for one in seen["stored"]} == {("north/shop", "claude-code")}
    briefing, at_prompt = re.findall("<memory-context>.*?</memory-context>", json.dumps(seen["second_request"]))
    assert sessions.DECISION in briefing
    assert f'The user said: \\"{sessions.RULE}' in briefing
    assert f"Last passed: `{sessions.TEST_RUN}`" in briefing
    assert sessions.CAUSE in at_prompt
    assert seen["servers"] == [sessions.SERVERS[ways == "plugin"]]
    assert [one["content"] for one in seen["stored"] if "memory_sessions" in one["content"]] == []
    assert not (tmp_path / ".local/share/memory-service").exists()  # no second store, for want of saved settings
