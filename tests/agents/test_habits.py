"""What each agent does in its own way."""

import json
import sys
from textwrap import indent

import pytest
from mcp import StdioServerParameters

from memory_service.agents.records import translate
from memory_service.agents.registry import AGENTS
from tests.support.agents import Agent
from tests.support.files import counts, write
from tests.support.hooks import (
    REPORT,
    context_of,
    cursor,
    event,
    everything,
    git,
    post,
    prompt,
    repository,
    run_hook,
    tool,
)
from tests.support.transcripts import ANSWER, called, item, lines, message, rollout, said, told, used

PLAN = "# Lock the queue\n\n1. Take an advisory lock for each tenant."
LOCKS = "We use advisory locks for the billing queue, because row locks starved the retry workers."
ABOUT_LOCKS = "why does the billing queue use advisory locks?"
HANDED_BACK = (
    'Another Claude session sent a message:\n<agent-message from="a1">\n'
    f"[Subagent hand-back] The report follows:\n{indent(REPORT, '  ')}\n</agent-message>"
)


async def kept(api):
    """All but machinery, oldest first."""
    found = reversed(await everything(api))
    return [(one["thought_type"], one["content"]) for one in found if one["kind"] != "hook_event"]


def claude(folder, rows, session="s-1", first=0):
    return write(folder, {f"{session}.jsonl": lines(rows, first, sessionId=session)})


async def test_a_report_that_is_handed_back_is_stored_once_and_its_pointers_never(api, ingest, tmp_path):
    pointer = "The report was delivered to you as a message from a1. Read it there; it is not repeated here."
    for payload in (
        tool("SubagentHandback", {"message": REPORT}, "Sent.", agent_id="a1"),
        event("SubagentStop", agent_type="Explore", agent_id="a1", last_assistant_message="I have sent my findings."),
        tool("Agent", {"prompt": "look"}, {"status": "completed", "content": [{"type": "text", "text": pointer}]}),
        prompt(HANDED_BACK),
    ):
        await post(api, payload)
    assert await kept(api) == [("dispatch", REPORT)]
    await ingest(claude(tmp_path, [said("user", HANDED_BACK, isMeta=True, origin={"kind": "peer"})], "s-2"))
    assert await kept(api) == [("dispatch", REPORT)] * 2


async def test_the_suggestions_of_a_session_that_runs_as_an_agent_are_no_reports(api):
    await post(api, event("SessionStart", agent_type="reviewer"))
    await post(api, event("SubagentStop", agent_type="reviewer", last_assistant_message="run the tests"))
    await post(api, event("SubagentStop", agent_type="Explore", last_assistant_message=REPORT))
    assert await kept(api) == [("dispatch", REPORT)]


async def test_a_plan_is_kept_once_and_only_if_it_was_approved(api, ingest, tmp_path):
    rejected = used("t-1", "ExitPlanMode", {"plan": "# Drop the queue"}, "Exit: the user doesn't want to proceed.")
    claude(tmp_path, [*rejected, *used("t-2", "ExitPlanMode", {}, "Approved", toolUseResult={"plan": PLAN})])
    opening = f"Implement the following plan:\n\n{PLAN}\n\nIf you need specific details from before exiting plan mode…"
    await ingest(claude(tmp_path, [said("user", opening, planContent=PLAN)], "s-2", first=9))
    await post(api, prompt(opening, "s-2"))
    assert await kept(api) == [("plan", PLAN)]


async def test_an_answer_ends_its_turn_whatever_comes_next(api, ingest, tmp_path):
    followers = [
        said("user", [{"type": "image", "source": {"data": "iVBOR"}}]),
        said("user", "<task-notification><summary>Ended</summary></task-notification>"),
        said("user", "Stop hook feedback: go on", isMeta=True),
        said("user", "Summary.", isCompactSummary=True),
    ]
    rows = [
        row for number, follower in enumerate(followers) for row in (said("assistant", f"{number}. {ANSWER}"), follower)
    ]
    await ingest(claude(tmp_path, [*rows, said("assistant", f"4. {ANSWER}")]))
    assert [text[0] for sort, text in await kept(api) if sort == "handoff"] == list("01234")


async def test_what_nobody_said_is_no_prompt_answer_or_memory(api, ingest, tmp_path):
    raw = json.dumps({"parentUuid": None, "isSidechain": True, "message": REPORT}, separators=(",", ":"))
    task = {"task": {"task_type": "local_agent", "status": "completed", "result": raw}}
    error = f"API Error: 529 {'overloaded ' * 20}"
    prompts = [
        "<system_instruction>You work in a workspace.</system_instruction>",
        "<system-reminder>Be brief.</system-reminder>",
        "<persisted-output>Output too large.</persisted-output>",
        "<task-notification><summary>Ended</summary></task-notification>\nFull transcript available at: /tmp/a",
        f"data:image/png;base64,{'iVBORw0K' * 50}",
    ]
    rows = [
        *(said("user", text) for text in prompts),
        *used("t-1", "TaskOutput", {"task_id": "a1"}, "Shown", toolUseResult=task),
        said("assistant", error, isApiErrorMessage=True),
    ]
    write(tmp_path, {"s-1/tool-results/x.json": json.dumps([{"content": LOCKS}])})
    assert (await ingest(claude(tmp_path, rows))).errors == []
    for payload in (*map(prompt, prompts), event("Stop", last_assistant_message=error)):
        await post(api, payload)
    assert await kept(api) == []


async def test_a_fork_adds_only_its_own_turns(api, ingest, tmp_path):
    await ingest(claude(tmp_path, rows := [said("user", "fix it"), said("assistant", ANSWER)]))
    copies = [
        row | {"uuid": f"new-{number}", "forkedFrom": {"sessionId": "s-1", "messageUuid": f"u-{number}"}}
        for number, row in enumerate(rows)
    ]
    await ingest(claude(tmp_path, [*copies, said("user", "and now?")], "s-2"))
    assert await kept(api) == [("prompt", "fix it"), ("handoff", ANSWER), ("prompt", "and now?")]


async def test_a_codex_fork_adds_only_its_own_turns(api, ingest, tmp_path):
    def turn(moment, text):
        return told("task_started", turn_id=f"0190000{moment}-0000-7000"), told("user_message", message=text)

    first, fork = "01900001-0000-7000", "01900003-0000-7000"
    files = {
        "a.jsonl": rollout(turn(2, "fix it"), id=first),
        "b.jsonl": rollout([*turn(2, "fix it"), *turn(4, "and now?")], id=fork, forked_from_id=first),
    }
    assert counts(await ingest(write(tmp_path, files))) == {"added": 2}


async def test_codexs_scripts_give_runs_and_files_and_no_contents(api, ingest, tmp_path):
    def script(call_id, source, status, output):
        blocks = [
            {"type": "input_text", "text": text} for text in (f"{status}\nWall time 1.0 seconds\nOutput:\n", output)
        ]
        call = item("custom_tool_call", call_id=call_id, name="exec", input=source)
        return call, item("custom_tool_call_output", call_id=call_id, output=blocks)

    patch = json.dumps("*** Begin Patch\n*** Add File: a.py\n+PRIVATE\n*** End Patch")
    read = 'text(await tools.exec_command({cmd: "cat a.py"}));'
    failed = json.dumps({"exit_code": 1, "output": "1 failed"})
    rows = [
        *script("1", f"await tools.apply_patch({patch});", "Script completed", "PRIVATE"),
        *script("2", read, "Script completed", "PRIVATE"),
        *script("3", read * 2, "Script running with cell ID 4", "PRIVATE"),
        *called("4", "wait", {"cell_id": "4"}, "Script completed\nOutput:\nPRIVATE"),
        *script("5", 'text(await tools.exec_command({"cmd": "pytest"}));', "Script running with cell ID 5", ""),
        *called("6", "wait", {"cell_id": "5"}, f"Script completed\nOutput:\n{failed}"),
        message("assistant", ANSWER),
    ]
    await ingest(write(tmp_path, {"rollout.jsonl": rollout(rows)}))
    await post(api, tool("exec", {"input": f"await tools.apply_patch({patch});"}, "PRIVATE"), "codex")
    stored = {one["metadata"].get("call_id"): one for one in await everything(api)}
    assert "PRIVATE" not in str(await everything(api))
    assert (stored["1"]["metadata"]["files"], stored["5"]["metadata"]["outcome"]) == (["a.py"], "failure")


async def test_the_command_reads_geminis_answer_and_plan_from_their_files_and_the_service_never(api, tmp_path):
    chat = lines([{"id": "1", "type": "gemini", "content": ANSWER}, {"$set": {}}])
    write(tmp_path, {"chat.jsonl": chat, "plans/lock.md": PLAN})
    streamed = f"First a look. {ANSWER.replace('advisory', 'advi sory')}"
    answer = event("AfterAgent", prompt_response=streamed, transcript_path=str(tmp_path / "chat.jsonl"))
    approved = {"llmContent": f"The approved implementation plan is stored at: {tmp_path}/plans/lock.md"}
    plan = tool("exit_plan_mode", {}, approved) | {"hook_event_name": "AfterTool"}
    env = {"MEMORY_URL": api.url, "MEMORY_HOME": str(tmp_path / "home"), "MEMORY_HOOK_SECONDS": "90"}
    for payload in (plan, answer):
        await post(api, payload, "gemini")
    for payload in (plan, answer, answer | {"prompt_response": REPORT}):  # for the last, the file lags behind
        await run_hook(env, payload, "gemini")
    assert await kept(api) == [("handoff", streamed), ("plan", PLAN), ("handoff", ANSWER), ("handoff", REPORT)]


async def test_geminis_older_file_and_the_one_that_resumes_it_are_one_session(api, ingest, tmp_path):
    header = {"sessionId": "s-1", "projectHash": "ab"}
    first = {"id": "1", "timestamp": "2026-03-03T09:00:00Z", "type": "user", "content": "fix it"}
    files = {
        "chats/session-1.json": json.dumps(header | {"messages": [first]}, indent=2),
        "chats/session-1.jsonl": lines([header, first, {"id": "2", "type": "gemini", "content": ANSWER}]),
    }
    await ingest(write(tmp_path, files))
    assert await kept(api) == [("prompt", "fix it"), ("handoff", ANSWER)]


async def test_context_is_not_sent_where_the_agent_would_drop_it(api):
    await api.note(LOCKS)
    assert await post(api, event("SessionStart", source="clear"), "gemini") == {}
    assert LOCKS in context_of(await post(api, event("BeforeAgent", prompt=ABOUT_LOCKS), "gemini"))
    assert await post(api, cursor("beforeSubmitPrompt", prompt=ABOUT_LOCKS), "cursor") == {}


@pytest.mark.parametrize("name", ["MCP:memory_fact_list", "MCP:memory_fact_history", "MCP:memory_read"])
def test_cursors_calls_to_our_tools_are_not_kept(name):
    assert translate(AGENTS["cursor"], cursor("postToolUse", tool_name=name, tool_output="found")) == []


async def test_a_note_is_on_the_branch_of_the_worktree_that_claude_code_has_entered(api, tmp_path):
    shop = repository(tmp_path / "shop")
    git(shop, "worktree", "add", "-b", "fix", tmp_path / "fix")
    rows = [said("user", "go", cwd=str(shop)), said("assistant", "In.", cwd=str(tmp_path / "fix")), {"type": "summary"}]
    claude(tmp_path / ".claude/projects/-shop", rows)
    env = {"HOME": str(tmp_path), "MEMORY_URL": api.url, "CLAUDE_CODE_SESSION_ID": "s-1"}
    arguments = ["-m", "memory_service", "mcp", "--agent", "claude-code"]
    async with Agent(StdioServerParameters(command=sys.executable, args=arguments, env=env, cwd=shop)) as tools:
        await tools.use("capture", content=LOCKS)
    assert [one["branch"] for one in await everything(api)] == ["fix"]
