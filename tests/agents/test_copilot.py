import json

from memory_service.agents.records import translate
from memory_service.agents.registry import AGENTS
from tests.support.files import counts, write
from tests.support.hooks import REPORT, everything, post, repository

SESSION, HELPER = "0b6f6a52-6c0e-4a57-9d1e-3f1f0c6d7a10", "7c1d2e3f-1111-4222-8333-944455566677"
ANSWER = "The cart keeps its totals in whole cents, because floats lost a cent on each refund. One test fails."
# A tool's own name, its name in hooks, its input and its output.
CALLS = [
    ("create", "Write", {"path": "src/cart.py", "file_text": "PRIVATE"}, "Created file"),
    ("apply_patch", "Edit", "*** Begin Patch\n*** Update File: src/tax.py\n+PRIVATE", "Modified 1 file"),
    ("view", "Read", {"path": "src/cart.py"}, "PRIVATE"),
    ("bash", "Bash", {"command": "pytest"}, "1 failed in 1s\n<shellId: 0 completed with exit code 1>"),
    ("bash", "Bash", {"command": "git commit -m Cart"}, "[main 1a2b3c4] Cart\n<exited with exit code 0>"),
    ("bash", "Bash", {"command": "make lint", "mode": "async"}, "<command started in background with shellId: 7>"),
    ("read_bash", "read_bash", {"shellId": "7"}, "clean\n<shellId: 7 completed with exit code 0>"),
    ("ask_user", "AskUserQuestion", {"question": "Round up?"}, "User selected: Yes"),
]


def session(folder):
    """One session as hook payloads, and as the rows of its transcript."""
    payloads, rows = [], []

    def happened(hook, fields, *written):
        time = f"2026-03-02T10:{len(payloads):02}:00.000Z"
        payloads.append({"hook_event_name": hook, "session_id": SESSION, "timestamp": time, "cwd": folder} | fields)
        for sort, data, *agent in written:
            rows.append({"id": f"row-{len(rows)}", "timestamp": time, "type": sort, "data": data})
            rows[-1] |= {"agentId": HELPER} if agent else {}

    start = ("session.start", {"sessionId": SESSION, "context": {"cwd": folder, "branch": "main"}})
    happened("UserPromptSubmit", {"prompt": "Add a cart"}, start, ("user.message", {"content": "Add a cart"}))
    for number, (name, in_hooks, given, output) in enumerate(CALLS):
        call = {"toolCallId": f"call-{number}"}
        happened(
            "PostToolUse",
            {"tool_name": in_hooks, "tool_input": given, "tool_result": {"text_result_for_llm": output}},
            ("assistant.message", {"content": f"Step {number}. {ANSWER}", "toolRequests": [call]}),
            ("tool.execution_start", call | {"toolName": name, "arguments": given}),
            ("tool.execution_complete", call | {"success": True, "result": {"content": output}}),
        )
    of_helper = {"session_id": HELPER, "parent_agent_id": SESSION}
    happened("UserPromptSubmit", of_helper | {"prompt": "Look"}, ("user.message", {"content": "Look"}, HELPER))
    report = ("assistant.message", {"content": REPORT}, HELPER), ("subagent.completed", {}, HELPER)
    happened("SubagentStop", {"last_assistant_message": REPORT}, *report)
    happened("Stop", {"stop_reason": "end_turn"}, ("assistant.message", {"content": ANSWER, "toolRequests": []}))
    return payloads, "\n".join(map(json.dumps, rows))


async def records(api, project):
    found = reversed(await everything(api, project=project))
    about = ("outcome", "files")
    return [(one["thought_type"], one["content"], one["session_id"], *map(one["metadata"].get, about)) for one in found]


async def test_hooks_and_ingest_give_the_same_records_and_none_twice(api, ingest, tmp_path):
    folder = str(repository(tmp_path / "shop", "git@example.org:north/shop.git"))
    payloads, transcript = session(folder)
    files = {f"{SESSION}/events.jsonl": transcript, f"{SESSION}/checkpoints/index.md": "# Checkpoints\n\nNone yet."}
    state = write(tmp_path / "session-state", files)
    report = await ingest(state)
    assert (report.errors, report.projects) == ([], ["north/shop"])

    for payload in payloads:
        sent = payload | AGENTS["copilot"].from_files(payload | {"transcript_path": f"{state}/{SESSION}/events.jsonl"})
        for hook in ("copilot", "claude-code"):  # it runs a repository's Claude Code hooks too
            await post(api, sent, hook, project="hooked", branch="main", root=folder)
    stored = await records(api, "hooked")
    assert stored == await records(api, "north/shop")
    assert [(sort, outcome) for sort, _, _, outcome, _ in stored if sort != "event"] == [
        ("prompt", None), ("result", "failure"), ("commit", None), ("result", "success"), ("choice", None),
        ("dispatch", None), ("handoff", None),
    ]  # fmt: skip
    assert (stored[-1][1], sorted(stored[-1][-1])) == (ANSWER, ["src/cart.py", "src/tax.py"])
    assert "PRIVATE" not in str(stored)
    assert set(counts(await ingest(state, project="hooked", project_chosen=True))) == {"unchanged"}


async def test_the_briefing_comes_in_the_field_that_copilot_reads(api):
    await api.ok("POST", "/v1/capture", {"content": "We decided on cents.", "thought_type": "decision"})
    reply = await post(api, {"hook_event_name": "SessionStart", "session_id": SESSION}, "copilot")
    assert "We decided on cents." in reply["additionalContext"]


def test_a_command_that_was_refused_is_no_run():
    refused = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash", "tool_input": {"command": "pytest"}}
    assert [one["thought_type"] for one in translate(AGENTS["copilot"], refused | {"error": "Denied"})] == ["event"]
