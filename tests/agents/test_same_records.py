"""For each agent, one session as its hooks tell it and as its transcript does."""

import json
import re

import pytest

from tests.support import hooks
from tests.support.files import counts, write
from tests.support.hooks import REPORT, event, everything, post, repository, tool
from tests.support.transcripts import ANSWER, called, item, lines, message, minute, rollout, said, told, used

PLAN = "# Lock the queue\n\n1. Take an advisory lock for each tenant.\n2. Test the retry path."
QUESTION = {"id": "lock", "question": "Which lock?", "options": [{"label": "Advisory", "description": "per tenant"}]}
CHOICE = "Which lock?\nThe user chose: Advisory (per tenant)"
COMMIT, COMMITTED = "git commit -m 'Lock the queue'", "[fix a1b2c3d] Lock the queue\n 1 file changed"


def claude_code(folder):
    def shell(output, **fields):
        return {"stdout": output, "stderr": "", "interrupted": False, **fields}

    notice = (
        "<task-notification>\n<task-id>b7</task-id>\n<status>failed</status>\n"
        '<summary>Background command "Test" failed with exit code 1</summary>\n</task-notification>\n'
        "Read the output file to retrieve the result: /tmp/b7.output"
    )
    calls = [
        ("Agent", {"prompt": "look"}, {"status": "completed", "content": [{"type": "text", "text": REPORT}]}),
        ("AskUserQuestion", {"questions": [QUESTION]}, {"answers": {"Which lock?": "Advisory"}}),
        ("ExitPlanMode", {}, {"plan": PLAN}),
        ("Edit", {"file_path": f"{folder}/src/queue.py", "new_string": "x"}, {"filePath": "src/queue.py"}),
        ("Bash", {"command": COMMIT}, shell(COMMITTED)),
        ("Bash", {"command": "pytest", "run_in_background": True}, shell("", backgroundTaskId="b7")),
    ]
    summary = "This session is being continued from a previous conversation.\n\nSummary:\nLocks are in."
    payloads = [
        hooks.prompt("fix the lock"),
        *(tool(*call, tool_use_id=f"t-{number}") for number, call in enumerate(calls)),
        event("Stop", last_assistant_message=ANSWER),
        hooks.prompt(notice),
        event("Stop", last_assistant_message="It failed."),
        event("PostCompact", compact_summary="<analysis>Hm.</analysis>\n<summary>\nLocks are in.\n</summary>"),
    ]
    rows = [said("user", "fix the lock")]
    for number, (name, given, response) in enumerate(calls):
        rows += used(f"t-{number}", name, given, "Shown", toolUseResult=response)
    rows += [said("assistant", ANSWER), said("user", notice), said("assistant", "It failed.")]
    rows += [said("user", f"{summary}\nContinue the conversation from where it left off.", isCompactSummary=True)]
    return payloads, {"s-1.jsonl": lines(rows, sessionId="s-1", gitBranch="fix", cwd=folder)}


def codex(folder):
    patch = "*** Begin Patch\n*** Update File: src/queue.py\n@@\n+lock()\n*** End Patch"
    answers = json.dumps({"answers": {"lock": {"answers": ["Advisory"]}}})
    done = "Wall time: 1 seconds\nProcess exited with code {}\nOutput:\n{}".format
    payloads = [
        hooks.prompt("fix the lock"),
        event("SubagentStop", agent_type="explorer", last_assistant_message=REPORT),
        tool("request_user_input", {"questions": [QUESTION]}, answers, tool_use_id="c1"),
        tool("apply_patch", {"command": patch}, "Success.", tool_use_id="c2"),
        tool("Bash", {"command": COMMIT}, COMMITTED, tool_use_id="c3"),
        tool("Bash", {"command": "pytest"}, done(1, "F\n1 failed"), tool_use_id="c4"),
        event("Stop", last_assistant_message=ANSWER),
    ]
    notice = json.dumps({"status": {"completed": REPORT}})
    rows = [
        told("user_message", message="fix the lock"),
        message("user", f"<subagent_notification>\n{notice}\n</subagent_notification>"),
        *called("c1", "request_user_input", {"questions": [QUESTION]}, answers),
        item("custom_tool_call", call_id="c2", name="apply_patch", input=patch),
        item("custom_tool_call_output", call_id="c2", output='{"output": "Success.", "metadata": {"exit_code": 0}}'),
        *called("c3", "exec_command", {"cmd": COMMIT}, f"Command: bash -lc git\n{done(0, COMMITTED)}"),
        *called("c4", "exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\nF\n"),
        *called("c5", "write_stdin", {"session_id": 7}, done(1, "1 failed")),
        message("assistant", ANSWER),
        told("task_complete"),
    ]
    return payloads, {"rollout.jsonl": rollout(rows, id="s-1", cwd=folder)}


def gemini(folder):
    approved = "Plan approved.\n\nThe approved implementation plan is stored at: /g/plans/lock.md\nRead it."
    calls = [
        ("invoke_agent", {"agent_name": "investigator"}, REPORT),
        ("ask_user", {"questions": [QUESTION]}, '{"answers":{"0":"Advisory"}}'),
        ("write_file", {"file_path": "/g/plans/lock.md", "content": PLAN}, "Wrote it."),
        ("exit_plan_mode", {"plan_filename": "lock.md"}, approved),
        ("replace", {"file_path": "src/queue.py", "old_string": "a", "new_string": "b"}, "Modified it."),
        ("run_shell_command", {"command": COMMIT}, f"Output: {COMMITTED}\nProcess Group PGID: 6"),
        ("run_shell_command", {"command": "pytest"}, "Output: 1 failed\nExit Code: 1\nProcess Group PGID: 7"),
    ]
    payloads = [event("BeforeAgent", prompt="fix the lock")]
    messages = [
        {"id": "start", "type": "user", "content": [{"text": "<session_context>Linux</session_context>"}]},
        {"id": "asked", "type": "user", "content": [{"text": "fix the lock"}]},
    ]
    for number, (name, given, output) in enumerate(calls):
        payloads.append(tool(name, given, {"llmContent": output}) | {"hook_event_name": "AfterTool"})
        result = [{"functionResponse": {"response": {"output": output}}}]
        narration = {"id": f"m-{number}", "type": "gemini", "content": f"First a look. {ANSWER}"}
        call = {"id": f"g-{number}", "name": name, "args": given, "status": "success", "result": result}
        messages += [narration, narration | {"toolCalls": [call]}]
        messages.append({"id": f"r-{number}", "type": "user", "content": result})
    payloads[4]["plan"] = PLAN
    payloads.append(event("AfterAgent", prompt_response=ANSWER))
    messages.append({"id": "last", "type": "gemini", "content": [{"text": "Hm.", "thought": True}, {"text": ANSWER}]})
    rows = [{"sessionId": "s-1", "projectHash": "ab", "kind": "main"}, *messages, {"$set": {"messages": messages[:5]}}]
    return payloads, {"shop/chats/session-1.jsonl": lines(rows), "shop/.project_root": folder}


def cursor(folder):
    """Its transcripts have no tools' results, so the hooks here tell of none either."""
    calls = [("StrReplace", {"path": f"{folder}/src/queue.py"}), ("Shell", {"command": "pytest"})]
    payloads = [
        hooks.cursor("beforeSubmitPrompt", prompt="fix the lock"),
        *(hooks.cursor("postToolUse", tool_name=name, tool_input=given) for name, given in calls),
        hooks.cursor("afterAgentResponse", text=ANSWER),
    ]
    asked = "<timestamp>Tuesday, Mar 3, 2026, 10:00 AM (UTC+1)</timestamp>\n<user_query>\nfix the lock\n</user_query>"
    blocks = [{"type": "tool_use", "name": name, "input": given} for name, given in calls]
    rows = [
        {"role": "user", "message": {"content": [{"type": "text", "text": asked}]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": f"First a look. {ANSWER}"}, *blocks]}},
        {"role": "assistant", "message": {"content": [{"type": "text", "text": f"{ANSWER}\n\n[REDACTED]"}]}},
        {"type": "turn_ended", "status": "success"},
    ]
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder).strip("-")
    return payloads, {f"{name}/agent-transcripts/c-1/c-1.jsonl": "\n".join(map(json.dumps, rows))}


ALL = {"prompt", "handoff", "event", "result", "dispatch", "choice", "commit"}
SESSIONS = {
    "claude-code": (claude_code, ALL | {"plan", "compaction"}),
    "codex": (codex, ALL),
    "gemini": (gemini, ALL | {"plan"}),
    "cursor": (cursor, {"prompt", "handoff", "event", "result"}),
}


async def records(api, project):
    """Gemini's hooks have no ids of calls, so those are left to other tests."""
    shared = ("content", "kind", "tier", "thought_type", "agent_id", "session_id")
    about = ("outcome", "command", "folder", "files", "commit", "ends_turn")
    return [
        {name: one[name] for name in shared} | {name: one["metadata"].get(name) for name in about}
        for one in reversed(await everything(api, project=project))
    ]


@pytest.mark.parametrize("agent", SESSIONS)
async def test_hooks_and_ingest_give_the_same_records_and_none_twice(api, ingest, tmp_path, agent):
    folder = str(repository(tmp_path / "shop", "git@example.org:north/shop.git"))
    session, sorts = SESSIONS[agent]
    payloads, files = session(folder)
    transcripts = write(tmp_path / "transcripts", files)
    report = await ingest(transcripts)
    assert (report.errors, report.projects) == ([], ["north/shop"])
    ingested = await records(api, "north/shop")
    times = [one["occurred_at"] for one in reversed(await everything(api))]
    assert times[0].startswith(minute(0)[:14])

    for payload in payloads:
        stored = len(await everything(api, project="hooked"))
        options = {"project": "hooked", "branch": "fix", "root": folder, "occurred_at": times[stored]}
        await post(api, payload | {"cwd": folder}, agent, **options)
    assert await records(api, "hooked") == ingested
    assert {one["thought_type"] for one in ingested} == sorts
    wanted = {"handoff": ANSWER, "plan": PLAN, "choice": CHOICE, "dispatch": REPORT, "compaction": "Locks are in."}
    assert all(one["content"] == wanted.get(one["thought_type"], one["content"]) for one in ingested)
    assert ["src/queue.py"] in [one["files"] for one in ingested if one["thought_type"] == "event"]

    for options in ({}, {"project": "hooked", "project_chosen": True}):
        for dry_run in (True, False):
            assert set(counts(await ingest(transcripts, dry_run=dry_run, **options))) == {"unchanged"}
