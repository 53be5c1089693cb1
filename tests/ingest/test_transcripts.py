"""Transcripts, in the shapes that Claude Code 2.1 and Codex write."""

import codecs
import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory_service.agents.claude_code import transcript as claude_code
from memory_service.agents.codex import transcript as codex
from memory_service.agents.events import Occasion
from memory_service.agents.records import records_of
from memory_service.ingest import files, transcripts
from memory_service.ingest.files import zstd
from tests.support import hooks
from tests.support.databases import everything_stored
from tests.support.files import counts, write
from tests.support.hooks import REPORT, everything, post, repository
from tests.support.transcripts import ANSWER, called, ended, lines, message, minute, passing, rollout, said, told, used

NOTICE = f"<task-notification><summary>Done</summary><result>{REPORT}</result></task-notification>"
CLAUDE = [
    {"type": "queue-operation", "operation": "enqueue", "content": "fix the lock test"},
    said("user", "<ide_opened_file>a.py</ide_opened_file>fix the lock test"),
    said("user", "Text of a skill, which nobody typed.", isMeta=True),
    said("assistant", [{"type": "text", "text": f"First a look. {ANSWER}"}]),
    *used("t-1", "Bash", {"command": "pytest"}, "Exit code 1\n1 failed"),
    *used("t-2", "Read", {"file_path": "a.py"}, "the_contents_of_a_file"),
    *used("t-3", "mcp__memory__memory_search", {"query": "locks"}, "Nothing matches."),
    *passing("t-4"),
    {"type": "attachment", "attachment": {"type": "queued_command", "prompt": NOTICE}},
    said("assistant", [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": ANSWER}]),
    said("user", "This session is being continued from another.\n\nSummary:\nLocks.", isCompactSummary=True),
    said("user", [{"type": "text", "text": "use postgres://app:tr0ub4dor-x9@db.example/shop"}]),
    said("assistant", [{"type": "text", "text": f"Cut off. {ANSWER}"}]),
    said("user", [{"type": "text", "text": "[Request interrupted by user]"}]),
    said("assistant", [{"type": "text", "text": f"API Error: {'overloaded ' * 20}"}], isApiErrorMessage=True),
]


@pytest.fixture
def claude(tmp_path):
    """Writes rows as a transcript of a session in a checkout of north/shop."""
    shared = {"sessionId": "s-1", "gitBranch": "fix"}
    shared["cwd"] = str(repository(tmp_path / "shop", "git@example.org:north/shop.git"))
    folder = tmp_path / "projects"
    return lambda rows, name="s-1.jsonl", **fields: write(folder, {f"-shop/{name}": lines(rows, **shared | fields)})


async def story(api, **filters):
    return [(one["kind"], one["content"].partition("\n")[0]) for one in reversed(await everything(api, **filters))]


async def test_a_claude_code_session_is_stored_as_its_hooks_would_have(api, ingest, claude, settings):
    folder = write(claude(CLAUDE), {"-shop/memory/MEMORY.md": "A note of an unknown project."})
    assert counts(await ingest(folder, dry_run=True)) == counts(await ingest(folder)) == {"added": 8}
    assert await story(api) == await story(api, project="north/shop", branch="fix", agent_id="claude-code")
    assert await story(api, session_id="s-1", until=minute(20)) == [
        ("user_prompt", "fix the lock test"),
        ("execution_fact", "Tests failed (exit 1): pytest"),
        ("hook_event", "PostToolUse: Read a.py"),
        ("execution_fact", "Tests passed: pytest"),
        ("dispatch_summary", REPORT),
        ("dispatch_summary", ANSWER),
        ("hook_event", "Locks."),
        ("user_prompt", "use postgres://app:[REDACTED:password]@db.example/shop"),
    ]
    assert await api.listed() == [ANSWER, REPORT, "Tests passed: pytest\n3 passed"]
    assert "the_contents_of_a_file" not in await everything_stored(settings.database_url)


async def test_a_transcript_that_grew_or_was_resumed_adds_only_what_is_new(api, ingest, claude):
    await ingest(claude(CLAUDE))
    assert counts(await ingest(claude([*CLAUDE, *passing("t-5")]))) == {"added": 1, "unchanged": 8}
    resumed = claude([*CLAUDE[:12], said("user", "and now?", uuid="new")], "s-2.jsonl", sessionId="s-2")
    assert counts(await ingest(resumed))["added"] == 1
    assert await api.listed(kinds="execution_fact", since=minute(19)) == await api.listed(kinds="execution_fact")


async def test_what_hooks_stored_is_not_stored_again_even_if_they_began_half_way(api, ingest, claude):
    rows = [said("user", "again"), *passing("t-1"), said("user", "again"), *passing("t-2"), said("assistant", ANSWER)]
    hooked = [
        hooks.prompt("again"),
        hooks.bash("pytest", "3 passed"),
        hooks.event("Stop", last_assistant_message=ANSWER),
    ]
    for number, payload in zip((3.1, 5.1, 6.1), hooked, strict=True):
        await post(api, payload, project="north/shop", branch="fix", occurred_at=minute(number))
    assert counts(await ingest(claude(rows))) == {"added": 2, "unchanged": 3}
    ours = [one["occurred_at"] for one in await everything(api) if one["source"].startswith("transcript:")]
    assert ours == [minute(2), minute(0)]
    assert len(await api.listed(kinds="execution_fact")) == 1


async def test_a_sub_agents_runs_count_and_its_errand_is_no_prompt(api, ingest, claude):
    claude(passing("t-1"))
    rows = [said("user", "Find the lock."), *passing("t-2"), said("assistant", REPORT)]
    folder = claude(rows, "s-1/subagents/agent-1.jsonl", isSidechain=True, first=3)
    assert counts(await ingest(folder, project="chosen", project_chosen=True)) == {"added": 2}
    assert await story(api, project="chosen") == [("execution_fact", "Tests passed: pytest")] * 2


async def test_a_broken_line_is_named_and_stops_no_other(api, ingest, claude):
    folder = claude([said("user", "one"), said("user", "two", timestamp="soon"), said("user", "3 \ud83d")])
    with (folder / "-shop/s-1.jsonl").open("a") as file:
        file.write('{"type": "user", "mess')
    assert [error.line for error in (await ingest(folder)).errors] == [2, 4]
    assert [text for _, text in await story(api)] == ["one", "3 \ufffd"]


@pytest.mark.parametrize("history", ["legacy", "paginated"])
async def test_a_codex_session_is_read_in_either_kind_of_history(api, ingest, tmp_path, history):
    typed = {"type": "UserMessage", "content": [{"type": "text", "text": "fix it"}]}
    paginated = history == "paginated"
    failed = json.dumps({"output": "1 failed", "metadata": {"exit_code": 1}})
    rows = [
        message("user", "<environment_context>bash</environment_context>"),
        message("user", "fix it"),
        told("item_completed", item=typed) if paginated else told("user_message", message="fix it"),
        message("assistant", f"First a look. {ANSWER}"),
        *called("1", "shell", {"command": ["bash", "-lc", "pytest"]}, failed),
        *[ended("1", "1 failed", 1)] * paginated,
        *called("2", "exec_command", {"cmd": "pytest"}, "Wall time: 1\nProcess running with session ID 7\nOutput:\n3 "),
        *called("3", "write_stdin", {"session_id": 7}, "Wall time: 1\nProcess exited with code 0\nOutput:\npassed"),
        *[ended("2", "3 passed", 0)] * paginated,
        *called("4", "memory_fact_list", {}, "There are no such facts.", namespace="mcp__memory"),
        message(
            "user", f"<subagent_notification>{json.dumps({'status': {'completed': REPORT}})}</subagent_notification>"
        ),
        message("assistant", ANSWER),
        told("task_complete"),
    ]
    helper = [told("user_message", message="Find the lock."), message("assistant", REPORT)]
    files = {
        "rollout-1.jsonl": rollout(rows, history_mode=history),
        "rollout-2.jsonl": rollout(
            helper, id="c-2", source={"subagent": {"thread_spawn": {"parent_thread_id": "c-1"}}}
        ),
        "rollout-3.jsonl": rollout([message("assistant", f"Allow. {ANSWER}")], id="c-3", source={"subagent": "review"}),
    }
    folder = write(tmp_path / "sessions", files)
    assert counts(await ingest(folder)) == {"added": 5, "unchanged": 1}
    assert await story(api, project="north/shop", branch="fix", agent_id="codex", session_id="c-1") == [
        ("user_prompt", "fix it"),
        ("execution_fact", "Tests failed (exit 1): pytest"),
        ("execution_fact", "Tests passed: pytest"),
        ("dispatch_summary", REPORT),
        ("dispatch_summary", ANSWER),
    ]
    assert await api.listed(kinds="execution_fact") == ["Tests passed: pytest\n3 passed"]
    assert counts(await ingest(folder)) == {"unchanged": 6}


@pytest.mark.parametrize(
    ("suffix", "pack"), [(".gz", gzip.compress), (".zst", zstd.compress), ("", codecs.BOM_UTF8.__add__)]
)
async def test_a_transcript_is_streamed_whatever_its_size_and_packing(api, ingest, tmp_path, monkeypatch, suffix, pack):
    monkeypatch.setattr(files, "MOST_BYTES", 100)
    monkeypatch.setattr(transcripts, "_RECORDS_AT_A_TIME", 2)
    text = rollout([told("user_message", message=word) for word in ("go", "on", "go", "go", "on")])
    folder = write(tmp_path, {f"rollout.jsonl{suffix}": pack(text.replace("\n", "\r\n").encode())})
    assert counts(await ingest(folder)) == {"added": 5}
    assert counts(await ingest(folder, dry_run=True)) == {"unchanged": 5}
    assert [text for _, text in await story(api)] == ["go", "on", "go", "go", "on"]


async def test_what_the_first_release_stored_from_hooks_gains_only_what_it_lacked(api, ingest, claude):
    """Its records have no ids of calls, its prompts have wrappers, and it made no result of a background run."""
    prompt = f"<system_instruction>{'Work here. ' * 500}</system_instruction>\nfix it"
    end = "<task-notification><task-id>b1</task-id><status>failed</status><summary>Ended</summary></task-notification>"
    rows = [
        said("user", prompt),
        *passing("t-1"),
        *used("t-2", "Bash", {"command": "mypy"}, "Running", toolUseResult={"stdout": "", "backgroundTaskId": "b1"}),
        said("user", end),
        said("assistant", ANSWER),
    ]
    old = [(0, "prompt", prompt), (2, "result", "Tests passed: pytest"), (4, "event", "PostToolUse: Bash mypy")]
    for number, sort, content in [*old, (6, "handoff", ANSWER)]:
        await api.note(content, kind=None, thought_type=sort, session_id="s-1", occurred_at=minute(number + 0.1))
    assert counts(await ingest(claude(rows))) == {"added": 1, "unchanged": 4}
    (added,) = [one for one in await everything(api) if one["source"]]
    assert (added["metadata"]["call_id"], added["metadata"]["outcome"]) == ("t-2", "failure")


def places_in(value):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [place for key, child in children for place in ((value, key), *places_in(child))]


@given(st.data())
def test_a_field_of_any_other_type_breaks_no_reader(data):
    rows = [*called("1", "exec_command", {"cmd": "make"}, "ok"), ended("2", "ok", 0), message("assistant", ANSWER)]
    reader, text = data.draw(st.sampled_from([(claude_code, lines(CLAUDE, sessionId="s")), (codex, rollout(rows))]))
    rows = [json.loads(line) for line in text.splitlines()]
    places = [place for row in rows for place in places_in(row)]
    for holder, key in data.draw(st.lists(st.sampled_from(places), min_size=1, max_size=9)):
        holder[key] = data.draw(st.sampled_from([None, 7, True, "", "x", [], [[]], {}, {"type": []}]))
    for entry in reader.entries_of(enumerate(rows, 1), Path("s.jsonl")):
        assert all(fields["content"] for fields in records_of(Occasion("a", entry.name, "s"), entry.events))
