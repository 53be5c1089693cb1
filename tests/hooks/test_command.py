import asyncio
import json
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from memory_service.hooks import spool
from tests.support.hooks import (
    bash,
    closed_port,
    context_of,
    cursor,
    event,
    everything,
    prompt,
    repository,
    run_hook,
    stand_in,
    tool,
)
from tests.support.services import environment

pytestmark = pytest.mark.slow

PROBLEM = b'{"status": 0, "code": "any", "detail": "Any."}'


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("MEMORY_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("MEMORY_API_KEY", raising=False)
    return tmp_path / "home"


@pytest.fixture
def hook(home):
    """By default it is patient, so that a busy machine does not make it spool."""

    async def run(url, payload, *arguments, **variables):
        variables = {"MEMORY_URL": url, "MEMORY_AUTOSTART": "off", "MEMORY_HOOK_SECONDS": "90"} | variables
        return await run_hook(environment(home, **variables), payload, *(arguments or ["claude-code"]))

    return run


def answering(status, body=PROBLEM):
    async def answer(target, _):
        return status, body

    return stand_in(answer)


def spooled_text(home):
    return "".join(path.read_text() for path in (home / "spool").iterdir())


async def test_an_event_lands_in_the_project_and_branch_of_its_folder(api, hook, tmp_path):
    folder = str(repository(tmp_path / "a b", "git@example.com:north/c++ & 支付.git"))
    assert await hook(api.url, bash("pytest", "3 passed", cwd=folder)) == {}
    output = await hook(api.url, cursor("sessionStart", workspace_roots=[folder]), "cursor")
    assert list(output) == ["additional_context"]
    assert "3 passed" in context_of(output)
    assert {(one["project"], one["branch"]) for one in await everything(api)} == {("north/c++-&-支付", "main")}


@pytest.mark.parametrize("status", [200, 401, 403, 404, 429, 500, 503])
async def test_an_event_that_is_not_taken_is_spooled(hook, status):
    async with answering(status, b"<html>" if status == 200 else PROBLEM) as url:
        assert await hook(url, prompt("keep this")) == {}
        assert len(spool.waiting(url)) == 1


async def test_a_service_that_never_answers_does_not_hold_the_agent(hook):
    async with stand_in(lambda *_: asyncio.Future()) as url, asyncio.timeout(60):
        events = [prompt("hello there"), event("SessionStart"), event("SessionEnd")]
        assert await asyncio.gather(*(hook(url, one, MEMORY_HOOK_SECONDS="") for one in events)) == [{}] * 3


async def test_input_that_never_ends_does_not_hold_the_agent(home):
    process = await asyncio.create_subprocess_exec(
        Path(sys.executable).with_name("memory-hook"), "codex", env=environment(home), stdin=-1, stdout=-1
    )
    async with asyncio.timeout(60):
        assert await process.stdout.read() == b"{}\n"
        assert await process.wait() == 0
    process.stdin.close()


async def test_whatever_answers_cannot_block_the_agent(hook):
    veto = {"decision": "block", "continue": False, "hookSpecificOutput": {"additionalContext": "Go on"}}
    async with answering(200, json.dumps(veto).encode()) as url:
        assert await hook(url, event("Stop")) == {}
        added = {"hookEventName": "UserPromptSubmit", "additionalContext": "Go on"}
        assert await hook(url, prompt("hi")) == {"hookSpecificOutput": added}


@pytest.mark.parametrize("given", [b"", b"{", b'{"a": "', b"[1]", b"null", b"\xff\xfe\x00", b"[" * 100_000], ids=len)
async def test_broken_input_is_logged_and_dropped(hook, home, given):
    with closed_port() as url:
        assert await hook(url, given) == {}
    assert "not a JSON object" in (home / "logs/hook.log").read_text()
    assert spool.waiting() == []


@pytest.mark.parametrize("arguments", [[], ["vim"], ["--nonsense", "1"], ["codex", "--settings", "/missing.json"]])
async def test_wrong_arguments_block_nothing(home, arguments):
    with closed_port() as url:
        assert await run_hook(environment(home, MEMORY_URL=url), prompt("hi"), *arguments) == {}
    assert spool.waiting() == []


async def test_a_wrong_address_or_home_blocks_nothing(hook, tmp_path):
    (tmp_path / "file").touch()
    assert await hook("http://127.0.0.1:port", prompt("hi")) == {}
    with closed_port() as url:
        assert await hook(url, prompt("hi"), MEMORY_HOME=str(tmp_path / "file/home")) == {}


async def test_a_payload_that_is_huge_or_not_utf8_still_arrives(api, hook):
    await hook(api.url, bash("pytest", "a line of output\n" * 1_100_000 + "9 passed"))
    await hook(api.url, b'\xef\xbb\xbf{"hook_event_name": "UserPromptSubmit", "prompt": "caf\xe9"}')
    await asyncio.to_thread(spool.replay, api.url, 90)
    typed, run = (one["content"] for one in await everything(api))
    assert typed == "caf\ufffd"
    assert run.startswith("Tests passed: pytest\n9 passed\n[output cut")


async def test_the_spool_is_private_and_holds_no_secret_file_or_address(hook, home):
    with closed_port() as url:
        await hook(url, prompt("use postgres://app:made-up-Pw9@db/shop"))
        await hook(url, tool("Read", {"file_path": "/a.py"}, {"file": {"content": "FILE TEXT"}}))
        await hook(url, cursor("stop", status="completed"), "cursor")
    assert len(spool.waiting()) == 3
    assert [text for text in ("made-up-Pw9", "FILE TEXT", "example.com") if text in spooled_text(home)] == []
    assert {path.stat().st_mode & 0o077 for path in (home, home / "spool", *(home / "spool").iterdir())} == {0}


async def test_spooled_events_arrive_once_with_their_own_times_though_the_replay_is_cut(api, hook, home):
    times = [time.time()]
    with closed_port() as url:
        for number in range(10):
            await hook(url, prompt(f"step {number}"))
            times.append(time.time())
            if number == 1:
                spool.add(url, [{"content": "never valid", "kind": "nonsense"}])
                spool.add(url, [{"content": "damaged"}])
                Path(spool.waiting()[-1]).write_text('{"format": 1, "obser')
    sent = []

    async def lose_the_fourth_receipt(target, body):
        if target == "/health":
            return 200, (await api.get(target)).content
        sent.append(await api.post(target, content=body, headers={"content-type": "application/json"}))
        return None if len(sent) == 4 else (sent[-1].status_code, sent[-1].content)

    async with stand_in(lose_the_fourth_receipt) as url:
        assert await asyncio.to_thread(spool.replay, url, 90) == 2
    assert len(await everything(api)) == 3
    await asyncio.gather(*(hook(api.url, event("Notification")) for _ in range(3)))
    stored = (await everything(api, kinds="user_prompt"))[::-1]
    assert [one["content"] for one in stored] == [f"step {number}" for number in range(10)]
    for number, one in enumerate(stored):
        assert times[number] <= datetime.fromisoformat(one["occurred_at"]).timestamp() <= times[number + 1]
    assert (spool.waiting(), len(spool.set_aside())) == ([], 2)


async def test_an_event_whose_reply_was_lost_is_stored_once(api, hook):
    async def store_then_hang_up(target, body):
        await api.post(target, content=body, headers={"content-type": "application/json"})

    async with stand_in(store_then_hang_up) as url:
        await hook(url, prompt("only once"))
    assert await asyncio.to_thread(spool.replay, api.url, 90) == 1
    assert len(await everything(api)) == 1


async def test_the_briefing_holds_what_was_waiting(api, hook):
    with closed_port() as url:
        await hook(url, bash("pytest", "7 passed"))
    assert "7 passed" in context_of(await hook(api.url, event("SessionStart")))


async def test_an_event_waits_for_its_own_address_and_key_unless_that_key_was_refused(api, hook):
    with closed_port() as url:
        await hook(url, prompt("for another workspace"), MEMORY_API_KEY="theirs")
    spool.add("https://memory.example.com", [{"content": "for another service"}])
    async with answering(401) as url:
        await hook(url, prompt("sent with a revoked key"), MEMORY_API_KEY="revoked")
    await asyncio.to_thread(spool.replay, api.url, 90)
    assert [one["content"] for one in await everything(api)] == ["sent with a revoked key"]
    assert len(spool.waiting()) == 2


async def test_an_event_that_fails_or_is_of_a_later_format_waits_without_holding_up_the_rest(api, home):
    for content in ("fails", "later", "sound"):
        spool.add(api.url, [{"content": content}])
    Path(spool.waiting()[1]).write_text('{"format": 3}')

    async def fail_one(target, body):
        if b"fails" in body:
            return 500, PROBLEM
        return 201, (await api.post(target, content=body, headers={"content-type": "application/json"})).content

    async with stand_in(fail_one) as url:
        assert await asyncio.to_thread(spool.replay, url, 90) == 1
    assert await asyncio.to_thread(spool.replay, api.url, 90) == 0
    assert await asyncio.to_thread(spool.replay, api.url, 90, postponed_too=True) == 1
    assert len(spool.waiting()) == 1


def test_the_command_imports_nothing_slow():
    code = "import sys; before = {*sys.modules}; import memory_service.hooks.command; print(*{*sys.modules} - before)"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name for name in imported if not name.startswith(("memory_service", "_"))} <= {"time"}
