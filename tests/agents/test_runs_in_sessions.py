"""A run gets its folder, and one result however its end is told."""

import os

import pytest

from tests.support.files import counts, write
from tests.support.hooks import bash, closed_port, everything, failed_bash, post, prompt, repository, run_hook, tool
from tests.support.transcripts import called, lines, minute, rollout, told, used

STARTED = {"stdout": "", "stderr": "", "interrupted": False, "backgroundTaskId": "b7"}
FAILED = "FAILED test_cart.py::test_total\n1 failed, 8 passed in 2s"


def notice(status, summary):
    fields = f"<task-id>b7</task-id><status>{status}</status><summary>{summary}</summary>"
    return prompt(f"<task-notification>{fields}</task-notification>")


async def results(api):
    found = await everything(api, kinds="execution_fact")
    return [(one["metadata"].get("call_id"), one["metadata"]["outcome"]) for one in found]


@pytest.mark.parametrize("command", ["npm test", "cd apps/{} && npm test"])
@pytest.mark.slow
async def test_a_failure_in_one_folder_is_not_hidden_by_a_pass_in_another(api, tmp_path, command):
    shop = repository(tmp_path / "shop")
    env = {"MEMORY_URL": api.url, "MEMORY_HOME": str(tmp_path / "home"), "MEMORY_HOOK_SECONDS": "90"}
    for name, run in (("api", failed_bash), ("web", bash)):
        (folder := shop / "apps" / name).mkdir(parents=True)
        await run_hook(env, run(command.format(name), "done") | {"cwd": str(folder)}, "claude-code")
    standing = (await api.ok("GET", "/v1/recent"))["results"]
    assert [(one["metadata"]["folder"], one["metadata"]["outcome"]) for one in standing] == [
        ("apps/web", "success"),
        ("apps/api", "failure"),
    ]


async def test_folders_stay_apart_when_the_caller_names_no_checkout(api):
    await post(api, failed_bash("npm test", "1 failed") | {"cwd": "/code/apps/api"})
    await post(api, bash("npm test", "9 passed") | {"cwd": "/code/apps/web"})
    assert len(await api.listed()) == 2


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
async def test_a_background_run_has_one_result_from_the_end_that_knows_most(api, order):
    await post(api, bash("pytest", "9 passed", tool_use_id="earlier"))
    await post(api, tool("Bash", {"command": "pytest | tail"}, STARTED, tool_use_id="first"))
    task = {"task_id": "b7", "task_type": "local_bash", "status": "completed", "exitCode": 0, "output": FAILED}
    ends = [
        notice("completed", "Background command completed (exit code 0)"),
        tool("TaskOutput", {"task_id": "b7"}, {"task": task}, tool_use_id="second"),
    ]
    for at in order * 2:
        await post(api, ends[at])
    assert await results(api) == [("first", "failure"), ("earlier", "success")]
    assert ["test_total" in text for text in await api.listed()] == [True]


async def test_output_that_was_not_fetched_or_was_cut_short_is_not_silence(api):
    await post(api, tool("Bash", {"command": "tsc | head"}, STARTED, tool_use_id="unseen"))
    await post(api, notice("completed", "Background command completed (exit code 0)"))
    start = {"stdout": "cc a.c", "stderr": "", "interrupted": False, "persistedOutputPath": "/out.txt"}
    await post(api, tool("Bash", {"command": "make | tee log"}, start, tool_use_id="long"))
    assert await results(api) == [("long", "unknown"), ("unseen", "unknown")]


async def test_a_start_and_an_end_that_waited_in_the_spool_are_joined(api, tmp_path):
    env = {"MEMORY_HOME": str(tmp_path), "MEMORY_HOOK_SECONDS": "90", "PATH": os.environ["PATH"]}
    start = tool("Bash", {"command": "pytest"}, STARTED, tool_use_id="first")
    with closed_port() as url:
        for payload in (start, notice("failed", "Background command failed with exit code 1")):
            await run_hook(env | {"MEMORY_URL": url}, payload, "claude-code")
    await run_hook(env | {"MEMORY_URL": api.url}, prompt("and?"), "claude-code")
    assert await results(api) == [("first", "failure")]


async def test_a_run_that_was_stopped_or_timed_out_has_no_verdict(api):
    await post(api, tool("Bash", {"command": "pytest"}, STARTED, tool_use_id="stopped"))
    await post(api, notice("killed", "Background command was stopped"))
    await post(api, failed_bash("mypy", "Command timed out after 2m 0s", 143) | {"tool_use_id": "late"})
    assert await results(api) == [("late", "unknown"), ("stopped", "unknown")]


async def test_the_output_of_a_background_command_that_is_no_run_is_not_kept(api):
    await post(api, tool("Bash", {"command": "cat notes.txt"}, STARTED))
    task = {"task_id": "b7", "status": "completed", "output": "PRIVATE"}
    await post(api, tool("TaskOutput", {"task_id": "b7"}, {"task": task}))
    assert ["PRIVATE" in str(one) for one in await everything(api)] == [False, False]


async def test_codexs_hooks_join_a_command_to_the_poll_that_saw_it_end(api):
    running, ended = "Process running with session ID 7\nOutput:\n", "Process exited with code 2\nOutput:\n"
    await post(api, tool("Bash", {"command": "make"}, running, tool_use_id="first"), "codex")
    for response in (running, ended):
        await post(api, tool("write_stdin", {"session_id": 7}, response), "codex")
    assert await results(api) == [("first", "failure")]


@pytest.mark.parametrize("agent", ["claude-code", "codex"])
async def test_a_run_without_an_end_is_unknown_until_the_transcript_has_one(api, ingest, tmp_path, agent):
    if agent == "codex":
        start = called("first", "exec_command", {"cmd": "pytest"}, "Process running with session ID 7\nOutput:\n")
        end, text_of = told("exec_command_end", call_id="first", command=["pytest"], exit_code=1), rollout
    else:
        start = used("first", "Bash", {"command": "pytest"}, "Running", toolUseResult=STARTED)
        end = {"type": "queue-operation", "operation": "enqueue", "content": notice("failed", "Ended")["prompt"]}
        text_of = lambda rows: lines(rows, sessionId="s-1")  # noqa: E731
    await ingest(write(tmp_path, {"s.jsonl": text_of(start)}))
    assert await results(api) == [("first", "unknown")]
    await ingest(write(tmp_path, {"s.jsonl": text_of([*start, end])}))
    assert await results(api) == [("first", "failure")]
    assert set(counts(await ingest(tmp_path))) == {"unchanged"}


async def test_an_exit_code_that_only_the_transcript_has_makes_no_second_result(api, ingest, tmp_path):
    run = tool("Bash", {"command": "make"}, "", tool_use_id="first") | {"session_id": "c-1"}
    await post(api, run, "codex", occurred_at=minute(4))
    rows = [
        *called("first", "exec_command", {"cmd": "make"}, "Process running with session ID 7\nOutput:\n"),
        *called("second", "write_stdin", {"session_id": 7}, "Process exited with code 0\nOutput:\n"),
    ]
    assert counts(await ingest(write(tmp_path, {"s.jsonl": rollout(rows)}))) == {"unchanged": 1}
