import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory_service.agents.records import translate
from memory_service.agents.registry import AGENTS
from memory_service.agents.runs import shell
from memory_service.protocol.hooks import Observation
from memory_service.protocol.reading import read
from tests.support.hooks import REPORT, bash, cursor, event, failed_bash, prompt, tool


def only(payload, agent=None, **options):
    """Unless it is named, the agent is known by the payload's shape."""
    is_codex = isinstance(payload.get("tool_response"), str) or "Codex" in payload.get("prompt", "")
    by_shape = "gemini" if payload["hook_event_name"] in ("AfterTool", "BeforeAgent") else "codex" if is_codex else None
    (observation,) = translate(AGENTS[agent or by_shape or "claude-code"], payload, root="/code/shop", **options)
    return observation


def gemini_shell(command, said):
    return tool("run_shell_command", {"command": command}, {"llmContent": said}) | {"hook_event_name": "AfterTool"}


def cursor_shell(command, output, code):
    result = json.dumps({"output": output, "exitCode": code})
    return cursor("postToolUse", tool_name="Shell", tool_input={"command": command}, tool_output=result)


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<ide_selection>def f(): ...</ide_selection> explain <b>this</b>", "explain <b>this</b>"),
        ("<system-reminder>Be brief.</system-reminder>\nship it", "ship it"),
        ("# Context from my IDE setup:\n## Open tabs:\n- a.py\n## My request for Codex:\nfix a.py\n", "fix a.py"),
        ("<system_instruction>\nYou work in a workspace.\n</system_instruction>\n\nship it", "ship it"),
        ("<persisted-output>Output too large</persisted-output> read it", "read it"),
        (f"why is data:image/png;base64,{'iVBORw0K' * 500}== blurred?", "why is [image] blurred?"),
        ("<command-name>/review</command-name><command-args>42</command-args>", "/review 42"),
        ("what does <ide_selection> mean?", "what does <ide_selection> mean?"),
    ],
)
def test_a_prompt_is_what_the_person_typed(sent, typed):
    assert only(prompt(sent)) == only(prompt(sent)) | {"content": typed, "thought_type": "prompt"}


def test_gemini_and_cursor_have_wrappers_of_their_own():
    with_file = event("BeforeAgent", prompt="see @a.py\n--- Content from referenced files ---\nprint(1)")
    assert only(with_file)["content"] == "see @a.py"
    assert (
        only(cursor("beforeSubmitPrompt", prompt="<user_query>\nadd a flag\n</user_query>"))["content"] == "add a flag"
    )


@pytest.mark.parametrize(
    ("agent", "payload", "sort"),
    [
        ("gemini", event("BeforeAgent", prompt="go"), "prompt"),
        ("cursor", cursor("beforeSubmitPrompt", prompt="go"), "prompt"),
        ("codex", event("Stop", last_assistant_message=REPORT), "handoff"),
        ("gemini", event("AfterAgent", prompt="go", prompt_response=REPORT), "handoff"),
        ("cursor", cursor("afterAgentResponse", text=REPORT), "handoff"),
        ("cursor", cursor("subagentStop", status="completed", summary=REPORT), "dispatch"),
        ("codex", event("Stop", last_assistant_message=None), "event"),
        ("claude-code", event("SubagentStop", agent_type="", last_assistant_message="run the tests"), "event"),
        ("claude-code", tool("Agent", {"prompt": "go"}, {"status": "async_launched"}), "event"),
        ("claude-code", prompt("<task-notification><summary>Build ended</summary></task-notification>"), "event"),
        ("claude-code", prompt("<ide_opened_file>a.py</ide_opened_file>"), "event"),
        ("claude-code", event("PreToolUse", tool_name="Bash", tool_input={"command": "pytest"}), "event"),
        ("claude-code", tool("Bash", {"command": "pytest", "run_in_background": True}, {"stdout": ""}), "event"),
        ("claude-code", failed_bash("pytest", "") | {"is_interrupt": True}, "event"),
    ],
)
def test_each_event_has_its_sort(agent, payload, sort):
    assert only(payload, agent)["thought_type"] == sort


@pytest.mark.parametrize(
    ("payload", "first_line"),
    [
        (bash("CI=1 uv run pytest -q"), "Tests passed: CI=1 uv run pytest -q"),
        (bash("npm test | tail -1", "done"), "Tests ran, outcome unknown: npm test | tail -1"),
        (bash("npm test | tail -1", "Tests: 1 failed, 8 passed"), "Tests failed: npm test | tail -1"),
        (bash("go test ./... | tail", "ok  \tshop/cart\t0.2s"), "Tests passed: go test ./... | tail"),
        (bash("make lint || true"), "Lint ran, outcome unknown: make lint || true"),
        (bash("ruff check . && pytest"), "Lint and tests passed: ruff check . && pytest"),
        (bash("alembic upgrade head"), "Migration succeeded: alembic upgrade head"),
        (bash("./scripts/deploy.sh staging"), "Deploy succeeded: ./scripts/deploy.sh staging"),
        (failed_bash("git push", "! [rejected] main -> main"), "Push failed (exit 1): git push"),
        (tool("Bash", {"command": "cargo build"}, "Compiling shop"), "Build ran, outcome unknown: cargo build"),
        (tool("Bash", {"command": "mypy"}, "Exit code: 2\nWall time: 1s\nOutput:\nx"), "Lint failed (exit 2): mypy"),
        (gemini_shell("pytest", "Output: .\nProcess Group PGID: 7"), "Tests passed: pytest"),
        (gemini_shell("pytest", "Output: F\nExit Code: 1\nProcess Group PGID: 7"), "Tests failed (exit 1): pytest"),
        (
            gemini_shell("make", '<untrusted_context source="a">\nOutput: x\nExit Code: 2\n</untrusted_context>'),
            "Build failed (exit 2): make",
        ),
        (tool("Bash", {"command": "pytest"}, "bash: line 1: pytest: command not found\n"), "Tests failed: pytest"),
        (cursor_shell("pnpm build", "", 3), "Build failed (exit 3): pnpm build"),
    ],
)
def test_a_run_says_only_what_the_payload_proves(payload, first_line):
    run = only(payload)
    assert (run["thought_type"], run["content"].split("\n")[0]) == ("result", first_line)


@pytest.mark.parametrize(
    "command",
    ["echo pytest", "grep -r pytest .", "pip install pytest", "git commit -m 'run pytest; git push'", "pytest --help",
     "npm run dev", "ls tests", "pytest &", "cat <<EOF > run.sh\npytest\nEOF", "test -f build"],
)  # fmt: skip
def test_a_command_that_only_names_a_run_is_machinery(command):
    assert only(bash(command, "3 passed"))["thought_type"] == "event"


def test_a_long_failure_keeps_the_lines_that_matter():
    output = "collected 400 items\n" + "".join(f"test_{n}.py ....\n" for n in range(9_000))
    output += "\x1b[31mE   assert 2 == 3\x1b[0m\nFAILED test_cart.py::test_total\n=== 1 failed, 399 passed in 2s ==="
    assert only(failed_bash("pytest", output))["content"].split("\n") == [
        "Tests failed (exit 1): pytest",
        "E   assert 2 == 3",
        "FAILED test_cart.py::test_total",
        "1 failed, 399 passed in 2s",
        "[output cut: 3 of its lines kept]",
    ]


def test_machinery_has_a_readable_first_line_and_says_when_it_is_cut():
    unknown = event("NewThing", message="It happened", level=3)
    assert only(unknown)["content"] == "NewThing: It happened"
    assert only(unknown, keep_output=True)["content"] == "NewThing: It happened\nlevel: 3"
    assert "cat: b: No such file" in only(failed_bash("cat a b", "cat: b: No such file or directory"))["content"]
    listing = only(bash("ls -R", "a-file.txt\n" * 50_000), keep_output=True)["content"]
    assert listing.startswith("PostToolUse: Bash ls -R\n")
    assert "cut from 550,000 characters" in listing
    assert len(listing) < 2_200


@pytest.mark.parametrize(
    "payload",
    [
        tool("Read", {"file_path": "a.py"}, {"file": {"content": "PRIVATE"}}),
        tool("Write", {"file_path": "a.py", "content": "PRIVATE"}, {"content": "PRIVATE"}),
        tool("Edit", {"file_path": "a.py", "old_string": "PRIVATE", "new_string": "PRIVATE"}, "PRIVATE"),
        tool("Grep", {"pattern": "x"}, {"content": "a.py:1:PRIVATE"}),
        tool("apply_patch", {"command": "*** Begin Patch\n*** Add File: a.py\n+PRIVATE"}, "Done"),
        bash("cd src && sed -n 1,9p a.py", "PRIVATE"),
        bash("git diff", "+PRIVATE"),
        bash("cat > a.py <<'EOF'\nPRIVATE\nEOF"),
        bash("echo 'PRIVATE' >> a.py"),
        bash("cat a.py && pytest", "PRIVATE"),
        bash("git log -1", "Author: A <PRIVATE@example.com>"),
        cursor("beforeReadFile", file_path="a.py", content="PRIVATE", user_email="PRIVATE@example.com"),
        cursor("afterFileEdit", file_path="a.py", edits=[{"new_string": "PRIVATE"}]),
        event("PostToolBatch", tool_calls=[{"tool_response": "PRIVATE"}]),
        event("Unknown", owner="PRIVATE@example.com"),
    ],
)  # fmt: skip
def test_file_contents_and_addresses_are_not_kept(payload):
    assert "PRIVATE" not in json.dumps(only(payload))


@pytest.mark.parametrize("name", ["mcp__memory__memory_search", "mcp_memory_memory_capture", "MCP:memory_fact_get"])
def test_our_own_tools_are_not_kept(name):
    assert translate(AGENTS["claude-code"], tool(name, {"query": "locks"}, "found")) == []


def test_an_event_that_cursor_sends_to_two_hooks_has_one_key():
    payload = cursor_shell("ls", "a", 0)
    assert translate(AGENTS["cursor"], payload, event_id="a") == translate(AGENTS["claude-code"], payload, event_id="b")


_NAMES = st.sampled_from(
    "session_id cwd prompt tool_name tool_input tool_response tool_output command error stdout status content text "
    "last_assistant_message timestamp llmContent task metadata exit_code workspace_roots generation_id "
    "questions question answers options plan message task_id output compact_summary agent_type".split()
)
_WORDS = st.sampled_from(["Bash", "Agent", "pytest", "completed", "local_agent", "{", "<task-notification>", "\ud83d"])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20) | _WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, max_size=4),
    max_leaves=6,
)
_EVENTS = st.sampled_from(
    "UserPromptSubmit PostToolUse PostToolUseFailure Stop SubagentStop PostCompact SessionStart BeforeAgent AfterTool "
    "AfterAgent beforeSubmitPrompt postToolUse afterShellExecution afterAgentResponse subagentStop".split()
)
_TOOLS = st.sampled_from(
    ["", *"Bash Shell run_shell_command Agent Write apply_patch exec write_stdin TaskOutput ExitPlanMode".split(),
     *"AskUserQuestion ask_user request_user_input SubagentHandback".split()]
)  # fmt: skip


@settings(max_examples=300)
@given(_EVENTS, _TOOLS, st.dictionaries(_NAMES, _VALUES, max_size=6))
def test_any_payload_gives_valid_observations(name, tool_name, fields):
    payload = {"hook_event_name": name, "tool_name": tool_name} | fields
    for agent in AGENTS.values():
        for observation in translate(agent, payload, event_id="e"):
            assert read(Observation, observation).content.strip()


@given(st.text("ab '\"\\;&|<>()$#\n{}=-", max_size=30))
def test_a_command_is_found_before_anything_that_follows_it(rest):
    assert shell.steps(f"pytest -q\n{rest}")[0].words == ["pytest", "-q"]


@pytest.mark.parametrize("command", ["kubectl" + " -a" * 39, "echo " * 200_000 + ">"], ids=len)
def test_a_command_made_to_stall_a_pattern_is_read_all_the_same(command):
    assert only(bash(command))["content"].startswith(f"PostToolUse: Bash {command[:20]}")
