"""Optional: set MEMORY_TEST_CLAUDE_CODE to the real program. docs/agents.md says where to get it."""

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

CLAUDE = os.environ.get("MEMORY_TEST_CLAUDE_CODE")
A_TEST = "import unittest\nclass Cart(unittest.TestCase):\n    def test_total(self): self.assertEqual(1 + 1, 2)\n"


@pytest.mark.skipif(not CLAUDE, reason="MEMORY_TEST_CLAUDE_CODE does not name the Claude Code program")
@pytest.mark.usefixtures("embedder")  # which leaves the model in the cache, for a service without a network
def test_claude_codes_second_session_knows_what_the_first_decided_and_ran(tmp_path):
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
    command = [*apart, sys.executable, sessions.__file__, str(Path(CLAUDE).resolve())]
    seen = json.loads(subprocess.check_output(command, env=env, cwd=folder))

    def stored(kind):
        return [(one["content"].split("\n")[0], one["tier"]) for one in seen["stored"] if one["kind"] == kind]

    assert stored("user_prompt") == [(sessions.NEXT_PROMPT, "cold"), (sessions.PROMPT, "cold")]
    assert stored("execution_fact") == [
        (f"Tests passed: {sessions.TEST_RUN}", "warm"),
        (f"Tests failed (exit 1): {sessions.TEST_RUN} missing", "warm"),
    ]
    assert stored("durable_memory") == [(sessions.DECISION, "durable")]
    assert sorted(stored("dispatch_summary")) == [(sessions.REPORT, "warm"), (sessions.ANSWER, "warm")]
    assert {(one["project"], one["agent_id"]) for one in seen["stored"]} == {("north/shop", "claude-code")}
    briefing = re.search("<memory-context>.*?</memory-context>", json.dumps(seen["second_request"]["messages"]))[0]
    assert sessions.DECISION in briefing
    assert f"Tests passed: {sessions.TEST_RUN}" in briefing
